package checks

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"proofmark/features/toolchains"
	"proofmark/features/toolchains/discover"
	"proofmark/features/toolchains/shell"
	"proofmark/protocol"
)

// invocation is a command without the launchers and flags that do not change what it checks.
type invocation struct {
	// tool is the program with its subcommand, as in "go test" or "npm run lint".
	tool string
	args []string
	// dir is the folder that a flag such as -C names.
	dir string
	env map[string]string
	// interpreter says that the first argument is the program that really runs.
	interpreter bool
}

// spellings lists the commands that count as a run of a check: its own, its Equivalents and, for a package
// script of one command, that command.
func spellings(set toolchains.Set, check protocol.Check) []invocation {
	lines := append([]string{check.Command}, check.Equivalents...)
	if set.Scripts(check) == discover.ShellLine {
		lines = append(lines, check.Script)
	}
	var known []invocation
	for _, line := range lines {
		stmts, _ := shell.Parse(line)
		if len(stmts) != 1 || len(stmts[0].Redirs) > 0 || stmts[0].Negated || stmts[0].Background {
			continue
		}
		call, ok := stmts[0].Cmd.(*syntax.CallExpr)
		if !ok || len(call.Args) == 0 {
			continue
		}
		var r reader
		words, literal := shell.Words(call.Args)
		words, env := r.peel(words, r.assign(call.Assigns))
		if literal && r.obstacle == "" {
			spelling := canonical(set, words)
			spelling.env = env
			known = append(known, spelling)
		}
	}
	return known
}

// among reports whether word is in a list of words separated by spaces.
func among(list, word string) bool {
	return word != "" && !strings.Contains(word, " ") && strings.Contains(" "+list+" ", " "+word+" ")
}

func isNumber(word string) bool { return word != "" && strings.Trim(word, "0123456789") == "" }

// differsFrom says how a run of the same tool departs from a check, or "".
func (in invocation) differsFrom(known invocation) string {
	if slices.Equal(in.args, known.args) {
		return ""
	}
	for _, arg := range in.args {
		if !slices.Contains(known.args, arg) && arg != "--" {
			flag, _, _ := strings.Cut(arg, "=")
			return "with `" + plain(flag) + "` it may run only part of the check"
		}
	}
	return "it lacks some of the check's arguments"
}

// resembles reports whether a run of the same tool was probably meant as the check, so that the agent should
// be told why it did not count. That is not so if an interpreter was given another script, or the tool was
// only asked for its version or help.
func (in invocation) resembles(known invocation) bool {
	if in.interpreter {
		shared := min(len(known.args), 2)
		// After a script's name, as in `manage.py test`, comes what it is to do.
		if shared == 2 && (strings.HasPrefix(known.args[0], "-") || strings.HasPrefix(known.args[1], "-")) {
			shared = 1
		}
		return shared > 0 && len(in.args) >= shared && slices.Equal(in.args[:shared], known.args[:shared])
	}
	return !slices.Contains(in.args, "--version") && !slices.Contains(in.args, "--help")
}

// canonical reduces a command to an invocation, so that two ways to write the same run compare equal.
func canonical(set toolchains.Set, typed []string) invocation {
	words := set.Launchers().Unwrap(typed)
	runner, known := set.Runner(words[0])
	in := invocation{tool: runner.Names[0], interpreter: runner.Interpreter}
	if !known && len(words) == len(typed) && !isInstalledProgram(set, typed[0]) {
		// Two scripts of one name in different folders are different programs.
		in.tool = path.Clean(typed[0])
	}
	for i := 1; i < len(words); i++ {
		flag, value, joined := strings.Cut(words[i], "=")
		takesNext := !joined && i+1 < len(words)
		switch {
		case among(runner.Folder, flag) && in.dir == "" && (joined || takesNext):
			if in.dir = value; takesNext {
				in.dir, i = words[i+1], i+1
			}
		case among(runner.Valued, flag) && (joined || takesNext) &&
			(flag != "-count" || value != "0" && (joined || words[i+1] != "0")):
			if takesNext && (flag != "-j" || isNumber(words[i+1])) {
				i++
			}
		case isPlain(runner, words[i]):
		default:
			in.args = append(in.args, words[i])
		}
	}
	if runner.Task != nil {
		var task string
		task, in.args = runner.Task(in.args)
		in.tool = strings.TrimSpace(in.tool + " " + task)
	}
	return in
}

// isInstalledProgram reports whether a path leads into a folder where a toolchain installs programs.
func isInstalledProgram(set toolchains.Set, program string) bool {
	return strings.Contains(program, "/") && slices.ContainsFunc(set.Folders().Programs, func(folder string) bool {
		return strings.Contains(program, folder+"/")
	})
}

// isPlain reports whether a word is a flag that takes no value and does not change what the runner checks.
func isPlain(runner toolchains.Runner, word string) bool {
	if jobs, ok := strings.CutPrefix(word, "-j"); ok && isNumber(jobs) && among(runner.Valued, "-j") {
		return true
	}
	return slices.ContainsFunc(strings.Fields(runner.Plain), func(flag string) bool {
		start, open := strings.CutSuffix(flag, "*")
		return word == flag || open && strings.HasPrefix(word, start)
	})
}
