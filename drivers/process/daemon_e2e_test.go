//go:build e2e && unix

package process

import (
	"os/exec"
	"testing"
)

func TestE2EATmuxServerOutlivesTheTreeThatStartedIt(t *testing.T) {
	dir := t.TempDir()
	tmux := func(args ...string) *exec.Cmd {
		cmd := exec.Command("tmux", append([]string{"-S", "socket", "-f", "/dev/null"}, args...)...)
		cmd.Dir = dir
		return cmd
	}
	t.Cleanup(func() { _ = tmux("kill-server").Run() })
	if code := start(t, tmux("new-session", "-d", "sleep 300")).Wait(); code != 0 {
		t.Fatalf("tmux exited with %d", code)
	}
	if out, err := tmux("list-panes", "-a", "-F", "#{pane_dead}").CombinedOutput(); err != nil || string(out) != "0\n" {
		t.Errorf("the session is gone: %v, %s", err, out)
	}
}
