package engine

import (
	"context"
	"slices"

	"proofmark/features/judge"
	"proofmark/features/trials"
	"proofmark/protocol"
)

// Prove verifies, and then makes every trial that has not been made. If ctx ends, the receipt has
// what was found until then.
func (e *Engine) Prove(ctx context.Context, request Request) (protocol.Receipt, error) {
	request.Lines, request.proving = true, true
	return e.Verify(ctx, request)
}

// newTester returns a trials.Tester for the facts.
func (e *Engine) newTester(f judge.Facts, asked bool, progress func(protocol.Progress)) trials.Tester {
	e.addTrials(&f)
	return trials.Tester{Runner: e.runner(), Facts: f, Asked: asked, Progress: progress}
}

// tryRequested runs the trials that follow a request's checks, and reports whether there were any.
// Except for Prove, that is only the baseline of a failure. A person who names checks for the working
// tree gets those runs and no other.
func (e *Engine) tryRequested(
	ctx context.Context, request Request, f judge.Facts, receipt protocol.Receipt,
) (bool, error) {
	settings := f.Turn.Settings
	wantsAge := settings.Trials != protocol.TrialsOff &&
		(request.Since != "" || f.Turn.Session != "" || len(request.Checks) == 0)
	if settings.Mode == protocol.ModeOff || !request.proving && (!wantsAge || receipt.Badge != protocol.Failed) {
		return false, nil
	}
	tester := e.newTester(f, request.proving, request.Progress)
	if err := tester.Baselines(ctx, tester.UnknownAges()); err != nil || !request.proving {
		return true, err
	}
	if err := tester.Tests(ctx); err != nil {
		return true, err
	}
	return true, tester.Functions(ctx, receipt.Functions)
}

// tryBaselines finds out whether the failures that a send-back would name are new. It reports
// whether there was any to try.
func (e *Engine) tryBaselines(ctx context.Context, f judge.Facts, step judge.Step) (bool, error) {
	if step.Action != judge.SendBack || f.Turn.Settings.Trials == protocol.TrialsOff {
		return false, nil
	}
	tester := e.newTester(f, false, nil)
	unknown := slices.DeleteFunc(tester.UnknownAges(), func(u judge.UnknownAge) bool {
		return !slices.ContainsFunc(step.Gaps, func(gap protocol.Gap) bool { return gap.Check == u.Check.ID })
	})
	return len(unknown) > 0, tester.Baselines(ctx, unknown)
}

// trialsDue reports whether a turn that has just ended leaves the background something to try.
func (e *Engine) trialsDue(j judgedTurn) bool {
	switch j.facts.Turn.Settings.Trials {
	case protocol.TrialsFunctions:
		if slices.ContainsFunc(j.receipt.Functions, judge.MayPin) {
			return true
		}
	case protocol.TrialsTests:
	default:
		return false
	}
	return trials.Tester{Runner: e.runner(), Facts: j.facts}.TestsDue()
}

// settleBaselines runs the baselines of a closed turn's failures, so that its agent is told only of
// new ones.
func (e *Engine) settleBaselines(ctx context.Context, f judge.Facts) (judge.Facts, error) {
	tester := e.newTester(f, false, nil)
	if f.Turn.Settings.Trials == protocol.TrialsOff {
		return tester.Facts, nil
	}
	err := tester.Baselines(ctx,
		slices.DeleteFunc(tester.UnknownAges(), func(u judge.UnknownAge) bool { return !f.SafeInBackground(u.Check) }))
	e.addTrials(&f)
	return f, err
}

// settleTrials is the background's last stage.
func (e *Engine) settleTrials(ctx context.Context, facts func() (*judge.Facts, error)) error {
	f, err := facts()
	if f == nil || f.Turn.Settings.Trials == protocol.TrialsOff {
		return err
	}
	tester := e.newTester(*f, false, nil)
	if err := tester.Tests(ctx); err != nil || f.Turn.Settings.Trials != protocol.TrialsFunctions {
		return err
	}
	receipt, _ := e.Assess(*f)
	return tester.Functions(ctx, receipt.Functions)
}
