package engine

import (
	"context"
	"errors"
	"os"
	"time"

	"proofmark/features/collector"
	"proofmark/features/journal"
	"proofmark/features/trials"
	"proofmark/features/workspace"
	"proofmark/protocol"
)

// backgroundLimit bounds an upkeep that nobody waits for.
const backgroundLimit = 2 * time.Minute

// UpkeepDue reports whether there is something to export or to prune. It is cheap.
func (e *Engine) UpkeepDue() bool {
	if _, err := os.Stat(e.ws.State); err != nil {
		return false
	}
	to, _ := e.destination() // doctor and `upkeep` report a fault in it
	return to.On() || e.store.PruneDue()
}

func (h *hookHandler) upkeepDue() (roots []string) {
	for _, e := range h.hereAndOpen() {
		if e.UpkeepDue() {
			roots = append(roots, e.ws.Root)
		}
	}
	return roots
}

// Upkeep exports this workspace's records, then prunes the state of every workspace. In the
// background it prunes only what is due, and returns at once if another upkeep is waiting for the
// lock, since that one will see the same records.
func (e *Engine) Upkeep(ctx context.Context, version string, background bool) (done protocol.Upkeep, err error) {
	if err := e.ws.Prepare(); err != nil {
		return done, err
	}
	leaveQueue := func() {}
	if background {
		var first bool
		if leaveQueue, first = e.store.TryLock("upkeep queue"); !first {
			return done, nil
		}
	}
	unlock, err := e.store.Lock(ctx, "upkeep")
	if leaveQueue(); err != nil {
		return done, err
	}
	defer unlock()
	if background {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, backgroundLimit)
		defer cancel()
	}

	to, err := e.destination()
	if to.On() {
		done.Exported = new(protocol.Exported)
		if *done.Exported, err = e.source(version).Export(ctx, to); err != nil {
			to = collector.Destination{} // the other workspaces would fare no better
		}
	}
	if background && !e.store.PruneDue() {
		return done, err
	}
	return done, errors.Join(err, e.prune(&done), e.upkeepOthers(ctx, to, version, background, &done))
}

func (e *Engine) prune(done *protocol.Upkeep) error {
	before := e.store.Size(".")
	if err := errors.Join(e.store.MarkPruned(), e.store.PruneOutput(), e.store.PruneAttempts()); err != nil {
		// Prune objects anyway: the error may come from a full disk, which is when pruning matters
		// most.
		return errors.Join(err, e.pruneObjects())
	}
	err := errors.Join(e.pruneObjects(), trials.Prune(e.runner()))
	done.FreedBytes += max(0, before-e.store.Size("."))
	return err
}

func (e *Engine) pruneObjects() error {
	keep, olderThan, err := e.store.Needed()
	if err != nil {
		return err
	}
	return errors.Join(e.repo.Prune(keep, olderThan), e.repo.Trim(journal.ObjectBytes))
}

// allEngines returns an engine for every workspace that has state, even if its folder is gone.
func (e *Engine) allEngines() ([]*Engine, error) {
	all, err := workspace.Known()
	engines := make([]*Engine, len(all))
	for i, ws := range all {
		engines[i] = newEngine(ws, e.deps)
	}
	return engines, err
}

// upkeepOthers exports and prunes the other workspaces, in which no hook may ever fire again.
func (e *Engine) upkeepOthers(
	ctx context.Context, to collector.Destination, version string, onlyDue bool, done *protocol.Upkeep,
) error {
	stateDir, err := workspace.StateDir()
	if err != nil {
		return err
	}
	journal.PruneMarks(stateDir)
	others, err := e.allEngines()
	for _, other := range others {
		if other.ws.State != e.ws.State && ctx.Err() == nil && (!onlyDue || other.store.PruneDue()) {
			err = errors.Join(err, other.upkeepInactive(ctx, to, version, done))
		}
	}
	return err
}

// upkeepInactive is the upkeep of a workspace that this process was not started for. It exports
// only to where that workspace's last export went.
func (e *Engine) upkeepInactive(
	ctx context.Context, to collector.Destination, version string, done *protocol.Upkeep,
) error {
	unlock, free := e.store.TryLock("upkeep")
	if !free {
		return nil
	}
	var err error
	source := e.source(version)
	if own, _ := e.destination(); source.SendsTo(to) && source.HasUnsent() && (e.ws.Vanished() || source.SendsTo(own)) {
		var sent protocol.Exported
		sent, err = source.Export(ctx, to)
		done.Exported.Spans, done.Exported.Rejected =
			done.Exported.Spans+sent.Spans, done.Exported.Rejected+sent.Rejected
	}
	err = errors.Join(err, e.prune(done))
	unlock()

	last, unknown := e.store.LastRecord()
	if unknown != nil || !e.ws.Vanished() || time.Since(last) < journal.VanishedAge || source.HasUnsent() {
		return err
	}
	done.FreedBytes, done.Removed = done.FreedBytes+e.store.Size("."), done.Removed+1
	return errors.Join(err, e.ws.Forget())
}
