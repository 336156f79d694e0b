package judge

import (
	"slices"

	"proofmark/protocol"
)

// proof is how one changed file stands.
type proof struct {
	protocol.FileResult
	// code says that the file needs proof.
	code bool
	// by names the check or cycle that proves it.
	by        protocol.Reason
	buildOnly bool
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
		p := proof{FileResult: protocol.FileResult{Badge: protocol.NotApplicable, Why: protocol.Reason{Code: protocol.ReasonNeedsNoProof}}}
		if code[change.Path] {
			p = a.prove(change.Path)
		}
		p.Path, p.Own, p.Deleted = change.Path, a.Own[change.Path], change.New.Blob == ""
		proofs = append(proofs, p)
	}
	return proofs
}

// prove judges one changed code file.
func (a *assessment) prove(file string) proof {
	p := proof{code: true}
	var covering []*standing
	var leftOut protocol.Reason
	var chosenLeavesOut bool
	for i := range a.checks {
		s := &a.checks[i]
		if ok, why := a.Covered(s.Check, file); ok {
			covering, p.Checks = append(covering, s), append(p.Checks, s.ID)
		} else if why != "" && Proves(s.Check) && (!leftOut.Given() || !chosenLeavesOut && a.Wanted[s.ID]) {
			leftOut = protocol.Reason{Code: protocol.ReasonLeftOut, Check: s.ID, Path: file, Detail: why}
			chosenLeavesOut = a.Wanted[s.ID]
		}
	}
	for _, s := range a.checks {
		if s.failed() && s.touches(file) {
			p.Badge, p.Why = protocol.Failed, failureOf(*s.fresh)
			return p
		}
	}
	cycle := a.cycleOf(file)
	if cycle != nil && cycle.status == protocol.CycleFailed {
		p.Badge, p.Why = protocol.Failed, cycle.describe()
		return p
	}

	p.Badge = protocol.Unverified
	for _, s := range a.checks {
		if s.owed && s.touches(file) {
			p.Why = a.whyNot(s)
			return p
		}
	}
	if p.by, p.buildOnly = a.provenBy(file, covering); p.by.Given() {
		if p.Why = a.unexecuted(file); p.Why.Given() {
			return p
		}
		p.Badge, p.Why = protocol.Verified, because(protocol.ReasonProven, p.by)
		if p.buildOnly {
			p.Why.Code = protocol.ReasonProvenByBuild
		}
		return p
	}

	provers := slices.DeleteFunc(slices.Clone(covering), func(s *standing) bool { return !canProve(s.Check, file) })
	switch {
	case len(provers) > 0 && chosenLeavesOut && !slices.ContainsFunc(provers, func(s *standing) bool { return a.Wanted[s.ID] || s.fresh != nil }):
		// A plain `verify` would choose the same check again.
		p.Why = about(provers[0].ID, protocol.ReasonOnlyWhenNamed, leftOut)
	case len(provers) > 0:
		p.Why = a.whyUnproven(file, covering, provers)
	case cycle != nil && cycle.status == protocol.CycleNotApplicable:
		p.Badge, p.Why = protocol.NotApplicable, cycle.describe()
	case cycle != nil:
		p.Why = cycle.describe()
	case leftOut.Given():
		p.Why = because(protocol.ReasonLeftOutByAll, leftOut)
	case slices.ContainsFunc(covering, (*standing).passed):
		p.Why = a.whyUnproven(file, covering, nil)
	default:
		p.Why = protocol.Reason{Code: protocol.ReasonUncovered}
	}
	return p
}

// provenBy names the strongest evidence for a file: tests, then a cycle or a
// typecheck, then a build.
func (a *assessment) provenBy(file string, covering []*standing) (by protocol.Reason, buildOnly bool) {
	var typecheck, build string
	for _, s := range covering {
		switch {
		case !s.proves(file):
		case s.Kind == protocol.KindTypecheck:
			typecheck = s.ID
		case s.Kind == protocol.KindBuild && !s.Conclusive:
			build = s.ID
		default:
			return quote(s.ID), false
		}
	}
	for _, c := range a.cycles {
		if c.proven[file] {
			return protocol.Reason{Code: protocol.ReasonTheCycle, Cycle: c.Name}, false
		}
	}
	if typecheck != "" {
		return quote(typecheck), false
	}
	return quote(build), build != ""
}

// whyUnproven picks the most telling reason among the checks that cover a file.
func (a *assessment) whyUnproven(file string, covering, provers []*standing) protocol.Reason {
	for _, s := range provers {
		if s.fresh != nil {
			return a.whyNot(*s)
		}
	}
	var idle []string
	for _, s := range covering {
		if s.sound() && s.Kind == protocol.KindBuild {
			return protocol.Reason{Code: protocol.ReasonBuildProvesNoTest, Path: file}
		} else if s.passed() && !Proves(s.Check) && s.Kind != protocol.KindScenario {
			idle = append(idle, s.ID)
		}
	}
	if len(idle) > 0 {
		return protocol.Reason{Code: protocol.ReasonOnlyIdleChecks, Names: idle}
	}
	for _, s := range provers {
		// A run from before the change says nothing about it, not even "stale".
		if len(s.runs) > 0 && a.inTurn(s.runs[0]) && (s.runs[0].After != a.Base || len(s.runs[0].Disturbed) > 0) {
			return a.whyNot(*s)
		}
	}
	return protocol.Reason{Code: protocol.ReasonNothingRan}
}

// whyNot says why a check has no fresh pass to rely on.
func (a *assessment) whyNot(s standing) protocol.Reason {
	switch {
	case s.doubt.Given():
		return s.doubt
	case s.failed():
		return failureOf(*s.fresh)
	case len(s.runs) == 0:
		return about(s.ID, protocol.ReasonNotRun)
	}
	newest := s.runs[0]
	if s.fresh != nil {
		newest = *s.fresh
	}
	if newest.Status == protocol.RunCouldNotRun {
		return protocol.Reason{Code: protocol.ReasonCouldNotRun, Check: s.ID, Detail: newest.Problem}
	}
	stale := a.stale(s.Check, newest, a.Fingerprint)
	why := firstOf(stale.Why, protocol.Reason{Code: protocol.ReasonChangedSince, Names: stale.By})
	if isFailure(newest) {
		return about(s.ID, protocol.ReasonStaleFailure, why)
	}
	return about(s.ID, protocol.ReasonStale, why)
}
