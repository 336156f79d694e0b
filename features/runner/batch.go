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

// Batch runs the checks that one turn needs. Facts are those of the turn before the runs.
type Batch struct {
	Runner
	Facts judge.Facts
	// Progress may be nil. It is called from several goroutines.
	Progress func(protocol.Progress)
	// Replay runs a scenario, which has no command, and fills in its run.
	Replay func(ctx context.Context, check protocol.Check, run *protocol.Run, log io.Writer)
}

// RunAll first runs, in order, the builds that other checks need. It then runs sub-projects in
// parallel, and the checks of each in sequence. Exclusive checks wait for each other. A check is
// skipped if a build that it needs did not pass.
func (b Batch) RunAll(ctx context.Context, todo []protocol.Check) error {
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
		run, err := b.Run(ctx, check)
		if run.Status != protocol.RunPassed {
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

// Run runs a check and records the run. If another Proofmark process has run it on the same files
// since the facts were gathered, it returns that run instead.
func (b Batch) Run(ctx context.Context, check protocol.Check) (protocol.Run, error) {
	b.report(protocol.Progress{Check: check})
	release, err := b.Store.LockCheck(ctx, check.ID)
	if err != nil {
		return protocol.Run{}, unlessCancelled(ctx, err)
	}
	defer release()
	if check.Exclusive {
		unlock, err := b.Store.Lock(ctx, "exclusive check")
		if err != nil {
			return protocol.Run{}, unlessCancelled(ctx, err)
		}
		defer unlock()
	}
	newest, err := b.Store.Runs(check.ID, 1)
	if err != nil {
		return protocol.Run{}, err
	}
	since := b.Checkpoint()
	now, err := b.Repo.Take(ctx)
	if err != nil {
		return protocol.Run{}, unlessCancelled(ctx, err)
	}
	known := b.Facts.Runs[check.ID]
	if len(newest) > 0 && (len(known) == 0 || known[0].ID != newest[0].ID) &&
		newest[0].Status != protocol.RunCancelled &&
		newest[0].Status != protocol.RunCouldNotRun && !newest[0].ByAgent &&
		b.Facts.Stale(check, newest[0], now.Fingerprint, b.Repo.Changes(newest[0].After, now.Fingerprint)).Fresh() {
		b.report(protocol.Progress{Check: check, Run: &newest[0], Reused: true})
		return newest[0], nil
	}

	run, err := b.runOnce(ctx, check, now.Fingerprint, since)
	// A run that changed source files is stale. Run it once more, since a generator or formatter
	// changes nothing the second time.
	finished := run.Status == protocol.RunPassed || run.Status == protocol.RunFailed
	if err == nil && finished && ctx.Err() == nil &&
		!b.Facts.Stale(check, run, run.After, b.Repo.Changes(run.After, run.After)).Fresh() {
		since = b.Checkpoint()
		if now, err = b.Repo.Take(ctx); err != nil {
			return run, unlessCancelled(ctx, err)
		}
		run, err = b.runOnce(ctx, check, now.Fingerprint, since)
	}
	if err == nil {
		b.report(protocol.Progress{Check: check, Run: &run})
	}
	return run, err
}

// unlessCancelled drops an error that only says that the caller gave up.
func unlessCancelled(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return nil
	}
	return err
}

func (b Batch) runOnce(
	ctx context.Context, check protocol.Check, before string, since Checkpoint,
) (protocol.Run, error) {
	run, err := b.NewRun(ctx, check, b.Facts.Turn.Session, before)
	if err != nil {
		return run, unlessCancelled(ctx, err)
	}
	log, err := b.CreateOutput(run.ID)
	if err != nil {
		return run, err
	}
	if check.Kind == protocol.KindScenario {
		b.Replay(ctx, check, &run, log)
	} else {
		b.runCommand(ctx, check, &run, log)
	}
	_ = log.Close() // The outcome was read from the stream, not from this file.

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), RecordGrace)
	defer cancel()
	err = b.Record(ctx, check, &run, "", since)
	return run, err
}
