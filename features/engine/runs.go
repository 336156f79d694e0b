package engine

import (
	"context"
	"slices"

	"proofmark/features/judge"
	"proofmark/features/runner"
	"proofmark/protocol"
)

func (e *Engine) runner() runner.Runner {
	return runner.Runner{
		Languages: e.languages,
		Workspace: e.ws, Repo: e.repo, Store: e.store, Toolchains: e.deps.Toolchains, Settings: e.Settings,
		Secrets: e.secrets, Wording: e.deps.Wording,
	}
}

// runAll runs checks by id, and replays the scenarios among them last. progress may be nil.
func (e *Engine) runAll(ctx context.Context, f judge.Facts, ids []string, progress func(protocol.Progress)) error {
	var commands, scenarios []protocol.Check
	for _, id := range ids {
		check := f.Checks[slices.IndexFunc(f.Checks, func(c protocol.Check) bool { return c.ID == id })]
		if check.Kind == protocol.KindScenario {
			scenarios = append(scenarios, check)
		} else {
			commands = append(commands, check)
		}
	}
	if err := (runner.Batch{Runner: e.runner(), Facts: f, Progress: progress}).RunAll(ctx, commands); err != nil {
		return err
	}
	return e.replayAll(ctx, f, scenarios, progress)
}
