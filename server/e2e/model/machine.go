package model

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"proofmark/drivers/process"
	"proofmark/protocol"
)

// key is what the agents take for an API key. Only the scripted model sees it.
const key = "made-up-key-for-the-scripted-model"

// Client is a real agent program.
type Client struct {
	// Name is the client's name in Proofmark, and its program's.
	Name string

	// group is the folder that .ci/tools/agents.sh installs it in, unless that is "agents".
	group     string
	args      []string
	resume    []string
	env       func(url string) []string
	prepare   func(*Machine)
	translate func(step Step, marker string) []answer
}

// Clients lists the agents that can run here.
func Clients() []Client { return []Client{Claude(), Codex(), Copilot(), OpenCode()} }

// Machine is a user's computer with one agent on it. Its programs inherit
// nothing from the test's environment but Go's caches.
type Machine struct {
	// Home is the user's home, and Project a git repository that the agent trusts.
	Home, Project string
	// Dir is where programs start: Project, unless the test changes it.
	Dir string
	// Env is the whole environment. A test may add to it.
	Env []string
	// LetsDetach lets what a program has detached outlive it, as a user's shell would. The test must wait for that.
	LetsDetach bool

	t            testing.TB
	client       Client
	bin, goCache string
	url          string
	playing      atomic.Pointer[server]
}

// NewMachine commits the files to a new project, and puts the given proofmark
// binary and the agent on its PATH, with git, go, node and the system's basic tools.
func NewMachine(t testing.TB, client Client, proofmark string, files map[string]string) *Machine {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	m := &Machine{
		t: t, client: client, Home: filepath.Join(root, "home"), Project: filepath.Join(root, "shop"),
		bin: filepath.Join(root, "bin"),
	}
	m.Dir = m.Project
	m.Script()
	listener := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		m.playing.Load().ServeHTTP(w, r)
	}))
	t.Cleanup(listener.Close)
	m.url = listener.URL

	for _, dir := range []string{m.Home, m.Project, m.bin, filepath.Join(root, "tmp")} {
		if err := os.Mkdir(dir, 0o755); err != nil {
			t.Fatal(err)
		}
	}
	m.link("proofmark", proofmark)
	m.link(client.Name, Installed(t, cmp.Or(client.group, "agents"), "node_modules", ".bin", client.Name))
	m.Offer("git", "go", "node", "sh", "bash", "env", "cat", "ls", "sed", "grep", "head", "tail", "tr", "cut", "sleep",
		"mkdir", "rm", "uname", "dirname", "basename")

	goEnv, err := exec.Command("go", "env", "GOCACHE", "GOMODCACHE", "GOFLAGS", "CGO_ENABLED").Output()
	if err != nil {
		t.Fatal(err)
	}
	values := strings.Split(string(goEnv), "\n")
	m.goCache = values[0]
	m.Env = append(client.env(m.url),
		"HOME="+m.Home, "PROOFMARK_HOME="+filepath.Join(root, "proofmark"), "TMPDIR="+filepath.Join(root, "tmp"),
		"PATH="+m.bin, "SHELL="+filepath.Join(m.bin, "bash"), "LANG=C.UTF-8", "GIT_CONFIG_NOSYSTEM=1",
		"PROOFMARK_BACKGROUND=off",
		"GOCACHE="+values[0], "GOMODCACHE="+values[1], "GOFLAGS="+values[2], "CGO_ENABLED="+values[3],
		"GOTOOLCHAIN=local", "GOPROXY=off")

	client.prepare(m)
	m.write(filepath.Join(m.Home, ".gitconfig"), "[user]\n\tname = dev\n\temail = dev@example.com\n")
	for name, content := range files {
		m.write(filepath.Join(m.Project, name), content)
	}
	m.Run("go", "telemetry", "off") // its child would write to the home while that is removed
	m.Run("git", "init", "--quiet", "--initial-branch", "main")
	m.Run("git", "add", "--all")
	m.Run("git", "commit", "--quiet", "--allow-empty", "--message", "Start")
	return m
}

// Installed finds the pinned copy of a program, and never one on PATH.
func Installed(t testing.TB, below ...string) string {
	home, _ := os.UserHomeDir()
	tools := cmp.Or(os.Getenv("PROOFMARK_TOOLS"), filepath.Join(home, ".cache", "proofmark-tools"))
	path := filepath.Join(tools, filepath.Join(below...))
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("%v: run .ci/tools/agents.sh", err)
	}
	return path
}

// Offer puts more programs of the test's own PATH on the machine's.
func (m *Machine) Offer(programs ...string) {
	m.t.Helper()
	for _, name := range programs {
		path, err := exec.LookPath(name)
		if err != nil {
			m.t.Fatal(err)
		}
		m.link(name, path)
	}
}

// Withdraw takes a program off the machine's PATH.
func (m *Machine) Withdraw(name string) {
	if err := os.Remove(filepath.Join(m.bin, name)); err != nil {
		m.t.Fatal(err)
	}
}

func (m *Machine) link(name, target string) {
	if err := os.Symlink(target, filepath.Join(m.bin, name)); err != nil {
		m.t.Fatal(err)
	}
}

func (m *Machine) write(path, content string) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		m.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		m.t.Fatal(err)
	}
}

// Command prepares one of the machine's programs to run in its folder.
func (m *Machine) Command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(m.bin, program), args...)
	cmd.Dir, cmd.Env = m.Dir, m.Env
	return cmd
}

// start ends a program that is still running after ten minutes.
func (m *Machine) start(cmd *exec.Cmd) *process.Tree {
	tree, err := process.Start(cmd)
	if err != nil {
		m.t.Fatal(err)
	}
	overdue := time.AfterFunc(10*time.Minute, tree.End)
	m.t.Cleanup(func() { overdue.Stop() })
	return tree
}

// Try runs a program of the machine's, and returns its output and exit code.
func (m *Machine) Try(program string, args ...string) (stdout, stderr string, code int) {
	m.t.Helper()
	var out, errOut bytes.Buffer
	cmd := m.Command(program, args...)
	cmd.Stdout, cmd.Stderr = &out, &errOut
	if m.LetsDetach {
		if err := cmd.Start(); err != nil {
			m.t.Fatal(err)
		}
		defer time.AfterFunc(3*time.Minute, func() { _ = cmd.Process.Kill() }).Stop()
		_ = cmd.Wait() // The exit code says all that the error would.
		return out.String(), errOut.String(), cmd.ProcessState.ExitCode()
	}
	code = m.start(cmd).Wait()
	return out.String(), errOut.String(), code
}

// Run is Try for a program that must succeed.
func (m *Machine) Run(program string, args ...string) string {
	m.t.Helper()
	stdout, stderr, code := m.Try(program, args...)
	if code != 0 {
		m.t.Fatalf("%s %s exited with %d\n%s%s", program, strings.Join(args, " "), code, stdout, stderr)
	}
	return stdout
}

// Script gives the model its next steps, for an agent that something else starts.
func (m *Machine) Script(steps ...Step) {
	next := &server{translate: m.client.translate}
	next.add("", steps)
	m.playing.Store(next)
}

// Requests lists what the model has been sent since its script was set.
func (m *Machine) Requests() []Request {
	playing := m.playing.Load()
	playing.mu.Lock()
	defer playing.mu.Unlock()
	return playing.requests
}

// Prompt runs the agent headless, in a new session, and returns what it
// printed. The test fails unless the agent took every step.
func (m *Machine) Prompt(prompt string, steps ...Step) string {
	m.t.Helper()
	return m.play(append(m.client.args, prompt), steps)
}

// Resume is Prompt in the last session.
func (m *Machine) Resume(prompt string, steps ...Step) string {
	m.t.Helper()
	return m.play(slices.Concat(m.client.args, m.client.resume, []string{prompt}), steps)
}

func (m *Machine) play(args []string, steps []Step) string {
	m.t.Helper()
	m.Script(steps...)
	output, log, code := m.Try(m.client.Name, args...)
	if output += log; code != 0 {
		m.t.Fatalf("%s exited with %d\n%s", m.client.Name, code, output)
	}
	playing := m.playing.Load()
	playing.mu.Lock()
	defer playing.mu.Unlock()
	for _, script := range playing.scripts {
		if len(script.answers) > 0 {
			m.t.Fatalf("%s ended before the step %+v\n%s", cmp.Or(script.subagent, "the agent"), script.answers[0],
				output)
		}
	}
	return output
}

// Status is `proofmark status`.
func (m *Machine) Status() protocol.Status {
	m.t.Helper()
	var status protocol.Status
	if err := json.Unmarshal([]byte(m.Run("proofmark", "status", "--json")), &status); err != nil {
		m.t.Fatal(err)
	}
	return status
}

// Await waits for a status, for an agent that goes on after its command has returned.
func (m *Machine) Await(reached func(protocol.Status) bool) {
	m.t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !reached(m.Status()); time.Sleep(250 * time.Millisecond) {
		if time.Now().After(deadline) {
			m.t.Fatalf("the status stayed %+v", m.Status())
		}
	}
}
