package e2e

import (
	"encoding/json"
	"maps"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"proofmark/protocol"
	"proofmark/server/e2e/rig"
)

// cursorChat sends events in the order and shape in which Cursor 3.18 does.
type cursorChat struct {
	*rig.Project
	id    string
	roots []string
}

type fields = map[string]any

const goodPrice, badPrice = "price=2\n", "price=\n"

func priceShop(t *testing.T, mode string) *rig.Project {
	p := rig.New(t, map[string]string{
		"lib.sh": "price=1\n", "sub/check.sh": "echo 1..1; echo ok 1\n",
		"check.sh": `. ./lib.sh; echo 1..1; if [ "$price" ]; then echo ok 1; else echo not ok 1; exit 1; fi` + "\n",
		".proofmark/config.json": `{"verification": {"mode": "` + mode + `", "background": false,
			"checks": [{"name": "suite", "kind": "test", "command": "sh check.sh", "paths": ["*.sh"]}]}}`,
	})
	p.Run("trust")
	return p
}

func newCursorChat(p *rig.Project, id string, others ...string) cursorChat {
	c := cursorChat{p, id, append([]string{p.Dir}, others...)}
	c.send("beforeSubmitPrompt", fields{"prompt": "Change the price."})
	return c
}

func (c cursorChat) payload(event string, more ...fields) string {
	payload := fields{
		"conversation_id": c.id, "generation_id": "g", "hook_event_name": event, "cursor_version": "3.18.25",
		"workspace_roots": c.roots,
	}
	for _, m := range more {
		maps.Copy(payload, m)
	}
	data, _ := json.Marshal(payload)
	return string(data)
}

func (c cursorChat) send(event string, more ...fields) gjson.Result {
	c.T.Helper()
	got := c.RunWithInput(c.payload(event, more...), "hook", "cursor")
	if strings.Contains(got.Stderr, "warning") {
		c.T.Errorf("%s: %s", event, got.Stderr)
	}
	return gjson.Parse(got.Stdout)
}

// edit is a Read and a Write under one id.
func (c cursorChat) edit(text string) {
	for _, tool := range []string{"Read", "Write"} {
		call := fields{
			"tool_name": tool, "tool_use_id": "edit " + text, "tool_input": fields{"file_path": c.Path("lib.sh")},
		}
		c.send("preToolUse", call)
		if tool == "Write" {
			c.Write("lib.sh", text)
		}
		c.send("postToolUse", call)
	}
}

func (c cursorChat) shell(line, event string, result fields) {
	call := fields{
		"tool_name": "Shell", "tool_use_id": line, "cwd": "",
		"tool_input": fields{"command": line, "cwd": "", "timeout": 30000},
	}
	c.send("preToolUse", call)
	c.send(event, call, fields{"duration": 400}, result)
}

func (c cursorChat) sentBack() bool {
	return c.send("stop", fields{"status": "completed", "input_tokens": 70, "output_tokens": 7}).
		Get("followup_message").Exists()
}

func shellPassed() fields { return fields{"tool_output": `{"output":"1..1\nok 1\n","exitCode":0}`} }

func TestCursorsEditIsGated(t *testing.T) {
	c := newCursorChat(priceShop(t, "auto"), "parent")
	if c.edit(badPrice); !c.sentBack() {
		t.Error("the broken edit was let through")
	}
}

func TestCursorsSubagentsEditIsItsParents(t *testing.T) {
	task := fields{"tool_name": "Task", "tool_use_id": "task", "tool_input": fields{"prompt": "Do it."}}
	for name, before := range map[string]func(parent, child cursorChat){
		"in the foreground": func(parent, _ cursorChat) { parent.send("preToolUse", task) },
		"in the background": func(parent, _ cursorChat) {
			parent.send("preToolUse", task)
			parent.send("postToolUse", task)
		},
		"with a start": func(parent, child cursorChat) {
			parent.send("preToolUse", task)
			child.send("sessionStart")
		},
		"unannounced": func(_, _ cursorChat) {},
	} {
		t.Run(name, func(t *testing.T) {
			parent := newCursorChat(priceShop(t, "auto"), "parent")
			child := cursorChat{parent.Project, "child", parent.roots}
			before(parent, child)
			child.edit(badPrice)
			if back, turns := parent.sentBack(), parent.Status().Turns; !back || len(turns) != 1 {
				t.Errorf("sent back: %v; turns: %+v", back, turns)
			}
		})
	}
}

func TestAnotherCursorChatIsNoSubagentAndNoParent(t *testing.T) {
	p := priceShop(t, "auto")
	parent, reader := newCursorChat(p, "parent"), newCursorChat(p, "reader")
	headless := cursorChat{p, "headless", parent.roots}
	headless.send("sessionStart")
	headless.edit(goodPrice)
	parent.send("preToolUse", fields{"tool_name": "Task", "tool_use_id": "task"})
	reader.send("preToolUse", fields{"tool_name": "Grep", "tool_use_id": "grep"})
	cursorChat{p, "child", parent.roots}.edit(badPrice)
	if read, wrote, turns := reader.sentBack(), parent.sentBack(), p.Status().Turns; read || !wrote || len(turns) != 3 {
		t.Errorf("sent back: the reader %v, the parent %v; %d turns", read, wrote, len(turns))
	}
}

func TestCursorsShellRunCountsOnlyWhereAndWhenItIsKnownToHaveEnded(t *testing.T) {
	const check = "sh check.sh"
	for name, tc := range map[string]struct {
		run  func(c cursorChat)
		want protocol.Badge
	}{
		"with an empty cwd": {func(c cursorChat) { c.shell(check, "postToolUse", shellPassed()) }, protocol.Verified},
		"failed": {func(c cursorChat) {
			c.shell(check, "postToolUseFailure", fields{"error_message": "Command failed", "failure_type": "error"})
		}, protocol.Failed},
		"denied": {func(c cursorChat) {
			c.shell(check, "postToolUseFailure", fields{"failure_type": "permission_denied"})
		}, protocol.Unverified},
		"past its timeout": {func(c cursorChat) {
			c.shell(check, "postToolUse",
				fields{"duration": 30004, "tool_output": `{"output":"1..1\nok 1\n","exitCode":0}`})
		}, protocol.Unverified},
		"with no duration": {func(c cursorChat) {
			result := shellPassed()
			result["duration"] = nil
			c.shell(check, "postToolUse", result)
		}, protocol.Unverified},
		"after a cd": {func(c cursorChat) {
			c.shell("cd sub && ls", "postToolUse", shellPassed())
			c.shell(check, "postToolUse", shellPassed())
		}, protocol.Unverified},
		"after a cd in a subshell": {func(c cursorChat) {
			c.shell("(cd sub && ls)", "postToolUse", shellPassed())
			c.shell(check, "postToolUse", shellPassed())
		}, protocol.Verified},
		"after a cd and back": {func(c cursorChat) {
			c.shell("cd sub", "postToolUse", shellPassed())
			c.shell("cd '"+c.Dir+"'", "postToolUse", shellPassed())
			c.shell(check, "postToolUse", shellPassed())
		}, protocol.Verified},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCursorChat(priceShop(t, "assist"), "parent")
			c.edit(goodPrice)
			tc.run(c)
			c.sentBack()
			if turn := c.Status().Turns[0]; turn.Badge != tc.want {
				t.Errorf("%s: %s", turn.Badge, turn.Reason)
			}
		})
	}
}

func TestEveryRootOfCursorsWindowIsGated(t *testing.T) {
	first, second := priceShop(t, "auto"), priceShop(t, "auto")
	first.Run("-C", second.Dir, "trust")
	c := newCursorChat(first, "parent", second.Dir)
	call := fields{
		"tool_name": "Shell", "tool_use_id": "sed", "tool_input": fields{"command": "sh break.sh", "cwd": ""},
	}
	c.send("preToolUse", call)
	second.Write("lib.sh", badPrice)
	c.send("postToolUse", call, shellPassed())
	if !c.sentBack() {
		t.Error("what a command broke in the second root was let through")
	}
}

func TestCursorsLateMessageAndItsTokensReachTheTurn(t *testing.T) {
	c := newCursorChat(priceShop(t, "assist"), "parent")
	c.edit(goodPrice)
	c.sentBack()
	c.send("afterAgentResponse", fields{"text": "All tests pass."})
	turn := c.Status().Turns[0]
	if turn.Open || len(turn.Flags) != 1 || turn.Flags[0].Kind != protocol.FlagClaimedNotChecked ||
		turn.Usage.OutputTokens != 7 {
		t.Errorf("%+v", turn)
	}
}

func TestAPayloadThatWentThroughPowerShellIsRead(t *testing.T) {
	utf16 := func(text string) string {
		wide := []byte("\xff\xfe")
		for _, r := range text {
			wide = append(wide, byte(r), byte(r>>8))
		}
		return string(wide)
	}
	for name, garble := range map[string]func(string) string{
		"two marks":      func(s string) string { return "\ufeff\ufeff" + s + "\r\n" },
		"code page 1252": func(s string) string { return "\ufeffï»¿" + strings.ReplaceAll(s, "é", "Ã©") },
		"ASCII":          func(s string) string { return "???" + strings.ReplaceAll(s, "é", "??") },
		"UTF-16":         utf16,
	} {
		t.Run(name, func(t *testing.T) {
			p := priceShop(t, "auto")
			p.Sh("mv ../shop ../José")
			p.Dir = filepath.Join(filepath.Dir(p.Dir), "José")
			if p.Run("trust"); name == "ASCII" {
				p.Env = append(p.Env, "CURSOR_PROJECT_DIR="+p.Dir)
			}
			c := cursorChat{p, "parent", []string{p.Dir}}
			send := func(event string, more fields) string {
				return p.RunWithInput(garble(c.payload(event, more)), "hook", "cursor").Stdout
			}
			send("beforeSubmitPrompt", fields{"prompt": "Go."})
			p.Write("lib.sh", badPrice)
			send("postToolUse", fields{
				"tool_name": "Write", "tool_use_id": "1", "tool_input": fields{"file_path": p.Path("lib.sh")},
			})
			if answer := send("stop", fields{"status": "completed"}); !strings.Contains(answer, "followup_message") {
				t.Errorf("the stop got %q", answer)
			}
		})
	}
}

func TestAServerStartedAtHomeServesTheWorkspaceOfTheHook(t *testing.T) {
	p, other := priceShop(t, "assist"), priceShop(t, "assist")
	atHome := *p
	atHome.Dir = p.Home
	server := atHome.MCP()
	server.Refused("verify", `{"action": "run"}`, "no project")

	c := newCursorChat(p, "parent")
	c.edit(goodPrice)
	c.send("preToolUse", fields{"tool_name": "MCP:verify", "tool_use_id": "verify"})
	cursorChat{p, "later", []string{other.Dir}}.send("beforeSubmitPrompt", fields{"prompt": "In another window."})
	server.Call("verify", `{"action": "run"}`, "Verified", "custom:suite")
}
