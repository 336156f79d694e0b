//go:build unix

package process

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

const roleVariable = "PROCESS_TEST_ROLE"

// TestMain lets the test binary play the programs that the tests need.
func TestMain(m *testing.M) {
	switch os.Getenv(roleVariable) {
	case "":
		os.Exit(m.Run())
	case "stubborn":
		signal.Ignore(syscall.SIGTERM, syscall.SIGHUP)
		fmt.Println(os.Getpid())
	case "family", "leaver":
		// One child stays in the group; one starts a session of its own.
		for _, setsid := range []bool{false, true} {
			child := role("stubborn")
			child.SysProcAttr = &syscall.SysProcAttr{Setsid: setsid}
			child.Stdout = os.Stdout
			must(child.Start())
		}
		if os.Getenv(roleVariable) == "leaver" {
			_, _ = io.Copy(io.Discard, os.Stdin)
			os.Exit(7)
		}
	case "unmarked":
		child := role("stubborn")
		child.Env = []string{roleVariable + "=stubborn"}
		child.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
		child.Stdout = os.Stdout
		must(child.Start())
	case "starts a daemon":
		daemon := role("family")
		daemon.Args = append(daemon.Args, "org.gradle.launcher.daemon.bootstrap.GradleDaemon", "9.3")
		daemon.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
		daemon.Stdout = os.Stdout
		must(daemon.Start())
		fmt.Println(daemon.Process.Pid)
	case "owner":
		family := role("family")
		family.Stdout = os.Stdout
		tree, err := Start(family)
		must(err)
		defer tree.End()
	}
	time.Sleep(5 * time.Minute)
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func role(name string) *exec.Cmd {
	self, err := os.Executable()
	must(err)
	cmd := exec.Command(self)
	cmd.Env = append(os.Environ(), roleVariable+"="+name)
	return cmd
}

// pidsFrom connects cmd's output, and returns a function that reads n process ids from it.
func pidsFrom(t *testing.T, cmd *exec.Cmd) func(n int) []int {
	r, w, err := os.Pipe()
	must(err)
	t.Cleanup(func() { r.Close(); w.Close() })
	cmd.Stdout = w
	return func(n int) []int {
		must(r.SetReadDeadline(time.Now().Add(time.Minute)))
		lines := bufio.NewReader(r)
		pids := make([]int, n)
		for i := range pids {
			if _, err := fmt.Fscanln(lines, &pids[i]); err != nil {
				t.Fatal(err)
			}
			if !Alive(pids[i]) {
				t.Fatalf("process %d is not alive after it spoke", pids[i])
			}
		}
		return pids
	}
}

func start(t *testing.T, cmd *exec.Cmd) *Tree {
	t.Helper()
	tree, err := Start(cmd)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(tree.End)
	return tree
}

func wantGone(t *testing.T, pids ...int) {
	t.Helper()
	for _, pid := range pids {
		if Alive(pid) {
			t.Errorf("process %d is still running", pid)
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	}
}

// bystander starts a process that belongs to no tree, and fails the test if a signal ends it.
func bystander(t *testing.T) {
	cmd := exec.Command("cat")
	input, err := cmd.StdinPipe()
	must(err)
	must(cmd.Start())
	t.Cleanup(func() {
		input.Close()
		if err := cmd.Wait(); err != nil {
			t.Errorf("a bystander was ended: %v", err)
		}
	})
}

func await(done func() bool) {
	for deadline := time.Now().Add(time.Minute); !done() && time.Now().Before(deadline); {
		time.Sleep(pollInterval)
	}
}

func TestEndReachesEveryDescendantAndNoOtherTree(t *testing.T) {
	t.Parallel()
	for name, children := range map[string]int{"family": 2, "unmarked": 1} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cmd := role(name)
			read := pidsFrom(t, cmd)
			tree := start(t, cmd)
			other := start(t, Shell("sleep 300"))
			pids := read(children)
			bystander(t)
			tree.End()
			tree.End()
			wantGone(t, append(pids, tree.PID())...)
			if code := tree.Wait(); code != 128+int(syscall.SIGTERM) {
				t.Errorf("exit code = %d, want that of SIGTERM", code)
			}
			if !Alive(other.PID()) {
				t.Error("another tree was ended too")
			}
		})
	}
}

func TestWaitEndsWhatTheRootLeftBehind(t *testing.T) {
	t.Parallel()
	cmd := role("leaver")
	read := pidsFrom(t, cmd)
	input, err := cmd.StdinPipe()
	must(err)
	tree := start(t, cmd)
	pids := read(2)
	input.Close()
	if code := tree.Wait(); code != 7 {
		t.Errorf("exit code = %d, want 7", code)
	}
	wantGone(t, pids...)
}

func TestTreeEndsWhenItsOwnerIsKilled(t *testing.T) {
	t.Parallel()
	owner := role("owner")
	owner.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	read := pidsFrom(t, owner)
	must(owner.Start())
	pids := read(2)
	bystander(t)
	must(syscall.Kill(-owner.Process.Pid, syscall.SIGKILL))
	_ = owner.Wait()
	await(func() bool { return !Alive(pids[0]) && !Alive(pids[1]) })
	wantGone(t, pids...)
}

func TestChildHoldingThePipeDoesNotHoldUpWait(t *testing.T) {
	t.Parallel()
	var out bytes.Buffer
	cmd := Shell("sleep 3000 & echo $!")
	cmd.Stdout = &out
	if code := start(t, cmd).Wait(); code != 0 {
		t.Errorf("exit code = %d, want 0", code)
	}
	var pid int
	_, err := fmt.Sscan(out.String(), &pid)
	must(err)
	wantGone(t, pid)
}

func TestEndLetsAProgramCleanUp(t *testing.T) {
	t.Parallel()
	cmd := Shell(`trap 'exit 9' TERM; echo $$; while :; do sleep 1; done`)
	read := pidsFrom(t, cmd)
	tree := start(t, cmd)
	read(1)
	tree.End()
	if code := tree.Wait(); code != 9 {
		t.Errorf("exit code = %d, want the trap's 9", code)
	}
}

func TestStartNamesAMissingProgram(t *testing.T) {
	if _, err := Start(exec.Command("no-such-program")); err == nil ||
		!strings.Contains(err.Error(), "no-such-program") {
		t.Errorf("error = %v", err)
	}
}

func TestDetachedProcessRunsWithoutOurOutput(t *testing.T) {
	t.Parallel()
	var out bytes.Buffer
	cmd := Shell("echo heard; : >ran")
	cmd.Dir, cmd.Stdout = t.TempDir(), &out
	must(Detach(cmd))
	await(func() bool { return !Alive(cmd.Process.Pid) })
	if _, err := os.Stat(filepath.Join(cmd.Dir, "ran")); err != nil || out.Len() > 0 {
		t.Errorf("error = %v, output = %q", err, out.String())
	}
}

func TestASharedDaemonAndItsChildrenOutliveTheTree(t *testing.T) {
	t.Parallel()
	cmd := role("starts a daemon")
	read := pidsFrom(t, cmd)
	tree := start(t, cmd)
	pids := read(3)
	tree.End()
	wantGone(t, tree.PID())
	for _, pid := range pids {
		if !Alive(pid) {
			t.Errorf("process %d was ended", pid)
			continue
		}
		must(syscall.Kill(pid, syscall.SIGKILL))
	}
}

func TestTheTestBinaryIsNeverDetached(t *testing.T) {
	cmd := role("stubborn")
	if err := Detach(cmd); err == nil {
		must(cmd.Process.Kill())
		t.Error("it was started")
	}
}

func TestCancellingAHelperEndsItsChildren(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", "sleep 300 & echo $!; wait")
	read := pidsFrom(t, cmd)
	CancelWithChildren(cmd)
	must(cmd.Start())
	child := read(1)[0]
	cancel()
	_ = cmd.Wait()
	await(func() bool { return !Alive(child) })
	wantGone(t, child)
}
