package journal

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"proofmark/protocol"
)

// RunWindow is how many of a check's latest runs a judgement looks at.
const RunWindow = 64

// NewRunID returns a short id that is easy to type.
func NewRunID() string {
	return "r" + strings.ToLower(rand.Text()[:9])
}

func (s *Store) checkPath(check string) string {
	return filepath.Join(s.dir, "checks", fileName(check)+".jsonl")
}

// AddRun records a run.
func (s *Store) AddRun(run protocol.Run) error {
	run.V = protocol.FormatVersion
	// A run is recorded even when its caller has given up, and this lock is held for one write.
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	unlock, err := s.Lock(ctx, "runs "+run.Check)
	if err != nil {
		return err
	}
	defer unlock()
	return appendOrMarkDamaged(s.checkPath(run.Check), run)
}

// Runs returns up to limit of a check's latest runs, newest first. A line that
// cannot be read may have been a failure, so the passes before it come back
// with a doubt.
func (s *Store) Runs(check string, limit int) ([]protocol.Run, error) {
	var runs []protocol.Run
	damaged := false
	err := readBack(s.checkPath(check), 0, func(run *protocol.Run) bool {
		if run == nil || run.Check != check {
			damaged = true
			return true
		}
		if damaged && run.Status == protocol.RunPassed {
			run.Doubt = "a later record of it is damaged; run it again"
		}
		runs = append(runs, *run)
		return len(runs) < limit
	})
	return runs, err
}

// AllRuns gives visit every run on record, check by check and newest first,
// until it returns false.
func (s *Store) AllRuns(visit func(protocol.Run) bool) error {
	dir := filepath.Join(s.dir, "checks")
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	more := true
	for _, entry := range entries {
		err := readBack(filepath.Join(dir, entry.Name()), 0, func(run *protocol.Run) bool {
			more = run == nil || visit(*run)
			return more
		})
		if err != nil || !more {
			return err
		}
	}
	return nil
}

// OutputPath is where a run's output is saved.
func (s *Store) OutputPath(run string) string {
	return filepath.Join(s.dir, "output", filepath.Base(run)+".log")
}

// CreateOutput opens the file for a run's output.
func (s *Store) CreateOutput(run string) (*os.File, error) {
	path := s.OutputPath(run)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, cannotWrite(err)
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	return f, cannotWrite(err)
}

// LockCheck waits until no other process runs the check, and shows it as running
// until release is called or this process ends.
func (s *Store) LockCheck(ctx context.Context, check string) (release func(), err error) {
	unlock, err := s.Lock(ctx, "check "+check)
	if err != nil {
		return nil, err
	}
	marker := filepath.Join(s.dir, "running", fileName(check))
	if err := writeFile(marker, check); err != nil {
		unlock()
		return nil, fmt.Errorf("%s: %w", check, err)
	}
	return func() {
		_ = os.Remove(marker)
		unlock()
	}, nil
}

// Running lists the checks that some process is running now.
func (s *Store) Running() []string {
	dir := filepath.Join(s.dir, "running")
	entries, _ := os.ReadDir(dir)
	var checks []string
	for _, entry := range entries {
		marker := filepath.Join(dir, entry.Name())
		check, err := os.ReadFile(marker)
		if err != nil || len(check) == 0 {
			continue
		}
		// A marker whose lock is free was left by a process that died.
		if unlock, free := s.TryLock("check " + string(check)); free {
			_ = os.Remove(marker)
			unlock()
			continue
		}
		checks = append(checks, string(check))
	}
	return checks
}
