package cycles

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"proofmark/features/snapshot"
	"proofmark/features/workspace"
	"proofmark/protocol"
)

const (
	// headStart is the most by which a file's time lags the clock. A driver waits that long before
	// it acts, so that an edit made after it began cannot be dated before the call arrived.
	headStart = 10 * time.Millisecond
	// coarseTimes is that lag on file systems that keep whole seconds.
	coarseTimes = 2 * time.Second
)

// Snapshotter takes the snapshots around drivers' calls. Calls that follow closely share them.
type Snapshotter struct {
	Workspace workspace.Workspace
	Repo      *snapshot.Repo

	taking sync.Mutex
	last   atomic.Pointer[timedSnapshot]
}

type timedSnapshot struct {
	protocol.Snapshot
	began time.Time
}

// Since returns a snapshot that was begun no earlier than the given moment.
func (s *Snapshotter) Since(ctx context.Context, moment time.Time) (protocol.Snapshot, error) {
	s.taking.Lock()
	defer s.taking.Unlock()
	if last := s.last.Load(); last != nil && !last.began.Before(moment) {
		return last.Snapshot, nil
	}
	began := time.Now()
	taken, err := s.Repo.Take(ctx)
	if err == nil {
		s.last.Store(&timedSnapshot{taken, began})
	}
	return taken, err
}

// Before returns a function that gives the fingerprint of the files when a call arrived, or "" if
// that cannot be known. The snapshot is taken while the driver works. For a read-only call, it is
// put off until the function is called.
func (s *Snapshotter) Before(ctx context.Context, came time.Time, acts bool) func() string {
	known := s.last.Load()
	fingerprint := sync.OnceValue(func() string {
		later, err := s.Since(ctx, came)
		if err != nil || known == nil {
			return later.Fingerprint
		}
		return s.rewind(known.Fingerprint, later.Fingerprint, came)
	})
	if known == nil {
		fingerprint()
	} else if acts {
		done := make(chan struct{})
		go func() {
			fingerprint()
			close(done)
		}()
		select {
		case <-done:
		case <-time.After(headStart):
		}
	}
	return fingerprint
}

// rewind undoes, in the later of two snapshots, the changes made since a moment between them.
func (s *Snapshotter) rewind(earlier, later string, moment time.Time) string {
	changes, err := s.Repo.Diff(earlier, later)
	if err != nil {
		// The earlier tree may have been pruned while the server sat idle.
		return ""
	}
	undone := map[string]protocol.Entry{}
	for _, change := range changes {
		at := s.Workspace.ChangedAt(change.Path)
		if at.Nanosecond() == 0 {
			at = at.Add(coarseTimes)
		}
		if !at.Before(moment) {
			undone[change.Path] = change.Old
		}
	}
	if len(undone) == 0 {
		return later
	}
	fingerprint, err := s.Repo.Overlay(later, undone)
	if err != nil {
		return ""
	}
	return fingerprint
}
