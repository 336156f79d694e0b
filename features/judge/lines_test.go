package judge

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"proofmark/protocol"
)

// measured is a world whose changed files gain two functions, on lines 1-2 and
// 3-4, and whose runs executed what the test puts in ran.
func measured(proof protocol.LineProof) (w *world, ran map[string]protocol.FileCoverage) {
	w, ran = newWorld(), map[string]protocol.FileCoverage{}
	w.settings().LineProof = proof
	w.rewrite = protocol.CodeChange{
		Lines:     []int{1, 2, 3, 4},
		Functions: []protocol.Function{{Name: "f", Start: 1, Body: 2, End: 2}, {Name: "g", Start: 3, Body: 4, End: 4}},
	}
	w.ran = ran
	return w, ran
}

func tally(r protocol.Receipt) string {
	if r.Lines == nil {
		return string(r.Badge)
	}
	return fmt.Sprintf("%s %d/%d, %d not measured", r.Badge, r.Lines.Executed, r.Lines.Changed,
		len(r.Lines.NotMeasured))
}

func TestOnlyFreshPassingEvidenceExecutesLines(t *testing.T) {
	w, ran := measured(protocol.LineProofShow)
	w.enableBrowser()
	expect := func(when, want string) {
		t.Helper()
		if got := tally(w.receipt()); got != want {
			t.Errorf("%s: %s, want %s", when, got, want)
		}
	}
	browse := func(file protocol.FileCoverage) *protocol.Evidence {
		call := w.call("navigation", "snapshot")
		file.Path = "web/app.js"
		call.Ran = []protocol.FileCoverage{file}
		return call
	}
	w.facts.Cycles[0].Patterns = []string{"web/**"}
	w.edit("web/app.js")
	ran[w.fail("web/npm:test", "a").ID] = protocol.FileCoverage{Path: "web/app.js", Hit: []int{1, 2, 3, 4}}
	expect("after a failure", "failed")
	ran[w.pass("web/npm:test").ID] = protocol.FileCoverage{
		Path: "web/app.js", Unloaded: true, Missed: []int{1, 2, 3, 4},
	}
	expect("never loaded", "verified 0/4, 0 not measured")
	browse(protocol.FileCoverage{Hit: []int{2}, Missed: []int{3, 4}})
	browse(protocol.FileCoverage{Hit: []int{3, 4}}).OK = false
	expect("with no verdict", "verified 0/4, 0 not measured")
	if err := w.say(protocol.Verdict{Status: protocol.VerdictPass, Checks: []string{"looked"}}); err != nil {
		t.Fatal(err)
	}
	expect("once the cycle has passed", "verified 1/3, 0 not measured")

	w.prompt() // In a new turn, the failure above is owed nothing.
	w.edit("web/app.js")
	expect("after an edit", "unverified")
	browse(protocol.FileCoverage{Hit: []int{2}, Partial: true})
	if err := w.say(protocol.Verdict{Status: protocol.VerdictPass, Checks: []string{"probed"}}); err != nil {
		t.Fatal(err)
	}
	expect("with a probe alone", "verified 0/0, 1 not measured")
}

func TestRequireMeasuresAPassOnceAndAsksOnlyForWhatCanBeDone(t *testing.T) {
	for name, c := range map[string]struct {
		coverage protocol.FileCoverage
		action   Action
		badge    protocol.Badge
	}{
		"only its definition ran": {
			protocol.FileCoverage{Path: "a.go", Hit: []int{1, 2, 3}, Missed: []int{4}}, SendBack, protocol.Unverified,
		},
		"both ran": {protocol.FileCoverage{Path: "a.go", Hit: []int{2, 4}}, Allow, protocol.Verified},
		"no data": {
			protocol.FileCoverage{Path: "a.go", NotMeasured: "the report is cut off"}, Allow, protocol.Unverified,
		},
		"nothing was stored": {protocol.FileCoverage{}, Allow, protocol.Unverified},
	} {
		w, ran := measured(protocol.LineProofRequire)
		w.settings().Mode = protocol.ModeAuto
		w.edit("a.go")
		w.pass("go:test").ByAgent = true
		step, runs := w.stop(func(id string) { ran[w.pass(id).ID] = c.coverage })
		if step.Action != c.action || len(runs) != 1 || w.receipt().Badge != c.badge {
			t.Errorf("%s: %+v after %v, and %s", name, step, runs, w.receipt().Reason)
		}
		if c.action == SendBack && !strings.Contains(step.Gaps[0].Detail, "ran g (lines 3-4) in a.go") {
			t.Errorf("the agent is told %q", step.Gaps[0].Detail)
		}
	}
}

func TestCoverageNeverRaisesABadgeAndOnlyRequireLowersIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		file := protocol.FileCoverage{
			Path: "a.go", NotMeasured: rapid.SampledFrom([]string{"", "", "why"}).Draw(t, "cause"),
		}
		hit := rapid.SliceOfN(rapid.Bool(), 4, 4).Draw(t, "hit")
		for i, ran := range hit {
			if ran {
				file.Hit = append(file.Hit, i+1)
			} else {
				file.Missed = append(file.Missed, i+1)
			}
		}
		status := rapid.SampledFrom([]protocol.RunStatus{
			protocol.RunPassed, protocol.RunPassed, protocol.RunFailed, protocol.RunCancelled,
		}).Draw(t, "status")
		stale := rapid.Bool().Draw(t, "stale")
		judge := func(proof protocol.LineProof) protocol.Receipt {
			w, ran := measured(proof)
			w.edit("a.go")
			if ran[w.run("go:test", status).ID] = file; stale {
				w.edit("a_test.go")
			}
			return w.receipt()
		}
		off, show, require :=
			judge(protocol.LineProofOff), judge(protocol.LineProofShow), judge(protocol.LineProofRequire)
		want := off.Badge
		if want == protocol.Verified && (!hit[1] || !hit[3]) {
			want = protocol.Unverified
		}
		if off.Lines != nil || show.Badge != off.Badge || require.Badge != want {
			t.Fatalf("off: %s; show: %s; require: %s", tally(off), tally(show), tally(require))
		}
	})
}

func TestAPlainRunDecidesWhatMeasuringMayHaveCaused(t *testing.T) {
	failing := func(test string) protocol.Outcome {
		return protocol.Outcome{Status: protocol.RunFailed, Failures: []protocol.Failure{{Test: test}}}
	}
	passedIn := func(ms int64) protocol.Outcome { return protocol.Outcome{Status: protocol.RunPassed, DurationMs: ms} }
	late := protocol.Outcome{Status: protocol.RunTimedOut}
	for name, c := range map[string]struct {
		now, before protocol.Outcome
		want        Repeat
	}{
		"a crash at the start": {
			protocol.Outcome{Status: protocol.RunFailed, DurationMs: 50}, passedIn(5000), RepeatAll,
		},
		"a late failure with no name": {
			protocol.Outcome{Status: protocol.RunFailed, DurationMs: 4000}, passedIn(5000), RepeatNothing,
		},
		"a new failure":              {failing("A"), passedIn(1), RepeatFailedTests},
		"another test":               {failing("A"), failing("B"), RepeatFailedTests},
		"the same test again":        {failing("A"), failing("A"), RepeatNothing},
		"a slow check that is late":  {late, passedIn(500), RepeatAll},
		"a quick check that is late": {late, passedIn(10), RepeatNothing},
		"an interrupt":               {protocol.Outcome{Status: protocol.RunCancelled}, passedIn(500), RepeatNothing},
	} {
		if got := RepeatToRuleOutObserver(c.now, []protocol.Run{{Outcome: c.before}}, 1000); got != c.want {
			t.Errorf("%s: %v", name, got)
		}
	}
}
