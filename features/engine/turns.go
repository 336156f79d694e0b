package engine

import (
	"cmp"
	"context"
	"time"

	"proofmark/features/journal"
	"proofmark/features/judge"
	"proofmark/features/secrets"
	"proofmark/protocol"
)

// turnOptions describes a turn that is about to be opened.
type turnOptions struct {
	client, session, prompt string
	// late is set when the agent may already have changed files. The turn then
	// starts from where its session's last one ended, or from HEAD.
	late bool
}

// turnStart makes a turn's first record, from the turn before it.
func (e *Engine) turnStart(
	ctx context.Context, o turnOptions, settings protocol.Settings, previous protocol.Turn,
) (protocol.Record, error) {
	start := protocol.TurnStart{
		Session: o.session, Client: o.client, Settings: settings,
		UsesTools: previous.UsesTools || len(previous.Calls) > 0, AuthorshipOffset: e.store.AuthorshipOffset(),
	}
	start.Settings.Warnings = nil
	start.Settings.Checks, start.Settings.Apps =
		secrets.Conceal(settings.Checks, settings.Secrets), secrets.Conceal(settings.Apps, settings.Secrets)
	start.Prompt, start.Intent = judge.ReadPrompt(secrets.Conceal(o.prompt, e.knownSecrets.All()))
	record := protocol.Record{Kind: protocol.RecordTurnStart, At: time.Now(), Start: &start}
	var err error
	if start.Seq, err = e.store.NextSeq(ctx); err != nil {
		return record, err
	}
	if start.Snapshot, err = e.repo.Take(ctx); err != nil {
		return record, err
	}
	g, failure := e.newFactReader(ctx), e.repo.WatchReadErrors()
	// This also caches the catalog, from which tool-call hooks recognise checks.
	if _, err := g.catalog(start.Snapshot.Fingerprint, settings.Checks); err != nil {
		return record, err
	}
	if end := previous.End; end != nil {
		if len(end.CarriedOut) > 0 {
			since, _ := e.repo.Diff(end.Snapshot.Fingerprint, start.Snapshot.Fingerprint)
			start.CarriedIn = judge.StillCarried(end.CarriedOut, since)
		}
		// The last turn's tree may have been pruned; this one then starts afresh.
		if imported, err := e.repo.Imported(ctx, end.Snapshot, start.Snapshot); err == nil {
			start.Since, _ = e.repo.Overlay(end.Snapshot.Fingerprint, imported)
		}
	}
	if start.Intent != "" {
		if start.Adopted, err = g.changesToVerify(previous, start.Snapshot); err != nil {
			return record, err
		}
	}
	if o.late {
		if start.Snapshot.Fingerprint = start.Since; start.Since == "" {
			start.Snapshot.Fingerprint, err = e.repo.TreeOf(start.Snapshot.Head)
		}
	}
	return record, cmp.Or(err, failure())
}

// changesToVerify lists the changes that a request to verify is about: the working
// tree's, or, if those have been committed, the last turn's.
func (g *factReader) changesToVerify(previous protocol.Turn, now protocol.Snapshot) ([]protocol.Change, error) {
	head, err := g.repo.TreeOf(now.Head)
	if err != nil {
		return nil, err
	}
	changes, err := g.repo.Diff(head, now.Fingerprint)
	if err != nil || previous.End == nil {
		return changes, err
	}
	dirty := setOf(pathsOf(changes))
	last, _ := g.repo.Diff(previous.End.Base, previous.End.Snapshot.Fingerprint)
	for _, change := range last {
		if !dirty[change.Path] {
			changes = append(changes, change)
		}
	}
	return changes, nil
}

// ensureTurn makes sure that the session has an open turn here, and then appends the records. It
// reports false if the mode is off.
//
// An event that follows a stop, with no prompt between, reopens that turn. Another hook may have
// refused the stop, and the count of send-backs must not restart.
func (e *Engine) ensureTurn(
	ctx context.Context, index journal.SessionIndex, o turnOptions, records ...protocol.Record,
) (open bool, err error) {
	if err := e.ws.Prepare(); err != nil {
		return false, err
	}
	session := e.store.Session(o.session)
	err = session.Update(ctx, func(last protocol.Record) ([]protocol.Record, error) {
		if open = last.Open; open {
			return records, nil
		}
		settings, err := e.Settings()
		if err != nil || settings.Mode == protocol.ModeOff {
			return nil, err
		}
		first := protocol.Record{Kind: protocol.RecordResume}
		if last.Turn == 0 || last.Kind == protocol.RecordSessionStart || last.Kind == protocol.RecordSessionEnd {
			previous, err := session.Latest()
			if err != nil {
				return nil, err
			}
			if first, err = e.turnStart(ctx, o, settings, previous); err != nil {
				return nil, err
			}
			if o.late && !last.At.IsZero() {
				first.At = last.At
			}
			first.Start.Lost = last.Kind == "" && !session.Empty()
		}
		open = true
		return append([]protocol.Record{first}, records...), index.AddRoot(e.ws.Root)
	})
	return open, err
}

// beginTurn opens a new turn for a person's prompt.
func (e *Engine) beginTurn(
	ctx context.Context, index journal.SessionIndex, o turnOptions,
) (warnings []string, err error) {
	settings, err := e.Settings()
	if err != nil || settings.Mode == protocol.ModeOff {
		return nil, err
	}
	if err := e.ws.Prepare(); err != nil {
		return nil, err
	}
	session := e.store.Session(o.session)
	err = session.Update(ctx, func(protocol.Record) ([]protocol.Record, error) {
		previous, err := session.Latest()
		if err != nil {
			return nil, err
		}
		start, err := e.turnStart(ctx, o, settings, previous)
		if err != nil {
			return nil, err
		}
		if previous.Number == 0 {
			warnings = settings.Warnings
		}
		return []protocol.Record{start}, index.AddRoot(e.ws.Root)
	})
	if err != nil {
		return nil, err
	}
	e.noteSettings(settings)
	return warnings, e.store.HookFired(o.client)
}

// closeTurn records a turn's end, unless another process has already closed it or begun the next.
func (e *Engine) closeTurn(
	ctx context.Context, index journal.SessionIndex, j judgedTurn, interrupted bool,
) (protocol.Receipt, error) {
	f, receipt := j.facts, j.receipt
	seq, err := e.store.NextSeq(ctx)
	if err != nil {
		return receipt, err
	}
	receipt.Open, receipt.Interrupted = false, interrupted
	receipt.DurationMs = max(0, time.Since(f.Turn.StartedAt).Milliseconds())
	end := protocol.TurnEnd{
		Seq: seq, Snapshot: j.snapshot, Base: f.Base, Own: sorted(f.Own), Altered: sorted(f.Altered),
		SettingsChanged: f.SettingsChanged,
		CarriedOut:      judge.CarryOver(f, interrupted), Interrupted: interrupted, RecordsReach: true,
		Receipt: receipt,
	}
	return receipt, e.store.Session(f.Turn.Session).Update(ctx, func(last protocol.Record) ([]protocol.Record, error) {
		if !last.Open || last.Turn != f.Turn.Number {
			return nil, nil
		}
		index.RemoveRoot(e.ws.Root)
		return []protocol.Record{{Kind: protocol.RecordTurnEnd, End: &end}}, nil
	})
}

// judgedTurn is an open turn with its current receipt.
type judgedTurn struct {
	snapshot protocol.Snapshot
	facts    judge.Facts
	receipt  protocol.Receipt
	gaps     []protocol.Gap
	warnings []string
}

func (e *Engine) judgeOpen(ctx context.Context, turn protocol.Turn) (j judgedTurn, err error) {
	if j.snapshot, err = e.repo.Take(ctx); err != nil {
		return j, err
	}
	g := e.newFactReader(ctx)
	if j.facts, err = g.openFacts(turn, j.snapshot); err != nil {
		return j, err
	}
	j.receipt, j.gaps = e.Assess(j.facts)
	j.warnings = g.warnings
	return j, nil
}

// interrupt closes the session's open turn here, if it has one, without the gate.
func (e *Engine) interrupt(ctx context.Context, index journal.SessionIndex, session string) error {
	last, err := e.store.Session(session).Last()
	if err != nil || !last.Open {
		index.RemoveRoot(e.ws.Root)
		return err
	}
	turn, err := e.store.Session(session).Latest()
	if err != nil || turn.Number != last.Turn {
		return err
	}
	j, err := e.judgeOpen(ctx, turn)
	if err != nil {
		return err
	}
	_, err = e.closeTurn(ctx, index, j, true)
	return err
}
