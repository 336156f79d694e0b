package engine

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/sourcegraph/conc/pool"

	"proofmark/features/checks"
	"proofmark/features/journal"
	"proofmark/features/judge"
	"proofmark/features/secrets"
	"proofmark/protocol"
)

// recordGrace is how long recording a run may take once its caller has given up.
const recordGrace = 10 * time.Second

// runner runs checks for one turn's facts.
type runner struct {
	*Engine
	facts judge.Facts
	// progress may be nil. It is called from several goroutines.
	progress func(protocol.Progress)
	// forAgent marks a replay that no person asked for.
	forAgent bool
}

// runAll runs checks by id: first, in order, the builds that others need; then
// sub-projects in parallel, each one's checks in sequence; then scenarios.
func (r runner) runAll(ctx context.Context, ids []string) error {
	var todo, scenarios []protocol.Check
	needed := map[string]bool{}
	for _, id := range ids {
		check := r.facts.Checks[slices.IndexFunc(r.facts.Checks, func(c protocol.Check) bool { return c.ID == id })]
		if check.Kind == protocol.KindScenario {
			scenarios = append(scenarios, check)
			continue
		}
		todo = append(todo, check)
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
		done, err := r.runShared(ctx, check)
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
	workers := pool.New().WithMaxGoroutines(max(1, r.facts.Turn.Settings.Parallel)).WithErrors().WithFirstError()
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
	if err := workers.Wait(); err != nil {
		return err
	}
	return r.replayAll(ctx, scenarios)
}

func (r runner) report(progress protocol.Progress) {
	if r.progress != nil {
		r.progress(progress)
	}
}

// runShared runs a check, unless another door has run it on the same files
// since the facts were gathered.
func (r runner) runShared(ctx context.Context, check protocol.Check) (protocol.Run, error) {
	r.report(protocol.Progress{Check: check})
	release, err := r.store.Occupy(ctx, check.ID)
	if err != nil {
		return protocol.Run{}, unlessCancelled(ctx, err)
	}
	defer release()
	newest, err := r.store.Runs(check.ID, 1)
	if err != nil {
		return protocol.Run{}, err
	}
	since := r.mark()
	now, err := r.repo.Take(ctx)
	if err != nil {
		return protocol.Run{}, unlessCancelled(ctx, err)
	}
	known := r.facts.Runs[check.ID]
	if len(newest) > 0 && (len(known) == 0 || known[0].ID != newest[0].ID) && newest[0].Status != protocol.RunCancelled &&
		!newest[0].ByAgent && r.facts.Stale(check, newest[0], now.Fingerprint, r.repo.Changes(newest[0].After, now.Fingerprint)).Fresh() {
		r.report(protocol.Progress{Check: check, Run: &newest[0], Reused: true})
		return newest[0], nil
	}

	done, err := r.runOnce(ctx, check, now.Fingerprint, since)
	// Generators and formatters settle, so a run that changed its own files gets one more.
	finished := done.Status == protocol.RunPassed || done.Status == protocol.RunFailed
	if err == nil && finished && ctx.Err() == nil && !r.facts.Stale(check, done, done.After, r.repo.Changes(done.After, done.After)).Fresh() {
		since = r.mark()
		if now, err = r.repo.Take(ctx); err != nil {
			return done, unlessCancelled(ctx, err)
		}
		done, err = r.runOnce(ctx, check, now.Fingerprint, since)
	}
	if err == nil {
		r.report(protocol.Progress{Check: check, Run: &done})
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

func (r runner) runOnce(ctx context.Context, check protocol.Check, before string, since marks) (protocol.Run, error) {
	done, err := r.newRun(ctx, check, r.facts.Turn.Session, before)
	if err != nil {
		return done, unlessCancelled(ctx, err)
	}
	log, err := r.store.CreateOutput(done.ID)
	if err != nil {
		return done, err
	}
	if check.Kind == protocol.KindScenario {
		r.replay(ctx, check, &done, log)
	} else {
		done.Outcome = r.execute(ctx, checks.Prepare(r.ws.Root, check, r.repo.FS(before), before), done.ID, before, log)
	}
	_ = log.Close() // the outcome was read from the stream, not from this file

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), recordGrace)
	defer cancel()
	err = r.recordRun(ctx, check, &done, "", since)
	return done, err
}

// recordRun finishes a run and records it, even if the files after it are
// unknown. A pass is then stale; a failure stands against the files on which
// it began, or an earlier pass on them would.
func (e *Engine) recordRun(ctx context.Context, check protocol.Check, done *protocol.Run, agentOutput string, since marks) error {
	err := e.finishRun(ctx, check, done, agentOutput, since)
	if err != nil && done.Status != protocol.RunPassed {
		done.After = done.Before
	}
	return errors.Join(err, e.addRun(*done))
}

// addRun records a run, less the secrets that the settings put into its command.
func (e *Engine) addRun(done protocol.Run) error {
	settings, _ := e.Settings() // broken settings have put none anywhere
	done.Command, done.Outcome = secrets.Conceal(done.Command, settings.Secrets), secrets.Conceal(done.Outcome, settings.Secrets)
	return e.store.AddRun(done)
}

func (e *Engine) newRun(ctx context.Context, check protocol.Check, session, before string) (protocol.Run, error) {
	seq, err := e.store.Tick(ctx)
	return protocol.Run{
		ID: journal.NewRunID(), Seq: seq, StartedAt: time.Now(), Session: session, Before: before,
		Check: check.ID, Kind: check.Kind, Command: check.Command, Cwd: check.Cwd, Definition: check.Definition, TimeoutMs: check.TimeoutMs,
	}, err
}

// marks say how far the journal of claims and HEAD's log had come at a run's start.
type marks struct {
	claims int64
	reflog string
}

// mark is called before the snapshot on which a run starts, so that nothing falls between them.
func (e *Engine) mark() marks { return marks{e.store.ClaimsMark(), e.repo.Mark()} }

// finishRun takes the snapshot after a run, and works out what changed during it.
func (e *Engine) finishRun(ctx context.Context, check protocol.Check, done *protocol.Run, agentOutput string, since marks) error {
	after, err := e.repo.Take(ctx)
	if err != nil {
		return err
	}
	if done.Status == protocol.RunPassed && done.Doubt == "" {
		done.Doubt = checks.Doubt(e.ws.Root, check, e.repo.FS(after.Fingerprint), done.Outcome, agentOutput)
	}
	during, err := e.store.Claims(since.claims)
	if err != nil {
		return err
	}
	claimed := map[string]bool{}
	for _, claim := range during {
		claimed[claim.Path] = true
	}
	changes, err := e.repo.Diff(done.Before, after.Fingerprint)
	if err != nil {
		return err
	}
	if len(changes) > 0 {
		untracked, err := e.repo.Untracked(ctx, pathsOf(changes))
		if err != nil {
			return err
		}
		done.ByProducts, done.Disturbed = judge.SplitWrites(changes, setOf(untracked), claimed)
	}

	// Two snapshots cannot show an edit that was undone between them. A file's
	// time alone would blame every generator that writes the same text again.
	shuffled, err := e.repo.Shuffled(since.reflog, after.Fingerprint)
	if err != nil {
		return err
	}
	changed := setOf(pathsOf(changes))
	for _, path := range sorted(setOf(slices.Concat(shuffled, sorted(claimed)))) {
		if !changed[path] && e.ws.ChangedAt(path).After(done.StartedAt) {
			done.Disturbed = append(done.Disturbed, path)
		}
	}
	done.After = after.Fingerprint
	return nil
}
