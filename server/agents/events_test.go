package agents_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"proofmark/protocol"
	"proofmark/server/agents"
	"proofmark/server/agents/claude"
	"proofmark/server/agents/codex"
	"proofmark/server/agents/copilot"
	"proofmark/server/agents/cursor"
	"proofmark/server/agents/opencode"
)

var update = flag.Bool("update", false, "rewrite the expected events")

const samples = "../../testdata/hooks"

func all() []agents.Agent {
	return []agents.Agent{claude.Agent(), codex.Agent(), cursor.Agent(), copilot.Agent(), opencode.Agent()}
}

// sample is a payload with some fields replaced; a nil value removes one.
func sample(t *testing.T, name string, fields map[string]any) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(samples, name+".json"))
	payload := map[string]any{}
	if err != nil || json.Unmarshal(data, &payload) != nil {
		t.Fatalf("%s: %v", name, err)
	}
	for key, value := range fields {
		if payload[key] = value; value == nil {
			delete(payload, key)
		}
	}
	data, _ = json.Marshal(payload)
	return data
}

func read(t *testing.T, name string, fields map[string]any) protocol.Event {
	t.Helper()
	agent, _ := agents.Named(all(), filepath.Dir(name))
	event, err := agent.Read(sample(t, name, fields))
	if err != nil {
		t.Fatal(err)
	}
	return event
}

func file(t *testing.T, path string, lines ...string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(strings.Join(lines, "\n")+"\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func describe(event protocol.Event) string {
	words := []string{string(event.Kind), event.Dir}
	add := func(shown bool, format string, args ...any) {
		if shown {
			words = append(words, fmt.Sprintf(format, args...))
		}
	}
	call := event.Tool
	add(event.Subagent != "", "subagent")
	add(event.Continues, "continues")
	add(event.Message != "", "%q", event.Message)
	add(event.Background != nil, "tasks=%q", event.Background)
	add(call.Kind != "", "%s", call.Kind)
	add(call.Paths != nil, "%s", call.Paths)
	add(call.Command != "", "`%s`", call.Command)
	add(call.Background, "background")
	add(call.Failed, "failed")
	add(call.Output != "", "output=%q", call.Output)
	if call.Kind != "" {
		code, known := call.ExitCode()
		add(known, "exit=%d", code)
	}
	return strings.Join(words, " ")
}

func TestEveryPayloadBecomesItsEvent(t *testing.T) {
	var got strings.Builder
	for _, agent := range all() {
		paths, _ := filepath.Glob(filepath.Join(samples, agent.Name, "*.json"))
		for _, path := range paths {
			name := agent.Name + "/" + strings.TrimSuffix(filepath.Base(path), ".json")
			if strings.Contains(name, "transcript") {
				continue
			}
			if event, err := agent.Read(sample(t, name, nil)); err != nil {
				fmt.Fprintf(&got, "%s: %v\n", name, err)
			} else {
				fmt.Fprintf(&got, "%s: %s\n", name, describe(event))
			}
		}
	}
	golden := filepath.Join(samples, "events.txt")
	if *update {
		file(t, golden, strings.TrimSpace(got.String()))
	}
	want, _ := os.ReadFile(golden)
	if diff := cmp.Diff(string(want), got.String()); diff != "" {
		t.Error(diff)
	}
}

func TestAToolsResponseMayHaveAnyShape(t *testing.T) {
	for _, name := range []string{"claude/PostToolUse", "codex/PostToolUse"} {
		for _, response := range []any{
			"ok", map[string]any{"stdout": "ok"}, json.RawMessage("null"), nil, []int{1}, 7,
		} {
			if event := read(t, name,
				map[string]any{"tool_response": response}); event.Tool.Kind != protocol.ToolShell {
				t.Errorf("%s with %v: %+v", name, response, event.Tool)
			}
		}
	}
	if _, known := read(t, "claude/PostToolUse", map[string]any{"tool_response": nil}).Tool.ExitCode(); known {
		t.Error("a call with no response has an exit code")
	}
}

func TestClaudesSavedOutputStandsInForACutOne(t *testing.T) {
	saved := file(t, filepath.Join(t.TempDir(), "output"), "start", "FAIL")
	for path, want := range map[string]protocol.ToolCall{
		saved: {Output: "start\nFAIL\n"}, saved + ".gone": {Output: "start", OutputCut: true},
	} {
		call := read(t, "claude/PostToolUse",
			map[string]any{"tool_response": map[string]any{"stdout": "start", "persistedOutputPath": path}}).Tool
		if call.Output != want.Output || call.OutputCut != want.OutputCut {
			t.Errorf("%s: %+v", path, call)
		}
	}
}

func TestCodexsExitCodeComesFromItsTranscript(t *testing.T) {
	record := string(sample(t, "codex/transcript.exit1", nil))
	filler := `{"text":"` + strings.Repeat("x", 100_000) + `"}`
	transcript := file(t, filepath.Join(t.TempDir(), "rollout.jsonl"), filler, record, filler, `{"torn`)

	// A long command's payload holds only the last chunk of its output.
	call := read(t, "codex/PostToolUse.exit1",
		map[string]any{"transcript_path": transcript, "tool_response": "reason\n"}).Tool
	if code, known := call.ExitCode(); code != 1 || !known || call.Output != "failed\nreason\n" || call.OutputCut {
		t.Errorf("exit %d, %v: %+v", code, known, call)
	}
	for _, path := range []any{transcript, transcript + ".gone", filepath.Dir(transcript), nil} {
		if _, known := read(t, "codex/PostToolUse", map[string]any{"transcript_path": path}).Tool.ExitCode(); known {
			t.Errorf("%v: a call that is not on record has an exit code", path)
		}
	}
}

func TestUsageCountsEachAnswerOfTheTurnOnce(t *testing.T) {
	since, dir := time.Date(2020, 1, 1, 0, 0, 30, 0, time.UTC), t.TempDir()
	answer := func(second int, id string, out int) string {
		return fmt.Sprintf(`{"type":"assistant","timestamp":"2020-01-01T00:00:%dZ","message":{"id":%q,`+
			`"usage":{"input_tokens":1,"cache_read_input_tokens":9,"output_tokens":%d}}}`, second, id, out)
	}
	count := func(second, total int) string {
		return fmt.Sprintf(`{"timestamp":"2020-01-01T00:00:%dZ","payload":{"type":"token_count",`+
			`"info":{"total_token_usage":{"input_tokens":%d},"last_token_usage":{"input_tokens":10,`+
			`"output_tokens":5}}}}`, second, total)
	}
	file(t, filepath.Join(dir, "claude", "subagents", "agent-1.jsonl"), answer(45, "sub", 5))
	for name, transcript := range map[string]string{
		"claude/Stop": file(t, filepath.Join(dir, "claude.jsonl"), answer(10, "old", 99), answer(40, "a", 1),
			answer(41, "a", 5)),
		"codex/Stop": file(t, filepath.Join(dir, "codex.jsonl"), count(10, 10), count(31, 10), count(40, 20),
			count(41, 20), count(50, 30)),
	} {
		got := read(t, name, map[string]any{"transcript_path": transcript}).Usage(since)
		if want := (protocol.Usage{InputTokens: 20, OutputTokens: 10}); got != want {
			t.Errorf("%s: %+v, want %+v", name, got, want)
		}
	}
}

func TestLinesFromEndYieldsTheWholeLinesWithinTheLimit(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lines")
	rapid.Check(t, func(r *rapid.T) {
		var lines, want, got []string
		for i, size := range rapid.SliceOfN(rapid.IntRange(0, 70_000), 1, 6).Draw(r, "sizes") {
			lines = append(lines, fmt.Sprint(i)+strings.Repeat("x", size))
		}
		limit, used := rapid.IntRange(0, 300_000).Draw(r, "limit"), 0
		for i, line := range slices.Backward(lines) {
			if used += len(line) + 1; used+min(i, 1) <= limit {
				want = append(want, line)
			}
		}
		for line := range agents.LinesFromEnd(file(t, path, lines...), int64(limit)) {
			got = append(got, string(line))
		}
		if !slices.Equal(got, want) {
			r.Fatalf("%d lines, want %d", len(got), len(want))
		}
	})
}

func TestCursorsKeyTellsEventsApartButNotDeliveries(t *testing.T) {
	stop := read(t, "cursor/stop", nil).Key
	if again := read(t, "cursor/stop", map[string]any{"hook_event_name": "Stop", "cwd": ""}).Key; stop == "" ||
		again != stop {
		t.Errorf("one stop has the keys %q and %q", stop, again)
	}
	keys := []string{
		stop, read(t, "cursor/stop", map[string]any{"loop_count": 1}).Key,
		read(t, "cursor/stop", map[string]any{"generation_id": "next"}).Key,
		read(t, "cursor/preToolUse", nil).Key, read(t, "cursor/postToolUse", nil).Key,
		read(t, "cursor/postToolUse.edit", nil).Key,
	}
	if len(slices.Compact(slices.Sorted(slices.Values(keys)))) != len(keys) {
		t.Errorf("different events share a key: %q", keys)
	}
}

func TestEachPayloadIsClaimedByItsOwnClientAlone(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(samples, "*", "*.json"))
	for _, path := range paths {
		data, _ := os.ReadFile(path)
		for _, agent := range all() {
			own := filepath.Base(filepath.Dir(path)) == agent.Name
			if agent.Sent != nil && !strings.Contains(path, "transcript") && agent.Sent(data) != own {
				t.Errorf("%s: %s's claim is %v", path, agent.Name, !own)
			}
		}
	}
}

func TestAShellResultOfAnUnfamiliarShapeHasNoExitCode(t *testing.T) {
	for _, response := range []any{
		"Exit code: 1", map[string]any{"output": "ok"}, map[string]any{"stdout": "", "exitCode": 1},
	} {
		if _, known := read(t, "claude/PostToolUse", map[string]any{"tool_response": response}).Tool.ExitCode(); known {
			t.Errorf("claude: %v has an exit code", response)
		}
	}
	for _, text := range []string{
		"", "ok", "<shellId: 1 completed with exit code 0>\n<command with shellId: 1 is still running>",
		"<exited with exit code 0>",
	} {
		result := map[string]any{"text_result_for_llm": text}
		if _, known := read(t, "copilot/PostToolUse.exit0",
			map[string]any{"tool_result": result}).Tool.ExitCode(); known {
			t.Errorf("copilot: %q has an exit code", text)
		}
	}
}

func TestCopilotsSendBackIsReadByBothOfItsClients(t *testing.T) {
	data, _ := json.Marshal(copilot.Agent().Answer(protocol.EventStop, agents.Messages{SendBack: "go:test failed"}))
	const want = `{"decision":"block","hookSpecificOutput":{"decision":"block","hookEventName":"Stop",` +
		`"reason":"Proofmark: go:test failed"},` +
		`"reason":"Proofmark: go:test failed"}`
	if string(data) != want {
		t.Errorf("got %s", data)
	}
}

func TestCursorKnowsItsOwnFollowUp(t *testing.T) {
	answer := cursor.Agent().Answer(protocol.EventStop, agents.Messages{SendBack: "go:test failed"}).(map[string]string)
	if !read(t, "cursor/beforeSubmitPrompt", map[string]any{"prompt": answer["followup_message"]}).Continues {
		t.Errorf("%q starts a new turn", answer)
	}
}

func TestAPayloadOfTheWrongShapeIsRefused(t *testing.T) {
	for _, tc := range []struct {
		name   string
		fields map[string]any
		want   string
	}{
		{"claude/Stop", map[string]any{"session_id": 7}, `"session_id" cannot be a JSON number`},
		{"claude/Stop", map[string]any{"session_id": nil}, `no "session_id"`},
		{"claude/Stop", map[string]any{"session_id": strings.Repeat("s", 257)}, "longer than 256 bytes"},
		{"claude/Stop", map[string]any{"background_tasks": "none"}, `"background_tasks" cannot be a JSON string`},
		{"claude/PreToolUse", map[string]any{"tool_name": nil}, `no "tool_name"`},
		{"codex/Stop", map[string]any{"cwd": "shop"}, "not an absolute path"},
		{"codex/Stop", map[string]any{"hook_event_name": "Halt"}, `unknown event "Halt"`},
		{"cursor/stop", map[string]any{"workspace_roots": []string{}}, `no "workspace_roots"`},
	} {
		agent, _ := agents.Named(all(), filepath.Dir(tc.name))
		if _, err := agent.Read(sample(t, tc.name, tc.fields)); err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%s with %v: got %v, want %q", tc.name, tc.fields, err, tc.want)
		}
	}
}
