package e2e

import (
	"encoding/json"
	"maps"
	"strings"
	"testing"

	"proofmark/protocol"
)

// Copilot's events name the project's folder, even if its shell has kept an earlier cd.
func TestCopilotsShellRunCountsOnlyWhereItIsKnownToHaveRun(t *testing.T) {
	for lines, want := range map[string]protocol.Badge{
		"sh check.sh":                          protocol.Verified,
		"cd sub\nsh check.sh":                  protocol.Unverified,
		"cd sub\ncd 'ROOT' && sh check.sh":     protocol.Verified,
		"(cd sub && sh check.sh)\nsh check.sh": protocol.Verified,
	} {
		p, sent := priceShop(t, "assist"), 0
		send := func(event string, more fields) {
			sent++
			payload := fields{"hook_event_name": event, "session_id": "s", "cwd": p.Dir, "timestamp": sent}
			maps.Copy(payload, more)
			data, _ := json.Marshal(payload)
			p.RunWithInput(string(data), "hook", "copilot")
		}
		send("UserPromptSubmit", fields{"prompt": "Change the price."})
		p.Write("lib.sh", goodPrice)
		for line := range strings.SplitSeq(strings.ReplaceAll(lines, "ROOT", p.Dir), "\n") {
			call := fields{"tool_name": "Bash", "tool_input": fields{"command": line}}
			send("PreToolUse", call)
			call["tool_result"] = fields{"text_result_for_llm": "1..1\nok 1\n<shellId: 0 completed with exit code 0>"}
			send("PostToolUse", call)
		}
		send("Stop", nil)
		if turn := p.Status().Turns[0]; turn.Badge != want {
			t.Errorf("%q: %s: %s", lines, turn.Badge, turn.Reason)
		}
	}
}

func TestEveryAgentsOwnFolderNeedsNoProof(t *testing.T) {
	p := priceShop(t, "assist")
	for _, folder := range []string{".claude", ".codex", ".cursor", ".opencode", ".agents"} {
		p.Write(folder+"/hook.js", "1\n")
	}
	if tree := p.Status().WorkingTree; tree.Badge != protocol.NotApplicable {
		t.Errorf("%s: %s", tree.Badge, tree.Reason)
	}
}
