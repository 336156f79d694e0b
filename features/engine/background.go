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

// pauseLimit bounds an agent's wait for the background to end.
const pauseLimit = 20 * time.Second

// stage is one kind of work that the background does for a turn. Stages run in the order of stages.
type stage struct {
	// due says at the stop whether the turn leaves such work. It must be cheap.
	due func(e *Engine, j judgedTurn) bool
	// run does it, and ends with ctx. facts gathers the turn's facts anew; they are nil once there
	// is nothing to settle.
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

// queueForBackground queues a turn that has just ended with something to find out, and reports whether that is
// in hand. Any stop also takes up the turns that had to make way.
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

// pauseBackground ends the background before a call that may want its files, ports or database.
func (e *Engine) pauseBackground(ctx context.Context, kind protocol.ToolKind) error {
	if kind == protocol.ToolRead || kind == protocol.ToolProofmark {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, pauseLimit)
	defer cancel()
	return e.store.Background().Pause(ctx)
}

// isSettling reports whether the background is at work on a turn. The working tree gains from any turn's runs.
func (g *factReader) isSettling(turn protocol.Turn) bool {
	return slices.ContainsFunc(g.settling(), func(u protocol.QueuedTurn) bool {
		return turn.Session == "" || turn.End != nil && u == protocol.QueuedTurn{
			Session: turn.Session, Turn: turn.Number,
		}
	})
}

// Settle is the background process. It works through the queue of turns until that is empty, or it has to make way.
func (e *Engine) Settle(ctx context.Context) error {
	background := e.store.Background()
	// A stop that found the lock held has left its turn to this process, so it looks again after letting go.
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
			// A turn that cannot be settled leaves the queue too, or it would be tried for ever.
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

// queuedTurnFacts gathers the facts of a closed turn. They are nil if the
// code on disk is no longer the turn's, or nothing may run here any more.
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

// settleChecks runs what a turn's badge and lines lack, and leaves word of a failure for its session.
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

// backgroundFailures returns the failures that have come to light since a session's stop, if they still stand.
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
