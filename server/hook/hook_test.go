package hook

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tidwall/gjson"

	"proofmark/features/engine"
	"proofmark/features/toolchains/builtin"
	"proofmark/protocol"
	"proofmark/server/agents"
	"proofmark/server/agents/claude"
	"proofmark/server/agents/codex"
	"proofmark/server/agents/cursor"
	"proofmark/server/render"
)

func clients() []agents.Agent { return []agents.Agent{claude.Agent(), codex.Agent(), cursor.Agent()} }

type handler = func(context.Context, protocol.Event) (protocol.Reply, error)

const (
	stop       = `{"hook_event_name":"Stop","session_id":"s","cwd":"/shop"}`
	cursorStop = `{"hook_event_name":"stop","conversation_id":"c","generation_id":"g","cursor_version":"3","cwd":"",` +
		`"workspace_roots":["/shop"]}`
)

// serve checks the rule that holds for every answer: one JSON object, or nothing.
func serve(t *testing.T, client string, stdin io.Reader, handle handler) (answer gjson.Result, log string) {
	t.Helper()
	var stdout, stderr bytes.Buffer
	responder{
		all: clients(), handle: handle, unread: func(string, string) {}, stdout: &stdout, stderr: &stderr,
	}.serve(t.Context(), client, stdin)
	if answer = gjson.Parse(stdout.String()); stdout.Len() > 0 && (!json.Valid(stdout.Bytes()) || !answer.IsObject()) {
		t.Errorf("the answer is not a JSON object: %q", stdout.String())
	}
	return answer, stderr.String()
}

func sendBack(context.Context, protocol.Event) (protocol.Reply, error) {
	return protocol.Reply{SendBack: &protocol.SendBack{
		Receipt: protocol.Receipt{Badge: protocol.Failed, Checks: []protocol.CheckResult{{ID: "go:test"}}},
		Attempt: 1, Of: 3,
		Gaps: []protocol.Gap{{Kind: protocol.GapFailed, Check: "go:test", Detail: "go:test failed"}},
	}}, nil
}

func TestBadInputGetsAWarningAndReachesNoEngine(t *testing.T) {
	for input, want := range map[string]string{
		"":                             "no event on standard input",
		stop[:30]:                      "not valid JSON",
		"[]":                           "a JSON array, not an object",
		"null":                         "hook_event_name",
		`{"hook_event_name":"Nap"}`:    `unknown event "Nap"`,
		`{"hook_event_name":"Stop"}`:   "session_id",
		strings.Repeat("[", 1<<20):     "not valid JSON",
		`{"hook_event_name":"\u001b"}`: "unknown event",
	} {
		answer, log := serve(t, "claude", strings.NewReader(input),
			func(context.Context, protocol.Event) (protocol.Reply, error) {
				t.Errorf("%.40q reached the engine", input)
				return protocol.Reply{}, nil
			})
		if shown := answer.Get("systemMessage").Str; !strings.Contains(shown, want) || !strings.Contains(log, want) ||
			strings.Contains(shown, "\x1b") {
			t.Errorf("%.40q: got %s and %q, want %q", input, answer, log, want)
		}
	}
}

type endless struct{}

func (endless) Read(into []byte) (int, error) { return len(into), nil }

func TestAnEndlessEventIsRefused(t *testing.T) {
	if answer, _ := serve(t, "codex", endless{}, sendBack); !strings.Contains(answer.Get("systemMessage").Str,
		"larger than 64 MiB") {
		t.Errorf("got %s", answer)
	}
}

func TestAFaultNeitherBlocksNorVouches(t *testing.T) {
	for want, handle := range map[string]handler{
		"internal fault: oops": func(context.Context, protocol.Event) (protocol.Reply, error) { panic("oops") },
		"disk full": func(ctx context.Context, event protocol.Event) (protocol.Reply, error) {
			reply, _ := sendBack(ctx, event)
			reply.Detail, reply.Receipts = protocol.DetailDetailed, []protocol.Receipt{{Badge: protocol.Verified}}
			return reply, errors.New("disk full")
		},
	} {
		answer, _ := serve(t, "codex", strings.NewReader(stop), handle)
		if shown := answer.Get("systemMessage").Str; !strings.Contains(shown, want) ||
			strings.Contains(shown, "Verified") || answer.Get("decision").Exists() {
			t.Errorf("got %s, want %q", answer, want)
		}
	}
}

func TestTheAnswerComesBeforeTheClientGivesUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		release, start := make(chan struct{}), time.Now()
		defer close(release)
		answer, _ := serve(t, "claude", strings.NewReader(stop),
			func(ctx context.Context, _ protocol.Event) (protocol.Reply, error) {
				<-ctx.Done()
				<-release
				return protocol.Reply{}, nil
			})
		if waited := time.Since(start); waited >= agents.Timeout(protocol.EventStop) ||
			!strings.Contains(answer.Raw, "took too long") {
			t.Errorf("after %v: %s", waited, answer)
		}
	})
}

func TestASendBackIsInEachClientsOwnFormat(t *testing.T) {
	for _, tc := range []struct{ client, payload, keys string }{
		{"claude", stop, "decision reason"},
		{"codex", stop, "decision reason"}, // any other key would void it
		{"codex", "\ufeff" + stop, "decision reason"},
		{"cursor", "\ufeff" + cursorStop + "\r\n", "followup_message"},
		{"claude", cursorStop, "followup_message"},
	} {
		answer, _ := serve(t, tc.client, strings.NewReader(tc.payload), sendBack)
		keys := slices.DeleteFunc(slices.Sorted(maps.Keys(answer.Map())), func(key string) bool {
			return key == "systemMessage"
		})
		if strings.Join(keys, " ") != tc.keys || !strings.Contains(answer.Raw, "go:test") {
			t.Errorf("%s: got %s", tc.client, answer)
		}
	}
}

func TestAnUnusedEventAndAnUnknownClientSayNothingToTheAgent(t *testing.T) {
	if answer, log := serve(t, "claude", strings.NewReader(`{"hook_event_name":"PreCompact"}`),
		sendBack); answer.Exists() || log != "" {
		t.Errorf("got %s and %q", answer, log)
	}
	if answer, log := serve(t, "clod", strings.NewReader(stop), sendBack); answer.Exists() ||
		!strings.Contains(log, "claude, codex, cursor") {
		t.Errorf("got %s and %q", answer, log)
	}
}

func TestTheVariableSilencesTheHook(t *testing.T) {
	t.Setenv("PROOFMARK_HOOKS", "off")
	var out bytes.Buffer
	Run(t.Context(), "claude", clients(), engine.Dependencies{Toolchains: builtin.All(), Wording: render.Reason},
		strings.NewReader("broken"), &out, &out)
	if out.Len() > 0 {
		t.Errorf("printed %q", out.String())
	}
}

func TestCursorsEventsCountOnceThroughBothCommands(t *testing.T) {
	home, project := t.TempDir(), t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("PROOFMARK_HOME", home)
	runs := filepath.Join(home, "runs")
	write := func(path, content string) {
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	write(filepath.Join(home, "config.json"), fmt.Sprintf(
		`{"verification": {"mode": "auto", "checks": [{"name": "unit", "kind": "test", "command": "echo run >>'%s'; `+
			`exit 1"}]}}`, runs))
	trust(t, project)
	both := func(event string) (answers string) {
		for _, client := range []string{"claude", "cursor"} {
			var stdout bytes.Buffer
			payload := fmt.Sprintf(`{"conversation_id":"c","cursor_version":"3","cwd":"","workspace_roots":[%q],%s}`,
				project, event)
			Run(t.Context(), client, clients(), engine.Dependencies{Toolchains: builtin.All(), Wording: render.Reason},
				strings.NewReader(payload), &stdout, io.Discard)
			answers += stdout.String()
		}
		return answers
	}

	both(`"hook_event_name":"beforeSubmitPrompt","generation_id":"g1","prompt":"Fix it."`)
	write(filepath.Join(project, "cart.js"), "total = 2\n")
	both(`"hook_event_name":"postToolUse","generation_id":"g1","tool_name":"Write","tool_use_id":"t1",` +
		`"tool_input":{"file_path":"cart.js"}`)
	answers := both(`"hook_event_name":"stop","generation_id":"g1","status":"completed","loop_count":0`)
	if ran, _ := os.ReadFile(runs); strings.Count(answers, "followup_message") != 1 || string(ran) != "run\n" {
		t.Fatalf("the check left %q, and the answers were %s", ran, answers)
	}

	both(`"hook_event_name":"beforeSubmitPrompt","generation_id":"g2","prompt":` +
		gjson.Get(answers, "followup_message").Raw)
	if turns := status(t, project).Turns; len(turns) != 1 || turns[0].Client != "cursor" || turns[0].Retries != 1 {
		t.Errorf("turns: %+v", turns)
	}
}

func open(t *testing.T, dir string) *engine.Engine {
	e, err := engine.Open(dir, engine.Dependencies{Toolchains: builtin.All(), Wording: render.Reason})
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func trust(t *testing.T, dir string) {
	if err := open(t, dir).Workspace().SetTrusted(true); err != nil {
		t.Fatal(err)
	}
}

func status(t *testing.T, dir string) protocol.Status {
	status, err := open(t, dir).Status(t.Context(), 10)
	if err != nil {
		t.Fatal(err)
	}
	return status
}
