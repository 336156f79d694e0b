package rig

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"proofmark/features/journal"
	"proofmark/protocol"
)

// BackgroundOn undoes what Env does to keep tests from racing with the background.
const BackgroundOn = "PROOFMARK_BACKGROUND="

// AwaitBackground waits until no workspace with its state under proofmarkHome has a background process at work.
func AwaitBackground(proofmarkHome string) error {
	states, err := filepath.Glob(filepath.Join(proofmarkHome, "state", "workspaces", "*"))
	deadline := time.Now().Add(2 * time.Minute)
	for _, state := range states {
		for journal.Open(state).Background().Alive() {
			if time.Now().After(deadline) {
				return fmt.Errorf("the background of %s never ended", state)
			}
			time.Sleep(journal.BackgroundPoll)
		}
	}
	return err
}

// WithBackground lets the project's stops start the background. The test ends after it.
func (p *Project) WithBackground() *Project {
	p.Env = append(p.Env, BackgroundOn)
	p.T.Cleanup(p.AwaitBackground)
	return p
}

// AwaitBackground waits until the background has ended.
func (p *Project) AwaitBackground() {
	p.T.Helper()
	if err := AwaitBackground(filepath.Join(p.Home, "proofmark")); err != nil {
		p.T.Fatal(err)
	}
}

// Settled returns the latest turn, once the background has ended.
func (p *Project) Settled() protocol.Receipt {
	p.T.Helper()
	p.AwaitBackground()
	return p.Status().Turns[0]
}

// Shell runs a line as the agent's shell tool would, between its two events.
func (p *Project) Shell(session, line string) {
	p.T.Helper()
	call := map[string]any{
		"tool_name": "Bash", "tool_use_id": rand.Text(), "tool_input": map[string]any{"command": line},
	}
	p.Hook(session, "PreToolUse", call)
	out, err := p.Command("bash", "-c", line).CombinedOutput()
	if exit, failed := errors.AsType[*exec.ExitError](err); failed {
		call["error"] = fmt.Sprintf("Exit code %d\n%s", exit.ExitCode(), out)
		p.Hook(session, "PostToolUseFailure", call)
		return
	} else if err != nil {
		p.T.Fatal(err)
	}
	call["tool_response"] = map[string]any{"stdout": strings.TrimSpace(string(out))}
	p.Hook(session, "PostToolUse", call)
}
