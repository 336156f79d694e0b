package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"proofmark/features/engine"
	"proofmark/server/render"
	"proofmark/server/setup"
)

func newTrust(env *Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "trust",
		Short: "Let this workspace name commands, and let the gate run them",
		Long: "Until you trust a workspace, nothing in it runs by itself, and its settings cannot\n" +
			"name commands, programs, endpoints or files outside it. Its linked work trees\n" +
			"share the trust.",
		Args: cobra.NoArgs,
	}
	revoke := cmd.Flags().Bool("revoke", false, "take the trust back")
	cmd.RunE = env.withEngine(func(ctx context.Context, e *engine.Engine, _ []string) error {
		if err := e.Workspace().SetTrusted(!*revoke); err != nil {
			return err
		}
		if *revoke {
			fmt.Fprintf(env.Stdout, "No longer trusted: %s\n", render.Clean(e.Workspace().Root))
			return nil
		}
		fmt.Fprintf(env.Stdout, "Trusted: %s\n", render.Clean(e.Workspace().Root))
		choices, warnings, err := e.Checks(ctx)
		if err != nil {
			warnings = append(warnings, err.Error())
		}
		env.warn(warnings...)
		settings, _ := e.Settings() // Checks has reported any fault.
		servers := setup.AppCommands(settings)
		if len(choices)+len(servers) > 0 {
			fmt.Fprintln(env.Stdout,
				"These can now run outside the agent's sandbox (`proofmark trust --revoke` undoes it):")
		}
		for _, choice := range choices {
			fmt.Fprintf(env.Stdout, "  %s: %s\n", render.Clean(choice.ID), render.Clean(choice.Command))
		}
		for _, server := range servers {
			fmt.Fprintf(env.Stdout, "  %s: %s\n", render.Clean(server.Name), render.Clean(server.Line))
		}
		return nil
	})
	return cmd
}
