package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"proofmark/features/config"
	"proofmark/features/engine"
	"proofmark/protocol"
	"proofmark/server/render"
	"proofmark/server/setup"
	"proofmark/server/setup/pick"
)

func newChecksSuggest(env *Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "suggest",
		Short: "Propose checks to configure",
		Long: "Proposes the discovered checks, and asks a client's model for any that are missing.\n" +
			"Tests and type checks are proposed as required, and none as conclusive. Checks that\n" +
			"are configured already stay as they are. Without a terminal, only --yes writes.",
		Args: cobra.NoArgs,
	}
	layer := layerFlags(cmd)
	client := cmd.Flags().String("client", "", "the `CLIENT` to ask, or none (default: the first that is installed)")
	validate := cmd.Flags().Bool("validate", false, "run each check once, and drop those that fail")
	yes := cmd.Flags().BoolP("yes", "y", false, "accept them all")
	asJSON := jsonFlag(cmd)
	cmd.RunE = env.withEngine(func(ctx context.Context, e *engine.Engine, _ []string) error {
		var asker *pick.Terminal
		if terminal, ok := env.picker(); ok && !*yes && !*asJSON {
			asker = &terminal
		}
		chosen, err := env.chooseChecks(ctx, env.project(e), asker, *client, *validate)
		if err != nil {
			return err
		}
		heading := "Suggested; add --yes to configure them:\n"
		if *yes || asker != nil {
			warnings, err := config.AddChecks(e.Workspace(), layer(), checksOf(chosen))
			if err != nil {
				return err
			}
			env.warn(warnings...)
			if layer() == config.Global && len(chosen) > 0 {
				env.warn(
					"these were found in this project, and now run in all your trusted ones, where they may fail; " +
						"`proofmark checks remove --global NAME` takes one out")
			}
			heading = "Configured:\n"
		}
		return env.report(*asJSON, append([]setup.Suggestion{}, chosen...), func(render.Terminal) string {
			if len(chosen) == 0 {
				return "No check to add. `proofmark checks add` configures one by hand.\n"
			}
			return heading + suggestionsText(chosen)
		})
	})
	return cmd
}

func checksOf(suggestions []setup.Suggestion) []protocol.Check {
	var checks []protocol.Check
	for _, s := range suggestions {
		// The rest would only repeat what discovery knows, and go stale.
		checks = append(checks, protocol.Check{
			ID: s.ID, Kind: s.Kind, Command: s.Command, Cwd: s.Cwd, Env: s.Env, Paths: s.Paths, Required: s.Required,
			Conclusive: s.Conclusive,
		})
	}
	return checks
}

func suggestionsText(suggestions []setup.Suggestion) string {
	var rows [][2]string
	for _, suggestion := range suggestions {
		rows = append(rows, [2]string{suggestion.ID, suggestionText(suggestion)})
	}
	return columns(rows)
}

func suggestionText(s setup.Suggestion) string {
	text := fmt.Sprintf("%-12s  %s", markOf(s.Check), lineIn(s.Command, s.Cwd))
	if s.Trial != nil {
		text += "  [" + render.Outcome(*s.Trial) + "]"
	}
	return render.Clean(text)
}

// chooseChecks suggests checks, and lets a person choose among them if there
// is a terminal to ask on.
func (env *Env) chooseChecks(
	ctx context.Context, project setup.Project, terminal *pick.Terminal, client string, validate bool,
) ([]setup.Suggestion, error) {
	if adviser, found, _ := project.Adviser(client); found {
		fmt.Fprintf(env.Stderr, "Asking %s to read the project…\n", adviser.Title)
	}
	suggestions, notes, err := setup.SuggestChecks(ctx, project, client)
	if ctx.Err() != nil {
		return nil, pick.ErrCancelled
	}
	if env.warn(notes...); err != nil || len(suggestions) == 0 {
		return nil, err
	}
	if terminal != nil {
		if suggestions, err = approve(ctx, *terminal, "Which checks should be configured?", suggestions); err != nil ||
			len(suggestions) == 0 {
			return nil, err
		}
		// The list cuts long rows, and a command is shown whole before it runs.
		fmt.Fprint(env.Stdout, "Checks\n", suggestionsText(suggestions))
		if !validate || slices.ContainsFunc(suggestions, func(s setup.Suggestion) bool { return s.Client != "" }) {
			if validate, err = terminal.Confirm(ctx, "Run each once first?", validate); err != nil {
				return nil, err
			}
		}
	}
	if !validate {
		return suggestions, nil
	}

	for i := range suggestions {
		s := &suggestions[i]
		fmt.Fprintf(env.Stderr, "Trying %s… ", render.Clean(s.ID))
		s.Try(ctx, project, terminal != nil)
		result := render.Outcome(*s.Trial)
		if s.Trial.Problem != "" {
			result += ": " + render.Clean(s.Trial.Problem)
		}
		if fmt.Fprintln(env.Stderr, result); ctx.Err() != nil {
			return nil, pick.ErrCancelled
		}
	}
	if terminal != nil && slices.ContainsFunc(suggestions, setup.Suggestion.Broken) {
		return approve(ctx, *terminal, "Some did not pass. Which should be kept?", suggestions)
	}
	return slices.DeleteFunc(suggestions, setup.Suggestion.Broken), nil
}

// approve lists the suggestions, with all selected but those that failed.
func approve(
	ctx context.Context, terminal pick.Terminal, question string, suggestions []setup.Suggestion,
) ([]setup.Suggestion, error) {
	return tick(ctx, terminal, question, suggestions, func(s setup.Suggestion) bool { return !s.Broken() })
}

// tick shows the picker of checks, and returns those that end up ticked. Its keys for
// required and conclusive change the suggestions in place.
func tick(
	ctx context.Context, terminal pick.Terminal, question string, suggestions []setup.Suggestion,
	startsTicked func(setup.Suggestion) bool,
) ([]setup.Suggestion, error) {
	var choices []pick.Choice
	var selected []string
	byName := map[string]*setup.Suggestion{}
	for i, s := range suggestions {
		name := render.Clean(s.ID)
		byName[name], choices = &suggestions[i], append(choices, pick.Choice{Name: name, About: suggestionText(s)})
		if startsTicked(s) {
			selected = append(selected, name)
		}
	}
	selected, err := terminal.Many(ctx, question, choices, selected,
		pick.Key{Key: "r", Help: "required", Press: func(name string) string {
			s := byName[name]
			s.Required, s.Conclusive = !s.Required, false
			return suggestionText(*s)
		}},
		pick.Key{Key: "c", Help: "conclusive", Press: func(name string) string {
			s := byName[name]
			s.Required, s.Conclusive = true, !s.Conclusive
			return suggestionText(*s)
		}})
	return slices.DeleteFunc(slices.Clone(suggestions), func(s setup.Suggestion) bool {
		return !slices.Contains(selected, render.Clean(s.ID))
	}), err
}
