package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"proofmark/features/engine"
	"proofmark/protocol"
	"proofmark/server/render"
)

func newVerify(env *Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify [CHECK|KIND ...]",
		Short: "Run what the changes need and print their receipt",
		Long: "Runs the checks that the working tree's changes need and prints the receipt.\n" +
			"A fresh pass is reused, unless you name its check or give --rerun. With no\n" +
			"changes, every file that a check covers counts as changed.\n\n" +
			"Exit codes: 0 Verified or N/A, 1 Failed, 2 usage or config error, 3 Unverified or interrupted.",
		Example: "  proofmark verify\n  proofmark verify lint web/npm:test\n" +
			"  proofmark verify --since origin/main --format junit=report.xml",
	}
	request := new(engine.Request)
	cmd.Flags().BoolVar(&request.All, "all", false, "count every file that a check covers as changed")
	cmd.Flags().BoolVar(&request.Lines, "lines", false,
		"measure which changed lines run, even if that takes another run")
	return env.judging(cmd, request, (*engine.Engine).Verify)
}

func newProve(env *Env) *cobra.Command {
	return env.judging(&cobra.Command{
		Use:   "prove",
		Short: "Verify, then find out whether the tests would notice a wrong change",
		Long: "Verifies, and then runs the tests on a scratch copy: without the change, with the old\n" +
			"expectations, and without each changed function. Your files are never touched.\n\n" +
			"The exit codes are those of verify: no trial changes the badge.",
		Example: "  proofmark prove\n  proofmark prove --since origin/main --format markdown",
		Args:    cobra.NoArgs,
	}, new(engine.Request), (*engine.Engine).Prove)
}

// judgement is an engine method that returns a receipt, such as Verify or Prove.
type judgement func(*engine.Engine, context.Context, engine.Request) (protocol.Receipt, error)

// judging makes a command print the receipt of a request, and exit by its badge.
func (env *Env) judging(cmd *cobra.Command, request *engine.Request, judge judgement) *cobra.Command {
	var trust bool
	asJSON := jsonFlag(cmd)
	cmd.Flags().StringVar(&request.Since, "since", "", "judge all changes since the merge base with `REF`")
	cmd.Flags().BoolVar(&request.Rerun, "rerun", false, "run the checks even if they have a fresh pass")
	cmd.Flags().BoolVar(&trust, "trust", false, "trust this workspace first")
	formats := formatFlag(cmd)
	cmd.RunE = env.withEngine(func(ctx context.Context, e *engine.Engine, args []string) error {
		// An unset variable in a CI job would otherwise pass the branch without looking at its changes.
		if cmd.Flags().Changed("since") && request.Since == "" {
			return errors.New("--since is empty: name a branch, tag or commit, and see that its variable is set")
		}
		reports, err := env.parseFormats(*formats, *asJSON)
		if err != nil {
			return err
		}
		if trust {
			if err := e.Workspace().SetTrusted(true); err != nil {
				return err
			}
		}
		request.Checks = args
		receipt, err := env.watched(ctx, e, *request, judge)
		if err != nil {
			return err
		}
		// The checks that did finish may prove every file, but a script must not go on as if all had run.
		interrupted := ctx.Err() != nil
		if interrupted {
			env.warn("interrupted before every check had run")
		}
		printed := func(t render.Terminal) string { return t.Receipt(receipt) }
		if err := env.publish(ctx, e, reports, *asJSON, receipt, printed); err != nil {
			return err
		}
		if interrupted && receipt.Badge != protocol.Failed {
			return exitCode(exitUnverified)
		}
		return exitFor(receipt.Badge)
	})
	return cmd
}

// watched runs a request, with live progress if a person is watching.
func (env *Env) watched(
	ctx context.Context, e *engine.Engine, request engine.Request, judge judgement,
) (protocol.Receipt, error) {
	if isTerminal(env.Stderr) {
		live := startProgress(env.Stderr)
		defer live.stop()
		request.Progress = live.update
	}
	return judge(e, ctx, request)
}

func exitFor(badge protocol.Badge) error {
	switch badge {
	case protocol.Verified, protocol.NotApplicable:
		return nil
	case protocol.Failed:
		return exitCode(exitFailed)
	default:
		return exitCode(exitUnverified)
	}
}
