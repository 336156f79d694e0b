package dart

import (
	"context"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"proofmark/features/toolchains"
	"proofmark/features/toolchains/depfile"
	"proofmark/features/toolchains/shell"
	"proofmark/protocol"
)

// askLimit bounds the questions that are put to the SDK after one call.
const askLimit = 3 * time.Minute

// shim notes each call that tests or analyzes, and has the tests write a report.
// A run has one report of each kind, so one that the project asks for is left alone.
const shim = `if [ "$1 $2" = "run test" ]; then task=test; else task=$1; fi
case "$task: $* " in
test:*" --file-reporter"*) task=reports;;
test:*) grep -qs file_reporters dart_test.yaml && task=reports;;
analyze:*) ;;
*) task=;;
esac
[ "$task" != reports ] || { task=; true >"$saved$$.dart-reports"; } 2>/dev/null
[ -z "$task" ] || { printf '%s\0' "$PWD" "$real" "$@" >"$saved$$.dart-call"; } 2>/dev/null || task=
if [ "$task" = test ]; then
	if [ "$1" = run ]; then shift 2; set -- run test "--file-reporter=json:$saved$$.dart-call.json" "$@"
	else shift; set -- test "--file-reporter=json:$saved$$.dart-call.json" "$@"; fi
fi`

// observe asks the SDK, after the run, what each call of `dart test` compiled and what `dart analyze` analyzed.
func observe(_ context.Context, x *toolchains.Execution) (toolchains.Reader, error) {
	err := x.Shim("dart", "saved="+shell.Join(filepath.Join(x.Scratch, "call-"))+"\n"+shim)
	return func(ctx context.Context, ended toolchains.Ended) (r toolchains.Record) {
		r.Passive = true
		r.Unobservable = runtime.GOOS == "windows" || len(toolchains.FilesEndingIn(x.Scratch, ".dart-reports")) > 0
		for _, log := range toolchains.FilesEndingIn(x.Scratch, ".dart-call") {
			words := strings.Split(depfile.Text(log), "\x00")
			if len(words) < 4 {
				continue
			}
			call := toolchains.Call{Dir: words[0], Words: words[1 : len(words)-1]}
			dir, inside := x.Rel(call.Dir)
			if !inside {
				continue
			}
			r.Runners, r.Languages = []string{"dart"}, []string{languageName}
			settings := []string{"pubspec.yaml", "pubspec.lock", "pubspec_overrides.yaml"}
			ctx, cancel := context.WithTimeout(ctx, askLimit)
			if runsTests(call.Words) {
				addTests(ctx, &r, sdk{x.Check, call}, log+".json")
				settings = append(settings, "dart_test.yaml")
			} else if ended.Status == protocol.RunPassed {
				addAnalyzed(ctx, &r, sdk{x.Check, call})
			}
			cancel()
			for _, name := range settings {
				r.Opened = append(r.Opened, dir+"/"+name)
			}
		}
		return r
	}, err
}

func expect(_ *toolchains.Execution, words []string) toolchains.Expected {
	if name, _ := task(words[1:]); words[0] != "dart" || name != "test" && name != "analyze" {
		return toolchains.Expected{}
	}
	return toolchains.Expected{Runner: "dart"}
}

// sdk is the Dart SDK that served one call, whose first word is the path of its program.
type sdk struct {
	check protocol.Check
	toolchains.Call
}

// command prepares another command of that SDK's, in the call's folder and the check's environment.
func (s sdk) command(ctx context.Context, args ...string) (*exec.Cmd, error) {
	// The user did not run this command, so it is kept out of the SDK's usage reports.
	check := toolchains.WithEnv(s.check, "DASH__SUPPRESS_ANALYTICS", "true")
	check = toolchains.WithWords(check, slices.Concat(s.Words[:1], args)...)
	plain, err := toolchains.Command(s.Dir, check)
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, plain.Path, plain.Args[1:]...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = plain.Dir, plain.Env, time.Second
	return cmd, nil
}
