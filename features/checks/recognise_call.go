package checks

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"proofmark/features/toolchains/shell"
	"proofmark/features/workspace"
	"proofmark/protocol"
)

// call reads one simple command.
func (r *reader) call(call *syntax.CallExpr, at position) {
	r.substitutions(call.Assigns, at)
	env := r.assign(call.Assigns)
	words, literal := shell.Words(call.Args)
	if len(words) == 0 {
		r.refuse("the line also sets a variable")
		r.prepared = true
		return
	}
	words, env = r.peel(words, env)
	if shell.Program(words[0]) == "rtk" && len(words) > 1 {
		words, at = words[1:], at.losing("its output was rewritten by `rtk`")
	}
	if !r.shellItself(words, env, at) && !r.check(words, env, at) {
		r.bystander(words, at)
	}
	if !literal && !onlyStatus(call.Args) {
		r.refuse("part of it is known only when it runs")
	}
}

// substitutions follows the commands whose output a line keeps in a variable, as in `out=$(npm test)`.
func (r *reader) substitutions(assigns []*syntax.Assign, at position) {
	for _, assign := range assigns {
		syntax.Walk(assign, func(node syntax.Node) bool {
			inner, found := node.(*syntax.CmdSubst)
			if found {
				defer r.keep()()
				r.list(inner.Stmts, at.losing("its output was kept in a variable"))
			}
			return !found
		})
	}
}

// onlyStatus reports whether the only variable or substitution in the words is $?.
func onlyStatus(words []*syntax.Word) bool {
	only := true
	for _, word := range words {
		syntax.Walk(word, func(node syntax.Node) bool {
			switch node := node.(type) {
			case nil, *syntax.Word, *syntax.Lit, *syntax.DblQuoted:
			case *syntax.ParamExp:
				only = only && node.Short && node.Param != nil && node.Param.Value == "?"
			default:
				only = false
			}
			return only
		})
	}
	return only
}

// assign returns the line's variables with these added.
func (r *reader) assign(assigns []*syntax.Assign) map[string]string {
	env := map[string]string{}
	maps.Copy(env, r.env)
	for _, assign := range assigns {
		value, literal := shell.Words([]*syntax.Word{assign.Value})
		if !literal || assign.Name == nil || assign.Array != nil || assign.Index != nil || assign.Append {
			r.refuse("part of it is known only when it runs")
			r.prepared = true
			continue
		}
		env[assign.Name.Value] = value[0]
	}
	return env
}

// peel removes env, timeout and the like from the front of a command, and adds the variables that they set
// to env.
func (r *reader) peel(words []string, env map[string]string) ([]string, map[string]string) {
	for len(words) > 1 {
		switch program := shell.Program(words[0]); {
		case program == "env" && len(words) > 3 && words[1] == "-u":
			r.refuse("the line also unsets a variable")
			r.prepared, words = true, slices.Concat(words[:1], words[3:])
		case len(words) > 3 &&
			(program == "timeout" && among("-k -s", words[1]) || program == "nice" && words[1] == "-n"):
			words = slices.Concat(words[:1], words[3:])
		case program == "env" || program == "cross-env":
			for words = words[1:]; len(words) > 1 && strings.Contains(words[0], "="); words = words[1:] {
				name, value, _ := strings.Cut(words[0], "=")
				env[name] = value
			}
		case program == "timeout" && len(words) > 2 && !strings.HasPrefix(words[1], "-"):
			r.fallible++
			words = words[2:]
		case program == "time" || program == "nice" || program == "command":
			words = words[1:]
		default:
			return words, env
		}
	}
	return words, env
}

// shellItself handles a command that changes the shell's state or starts another shell. It reports false if
// the command is neither, or cannot be followed.
func (r *reader) shellItself(words []string, env map[string]string, at position) bool {
	args := words[1:]
	if r.windows && len(args) == 0 && activates(words[0]) {
		words, args = []string{"."}, words // PowerShell's script changes the shell that calls it.
	}
	switch words[0] {
	case "cd", "Set-Location":
		if len(args) != 1 || args[0] == "" || strings.ContainsAny(args[0], "~*?[{") || args[0][0] == '-' {
			r.dir = ""
			return true
		}
		from, to := r.dir, args[0]
		if r.windows {
			to = fromGitBash(to)
		}
		r.dir, r.oneShell = joinDir(from, to), r.oneShell || to != args[0] || words[0] != "cd"
		if r.oneShell && at.lost != "" && !workspace.SameFile(from, r.dir) {
			r.dir = "" // The other shell would have gone on where it was.
		}
		// A folder that no check is in may not exist, and then cd is what failed.
		if !slices.ContainsFunc(r.checks, func(check protocol.Check) bool { return r.isIn(r.dir, check) }) {
			r.fallible++
			if at.lost != "" {
				r.dir = ""
			}
		}
	case "set":
		for i := 0; i < len(args); i++ {
			flags, ok := strings.CutPrefix(args[i], "-")
			if strings.HasSuffix(flags, "o") && i+1 < len(args) && args[i+1] == "pipefail" {
				r.pipefail, flags, i = ok, flags[:len(flags)-1], i+1
			}
			if !ok || strings.Trim(flags, "eux") != "" {
				r.refuse("the line changes the shell's options")
			}
			r.errexit = r.errexit || strings.Contains(flags, "e")
		}
	case "unset", "eval":
		r.prepared = true
		return false
	case "source", ".":
		r.fallible++
		r.prepared = true
		return len(args) == 1 && activates(args[0])
	case "sh", "bash", "zsh", "/bin/sh", "/bin/bash", "/bin/zsh":
		if len(args) != 2 || args[0] != "-c" && args[0] != "-lc" {
			return false
		}
		stmts, ok := shell.Parse(args[1])
		defer r.keep()()
		r.env, r.pipefail, r.errexit = env, false, false
		r.list(stmts, at)
		return ok
	default:
		return false
	}
	return true
}

func joinDir(dir, to string) string {
	switch {
	case filepath.IsAbs(to):
		return filepath.Clean(to)
	case dir == "":
		return ""
	}
	return filepath.Join(dir, to)
}

// bystander handles a command that is not a check. The line still counts only if the command is known to
// change no file and nothing else that a check could see.
func (r *reader) bystander(words []string, at position) {
	program := shell.Program(words[0])
	switch program {
	case "echo", "printf", "true", ":", "pwd", "date":
		return
	case "ls", "sleep", "which":
		r.fallible++
		return
	case "tail", "head", "cat", "grep", "wc":
		if r.fallible++; at.piped {
			return
		}
	case "tee":
		r.fallible++
		if !slices.ContainsFunc(words[1:], func(word string) bool { return word != "-a" && !r.outside(word) }) {
			return
		}
	case "git":
		if r.fallible++; len(words) > 1 && words[1] == "status" {
			return
		}
	}
	r.refuse("the line also runs `" + plain(program) + "`; run the check by itself")
	if !onlyReads(words, at) {
		r.writes()
	}
}

// check compares a command with the checks. If it is one, or a part or a near miss of one, it notes that and
// reports true.
func (r *reader) check(words []string, env map[string]string, at position) bool {
	words, member := r.inMember(words)
	typed := canonical(r.set, words)
	dir := r.dir
	if member != "" {
		dir = member
	}
	if typed.dir != "" {
		dir = joinDir(dir, typed.dir)
	}
	var like, why string
	rank := 0
	for _, check := range r.checks {
		for _, known := range spellings(r.set, check) {
			if known.tool != typed.tool {
				continue
			}
			here := known.dir == "" && r.isIn(dir, check) ||
				known.dir != "" && known.dir == typed.dir && r.isIn(r.dir, check) || r.isAbove(dir, check)
			difference := typed.differsFrom(known)
			if difference == "" {
				difference = envDifference(env, known.env, check)
			}
			switch {
			case here && difference == "":
				r.count(check, at)
				r.attempt(check, typed, dir, protocol.Attempt{Whole: true}, at)
				return true
			case here && rank < 2 && typed.resembles(known):
				like, why, rank = check.ID, difference, 2
			case !here && rank < 1 && typed.resembles(known):
				like, why, rank = check.ID, "it did not run in the check's folder", 1
			}
		}
	}
	if check, sure := r.partOf(typed, words, dir); check != nil {
		r.attempt(*check, typed, dir, protocol.Attempt{Unsure: !sure}, at)
		if like == "" {
			r.refuse("the line also runs `" + plain(shell.Program(words[0])) + "`; run the check by itself")
			return true
		}
	}
	if like == "" {
		return false
	}
	if r.like == "" {
		r.like = like
	}
	r.refuse(why)
	return true
}

// inMember turns a command for one package of a workspace, as in `cargo test -p
// cart`, into the same command in that package's folder.
func (r *reader) inMember(words []string) (plain []string, dir string) {
	runner, _ := r.set.Runner(shell.Program(words[0]))
	flags := runner.Members[shell.Program(words[0])]
	for i, word := range words {
		flag, name, joined := strings.Cut(word, "=")
		end := i + 1
		if !among(flags, flag) || slices.Contains(words[:i], "--") {
			continue
		}
		if !joined && end < len(words) {
			name, end = words[end], end+1
		}
		named := slices.DeleteFunc(slices.Clone(r.checks), func(check protocol.Check) bool {
			folder := filepath.Join(r.root, check.Cwd)
			return check.Package == "" || check.Package != name && folder != joinDir(r.dir, name) ||
				!strings.HasPrefix(folder, r.dir+string(filepath.Separator)) ||
				!strings.HasPrefix(check.Command, shell.Program(words[0])+" ")
		})
		if r.dir != "" && len(named) > 0 && named[0].Cwd == named[len(named)-1].Cwd {
			return slices.Concat(words[:i], words[end:]), filepath.Join(r.root, named[0].Cwd)
		}
	}
	return words, ""
}

// count adds a check that the line runs in full, and refuses the line if the check's result cannot be seen.
func (r *reader) count(check protocol.Check, at position) {
	if r.like == "" {
		r.like = check.ID
	}
	r.hidden = r.hidden || at.lost != "" || at.filtered != ""
	switch {
	case at.lost != "":
		r.refuse(at.lost)
	case at.piped:
		r.refuse("its input came from a pipe")
	case at.filtered != "" && check.Kind == protocol.KindTest:
		r.refuse("test counts hidden by " + at.filtered)
	}
	r.fallible++
	if indexOf(r.found, check.ID) < 0 {
		r.found = append(r.found, check)
	}
}

// envDifference says how the variables that a line sets could change what a check does.
func envDifference(typed, inline map[string]string, check protocol.Check) string {
	want := map[string]string{}
	maps.Copy(want, check.Env)
	maps.Copy(want, inline)
	for _, name := range slices.Sorted(maps.Keys(want)) {
		if typed[name] != want[name] && !harmlessVariable(name) {
			return "it ran without the check's " + plain(name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(typed)) {
		if _, wanted := want[name]; !wanted && !harmlessVariable(name) {
			return "it ran with " + plain(name) + " set"
		}
	}
	return ""
}

func harmlessVariable(name string) bool {
	switch name {
	case "CI", "NO_COLOR", "FORCE_COLOR", "TERM", "COLUMNS", "CARGO_TERM_COLOR", "RUST_BACKTRACE",
		"PYTHONUNBUFFERED", "PYTHONDONTWRITEBYTECODE", "GOCACHE", "GOMAXPROCS", "GOTRACEBACK":
		return true
	}
	return false
}
