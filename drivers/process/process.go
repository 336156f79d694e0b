// Package process starts, watches and ends process trees. It is the one place
// that does so.
//
// A tree is a program and all that it starts. It ends when its root exits, when
// End is called, or when Proofmark dies, even by SIGKILL. It has no controlling
// terminal unless the caller gives it one.
//
// On Unix a tree is a session, plus the processes that left it and are known by
// their parents or by a mark in their environment; a watchdog process ends them
// if Proofmark dies. A daemon that other programs share, such as Gradle's, is no
// part of the tree that happened to start it. On Windows a tree is a job object.
package process

import (
	"fmt"
	"os"
	"os/exec"
	"sync"
	"testing"
	"time"
)

const (
	// grace is how long a tree has between SIGTERM and SIGKILL.
	grace = 2 * time.Second
	// killLimit bounds the wait for a process that the kernel cannot end, such
	// as one stuck on a dead network mount.
	killLimit = 10 * time.Second
	// pipeDelay bounds the wait for a descendant that holds the root's output.
	pipeDelay = 2 * time.Second
	// pollInterval is how often an ending tree is looked at.
	pollInterval = 20 * time.Millisecond
)

// Tree is a started program with its descendants. It is safe for concurrent use.
type Tree struct {
	pid      int
	exitCode int
	done     chan struct{}
	end      func()
}

// Start starts cmd as the root of a tree. The tree calls cmd.Wait, which closes
// a cmd.StdoutPipe as soon as the root exits: to read all of the output, set
// cmd.Stdout to a writer or to one end of an os.Pipe.
func Start(cmd *exec.Cmd) (*Tree, error) {
	if cmd.WaitDelay == 0 {
		cmd.WaitDelay = pipeDelay
	}
	members, err := startGroup(cmd)
	if err != nil {
		return nil, err
	}
	return watch(cmd.Process.Pid, members, func() *os.ProcessState {
		_ = cmd.Wait() // The exit code says all that the error would.
		return cmd.ProcessState
	}), nil
}

// watch makes a tree of a root that has started.
func watch(pid int, members *group, wait func() *os.ProcessState) *Tree {
	t := &Tree{pid: pid, done: make(chan struct{}), end: sync.OnceFunc(members.end)}
	go func() {
		t.exitCode = exitCode(wait())
		close(t.done)
		// Ending at once, and never again, keeps signals away from a later
		// process that is given the same id.
		t.end()
	}()
	return t
}

// PID is the root's process id.
func (t *Tree) PID() int { return t.pid }

// Done is closed when the root has exited.
func (t *Tree) Done() <-chan struct{} { return t.done }

// Wait waits for the root, and for the end of what it left behind. A root that
// a signal ended has the code 128 plus the signal's number, as in a shell.
func (t *Tree) Wait() (exitCode int) {
	<-t.done
	t.end()
	return t.exitCode
}

// End asks every process of the tree to stop, kills those that have not after
// a short grace, and returns when they are gone.
func (t *Tree) End() {
	t.end()
	select {
	case <-t.done:
	case <-time.After(killLimit):
	}
}

// Detach starts a process that outlives Proofmark and shares none of its input
// or output. It refuses a test binary, which would run its tests again, and
// detach itself again, without end.
func Detach(cmd *exec.Cmd) error {
	if self, err := os.Executable(); testing.Testing() && (err != nil || cmd.Path == self) {
		return fmt.Errorf("%s is a test binary, and is never detached", cmd.Path)
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = nil, nil, nil
	if err := startDetached(cmd); err != nil {
		return err
	}
	go cmd.Wait() //nolint:errcheck // Only collects the exit, so that a long-lived server leaves no zombie.
	return nil
}
