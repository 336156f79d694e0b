package e2e

import (
	"os"
	"strings"
	"testing"

	"proofmark/server/e2e/rig"
)

func TestInstallWithoutATerminalNeedsYes(t *testing.T) {
	p := rig.New(t, map[string]string{"go.mod": "module shop\n", "cart_test.go": "package shop\n"})
	if got := p.Run("install", "--client", "cursor"); got.ExitCode != 2 || !strings.Contains(got.Stderr, "--yes") ||
		p.Sh("git status --porcelain") != "" {
		t.Errorf("without --yes: %+v", got)
	}
	got := p.Run("install", "--client", "cursor", "--mode", "enforce", "--platforms", "none", "--yes")
	if got.ExitCode != 0 || !strings.Contains(got.Stdout, "go test ./...") || !p.Status().Trusted {
		t.Fatalf("with --yes: %+v", got)
	}

	rule := p.Path(".cursor/rules/proofmark.mdc")
	if _, err := os.Stat(rule); err != nil {
		t.Error(err)
	}
	p.Run("verification", "mode", "assist")
	if _, err := os.Stat(rule); err == nil {
		t.Error("the rule outlived the enforce mode")
	}
	if got := p.Run("uninstall"); got.ExitCode != 0 || p.Sh("git status --porcelain --ignored") != "?? .proofmark/\n" {
		t.Errorf("uninstall: %+v", got)
	}
}

// To an agent, the exit code 2 of a usage error would mean "block".
func TestTheHookExitsZeroWhateverItIsGiven(t *testing.T) {
	p := rig.New(t, map[string]string{"a.txt": "a\n"})
	for _, args := range []string{
		"hook claude", "hook codex --new-flag", "hook", "hook nobody", "-C . hook cursor", "hook --new-flag=1 claude",
	} {
		if got := p.RunWithInput(`{"cut`, strings.Fields(args)...); got.ExitCode != 0 ||
			!strings.Contains(got.Stderr, "warning") {
			t.Errorf("%s: %+v", args, got)
		}
	}
}
