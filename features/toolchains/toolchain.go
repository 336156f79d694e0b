// Package toolchains is the contract between Proofmark and the ecosystems that
// it knows. Each has a folder here with its discovery, its runners and the
// reading of their output; builtin lists them. The packages discover, output
// and shell hold what they share.
package toolchains

import (
	"cmp"
	"io/fs"
	"slices"
	"strings"

	"proofmark/features/toolchains/discover"
	"proofmark/features/toolchains/output"
	"proofmark/protocol"
)

// Toolchain is all that Proofmark knows of one ecosystem. Any of its functions may be nil.
type Toolchain struct {
	Name string
	// Ecosystems find its checks.
	Ecosystems []discover.Ecosystem
	// Dialect reads its tools' output.
	Dialect output.Dialect
	// Runners are its programs.
	Runners []Runner

	// Problem says how to get something that the output calls missing, if that
	// is the machine's lack. It returns "" for what the code itself gets wrong.
	Problem func(place Place, check protocol.Check, missing output.Missing) string
	// Reports lists, as globs from dir, where its tools write JUnit reports.
	Reports func(dir fs.FS) []string
}

// Runner is one of a toolchain's programs, and how to read its command line.
type Runner struct {
	// Names are the program's, and those of the programs that stand in for it. The first is the usual one.
	Names []string
	// Plain, Valued and Folder list, as words between spaces, the flags that
	// neither pick tests nor change what is built: those that stand alone, those
	// that take a value, and those that move the run. A plain one may end in "*".
	Plain, Valued, Folder string
	// Members maps a name of the program to the flags that pick one package of a workspace.
	Members map[string]string
	// Task splits off the arguments that say what the program does, such as "run lint".
	Task func(args []string) (task string, rest []string)
	// Interpreter marks a program whose first argument says what runs.
	Interpreter bool
	// Install is the step that gets the program, and Installs the steps of the names that have another.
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

// Parser returns a parser that knows every toolchain's output, for a command run in cwd.
func (s Set) Parser(root, cwd string) *output.Parser {
	dialects := make([]output.Dialect, len(s))
	for i, toolchain := range s {
		dialects[i] = toolchain.Dialect
	}
	return output.NewParser(dialects, root, cwd)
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
