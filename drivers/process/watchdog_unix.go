//go:build unix

package process

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

// watchdogName is the name under which a program runs as its own watchdog.
const watchdogName = "proofmark-watchdog"

// orphanGrace is short because whoever killed Proofmark is not waiting for a report.
const orphanGrace = time.Second

// Here, and not in main, so that no program that can start a tree can forget
// it: a test binary would otherwise run its tests again.
func init() { //nolint:gochecknoinits // See above.
	if len(os.Args) == 1 && os.Args[0] == watchdogName {
		keepWatch(os.Stdin)
		os.Exit(0)
	}
}

// keepWatch waits for the end of its input, which means that the tree's owner
// has died, and then ends the tree that the input named.
func keepWatch(input io.Reader) {
	orders, err := io.ReadAll(input)
	if err != nil {
		return
	}
	// If the owner died before it named the root, the tree is still younger than its watchdog.
	self, _ := lookUp(os.Getpid())
	g := group{root: entry{started: self.started}, known: map[int]uint64{}}
	_, _ = fmt.Sscan(string(orders), &g.mark, &g.root.pid, &g.root.started)
	// An empty mark would match every process.
	if strings.HasPrefix(g.mark, markPrefix) && strings.HasSuffix(g.mark, "=1") {
		g.endMembers(orphanGrace)
	}
}

// watchdog ends a tree if Proofmark dies. The kernel closes a dead process's
// pipes however it died, so no signal handler is needed.
type watchdog struct {
	cmd   *exec.Cmd
	input io.Writer
}

func startWatchdog(mark string) (*watchdog, error) {
	program, err := ownProgram()
	if err != nil {
		return nil, err
	}
	cmd := &exec.Cmd{
		Path: program, Args: []string{watchdogName}, Dir: "/", Env: []string{"GOMAXPROCS=1"},
		// In its own session, it survives a signal to Proofmark's process group.
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	input, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	fmt.Fprintln(input, mark)
	return &watchdog{cmd, input}, nil
}

func (w *watchdog) watch(root entry) { fmt.Fprintln(w.input, root.pid, root.started) }

// dismiss kills the watchdog before its input closes, so it never acts.
func (w *watchdog) dismiss() {
	_ = w.cmd.Process.Kill() // It may have been ended with an outer tree.
	_ = w.cmd.Wait()         // It has nothing to report.
}
