//go:build unix

package process

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
)

// Shell returns the command that runs line in the system's shell.
func Shell(line string) *exec.Cmd { return exec.Command("/bin/sh", "-c", line) }

// Alive reports whether a process with this id is running.
func Alive(pid int) bool {
	if pid <= 0 {
		return false
	}
	err := syscall.Kill(pid, 0)
	return (err == nil || errors.Is(err, syscall.EPERM)) && !zombie(pid)
}

// CancelWithChildren prepares a command from exec.CommandContext so that the end
// of its context also kills what it has started. It is for short helpers such
// as git, for which a Tree's watchdog would cost more than the work.
func CancelWithChildren(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error {
		// Once the helper is collected, its id may be another's.
		if err := cmd.Process.Signal(syscall.Signal(0)); err != nil {
			return err
		}
		return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
	}
}

func startDetached(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd.Start()
}

func exitCode(state *os.ProcessState) int {
	if state == nil {
		return -1
	}
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}

// entry is a row of the system's process table.
type entry struct {
	pid, parent, group, session int
	// started is in the system's own unit. With pid it names one process for good.
	started uint64
	zombie  bool
}

func zombie(pid int) bool {
	e, ok := lookUp(pid)
	return ok && e.zombie
}
