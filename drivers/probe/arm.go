package probe

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"proofmark/drivers"
	"proofmark/drivers/toolset"
)

const (
	longestExpression = 2000
	largestFile       = 16 << 20
)

type probeArgs struct {
	File      string   `json:"file,omitempty"`
	Line      int      `json:"line,omitempty"`
	Code      string   `json:"code,omitempty" jsonschema:"The line's text, in place of line"`
	Exception bool     `json:"exception,omitempty" jsonschema:"Probe exceptions, in file if given; expressions see error"`
	Log       string   `json:"log,omitempty" jsonschema:"Record only this message, with {expression} filled in"`
	Condition string   `json:"condition,omitempty"`
	Watch     []string `json:"watch,omitempty" jsonschema:"Expressions to record"`
	MaxHits   int      `json:"maxHits,omitempty" jsonschema:"Then it disarms; default 20"`
	Remove    bool     `json:"remove,omitempty" jsonschema:"Remove this probe; alone, all probes"`
}

func (d *driver) probe(ctx context.Context, args probeArgs) (drivers.Result, error) {
	s := d.session
	if err := d.sync(ctx); err != nil {
		return drivers.Result{}, err
	}
	p, err := args.probe(s.paths)
	if err != nil {
		return drivers.Result{}, err
	}
	replay := args.anchored(s.paths, p)
	if args.Remove {
		removed, err := s.remove(ctx, func(old Probe) bool {
			return (p.File == "" || old.File == p.File) && (p.Line == 0 || old.Line == p.Line) &&
				(!p.Exception || old.Exception)
		})
		return drivers.Result{Text: "Removed " + toolset.Count(removed, "probe") + ".", Replay: replay}, err
	}
	if len(s.ledger.outdated(s.paths.Root, s.store.loadedFiles())) > 0 {
		return drivers.Result{}, errors.New("no probe was set, since the lines may differ")
	}
	if _, err := s.remove(ctx, func(old Probe) bool { return old.place() == p.place() }); err != nil {
		return drivers.Result{}, err
	}
	if p, err = s.store.register(p); err != nil {
		return drivers.Result{}, err
	}
	bound, err := s.target.Arm(ctx, p)
	if err != nil {
		s.store.forget(p.ID)
		return drivers.Result{}, fmt.Errorf("cannot bind a probe on %s: %w", p.place(), err)
	}
	text := fmt.Sprintf("Probe set on %s, for %s. Make the code run, then call %shits.", p.place(),
		toolset.Count(p.MaxHits, "hit"), d.runtime.Prefix)
	if !bound {
		text = fmt.Sprintf("Probe on %s is not bound yet: the process has not loaded that file. "+
			"It binds if the file loads.", p.place())
	}
	return drivers.Result{Text: text, Replay: replay}, nil
}

func (s *session) remove(ctx context.Context, unwanted func(Probe) bool) (removed int, err error) {
	for _, p := range s.store.armedProbes() {
		if !unwanted(p.Probe) {
			continue
		}
		if err := s.target.Disarm(ctx, p.ID); err != nil {
			return removed, err
		}
		s.store.forget(p.ID)
		removed++
	}
	return removed, nil
}

// place names a probe. A place holds one probe at a time.
func (p Probe) place() string {
	switch {
	case !p.Exception:
		return fmt.Sprintf("%s:%d", p.File, p.Line)
	case p.File != "":
		return "exceptions in " + p.File
	}
	return "exceptions"
}

func (a probeArgs) probe(paths Paths) (Probe, error) {
	p := Probe{
		Exception: a.Exception, Line: a.Line, Condition: a.Condition, Log: a.Log,
		MaxHits: cmp.Or(a.MaxHits, defaultHits),
	}
	if a.File != "" {
		file := a.File
		if !filepath.IsAbs(file) {
			file = paths.OnDisk(file)
		}
		if p.File = paths.own(file); p.File == "" {
			return p, fmt.Errorf("%s is a dependency or lies outside the workspace: probe the project's own code",
				a.File)
		}
	}
	if a.Code != "" && p.File != "" {
		var err error
		if p.Line, err = locate(sourceLines(paths.OnDisk(p.File)), a.Code); err != nil {
			// The line has been rewritten, which does not mean that the code is wrong.
			return p, drivers.Obstructed(fmt.Errorf("%s: %w", p.File, err))
		}
	}
	_, inMessage := splitMessage(a.Log)
	p.Watch = append(append([]string{}, inMessage...), a.Watch...)
	switch {
	case a.Remove:
		return p, nil
	case a.Exception && p.Line != 0:
		return p, errors.New("an exception probe takes no line: leave out line or exception")
	case !a.Exception && (a.File == "" || p.Line < 1):
		return p, errors.New("give file and line (or code), or exception: true")
	case p.MaxHits < 1 || p.MaxHits > mostHits:
		return p, fmt.Errorf("maxHits is from 1 to %d", mostHits)
	case len(p.Watch) > mostWatches:
		return p, fmt.Errorf("a probe has at most %d expressions in watch and log", mostWatches)
	}
	for _, text := range append([]string{p.Condition, p.Log}, p.Watch...) {
		if len(text) > longestExpression {
			return p, fmt.Errorf("an expression or message has at most %d bytes", longestExpression)
		}
	}
	if p.File == "" {
		return p, nil
	}
	return p, checkLine(paths.OnDisk(p.File), p)
}

func checkLine(path string, p Probe) error {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return fmt.Errorf("there is no file %s: give its path from the workspace's root", p.File)
	} else if info.Size() > largestFile {
		return fmt.Errorf("%s is over %d MiB: probe the source that it was built from", p.File, largestFile>>20)
	}
	text, err := os.ReadFile(path)
	if lines := bytes.Count(bytes.TrimSuffix(text, []byte("\n")), []byte("\n")) + 1; err == nil && p.Line > lines {
		return fmt.Errorf("%s has only %s", p.File, toolset.Count(lines, "line"))
	}
	return err
}

// NoCode is the error for a line that a debugger would move a breakpoint from. near may be 0.
func NoCode(line, near int) error {
	if near == 0 {
		return fmt.Errorf("line %d has no code that runs: choose a statement", line)
	}
	return fmt.Errorf("line %d has no code that runs: the nearest that has is line %d", line, near)
}

// splitMessage parts a logpoint's message into its {expressions} and the text
// around them, of which there is one piece more. An unclosed brace is text.
func splitMessage(message string) (texts, expressions []string) {
	depth, open, from := 0, 0, 0
	for i, c := range message {
		switch {
		case c == '{':
			if depth++; depth == 1 {
				open = i
			}
		case c == '}' && depth > 0:
			if depth--; depth == 0 && strings.TrimSpace(message[open+1:i]) != "" {
				texts, expressions = append(texts, message[from:open]), append(expressions, message[open+1:i])
				from = i + 1
			}
		}
	}
	return append(texts, message[from:]), expressions
}
