package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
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
		Use:   "add NAME [flags] [-- COMMAND [ARG ...]]",
		Short: "Configure a check, or change some of its fields",
		Long: "Configures a check. A COMMAND with no ARG is a shell line. A NAME with a colon,\n" +
			"such as go:test, replaces that discovered check. Only the kinds test, build and\n" +
			"typecheck, and conclusive checks, can make a turn Verified.\n\n" +
			"With a COMMAND, it replaces the whole of any check of that name. With none, it\n" +
			"changes only the fields that the flags name, in the file that declares the check.",
		Example: "  proofmark checks add e2e --kind test --cwd web -- npx playwright test\n" +
			"  proofmark checks add scripts --kind test --paths '**/*.sh' -- 'bats test'\n" +
			"  proofmark checks add go:test --timeout 30m",
		Args: cobra.MinimumNArgs(1),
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
	cmd.RunE = env.withEngine(func(ctx context.Context, e *engine.Engine, args []string) error {
		check.ID, check.TimeoutMs = args[0], int(timeout.Milliseconds())
		if len(args) > 1 {
			if check.Command = args[1]; len(args) > 2 {
				check.Argv = args[1:]
			}
			return env.addCheck(ctx, e, layer(), check)
		}
		changes := map[string]any{
			"kind": check.Kind, "label": check.Label, "cwd": check.Cwd, "paths": check.Paths, "env": check.Env,
			"required": check.Required, "conclusive": check.Conclusive,
		}
		maps.DeleteFunc(changes, func(flag string, _ any) bool { return !flags.Changed(flag) })
		if flags.Changed("timeout") {
			changes["timeoutMs"] = check.TimeoutMs
		}
		return env.amendCheck(ctx, e, layer(), check.ID, changes)
	})
	return cmd
}

// addCheck writes a whole check, and says what any check that it replaces has lost.
func (env *Env) addCheck(ctx context.Context, e *engine.Engine, layer config.Layer, check protocol.Check) error {
	discovered, _ := discoveredAs(ctx, e, check.ID) // It only words the answer.
	what := "Added " + check.ID
	replaces, dropped := config.Replaces(e.Workspace(), layer, check, discovered)
	if replaces {
		what = "Replaced " + check.ID
	}
	warning, err := config.AddCheck(e.Workspace(), layer, check)
	if err := env.changed(e, layer, what, warning, err); err != nil || len(dropped) == 0 {
		return err
	}
	env.warn("this dropped its " + strings.Join(dropped, ", ") + "; with no COMMAND, `checks add` keeps other fields")
	return nil
}

func (env *Env) amendCheck(
	ctx context.Context, e *engine.Engine, layer config.Layer, name string, changes map[string]any,
) error {
	if len(changes) == 0 {
		return errors.New("give `-- COMMAND` to configure a check, or flags such as --timeout to change one")
	}
	discovered, err := discoveredAs(ctx, e, name)
	if err != nil {
		return err
	}
	layer, warning, err := config.AmendCheck(e.Workspace(), layer, name, changes, discovered)
	what := "Changed the " + strings.Join(slices.Sorted(maps.Keys(changes)), ", ") + " of " + name
	return env.changed(e, layer, what, warning, err)
}

// discoveredAs returns the discovered checks, unless none of them can have this name.
func discoveredAs(ctx context.Context, e *engine.Engine, name string) ([]protocol.Check, error) {
	if strings.HasPrefix(config.CheckID(name), "custom:") {
		return nil, nil
	}
	discovered, _, err := e.Catalog(ctx, nil)
	return discovered, err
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
