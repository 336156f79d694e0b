//go:build e2e && unix

package terminal

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"proofmark/drivers"
	"proofmark/drivers/toolset/drivertest"
)

// TestE2EScreenMatchesTmux runs each program under the driver and under tmux,
// gives both the same input, and compares every row and the cursor after each step.
func TestE2EScreenMatchesTmux(t *testing.T) {
	type step struct{ text, key, until string }
	for name, c := range map[string]struct {
		command string
		steps   []step
	}{
		"repl": {"/usr/bin/python3 -q", []step{
			{until: ">>>"},
			{"for i in range(30): print(i * i, 'é' * i)\r\r", "", "841"},
			{"print('x' * 200, 6 * 7)", "Enter", "x 42"},
			{"", "Up", "6 * 7)"},
			{"; print('\\u4e00' * 50, 'a' + '\\u4e8c' * 45, '\\n' + '\\u4e09' * 40 + 'end'.upper())", "Enter", "END"},
		}},
		"pager": {"less lines.txt", []step{
			{until: "line 23"},
			{"", "Space", "line 46"},
			{"/line 120", "Enter", "line 142"},
			{"", "Up", "line 119"},
			{"G", "", "(END)"},
		}},
		"editor": {"vim -u NONE -i NONE -n -N lines.txt", []step{
			{until: "line 23"},
			{"5Gddonew wörds", "Escape", "new wörds"},
			{":vsplit", "Enter", "|line 1"},
			{":set number", "Enter", " 20 line 20"},
			{"", "PageDown", " 40 line 40"},
		}},
	} {
		t.Run(name, func(t *testing.T) {
			s := drivertest.Open(t, Platform(), drivers.Host{})
			var lines strings.Builder
			for i := 1; i <= 200; i++ {
				fmt.Fprintf(&lines, "line %d\tof the file\n", i)
			}
			if err := os.WriteFile(filepath.Join(s.Host.Root, "lines.txt"), []byte(lines.String()), 0o600); err != nil {
				t.Fatal(err)
			}
			socket := filepath.Join(t.TempDir(), "s")
			tmux := func(words ...string) string {
				out, err := exec.Command("tmux",
					append([]string{"-u", "-S", socket, "-f", os.DevNull}, words...)...).CombinedOutput()
				if err != nil {
					t.Fatalf("tmux %v: %v\n%s", words, err, out)
				}
				return strings.TrimRight(string(out), "\n")
			}
			command := func() string {
				return "env -i PATH=/usr/bin:/bin LANG=C.UTF-8 TERM=$TERM HOME=" + t.TempDir() + " " + c.command
			}
			tmux("new-session", "-d", "-x", "80", "-y", "24", "-c", s.Host.Root, command())
			defer tmux("kill-server")
			s.OK("tdt_spawn", args{"command": command()})

			for _, step := range c.steps {
				if step.text != "" {
					tmux("send-keys", "-l", step.text)
					s.OK("tdt_send", args{"text": step.text})
				}
				if step.key != "" {
					tmux("send-keys", step.key)
					s.OK("tdt_send", args{"keys": []string{step.key}})
				}
				s.OK("tdt_wait", args{"text": step.until})
				for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
					want := tmux("capture-pane", "-p")
					cursor := tmux("display-message", "-p",
						"cursor at row #{e|+:#{cursor_y},1}, col #{e|+:#{cursor_x},1}")
					status, got, _ := strings.Cut(s.OK("tdt_screen", nil).Text, "\n")
					if got == want && (strings.Contains(status, cursor+")") || strings.Contains(status, cursor+";")) {
						break
					}
					if time.Now().After(deadline) {
						t.Fatalf("after %+v: %s, but tmux has its %s\n%s", step, status, cursor, cmp.Diff(want, got))
					}
				}
			}
		})
	}
}
