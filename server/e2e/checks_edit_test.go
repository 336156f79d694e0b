//go:build unix

package e2e

import (
	"io"
	"strings"
	"testing"

	"github.com/creack/pty"

	"proofmark/protocol"
	"proofmark/server/e2e/rig"
)

// editChecks types keys into the picker once it shows, and returns all that the terminal received.
func editChecks(t *testing.T, p *rig.Project, keys string) string {
	t.Helper()
	cmd := p.Command(rig.Binary(t), "checks", "edit")
	cmd.Env = append(cmd.Env, "TERM=xterm")
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: 100, Rows: 24})
	if err != nil {
		t.Fatal(err)
	}
	defer terminal.Close()
	var screen strings.Builder
	for !strings.Contains(screen.String(), "toggle") {
		if _, err := io.CopyN(&screen, terminal, 1); err != nil {
			t.Fatalf("no picker (%v):\n%s", err, screen.String())
		}
	}
	if _, err := terminal.WriteString(keys); err != nil {
		t.Fatal(err)
	}
	_, _ = io.Copy(&screen, terminal) // It ends with an error when the program closes its side.
	_ = cmd.Wait()                    // The callers look at what it said and wrote.
	return screen.String()
}

func TestChecksEdit(t *testing.T) {
	const settings = `{"verification": {"checks": [
  {"name": "e2e", "command": "./e2e.sh ${env:HOME}", "timeoutMs": 5000}, // slow
  {"name": "old", "command": "./old.sh"}
]}}
`
	p := rig.New(t, map[string]string{
		"go.mod": "module shop\n", "cart_test.go": "package shop\n", ".proofmark/config.json": settings,
		".ironbee/config.json": `{"verification": {"checks": [{"name": "theirs", "command": "true"}]}}`,
	})
	p.Run("trust")
	if got := p.Run("checks", "edit"); got.ExitCode != 2 || !strings.Contains(got.Stderr, "checks add") {
		t.Errorf("without a terminal: %+v", got)
	}
	mustHold(t, editChecks(t, p, "\r"), "Nothing changed", "edit it in .ironbee/config.json")
	mustHold(t, editChecks(t, p, "r\x03"), "cancelled")
	if got := p.Read(".proofmark/config.json"); got != settings {
		t.Fatalf("the settings changed:\n%s", got)
	}

	// The rows are e2e, old, go:test, go:build and go:vet.
	mustHold(t, editChecks(t, p, "cj jrj \r"),
		"Made custom:e2e conclusive", "Removed custom:old", "Added go:test as required",
		"Added go:build as not required")
	mustHold(t, p.Read(".proofmark/config.json"), "${env:HOME}", `"timeoutMs": 5000`, "// slow")
	var checks []protocol.Check
	p.JSON(&checks, "checks", "list")
	required := map[string]bool{}
	for _, check := range checks {
		required[check.ID] = check.Required
	}
	_, kept := required["custom:old"]
	if kept || !required["custom:e2e"] || !required["go:test"] || required["go:build"] {
		t.Errorf("required: %v", required)
	}
}
