package node

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"proofmark/features/judge"
	"proofmark/features/toolchains"
	"proofmark/features/toolchains/discover"
	"proofmark/features/toolchains/output"
	"proofmark/protocol"
)

// recorder turns the processes of a run into its record.
type recorder struct {
	x *toolchains.Execution
	toolchains.Record
	// ran holds the scripts that were run, inside the workspace or not.
	// compiled holds those that a compiler or bundler read.
	ran, compiled []string
	// suites holds the files in which a runner looked for tests.
	suites []string
	// names remembers the answers of name.
	names map[string]string
}

func recordOf(x *toolchains.Execution, processes []process, started time.Time) toolchains.Record {
	r := recorder{x: x, names: map[string]string{}}
	for _, p := range processes {
		r.add(p)
	}
	r.findIdleFiles()
	r.traceCopies(started)
	r.Loaded = slices.Concat(r.Loaded, r.ran, r.compiled)
	if len(r.Runners) == 0 {
		return toolchains.Record{Reach: protocol.Reach{Missing: r.Missing}}
	}
	r.Languages = []string{"javascript"}
	r.SeesOpens = !slices.ContainsFunc(processes, func(p process) bool { return len(p.files["unseen"]) > 0 })
	r.Declares = r.Declares || slices.ContainsFunc(x.Commands(), r.runsUnseen)
	return r.Record
}

// name returns the workspace's name for a file, or "" for one outside it or among its dependencies.
func (r *recorder) name(file string) string {
	name, known := r.names[file]
	if !known {
		if rel, inside := r.x.Rel(file); inside && file != "" && !judge.InFolder(rel, "node_modules") {
			name = rel
		}
		r.names[file] = name
	}
	return name
}

func (r *recorder) isOwn(file string) bool { return r.name(file) != "" }

func (r *recorder) isTest(file string) bool {
	return r.isOwn(file) && r.x.Languages.IsTest(r.name(file))
}

// is returns the first of these runners that the process is, or "".
func (p process) is(runners ...string) string {
	recorded := func(name string) bool { return slices.Contains(p.files["runner"], name) }
	if i := slices.IndexFunc(runners, recorded); i >= 0 {
		return runners[i]
	}
	return ""
}

func (r *recorder) add(p process) {
	if p.damaged {
		r.Missing = "the record of one of its Node processes is cut off: run it again"
		return
	}
	if p.unreported {
		r.Missing = p.is("bun", "deno") +
			" ended before it reported its tests: look for an exit call in the code under test"
		return
	}
	if p.is("mocha:dry") != "" {
		r.Missing = dryRun
		return
	}
	tester := p.is("jest", "vitest", "mocha", "node:test", "tape", "ava", "bun", "deno")
	compiler := p.is("tsgo", "tsc", "next", "webpack", "vite")
	if r.endedEarly(p, tester) {
		return
	}
	if p.is("browser") != "" || tester == "" && p.is("native") != "" {
		r.Runners, r.Declares = append(r.Runners, "node"), true
	}
	r.ran = append(r.ran, r.WithoutRaised(p.files["load"], p.files["raised"], p.files["finished"])...)
	compiled := p.files["bundle"]
	if tester == "deno" && !toolchains.Mentions(r.x.Check, "--no-check") {
		notOwn := func(file string) bool { return !r.isOwn(file) }
		compiled = typeChecked(slices.DeleteFunc(slices.Clone(p.files["load"]), notOwn))
	}
	if tester == "" && compiler != "" {
		compiled = slices.Concat(compiled, p.files["open"])
		for _, file := range p.files["buildinfo"] {
			compiled = append(compiled, checkedBefore(file)...)
		}
	}
	// A program that loads no code of the workspace is only scanning the files that it opens.
	if tester == "" && !slices.ContainsFunc(slices.Concat(compiled, p.files["load"]), r.isOwn) {
		return
	}
	runner := cmp.Or(tester, compiler, "node")
	if len(p.files["bundle"]) > 0 && runner == "node" {
		r.Runners = append(r.Runners, "esbuild")
	}
	r.Runners = append(r.Runners, strings.TrimSuffix(runner, ":test"))
	r.compiled, r.Opened = append(r.compiled, compiled...), append(r.Opened, p.files["open"]...)
	if r.x.Check.Kind != protocol.KindBuild && (tester != "" || compiler == "") {
		r.addCopied(p.files["copy"])
		r.addTests(p, tester)
	}
}

// endedEarly reports whether a process gave up on its tests with status 0, so that what it loaded proves nothing.
func (r *recorder) endedEarly(p process, tester string) bool {
	// Mocha's process ends quietly if a test waits for something that will never come.
	if tester == "mocha" && (p.unfinished > 0 || !p.began) && !p.quit {
		r.Runners = append(r.Runners, tester)
		return true
	}
	if !p.quit {
		return false
	}
	quitter := r.name(p.quitter)
	reported := len(p.results) > 0 && p.unfinished == 0
	// A program that a test starts may call process.exit freely.
	runsTests := tester != "" || r.isTest(p.main) || r.isNamed(p.main) ||
		judge.InFolder(filepath.ToSlash(p.main), "node_modules")
	// Jest reports file by file, so what it has reported need not be all.
	if quitter != "" && p.quitter != p.main && !r.isTest(p.quitter) && runsTests && (!reported || tester == "jest") {
		r.Missing = quitter + " ended the process before its tests had finished: remove that call of process.exit"
		return true
	}
	testsCutShort := tester == "jest" || !reported && (tester != "" || p.testFile && r.isTest(p.main))
	if p.unfinished > 0 || quitter != "" && testsCutShort {
		r.Runners, r.Idle = append(r.Runners, "node"), append(r.Idle, p.main)
		return true
	}
	return false
}

// isNamed reports whether the check's own text names a script.
func (r *recorder) isNamed(file string) bool {
	return r.x.Check.Kind == protocol.KindTest && r.isOwn(file) && toolchains.Mentions(r.x.Check, filepath.Base(file))
}

// addCopied counts the files that a test copies, such as a fixture, as opened.
func (r *recorder) addCopied(sources []string) {
	for _, source := range sources {
		if name := r.name(source); name != "" && r.x.Languages.IsTest(name+"/") {
			// Errors are ignored: a file that is not in the snapshot needs no proof.
			_ = fs.WalkDir(r.x.Files, name, func(file string, _ fs.DirEntry, err error) error {
				r.Opened = append(r.Opened, file)
				return err
			})
		} else {
			r.Opened = append(r.Opened, source)
		}
	}
}

func (r *recorder) addTests(p process, tester string) {
	r.suites, r.Tested = append(r.suites, p.files["suite"]...), append(r.Tested, p.files["asserted"]...)
	// These load a file with no test in it, and never speak of it.
	if tester == "mocha" || tester == "tape" {
		r.suites = append(r.suites, r.unusedTestFiles(p)...)
	}
	if tester == "node:test" {
		r.suites = append(r.suites, p.main)
	}
	for _, result := range p.results {
		declared := result.Path
		// node:test names the file that declared a test, which may be a helper of the file that it ran.
		if tester == "node:test" && (p.testFile || declared == "") {
			result.Path = p.main
		}
		if result.Status != protocol.TestSkipped {
			r.Tested = append(r.Tested, declared, result.Path)
		}
		if result.Name = output.Clip(result.Name, output.MaxText); len(r.Results) < output.MaxResults {
			r.Results = append(r.Results, result)
		}
	}
	// Without a test runner, a test file that ran to its end counts as tested, unless its source runs no test.
	if tester == "" && p.is("browser") == "" {
		for _, file := range p.files["load"] {
			switch {
			case !r.isTest(file):
			case runsNoTest(r.name(file), discover.Text(r.x.Files, r.name(file))):
				r.Idle = append(r.Idle, file)
			default:
				r.Tested = append(r.Tested, file)
			}
		}
	}
}

// unusedTestFiles lists the scripts with a test file's name that a process loaded, and that reported nothing.
// It leaves out the helpers among them: those that added a hook, or that another script imports.
func (r *recorder) unusedTestFiles(p process) []string {
	scripts := slices.DeleteFunc(slices.Clone(p.files["load"]), func(file string) bool {
		return !r.isOwn(file) || !isScript(file)
	})
	unused := slices.DeleteFunc(slices.Clone(scripts), func(file string) bool {
		return !namedAsTest(file) || slices.Contains(p.files["hook"], file) ||
			slices.Contains(p.files["asserted"], file) ||
			slices.ContainsFunc(p.results, func(result protocol.TestResult) bool { return result.Path == file })
	})
	// Node does not say who imported an ES module, so the scripts are searched for its path.
	for i := 0; i < len(scripts) && len(unused) > 0; i++ {
		text := discover.Text(r.x.Files, r.name(scripts[i]))
		unused = slices.DeleteFunc(unused, func(file string) bool { return file != scripts[i] && imports(text, file) })
	}
	return unused
}

// imports reports whether a script holds a quoted path that ends in a file's name, with any ending or none.
func imports(script, file string) bool {
	stem := "/" + strings.TrimSuffix(filepath.Base(file), filepath.Ext(file))
	return strings.Contains(script, stem) &&
		regexp.MustCompile(regexp.QuoteMeta(stem)+`(?:\.\w+)?['"]`).MatchString(script)
}

// findIdleFiles finds the test files that ran no test. A runner may load helper files too,
// so a file with no test at all counts only if it is named like a test file.
func (r *recorder) findIdleFiles() {
	tested := map[string]bool{}
	for _, file := range r.Tested {
		tested[r.name(file)] = true
	}
	for _, file := range r.suites {
		if namedAsTest(file) {
			r.Idle = append(r.Idle, file)
		}
	}
	for _, result := range r.Results {
		r.Idle = append(r.Idle, result.Path)
	}
	r.Idle = slices.DeleteFunc(r.Idle, func(file string) bool { return tested[r.name(file)] })
}

func namedAsTest(file string) bool {
	return discover.ContainsAny(filepath.Base(file), ".test.", ".spec.")
}

// runsUnseen reports whether a command runs or bundles JavaScript in a program that is not Node.
func (r *recorder) runsUnseen(words []string) bool {
	return discover.HasAny(words[:1], "bun", "deno") && discover.HasAny(words[1:], "test", "build") &&
		!slices.Contains(words, "run") && !slices.Contains(r.Runners, words[0])
}

// isScript reports whether a file is JavaScript, or is compiled to it.
func isScript(file string) bool {
	return ownLanguage().Of(file) == "javascript" && ownLanguage().IsSource(file)
}

// readFile returns a file's text, or "" if it cannot be read.
func readFile(file string) string {
	data, _ := os.ReadFile(file)
	return string(data)
}
