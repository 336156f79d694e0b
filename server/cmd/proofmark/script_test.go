package main

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"proofmark/protocol"
	"proofmark/server/e2e/rig"
)

// TestScripts runs testdata/scripts through the built binary, with real git
// and real checks. Beside testscript's own commands, a script has:
//
//	project go|sh [MODE]     make $WORK/shop a trusted repository, and enter it
//	sh LINE                  run a shell line, as a person would
//	prompt S [TEXT]          Claude Code's events for session S:
//	edit S FILE LINE           its edit tool changes FILE as the shell LINE does
//	shell S LINE               its shell runs LINE
//	finish S [MESSAGE]         it stops; `! finish` expects a send-back
//	hook S EVENT [JSON]        any other event
//	badge tree|S[:N] BADGE [PATTERN]   PATTERN is matched against the receipt as text
//	settle                   wait for the background, which `env PROOFMARK_BACKGROUND=` turns on
//	runs N                   the sh project's check has run N times
func TestScripts(t *testing.T) {
	rig.NeedsSh(t)
	demo := rig.Repo(t, "testdata", "demo")
	testscript.Run(t, testscript.Params{
		Dir: rig.Repo(t, "testdata", "scripts"),
		Setup: func(env *testscript.Env) error {
			home := filepath.Join(env.WorkDir, "home")
			env.Vars = append(env.Vars, rig.Env(t, home)...)
			return os.Mkdir(home, 0o755)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"project": func(ts *testscript.TestScript, _ bool, args []string) { project(ts, demo, args) },
			"sh": func(ts *testscript.TestScript, neg bool, args []string) {
				if err := ts.Exec("sh", "-c", args[0]); (err != nil) != neg {
					ts.Fatalf("%s: %v", args[0], err)
				}
			},
			"prompt": func(ts *testscript.TestScript, _ bool, args []string) {
				send(ts, args[0], "UserPromptSubmit", map[string]any{"prompt": strings.Join(args[1:], " ")})
			},
			"edit": editCommand, "shell": shellCommand, "finish": finishCommand, "hook": hookCommand,
			"badge": badgeCommand,
			"settle": func(ts *testscript.TestScript, _ bool, _ []string) {
				ts.Check(rig.AwaitBackground(ts.Getenv("PROOFMARK_HOME")))
			},
			"runs": func(ts *testscript.TestScript, _ bool, args []string) {
				log, _ := os.ReadFile(filepath.Join(ts.Getenv("WORK"), "runs"))
				if got := strconv.Itoa(strings.Count(string(log), "\n")); got != args[0] {
					ts.Fatalf("the check ran %s times", got)
				}
			},
		},
	})
}

// shCheck is a quick test suite that speaks TAP. It fails while lib.sh says "broken".
const shCheck = `echo run >>"$WORK/runs"
echo "1..1"
if grep -q broken lib.sh; then echo "not ok 1 - lib works"; exit 1; fi
echo "ok 1 - lib works"
`

func project(ts *testscript.TestScript, demo string, args []string) {
	dir := filepath.Join(ts.Getenv("WORK"), "shop")
	settings := map[string]any{}
	files := map[string]string{"README.md": "# Shop\n"}
	if args[0] == "go" {
		ts.Check(os.CopyFS(dir, os.DirFS(demo)))
	} else {
		files["lib.sh"], files["check.sh"] = "price=1\n", shCheck
		settings["checks"] = []any{map[string]any{"name": "suite", "kind": "test", "command": "sh check.sh"}}
	}
	if len(args) > 1 {
		settings["mode"] = args[1]
	}
	config, _ := json.Marshal(map[string]any{"verification": settings})
	files[".proofmark/config.json"] = string(config)
	ts.Check(os.MkdirAll(filepath.Join(dir, ".proofmark"), 0o755))
	for name, text := range files {
		ts.Check(os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	ts.Check(ts.Chdir(dir))
	ts.Check(ts.Exec("sh", "-c", "git init -qb main && git add -A && git commit -qm start && proofmark trust"))
}

func send(ts *testscript.TestScript, session, event string, fields map[string]any) string {
	payload := map[string]any{"session_id": session, "cwd": ts.MkAbs("."), "hook_event_name": event}
	maps.Copy(payload, fields)
	text, _ := json.Marshal(payload)
	ts.Setenv("PAYLOAD", string(text))
	ts.Check(ts.Exec("sh", "-c", `printf %s "$PAYLOAD" | proofmark hook claude`))
	return ts.ReadFile("stdout")
}

func editCommand(ts *testscript.TestScript, _ bool, args []string) {
	call := map[string]any{
		"tool_name": "Edit", "tool_use_id": rand.Text(), "tool_input": map[string]any{"file_path": ts.MkAbs(args[1])},
	}
	send(ts, args[0], "PreToolUse", call)
	ts.Check(ts.Exec("sh", "-c", args[2]))
	send(ts, args[0], "PostToolUse", call)
}

func shellCommand(ts *testscript.TestScript, _ bool, args []string) {
	call := map[string]any{
		"tool_name": "Bash", "tool_use_id": rand.Text(), "tool_input": map[string]any{"command": args[1]},
	}
	// File times come from a coarse clock: keep what was written before the call clear of it.
	time.Sleep(30 * time.Millisecond)
	send(ts, args[0], "PreToolUse", call)
	err := ts.Exec("bash", "-c", "exec 2>&1\n"+args[1])
	output := ts.ReadFile("stdout")
	if exit, failed := errors.AsType[*exec.ExitError](err); failed {
		call["error"] = fmt.Sprintf("Exit code %d\n%s", exit.ExitCode(), output)
		send(ts, args[0], "PostToolUseFailure", call)
	} else {
		ts.Check(err)
		call["tool_response"] = map[string]any{"stdout": output}
		send(ts, args[0], "PostToolUse", call)
	}
	time.Sleep(30 * time.Millisecond)
}

func finishCommand(ts *testscript.TestScript, neg bool, args []string) {
	answer := send(ts, args[0], "Stop",
		map[string]any{"last_assistant_message": strings.Join(args[1:], " "), "background_tasks": []any{}})
	if blocked := strings.Contains(answer, `"decision":"block"`); blocked != neg {
		ts.Fatalf("sent back: %v", blocked)
	}
}

func hookCommand(ts *testscript.TestScript, _ bool, args []string) {
	var fields map[string]any
	if len(args) > 2 {
		ts.Check(json.Unmarshal([]byte(args[2]), &fields))
	}
	send(ts, args[0], args[1], fields)
}

func badgeCommand(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(ts.Exec("proofmark", "status", "--json"))
	var status protocol.Status
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &status))
	var receipt protocol.Receipt
	if args[0] == "tree" {
		receipt = status.WorkingTree
	}
	for _, turn := range status.Turns {
		if receipt.Badge == "" &&
			(args[0] == turn.Session || args[0] == fmt.Sprintf("%s:%d", turn.Session, turn.Turn)) {
			receipt = turn
		}
	}
	var own []string
	for _, file := range receipt.Files {
		if file.Own {
			own = append(own, file.Path)
		}
	}
	text := fmt.Sprintf("%s | changed%v own%v flags%v notes%v", receipt.Reason, receipt.Changed, own, receipt.Flags,
		receipt.Notes)
	if string(receipt.Badge) != args[1] || len(args) > 2 && !regexp.MustCompile(args[2]).MatchString(text) {
		ts.Fatalf("%s is %q: %s", args[0], receipt.Badge, text)
	}
}
