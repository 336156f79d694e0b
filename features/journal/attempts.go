package journal

import (
	"os"
	"path/filepath"

	"proofmark/protocol"
)

// Attempts are kept apart from runs: they are many, and would push the runs that prove something out of RunWindow.
func (s *Store) attemptsPath(check string) string {
	return filepath.Join(s.dir, "attempts", fileName(check)+".jsonl")
}

// AddAttempt records a run that proves nothing.
func (s *Store) AddAttempt(run protocol.Run) error {
	run.V = protocol.FormatVersion
	return appendLine(s.attemptsPath(run.Check), run)
}

// Attempts returns a check's latest attempts, newest first.
func (s *Store) Attempts(check string) ([]protocol.Run, error) {
	var runs []protocol.Run
	err := readBack(s.attemptsPath(check), 0, func(run *protocol.Run) bool {
		if run != nil && run.Check == check && run.Attempt != nil {
			runs = append(runs, *run)
		}
		return len(runs) < RunWindow
	})
	return runs, err
}

// Attempt finds an attempt by its id.
func (s *Store) Attempt(id string) (found protocol.Run, ok bool) {
	files, _ := os.ReadDir(filepath.Join(s.dir, "attempts"))
	for _, file := range files {
		_ = readBack(filepath.Join(s.dir, "attempts", file.Name()), 0, func(run *protocol.Run) bool {
			// What cannot be read is not found.
			if run != nil && run.ID == id {
				found, ok = *run, true
			}
			return !ok
		})
	}
	return found, ok
}
