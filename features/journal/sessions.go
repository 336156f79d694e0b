package journal

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"proofmark/protocol"
)

// Session is one session's journal.
type Session struct {
	store *Store
	path  string
}

// Session returns the journal of the session with this id.
func (s *Store) Session(id string) Session {
	return Session{s, filepath.Join(s.dir, "sessions", fileName(id)+".jsonl")}
}

// Sessions lists the workspace's sessions, the most recently active first.
func (s *Store) Sessions() ([]Session, error) {
	dir := filepath.Join(s.dir, "sessions")
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var sessions []Session
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), ".jsonl") {
			sessions = append(sessions, Session{s, filepath.Join(dir, entry.Name())})
		}
	}
	sortByActivity(sessions)
	return sessions, nil
}

// UpdatedAt is when the session last recorded something.
func (s Session) UpdatedAt() time.Time {
	info, err := os.Stat(s.path)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// Empty reports whether the session has recorded nothing, readable or not.
func (s Session) Empty() bool {
	info, err := os.Stat(s.path)
	return err != nil || info.Size() == 0
}

// Last returns the newest readable record, or the zero Record.
func (s Session) Last() (last protocol.Record, err error) {
	err = readBack(s.path, 0, func(r *protocol.Record) bool {
		if r != nil {
			last = *r
		}
		return r == nil
	})
	return last, err
}

// Update appends the records that next returns for the session's last one,
// with no other process's update in between. It numbers and dates them.
func (s Session) Update(ctx context.Context, next func(last protocol.Record) ([]protocol.Record, error)) error {
	unlock, err := s.store.Lock(ctx, "session "+filepath.Base(s.path))
	if err != nil {
		return err
	}
	defer unlock()
	last, err := s.Last()
	if err != nil {
		return err
	}
	records, err := next(last)
	if err != nil {
		return err
	}
	for _, r := range records {
		r.V, r.Turn, r.Open = protocol.FormatVersion, last.Turn, last.Open
		if r.At.IsZero() {
			r.At = time.Now()
		}
		switch r.Kind {
		case protocol.RecordTurnStart:
			r.Turn, r.Open = last.Turn+1, true
			if err := s.noteTurn(); err != nil {
				return err
			}
		case protocol.RecordResume:
			r.Open = true
		case protocol.RecordTurnEnd:
			r.Open = false
		}
		if err := appendOrMarkDamaged(s.path, r); err != nil {
			return err
		}
		last = r
	}
	return nil
}

// Append adds records whatever the last one is.
func (s Session) Append(ctx context.Context, records ...protocol.Record) error {
	return s.Update(ctx, func(protocol.Record) ([]protocol.Record, error) { return records, nil })
}

// recentCalls is how far back the start of a call is looked for.
const recentCalls = 512

// Started returns the start of a recent call of the open turn, or nil.
func (s Session) Started(id string) (*protocol.Record, error) {
	var found *protocol.Record
	seen := 0
	err := readBack(s.path, 0, func(r *protocol.Record) bool {
		seen++
		if r == nil {
			return true
		}
		if r.Call != nil && r.Call.ID == id {
			if r.Kind == protocol.RecordCallStart {
				found = r
			}
			return false
		}
		return seen < recentCalls && r.Kind != protocol.RecordTurnStart
	})
	return found, err
}

// Turns gives visit the session's turns, newest first, until it returns false.
// A turn whose first record is lost is left out.
func (s Session) Turns(visit func(protocol.Turn) bool) error {
	var records []*protocol.Record
	return readBack(s.path, 0, func(r *protocol.Record) bool {
		records = append(records, r)
		if r == nil || r.Kind != protocol.RecordTurnStart || r.Start == nil {
			return true
		}
		slices.Reverse(records)
		turn := fold(records)
		records = nil
		return visit(turn)
	})
}

// Latest returns the session's last turn. Its Number is 0 if there is none.
func (s Session) Latest() (latest protocol.Turn, err error) {
	err = s.Turns(func(turn protocol.Turn) bool {
		latest = turn
		return false
	})
	return latest, err
}
