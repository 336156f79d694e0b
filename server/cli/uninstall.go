package cli

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"proofmark/features/engine"
	"proofmark/server/agents"
	"proofmark/server/render"
	"proofmark/server/setup"
)

func newUninstall(env *Env) *cobra.Command {
	var options setup.Options
	cmd := &cobra.Command{
		Use:   "uninstall",
		Short: "Take Proofmark out of the clients' files",
		Long: "Removes what install added. A file that you have not changed since is restored byte\n" +
			"for byte. Proofmark's settings, its history and the workspace's trust stay.",
		Args: cobra.NoArgs,
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&options.Clients, "client", nil,
		strings.Join(agents.Names(env.Agents), ", ")+"; several with commas (default: all)")
	global := flags.BoolP("global", "g", false, "undo `install --global`")
	flags.BoolVar(&options.DryRun, "dry-run", false, "show the changes as a diff, and make none")
	// Scripts can pass what they passed to install.
	for _, name := range []string{"yes", "shared"} {
		flags.Bool(name, false, "")
		flags.Lookup(name).Hidden = true
	}
	asJSON := jsonFlag(cmd)
	cmd.RunE = env.withEngine(func(ctx context.Context, e *engine.Engine, _ []string) error {
		if *global {
			options.Scope = agents.Global
		}
		project := env.project(e)
		report, err := setup.Uninstall(ctx, project, options)
		if err != nil {
			return err
		}
		return env.report(*asJSON, report, func(render.Terminal) string {
			text := changesText(project, report, options.DryRun)
			switch {
			case options.DryRun:
				return text
			case len(report.Changes) == 0:
				return text + "Nothing was installed here.\n"
			}
			return text + "Removed from " + strings.Join(report.Clients, ", ") +
				". The settings and the history stay.\n"
		})
	})
	return cmd
}

// changesText lists a report's files and notes, or for a dry run shows its diffs.
func changesText(project setup.Project, report setup.Report, dryRun bool) string {
	var text strings.Builder
	var rows [][2]string
	others, elsewhere := project.Engine.Workspace().WorkTrees()[1:], 0
changes:
	for _, change := range report.Changes {
		name := project.Shorten(change.Path)
		if dryRun {
			text.WriteString(render.CleanLines(change.Diff(name)) + "\n")
			continue
		}
		for _, tree := range others {
			if strings.HasPrefix(change.Path, tree+string(filepath.Separator)) &&
				!strings.HasPrefix(change.Path, project.Engine.Workspace().Root+string(filepath.Separator)) {
				elsewhere++
				continue changes
			}
		}
		rows = append(rows, [2]string{change.Action + "d " + name, string(change.Purpose)})
	}
	if len(rows) > 0 {
		text.WriteString("Files:\n" + columns(rows))
		if elsewhere > 0 {
			fmt.Fprintf(&text, "  and %s in the repository's other work trees\n", render.Count(elsewhere, "file"))
		}
		text.WriteString("\n")
	}
	for _, note := range report.Notes {
		text.WriteString("Note: " + render.Clean(note) + "\n\n")
	}
	if dryRun {
		fmt.Fprintf(&text, "Dry run: %s would change; none was written.\n",
			render.Count(len(report.Changes), "client file"))
	}
	return text.String()
}

// refresh updates the installed files after a change of the settings. The change is kept even if
// that fails, and an interrupt does not leave the files out of date.
func (env *Env) refresh(e *engine.Engine) {
	report, err := setup.Refresh(context.Background(), env.project(e))
	if err != nil {
		env.warn("the installed files were not updated: " + err.Error())
	} else if len(report.Clients) > 0 {
		fmt.Fprintf(env.Stdout, "Updated the files of %s; they apply from the agent's next session.\n",
			strings.Join(report.Clients, ", "))
	}
}
