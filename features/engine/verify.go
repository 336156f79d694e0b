package engine

import (
	"context"
	"slices"

	"proofmark/features/checks"
	"proofmark/features/judge"
	"proofmark/features/secrets"
	"proofmark/protocol"
)

// Request says what to verify.
type Request struct {
	Range
	// Session, if it has an open turn with code changes, makes that turn the subject.
	Session string
	// Checks are ids or kinds. When set, these run, fresh or not, and no others.
	Checks []string
	// Rerun runs the selected checks even if they have a fresh pass.
	Rerun bool
	// Lines measures which changed lines run, whatever that costs.
	Lines bool
	// Progress may be nil. It is called from several goroutines.
	Progress func(protocol.Progress)

	// proving asks for every trial after the checks.
	proving bool
}

// Verify runs what the changes need and returns their receipt, with warnings
// in its notes. With no changes, every file that a check covers counts as
// changed. If ctx ends, the checks are cancelled and the receipt says so.
func (e *Engine) Verify(ctx context.Context, request Request) (protocol.Receipt, error) {
	settings, err := e.Settings()
	if err != nil {
		return protocol.Receipt{}, err
	}
	if err := e.ws.Prepare(); err != nil {
		return protocol.Receipt{}, err
	}
	e.awaitRecords(context.WithoutCancel(ctx))
	var tried []string
	for {
		g := e.newFactReader(context.WithoutCancel(ctx))
		f, err := g.subject(settings, &request)
		if err != nil {
			return protocol.Receipt{}, err
		}
		f.Lines.Asked = request.Lines
		receipt, gaps := e.Assess(f)
		next, err := request.next(e, f, gaps, tried)
		if err != nil {
			return protocol.Receipt{}, err
		}
		if len(next) == 0 && ctx.Err() == nil {
			if made, err := e.tryRequested(ctx, request, f, receipt); err != nil {
				return protocol.Receipt{}, err
			} else if made {
				receipt, _ = e.Assess(f)
			}
		}
		if len(next) == 0 || ctx.Err() != nil {
			receipt.Notes = slices.Concat(receipt.Notes, settings.Warnings, g.warnings)
			return receipt, nil
		}
		if err := e.runAll(ctx, f, next, request.Progress); err != nil {
			return protocol.Receipt{}, err
		}
		tried = append(tried, next...)
	}
}

// subject gathers the facts that a request is about. If nothing has changed it sets request.All,
// which then stays set, so that a run's by-products cannot narrow the request again.
func (g *factReader) subject(settings protocol.Settings, request *Request) (judge.Facts, error) {
	now, err := g.repo.Take(g.ctx)
	if err != nil {
		return judge.Facts{}, err
	}
	if request.Session != "" && request.Range == (Range{}) {
		turn, err := g.store.Session(request.Session).Latest()
		if err != nil {
			return judge.Facts{}, err
		}
		if turn.Number > 0 && turn.End == nil {
			if f, err := g.openFacts(turn, now); err != nil || len(f.Code()) > 0 {
				return f, err
			}
		}
	}
	f, err := g.rangeFacts(settings, request.Range, now)
	if err != nil || request.All || len(f.Code()) > 0 {
		return f, err
	}
	if len(request.Checks) == 0 && (request.Since != "" || !f.Untouched()) {
		return f, nil
	}
	request.All = true
	return g.rangeFacts(settings, request.Range, now)
}

// next returns the checks that the request has still to run.
func (r Request) next(e *Engine, f judge.Facts, gaps []protocol.Gap, tried []string) ([]string, error) {
	if f.Turn.Settings.Mode == protocol.ModeOff || len(r.Checks) > 0 && len(tried) > 0 {
		return nil, nil
	}
	var ids []string
	if len(r.Checks) > 0 {
		named, err := checks.Named(f.Checks, r.Checks)
		for _, check := range named {
			ids = append(ids, check.ID)
		}
		return ids, err
	}
	if r.Rerun && len(tried) == 0 {
		f.Runs = nil
		_, gaps = e.Assess(f)
	}
	return judge.ToRun(gaps, tried).Checks, nil
}

// Checks lists every check, with whether the working tree's changes need it and why.
func (e *Engine) Checks(ctx context.Context) (choices []protocol.Choice, warnings []string, err error) {
	settings, err := e.Settings()
	if err != nil {
		return nil, nil, err
	}
	if err := e.ws.Prepare(); err != nil {
		return nil, nil, err
	}
	g := e.newFactReader(ctx)
	f, err := g.subject(settings, &Request{})
	if err != nil {
		return nil, nil, err
	}
	concealed := secrets.ConcealCommands(f.Checks, e.knownSecrets.All())
	choices = checks.Select(f.Languages, concealed, f.Code(), settings.AutoChecks, f.SureToRun()...)
	f.Runs = nil
	_, gaps := e.Assess(f)
	willRun := func(id string) bool {
		return slices.ContainsFunc(gaps, func(gap protocol.Gap) bool { return gap.Check == id })
	}
	running := slices.DeleteFunc(slices.Clone(f.Checks), func(check protocol.Check) bool { return !willRun(check.ID) })
	for i, choice := range choices {
		if !choice.Chosen && willRun(choice.ID) {
			choices[i].Chosen, choices[i].Why = true, e.deps.Wording(judge.WhyAdded(choice.Check, running))
		}
	}
	return choices, slices.Concat(settings.Warnings, g.warnings), nil
}
