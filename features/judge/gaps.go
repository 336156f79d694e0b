package judge

import (
	"math"
	"slices"

	"proofmark/protocol"
)

// obligation says who has to see to a check that has no sound pass.
type obligation int

const (
	// notOwed is a check that the changes do not need.
	notOwed obligation = iota
	// owedOnRequest is one that `verify` runs. The gate does not, since the changes that need it are not the turn's own.
	owedOnRequest
	// owedInEnforce is one that only the enforce mode acts on.
	owedInEnforce
	// owedAtStop is one that the gate acts on in any gated mode.
	owedAtStop
)

// obligation weighs a check. own are the turn's own code files, and fallback
// the files that want a run of it although selection did not choose it.
func (a *assessment) obligation(s standing, own, fallback []string) obligation {
	auto, scenario := IsAuto(s.Check, a.Turn.Settings.AutoChecks), s.Kind == protocol.KindScenario
	// Selection aside, these are wanted by any change that touches them.
	gated := scenario || s.Advisory || auto && s.owed || auto && s.failed() || Proves(s.Check) && a.inTurnFailure(s)
	byTouch := gated || s.owed && Proves(s.Check)
	wanted := a.Wanted[s.ID] || len(fallback) > 0 || byTouch && slices.ContainsFunc(a.code, s.touches)
	required := a.isRequired(s)
	if !wanted && !required && !s.failed() {
		return notOwed
	}
	touchesOwn := slices.ContainsFunc(own, s.touches)
	switch {
	case a.WantedOwn[s.ID], slices.ContainsFunc(fallback, func(file string) bool { return a.Own[file] }), gated && touchesOwn:
		return owedAtStop
	case required && len(own) > 0 && (len(s.Paths) == 0 || touchesOwn):
		return owedInEnforce
	case byTouch && !s.failed() && touchesOwn:
		// A proving check that failed earlier is run again, so that a fix shows.
		return owedAtStop
	}
	return owedOnRequest
}

// inTurnFailure reports whether a check failed on the turn's files during the turn.
func (a *assessment) inTurnFailure(s standing) bool { return s.failed() && a.inTurn(*s.fresh) }

// gaps lists what someone could still supply, checks in the order to run them.
func (a *assessment) gaps(proofs []proof) []protocol.Gap {
	own := slices.DeleteFunc(slices.Clone(a.code), func(file string) bool { return !a.Own[file] })
	fallback := map[string][]string{}
	for _, p := range proofs {
		for _, id := range p.wants {
			fallback[id] = append(fallback[id], p.Path)
		}
	}
	var gaps []protocol.Gap
	for _, s := range a.checks {
		gap, open := a.checkGap(s)
		if s.sound() && len(fallback[s.ID]) > 0 {
			gap.Why, open = a.whyNot(s), true
		}
		if !open {
			continue
		}
		owed := a.obligation(s, own, fallback[s.ID])
		if owed == notOwed {
			continue
		}
		gap.Replay, gap.Own = s.Kind == protocol.KindScenario, owed != owedOnRequest
		gap.Required = owed == owedInEnforce || gap.Kind == protocol.GapNoProof
		gap.Advisory = s.Advisory
		gaps = a.withBuilds(gaps, s, gap)
	}
	gaps = append(a.lineGaps(gaps, proofs), slices.Concat(a.cycleGaps(), a.weakenedGap())...)
	if a.blocked() != "" {
		for i := range gaps {
			gaps[i].Excused = true
		}
	}
	return gaps
}

// checkGap says what a check lacks, if anything.
func (a *assessment) checkGap(s standing) (protocol.Gap, bool) {
	gap := protocol.Gap{Kind: protocol.GapNotRun, Check: s.ID}
	if s.sound() {
		return gap, false
	}
	gap.Why = a.whyNot(s)
	gap.PassedBefore = slices.ContainsFunc(s.runs, func(run protocol.Run) bool { return run.Status == protocol.RunPassed })
	switch {
	case len(s.runs) > 0 && s.runs[0].Status == protocol.RunTimedOut && !gap.PassedBefore:
		// A check that has never finished will not after an edit either, unless its limit is new.
		if s.runs[0].TimeoutMs == s.TimeoutMs && s.runs[0].Definition == s.Definition {
			gap.Kind = protocol.GapTimedOut
		}
	case s.fresh == nil:
	case s.passed():
		// Our own run can settle what the agent's left in doubt, and a doubt
		// about the machine, unlike one about the files, may have been cured.
		built := !slices.ContainsFunc(s.After, func(id string) bool { return !a.builtBefore(id, s.fresh.Seq) })
		if !s.fresh.ByAgent && built && !unsettled(*s.fresh) {
			gap.Kind, gap.Curable = protocol.GapNoProof, s.fresh.Doubt != ""
		}
	case s.fresh.Status == protocol.RunCouldNotRun:
		gap.Kind = protocol.GapCouldNotRun
	case s.fresh.Status == protocol.RunTimedOut:
		gap.Kind = protocol.GapTimedOut
	default:
		gap.Kind = protocol.GapFailed
		a.weighAge(s, &gap)
	}
	// A sub-project with no tests at all is nothing to send an agent back for.
	noTests := gap.Kind == protocol.GapNoProof && hasNoTests(s) && !s.required()
	return gap, !noTests
}

func hasNoTests(s standing) bool {
	return s.passed() && s.fresh.Tests != nil && *s.fresh.Tests == protocol.TestCounts{}
}

// withBuilds adds a gap, after those of the builds whose output its check needs.
func (a *assessment) withBuilds(gaps []protocol.Gap, s standing, gap protocol.Gap) []protocol.Gap {
	add := func(gap protocol.Gap) {
		if i := slices.IndexFunc(gaps, func(g protocol.Gap) bool { return g.Check == gap.Check }); i < 0 {
			gaps = append(gaps, gap)
		} else if gap.Own && (!gaps[i].Own || !gap.Required) {
			gaps[i].Own, gaps[i].Required = true, gap.Required
		}
	}
	for _, id := range s.After {
		i := slices.IndexFunc(a.checks, func(c standing) bool { return c.ID == id })
		if i >= 0 && !a.builtBefore(id, math.MaxInt64) {
			build, _ := a.checkGap(a.checks[i])
			build.Own, build.Required, build.Advisory = gap.Own, gap.Required, gap.Advisory && !a.WantedOwn[id]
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
		report := !a.verdict.Unsupported && turn.Intent != protocol.IntentFix && (!turn.Settings.Fix || turn.Intent == protocol.IntentReport)
		if report {
			return nil
		}
		gaps = append(gaps, protocol.Gap{
			Kind: protocol.GapCycleFailed, Why: protocol.Reason{Code: protocol.ReasonVerdictFail, Names: a.verdict.Issues}, Required: true,
			Own: slices.ContainsFunc(a.code, func(file string) bool { return a.Own[file] }),
		})
	}
	for _, c := range a.cycles {
		open := c.status == protocol.CycleMissing || c.status == protocol.CycleBlocked
		if len(c.files) > 0 && open && c.Unavailable == "" {
			gaps = append(gaps, protocol.Gap{
				Kind: protocol.GapCycle, Cycle: c.Name, Required: true,
				Why: protocol.Reason{Code: protocol.ReasonDueFor, Names: c.files, Parts: []protocol.Reason{c.describe()}},
				Own: slices.ContainsFunc(c.files, func(file string) bool { return a.Own[file] }),
			})
		}
	}
	return gaps
}

// WhyAdded says why a check runs that selection alone would not choose.
func WhyAdded(check protocol.Check) protocol.Reason {
	switch {
	case check.Kind == protocol.KindScenario:
		return protocol.Reason{Code: protocol.ReasonAddedScenario}
	case check.Advisory:
		return protocol.Reason{Code: protocol.ReasonAddedAdvisory}
	case check.Required || check.Conclusive:
		return protocol.Reason{Code: protocol.ReasonAddedRequired}
	}
	return protocol.Reason{Code: protocol.ReasonAddedBuild}
}
