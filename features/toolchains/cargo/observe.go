package cargo

import (
	"cmp"
	"context"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"proofmark/features/toolchains"
	"proofmark/features/toolchains/depfile"
	"proofmark/features/toolchains/discover"
	"proofmark/features/toolchains/output"
	"proofmark/features/toolchains/shell"
	"proofmark/protocol"
)

// shim is the shell script that stands in for `cargo` during a run. It runs the real command, and then
// repeats it with --message-format=json to learn which artifacts it used. All are up to date by then, so
// nothing is built again. The script makes this query itself, because the answer depends on its caller's
// environment. It drops --quiet from a test run, which would hide the tests' names.
const shim = `task=
for arg; do case $arg in -*|+*) ;; *) task=$arg; break;; esac; done
case $task in test|t|build|b|check|c) ;; *) exec "$real" "$@";; esac
for arg; do
	shift
	case $task:$arg in test:-q|test:--quiet|t:-q|t:--quiet) ;; *) set -- "$@" "$arg";; esac
done
"$real" "$@"
status=$? skip=
for arg; do
	shift
	case $skip:$arg in
	all:*) ;;
	one:*) skip=;;
	:--) skip=all;;
	:--message-format) skip=one;;
	:--message-format=*|:--no-run) ;;
	:--doc) set -- "$@" --lib;;
	*) set -- "$@" "$arg";;
	esac
done
case $task in test|t) set -- "$@" --no-run;; esac
# After a failure the query could start the build again.
[ $status != 0 ] || { "$real" "$@" --message-format=json >"$saved$$.cargo" </dev/null; } 2>/dev/null
exit $status`

// observe puts the shim on the run's PATH, and returns the function that reads what the shim saved.
func observe(_ context.Context, x *toolchains.Execution) (toolchains.Reader, error) {
	err := x.Shim("cargo", "saved="+shell.Join(filepath.Join(x.Scratch, "artifacts-"))+"\n"+shim)
	return func(ctx context.Context, ended toolchains.Ended) toolchains.Record {
		var answers []string
		for _, file := range toolchains.FilesEndingIn(x.Scratch, ".cargo") {
			answers = append(answers, depfile.Text(file))
		}
		words := toolchains.SoleCommand(x.Check, "cargo")
		if len(answers) == 0 && builds(words) && ended.Status == protocol.RunPassed {
			answers = append(answers, ask(ctx, x, words))
		}
		return record(x, answers, ended)
	}, err
}

func expect(_ *toolchains.Execution, words []string) toolchains.Expected {
	if !builds(words) {
		return toolchains.Expected{}
	}
	return toolchains.Expected{Runner: "cargo", Fix: "start it as `cargo`, from the PATH, on this workspace"}
}

// builds reports whether a command is `cargo test`, `cargo build` or `cargo check`, the ones that are
// observed.
func builds(words []string) bool {
	return len(words) > 0 && shell.Program(words[0]) == "cargo" &&
		slices.Contains([]string{"test", "t", "build", "b", "check", "c"}, task(words))
}

// task returns the subcommand of a Cargo command, past any flags and +toolchain.
func task(words []string) string {
	for _, word := range words[1:] {
		if !strings.HasPrefix(word, "-") && !strings.HasPrefix(word, "+") {
			return word
		}
	}
	return ""
}

// ask runs the shim's query where the shim was not used: on Windows, or for a Cargo named by its path.
func ask(ctx context.Context, x *toolchains.Execution, words []string) string {
	if i := slices.Index(words, "--"); i >= 0 {
		words = words[:i]
	}
	if strings.HasPrefix(task(words), "t") && !slices.Contains(words, "--no-run") {
		words = append(words, "--no-run")
	}
	query := toolchains.WithWords(x.Check, append(words, "--message-format=json")...)
	plain, err := toolchains.Command(x.Abs(x.Check.Cwd), query)
	if err != nil {
		return ""
	}
	cmd := exec.CommandContext(ctx, plain.Path, plain.Args[1:]...)
	cmd.Dir, cmd.Env = plain.Dir, plain.Env
	answer, _ := cmd.Output() // If it fails, record finds the answer incomplete and says so.
	return string(answer)
}

// record lists the files that a run compiled and tested. Each answer is the JSON output of one query to
// Cargo.
func record(x *toolchains.Execution, answers []string, ended toolchains.Ended) (r toolchains.Record) {
	var units []unit
	for _, answer := range answers {
		own, whole := readUnits(x, answer)
		if units = append(units, own...); !whole && len(own) > 0 {
			r.Missing = "Cargo's list of what it built is not whole: run `cargo clean`, then the check again"
		}
	}
	addTests(&r, units, ended.Results)
	if len(units) == 0 {
		return r
	}
	r.Runners, r.Languages = []string{"cargo"}, []string{"rust"}
	manifests := map[string]bool{}
	for _, u := range units {
		r.Loaded, r.Opened, manifests[u.Manifest] = append(r.Loaded, u.inputs...), append(r.Opened, u.watched...), true
	}
	for manifest := range manifests {
		rel, _ := x.Rel(filepath.Dir(manifest))
		for _, dir := range (toolchains.Place{Cwd: rel}).Folders() {
			r.Opened = append(r.Opened, dir+"/Cargo.toml", dir+"/Cargo.lock")
		}
	}
	for _, dir := range (toolchains.Place{Cwd: x.Check.Cwd}).Folders() {
		r.Opened = append(r.Opened,
			dir+"/.cargo/config.toml", dir+"/.cargo/config", dir+"/rust-toolchain.toml", dir+"/rust-toolchain")
	}
	return r
}

// addTests adds each test that the output names to the record, with its file. It also notes a test program
// that started and never printed its totals.
func addTests(r *toolchains.Record, units []unit, results []output.Result) {
	programs, unfinished, named := map[string]unit{}, map[string]bool{}, map[string]bool{}
	for _, u := range units {
		programs[filepath.Base(u.Executable)] = u
	}
	for _, result := range results {
		program, own := strings.CutPrefix(result.Suite, suitePrefix)
		u, known := programs[program]
		switch {
		case !own:
		case result.Name == "":
			unfinished[program] = known && result.Status != protocol.TestPassed
		default:
			test := protocol.TestResult{Name: result.Name, Status: result.Status}
			if named[program] = true; known {
				test.Path = u.fileOf(result.Name)
			}
			if r.Results = append(r.Results, test); known && result.Status != protocol.TestSkipped {
				r.Tested = append(r.Tested, test.Path)
			}
		}
	}
	for _, u := range units {
		program := filepath.Base(u.Executable)
		// A file in tests/ is a program of its own even if it is only a module of the others.
		isModule := func(other unit) bool {
			return other.Target.Root != u.Target.Root && slices.Contains(other.inputs, u.Target.Root)
		}
		if _, ran := unfinished[program]; ran && !named[program] && slices.Contains(u.Target.Kind, "test") &&
			!slices.ContainsFunc(units, isModule) && !assertsAsItCompiles(u.Target.Root) {
			r.Idle = append(r.Idle, u.Target.Root)
		}
		if unfinished[program] {
			r.Missing = cmp.Or(r.Missing,
				"the tests of "+u.Target.Name+" ended early: look for an exit call in the code under test")
		}
	}
}

// only picks tests by name. A whole file can be picked only where it is a test program of its own.
func only(_ shell.Launchers, check protocol.Check, tests []protocol.TestResult) (protocol.Check, bool) {
	words := toolchains.SoleCommand(check, "cargo")
	if words == nil || task(words) != "test" || len(tests) == 0 || slices.Contains(words, "--") {
		return check, false
	}
	if !slices.Contains(words, "--no-fail-fast") {
		words = append(words, "--no-fail-fast")
	}
	var names, programs []string
	for _, test := range tests {
		program, rust := strings.CutSuffix(filepath.Base(test.Path), ".rs")
		if rust && filepath.Base(filepath.Dir(test.Path)) == "tests" {
			programs = append(programs, "--test", program)
		}
		// A doc test's name has spaces, at which rustdoc would split it.
		if test.Name != "" && !strings.Contains(test.Name, " ") && test.Name[0] != '-' {
			names = append(names, test.Name)
		}
	}
	if len(names) == len(tests) {
		return toolchains.WithWords(check, slices.Concat(words, []string{"--", "--exact"}, names)...), true
	}
	return toolchains.WithWords(check, append(words, programs...)...), len(programs) == 2*len(tests)
}

// assertsAsItCompiles reports whether a file holds assertions that the compiler evaluates, and so needs no test.
func assertsAsItCompiles(file string) bool {
	return discover.ContainsAny(depfile.Text(file), "const _:", "static_assertions::")
}
