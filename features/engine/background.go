package engine

import (
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"proofmark/features/bug"
	"proofmark/features/journal"
	"proofmark/features/judge"
	"proofmark/protocol"
)

// pauseLimit is the longest that an agent's tool call waits for the background to stop.
const pauseLimit = 20 * time.Second

// stage is one kind of work that the background does for a turn. Stages run in the order of stages.
type stage struct {
	// due says at the stop whether the turn leaves such work. It must be cheap.
	due func(e *Engine, j judgedTurn) bool
	// run does the work until ctx ends. facts gathers the turn's facts again, and returns nil once
	// there is nothing to do.
	run func(e *Engine, ctx context.Context, facts func() (*judge.Facts, error)) error
}

// stages lists the background's work: the missing checks and their lines come first.
func stages() []stage {
	return []stage{
		{due: func(_ *Engine, j judgedTurn) bool {
			return len(judge.BackgroundChecks(j.facts, j.receipt, j.gaps, nil)) > 0
		}, run: (*Engine).settleChecks},
		{due: (*Engine).trialsDue, run: (*Engine).settleTrials},
	}
}

// queueForBackground queues a turn that has just ended if it leaves work for the background, and
// reports whether it did. It also restarts the background for turns that are still queued after a
// pause.
func (e *Engine) queueForBackground(ctx context.Context, j judgedTurn) bool {
	turn, background := j.facts.Turn, e.store.Background()
	if e.deps.Detach == nil || !judge.RunsInBackground(turn.Settings) {
		return false
	}
	var err error
	due := slices.ContainsFunc(stages(), func(s stage) bool { return s.due(e, j) })
	if due {
		err = background.Add(protocol.QueuedTurn{Session: turn.Session, Turn: turn.Number})
	}
	if err == nil && (due || len(background.Queue()) > 0) {
		err = background.Start(ctx, func() error { return e.deps.Detach(e.ws.Root) })
	}
	if err != nil {
		bug.Log("starting the background", err)
	}
	return due && err == nil
}

// pauseBackground stops the background before a tool call that may need its files, ports or
// database.
func (e *Engine) pauseBackground(ctx context.Context, kind protocol.ToolKind) error {
	if kind == protocol.ToolRead || kind == protocol.ToolProofmark {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, pauseLimit)
	defer cancel()
	return e.store.Background().Pause(ctx)
}

// isSettling reports whether the background is working on a turn. For the working tree, work on any
// turn counts.
func (g *factReader) isSettling(turn protocol.Turn) bool {
	return slices.ContainsFunc(g.settling(), func(u protocol.QueuedTurn) bool {
		return turn.Session == "" || turn.End != nil && u == protocol.QueuedTurn{
			Session: turn.Session, Turn: turn.Number,
		}
	})
}

// Settle is the main loop of the background process. It works through the queued turns until none
// is left or it is paused.
func (e *Engine) Settle(ctx context.Context) error {
	background := e.store.Background()
	// A stop that finds the lock held leaves its turn to this process, so check the queue again
	// after releasing the lock.
	for first := true; first || background.Wanted() && len(background.Queue()) > 0 && ctx.Err() == nil; first = false {
		if _, err := os.Stat(e.ws.State); err != nil || e.ws.Vanished() {
			return err
		}
		release, err := background.Hold(ctx)
		if err != nil {
			return err
		}
		err = e.settleQueue(ctx)
		if release(); err != nil {
			return err
		}
	}
	return nil
}

func (e *Engine) settleQueue(ctx context.Context) error {
	background := e.store.Background()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		for ctx.Err() == nil && background.Wanted() && !e.ws.Vanished() {
			time.Sleep(journal.BackgroundPoll)
		}
		cancel()
	}()
	for _, turn := range background.Queue() {
		for _, stage := range stages() {
			if ctx.Err() != nil || !background.Wanted() {
				return nil //nolint:nilerr // Making way is no fault.
			}
			// Remove a turn from the queue even after an error, or it would be retried for ever.
			if err := stage.run(e, ctx,
				func() (*judge.Facts, error) { return e.queuedTurnFacts(ctx, turn) }); err != nil && ctx.Err() == nil {
				bug.Log("checking in the background", err)
			}
		}
		if ctx.Err() == nil {
			if err := background.Done(turn); err != nil {
				return err
			}
		}
	}
	return nil
}

// queuedTurnFacts gathers the facts of a closed turn. It returns nil if the code on disk has
// changed since, or the settings no longer allow background work.
func (e *Engine) queuedTurnFacts(ctx context.Context, which protocol.QueuedTurn) (*judge.Facts, error) {
	settings, err := e.Settings()
	if err != nil || !judge.RunsInBackground(settings) {
		return nil, err
	}
	var turn protocol.Turn
	err = e.store.Session(which.Session).Turns(func(t protocol.Turn) bool {
		turn = t
		return t.Number > which.Turn
	})
	if err != nil || turn.Number != which.Turn || turn.End == nil {
		return nil, err
	}
	now, err := e.repo.Take(ctx)
	if err != nil {
		return nil, err
	}
	f, err := e.newFactReader(ctx).closedFacts(turn, settings)
	if err != nil || !f.FreshForCycle(now.Fingerprint, e.repo.Changes(now.Fingerprint, f.Fingerprint)) {
		return nil, err
	}
	return &f, nil
}

// settleChecks runs the checks that a turn's badge and line counts need, and stores the receipt
// that results. New failures are saved for the session's next prompt.
func (e *Engine) settleChecks(ctx context.Context, facts func() (*judge.Facts, error)) error {
	var tried []string
	for {
		f, err := facts()
		if f == nil {
			return err
		}
		receipt, gaps := e.Assess(*f)
		if next := judge.BackgroundChecks(*f, receipt, gaps, tried); len(next) > 0 {
			if err := e.runAll(ctx, *f, next, nil); err != nil || ctx.Err() != nil {
				return err
			}
			tried = append(tried, next...)
			continue
		}
		if len(tried) > 0 || receipt.Badge != f.Turn.End.Receipt.Badge {
			bug.Log("storing a settled receipt", e.store.SaveSettled(f.Turn, receipt))
		}
		aged, err := e.settleBaselines(ctx, *f)
		if err != nil {
			return err
		}
		if failed := judge.FailedSinceStop(aged); len(failed) > 0 {
			return e.store.Background().SaveFailures(f.Turn.Session, failed)
		}
		return nil
	}
}

// backgroundFailures returns the checks that have failed since a session's stop, if they still
// fail.
func (e *Engine) backgroundFailures(ctx context.Context, session string) (found []protocol.BackgroundFailure) {
	checks := e.store.Background().TakeFailures(session)
	if len(checks) == 0 {
		return nil
	}
	settings, err := e.Settings()
	v := e.View(ctx, settings)
	var f judge.Facts
	if err = errors.Join(err, v.SnapshotErr); err == nil {
		f, err = v.Facts(Range{})
	}
	if err != nil {
		bug.Log("telling of a failure in the background", err)
		return nil
	}
	for _, failure := range e.deps.Wording.BackgroundFailures(f, checks) {
		failure.Output = e.store.OutputPath(failure.Run)
		found = append(found, failure)
	}
	return found
}
