package engine

import (
	"cmp"
	"context"
	"slices"
	"time"

	"proofmark/features/stats"
	"proofmark/protocol"
)

// Judging a turn reads its trees, so Stats does that only for each workspace's latest turns: always for
// as many as `status` shows, and further back if a check has since run on the turn's files. The others
// count by their stored receipts.
const (
	alwaysJudged     = 20
	judgedIfRunSince = 100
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
	newest := map[string]protocol.Run{} // by the snapshot that they ended on
	err := e.store.LatestRuns(func(run protocol.Run, _ int) bool {
		if tally.Run(project, run); run.Seq > newest[run.After].Seq {
			newest[run.After] = protocol.Run{ID: run.ID, Seq: run.Seq}
		}
		return !run.StartedAt.Before(since) && ctx.Err() == nil
	})
	if err != nil {
		return err
	}
	sessions, err := e.store.Sessions()
	if err != nil || len(sessions) == 0 || sessions[0].UpdatedAt().Before(since) {
		return cmp.Or(err, ctx.Err())
	}
	judged, err := e.judgeRecent(ctx, since, newest)
	if err != nil {
		return err
	}
	for _, session := range sessions {
		if session.UpdatedAt().Before(since) {
			break
		}
		err := session.Turns(func(turn protocol.Turn) bool {
			if turn.End != nil {
				receipt, found := judged[turn.End.Seq]
				if !found {
					receipt = e.store.StoredReceipt(turn)
				}
				tally.Turn(project, turn, receipt)
			}
			return !turn.StartedAt.Before(since) && ctx.Err() == nil
		})
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}

// judgeRecent judges again those closed turns whose stored receipt may be out of date, as when a
// person pressed Verify afterwards. newest holds the newest run on each snapshot. The result's keys
// are the turns' End.Seq.
func (e *Engine) judgeRecent(
	ctx context.Context, since time.Time, newest map[string]protocol.Run,
) (map[int64]protocol.Receipt, error) {
	settings, err := e.Settings()
	if err != nil || e.ws.Vanished() {
		return nil, nil //nolint:nilerr // One project's broken settings leave it its stored receipts.
	}
	recent, err := e.store.RecentTurns(judgedIfRunSince)
	// Closed turns need no snapshot of the files on disk.
	v, judged := View{factReader: e.newFactReader(ctx), settings: settings}, map[int64]protocol.Receipt{}
	for i, turn := range recent {
		if turn.End == nil || turn.StartedAt.Before(since) || ctx.Err() != nil {
			continue
		}
		run := newest[turn.End.Snapshot.Fingerprint]
		isRun := func(result protocol.CheckResult) bool { return result.Run == run.ID }
		if i < alwaysJudged ||
			run.Seq > turn.End.Seq && !slices.ContainsFunc(e.store.StoredReceipt(turn).Checks, isRun) {
			judged[turn.End.Seq] = v.Receipt(turn, recent[:i])
		}
	}
	return judged, err
}
