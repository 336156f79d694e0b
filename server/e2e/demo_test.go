//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"regexp"
	"testing"

	"proofmark/server/e2e/rig"
)

func TestE2EDemoShowsEveryBadgeAndLeavesNothing(t *testing.T) {
	home, tmp := t.TempDir(), t.TempDir()
	cmd := exec.Command("make", "demo")
	cmd.Dir, cmd.Env = rig.Repo(t), append(rig.Env(t, home), "TMPDIR="+tmp)
	out, err := cmd.CombinedOutput()
	story := regexp.MustCompile(`(?s)1\. .*○ Unverified.*claimed, not checked.*2\. .*✗ Failed.*3\. .*✓ Verified.*` +
		`4\. .*0 of 1 changed function pinned.*5\. .*1 of 1 changed function pinned.*6\. ` +
		`.*○ Unverified · go:test is stale`)
	if err != nil || !story.Match(out) {
		t.Fatalf("%v\n%s", err, out)
	}
	if left, _ := os.ReadDir(tmp); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
	if _, err := os.Stat(home + "/proofmark"); err == nil {
		t.Error("the demo wrote to the user's state")
	}
}
