package agents_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"proofmark/server/agents"
)

func TestAWindowsPathSurvivesEveryShell(t *testing.T) {
	for program, want := range map[agents.Program]string{
		`C:\Users\a\bin\proofmark.exe`:          `C:/Users/a/bin/proofmark.exe hook codex`,
		`C:\Users\First Last\bin\proofmark.exe`: `C:/Users/"First Last"/bin/proofmark.exe hook codex`,
		// By PowerShell's about_Quoting_Rules, these mean something between double quotes.
		`\\host\c$\proofmark.exe`:         `//host/"c"'$'/proofmark.exe hook codex`,
		"C:\\it's `$x “a”\\proofmark.exe": "C:/\"it's \"'`$'\"x \"'“'\"a\"'”'/proofmark.exe hook codex",
	} {
		if got := (agents.Plan{Program: program}).PlainLine("codex"); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		for _, line := range []string{want, agents.Plan{Program: program}.HookLine("codex")} {
			if back, _ := agents.ReadHook(hook(line)); string(back) != program.String() {
				t.Errorf("%s was read back as %s", line, back)
			}
		}
	}
}

func hook(line string) gjson.Result {
	data, _ := json.Marshal(map[string]string{"command": line})
	return gjson.ParseBytes(data)
}

func TestAHookLineRunsTheProgramWhereverItIs(t *testing.T) {
	for _, folder := range []string{"First Last/é", "it's", `$HOME "a" \b;*`} {
		program := file(t, filepath.Join(t.TempDir(), folder, "proofmark"), "#!/bin/sh", `echo "$@"`)
		if err := os.Chmod(program, 0o755); err != nil {
			t.Fatal(err)
		}
		line := agents.Plan{Program: agents.Program(program)}.HookLine("codex")
		if out, err := exec.Command("sh", "-c", line).CombinedOutput(); string(out) != "hook codex\n" ||
			strings.ContainsAny(line[:1], `'"`) {
			t.Errorf("%s printed %q: %v", line, out, err)
		}
		if back, _ := agents.ReadHook(hook(line)); string(back) != program {
			t.Errorf("%s was read back as %s", line, back)
		}
	}
}

func TestEveryFormOfLineIsOursAndSilentWithoutTheBinary(t *testing.T) {
	for _, plan := range []agents.Plan{
		{Scope: agents.Shared, Program: "/opt/proofmark"}, {Program: agents.OnPath}, {Program: "/it's gone/proofmark"},
		{Program: `C:\A B\proofmark.exe`},
	} {
		line := plan.HookLine("claude")
		cmd := exec.Command("sh", "-c", line)
		cmd.Env = []string{"PATH=" + t.TempDir()}
		if out, err := cmd.CombinedOutput(); err != nil || len(out) > 0 {
			t.Errorf("%s printed %q: %v", line, out, err)
		}
		for _, line := range []string{line, plan.PlainLine("claude")} {
			_, shared := agents.ReadHook(hook(line))
			if !(agents.Plan{}).OurHook("claude", []string{"hooks", "Stop", "[]"}, hook(line)) ||
				shared != (plan.Scope == agents.Shared) {
				t.Errorf("%s is not known again; shared: %v", line, shared)
			}
		}
	}
}

func TestOnlyProofmarksOwnHookIsTakenForOurs(t *testing.T) {
	for line, want := range map[string]bool{
		"proofmark hook claude": true, "/old/place/proofmark-linux hook claude": true,
		"proofmark hook codex": false, "other-tool hook claude": false, "/src/proofmark/lint.sh hook claude": false,
		"proofmark hook claude | tee log": false, "": false,
	} {
		if got := (agents.Plan{Program: agents.OnPath}).OurHook("claude", []string{"hooks", "Stop", "[]"},
			hook(line)); got != want {
			t.Errorf("%q: got %v", line, got)
		}
	}
}
