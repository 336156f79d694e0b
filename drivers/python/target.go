package python

import (
	"context"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/go-dap"

	"proofmark/drivers/probe"
)

var (
	//go:embed hooks.py
	hooksSource string
	//go:embed taps.py
	tapsSource string
)

const (
	// hooks is how an expression in the target reaches the Hooks of hooks.py.
	hooks      = `__import__("sys")._proofmark`
	leaveLimit = 10 * time.Second
)

// target owns the reader's goroutine and one for each stop, child process or
// spent probe. All of them end with the connection.
type target struct {
	*adapter
	link    probe.Link
	pid     int
	workers sync.WaitGroup

	mu     sync.Mutex
	probes map[int]probe.Probe
}

// report is an event of hooks.py.
type report struct {
	probe.Event
	Loaded *struct {
		File, Digest string
		At           float64
	}
}

func attach(ctx context.Context, link probe.Link) (probe.Target, error) {
	a, err := dial(ctx, link)
	if err != nil {
		return nil, err
	}
	t := &target{adapter: a, link: link, probes: map[int]probe.Probe{}}
	t.workers.Go(func() {
		a.read(t.handle)
		link.Store.End("has exited, or closed its debugger")
		a.calls.End()
	})
	settings := map[string]any{"justMyCode": true}
	if link.PID != 0 {
		// One debugpy may serve a reloader and the server under it.
		settings["subProcessId"] = link.PID
	}
	if err := a.attach(ctx, settings, func() error { return t.install(ctx) }); err != nil {
		t.Close()
		return nil, errors.New(strings.ReplaceAll(err.Error(), "\n", ": "))
	}
	return t, nil
}

func (t *target) install(ctx context.Context) error {
	if err := t.evaluate(ctx, `__import__("os").getpid()`, &t.pid); err != nil {
		return err
	}
	if t.link.PID != 0 && t.link.PID != t.pid {
		return fmt.Errorf("its debugpy serves process %d. Connect to that, or run the program as one process", t.pid)
	}
	options := map[string]any{
		"folders": t.link.Paths.Folders(), "most_misses": probe.MostMisses, "most_pauses": probe.MostPauses,
	}
	source := tapsSource + "\n" + hooksSource + "\nHooks(**" + literal(options) + ").install()\n"
	return t.evaluate(ctx, `exec(compile(`+literal(source)+`, "<proofmark>", "exec"), {"__name__": "proofmark"})`, nil)
}

// literal writes a value as a Python expression that debugpy passes on unchanged.
func literal(value any) string {
	text, _ := json.Marshal(value)
	return `__import__("json").loads(__import__("base64").b64decode("` + base64.StdEncoding.EncodeToString(text) + `"))`
}

// evaluate runs in no frame, on a thread of debugpy's, so it works in a deadlock.
func (t *target) evaluate(ctx context.Context, expression string, result any) error {
	var answer dap.EvaluateResponseBody
	// Hex survives repr, and the clipboard context does not shorten it.
	wrapped := `__import__("json").dumps(` + expression + `).encode().hex()`
	if err := t.call(ctx, "evaluate", dap.EvaluateArguments{Expression: wrapped, Context: "clipboard"},
		&answer); err != nil || result == nil {
		return err
	}
	var data []byte
	if _, err := fmt.Sscanf(strings.Trim(answer.Result, "'"), "%x", &data); err != nil {
		return errors.New("this debugpy is too old: upgrade it with `pip install --upgrade debugpy`")
	}
	return json.Unmarshal(data, result)
}

// handle leaves the failures of its goroutines to the next call, which meets them too.
func (t *target) handle(event string, body json.RawMessage) {
	ctx := context.Background()
	switch event {
	case "proofmark":
		var batch struct{ Reports []report }
		_ = json.Unmarshal(body, &batch)
		for _, r := range batch.Reports {
			if spent := t.record(r); spent != 0 {
				t.workers.Go(func() { _ = t.Disarm(ctx, spent) })
			}
		}
	case "stopped":
		// Whatever stopped it, a call of breakpoint() too, it must go on.
		var stop dap.StoppedEventBody
		_ = json.Unmarshal(body, &stop)
		t.workers.Go(func() {
			_ = t.evaluate(ctx, hooks+".stopped()", nil)
			_ = t.call(ctx, "continue", dap.ContinueArguments{ThreadId: stop.ThreadId}, nil)
		})
	case "debugpyAttach":
		t.workers.Go(func() { t.release(body) })
	case "terminated":
		t.link.Store.End("has exited")
		t.workers.Go(t.leave)
	}
}

// release lets a child process run: debugpy holds each until a debugger has attached.
func (t *target) release(body json.RawMessage) {
	ctx, cancel := context.WithTimeout(context.Background(), probe.AnswerLimit)
	defer cancel()
	var settings map[string]any
	child, err := dial(ctx, t.link)
	if err != nil {
		return
	}
	t.workers.Go(func() {
		child.read(func(string, json.RawMessage) {})
		child.calls.End()
	})
	if json.Unmarshal(body, &settings) == nil {
		_ = child.attach(ctx, settings, func() error { return nil })
	}
	child.leave()
}

func (t *target) record(r report) (spent int) {
	if r.Hit != nil {
		t.shorten(r.Hit.Stack)
	}
	if r.Loaded == nil {
		return t.link.Store.Add(r.Event)
	}
	file, isCopy := t.link.Paths.Own(r.Loaded.File)
	switch {
	case isCopy && file != "":
		t.link.Store.Load(probe.Loaded{File: file, Digest: r.Loaded.Digest})
	case file != "":
		t.link.Store.Load(probe.Loaded{File: file, At: time.UnixMicro(int64(r.Loaded.At * 1e6))})
	}
	return 0
}

// shorten names the workspace's files from its root, and libraries from their package.
func (t *target) shorten(stack []probe.Frame) {
	for i, f := range stack {
		if own, _ := t.link.Paths.Own(f.File); own != "" {
			stack[i].File, stack[i].Own = own, true
		} else if _, rest, ok := strings.Cut(filepath.ToSlash(f.File), "/lib/python"); ok {
			stack[i].File = "python" + rest
		}
	}
}

func (t *target) PID() int { return t.pid }

func (t *target) Sync(ctx context.Context) error { return t.evaluate(ctx, hooks+".flush()", nil) }

func (t *target) Arm(ctx context.Context, p probe.Probe) (bound bool, err error) {
	if p.File != "" && filepath.Ext(p.File) != ".py" && filepath.Ext(p.File) != "" {
		return false, errors.New("it is not a Python file")
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	sent := p
	if p.File != "" {
		sent.File = t.link.Paths.InTarget(p.File)
	}
	var answer struct {
		Loaded  bool
		Problem string
	}
	if err := t.evaluate(ctx, hooks+".arm("+literal(sent)+")", &answer); err != nil {
		return false, err
	}
	if answer.Problem != "" {
		return false, errors.New(answer.Problem)
	}
	t.probes[p.ID] = p
	if err := t.apply(ctx, p); err != nil {
		return false, errors.Join(err, t.disarm(ctx, p.ID))
	}
	return answer.Loaded || p.Exception, nil
}

func (t *target) Disarm(ctx context.Context, id int) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.disarm(ctx, id)
}

func (t *target) disarm(ctx context.Context, id int) error {
	p, ok := t.probes[id]
	if !ok {
		return nil
	}
	delete(t.probes, id)
	return errors.Join(t.apply(ctx, p), t.evaluate(ctx, fmt.Sprintf("%s.disarm(%d)", hooks, id), nil))
}

// apply sends debugpy the whole list that a changed probe is in, as the protocol asks.
func (t *target) apply(ctx context.Context, changed probe.Probe) error {
	probes := slices.Collect(maps.Values(t.probes))
	if changed.Exception {
		filters := []string{}
		if slices.ContainsFunc(probes, func(p probe.Probe) bool { return p.Exception }) {
			filters = append(filters, "raised")
		}
		return t.call(ctx, "setExceptionBreakpoints", dap.SetExceptionBreakpointsArguments{Filters: filters}, nil)
	}
	wanted := []dap.SourceBreakpoint{}
	for _, p := range probes {
		if !p.Exception && p.File == changed.File {
			wanted = append(wanted, dap.SourceBreakpoint{
				Line: p.Line, Condition: fmt.Sprintf("%s.reached(%d)", hooks, p.ID),
			})
		}
	}
	var answer dap.SetBreakpointsResponseBody
	arguments := map[string]any{"source": dap.Source{Path: t.link.Paths.InTarget(changed.File)}, "breakpoints": wanted}
	if err := t.call(ctx, "setBreakpoints", arguments, &answer); err != nil {
		return err
	}
	for i, set := range answer.Breakpoints[:min(len(answer.Breakpoints), len(wanted))] {
		if !set.Verified {
			return errors.New("debugpy says: " + strings.Join(strings.Fields(set.Message), " "))
		}
		// debugpy moves a breakpoint from an empty line, and calls it verified.
		if set.Line != wanted[i].Line {
			return probe.NoCode(wanted[i].Line, set.Line)
		}
	}
	return nil
}

func (t *target) Threads(ctx context.Context) (threads []probe.Thread, err error) {
	err = t.evaluate(ctx, hooks+".threads()", &threads)
	for _, thread := range threads {
		t.shorten(thread.Stack)
	}
	return threads, err
}

func (t *target) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), leaveLimit)
	defer cancel()
	if t.pid != 0 {
		// If this fails, the hooks leave by themselves when the connection ends.
		_ = t.evaluate(ctx, hooks+".leave()", nil)
	}
	t.leave()
	t.workers.Wait()
}
