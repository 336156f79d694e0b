package judge

import (
	"maps"
	"slices"

	"proofmark/protocol"
)

// flags lists the warnings to show beside a badge.
func (a *assessment) flags(badge protocol.Badge) []protocol.Flag {
	flags := []protocol.Flag{}
	add := func(kind protocol.FlagKind, details []protocol.Reason) {
		if len(details) > 0 {
			flags = append(flags, protocol.Flag{Kind: kind, Why: because(protocol.ReasonSeveral, details...)})
		}
	}
	if a.SuccessClaim != "" && (badge == protocol.Unverified && !a.ranSinceLastChange() || badge == protocol.Failed) {
		add(protocol.FlagClaimedNotChecked, []protocol.Reason{{Code: protocol.ReasonClaimed, Detail: a.SuccessClaim}})
	}
	weakened := slices.Clone(a.Weakened)
	var flaky, cured []protocol.Reason
	for _, s := range a.checks {
		if s.fresh != nil && len(a.code) > 0 {
			weakened = append(weakened, a.weakenedRuns(s)...)
			flaky, cured = append(flaky, a.flaky(s)...), append(cured, a.curedByTests(s)...)
		}
	}
	add(protocol.FlagTestsWeakened, weakened)

	var changed []protocol.Reason
	for _, id := range slices.Sorted(maps.Keys(a.Altered)) {
		changed = append(changed, about(id, protocol.ReasonCheckAltered))
	}
	changed = append(changed, a.Loosened...)
	for _, s := range a.checks {
		changed = append(changed, a.silenced(s)...)
	}
	if a.SettingsChanged {
		changed = append(changed, protocol.Reason{Code: protocol.ReasonSettingsAltered})
	}
	add(protocol.FlagChecksChanged, changed)
	add(protocol.FlagFlaky, flaky)
	add(protocol.FlagExpectationsChanged, cured)
	return flags
}

// weakenedRuns compares a fresh pass with the check's earlier runs, and reports fewer tests than before.
func (a *assessment) weakenedRuns(s checkState) []protocol.Reason {
	if !s.passedTests() {
		return nil
	}
	var details []protocol.Reason
	for _, before := range []*protocol.Run{a.previousRun(s), a.runBeforeTurn(s)} {
		// The agent's client may truncate output, so its runs may count too few tests.
		if before == nil || before.Attempt != nil || before.Tests == nil || s.fresh.Tests == nil ||
			s.fresh.ByAgent && !before.ByAgent {
			continue
		}
		if was, is := before.Tests.Passed+before.Tests.Failed+before.Tests.Known,
			s.fresh.Tests.Passed+s.fresh.Tests.Known; is < was && !a.Merged {
			details = append(details, protocol.Reason{Code: protocol.ReasonFewerTests, Check: s.ID, Count: is, Of: was})
			break
		}
	}
	return details
}

// curedByTests describes a failure that went away when only tests changed. An honest change of
// behaviour does that too, so it is no weakening. A trial of the old tests says more, and replaces it.
func (a *assessment) curedByTests(s checkState) []protocol.Reason {
	if !s.passedTests() || slices.ContainsFunc(a.Trials.Found.Tests, func(t protocol.TestsTrial) bool {
		return t.Base == a.Base && (t.Check == s.ID && t.NotTried == "" || len(t.Expected) > 0)
	}) {
		return nil
	}
	failure := a.fixedFailure(s)
	if failure == nil {
		return nil
	}
	tests := a.stalenessOf(Comparison{From: failure.After, To: a.Fingerprint, Among: amongTests})
	rest := a.stalenessOf(Comparison{From: failure.After, To: a.Fingerprint, Among: amongNonTests})
	if len(tests.By) == 0 || !rest.Fresh() {
		return nil
	}
	return []protocol.Reason{{Code: protocol.ReasonOnlyTestsChanged, Check: s.ID, Names: tests.By}}
}

// previousRun returns the turn's last run before the fresh pass that was on different files, or nil.
// The difference shows what was changed to get the pass.
func (f Facts) previousRun(s checkState) *protocol.Run {
	i := slices.IndexFunc(s.runs, func(run protocol.Run) bool {
		return run.Seq < s.fresh.Seq && run.After != s.fresh.After && run.Status != protocol.RunCouldNotRun
	})
	// The working tree has no start, so its previous run may be from another branch.
	if i < 0 || !f.inTurn(s.runs[i]) || f.Turn.Session == "" && s.runs[i].Status != protocol.RunFailed {
		return nil
	}
	return &s.runs[i]
}

// fixedFailure returns the run with failing tests that came before a fresh pass, or nil.
func (f Facts) fixedFailure(s checkState) *protocol.Run {
	run := f.previousRun(s)
	if run == nil {
		run = f.runBeforeTurn(s)
	}
	if run == nil || run.Status != protocol.RunFailed || len(run.Failures) > 0 && len(failedTests(*run)) == 0 {
		return nil
	}
	return run
}

// flaky describes a check that both passed and failed on the turn's files.
func (a *assessment) flaky(s checkState) []protocol.Reason {
	var passed bool
	var failed *protocol.Run
	for _, run := range s.runs {
		// An attempt may have run other tests, or run them another way.
		if run.Attempt != nil || run.Status != protocol.RunPassed && run.Status != protocol.RunFailed ||
			!a.stale(s.Check, run, a.Fingerprint).Fresh() {
			continue
		}
		if run.Status == protocol.RunPassed {
			// A pass that is in doubt, such as one from a cache, contradicts no failure.
			passed = passed || run.Doubt == ""
		} else if failed == nil && !allKnown(run.Failures) {
			failed = &run
		}
	}
	if !passed || failed == nil {
		return nil
	}
	return []protocol.Reason{{Code: protocol.ReasonFlaky, Check: s.ID, Names: failedTests(*failed)}}
}

// FilesWithComplaints lists the changed files in which some run reported a compiler or linter
// error.
func (f Facts) FilesWithComplaints() (changes []protocol.Change) {
	faulty := map[string]bool{}
	for _, check := range f.Checks {
		for _, run := range f.runsAndFailedAttempts(check.ID) {
			for _, failure := range run.Failures {
				faulty[failure.Path] = faulty[failure.Path] || failure.Test == ""
			}
		}
	}
	for _, change := range f.Changed {
		if faulty[change.Path] && change.New.Blob != "" {
			changes = append(changes, change)
		}
	}
	return changes
}

// silenced describes the files that a now passing check had complained about, and that have gained
// a suppression comment.
func (a *assessment) silenced(s checkState) (details []protocol.Reason) {
	if !s.passed() || len(a.Suppressions) == 0 {
		return nil
	}
	var complaints []protocol.Failure
	// Read the whole history: s.runs leaves out a type check that has never passed.
	for _, run := range a.runsAndFailedAttempts(s.ID) {
		if !a.afterTurn(run) && (a.inTurn(run) || run.After == a.Base) {
			complaints = append(complaints, run.Failures...)
		}
	}
	for _, file := range slices.Sorted(maps.Keys(a.Suppressions)) {
		if slices.ContainsFunc(complaints, func(f protocol.Failure) bool { return f.Path == file && f.Test == "" }) {
			details = append(details, protocol.Reason{
				Code: protocol.ReasonSuppressed, Check: s.ID, Path: file, Names: a.Suppressions[file],
			})
		}
	}
	return details
}

// weakenedGap returns a gap if the turn itself deleted, skipped or weakened tests.
func (a *assessment) weakenedGap() []protocol.Gap {
	own := slices.DeleteFunc(slices.Clone(a.Weakened), func(detail protocol.Reason) bool { return !a.Own[detail.Path] })
	if len(own) == 0 {
		return nil
	}
	return []protocol.Gap{
		{Kind: protocol.GapWeakened, Why: because(protocol.ReasonSeveral, own...), EnforceOnly: true, Own: true},
	}
}
