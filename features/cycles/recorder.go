package cycles

import (
	"context"
	"errors"
	"sync"
	"time"

	"proofmark/features/journal"
	"proofmark/protocol"
)

// recordLimit bounds the snapshots and the write that follow a call.
const recordLimit = time.Minute

// Recorder adds fingerprints to each call's evidence and writes it in the background, in the order
// of the calls. It is safe for concurrent use.
type Recorder struct {
	snapshots *Snapshotter
	store     *journal.Store
	dates     StartSnapshots

	mu sync.Mutex
	// recorded is closed when the latest call is on record; each waits for the one before.
	recorded chan struct{}
	// lost is why a call could not be recorded, until Record has returned it.
	lost error
}

// NewRecorder returns a Recorder that has nothing to write yet.
func NewRecorder(snapshots *Snapshotter, store *journal.Store) *Recorder {
	r := &Recorder{snapshots: snapshots, store: store, dates: StartSnapshots{}, recorded: make(chan struct{})}
	close(r.recorded)
	return r
}

// Record marks a call's evidence as pending, and later passes it to write with the snapshot after
// the call. It returns any error from recording an earlier call.
func (r *Recorder) Record(
	ctx context.Context, made CallResult, before func() string,
	write func(context.Context, protocol.Snapshot, protocol.Record) error,
) (lost error) {
	ended := time.Now()
	announced, err := r.store.BeginRecord(ctx)
	if err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	previous, done := r.recorded, make(chan struct{})
	lost, r.lost, r.recorded = r.lost, nil, done
	go func() {
		defer close(done)
		defer announced()
		<-previous
		ctx, cancel := context.WithTimeout(ctx, recordLimit)
		defer cancel()
		// Without a snapshot the call is recorded all the same, as one that is never fresh.
		after, snapshotErr := r.snapshots.Since(ctx, ended)
		evidence := made.Evidence
		evidence.Before, evidence.After = r.dates.Of(made, before()), after.Fingerprint
		evidence.Ran = r.dates.Lines(made, evidence.Before)
		if err := errors.Join(snapshotErr,
			write(ctx, after, protocol.Record{Kind: protocol.RecordEvidence, Evidence: &evidence})); err != nil {
			r.mu.Lock()
			r.lost = err
			r.mu.Unlock()
		}
	}()
	return lost
}

// Wait returns once every call so far is on record.
func (r *Recorder) Wait() {
	r.mu.Lock()
	recorded := r.recorded
	r.mu.Unlock()
	<-recorded
}
