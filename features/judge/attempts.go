package judge

import (
	"cmp"
	"slices"

	"proofmark/protocol"
)

// runsAndFailedAttempts lists a check's runs, newest first, together with the failed attempts that
// no later attempt has shown to be fixed.
func (f Facts) runsAndFailedAttempts(check string) []protocol.Run {
	runs, attempts := f.Runs[check], f.Attempts[check]
	for i, attempt := range attempts {
		if isFailure(attempt) && !isFixed(attempt, attempts[:i]) {
			runs = append(slices.Clip(runs), attempt)
		}
	}
	if len(runs) > len(f.Runs[check]) {
		slices.SortStableFunc(runs, func(a, b protocol.Run) int { return cmp.Compare(b.Seq, a.Seq) })
	}
	return runs
}

// isFixed reports whether later attempts show that all that failed in an attempt now passes.
func isFixed(failed protocol.Run, later []protocol.Run) bool {
	left := failedTests(failed)
	allNamed := len(left) > 0 && (failed.Tests == nil || failed.Tests.Failed <= len(left))
	for _, run := range later {
		if run.Status == protocol.RunPassed && run.Attempt.CommandDigest == failed.Attempt.CommandDigest &&
			passedCount(run) > 0 {
			return true
		}
		left = slices.DeleteFunc(left, func(test string) bool { return slices.Contains(run.Attempt.FixedTests, test) })
	}
	return allNamed && len(left) == 0
}

func passedCount(run protocol.Run) int {
	if run.Tests == nil {
		return 0
	}
	return run.Tests.Passed
}

// FixedTests returns the passed tests that had failed in one of the earlier attempts.
func FixedTests(earlier []protocol.Run, passed []string) (fixed []string) {
	for _, run := range earlier {
		for _, test := range failedTests(run) {
			if slices.Contains(passed, test) && !slices.Contains(fixed, test) {
				fixed = append(fixed, test)
			}
		}
	}
	return fixed
}

// AttemptOutcome returns the part of a shell line's outcome that belongs to one of the checks in
// the line. It reports false if nothing shows that the check ran at all.
func (l *Languages) AttemptOutcome(
	tried protocol.AttemptedCheck, line []protocol.AttemptedCheck, outcome protocol.Outcome,
) (protocol.Outcome, bool) {
	isTest := tried.Check.Kind == protocol.KindTest
	own := func(failure protocol.Failure) bool { return failure.Path == "" || l.Covers(tried.Check, failure.Path) }
	switch {
	case tried.Unsure && outcome.Tests == nil && outcome.Status != protocol.RunFailed:
		return outcome, false
	case len(line) > 1 && (!isTest || len(outcome.Failures) > 0 && !slices.ContainsFunc(outcome.Failures, own)):
		return protocol.Outcome{Status: protocol.RunPassed}, true
	}
	return outcome, true
}

// MayNotHaveStarted reports whether a line that failed may have ended before it got to a check, as
// `npm run build && npm test` does if the build fails.
func MayNotHaveStarted(tried protocol.AttemptedCheck, lineFailed bool, outcome protocol.Outcome) bool {
	return tried.Guarded && lineFailed && outcome.Tests == nil && len(failedTests(protocol.Run{Outcome: outcome})) == 0
}

// lastAttempt returns the check's newest attempt on the turn's code that showed no failure. It
// returns nil if the check has a fresh run and has run since that attempt.
func (f Facts) lastAttempt(s checkState) *protocol.Run {
	for _, run := range f.Attempts[s.ID] {
		if len(s.runs) > 0 && s.runs[0].Seq > run.Seq && s.fresh != nil {
			break
		}
		if run.Status == protocol.RunPassed && f.freshForCycle(run.After) {
			return &run
		}
	}
	return nil
}

// whyOnlyAttempted explains a check that was attempted but has no fresh run. It returns no reason
// for any other check.
func (f Facts) whyOnlyAttempted(s checkState) protocol.Reason {
	run := f.lastAttempt(s)
	switch {
	case run == nil || s.fresh != nil:
		return protocol.Reason{}
	case run.Attempt.Whole && run.Attempt.Mixed:
		return protocol.Reason{Code: protocol.ReasonAttemptMixed, Check: s.ID, Count: passedCount(*run)}
	case run.Attempt.Whole:
		return protocol.Reason{Code: protocol.ReasonAttemptHidden, Check: s.ID, Count: passedCount(*run)}
	}
	return protocol.Reason{Code: protocol.ReasonAttemptPartial, Check: s.ID, Count: passedCount(*run)}
}

// ranSinceLastChange reports whether a proving check passed, as a run or an attempt, since the last
// change of code.
func (a *assessment) ranSinceLastChange() bool {
	return slices.ContainsFunc(a.checks, func(s checkState) bool {
		if !Proves(s.Check) || !slices.ContainsFunc(a.code, func(file string) bool {
			return a.Languages.Covers(s.Check, file) || s.affectedBy(file)
		}) {
			return false
		}
		// A pass in which no test ran does not justify a claim that the tests pass.
		empty := s.Kind == protocol.KindTest && s.passed() && s.fresh.Tests != nil && s.fresh.Tests.Passed == 0
		return !empty && (s.passed() || a.lastAttempt(s) != nil ||
			slices.ContainsFunc(s.runs, func(run protocol.Run) bool {
				return run.Status == protocol.RunPassed && a.freshForCycle(run.After)
			}))
	})
}
