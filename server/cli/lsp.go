package cli

import (
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"proofmark/server/lsp"
)

func newLSP(env *Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "lsp",
		Short: "Serve an editor over LSP, on standard input and output",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			// A write to an editor that has gone must not end us before its checks are on record.
			signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
			return lsp.Serve(cmd.Context(), lsp.Config{
				Agents: env.Agents, Dependencies: env.Dependencies, Version: env.Version, In: env.Stdin,
				Out: env.Stdout, Log: env.Stderr,
			})
		},
	}
	cmd.Flags().Bool("stdio", true, "has no effect; some editors always pass it")
	return cmd
}
