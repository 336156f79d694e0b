package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"proofmark/features/engine"
	"proofmark/server/render"
)

func newGuidance(env *Env) *cobra.Command {
	cmd := &cobra.Command{
		Use: "guidance [PATH ...]", Short: "Print the VERIFICATION.md guidance for these paths, or for what changed",
	}
	asJSON := jsonFlag(cmd)
	cmd.RunE = env.withEngine(func(ctx context.Context, e *engine.Engine, args []string) error {
		var paths []string
		for _, arg := range args {
			abs, err := env.absolute(arg)
			if err != nil {
				return err
			}
			rel, inside := e.Workspace().Rel(abs)
			if !inside {
				return fmt.Errorf("%s is outside the workspace %s", arg, e.Workspace().Root)
			}
			paths = append(paths, rel)
		}
		guidance, err := e.Guidance(ctx, paths)
		if err != nil {
			return err
		}
		return env.report(*asJSON, guidance, func(render.Terminal) string {
			if text := engine.GuidanceText(guidance, 0); text != "" {
				return render.CleanLines(text)
			}
			if len(paths) == 0 {
				return "No guidance applies to what has changed. Name a PATH to see its own, " +
					"or write some in .proofmark/VERIFICATION.md, in any folder.\n"
			}
			return "No guidance applies. Write some in .proofmark/VERIFICATION.md, in any folder.\n"
		})
	})
	return cmd
}
