package cli

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"proofmark/protocol"
	"proofmark/server/render"
)

func newVersion(env *Env) *cobra.Command {
	cmd := &cobra.Command{Use: "version", Short: "Print the version", Args: cobra.NoArgs}
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(*cobra.Command, []string) error {
		platform := runtime.GOOS + "/" + runtime.GOARCH
		about := map[string]any{
			"version": env.Version, "platform": platform, "go": runtime.Version(), "format": protocol.FormatVersion,
		}
		return env.report(*asJSON, about, func(render.Terminal) string {
			return fmt.Sprintf("proofmark %s (%s, %s)\n", env.Version, platform, runtime.Version())
		})
	}
	return cmd
}
