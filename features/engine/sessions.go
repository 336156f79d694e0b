package engine

import (
	"slices"
	"time"

	"proofmark/features/journal"
	"proofmark/features/workspace"
	"proofmark/protocol"
)

// maxParentSilence is how long after its last call a turn may still be assumed to be the parent of
// an unannounced sub-agent.
const maxParentSilence = 30 * time.Minute

// owners returns the sessions that an event belongs to: its own, or those whose sub-agent sent it.
func owners(event protocol.Event, stateDir string, deps Dependencies) ([]string, error) {
	own, index := []string{event.Session}, journal.IndexOf(stateDir, event.Session)
	switch {
	case event.Parent == "" && !event.MayBeSubagent:
		return own, nil
	case event.Parent == "" && (event.Kind == protocol.EventPrompt || event.Kind == protocol.EventStop):
		// Only a user's conversation has prompts and stops, so drop any earlier guess that it was a
		// sub-agent.
		return own, index.Set(journal.Parents)
	}
	if known := index.Get(journal.Parents); known != nil {
		return known, nil
	}
	var parents []string
	if event.Parent != "" {
		if parents = journal.IndexOf(stateDir, event.Parent).Get(journal.Parents); parents == nil {
			parents = []string{event.Parent}
		}
	} else if (event.Kind == protocol.EventToolStart || event.Kind == protocol.EventToolEnd) &&
		len(index.Roots()) == 0 {
		e, err := Open(event.Dir, deps)
		if err != nil {
			return nil, err
		}
		parents = e.likelyParents(event)
	}
	if parents == nil {
		return own, nil
	}
	return parents, index.Set(journal.Parents, parents...)
}

// likelyParents guesses which sessions started one that calls tools but never had a prompt. If
// several turns have a sub-agent running, it returns them all, so that the edits cannot escape the
// right one's gate.
func (e *Engine) likelyParents(event protocol.Event) []string {
	last, err := e.store.Session(event.Session).Last()
	if err != nil || last.Turn > 0 {
		return nil
	}
	turns, _ := e.store.OpenTurns() // without them the session stands alone, as any other does
	var waiting, delegated, others []string
	for _, turn := range turns {
		if turn.Client != event.Client || time.Since(lastActive(turn)) > maxParentSilence {
			continue
		}
		switch {
		case slices.ContainsFunc(turn.Calls, func(c protocol.Call) bool {
			return c.Kind == protocol.ToolDelegate && c.Until.IsZero()
		}):
			waiting = append(waiting, turn.Session)
		case slices.ContainsFunc(turn.Calls, func(c protocol.Call) bool { return c.Kind == protocol.ToolDelegate }):
			delegated = append(delegated, turn.Session)
		default:
			others = append(others, turn.Session)
		}
	}
	switch {
	case waiting != nil:
		return waiting
	case last.Kind == protocol.RecordSessionStart: // a headless run has a start and no prompt
		return nil
	case delegated != nil:
		return delegated
	}
	return others
}

func lastActive(turn protocol.Turn) time.Time {
	at := turn.StartedAt
	for _, call := range turn.Calls {
		at = slices.MaxFunc([]time.Time{at, call.From, call.Until}, time.Time.Compare)
	}
	return at
}

// followShell tracks whether the shell has left its starting folder. If an earlier call moved it,
// this call's exit code is marked unknown, since the call may have run in another folder than its
// event says.
func followShell(event *protocol.Event, index journal.SessionIndex) error {
	call := &event.Tool
	if call.Shell == (protocol.ShellFolder{}) {
		return nil
	}
	left := index.Get(journal.ShellLeft)
	if call.Shell.Assumed && left != nil && left[0] != call.ID {
		call.ExitCode = func() (int, bool) { return 0, false }
	}
	switch {
	case call.Shell.Leaves && left == nil:
		return index.Set(journal.ShellLeft, call.ID)
	case call.Shell.Returns && event.Kind == protocol.EventToolEnd:
		return index.Set(journal.ShellLeft)
	}
	return nil
}

// Caller is a session at work in a workspace.
type Caller struct {
	Session, Root string
	// Running names its calls that have started and not ended.
	Running []string

	active time.Time
}

// Callers lists the open turns of every workspace, the most recently active first.
func Callers(deps Dependencies) []Caller {
	stateDir, err := workspace.StateDir()
	if err != nil {
		return nil
	}
	var callers []Caller
	for _, root := range journal.OpenRoots(stateDir) {
		e, err := Open(root, deps)
		if err != nil {
			continue
		}
		turns, _ := e.store.OpenTurns() // a workspace that cannot be read has no caller
		for _, turn := range turns {
			caller := Caller{Session: turn.Session, Root: root, active: lastActive(turn)}
			for _, call := range turn.Calls {
				if call.Until.IsZero() {
					caller.Running = append(caller.Running, call.Name)
				}
			}
			callers = append(callers, caller)
		}
	}
	slices.SortStableFunc(callers, func(a, b Caller) int { return b.active.Compare(a.active) })
	return callers
}
