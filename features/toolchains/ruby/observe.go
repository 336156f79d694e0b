package ruby

import (
	"cmp"
	"context"
	_ "embed"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"proofmark/features/toolchains"
	"proofmark/features/toolchains/depfile"
	"proofmark/features/toolchains/discover"
	"proofmark/protocol"
)

//go:embed observer/proofmark_observer.rb
var observer string

const observerName = "proofmark_observer.rb"

// observe has every Ruby process of the run load the observer.
func observe(_ context.Context, x *toolchains.Execution) (toolchains.Reader, error) {
	dir, err := x.WriteObserver(languageName, observerName, observer, nil)
	script := filepath.Join(dir, observerName)
	// RUBYOPT is split at spaces. The load path is only the second choice, as tests may reset it for a child.
	if strings.ContainsAny(dir, " \t") {
		script = observerName
		folders := append(filepath.SplitList(x.Getenv("RUBYLIB")), dir)
		x.Setenv("RUBYLIB", strings.Join(folders, string(os.PathListSeparator)))
	}
	x.Setenv("RUBYOPT", strings.TrimSpace("-r"+script+" "+x.Getenv("RUBYOPT")))
	// Spring would run the tests in a server that loaded the code earlier, and Bootsnap reads files past the observer.
	x.Setenv("DISABLE_SPRING", "1")
	x.Setenv("DISABLE_BOOTSNAP_COMPILE_CACHE", "1")
	return func(_ context.Context, ended toolchains.Ended) toolchains.Record {
		var processes []process
		for _, log := range toolchains.FilesEndingIn(dir, ".log") {
			processes = append(processes, readLog(depfile.Text(log)))
		}
		r := record(x, processes)
		if ended.Status == protocol.RunPassed && x.Check.Kind == protocol.KindTest && neverStarted(x, processes) {
			r.Missing = cmp.Or(r.Missing, "no test runner started: require minitest/autorun, "+
				"and look for a call of exit! in the code under test")
		}
		return r
	}, err
}

func expect(x *toolchains.Execution, words []string) toolchains.Expected {
	script := words[0] == "ruby" && !discover.HasAny(words, "-c", "-cw", "-wc") && x.IsTestScript(words)
	if !script && !runsTests(words) {
		return toolchains.Expected{}
	}
	return toolchains.Expected{Runner: words[0], Fix: "use CRuby 2.6 or later, and let RUBYOPT through to it"}
}

// process is the log of one process and its forks.
type process struct {
	// entries lists the files and test runners that it names, by the kind of entry.
	entries map[string][]string
	results []protocol.TestResult
}

func readLog(log string) process {
	p := process{entries: map[string][]string{}}
	// What follows the last separator was cut off.
	for entry := range strings.SplitSeq(log[:max(0, strings.LastIndexByte(log, '\x1e'))], "\x1e") {
		switch fields := strings.Split(entry, "\x00"); {
		case len(fields) == 4 && fields[0] == "test":
			result := protocol.TestResult{Path: fields[1], Name: fields[2], Status: protocol.TestStatus(fields[3])}
			p.results = append(p.results, result)
		case len(fields) == 2:
			p.entries[fields[0]] = append(p.entries[fields[0]], fields[1])
		}
	}
	return p
}

func (p process) ranTests() bool { return len(p.entries["begin"]) > 0 }

func (p process) loaded(suffix string) bool {
	return slices.ContainsFunc(p.entries["loaded"], func(file string) bool { return strings.HasSuffix(file, suffix) })
}

// neverStarted reports whether a run loaded its tests, and then ended without running them.
func neverStarted(x *toolchains.Execution, processes []process) bool {
	loadsTests := slices.ContainsFunc(x.Commands(), func(words []string) bool {
		return slices.Contains(words, requireTests)
	})
	return loadsTests && !slices.ContainsFunc(processes, process.ranTests)
}

func record(x *toolchains.Execution, processes []process) (r toolchains.Record) {
	anyTests := slices.ContainsFunc(processes, process.ranTests)
	for _, p := range processes {
		// A linter opens every file and exercises none.
		if !p.ranTests() && (p.loaded("/rubocop/runner.rb") && !p.loaded("/rake.rb") ||
			!slices.ContainsFunc(p.entries["loaded"], x.InSnapshot)) {
			continue
		}
		r.Runners, r.Languages = append(r.Runners, "ruby"), []string{languageName}
		if p.loaded("/bundler/setup.rb") {
			r.Runners = append(r.Runners, "bundle")
		}
		addFiles(&r, p)
		r.Opened = append(r.Opened, versionFileInForce(x, p)...)
		if len(p.entries["begin"]) > len(p.entries["end"]) {
			r.Missing = "the tests ended early: look for a call of exit in the code under test"
		}
		if len(p.entries["dry"]) > 0 {
			r.Missing = "RSpec only listed the examples: take `--dry-run` out of its options"
		}
		// A program that a test starts may exit wherever it likes.
		if i := slices.IndexFunc(p.entries["exited"], x.InSnapshot); i >= 0 && (p.ranTests() || !anyTests) {
			file, _ := x.Rel(p.entries["exited"][i])
			r.Missing = "Ruby ended early, as it loaded " + file + ": look for a call of exit there"
		}
	}
	r.Copies = x.CopiesAmong(r.Loaded, requirePath, func(_, _ string) string {
		return "put the workspace's lib folder first on the load path, or give the gem a `path:` in the Gemfile"
	})
	return r
}

// versionFileInForce returns the nearest .ruby-version, if the process ran on the Ruby that it names.
// A version manager reads that file before Ruby starts, so the reading cannot be seen.
func versionFileInForce(x *toolchains.Execution, p process) []string {
	for _, dir := range (toolchains.Place{Cwd: x.Check.Cwd}).Folders() {
		file := path.Join(dir, ".ruby-version")
		if !discover.Exists(x.Files, file) {
			continue
		}
		// It may read "3.3", "3.3.1", or "ruby-3.3.1-p55@gemset".
		named := strings.TrimPrefix(strings.TrimSpace(discover.Text(x.Files, file)), "ruby-")
		if end := strings.IndexAny(named, "-@"); end >= 0 {
			named = named[:end]
		}
		isNamed := func(version string) bool { return strings.HasPrefix(version+".", named+".") }
		if slices.ContainsFunc(p.entries["version"], isNamed) {
			return []string{file}
		}
		break
	}
	return nil
}

func addFiles(r *toolchains.Record, p process) {
	r.Loaded = append(r.Loaded, r.WithoutRaised(p.entries["loaded"], p.entries["raised"], p.entries["finished"])...)
	// Code that is evaluated may claim any file's name. It is believed if the file was read, as config.ru is.
	for _, file := range p.entries["evaluated"] {
		if slices.Contains(p.entries["opened"], file) {
			r.Loaded = append(r.Loaded, file)
		}
	}
	if p.ranTests() || !p.loaded("/rubocop/runner.rb") {
		r.Opened = append(r.Opened, p.entries["opened"]...)
	}
	r.Tested, r.Idle = append(r.Tested, p.entries["tested"]...), append(r.Idle, p.entries["collected"]...)
	for _, result := range p.results {
		if r.Results = append(r.Results, result); result.Status == protocol.TestSkipped {
			r.Idle = append(r.Idle, result.Path)
		} else {
			r.Tested = append(r.Tested, result.Path)
		}
	}
}

// requirePath is how the path of any installed copy of a gem's file ends. It is "" for other files.
func requirePath(file string) string {
	if i := strings.Index("/"+file, "/lib/"); i >= 0 && strings.HasSuffix(file, ".rb") {
		return file[i:]
	}
	return ""
}
