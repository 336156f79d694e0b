package engine

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"proofmark/protocol"
)

const (
	// headStart is the most by which a file's time lags the clock. A snapshot gets
	// that long before a driver acts, so that an edit made after the driver began
	// cannot carry a time from before the call came.
	headStart = 10 * time.Millisecond
	// coarseTimes is that lag on file systems that keep whole seconds.
	coarseTimes = 2 * time.Second
)

// camera takes the snapshots around drivers' calls. Calls that follow closely share them.
type camera struct {
	*Engine
	taking sync.Mutex
	last   atomic.Pointer[shot]
}

type shot struct {
	protocol.Snapshot
	began time.Time
}

// since returns a snapshot that was begun no earlier than the given moment.
func (c *camera) since(ctx context.Context, moment time.Time) (protocol.Snapshot, error) {
	c.taking.Lock()
	defer c.taking.Unlock()
	if last := c.last.Load(); last != nil && !last.began.Before(moment) {
		return last.Snapshot, nil
	}
	began := time.Now()
	snapshot, err := c.repo.Take(ctx)
	if err == nil {
		c.last.Store(&shot{snapshot, began})
	}
	return snapshot, err
}

// before returns a function that gives the fingerprint of the files as they
// were when a call came, or "" if that cannot be known. The snapshot is taken
// while the driver works; for a call that only looks, not until it is asked for.
func (c *camera) before(ctx context.Context, came time.Time, acts bool) func() string {
	known := c.last.Load()
	fingerprint := sync.OnceValue(func() string {
		later, err := c.since(ctx, came)
		if err != nil || known == nil {
			return later.Fingerprint
		}
		return c.rewind(known.Fingerprint, later.Fingerprint, came)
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
func (c *camera) rewind(earlier, later string, moment time.Time) string {
	changes, err := c.repo.Diff(earlier, later)
	if err != nil {
		// The earlier tree may have been pruned while the server sat idle.
		return ""
	}
	undone := map[string]protocol.Entry{}
	for _, change := range changes {
		at := c.ws.ChangedAt(change.Path)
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
	fingerprint, err := c.repo.Overlay(later, undone)
	if err != nil {
		return ""
	}
	return fingerprint
}
