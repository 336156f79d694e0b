package engine

import (
	"path"
	"slices"

	"proofmark/features/judge"
	"proofmark/features/toolchains/discover"
	"proofmark/features/workspace"
	"proofmark/protocol"
)

// originTurns bounds how far back a session's changes are followed.
const originTurns = 50

// addTrials adds what trials have found, and what tells the age of each failure.
func (e *Engine) addTrials(f *judge.Facts) {
	f.Trials = judge.TrialFacts{
		Found: e.store.Trials(f.Fingerprint), Origins: map[string]string{}, Baselines: map[string][]protocol.Baseline{},
		Elsewhere: map[string]bool{},
	}
	failing := f.Failing()
	for _, run := range failing {
		f.Trials.Origins[run.Check] = e.origin(*f, run.Check)
		f.Trials.Baselines[run.Check] = slices.DeleteFunc(e.store.Trials(f.Origin(run.Check)).Baselines,
			func(b protocol.Baseline) bool {
				return b.Check != run.Check
			})
		for _, failure := range run.Failures {
			f.Trials.Elsewhere[failure.Path] = e.inOtherWorkTree(*f, failure.Path)
		}
	}
	if len(failing) > 0 {
		e.compare(f)
	}
}

// origin returns a snapshot of the turn's files with the session's own changes undone, back to when
// the check last passed.
func (e *Engine) origin(f judge.Facts, check string) string {
	// A turn begun under release 0.1.0, which had no trials, is still compared with its own start.
	if f.Turn.Session == "" || f.Turn.Settings.Trials == "" {
		return f.Base
	}
	before := map[string]protocol.Entry{}
	undo := func(turn protocol.Turn, changes []protocol.Change, own map[string]bool) {
		// The turn's changes include what a person changed since the previous turn. That must not
		// be undone.
		between, _ := e.repo.Diff(turn.Since, turn.Snapshot.Fingerprint)
		judge.RevertOwnChanges(before, turn, changes, between, own)
	}
	undo(f.Turn, f.Changed, f.Own)
	// If the journal cannot be read, only this turn's own changes are undone.
	_ = e.store.Session(f.Turn.Session).Turns(func(turn protocol.Turn) bool {
		if turn.Number >= f.Turn.Number || turn.End == nil {
			return true
		}
		changes, err := e.repo.Diff(turn.End.Base, turn.End.Snapshot.Fingerprint)
		if err != nil || f.PassedSince(check, turn) {
			return false
		}
		undo(turn, changes, setOf(turn.End.Own))
		return f.Turn.Number-turn.Number < originTurns
	})
	tree, err := e.repo.Overlay(f.Fingerprint, before)
	if err != nil || len(before) == 0 {
		return f.Base
	}
	return tree
}

func (e *Engine) inOtherWorkTree(f judge.Facts, file string) bool {
	for dir := path.Dir(file); dir != "." && dir != "/"; dir = path.Dir(dir) {
		if _, nested, _ := workspace.WorkTree(e.ws.Abs(dir)); nested {
			// A submodule is part of the snapshot.
			return !discover.Exists(e.repo.FS(f.Fingerprint), file)
		}
	}
	return false
}
