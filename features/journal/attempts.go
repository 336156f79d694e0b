package journal

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"proofmark/features/workspace"
	"proofmark/protocol"
)

// Attempts are kept apart from runs: they are many, and would push the runs that prove something out of RunWindow.
func (s *Store) attemptsPath(check string) string {
	return filepath.Join(s.dir, "attempts", fileName(check)+".jsonl")
}

// AddAttempt records a run that proves nothing.
func (s *Store) AddAttempt(run protocol.Run) error {
	run.V = protocol.FormatVersion
	unlock, err := s.lockAttempts(run.Check)
	if err != nil {
		return err
	}
	defer unlock()
	return appendLine(s.attemptsPath(run.Check), run)
}

// lockAttempts keeps an attempt from being added to a file that pruning is about to replace.
func (s *Store) lockAttempts(check string) (unlock func(), err error) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	return s.Lock(ctx, "attempts "+check)
}

// PruneAttempts keeps only those of each check's attempts that a judgement looks at.
func (s *Store) PruneAttempts() (err error) {
	for _, f := range filesIn(filepath.Join(s.dir, "attempts")) {
		var check string
		count := 0
		err = errors.Join(err, readBack(f.path, 0, func(run *protocol.Run) bool {
			if run != nil {
				check, count = run.Check, count+1
			}
			return count <= RunWindow
		}))
		if count > RunWindow {
			err = errors.Join(err, s.keepLatestAttempts(check))
		}
	}
	return err
}

func (s *Store) keepLatestAttempts(check string) error {
	unlock, err := s.lockAttempts(check)
	if err != nil {
		return err
	}
	defer unlock()
	// The lines are kept as they are, with any fields that a later release has added.
	var lines [][]byte
	if err := readBack(s.attemptsPath(check), 0, func(line *json.RawMessage) bool {
		if line != nil {
			lines = append(lines, append(*line, '\n'))
		}
		return len(lines) < RunWindow
	}); err != nil {
		return err
	}
	slices.Reverse(lines)
	return workspace.WriteFile(s.attemptsPath(check), slices.Concat(lines...), 0o600)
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
