//go:build unix

package process

import (
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"
)

const markPrefix = "PROOFMARK_TREE_"

// group finds and ends the processes of one tree.
type group struct {
	// root has no pid in a watchdog whose owner died before it could name one.
	root entry
	// mark is a variable that every descendant inherits. Its name is unique, so
	// a tree within a tree carries both marks.
	mark     string
	watchdog *watchdog
	// known maps the members seen so far to their start, so that one is not
	// lost when its parent ends first.
	known map[int]uint64
}

func startGroup(cmd *exec.Cmd) (*group, error) {
	g := &group{mark: markPrefix + rand.Text() + "=1", known: map[int]uint64{}}
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Setsid, cmd.SysProcAttr.Setpgid = true, false
	cmd.Env = append(cmd.Environ(), g.mark)

	var err error
	if g.watchdog, err = startWatchdog(g.mark); err != nil {
		return nil, fmt.Errorf("start the watchdog for %s: %w", cmd.Path, err)
	}
	if err := cmd.Start(); err != nil {
		g.watchdog.dismiss()
		return nil, err
	}
	g.root, _ = lookUp(cmd.Process.Pid)
	g.root.pid = cmd.Process.Pid
	g.watchdog.watch(g.root)
	return g, nil
}

func (g *group) end() {
	g.endMembers(grace)
	g.watchdog.dismiss()
}

func (g *group) endMembers(grace time.Duration) {
	// A stopped process cannot act on the first signal without the second.
	running := g.signal(syscall.SIGTERM, syscall.SIGCONT)
	for start := time.Now(); running && time.Since(start) < grace+killLimit; {
		time.Sleep(pollInterval)
		if time.Since(start) < grace {
			running = g.signal()
		} else {
			running = g.signal(syscall.SIGKILL)
		}
	}
}

// signal sends the signals to each member, and reports whether there was any.
func (g *group) signal(signals ...syscall.Signal) bool {
	table := processTable()
	if len(table) == 0 || g.root.started == 0 {
		return g.signalProcessGroup(signals)
	}
	members := g.members(table, os.Getpid(), marked, isSharedDaemon)
	for _, member := range members {
		// On Linux the handle stays with one process, even if its id is given out again.
		handle, err := os.FindProcess(member.pid)
		if err != nil {
			continue
		}
		if now, ok := lookUp(member.pid); ok && now.started == member.started {
			for _, sig := range signals {
				_ = handle.Signal(sig) // It may have just ended.
			}
		}
		_ = handle.Release()
	}
	return len(members) > 0
}

// signalProcessGroup is all that can be done where the process table cannot be read.
func (g *group) signalProcessGroup(signals []syscall.Signal) bool {
	// To kill, 0 means our own group and -1 every process.
	if g.root.pid <= 1 || syscall.Kill(-g.root.pid, 0) != nil {
		return false
	}
	for _, sig := range signals {
		_ = syscall.Kill(-g.root.pid, sig) // It may have just ended.
	}
	return true
}
