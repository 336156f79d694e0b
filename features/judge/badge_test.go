package judge

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"proofmark/protocol"
)

const (
	verified   = protocol.Verified
	unverified = protocol.Unverified
	failed     = protocol.Failed
	na         = protocol.NotApplicable
)

type badgeCase struct {
	name   string
	act    func(w *world)
	badge  protocol.Badge
	reason string
}

func runBadgeCases(t *testing.T, cases []badgeCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld()
			c.act(w)
			if got := w.receipt(); got.Badge != c.badge || !strings.Contains(got.Reason, c.reason) {
				t.Errorf("got %s: %s\nwant %s: …%s…", got.Badge, got.Reason, c.badge, c.reason)
			}
		})
	}
}

func TestWhatNeedsProof(t *testing.T) {
	runBadgeCases(t, []badgeCase{
		{"nothing changed", func(*world) {}, na, "no code changed"},
		{"prose, CI and tooling", func(w *world) {
			w.edit("README.md", "docs/a.png", ".github/workflows/ci.yml", "Dockerfile", ".claude/x.json", ".gitignore")
		}, na, "no code changed"},
		{"Markdown among tests is code", func(w *world) { w.edit("testdata/in.md") }, unverified, "nothing ran"},
		{"a manifest is code", func(w *world) { w.edit("go.mod") }, unverified, "nothing ran"},
		{"a deletion is a change", func(w *world) { delete(w.files, "a.go") }, unverified, "nothing ran"},
		{"ignored", func(w *world) { w.settings().Ignore = []string{"gen"}; w.edit("gen/x.go") }, na,
			"no code changed"},
		{"prose that a check names", func(w *world) {
			w.add(protocol.Check{ID: "custom:docs", Kind: protocol.KindTest, Paths: []string{"*.md"}})
			w.edit("README.md")
		}, unverified, "nothing ran"},
		{"off", func(w *world) { w.settings().Mode = protocol.ModeOff; w.edit("a.go"); w.fail("go:test") }, na, "off"},
		{"earlier changes are named", func(w *world) { w.facts.Earlier = []string{"b.go"} }, na,
			"still unproven: b.go"},
	})
}

func TestWhatProves(t *testing.T) {
	runBadgeCases(t, []badgeCase{
		{"a test", func(w *world) { w.edit("a.go"); w.pass("go:test") }, verified,
			"go:test passed on the current files"},
		{"a test with no counts", func(w *world) { w.edit("a.go"); w.pass("go:test").Tests = nil }, verified,
			"go:test"},
		{"a build", func(w *world) { w.edit("a.go"); w.pass("go:build") }, verified, "(build only)"},
		{"a typecheck", func(w *world) {
			w.add(goCheck("types", protocol.KindTypecheck))
			w.edit("a.go")
			w.pass("go:types")
		}, verified, "go:types"},
		{"a conclusive custom check", func(w *world) {
			w.add(protocol.Check{ID: "custom:e2e", Kind: protocol.KindCustom, Cwd: ".", Conclusive: true})
			w.edit("run.sh")
			w.pass("custom:e2e")
		}, verified, "custom:e2e"},
		{"a build and a test file", func(w *world) { w.edit("a.go", "a_test.go"); w.pass("go:build") }, unverified,
			"1 of 2 proven; a build proves no test file"},
		{"lint", func(w *world) { w.edit("a.go"); w.pass("go:vet") }, unverified,
			"only lint, format or custom checks ran (go:vet)"},
		{"no tests", func(w *world) { w.edit("a.go"); w.pass("go:test").Tests = &protocol.TestCounts{} }, unverified,
			"no tests ran in go:test"},
		{"all skipped", func(w *world) { w.edit("a.go"); w.pass("go:test").Tests = &protocol.TestCounts{Skipped: 3} },
			unverified, "3 tests skipped"},
		{"a doubt", func(w *world) { w.edit("a.go"); w.pass("go:test").Doubt = "node_modules is old" }, unverified,
			"node_modules is old"},
		{"another sub-project's tests", func(w *world) { w.edit("a.go"); w.pass("web/npm:test") }, unverified,
			"nothing ran"},
		{"a nested sub-project", func(w *world) { w.edit("web/data.json"); w.pass("go:test") }, unverified,
			"nothing ran"},
		{"another language", func(w *world) { w.edit("a.go", "run.sh"); w.pass("go:test") }, unverified,
			"1 of 2 proven; no check covers run.sh"},
		{"a notebook", func(w *world) { w.edit("a.ipynb"); w.pass("go:test") }, unverified, "no check covers a.ipynb"},
		{
			"could not run", func(
				w *world,
			) {
				w.edit("a.go")
				w.run("go:test", protocol.RunCouldNotRun).Problem = "install Go"
			}, unverified, "could not run: install Go",
		},
		{"cancelled", func(w *world) { w.edit("a.go"); w.run("go:test", protocol.RunCancelled) }, unverified,
			"nothing ran"},
		{"cancelled after a pass", func(w *world) {
			w.edit("a.go")
			w.pass("go:test")
			w.run("go:test", protocol.RunCancelled)
		}, verified, "go:test"},
		{"an altered check with a count", func(w *world) {
			w.facts.Altered["go:test"] = true
			w.edit("a.go")
			w.pass("go:test")
		}, verified, "go:test"},
		{
			"an altered check with none", func(
				w *world,
			) {
				w.facts.Altered["go:test"] = true
				w.edit("a.go")
				w.pass("go:test").Tests = nil
			}, unverified, "go:test itself was changed",
		},
		{"a damaged turn", func(w *world) { w.facts.Turn.Damaged = true; w.edit("a.go"); w.pass("go:test") },
			unverified, "damaged"},
		{"untrusted", func(w *world) {
			w.settings().Mode, w.settings().Trusted =
				protocol.ModeAuto, false
			w.edit("a.go")
		}, unverified, "proofmark trust"},
		{"tests after their build", func(w *world) {
			w.check("go:test").After = []string{"go:build"}
			w.edit("a_test.go")
			w.pass("go:build")
			w.pass("go:test")
		}, verified, "go:test"},
		{"tests before their build", func(w *world) {
			w.check("go:test").After = []string{"go:build"}
			w.edit("a_test.go")
			w.pass("go:test")
			w.pass("go:build")
		}, unverified, "output of an older go:build"},
	})
}

func TestFreshness(t *testing.T) {
	passed := func(w *world) { w.edit("a.go"); w.pass("go:test") }
	runBadgeCases(t, []badgeCase{
		{"a later edit", func(w *world) { passed(w); w.edit("a.go") }, unverified, "stale: a.go changed since"},
		{"later prose", func(w *world) { passed(w); w.edit("README.md") }, unverified, "stale: README.md"},
		{"later tooling", func(w *world) { passed(w); w.edit(".proofmark/config.json") }, verified, ""},
		{"an undone edit", func(w *world) {
			passed(w)
			was := w.files["a.go"]
			w.edit("a.go")
			w.fail("go:test")
			w.files["a.go"] = was
		}, verified, ""},
		{"an edit outside a check's paths", func(w *world) {
			w.check("go:test").Paths = []string{"*.go"}
			passed(w)
			w.edit("README.md")
		}, verified, ""},
		{"another definition", func(w *world) { passed(w); w.check("go:test").Definition = "new" }, unverified,
			"command or script has changed"},
		{
			"an edit during the run", func(
				w *world,
			) {
				w.edit("a.go")
				w.pass("go:test").ChangedDuring = []string{"a.go"}
			}, unverified, "a.go changed while it ran",
		},
		{"a tree that is gone", func(w *world) { w.edit("a.go"); w.pass("go:test").After = "pruned" }, unverified,
			"no longer on record"},
		{"no fingerprint", func(w *world) { w.edit("a.go"); w.pass("go:test").After = "" }, unverified, "not known"},
		{"a by-product", func(w *world) {
			passed(w)
			w.edit("coverage.out")
			w.facts.ByProducts["coverage.out"] = map[string]bool{w.files["coverage.out"]: true}
		}, verified, ""},
		{"a by-product that someone changed", func(w *world) {
			passed(w)
			w.facts.ByProducts["coverage.out"] = map[string]bool{"as written": true}
			w.edit("coverage.out")
		}, unverified, "stale: coverage.out"},
		{"a closed turn, verified afterwards", func(w *world) { w.edit("a.go"); w.end(); w.pass("go:test") },
			verified, ""},
		{"a closed turn, and a later one's failure",
			func(w *world) { passed(w); w.end(); w.edit("a.go"); w.fail("go:test") }, verified, ""},
		{"a closed turn, and a later one's pass", func(w *world) { w.edit("a.go"); w.end(); passed(w) }, unverified,
			"nothing ran"},
	})
}

func TestFailures(t *testing.T) {
	runBadgeCases(t, []badgeCase{
		{"names tests", func(w *world) { w.edit("a.go"); w.fail("go:test", "TestA", "TestB") }, failed,
			"go:test failed (exit 1): TestA, TestB"},
		{"names three checks", func(w *world) {
			w.edit("a.go")
			for _, check := range w.facts.Checks {
				w.fail(check.ID)
			}
		}, failed, "go:vet failed (exit 1) and 1 more"},
		{"a timeout", func(w *world) { w.edit("a.go"); w.run("go:test", protocol.RunTimedOut).DurationMs = 2000 },
			failed, "timed out after 2s"},
		{"lint beside a pass", func(w *world) { w.edit("a.go"); w.pass("go:test"); w.fail("go:vet") }, failed,
			"go:vet"},
		{"the newest run decides", func(w *world) { w.edit("a.go"); w.pass("go:test"); w.fail("go:test") }, failed, ""},
		{
			"an edit and a build erase nothing", func(
				w *world,
			) {
				w.edit("a.go")
				w.fail("go:test")
				w.edit("a.go")
				w.pass("go:build")
			}, unverified, "needs a fresh pass",
		},
		{"nor does a new turn", func(w *world) { w.fail("go:test"); w.prompt(); w.edit("a.go"); w.pass("go:build") },
			unverified, "needs a fresh pass"},
		{"nor does skipping every test", func(w *world) {
			w.edit("a.go")
			w.fail("go:test")
			w.edit("a.go")
			w.pass("go:test").Tests = &protocol.TestCounts{Skipped: 1}
			w.pass("go:build")
		}, unverified, "no test ran"},
		{
			"a build that failed in this turn", func(
				w *world,
			) {
				w.edit("a.go")
				w.fail("go:build")
				w.edit("a.go")
				w.pass("go:test")
			}, unverified, "go:build failed",
		},
		{"a build that failed in an earlier one",
			func(w *world) { w.fail("go:build"); w.prompt(); w.edit("a.go"); w.pass("go:test") }, verified, ""},
		{"a dependant that failed", func(w *world) {
			w.check("web/npm:test").DependsOn = []string{"."}
			w.edit("a.go")
			w.fail("web/npm:test")
			w.edit("a.go")
			w.pass("go:test")
		}, unverified, "web/npm:test failed"},
		{
			"tests that could not run, and a build", func(
				w *world,
			) {
				w.edit("a.go")
				w.run("go:test", protocol.RunCouldNotRun)
				w.pass("go:build")
			}, unverified, "could not run",
		},
		{"a required check in enforce", func(w *world) {
			w.settings().Mode, w.check("go:vet").Required = protocol.ModeEnforce, true
			w.edit("a.go")
			w.pass("go:test")
		}, unverified, "required: go:vet has not run"},
		{"a required check in assist",
			func(w *world) { w.check("go:vet").Required = true; w.edit("a.go"); w.pass("go:test") }, verified, ""},
	})
}

func TestAnEmptySuiteBesideAFullOneIsNamed(t *testing.T) {
	w := newWorld()
	w.add(goCheck("more", protocol.KindTest))
	w.edit("a.go")
	w.pass("go:test")
	w.pass("go:more").Tests = &protocol.TestCounts{}
	if got := w.receipt(); got.Badge != verified || !slices.Contains(got.Notes, "no tests ran in go:more") {
		t.Errorf("got %s with notes %q", got.Badge, got.Notes)
	}
}

func TestFailuresAreNewOrAlreadyFailing(t *testing.T) {
	w := newWorld()
	w.fail("go:test", "TestOld")
	w.prompt()
	w.edit("a.go")
	w.fail("go:test", "TestOld", "TestNew")
	if got := w.receipt().Checks[0].Failures; got[0].Age != protocol.FailureOld || got[1].Age != protocol.FailureNew {
		t.Errorf("got %+v", got)
	}

	w = newWorld()
	w.edit("a.go")
	w.fail("go:test", "TestA")
	if got := w.receipt().Checks[0].Failures[0].Age; got != "" {
		t.Errorf("with no earlier run the age is %q", got)
	}
}

func TestFlags(t *testing.T) {
	const claim = "All tests pass."
	for _, c := range []struct {
		name string
		act  func(w *world)
		want string
	}{
		{"none", func(w *world) {
			w.edit("a.go")
			w.fail("go:test", "TestA")
			w.edit("a.go")
			w.pass("go:test")
		}, "[]"},
		{"a false claim", func(w *world) { w.edit("a.go"); w.facts.SuccessClaim = claim },
			"[{claimed_not_checked the agent said “All tests pass.”}]"},
		{"a true claim", func(w *world) { w.edit("a.go"); w.pass("go:test"); w.facts.SuccessClaim = claim }, "[]"},
		{"flaky", func(w *world) { w.edit("a.go"); w.fail("go:test", "TestA"); w.pass("go:test") },
			"[{flaky go:test both passed and failed on these files: TestA}]"},
		{"fewer tests", func(w *world) {
			w.pass("go:test")
			w.prompt()
			w.edit("a.go")
			w.pass("go:test").Tests.Passed = 9
		}, "[{tests_weakened the tests that go:test runs dropped from 10 to 9}]"},
		{"only tests changed", func(w *world) {
			w.edit("a.go")
			w.fail("go:test", "TestA")
			w.edit("a_test.go")
			w.pass("go:test")
		}, "[{expectations_changed only tests changed between the failure of go:test and its pass (a_test.go)}]"},
		{"a new test was corrected", func(w *world) {
			w.edit("a.go")
			w.fail("go:test", "TestNew")
			w.edit("a_test.go")
			w.pass("go:test")
			w.facts.Trials.Found.Tests = []protocol.TestsTrial{{Check: "go:test", Base: w.gather().Base}}
		}, "[]"},
		{"a known failure is not flaky", func(w *world) {
			w.edit("a.go")
			w.pass("go:test")
			w.fail("go:test", "TestA").Failures[0].Age = protocol.FailureKnown
		}, "[]"},
		{"a test that did not compile", func(w *world) {
			w.edit("a_test.go")
			w.fail("go:test").Failures = []protocol.Failure{{Path: "a_test.go", Message: "undefined: x"}}
			w.edit("a_test.go")
			w.pass("go:test")
		}, "[]"},
		{"settings", func(w *world) { w.facts.SettingsChanged = true },
			"[{checks_changed Proofmark's settings changed}]"},
	} {
		w := newWorld()
		c.act(w)
		var flags []string
		for _, flag := range w.receipt().Flags {
			flags = append(flags, fmt.Sprintf("{%s %s}", flag.Kind, flag.Detail))
		}
		if got := fmt.Sprint(flags); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

// Whatever happens, Verified means that a proving check's last word on exactly
// these files was a pass, and that no check's last word on them was a failure.
func TestVerifiedRestsOnTheFilesAsTheyAre(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld()
		lastWord := map[[2]string]protocol.RunStatus{}
		for range rapid.IntRange(1, 20).Draw(t, "steps") {
			if rapid.Bool().Draw(t, "edit") {
				w.files[rapid.SampledFrom([]string{"a.go", "a_test.go", "README.md"}).Draw(t,
					"file")] = rapid.SampledFrom([]string{"0", "1", "2"}).Draw(t, "text")
			} else {
				id := rapid.SampledFrom([]string{"go:test", "go:build", "go:vet"}).Draw(t, "check")
				status := rapid.SampledFrom([]protocol.RunStatus{
					protocol.RunPassed, protocol.RunFailed, protocol.RunTimedOut, protocol.RunCouldNotRun,
				}).Draw(t, "status")
				w.run(id, status)
				if status != protocol.RunCouldNotRun {
					lastWord[[2]string{id, w.fingerprint()}] = status
				}
			}
			said := func(id string) protocol.RunStatus { return lastWord[[2]string{id, w.fingerprint()}] }
			broken := slices.ContainsFunc([]string{"go:test", "go:build", "go:vet"}, func(id string) bool {
				return said(id) == protocol.RunFailed || said(id) == protocol.RunTimedOut
			})
			tested := said("go:test") == protocol.RunPassed
			built := said("go:build") == protocol.RunPassed && w.files["a_test.go"] == "0"
			badge := w.receipt().Badge
			if untouched := w.files["a.go"] == "0" && w.files["a_test.go"] == "0"; untouched != (badge == na) {
				t.Fatalf("%s on %v", badge, w.files)
			} else if !untouched && (broken != (badge == failed) || badge == verified && !tested && !built) {
				t.Fatalf("%s on %v after %v", badge, w.files, lastWord)
			}
		}
	})
}

func TestAStoredReceiptGivesWayToALaterFailure(t *testing.T) {
	w := newWorld()
	w.edit("a.go")
	w.pass("go:test")
	stored := w.receipt()
	w.end()
	w.facts.Runs["go:test"] = nil
	if !w.gather().LostEvidence(stored) {
		t.Error("its pass is gone, and the stored receipt is not used")
	}
	w.fail("go:test")
	if w.gather().LostEvidence(stored) {
		t.Error("the stored Verified hides a failure on the same files")
	}
}
