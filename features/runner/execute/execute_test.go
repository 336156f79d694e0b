//go:build unix

package execute

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"proofmark/drivers/process"
	"proofmark/features/toolchains/builtin"
	"proofmark/protocol"
)

func shell(line string) protocol.Check {
	return protocol.Check{Kind: protocol.KindTest, Command: line, Cwd: "."}
}

// workspace writes files, given as names and contents in turn.
func workspace(t *testing.T, files ...string) string {
	t.Helper()
	root := t.TempDir()
	for i := 0; i < len(files); i += 2 {
		name := filepath.Join(root, files[i])
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755),
			os.WriteFile(name, []byte(files[i+1]), 0o755)); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func sample(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile("../../toolchains/output/testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func want(t *testing.T, got protocol.Outcome, status protocol.RunStatus, problem string) {
	t.Helper()
	if got.Status != status || !strings.Contains(got.Problem, problem) || (problem == "") != (got.Problem == "") {
		t.Errorf("outcome = %+v, want %s with the problem %q", got, status, problem)
	}
}

func TestStatusOfShellLines(t *testing.T) {
	const passed, failed, couldNotRun = protocol.RunPassed, protocol.RunFailed, protocol.RunCouldNotRun
	root := workspace(t, "pytest.txt", sample(t, "pytest.txt"), "tsc.txt", sample(t, "tsc.txt"), "cart.ts", "",
		"typo.sh", "ehco hello\n", "tool.sh", "PATH=/nowhere\ncargo test\n")
	for _, c := range []struct {
		line    string
		status  protocol.RunStatus
		problem string
	}{
		{"true", passed, ""},
		{"exit 3", failed, ""},
		{"kill -SEGV $$", failed, ""},
		{"cat pytest.txt | tail -5", failed, ""},
		{"cat pytest.txt | grep ^FAILED", failed, ""},
		{"cat tsc.txt | tail", failed, ""},
		{"cat tsc.txt", passed, ""},
		{"no-such-runner", couldNotRun, "no-such-runner was not found: install it"},
		{"no-such-runner 2>&1 | tail", couldNotRun, "no-such-runner was not found"},
		{"no-such-runner || true", passed, ""},
		{"./gone.sh", couldNotRun, "./gone.sh or its interpreter does not exist"},
		{"sh tool.sh", couldNotRun, "rustup.rs"},
		{"sh typo.sh", failed, ""},
		{"echo 'sh: 1: frob: command not found'; exit 1", failed, ""},
		{"cat pytest.txt; no-such-runner", failed, ""},
		{" ", couldNotRun, "no command"},
	} {
		t.Run(c.line, func(t *testing.T) {
			want(t, Execute(t.Context(), builtin.All(), root, shell(c.line), nil), c.status, c.problem)
		})
	}
}

func TestProgramsAndFolders(t *testing.T) {
	root := workspace(t, "web/bin/tool", "#!/bin/sh\necho \"$1\"\n", "web/plain", "")
	if err := os.Chmod(filepath.Join(root, "web/plain"), 0o644); err != nil {
		t.Fatal(err)
	}
	run := func(cwd string, argv ...string) protocol.Outcome {
		return Execute(t.Context(), builtin.All(), root,
			protocol.Check{Cwd: cwd, Argv: argv, Env: map[string]string{"PATH": "bin"}}, nil)
	}
	for _, program := range []string{"tool", "./bin/tool"} {
		if got := run("web", program, "$HOME; exit 1"); got.Status != protocol.RunPassed ||
			got.Excerpt != "$HOME; exit 1" {
			t.Errorf("%s: outcome = %+v", program, got)
		}
	}
	want(t, run("web", "go", "test"), protocol.RunCouldNotRun, "go was not found: install Go")
	want(t, run("web", "./plain"), protocol.RunCouldNotRun, "run `chmod +x ./plain` in web")
	want(t, run("gone", "tool"), protocol.RunCouldNotRun, "the folder gone does not exist")
}

func TestCheckGetsTheUsersEnvironmentAndNoTerminal(t *testing.T) {
	t.Setenv("USERS_OWN", "kept")
	t.Setenv("OVERRIDDEN", "old")
	t.Setenv("GIT_DIR", "/elsewhere")
	t.Setenv("GIT_INDEX_FILE", "/elsewhere/index")
	check := shell(`cat; test -t 0 -o -t 1 && echo terminal; (: </dev/tty) 2>/dev/null && echo tty; ` +
		`echo "$USERS_OWN $OVERRIDDEN [$GIT_DIR$GIT_INDEX_FILE]" >&2`)
	check.Env = map[string]string{"OVERRIDDEN": "new"}
	var log bytes.Buffer
	want(t, Execute(t.Context(), builtin.All(), t.TempDir(), check, &log), protocol.RunPassed, "")
	if log.String() != "kept new []\n" {
		t.Errorf("log = %q", log.String())
	}
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(data []byte) (int, error) { return f(data) }

func TestNothingOutlivesARun(t *testing.T) {
	const stubborn = `trap '' TERM; sh -c 'sleep 3000 & echo $!; wait' & `
	for status, line := range map[protocol.RunStatus]string{
		protocol.RunTimedOut:  stubborn + "wait",
		protocol.RunCancelled: stubborn + "wait",
		protocol.RunPassed:    "sleep 3000 & echo $!", // It keeps the pipe open.
	} {
		t.Run(string(status), func(t *testing.T) {
			t.Parallel()
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			check, pid := shell(line), 0
			log := writerFunc(func(data []byte) (int, error) {
				if status == protocol.RunCancelled {
					cancel()
				}
				pid, _ = strconv.Atoi(strings.TrimSpace(string(data)))
				return len(data), nil
			})
			// On a busy machine the limit may come before the grandchild does.
			for limit := 1000; pid == 0 && limit < 100_000; limit *= 4 {
				if status == protocol.RunTimedOut {
					check.TimeoutMs = limit
				}
				want(t, Execute(ctx, builtin.All(), t.TempDir(), check, log), status, "")
			}
			if pid == 0 || process.Alive(pid) {
				t.Errorf("process %d never started, or is still running", pid)
			}
		})
	}
}

func TestDrainGivesUpOnAPipeHeldOpen(t *testing.T) {
	t.Parallel()
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	defer w.Close()
	fmt.Fprint(w, "last words")
	ended, got := make(chan struct{}), ""
	drain(r, ended, func(chunk []byte) { got += string(chunk); close(ended) })
	if got != "last words" {
		t.Errorf("received %q", got)
	}
}

func TestLogThatCannotBeWrittenDoesNotBreakTheRun(t *testing.T) {
	full := writerFunc(func([]byte) (int, error) { return 0, errors.New("no space left") })
	got := Execute(t.Context(), builtin.All(), t.TempDir(), shell("yes | head -50000; echo '3 passed in 0.1s'"), full)
	if got.Status != protocol.RunPassed || got.Tests == nil || got.Tests.Passed != 3 {
		t.Errorf("outcome = %+v", got)
	}
}

func TestOutputBeyondTheCapIsParsedButNotSaved(t *testing.T) {
	half := strings.Repeat("x", MaxLog) + "\n"
	root := workspace(t, "big.txt", "first\n"+half+"1 failed in 0.1s\n"+half+"last\n")
	var log bytes.Buffer
	want(t, Execute(t.Context(), builtin.All(), root, shell("cat big.txt"), &log), protocol.RunFailed, "")
	saved := log.String()
	if len(saved) > MaxLog+100 || !strings.HasPrefix(saved, "first\n") || !strings.HasSuffix(saved, "last\n") ||
		strings.Contains(saved, "failed") || !strings.Contains(saved, "bytes of output are left out") {
		t.Errorf("saved %d bytes, ending %q", len(saved), saved[len(saved)-20:])
	}
}

func TestCappedLogKeepsHeadAndTail(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		head, tail := rapid.IntRange(0, 30).Draw(t, "head"), rapid.IntRange(0, 30).Draw(t, "tail")
		var saved bytes.Buffer
		log, all := newCappedLog(&saved, head, tail), ""
		for _, chunk := range rapid.SliceOf(rapid.String()).Draw(t, "chunks") {
			fmt.Fprint(log, chunk)
			all += chunk
		}
		log.close()
		if omitted := len(all) - head - tail; omitted > 0 {
			all = fmt.Sprintf("%s\n[proofmark: %d bytes of output are left out here]\n%s", all[:head], omitted,
				all[len(all)-tail:])
		}
		if saved.String() != all {
			t.Fatalf("saved %q, want %q", saved.String(), all)
		}
	})
}

func TestOnlyReportsWrittenByTheRunCount(t *testing.T) {
	const folder = "app/build/test-results/test/"
	root := workspace(t, "settings.gradle", "", folder+"TEST-old.xml", sample(t, "gradle.xml"),
		"fresh", "<testsuite><testcase/><testcase/></testsuite>")
	for _, step := range [][2]string{
		{"true", "<nil>"},
		{"cp fresh " + folder + "TEST-new.xml", "&{2 0 0 0}"},
		{"cp fresh named.xml", "&{2 0 0 0}"},
		{"rm -r app/build", "&{0 0 0 0}"},
	} {
		got := Execute(t.Context(), builtin.All(), root, shell(step[0]), nil)
		if got.Status != protocol.RunPassed || fmt.Sprint(got.Tests) != step[1] {
			t.Errorf("%s: %s with %v, want a pass with %s", step[0], got.Status, got.Tests, step[1])
		}
	}
}

func TestRealGoTestsThatAllSkip(t *testing.T) {
	t.Parallel()
	root := workspace(t, "go.mod", "module shop\n", "a_test.go", `package shop
import "testing"
func TestA(t *testing.T) { t.Skip() }
func TestB(t *testing.T) { t.Run("c", func(t *testing.T) { t.Skip() }); t.Run("d", func(t *testing.T) { t.Skip() }) }
`)
	var log bytes.Buffer
	got := Execute(t.Context(), builtin.All(), root,
		protocol.Check{Cwd: ".", Argv: []string{"go", "test", "-json", "./..."}}, &log)
	if got.Status != protocol.RunPassed || fmt.Sprint(got.Tests) != "&{0 0 3 0}" {
		t.Errorf("%s with %v", got.Status, got.Tests)
	}
	if !strings.Contains(log.String(), "--- SKIP: TestA") || strings.Contains(log.String()+got.Excerpt, `"Action"`) {
		t.Errorf("log = %s", &log)
	}
}

func TestFindingNoTestsIsNoFailure(t *testing.T) {
	for name, exitCode := range map[string]int{
		"pytest": 5, "vitest": 1, "mocha": 1, "playwright": 1, "bun": 1, "deno": 1, "jest": 0, "ctest": 0,
	} {
		got := ParseAgentRun(builtin.All(), t.TempDir(), shell(name), exitCode, sample(t, name+"-empty.txt"))
		if got.Status != protocol.RunPassed || fmt.Sprint(got.Tests) != "&{0 0 0 0}" {
			t.Errorf("%s: %s with %v", name, got.Status, got.Tests)
		}
	}
	empty := sample(t, "pytest-empty.txt")
	want(t, ParseAgentRun(builtin.All(), t.TempDir(), shell("make test"), 2,
		empty+"make: *** [Makefile:2: test] Error 5\n"), protocol.RunPassed, "")
	want(t, ParseAgentRun(builtin.All(), t.TempDir(), shell("pytest; false"), 1, empty), protocol.RunFailed, "")
	want(t, ParseAgentRun(builtin.All(), t.TempDir(), protocol.Check{Conclusive: true}, 5, empty),
		protocol.RunCouldNotRun, "no tests")
}

func TestOnlyADeclaredDependencyCanBeNotInstalled(t *testing.T) {
	const manifest = "\uFEFF" + `{"devDependencies": {"left-pad": "1", "jest": "29"}}`
	const noJest = "> jest\nsh: 1: jest: not found\n"
	for _, c := range []struct {
		name, output string
		exitCode     int
		files        []string
		problem      string
	}{
		{"jest", sample(t, "jest-missing.txt"), 1, []string{"web/package.json", manifest},
			"left-pad is not installed: run `npm install` in web"},
		{"vitest", sample(t, "vitest-missing.txt"), 1, []string{"web/package.json", manifest, "pnpm-lock.yaml", ""},
			"run `pnpm install`"},
		{"node", sample(t, "node-missing.txt"), 1, []string{"package.json", manifest, "yarn.lock", ""},
			"run `yarn install`"},
		{"the runner itself", noJest, 127, []string{"web/package.json", manifest},
			"jest is not installed: run `npm install`"},
		{"undeclared in Node", sample(t, "jest-missing.txt"), 1, []string{"web/package.json", "{}"}, ""},
		{"installed, yet not found", sample(t, "jest-missing.txt"), 1,
			[]string{"web/package.json", manifest, "node_modules/left-pad/a", ""}, ""},
		{"beside a real failure", sample(t, "jest-missing.txt") + sample(t, "jest.txt"), 1,
			[]string{"web/package.json", manifest}, ""},
		{"pytest", sample(t, "pytest-missing.txt"), 2, []string{"web/requirements-dev.txt", "Left-Pad>=1\r\n"},
			"run `python -m pip install -r requirements-dev.txt` in web"},
		{"unittest", sample(t, "unittest-missing.txt"), 1,
			[]string{"pyproject.toml", `dependencies = ["left.pad"]`, "uv.lock", ""}, "run `uv sync`"},
		{"undeclared in Python", sample(t, "pytest-missing.txt"), 2,
			[]string{"web/requirements.txt", "left-padding\n"}, ""},
		{"the project's own module is gone", sample(t, "pytest-missing.txt"), 2,
			[]string{"pyproject.toml", `name = "left-pad"`}, ""},
		{"the project is not installed", sample(t, "pytest-missing.txt"), 2,
			[]string{"pyproject.toml", "", "src/left_pad/__init__.py", ""}, "pip install -e ."},
		{"under uv", "error: Failed to spawn: `pytest`\n", 2,
			[]string{"pyproject.toml", `dev = ["pytest>=8"]`, "uv.lock", ""}, "run `uv sync`"},
		{"no Java", "ERROR: JAVA_HOME is set to an invalid directory: /gone\n", 1, nil, "install a JDK"},
		{"Go offline", "a.go:3:8: module lookup disabled by GOPROXY=off\n", 1, nil, "run `go mod download` in web"},
		{"pytest itself", "/usr/bin/python3: No module named pytest\n", 1, nil, "run `python -m pip install pytest`"},
		{"under make", "make: cargo: No such file or directory\nmake: *** [Makefile:2: test] Error 127\n", 2, nil,
			"install Rust"},
		{"Maven offline", sample(t, "maven-offline.txt"), 1, nil, "run `mvn dependency:go-offline` in web"},
		{"undeclared in Go", "a.go:3:8: no required module provides package example.com/x; to add it:\n", 1, nil, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			status := protocol.RunCouldNotRun
			if c.problem == "" {
				status = protocol.RunFailed
			}
			want(t, ParseAgentRun(builtin.All(), workspace(t, c.files...), protocol.Check{Cwd: "web"}, c.exitCode,
				c.output), status, c.problem)
		})
	}
}

func TestAGradleTaskThatIsUpToDateIsCountedFromItsReports(t *testing.T) {
	const skipped, failed = `<testsuite><testcase name="a"><skipped/></testcase></testsuite>`,
		`<testsuite><testcase name="b"><failure/></testcase></testsuite>`
	root := workspace(t, "settings.gradle", "", "app/build/test-results/test/TEST-a.xml", skipped,
		"app/build/test-results/slowTest/TEST-b.xml", failed, "removed/build/test-results/test/TEST-b.xml", failed)
	const said = "> Task :app:test UP-TO-DATE"
	check := shell("echo '" + said + "'")
	for _, got := range []protocol.Outcome{
		Execute(t.Context(), builtin.All(), root, check, nil), ParseAgentRun(builtin.All(), root, check, 0, said),
	} {
		if got.Status != protocol.RunPassed || got.Tests == nil || *got.Tests != (protocol.TestCounts{Skipped: 1}) {
			t.Errorf("got %+v, %+v", got, got.Tests)
		}
	}
}
