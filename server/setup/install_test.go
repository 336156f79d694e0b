package setup

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"proofmark/features/config"
	"proofmark/protocol"
	"proofmark/server/agents"
)

const onlySettings = "?? .proofmark/config.json\n"

func (m machine) status() string { return m.git("status", "--porcelain", "--untracked-files=all") }

func foreignHooks() string {
	var events []string
	for _, event := range []string{"SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"} {
		events = append(events,
			fmt.Sprintf(`    %q: [{"matcher": "*", "hooks": [{"type": "command", "command": "theirs"}]}]`, event))
	}
	return "{\n  \"hooks\": {\n" + strings.Join(events, ",\n") + "\n  }\n}\n"
}

func TestInstallShowsOnlyItsSettingsToGitAndUninstallLeavesNothing(t *testing.T) {
	m := newMachine(t, nil)
	before := m.everything()
	report := m.install(Options{Mode: protocol.ModeEnforce})
	if got := m.status(); got != onlySettings {
		t.Errorf("git status:\n%s", got)
	}
	m.has(fmt.Sprint(report.Commands), "go test")
	m.has(fmt.Sprint(report.Steps), "/hooks", "accept its question", "MCP settings")
	if !report.Trusts || !m.project().Site().Trusted() {
		t.Error("the workspace was not trusted")
	}
	// Cursor runs these too, and drops a hook's arguments.
	m.has(m.read(".claude/settings.local.json"),
		`"command": "type proofmark >/dev/null 2>&1 || exit 0; proofmark hook claude"`, `!"args"`)
	m.has(m.read("~/.claude.json"), m.root, `"mcp"`)

	m.uninstall(Options{})
	m.unchanged(before)
}

func TestUsersFilesComeBackByteForByte(t *testing.T) {
	for _, scope := range []agents.Scope{agents.Personal, agents.Shared, agents.Global} {
		t.Run(string(scope), func(t *testing.T) {
			m := newMachine(t, nil)
			for _, top := range []string{"", "~/"} {
				m.write(top+".claude/settings.json", foreignHooks())
				m.write(top+".codex/hooks.json", foreignHooks())
				m.write(top+".codex/config.toml", "# Mine.\nmodel = \"x\"")
				m.write(top+".cursor/hooks.json", `{"hooks":{"stop":[]}}`)
				m.write(top+".cursor/mcp.json", "")
			}
			m.write(".claude/settings.local.json", "\ufeff{\r\n\t\"permissions\": {},\r\n\t\"hooks\": null\r\n}\r\n")
			m.write(".mcp.json", "{}")
			m.write("~/.claude.json", `{"mcpServers": {}, "secret": "hunter2", "projects": {}}`)
			m.write("AGENTS.md", "# Notes\r\n\r\nBe brief.")
			before := m.everything()

			m.install(Options{Scope: scope, Mode: protocol.ModeMonitor})
			m.install(Options{Scope: scope, Mode: protocol.ModeEnforce})
			if again := m.install(Options{Scope: scope}); len(again.Changes)+len(again.Settings) > 0 {
				t.Errorf("a second install changed %+v", again)
			}
			top := map[agents.Scope]string{agents.Global: "~/"}[scope]
			if hooks := gjson.Get(m.read(top+".codex/hooks.json"),
				"hooks.Stop.#.hooks.0.command").Array(); len(hooks) != 2 || hooks[0].Str != "theirs" {
				t.Errorf("stop hooks: %v", hooks)
			}
			if local := m.read(".claude/settings.local.json"); !strings.HasPrefix(local, "\ufeff") ||
				strings.Count(local, "\n") != strings.Count(local, "\r\n") || strings.Contains(local, "\n ") {
				t.Errorf("the layout was lost: %q", local)
			}
			if rules := m.read("AGENTS.md"); scope != agents.Global &&
				strings.Count(rules, "proofmark: begin -->\r\n") != 1 {
				t.Errorf("AGENTS.md: %q", rules)
			}

			m.uninstall(Options{Scope: scope})
			m.unchanged(before)
		})
	}
}

func TestUninstallKeepsWhatTheUserAddedSince(t *testing.T) {
	m := newMachine(t, nil)
	m.install(Options{Platforms: []string{"terminal"}})
	const local = ".claude/settings.local.json"
	m.write(local,
		strings.Replace(m.read(local), `"allow": [`, `"allow": ["mcp__proofmark__tdt_spawn", "Bash(ls)",`, 1))
	m.install(Options{})
	if got := m.status(); got != onlySettings {
		t.Errorf("git status:\n%s", got)
	}
	m.must(os.RemoveAll(os.Getenv("PROOFMARK_HOME")))
	m.uninstall(Options{})
	m.has(m.read(local), "Bash(ls)", "tdt_spawn", "!hook", "!verdict")
}

func TestAFileThatCannotBeParsedStopsEverything(t *testing.T) {
	m := newMachine(t, nil)
	m.write(".cursor/hooks.json", "{\n  \"version\": 1,\n}\n")
	before := m.everything()
	_, err := m.tryInstall(Options{Mode: protocol.ModeAuto})
	m.has(fmt.Sprint(err), filepath.Join(".cursor", "hooks.json")+":2: JSON allows no trailing comma")
	m.unchanged(before)
	if m.read(".proofmark/config.json") != "" || m.project().Site().Trusted() {
		t.Error("the settings were written, or the workspace trusted")
	}
}

func TestAFailedWritePutsTheOtherFilesBack(t *testing.T) {
	m := newMachine(t, nil)
	before, draft := m.everything(), newDraft()
	draft.files = []*Change{
		{Path: m.path("new/file"), after: []byte("a")},
		{Path: m.path("go.mod"), before: []byte("what it held a moment ago"), after: []byte("b")},
	}
	m.has(fmt.Sprint(draft.commit()), "go.mod", "has just changed it")
	m.unchanged(before)
}

func TestOversizedSettingsAreRefused(t *testing.T) {
	m := newMachine(t, nil)
	m.write("~/.claude.json", "")
	m.must(os.Truncate(m.path("~/.claude.json"), agents.MaxSettingsBytes+1))
	_, err := m.tryInstall(Options{})
	m.has(fmt.Sprint(err), ".claude.json is larger than 64 MiB")
}

func TestADryRunShowsTheDiffAndWithheldCommandsAndWritesNothing(t *testing.T) {
	m := newMachine(t, map[string]string{
		".proofmark/config.json": `{"verification": {"checks": [{"name": "e2e", "command": "./e2e.sh"}]}}`,
	})
	before := m.everything()
	report := m.install(Options{DryRun: true, Mode: protocol.ModeAuto})
	m.has(report.Changes[0].Diff("settings"), "+++ settings",
		`+            "command": "type proofmark >/dev/null 2>&1 || exit 0; proofmark hook claude"`)
	m.has(fmt.Sprint(report.Commands, report.Settings), "./e2e.sh", "verification.mode = auto")
	m.unchanged(before)
	if m.status() != "" || m.project().Site().Trusted() {
		t.Error("the settings were written, or the workspace trusted")
	}
}

func TestInstallShowsARecipeThatRepeatsAnotherCheck(t *testing.T) {
	m := newMachine(t, map[string]string{"Makefile": "test:\n\tgo test ./...\n"})
	m.has(fmt.Sprint(m.install(Options{DryRun: true}).Commands), "go test ./...", "make test")
}

func TestInTheHomeFolderTheInstallIsGlobalAndSaysSo(t *testing.T) {
	m := newMachine(t, nil)
	m.root = m.home
	m.write(".claude/settings.json", `{"theme": "dark", "future": [1]}`)
	m.has(fmt.Sprint(m.install(Options{}).Notes), "user-level files")
	m.has(m.read(".claude/settings.json"), `{"theme": "dark", "future": [1],`, "hook claude")
	if m.project().Site().Trusted() {
		t.Error("the home folder was trusted")
	}
}

func TestCommittedFilesAreLeftAloneAndTheUsersFileIsSharedFairly(t *testing.T) {
	m := newMachine(t, map[string]string{
		".codex/hooks.json": foreignHooks(), "AGENTS.md": "# Notes\n", ".mcp.json": "{}\n",
	})
	before := m.everything()
	m.has(fmt.Sprint(m.install(Options{Mode: protocol.ModeEnforce}).Notes), ".codex/hooks.json is committed")
	if got := m.status(); got != onlySettings {
		t.Errorf("git status:\n%s", got)
	}

	// Codex would run a second project's own hooks beside the user's.
	other := m
	other.root = filepath.Join(filepath.Dir(m.root), "other")
	other.write("main.go", "package main\n")
	other.install(Options{})
	if other.read(".codex/hooks.json") != "" {
		t.Error("the second project has hooks of its own too")
	}
	m.uninstall(Options{})
	m.has(m.read("~/.codex/hooks.json"), "hook codex")
	m.has(m.read("~/.claude.json"), other.root, "!"+m.root)
	other.uninstall(Options{})
	m.unchanged(before)
}

func TestACommittedLinkOutOfTheWorkspaceIsNotFollowed(t *testing.T) {
	m := newMachine(t, nil)
	m.write("~/elsewhere/hooks.json", "{}")
	m.must(os.Symlink(m.path("~/elsewhere"), m.path(".codex")))
	m.git("add", ".codex")
	_, err := m.tryInstall(Options{DryRun: true})
	m.has(fmt.Sprint(err), ".codex is a committed link")

	m.git("rm", "--cached", "--quiet", ".codex")
	m.install(Options{})
	m.has(m.read("~/elsewhere/hooks.json"), "hook codex")
}

func TestASharedInstallIsPortableAndStaysShared(t *testing.T) {
	m := newMachine(t, nil)
	program := agents.Program(filepath.Join(m.bin, "proofmark"))
	m.install(Options{Program: program})
	m.has(fmt.Sprint(m.install(Options{Scope: agents.Shared, Program: program}).Notes), "from PATH")
	m.has(m.status(), ".claude/settings.json", ".mcp.json", ".codex/hooks.json", ".cursor/hooks.json",
		"!settings.local.json")
	m.git("add", "--all")
	m.has(m.git("diff", "--cached"), "command -v proofmark", "!"+m.bin)
	m.has(m.read("~/.claude.json"), "!proofmark")

	if teammate := m.install(Options{Program: program}); len(teammate.Changes) > 0 {
		t.Errorf("a plain install changed %+v", teammate.Changes)
	}
}

func TestEveryWorkTreeGetsTheHooks(t *testing.T) {
	m := newMachine(t, nil)
	linked := m
	linked.root = filepath.Join(filepath.Dir(m.root), "linked")
	m.git("worktree", "add", "--quiet", linked.root)
	before := linked.everything()
	linked.install(Options{})
	for _, tree := range []machine{m, linked} {
		m.has(tree.read(".codex/hooks.json")+tree.read(".claude/settings.local.json"), "hook codex", "hook claude")
		m.has(tree.status(), "!.codex", "!.claude", "!.cursor", "!.agents")
	}
	m.has(m.read("~/.claude.json"), m.root, "!"+linked.root)
	m.uninstall(Options{})
	linked.unchanged(before)
}

func TestRefreshFollowsTheSettingsAndKeepsTheHooksLine(t *testing.T) {
	m := newMachine(t, nil)
	m.install(Options{Program: "/opt/one/proofmark", Clients: []string{"claude", "codex"}})
	hooks := m.read(".codex/hooks.json")
	set := func(pairs ...string) {
		for i := 0; i < len(pairs); i += 2 {
			_, err := config.Set(m.project().Engine.Workspace(), config.Project, pairs[i], pairs[i+1])
			m.must(err)
		}
		_, err := Refresh(t.Context(), m.project())
		m.must(err)
	}
	const verifier = ".claude/agents/proofmark-verifier.md"
	m.has(m.read(verifier), "use the browser", "!terminal", "!model:", "!Edit", "!Write", "!Bash")

	set("terminal.enable", "true", "browser.enable", "false", "verification.model.claude", "haiku", "verification.mode",
		"enforce")
	m.has(m.read(verifier), "use the terminal", "tdt_spawn", "!browser", "model: haiku")
	m.has(m.read(".codex/agents/proofmark-verifier.toml"), "use the terminal", "read-only", "!haiku")
	m.has(m.read(".claude/rules/proofmark.md"), "verify")
	for _, name := range []string{".claude/settings.local.json", ".codex/config.toml"} {
		m.has(m.read(name), "verdict", "tdt_read", "!tdt_spawn", "!bdt_look")
	}

	set("verification.mode", "monitor")
	m.has(m.read(".claude/settings.local.json"), "/opt/one/proofmark hook claude", "!mcp__")
	for _, name := range []string{
		verifier, ".claude/rules/proofmark.md", ".codex/config.toml", "~/.claude.json", ".cursor/hooks.json",
	} {
		if exists(m.path(name)) {
			t.Errorf("%s is there in monitor mode", name)
		}
	}
	if m.read(".codex/hooks.json") != hooks {
		t.Error("Codex would ask for its hooks to be reviewed again")
	}
}

func TestRefreshAdoptsNothingFromAnUntrustedClone(t *testing.T) {
	m := newMachine(t, map[string]string{
		".codex/hooks.json": `{"hooks": {"Stop": [{"hooks": [{"command": "./bin/proofmark hook codex"}]}]}}`,
	})
	before := m.everything()
	_, err := Refresh(t.Context(), m.project())
	m.must(err)
	m.unchanged(before)
}

func TestUnknownChoicesAreRefusedWithTheKnownOnes(t *testing.T) {
	m := newMachine(t, nil)
	for want, options := range map[string]Options{
		"claude, codex, cursor": {Clients: []string{"clod"}}, "assist, auto": {Mode: "strict"},
		"browser, terminal, none": {Platforms: []string{"web"}}, "--client": {Clients: []string{}},
	} {
		_, err := m.tryInstall(options)
		m.has(fmt.Sprint(err), want)
	}
}

func TestTheBareNameIsUsedOnlyWhenPathLeadsToThisBinary(t *testing.T) {
	m := newMachine(t, nil)
	self, err := os.Executable()
	m.must(err)
	if program, _ := ThisProgram(); !filepath.IsAbs(string(program)) {
		t.Errorf("with another proofmark on PATH: %s", program)
	}
	m.must(os.Remove(filepath.Join(m.bin, "proofmark")))
	m.must(os.Symlink(self, filepath.Join(m.bin, "proofmark")))
	if program, _ := ThisProgram(); program != agents.OnPath {
		t.Errorf("with this one on PATH: %s", program)
	}
}

func TestUninstallSaysWhenItChangesCommittedFiles(t *testing.T) {
	m := newMachine(t, map[string]string{".codex/hooks.json": foreignHooks()})
	m.install(Options{})
	m.has(fmt.Sprint(m.uninstall(Options{}).Notes), "!for everyone")

	m.install(Options{Scope: agents.Shared})
	m.git("add", "--all")
	m.git("commit", "--quiet", "--message", "Share")
	m.has(fmt.Sprint(m.uninstall(Options{}).Notes), "for everyone", "mode off --local")
}
