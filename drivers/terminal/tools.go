package terminal

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"proofmark/drivers"
	"proofmark/drivers/process"
	"proofmark/drivers/toolset"
)

const (
	maxPrograms = 8
	maxCols     = 500
	maxRows     = 200
	maxInput    = 64 << 10 // bytes of text in one send
	maxKeys     = 200
	// reaction is how long a spawn or a send waits for a first answer, so that
	// its reply usually has a screen worth reading. Only tdt_wait asserts.
	reaction = 500 * time.Millisecond
)

type spawnArgs struct {
	Command string            `json:"command"`
	Cwd     string            `json:"cwd,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	Cols    int               `json:"cols,omitempty"`
	Rows    int               `json:"rows,omitempty"`
	Name    string            `json:"name,omitempty" jsonschema:"to run several at once"`
}

func (d *driver) spawn(ctx context.Context, a spawnArgs) (result drivers.Result, err error) {
	d.secrets.Scan(a.Command)
	for _, key := range slices.Sorted(maps.Keys(a.Env)) {
		d.secrets.Walk(key, a.Env[key])
	}
	if strings.TrimSpace(a.Command) == "" {
		return result, errors.New("command is empty; give the shell line to run")
	}
	name, cols, rows := cmp.Or(a.Name, "main"), cmp.Or(a.Cols, 80), cmp.Or(a.Rows, 24)
	if err := checkSize(cols, rows); err != nil {
		return result, err
	}
	cmd := process.Shell(a.Command)
	if cmd.Dir, err = toolset.Inside(d.host.Root, cmp.Or(a.Cwd, ".")); err != nil {
		return result, fmt.Errorf("cwd: %w", err)
	}
	// The size and kind of the terminal that the agent runs in are not this one's.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool {
		key, _, _ := strings.Cut(entry, "=")
		return slices.Contains([]string{"COLUMNS", "LINES", "TMUX", "TERM_PROGRAM"}, key)
	})
	cmd.Env = append(cmd.Env, "TERM=xterm-256color", "PWD="+cmd.Dir)
	for _, env := range []map[string]string{d.host.Env, a.Env} {
		for key, value := range env {
			cmd.Env = append(cmd.Env, key+"="+value)
		}
	}

	if d.host.Watch != nil {
		env, err := d.host.Watch(a.Command, func(key string) string {
			return cmp.Or(a.Env[key], d.host.Env[key], os.Getenv(key))
		})
		if err != nil {
			return result, drivers.Obstructed(err)
		}
		for key, value := range env {
			cmd.Env = append(cmd.Env, key+"="+value)
		}
	}
	old := slices.IndexFunc(d.programs, func(p *program) bool { return p.name == name })
	if old < 0 && len(d.programs) == maxPrograms {
		if old = slices.IndexFunc(d.programs, (*program).over); old < 0 {
			return result, fmt.Errorf("%d programs are running, which is the limit; end one with tdt_stop", maxPrograms)
		}
	}
	if old >= 0 {
		d.programs[old].end()
		result.Errors = d.programs[old].observedErrors(true)
		d.programs = slices.Delete(d.programs, old, old+1)
	}
	p, err := start(cmd, name, a.Command, cols, rows)
	if err != nil {
		return result, fmt.Errorf("cannot start %s: %w", label(a.Command), err)
	}
	p.own = runsProject(d.host.Root, cmd.Dir, a.Command)
	d.programs, result.Unwatched = append(d.programs, p), unwatched(a.Command)
	p.settle(ctx, 0, reaction)
	result.Subject, result.Text, result.Shows = p.id, p.describe(), []string{showsSpawn}
	return result, p.failure()
}

func checkSize(cols, rows int) error {
	if cols < 2 || cols > maxCols || rows < 2 || rows > maxRows {
		return fmt.Errorf("a terminal cannot be %dx%d; give 2 to %d cols and 2 to %d rows", cols, rows, maxCols,
			maxRows)
	}
	return nil
}

type sendArgs struct {
	Text  string   `json:"text,omitempty" jsonschema:"a newline presses Enter"`
	Keys  []string `json:"keys,omitempty" jsonschema:"such as Enter, Escape, Up, F1, Ctrl+C"`
	After string   `json:"after,omitempty" jsonschema:"a prompt to wait for first"`
	toolset.Timeout
	named
}

func (d *driver) send(ctx context.Context, a sendArgs) (result drivers.Result, err error) {
	d.secrets.Scan(a.Text)
	p, err := d.find(a.named)
	if err != nil {
		return result, err
	}
	result.Subject = p.id
	if a.After != "" {
		if err := p.awaitPrompt(ctx, a); err != nil {
			return result, err
		}
	} else if a.After = p.display.prompt(); a.After != "" {
		// A replay comes sooner than the agent did, and a program may drop what is typed before it asks.
		result.Replay, _ = json.Marshal(a)
	}
	if p.asksForSecret() {
		line, _, _ := strings.Cut(strings.ReplaceAll(a.Text, "\r", "\n"), "\n")
		d.secrets.Add("password", line)
	}
	switch {
	case a.Text == "" && len(a.Keys) == 0:
		return result, errors.New("there is nothing to send; give text or keys")
	case len(a.Text) > maxInput || len(a.Keys) > maxKeys:
		return result, fmt.Errorf("one call sends at most %d bytes and %d keys; send it in parts", maxInput, maxKeys)
	case p.over():
		return result, fmt.Errorf("nothing was sent; start the program again with tdt_spawn\n%s", p.describe())
	}
	keys, err := parseKeys(a.Keys)
	if err != nil {
		return result, err
	}
	before := p.received.Load()
	if err := p.input(ctx, a.Text, keys); err != nil {
		return result, err
	}
	p.settle(ctx, before, reaction)
	result.Text = p.describe()
	return result, nil
}

type screenArgs struct {
	History bool `json:"history,omitempty" jsonschema:"all output as plain text, in place of the screen"`
	named
}

func (d *driver) screen(ctx context.Context, a screenArgs) (drivers.Result, error) {
	p, err := d.find(a.named)
	if err != nil {
		return drivers.Result{}, err
	}
	p.settle(ctx, -1, reaction)
	result := p.read()
	if a.History {
		result.Text = p.status() + "\n" + p.display.history()
	}
	if result.Shows == nil {
		result.Text += "\nThe program has printed nothing, so this is no evidence yet; use tdt_wait."
	}
	return result, p.failure()
}

// read is the result of looking at the program.
func (p *program) read() drivers.Result {
	result := drivers.Result{Subject: p.id}
	if p.over() && !p.stopped.Load() && !p.interrupted || p.display.printed() { // ending in silence is an outcome too
		result.Shows = []string{showsOutput}
	}
	result.Text = p.describe()
	return result
}

type resizeArgs struct {
	Cols int `json:"cols"`
	Rows int `json:"rows"`
	named
}

func (d *driver) resize(ctx context.Context, a resizeArgs) (result drivers.Result, err error) {
	p, err := d.find(a.named)
	if err != nil {
		return result, err
	}
	if err := checkSize(a.Cols, a.Rows); err != nil {
		return result, err
	}
	if p.over() {
		return result, fmt.Errorf("%s; start it again with tdt_spawn", p.status())
	}
	before := p.received.Load()
	p.display.resize(a.Cols, a.Rows)
	if err := p.pty.resize(a.Cols, a.Rows); err != nil {
		return result, fmt.Errorf("cannot resize the terminal: %w", err)
	}
	p.settle(ctx, before, reaction)
	return drivers.Result{Subject: p.id, Text: p.describe()}, nil
}

func (d *driver) stop(_ context.Context, a named) (drivers.Result, error) {
	p, err := d.find(a)
	if err != nil {
		return drivers.Result{}, err
	}
	p.end()
	return drivers.Result{Subject: p.id, Text: p.status()}, nil
}
