package judge

import (
	"strings"
	"testing"

	"proofmark/protocol"
)

func pageEdited(w *world) { w.enableBrowser(); w.edit("web/page.html") }

func served() []protocol.FileCoverage {
	return []protocol.FileCoverage{{Path: "web/page.html", Opened: true}}
}

func exercised(w *world) { pageEdited(w); w.call("navigation"); w.call("snapshot").Ran = served() }

func verdict(status protocol.VerdictStatus, text string) protocol.Verdict {
	return protocol.Verdict{Status: status, Reason: text}
}

func addScenario(w *world, paths ...string) {
	w.add(protocol.Check{ID: "scenario:buy", Kind: protocol.KindScenario, Paths: paths, Cycles: []string{"browser"}})
}

func replay(w *world) {
	w.pass("scenario:buy").Steps = []protocol.Evidence{
		{Cycle: "browser", OK: true, Shows: []string{"navigation", "screenshot"}, Ran: served()},
	}
}

func TestCycles(t *testing.T) {
	pass := func(w *world) { _ = w.say(verdict(protocol.VerdictPass, "")) }
	exempt := func(w *world) { _ = w.say(verdict(protocol.VerdictNotApplicable, "a comment")) }
	runBadgeCases(t, []badgeCase{
		{"due", pageEdited, unverified, "the browser cycle is missing: it needs a navigation, a look"},
		{"calls without a verdict", exercised, unverified, "needs a verdict"},
		{"an honest pass", func(w *world) { exercised(w); pass(w) }, verified, "the browser cycle passed"},
		{"a pass with no calls", func(w *world) { pageEdited(w); pass(w) }, failed, "lacks a navigation, a look"},
		{
			"a call that failed", func(
				w *world,
			) {
				pageEdited(w)
				w.call("snapshot")
				w.call("navigation").OK = false
				pass(w)
			}, failed, "lacks a navigation on",
		},
		{"calls on old code", func(w *world) { exercised(w); w.edit("web/page.html"); pass(w) }, failed, "lacks"},
		{"an edit during a call", func(w *world) {
			pageEdited(w)
			w.call("navigation", "snapshot").Before = w.facts.Base
			pass(w)
		}, failed, "lacks"},
		{"an edit after the pass", func(w *world) { exercised(w); pass(w); w.edit("web/page.html") }, unverified,
			"missing"},
		{"prose after the pass", func(w *world) { exercised(w); pass(w); w.edit("README.md") }, verified, ""},
		{
			"an error after the pass", func(
				w *world,
			) {
				exercised(w)
				pass(w)
				w.call().Errors = []protocol.ObservedError{{Text: "boom"}}
			}, unverified, "needs a verdict",
		},
		{"a fail", func(w *world) { exercised(w); _ = w.say(verdict(protocol.VerdictFail, "no total")) }, failed,
			"no total"},
		{"files that the cycle does not match", func(w *world) { w.edit("a.go"); exercised(w); pass(w) }, unverified,
			"1 of 2 proven"},
		{
			"ignored patterns start none", func(
				w *world,
			) {
				w.settings().IgnoredVerifyPatterns = []string{"web/**"}
				pageEdited(w)
			}, unverified, "no check covers",
		},
		{"unavailable", func(w *world) { pageEdited(w); w.facts.Cycles[0].Unavailable = "no Chrome" }, unverified,
			"no Chrome"},
		{"exempt", func(w *world) { pageEdited(w); exempt(w) }, na, "does not apply: a comment"},
		{"an exemption spares no check", func(w *world) { w.edit("a.go"); pageEdited(w); exempt(w) }, unverified,
			"nothing ran"},
		{"an exemption with no cycle due", func(w *world) { w.enableBrowser(); w.edit("run.sh"); exempt(w) },
			unverified, "nothing ran"},
		{"enforce waits for a due cycle", func(w *world) {
			w.settings().Mode = protocol.ModeEnforce
			pageEdited(w)
			w.check("web/npm:test").Scope = protocol.Scope{}
			w.pass("web/npm:test")
		}, unverified, "browser cycle is missing"},
		{"a conclusive check", func(w *world) {
			w.settings().Mode = protocol.ModeEnforce
			w.add(protocol.Check{ID: "custom:e2e", Kind: protocol.KindTest, Cwd: ".", Conclusive: true})
			pageEdited(w)
			w.pass("custom:e2e")
		}, verified, "custom:e2e"},
		{"a replay", func(w *world) { addScenario(w, "web/**"); pageEdited(w); replay(w) }, verified, "browser cycle"},
		{"a replay for other files", func(w *world) { addScenario(w, "shop/**"); pageEdited(w); replay(w) }, unverified,
			"missing"},
		{"a replay short of the needs",
			func(w *world) { addScenario(w, "web/**"); pageEdited(w); w.pass("scenario:buy") }, unverified, "missing"},
		{"a replay before an edit outside its paths", func(w *world) {
			addScenario(w, "web/**")
			pageEdited(w)
			replay(w)
			w.edit("a.go")
			w.pass("go:test")
		}, unverified, "missing"},
		{
			"a failed replay", func(
				w *world,
			) {
				addScenario(w, "web/**")
				pageEdited(w)
				w.fail("scenario:buy", "step 2")
			}, failed, "scenario:buy failed at step 2",
		},
	})
}

func TestVerdictsAreRefused(t *testing.T) {
	sawError := func(w *world) {
		exercised(w)
		w.call().Errors = []protocol.ObservedError{{Text: "500 GET /cart", Keys: []string{"500"}}}
	}
	strict := func(w *world) { pageEdited(w); w.settings().Strict = true }
	broke := func(w *world) { w.pass("go:test"); w.prompt(); w.edit("a.go"); w.fail("go:test") }
	for _, c := range []struct {
		name    string
		act     func(w *world)
		verdict protocol.Verdict
		refusal string
	}{
		{"an unnamed error", sawError, verdict(protocol.VerdictPass, ""), "does not name: 500 GET /cart"},
		{"a named error", sawError,
			protocol.Verdict{Status: protocol.VerdictPass, Issues: []string{"the 500 is the stub's"}}, ""},
		{"no such status", pageEdited, verdict("great", ""), "not one of"},
		{"no reason", pageEdited, verdict(protocol.VerdictNotApplicable, " "), "needs a reason"},
		{
			"no such cycle", pageEdited, protocol.Verdict{Status: protocol.VerdictPass,
				NotApplicable: map[string]string{"ios": "x"}}, "not an enabled cycle",
		},
		{"one cycle exempt", pageEdited,
			protocol.Verdict{Status: protocol.VerdictPass, NotApplicable: map[string]string{"browser": "x"}}, ""},
		{"strict and exempt", strict, verdict(protocol.VerdictNotApplicable, "x"), "strict"},
		{
			"strict and one cycle exempt", strict, protocol.Verdict{Status: protocol.VerdictPass,
				NotApplicable: map[string]string{"browser": "x"}}, "strict",
		},
		{"strict and blocked", strict, verdict(protocol.VerdictBlocked, "x"), "strict"},
		{"exempt after a fail", func(w *world) {
			pageEdited(w)
			_ = w.say(verdict(protocol.VerdictFail, "x"))
			w.edit("web/page.html")
		}, verdict(protocol.VerdictNotApplicable, "x"), "after a fail"},
		{"a pass over a failed conclusive check", func(w *world) {
			w.check("go:test").Conclusive = true
			exercised(w)
			w.fail("go:test")
		}, verdict(protocol.VerdictPass, ""), "conclusive check go:test failed"},
		{"blocked by its own breakage", broke, verdict(protocol.VerdictBlocked, "was failing before"),
			"passed before this turn"},
		{"blocked by another session's", func(w *world) { broke(w); w.facts.OthersChanged = true },
			verdict(protocol.VerdictBlocked, "not mine"), ""},
	} {
		w := newWorld()
		c.act(w)
		if err := w.say(c.verdict); (err == nil) != (c.refusal == "") ||
			err != nil && !strings.Contains(err.Error(), c.refusal) {
			t.Errorf("%s: got %v, want %q", c.name, err, c.refusal)
		}
	}
}
