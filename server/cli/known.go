package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"proofmark/features/engine"
	"proofmark/protocol"
	"proofmark/server/render"
)

func newKnown(env *Env) *cobra.Command {
	return parent("known", "Accept tests that are known to fail", newKnownAdd(env), newKnownRemove(env),
		newKnownList(env))
}

func newKnownAdd(env *Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "add [TEST ...]",
		Short: "Accept failures of the last run",
		Long: "Adds failures of the last run to verification.knownFailures. A run with no other\n" +
			"failure then counts as a pass. With no TEST, it takes those that were already failing.",
		Example: "  proofmark known add\n  proofmark known add TestBanner --check go:test",
	}
	asJSON, layer, check :=
		jsonFlag(cmd), layerFlags(cmd), cmd.Flags().String("check", "", "only the failures of the check `ID`")
	cmd.RunE = env.withEngine(func(ctx context.Context, e *engine.Engine, tests []string) error {
		added, err := e.AddKnown(ctx, layer(), *check, tests)
		if err != nil {
			return err
		}
		return env.report(*asJSON, added, func(render.Terminal) string { return knownLines("Accepted ", added) })
	})
	return cmd
}

func newKnownRemove(env *Env) *cobra.Command {
	cmd := &cobra.Command{Use: "remove [TEST ...]", Short: "Stop accepting these failures, or all that no longer fail"}
	asJSON, check := jsonFlag(cmd), cmd.Flags().String("check", "", "only the failures of the check `ID`")
	cmd.RunE = env.withEngine(func(_ context.Context, e *engine.Engine, tests []string) error {
		removed, err := e.RemoveKnown(*check, tests)
		if err != nil {
			return err
		}
		return env.report(*asJSON, removed, func(render.Terminal) string { return knownLines("Removed ", removed) })
	})
	return cmd
}

func newKnownList(env *Env) *cobra.Command {
	type listed struct {
		protocol.KnownFailure
		Passes bool `json:"passes,omitempty"`
	}
	cmd := &cobra.Command{Use: "list", Short: "List the accepted failures", Args: cobra.NoArgs}
	asJSON := jsonFlag(cmd)
	cmd.RunE = env.withEngine(func(_ context.Context, e *engine.Engine, _ []string) error {
		settings, err := e.Settings()
		if err != nil {
			return err
		}
		all, text := []listed{}, ""
		for _, k := range settings.KnownFailures {
			passes := e.NoLongerFails(k)
			if all, text = append(all, listed{k, passes}), text+render.KnownFailure(k)+"\n"; passes {
				text += "  It no longer fails; run `proofmark known remove`.\n"
			}
		}
		if text == "" {
			text = "No failure is accepted. `proofmark known add` accepts those that were already failing.\n"
		}
		return env.report(*asJSON, all, func(render.Terminal) string { return text })
	})
	return cmd
}

func knownLines(verb string, failures []protocol.KnownFailure) string {
	var b strings.Builder
	for _, k := range failures {
		b.WriteString(verb + render.KnownFailure(k) + "\n")
	}
	return b.String()
}
