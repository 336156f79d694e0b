// Package coverage measures which lines of the changed files a check's run executes.
//
// Go, Node and Python are measured with no set-up; any other check names the
// report that it writes. Measuring adds flags only to `go test` itself, reaches
// other programs through their environment, and writes only to a temporary
// folder. It never fails: what it cannot tell is "not measured", with the cause.
package coverage

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"proofmark/features/runner/execute"
	"proofmark/protocol"
)

// Subject is a run that is about to be measured.
type Subject struct {
	Root  string
	Check protocol.Check
	// Files is the snapshot on which it runs.
	Files fs.FS
	// Paths are the changed source files.
	Paths []string
	// Thorough measures even the runners that it slows by much.
	Thorough bool
}

// Meter measures one run.
type Meter struct {
	Subject
	scratch string
	// parts are the commands that together do all that the check does.
	parts   []protocol.Check
	altered bool
	readers []func() []protocol.FileCoverage
}

// collector measures the files of one language.
type collector struct {
	extensions string
	// cannot says why the check cannot be measured, or returns "".
	cannot func(protocol.Check) string
	// costly reports whether measuring slows the check by more than about 30%.
	costly func(protocol.Check) bool
	begin  func(m *Meter, ctx context.Context, paths []string) error
}

func collectors() []collector {
	return []collector{
		{".go", cannotGo, costlyGo, (*Meter).beginGo},
		{".js .jsx .mjs .cjs .ts .tsx .mts .cts .vue .svelte", cannotNode, costlyNode, (*Meter).beginNode},
		{".py", cannotPython, costlyPython, (*Meter).beginPython},
	}
}

func (c collector) takes(file string) bool {
	return slices.Contains(strings.Fields(c.extensions), path.Ext(file))
}

// nameReport is the cure for a check that cannot be measured from outside.
const nameReport = "name the report that it writes in the check's `coverage` setting"

// Cannot says why no run of a check can measure a file, or returns "".
func Cannot(check protocol.Check, file string) string {
	if check.Coverage != "" {
		return ""
	}
	if check.Kind == protocol.KindTest || check.Conclusive {
		for _, c := range collectors() {
			if c.takes(file) {
				return c.cannot(check)
			}
		}
	}
	return unknownRunner(check)
}

func unknownRunner(check protocol.Check) string {
	return check.ID + " gives no coverage by itself; " + nameReport
}

// Begin prepares to measure a run. The caller must Close the Meter.
func Begin(ctx context.Context, s Subject) *Meter {
	m := &Meter{Subject: s, parts: []protocol.Check{s.Check}}
	m.Paths = slices.DeleteFunc(slices.Clone(s.Paths), func(file string) bool { return Cannot(s.Check, file) != "" })
	if len(m.Paths) > 0 && s.Check.Coverage != "" {
		m.readers = append(m.readers, m.awaitReport(s.Check.Coverage, m.Paths))
		return m
	}
	for _, c := range collectors() {
		paths := slices.DeleteFunc(slices.Clone(m.Paths), func(file string) bool { return !c.takes(file) })
		if len(paths) == 0 || c.costly(s.Check) && !s.Thorough {
			continue
		}
		var err error
		if m.scratch == "" {
			m.scratch, err = os.MkdirTemp("", "proofmark-lines-")
		}
		if err == nil {
			err = c.begin(m, ctx, paths)
		}
		if err != nil {
			m.readers = append(m.readers, func() []protocol.FileCoverage { return NotMeasured(paths, err.Error()) })
		}
	}
	return m
}

// Altered reports whether the run differs from a plain one, so that its failure may be the Meter's doing.
func (m *Meter) Altered() bool { return m.altered }

// Run has execute run the check, which may take more than one command.
func (m *Meter) Run(execute func(protocol.Check) protocol.Outcome) protocol.Outcome {
	whole := execute(m.parts[0])
	for _, part := range m.parts[1:] {
		if whole.Status != protocol.RunPassed && whole.Status != protocol.RunFailed {
			break
		}
		part.TimeoutMs = max(1, int(Limit(part).Milliseconds()-whole.DurationMs))
		whole = join(whole, execute(part))
	}
	return whole
}

// Limit is how long a check may take.
func Limit(check protocol.Check) time.Duration {
	if check.TimeoutMs > 0 {
		return time.Duration(check.TimeoutMs) * time.Millisecond
	}
	return execute.DefaultTimeout
}

// join returns the outcome of two commands as that of one.
func join(first, second protocol.Outcome) protocol.Outcome {
	whole := first
	if first.Status == protocol.RunPassed && second.Status != protocol.RunPassed {
		whole = second
	}
	whole.DurationMs = first.DurationMs + second.DurationMs
	whole.Failures = slices.Concat(first.Failures, second.Failures)
	if a, b := first.Tests, second.Tests; a != nil && b != nil {
		whole.Tests = &protocol.TestCounts{Passed: a.Passed + b.Passed, Failed: a.Failed + b.Failed, Skipped: a.Skipped + b.Skipped}
	}
	return whole
}

// Read returns what the run executed. A file that it leaves out was not tried.
func (m *Meter) Read() []protocol.FileCoverage {
	var files []protocol.FileCoverage
	for _, read := range m.readers {
		files = append(files, read()...)
	}
	return files
}

// Close removes the Meter's files.
func (m *Meter) Close() {
	if m.scratch != "" {
		_ = os.RemoveAll(m.scratch) // The system clears its temporary folder in the end.
	}
}

// NotMeasured gives every path the same cause.
func NotMeasured(paths []string, why string) []protocol.FileCoverage {
	files := make([]protocol.FileCoverage, len(paths))
	for i, file := range paths {
		files[i] = protocol.FileCoverage{Path: file, NotMeasured: why}
	}
	return files
}

func (m *Meter) abs(file string) string { return filepath.Join(m.Root, filepath.FromSlash(file)) }

// getenv returns a variable as the check would see it.
func (m *Meter) getenv(name string) string {
	if value, ok := m.Check.Env[name]; ok {
		return value
	}
	return os.Getenv(name)
}

func (m *Meter) setenv(name, value string) {
	env := map[string]string{}
	maps.Copy(env, m.parts[0].Env)
	env[name] = value
	m.parts[0].Env, m.altered = env, true
}

// mentions reports whether a check's command or script holds one of these words.
func mentions(check protocol.Check, words string) bool {
	text := strings.FieldsFunc(check.Command+" "+check.Script, func(r rune) bool { return strings.ContainsRune(" \t\r\n;&|()@/\\\"'=", r) })
	return slices.ContainsFunc(strings.Fields(words), func(word string) bool { return slices.Contains(text, word) })
}
