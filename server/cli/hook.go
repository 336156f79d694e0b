package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"proofmark/server/agents"
	"proofmark/server/hook"
)

// newHook serves the help and the rare call with -C. Main answers a client's
// call before any command is built.
func newHook(env *Env) *cobra.Command {
	return &cobra.Command{
		Use:   "hook " + strings.Join(agents.Names(env.Agents), "|"),
		Short: "Answer one event of an agent; `install` sets this up",
		Long: "Reads the client's event on standard input and answers in its format. It always\n" +
			"exits 0. PROOFMARK_HOOKS=off silences it.",
		FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true},
		Run:                func(cmd *cobra.Command, args []string) { Hook(cmd.Context(), *env, args) },
	}
}

// Hook answers an event of the client that the first argument names.
func Hook(ctx context.Context, env Env, args []string) {
	client := ""
	if len(args) > 0 {
		client = args[0]
	}
	hook.Run(ctx, client, env.Agents, env.Dependencies, env.Stdin, env.Stdout, env.Stderr)
}
