package judge

import (
	"slices"

	"proofmark/protocol"
)

// Action is what the gate does next.
type Action int

// The gate's actions. The zero value never gets in the agent's way.
const (
	// Allow ends the turn.
	Allow Action = iota
	// Wait lets the stop pass and keeps the turn open.
	Wait
	RunChecks
	Replay
	SendBack
)

// Step is the gate's decision.
type Step struct {
	Action Action
	// Checks are the ones to run or replay, in order.
	Checks []string
	// Gaps are what a send-back asks for.
	Gaps []protocol.Gap
	// Notices tell the user why a turn ends with work undone.
	Notices []protocol.Reason
}

// Gated reports whether a mode acts at the agent's stop.
func Gated(mode protocol.Mode) bool {
	return mode == protocol.ModeAuto || mode == protocol.ModeEnforce
}

// Next decides what happens at the agent's stop. The engine does the step,
// adds the checks that it ran to turn.Stop.Tried, and asks again.
func Next(turn protocol.Turn, gaps []protocol.Gap) Step {
	settings := turn.Settings
	if turn.Stop.Busy {
		return Step{Action: Wait}
	}
	// A damaged journal may have lost the count of send-backs, so sending back could loop.
	if !Gated(settings.Mode) || !settings.Trusted || turn.Damaged {
		return Step{}
	}
	gaps = slices.DeleteFunc(slices.Clone(gaps), func(gap protocol.Gap) bool {
		return !gap.Own || gap.EnforceOnly && settings.Mode != protocol.ModeEnforce && !gap.RerunMayHelp
	})
	runnable := slices.DeleteFunc(slices.Clone(gaps), neverFinishes)
	if step := ToRun(runnable, turn.Stop.Tried); step.Action != Allow {
		return step
	}

	var step Step
	for _, gap := range gaps {
		once := gap.Kind == protocol.GapCouldNotRun || gap.Kind == protocol.GapNoProof ||
			gap.Kind == protocol.GapWeakened || gap.Uninformative
		switch {
		case neverFinishes(gap):
			step.Notices = append(step.Notices, about(gap.Check, protocol.ReasonNeverFinishes))
		case gap.Kind == protocol.GapNotRun, gap.Advisory, gap.Excused && turn.Retries > 0,
			gap.AlreadyFailing && !gap.Uninformative:
		case once && slices.ContainsFunc(turn.SentBack, func(g protocol.Gap) bool {
			return g.Kind == gap.Kind && g.Check == gap.Check
		}):
		default:
			step.Gaps = append(step.Gaps, gap)
		}
	}
	if len(step.Gaps) == 0 {
		return step
	}
	if turn.Retries >= settings.MaxRetries {
		notice := protocol.Reason{Code: protocol.ReasonOutOfRetries, Count: turn.Retries}
		return Step{Notices: append(step.Notices, notice)}
	}
	return Step{Action: SendBack, Gaps: step.Gaps}
}

// ToRun picks the gaps that a run can close and that have not been tried: checks first, then
// scenarios. A failed check is run again even on the same files, since its fix may lie outside
// them.
func ToRun(gaps []protocol.Gap, tried []string) Step {
	var checks, scenarios []string
	for _, gap := range gaps {
		switch {
		case gap.Check == "", slices.Contains(tried, gap.Check), gap.Kind == protocol.GapNoProof && !gap.RerunMayHelp:
		case gap.Replay:
			scenarios = append(scenarios, gap.Check)
		default:
			checks = append(checks, gap.Check)
		}
	}
	switch {
	case len(checks) > 0:
		return Step{Action: RunChecks, Checks: checks}
	case len(scenarios) > 0:
		return Step{Action: Replay, Checks: scenarios}
	}
	return Step{}
}

// neverFinishes reports whether a gap is a timeout of a check that has never passed, for which the
// change is not to blame.
func neverFinishes(gap protocol.Gap) bool {
	return gap.Kind == protocol.GapTimedOut && !gap.PassedBefore
}

// Busy reports whether the turn has background work that its stop should wait for: a sub-agent, an
// MCP call or a check. tasks is nil if the client does not list them.
//
// Any other shell task, such as a dev server, counts only if the agent has already been sent back
// on the same files. The agent is then waiting for that task, and sending it back again would
// change nothing.
func Busy(f Facts, tasks []protocol.Task, isCheck func(line string) bool) bool {
	if tasks == nil {
		return len(f.Turn.Subagents) > 0
	}
	return slices.ContainsFunc(tasks, func(task protocol.Task) bool {
		return task.Command == "" || isCheck(task.Command) || f.Turn.SentBackOn == f.Fingerprint
	})
}
