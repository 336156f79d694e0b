// Package toolchains is the contract between Proofmark and the ecosystems that
// it knows. Each has a folder here with its discovery, its runners and the
// reading of their output; builtin lists them. The packages discover, output,
// shell, depfile and wrapper hold what they share. Start with [Toolchain].
package toolchains

import (
	"cmp"
	"context"
	"io/fs"
	"slices"
	"strings"

	"proofmark/features/language"
	"proofmark/features/toolchains/discover"
	"proofmark/features/toolchains/output"
	"proofmark/features/toolchains/shell"
	"proofmark/protocol"
)

// Toolchain is all that Proofmark knows of one ecosystem. Any of its functions may be nil.
//
// A check can start any toolchain's programs through a script, so Dialect and the functions are
// applied to the checks of every toolchain, and each must recognise its own.
//
// Four fields list manifests, and none is filled in from another:
//   - Language.Files.Manifests says which language a manifest belongs to.
//   - Ecosystem.Manifests says which files mark a sub-project.
//   - Runner.Settings says which files a pass proves without being seen to open them.
//   - Trials.Locks says which files a trial cannot put back.
type Toolchain struct {
	// Language describes the language that it brings. It is zero for a toolchain that only starts other programs.
	Language language.Language
	// Ecosystems find its checks, one for each build tool, such as Maven and Gradle.
	Ecosystems []discover.Ecosystem
	// Dialect reads its tools' output.
	Dialect output.Dialect
	// Runners are its programs.
	Runners []Runner

	// Problem says how to install something that the output reports as missing. It
	// returns "" if installing would not help, because the fault is in the code.
	Problem func(place Place, check protocol.Check, missing output.Missing) string
	// Reports lists, as globs from dir, where its tools write JUnit reports.
	Reports func(dir fs.FS) []string

	// Prepare returns a check as it must run for a pass to be trusted, for example
	// without a cache that could miss a change. It is called for every check.
	Prepare func(launchers shell.Launchers, root string, check protocol.Check, files fs.FS) protocol.Check
	// Observe readies a run to leave a record of the files that it loads, and returns what reads
	// that afterwards, or nil. It is called for every check, so it must cost little. See [Record].
	Observe func(ctx context.Context, x *Execution) (Reader, error)
	// Expect says which record one of a check's commands must leave, for the pass to prove anything. It is asked
	// about every command. If it is nil, each call of an Observed runner must leave one, but an Interpreter's
	// only if [Execution.IsTestScript] says so.
	Expect func(x *Execution, words []string) Expected
	// Follow readies the programs that a cycle's shell line builds to log what they run in dir, as package
	// watch reads it. It returns the variables to set, given those that the line would have had.
	Follow func(dir, line string, getenv func(string) string) (map[string]string, error)
	// Measures reports whether an observed run of a check can say which lines of a file ran.
	Measures func(check protocol.Check, file string) bool
	// ReportedName returns what a coverage report calls a file of the snapshot, if that is not a path, or "".
	ReportedName func(files fs.FS, file string) string
	// Doubt says why a pass cannot be trusted, and what to do. It is for what
	// observing cannot show, such as an old install. It is called for every pass, and is the only
	// judge of one in the agent's shell, which no observer sees: see [Pass.EndedEarly].
	Doubt func(Pass) string
	// Only returns a check that runs just these tests, or false if the check is not its own or cannot pick tests.
	// A test with no Name stands for its whole file. Paths start at the workspace, not at the check's folder.
	Only func(launchers shell.Launchers, check protocol.Check, tests []protocol.TestResult) (protocol.Check, bool)
	// Trials says how its checks run in a copy of the workspace.
	Trials Trials
}

// Runner is one of a toolchain's programs, and how to read its command line. That is how a command in the
// agent's shell is known to be one of the checks. Only Names is required.
type Runner struct {
	// Names are the program's, and those of the programs that stand in for it. The first is the usual one.
	Names []string
	// Plain, Valued and Folder list, as words between spaces, the flags that
	// neither pick tests nor change what is built: those that stand alone, those
	// that take a value, and those that name the folder to run in. A plain one may end in "*".
	Plain, Valued, Folder string
	// Members maps a name of the program to the flags that pick one package of a workspace.
	Members map[string]string
	// Task splits off the arguments that say what the program does, such as "run lint".
	Task func(args []string) (task string, rest []string)
	// FromAbove marks a program whose command names its project, and so does the same from any folder above that.
	FromAbove bool
	// Interpreter marks a program whose first argument says what runs, so that a call with another
	// script is not taken for an attempt at the check. See also Language.Interpreters.
	Interpreter bool
	// Observed marks a program whose runs the toolchain's observer can see. A pass of it in the agent's
	// shell is then repeated with the observer, and one that leaves no record proves nothing: see Toolchain.Expect.
	// If this is left out, both prove changed files by folder.
	Observed bool
	// TestsOrCompiles marks a test runner or compiler whose name does not say so. A script that
	// drops its exit status is doubted, wherever in the script it stands.
	TestsOrCompiles bool
	// FailsInOutput marks a program whose every failure is read from its output, so that a pipe hides none.
	FailsInOutput bool
	// Exclusive marks a program that builds the projects that one refers to in their own folders, and
	// takes no lock. Checks that start such a program run one at a time.
	Exclusive bool
	// Settings holds patterns for the names of its manifests, lock files and
	// settings. Any pass of the program reaches those of its check's folder.
	Settings []string
	// Install tells the user how to get the program. Installs overrides that for some of its Names.
	Install  string
	Installs map[string]string
}

// Set is the toolchains of one build of Proofmark.
type Set []Toolchain

// Ecosystems lists those of every toolchain.
func (s Set) Ecosystems() []discover.Ecosystem {
	var all []discover.Ecosystem
	for _, toolchain := range s {
		all = append(all, toolchain.Ecosystems...)
	}
	return all
}

// Folders joins those of every toolchain.
func (s Set) Folders() protocol.Folders {
	var all protocol.Folders
	for i := range s {
		all.Add(discover.FoldersOf(s[i].Ecosystems))
	}
	return all
}

// Launchers lists those of every toolchain.
func (s Set) Launchers() shell.Launchers {
	var all shell.Launchers
	for i := range s {
		all = append(all, discover.LaunchersOf(s[i].Ecosystems)...)
	}
	return all
}

// Scripts says how a check's script is run. It is 0 for a configured check.
func (s Set) Scripts(check protocol.Check) discover.ScriptStyle {
	for i := range s {
		for _, eco := range s[i].Ecosystems {
			if eco.Name == check.Ecosystem {
				return eco.Scripts
			}
		}
	}
	return 0
}

// Languages returns the language of every toolchain. Keep the result, rather than ask once for each file.
func (s Set) Languages() language.Set {
	all := make([]language.Language, len(s))
	for i, toolchain := range s {
		all[i] = toolchain.Language
	}
	return language.NewSet(all...)
}

// Parser returns a parser that knows every toolchain's output, for a command run in cwd.
func (s Set) Parser(root, cwd string) *output.Parser {
	dialects := make([]output.Dialect, len(s))
	for i, toolchain := range s {
		dialects[i] = toolchain.Dialect
	}
	return output.NewParser(dialects, s.Folders(), root, cwd)
}

// Runner returns the runner that a program's bare name stands for, if any does.
func (s Set) Runner(program string) (Runner, bool) {
	for _, toolchain := range s {
		for _, runner := range toolchain.Runners {
			if slices.Contains(runner.Names, program) {
				return runner, true
			}
		}
	}
	return Runner{Names: []string{program}}, false
}

// Family gives one name to programs that stand in for each other.
func (s Set) Family(program string) string {
	runner, _ := s.Runner(program)
	return runner.Names[0]
}

// Install returns the step that gets a program, or "" for one that no toolchain knows.
func (s Set) Install(program string) string {
	runner, _ := s.Runner(program)
	return cmp.Or(runner.Installs[program], runner.Install)
}

// Describe sets a check's Observable, Exclusive and Settings from the runners that it starts.
func (s Set) Describe(check *protocol.Check) {
	check.Observable, check.Exclusive, check.Settings = false, false, nil
	for _, words := range Commands(s.Launchers(), *check) {
		runner, _ := s.Runner(words[0])
		check.Observable = check.Observable || runner.Observed
		check.Exclusive = check.Exclusive || runner.Exclusive
		check.Settings = append(check.Settings, runner.Settings...)
		// A subcommand may be a program of its own, as `cargo fmt` is cargo-fmt.
		if len(words) > 1 {
			runner, _ = s.Runner(words[0] + "-" + words[1])
			check.Settings = append(check.Settings, runner.Settings...)
		}
	}
	// A launcher such as `uv run` has settings too.
	if launcher, _, _ := strings.Cut(check.Command, " "); launcher != "" {
		runner, _ := s.Runner(shell.Program(launcher))
		check.Settings = append(check.Settings, runner.Settings...)
	}
	check.Settings = slices.Compact(slices.Sorted(slices.Values(check.Settings)))
}

// Only returns a check that runs just these tests, if some toolchain can make one.
func (s Set) Only(check protocol.Check, tests []protocol.TestResult) (protocol.Check, bool) {
	launchers := s.Launchers()
	for _, toolchain := range s {
		if toolchain.Only != nil {
			if only, ok := toolchain.Only(launchers, check, tests); ok {
				return only, true
			}
		}
	}
	return check, false
}

// Measures reports whether a run of a check can say which lines of a file ran.
func (s Set) Measures(check protocol.Check, file string) bool {
	return check.Coverage != "" || (check.Kind == protocol.KindTest || check.Conclusive) &&
		slices.ContainsFunc(s, func(t Toolchain) bool { return t.Measures != nil && t.Measures(check, file) })
}

// FirstWordTask is the Task of a program whose first argument that is no flag says what it does.
func FirstWordTask(args []string) (task string, rest []string) {
	rest = slices.Clone(args)
	if i := slices.IndexFunc(rest, func(arg string) bool { return !strings.HasPrefix(arg, "-") }); i >= 0 {
		task = rest[i]
		rest = slices.Delete(rest, i, i+1)
	}
	if n := len(rest); n > 0 && rest[n-1] == "--" {
		rest = rest[:n-1]
	}
	return task, rest
}

// Optional is the Task of a program that does the same with or without one of these words first.
func Optional(words ...string) func(args []string) (task string, rest []string) {
	return func(args []string) (string, []string) {
		if len(args) > 0 && slices.Contains(words, args[0]) {
			return "", args[1:]
		}
		return "", args
	}
}
