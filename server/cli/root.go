// Package cli is Proofmark's command line. Each command is a constructor that
// binds its flags and calls the engine; only main exits.
package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"proofmark/features/engine"
	"proofmark/server/agents"
	"proofmark/server/render"
)

// The exit codes. Zero means Verified or N/A, or that a command did its job.
const (
	exitFailed     = 1
	exitUsage      = 2
	exitUnverified = 3
)

// exitCode is an error that has been reported already, and only sets the exit code.
type exitCode int

func (code exitCode) Error() string { return fmt.Sprintf("exit code %d", int(code)) }

// Env is what the commands get from main.
type Env struct {
	Agents []agents.Agent
	engine.Dependencies
	Version string
	Stdin   io.Reader
	Stdout  io.Writer
	Stderr  io.Writer

	// dir is the value of -C.
	dir string
	// annotates is set when standard output is meant to hold GitHub's workflow commands.
	annotates bool
}

// Run runs a command line and returns its exit code.
func Run(ctx context.Context, env Env, args []string) int {
	root := newRoot(&env)
	root.SetArgs(args)
	err := root.ExecuteContext(ctx)
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	} else if err != nil {
		fmt.Fprintln(env.Stderr, "proofmark:", render.Inert(render.CleanLines(err.Error())))
		return exitUsage
	}
	return 0
}

func newRoot(env *Env) *cobra.Command {
	root := &cobra.Command{
		Use:   "proofmark",
		Short: "Proof of what a coding agent changed, and of what really ran",
		Long: "Proofmark records what a coding agent changed and what really ran, and gives\n" +
			"each turn a badge: Verified, Unverified, Failed or N/A.\n\n" +
			"Start with `proofmark verify`, then `proofmark install` to connect your agent.",
		Version:       env.Version,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetIn(env.Stdin)
	root.SetOut(env.Stdout)
	root.SetErr(env.Stderr)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
	})
	root.PersistentFlags().StringVarP(&env.dir, "directory", "C", ".", "run as if started in `DIR`")

	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, command := range commands {
			command.GroupID = title
			root.AddCommand(command)
		}
	}
	group("Evidence",
		newVerify(env),
		newProve(env),
		newStatus(env),
		newShow(env),
		newSessions(env),
		newStats(env),
		newChecks(env),
		newKnown(env),
		newScenario(env),
		newGuidance(env),
	)
	group("Set-up",
		newInstall(env),
		newUninstall(env),
		newDoctor(env),
		newTrust(env),
		newConfig(env),
		newVerification(env),
		newUpkeep(env),
		newSettle(env),
		newVersion(env),
	)
	group("Platforms", newPlatforms(env)...)
	group("For agents and editors",
		newMCP(env),
		newLSP(env),
		newHook(env),
	)
	return root
}

// open returns the engine of the workspace that -C names.
func (env *Env) open() (*engine.Engine, error) {
	dir, err := env.absolute(".")
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("-C %s: no such folder", env.dir)
	}
	return engine.Open(dir, env.Dependencies)
}

// absolute resolves a path from the command line, which is relative to -C.
func (env *Env) absolute(path string) (string, error) {
	if !filepath.IsAbs(path) {
		path = filepath.Join(env.dir, path)
	}
	return filepath.Abs(path)
}

// withEngine adapts a command that works on the workspace.
func (env *Env) withEngine(
	run func(ctx context.Context, e *engine.Engine, args []string) error,
) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		e, err := env.open()
		if err != nil {
			return err
		}
		return run(cmd.Context(), e, args)
	}
}

// parent makes a command that only holds others, and refuses an unknown one.
func parent(use, short string, children ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use: use, Short: short, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(children...)
	return cmd
}

func jsonFlag(cmd *cobra.Command) *bool {
	return cmd.Flags().Bool("json", false, "print JSON")
}

// report prints a value as JSON, or else as text.
func (env *Env) report(asJSON bool, value any, text func(render.Terminal) string) error {
	var printed string
	switch {
	case asJSON:
		var out strings.Builder
		encoder := json.NewEncoder(&out)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", "  ")
		if err := encoder.Encode(value); err != nil {
			return err
		}
		printed = render.InertJSON(out.String())
	case env.annotates:
		printed = text(env.terminal())
	default:
		printed = render.Inert(text(env.terminal()))
	}
	_, err := io.WriteString(env.Stdout, printed)
	return err
}

func (env *Env) warn(warnings ...string) {
	for _, warning := range warnings {
		if warning != "" {
			fmt.Fprintln(env.Stderr, "warning:", render.Inert(render.Clean(warning)))
		}
	}
}

func (env *Env) terminal() render.Terminal {
	return render.Terminal{Color: isTerminal(env.Stdout) && os.Getenv("NO_COLOR") == ""}
}

func isTerminal(stream any) bool {
	f, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb"
}
