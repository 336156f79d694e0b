//go:build stress

package stress

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"

	"proofmark/protocol"
)

// A person commits, stashes and switches between a good and a broken branch
// without a pause, while two agents work and verify.
func TestStressCommitsAndCheckoutsDuringRuns(t *testing.T) {
	const agents, turns = 2, 60
	s := newStage(t, "auto", map[string]string{"a/lib.sh": "price=1\n"}, check("a"))
	s.Sh("git config gc.auto 0 && git checkout -qb bad && echo broken=1 >a/lib.sh && git commit -qam bad")
	broken := strings.TrimSpace(s.Sh("git rev-parse HEAD^{tree}"))
	s.put("before", "sleep 0.03")
	s.put("after", "sleep 0.03")

	var finished, verified, gitCommands atomic.Int64
	s.together(1+agents, func(s stage, i int) {
		if i == agents {
			random := rand.New(rand.NewPCG(1, 0))
			pause := func() string { return []string{"true", "sleep 0.03", "sleep 0.06", "sleep 0.3"}[random.IntN(4)] }
			for finished.Load() < agents {
				// Any of these fails if another process holds one of git's locks.
				for _, line := range []string{
					"git checkout -q main", "git commit -q --allow-empty -m step", pause(), "git checkout -q bad",
					pause(),
					"echo broken=2 >a/lib.sh", "git add -A", "git stash -q", "git stash drop -q", "git status -s",
				} {
					s.Sh(line)
					gitCommands.Add(1)
				}
			}
			return
		}
		defer finished.Add(1)
		session := fmt.Sprint("s", i)
		for range turns {
			s.Prompt(session, "check it")
			s.shell(session, "cd a && sh ~/suite")
			// A snapshot may be refused while git is rewriting its files.
			result := s.Run("verify", "--all", "--rerun", "--json")
			if result.ExitCode == 0 {
				verified.Add(1)
				var receipt protocol.Receipt
				if err := json.Unmarshal([]byte(result.Stdout), &receipt); err != nil {
					s.T.Fatal(err)
				}
				if receipt.Fingerprint == broken {
					s.T.Fatalf("the broken branch was verified: %+v", receipt)
				}
			}
			s.Stop(session, "")
		}
	})

	t.Logf("%d shell lines beside %d turns; %d verifications passed", gitCommands.Load(), agents*turns, verified.Load())
	if left := s.Sh("git fsck --no-dangling && find .git -name '*.lock'"); left != "" {
		t.Errorf("in .git: %s", left)
	}
	s.Sh("git checkout -q bad")

	s.want(s.Verify("--all", "--rerun"), protocol.Failed, "custom:a")
	s.Sh("git checkout -q main")
	s.want(s.Verify("--all", "--rerun"), protocol.Verified, "custom:a")
}
