package judge

import (
	"cmp"
	"slices"
	"time"

	"proofmark/protocol"
)

// clockSlack allows for file times, which the kernel takes from a coarser
// clock than the one that dates records.
const clockSlack = 10 * time.Millisecond

// unendedSpan is how long a call is assumed to have lasted if its end was never reported. Most such
// calls were denied or interrupted, so later changes are a person's.
const unendedSpan = 10 * time.Second

// Own returns the paths, among those changed since a turn's prompt, that its agent changed itself.
// changedAt holds when each last changed on disk, and writes says who has written which file since
// the prompt.
func Own(turn protocol.Turn, changedAt map[string]time.Time, writes []protocol.Authorship) map[string]bool {
	edited, attributed := map[string]bool{}, map[string]bool{}
	for _, call := range turn.Calls {
		for _, path := range call.Paths {
			edited[path] = true
		}
	}
	pending := map[[2]string]protocol.Authorship{}
	for _, write := range writes {
		if key := [2]string{write.Session, write.Path}; write.Pending {
			pending[key] = write
		} else {
			delete(pending, key)
			// Someone else's write explains the file only if nothing has changed it since.
			if write.Session != turn.Session && !write.At.Add(clockSlack).Before(changedAt[write.Path]) {
				attributed[write.Path] = true
			}
		}
	}
	for _, write := range pending {
		if write.Session != turn.Session && within(changedAt[write.Path], write.At, write.At.Add(unendedSpan)) {
			attributed[write.Path] = true
		}
	}
	// A client that reports no tool calls gives no times to compare with.
	reportsNoCalls := !turn.UsesTools && len(turn.Calls) == 0
	own := map[string]bool{}
	for path, at := range changedAt {
		during := func(call protocol.Call) bool { return mayHaveWritten(call, at) }
		if edited[path] || !attributed[path] && (reportsNoCalls || slices.ContainsFunc(turn.Calls, during)) {
			own[path] = true
		}
	}
	if len(turn.Calls) > 0 {
		for _, change := range turn.CarriedIn {
			own[change.Path] = true
		}
	}
	// When the user asks for a fix, the agent becomes responsible for the earlier changes too.
	if turn.Intent == protocol.IntentFix {
		for _, change := range turn.Adopted {
			own[change.Path] = true
		}
	}
	return own
}

// Inherited lists the changes from before a turn's prompt that the turn is responsible for.
func Inherited(turn protocol.Turn) []protocol.Change {
	if len(turn.Calls) == 0 {
		return turn.Adopted
	}
	return slices.Concat(turn.Adopted, turn.CarriedIn)
}

// CarryOver lists the changes that a turn passes on to its session's next one: its own if it was
// interrupted, and those carried into it if it called no tool.
func CarryOver(f Facts, interrupted bool) []protocol.Change {
	var carried []protocol.Change
	if len(f.Turn.Calls) == 0 {
		carried = slices.Clone(f.Turn.CarriedIn)
	}
	for _, change := range f.Changed {
		if interrupted && f.Own[change.Path] {
			carried = append(carried, change)
		}
	}
	return carried
}

// StillCarried returns the carried changes that nobody has touched since. A file that a person has
// rewritten, or left by switching branch, is no longer the agent's.
func StillCarried(carried, since []protocol.Change) []protocol.Change {
	touched := map[string]bool{}
	for _, change := range since {
		touched[change.Path] = true
	}
	return slices.DeleteFunc(slices.Clone(carried), func(change protocol.Change) bool { return touched[change.Path] })
}

func mayHaveWritten(call protocol.Call, at time.Time) bool {
	switch {
	case call.Kind == protocol.ToolRead || call.Kind == protocol.ToolEdit:
		return false
	case call.Background:
		return !at.Before(call.From.Add(-clockSlack))
	case call.Until.IsZero():
		return within(at, call.From, call.From.Add(unendedSpan))
	case call.Until.Before(call.From): // the clock was set back during the call
		return !at.Before(call.From.Add(-clockSlack)) || !at.After(call.Until)
	}
	return within(at, call.From, call.Until)
}

func within(at, from, until time.Time) bool {
	return !at.Before(from.Add(-clockSlack)) && !at.After(until)
}

// ByAPerson reports whether all these times of change fall outside the turn's tool calls. It
// reports false for a turn with no calls on record, since its client may not report them.
func ByAPerson(turn protocol.Turn, times []time.Time) bool {
	return len(turn.Calls) > 0 && len(times) > 0 && !slices.ContainsFunc(times, func(at time.Time) bool {
		return slices.ContainsFunc(turn.Calls, func(call protocol.Call) bool {
			if call.Kind == protocol.ToolEdit {
				return within(at, call.From, cmp.Or(call.Until, call.From.Add(unendedSpan)))
			}
			return mayHaveWritten(call, at)
		})
	})
}
