package checks

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"proofmark/features/toolchains"
	"proofmark/features/toolchains/discover"
	"proofmark/features/toolchains/shell"
	"proofmark/protocol"
)

// step is one command of a script.
type step struct {
	words []string
	// lost says that the script can succeed although the command fails.
	lost bool
}

// ignoresFailure reports whether a check can exit 0 although the command that
// does its checking has failed.
func ignoresFailure(set toolchains.Set, check protocol.Check, files fs.FS) bool {
	recipe, options := set.Scripts(check) == discover.Recipe, check.Command+"\n"+check.Script
	for _, eco := range set.Ecosystems() {
		if recipe && eco.Scripts == discover.Recipe {
			// The shell's options may be set once, for every recipe.
			for _, name := range eco.Manifests {
				options += discover.Text(files, path.Join(check.Cwd, name))
			}
		}
	}
	flow := statusFlow{set: set, pipefail: strings.Contains(options, "pipefail")}
	if losesFailure(set, flow.script(check.Command, false)) {
		return true
	}
	var steps []step
	for line := range strings.Lines(strings.NewReplacer("$$", "$", "$(RM)", "rm").Replace(check.Script)) {
		line, ignored := strings.CutPrefix(line, "-")
		// A recipe's lines run in sequence. For a package, each line is a separate script, so it is judged alone.
		if !recipe {
			steps = nil
		}
		steps = append(steps, flow.script(strings.TrimLeft(line, "@"), ignored)...)
		if !recipe && losesFailure(set, steps) {
			return true
		}
	}
	return losesFailure(set, steps)
}

// losesFailure reports whether a script would exit 0 after a failure that matters: one of its last step that
// does work, or of any test or compiler. Other steps, such as seeding a database, may fail.
func losesFailure(set toolchains.Set, steps []step) bool {
	last := true
	for _, s := range slices.Backward(steps) {
		switch {
		case s.setsStatus():
			return false
		case !s.doesWork():
		case s.lost && (last || s.isTestOrCompiler(set)):
			return true
		default:
			last = false
		}
	}
	return false
}

// setsStatus reports whether the step sets the exit status from earlier results, as `exit $code` or `diff` does.
func (s step) setsStatus() bool {
	if s.words[0] == "exit" {
		return s.words[len(s.words)-1] != "0"
	}
	searches := s.words[0] == "grep" && !slices.Contains(s.words, "-v")
	return !s.lost && (searches || among("false test [ diff cmp", s.words[0]))
}

// doesWork reports whether the step does more than print, prepare or tidy.
func (s step) doesWork() bool {
	if among("docker docker-compose podman", s.words[0]) {
		return slices.ContainsFunc(s.words, func(word string) bool {
			return among("run exec build --exit-code-from", word)
		})
	}
	return !among("echo printf true : exit set trap test [ . source command which cd rm rmdir rimraf mkdir cp mv ln "+
		"touch chmod find sleep wait kill pkill killall date open xdg-open cat tee tail head grep sed awk sort",
		shell.Program(s.words[0]))
}

// isTestOrCompiler reports whether the step is a test or a compiler, as far as its name tells.
func (s step) isTestOrCompiler(set toolchains.Set) bool {
	words := set.Launchers().Unwrap(s.words)
	runner, _ := set.Runner(words[0])
	return runner.TestsOrCompiles || among("cc gcc g++ clang clang++ bats", words[0]) ||
		discover.ContainsAny(strings.Join(words[:min(len(words), 3)], " "), "test", "spec", "suite", "build")
}

// failsInOutput reports whether the step's program prints its failures in a form that Proofmark reads, so
// that a pipe which hides its exit status hides nothing.
func (s step) failsInOutput(set toolchains.Set) bool {
	runner, _ := set.Runner(s.words[0])
	return runner.FailsInOutput
}

// statusFlow lists the steps of a script, and works out for each whether its failure would reach the
// script's exit status. errexit and pipefail are the shell's options of those names. In its methods, lost
// says that the enclosing command's status is ignored.
type statusFlow struct {
	set               toolchains.Set
	errexit, pipefail bool
}

func (f statusFlow) script(text string, lost bool) []step {
	f.errexit = f.errexit || discover.ContainsAny(text, "set -e", "errexit")
	stmts, _ := shell.Parse(text)
	return f.sequence(stmts, lost)
}

func (f statusFlow) sequence(stmts []*syntax.Stmt, lost bool) []step {
	var steps []step
	for i, stmt := range stmts {
		steps = append(steps, f.statement(stmt, lost || i < len(stmts)-1 && !f.errexit)...)
	}
	return steps
}

func (f statusFlow) statement(stmt *syntax.Stmt, lost bool) []step {
	lost = lost || stmt.Background
	switch cmd := stmt.Cmd.(type) {
	case *syntax.CallExpr:
		return f.call(cmd, lost)
	case *syntax.Block:
		return f.sequence(cmd.Stmts, lost)
	case *syntax.Subshell:
		return f.sequence(cmd.Stmts, lost)
	case *syntax.ForClause:
		// A loop's status is that of its last round alone.
		return f.sequence(cmd.Do, lost || !f.errexit)
	case *syntax.WhileClause:
		return f.sequence(cmd.Do, lost || !f.errexit)
	case *syntax.IfClause:
		var steps []step
		for ; cmd != nil; cmd = cmd.Else {
			steps = slices.Concat(steps, f.sequence(cmd.Cond, true), f.sequence(cmd.Then, lost))
		}
		return steps
	case *syntax.BinaryCmd:
		left := f.statement(cmd.X, lost)
		piped := cmd.Op != syntax.AndStmt && !f.pipefail && (len(left) == 0 || !left[0].failsInOutput(f.set))
		for i := range left {
			left[i].lost = left[i].lost || piped || cmd.Op == syntax.OrStmt
		}
		return append(left, f.statement(cmd.Y, lost)...)
	}
	return nil
}

func (f statusFlow) call(call *syntax.CallExpr, lost bool) []step {
	words, _ := shell.Words(call.Args)
	switch n := len(words); {
	case n == 0:
		return nil
	case n >= 3 && among("sh bash", shell.Program(words[0])) && among("-c -ec -euc", words[n-2]):
		f.errexit = words[n-2] != "-c" || slices.Contains(words, "-e")
		return f.script(words[n-1], lost)
	case words[0] == "find" && words[n-1] == ";" && slices.Contains(words, "-exec"):
		// In this form, find succeeds whatever the program says.
		return []step{{words[slices.Index(words, "-exec")+1:], true}}
	}
	return []step{{words, lost}}
}
