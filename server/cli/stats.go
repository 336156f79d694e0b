package cli

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"proofmark/features/engine"
	"proofmark/server/render"
)

func newStats(env *Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "stats",
		Short: "Sum up turns and checks, by client and project",
		Long: "Counts the turns of every project on this machine by their badges,\n" +
			"and lists the slowest and the flakiest checks.",
		Args: cobra.NoArgs,
	}
	asJSON := jsonFlag(cmd)
	days := cmd.Flags().Uint16("days", 30, "look back `N` days")
	here := cmd.Flags().Bool("here", false, "count this project alone, with its work trees")
	cmd.RunE = env.withEngine(func(ctx context.Context, e *engine.Engine, _ []string) error {
		if *days == 0 {
			return errors.New("--days: expected 1 or more")
		}
		stats, err := e.Stats(ctx, time.Now().AddDate(0, 0, -int(*days)), *here)
		if err != nil {
			return err
		}
		return env.report(*asJSON, stats, func(t render.Terminal) string { return t.Stats(stats) })
	})
	return cmd
}
