package judge

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"proofmark/protocol"
	"proofmark/server/render"
)

// observe records a pass that was seen to reach what the record says.
func (w *world) observe(id string, reach protocol.Reach) *protocol.Run {
	run := w.pass(id)
	run.Basis, reach.Languages = protocol.Observed, []string{"go"}
	w.facts.Reach[run.ID] = reach
	return run
}

// agentPasses records a pass in the agent's own shell.
func (w *world) agentPasses(id string) {
	w.check(id).Observable = true
	run := w.pass(id)
	run.ByAgent, run.Basis = true, ""
}

func loaded(files ...string) protocol.Reach { return protocol.Reach{Loaded: files} }

func TestOnlyWhatARunReachedIsProven(t *testing.T) {
	both := func(w *world, reach protocol.Reach) { w.observe("go:test", reach); w.observe("go:build", reach) }
	testFile := func(w *world) { w.edit("a_test.go"); w.facts.HoldsTests["a_test.go"] = true }
	runBadgeCases(t, []badgeCase{
		{"loaded", func(w *world) { w.edit("a.go"); w.observe("go:test", loaded("a.go")) }, verified, "go:test passed"},
		{"not loaded", func(w *world) { w.edit("a.go", "b.go"); both(w, loaded("a.go")) }, unverified,
			"1 of 2 proven; no test loads b.go"},
		{"the build is left to try", func(w *world) { w.edit("b.go"); w.observe("go:test", loaded()) }, unverified,
			"to try go:build"},
		{"only built", func(w *world) {
			w.edit("b.go")
			w.observe("go:test", loaded())
			w.observe("go:build", loaded("b.go"))
		}, verified, "build only"},
		{
			"source that was only read", func(
				w *world,
			) {
				w.edit("a.go")
				both(w, protocol.Reach{Opened: []string{"a.go"}})
			}, unverified, "no test loads a.go",
		},
		{"data that was read", func(w *world) { w.edit("p.html"); both(w, protocol.Reach{Opened: []string{"p.html"}}) },
			verified, ""},
		{"data that was not", func(w *world) { w.edit("p.json"); both(w, loaded("a.go")) }, unverified,
			"no check opens p.json"},
		{"a test that ran", func(w *world) { testFile(w); both(w, protocol.Reach{Tested: []string{"a_test.go"}}) },
			verified, ""},
		{"a test that was only compiled", func(w *world) { testFile(w); both(w, loaded("a_test.go")) }, unverified,
			"no test in a_test.go ran"},
		{"a test's helper", func(w *world) { w.edit("a_test.go"); both(w, loaded("a_test.go")) }, verified, ""},
		{"a test file that the runner found idle", func(w *world) {
			w.edit("a_test.go")
			both(w, protocol.Reach{Loaded: []string{"a_test.go"}, Idle: []string{"a_test.go"}})
		}, unverified, ""},
		{"source that raised, though it builds", func(w *world) {
			w.edit("a.go")
			w.observe("go:test", protocol.Reach{Raised: []string{"a.go"}})
			w.observe("go:build", loaded("a.go"))
		}, unverified, "a.go failed to load"},
		{"an idle test file, though its types are right", func(w *world) {
			w.check("go:build").Kind = protocol.KindTypecheck
			w.edit("a_test.go")
			w.observe("go:test", protocol.Reach{Loaded: []string{"a_test.go"}, Idle: []string{"a_test.go"}})
			w.observe("go:build", loaded("a_test.go"))
		}, unverified, "no test in a_test.go ran"},
		{"a test of types, which only a type check evaluates", func(w *world) {
			w.check("go:build").Kind = protocol.KindTypecheck
			w.edit("a_test.go")
			w.facts.AssertsTypes = map[string]bool{"a_test.go": true}
			w.observe("go:test", protocol.Reach{Loaded: []string{"a_test.go"}, Idle: []string{"a_test.go"}})
			w.observe("go:build", loaded("a_test.go"))
		}, verified, ""},
		{"a manifest", func(w *world) { w.edit("go.mod"); both(w, protocol.Reach{Settings: []string{"go.*"}}) },
			verified, ""},
		{"another folder's manifest", func(w *world) {
			w.edit("x/go.mod")
			both(w, protocol.Reach{Settings: []string{"go.*"}})
		}, unverified, ""},
		{"a linter's settings", func(w *world) {
			w.check("go:vet").Settings = []string{".lint*"}
			w.edit(".lintrc")
			w.pass("go:vet")
		}, verified, "go:vet"},
		{"a deletion", func(w *world) { delete(w.files, "a.go"); w.observe("go:test", loaded()) }, verified, ""},
		{
			"a lost record", func(
				w *world,
			) {
				w.edit("a.go")
				delete(w.facts.Reach, w.observe("go:test", loaded("a.go")).ID)
			}, unverified, "missing or damaged",
		},
		{"a runner that left none", func(w *world) {
			w.edit("a.go")
			w.observe("go:test", protocol.Reach{Loaded: []string{"a.go"}, Missing: "go left no record"})
		}, unverified, "go left no record"},
		{"tests that ended early, and a type check", func(w *world) {
			w.check("go:build").Kind = protocol.KindTypecheck
			w.edit("a.go")
			w.observe("go:test", protocol.Reach{Missing: "the tests ended early"})
			w.observe("go:build", loaded("a.go"))
		}, unverified, "the tests ended early"},
		{"another copy, and a build of the right one", func(w *world) {
			w.edit("a.go")
			w.observe("go:test", loaded()).Copies = []protocol.Copy{
				{Path: "a.go", Loaded: "/old/a.go", Fix: "reinstall"},
			}
			w.observe("go:build", loaded("a.go"))
		}, unverified, "go:test loaded /old/a.go in place of a.go: reinstall"},
		{"no known runner", func(w *world) { w.edit("a.go"); w.pass("go:test") }, verified, "(by folder)"},
		{"code in a browser", func(w *world) { w.edit("p.css"); w.observe("go:test", protocol.Reach{Declares: true}) },
			verified, "(by folder)"},
		{"a conclusive check, and a file that it could be seen to miss", func(w *world) {
			w.check("go:test").Conclusive = true
			w.edit("b.go")
			both(w, loaded("a.go"))
		}, unverified, "no test loads b.go"},
		{"the whole project", func(w *world) {
			w.facts.All = true
			w.edit("a.go", "b.go")
			w.observe("go:test", loaded("a.go"))
		}, verified, ""},
	})
}

func TestTheAgentsOwnRunProvesNoMoreThanAnObservedOneDid(t *testing.T) {
	earlier := func(w *world) { w.observe("go:test", loaded("a.go")); w.prompt() }
	for _, c := range []struct {
		name    string
		act     func(w *world)
		badge   protocol.Badge
		repeats bool
	}{
		{"with no observed run", func(w *world) { w.edit("a.go") }, verified, true},
		{"an added file", func(w *world) { w.edit("b.go") }, unverified, true},
		{"a renamed file", func(w *world) {
			w.edit("a.go")
			w.prompt()
			w.files["b.go"] = w.files["a.go"]
			delete(w.files, "a.go")
		}, verified, true},
		{"a file known to be reached", func(w *world) { earlier(w); w.edit("a.go") }, verified, false},
		{"a file known to be reached, by more tests", func(w *world) {
			w.observe("go:test", loaded("a.go")).Tests = &protocol.TestCounts{Passed: 1000}
			w.prompt()
			w.edit("a.go")
		}, unverified, true},
		{"a file known not to be", func(w *world) { w.edit("b.go"); earlier(w); w.edit("b.go") }, unverified, true},
		{"after an observed run on the same files",
			func(w *world) { w.edit("b.go"); w.observe("go:test", loaded("b.go")) }, verified, false},
	} {
		w := newWorld()
		w.settings().Mode = protocol.ModeAuto
		c.act(w)
		w.agentPasses("go:test")
		receipt := w.receipt()
		_, ran := w.stop(func(id string) { w.observe(id, loaded("a.go", "b.go")) })
		if receipt.Badge != c.badge || len(ran) > 0 != c.repeats {
			t.Errorf("%s: %s (%s), and the gate ran %v", c.name, receipt.Badge, receipt.Reason, ran)
		}
	}
}

func TestAnUnreachedFileGoesOnToTheTypeCheckAndTheBuildAndIsNotSentBack(t *testing.T) {
	for lineProof, want := range map[protocol.LineProof]Action{
		protocol.LineProofShow: Allow, protocol.LineProofRequire: SendBack,
	} {
		w := newWorld()
		w.add(goCheck("types", protocol.KindTypecheck))
		w.settings().Mode, w.settings().LineProof = protocol.ModeEnforce, lineProof
		w.edit("b.go")
		step, ran := w.stop(func(id string) { w.observe(id, loaded("a.go")) })
		if step.Action != want || !slices.Equal(ran, []string{"go:test", "go:types", "go:build"}) {
			t.Errorf("%s: ran %v, then %+v", lineProof, ran, step)
		}
	}
}

func TestATypeCheckThatOnlyTheDefaultChose(t *testing.T) {
	complains := func(path string) func(w *world) {
		return func(w *world) {
			w.add(goCheck("types", protocol.KindTypecheck))
			w.settings().AutoChecks, w.settings().AutoByDefault = []string{"test", "typecheck"}, true
			w.edit("a.go")
			w.pass("go:test")
			w.fail("go:types").Failures = []protocol.Failure{{Path: path}}
		}
	}
	runBadgeCases(t, []badgeCase{
		{"complains of an unchanged file", complains("old.go"), verified, ""},
		{"complains of a changed one", complains("a.go"), failed, "go:types"},
		{"has passed here", func(w *world) {
			complains("old.go")(w)
			w.pass("go:types")
			w.fail("go:types").Failures = []protocol.Failure{{Path: "old.go"}}
		}, failed, ""},
		{"was asked for", func(w *world) { complains("old.go")(w); w.settings().AutoByDefault = false }, failed, ""},
		{"cannot run", func(w *world) { complains("old.go")(w); w.run("go:types", protocol.RunCouldNotRun) },
			verified, ""},
	})
}

func TestATurnOfTheFirstReleaseKeepsItsBadge(t *testing.T) {
	stored := func(checks ...string) func(w *world) {
		return func(w *world) {
			w.check("go:test").Observable = true
			w.edit("b.go")
			w.pass("go:test").Basis = ""
			w.end()
			w.facts.Turn.End.RecordsReach, w.facts.Turn.End.Receipt.Files =
				false, []protocol.FileResult{{Path: "b.go", Checks: checks}}
		}
	}
	runBadgeCases(t, []badgeCase{{"covered", stored("go:test"), verified, ""}, {"left out", stored(), unverified, ""}})
}

func TestOneSuiteCountsOnce(t *testing.T) {
	w := newWorld()
	w.add(goCheck("again", protocol.KindTest))
	w.edit("a.go")
	reach := protocol.Reach{Loaded: []string{"a.go"}, Tested: []string{"a_test.go"}}
	w.observe("go:test", reach)
	w.observe("go:again", reach)
	if got := render.Evidence(w.receipt()); got != "10 tests" {
		t.Error(got)
	}
}

// Whatever observed runs say, a changed program is Verified only if one of them loaded it.
func TestVerifiedSourceWasLoaded(t *testing.T) {
	files := rapid.SliceOfDistinct(rapid.SampledFrom([]string{"a.go", "b.go", "c/d.go"}), rapid.ID)
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld()
		changed, seen := files.Draw(t, "changed"), map[string][]string{}
		w.edit(changed...)
		for _, id := range rapid.SliceOf(rapid.SampledFrom([]string{"go:test", "go:build", "go:vet"})).Draw(t, "runs") {
			seen[id] = slices.Sorted(slices.Values(files.Draw(t, "loaded")))
			w.observe(id, protocol.Reach{Loaded: seen[id], Opened: slices.Sorted(slices.Values(changed))})
		}
		for _, file := range w.receipt().Files {
			if want := slices.Contains(seen["go:test"], file.Path) ||
				slices.Contains(seen["go:build"], file.Path); want != (file.Badge == verified) {
				t.Fatalf("%s is %s after %v", file.Path, file.Badge, seen)
			}
		}
	})
}

func TestARecipeThatCannotStartGivesWayToTheCheckThatItWraps(t *testing.T) {
	for name, c := range map[string]struct {
		before func(w *world)
		badge  protocol.Badge
	}{
		"both are chosen":   {func(*world) {}, verified},
		"only it is chosen": {func(w *world) { w.check("go:test").Kind = protocol.KindTypecheck }, verified},
		"it wraps none":     {func(w *world) { w.check("make:test").Wraps = "" }, unverified},
		"it is required":    {func(w *world) { w.check("make:test").Required = true }, unverified},
		"it is named": {
			func(w *world) { w.settings().AutoChecks = []string{"test", "make:test"} }, unverified,
		},
		"the turn changed it":  {func(w *world) { w.facts.Altered["make:test"] = true }, unverified},
		"it has failed before": {func(w *world) { w.fail("make:test", "TestA") }, unverified},
	} {
		w := newWorld()
		w.settings().Mode = protocol.ModeAuto
		w.add(protocol.Check{ID: "make:test", Kind: protocol.KindTest, Cwd: ".", Wraps: "go:test"})
		c.before(w)
		w.edit("a.go")
		step, _ := w.stop(func(id string) {
			if id == "make:test" {
				w.run(id, protocol.RunCouldNotRun)
			} else {
				w.observe(id, loaded("a.go"))
			}
		})
		receipt := w.receipt()
		if spared := c.badge == verified; receipt.Badge != c.badge || spared != (step.Action == Allow) ||
			spared && len(receipt.Notes) != 1 {
			t.Errorf("%s: %s (%s) %q, and then %+v", name, receipt.Badge, receipt.Reason, receipt.Notes, step)
		}
	}
}

func TestARecipeThatCannotStartIsNotedOnlyWhereItIsWanted(t *testing.T) {
	w := newWorld()
	w.add(protocol.Check{ID: "make:test", Kind: protocol.KindTest, Cwd: ".", Wraps: "go:test"})
	w.run("make:test", protocol.RunCouldNotRun)
	w.prompt()
	w.edit("a.go")
	w.pass("go:test")
	if got := w.receipt(); got.Badge != verified || len(got.Notes) != 1 {
		t.Errorf("where the recipe is an auto check: %s, %q", got.Badge, got.Notes)
	}
	w.settings().AutoChecks = []string{"go:test"}
	if got := w.receipt(); got.Badge != verified || len(got.Notes) != 0 {
		t.Errorf("where it is not: %s, %q", got.Badge, got.Notes)
	}
}
