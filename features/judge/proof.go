package judge

import (
	"slices"

	"proofmark/protocol"
)

// proof is the result for one changed file.
type proof struct {
	protocol.FileResult
	// code says that the file needs proof.
	code bool
	// by names the check or cycle that proves it.
	by        protocol.Reason
	buildOnly bool
	// static says that a build or a type check proves it, and nothing that ran it.
	static bool
	// unreached says that the checks chosen for the file passed without reaching it.
	unreached bool
	// wants lists further checks to run for this file, or to run again with an observer.
	wants []string
}

func (a *assessment) proofs() []proof {
	code := map[string]bool{}
	for _, file := range a.code {
		code[file] = true
	}
	var proofs []proof
	for _, change := range a.Changed {
		if a.isByProduct(change) {
			continue
		}
		p := proof{
			FileResult: protocol.FileResult{
				Badge: protocol.NotApplicable, Why: protocol.Reason{Code: protocol.ReasonNeedsNoProof},
			},
		}
		if code[change.Path] {
			p = a.prove(change)
		}
		p.Path, p.Own, p.Deleted = change.Path, a.Own[change.Path], change.New.Blob == ""
		proofs = append(proofs, p)
	}
	return proofs
}

// prove judges one changed code file.
func (a *assessment) prove(change protocol.Change) proof {
	p, file := proof{code: true}, change.Path
	if a.NotOnDisk[file] {
		p.Badge, p.Why = protocol.Unverified, protocol.Reason{Code: protocol.ReasonNotOnDisk, Path: file}
		return p
	}
	var covering []*checkState
	for _, i := range a.covers.Near(file, a.ran...) {
		s := &a.checks[i]
		covers, basis := a.Languages.Covers(s.Check, file), a.reaches(*s, change)
		if covers {
			covering = append(covering, s)
		}
		if covers || basis != "" {
			p.Checks = append(p.Checks, s.ID)
		}
		if covers && a.needsRepeat(*s, change, basis) {
			p.wants = append(p.wants, s.ID)
		}
	}
	for s := range a.withRuns {
		if s.failed() && s.affectedBy(file) {
			p.Badge, p.Why = protocol.Failed, a.describeFailure(*s)
			return p
		}
	}
	cycle := a.cycleOf(file)
	if cycle != nil && cycle.status == protocol.CycleFailed {
		p.Badge, p.Why = protocol.Failed, cycle.describe()
		return p
	}

	p.Badge = protocol.Unverified
	for s := range a.withRuns {
		if s.mustPassAgain && s.affectedBy(file) {
			if p.Why = a.whyNot(*s); a.needsFallback(*s) {
				p.wants = append(p.wants, s.Wraps)
			}
			return p
		}
	}
	if p.Why = a.otherCopy(file); p.Why.Given() {
		// The fix, such as a reinstall, changes no file of the snapshot, so only another run can
		// show it.
		p.wants = append(p.wants, p.Why.Check)
		return p
	}
	if a.provenBy(&p, change); p.static && (a.testsLeftNoRecord(file) || a.loadedInVain(file)) {
		p.by, p.buildOnly, p.Basis, p.ByFolder = protocol.Reason{}, false, "", false
	}
	if !p.by.Given() {
		a.explain(&p, file, covering, cycle)
		return p
	}
	if p.Basis == protocol.Observed {
		p.wants = nil
	}
	if p.Why = a.unexecuted(file); p.Why.Given() {
		p.Basis, p.ByFolder = "", false
		return p
	}
	p.Badge, p.Why = protocol.Verified, because(protocol.ReasonProven, p.by)
	if p.buildOnly {
		p.Why.Code = protocol.ReasonProvenByBuild
	}
	if p.ByFolder {
		p.Why.Count = 1
	}
	return p
}

// needsRepeat reports whether running a passed check again, with an observer, could say more about
// a file.
func (a *assessment) needsRepeat(s checkState, change protocol.Change, basis protocol.Basis) bool {
	switch {
	case !s.reliablePass() || !a.Languages.canProve(s.Check, change.Path) || len(s.Paths) > 0:
		return false
	case s.needsObserving():
		return basis == "" || s.reachRun == nil
	case s.bestRun.Basis == "":
		return basis == "" && a.Languages.Declares(s.Check, change.Path)
	}
	return a.whyNoRecord(s).Code == protocol.ReasonReachLost
}

// provenBy finds the strongest evidence for a file. Observed evidence beats declared. Within each,
// the order is tests, a cycle, a type check, a build.
func (a *assessment) provenBy(p *proof, change protocol.Change) {
	const build, typecheck, cycle, test, observed = 1, 2, 3, 4, 10
	best := 0
	for s := range a.withRuns {
		basis, strength := a.reaches(*s, change), test
		switch {
		case basis == "":
			continue
		case s.Conclusive:
		case s.Kind == protocol.KindBuild:
			strength = build
		case s.Kind != protocol.KindTest:
			strength = typecheck
		}
		by, buildOnly, static := quote(s.ID), strength == build, strength <= typecheck
		if basis == protocol.Observed {
			strength += observed
		}
		if strength > best {
			best, p.by, p.buildOnly, p.Basis, p.ByFolder = strength, by, buildOnly, basis, basis == protocol.Declared
			p.static = static
		}
	}
	for _, c := range a.cycles {
		basis, strength := c.proven[change.Path], cycle
		if basis == protocol.Observed {
			strength += observed
		}
		if basis == "" || strength <= best {
			continue
		}
		best, p.by = strength, protocol.Reason{Code: protocol.ReasonTheCycle, Cycle: c.Name}
		p.buildOnly, p.static, p.Basis, p.ByFolder = false, false, basis, false
		if c.byPattern[change.Path] {
			p.by.Code = protocol.ReasonByPattern
		}
	}
}

// explain sets the most useful reason why nothing proves a file, and the next check to try.
func (a *assessment) explain(p *proof, file string, covering []*checkState, cycle *cycleState) {
	provers := slices.DeleteFunc(slices.Clone(covering), func(s *checkState) bool {
		return !a.Languages.canProve(s.Check, file)
	})
	// chosen are the checks that were selected, or that have a fresh run anyway.
	chosen := slices.DeleteFunc(slices.Clone(provers), func(s *checkState) bool {
		return !a.Wanted[s.ID] && s.fresh == nil
	})
	done := func(s *checkState) bool {
		return s.reliablePass() && !slices.Contains(p.wants, s.ID) || hasNoTests(*s) || s.note.Given()
	}
	waiting := slices.DeleteFunc(slices.Clone(chosen), done)
	var noRecord protocol.Reason
	for _, s := range chosen {
		noRecord = firstOf(noRecord, a.whyNoRecord(*s))
	}
	var next *checkState
	if len(waiting) == 0 && !a.All && !noRecord.Given() && !a.loadedInVain(file) {
		if next = a.nextToTry(file, covering); next != nil {
			p.wants = append(p.wants, next.ID)
		}
	}
	declared := slices.ContainsFunc(provers, func(s *checkState) bool { return a.Languages.Declares(s.Check, file) })
	passed := slices.IndexFunc(chosen, (*checkState).reliablePass)
	switch {
	case a.whyCycleMissed(file).Given() && (cycle == nil || cycle.passed()) && (!declared || len(waiting) == 0):
		p.Why = a.whyCycleMissed(file)
	case cycle != nil && !declared && cycle.status == protocol.CycleNotApplicable:
		p.Badge, p.Why = protocol.NotApplicable, cycle.describe()
	case cycle != nil && (!declared || len(waiting) == 0 && passed >= 0 && cycle.status != protocol.CycleNotApplicable):
		p.Why = cycle.describe()
	case noRecord.Given():
		p.Why = noRecord
	case len(waiting) > 0:
		p.Why = a.whyUnproven(file, covering, waiting)
	case passed >= 0 && !declared &&
		!slices.ContainsFunc(chosen, func(s *checkState) bool { return s.reachRun != nil }):
		p.Why, p.unreached = protocol.Reason{Code: protocol.ReasonUncovered}, true
	case passed >= 0 && next != nil:
		p.Why = because(protocol.ReasonAll, a.unreached(file), about(next.ID, protocol.ReasonMayReach))
	case passed >= 0:
		p.Why, p.unreached = a.unreached(file), true
	case len(provers) > 0 || slices.ContainsFunc(covering, (*checkState).passed):
		p.Why = a.whyUnproven(file, covering, provers)
	default:
		p.Why, p.unreached = protocol.Reason{Code: protocol.ReasonUncovered}, true
	}
}

// whyUnproven says why the checks that could prove a file have not done so yet.
func (a *assessment) whyUnproven(file string, covering, provers []*checkState) protocol.Reason {
	for _, s := range provers {
		if s.fresh != nil || s.note.Given() || a.lastAttempt(*s) != nil {
			return a.whyNot(*s)
		}
	}
	var nonProving []string
	for _, s := range covering {
		if s.reliablePass() && s.Kind == protocol.KindBuild && a.Languages.IsTest(file) {
			return protocol.Reason{Code: protocol.ReasonBuildProvesNoTest, Path: file}
		} else if s.passed() && !Proves(s.Check) && s.Kind != protocol.KindScenario {
			nonProving = append(nonProving, s.ID)
		}
	}
	if len(nonProving) > 0 {
		return protocol.Reason{Code: protocol.ReasonOnlyNonProvingChecks, Names: nonProving}
	}
	for _, s := range provers {
		// Do not call a run from before the change "stale": it has nothing to do with this turn.
		if len(s.runs) > 0 && a.inTurn(s.runs[0]) && (s.runs[0].After != a.Base || len(s.runs[0].ChangedDuring) > 0) {
			return a.whyNot(*s)
		}
	}
	if i := slices.IndexFunc(provers, func(s *checkState) bool { return a.Wanted[s.ID] }); i >= 0 &&
		slices.ContainsFunc(covering, (*checkState).reliablePass) {
		return about(provers[i].ID, protocol.ReasonNotRun)
	}
	return protocol.Reason{Code: protocol.ReasonNothingRan}
}

// whyNot says why a check has no fresh pass to rely on.
func (a *assessment) whyNot(s checkState) protocol.Reason {
	switch {
	case s.doubt.Given():
		return s.doubt
	case s.failed():
		return a.describeFailure(s)
	case s.reliablePass():
		return firstOf(a.whyNoRecord(s), about(s.ID, protocol.ReasonUnobserved))
	case s.note.Given() && s.fresh == nil:
		return s.note
	case a.whyOnlyAttempted(s).Given():
		return a.whyOnlyAttempted(s)
	case len(s.runs) == 0:
		return about(s.ID, protocol.ReasonNotRun)
	}
	newest := s.runs[0]
	if s.fresh != nil {
		newest = *s.fresh
	}
	if newest.Status == protocol.RunCouldNotRun {
		return problemOf(newest)
	}
	stale := a.stale(s.Check, newest, a.Fingerprint)
	why := firstOf(stale.Why, protocol.Reason{Code: protocol.ReasonChangedSince, Names: stale.By})
	if isFailure(newest) {
		return about(s.ID, protocol.ReasonStaleFailure, why)
	}
	return about(s.ID, protocol.ReasonStale, why)
}
