package cursor

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"proofmark/protocol"
	"proofmark/server/agents"
)

// defaultTimeoutMs is how long Cursor waits for a command that names no limit.
const defaultTimeoutMs = 30_000

type payload struct {
	Event        string          `json:"hook_event_name"`
	Conversation string          `json:"conversation_id"`
	Parent       string          `json:"parent_conversation_id"`
	Session      string          `json:"session_id"`
	Generation   string          `json:"generation_id"`
	Roots        []string        `json:"workspace_roots"`
	Dir          string          `json:"cwd"`
	Subagent     string          `json:"subagent_id"`
	Prompt       string          `json:"prompt"`
	Text         string          `json:"text"`
	Status       string          `json:"status"`
	LoopCount    int             `json:"loop_count"`
	Tool         string          `json:"tool_name"`
	ToolID       string          `json:"tool_use_id"`
	Input        json.RawMessage `json:"tool_input"`
	Output       json.RawMessage `json:"tool_output"`
	Error        string          `json:"error_message"`
	IsInterrupt  bool            `json:"is_interrupt"`
	DurationMs   float64         `json:"duration"`
	File         string          `json:"file_path"`
	FailureType  string          `json:"failure_type"`
	InputTokens  int64           `json:"input_tokens"`
	OutputTokens int64           `json:"output_tokens"`

	projectDir string
}

func kinds() map[string]protocol.EventKind {
	return map[string]protocol.EventKind{
		"sessionStart":       protocol.EventSessionStart,
		"beforeSubmitPrompt": protocol.EventPrompt,
		"preToolUse":         protocol.EventToolStart,
		"postToolUse":        protocol.EventToolEnd,
		"postToolUseFailure": protocol.EventToolEnd,
		"afterFileEdit":      protocol.EventToolEnd,
		"afterAgentResponse": protocol.EventMessage,
		"stop":               protocol.EventStop,
		"sessionEnd":         protocol.EventSessionEnd,

		// Not every version sends these, and a start without its stop would hold
		// the turn open. The call of the Task tool says as much.
		"subagentStart": "", "subagentStop": "",
		"beforeShellExecution": "", "afterShellExecution": "", "beforeMCPExecution": "", "afterMCPExecution": "",
		"beforeReadFile": "", "afterAgentThought": "", "preCompact": "",
	}
}

// sent knows Cursor's payload when it comes through Claude Code's hooks, which
// Cursor runs beside its own.
func sent(data []byte) bool { return gjson.GetBytes(data, "cursor_version").Exists() }

func read(data []byte) (protocol.Event, error) {
	var p payload
	if err := agents.Decode(data, &p); err != nil {
		return protocol.Event{}, err
	}
	p.Event, p.projectDir = ownName(p.Event), os.Getenv("CURSOR_PROJECT_DIR")
	kind, err := agents.Kind(kinds(), p.Event)
	if err != nil {
		return protocol.Event{}, err
	}
	event := protocol.Event{
		Kind: kind, Client: name, Session: cmp.Or(p.Parent, p.Conversation, p.Session), Dir: p.folder(),
		Key: p.key(), Subagent: p.Subagent, Prompt: p.Prompt, Message: p.Text,
		Continues: agents.IsFollowUp(p.Prompt), MayBeSubagent: p.Parent == "",
	}
	for _, root := range p.Roots[min(1, len(p.Roots)):] {
		if root = native(root); filepath.IsAbs(root) {
			event.OtherDirs = append(event.OtherDirs, root)
		}
	}
	switch {
	case kind == protocol.EventStop && (p.Status == "aborted" || p.Status == "error"):
		event.Kind = protocol.EventInterrupt
	case kind == protocol.EventStop:
		event.Usage = func(time.Time) protocol.Usage {
			return protocol.Usage{InputTokens: p.InputTokens, OutputTokens: p.OutputTokens}
		}
	case kind == protocol.EventToolStart, kind == protocol.EventToolEnd:
		event.Tool = p.call(event.Dir)
	}
	return event, agents.RequireSessionAndDir(event, "conversation_id", "workspace_roots")
}

// ownName gives Cursor's name for an event that is named as in Claude Code.
func ownName(event string) string {
	if event == "UserPromptSubmit" {
		return "beforeSubmitPrompt"
	}
	for known := range kinds() {
		if strings.EqualFold(known, event) {
			return known
		}
	}
	return event
}

// key is empty where the payload cannot tell two events apart: counting one
// twice costs a retry, and dropping one could lose an edit or a stop.
func (p payload) key() string {
	id := p.Generation
	if strings.Contains(p.Event, "ToolUse") || p.Event == "afterFileEdit" {
		id = p.ToolID
	}
	if id == "" || p.Event == "afterAgentResponse" {
		return ""
	}
	return agents.Digest(p.Event, p.Conversation, p.Generation, p.callID(), strconv.Itoa(p.LoopCount), p.Prompt,
		gjson.GetBytes(p.Input, "@ugly").Raw)
}

// callID tells apart the steps of an edit, which are a Read and a Write under one id.
func (p payload) callID() string {
	return p.ToolID + " " + p.Tool
}

func (p payload) root() string {
	if len(p.Roots) == 0 {
		return ""
	}
	return p.locate(p.Roots[0])
}

func (p payload) folder() string {
	root, dir := p.root(), p.locate(p.statedFolder())
	if dir == "" || root != "" && !filepath.IsAbs(dir) {
		return filepath.Join(root, dir)
	}
	return dir
}

func (p payload) statedFolder() string {
	input := gjson.ParseBytes(p.Input)
	return cmp.Or(input.Get("working_directory").Str, input.Get("cwd").Str, p.Dir)
}

func (p payload) call(dir string) protocol.ToolCall {
	call := protocol.ToolCall{
		ID: p.callID(), Name: cmp.Or(p.Tool, "Write"), Kind: protocol.ToolOther, ExitCode: agents.ExitUnknown,
		Failed: p.Event == "postToolUseFailure", Interrupted: p.IsInterrupt, Output: p.Error,
		DurationMs: int64(p.DurationMs),
	}
	input := gjson.ParseBytes(p.Input)
	switch call.Name {
	case "Write", "Edit", "StrReplace", "Delete", "EditNotebook":
		call.Kind = protocol.ToolEdit
		call.Paths = agents.Absolute(dir, p.locate(p.File), p.locate(input.Get("file_path").Str),
			p.locate(input.Get("path").Str), p.locate(input.Get("target_notebook").Str))
	case "Shell", "Bash":
		call.Kind, call.Command = protocol.ToolShell, input.Get("command").Str
		call.Background = input.Get("is_background").Bool() || p.outlived(input)
		if p.statedFolder() == "" {
			dir = ""
		}
		call.Shell = agents.ShellFolder(call.Command, dir, p.root())
		p.conclude(&call)
		if call.Shell.Assumed && len(p.Roots) > 1 { // it ran in one of them
			call.ExitCode = agents.ExitUnknown
		}
	case "Task":
		call.Kind = protocol.ToolDelegate
	case "Read", "Grep", "Glob", "List", "ReadLints", "WebSearch", "WebFetch", "TodoWrite":
		call.Kind = protocol.ToolRead
	default:
		// An MCP tool comes without its server's name.
		if tool, ok := strings.CutPrefix(call.Name, "MCP:"); ok &&
			slices.Contains([]string{"verify", "verdict", "scenario"}, tool) {
			call.Kind = protocol.ToolProofmark
		}
	}
	return call
}

// outlived reports whether a command may have been moved to the background at
// its timeout. Cursor then reports its end, and may give it the exit code 0.
func (p payload) outlived(input gjson.Result) bool {
	limit := float64(defaultTimeoutMs)
	for _, field := range []string{"timeout", "block_until_ms"} {
		if given := input.Get(field); given.Exists() {
			limit = given.Float()
		}
	}
	// The two are not measured by one clock. A result with no duration may be either.
	return p.DurationMs >= limit*0.98 || p.DurationMs == 0 && p.Event == "postToolUse" || p.FailureType == "timeout"
}

// conclude reads a shell call's result, which is JSON inside a string.
func (p payload) conclude(call *protocol.ToolCall) {
	output := gjson.ParseBytes(p.Output)
	if output.Type == gjson.String && json.Valid([]byte(output.Str)) {
		output = gjson.Parse(output.Str)
	}
	call.Output += cmp.Or(output.Str, output.Get("output").Str, output.Get("stdout").Str+output.Get("stderr").Str)
	code := output.Get("exitCode")
	switch {
	case call.Background, call.Interrupted:
	case code.Type == gjson.Number && (code.Int() != 0 || !call.Failed):
		call.Failed, call.ExitCode = code.Int() != 0, agents.Exited(int(code.Int()))
	case call.Failed && p.FailureType == "error":
		// A command that fails comes with no output, and its message need not name the status.
		status := 0
		_, named, _ := strings.Cut(strings.ToLower(p.Error), "exit code ")
		_, _ = fmt.Sscanf(named, "%d", &status)
		call.ExitCode, call.OutputCut = agents.Exited(cmp.Or(status, 1)), true
	}
}

// answer has no place for words to the user: Cursor shows none after a turn.
func answer(kind protocol.EventKind, words agents.Messages) any {
	switch {
	case kind == protocol.EventStop && words.SendBack != "":
		return map[string]string{"followup_message": agents.FollowUp(words.SendBack)}
	case kind == protocol.EventSessionStart && words.Brief != "":
		return map[string]string{"additional_context": words.Brief}
	case kind == protocol.EventPrompt:
		return map[string]bool{"continue": true}
	}
	return struct{}{}
}
