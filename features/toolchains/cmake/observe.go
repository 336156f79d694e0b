package cmake

import (
	"context"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"proofmark/features/toolchains"
	"proofmark/features/toolchains/depfile"
	"proofmark/features/toolchains/shell"
	"proofmark/protocol"
)

// observe reads the build folders that the run used. ctest builds nothing, so it reaches only what
// is up to date in its folder.
func observe(_ context.Context, x *toolchains.Execution) (toolchains.Reader, error) {
	calls, err := x.WatchCalls("cmake", "ctest")
	return func(ctx context.Context, ended toolchains.Ended) (r toolchains.Record) {
		r.Passive = true
		tested := map[string]bool{}
		for _, call := range calls() {
			if call.Words[0] == "ctest" {
				tested[call.Abs(call.Value("--test-dir"))] = true
			} else if dir := call.Value("--build"); dir != "" {
				tested[call.Abs(dir)] = tested[call.Abs(dir)] || call.Value("--target", "-t") == "test"
			}
		}
		for _, result := range ended.Results {
			if result.Suite == "ctest" {
				r.Results = append(r.Results, protocol.TestResult{Name: result.Name, Status: result.Status})
			}
		}
		for _, dir := range slices.Sorted(maps.Keys(tested)) {
			if b, ok := readBuild(ctx, dir); ok {
				b.addReach(x, &r, tested[dir])
			}
			// A build may keep no dependency files, or be another project's.
			r.Unobservable = r.Unobservable || toolchains.Has(dir, "CMakeCache.txt")
		}
		return r
	}, err
}

// expect leaves out presets, which do not name their build folder, and Windows, where no shim sees a call's folder.
func expect(x *toolchains.Execution, words []string) toolchains.Expected {
	builds := words[0] == "cmake" && slices.Contains(words, "--build") && x.Check.Kind != protocol.KindTest
	if !builds && words[0] != "ctest" || toolchains.Mentions(x.Check, "--preset") || runtime.GOOS == "windows" {
		return toolchains.Expected{}
	}
	return toolchains.Expected{Runner: words[0]}
}

func (b *build) addReach(x *toolchains.Execution, r *toolchains.Record, tested bool) {
	times, loaded := clock{}, map[string]bool{}
	for object, inputs := range b.objects {
		if !times.upToDate(object, inputs) {
			delete(b.objects, object)
			continue
		}
		for _, input := range inputs {
			loaded[input] = true
		}
	}
	copies := b.copies(x, loaded)
	if _, own := x.Rel(b.home); !own && len(copies) == 0 && x.Check.Ecosystem != "cmake" {
		return
	}
	r.Runners, r.Languages, r.Copies = []string{"cmake"}, []string{"c", "assembly"}, append(r.Copies, copies...)
	if len(loaded) == 0 {
		r.Missing = "nothing in its build folder is up to date: run `cmake --build` on that first"
	}
	r.Loaded = slices.AppendSeq(r.Loaded, maps.Keys(loaded))
	for _, script := range b.scripts {
		if times.upToDate(b.stamp, []string{script}) {
			r.Opened = append(r.Opened, script)
		}
	}
	sources := map[string][]string{}
	for program, objects := range b.programs {
		for _, object := range objects {
			if inputs := b.objects[object]; len(inputs) > 0 {
				if rel, _ := x.Rel(inputs[0]); x.Languages.IsTest(rel) {
					// A test that is compiled has not yet run.
					if r.Idle = append(r.Idle, rel); times.upToDate(program, objects) {
						name, _ := x.Rel(program)
						sources[name] = append(sources[name], rel)
					}
				}
			}
		}
	}
	if tested {
		b.addTests(x, r, sources)
	}
}

// addTests finds, by ctest's log, the test sources of the programs that ran.
func (b *build) addTests(x *toolchains.Execution, r *toolchains.Record, sources map[string][]string) {
	commands := readCommands(depfile.Text(filepath.Join(b.dir, "Testing", "Temporary", "LastTest.log")))
	for i, result := range r.Results {
		for _, word := range commands[result.Name] {
			if !filepath.IsAbs(word) {
				continue
			}
			name, _ := x.Rel(word)
			if len(sources[name]) == 1 {
				r.Results[i].Path = sources[name][0]
			}
			if result.Status != protocol.TestSkipped {
				r.Tested, r.Opened = append(r.Tested, sources[name]...), append(r.Opened, word)
			}
		}
	}
}

// readCommands maps the tests in ctest's log to their commands.
func readCommands(log string) map[string][]string {
	commands, before := map[string][]string{}, ""
	for line := range strings.Lines(log) {
		if _, name, ok := strings.Cut(before, " Test: "); ok && strings.HasPrefix(line, "Command: ") {
			commands[strings.TrimSpace(name)] = quoted(line)
		}
		before = line
	}
	return commands
}

// copies lists the changed files that a build, configured for another tree, took from there.
func (b *build) copies(x *toolchains.Execution, loaded map[string]bool) (copies []protocol.Copy) {
	dir, inside := x.Rel(b.dir)
	if _, own := x.Rel(b.home); own || !inside {
		return nil
	}
	for _, file := range x.Changed {
		rel, err := filepath.Rel(path.Dir(dir), file)
		if other := filepath.Join(b.home, rel); err == nil && loaded[other] {
			fix := "delete " + dir + ", and configure it again with `cmake -B`"
			copies = append(copies, protocol.Copy{Path: file, Loaded: other, Fix: fix})
		}
	}
	return copies
}

// only picks tests by name: ctest knows nothing of their files.
func only(_ shell.Launchers, check protocol.Check, tests []protocol.TestResult) (protocol.Check, bool) {
	words := toolchains.SoleCommand(check, "ctest")
	var names []string
	for _, test := range tests {
		names = append(names, regexp.QuoteMeta(test.Name))
	}
	if words == nil || len(names) == 0 || slices.Contains(names, "") {
		return check, false
	}
	return toolchains.WithWords(check, append(words, "-R", "^("+strings.Join(names, "|")+")$")...), true
}
