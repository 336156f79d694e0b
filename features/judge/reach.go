package judge

import (
	"slices"

	"proofmark/protocol"
)

// ReachWanted lists the runs whose reach Assess needs.
func (f Facts) ReachWanted() []string {
	if f.Turn.Settings.Mode == protocol.ModeOff || !slices.ContainsFunc(f.Changed, f.isCode) {
		return nil
	}
	var runs []string
	for _, check := range f.Checks {
		if s := f.checkStateOf(check); s.reachRun != nil {
			runs = append(runs, s.reachRun.ID)
		}
	}
	return runs
}

// findReachRuns sets s.bestRun and s.reachRun.
func (f Facts) findReachRuns(s *checkState) {
	s.bestRun = s.fresh
	// If the agent repeated one of Proofmark's runs on the same files, use Proofmark's, which was
	// observed.
	for i, run := range s.runs {
		if s.passed() && s.bestRun.Basis == "" && run.Basis != "" && run.Status == protocol.RunPassed &&
			f.stale(s.Check, run, f.Fingerprint).Fresh() {
			s.bestRun = &s.runs[i]
		}
	}
	switch {
	case s.fresh == nil:
	case s.bestRun.Basis == protocol.Observed:
		s.reachRun = s.bestRun
	case s.bestRun.Basis == "":
		if i := slices.IndexFunc(s.runs, func(run protocol.Run) bool {
			return run.Basis != "" && run.Status == protocol.RunPassed
		}); i >= 0 && s.runs[i].Basis == protocol.Observed {
			s.reachRun = &s.runs[i]
		}
	}
}

// needsObserving reports whether a check passed with no observer, although it can have one.
func (s checkState) needsObserving() bool {
	return s.reliablePass() && len(s.Paths) == 0 && s.bestRun.Basis == "" && (s.Observable || s.reachRun != nil)
}

// countsFewer reports whether an unobserved pass counted fewer tests than the last observed one. That
// may be the only sign that the code under test ended it early.
func (s checkState) countsFewer() bool {
	now, before := s.bestRun.Tests, s.reachRun.Tests
	if now == nil {
		// Where the runner is known, its toolchain says whether it should have printed counts.
		return before != nil && !s.Observable
	}
	return before != nil && now.Passed+now.Skipped < before.Passed+before.Skipped
}

// reaches returns the basis on which a check's pass proves a changed file, or "" if it does not
// prove it.
func (a *assessment) reaches(s checkState, change protocol.Change) protocol.Basis {
	file := change.Path
	if !s.reliablePass() {
		return ""
	}
	if end := a.Turn.End; end != nil && !end.RecordsReach && s.bestRun.Basis == "" {
		// Release 0.1.0 worked out which checks could prove each file, and stored that with the turn.
		i := slices.IndexFunc(end.Receipt.Files, func(f protocol.FileResult) bool { return f.Path == file })
		return declaredIf(a.Languages.canProve(s.Check, file) && i >= 0 &&
			slices.Contains(end.Receipt.Files[i].Checks, s.ID))
	}
	// A linter's or formatter's settings file is proven by that tool, since nothing else reads it.
	if a.Languages.configures(s.Check, s.Settings, file) && !Proves(s.Check) {
		return protocol.Observed
	}
	if !a.Languages.canProve(s.Check, file) || a.HoldsTests[file] && s.Kind != protocol.KindTest && !s.Conclusive {
		return ""
	}
	if len(s.Paths) > 0 {
		return declaredIf(a.Languages.Covers(s.Check, file))
	}
	if s.bestRun.Basis == protocol.Observed {
		return a.observedReach(s, change)
	}
	if s.bestRun.Basis == "" && s.bestRun.ByAgent && a.isAdded(change) ||
		s.needsObserving() && s.reachRun != nil && (a.observedReach(s, change) == "" || s.countsFewer()) {
		return ""
	}
	return declaredIf(a.Languages.Declares(s.Check, file) && !a.Languages.onlyPacks(s.Check, file) ||
		s.reachRun != nil ||
		change.New.Blob == "" && s.affectedBy(file) && a.Languages.Covers(s.Check, file))
}

// observedReach is like reaches, using the record of the check's last observed run.
func (a *assessment) observedReach(s checkState, change protocol.Change) protocol.Basis {
	file := change.Path
	reach, known := a.Reach[s.reachRun.ID]
	has := func(files []string) bool {
		_, found := slices.BinarySearch(files, file)
		return found
	}
	var seen bool
	switch {
	case !known || reach.Missing != "":
		return ""
	case change.New.Blob == "":
		seen = a.Languages.Covers(s.Check, file) && !a.Languages.IsForeign(s.Check, file)
	case a.HoldsTests[file] || has(reach.Idle):
		seen = has(reach.Tested)
		// If the runner was seen to leave out a test file, do not fall back on declared reach.
		if has(reach.Idle) || !reach.Declares && slices.Contains(reach.Languages, a.Languages.Of(file)) {
			return observedIf(seen)
		}
	default:
		seen = has(reach.Loaded) || has(reach.Tested) || !a.Languages.IsSource(file) && has(reach.Opened) ||
			a.Languages.configures(s.Check, s.Settings, file) || a.Languages.configures(s.Check, reach.Settings, file)
	}
	if seen {
		return protocol.Observed
	}
	visible := slices.Contains(reach.Languages, a.Languages.Of(file)) || !a.Languages.IsSource(file) && reach.SeesOpens
	inBrowser := reach.Declares && !a.HoldsTests[file] && a.Languages.Covers(s.Check, file) &&
		(a.Languages.Declares(s.Check, file) || a.Languages.Of(file) == "web")
	return declaredIf(inBrowser || s.Conclusive && !visible && a.Languages.Declares(s.Check, file))
}

func declaredIf(proven bool) protocol.Basis {
	if proven {
		return protocol.Declared
	}
	return ""
}

func observedIf(proven bool) protocol.Basis {
	if proven {
		return protocol.Observed
	}
	return ""
}

// isAdded reports whether a change makes a new file, rather than moving one.
func (a *assessment) isAdded(change protocol.Change) bool {
	return change.Old.Blob == "" && !a.deletedBlobs[change.New.Blob]
}

// otherCopy says which check last ran on another copy of a file, if one did.
func (a *assessment) otherCopy(file string) protocol.Reason {
	for s := range a.withRuns {
		i := slices.IndexFunc(s.runs, func(run protocol.Run) bool {
			return run.Basis != "" && run.Status == protocol.RunPassed
		})
		if i < 0 {
			continue
		}
		for _, other := range s.runs[i].Copies {
			if other.Path == file {
				return protocol.Reason{
					Code: protocol.ReasonOtherCopy, Check: s.ID, Path: file, Names: []string{other.Loaded},
					Detail: other.Fix,
				}
			}
		}
	}
	return protocol.Reason{}
}

// whyNoRecord says why an observed pass has no usable record of its reach, if it has none.
func (a *assessment) whyNoRecord(s checkState) protocol.Reason {
	if !s.passed() || s.reachRun != s.bestRun || len(s.Paths) > 0 {
		return protocol.Reason{}
	}
	if reach, known := a.Reach[s.reachRun.ID]; !known {
		return about(s.ID, protocol.ReasonReachLost)
	} else if reach.Missing != "" {
		return protocol.Reason{Code: protocol.ReasonReachMissing, Check: s.ID, Detail: reach.Missing}
	}
	return protocol.Reason{}
}

// testsLeftNoRecord reports whether a file's tests passed without a complete record of their reach,
// as when they exit early. A build or a type check may prove a file only if its tests are known not
// to reach it.
func (a *assessment) testsLeftNoRecord(file string) bool {
	return slices.ContainsFunc(a.checks, func(s checkState) bool {
		return s.Kind == protocol.KindTest && s.reachRun != nil && a.Languages.canProve(s.Check, file) &&
			a.Languages.Covers(s.Check, file) &&
			a.whyNoRecord(s).Code == protocol.ReasonReachMissing
	})
}

// loadedInVain reports whether the tests loaded a file, and it raised an error or none of its tests
// ran. A build or a type check does not make up for that, unless the file is a test of types.
func (a *assessment) loadedInVain(file string) bool {
	return slices.ContainsFunc(a.checks, func(s checkState) bool {
		if s.Kind != protocol.KindTest || s.reachRun == nil || s.reachRun != s.bestRun {
			return false
		}
		reach := a.Reach[s.reachRun.ID]
		return slices.Contains(reach.Raised, file) || slices.Contains(reach.Idle, file) && !a.AssertsTypes[file]
	})
}

// unreached returns the reason for a file that the passing checks did not reach.
func (a *assessment) unreached(file string) protocol.Reason {
	code := protocol.ReasonUnopened
	idle := slices.ContainsFunc(a.checks, func(s checkState) bool {
		return s.reachRun != nil && slices.Contains(a.Reach[s.reachRun.ID].Idle, file)
	})
	raised := slices.ContainsFunc(a.checks, func(s checkState) bool {
		return s.reachRun != nil && slices.Contains(a.Reach[s.reachRun.ID].Raised, file)
	})
	if a.HoldsTests[file] || idle {
		code = protocol.ReasonUntested
	} else if raised {
		code = protocol.ReasonRaised
	} else if a.Languages.IsSource(file) {
		code = protocol.ReasonUnreached
	}
	return protocol.Reason{Code: code, Names: []string{file}}
}

// nextToTry returns the check to try for a file that those which ran did not reach: one that the
// file configures, else the nearest type check, else the nearest build.
func (a *assessment) nextToTry(file string, covering []*checkState) *checkState {
	var best *checkState
	rank := func(s *checkState) int {
		switch {
		case a.Languages.configures(s.Check, s.Settings, file):
			return 3
		case s.SameAs != "" && s.PartOf == "" && s.Script == "" && s.Kind == protocol.KindTest &&
			a.Languages.IsSource(file) &&
			!a.Languages.IsForeign(s.Check, file):
			return 3 // The recipe that replaced this check may skip tests that it would run.
		case s.SameAs != "" || a.Languages.IsForeign(s.Check, file) || a.HoldsTests[file] ||
			!a.Languages.canProve(s.Check, file):
			return 0
		case s.Kind == protocol.KindTypecheck:
			return 2
		case s.Kind == protocol.KindBuild:
			return 1
		}
		return 0
	}
	for _, s := range covering {
		nearer := slices.ContainsFunc(covering, func(o *checkState) bool {
			return s.Ecosystem != "" && o.Kind == s.Kind && rank(o) == rank(s) && len(o.Cwd) > len(s.Cwd)
		})
		if s.fresh == nil && !s.note.Given() && !nearer && rank(s) > 0 && (best == nil || rank(s) > rank(best)) {
			best = s
		}
	}
	return best
}

// markRepeats marks each result whose tests were all run by another check too, so that they are
// counted once.
func (a *assessment) markRepeats(results []protocol.CheckResult) {
	tested := map[string][]string{}
	for _, s := range a.checks {
		if s.reachRun != nil && s.reachRun == s.bestRun {
			tested[s.ID] = a.Reach[s.reachRun.ID].Tested
		}
	}
	for i := range slices.Backward(results) {
		own := tested[results[i].ID]
		for j, other := range results {
			if i != j && len(own) > 0 && other.Repeats == "" && other.Status == results[i].Status &&
				other.Tests != nil &&
				results[i].Tests != nil && other.Tests.Passed >= results[i].Tests.Passed &&
				!slices.ContainsFunc(own, func(file string) bool {
					_, found := slices.BinarySearch(tested[other.ID], file)
					return !found
				}) {
				results[i].Repeats = other.ID
				break
			}
		}
	}
}
