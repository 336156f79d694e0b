package codex

import (
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"proofmark/protocol"
	"proofmark/server/agents"
)

type payload struct {
	agents.Common
	AgentType string `json:"agent_type"`
	Remote    bool   `json:"tool_target_is_remote"`
}

func kinds() map[string]protocol.EventKind {
	return map[string]protocol.EventKind{
		"SessionStart":     protocol.EventSessionStart,
		"UserPromptSubmit": protocol.EventPrompt,
		"PreToolUse":       protocol.EventToolStart,
		"PostToolUse":      protocol.EventToolEnd,
		"SubagentStart":    protocol.EventSubagentStart,
		"SubagentStop":     protocol.EventSubagentStop,
		"Stop":             protocol.EventStop,
		"Interrupt":        protocol.EventInterrupt,
		"SessionEnd":       protocol.EventSessionEnd,

		"PermissionRequest": "", "PreCompact": "", "PostCompact": "",
	}
}

func read(data []byte) (protocol.Event, error) {
	var p payload
	if err := agents.Decode(data, &p); err != nil {
		return protocol.Event{}, err
	}
	event, err := p.Start(name, kinds())
	if err != nil {
		return protocol.Event{}, err
	}
	switch event.Kind {
	case protocol.EventToolStart:
		p.describe(&event.Tool)
		// A sub-agent has all its parent's tools, and its parent's sandbox in place of its own.
		if p.AgentType == agents.Verifier && event.Tool.Kind == protocol.ToolEdit {
			return event, agents.ErrVerifierEdit
		}
	case protocol.EventToolEnd:
		p.describe(&event.Tool)
		if event.Tool.Kind == protocol.ToolShell {
			p.conclude(&event.Tool)
		}
	case protocol.EventStop:
		event.Usage = func(since time.Time) protocol.Usage { return usage(p.Transcript, since) }
	}
	return event, nil
}

func (p payload) describe(call *protocol.ToolCall) {
	command := gjson.GetBytes(p.Input, "command").Str
	switch {
	case p.Remote: // it acts on another machine's files
		call.Kind = protocol.ToolRead
	case p.Tool == "apply_patch":
		call.Kind, call.Paths = protocol.ToolEdit, agents.Absolute(p.Dir, agents.Patched(command)...)
	case p.Tool == "Bash":
		call.Kind, call.Command = protocol.ToolShell, command
	case strings.HasPrefix(p.Tool, "collaboration"), // a sub-agent reports its own calls
		p.Tool == "update_plan", p.Tool == "view_image", p.Tool == "request_user_input":
		call.Kind = protocol.ToolRead
	}
}

// conclude reads how a command ended. The payload looks the same for success
// and failure, and holds only the last chunk of a long command's output, so
// both come from the transcript.
func (p payload) conclude(call *protocol.ToolCall) {
	run, found := finished(p.Transcript, p.ToolID)
	if !found {
		call.Output, call.OutputCut = gjson.ParseBytes(p.Response).Str, true
		call.ExitCode = func() (int, bool) { return awaitExit(p.Transcript, p.ToolID) }
		return
	}
	call.ExitCode, call.Failed = agents.Exited(run.exitCode), run.exitCode != 0
	call.Output, call.DurationMs = run.output, run.duration.Milliseconds()
	call.OutputCut = strings.Contains(run.output, "... command output truncated")
}
