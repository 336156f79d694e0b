package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"proofmark/features/engine"
	"proofmark/protocol"
	"proofmark/server/render"
)

func newUpkeep(env *Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "upkeep",
		Short: "Export traces and prune old state now",
		Long: "Sends this workspace's records to the collector, if one is configured, and prunes\n" +
			"old output and snapshots. An agent's stop does the same in the background.\n\n" +
			"Exit code: 0, or 1 if some of it could not be done.",
		Args: cobra.NoArgs,
	}
	asJSON := jsonFlag(cmd)
	background := cmd.Flags().Bool("background", false, "do only what is due, within a time limit")
	cmd.Flag("background").Hidden = true
	cmd.RunE = env.withEngine(func(ctx context.Context, e *engine.Engine, _ []string) error {
		done, fault := e.Upkeep(ctx, env.Version, *background)
		if err := env.report(*asJSON, done,
			func(render.Terminal) string { return upkeepText(done, fault == nil) }); err != nil || fault == nil {
			return err
		}
		fmt.Fprintln(env.Stderr, "proofmark:", render.CleanLines(fault.Error()))
		return exitCode(exitFailed)
	})
	return cmd
}

func upkeepText(done protocol.Upkeep, whole bool) string {
	text := fmt.Sprintf("Pruned %.1f MiB", float64(done.FreedBytes)/(1<<20))
	if done.Removed > 0 {
		text += ", with the state of " + render.Count(done.Removed, "vanished workspace")
	}
	if sent := done.Exported; sent != nil {
		text += fmt.Sprintf(".\nSent %s to %s", render.Count(sent.Spans, "span"), render.Clean(sent.To))
		if sent.Rejected > 0 {
			text += fmt.Sprintf(", which dropped %d of them; see its log", sent.Rejected)
		}
	} else if whole {
		text += ".\nExport is off"
	}
	return text + ".\n"
}
