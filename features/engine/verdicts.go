package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"proofmark/features/judge"
	"proofmark/protocol"
)

var errOff = errors.New("verification is off here, so nothing is recorded")

// CurrentReceipt returns the receipt of a session's current change, and runs nothing. That change
// is its open turn, or the working tree if it has none or the turn has changed no code.
func (e *Engine) CurrentReceipt(ctx context.Context, session string) (protocol.Receipt, error) {
	h, err := e.currentChange(ctx, session)
	if err != nil {
		return protocol.Receipt{}, err
	}
	receipt, _ := e.Assess(h.facts)
	receipt.Notes = slices.Concat(receipt.Notes, h.warnings)
	return receipt, nil
}

// GiveVerdict has the judge rule on the agent's verdict, records the result, and returns the new
// receipt. A refusal is returned as an error. The receipt is still valid then, if its badge is set.
func (e *Engine) GiveVerdict(ctx context.Context, session string, verdict protocol.Verdict) (protocol.Receipt, error) {
	h, err := e.currentChange(ctx, session)
	if err != nil {
		return protocol.Receipt{}, err
	}
	if h.facts.Turn.Settings.Mode == protocol.ModeOff {
		return protocol.Receipt{}, errOff
	}
	// The newest verdict wins, so date it by a counter that never goes back, even if the clock
	// does.
	tick, err := e.store.NextSeq(ctx)
	if err != nil {
		return protocol.Receipt{}, err
	}
	verdict.At = time.UnixMicro(tick)
	kept, refusal := e.deps.Wording.RuleOn(e.withLines(h.facts), verdict)
	if kept != nil {
		record := protocol.Record{Kind: protocol.RecordVerdict, Verdict: kept}
		if h.open {
			err = e.store.Session(session).Append(ctx, record)
		}
		if h.facts.Turn.Session == "" {
			err = errors.Join(err, e.appendSessionless(ctx, h.now, record))
		}
		if err != nil {
			return protocol.Receipt{}, err
		}
		h.facts.Turn.Verdicts = append(h.facts.Turn.Verdicts, *kept)
	}
	receipt, _ := e.Assess(h.facts)
	return receipt, refusal
}

// sessionChange is the change that an agent's call is about.
type sessionChange struct {
	facts judge.Facts
	now   protocol.Snapshot
	// open says that the session has an open turn, even if facts are the working tree's.
	open     bool
	warnings []string
}

func (e *Engine) currentChange(ctx context.Context, session string) (h sessionChange, err error) {
	if err := e.ws.Prepare(); err != nil {
		return h, err
	}
	e.awaitRecords(ctx)
	turn, err := e.openTurn(session)
	if err != nil {
		return h, err
	}
	if h.now, err = e.repo.Take(ctx); err != nil {
		return h, err
	}
	g := e.newFactReader(ctx)
	if h.open = turn.Number > 0; h.open {
		h.facts, err = g.openFacts(turn, h.now)
		if h.warnings = g.warnings; err != nil || len(h.facts.Code()) > 0 {
			return h, err
		}
	}
	settings, err := e.Settings()
	if err != nil {
		return h, err
	}
	tree, err := g.rangeFacts(settings, Range{}, h.now)
	if !h.open || len(tree.Code()) > 0 {
		h.facts = tree
	}
	h.warnings = g.warnings
	return h, err
}

// Guide returns the guidance for the current change, unless the session's current cycle has already
// had it. With no open turn, cycles are not tracked, and the caller must ask only once for each.
func (e *Engine) Guide(ctx context.Context, session string) (protocol.Guidance, error) {
	settings, err := e.Settings()
	if err != nil || !settings.Context.Enable {
		return protocol.Guidance{}, err
	}
	if err := e.ws.Prepare(); err != nil {
		return protocol.Guidance{}, err
	}
	turn, err := e.openTurn(session)
	if err != nil || turn.GuidedOn != "" {
		return protocol.Guidance{}, err
	}
	now, err := e.repo.Take(ctx)
	if err != nil {
		return protocol.Guidance{}, err
	}
	found, err := e.guidanceFor(ctx, settings, turn)
	if err != nil || turn.Number == 0 {
		return found, err
	}
	records := e.store.Session(session)
	err = records.Update(ctx, func(protocol.Record) ([]protocol.Record, error) {
		// Another call may have been guided meanwhile.
		if latest, err := records.Latest(); err != nil || latest.GuidedOn != "" {
			found = protocol.Guidance{}
			return nil, err
		}
		return []protocol.Record{{Kind: protocol.RecordGuidance, Text: now.Fingerprint}}, nil
	})
	return found, err
}

// HasOpenTurn reports whether the session is in a turn here. It reads one record.
func (e *Engine) HasOpenTurn(session string) bool {
	last, err := e.store.Session(session).Last()
	return session != "" && err == nil && last.Open
}
