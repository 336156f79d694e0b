package judge

import (
	"maps"
	"slices"

	"proofmark/protocol"
)

// flags lists the warnings that stand beside a badge.
func (a *assessment) flags(badge protocol.Badge) []protocol.Flag {
	flags := []protocol.Flag{}
	add := func(kind protocol.FlagKind, details []protocol.Reason) {
		if len(details) > 0 {
			flags = append(flags, protocol.Flag{Kind: kind, Why: because(protocol.ReasonSeveral, details...)})
		}
	}
	if a.Claim != "" && (badge == protocol.Unverified && !a.tried() || badge == protocol.Failed) {
		add(protocol.FlagClaimedNotChecked, []protocol.Reason{{Code: protocol.ReasonClaimed, Detail: a.Claim}})
	}
	weakened, flaky := slices.Clone(a.Weakened), []protocol.Reason(nil)
	for _, s := range a.checks {
		if s.fresh != nil && len(a.code) > 0 {
			weakened = append(weakened, a.weakenedRuns(s)...)
			flaky = append(flaky, a.flaky(s)...)
		}
	}
	add(protocol.FlagTestsWeakened, weakened)

	var changed []protocol.Reason
	for _, id := range slices.Sorted(maps.Keys(a.Altered)) {
		changed = append(changed, about(id, protocol.ReasonCheckAltered))
	}
	if a.SettingsChanged {
		changed = append(changed, protocol.Reason{Code: protocol.ReasonSettingsAltered})
	}
	add(protocol.FlagChecksChanged, changed)
	add(protocol.FlagFlaky, flaky)
	return flags
}

// weakenedRuns compares a fresh pass with the check's earlier runs.
func (a *assessment) weakenedRuns(s standing) []protocol.Reason {
	if !s.passedTests() {
		return nil
	}
	var details []protocol.Reason
	for _, before := range []*protocol.Run{a.previous(s), a.baseline(s)} {
		// An agent's client may cut the output, and the counts with it.
		if before == nil || before.Attempt != nil || before.Tests == nil || s.fresh.Tests == nil || s.fresh.ByAgent && !before.ByAgent {
			continue
		}
		if was, is := before.Tests.Passed+before.Tests.Failed+before.Tests.Known, s.fresh.Tests.Passed+s.fresh.Tests.Known; is < was {
			details = append(details, protocol.Reason{Code: protocol.ReasonFewerTests, Check: s.ID, Count: is, Of: was})
			break
		}
	}
	if failure := a.curedFailure(s); failure != nil {
		tests := a.drift(Comparison{From: failure.After, To: a.Fingerprint, Among: amongTests})
		rest := a.drift(Comparison{From: failure.After, To: a.Fingerprint, Among: amongNonTests})
		if len(tests.By) > 0 && rest.Fresh() {
			details = append(details, protocol.Reason{Code: protocol.ReasonOnlyTestsChanged, Check: s.ID, Names: tests.By})
		}
	}
	return details
}

// previous returns the turn's last run on other files than those of a fresh
// pass, or nil. It tells what was done to get this pass.
func (f Facts) previous(s standing) *protocol.Run {
	i := slices.IndexFunc(s.runs, func(run protocol.Run) bool {
		return run.Seq < s.fresh.Seq && run.After != s.fresh.After && run.Status != protocol.RunCouldNotRun
	})
	// The working tree has no start, so its previous run may be from another branch.
	if i < 0 || !f.inTurn(s.runs[i]) || f.Turn.Session == "" && s.runs[i].Status != protocol.RunFailed {
		return nil
	}
	return &s.runs[i]
}

// curedFailure returns the run whose failing tests a fresh pass follows, or nil.
func (f Facts) curedFailure(s standing) *protocol.Run {
	run := f.previous(s)
	if run == nil {
		run = f.baseline(s)
	}
	if run == nil || run.Status != protocol.RunFailed || len(run.Failures) > 0 && len(failedTests(*run)) == 0 {
		return nil
	}
	return run
}

// flaky describes a check that both passed and failed on the turn's files.
func (a *assessment) flaky(s standing) []protocol.Reason {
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
		} else if failed == nil {
			failed = &run
		}
	}
	if !passed || failed == nil {
		return nil
	}
	return []protocol.Reason{{Code: protocol.ReasonFlaky, Check: s.ID, Names: failedTests(*failed)}}
}
