//go:build stress && linux

package stress

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"proofmark/protocol"
)

// inOwnMounts runs the test again in a mount namespace of its own, and reports
// whether this is that run.
func inOwnMounts(t *testing.T) bool {
	const inside = "PROOFMARK_STRESS_OWN_MOUNTS"
	if os.Getenv(inside) != "" {
		return true
	}
	cmd := exec.Command(os.Args[0], "-test.v", "-test.run", "^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), inside+"=1")
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWUSER, Unshareflags: syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("in a user and mount namespace: %v\n%s", err, out)
	}
	return false
}

// The state folder is a small file system. It fills up before each step of a
// turn in turn, and in the middle of a run, leaving none to a few blocks.
func TestStressAFullDisk(t *testing.T) {
	if !inOwnMounts(t) {
		return
	}
	s := newStage(t, "auto", map[string]string{"a/lib.sh": "price=0\n"}, check("a"))
	disk := filepath.Join(s.Home, "proofmark", "state")
	if err := errors.Join(os.MkdirAll(disk, 0o700), syscall.Mount("tmpfs", disk, "tmpfs", 0, "size=16m")); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = syscall.Unmount(disk, syscall.MNT_DETACH) })
	s.Sh("proofmark trust")
	ballast := filepath.Join(disk, "ballast")

	warned := 0
	for round := range 40 {
		session := fmt.Sprint("s", round)
		s.Prompt(session, "first")
		s.Edit(session, "a/lib.sh", fmt.Sprintf("price=%d\n", round+1))
		s.want(s.Verify(), protocol.Verified, "")
		s.drop("ran")

		// From here on the check fails on the very files that passed.
		s.put("down", "")
		fill := fmt.Sprintf("cat /dev/zero >>%s 2>/dev/null; truncate -s -%d %[1]s", ballast,
			4096*[]int{0, 1, 2, 4, 8}[round/8])
		var said string
		if round%2 == 0 {
			s.Sh(fill)
		} else {
			s.put("after", fill)
		}
		switch round / 2 % 4 {
		case 0:
			said = s.Run("verify", "--rerun").Stderr
		case 1:
			said = s.shell(session, "cd a && sh ~/suite")
		case 2:
			s.Edit(session, "a/lib.sh", fmt.Sprintf("broken=%d\n", round))
		case 3:
			s.Prompt(session, "second")
			s.Edit(session, "a/lib.sh", fmt.Sprintf("broken=%d\n", round))
		}
		_, notRun := os.Stat(filepath.Join(s.Home, "ran"))
		wrong := notRun == nil || round/2%4 >= 2
		for stops := 1; ; stops++ {
			answer := s.Stop(session, "All tests pass.")
			if said += answer.SystemMessage; stops > 4 ||
				wrong && strings.Contains(answer.SystemMessage, "✓ Verified") {
				t.Fatalf("round %d, stop %d: %+v", round, stops, answer)
			}
			if answer.Decision == "" {
				break
			}
		}
		if strings.Contains(said, "no space left") || strings.Contains(said, "No space left") {
			warned++
		}

		s.drop("after")
		_ = os.Remove(ballast)
		// An agent's run that began unrecorded was never Proofmark's to remember.
		unseen := round%8 == 2
		if status := s.Status(); wrong && !unseen &&
			(status.WorkingTree.Badge == protocol.Verified || status.Turns[0].Badge == protocol.Verified) {
			t.Fatalf("round %d: a failure was forgotten: %s\n%+v", round, said, status)
		}
		if first := s.turns(session); first[len(first)-1].Prompt != "first" {
			t.Fatalf("round %d: the first turn is lost", round)
		}

		s.drop("down")
		s.Prompt(session, "with room again")
		s.Edit(session, "a/lib.sh", fmt.Sprintf("mended=%d\n", round))
		if answer := s.Stop(session, ""); !strings.Contains(answer.SystemMessage, "✓ Verified") {
			t.Fatalf("round %d, with room again: %+v", round, answer)
		}
	}
	if warned < 8 {
		t.Errorf("the full disk was reported in only %d rounds", warned)
	}
}
