package judge

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"proofmark/protocol"
)

// attempt moves a check's newest run among its attempts.
func (w *world) attempt(run *protocol.Run, how protocol.Attempt) *protocol.Run {
	if w.facts.Attempts == nil {
		w.facts.Attempts = map[string][]protocol.Run{}
	}
	id := run.Check
	run.Attempt, run.ByAgent, run.Basis = &how, true, ""
	w.facts.Attempts[id], w.facts.Runs[id] = slices.Insert(w.facts.Attempts[id], 0, *run), w.facts.Runs[id][1:]
	return &w.facts.Attempts[id][0]
}

func TestAttemptsNeverProveAndFailUntilTheirTestPasses(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld()
		w.edit("a.go")
		failing := map[string]bool{}
		for range rapid.IntRange(1, 8).Draw(t, "attempts") {
			test := rapid.SampledFrom([]string{"A", "B"}).Draw(t, "test")
			how := protocol.Attempt{
				CommandDigest: rapid.SampledFrom([]string{"by name ", "by file "}).Draw(t, "picks") + test,
			}
			if failing[test] = rapid.Bool().Draw(t, "fails"); failing[test] {
				w.attempt(w.fail("go:test", test), how)
			} else {
				how.FixedTests = FixedTests(w.facts.Attempts["go:test"], []string{test})
				w.attempt(w.pass("go:test"), how)
			}
			want := map[bool]protocol.Badge{true: protocol.Failed, false: protocol.Unverified}[failing["A"] ||
				failing["B"]]
			if got := w.receipt(); got.Badge != want {
				t.Fatalf("%s (%s) while %v", got.Badge, got.Reason, failing)
			}
		}
		w.pass("go:test")
		if got := w.receipt(); got.Badge != protocol.Verified || len(got.Flags) > 0 {
			t.Fatalf("after a whole pass: %+v", got)
		}
	})
}

func TestOnlyARecentPlainWholeRunUnlocksACheck(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*protocol.Run)
		want   bool
	}{
		"our own":            {func(*protocol.Run) {}, true},
		"a failure":          {func(r *protocol.Run) { r.Status = protocol.RunFailed }, true},
		"the agent's, plain": {func(r *protocol.Run) { r.Basis, r.ByAgent, r.Plain = "", true, true }, true},
		"with variables":     {func(r *protocol.Run) { r.Basis, r.ByAgent = "", true }, false},
		"of release 0.1.0":   {func(r *protocol.Run) { r.Basis = "" }, false},
		"five minutes long":  {func(r *protocol.Run) { r.DurationMs = 300_000 }, false},
		"another definition": {func(r *protocol.Run) { r.Definition = "older" }, false},
		"could not run":      {func(r *protocol.Run) { r.Status = protocol.RunCouldNotRun }, false},
	} {
		w := newWorld()
		w.settings().Background = true
		c.change(w.pass("go:test"))
		w.edit("a.go")
		f := w.gather()
		receipt, gaps := Assess(f)
		if got := BackgroundChecks(f, receipt, gaps, nil); slices.Contains(got, "go:test") != c.want {
			t.Errorf("%s: the background runs %v", name, got)
		}
	}
}

func TestProseStalesOnlyARunThatMayHaveOpenedIt(t *testing.T) {
	for _, c := range []struct {
		reach protocol.Reach
		edit  string
		want  protocol.Badge
	}{
		{protocol.Reach{SeesOpens: true}, "README.md", protocol.Verified},
		{protocol.Reach{SeesOpens: true, Opened: []string{"README.md"}}, "README.md", protocol.Unverified},
		{protocol.Reach{SeesOpens: true, Opened: []string{"docs/a.md"}}, "docs/new.md", protocol.Unverified},
		{protocol.Reach{SeesOpens: true, Opened: []string{"docs/a.md"}}, "CHANGELOG.md", protocol.Verified},
		{protocol.Reach{SeesOpens: true}, "a_test.go", protocol.Unverified},
		{protocol.Reach{}, "README.md", protocol.Unverified},
	} {
		w := newWorld()
		w.edit("a.go")
		run := w.pass("go:test")
		run.Prose, run.SeesOpens = sampleLanguages().ProseOpened(c.reach)
		w.edit(c.edit)
		if got := w.receipt(); got.Badge != c.want {
			t.Errorf("%s after %+v: %s, %s", c.edit, c.reach, got.Badge, got.Reason)
		}
	}
}
