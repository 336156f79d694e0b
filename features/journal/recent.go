package journal

import (
	"cmp"
	"path/filepath"
	"slices"
	"time"

	"proofmark/protocol"
)

// activeAmong is how many of the latest turns the active session is sought among.
const activeAmong = 256

// turnEntry is a line in the workspace's list of turns, which is in the order of their starts. With
// it, readers need not open every session or trust the clock.
type turnEntry struct {
	V       int    `json:"v"`
	Journal string `json:"journal"`
}

func (s *Store) turnsPath() string { return filepath.Join(s.dir, "turns.jsonl") }

// noteTurn lists a turn before it is recorded, so that none is left out.
func (s Session) noteTurn() error {
	if s == s.store.Sessionless() {
		return nil
	}
	return appendLine(s.store.turnsPath(), turnEntry{protocol.FormatVersion, filepath.Base(s.path)})
}

// recent returns the sessions of the latest turns, and how many of them each has.
func (s *Store) recent(turns int) (sessions []Session, counts map[Session]int, err error) {
	counts = map[Session]int{}
	err = readBack(s.turnsPath(), 0, func(turn *turnEntry) bool {
		if turn == nil || turn.Journal == "" {
			return true
		}
		session := Session{s, filepath.Join(s.dir, "sessions", filepath.Base(turn.Journal))}
		if counts[session]++; counts[session] == 1 {
			sessions = append(sessions, session)
		}
		turns--
		return turns > 0
	})
	return sessions, counts, err
}

// RecentTurns returns the workspace's latest turns, of any session, newest first.
func (s *Store) RecentTurns(limit int) ([]protocol.Turn, error) {
	// A process may have died between listing a turn and recording it.
	const spare = 4
	sessions, counts, err := s.recent(limit + spare)
	if err != nil {
		return nil, err
	}
	var turns []protocol.Turn
	for _, session := range sessions {
		err := session.Turns(func(turn protocol.Turn) bool {
			turns = append(turns, turn)
			counts[session]--
			return counts[session] > 0
		})
		if err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(turns, func(a, b protocol.Turn) int { return cmp.Compare(b.Seq, a.Seq) })
	return turns[:min(len(turns), limit)], nil
}

// Active returns the latest turn of the most recently active session. Its
// Number is 0 if there is none.
func (s *Store) Active() (protocol.Turn, error) {
	sessions, _, err := s.recent(activeAmong)
	if err != nil || len(sessions) == 0 {
		return protocol.Turn{}, err
	}
	sortByActivity(sessions)
	return sessions[0].Latest()
}

// sortByActivity puts the most recently active session first. One dated in the future goes last,
// since it was active before the clock was set back.
func sortByActivity(sessions []Session) {
	age := map[Session]time.Duration{}
	now := time.Now().Add(time.Minute) // a file server's clock may be a little ahead
	for _, session := range sessions {
		const century = 100 * 365 * 24 * time.Hour
		if age[session] = now.Sub(session.UpdatedAt()); age[session] < 0 {
			age[session] += century
		}
	}
	slices.SortStableFunc(sessions, func(a, b Session) int { return cmp.Compare(age[a], age[b]) })
}
