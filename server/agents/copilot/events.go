package copilot

import (
	"cmp"
	"encoding/json"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"proofmark/protocol"
	"proofmark/server/agents"
)

// maxBlocks is how many refusals of a stop in a row the command line honours.
const maxBlocks = 8

type payload struct {
	agents.Common
	// Older versions of VS Code, and the command line's SubagentStart, spell these so.
	CamelEvent   string `json:"hookEventName"`
	CamelSession string `json:"sessionId"`
	AgentName    string `json:"agentName"`

	Timestamp json.RawMessage `json:"timestamp"`
	Parent    string          `json:"parent_agent_id"`
	Result    json.RawMessage `json:"tool_result"`
	Error     json.RawMessage `json:"error"`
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
		"SessionEnd":         protocol.EventSessionEnd,

		"PreCompact": "", "ErrorOccurred": "", "Notification": "", "PermissionRequest": "",
	}
}

// sent knows Copilot's payload when it comes through the hooks in .claude, which
// Copilot runs beside its own. It alone has a time, and nothing that names the
// turn or the permission mode. Its variables prove nothing, as an agent that is
// started from its shell inherits them.
func sent(data []byte) bool {
	fields := gjson.GetManyBytes(data, "timestamp", "session_id", "permission_mode", "prompt_id", "turn_id")
	if !fields[0].Exists() || slices.ContainsFunc(fields[2:], gjson.Result.Exists) {
		return false
	}
	return fields[1].Str == "" || fields[1].Str != os.Getenv("CLAUDE_CODE_SESSION_ID")
}

func read(data []byte) (protocol.Event, error) {
	var p payload
	if err := agents.Decode(data, &p); err != nil {
		return protocol.Event{}, err
	}
	p.Event, p.Session = cmp.Or(p.Event, p.CamelEvent), cmp.Or(p.Session, p.CamelSession)
	if p.Event == "" && p.AgentName != "" {
		p.Event = "SubagentStart"
	}
	// On the command line a sub-agent is a session, with a prompt and a stop of its own.
	child := p.Parent != "" && p.Subagent != ""
	if child {
		p.Session = p.Subagent
	}
	event, err := p.Start(name, kinds())
	if err != nil {
		return protocol.Event{}, err
	}
	if child {
		if event.Parent = p.Parent; event.Kind == protocol.EventStop || event.Kind == protocol.EventSessionEnd {
			return protocol.Event{}, agents.ErrIgnored
		}
	}
	call := cmp.Or(p.ToolID, agents.Digest(p.Session, p.Tool, gjson.GetBytes(p.Input, "@ugly").Raw))
	if len(p.Timestamp) > 0 {
		event.Key = agents.Digest(p.Event, p.Subagent, call, cmp.Or(p.ToolID, string(p.Timestamp)), p.Prompt)
	}
	switch event.Kind {
	case protocol.EventPrompt:
		event.Continues = event.Continues || agents.IsFollowUp(p.Prompt) ||
			strings.HasPrefix(p.Prompt, "<system_notification>")
	case protocol.EventToolStart, protocol.EventToolEnd:
		event.Tool.ID = call
		p.describe(&event.Tool)
	case protocol.EventStop:
		// A sub-agent that fails reports no stop, so none may hold the turn open.
		event.Background, event.MaxSendBacks = []protocol.Task{}, maxBlocks
		event.Message = lastMessage(p.Transcript)
	}
	return event, nil
}

// describe knows the command line's names, which for most tools are Claude Code's, and VS Code's.
func (p payload) describe(call *protocol.ToolCall) {
	input := gjson.ParseBytes(p.Input)
	call.Failed, call.Output = p.Event == "PostToolUseFailure", gjson.ParseBytes(p.Error).Str
	switch p.Tool {
	case "Write", "Edit", "create", "edit", "apply_patch", "editFiles", "createFile",
		"create_file", "replace_string_in_file", "multi_replace_string_in_file", "insert_edit_into_file",
		"edit_notebook_file":
		paths := agents.Patched(cmp.Or(input.Str, input.Get("input").Str, input.Get("patch").Str))
		for _, field := range []string{"path", "file_path", "filePath", "files", "replacements.#.filePath"} {
			for _, path := range input.Get(field).Array() {
				paths = append(paths, path.Str)
			}
		}
		switch call.Paths = agents.Absolute(p.Dir, paths...); {
		case input.Get("command").Str == "view": // one editing tool also reads
			call.Kind, call.Paths = protocol.ToolRead, nil
		case len(call.Paths) > 0: // otherwise it owns what changes while it runs
			call.Kind = protocol.ToolEdit
		}
	case "Bash", "bash", "powershell":
		call.Kind, call.Command = protocol.ToolShell, input.Get("command").Str
		call.Background, call.Shell = input.Get("mode").Str == "async", agents.ShellFolder(call.Command, "", p.Dir)
		if p.Event == "PostToolUse" {
			conclude(call, gjson.GetBytes(p.Result, "text_result_for_llm").Str)
		}
	case "run_in_terminal": // VS Code gives no exit code
		call.Kind, call.Command = protocol.ToolShell, input.Get("command").Str
		call.Background = input.Get("isBackground").Bool() || input.Get("mode").Str == "async"
		call.Output += gjson.ParseBytes(p.Response).Str
	case "Read", "Grep", "Glob", "WebFetch", "WebSearch", "AskUserQuestion", "TodoWrite", "skill",
		"read_file", "list_dir", "file_search", "grep_search", "semantic_search", "get_errors", "fetch_webpage",
		"manage_todo_list":
		call.Kind = protocol.ToolRead
	default:
		if strings.HasPrefix(p.Tool, agents.Server+"-") || strings.HasPrefix(p.Tool, "mcp_"+agents.Server+"_") {
			call.Kind = protocol.ToolProofmark
		}
	}
}

// conclude reads a command's result. Its last line alone is Copilot's, and has
// the exit code unless the command is still running.
func conclude(call *protocol.ToolCall, result string) {
	cut := strings.LastIndexByte(result, '\n')
	last := result[cut+1:]
	_, status, _ := strings.Cut(last, " completed with exit code ")
	code, err := strconv.Atoi(strings.TrimSuffix(status, ">"))
	if call.Output = result; err != nil || !strings.HasPrefix(last, "<shellId: ") {
		call.Background = call.Background || strings.HasPrefix(last, "<command ")
		return
	}
	call.Output, call.ExitCode, call.Failed = result[:max(cut, 0)], agents.Exited(code), code != 0
	first, _, _ := strings.Cut(result, "\n")
	if _, path, saved := strings.Cut(first, "Saved to: "); saved && strings.HasPrefix(first, "Output too large") {
		call.OutputCut = true
		if whole, ok := agents.SavedOutput(path); ok {
			call.Output, call.OutputCut = whole, false
		}
	}
}

// messageBytes bounds how much of a transcript is searched for the last message.
const messageBytes = 1 << 20

// lastMessage reads the transcript, since no payload has the agent's words.
func lastMessage(transcript string) string {
	for line := range agents.LinesFromEnd(transcript, messageBytes) {
		switch gjson.GetBytes(line, "type").Str {
		case "assistant.message":
			return gjson.GetBytes(line, "data.content").Str
		case "user.message":
			return ""
		}
	}
	return ""
}

// answer says each thing twice: the command line reads the top level, and VS Code "hookSpecificOutput".
func answer(kind protocol.EventKind, words agents.Messages) any {
	top, inner := map[string]any{}, map[string]string{}
	switch {
	case kind == protocol.EventStop && words.SendBack != "":
		inner = map[string]string{
			"hookEventName": "Stop", "decision": "block", "reason": agents.FollowUp(words.SendBack),
		}
	case kind == protocol.EventSessionStart && words.Brief != "":
		inner = map[string]string{"hookEventName": "SessionStart", "additionalContext": words.Brief}
	}
	for key, value := range inner {
		if top["hookSpecificOutput"] = inner; key != "hookEventName" {
			top[key] = value
		}
	}
	switch {
	case words.ForUser != "" && len(top) == 0 && os.Getenv("COPILOT_PROJECT_DIR") != "":
		// The command line, which sets that variable, shows only a progress message.
		top["type"], top["message"], top["systemMessage"] = "progress", words.ForUser, words.ForUser
	case words.ForUser != "":
		top["systemMessage"] = words.ForUser
	case len(top) == 0:
		return nil
	}
	return top
}
