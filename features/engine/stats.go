package engine

import (
	"context"
	"time"

	"proofmark/features/stats"
	"proofmark/protocol"
)

// Stats sums up the turns and runs since a time: in every project on this
// machine, or in this one's work trees alone.
func (e *Engine) Stats(ctx context.Context, since time.Time, here bool) (protocol.Stats, error) {
	engines, err := e.allEngines()
	if err != nil {
		return protocol.Stats{}, err
	}
	tally := stats.New(since)
	for _, other := range engines {
		if project := other.ws.Project(); !here || project == e.ws.Project() {
			if err := other.count(ctx, tally, project, since); err != nil {
				return protocol.Stats{}, err
			}
		}
	}
	return tally.Stats(), nil
}

func (e *Engine) count(ctx context.Context, tally *stats.Tally, project string, since time.Time) error {
	sessions, err := e.store.Sessions()
	if err != nil {
		return err
	}
	for _, session := range sessions {
		if session.UpdatedAt().Before(since) {
			break
		}
		err := session.Turns(func(turn protocol.Turn) bool {
			tally.Turn(project, turn)
			return !turn.StartedAt.Before(since) && ctx.Err() == nil
		})
		if err != nil {
			return err
		}
	}
	err = e.store.LatestRuns(func(run protocol.Run, _ int) bool {
		tally.Run(project, run)
		return !run.StartedAt.Before(since) && ctx.Err() == nil
	})
	if err != nil {
		return err
	}
	return ctx.Err()
}
