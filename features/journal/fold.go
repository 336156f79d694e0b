package journal

import (
	"slices"
	"time"

	"proofmark/protocol"
)

// fold builds a turn from its records, oldest first. A nil record is a line
// that could not be read.
func fold(records []*protocol.Record) protocol.Turn {
	first := records[0]
	turn := protocol.Turn{TurnStart: *first.Start, Number: first.Turn, StartedAt: first.At, Damaged: first.Start.Lost}
	running := map[string]int{} // a call's id, to its place in turn.Calls
	previous, torn := first.At, false
	for _, r := range records[1:] {
		if r == nil {
			turn.Damaged, torn = turn.Damaged || turn.End == nil, true
			continue
		}
		if r.Turn != turn.Number {
			continue
		}
		switch r.Kind {
		case protocol.RecordCallStart, protocol.RecordCallEnd:
			if r.Call != nil {
				turn.Calls = foldCall(turn.Calls, running, r, previous)
			}
		case protocol.RecordTurnEnd:
			turn.End, turn.EndedAt = r.End, r.At
		case protocol.RecordResume:
			turn.End, turn.EndedAt, turn.Damaged = nil, time.Time{}, turn.Damaged || torn
		case protocol.RecordSubagentStart:
			// A verifier has not seen what its parent was told.
			turn.Subagents, turn.GuidedOn = append(turn.Subagents, r.Text), ""
		case protocol.RecordSubagentStop:
			turn.Subagents = slices.DeleteFunc(turn.Subagents, func(id string) bool { return id == r.Text })
		case protocol.RecordMessage:
			turn.Message = r.Text
		case protocol.RecordNote:
			if !slices.Contains(turn.Notes, r.Text) {
				turn.Notes = append(turn.Notes, r.Text)
			}
		case protocol.RecordEvidence:
			if r.Evidence != nil {
				turn.Evidence = append(turn.Evidence, *r.Evidence)
			}
		case protocol.RecordVerdict:
			if r.Verdict != nil {
				turn.Verdicts, turn.GuidedOn = append(turn.Verdicts, *r.Verdict), ""
			}
		case protocol.RecordGuidance:
			turn.GuidedOn = r.Text
		case protocol.RecordSendBack:
			turn.Retries++
			turn.SentBack, turn.SentBackOn = append(turn.SentBack, r.Gaps...), r.Text
		}
		previous = r.At
	}
	return turn
}

// foldCall joins a call's end to its start. If the start is missing, the call is taken to begin at
// the previous record, or as long ago as its duration says.
func foldCall(calls []protocol.Call, running map[string]int, r *protocol.Record, previous time.Time) []protocol.Call {
	call := *r.Call
	if r.Kind == protocol.RecordCallStart {
		call.From = r.At
		running[call.ID] = len(calls)
		return append(calls, call)
	}
	call.Until = r.At
	if i, ok := running[call.ID]; ok {
		delete(running, call.ID)
		call.From = calls[i].From
		calls[i] = call
		return calls
	}
	call.From = r.At.Add(-time.Duration(call.DurationMs) * time.Millisecond)
	if previous.Before(call.From) {
		call.From = previous
	}
	return append(calls, call)
}
