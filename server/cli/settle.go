package cli

import (
	"context"

	"github.com/spf13/cobra"

	"proofmark/drivers/process"
	"proofmark/features/engine"
)

// newSettle is the background process, which a stop hook starts.
func newSettle(env *Env) *cobra.Command {
	cmd := &cobra.Command{
		Use: "settle", Short: "Run the checks that the last stops left to the background", Hidden: true,
		Args: cobra.NoArgs,
	}
	cmd.RunE = env.withEngine(func(ctx context.Context, e *engine.Engine, _ []string) error {
		_ = process.LowerPriority() // It is refused only where the priority is lower already.
		return e.Settle(ctx)
	})
	return cmd
}
