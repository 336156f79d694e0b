package judge

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"proofmark/protocol"
)

// listedFailures is the most failures that a run lists. A list of that length may be cut short.
const listedFailures = 100

// varying matches what differs between two runs of one failure: absolute paths, places, addresses, ports and times.
var varying = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:file://|\b[A-Za-z]:|\B)(?:[/\\]+[^\s/\\'"():,]+){2,}(?::\d+)*` +
		`|\.[a-z]{1,4}(?::\d+){1,2}\b|\b0x[0-9a-f]{6,}\b|(?:localhost|127\.0\.0\.1|\[::1?\]):\d+` +
		`|\b\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d[\d:.,]*Z?|\b\d\d:\d\d:\d\d[\d.]*|\b\d+\.\d+ ?(?:[nµum]?s)\b|\(\d+ ` +
		`?m?s\)|duration_ms:? [\d.]+`)
})

func sameMessage(a, b string) bool {
	plain := func(text string) string {
		return strings.Join(strings.Fields(varying().ReplaceAllString(text, "*")), " ")
	}
	return a == b || plain(a) == plain(b)
}

// sameFailure compares two failures by test, file and message. It ignores line numbers, which edits
// change.
func sameFailure(a, b protocol.Failure) bool {
	return a.Test == b.Test && a.Path == b.Path && sameMessage(a.Message, b.Message)
}

// Known returns the entry for a failure in the list of known failures, those that a person accepts.
func Known(check string, failure protocol.Failure) protocol.KnownFailure {
	return protocol.KnownFailure{Check: check, File: failure.Path, Test: failure.Test, Message: failure.Message}
}

// IsKnown reports whether a person has accepted a failure of a check.
func IsKnown(known []protocol.KnownFailure, check string, failure protocol.Failure) bool {
	return slices.ContainsFunc(known, func(k protocol.KnownFailure) bool {
		return k.Check == check &&
			sameFailure(protocol.Failure{Test: k.Test, Path: k.File, Message: k.Message}, failure)
	})
}

// OnlyKnown reports whether a run failed, and only in ways that a person has accepted.
func OnlyKnown(known []protocol.KnownFailure, check string, o protocol.Outcome) bool {
	return o.Status == protocol.RunFailed && len(o.Failures) > 0 && len(o.Failures) < listedFailures &&
		o.Tests != nil && o.Tests.Passed > 0 &&
		!slices.ContainsFunc(o.Failures, func(failure protocol.Failure) bool { return !IsKnown(known, check, failure) })
}

// allKnown reports whether there are failures, and AcceptKnown has marked them all.
func allKnown(failures []protocol.Failure) bool {
	return len(failures) > 0 && !slices.ContainsFunc(failures, func(failure protocol.Failure) bool {
		return failure.Age != protocol.FailureKnown
	})
}

// AcceptKnown returns a copy of the runs in which a run with only known failures counts as a pass,
// unless its other tests are known not to have passed.
func AcceptKnown(known []protocol.KnownFailure, runs []protocol.Run) []protocol.Run {
	if len(known) == 0 {
		return runs
	}
	runs = slices.Clone(runs)
	// restUnproven says that the tests other than the known failures were not shown to pass.
	restUnproven := false
	for i := range slices.Backward(runs) {
		run := &runs[i]
		if run.Rest != "" {
			restUnproven = run.Rest != protocol.RestPassed
		}
		// If this run's other tests were not checked, use the result of the last run whose were.
		accepted := !restUnproven && OnlyKnown(known, run.Check, run.Outcome)
		run.Failures = slices.Clone(run.Failures)
		for j, failure := range run.Failures {
			if IsKnown(known, run.Check, failure) {
				run.Failures[j].Age = protocol.FailureKnown
			}
		}
		if accepted {
			run.Status, run.Tests = protocol.RunPassed, &protocol.TestCounts{
				Passed: run.Tests.Passed, Skipped: run.Tests.Skipped, Known: run.Tests.Failed,
			}
		}
	}
	return runs
}

// otherTestsUnconfirmed reports whether a run counts as a pass because of known failures, but its
// other tests have not passed on their own.
func otherTestsUnconfirmed(run protocol.Run) bool {
	return run.Status == protocol.RunPassed && len(run.Failures) > 0 && run.Rest != protocol.RestPassed
}

// knownNotes says how the list of known failures affected the runs in a receipt.
func (a *assessment) knownNotes(results []protocol.CheckResult) []protocol.Reason {
	var notes []protocol.Reason
	for _, s := range a.checks {
		if s.fresh == nil || !slices.ContainsFunc(results, func(r protocol.CheckResult) bool { return r.ID == s.ID }) {
			continue
		}
		var fixed []string
		for _, k := range a.Turn.Settings.KnownFailures {
			if k.Check == s.ID && s.reliablePass() && !slices.Contains(failedTests(*s.fresh), k.Test) {
				fixed = append(fixed, k.Test)
			}
		}
		if len(fixed) > 0 {
			notes = append(notes, protocol.Reason{Code: protocol.ReasonKnownPasses, Check: s.ID, Names: fixed})
		}
		switch {
		case s.reliablePass() && len(s.fresh.Failures) > 0:
			notes = append(notes, protocol.Reason{
				Code: protocol.ReasonKnownAccepted, Check: s.ID, Names: failedTests(*s.fresh),
			})
		case s.failed() && allKnown(s.fresh.Failures) && passedCount(*s.fresh) == 0:
			notes = append(notes, about(s.ID, protocol.ReasonKnownRestUnproven))
		case !OnlyKnown(a.Turn.Settings.KnownFailures, s.ID, s.fresh.Outcome):
		case s.fresh.Rest == protocol.RestCut:
			notes = append(notes, about(s.ID, protocol.ReasonKnownCut))
		case s.fresh.Rest == protocol.RestUnproven:
			notes = append(notes, about(s.ID, protocol.ReasonKnownRestUnproven))
		}
	}
	return notes
}
