package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"proofmark/features/config"
	"proofmark/features/engine"
	"proofmark/protocol"
	"proofmark/server/render"
)

func newShow(env *Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "show [TURN|RUN|CHECK]",
		Short: "Show one turn, or one run with its output",
		Long: "Shows a turn in full: the latest one, or TURN, which is a number, a session, or\n" +
			"SESSION:NUMBER as `proofmark status` prints it. Given a run's id or a check's,\n" +
			"it shows that run, or the check's newest, with all its output.\n\n" +
			"A turn's diff marks the changed lines that ran with ✓, and those that did not\n" +
			"with ○. With --tree, or with no turn on record, it shows the working tree.",
		Example: "  proofmark show\n  proofmark show 3\n  proofmark show go:test",
		Args:    cobra.MaximumNArgs(1),
	}
	asJSON := jsonFlag(cmd)
	tree := cmd.Flags().Bool("tree", false, "show the working tree's changes since HEAD")
	formats := formatFlag(cmd)
	cmd.RunE = env.withEngine(func(ctx context.Context, e *engine.Engine, args []string) error {
		ref := strings.Join(args, "")
		if *tree && ref != "" {
			return fmt.Errorf("give --tree or %s, not both", ref)
		}
		reports, err := env.parseFormats(*formats, *asJSON)
		if err != nil {
			return err
		}
		session, number := parseTurnRef(ref)
		if ref != "" && number == 0 {
			if run, found, err := e.Run(ref); err != nil {
				return err
			} else if found && len(reports) > 0 {
				return fmt.Errorf("--format is for a turn or the working tree, and %s is a run", ref)
			} else if found {
				return env.showRun(e, run, *asJSON)
			}
		}
		receipt, err := e.Turn(ctx, session, number)
		if *tree || ref == "" && errors.Is(err, engine.ErrNoTurn) {
			var status protocol.Status
			status, err = e.Status(ctx, 0)
			receipt = status.WorkingTree
		}
		if errors.Is(err, engine.ErrNoTurn) && number == 0 && isCheck(ctx, e, ref) {
			return fmt.Errorf("%s has no run on record; `proofmark verify %[1]s` runs it", ref)
		} else if err != nil && ref != "" {
			return fmt.Errorf("%s: %w", ref, err)
		} else if err != nil {
			return err
		}
		if !*asJSON && reports[""] == "" {
			env.showDiff(ctx, e, receipt)
		}
		return env.publish(ctx, e, reports, *asJSON, receipt, func(t render.Terminal) string {
			t.Full = true
			return t.Receipt(receipt)
		})
	})
	return cmd
}

// isCheck reports whether a name is a check's id, with or without "custom:".
func isCheck(ctx context.Context, e *engine.Engine, name string) bool {
	all, _ := e.Runnable(ctx, nil) // It only words an error.
	return slices.ContainsFunc(all, func(check protocol.Check) bool { return check.ID == config.CheckID(name) })
}

// showDiff comes before the receipt, so that the badge stays the last line.
func (env *Env) showDiff(ctx context.Context, e *engine.Engine, receipt protocol.Receipt) {
	t := env.terminal()
	err := e.EachDiff(ctx, receipt, func(diff protocol.FileDiff) error {
		_, err := fmt.Fprintln(env.Stdout, t.Diff(diff, receipt.Lines))
		return err
	})
	if err != nil {
		env.warn("cannot show the diff: " + err.Error())
	}
}

// parseTurnRef reads "3", "SESSION" or "SESSION:3".
func parseTurnRef(ref string) (session string, number int) {
	colon := strings.LastIndex(ref, ":")
	if n, err := strconv.ParseUint(ref[colon+1:], 10, 20); err == nil && n > 0 {
		return ref[:max(colon, 0)], int(n)
	}
	return ref, 0
}

func (env *Env) showRun(e *engine.Engine, run protocol.Run, asJSON bool) error {
	withOutput := struct {
		protocol.Run
		Output string `json:"output"`
	}{run, e.OutputPath(run.ID)}
	if err := env.report(asJSON, withOutput, func(t render.Terminal) string { return t.Run(run) + "\n" }); err != nil ||
		asJSON {
		return err
	}
	return e.WriteOutput(env.Stdout, run.ID)
}
