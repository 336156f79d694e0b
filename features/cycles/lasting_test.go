package cycles

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"proofmark/drivers"
	"proofmark/protocol"
)

func TestSavedAndUniqueValuesReachEveryPlatformAndAreStoredByName(t *testing.T) {
	var pool DriverPool
	saver, _ := platform("a", func(string, json.RawMessage) (drivers.Result, error) {
		return drivers.Result{SavedValues: map[string]string{"id": `7"`}}, nil
	})
	var got struct{ URL, Text string }
	user, _ := platform("b", func(_ string, args json.RawMessage) (drivers.Result, error) {
		err := json.Unmarshal(args, &got)
		return drivers.Result{
			Replay: compact([]string{strings.TrimPrefix(got.URL, "http://host"), "row " + got.Text, "7"}),
		}, err
	})
	const args = `{"url":"http://host/notes/{{id}}","text":"Rent {{unique}}"}`
	if early := call(t, &pool, user, Setup{}, args); !strings.Contains(early.Result.Text,
		"{{id}} was sent as it is written") {
		t.Errorf("an unsaved name passes in silence: %q", early.Result.Text)
	}
	first := got.Text
	call(t, &pool, saver, Setup{}, "{}")
	stored := string(call(t, &pool, user, Setup{}, args).Evidence.Args)
	if got.URL != `http://host/notes/7"` || got.Text != first ||
		stored != `["/notes/{{id}}","row Rent {{unique}}","7"]` {
		t.Errorf("sent %+v, stored %s", got, stored)
	}
	if call(t, new(DriverPool), user, Setup{}, args); got.Text == first {
		t.Error("two sessions share a unique value")
	}
}

// page has tools like a browser's.
func page() []drivers.Platform {
	return []drivers.Platform{{
		Name: "p", Prefix: "p_", Glances: []string{"p_look"}, Positional: func(target string) bool {
			return strings.Contains(target, "#")
		},
		Tools: func() []drivers.Tool {
			return []drivers.Tool{
				{Name: "p_go"}, {Name: "p_act"}, {Name: "p_look", ReadOnly: true}, {Name: "p_expect", ReadOnly: true},
			}
		},
	}}
}

// calls reads lines such as "go /cart" and "act! Pay", where ! marks a call that wrote.
func calls(lines ...string) (all []protocol.Evidence) {
	for _, line := range lines {
		verb, rest, _ := strings.Cut(line, " ")
		tool, wrote := strings.CutSuffix(verb, "!")
		call := protocol.Evidence{
			Cycle: "p", Tool: "p_" + tool, OK: true, ChangedNoData: !wrote, Expectation: tool == "expect",
		}
		if call.Args = compact(map[string]string{"target": rest}); tool == "go" {
			call.Args = compact(map[string]string{"url": rest})
		}
		if tool == "go" || tool == "look" {
			call.Shows = []string{tool}
		}
		all = append(all, call)
	}
	return all
}

func told(steps []protocol.Step) string {
	var words []string
	for _, step := range steps {
		words = append(words, targetOf(step.Args).URL+targetOf(step.Args).Target)
	}
	return strings.Join(words, " ")
}

func TestASaveLeavesOutExplorationAndKeepsTheLogin(t *testing.T) {
	draft := Draft{
		Name: "x", Paths: []string{"web"}, TearDown: 1,
		Earlier: calls("go /old", "act! Old", "go /login", "look form", "act Ada", "act ${param:password}",
			"act! Enter", "act! Other"),
		Calls: calls("go /about", "look a", "go /?token=1", "go /cart", "look b", "act! Add", "expect Added",
			"look c", "act! Remove"),
	}
	s, kept, err := Compose(draft, page())
	got := fmt.Sprintf("%s | %s | %s", told(s.SetUp), told(s.Steps), told(s.TearDown))
	if want := "/login Ada ${param:password} Enter | /?token=1 /cart Add Added c | Remove"; err != nil || got != want {
		t.Errorf("saved %s, %v", got, err)
	}
	if SafeToTry(s, kept, protocol.Settings{}) || !SafeToTry(s, calls("go /", "expect a"), protocol.Settings{}) {
		t.Error("only calls that write nothing are safe to try on the developer's data")
	}
	isolated := protocol.Settings{Apps: []protocol.App{{Replay: &protocol.AppReplay{}}}}
	if SafeToTry(s, kept, isolated) || !SafeToTry(s, []protocol.Evidence{{App: "web"}}, isolated) {
		t.Error("a replay-only environment makes safe only the calls that go to an app")
	}
	draft.Calls = calls("go /", "expect row #2", "act! Delete #6")
	if _, _, err := Compose(draft, page()); err == nil ||
		!strings.Contains(err.Error(), "tear-down step 1 picks Delete #6 by position") {
		t.Errorf("got %v", err)
	}
}

func TestASaveTakesAlongTheCallThatSavedItsValue(t *testing.T) {
	saves := protocol.Evidence{Cycle: "a", OK: true, Args: []byte(`{"save":{"token":"t"}}`)}
	other := protocol.Evidence{Cycle: "a", OK: true, Args: []byte(`{"save":{"id":"i"}}`)}
	uses := protocol.Evidence{Cycle: "b", OK: true, Args: []byte(`{"text":"Bearer {{token}}"}`)}
	if got := prerequisites([]protocol.Evidence{saves, saves, other}, []protocol.Evidence{uses}); len(got) != 1 ||
		!bytes.Equal(got[0].Args, saves.Args) {
		t.Errorf("took %+v", got)
	}
}

func TestAReplayLogsInSetsUpAndTearsDownEvenAfterAFailure(t *testing.T) {
	step := func(text string) string { return `[{"tool": "a_do", "args": {"text": "` + text + `"}}]` }
	files := fstest.MapFS{
		FileOf("login"): {Data: []byte(`{"version": 1, "paths": ["a"], "steps": ` + step("login") + `}`)},
		FileOf("x"): {Data: []byte(`{"version": 2, "paths": ["a"], "login": "login", "setUp": ` + step("up") +
			`, "steps": ` + step("main") + `, "tearDown": ` + step("down") + `}`)},
		FileOf("loop"): {
			Data: []byte(`{"version": 2, "paths": ["a"], "login": "loop", "steps": ` + step("main") + `}`),
		},
	}
	if _, err := Load(files, "loop", platforms()); err == nil {
		t.Error("a scenario is its own login")
	}
	for failing, want := range map[string]string{
		"":      "passed: login up main down",
		"login": "failed: login (login step 1, " + FileOf("login") + ")",
		"up":    "failed: login up (set-up step 1, " + FileOf("x") + ")",
		"main":  "failed: login up main down (step 1, " + FileOf("x") + ")",
		"down":  "failed: login up main down (tear-down step 1, " + FileOf("x") + ")",
	} {
		var made []string
		p, _ := platform("a", func(_ string, args json.RawMessage) (drivers.Result, error) {
			var given struct{ Text string }
			err := json.Unmarshal(args, &given)
			if made = append(made, given.Text); given.Text == failing {
				err = errors.New("broken")
			}
			return drivers.Result{Expectation: true}, err
		})
		s, err := Load(files, "x", []drivers.Platform{p})
		if err != nil {
			t.Fatal(err)
		}
		outcome, _ := Replayer{Platforms: []drivers.Platform{p}, Log: io.Discard}.Replay(t.Context(), s)
		got := fmt.Sprintf("%s: %s", outcome.Status, strings.Join(made, " "))
		for _, failure := range outcome.Failures {
			place, _, _ := strings.Cut(failure.Test, ",")
			got += " (" + place + ", " + failure.Path + ")"
		}
		if got != want || failing == "" && outcome.Tests.Passed != 1 {
			t.Errorf("got %s, want %s; %+v", got, want, outcome.Tests)
		}
	}
}

func TestARecordingKeepsItsFailureAndItsLatestPicturesWithinTheLimit(t *testing.T) {
	dir, elsewhere := t.TempDir(), filepath.Join(t.TempDir(), "other.jpg")
	steps := []protocol.Evidence{{}, {Frame: elsewhere}}
	for i := range 8 {
		steps = append(steps, protocol.Evidence{
			At: time.Unix(int64(i), 0), OK: i > 0, Frame: filepath.Join(dir, fmt.Sprint(i)),
		})
	}
	for _, step := range steps[1:] {
		if err := os.WriteFile(step.Frame, make([]byte, 1<<20), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	frames, leftOut := Frames(dir, steps)
	var kept []string
	for path := range frames {
		kept = append(kept, filepath.Base(path))
	}
	if slices.Sort(kept); strings.Join(kept, "") != "034567" || leftOut != 2 {
		t.Errorf("kept %v, left out %d", kept, leftOut)
	}
}
