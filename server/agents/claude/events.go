package claude

import (
	"fmt"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"proofmark/protocol"
	"proofmark/server/agents"
)

// maxBlocks is how many refusals of a stop in a row Claude Code honours.
const maxBlocks = 8

type payload struct {
	agents.Common
	AgentType   *string `json:"agent_type"`
	Error       string  `json:"error"`
	IsInterrupt bool    `json:"is_interrupt"`
	DurationMs  float64 `json:"duration_ms"`
	Background  []struct {
		Type    string `json:"type"`
		Status  string `json:"status"`
		Command string `json:"command"`
	} `json:"background_tasks"`
}

func kinds() map[string]protocol.EventKind {
	return map[string]protocol.EventKind{
		"SessionStart":       protocol.EventSessionStart,
		"UserPromptSubmit":   protocol.EventPrompt,
		"PreToolUse":         protocol.EventToolStart,
		"PostToolUse":        protocol.EventToolEnd,
		"PostToolUseFailure": protocol.EventToolEnd,
		"SubagentStart":      protocol.EventSubagentStart,
		"SubagentStop":       protocol.EventSubagentStop,
		"Stop":               protocol.EventStop,
		"StopFailure":        protocol.EventInterrupt, // the model's API failed, and no Stop follows
		"SessionEnd":         protocol.EventSessionEnd,

		"UserPromptExpansion": "", "PermissionRequest": "", "PostToolBatch": "", "PreCompact": "",
		"PostCompact": "", "Notification": "", "ConfigChange": "", "CwdChanged": "", "FileChanged": "",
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
	case protocol.EventPrompt:
		event.Continues = event.Continues || strings.HasPrefix(strings.TrimSpace(p.Prompt), "<task-notification>")
	case protocol.EventToolStart:
		p.describe(&event.Tool)
	case protocol.EventToolEnd:
		p.describe(&event.Tool)
		p.conclude(&event.Tool)
	case protocol.EventSubagentStop:
		// Compaction ends as a sub-agent without a type, which never started.
		if p.AgentType != nil && *p.AgentType == "" {
			return protocol.Event{}, agents.ErrIgnored
		}
	case protocol.EventStop:
		event.Background, event.MaxSendBacks = p.running(), maxBlocks
		event.Usage = func(since time.Time) protocol.Usage { return usage(p.Transcript, since) }
	}
	return event, nil
}

func (p payload) describe(call *protocol.ToolCall) {
	input := gjson.ParseBytes(p.Input)
	switch p.Tool {
	case "Edit", "MultiEdit", "Write", "NotebookEdit":
		call.Kind = protocol.ToolEdit
		call.Paths = agents.Absolute(p.Dir, input.Get("file_path").Str, input.Get("notebook_path").Str)
	case "Bash", "PowerShell":
		call.Kind = protocol.ToolShell
		call.Command = input.Get("command").Str
		call.Background = input.Get("run_in_background").Bool()
	case "Read", "Grep", "Glob", "LS", "LSP", "WebFetch", "WebSearch", "ToolSearch", "Skill", "AskUserQuestion",
		"TodoWrite", "TaskCreate", "TaskUpdate", "TaskGet", "TaskList", "EnterPlanMode", "ExitPlanMode",
		"Agent", "Task": // a sub-agent reports its own calls
		call.Kind = protocol.ToolRead
	}
}

// conclude reads how a call ended. No event has a field for a shell's exit
// code: it follows from which event fired, and from the text of the error.
func (p payload) conclude(call *protocol.ToolCall) {
	call.DurationMs = int64(p.DurationMs)
	if p.Event == "PostToolUseFailure" {
		call.Failed, call.Interrupted, call.Output = true, p.IsInterrupt, p.Error
		first, rest, _ := strings.Cut(p.Error, "\n")
		var code int
		if _, err := fmt.Sscanf(first, "Exit code %d", &code); err == nil && code != 0 && !p.IsInterrupt {
			call.ExitCode, call.Output = agents.Exited(code), rest
		}
		call.OutputCut = strings.Contains(call.Output, "characters truncated]")
		return
	}

	response := gjson.ParseBytes(p.Response)
	if call.Kind != protocol.ToolShell {
		call.Background = response.Get("isAsync").Bool() ||
			strings.HasPrefix(p.Tool, "mcp__") &&
				strings.Contains(response.Get("0.text").Str, "It was moved to the background as task")
		return
	}
	call.Background = call.Background || response.Get("backgroundTaskId").Str != ""
	call.Interrupted = response.Get("interrupted").Bool()
	call.Output = response.Str + response.Get("stdout").Str
	if stderr := response.Get("stderr").Str; stderr != "" {
		call.Output += "\n" + stderr
	}
	if path := response.Get("persistedOutputPath").Str; path != "" {
		call.OutputCut = true
		if whole, ok := agents.SavedOutput(path); ok {
			call.Output, call.OutputCut = whole, false
		}
	}
	// Some non-zero codes, such as grep's 1, are explained and not reported as failures.
	explained := response.Get("returnCodeInterpretation").Str != "" || response.Get("exitMeaning").Str != ""
	// Another client, or a later version, may report a failure through this event and in a shape of its own.
	familiar := response.Get("stdout").Type == gjson.String
	for _, field := range []string{"exitCode", "exit_code", "returnCode", "code"} {
		familiar = familiar && response.Get(field).Int() == 0
	}
	if familiar && !explained && !call.Background && !call.Interrupted {
		call.ExitCode = agents.Exited(0)
	}
}

// running lists the background work that ends by itself. Other kinds, such as
// monitors, would hold a turn open for good.
func (p payload) running() []protocol.Task {
	if p.Background == nil {
		return nil
	}
	tasks := []protocol.Task{}
	for _, task := range p.Background {
		if task.Status != "" && task.Status != "running" && task.Status != "pending" {
			continue
		}
		switch {
		case task.Type == "subagent", task.Type == "MCP task", task.Type == "workflow":
			tasks = append(tasks, protocol.Task{})
		case task.Type == "shell" && task.Command != "":
			tasks = append(tasks, protocol.Task{Command: task.Command})
		}
	}
	return tasks
}
