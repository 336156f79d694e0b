package engine

import (
	"maps"

	"proofmark/features/coverage/outline"
	"proofmark/features/judge"
	"proofmark/features/secrets"
	"proofmark/protocol"
)

// compare fills in the tree differences that the judge needs. Call it last, once the facts hold all
// their runs, calls and verdicts.
func (e *Engine) compare(f *judge.Facts) {
	// Copy the map, since other goroutines may be reading the facts that f was copied from.
	diffs := map[judge.Comparison]judge.TreeDiff{}
	maps.Copy(diffs, f.TreeDiffs)
	f.TreeDiffs = diffs
	for c := range f.Comparisons() {
		diffs[c] = f.Compare(c, e.repo.Changes(c.From, c.To))
	}
}

// Assess returns the receipt and gaps for some facts, with their text. Reach and lines are read
// only here, since most facts are gathered for other purposes.
func (e *Engine) Assess(f judge.Facts) (protocol.Receipt, []protocol.Gap) {
	e.addTrials(&f)
	f.Reach = map[string]protocol.Reach{}
	for _, run := range f.ReachWanted() {
		if reach, ok := e.store.Reach(run); ok {
			f.Reach[run] = reach
		}
	}
	f = e.withLines(f)
	f.Checks = secrets.ConcealCommands(f.Checks, e.knownSecrets.All())
	return e.deps.Wording.Assess(f)
}

// withLines adds what the changes did to their files, and what the runs executed.
func (e *Engine) withLines(f judge.Facts) judge.Facts {
	changes, runs := f.LinesWanted()
	f.Lines.Unmeasurable = map[[2]string]bool{}
	f.Lines.CodeChanges, f.Lines.Coverage = map[string]protocol.CodeChange{}, map[string]protocol.RunCoverage{}
	programs, covers := 0, judge.NewCoverIndex(f.Checks)
	for _, change := range changes {
		var codeChange protocol.CodeChange
		if outline.IsProgram(e.languages, change.Path) || outline.IsPage(change.Path) {
			codeChange = e.codeChange(change, programs)
			programs++
			for _, i := range covers.Near(change.Path) {
				if check := f.Checks[i]; e.languages.Declares(check, change.Path) &&
					!e.deps.Toolchains.Measures(check, change.Path) {
					f.Lines.Unmeasurable[[2]string{check.ID, change.Path}] = true
				}
			}
		}
		f.Lines.CodeChanges[change.Path] = codeChange
	}
	for _, run := range runs {
		f.Lines.Coverage[run] = e.store.Coverage(run)
	}
	return f
}
