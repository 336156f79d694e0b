package judge

import (
	"slices"

	"proofmark/protocol"
)

// Repeat says how much of a failed run to repeat without its observer, in case the observer caused
// the failure.
type Repeat int

// The amounts to repeat.
const (
	RepeatNothing Repeat = iota
	RepeatFailedTests
	RepeatAll
)

const (
	// maxRepeatedTests is the most failed tests that are run again. With more, the change is the
	// likely cause.
	maxRepeatedTests = 20
	// quickMs is how soon a run must end for a repeat of all of it to cost little.
	quickMs = 1000
)

// RepeatToRuleOutObserver decides how much of an observed run to repeat. runs are the check's
// earlier ones, newest first, and limitMs is its time limit.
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
		// If the same tests failed last time, the observer was ruled out then.
		if len(runs) == 0 || !slices.Equal(failed, slices.Sorted(slices.Values(failedTests(runs[0])))) {
			return RepeatFailedTests
		}
	case slices.ContainsFunc(outcome.Failures, func(f protocol.Failure) bool { return f.Line > 0 }):
		// An error with a line number comes from the code, not from the observer.
	case outcome.DurationMs < max(quickMs, usualMs/4):
		return RepeatAll
	}
	return RepeatNothing
}
