package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"proofmark/features/config"
	"proofmark/features/engine"
	"proofmark/protocol"
	"proofmark/server/render"
)

func newChecks(env *Env) *cobra.Command {
	return parent("checks", "List, add, edit, remove or suggest checks",
		newChecksList(env),
		newChecksAdd(env),
		newChecksEdit(env),
		newChecksRemove(env),
		newChecksSuggest(env),
	)
}

func newChecksList(env *Env) *cobra.Command {
	cmd := &cobra.Command{
		Use: "list", Short: "List the checks, and why the changes need each or not", Args: cobra.NoArgs,
	}
	asJSON := jsonFlag(cmd)
	cmd.RunE = env.withEngine(func(ctx context.Context, e *engine.Engine, _ []string) error {
		choices, warnings, err := e.Checks(ctx)
		if err != nil {
			return err
		}
		env.warn(warnings...)
		if settings, _ := e.Settings(); len(settings.Withheld) > 0 {
			env.warn("withheld until you run `proofmark trust`: " + strings.Join(settings.Withheld, ", "))
		}
		return env.report(*asJSON, append([]protocol.Choice{}, choices...), func(t render.Terminal) string {
			return t.Choices(choices)
		})
	})
	return cmd
}

func newChecksAdd(env *Env) *cobra.Command {
	var check protocol.Check
	var timeout time.Duration
	cmd := &cobra.Command{
		Use:   "add NAME [flags] -- COMMAND [ARG ...]",
		Short: "Configure a check",
		Long: "Configures a check. A COMMAND with no ARG is a shell line. A NAME with a colon,\n" +
			"such as go:test, replaces that discovered check. Only the kinds test, build and\n" +
			"typecheck, and conclusive checks, can make a turn Verified.",
		Example: "  proofmark checks add e2e --kind test --cwd web -- npx playwright test\n" +
			"  proofmark checks add scripts --kind test --paths '**/*.sh' -- 'bats test'",
		Args: cobra.MinimumNArgs(2),
	}
	layer := layerFlags(cmd)
	flags := cmd.Flags()
	flags.StringVar((*string)(&check.Kind), "kind", "", "test, build, typecheck, lint, format or custom")
	flags.StringVar(&check.Label, "label", "", "the name shown to people")
	flags.StringVar(&check.Cwd, "cwd", "", "the `DIR` to run in, from the workspace's root")
	flags.StringArrayVar(&check.Paths, "paths", nil, "a `GLOB` of the files that it covers; may be repeated")
	flags.StringToStringVar(&check.Env, "env", nil, "`NAME=VALUE` to add to its environment")
	flags.DurationVar(&timeout, "timeout", 0, "its time limit (default 10m)")
	flags.BoolVar(&check.Required, "required", false, "in enforce, the agent cannot finish until it passes")
	flags.BoolVar(&check.Conclusive, "conclusive", false, "its pass stands in for the cycles; implies --required")
	cmd.RunE = env.withEngine(func(_ context.Context, e *engine.Engine, args []string) error {
		check.ID, check.Command, check.TimeoutMs = args[0], args[1], int(timeout.Milliseconds())
		if len(args) > 2 {
			check.Argv = args[1:]
		}
		warning, err := config.AddCheck(e.Workspace(), layer(), check)
		return env.changed(e, layer(), "Added "+args[0], warning, err)
	})
	return cmd
}

func newChecksRemove(env *Env) *cobra.Command {
	cmd := &cobra.Command{Use: "remove NAME", Short: "Remove a configured check", Args: cobra.ExactArgs(1)}
	layer := layerFlags(cmd)
	cmd.RunE = env.withEngine(func(_ context.Context, e *engine.Engine, args []string) error {
		warning, err := config.RemoveCheck(e.Workspace(), layer(), args[0])
		return env.changed(e, layer(), fmt.Sprint("Removed ", args[0]), warning, err)
	})
	return cmd
}
