package trials

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"proofmark/features/coverage/outline"
	"proofmark/features/judge"
	"proofmark/features/toolchains"
	"proofmark/features/toolchains/discover"
	"proofmark/protocol"
)

const (
	// MaxFunctions is how many functions are tried at a time. More findings than that go unread.
	MaxFunctions = 7
	// No function of a check is begun after budgetRuns times the length of its run, or leastBudget if that is more.
	budgetRuns  = 10
	leastBudget = 2 * time.Minute
	// mostNamed bounds the tests and files that are stored for one function.
	mostNamed = 3
)

// candidate is a changed function on its way through its trials.
type candidate struct {
	protocol.FunctionTrial
	change   protocol.Change
	function protocol.Function
	without  toolchains.Without
	// tried says that some check has given an answer, and cause why another gave none.
	tried bool
	cause error
}

// Functions runs the tests without the change of each function that they may have run, and that has not been tried.
func (l Tester) Functions(ctx context.Context, functions []protocol.FunctionResult) error {
	functions = slices.DeleteFunc(slices.Clone(functions), func(f protocol.FunctionResult) bool {
		return !judge.MayPin(f) || f.Tried || f.Trivial || f.Why.Code == protocol.ReasonNotTried && !l.Asked
	})
	if len(functions) == 0 || len(l.passingTests()) == 0 {
		return nil
	}
	// Those that have had no attempt come first, so that asking again gets further.
	slices.SortStableFunc(functions, func(a, b protocol.FunctionResult) int {
		return failedAttempts(a) - failedAttempts(b)
	})
	return l.withScratch(ctx, l.Facts.Base, func(b *session) error {
		all, chosen := b.choose(functions)
		for _, s := range b.passingTests() {
			reach, _ := b.Store.Reach(s.run.ID) // Without it, nothing is known to be loaded.
			b.pin(s, slices.DeleteFunc(slices.Clone(chosen), func(c *candidate) bool {
				return len(c.Failed) > 0 || !slices.Contains(reach.Loaded, c.Path)
			}))
		}
		for _, c := range chosen {
			if len(c.Failed) == 0 && (c.cause != nil || !c.tried) {
				c.NotTried = cmp.Or(c.cause, errors.New("no observed test loads its file")).Error()
			}
		}
		return b.keep(b.Facts.Fingerprint, func(found *protocol.Trials) {
			for _, c := range all {
				found.Functions = append(slices.DeleteFunc(found.Functions, func(t protocol.FunctionTrial) bool {
					return t.Path == c.Path && t.Old == c.Old && t.Line == c.Line && t.Name == c.Name
				}), c.FunctionTrial)
			}
		})
	})
}

func failedAttempts(f protocol.FunctionResult) int {
	if f.Why.Code == protocol.ReasonNotTried && f.Why.Count == 0 {
		return 1
	}
	return 0
}

// choose picks the functions to try. It leaves out those that are trivial, cannot be tried, or are
// over the limit.
func (b *session) choose(functions []protocol.FunctionResult) (all, chosen []*candidate) {
	for _, f := range functions {
		change := b.Facts.Changed[slices.IndexFunc(b.Facts.Changed, func(c protocol.Change) bool {
			return c.Path == f.Path
		})]
		c := &candidate{
			FunctionTrial: protocol.FunctionTrial{Path: f.Path, Name: f.Name, Line: f.Line, Old: change.Old.Blob},
			change:        change,
		}
		edit := toolchains.Edit{
			Path: f.Path, Before: b.text(change.Old), After: b.text(change.New), Syntax: b.Languages.SyntaxOf(f.Path),
		}
		for _, g := range outline.Of(b.Languages, f.Path, []byte(edit.After)).Functions {
			if g.Start == f.Line && g.End == f.EndLine && (g.Name == f.Name || g.Name == "") {
				c.function = g
			}
		}
		var can bool
		c.without, can = b.Toolchains.TakeOut(edit, c.function)
		switch all, c.Emptied = append(all, c), c.without.Emptied; {
		case outline.IsTrivial(edit.Syntax, edit.After, c.function):
			c.Trivial = true
		case !can:
			c.NotTried = "Proofmark cannot take out a function of this kind or language"
		case len(chosen) == MaxFunctions:
			c.NotTried, c.Waiting =
				fmt.Sprintf("%d functions are tried at a time; run `proofmark prove` again", MaxFunctions), true
		default:
			chosen = append(chosen, c)
		}
	}
	return all, chosen
}

// pin tries some functions with one check. It first runs all the tests with every function's change
// removed, to find the tests that notice. Each function then needs only those.
func (b *session) pin(s checkRun, candidates []*candidate) {
	if len(candidates) == 0 {
		return
	}
	deadline := time.Now().Add(max(leastBudget, budgetRuns*time.Duration(s.run.DurationMs)*time.Millisecond))
	passed := slices.DeleteFunc(b.Store.Results(s.run.ID), func(r protocol.TestResult) bool {
		return r.Status != protocol.TestPassed
	})
	steady, partly, err := b.sensitiveTests(s, candidates, passed)
	for _, c := range candidates {
		cause := err
		if cause == nil && time.Now().After(deadline) {
			cause, c.Waiting = errors.New("the time for trials was spent; run `proofmark prove` again"), true
		}
		if cause == nil {
			cause = cmp.Or(b.pinOne(s, c, steady), partly)
		}
		c.tried, c.cause = true, cmp.Or(c.cause, cause)
		c.Nearest = b.nearest(c, passed)
	}
}

// sensitiveTests returns the tests that may notice one of the functions, and that pass in the
// unchanged copy. partly says why some do not pass.
func (b *session) sensitiveTests(
	s checkRun, candidates []*candidate, passed []protocol.TestResult,
) (steady []protocol.TestResult, partly, err error) {
	if len(passed) == 0 {
		return nil, nil, errUnnamed
	}
	// Two changes that are undone together can hide each other, so the tests nearest to each are always in.
	near := map[string]bool{}
	for _, c := range candidates {
		for _, file := range b.nearest(c, passed) {
			near[file] = true
		}
	}
	wanted := passed
	if slices.ContainsFunc(passed, func(r protocol.TestResult) bool { return !near[r.Path] }) {
		b.warm[s.ID] = true // This run may well loop for ever, and says nothing if it is cut short.
		if all, err := b.tryWithout(s, "without the changed functions", candidates, nil); err == nil {
			wanted = slices.DeleteFunc(slices.Clone(passed), func(r protocol.TestResult) bool {
				return all.status[testOf(r)] == protocol.TestPassed && !near[r.Path]
			})
		} else {
			b.warm[s.ID] = false
		}
	}
	if len(wanted) == 0 {
		return nil, nil, nil
	}
	control, err := b.try(s, "the tests, in a copy", b.Facts.Fingerprint, wanted)
	if err != nil {
		return nil, nil, err
	}
	steady = slices.DeleteFunc(slices.Clone(wanted), func(r protocol.TestResult) bool {
		return control.status[testOf(r)] != protocol.TestPassed
	})
	if len(steady) < len(wanted) {
		partly = failsOnlyInCopy(control.Observation)
	}
	return steady, partly, nil
}

// pinOne runs the tests that are nearest to a function without it, and then the others.
func (b *session) pinOne(s checkRun, c *candidate, steady []protocol.TestResult) error {
	nearest := b.nearest(c, steady)
	var near, far []protocol.TestResult
	for _, r := range steady {
		if slices.Contains(nearest, r.Path) {
			near = append(near, r)
		} else {
			far = append(far, r)
		}
	}
	var cause error
	for _, tests := range [][]protocol.TestResult{near, far} {
		if len(tests) == 0 {
			continue
		}
		without, err := b.tryWithout(s, "without "+c.Name, []*candidate{c}, tests)
		if err != nil {
			return err
		}
		if without.whole {
			tests = steady
		}
		if c.Failed, err = b.failedWithout(c, without, tests); len(c.Failed) > 0 || without.whole {
			return err
		}
		cause = cmp.Or(cause, err)
	}
	return cause
}

// failedWithout names the tests that failed without a function's change. It names none if the code
// did not build or load.
func (b *session) failedWithout(
	c *candidate, without trialRun, tests []protocol.TestResult,
) (failed []string, cause error) {
	for _, r := range tests {
		unbound := slices.ContainsFunc(without.Failures, func(f protocol.Failure) bool {
			return f.Test == r.Name && b.Toolchains.Unbound(f.Message)
		})
		switch status := without.status[testOf(r)]; {
		case status == protocol.TestFailed && !unbound && slices.Contains(without.Loaded, c.Path):
			failed = append(failed, r.Name)
		case status != protocol.TestPassed:
			cause = errors.New("the code does not build or load without it")
		}
	}
	if failed = topmost(failed); len(failed) > 0 {
		return failed[:min(len(failed), mostNamed)], nil
	}
	return nil, cause
}

// tryWithout runs tests with some functions taken out.
func (b *session) tryWithout(
	s checkRun, what string, candidates []*candidate, tests []protocol.TestResult,
) (trialRun, error) {
	texts := map[string]string{}
	// From the end of each file, so that the lines of the others stay where they are.
	for _, c := range slices.SortedFunc(slices.Values(candidates), func(x, y *candidate) int {
		return y.Line - x.Line
	}) {
		text, begun := texts[c.Path]
		if !begun {
			texts[c.Path] = c.without.Text
		} else if without, ok := b.Toolchains.TakeOut(toolchains.Edit{
			Path: c.Path, Before: b.text(c.change.Old), After: text, Syntax: b.Languages.SyntaxOf(c.Path),
		}, c.function); ok {
			texts[c.Path] = without.Text
		} else {
			return trialRun{}, errors.New("they cannot be taken out together")
		}
	}
	files := map[string]protocol.Entry{}
	for _, c := range candidates {
		blob, err := b.Repo.Put(b.Facts.Fingerprint, []byte(texts[c.Path]))
		if err != nil {
			return trialRun{}, err
		}
		files[c.Path] = protocol.Entry{Blob: blob, Mode: c.change.New.Mode}
	}
	tree, err := b.Repo.Overlay(b.Facts.Fingerprint, files)
	if err != nil {
		return trialRun{}, err
	}
	return b.try(s, what, tree, tests)
}

// nearest lists the test files that name a function, changed ones first. If none does, it lists
// those that are named after its file.
func (b *session) nearest(c *candidate, tests []protocol.TestResult) []string {
	stem, _, _ := strings.Cut(path.Base(c.Path), ".")
	name := c.Name[strings.LastIndexByte(c.Name, '.')+1:]
	rank := map[string]int{}
	var files []string
	for _, r := range tests {
		if _, ranked := rank[r.Path]; ranked || r.Path == "" {
			continue
		}
		rank[r.Path] = 0
		if strings.Contains(discover.Text(b.Repo.FS(b.Facts.Fingerprint), r.Path), name) {
			rank[r.Path] += 4
		}
		if changes(b.Facts.Changed, r.Path) {
			rank[r.Path] += 2
		}
		if strings.Contains(path.Base(r.Path), stem) {
			rank[r.Path]++
		}
		files = append(files, r.Path)
	}
	slices.SortStableFunc(files, func(x, y string) int { return rank[y] - rank[x] })
	files = slices.DeleteFunc(slices.Clone(files), func(file string) bool {
		return rank[file] == 0 || rank[file] < 4 && rank[files[0]] >= 4
	})
	return files[:min(len(files), mostNamed)]
}
