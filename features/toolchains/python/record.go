package python

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"proofmark/features/toolchains"
	"proofmark/features/toolchains/discover"
	"proofmark/protocol"
)

// read merges the logs that a run's Python processes left in dir into one record.
func read(ctx context.Context, x *toolchains.Execution, dir string, measured []string, passed bool) toolchains.Record {
	var record toolchains.Record
	var counted []process
	var missing string
	names := newNames(x)
	for _, name := range toolchains.FilesEndingIn(dir, ".log") {
		text, err := os.ReadFile(name)
		p := parseLog(string(text))
		if err != nil || p.damaged {
			missing = "the record of a Python process is damaged: run the check again"
		} else if runner := p.brokenOff(); runner != "" {
			missing = runner + " ended before its run was over: look for an exit call in the code that it loads"
		}
		if runners := p.runners(names); len(runners) > 0 || p.inside {
			record.Runners, counted = append(record.Runners, runners...), append(counted, p)
		}
	}
	// Python before 3.8 has no audit hooks, so it cannot be observed. Its run then proves the check's
	// whole folder, and a missing record is no fault.
	_, err := os.Stat(filepath.Join(dir, "too-old"))
	record.Unobservable = err == nil
	if passed {
		record.Missing = missing
	}
	if len(record.Runners) == 0 {
		if passed {
			record.Lines = unreported(x.Check, measured, record.Unobservable)
		}
		return record
	}
	record.Languages, record.SeesOpens = []string{"python"}, true
	for _, p := range counted {
		p.addTo(&record)
		record.SeesOpens = record.SeesOpens && !p.startedUnseen
	}
	record.Idle = append(record.Idle, unusedModules(counted)...)
	tested := set(record.Tested)
	record.Idle = slices.DeleteFunc(record.Idle, func(file string) bool { return tested[file] })
	names.findCopies(&record)
	if passed {
		record.Lines = lines(ctx, x, names, dir, measured, counted)
	}
	return record
}

// runners names the runners that worked in a process. A process with none is a script, which counts
// if it ran some of the workspace's code.
func (p process) runners(names *names) []string {
	if len(p.began) > 0 || p.inside || p.crawler {
		// A type checker that was only asked for its version has checked nothing.
		idle := func(runner string) bool { return checksTypes(runner) && len(p.checked) == 0 }
		return slices.DeleteFunc(slices.Clone(p.began), idle)
	}
	if slices.ContainsFunc(p.loaded, func(file string) bool {
		name := names.own(file)
		return name != "" && !strings.HasSuffix(path.Base(name), "customize.py")
	}) {
		return []string{"python"}
	}
	return nil
}

// unusedModules lists the modules that gave their runner no test, and that nothing else asked for.
func unusedModules(all []process) (unused []string) {
	var used []string
	for _, p := range all {
		testless := func(file string) bool { return slices.Contains(p.testless, file) }
		unused = append(unused, p.testless...)
		used = append(append(used, p.used...), slices.DeleteFunc(slices.Clone(p.loaded), testless)...)
	}
	isUsed := set(used)
	return slices.DeleteFunc(unused, func(file string) bool { return isUsed[file] })
}

func checksTypes(runner string) bool { return runner == "mypy" || runner == "pyright" }

// addTo adds the files that the process loaded, opened and tested to a record.
func (p process) addTo(record *toolchains.Record) {
	loaded := record.WithoutRaised(p.loaded, p.raised, p.finished)
	if len(p.began) == 0 && !p.inside {
		// In a plain script, an unfinished import is the only sign of an early exit, so that file does not
		// count. Under a test runner it does, since tests may break off an import on purpose.
		unfinished := func(file string) bool { return slices.Contains(p.unfinished, file) }
		loaded = slices.DeleteFunc(loaded, unfinished)
	}
	record.Loaded = append(append(record.Loaded, loaded...), p.checked...)
	if !slices.ContainsFunc(p.began, checksTypes) && (!p.crawler || len(p.began) > 0) {
		record.Opened = append(record.Opened, p.opened...)
	}
	record.Tested, record.Results = append(record.Tested, p.tested...), append(record.Results, p.results...)
	for _, result := range p.results {
		if result.Status == protocol.TestSkipped {
			record.Idle = append(record.Idle, result.Path)
		} else {
			record.Tested = append(record.Tested, result.Path)
		}
	}
}

func expect(x *toolchains.Execution, words []string) toolchains.Expected {
	runner := runnerOf(words)
	// Django's tests may be run by a runner of the project's choice.
	expected := toolchains.Expected{
		Runner: runner, ByName: runner != "django",
		Fix: "keep the inherited PYTHONPATH (`PYTHONPATH=src:$PYTHONPATH`), and start Python without -I, -E or -S",
	}
	if runner == "pyright" {
		expected.Fix = "keep the inherited NODE_OPTIONS, or give the check `paths`"
	} else if runner == "" && strings.HasPrefix(words[0], "python") && x.IsTestScript(words) {
		expected.Runner, expected.ByName = words[0], false
	}
	return expected
}

// runnerOf names the observed runner that a command without its launcher starts, if it starts one.
func runnerOf(words []string) string {
	// Python's own flags may stand before the module.
	if i := slices.Index(words, "-m"); strings.HasPrefix(words[0], "python") && i > 0 && i+1 < len(words) {
		words = words[i+1:]
	}
	i := slices.IndexFunc(words, func(word string) bool {
		return path.Base(word) == "manage.py" || word == "django-admin"
	})
	switch {
	case words[0] == "py.test":
		return "pytest"
	case slices.Contains([]string{"pytest", "unittest", "mypy", "pyright"}, words[0]):
		return words[0]
	case i >= 0 && i+1 < len(words) && words[i+1] == "test" &&
		(i == 0 || discover.HasAny(words[:1], "python", "python3")):
		return "django"
	}
	return ""
}

func set(items []string) map[string]bool {
	has := make(map[string]bool, len(items))
	for _, item := range items {
		has[item] = true
	}
	return has
}
