package judge

import (
	"slices"

	"proofmark/protocol"
)

// needsFallback reports whether the check that a recipe wraps may run in its place, as `go test`
// may for `make test`. That is so if the recipe has never been able to start here, and nobody asked
// for it by name.
func (f Facts) needsFallback(s checkState) bool {
	byName := protocol.Check{ID: s.ID}
	return s.Wraps != "" && len(s.runs) > 0 && !s.required() && !f.Altered[s.ID] &&
		!IsAuto(byName, f.Turn.Settings.AutoChecks) &&
		!slices.ContainsFunc(f.runsAndFailedAttempts(s.ID), func(run protocol.Run) bool {
			return run.Status == protocol.RunPassed || isFailure(run)
		})
}

// applyFallbacks turns each recipe that needs a fallback into a note, once the check that it wraps
// has run on the turn's files.
func (a *assessment) applyFallbacks() {
	for i := range a.checks {
		s := &a.checks[i]
		if a.needsFallback(*s) && slices.ContainsFunc(a.checks, func(o checkState) bool {
			return o.ID == s.Wraps && (o.reliablePass() || o.failed())
		}) {
			note := about(s.Wraps, protocol.ReasonRanInstead, problemOf(s.runs[0]))
			// A recipe that was tried once, for other changes, must not be mentioned at every stop.
			if s.fresh == nil && !a.Wanted[s.ID] {
				note = protocol.Reason{}
			}
			*s = checkState{Check: s.Check, languages: s.languages, note: note}
		}
	}
}
