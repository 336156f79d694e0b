package judge

import (
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"

	"proofmark/protocol"
	"proofmark/server/render"
)

func worded() Wording { return render.Reason }

// world is a workspace in memory, on which a test acts out one turn.
type world struct {
	files map[string]string
	trees map[string]map[string]string
	facts Facts
	seq   int64
	// foreign holds the changed paths that are not the turn's own.
	foreign map[string]bool
	// rewrite is what each change did, and ran what each run executed.
	rewrite protocol.CodeChange
	ran     map[string]protocol.FileCoverage
}

func sampleLanguages() *Languages {
	return NewLanguages(
		Language{Name: "go", Sources: ".go", Manifests: "go.mod go.sum", TestNames: "*_test"},
		Language{Name: "javascript", Sources: ".js .jsx .ts .tsx", Manifests: "package.json", SeenInCycles: true},
		Language{Name: "python", Sources: ".py", SeenInCycles: true},
		Language{Name: "ruby", Sources: ".rb"},
		Language{Name: "other", Sources: ".ipynb"},
		Language{Name: "web", Data: ".html .css"},
		Language{Name: "shell", Data: ".sh"},
	)
}

func goCheck(name string, kind protocol.Kind) protocol.Check {
	return protocol.Check{
		ID: "go:" + name, Kind: kind, Cwd: ".",
		Scope: protocol.Scope{Except: []string{"web"}, Languages: []string{"go"}},
	}
}

func newWorld() *world {
	w := &world{
		files: map[string]string{
			"a.go": "0", "a_test.go": "0", "README.md": "0", "web/app.js": "0", "web/page.html": "0",
		},
		trees: map[string]map[string]string{}, foreign: map[string]bool{},
	}
	w.facts = Facts{
		Languages: sampleLanguages(),
		Turn: protocol.Turn{Number: 1, TurnStart: protocol.TurnStart{Session: "s", Settings: protocol.Settings{
			Mode: protocol.ModeAssist, AutoChecks: []string{"test"}, MaxRetries: 3, Fix: true, Trusted: true,
			AgentFolders: []string{".claude"},
		}}},
		Checks: []protocol.Check{
			goCheck("test", protocol.KindTest), goCheck("build", protocol.KindBuild), goCheck("vet", protocol.KindLint),
			{ID: "web/npm:test", Kind: protocol.KindTest, Cwd: "web",
				Scope: protocol.Scope{Languages: []string{"javascript"}}},
		},
		Runs: map[string][]protocol.Run{}, Altered: map[string]bool{}, ByProducts: map[string]map[string]bool{},
		Reach: map[string]protocol.Reach{}, HoldsTests: map[string]bool{},
	}
	w.prompt()
	return w
}

func (w *world) settings() *protocol.Settings { return &w.facts.Turn.Settings }

func (w *world) tick() int64 {
	w.seq++
	return w.seq
}

// prompt starts the turn afresh: what happened so far was before it.
func (w *world) prompt() { w.facts.Base, w.facts.Turn.Seq = w.fingerprint(), w.tick() }

// end closes the turn on the files as they are.
func (w *world) end() {
	w.facts.Turn.End = &protocol.TurnEnd{
		RecordsReach: true, Seq: w.tick(), Snapshot: protocol.Snapshot{Fingerprint: w.fingerprint()},
	}
}

func (w *world) fingerprint() string {
	id := fmt.Sprint(w.files)
	w.trees[id] = maps.Clone(w.files)
	return id
}

func (w *world) differ(from, to string) iter.Seq2[protocol.Change, error] {
	return func(yield func(protocol.Change, error) bool) {
		old, now := w.trees[from], w.trees[to]
		if old == nil || now == nil {
			yield(protocol.Change{}, errors.New("missing object"))
			return
		}
		all := maps.Clone(old)
		maps.Copy(all, now)
		for _, path := range slices.Sorted(maps.Keys(all)) {
			change := protocol.Change{
				Path: path, Old: protocol.Entry{Blob: old[path]}, New: protocol.Entry{Blob: now[path]},
			}
			if old[path] != now[path] && !yield(change, nil) {
				return
			}
		}
	}
}

func (w *world) edit(paths ...string) {
	for _, path := range paths {
		w.files[path] = fmt.Sprint(w.tick())
	}
}

func (w *world) add(check protocol.Check) { w.facts.Checks = append(w.facts.Checks, check) }

func (w *world) check(id string) *protocol.Check {
	return &w.facts.Checks[slices.IndexFunc(w.facts.Checks, func(c protocol.Check) bool { return c.ID == id })]
}

// run records a run on the files as they are, and returns it for further detail.
func (w *world) run(id string, status protocol.RunStatus) *protocol.Run {
	check, now := w.check(id), w.fingerprint()
	run := protocol.Run{
		Seq: w.tick(), Check: id, Kind: check.Kind, Definition: check.Definition, TimeoutMs: check.TimeoutMs,
		Before: now, After: now,
	}
	run.Basis = protocol.Declared
	run.ID, run.Status = fmt.Sprint("r", run.Seq), status
	w.facts.Runs[id] = slices.Insert(w.facts.Runs[id], 0, run)
	return &w.facts.Runs[id][0]
}

func (w *world) pass(id string) *protocol.Run {
	run := w.run(id, protocol.RunPassed)
	if run.Kind == protocol.KindTest {
		run.Tests = &protocol.TestCounts{Passed: 10}
	}
	return run
}

func (w *world) fail(id string, tests ...string) *protocol.Run {
	run := w.run(id, protocol.RunFailed)
	run.ExitCode = 1
	for _, test := range tests {
		run.Failures = append(run.Failures, protocol.Failure{Test: test})
		run.Tests = &protocol.TestCounts{Passed: 10 - len(tests), Failed: len(tests)}
	}
	return run
}

// enableBrowser leaves the pages to the browser alone.
func (w *world) enableBrowser() {
	w.check("web/npm:test").Scope.Others = []string{"web"}
	w.facts.Cycles = append(w.facts.Cycles,
		protocol.Cycle{Name: "browser", Patterns: []string{"**/*.html"}, Needs: []protocol.Need{
			{AnyOf: []string{"navigation"}, How: "a navigation"},
			{AnyOf: []string{"screenshot", "snapshot"}, How: "a look"},
		}})
}

func (w *world) call(shows ...string) *protocol.Evidence {
	now, turn := w.fingerprint(), &w.facts.Turn
	turn.Evidence = append(turn.Evidence, protocol.Evidence{
		Cycle: "browser", OK: true, Shows: shows, Before: now, After: now,
	})
	return &turn.Evidence[len(turn.Evidence)-1]
}

// say gives a verdict as the engine would, and returns its refusal.
func (w *world) say(verdict protocol.Verdict) error {
	recorded, err := worded().RuleOn(w.gather(), verdict)
	if recorded != nil {
		w.facts.Turn.Verdicts = append(w.facts.Turn.Verdicts, *recorded)
	}
	return err
}

func (w *world) gather() Facts {
	f := w.facts
	if f.Fingerprint = w.fingerprint(); f.Turn.End != nil {
		f.Fingerprint = f.Turn.End.Snapshot.Fingerprint
	}
	f.Own, f.Wanted, f.WantedOwn = map[string]bool{}, map[string]bool{}, map[string]bool{}
	for change := range w.differ(f.Base, f.Fingerprint) {
		f.Changed, f.Own[change.Path] = append(f.Changed, change), !w.foreign[change.Path]
	}
	for _, check := range f.Checks {
		for _, file := range f.Code() {
			if IsAuto(check, f.Turn.Settings.AutoChecks) && sampleLanguages().Covers(check, file) {
				f.Wanted[check.ID], f.WantedOwn[check.ID] = true, f.WantedOwn[check.ID] || f.Own[file]
			}
		}
	}
	f.TreeDiffs = map[Comparison]TreeDiff{}
	for c := range f.Comparisons() {
		f.TreeDiffs[c] = f.Compare(c, w.differ(c.From, c.To))
	}
	changes, runs := f.LinesWanted()
	f.Lines.CodeChanges, f.Lines.Coverage = map[string]protocol.CodeChange{}, map[string]protocol.RunCoverage{}
	for _, change := range changes {
		f.Lines.CodeChanges[change.Path] = w.rewrite
	}
	for _, run := range runs {
		f.Lines.Coverage[run] = protocol.RunCoverage{Files: []protocol.FileCoverage{w.ran[run]}}
	}
	return f
}

func (w *world) receipt() protocol.Receipt {
	receipt, _ := worded().Assess(w.gather())
	return receipt
}

// stop plays the gate as the engine does. Every check that it runs ends as outcome says.
func (w *world) stop(outcome func(id string)) (step Step, ran []string) {
	for {
		f := w.gather()
		_, gaps := worded().Assess(f)
		f.Turn.Stop.Tried = ran
		switch step = Next(f.Turn, gaps); step.Action {
		case RunChecks, Replay:
			for _, id := range step.Checks {
				outcome(id)
			}
			ran = append(ran, step.Checks...)
		case SendBack:
			w.facts.Turn.Retries++
			w.facts.Turn.SentBack = append(w.facts.Turn.SentBack, step.Gaps...)
			return step, ran
		default:
			return step, ran
		}
	}
}
