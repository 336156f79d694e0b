package runner

import (
	"context"
	"io"
	"slices"
	"sync"

	"github.com/sourcegraph/conc/pool"

	"proofmark/features/judge"
	"proofmark/protocol"
)

// Batch runs checks for one turn's facts.
type Batch struct {
	Runner
	Facts judge.Facts
	// Progress may be nil. It is called from several goroutines.
	Progress func(protocol.Progress)
	// Replay fills in the run of a scenario, which no command makes.
	Replay func(ctx context.Context, check protocol.Check, done *protocol.Run, log io.Writer)
}

// All runs checks: first, in order, the builds that others need; then
// sub-projects in parallel, each one's checks in sequence.
func (b Batch) All(ctx context.Context, todo []protocol.Check) error {
	needed := map[string]bool{}
	for _, check := range todo {
		for _, build := range check.After {
			needed[build] = true
		}
	}
	var broken sync.Map
	one := func(check protocol.Check) error {
		blocked := slices.ContainsFunc(check.After, func(id string) bool {
			_, failed := broken.Load(id)
			return failed
		})
		if blocked || ctx.Err() != nil {
			broken.Store(check.ID, true)
			return nil
		}
		done, err := b.One(ctx, check)
		if done.Status != protocol.RunPassed {
			broken.Store(check.ID, true)
		}
		return err
	}

	var folders []string
	inFolder := map[string][]protocol.Check{}
	for _, check := range todo {
		if needed[check.ID] {
			if err := one(check); err != nil {
				return err
			}
			continue
		}
		if inFolder[check.Cwd] == nil {
			folders = append(folders, check.Cwd)
		}
		inFolder[check.Cwd] = append(inFolder[check.Cwd], check)
	}
	workers := pool.New().WithMaxGoroutines(max(1, b.Facts.Turn.Settings.Parallel)).WithErrors().WithFirstError()
	for _, folder := range folders {
		workers.Go(func() error {
			for _, check := range inFolder[folder] {
				if err := one(check); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return workers.Wait()
}

func (b Batch) report(progress protocol.Progress) {
	if b.Progress != nil {
		b.Progress(progress)
	}
}

// One runs a check, unless another door has run it on the same files
// since the facts were gathered.
func (b Batch) One(ctx context.Context, check protocol.Check) (protocol.Run, error) {
	b.report(protocol.Progress{Check: check})
	release, err := b.Store.Occupy(ctx, check.ID)
	if err != nil {
		return protocol.Run{}, unlessCancelled(ctx, err)
	}
	defer release()
	newest, err := b.Store.Runs(check.ID, 1)
	if err != nil {
		return protocol.Run{}, err
	}
	since := b.Mark()
	now, err := b.Repo.Take(ctx)
	if err != nil {
		return protocol.Run{}, unlessCancelled(ctx, err)
	}
	known := b.Facts.Runs[check.ID]
	if len(newest) > 0 && (len(known) == 0 || known[0].ID != newest[0].ID) && newest[0].Status != protocol.RunCancelled &&
		newest[0].Status != protocol.RunCouldNotRun && !newest[0].ByAgent &&
		b.Facts.Stale(check, newest[0], now.Fingerprint, b.Repo.Changes(newest[0].After, now.Fingerprint)).Fresh() {
		b.report(protocol.Progress{Check: check, Run: &newest[0], Reused: true})
		return newest[0], nil
	}

	done, err := b.runOnce(ctx, check, now.Fingerprint, since)
	// Generators and formatters settle, so a run that changed its own files gets one more.
	finished := done.Status == protocol.RunPassed || done.Status == protocol.RunFailed
	if err == nil && finished && ctx.Err() == nil && !b.Facts.Stale(check, done, done.After, b.Repo.Changes(done.After, done.After)).Fresh() {
		since = b.Mark()
		if now, err = b.Repo.Take(ctx); err != nil {
			return done, unlessCancelled(ctx, err)
		}
		done, err = b.runOnce(ctx, check, now.Fingerprint, since)
	}
	if err == nil {
		b.report(protocol.Progress{Check: check, Run: &done})
	}
	return done, err
}

// unlessCancelled drops an error that only says that the caller gave up.
func unlessCancelled(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return nil
	}
	return err
}

func (b Batch) runOnce(ctx context.Context, check protocol.Check, before string, since Marks) (protocol.Run, error) {
	done, err := b.Begin(ctx, check, b.Facts.Turn.Session, before)
	if err != nil {
		return done, unlessCancelled(ctx, err)
	}
	log, err := b.CreateOutput(done.ID)
	if err != nil {
		return done, err
	}
	if check.Kind == protocol.KindScenario {
		b.Replay(ctx, check, &done, log)
	} else {
		b.command(ctx, check, &done, log)
	}
	_ = log.Close() // the outcome was read from the stream, not from this file

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), RecordGrace)
	defer cancel()
	err = b.Record(ctx, check, &done, "", since)
	return done, err
}
