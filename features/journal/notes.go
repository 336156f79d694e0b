package journal

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"proofmark/protocol"
)

// Note is a small fact about a session that no workspace's journal can hold.
type Note string

// The notes.
const (
	// Parents lists the sessions that a sub-agent's events belong to.
	Parents Note = "parents"
	// ShellLeft holds the call that took the session's shell out of its first folder.
	ShellLeft Note = "shell-left"
)

// Set stores a note, and removes it if there are no values.
func (p SessionIndex) Set(note Note, values ...string) error {
	path := filepath.Join(p.dir, "events", string(note))
	if len(values) == 0 {
		_ = os.Remove(path) // there is seldom one
		return nil
	}
	return writeFile(path, strings.Join(values, "\x00"))
}

// Get returns what Set stored, or nil.
func (p SessionIndex) Get(note Note) []string {
	text, _ := os.ReadFile(filepath.Join(p.dir, "events", string(note)))
	if len(text) == 0 {
		return nil
	}
	return strings.Split(string(text), "\x00")
}

// OpenRoots lists the workspaces in which any session has an open turn.
func OpenRoots(stateDir string) []string {
	dir := filepath.Join(stateDir, "presence")
	sessions, _ := os.ReadDir(dir)
	var roots []string
	for _, session := range sessions {
		roots = append(roots, SessionIndex{dir: filepath.Join(dir, session.Name())}.Roots()...)
	}
	slices.Sort(roots)
	return slices.Compact(roots)
}

// OpenTurns returns the open turns of the recent sessions, the most recently active first.
func (s *Store) OpenTurns() ([]protocol.Turn, error) {
	sessions, _, err := s.recent(activeAmong)
	if err != nil {
		return nil, err
	}
	sortByActivity(sessions)
	var turns []protocol.Turn
	for _, session := range sessions {
		if last, err := session.Last(); err != nil || !last.Open {
			continue
		}
		if turn, err := session.Latest(); err == nil && turn.Number > 0 {
			turns = append(turns, turn)
		}
	}
	return turns, nil
}
