package runner

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"proofmark/features/judge"
	"proofmark/features/runner/execute"
	"proofmark/features/toolchains"
	"proofmark/features/toolchains/discover"
	"proofmark/features/toolchains/shell"
	"proofmark/protocol"
)

// Observation is one observed run of a command.
type Observation struct {
	protocol.Outcome
	toolchains.Record
	// Basis is Declared if no known runner was seen.
	Basis protocol.Basis
	// Watched says that an observer was at work inside the run, so that it could have disturbed it.
	Watched bool
}

// Observe runs x.Check with every toolchain's observer, and joins their records. It records nothing.
func Observe(ctx context.Context, set toolchains.Set, x toolchains.Execution, log io.Writer) Observation {
	defer os.RemoveAll(x.Scratch)
	x.Parts = []protocol.Check{x.Check}
	x.Measure = slices.DeleteFunc(slices.Clone(x.Measure), func(file string) bool { return !set.Measures(x.Check, file) })
	var readers []toolchains.Reader
	if name := x.Check.Coverage; name != "" && len(x.Measure) > 0 {
		read := x.AwaitReport(name, x.Measure)
		x.Measure, readers = nil, append(readers, func(context.Context, toolchains.Ended) toolchains.Record { return toolchains.Record{Lines: read()} })
	}
	// A run that was killed has left its folder behind.
	err := errors.Join(os.RemoveAll(x.Scratch), os.MkdirAll(x.Scratch, 0o700))
	stranger, watchErr := set.Watch(&x)
	err = errors.Join(err, watchErr)
	for _, toolchain := range set {
		if toolchain.Observe != nil && err == nil {
			var read toolchains.Reader
			if read, err = toolchain.Observe(ctx, &x); read != nil {
				readers = append(readers, read)
			}
		}
	}
	var seen Observation
	if err != nil {
		x.Parts, readers, seen.Missing = []protocol.Check{x.Check}, nil, "it could not be observed ("+err.Error()+")"
	}
	ended := runParts(ctx, set, x, log)
	seen.Outcome, seen.Connected = ended.Outcome, stranger()
	if ended.Status != protocol.RunCancelled {
		for _, read := range readers {
			seen.add(read(ctx, ended))
		}
	}
	seen.settle(set, &x)
	return seen
}

// runParts runs the commands of one check, within its one time limit.
func runParts(ctx context.Context, set toolchains.Set, x toolchains.Execution, log io.Writer) (ended toolchains.Ended) {
	ended.Outcome, ended.Results = execute.WithResults(ctx, set, x.Root, x.Parts[0], log)
	for _, part := range x.Parts[1:] {
		if ended.Status != protocol.RunPassed && ended.Status != protocol.RunFailed {
			break
		}
		part.TimeoutMs = max(1, cmp.Or(part.TimeoutMs, int(execute.DefaultTimeout.Milliseconds()))-int(ended.DurationMs))
		outcome, results := execute.WithResults(ctx, set, x.Root, part, log)
		ended.Outcome, ended.Results = join(ended.Outcome, outcome), append(ended.Results, results...)
	}
	return ended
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

func (o *Observation) add(r toolchains.Record) {
	o.Watched = o.Watched || !r.Passive && (len(r.Runners) > 0 || r.Missing != "")
	if len(r.Runners) > 0 {
		// One observer that is blind to opened files leaves the whole run's list open.
		o.SeesOpens = r.SeesOpens && (o.SeesOpens || len(o.Runners) == 0)
	}
	o.Runners, o.Languages = append(o.Runners, r.Runners...), append(o.Languages, r.Languages...)
	o.Loaded, o.Opened = append(o.Loaded, r.Loaded...), append(o.Opened, r.Opened...)
	o.Tested, o.Idle = append(o.Tested, r.Tested...), append(o.Idle, r.Idle...)
	o.Copies, o.Results, o.Lines = append(o.Copies, r.Copies...), append(o.Results, r.Results...), append(o.Lines, r.Lines...)
	o.Connected = cmp.Or(o.Connected, r.Connected)
	o.Declares, o.Missing = o.Declares || r.Declares, cmp.Or(o.Missing, r.Missing)
}

// settle puts the joined records into the form in which they are stored.
func (o *Observation) settle(set toolchains.Set, x *toolchains.Execution) {
	o.Watched = o.Watched || len(o.Lines) > 0 && x.Check.Coverage == ""
	if o.Basis = protocol.Observed; len(o.Runners) == 0 && o.Missing == "" {
		o.Basis = protocol.Declared
	}
	for _, name := range o.Runners {
		runner, _ := set.Runner(name)
		o.Settings = append(o.Settings, runner.Settings...)
	}
	o.Loaded = append(o.Loaded, ownScripts(x.Check)...)
	names := map[string]string{}
	inSnapshot := func(file string) string {
		name, known := names[file]
		if !known {
			if rel, inside := x.Rel(file); inside && discover.Exists(x.Files, rel) {
				name = rel
			}
			names[file] = name
		}
		return name
	}
	for _, files := range []*[]string{&o.Loaded, &o.Opened, &o.Tested, &o.Idle} {
		for i, file := range *files {
			(*files)[i] = inSnapshot(file)
		}
	}
	for _, list := range []*[]string{&o.Loaded, &o.Opened, &o.Tested, &o.Idle, &o.Runners, &o.Languages, &o.Settings} {
		slices.Sort(*list)
		*list = slices.DeleteFunc(slices.Compact(*list), func(item string) bool { return item == "" })
	}
	for i, result := range o.Results {
		if result.Path != "" {
			o.Results[i].Path = inSnapshot(result.Path)
		}
	}
}

// ownScripts lists the shell scripts that a check's own text is sure to start. No observer sees a shell.
func ownScripts(check protocol.Check) []string {
	var scripts []string
	for line := range strings.Lines(check.Command + "\n" + check.Script) {
		for _, words := range shell.SureCommands(line) {
			if len(words) > 1 && slices.Contains([]string{"sh", "bash", "zsh", ".", "source"}, words[0]) {
				scripts = append(scripts, path.Join(check.Cwd, words[1]))
			} else if strings.Contains(words[0], "/") {
				scripts = append(scripts, path.Join(check.Cwd, words[0]))
			}
		}
	}
	return slices.DeleteFunc(scripts, judge.IsSource)
}
