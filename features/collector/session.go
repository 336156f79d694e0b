package collector

import (
	"cmp"
	"fmt"
	"time"

	"proofmark/protocol"
)

// cursor is how far one journal has been acknowledged, with what its later
// records do not repeat.
type cursor struct {
	Offset int64 `json:"offset"`
	turnID
	Mode protocol.Mode `json:"mode,omitempty"`
	// Began is when the session last started.
	Began time.Time `json:"began,omitzero"`
}

// sessionReader turns a session's records into spans. A turn's spans are held
// until it ends, so a cursor never stands inside a turn that is still at work.
type sessionReader struct {
	cursor
	// done takes finished spans, and the cursor to store once they are acknowledged.
	done func([]span, cursor) error

	// key names the span of the current turn, and is empty between turns.
	key         string
	from, until time.Time
	held        []span
	// running maps a call's id to its place in held.
	running map[string]int
}

// read takes the record that ends at an offset.
func (s *sessionReader) read(r *protocol.Record, end int64) error {
	if r != nil && r.Start != nil && s.key != "" {
		if err := s.closeTurn(nil); err != nil {
			return err
		}
	}
	s.Offset = end
	if r == nil {
		return s.rest()
	}
	if s.Began.IsZero() {
		s.Began = r.At
	}
	if r.Kind == protocol.RecordSessionStart {
		return s.rest()
	}
	if r.Kind == protocol.RecordSessionEnd {
		return s.closeSession(r.At)
	}
	if s.key == "" && (r.Open || r.End != nil) {
		s.openTurn(r)
	}
	if s.key == "" {
		return s.rest()
	}
	s.until = r.At
	if r.End != nil {
		return s.closeTurn(r.End)
	}
	if r.Call != nil {
		s.call(r)
	} else if moment, ok := momentSpan(*r); ok {
		s.hold(moment)
	}
	return nil
}

// rest moves the cursor past a record that gave no span, unless a turn is open.
func (s *sessionReader) rest() error {
	if s.key != "" {
		return nil
	}
	return s.done(nil, s.cursor)
}

func (s *sessionReader) openTurn(r *protocol.Record) {
	s.key, s.from, s.running = turnKey, r.At, map[string]int{}
	switch {
	case r.Start != nil:
		s.turnID, s.Mode = turnID{r.Start.Session, r.Start.Client, r.Turn, r.Start.Seq}, r.Start.Settings.Mode
	case r.Turn != s.Number:
		// The turn's first record is lost.
		s.Number, s.Seq = r.Turn, r.At.UnixMicro()
	default:
		// The turn's first span may have been sent already, and a span is never changed.
		s.key = fmt.Sprint("resumed ", s.Offset)
	}
}

func (s *sessionReader) hold(child span) {
	child.key = cmp.Or(child.key, fmt.Sprint(s.Offset))
	s.held = append(s.held, s.adopt(child))
}

func (s *sessionReader) call(r *protocol.Record) {
	if r.Kind == protocol.RecordCallStart {
		s.running[r.Call.ID] = len(s.held)
		s.hold(callSpan(*r.Call, r.At, r.At))
	} else if i, started := s.running[r.Call.ID]; started {
		delete(s.running, r.Call.ID)
		s.held[i].until, s.held[i].failed = r.At, r.Call.Failed
	} else {
		s.hold(callSpan(*r.Call, r.At.Add(-time.Duration(r.Call.DurationMs)*time.Millisecond), r.At))
	}
}

// closeTurn sends the current turn's spans. end is nil if the turn was abandoned.
func (s *sessionReader) closeTurn(end *protocol.TurnEnd) error {
	turn := turnSpan(s.key, s.Mode, end, s.from, s.until)
	s.hold(turn)
	if end != nil {
		for _, cycle := range end.Receipt.Cycles {
			s.hold(cycleSpan(turn, cycle))
		}
	}
	spans := s.held
	s.key, s.held = "", nil
	return s.done(spans, s.cursor)
}

func (s *sessionReader) closeSession(at time.Time) error {
	// With no turn, nothing says whose session it was.
	if s.Session != "" {
		s.held = append(s.held, sessionSpan(s.turnID, s.Began, at))
	}
	s.Began = time.Time{}
	if s.key != "" {
		return s.closeTurn(nil)
	}
	spans := s.held
	s.held = nil
	return s.done(spans, s.cursor)
}
