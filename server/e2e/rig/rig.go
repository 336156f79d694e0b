// Package rig sets the stage for tests of the built binary: a project in a
// temporary folder, with a home and a state folder of its own.
package rig

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"

	"proofmark/protocol"
)

// goEnv keeps Go's caches where they are, so that a temporary home does not make them cold.
var goEnv = sync.OnceValues(func() (map[string]string, error) {
	out, err := exec.Command("go", "env", "-json", "GOMOD", "GOCACHE", "GOMODCACHE", "GOPATH", "GOFLAGS",
		"GOPROXY").Output()
	var env map[string]string
	return env, errors.Join(err, json.Unmarshal(out, &env))
})

var binary = sync.OnceValues(func() (string, error) {
	env, err := goEnv()
	if err != nil {
		return "", err
	}
	root := filepath.Dir(env["GOMOD"])
	// One folder a checkout: every test package then shares one link step.
	dir := filepath.Join(os.TempDir(), fmt.Sprintf("proofmark-rig-%.6x", sha256.Sum256([]byte(root))))
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	lock := flock.New(dir + ".lock")
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	path := filepath.Join(dir, "proofmark")
	if runtime.GOOS == "windows" {
		path += ".exe"
	}
	build := exec.Command("go", "build", "-ldflags", "-s -w", "-o", path, "./server/cmd/proofmark")
	build.Dir, build.Env = root, append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building proofmark: %w\n%s", err, out)
	}
	return path, nil
})

// Binary builds proofmark, once, and returns its path.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := binary()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// Repo returns a path in this repository.
func Repo(t testing.TB, path ...string) string {
	t.Helper()
	env, err := goEnv()
	if err != nil {
		t.Fatal(err)
	}
	return filepath.Join(append([]string{filepath.Dir(env["GOMOD"])}, path...)...)
}

// Env is the environment of a user whose home is the given folder, with proofmark on the PATH.
func Env(t testing.TB, home string) []string {
	t.Helper()
	env := []string{
		"HOME=" + home, "PROOFMARK_HOME=" + filepath.Join(home, "proofmark"), "LANG=C.UTF-8",
		"PATH=" + filepath.Dir(Binary(t)) + string(os.PathListSeparator) + os.Getenv("PATH"),
		"GIT_CONFIG_NOSYSTEM=1", "GIT_AUTHOR_NAME=dev", "GIT_AUTHOR_EMAIL=dev@example.com",
		"GIT_COMMITTER_NAME=dev", "GIT_COMMITTER_EMAIL=dev@example.com",
		"CGO_ENABLED=0", "GOTOOLCHAIN=local", "PROOFMARK_PANIC_ON_BUG=1",
		// A badge that settles by itself would race with the test: see Project.WithBackground.
		"PROOFMARK_BACKGROUND=off",
	}
	settings, _ := goEnv() // Binary has reported any error
	for name, value := range settings {
		if name != "GOMOD" {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// Project is a git repository in a temporary folder.
type Project struct {
	T    testing.TB
	Dir  string
	Home string
	// Env is the whole environment of every command that the project runs.
	Env []string
	// Launch, if set, is the command that stands for "proofmark".
	Launch []string
}

// New commits the files, keyed by their paths, to a new repository.
func New(t testing.TB, files map[string]string) *Project {
	t.Helper()
	p := empty(t)
	for path, text := range files {
		p.Write(path, text)
	}
	p.Sh("git init -qb main && git add -A && git -c gc.auto=0 commit -q --allow-empty -m start")
	return p
}

// Copy commits a copy of a folder of this repository to a new one.
func Copy(t testing.TB, from ...string) *Project {
	t.Helper()
	p := empty(t)
	if err := os.CopyFS(p.Dir, os.DirFS(Repo(t, from...))); err != nil {
		t.Fatal(err)
	}
	p.Sh("git init -qb main && git add -A && git commit -q -m start")
	return p
}

// NeedsSh skips a test on Windows, where package wine has the tests of the built binary.
func NeedsSh(t testing.TB) {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("this test's checks are lines for sh, and on Windows a check's line goes to cmd.exe")
	}
}

func empty(t testing.TB) *Project {
	t.Helper()
	NeedsSh(t)
	top, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	p := &Project{T: t, Dir: filepath.Join(top, "shop"), Home: filepath.Join(top, "home")}
	if err := errors.Join(os.Mkdir(p.Dir, 0o755), os.Mkdir(p.Home, 0o755)); err != nil {
		t.Fatal(err)
	}
	p.Env = Env(t, p.Home)
	return p
}

// Path is the absolute path of one of the project's files.
func (p *Project) Path(path string) string { return filepath.Join(p.Dir, filepath.FromSlash(path)) }

// Write creates or replaces a file.
func (p *Project) Write(path, text string) {
	p.T.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(p.Path(path)), 0o755),
		os.WriteFile(p.Path(path), []byte(text), 0o644)); err != nil {
		p.T.Fatal(err)
	}
}

// Read returns a file's text.
func (p *Project) Read(path string) string {
	p.T.Helper()
	text, err := os.ReadFile(p.Path(path))
	if err != nil {
		p.T.Fatal(err)
	}
	return string(text)
}

// Replace changes the first occurrence of some text in a file, which must hold it.
func (p *Project) Replace(path, old, with string) {
	p.T.Helper()
	text := p.Read(path)
	if !strings.Contains(text, old) {
		p.T.Fatalf("%s does not hold %q", path, old)
	}
	p.Write(path, strings.Replace(text, old, with, 1))
}

// Command prepares a program to run in the project. "proofmark" is the built binary.
func (p *Project) Command(name string, args ...string) *exec.Cmd {
	if name == "proofmark" && p.Launch != nil {
		name, args = p.Launch[0], slices.Concat(p.Launch[1:], args)
	} else if name == "proofmark" {
		name = Binary(p.T)
	}
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.Env = p.Dir, p.Env
	return cmd
}

// Sh runs a shell line, which must succeed, and returns its output.
func (p *Project) Sh(line string) string {
	p.T.Helper()
	out, err := p.Command("sh", "-c", line).CombinedOutput()
	if err != nil {
		p.T.Fatalf("%s: %v\n%s", line, err, out)
	}
	return string(out)
}

// Result is how a command ended.
type Result struct {
	Stdout, Stderr string
	ExitCode       int
}

// Run runs proofmark.
func (p *Project) Run(args ...string) Result {
	p.T.Helper()
	return p.RunWithInput("", args...)
}

// RunWithInput runs proofmark with something on its standard input.
func (p *Project) RunWithInput(input string, args ...string) Result {
	p.T.Helper()
	var stdout, stderr strings.Builder
	cmd := p.Command("proofmark", args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		p.T.Fatal(err)
	}
	return Result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// JSON runs proofmark with --json and decodes what it prints.
func (p *Project) JSON(into any, args ...string) Result {
	p.T.Helper()
	result := p.Run(append(args, "--json")...)
	if err := json.Unmarshal([]byte(result.Stdout), into); err != nil {
		p.T.Fatalf("proofmark %v: %v\n%s%s", args, err, result.Stdout, result.Stderr)
	}
	return result
}

// Verify runs `proofmark verify` and returns its receipt.
func (p *Project) Verify(args ...string) (receipt protocol.Receipt) {
	p.T.Helper()
	p.JSON(&receipt, append([]string{"verify"}, args...)...)
	return receipt
}

// Status runs `proofmark status`.
func (p *Project) Status() (status protocol.Status) {
	p.T.Helper()
	p.JSON(&status, "status")
	return status
}

// Answer is what a hook said to Claude Code.
type Answer struct {
	Decision      string `json:"decision"`
	Reason        string `json:"reason"`
	SystemMessage string `json:"systemMessage"`
}

// Hook sends one of Claude Code's events, such as "Stop", with these further fields.
func (p *Project) Hook(session, event string, fields map[string]any) (answer Answer) {
	p.T.Helper()
	payload := map[string]any{"session_id": session, "cwd": p.Dir, "hook_event_name": event}
	maps.Copy(payload, fields)
	input, _ := json.Marshal(payload)
	result := p.RunWithInput(string(input), "hook", "claude")
	if result.ExitCode != 0 || result.Stdout != "" && json.Unmarshal([]byte(result.Stdout), &answer) != nil {
		p.T.Fatalf("hook %s: %+v", event, result)
	}
	return answer
}

// Prompt begins a turn.
func (p *Project) Prompt(session, text string) {
	p.T.Helper()
	p.Hook(session, "UserPromptSubmit", map[string]any{"prompt": text})
}

// Edit writes a file as the agent's edit tool would, between its two events.
func (p *Project) Edit(session, path, text string) {
	p.T.Helper()
	call := map[string]any{
		"tool_name": "Write", "tool_use_id": "write-" + path, "tool_input": map[string]any{"file_path": p.Path(path)},
	}
	p.Hook(session, "PreToolUse", call)
	p.Write(path, text)
	p.Hook(session, "PostToolUse", call)
}

// Stop ends a turn, or tries to.
func (p *Project) Stop(session, message string) Answer {
	p.T.Helper()
	return p.Hook(session, "Stop", map[string]any{"last_assistant_message": message, "background_tasks": []any{}})
}
