package cli

import (
	"context"

	"github.com/spf13/cobra"

	"proofmark/drivers/process"
	"proofmark/features/engine"
	"proofmark/server/mcp"
)

func newMCP(env *Env) *cobra.Command {
	return &cobra.Command{
		Use:   "mcp",
		Short: "Serve the agent's tools over MCP, on standard input and output",
		Args:  cobra.NoArgs,
		RunE: env.withEngine(func(ctx context.Context, e *engine.Engine, _ []string) error {
			process.UseLoginPath()
			return mcp.Serve(ctx, mcp.Config{
				Engine: e, Dependencies: env.Dependencies, Agents: env.Agents, Version: env.Version, In: env.Stdin,
				Out: env.Stdout,
			})
		}),
	}
}
