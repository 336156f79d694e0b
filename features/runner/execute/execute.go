// Package execute runs a check and says how it ended.
//
// A run passed if it exited 0 in time and its output shows no failed test. It
// could not run if the machine lacks a program, a folder or a declared
// dependency; whatever the code itself gets wrong is a failure. Nothing that a
// check started outlives Execute.
package execute

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"proofmark/drivers/process"
	"proofmark/features/toolchains"
	"proofmark/features/toolchains/output"
	"proofmark/protocol"
)

const (
	// DefaultTimeout is the limit of a check that sets none.
	DefaultTimeout = 600 * time.Second
	// drainLimit bounds the wait for output once the command and its children have ended. Only a process
	// that detached from them can still hold the pipe open.
	drainLimit = 2 * time.Second
	// noExit is the exit code of a command that never gave one.
	noExit = -1
)

// Execute runs check in the workspace at root, with no terminal and a closed
// input. The output goes to log, whole up to MaxLog; log may be nil, and its
// errors do not affect the run.
func Execute(
	ctx context.Context, set toolchains.Set, root string, check protocol.Check, log io.Writer,
) protocol.Outcome {
	outcome, _ := WithResults(ctx, set, root, check, log)
	return outcome
}

// WithResults is Execute, and also lists the tests that the output names.
func WithResults(
	ctx context.Context, set toolchains.Set, root string, check protocol.Check, log io.Writer,
) (protocol.Outcome, []output.Result) {
	if ctx.Err() != nil {
		return protocol.Outcome{Status: protocol.RunCancelled, ExitCode: noExit}, nil
	}
	dir := filepath.Join(root, filepath.FromSlash(check.Cwd))
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return couldNotRun(fmt.Sprintf("the folder %s does not exist: create it, or correct the check's cwd",
			check.Cwd)), nil
	}
	cmd, err := toolchains.Command(dir, check)
	if err != nil {
		return couldNotRun(startProblem(set, root, check, err)), nil
	}
	reports := listReports(set, dir, check)
	saved := newCappedLog(log, MaxLog-logTail, logTail)
	parser := set.Parser(root, check.Cwd)
	parser.Echo(saved)

	timeout := cmp.Or(time.Duration(max(check.TimeoutMs, 0))*time.Millisecond, DefaultTimeout)
	started := time.Now()
	exitCode, interruption, err := runToEnd(ctx, cmd, timeout, func(chunk []byte) {
		_, _ = parser.Write(chunk) // It never fails.
		saved.flush()
	})
	if err != nil {
		return couldNotRun(startProblem(set, root, check, err)), nil
	}
	duration := time.Since(started)
	report := withReports(parser, dir, reports, listReports(set, dir, check))
	outcome := conclude(set, root, check, exitCode, report)
	saved.close()
	outcome.DurationMs = duration.Milliseconds()
	if interruption != "" {
		outcome.Status, outcome.ExitCode, outcome.Problem = interruption, noExit, ""
	}
	return outcome, report.Results
}

// ParseAgentRun returns the outcome of a run that the agent made in its own shell.
func ParseAgentRun(set toolchains.Set, root string, check protocol.Check, exitCode int, text string) protocol.Outcome {
	parser := set.Parser(root, check.Cwd)
	_, _ = io.WriteString(parser, text) // It never fails.
	dir := filepath.Join(root, filepath.FromSlash(check.Cwd))
	var reports map[string]stamp
	if len(parser.UpToDateReports()) > 0 {
		reports = listReports(set, dir, check)
	}
	return conclude(set, root, check, exitCode, withReports(parser, dir, reports, reports))
}

// runToEnd runs cmd to its end, and gives its output to receive. The status is
// empty unless the command was cut short.
func runToEnd(
	ctx context.Context, cmd *exec.Cmd, timeout time.Duration, receive func([]byte),
) (int, protocol.RunStatus, error) {
	// One pipe keeps the two outputs in the order in which they were written.
	r, w, err := os.Pipe()
	if err != nil {
		return noExit, "", err
	}
	defer r.Close()
	cmd.Stdout, cmd.Stderr = w, w
	tree, err := process.Start(cmd)
	w.Close()
	if err != nil {
		return noExit, "", err
	}
	ended, drained := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(drained)
		drain(r, ended, receive)
	}()

	var interruption protocol.RunStatus
	select {
	case <-tree.Done():
	case <-time.After(timeout):
		interruption = protocol.RunTimedOut
	case <-ctx.Done():
		interruption = protocol.RunCancelled
	}
	tree.End()
	close(ended)
	<-drained
	select {
	case <-tree.Done():
		return tree.Wait(), interruption, nil
	default: // The kernel could not end it.
		return noExit, interruption, nil
	}
}

// drain reads r to its end. ended is closed once the command and its children are gone. After that, drain
// gives up on a pipe that a detached process holds open, but only when it has received all that the command
// wrote.
func drain(r io.Reader, ended <-chan struct{}, receive func([]byte)) {
	// A pipe holds no more than this, so the rest is an escaped process's.
	const pipeCapacity = 1 << 20
	chunks, stop := make(chan []byte), make(chan struct{})
	defer close(stop)
	go func() {
		defer close(chunks)
		// One buffer is filled while the other is being received.
		buffers := [2][]byte{make([]byte, 64<<10), make([]byte, 64<<10)}
		for i := 0; ; i++ {
			n, err := r.Read(buffers[i%2])
			select {
			case chunks <- buffers[i%2][:n]:
			case <-stop:
				return
			}
			if err != nil {
				return
			}
		}
	}()
	for running := true; running; {
		select {
		case chunk, ok := <-chunks:
			if !ok {
				return
			}
			receive(chunk)
		case <-ended:
			running = false
		}
	}
	for patience, left := drainLimit, pipeCapacity; left >= 0; {
		waiting := time.Now()
		select {
		case chunk, ok := <-chunks:
			if !ok {
				return
			}
			patience, left = patience-time.Since(waiting), left-len(chunk)
			receive(chunk)
		case <-time.After(patience):
			return
		}
	}
}

// conclude decides from the exit code and the parsed output whether a run passed, failed or could not run.
func conclude(
	set toolchains.Set, root string, check protocol.Check, exitCode int, report output.Report,
) protocol.Outcome {
	outcome := protocol.Outcome{
		Status: protocol.RunFailed, ExitCode: exitCode,
		Tests: report.Tests, Failures: report.Failures, Excerpt: report.Excerpt,
	}
	// A pipe hides the exit code of a missing runner, or of a compiler.
	piped := strings.Contains(strings.ReplaceAll(check.Command+"\n"+check.Script, "||", ""), "|")
	switch {
	case exitCode == 0 && !report.Failed && (!piped || !report.Complained):
		outcome.Status, outcome.Failures = protocol.RunPassed, nil
		if piped && report.Tests == nil {
			outcome.Problem = problem(set, root, check, exitCode, report)
		}
	case !foundNoTests(exitCode, report):
		outcome.Problem = problem(set, root, check, exitCode, report)
	default:
		// A test check counts as a pass with no tests, which proves nothing. Any other kind would
		// prove files just by passing, although it may have stopped half-way.
		outcome.Status = protocol.RunPassed
		if check.Kind != protocol.KindTest || check.Conclusive || check.Required {
			outcome.Problem = "it found no tests to run: add one, or correct the check's command"
		}
	}
	if outcome.Problem != "" {
		outcome.Status, outcome.Tests, outcome.Failures = protocol.RunCouldNotRun, nil, nil
	}
	return outcome
}

// foundNoTests reports whether a failing exit code only means that the runner found no tests.
func foundNoTests(exitCode int, report output.Report) bool {
	return report.NoTestsExit != 0 && (exitCode == report.NoTestsExit || report.InnerExit == report.NoTestsExit) &&
		!report.Failed && len(report.Failures) == 0 && report.Tests != nil && *report.Tests == protocol.TestCounts{}
}

func couldNotRun(problem string) protocol.Outcome {
	return protocol.Outcome{Status: protocol.RunCouldNotRun, ExitCode: noExit, Problem: problem}
}
