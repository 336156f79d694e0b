package engine

import (
	"context"
	"slices"
	"time"

	"proofmark/features/journal"
	"proofmark/features/judge"
	"proofmark/features/runner"
	"proofmark/features/workspace"
	"proofmark/protocol"
)

// maxSessionlessCalls is how many calls the sessionless journal holds in one page. A page is stored
// as a turn.
const maxSessionlessCalls = 1000

// ActiveSession returns the workspace's most recently active session, or "".
func (e *Engine) ActiveSession() string {
	// An unreadable journal leaves the caller without a session, which is safe.
	turn, _ := e.store.Active()
	return turn.Session
}

// RootOf returns the workspace in which a session has an open turn: this one
// unless its turn is elsewhere.
func (e *Engine) RootOf(session string) string {
	stateDir, err := workspace.StateDir()
	if err != nil {
		return e.ws.Root
	}
	roots := journal.IndexOf(stateDir, session).Roots()
	if len(roots) == 0 || slices.Contains(roots, e.ws.Root) {
		return e.ws.Root
	}
	return roots[0]
}

// openTurn returns the session's open turn, or the zero Turn.
func (e *Engine) openTurn(session string) (protocol.Turn, error) {
	if session == "" {
		return protocol.Turn{}, nil
	}
	turn, err := e.store.Session(session).Latest()
	if err != nil || turn.End != nil {
		return protocol.Turn{}, err
	}
	return turn, nil
}

// awaitRecords waits until every process has recorded the calls that it has answered. The wait is
// limited, so a recorder that hangs cannot block judging.
func (e *Engine) awaitRecords(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, runner.RecordGrace)
	defer cancel()
	_ = e.store.AwaitRecords(ctx)
}

// appendSessionless records a call or verdict that came outside any turn. A new page starts after a
// commit, since that ends one change.
func (e *Engine) appendSessionless(ctx context.Context, now protocol.Snapshot, record protocol.Record) error {
	sessionless := e.store.Sessionless()
	return sessionless.Update(ctx, func(protocol.Record) ([]protocol.Record, error) {
		page, err := sessionless.Latest()
		if err != nil || page.Number > 0 && page.Snapshot.Head == now.Head && len(page.Evidence) < maxSessionlessCalls {
			return []protocol.Record{record}, err
		}
		return []protocol.Record{
			{Kind: protocol.RecordTurnStart, At: time.Now(), Start: &protocol.TurnStart{Snapshot: now}}, record,
		}, nil
	})
}

// withSessionless adds the calls and verdicts that came outside any turn to the working tree's
// turn, and sorts them all by time.
func (e *Engine) withSessionless(turn protocol.Turn) (protocol.Turn, error) {
	var pages []protocol.Turn
	err := e.store.Sessionless().Turns(func(page protocol.Turn) bool {
		pages = append(pages, page)
		return len(pages) < 2
	})
	if len(pages) > 0 {
		turn = judge.WithLaterEvidence(turn, pages[1:])
		turn.Evidence, turn.Verdicts =
			slices.Concat(turn.Evidence, pages[0].Evidence), slices.Concat(turn.Verdicts, pages[0].Verdicts)
	}
	slices.SortStableFunc(turn.Evidence, func(a, b protocol.Evidence) int { return a.At.Compare(b.At) })
	slices.SortStableFunc(turn.Verdicts, func(a, b protocol.Verdict) int { return a.At.Compare(b.At) })
	return turn, err
}

// SaveReply keeps a reply that is too long to give whole, and returns its path.
func (e *Engine) SaveReply(text string) (string, error) { return e.store.SaveReply(text) }
