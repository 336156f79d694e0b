package judge

import (
	"slices"

	"proofmark/protocol"
)

// Repeat says how much of a run to repeat unobserved, to rule out the observer as the cause of what went wrong.
type Repeat int

// The amounts to repeat.
const (
	RepeatNothing Repeat = iota
	RepeatFailedTests
	RepeatAll
)

const (
	// maxRepeatedTests is the most failed tests that are run again. An observer does not break more, and a change may.
	maxRepeatedTests = 20
	// quickMs is how soon a run must end for a repeat of all of it to cost little.
	quickMs = 1000
)

// RepeatToRuleOutObserver weighs an observed run's outcome. runs are the check's earlier ones,
// newest first, and limitMs is how long it may take.
func RepeatToRuleOutObserver(outcome protocol.Outcome, runs []protocol.Run, limitMs int64) Repeat {
	var usualMs int64
	if i := slices.IndexFunc(runs, func(run protocol.Run) bool { return run.Status == protocol.RunPassed }); i >= 0 {
		usualMs = runs[i].DurationMs
	}
	failed := slices.Sorted(slices.Values(failedTests(protocol.Run{Outcome: outcome})))
	switch {
	case outcome.Status == protocol.RunTimedOut && usualMs*5 > limitMs:
		return RepeatAll
	case outcome.Status != protocol.RunFailed && outcome.Status != protocol.RunCouldNotRun,
		len(failed) > maxRepeatedTests:
	case len(failed) > 0:
		// The tests that failed last time failed in a plain run too.
		if len(runs) == 0 || !slices.Equal(failed, slices.Sorted(slices.Values(failedTests(runs[0])))) {
			return RepeatFailedTests
		}
	case slices.ContainsFunc(outcome.Failures, func(f protocol.Failure) bool { return f.Line > 0 }):
		// A compiler's complaint about a line is the code's.
	case outcome.DurationMs < max(quickMs, usualMs/4):
		return RepeatAll
	}
	return RepeatNothing
}
