package lsp

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/uri"
	"go.uber.org/goleak"

	"proofmark/drivers"
	"proofmark/features/engine"
	"proofmark/features/toolchains/builtin"
	"proofmark/protocol"
	"proofmark/server/agents"
	"proofmark/server/agents/claude"
	"proofmark/server/hook"
	"proofmark/server/render"
)

const patience = 2 * time.Minute

func TestMain(m *testing.M) {
	// Go's caches stay where they are, though every test gets a home of its own.
	out, err := exec.Command("go", "env", "-json", "GOCACHE", "GOMODCACHE", "GOPATH").Output()
	var env map[string]string
	if err != nil || json.Unmarshal(out, &env) != nil {
		panic(fmt.Sprint("go env: ", err))
	}
	maps.Copy(env, map[string]string{
		"GIT_CONFIG_NOSYSTEM": "1", "GIT_AUTHOR_NAME": "dev", "GIT_AUTHOR_EMAIL": "dev@example.com",
		"GIT_COMMITTER_NAME": "dev", "GIT_COMMITTER_EMAIL": "dev@example.com", "CGO_ENABLED": "0",
	})
	for name, value := range env {
		os.Setenv(name, value)
	}
	for _, name := range []string{"XDG_CONFIG_HOME", "CLAUDE_CONFIG_DIR", "PROOFMARK_HOOKS"} {
		os.Unsetenv(name)
	}
	goleak.VerifyTestMain(m)
}

type object = map[string]any

// project is a git repository that an agent works in.
type project struct {
	t         testing.TB
	dir       string
	platforms []drivers.Platform
}

const (
	total = `package shop

// Total adds prices up.
func Total(prices []int) int {
	sum := 0
	for _, price := range prices {
		sum += price
	}
	return sum
}
`
	// totalTest fails on its line 7.
	totalTest = `package shop

import "testing"

func TestTotal(t *testing.T) {
	if got := Total([]int{1, 2}); got != 3 {
		t.Errorf("got %d, \x1b[31mwant 3\x1b[0m", got)
	}
}
`
)

// broken and sound differ from total on its line 7.
func broken() string { return strings.Replace(total, "sum += price", "sum -= price", 1) }
func sound() string  { return strings.Replace(total, "sum += price", "sum = sum + price", 1) }

func newHome(t testing.TB) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("PROOFMARK_HOME", filepath.Join(home, "proofmark"))
}

// newShop makes a home and a Go module with one test.
func newShop(t testing.TB) *project {
	newHome(t)
	return newProject(t, map[string]string{
		"go.mod": "module shop\n\ngo 1.22\n", "total.go": total, "total_test.go": totalTest, "docs/notes.md": "notes\n",
	})
}

// newScripted makes a home and a trusted project whose one check is a shell line.
func newScripted(t testing.TB, line string) *project {
	newHome(t)
	settings, _ := json.Marshal(object{
		"verification": object{"checks": []object{{"name": "test", "kind": "test", "command": line}}},
	})
	p := newProject(t, map[string]string{
		".proofmark/config.json": string(settings), "app.sh": "echo one\n", "lib/util.sh": "echo util\n",
	})
	p.must(p.engine().Workspace().SetTrusted(true))
	return p
}

func newProject(t testing.TB, files map[string]string) *project {
	top, err := filepath.EvalSymlinks(t.TempDir())
	p := &project{t: t, dir: filepath.Join(top, "my [shop]+")}
	p.must(err)
	for path, text := range files {
		p.write(path, text)
	}
	p.sh("git init -qb main && git add -A && git commit -qm start")
	return p
}

func (p *project) must(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

func (p *project) path(name string) string { return filepath.Join(p.dir, filepath.FromSlash(name)) }
func (p *project) uri(name string) string  { return string(uri.File(p.path(name))) }

func (p *project) write(name, text string) {
	p.t.Helper()
	p.must(os.MkdirAll(filepath.Dir(p.path(name)), 0o755))
	p.must(os.WriteFile(p.path(name), []byte(text), 0o644))
}

func (p *project) read(name string) string {
	p.t.Helper()
	text, err := os.ReadFile(p.path(name))
	p.must(err)
	return string(text)
}

func (p *project) sh(line string) {
	p.t.Helper()
	cmd := exec.Command("sh", "-c", line)
	cmd.Dir = p.dir
	if out, err := cmd.CombinedOutput(); err != nil {
		p.t.Fatalf("%s: %v\n%s", line, err, out)
	}
}

func (p *project) engine() *engine.Engine {
	p.t.Helper()
	e, err := engine.Open(p.dir, testKit(p.platforms))
	p.must(err)
	return e
}

// verify does what the command line does.
func (p *project) verify() protocol.Receipt {
	p.t.Helper()
	receipt, err := p.engine().Verify(context.Background(), engine.Request{})
	p.must(err)
	return receipt
}

// hook sends one of Claude Code's events.
func (p *project) hook(session, event string, fields object) {
	payload := object{"session_id": session, "cwd": p.dir, "hook_event_name": event}
	maps.Copy(payload, fields)
	input, _ := json.Marshal(payload)
	hook.Run(context.Background(), "claude", []agents.Agent{claude.Agent()}, testKit(p.platforms),
		strings.NewReader(string(input)), io.Discard, io.Discard)
}

func (p *project) edit(session, name, text string) {
	call := object{
		"tool_name": "Write", "tool_use_id": "write-" + name, "tool_input": object{"file_path": p.path(name)},
	}
	p.hook(session, "PreToolUse", call)
	p.write(name, text)
	p.hook(session, "PostToolUse", call)
}

// turn is a whole turn of session s1 that writes one file.
func (p *project) turn(prompt, name, text string) { p.turnOf("s1", prompt, name, text) }

// turnOf is a whole turn that writes files, each given as its name and its text.
func (p *project) turnOf(session, prompt string, files ...string) {
	p.hook(session, "UserPromptSubmit", object{"prompt": prompt})
	for file := range slices.Chunk(files, 2) {
		p.edit(session, file[0], file[1])
	}
	p.hook(session, "Stop", nil)
}

// client is an editor. Like a real one, it fetches lenses only when it opens a
// file or is told to refresh, so what it shows proves that the server said so.
type client struct {
	t    testing.TB
	conn jsonrpc2.Conn
	in   io.WriteCloser
	// done is closed when Serve has returned, with err.
	done chan struct{}
	err  error

	mu   sync.Mutex
	seen map[string][]json.RawMessage
	// answers are the next choices in dialogs; with none left, a dialog is closed.
	answers []string
	fetched map[string]int
	drawn   map[string]string
}

func fullEditor() object {
	return object{
		"textDocument": object{"codeLens": object{}},
		"workspace": object{
			"codeLens": object{"refreshSupport": true}, "didChangeWatchedFiles": object{"dynamicRegistration": true},
		},
		"window": object{"workDoneProgress": true, "showDocument": object{"support": true}},
	}
}

type plainJSON struct{}

func (plainJSON) Marshal(v any) ([]byte, error)      { return json.Marshal(v) }
func (plainJSON) Unmarshal(data []byte, v any) error { return json.Unmarshal(data, v) }

func newClient(t testing.TB, out io.ReadCloser, in io.WriteCloser) *client {
	c := &client{
		t: t, in: in, done: make(chan struct{}), seen: map[string][]json.RawMessage{}, fetched: map[string]int{},
		drawn: map[string]string{},
	}
	c.conn = jsonrpc2.NewConn(jsonrpc2.NewStream(stream{out, in}), jsonrpc2.WithCodec(plainJSON{}))
	c.conn.Go(context.Background(), c.handle)
	t.Cleanup(func() { in.Close() })
	return c
}

func testKit(platforms []drivers.Platform) engine.Dependencies {
	return engine.Dependencies{Toolchains: builtin.All(), Wording: render.Reason, Platforms: platforms}
}

func connect(t testing.TB, platforms []drivers.Platform) *client {
	serverIn, in := io.Pipe()
	out, serverOut := io.Pipe()
	c := newClient(t, out, in)
	var log strings.Builder
	go func() {
		defer close(c.done)
		c.err = Serve(context.Background(), Config{
			Agents: []agents.Agent{claude.Agent()}, Dependencies: testKit(platforms), In: serverIn, Out: serverOut,
			Log: &log,
		})
		serverOut.Close()
	}()
	t.Cleanup(func() {
		in.Close()
		<-c.done
		c.conn.Close()
		if strings.Contains(log.String(), "goroutine") {
			t.Errorf("the server panicked:\n%s", &log)
		}
	})
	return c
}

func start(p *project, capabilities, options object, folders ...string) *client {
	c := connect(p.t, p.platforms)
	if folders == nil {
		folders = []string{p.dir}
	}
	var named []object
	for _, folder := range folders {
		named = append(named, object{"uri": uri.File(folder), "name": "folder"})
	}
	c.call("initialize", object{
		"capabilities": capabilities, "initializationOptions": options, "workspaceFolders": named,
	}, nil)
	c.notify("initialized", object{})
	return c
}

func (p *project) editor() *client { return start(p, fullEditor(), nil) }

func (c *client) handle(ctx context.Context, r *jsonrpc2.Request) (any, error) {
	if r.IsCall() {
		jsonrpc2.Async(ctx)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	method := strings.Clone(r.Method())
	c.seen[method] = append(c.seen[method], slices.Clone([]byte(r.Params())))
	switch {
	case method == "window/showDocument":
		return object{"success": true}, nil
	case method == "proofmark/ask" && len(c.answers) > 0:
		var question protocol.Question
		answer, err := protocol.Answer{Text: c.answers[0]}, json.Unmarshal(r.Params(), &question)
		for i, option := range question.Options {
			if slices.Contains(strings.Split(c.answers[0], "+"), option.Label) {
				answer.Picked = append(answer.Picked, i)
			}
		}
		c.answers = c.answers[1:]
		return answer, err
	case method == "window/showMessageRequest" && len(c.answers) > 0:
		answer := c.answers[0]
		c.answers = c.answers[1:]
		return object{"title": answer}, nil
	}
	return nil, nil
}

func (c *client) try(method string, params, result any) error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	_, err := c.conn.Call(ctx, method, params, result)
	return err
}

func (c *client) call(method string, params, result any) {
	c.t.Helper()
	if err := c.try(method, params, result); err != nil {
		c.t.Fatalf("%s: %v", method, err)
	}
}

func (c *client) notify(method string, params any) {
	c.t.Helper()
	if err := c.conn.Notify(context.Background(), method, params); err != nil {
		c.t.Fatalf("%s: %v", method, err)
	}
}

func (c *client) answer(answers ...string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.answers = answers
}

// got returns the parameters of every message of a kind so far.
func (c *client) got(method string) []json.RawMessage {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.seen[method])
}

// await waits until what look returns has all of want.
func (c *client) await(state func() string, want ...string) string {
	c.t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(2 * time.Millisecond) {
		got := state()
		if !slices.ContainsFunc(want, func(part string) bool { return !strings.Contains(got, part) }) {
			return got
		}
		if time.Now().After(deadline) {
			c.t.Fatalf("waited for %q, and have:\n%s", want, got)
		}
	}
}

// hears waits for a kind of message whose latest has all of want.
func (c *client) hears(method string, want ...string) string {
	c.t.Helper()
	return c.await(func() string {
		all := c.got(method)
		if len(all) == 0 {
			return ""
		}
		return string(all[len(all)-1])
	}, want...)
}

func about(file string) object { return object{"textDocument": object{"uri": file}} }

func (c *client) open(p *project, name string) string {
	c.notify("textDocument/didOpen",
		object{"textDocument": object{"uri": p.uri(name), "languageId": "", "version": 1, "text": p.read(name)}})
	return p.uri(name)
}

func (c *client) change(file, text string) {
	c.notify("textDocument/didChange",
		object{"textDocument": object{"uri": file}, "contentChanges": []object{{"text": text}}})
}

type lens struct {
	Range   struct{ Start struct{ Line int } }
	Command struct {
		Title, Command string
		Arguments      []json.RawMessage
	}
}

// lenses asks for a file's lenses, and gives them as "line: title", from line 1, between bars.
func (c *client) lenses(file string) string {
	c.t.Helper()
	var lenses []lens
	c.call("textDocument/codeLens", about(file), &lenses)
	text := "|"
	for _, l := range lenses {
		if l.Command.Title == "" || l.Command.Command == "" {
			c.t.Errorf("a lens is not complete in the first reply: %+v", l)
		}
		text += fmt.Sprintf("%d: %s|", l.Range.Start.Line+1, l.Command.Title)
	}
	return text
}

// draws waits until the editor shows exactly these lenses.
func (c *client) draws(file string, lenses ...string) {
	c.t.Helper()
	c.await(func() string {
		if refreshes := len(c.got("workspace/codeLens/refresh")) + 1; c.fetched[file] != refreshes {
			c.fetched[file], c.drawn[file] = refreshes, c.lenses(file)
		}
		return "<" + c.drawn[file] + ">"
	}, "<"+strings.Join(append(append([]string{""}, lenses...), ""), "|")+">")
}

// hover returns what shows on a line, counted from 1.
func (c *client) hover(file string, line int) string {
	c.t.Helper()
	var hover struct{ Contents struct{ Value string } }
	c.call("textDocument/hover",
		object{"textDocument": object{"uri": file}, "position": object{"line": line - 1, "character": 0}}, &hover)
	return hover.Contents.Value
}

func commandOf(name string, args ...protocol.CommandArgs) object {
	return object{"command": "proofmark." + name, "arguments": args}
}

func (c *client) verify(args ...protocol.CommandArgs) (receipt protocol.Receipt) {
	c.t.Helper()
	c.call("workspace/executeCommand", commandOf("verify", args...), &receipt)
	return receipt
}

func (c *client) status(file string) (status protocol.EditorStatus) {
	c.t.Helper()
	c.call("proofmark/status", object{"uri": file}, &status)
	return status
}

// marked waits until a file's latest diagnostics have all of want.
func (c *client) marked(file string, want ...string) {
	c.t.Helper()
	c.await(func() string {
		for _, params := range slices.Backward(c.got("textDocument/publishDiagnostics")) {
			if strings.Contains(string(params), `"`+file+`"`) {
				return string(params)
			}
		}
		return ""
	}, want...)
}

func has(t testing.TB, got string, want ...string) {
	t.Helper()
	for _, part := range want {
		if !strings.Contains(got, part) {
			t.Errorf("%q is missing from:\n%s", part, got)
		}
	}
}

func lacks(t testing.TB, got string, unwanted ...string) {
	t.Helper()
	for _, part := range unwanted {
		if strings.Contains(got, part) {
			t.Errorf("%q should not be in:\n%s", part, got)
		}
	}
}
