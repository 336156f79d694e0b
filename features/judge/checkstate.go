package judge

import (
	"slices"
	"strings"

	"proofmark/protocol"
)

// checkState is the state of one check for a turn.
type checkState struct {
	protocol.Check
	languages *Languages
	// runs are those that concern the turn, newest first. Cancelled ones neither prove nor fail, so
	// they are left out.
	runs []protocol.Run
	// fresh is the newest run on the turn's files, or nil.
	fresh *protocol.Run
	// bestRun is the most informative fresh run, and reachRun is the observed run whose record of
	// reach applies. Either may be nil.
	bestRun, reachRun *protocol.Run
	// note describes a problem with a check that nobody asked for. It does not affect the badge.
	note protocol.Reason
	// doubt says why a fresh pass proves nothing.
	doubt protocol.Reason
	// mustPassAgain marks a check that failed or could not run. The files that it covers stay
	// unproven until it passes.
	mustPassAgain bool
}

func (s checkState) passed() bool {
	return s.fresh != nil && s.fresh.Status == protocol.RunPassed
}

func (s checkState) passedTests() bool {
	return s.passed() && s.Kind == protocol.KindTest
}

func (s checkState) failed() bool {
	return s.fresh != nil && isFailure(*s.fresh)
}

// reliablePass reports whether the check has a fresh pass that is not in doubt.
func (s checkState) reliablePass() bool {
	return s.passed() && !s.doubt.Given()
}

func (s checkState) required() bool {
	return s.Required || s.Conclusive
}

// canProve reports whether a check is of a kind that can prove the file. A build proves no test.
func (l *Languages) canProve(check protocol.Check, file string) bool {
	return Proves(check) && (check.Kind != protocol.KindBuild || check.Conclusive || !l.IsTest(file))
}

// affectedBy reports whether a change to the file can break the check.
func (s checkState) affectedBy(file string) bool {
	// A dependency may be in any language.
	return s.languages.Covers(s.Check, file) && !s.languages.IsForeign(s.Check, file) ||
		len(s.Paths) == 0 && deepest(s.DependsOn, file) >= 0
}

func isFailure(run protocol.Run) bool {
	return run.Status == protocol.RunFailed || run.Status == protocol.RunTimedOut
}

// checkStateOf reads a check's history, newest first, to find the run that counts for the turn's files.
func (f Facts) checkStateOf(check protocol.Check) checkState {
	s := checkState{Check: check, languages: f.Languages}
	history := f.runsAndFailedAttempts(check.ID)
	for i, run := range history {
		if run.Status == protocol.RunCancelled {
			continue
		}
		// A run that could not start, perhaps from an editor with a short PATH, does not hide an
		// earlier result on the same files.
		if run.Status == protocol.RunCouldNotRun && slices.ContainsFunc(history[i+1:], func(older protocol.Run) bool {
			return (older.Status == protocol.RunPassed || isFailure(older)) &&
				f.stale(check, older, f.Fingerprint).Fresh()
		}) {
			continue
		}
		if f.isOptionalTypecheckProblem(check, run) {
			if s.fresh == nil && !s.note.Given() && f.stale(check, run, f.Fingerprint).Fresh() {
				s.note = because(protocol.ReasonOnlyNoted, problemOf(run))
			}
			continue
		}
		if s.fresh == nil && f.stale(check, run, f.Fingerprint).Fresh() {
			s.fresh = &run
		} else if f.afterTurn(run) && (s.fresh == nil || run.After != s.fresh.After) {
			continue // This run belongs to a later turn.
		}
		s.runs = append(s.runs, run)
	}
	f.findReachRuns(&s)
	if s.passed() {
		s.doubt = f.doubt(check, *s.bestRun)
	}
	if len(s.runs) > 0 && !s.passed() {
		newest := s.runs[0]
		mustPass := s.required() || IsAuto(check, f.Turn.Settings.AutoChecks)
		failedHere := slices.ContainsFunc(s.runs, func(run protocol.Run) bool {
			return f.inTurn(run) && isFailure(run)
		})
		if f.Turn.Session == "" {
			failedHere = isFailure(newest)
		}
		proving := Proves(check) || check.Kind == protocol.KindScenario
		s.mustPassAgain = mustPass && newest.Status != protocol.RunPassed || proving && failedHere
	}
	// A pass that is in doubt, as when the failing test was skipped, does not clear a failure in
	// this turn.
	if s.passed() && s.doubt.Given() && Proves(check) {
		s.mustPassAgain = slices.ContainsFunc(s.runs, func(run protocol.Run) bool {
			return f.Turn.Session != "" && f.inTurn(run) && isFailure(run)
		})
	}
	return s
}

// isOptionalTypecheckProblem reports whether a run is only worth a note. That is so for a type
// check that only the default settings chose, if it cannot run here, or has never passed here and
// complains only about unchanged files.
func (f Facts) isOptionalTypecheckProblem(check protocol.Check, run protocol.Run) bool {
	if !f.Turn.Settings.AutoByDefault || check.Kind != protocol.KindTypecheck || check.Required || check.Conclusive {
		return false
	}
	return run.Status == protocol.RunCouldNotRun || run.Status == protocol.RunFailed && len(run.Failures) > 0 &&
		!slices.ContainsFunc(f.Runs[check.ID], func(r protocol.Run) bool { return r.Status == protocol.RunPassed }) &&
		!slices.ContainsFunc(run.Failures, func(failure protocol.Failure) bool {
			return slices.ContainsFunc(f.Changed, func(c protocol.Change) bool {
				return c.Path == failure.Path && c.Old != c.New
			})
		})
}

// problemOf says how a run failed, or why it could not run.
func problemOf(run protocol.Run) protocol.Reason {
	if run.Status == protocol.RunCouldNotRun {
		return protocol.Reason{Code: protocol.ReasonCouldNotRun, Check: run.Check, Detail: run.Problem}
	}
	return failureOf(run)
}

// doubt says why a fresh pass proves nothing. It returns no reason for a pass that can be relied on.
func (f Facts) doubt(check protocol.Check, run protocol.Run) protocol.Reason {
	counted := run.Tests != nil && run.Tests.Passed > 0
	switch {
	case otherTestsUnconfirmed(run):
		return about(check.ID, protocol.ReasonKnownUnsettled)
	case run.Doubt != "":
		return protocol.Reason{Code: protocol.ReasonDoubted, Check: check.ID, Detail: run.Doubt}
	case check.Kind == protocol.KindTest && run.Tests != nil && !counted && run.Tests.Skipped > 0:
		return protocol.Reason{Code: protocol.ReasonAllSkipped, Check: check.ID, Count: run.Tests.Skipped}
	case check.Kind == protocol.KindTest && run.Tests != nil && !counted:
		return about(check.ID, protocol.ReasonNoTests)
	case f.Altered[check.ID] && !counted:
		return about(check.ID, protocol.ReasonAlteredUncounted)
	}
	for _, id := range check.After {
		if !f.builtBefore(id, run.Seq) {
			return protocol.Reason{Code: protocol.ReasonOldBuild, Check: check.ID, Detail: id}
		}
	}
	return protocol.Reason{}
}

// builtBefore reports whether the last run of a check before seq passed on the
// turn's files, so that its output on disk came from them.
func (f Facts) builtBefore(id string, seq int64) bool {
	i := slices.IndexFunc(f.Checks, func(c protocol.Check) bool { return c.ID == id })
	if i < 0 {
		return false
	}
	for _, run := range f.Runs[id] {
		if run.Seq < seq && run.Status != protocol.RunCouldNotRun {
			return run.Status == protocol.RunPassed && f.stale(f.Checks[i], run, f.Fingerprint).Fresh()
		}
	}
	return false
}

// runBeforeTurn returns the check's newest run on the files from before the turn, or nil.
func (f Facts) runBeforeTurn(s checkState) *protocol.Run {
	for _, run := range s.runs {
		if run.Status != protocol.RunCouldNotRun && run.Attempt == nil &&
			f.stale(asDefinedFor(run, s.Check), run, f.Base).Fresh() {
			return &run
		}
	}
	return nil
}

// asDefinedFor returns the check with the run's definition, so that the run is not stale just
// because the turn changed the check's script.
func asDefinedFor(run protocol.Run, check protocol.Check) protocol.Check {
	check.Definition = run.Definition
	return check
}

// IsAuto reports whether verification.autoChecks names a check: by its kind,
// its id, or its id without the folder or "custom:".
func IsAuto(check protocol.Check, auto []string) bool {
	return slices.ContainsFunc(auto, func(name string) bool {
		return name == string(check.Kind) || name == check.ID || "custom:"+name == check.ID ||
			strings.HasSuffix(check.ID, "/"+name)
	})
}
