package judge

import (
	"math"
	"slices"

	"proofmark/protocol"
)

// checkNeed says when a check that has no reliable pass must be run.
type checkNeed int

const (
	// notNeeded is a check that the changes do not need.
	notNeeded checkNeed = iota
	// neededOnRequest is one that `verify` runs. The gate does not, since the changes that need it
	// are not the turn's own.
	neededOnRequest
	// neededInEnforce is one that only the enforce mode acts on.
	neededInEnforce
	// neededAtStop is one that the gate acts on in any gated mode.
	neededAtStop
)

// needFor says when a check must be run. own lists the code files that the turn changed itself.
// wantedFor lists the files that need this check although it was not selected.
func (a *assessment) needFor(s checkState, own, wantedFor []string) checkNeed {
	auto, scenario := IsAuto(s.Check, a.Turn.Settings.AutoChecks), s.Kind == protocol.KindScenario
	// These checks are needed after any change that affects them, even if they were not selected.
	gated := scenario || s.Advisory || auto && s.mustPassAgain || auto && s.failed() ||
		Proves(s.Check) && a.inTurnFailure(s)
	ifAffected := gated || s.mustPassAgain && Proves(s.Check)
	wanted := a.Wanted[s.ID] || len(wantedFor) > 0 || ifAffected && slices.ContainsFunc(a.code, s.affectedBy)
	required := a.isRequired(s)
	if !wanted && !required && !s.failed() {
		return notNeeded
	}
	touchesOwn := slices.ContainsFunc(own, s.affectedBy)
	switch {
	case a.WantedOwn[s.ID], slices.ContainsFunc(wantedFor, func(file string) bool { return a.Own[file] }),
		gated && touchesOwn:
		return neededAtStop
	case required && len(own) > 0 && (len(s.Paths) == 0 || touchesOwn):
		return neededInEnforce
	case ifAffected && !s.failed() && touchesOwn:
		// A proving check that failed earlier is run again, so that a fix shows.
		return neededAtStop
	}
	return neededOnRequest
}

// mightProve reports whether a pass of the check might prove a file that is still unproven.
func (a *assessment) mightProve(s checkState, proofs []proof) bool {
	return slices.ContainsFunc(proofs, func(p proof) bool {
		return p.Badge == protocol.Unverified && slices.Contains(p.Checks, s.ID) &&
			(a.Languages.canProve(s.Check, p.Path) || a.Languages.configures(s.Check, s.Settings, p.Path))
	})
}

// inTurnFailure reports whether a check failed on the turn's files during the turn.
func (a *assessment) inTurnFailure(s checkState) bool { return s.failed() && a.inTurn(*s.fresh) }

// gaps lists what is missing for Verified and could still be supplied. Checks are in the order to
// run them.
func (a *assessment) gaps(proofs []proof) []protocol.Gap {
	own := slices.DeleteFunc(slices.Clone(a.code), func(file string) bool { return !a.Own[file] })
	wantedFor := map[string][]string{}
	for _, p := range proofs {
		for _, id := range p.wants {
			wantedFor[id] = append(wantedFor[id], p.Path)
		}
	}
	var gaps []protocol.Gap
	for _, s := range a.checks {
		gap, open := a.checkGap(s)
		if s.reliablePass() && len(wantedFor[s.ID]) > 0 {
			gap.Why, open = a.whyNot(s), true
		}
		if !open {
			continue
		}
		need := a.needFor(s, own, wantedFor[s.ID])
		if need == notNeeded && gap.Kind == protocol.GapCouldNotRun && a.mightProve(s, proofs) {
			// What kept it from running may have been mended outside the files.
			need = neededOnRequest
		}
		if need == notNeeded {
			continue
		}
		gap.Replay, gap.Own = s.Kind == protocol.KindScenario, need != neededOnRequest
		gap.EnforceOnly = need == neededInEnforce || gap.Kind == protocol.GapNoProof
		gap.Advisory = s.Advisory
		gaps = a.withBuilds(gaps, s, gap)
	}
	gaps = append(a.lineGaps(gaps, proofs), slices.Concat(a.cycleGaps(), a.weakenedGap())...)
	if a.blockedReason() != "" {
		for i := range gaps {
			gaps[i].Excused = true
		}
	}
	return gaps
}

// checkGap says what a check lacks, if anything.
func (a *assessment) checkGap(s checkState) (protocol.Gap, bool) {
	gap := protocol.Gap{Kind: protocol.GapNotRun, Check: s.ID}
	if s.reliablePass() {
		return gap, false
	}
	gap.Why = a.whyNot(s)
	gap.PassedBefore = slices.ContainsFunc(s.runs, func(run protocol.Run) bool {
		return run.Status == protocol.RunPassed
	})
	switch {
	case len(s.runs) > 0 && s.runs[0].Status == protocol.RunTimedOut && !gap.PassedBefore:
		// A check that has never finished in time will not after an edit either, unless its limit
		// or definition has changed.
		if s.runs[0].TimeoutMs == s.TimeoutMs && s.runs[0].Definition == s.Definition {
			gap.Kind = protocol.GapTimedOut
		}
	case s.fresh == nil:
	case s.passed():
		// Leave the gap as "not run" if Proofmark's own run could say more than the agent's did. A
		// doubt about the machine, unlike one about the files, may also be gone on a rerun.
		built := !slices.ContainsFunc(s.After, func(id string) bool { return !a.builtBefore(id, s.fresh.Seq) })
		if !s.fresh.ByAgent && built && !otherTestsUnconfirmed(*s.fresh) {
			gap.Kind, gap.RerunMayHelp = protocol.GapNoProof, s.fresh.Doubt != ""
		}
	case s.fresh.Status == protocol.RunCouldNotRun:
		gap.Kind = protocol.GapCouldNotRun
	case s.fresh.Status == protocol.RunTimedOut:
		gap.Kind = protocol.GapTimedOut
	default:
		gap.Kind = protocol.GapFailed
		a.markAlreadyFailing(s, &gap)
	}
	// Do not send the agent back because a sub-project has no tests at all.
	noTests := gap.Kind == protocol.GapNoProof && hasNoTests(s) && !s.required()
	return gap, !noTests
}

func hasNoTests(s checkState) bool {
	return s.passed() && s.fresh.Tests != nil && *s.fresh.Tests == protocol.TestCounts{}
}

// withBuilds adds a gap, after those of the builds whose output its check needs.
func (a *assessment) withBuilds(gaps []protocol.Gap, s checkState, gap protocol.Gap) []protocol.Gap {
	add := func(gap protocol.Gap) {
		if i := slices.IndexFunc(gaps, func(g protocol.Gap) bool { return g.Check == gap.Check }); i < 0 {
			gaps = append(gaps, gap)
		} else if gap.Own && (!gaps[i].Own || !gap.EnforceOnly) {
			gaps[i].Own, gaps[i].EnforceOnly = true, gap.EnforceOnly
		}
	}
	for _, id := range s.After {
		i := slices.IndexFunc(a.checks, func(c checkState) bool { return c.ID == id })
		if i >= 0 && !a.builtBefore(id, math.MaxInt64) {
			build, _ := a.checkGap(a.checks[i])
			build.Own, build.EnforceOnly, build.Advisory = gap.Own, gap.EnforceOnly, gap.Advisory && !a.WantedOwn[id]
			add(build)
		}
	}
	add(gap)
	return gaps
}

func (a *assessment) cycleGaps() []protocol.Gap {
	var gaps []protocol.Gap
	if a.verdict != nil && a.verdict.Status == protocol.VerdictFail {
		turn := a.Turn
		report := !a.verdict.Unsupported && turn.Intent != protocol.IntentFix &&
			(!turn.Settings.Fix || turn.Intent == protocol.IntentReport)
		if report {
			return nil
		}
		gaps = append(gaps, protocol.Gap{
			Kind: protocol.GapCycleFailed,
			Why:  protocol.Reason{Code: protocol.ReasonVerdictFail, Names: a.verdict.Issues}, EnforceOnly: true,
			Own: slices.ContainsFunc(a.code, func(file string) bool { return a.Own[file] }),
		})
	}
	for _, c := range a.cycles {
		open := c.status == protocol.CycleMissing || c.status == protocol.CycleBlocked
		if len(c.files) > 0 && open && c.Unavailable == "" {
			gaps = append(gaps, protocol.Gap{
				Kind: protocol.GapCycle, Cycle: c.Name, EnforceOnly: true,
				Why: protocol.Reason{
					Code: protocol.ReasonDueFor, Names: c.files, Parts: []protocol.Reason{c.describe()},
				},
				Own: slices.ContainsFunc(c.files, func(file string) bool { return a.Own[file] }),
			})
		}
	}
	return gaps
}

// WhyAdded says why a check will run although it was not selected for the changed files. running
// are all the checks that will run.
func WhyAdded(check protocol.Check, running []protocol.Check) protocol.Reason {
	switch {
	case check.Kind == protocol.KindScenario:
		return protocol.Reason{Code: protocol.ReasonAddedScenario}
	case check.Advisory:
		return protocol.Reason{Code: protocol.ReasonAddedAdvisory}
	case check.Required || check.Conclusive:
		return protocol.Reason{Code: protocol.ReasonAddedRequired}
	case slices.ContainsFunc(running, func(other protocol.Check) bool { return slices.Contains(other.After, check.ID) }):
		return protocol.Reason{Code: protocol.ReasonAddedBuild}
	}
	return protocol.Reason{Code: protocol.ReasonAddedMayProve}
}
