package setup

import (
	"fmt"
	"os"
	"testing"
	"time"

	"proofmark/features/engine"
	"proofmark/features/toolchains/builtin"
	"proofmark/protocol"
	"proofmark/server/agents"
	"proofmark/server/render"
)

func (m machine) doctor() Diagnosis {
	m.Helper()
	diagnosis, err := Doctor(m.Context(), m.project())
	m.must(err)
	return diagnosis
}

func TestDoctorFollowsCodexFromNothingToWorking(t *testing.T) {
	m := newMachine(t, nil)
	m.has(fmt.Sprint(m.doctor().Faults), "proofmark install", "proofmark trust")

	m.install(Options{Clients: []string{"codex"}})
	m.has(fmt.Sprint(m.doctor().Clients[1].Waiting), "/hooks", "trust the project", "no hook has fired")
	if d := m.doctor(); d.Count() > 0 {
		t.Errorf("straight after an install: %+v", d)
	}

	m.write("~/.codex/config.toml", fmt.Sprintf(`[projects.%q]
trust_level = 'trusted'
[hooks.state.%q]
trusted_hash = 'sha256:1'
`,
		m.root, m.path(".codex/hooks.json")+":stop:0:0"))
	_, err := engine.Hook(t.Context(),
		protocol.Event{Kind: protocol.EventSessionStart, Client: "codex", Session: "s", Dir: m.root},
		engine.Dependencies{Toolchains: builtin.All(), Wording: render.Reason})
	m.must(err)
	if d := m.doctor(); d.Count() > 0 || !d.Clients[1].Trusted || d.Clients[1].LastFired.IsZero() ||
		d.Clients[0].Installed {
		t.Errorf("%+v", d)
	}
	m.has(fmt.Sprint(m.install(Options{Clients: []string{"codex"}}).Steps), "!/hooks")

	// Codex skips a hook whose line is not the one that was reviewed.
	m.has(fmt.Sprint(m.install(Options{
		Clients: []string{"codex"}, Program: agents.Program(m.bin + "/proofmark"),
	}).Steps), "/hooks")
	m.must(os.Chtimes(m.path(".codex/hooks.json"), time.Time{}, time.Now().Add(time.Minute)))
	m.has(fmt.Sprint(m.doctor().Clients[1].Waiting), "since their file was changed", "/hooks")
}

func TestDoctorNamesEachFaultWithItsFix(t *testing.T) {
	m := newMachine(t, map[string]string{"page.browser": ""})
	m.install(Options{Program: "/gone/proofmark"})
	m.install(Options{Scope: agents.Global, Clients: []string{"codex"}})
	m.must(os.Remove(m.path(".claude/agents/proofmark-verifier.md")))
	m.write("~/.claude/settings.json", `{"disableAllHooks": true}`)
	m.write(".cursor/hooks.json", "{,}")

	d := m.doctor()
	m.has(fmt.Sprint(d.Clients[0].Faults), "/gone/proofmark, which is not there", "disableAllHooks",
		"out of date: .claude/agents/proofmark-verifier.md", "install --client claude")
	m.has(fmt.Sprint(d.Clients[1].Faults), "each hook runs twice")
	m.has(fmt.Sprint(d.Clients[2].Faults), "hooks.json:1:", "Cursor ignores all of it")
	m.has(fmt.Sprint(d.Platforms), "no Chromium was found", "proofmark browser disable")
}
