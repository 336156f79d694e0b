package judge

import (
	"slices"

	"proofmark/protocol"
)

// needsStandIn reports whether a check is a recipe that nobody asked for by name and
// that has never been able to start here, so that the check which it wraps may take its place.
func (f Facts) needsStandIn(s standing) bool {
	byName := protocol.Check{ID: s.ID}
	return s.Wraps != "" && len(s.runs) > 0 && !s.required() && !f.Altered[s.ID] && !IsAuto(byName, f.Turn.Settings.AutoChecks) &&
		!slices.ContainsFunc(f.history(s.ID), func(run protocol.Run) bool { return run.Status == protocol.RunPassed || isFailure(run) })
}

// standIn turns each such recipe into a note, once the check that it wraps has run on the turn's files.
func (a *assessment) standIn() {
	for i := range a.checks {
		s := &a.checks[i]
		if a.needsStandIn(*s) && slices.ContainsFunc(a.checks, func(o standing) bool { return o.ID == s.Wraps && (o.sound() || o.failed()) }) {
			*s = standing{Check: s.Check, noted: about(s.Wraps, protocol.ReasonStoodIn, problemOf(s.runs[0]))}
		}
	}
}
