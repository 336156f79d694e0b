package stats

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"proofmark/protocol"
)

func TestTurnsCountByClientAndProjectWithinThePeriod(t *testing.T) {
	now := time.Now()
	tally := New(now)
	add := func(project, client string, at time.Time, retries int, badge protocol.Badge, flags ...protocol.Flag) {
		tally.Turn(project, protocol.Turn{
			TurnStart: protocol.TurnStart{Client: client}, StartedAt: at, Retries: retries,
		}, protocol.Receipt{Badge: badge, Flags: flags})
	}
	add("/a", "codex", now, 2, protocol.Verified)
	add("/b", "codex", now, 3, protocol.Failed, protocol.Flag{Kind: protocol.FlagClaimedNotChecked})
	add("/b", "claude", now, 0, protocol.Verified, protocol.Flag{Kind: protocol.FlagFlaky})
	add("/a", "claude", now.Add(-time.Second), 1, protocol.Verified)

	s := tally.Stats()
	badges := map[protocol.Badge]int{
		protocol.Verified: 1, protocol.Failed: 1, protocol.Unverified: 0, protocol.NotApplicable: 0,
	}
	want := []protocol.TurnStats{
		{Name: "codex", Turns: 2, Badges: badges, SentBack: 2, Fixed: 1, FalseClaims: 1},
		{Name: "/b", Turns: 2, Badges: badges, SentBack: 1, FalseClaims: 1},
	}
	if diff := cmp.Diff(want, []protocol.TurnStats{s.Clients[0], s.Projects[0]}); diff != "" || s.Total.Turns != 3 {
		t.Error(diff, s.Total)
	}
}

func TestOnlyOppositeResultsOnTheSameFilesAreFlaky(t *testing.T) {
	tally := New(time.Time{})
	add := func(check, files string, status protocol.RunStatus, ms int64, disturbed ...string) {
		tally.Run("/a", protocol.Run{
			Check: check, Before: files, ChangedDuring: disturbed,
			Outcome: protocol.Outcome{Status: status, DurationMs: ms},
		})
	}
	add("flaky", "1", protocol.RunFailed, 10)
	add("flaky", "1", protocol.RunPassed, 20)
	add("flaky", "2", protocol.RunPassed, 900)
	add("fixed", "1", protocol.RunFailed, 100)
	add("fixed", "2", protocol.RunPassed, 200)
	add("fixed", "2", protocol.RunFailed, 300, "edited.go")
	add("fixed", "2", protocol.RunTimedOut, 400)
	add("fixed", "2", protocol.RunCancelled, 9000)

	flaky := protocol.CheckStats{
		Project: "/a", Check: "flaky", Runs: 3, MedianMs: 20, MaxMs: 900, Snapshots: 2, Flaky: 1,
	}
	fixed := protocol.CheckStats{Project: "/a", Check: "fixed", Runs: 4, MedianMs: 250, MaxMs: 400, Snapshots: 2}
	s := tally.Stats()
	if diff := cmp.Diff([][]protocol.CheckStats{{fixed, flaky}, {flaky}},
		[][]protocol.CheckStats{s.Slowest, s.Flakiest}); diff != "" {
		t.Error(diff)
	}
}
