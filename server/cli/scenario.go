package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"proofmark/features/engine"
	"proofmark/protocol"
	"proofmark/server/render"
)

func newScenario(env *Env) *cobra.Command {
	return parent("scenario", "List, replay, show or delete saved scenarios",
		newScenarioList(env),
		newScenarioRun(env),
		newScenarioShow(env),
		newScenarioDelete(env),
	)
}

func newScenarioList(env *Env) *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the saved scenarios", Args: cobra.NoArgs}
	asJSON := jsonFlag(cmd)
	cmd.RunE = env.withEngine(func(_ context.Context, e *engine.Engine, _ []string) error {
		all, warnings := e.Scenarios().All()
		env.warn(warnings...)
		return env.report(*asJSON, append([]protocol.Scenario{}, all...), func(t render.Terminal) string {
			return t.Scenarios(all)
		})
	})
	return cmd
}

func newScenarioRun(env *Env) *cobra.Command {
	var request engine.ReplayRequest
	var smoke string
	cmd := &cobra.Command{
		Use:   "run [NAME ...]",
		Short: "Replay scenarios, with no model",
		Long: "Replays the named scenarios, or all of them, and starts the apps that they need.\n\n" +
			"Exit codes: 0 all passed, 1 one failed, 2 usage or config error, 3 one could not run.",
		Example: "  proofmark scenario run add-to-cart\n  proofmark scenario run --cycle browser\n" +
			"  proofmark scenario run --smoke browser",
	}
	asJSON := jsonFlag(cmd)
	cmd.Flags().StringVar(&request.Cycle, "cycle", "", "replay only the scenarios of this `PLATFORM`")
	cmd.Flags().StringVar(&smoke, "smoke", "",
		"replay nothing; open the app's front page on this `PLATFORM` and look for errors")
	cmd.MarkFlagsMutuallyExclusive("cycle", "smoke")
	cmd.RunE = env.withEngine(func(ctx context.Context, e *engine.Engine, args []string) error {
		request.Names = args
		runs, warnings, err := env.replay(ctx, e, request, smoke)
		if env.warn(warnings...); err != nil {
			return err
		}
		if err := env.report(*asJSON, append([]protocol.Run{}, runs...), func(t render.Terminal) string {
			return t.Replays(runs)
		}); err != nil {
			return err
		}
		worst := protocol.Verified
		if ctx.Err() != nil {
			worst = protocol.Unverified
		}
		for _, run := range runs {
			// A smoke run proves nothing, but one that passed has done its job.
			badge := render.CheckBadge(render.Replayed(run))
			if worst != protocol.Failed && badge != protocol.Verified &&
				(smoke == "" || run.Status != protocol.RunPassed) {
				worst = badge
			}
		}
		return exitFor(worst)
	})
	return cmd
}

// replay replays scenarios or makes a smoke run, with live progress if a person is watching.
func (env *Env) replay(
	ctx context.Context, e *engine.Engine, request engine.ReplayRequest, smoke string,
) ([]protocol.Run, []string, error) {
	if smoke != "" && len(request.Names) > 0 {
		return nil, nil, errors.New("--smoke takes no scenario's name")
	} else if smoke != "" {
		run, err := e.Smoke(ctx, smoke)
		return []protocol.Run{run}, nil, err
	}
	if isTerminal(env.Stderr) {
		live := startProgress(env.Stderr)
		defer live.stop()
		request.Progress = live.update
	}
	return e.Replay(ctx, request)
}

func newScenarioShow(env *Env) *cobra.Command {
	cmd := &cobra.Command{Use: "show NAME", Short: "Show a scenario's steps", Args: cobra.ExactArgs(1)}
	asJSON := jsonFlag(cmd)
	cmd.RunE = env.withEngine(func(_ context.Context, e *engine.Engine, args []string) error {
		s, err := e.Scenarios().Get(args[0])
		if err != nil {
			return err
		}
		return env.report(*asJSON, s, func(t render.Terminal) string {
			t.Full = true
			return t.Scenario(s)
		})
	})
	return cmd
}

func newScenarioDelete(env *Env) *cobra.Command {
	return &cobra.Command{
		Use: "delete NAME", Short: "Delete a scenario's file", Args: cobra.ExactArgs(1),
		RunE: env.withEngine(func(_ context.Context, e *engine.Engine, args []string) error {
			if err := e.Scenarios().Delete(args[0]); err != nil {
				return err
			}
			_, err := fmt.Fprintf(env.Stdout, "Deleted the scenario %s.\n", args[0])
			return err
		}),
	}
}
