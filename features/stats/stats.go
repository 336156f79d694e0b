// Package stats sums up turns and runs over a period. It does no I/O.
package stats

import (
	"cmp"
	"slices"
	"time"

	"proofmark/protocol"
)

// topChecks is how many of the slowest and of the flakiest checks are listed.
const topChecks = 5

// Tally takes turns and runs in any order, and passes over those from before its period.
type Tally struct {
	since             time.Time
	total             protocol.TurnStats
	clients, projects map[string]protocol.TurnStats
	checks            map[checkKey]*runs
}

type checkKey struct{ project, check string }

type runs struct {
	durations []int64
	// outcomes is keyed by a definition and a fingerprint.
	outcomes map[[2]string]outcome
}

type outcome struct{ passed, failed bool }

// New starts a tally of the period since a time.
func New(since time.Time) *Tally {
	return &Tally{
		since: since, total: protocol.TurnStats{Badges: noBadges()},
		clients: map[string]protocol.TurnStats{}, projects: map[string]protocol.TurnStats{},
		checks: map[checkKey]*runs{},
	}
}

func noBadges() map[protocol.Badge]int {
	return map[protocol.Badge]int{
		protocol.Verified: 0, protocol.Unverified: 0, protocol.Failed: 0, protocol.NotApplicable: 0,
	}
}

// Turn counts a turn that has ended, by the given receipt.
func (t *Tally) Turn(project string, turn protocol.Turn, receipt protocol.Receipt) {
	if turn.StartedAt.Before(t.since) {
		return
	}
	t.total = count(t.total, "", turn, receipt)
	t.clients[turn.Client] = count(t.clients[turn.Client], turn.Client, turn, receipt)
	t.projects[project] = count(t.projects[project], project, turn, receipt)
}

func count(s protocol.TurnStats, name string, turn protocol.Turn, receipt protocol.Receipt) protocol.TurnStats {
	if s.Badges == nil {
		s.Name, s.Badges = name, noBadges()
	}
	s.Turns++
	s.Badges[receipt.Badge]++
	if turn.Retries > 0 {
		if s.SentBack++; receipt.Badge == protocol.Verified {
			s.Fixed++
		}
	}
	if slices.ContainsFunc(receipt.Flags, func(flag protocol.Flag) bool {
		return flag.Kind == protocol.FlagClaimedNotChecked
	}) {
		s.FalseClaims++
	}
	return s
}

// Run counts a run, unless it could not run or was cancelled.
func (t *Tally) Run(project string, run protocol.Run) {
	if run.StartedAt.Before(t.since) || run.Status == protocol.RunCouldNotRun || run.Status == protocol.RunCancelled {
		return
	}
	key := checkKey{project, run.Check}
	if t.checks[key] == nil {
		t.checks[key] = &runs{outcomes: map[[2]string]outcome{}}
	}
	r := t.checks[key]
	r.durations = append(r.durations, run.DurationMs)
	// Files that changed under a run may explain its result.
	if len(run.ChangedDuring) == 0 {
		on := [2]string{run.Definition, run.Before}
		seen := r.outcomes[on]
		r.outcomes[on] = outcome{
			seen.passed || run.Status == protocol.RunPassed, seen.failed || run.Status == protocol.RunFailed,
		}
	}
}

// Stats returns the sums so far.
func (t *Tally) Stats() protocol.Stats {
	var checks []protocol.CheckStats
	for key, r := range t.checks {
		slices.Sort(r.durations)
		n := len(r.durations)
		c := protocol.CheckStats{
			Project: key.project, Check: key.check, Runs: n, Snapshots: len(r.outcomes),
			MedianMs: (r.durations[(n-1)/2] + r.durations[n/2]) / 2, MaxMs: r.durations[n-1],
		}
		for _, seen := range r.outcomes {
			if seen.passed && seen.failed {
				c.Flaky++
			}
		}
		checks = append(checks, c)
	}
	slowest := top(checks, func(c protocol.CheckStats) int64 { return c.MedianMs })
	checks = slices.DeleteFunc(checks, func(c protocol.CheckStats) bool { return c.Flaky == 0 })
	return protocol.Stats{
		Since: t.since, Total: t.total, Clients: busiest(t.clients), Projects: busiest(t.projects),
		Slowest: slowest, Flakiest: top(checks, func(c protocol.CheckStats) int64 { return int64(c.Flaky) }),
	}
}

func top(checks []protocol.CheckStats, by func(protocol.CheckStats) int64) []protocol.CheckStats {
	slices.SortFunc(checks, func(a, b protocol.CheckStats) int {
		return cmp.Or(cmp.Compare(by(b), by(a)), cmp.Compare(a.Project, b.Project), cmp.Compare(a.Check, b.Check))
	})
	return append([]protocol.CheckStats{}, checks[:min(len(checks), topChecks)]...)
}

func busiest(groups map[string]protocol.TurnStats) []protocol.TurnStats {
	list := []protocol.TurnStats{}
	for _, group := range groups {
		list = append(list, group)
	}
	slices.SortFunc(list, func(a, b protocol.TurnStats) int {
		return cmp.Or(cmp.Compare(b.Turns, a.Turns), cmp.Compare(a.Name, b.Name))
	})
	return list
}
