package checks

import (
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"proofmark/features/language"
	"proofmark/features/toolchains"
	"proofmark/features/toolchains/shell"
	"proofmark/features/workspace"
	"proofmark/protocol"
)

// ShellCall says which checks one of the agent's shell lines runs, and whether that counts as evidence.
type ShellCall struct {
	// Checks are those that have run in full and passed, if the line exits 0.
	Checks []protocol.Check
	// OnlyIfPassed is set when a failing exit status could come from any of several commands. The line is
	// then recorded only if it exits 0.
	OnlyIfPassed bool
	// Note says why a line that is like a check does not count as one.
	Note string
	// Attempts are the checks that the line runs, whole or in part, whether or not it counts.
	Attempts []protocol.AttemptedCheck
}

// Recognise says whether a shell line, started in dir, counts as a run of some
// checks. root and dir are absolute. An ordinary line gives the zero ShellCall.
func Recognise(set toolchains.Set, checks []protocol.Check, root, dir, line string) ShellCall {
	return recognise(set, checks, root, dir, line, runtime.GOOS == "windows")
}

func recognise(set toolchains.Set, checks []protocol.Check, root, dir, line string, windows bool) ShellCall {
	r := &reader{set: set, languages: set.Languages(), root: root, dir: dir, windows: windows}
	if r.checks = r.candidates(checks, line); len(r.checks) == 0 {
		return ShellCall{}
	}
	checks = r.checks
	// A line that is exactly a check's command counts, even if it has pipes or several commands.
	for _, check := range checks {
		if strings.TrimSpace(line) == strings.TrimSpace(check.Command) && len(check.Env) == 0 && r.isIn(dir, check) {
			whole := protocol.AttemptedCheck{Check: check, Attempt: protocol.Attempt{Whole: true}, Plain: true}
			return ShellCall{Checks: []protocol.Check{check}, Attempts: []protocol.AttemptedCheck{whole}}
		}
	}
	if windows && fromPowerShell(line) != line {
		line, r.oneShell = fromPowerShell(line), true
	}
	stmts, ok := shell.Parse(line)
	if !ok {
		return ShellCall{}
	}
	r.list(stmts, position{})
	return r.conclude()
}

// candidates keeps the checks whose program the line names. For most lines there is none, which saves
// parsing them.
func (r *reader) candidates(checks []protocol.Check, line string) []protocol.Check {
	if len(line) > shell.MaxLine {
		return nil
	}
	named := map[string]bool{}
	for _, program := range programs(r.set, line) {
		named[program] = true
	}
	mentions := func(text string) bool {
		return slices.ContainsFunc(programs(r.set, text), func(program string) bool { return named[program] })
	}
	testTask := slices.ContainsFunc(strings.Fields(line), r.namesTests)
	var kept []protocol.Check
	for _, check := range checks {
		if check.Kind != protocol.KindScenario &&
			(testTask && check.Kind == protocol.KindTest || mentions(check.Command) || mentions(check.Script)) {
			kept = append(kept, check)
		}
	}
	return kept
}

// programs returns every word of a line that could be a program, each by its runner's main name.
func programs(set toolchains.Set, line string) []string {
	words := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \t\r\n;&|()<>'\"`", r) })
	words = slices.DeleteFunc(words, func(word string) bool { return word[0] == '-' || word == "./..." })
	for i, word := range words {
		words[i] = set.Family(shell.Program(word))
	}
	return words
}

// reader walks a parsed shell line without running it. It tracks the shell's folder, variables and options,
// and collects the checks that the line runs.
type reader struct {
	set       toolchains.Set
	languages language.Set
	checks    []protocol.Check
	root      string
	// dir is the shell's folder, or "" once that is not known.
	dir               string
	env               map[string]string
	pipefail, errexit bool
	// oneShell says that the line is valid in only one of Git Bash and PowerShell. It is not known which of
	// them ran it.
	windows, oneShell bool

	// found lists the checks that the line runs in full.
	found []protocol.Check
	// fallible counts the commands that could give the line a failing status.
	fallible int
	// like is the first check that the line resembles.
	like string
	// obstacle is the first reason that the line cannot count.
	obstacle string

	attempts []protocol.AttemptedCheck
	// wrote says that a command so far may have changed files. prepared says that one may have changed
	// variables in a way that env does not show, as `source` does.
	wrote, prepared bool
	// hidden says that the status or the output of some check in the line cannot be seen.
	hidden bool
}

// position describes a command's place in the line: whether it is sure to start, and whether its exit status
// and output can be seen.
type position struct {
	// lost says why the line can succeed although the command fails. It is empty if it cannot.
	lost string
	// filtered says what keeps its output from being seen.
	filtered string
	// piped is set when its input is another command's output.
	piped bool
	// optional is set when it may never be started.
	optional bool
	// guarded is set when it starts only if an earlier program succeeds.
	guarded bool
}

// losing returns the position with a reason why the exit status is lost, unless it has one already.
func (p position) losing(why string) position {
	if p.lost == "" {
		p.lost = why
	}
	return p
}

// refuse notes that the line cannot count as a run. Only the first reason is kept.
func (r *reader) refuse(why string) {
	if r.obstacle == "" {
		r.obstacle = why
	}
}

// conclude returns the result, once the whole line has been read.
func (r *reader) conclude() ShellCall {
	tests := 0
	for _, check := range r.found {
		if check.Kind == protocol.KindTest {
			tests++
		}
	}
	if tests > 1 {
		r.refuse("the counts of several test runs in one line cannot be told apart")
	}
	switch {
	case r.like == "":
		return ShellCall{Attempts: r.attempts}
	case r.obstacle != "":
		for i := range r.attempts {
			r.attempts[i].Mixed = r.attempts[i].Whole && !r.hidden
		}
		return ShellCall{Note: "a shell run like " + r.like + " was not counted: " + r.obstacle, Attempts: r.attempts}
	}
	return ShellCall{Checks: r.found, OnlyIfPassed: r.fallible > 1 || r.oneShell, Attempts: r.attempts}
}

func (r *reader) list(stmts []*syntax.Stmt, at position) {
	for i, stmt := range stmts {
		// `set -e` does not stop at a failure on the left of &&, nor inside a condition.
		chain, isChain := stmt.Cmd.(*syntax.BinaryCmd)
		if stops := r.errexit && (!isChain || chain.Op != syntax.AndStmt); i == len(stmts)-1 || stops {
			r.statement(stmt, at)
		} else {
			r.statement(stmt, at.losing("exit status hidden by `; "+firstWord(stmts[i+1])+"`"))
		}
	}
}

func (r *reader) statement(stmt *syntax.Stmt, at position) {
	if stmt.Background || stmt.Coprocess || stmt.Disown {
		at = at.losing("it ran in the background")
		defer r.keep()()
	}
	if stmt.Negated {
		at = at.losing("exit status reversed by `!`")
		r.refuse(at.lost)
	}
	for _, redirect := range stmt.Redirs {
		at = r.redirect(redirect, at)
	}
	switch cmd := stmt.Cmd.(type) {
	case *syntax.CallExpr:
		r.call(cmd, at)
	case *syntax.BinaryCmd:
		r.binary(cmd, at)
	case *syntax.Subshell:
		defer r.keep()()
		r.errexit = false
		r.list(cmd.Stmts, at)
	case *syntax.TimeClause:
		if cmd.Stmt != nil {
			r.statement(cmd.Stmt, at)
		}
	case *syntax.DeclClause:
		r.env = r.assign(cmd.Args)
	case *syntax.Block:
		defer func(errexit bool) { r.errexit = errexit }(r.errexit)
		r.errexit = false
		r.list(cmd.Stmts, at)
	default:
		r.refuse("it is part of a script whose outcome cannot be followed")
		at.optional = true
		syntax.Walk(stmt, func(node syntax.Node) bool {
			if call, ok := node.(*syntax.CallExpr); ok {
				r.call(call, at)
			}
			return true
		})
	}
}

// keep saves the shell's state before a subshell, and returns a function that restores it.
func (r *reader) keep() (restore func()) {
	dir, env, pipefail, errexit := r.dir, r.env, r.pipefail, r.errexit
	return func() { r.dir, r.env, r.pipefail, r.errexit = dir, env, pipefail, errexit }
}

func (r *reader) binary(cmd *syntax.BinaryCmd, at position) {
	switch cmd.Op {
	case syntax.AndStmt:
		before := r.fallible
		r.statement(cmd.X, at)
		dir, pipefail, errexit := r.dir, r.pipefail, r.errexit
		certain := r.fallible == before
		at.guarded = at.guarded || !certain || firstWord(cmd.X) != "cd"
		r.statement(cmd.Y, at)
		// Where the line goes on after a failure, the right side may not have run.
		if at.lost != "" && !certain && (r.dir != dir || r.pipefail != pipefail || r.errexit != errexit) {
			r.refuse("its folder or options depend on an earlier command")
		}
	case syntax.OrStmt:
		at = at.losing("exit status hidden by `|| " + firstWord(cmd.Y) + "`")
		r.statement(cmd.X, at)
		at.optional = true
		r.statement(cmd.Y, at)
		r.refuse(at.lost)
	default:
		reader, left := firstWord(cmd.Y), at
		if !r.pipefail {
			left = left.losing("exit status hidden by `| " + reader + "`")
		}
		if !slices.Contains([]string{"tail", "tee", "cat"}, reader) {
			left.filtered = "`| " + reader + "`"
		}
		restore := r.keep()
		r.statement(cmd.X, left)
		restore()
		at.piped = true
		r.statement(cmd.Y, at)
		restore()
	}
}

func (r *reader) redirect(redirect *syntax.Redirect, at position) position {
	words, literal := shell.Words([]*syntax.Word{redirect.Word})
	target := words[0]
	switch {
	case !literal || redirect.Hdoc != nil:
		r.refuse("it is redirected in a way that cannot be followed")
		r.writes()
	case redirect.Op == syntax.DplOut && (target == "1" || target == "2"),
		redirect.Op == syntax.RdrIn && target == "/dev/null":
	case r.outside(target) && redirect.Op != syntax.RdrIn:
		at.filtered = "a redirection"
	default:
		r.refuse("it is redirected to or from a file of the workspace")
		r.writes()
	}
	return at
}

// outside reports whether a file is /dev/null or is known to lie outside the workspace.
func (r *reader) outside(file string) bool {
	if file == "/dev/null" {
		return true
	}
	rel, err := filepath.Rel(r.root, file)
	return filepath.IsAbs(file) && (err != nil || !filepath.IsLocal(rel))
}

// isIn reports whether dir is the check's folder, by whatever path it was reached.
func (r *reader) isIn(dir string, check protocol.Check) bool {
	want := filepath.Join(r.root, filepath.FromSlash(check.Cwd))
	if dir == "" || filepath.Clean(dir) == want {
		return dir != ""
	}
	return workspace.SameFile(dir, want)
}

// firstWord names a statement in a note. It gives only a plain program name,
// so that no secret or markup from the line is repeated.
func firstWord(stmt *syntax.Stmt) string {
	switch cmd := stmt.Cmd.(type) {
	case *syntax.BinaryCmd:
		return firstWord(cmd.X)
	case *syntax.CallExpr:
		if words, _ := shell.Words(cmd.Args); len(words) > 0 {
			return plain(shell.Program(words[0]))
		}
	}
	return "…"
}

// plain returns a word if it is short and needs no quoting, and "…" otherwise. Only such a word is safe to
// repeat in a note.
func plain(word string) string {
	if len(word) > 40 || shell.Join(word) != word || strings.ContainsFunc(word, func(r rune) bool { return r > 0x7e }) {
		return "…"
	}
	return word
}
