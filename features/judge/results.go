package judge

import (
	"slices"

	"proofmark/protocol"
)

// checkResults lists the runs that concern the turn: those that failed or were made during it, and
// those of the checks that its changes affect.
func (a *assessment) checkResults() []protocol.CheckResult {
	results := []protocol.CheckResult{}
	for _, s := range a.checks {
		run := s.fresh
		relevant := a.Wanted[s.ID] || a.isRequired(s) || slices.ContainsFunc(a.code, s.affectedBy)
		if run == nil && relevant {
			run = a.staleRunToShow(s)
		}
		if run == nil || !relevant && !s.failed() && !a.inTurn(*run) {
			continue
		}
		stale := a.stale(s.Check, *run, a.Fingerprint)
		result := protocol.CheckResult{
			ID: s.ID, Kind: s.Kind, Command: run.Command, Cwd: run.Cwd, Run: run.ID, ByAgent: run.ByAgent,
			Attempt: run.Attempt != nil,
			Fresh:   stale.Fresh(), StaleBy: stale.By, Outcome: run.Outcome,
		}
		if s.failed() {
			result.Failures = a.failuresWithAge(s)
		}
		results = append(results, result)
	}
	return results
}

// staleRunToShow returns the run to show for a check with no fresh one, or nil. A pass from before
// the turn is not shown.
func (a *assessment) staleRunToShow(s checkState) *protocol.Run {
	for _, run := range a.Runs[s.ID] {
		if !a.afterTurn(run) {
			if s.mustPassAgain || a.inTurn(run) {
				return &run
			}
			break
		}
	}
	return nil
}

// notes explains the runs that did not count, unless the receipt's reason already does.
func (a *assessment) notes(receipt protocol.Receipt) []protocol.Reason {
	var notes []protocol.Reason
	if receipt.Badge != protocol.Verified {
		for _, note := range a.Turn.Notes[max(0, len(a.Turn.Notes)-maxNamed):] {
			notes = append(notes, quote(note))
		}
	}
	for _, s := range a.checks {
		if s.note.Given() && s.fresh == nil && !mentions([]protocol.Reason{receipt.Why}, s.note) {
			notes = append(notes, s.note)
		}
		shown := slices.ContainsFunc(receipt.Checks, func(c protocol.CheckResult) bool { return c.ID == s.ID })
		if shown && s.doubt.Given() && !mentions([]protocol.Reason{receipt.Why}, s.doubt) {
			notes = append(notes, s.doubt)
		}
	}
	return notes
}

// Failing lists the fresh runs that failed, whether or not anything has changed.
func (f Facts) Failing() []protocol.Run {
	var runs []protocol.Run
	for _, check := range f.Checks {
		if s := f.checkStateOf(check); s.failed() {
			runs = append(runs, *s.fresh)
		}
	}
	return runs
}
