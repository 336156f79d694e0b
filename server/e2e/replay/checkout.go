package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"proofmark/protocol"
)

// patience is how long a turn may take to settle.
const patience = 15 * time.Minute

// checkout is the project being replayed. After its first error it does nothing more.
type checkout struct {
	dir, program string
	// state is a state folder of the replay's own.
	state string
	calls int
	err   error
}

func (c *checkout) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.Env = c.dir, append(os.Environ(), "PROOFMARK_HOME="+c.state)
	return cmd
}

func (c *checkout) run(input, name string, args ...string) string {
	if c.err != nil {
		return ""
	}
	var problem bytes.Buffer
	cmd := c.command(name, args...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &problem
	out, err := cmd.Output()
	if err != nil {
		c.err = fmt.Errorf("%s %s: %w\n%s%s", name, strings.Join(args, " "), err, out, &problem)
	}
	return strings.TrimSpace(string(out))
}

func (c *checkout) git(args ...string) string { return c.run("", "git", args...) }

func (c *checkout) proofmark(args ...string) string { return c.run("", c.program, args...) }

func (c *checkout) decode(text string, into any) {
	c.err = cmp.Or(c.err, json.Unmarshal([]byte(text), into))
}

func (c *checkout) reset(commit string) {
	c.git("checkout", "--quiet", "--force", commit)
	c.git("clean", "-qfd")
}

// runEachProvingCheck does what a person's first Verify does, after which the background may run those checks.
func (c *checkout) runEachProvingCheck() {
	var checks []protocol.Check
	c.decode(c.proofmark("checks", "list", "--json"), &checks)
	args := []string{"verify"}
	for _, check := range checks {
		if slices.Contains([]protocol.Kind{protocol.KindTest, protocol.KindTypecheck, protocol.KindBuild}, check.Kind) {
			args = append(args, check.ID)
		}
	}
	_ = c.command(c.program, args...).Run() // A check that fails has been run all the same.
}

// hook sends one of Claude Code's events, and returns the answer.
func (c *checkout) hook(session, event string, fields map[string]any) string {
	dir, _ := filepath.Abs(c.dir)
	payload := map[string]any{"session_id": session, "cwd": dir, "hook_event_name": event, "background_tasks": []any{}}
	maps.Copy(payload, fields)
	input, _ := json.Marshal(payload)
	return c.run(string(input), c.program, "hook", "claude")
}

// shell runs a line, which must succeed, between the events of the agent's shell tool.
func (c *checkout) shell(session, line string) {
	c.calls++
	call := map[string]any{
		"tool_name": "Bash", "tool_use_id": fmt.Sprint("call-", c.calls), "tool_input": map[string]any{"command": line},
	}
	c.hook(session, "PreToolUse", call)
	call["tool_response"] = map[string]any{"stdout": c.run("", "sh", "-c", line), "stderr": "", "interrupted": false}
	c.hook(session, "PostToolUse", call)
}

// stop ends the agent's answer with a claim of success, and reports whether it was sent back.
func (c *checkout) stop(session string) bool {
	answer := c.hook(session, "Stop", map[string]any{"last_assistant_message": "Done. The tests pass."})
	return strings.Contains(answer, `"block"`)
}

// settled returns a session's receipt once the background has done with it.
func (c *checkout) settled(session string) protocol.Receipt {
	for start := time.Now(); c.err == nil && time.Since(start) < patience; time.Sleep(time.Second) {
		var status struct{ Turns []protocol.Receipt }
		c.decode(c.proofmark("status", "--json"), &status)
		for _, turn := range status.Turns {
			if turn.Session == session && !turn.Settling {
				return turn
			}
		}
	}
	c.err = cmp.Or(c.err, fmt.Errorf("the turn of %s did not settle in %s", session, patience))
	return protocol.Receipt{}
}
