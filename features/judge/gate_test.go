package judge

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"proofmark/protocol"
)

func TestGate(t *testing.T) {
	const auto, enforce = protocol.ModeAuto, protocol.ModeEnforce
	edit := func(w *world) { w.edit("a.go") }
	passes := func(w *world, id string) { w.pass(id) }
	fails := func(w *world, id string) { w.fail(id) }
	ends := func(status protocol.RunStatus) func(*world, string) {
		return func(w *world, id string) { w.run(id, status) }
	}
	for _, c := range []struct {
		name    string
		mode    protocol.Mode
		act     func(*world)
		outcome func(*world, string)
		// want holds, for each stop in a row, what ran and then the answer.
		want string
	}{
		{"assist never acts", protocol.ModeAssist, edit, fails, "[]allow"},
		{"good work costs no turn", auto, edit, passes, "[go:test]allow []allow"},
		{"only the affected sub-project", auto, func(w *world) { w.edit("web/app.js") }, passes, "[web/npm:test]allow"},
		{"prose", enforce, func(w *world) { w.edit("README.md") }, fails, "[]allow"},
		{"another's change", enforce, func(w *world) { edit(w); w.foreign["a.go"] = true }, fails, "[]allow"},
		{"untrusted", enforce, func(w *world) { edit(w); w.settings().Trusted = false }, fails, "[]allow"},
		{"released at the cap", auto, edit, fails, "[go:test]back [go:test]back [go:test]back [go:test]notice"},
		{"no retries", auto, func(w *world) { edit(w); w.settings().MaxRetries = 0 }, fails, "[go:test]notice"},
		{"the agent's own failure is sent back", auto, func(w *world) { edit(w); w.fail("go:test").ByAgent = true },
			fails, "[go:test]back"},
		{"a failure cured outside the files", auto, func(w *world) { edit(w); w.fail("go:test") }, passes,
			"[go:test]allow"},
		{"a build does not spare the tests", enforce, func(w *world) { edit(w); w.pass("go:build") }, passes,
			"[go:test]allow"},
		{"failed lint blocks nothing", enforce, func(w *world) { edit(w); w.fail("go:vet") }, passes, "[go:test]allow"},
		{"a failed build is sent back", auto, func(w *world) { edit(w); w.pass("go:test"); w.fail("go:build") }, fails,
			"[go:build]back"},
		{"a mended build is seen", auto, func(w *world) { edit(w); w.fail("go:build"); edit(w) }, passes,
			"[go:test go:build]allow"},
		{"required in auto", auto, func(w *world) { edit(w); w.check("go:vet").Required = true }, passes,
			"[go:test]allow"},
		{"required in enforce", enforce,
			func(w *world) { edit(w); w.pass("go:test"); w.check("go:vet").Required = true }, fails, "[go:vet]back"},
		{"could not run", enforce, edit, ends(protocol.RunCouldNotRun), "[go:test]back [go:test]allow"},
		{"cancelled", enforce, edit, ends(protocol.RunCancelled), "[go:test]allow"},
		{"a first timeout", enforce, edit, ends(protocol.RunTimedOut), "[go:test]notice []notice"},
		{"a raised limit", auto, func(w *world) {
			edit(w)
			w.run("go:test", protocol.RunTimedOut)
			w.check("go:test").TimeoutMs = 9
		}, passes, "[go:test]allow"},
		{"a timeout after a pass", auto, func(w *world) { w.pass("go:test"); edit(w) }, ends(protocol.RunTimedOut),
			"[go:test]back"},
		{"no tests at all", enforce, edit, func(w *world, id string) { w.pass(id).Tests = &protocol.TestCounts{} },
			"[go:test go:build]allow"},
		{"every test skipped", enforce, edit, func(w *world, id string) {
			w.pass(id).Tests = &protocol.TestCounts{Skipped: 1}
		}, "[go:test]back []allow"},
		{"the build comes first", auto, func(w *world) { edit(w); w.check("go:test").After = []string{"go:build"} },
			passes, "[go:build go:test]allow"},
		{"nothing can prove it", enforce, func(w *world) { w.edit("run.sh") }, passes, "[go:test go:build]allow"},
		{"a file that the tests may open", auto, func(w *world) { w.edit("page.html") }, fails, "[go:test]back"},
		{"a cycle in auto", auto, pageEdited, fails, "[]allow"},
		{"a cycle in enforce", enforce, pageEdited, fails, "[]back"},
		{"no browser", enforce, func(w *world) { pageEdited(w); w.facts.Cycles[0].Unavailable = "none" }, fails,
			"[]allow"},
		{"a replay comes first", enforce, func(w *world) { pageEdited(w); addScenario(w, "web") },
			func(w *world, _ string) { replay(w) }, "[scenario:buy]allow"},
		{"a fail verdict", enforce, func(w *world) { exercised(w); _ = w.say(verdict(protocol.VerdictFail, "x")) },
			fails, "[]back"},
		{"a fail verdict as a report", enforce, func(w *world) {
			w.settings().Fix = false
			exercised(w)
			_ = w.say(verdict(protocol.VerdictFail, "x"))
		}, fails, "[]allow"},
		{"a blocker", enforce, func(w *world) {
			pageEdited(w)
			_ = w.say(verdict(protocol.VerdictBlocked, "a card reader"))
		}, fails, "[]back []allow"},
		{"a blocker that the gate's run refutes", auto, func(w *world) {
			w.pass("go:test")
			edit(w)
			_ = w.say(verdict(protocol.VerdictBlocked, "was failing before"))
		}, fails, "[go:test]back [go:test]back"},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld()
			w.settings().Mode = c.mode
			c.act(w)
			var got []string
			for range strings.Count(c.want, "]") {
				step, ran := w.stop(func(id string) { c.outcome(w, id) })
				answer := map[Action]string{Allow: "allow", SendBack: "back"}[step.Action]
				if len(step.Notices) > 0 {
					answer = "notice"
				}
				got = append(got, fmt.Sprint(ran, answer))
			}
			if got := strings.ReplaceAll(strings.Join(got, " "), "] ", "]"); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func TestGateIsBoundedAndSparesOthersChanges(t *testing.T) {
	statuses := []protocol.RunStatus{
		protocol.RunPassed, protocol.RunFailed, protocol.RunTimedOut, protocol.RunCouldNotRun, protocol.RunCancelled,
	}
	verdicts := []protocol.VerdictStatus{
		protocol.VerdictPass, protocol.VerdictFail, protocol.VerdictNotApplicable, protocol.VerdictBlocked,
	}
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld()
		w.enableBrowser()
		addScenario(w, "web")
		settings := w.settings()
		settings.Mode = rapid.SampledFrom([]protocol.Mode{
			protocol.ModeAssist, protocol.ModeAuto, protocol.ModeEnforce,
		}).Draw(t, "mode")
		settings.MaxRetries, settings.Strict =
			rapid.IntRange(0, 4).Draw(t, "maxRetries"), rapid.Bool().Draw(t, "strict")
		w.check("go:vet").Required, w.check("go:build").Conclusive =
			rapid.Bool().Draw(t, "required"), rapid.Bool().Draw(t, "conclusive")
		run := func(id string) { w.run(id, rapid.SampledFrom(statuses).Draw(t, "status")) }
		blocks, ownCode := 0, false
		t.Repeat(map[string]func(*rapid.T){
			"edit": func(t *rapid.T) {
				w.edit(rapid.SampledFrom([]string{"a.go", "web/page.html", "run.sh"}).Draw(t, "file"))
				ownCode = true
			},
			"prose": func(*rapid.T) { w.edit("README.md") },
			"another edits": func(t *rapid.T) {
				file := rapid.SampledFrom([]string{"b.go", "web/b.html"}).Draw(t, "file")
				w.edit(file)
				w.foreign[file] = true
			},
			"run":     func(t *rapid.T) { run(rapid.SampledFrom(w.facts.Checks).Draw(t, "check").ID) },
			"call":    func(*rapid.T) { w.call("navigation", "snapshot") },
			"verdict": func(t *rapid.T) { _ = w.say(verdict(rapid.SampledFrom(verdicts).Draw(t, "verdict"), "x")) },
			"stop": func(t *rapid.T) {
				step, ran := w.stop(run)
				if step.Action == SendBack {
					blocks++
				}
				if acted := step.Action == SendBack || len(ran) > 0; acted &&
					(!ownCode || settings.Mode == protocol.ModeAssist) || blocks > settings.MaxRetries {
					t.Fatalf("%d blocks; ran %v and answered %+v with own code: %v", blocks, ran, step, ownCode)
				}
			},
		})
	})
}

func TestOwnChanges(t *testing.T) {
	at := func(second int) time.Time { return time.Unix(int64(second), 0) }
	shell := protocol.Call{Kind: protocol.ToolShell, From: at(10), Until: at(20)}
	with := func(change func(*protocol.Call)) []protocol.Call {
		call := shell
		change(&call)
		return []protocol.Call{call}
	}
	for _, c := range []struct {
		name    string
		calls   []protocol.Call
		changed int
		claims  []protocol.Authorship
		want    bool
	}{
		{"its edit tool", []protocol.Call{{Kind: protocol.ToolEdit, Paths: []string{"a.go"}}}, 15,
			[]protocol.Authorship{{Path: "a.go", At: at(16), Session: "b"}}, true},
		{"during its shell call", []protocol.Call{shell}, 15, nil, true},
		{"before it", []protocol.Call{shell}, 9, nil, false},
		{"after it", []protocol.Call{shell}, 21, nil, false},
		{"after a background one", with(func(c *protocol.Call) { c.Background = true }), 21, nil, true},
		{"early in an unfinished one", with(func(c *protocol.Call) { c.Until = time.Time{} }), 19, nil, true},
		{"long after one that was denied", with(func(c *protocol.Call) { c.Until = time.Time{} }), 60, nil, false},
		{"with the clock set back meanwhile", with(func(c *protocol.Call) { c.Until = at(5) }), 4, nil, true},
		{"another session's edit, still under way", []protocol.Call{shell}, 15,
			[]protocol.Authorship{{Path: "a.go", At: at(14), Session: "b", Pending: true}}, false},
		{"written again after that edit", []protocol.Call{shell}, 15,
			[]protocol.Authorship{{Path: "a.go", At: at(11), Session: "b", Pending: true},
				{Path: "a.go", At: at(12), Session: "b"}}, true},
		{"during a read", with(func(c *protocol.Call) { c.Kind = protocol.ToolRead }), 15, nil, false},
		{"another session's edit", []protocol.Call{shell}, 15,
			[]protocol.Authorship{{Path: "a.go", At: at(16), Session: "b"}}, false},
		{"a person's save", []protocol.Call{shell}, 15, []protocol.Authorship{{Path: "a.go", At: at(16)}}, false},
		{"written again after a save", []protocol.Call{shell}, 15,
			[]protocol.Authorship{{Path: "a.go", At: at(5)}}, true},
		{"a session with no tool events", nil, 15, nil, true},
		{"the same, and a save", nil, 15, []protocol.Authorship{{Path: "a.go", At: at(16)}}, false},
	} {
		turn := protocol.Turn{TurnStart: protocol.TurnStart{Session: "a"}, Calls: c.calls}
		if got := Own(turn, map[string]time.Time{"a.go": at(c.changed)}, c.claims)["a.go"]; got != c.want {
			t.Errorf("%s: own = %v", c.name, got)
		}
	}
}
