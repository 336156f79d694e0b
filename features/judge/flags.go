package judge

import (
	"fmt"
	"maps"
	"slices"

	"proofmark/protocol"
)

// flags lists the warnings that stand beside a badge.
func (a *assessment) flags(badge protocol.Badge) []protocol.Flag {
	flags := []protocol.Flag{}
	add := func(kind protocol.FlagKind, details []string) {
		if len(details) > 0 {
			flags = append(flags, protocol.Flag{Kind: kind, Detail: join(details, "; ")})
		}
	}
	if a.Claim != "" && (badge == protocol.Unverified || badge == protocol.Failed) {
		add(protocol.FlagClaimedNotChecked, []string{"the agent said “" + a.Claim + "”"})
	}
	weakened, flaky := slices.Clone(a.Weakened), []string(nil)
	for _, s := range a.checks {
		if s.fresh != nil && len(a.code) > 0 {
			weakened = append(weakened, a.weakenedRuns(s)...)
			flaky = append(flaky, a.flaky(s)...)
		}
	}
	add(protocol.FlagTestsWeakened, weakened)

	var changed []string
	for _, id := range slices.Sorted(maps.Keys(a.Altered)) {
		changed = append(changed, "the definition of "+id+" changed")
	}
	if a.SettingsChanged {
		changed = append(changed, "Proofmark's settings changed")
	}
	add(protocol.FlagChecksChanged, changed)
	add(protocol.FlagFlaky, flaky)
	return flags
}

// weakenedRuns compares a fresh pass with the check's earlier runs.
func (a *assessment) weakenedRuns(s standing) []string {
	if !s.passed() || s.Kind != protocol.KindTest {
		return nil
	}
	var details []string
	// The last run on other files tells what was done to get this pass.
	var previous *protocol.Run
	if i := slices.IndexFunc(s.runs, func(run protocol.Run) bool {
		return run.Seq < s.fresh.Seq && run.After != s.fresh.After && run.Status != protocol.RunCouldNotRun
	}); i >= 0 && a.inTurn(s.runs[i]) {
		previous = &s.runs[i]
	}
	baseline := a.baseline(s)
	// The working tree has no start, so its previous run may be from another branch.
	if previous != nil && a.Turn.Session == "" && previous.Status != protocol.RunFailed {
		previous = nil
	}
	for _, before := range []*protocol.Run{previous, baseline} {
		// An agent's client may cut the output, and the counts with it.
		if before == nil || before.Tests == nil || s.fresh.Tests == nil || s.fresh.ByAgent && !before.ByAgent {
			continue
		}
		if was, is := before.Tests.Passed+before.Tests.Failed, s.fresh.Tests.Passed; is < was {
			details = append(details, fmt.Sprintf("the tests that %s runs dropped from %d to %d", s.ID, was, is))
			break
		}
	}
	if previous == nil && baseline != nil && baseline.Status == protocol.RunFailed {
		previous = baseline
	}
	if previous != nil && previous.Status == protocol.RunFailed && (len(previous.Failures) == 0 || len(failedTests(*previous)) > 0) {
		tests := a.drift(previous.After, a.Fingerprint, func(path string) bool { return a.mattersToCycle(path) && IsTest(path) })
		rest := a.drift(previous.After, a.Fingerprint, func(path string) bool { return a.mattersToCycle(path) && !IsTest(path) })
		if len(tests.By) > 0 && rest.Fresh() {
			details = append(details, fmt.Sprintf("only tests changed between the failure of %s and its pass (%s)", s.ID, listOpen(tests.By)))
		}
	}
	return details
}

// flaky describes a check that both passed and failed on the turn's files.
func (a *assessment) flaky(s standing) []string {
	var passed bool
	var failed *protocol.Run
	for _, run := range s.runs {
		if run.Status != protocol.RunPassed && run.Status != protocol.RunFailed || !a.Stale(s.Check, run, a.Fingerprint).Fresh() {
			continue
		}
		if run.Status == protocol.RunPassed {
			// A pass that is in doubt, such as one from a cache, contradicts no failure.
			passed = passed || run.Doubt == ""
		} else if failed == nil {
			failed = &run
		}
	}
	if !passed || failed == nil {
		return nil
	}
	detail := s.ID + " both passed and failed on these files"
	if tests := failedTests(*failed); len(tests) > 0 {
		detail += ": " + list(tests)
	}
	return []string{detail}
}
