//go:build stress && linux

package stress

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"proofmark/protocol"
)

// heldStage is a project whose suite has been run once, and from now on waits while there is a file ~/hold.
func heldStage(t *testing.T) stage {
	s := newStage(t, "assist", map[string]string{"a/lib.sh": "price=1\n"}, check("a"))
	s.WithBackground()
	s.want(s.Verify(), protocol.Verified, "")
	s.put("hold", "")
	s.put("before", "echo >>~/started; while test -e ~/hold; do sleep 0.02; done")
	t.Cleanup(func() { s.drop("hold") })
	return s
}

// settlers lists the background processes of the stage's workspace.
func (s stage) settlers() (pids []int) {
	files, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, file := range files {
		if line, _ := os.ReadFile(file); strings.HasSuffix(string(line), "\x00-C\x00"+s.Dir+"\x00settle\x00") {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(file)))
			pids = append(pids, pid)
		}
	}
	return pids
}

func (s stage) eventually(what string, holds func() bool) {
	s.T.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.T.Fatalf("waited in vain until %s; running: %q", what, s.processes())
		}
	}
}

func (s stage) starts() int {
	text, _ := os.ReadFile(filepath.Join(s.Home, "started"))
	return len(text)
}

func (s stage) stopWithAChange(price int) {
	before := s.starts()
	s.Prompt("s", "go")
	s.Edit("s", "a/lib.sh", fmt.Sprintf("price=%d\n", price))
	s.Stop("s", "")
	s.eventually("the suite starts", func() bool { return s.starts() > before })
}

func (s stage) allEnded() bool { return len(s.settlers())+len(s.processes()) == 0 }

func TestStressAKilledBackgroundLeavesNothingBehind(t *testing.T) {
	s := heldStage(t)
	for i, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM, syscall.SIGKILL} {
		s.stopWithAChange(i + 2)
		pids := s.settlers()
		if len(pids) != 1 || !s.Status().Turns[0].Settling {
			t.Fatalf("the background is %v, and the turn %+v", pids, s.Status().Turns[0])
		}
		if err := syscall.Kill(pids[0], signal); err != nil {
			t.Fatal(err)
		}
		s.eventually("all has ended", s.allEnded)
		if status := s.Status(); status.Turns[0].Settling || status.WorkingTree.Settling || len(status.Running) > 0 {
			t.Fatalf("after %v: %+v", signal, status)
		}
	}
	s.drop("hold")
	s.stopWithAChange(9)
	s.want(s.Settled(), protocol.Verified, "")
}

func TestStressABackgroundEndsWithItsWorkspace(t *testing.T) {
	s := heldStage(t)
	s.stopWithAChange(2)
	if err := os.RemoveAll(s.Dir); err != nil {
		t.Fatal(err)
	}
	s.eventually("all has ended", s.allEnded)
}

func TestStressTwentyStopsStartOneBackground(t *testing.T) {
	const sessions = 20
	s := heldStage(t)
	for i := range sessions {
		s.Prompt(fmt.Sprint("s", i), "go")
	}
	s.Write("a/lib.sh", "price=2\n")
	s.together(sessions, func(s stage, i int) { s.Stop(fmt.Sprint("s", i), "") })
	s.eventually("the suite starts", func() bool { return s.starts() > 0 })
	if pids := s.settlers(); len(pids) != 1 {
		t.Errorf("the background is %v", pids)
	}
	s.drop("hold")
	s.eventually("all has ended", s.allEnded)
	turns := s.Status().Turns
	for _, turn := range turns {
		s.want(turn, protocol.Verified, "")
	}
	if s.starts() != 1 || len(turns) != sessions {
		t.Errorf("%d runs for %d turns", s.starts(), len(turns))
	}
}

func TestStressAnUntrustedWorkspaceStartsNoBackground(t *testing.T) {
	s := newStage(t, "assist", map[string]string{"Makefile": "test:\n\tsh ~/suite\n", "lib.sh": "price=1\n"},
		check("other"))
	s.WithBackground().Sh("proofmark trust --revoke")
	for _, trusted := range []bool{false, true} {
		s.Prompt("s", "go")
		s.Edit("s", "lib.sh", fmt.Sprintln("trusted=", trusted))
		s.Shell("s", "make test | tail")
		answer := s.Stop("s", "")
		if turn := s.Settled(); strings.Contains(answer.SystemMessage, "checking") != trusted ||
			len(turn.Checks) > 0 != trusted {
			t.Errorf("trusted: %v; %+v\n%+v", trusted, answer, turn)
		}
		s.Sh("proofmark trust")
	}
}
