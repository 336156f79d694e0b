package agents

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"proofmark/protocol"
)

// maxSessionBytes bounds a session's id. The clients use UUIDs.
const maxSessionBytes = 256

// Decode fills a payload's struct, and names the field that has the wrong type.
func Decode(payload []byte, into any) error {
	err := json.Unmarshal(payload, into)
	wrong, ok := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case !ok:
		return err
	case wrong.Field == "":
		return fmt.Errorf("the payload is a JSON %s, not an object", wrong.Value)
	default:
		field := wrong.Field[strings.LastIndex(wrong.Field, ".")+1:]
		return fmt.Errorf("the payload's %q cannot be a JSON %s", field, wrong.Value)
	}
}

// Kind looks an event's name up. A name that maps to "" is ErrIgnored.
func Kind(kinds map[string]protocol.EventKind, name string) (protocol.EventKind, error) {
	kind, known := kinds[name]
	switch {
	case name == "":
		return "", errors.New(`the payload has no "hook_event_name"`)
	case !known:
		return "", fmt.Errorf("unknown event %.60q", name)
	case kind == "":
		return "", ErrIgnored
	}
	return kind, nil
}

// RequireSessionAndDir checks that an event says which session and folder it belongs to. A
// hook's own folder and environment are no substitute: in a linked work tree
// they can name the main checkout.
func RequireSessionAndDir(event protocol.Event, sessionField, dirField string) error {
	switch {
	case event.Session == "":
		return fmt.Errorf("the payload has no %q", sessionField)
	case len(event.Session) > maxSessionBytes:
		return fmt.Errorf("the payload's %q is longer than %d bytes", sessionField, maxSessionBytes)
	case event.Dir == "":
		return fmt.Errorf("the payload has no %q", dirField)
	case !filepath.IsAbs(event.Dir):
		return fmt.Errorf("the payload's %q is not an absolute path: %.200q", dirField, event.Dir)
	}
	return nil
}

// Absolute resolves the paths that a tool names against its folder, leaving
// out empty ones and repeats.
func Absolute(dir string, paths ...string) []string {
	var resolved []string
	for _, path := range paths {
		if path == "" {
			continue
		}
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		resolved = append(resolved, filepath.Clean(path))
	}
	slices.Sort(resolved)
	return slices.Compact(resolved)
}

// Patched lists the files that a patch adds, changes, moves or deletes.
func Patched(patch string) []string {
	var paths []string
	for line := range strings.Lines(patch) {
		for _, header := range []string{"*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "} {
			if path, ok := strings.CutPrefix(line, header); ok {
				paths = append(paths, strings.TrimSpace(path))
			}
		}
	}
	return paths
}

// maxOutputBytes bounds the saved output that is read in place of a cut one.
const maxOutputBytes = 8 << 20

// SavedOutput reads the file in which a client kept a command's whole output.
func SavedOutput(path string) (string, bool) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxOutputBytes {
		return "", false
	}
	data, err := os.ReadFile(path)
	return string(data), err == nil
}

// followUp starts a send-back that the client submits as the user's next
// message. This is how it is known when it comes back as a prompt.
const followUp = "Proofmark:"

// FollowUp marks a send-back as the gate's own.
func FollowUp(sendBack string) string {
	if IsFollowUp(sendBack) {
		return sendBack
	}
	return followUp + " " + sendBack
}

// IsFollowUp reports whether a prompt is what FollowUp made.
func IsFollowUp(prompt string) bool { return strings.HasPrefix(strings.TrimSpace(prompt), followUp) }

// Digest makes an id of the parts that tell one event or call from another.
func Digest(parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return fmt.Sprintf("%x", sum[:12])
}

// Exited is the ExitCode of a call whose status is known.
func Exited(code int) func() (int, bool) {
	return func() (int, bool) { return code, true }
}

// ExitUnknown is the ExitCode of a call whose status the client does not give.
func ExitUnknown() (int, bool) { return 0, false }

// Common is the part of a payload that Claude Code and Codex have in common.
type Common struct {
	Event      string          `json:"hook_event_name"`
	Session    string          `json:"session_id"`
	Dir        string          `json:"cwd"`
	Transcript string          `json:"transcript_path"`
	Subagent   string          `json:"agent_id"`
	Prompt     string          `json:"prompt"`
	Message    string          `json:"last_assistant_message"`
	Tool       string          `json:"tool_name"`
	ToolID     string          `json:"tool_use_id"`
	Input      json.RawMessage `json:"tool_input"`
	Response   json.RawMessage `json:"tool_response"`
}

// Start makes an event of the common fields; the client adds its own.
func (c Common) Start(client string, kinds map[string]protocol.EventKind) (protocol.Event, error) {
	kind, err := Kind(kinds, c.Event)
	if err != nil {
		return protocol.Event{}, err
	}
	event := protocol.Event{
		Kind: kind, Client: client, Session: c.Session, Dir: c.Dir, Subagent: c.Subagent,
		Prompt: c.Prompt, Message: c.Message,
		// A sub-agent's prompt is written by its parent.
		Continues: kind == protocol.EventPrompt && c.Subagent != "",
	}
	if kind == protocol.EventToolStart || kind == protocol.EventToolEnd {
		if c.Tool == "" {
			return protocol.Event{}, errors.New(`the payload has no "tool_name"`)
		}
		event.Tool = protocol.ToolCall{ID: c.ToolID, Name: c.Tool, Kind: protocol.ToolOther, ExitCode: ExitUnknown}
		if strings.HasPrefix(c.Tool, ToolName("")) {
			event.Tool.Kind = protocol.ToolProofmark
		}
	}
	return event, RequireSessionAndDir(event, "session_id", "cwd")
}

// ToolName is what Claude Code and Codex call one of Proofmark's MCP tools.
func ToolName(tool string) string { return "mcp__" + Server + "__" + tool }

// CommonAnswer is the Answer of Claude Code and Codex. Codex drops a whole
// reply that has a key it does not know, so this holds only keys of both.
func CommonAnswer(kind protocol.EventKind, words Messages) any {
	answer := map[string]any{}
	if words.ForUser != "" {
		answer["systemMessage"] = words.ForUser
	}
	if words.SendBack != "" && kind == protocol.EventStop {
		answer["decision"], answer["reason"] = "block", words.SendBack
	}
	if words.Brief != "" && kind == protocol.EventSessionStart {
		answer["hookSpecificOutput"] = map[string]string{
			"hookEventName": "SessionStart", "additionalContext": words.Brief,
		}
	}
	if words.Brief != "" && kind == protocol.EventPrompt {
		answer["hookSpecificOutput"] = map[string]string{
			"hookEventName": "UserPromptSubmit", "additionalContext": words.Brief,
		}
	}
	if words.Refusal != "" && kind == protocol.EventToolStart {
		answer["hookSpecificOutput"] = map[string]string{
			"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": words.Refusal,
		}
	}
	if len(answer) == 0 {
		return nil
	}
	return answer
}
