package cli

import (
	"context"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"proofmark/features/engine"
	"proofmark/server/render"
	"proofmark/server/setup"
)

func newStatus(env *Env) *cobra.Command {
	cmd := &cobra.Command{
		Use: "status", Short: "Show the working tree's badge and the recent turns", Args: cobra.NoArgs,
	}
	asJSON := jsonFlag(cmd)
	turns := cmd.Flags().Uint16P("turns", "n", 20, "show at most `N` turns")
	cmd.RunE = env.withEngine(func(ctx context.Context, e *engine.Engine, _ []string) error {
		status, err := e.Status(ctx, int(*turns))
		if err != nil {
			return err
		}
		env.warn(status.Warnings...)
		return env.report(*asJSON, status, func(t render.Terminal) string {
			if len(status.Turns) == 0 {
				clients, _ := setup.Health(env.project(e)) // doctor reports what keeps it from knowing
				t.Installed = slices.ContainsFunc(clients, func(client setup.ClientHealth) bool {
					return client.Installed
				})
			}
			return t.Status(status, time.Now())
		})
	})
	return cmd
}

func newSessions(env *Env) *cobra.Command {
	cmd := &cobra.Command{Use: "sessions", Short: "List past sessions, each with its latest turn", Args: cobra.NoArgs}
	asJSON := jsonFlag(cmd)
	limit := cmd.Flags().Uint16P("limit", "n", 50, "show at most `N` sessions")
	cmd.RunE = env.withEngine(func(ctx context.Context, e *engine.Engine, _ []string) error {
		sessions, err := e.Sessions(ctx, int(*limit))
		if err != nil {
			return err
		}
		return env.report(*asJSON, sessions, func(t render.Terminal) string { return t.Sessions(sessions, time.Now()) })
	})
	return cmd
}
