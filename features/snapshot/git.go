package snapshot

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"proofmark/drivers/process"
)

// git runs the git program in one work tree.
type git struct {
	root  string
	env   []string
	stdin []byte
	// overrides are more settings, beside those that every command gets.
	overrides []string
	// mayFetch lets a partial clone fetch what it lacks.
	mayFetch bool
}

// gitError is a git command that did not do its job.
type gitError struct {
	command  string
	root     string
	exitCode int
	stderr   string
}

func (e *gitError) Error() string {
	if e.stderr == "" {
		return fmt.Sprintf("git %s failed in %s with exit code %d; see what `git status` says there", e.command, e.root,
			e.exitCode)
	}
	return fmt.Sprintf("git %s failed in %s: %s", e.command, e.root, e.stderr)
}

// answeredNo reports whether git exited with the code that means "there is none".
func answeredNo(err error) bool {
	failure, ok := errors.AsType[*gitError](err)
	return ok && failure.exitCode == 1
}

// overrides are settings that would hide an edit, start a program of the
// user's, or make git write in the repository.
func overrides() []string {
	return []string{
		"core.fsmonitor=", "core.ignoreStat=false", "core.trustctime=true", "core.checkStat=default",
		"core.hooksPath=" + os.DevNull, "core.safecrlf=false",
		"core.splitIndex=false", "core.sparseCheckout=false", "index.sparse=false",
		// git uses its untracked cache only for the kind of listing that is configured.
		"core.untrackedCache=true", "status.showUntrackedFiles=all", "index.skipHash=true",
	}
}

func (g git) command(ctx context.Context, args ...string) *exec.Cmd {
	var all []string
	for _, setting := range append(overrides(), g.overrides...) {
		all = append(all, "-c", setting)
	}
	cmd := exec.CommandContext(ctx, "git", append(all, args...)...)
	cmd.Dir = g.root
	cmd.Env = append(slices.DeleteFunc(os.Environ(), redirectsGit),
		"GIT_WORK_TREE="+g.root, "GIT_CEILING_DIRECTORIES="+filepath.Dir(g.root), "LC_ALL=C",
		"GIT_OPTIONAL_LOCKS=0", "GIT_NO_REPLACE_OBJECTS=1", "GIT_TERMINAL_PROMPT=0")
	if !g.mayFetch {
		cmd.Env = append(cmd.Env, "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=")
	}
	cmd.Env = append(cmd.Env, g.env...)
	process.CancelWithChildren(cmd) // or a slow filter would be left running
	cmd.WaitDelay = 2 * time.Second // a filter's child may still hold the pipe
	return cmd
}

func (g git) run(ctx context.Context, args ...string) ([]byte, error) {
	cmd := g.command(ctx, args...)
	if g.stdin != nil {
		cmd.Stdin = bytes.NewReader(g.stdin)
	}
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	_, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case ctx.Err() != nil:
		return nil, fmt.Errorf("git %s in %s: %w", args[0], g.root, ctx.Err())
	case errors.Is(err, exec.ErrNotFound):
		return nil, fmt.Errorf("%s is a git work tree, but git is not on PATH; install it", g.root)
	case exited || err == nil && skippedFile(stderr.String()):
		return nil, &gitError{args[0], g.root, cmd.ProcessState.ExitCode(), brief(stderr.String())}
	case err != nil:
		return nil, fmt.Errorf("git %s in %s: %w", args[0], g.root, err)
	}
	return stdout.Bytes(), nil
}

// line runs git and returns its one line of output.
func (g git) line(ctx context.Context, args ...string) (string, error) {
	out, err := g.run(ctx, args...)
	return strings.TrimSpace(string(out)), err
}

// redirectsGit reports the variables that could point git at another
// repository, index or work tree. Those that locate the user's settings stay,
// and those that say whether and how to reach a remote.
func redirectsGit(variable string) bool {
	name, _, _ := strings.Cut(strings.ToUpper(variable), "=")
	kept := name != "GIT_CONFIG_PARAMETERS" && slices.ContainsFunc([]string{
		"GIT_CONFIG_", "GIT_EXEC_PATH", "GIT_ATTR_NOSYSTEM",
		"GIT_SSH", "GIT_SSL_", "GIT_ASKPASS", "GIT_HTTP_", "GIT_PROXY_", "GIT_ALLOW_PROTOCOL", "GIT_NO_LAZY_FETCH",
	}, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	return strings.HasPrefix(name, "GIT_") && !kept
}

// skippedFile reports that git could not look at a tracked file. It then
// prints the cause, calls the file unchanged, and exits 0.
func skippedFile(stderr string) bool {
	for line := range strings.Lines(stderr) {
		line = strings.TrimSpace(line)
		if !strings.HasPrefix(line, "warning:") &&
			(strings.HasSuffix(line, ": Permission denied") || strings.HasSuffix(line, ": Input/output error")) {
			return true
		}
	}
	return false
}

// brief makes one line of git's complaint.
func brief(stderr string) string {
	const maxBytes = 500
	text := strings.Join(strings.Fields(stderr), " ")
	if len(text) > maxBytes {
		text = text[:maxBytes] + "…"
	}
	return strings.ToValidUTF8(text, "")
}
