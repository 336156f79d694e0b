package opencode

import (
	"path/filepath"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"proofmark/protocol"
	"proofmark/server/agents"
)

type payload struct {
	agents.Common
	Parent string         `json:"parent_id"`
	Failed bool           `json:"failed"`
	Usage  protocol.Usage `json:"usage"`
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
	}
}

func read(data []byte) (protocol.Event, error) {
	var p payload
	if err := agents.Decode(data, &p); err != nil {
		return protocol.Event{}, err
	}
	if p.Parent != "" {
		p.Subagent = p.Session
	}
	event, err := p.Start(name, kinds())
	if err != nil {
		return protocol.Event{}, err
	}
	switch event.Parent = p.Parent; event.Kind {
	case protocol.EventPrompt:
		event.Continues = event.Continues || agents.IsFollowUp(p.Prompt)
	case protocol.EventToolStart, protocol.EventToolEnd:
		p.describe(&event)
	case protocol.EventStop:
		event.Usage = func(time.Time) protocol.Usage { return p.Usage }
	}
	return event, nil
}

func (p payload) describe(event *protocol.Event) {
	call, input, result := &event.Tool, gjson.ParseBytes(p.Input), gjson.ParseBytes(p.Response)
	call.Failed = p.Failed
	switch p.Tool {
	case "write", "edit", "multiedit", "patch", "apply_patch":
		call.Paths = agents.Absolute(p.Dir,
			append(agents.Patched(input.Get("patchText").Str), input.Get("filePath").Str)...)
		if len(call.Paths) > 0 { // otherwise it owns what changes while it runs
			call.Kind = protocol.ToolEdit
		}
	case "bash":
		if dir := input.Get("workdir").Str; filepath.IsAbs(dir) {
			event.Dir = dir
		} else {
			event.Dir = filepath.Join(p.Dir, dir)
		}
		call.Kind, call.Command = protocol.ToolShell, input.Get("command").Str
		call.Output, call.OutputCut = result.Get("output").Str, result.Get("truncated").Bool()
		if whole, ok := agents.SavedOutput(result.Get("outputPath").Str); ok {
			call.Output, call.OutputCut = whole, false
		}
		// It is null after a timeout or an interrupt.
		if code := result.Get("exit"); code.Type == gjson.Number && !p.Failed {
			call.ExitCode, call.Failed = agents.Exited(int(code.Int())), code.Int() != 0
		}
	case "read", "grep", "glob", "list", "lsp", "webfetch", "websearch", "todowrite", "skill", "question",
		"task": // a sub-agent reports its own calls
		call.Kind = protocol.ToolRead
	default:
		if strings.HasPrefix(p.Tool, toolName("")) {
			call.Kind = protocol.ToolProofmark
		}
	}
}

func toolName(tool string) string { return agents.Server + "_" + tool }

func answer(_ protocol.EventKind, words agents.Messages) any {
	if words.SendBack != "" {
		words.SendBack = agents.FollowUp(words.SendBack)
	}
	return struct {
		Brief    string `json:"brief,omitempty"`
		SendBack string `json:"sendBack,omitempty"`
		ForUser  string `json:"forUser,omitempty"`
	}{words.Brief, words.SendBack, words.ForUser}
}
