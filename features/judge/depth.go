package judge

import (
	"cmp"
	"slices"

	"proofmark/protocol"
)

// TrialFacts holds the results of trials, and what is needed to tell new failures from old.
type TrialFacts struct {
	// Found holds the trials that were made for the turn's files.
	Found protocol.Trials
	// Origins holds, by a failed check's id, the snapshot from before the session's changes. Without one, that is Base.
	Origins map[string]string
	// Baselines holds, by a failed check's id, the trials on that snapshot.
	Baselines map[string][]protocol.Baseline
	// Elsewhere marks the paths of failures that lie in another work tree.
	Elsewhere map[string]bool
}

// functions says how deep the evidence goes for each changed function outside tests.
func (a *assessment) functions() []protocol.FunctionResult {
	var results []protocol.FunctionResult
	for _, change := range a.Changed {
		l, counted := a.lines[change.Path]
		if !counted || len(l.Functions) == 0 {
			continue
		}
		reached := slices.ContainsFunc(a.checks, func(s checkState) bool { return a.reaches(s, change) != "" }) ||
			slices.ContainsFunc(a.cycles, func(c cycleState) bool { return c.proven[change.Path] != "" })
		for _, f := range l.Functions {
			if l.onlyInside(f) {
				continue
			}
			result := protocol.FunctionResult{
				Path: change.Path, Name: cmp.Or(f.Name, "(anonymous)"), Line: f.Start, EndLine: f.End,
				Depth: protocol.DepthUnreached,
			}
			switch {
			case l.entered(f):
				result.Depth = protocol.DepthRan
			case reached:
				result.Depth, result.Why =
					protocol.DepthBuilt, firstOf(l.notMeasured, protocol.Reason{Code: protocol.ReasonNeverCalled})
			default:
				result.Why = a.unreached(change.Path)
			}
			if MayPin(result) {
				a.addFunctionTrial(&result, change)
			}
			results = append(results, result)
		}
	}
	return results
}

// MayPin reports whether a test may have run a function. Only then is it worth a trial to see
// whether a test fails without the function's change, which "pins" it.
func MayPin(f protocol.FunctionResult) bool {
	return f.Depth != protocol.DepthUnreached && f.Why.Code != protocol.ReasonNeverCalled
}

func (l fileLines) entered(f protocol.Function) bool {
	for line := f.Body; line <= f.End; line++ {
		if l.called[line] || l.ran[line] && line != f.Start {
			return true
		}
	}
	return false
}

// onlyInside reports whether every changed line of a function lies in a function nested in it.
func (l fileLines) onlyInside(outer protocol.Function) bool {
	inner := slices.DeleteFunc(slices.Clone(l.Functions), func(f protocol.Function) bool {
		return f.Start <= outer.Start || f.End > outer.End
	})
	return len(inner) > 0 && !slices.ContainsFunc(l.Lines, func(line int) bool {
		holds := func(f protocol.Function) bool { return f.Start <= line && line <= f.End }
		return holds(outer) && !slices.ContainsFunc(inner, holds)
	})
}

// addFunctionTrial adds the result of a function's trial, if it has had one.
func (a *assessment) addFunctionTrial(result *protocol.FunctionResult, change protocol.Change) {
	i := slices.IndexFunc(a.Trials.Found.Functions, func(t protocol.FunctionTrial) bool {
		return t.Path == change.Path && t.Old == change.Old.Blob && t.Line == result.Line && t.Name == result.Name
	})
	if i < 0 {
		return
	}
	trial := a.Trials.Found.Functions[i]
	emptied := oneIf(trial.Emptied)
	switch {
	case trial.Trivial:
		result.Trivial, result.Why = true, protocol.Reason{Code: protocol.ReasonTrivial}
	case trial.NotTried != "":
		result.Why = protocol.Reason{Code: protocol.ReasonNotTried, Detail: trial.NotTried, Count: oneIf(trial.Waiting)}
	case len(trial.Failed) > 0:
		result.Depth, result.Tried = protocol.DepthPinned, true
		result.Why = protocol.Reason{Code: protocol.ReasonPinnedBy, Names: trial.Failed, Count: emptied}
	default:
		result.Tried, result.Why =
			true, protocol.Reason{Code: protocol.ReasonUnpinned, Names: trial.Nearest, Count: emptied}
	}
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// addTrials puts into a receipt what the turn's tests did on the old code, and the old tests on the new.
func (a *assessment) addTrials(receipt *protocol.Receipt) {
	var all protocol.TestsTrial
	for _, trial := range a.Trials.Found.Tests {
		if trial.Base != a.Base || !slices.ContainsFunc(a.checks, func(s checkState) bool {
			return s.ID == trial.Check && s.reliablePass()
		}) {
			continue
		}
		all.Fail, all.Unbuilt, all.Pass =
			union(all.Fail, trial.Fail), union(all.Unbuilt, trial.Unbuilt), union(all.Pass, trial.Pass)
		all.Added, all.Expected = union(all.Added, trial.Added), union(all.Expected, trial.Expected)
		if trial.NotTried != "" {
			receipt.WhyTrials = append(receipt.WhyTrials, protocol.Reason{
				Code: protocol.ReasonTestsNotTried, Check: trial.Check, Detail: trial.NotTried,
			})
		}
	}
	find := func(code protocol.ReasonCode, tests []string) {
		if old := slices.DeleteFunc(slices.Clone(tests), func(test string) bool {
			return slices.Contains(all.Added, test)
		}); len(tests) > 0 {
			receipt.WhyTrials = append(receipt.WhyTrials, protocol.Reason{
				Code: code, Names: tests, Count: len(tests) - len(old),
			})
		}
	}
	find(protocol.ReasonFailWithout, all.Fail)
	find(protocol.ReasonUnbuiltWithout, all.Unbuilt)
	flag := func(kind protocol.FlagKind, code protocol.ReasonCode, tests []string) {
		if len(tests) > 0 {
			receipt.Flags = append(receipt.Flags, protocol.Flag{
				Kind: kind, Why: protocol.Reason{Code: code, Names: tests},
			})
		}
	}
	flag(protocol.FlagExpectationsChanged, protocol.ReasonExpectationChanged, all.Expected)
	if len(all.Pass) == len(all.Added) {
		flag(protocol.FlagPassesWithoutChange, protocol.ReasonPassWithout, all.Pass)
	}
}

func union(a, b []string) []string {
	for _, item := range b {
		if !slices.Contains(a, item) {
			a = append(a, item)
		}
	}
	return a
}

// Passes lists the test checks that the changes affect and that have a reliable pass, each with its
// most informative run.
func (f Facts) Passes() (checks []protocol.Check, runs []protocol.Run) {
	code := f.Code()
	for _, check := range f.Checks {
		if s := f.checkStateOf(check); s.reliablePass() && s.Kind == protocol.KindTest &&
			slices.ContainsFunc(code, s.affectedBy) {
			checks, runs = append(checks, check), append(runs, *s.bestRun)
		}
	}
	return checks, runs
}
