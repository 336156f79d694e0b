package lsp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	lsp "go.lsp.dev/protocol"

	"proofmark/features/engine"
	"proofmark/protocol"
	"proofmark/server/agents"
	"proofmark/server/render"
)

// runCycle replays a cycle's saved scenarios, and with none offers what else can be done.
func (in invocation) runCycle(ctx context.Context) (any, error) {
	name, err := in.whichCycle(ctx)
	if err != nil {
		return nil, err
	}
	err = in.withProgress(ctx, "Replay", func(ctx context.Context, report func(string)) (string, error) {
		runs, warnings, err := in.engine.Replay(ctx, engine.ReplayRequest{Cycle: name, Progress: reporting(report)})
		for _, warning := range warnings {
			in.s.tell(lsp.MessageTypeWarning, warning)
		}
		if i := slices.IndexFunc(runs, func(run protocol.Run) bool {
			return run.Status == protocol.RunFailed
		}); i >= 0 {
			in.showSteps(ctx, runs[i])
		}
		return describeRuns(runs), err
	})
	if errors.Is(err, engine.ErrNoScenario) {
		err = in.offerInstead(ctx, name, err)
	}
	if err != nil {
		return nil, err
	}
	last, err := in.since(ctx, time.Now())
	if err = errors.Join(err, last.err); err != nil {
		return nil, err
	}
	return last.state.Branch, nil
}

// whichCycle asks among the cycles that are due, or with none among all that are enabled.
func (in invocation) whichCycle(ctx context.Context) (string, error) {
	state, err := in.current(ctx)
	if err != nil {
		return "", err
	}
	var enabled, due []string
	for _, platform := range in.engine.Platforms(state.Settings) {
		enabled = append(enabled, platform.Name)
	}
	for _, cycle := range state.Branch.Cycles {
		due = append(due, cycle.Name)
	}
	switch name := in.args.Cycle; {
	case slices.Contains(enabled, name):
		return name, nil
	case name != "" || len(enabled) == 0:
		return "", fmt.Errorf("that cycle is not enabled here; `proofmark %s enable` turns it on",
			cmp.Or(name, "browser"))
	case len(due) > 0:
		enabled = due
	}
	return in.s.choose(ctx, "Run which cycle?", enabled)
}

// offerInstead offers a smoke run or an agent, and returns none if there is neither.
func (in invocation) offerInstead(ctx context.Context, cycle string, none error) error {
	helpers := in.project().Verifiers()
	var answers []string
	for _, agent := range helpers {
		answers = append(answers, "Hand it to "+agent.Title)
	}
	if in.engine.CanSmoke(cycle) {
		answers = append(answers, "Smoke run")
	}
	if len(answers) == 0 {
		return none
	}
	i, err := in.s.ask(ctx, "No scenario is saved for the "+cycle+" cycle.", answers...)
	if err != nil {
		return err
	}
	if i < len(helpers) {
		return in.delegateToAgent(ctx, helpers[i], cycle)
	}
	return in.withProgress(ctx, "Smoke run", func(ctx context.Context, _ func(string)) (string, error) {
		run, err := in.engine.Smoke(ctx, cycle)
		in.showSteps(ctx, run)
		return describeRuns([]protocol.Run{run}), err
	})
}

func (in invocation) delegateToAgent(ctx context.Context, agent agents.Agent, cycle string) error {
	return in.withProgress(ctx, agent.Title+" runs the "+cycle+" cycle",
		func(ctx context.Context, _ func(string)) (string, error) {
			said, err := in.project().RunCycle(ctx, agent, cycle)
			return agent.Title + " said: " + render.Cut(said, 400), err
		})
}

// withProgress does some work under a progress report, and tells its outcome. Work that is cancelled is no fault.
func (in invocation) withProgress(
	ctx context.Context, title string, work func(context.Context, func(string)) (string, error),
) error {
	ctx, report, end := in.s.progress(ctx, nil, title)
	defer end("")
	outcome, err := work(ctx, report)
	in.invalidate(true)
	if ctx.Err() != nil {
		return nil
	}
	if err == nil {
		in.s.tell(lsp.MessageTypeInfo, outcome)
	}
	return err
}

// describeRuns words the first run that did not pass, or else counts them.
func describeRuns(runs []protocol.Run) string {
	for _, run := range runs {
		if result := render.Replayed(run); render.CheckBadge(result) != protocol.Verified {
			return describeCheck(result)
		}
	}
	return render.Symbol(protocol.Verified) + " " + render.Count(len(runs), "scenario") + " passed"
}
