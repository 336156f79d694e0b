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

	"proofmark/features/language"
	"proofmark/features/runner/execute"
	"proofmark/features/toolchains"
	"proofmark/features/toolchains/discover"
	"proofmark/features/toolchains/shell"
	"proofmark/protocol"
)

// Observation is the result of Observe: how a command ended, and which files it reached.
type Observation struct {
	protocol.Outcome
	toolchains.Record
	// Basis is Declared if no known runner was seen.
	Basis protocol.Basis
	// Instrumented says that an observer was active inside the run, and so could have caused a
	// failure.
	Instrumented bool
}

// Observe runs a check with every toolchain's observer, and merges their records. It stores
// nothing.
func Observe(ctx context.Context, set toolchains.Set, execution toolchains.Execution, log io.Writer) Observation {
	defer os.RemoveAll(execution.Scratch)
	set.Inform(&execution)
	execution.Parts = []protocol.Check{execution.Check}
	execution.Measure = slices.DeleteFunc(slices.Clone(execution.Measure), func(file string) bool {
		return !set.Measures(execution.Check, file)
	})
	var readReport func() []protocol.FileCoverage
	if name := execution.Check.Coverage; name != "" && len(execution.Measure) > 0 {
		readReport, execution.Measure = execution.AwaitReport(name, execution.Measure), nil
	}
	// A run that was killed may have left this folder behind.
	err := errors.Join(os.RemoveAll(execution.Scratch), os.MkdirAll(execution.Scratch, 0o700))
	outsideServer, watchErr := set.Watch(&execution)
	err = errors.Join(err, watchErr)
	readers := make([]toolchains.Reader, len(set))
	for i, toolchain := range set {
		if toolchain.Observe != nil && err == nil {
			readers[i], err = toolchain.Observe(ctx, &execution)
		}
	}
	var observation Observation
	if err != nil {
		execution.Parts = []protocol.Check{execution.Check}
		observation.Missing = "it could not be observed (" + err.Error() + ")"
	}
	ended := runParts(ctx, set, execution, log)
	observation.Outcome, observation.Connected = ended.Outcome, outsideServer()
	if err == nil && ended.Status != protocol.RunCancelled {
		if readReport != nil {
			observation.Lines = readReport()
		}
		records := make([]toolchains.Record, len(set))
		for i, read := range readers {
			if read != nil {
				records[i] = read(ctx, ended)
			}
		}
		set.RequireRecords(&execution, ended.Outcome, records)
		for _, record := range records {
			observation.add(record)
		}
	}
	observation.normalise(set, &execution)
	observation.countSkips()
	return observation
}

// countSkips fills in the counts of a run that printed none, if the observers saw it skip every
// test. Without them the run would pass for one that tested something.
func (o *Observation) countSkips() {
	ran := func(result protocol.TestResult) bool { return result.Status != protocol.TestSkipped }
	if o.Tests == nil && len(o.Results) > 0 && !slices.ContainsFunc(o.Results, ran) {
		o.Tests = &protocol.TestCounts{Skipped: len(o.Results)}
	}
}

// runParts runs the commands of one check in order, within the check's time limit. An observer may
// have split the check into several.
func runParts(
	ctx context.Context, set toolchains.Set, execution toolchains.Execution, log io.Writer,
) (ended toolchains.Ended) {
	ended.Outcome, ended.Results = execute.WithResults(ctx, set, execution.Root, execution.Parts[0], log)
	for _, part := range execution.Parts[1:] {
		if ended.Status != protocol.RunPassed && ended.Status != protocol.RunFailed {
			break
		}
		part.TimeoutMs = max(1,
			cmp.Or(part.TimeoutMs, int(execute.DefaultTimeout.Milliseconds()))-int(ended.DurationMs))
		outcome, results := execute.WithResults(ctx, set, execution.Root, part, log)
		ended.Outcome, ended.Results = joinOutcomes(ended.Outcome, outcome), append(ended.Results, results...)
	}
	return ended
}

// joinOutcomes combines the outcomes of two commands into one.
func joinOutcomes(first, second protocol.Outcome) protocol.Outcome {
	whole := first
	if first.Status == protocol.RunPassed && second.Status != protocol.RunPassed {
		whole = second
	}
	whole.DurationMs = first.DurationMs + second.DurationMs
	whole.Failures = slices.Concat(first.Failures, second.Failures)
	if a, b := first.Tests, second.Tests; a != nil && b != nil {
		whole.Tests = &protocol.TestCounts{
			Passed: a.Passed + b.Passed, Failed: a.Failed + b.Failed, Skipped: a.Skipped + b.Skipped,
		}
	}
	return whole
}

// add merges one observer's record into the observation.
func (o *Observation) add(r toolchains.Record) {
	o.Instrumented = o.Instrumented || !r.Passive && (len(r.Runners) > 0 || r.Missing != "")
	if len(r.Runners) > 0 {
		// The list of opened files is complete only if every observer saw opened files.
		o.SeesOpens = r.SeesOpens && (o.SeesOpens || len(o.Runners) == 0)
	}
	o.Runners, o.Languages = append(o.Runners, r.Runners...), append(o.Languages, r.Languages...)
	o.Loaded, o.Opened = append(o.Loaded, r.Loaded...), append(o.Opened, r.Opened...)
	o.Tested, o.Idle = append(o.Tested, r.Tested...), append(o.Idle, r.Idle...)
	o.Copies, o.Results, o.Lines =
		append(o.Copies, r.Copies...), append(o.Results, r.Results...), append(o.Lines, r.Lines...)
	o.Raised = append(o.Raised, r.Raised...)
	o.Connected = cmp.Or(o.Connected, r.Connected)
	o.Declares, o.Missing = o.Declares || r.Declares, cmp.Or(o.Missing, r.Missing)
}

// normalise puts the merged records into their stored form: sorted paths from the workspace's root,
// of files in the snapshot only.
func (o *Observation) normalise(set toolchains.Set, execution *toolchains.Execution) {
	o.Instrumented = o.Instrumented || len(o.Lines) > 0 && execution.Check.Coverage == ""
	if o.Basis = protocol.Observed; len(o.Runners) == 0 && o.Missing == "" {
		o.Basis = protocol.Declared
	}
	for _, name := range o.Runners {
		runner, _ := set.Runner(name)
		o.Settings = append(o.Settings, runner.Settings...)
	}
	o.Loaded = append(o.Loaded, ownScripts(execution.Languages, execution.Check)...)
	names := map[string]string{}
	inSnapshot := func(file string) string {
		name, known := names[file]
		if !known {
			if rel, inside := execution.Rel(file); inside && discover.Exists(execution.Files, rel) {
				name = rel
			}
			names[file] = name
		}
		return name
	}
	for _, files := range []*[]string{&o.Loaded, &o.Opened, &o.Tested, &o.Idle, &o.Raised} {
		for i, file := range *files {
			(*files)[i] = inSnapshot(file)
		}
	}
	for _, list := range []*[]string{
		&o.Loaded, &o.Opened, &o.Tested, &o.Idle, &o.Raised, &o.Runners, &o.Languages, &o.Settings,
	} {
		slices.Sort(*list)
		*list = slices.DeleteFunc(slices.Compact(*list), func(item string) bool { return item == "" })
	}
	for i, result := range o.Results {
		if result.Path != "" {
			o.Results[i].Path = inSnapshot(result.Path)
		}
	}
}

// ownScripts lists the shell scripts that a check's command or script is certain to run. They are
// read from its text, since no observer can watch a shell.
func ownScripts(languages language.Set, check protocol.Check) []string {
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
	return slices.DeleteFunc(scripts, languages.IsSource)
}
