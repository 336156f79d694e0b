package judge

import (
	"cmp"
	"slices"

	"proofmark/protocol"
)

// Origin returns the snapshot to compare with in deciding whether a check's failures are new.
func (f Facts) Origin(check string) string { return cmp.Or(f.Trials.Origins[check], f.Base) }

// originResults lists what is known of a check's results on its Origin: recorded runs first, then
// baseline trials.
func (f Facts) originResults(s checkState) []protocol.Baseline {
	var all []protocol.Baseline
	for _, run := range s.runs {
		if run.Status == protocol.RunCouldNotRun || !f.stale(asDefinedFor(run, s.Check), run, f.Origin(s.ID)).Fresh() {
			continue
		}
		// The agent's client may truncate output, so its runs may not list every failure.
		whole := run.Status == protocol.RunPassed && run.Doubt == "" ||
			!run.ByAgent && run.Status == protocol.RunFailed && len(run.Failures) < listedFailures
		if all = append(all, protocol.Baseline{Outcome: run.Outcome, Whole: whole}); whole {
			break
		}
	}
	return append(all, f.Trials.Baselines[s.ID]...)
}

// failuresWithAge returns the fresh run's failures, each marked as new or already failing if an
// earlier run or a trial shows which.
func (f Facts) failuresWithAge(s checkState) []protocol.Failure {
	failures := slices.Clone(s.fresh.Failures)
	for _, before := range f.originResults(s) {
		// Each old failure matches one new one at most, since a compiler may report the same error
		// twice.
		left := slices.Clone(before.Failures)
		for i, failure := range failures {
			j := slices.IndexFunc(left, func(old protocol.Failure) bool { return sameFailure(old, failure) })
			switch {
			case before.NotTried != "" || failure.Age == protocol.FailureKnown:
			case j >= 0:
				failures[i].Age, left = protocol.FailureOld, slices.Delete(left, j, j+1)
			case failure.Age == "" && tellsAgeOf(before, failure):
				failures[i].Age = protocol.FailureNew
			}
		}
	}
	for i, failure := range failures {
		if f.Trials.Elsewhere[failure.Path] {
			failures[i].Age = protocol.FailureOld
		}
	}
	return failures
}

func tellsAgeOf(before protocol.Baseline, failure protocol.Failure) bool {
	return before.Whole || slices.ContainsFunc(before.Asked, func(asked protocol.Failure) bool {
		return asked.Test == failure.Test && asked.Path == failure.Path
	})
}

func isOld(failure protocol.Failure) bool {
	return failure.Age == protocol.FailureOld || failure.Age == protocol.FailureKnown
}

// onlyOld reports whether a check failed, and every failure was there before the session's changes.
func (f Facts) onlyOld(s checkState) bool {
	if !s.failed() || s.fresh.Status != protocol.RunFailed || len(s.fresh.Failures) >= listedFailures {
		return false
	}
	if len(s.fresh.Failures) > 0 {
		return !slices.ContainsFunc(f.failuresWithAge(s), func(failure protocol.Failure) bool {
			return !isOld(failure)
		})
	}
	return slices.ContainsFunc(f.originResults(s), func(before protocol.Baseline) bool {
		return before.NotTried == "" && before.Status == protocol.RunFailed && len(before.Failures) == 0 &&
			before.ExitCode == s.fresh.ExitCode && sameMessage(before.Excerpt, s.fresh.Excerpt)
	})
}

func (a *assessment) describeFailure(s checkState) protocol.Reason {
	if !a.described[s.ID].Given() {
		a.described[s.ID] = a.describeNewFailures(s)
	}
	return a.described[s.ID]
}

// describeNewFailures says how a check's fresh run failed. If some failures are new, it names only
// those.
func (f Facts) describeNewFailures(s checkState) protocol.Reason {
	run := *s.fresh
	if run.Failures = slices.DeleteFunc(f.failuresWithAge(s), isOld); len(run.Failures) == len(s.fresh.Failures) ||
		f.Base == f.Fingerprint {
		return failureOf(*s.fresh)
	}
	old := protocol.Reason{Code: protocol.ReasonAlsoOld, Check: s.ID, Count: len(s.fresh.Failures) - len(run.Failures)}
	if f.onlyOld(s) {
		run, old.Code = *s.fresh, protocol.ReasonOnlyOld
	}
	reason := failureOf(run)
	reason.Count, reason.Parts = 0, []protocol.Reason{old}
	return reason
}

// markAlreadyFailing marks the gap of a check whose failures are all old. It does not if the check
// is required or the user asked for a fix, since the turn must then fix them anyway.
func (f Facts) markAlreadyFailing(s checkState, gap *protocol.Gap) {
	if s.required() || f.Turn.Intent == protocol.IntentFix || !f.onlyOld(s) {
		return
	}
	// A run that names no failure, or passes no test, says nothing about the change. Something may
	// be missing, such as a database, that the agent can start.
	gap.AlreadyFailing, gap.Uninformative = true, len(s.fresh.Failures) == 0 ||
		s.Kind == protocol.KindTest && (s.fresh.Tests == nil || s.fresh.Tests.Passed == 0)
}

// UnknownAge is a failed run that needs a baseline to tell whether its failures are new.
type UnknownAge struct {
	Check protocol.Check
	Run   protocol.Run
	// Failures are those of unknown age. It is empty if the run names no failure.
	Failures []protocol.Failure
}

// UnknownAges lists the failed runs whose age no recorded run or trial shows. If again is set, it
// includes those whose trial gave no answer.
func (f Facts) UnknownAges(again bool) []UnknownAge {
	var all []UnknownAge
	for _, check := range f.Checks {
		s := f.checkStateOf(check)
		if !s.failed() || s.fresh.Status != protocol.RunFailed || check.Kind == protocol.KindScenario || f.onlyOld(s) {
			continue
		}
		earlier := slices.DeleteFunc(f.originResults(s), func(b protocol.Baseline) bool {
			return again && b.NotTried != ""
		})
		answered := func(failure protocol.Failure) bool {
			return isOld(failure) ||
				slices.ContainsFunc(earlier, func(b protocol.Baseline) bool { return tellsAgeOf(b, failure) })
		}
		if open := slices.DeleteFunc(f.failuresWithAge(s), answered); len(open) > 0 ||
			len(s.fresh.Failures) == 0 && !answered(protocol.Failure{}) {
			all = append(all, UnknownAge{Check: check, Run: *s.fresh, Failures: open})
		}
	}
	return all
}

// ageNotes says why a baseline gave no answer.
func (a *assessment) ageNotes() []protocol.Reason {
	var notes []protocol.Reason
	for _, unknown := range a.UnknownAges(true) {
		if tried := a.Trials.Baselines[unknown.Check.ID]; len(tried) > 0 && tried[len(tried)-1].NotTried != "" {
			notes = append(notes, protocol.Reason{
				Code: protocol.ReasonNoBaseline, Check: unknown.Check.ID, Detail: tried[len(tried)-1].NotTried,
			})
		}
	}
	return notes
}

// RevertOwnChanges adds to before the version that each of a turn's own files had until the turn
// changed it. Call it for the newest turn first. between lists what changed from the end of the
// previous turn to this turn's prompt.
func RevertOwnChanges(
	before map[string]protocol.Entry, turn protocol.Turn, changes, between []protocol.Change, own map[string]bool,
) {
	atPrompt := map[string]protocol.Entry{}
	for _, change := range between {
		atPrompt[change.Path] = change.New
	}
	for _, change := range Inherited(turn) {
		delete(atPrompt, change.Path)
	}
	for _, change := range changes {
		if entry, edited := atPrompt[change.Path]; own[change.Path] && edited {
			before[change.Path] = entry
		} else if own[change.Path] {
			before[change.Path] = change.Old
		}
	}
}

// PassedSince reports whether a check passed on the files on which an earlier turn ended, or after
// that and before this turn.
func (f Facts) PassedSince(check string, earlier protocol.Turn) bool {
	return slices.ContainsFunc(f.Runs[check], func(run protocol.Run) bool {
		return run.Status == protocol.RunPassed &&
			(run.After == earlier.End.Snapshot.Fingerprint || run.Seq > earlier.End.Seq && !f.afterTurn(run))
	})
}
