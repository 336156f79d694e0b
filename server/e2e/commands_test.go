package e2e

import (
	"strings"
	"testing"

	"proofmark/protocol"
	"proofmark/server/e2e/rig"
)

// With no range, a clean checkout is judged by the files that its checks
// cover, which would pass this branch.
func TestAnEmptySinceIsRefused(t *testing.T) {
	p := rig.Copy(t, "testdata", "demo")
	p.Sh("git checkout -qb work && echo 'x = 1' >untested.py && git add -A && git commit -qm work")
	if got := p.Run("verify", "--since", ""); got.ExitCode != 2 || !strings.Contains(got.Stderr, "--since is empty") ||
		got.Stdout != "" {
		t.Errorf("%+v", got)
	}
}

func TestChecksSuggestedForEveryProjectComeWithAWarning(t *testing.T) {
	for layer, warns := range map[string]bool{"--global": true, "--local": false} {
		got := rig.Copy(t, "testdata", "demo").Run("checks", "suggest", "--client", "none", "--yes", layer)
		if got.ExitCode != 0 || strings.Contains(got.Stderr, "all your trusted ones") != warns {
			t.Errorf("%s: %+v", layer, got)
		}
	}
}

func TestAStatedBlockerEndsTheTurnUnverifiedWithItsReason(t *testing.T) {
	p := rig.New(t, map[string]string{
		"reader.sh": "echo one\n",
		".proofmark/config.json": `{"verification": {"mode": "enforce"}, "terminal": {"enable": true, ` +
			`"verifyPatterns": ["*.sh"]}}`,
	})
	p.Run("trust")
	p.Prompt("s", "Read cards")
	p.Edit("s", "reader.sh", "echo two\n")
	if first := p.Stop("s", ""); first.Decision != "block" {
		t.Fatalf("the first stop: %+v", first)
	}
	p.MCP().Call("verdict", `{"status": "blocked", "reason": "needs a card reader"}`)
	if second := p.Stop("s", ""); second.Decision != "" ||
		!strings.Contains(second.SystemMessage, "needs a card reader") {
		t.Errorf("the second stop: %+v", second)
	}
	if turn := p.Status().Turns[0]; turn.Badge != protocol.Unverified ||
		!strings.Contains(turn.Reason, "needs a card reader") {
		t.Errorf("%s: %s", turn.Badge, turn.Reason)
	}
}

func TestCodexsTextAloneIsNoPass(t *testing.T) {
	p := tapShop(t, "assist")
	p.Run("trust")
	send := func(fields string) {
		p.RunWithInput(`{"session_id": "s", "turn_id": "t", "cwd": "`+p.Dir+`", `+fields+`}`, "hook", "codex")
	}
	const call = `"tool_name": "Bash", "tool_use_id": "1", "tool_input": {"command": "sh check.sh"}`
	send(`"hook_event_name": "UserPromptSubmit", "prompt": "Go"`)
	p.Write("lib.sh", "price=2\n")
	send(`"hook_event_name": "PreToolUse", ` + call)
	send(`"hook_event_name": "PostToolUse", "tool_response": "1..1\nok 1 - lib works\n", ` + call)
	send(`"hook_event_name": "Stop"`)
	if turn := p.Status().Turns[0]; turn.Badge != protocol.Unverified ||
		!strings.Contains(strings.Join(turn.Notes, "\n"), "sh check.sh") {
		t.Errorf("%s: %s %q", turn.Badge, turn.Reason, turn.Notes)
	}
}

func TestAnInterruptedVerifyDoesNotExitZero(t *testing.T) {
	p := tapShop(t, "assist")
	p.Run("trust")
	p.Run("checks", "add", "slow", "--local", "--kind", "test", "--required", "--", "touch $HOME/started; sleep 600")
	p.Write("lib.sh", "price=2\n")
	p.Run("verify", "custom:suite")
	out := p.Sh(
		`proofmark verify 2>&1 & until [ -e $HOME/started ]; do sleep 0.05; done; kill $!; wait $!; echo "exit $?"`)
	mustHold(t, out, "interrupted", "cancelled", "exit 3")
}

func TestVerifyByNameOnACleanCheckoutGivesThatChecksResult(t *testing.T) {
	for _, c := range []struct {
		file, kind, command, says string
		exitCode                  int
	}{
		{"lib.sh", "test", "true", "Verified", 0},
		{"lib.sh", "lint", "true", "only lint, format or custom checks ran (custom:it)", 3},
		{"README.md", "lint", "true", "custom:it passed", 0},
		{"lib.sh", "lint", "false", "custom:it failed", 1},
		{"README.md", "lint", "absent-linter", "custom:it could not run", 3},
		{"README.md", "test", "false", "custom:it failed", 1},
	} {
		p := rig.New(t, map[string]string{c.file: "# The shop\n"})
		p.Sh("proofmark trust && proofmark checks add it --local --kind " + c.kind + " -- " + c.command)
		if got := p.Run("verify", "it"); got.ExitCode != c.exitCode || !strings.Contains(got.Stdout, c.says) {
			t.Errorf("%+v: %+v", c, got)
		}
	}
}
