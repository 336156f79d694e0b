package judge

import (
	"maps"
	"slices"

	"proofmark/protocol"
)

// fileReach says whether some driver calls reached one changed file, and if not, why.
type fileReach int

const (
	// notExecuted means that an observer would have seen the file run, and did not.
	notExecuted fileReach = iota
	// noObserver means that the file may have run in a Node or Python program that had no observer.
	noObserver
	// unobservable means that nothing can observe this kind of file. provenByPattern is the same,
	// except that an expectation was met, which is accepted as proof.
	unobservable
	provenByPattern
	// nothingToRun means that the file is deleted, or holds only types.
	nothingToRun
	reached
)

// callCoverage is what some driver calls reached, taken together.
type callCoverage struct {
	reports map[string][]protocol.FileCoverage
	// watched says that a program carried an observer, and unwatched lists the languages of those that did not.
	watched   bool
	unwatched []string
	// counted holds the languages of the files whose lines an observer counted.
	counted map[string]bool
	// expected says that an expectation on the project's own program was met.
	expected bool
}

func (f Facts) coverageOf(calls []protocol.Evidence) callCoverage {
	x := callCoverage{reports: map[string][]protocol.FileCoverage{}, counted: map[string]bool{}}
	for _, call := range calls {
		if !call.OK {
			continue
		}
		for _, file := range call.Ran {
			x.reports[file.Path] = append(x.reports[file.Path], file)
			if hasLines(file) {
				x.counted[f.Languages.Of(file.Path)] = true
			}
		}
		x.watched, x.unwatched = x.watched || call.Watched, append(x.unwatched, call.Unwatched...)
		x.expected = x.expected || call.Expectation && !call.OutsideApp && !call.Stubbed
	}
	return x
}

func hasLines(r protocol.FileCoverage) bool { return len(r.Hit)+len(r.Missed)+len(r.AtStart) > 0 }

// predatesReach reports whether the turn was stored by release 0.1.0, in which a cycle proved every
// file that made it due.
func (f Facts) predatesReach() bool { return f.Turn.End != nil && !f.Turn.End.RecordsReach }

// reachOf says whether the calls reached a file. For notExecuted, it also returns the changed lines
// that should have run.
func (a *assessment) reachOf(x callCoverage, file string) (fileReach, []int) {
	if a.predatesReach() {
		return provenByPattern, nil
	}
	codeChange, read := a.Lines.CodeChanges[file]
	if a.deletedPaths[file] || codeChange.NoCode || hasSuffix(file, ".d.ts", ".d.mts", ".d.cts", ".pyi") {
		return nothingToRun, nil
	}
	language, reports := a.Languages.Of(file), x.reports[file]
	byLines := a.Languages.isSeenInCycles(file)
	if a.Languages.IsSource(file) {
		reports = slices.DeleteFunc(slices.Clone(reports), func(r protocol.FileCoverage) bool { return r.Opened })
		// A file in any language is held to its lines once an observer has counted them.
		// So is a function that the observed program, written in the same language, does not hold.
		byLines = byLines || slices.ContainsFunc(reports, hasLines) ||
			language != "web" && x.counted[language] && len(codeChange.Functions) > 0
	}
	if language == "web" && slices.ContainsFunc(reports, func(r protocol.FileCoverage) bool { return !r.Opened }) {
		byLines = true // The browser has reported on the page's inline scripts.
	}
	idle, inFunction := unexecutedAfterStart(codeChange, reports)
	switch {
	case len(reports) > 0 && (!byLines || read && codeChange.Unread == "" && !inFunction), inFunction && idle == nil:
		return reached, nil
	case byLines && len(reports) == 0 && slices.Contains(x.unwatched, language):
		return noObserver, nil
	case byLines:
		return notExecuted, idle
	case language == "web" && x.watched && len(x.unwatched) == 0:
		return notExecuted, nil
	case x.expected:
		return provenByPattern, nil
	}
	return unobservable, nil
}

// unexecutedAfterStart is unexecutedLines, but counts the start of a compiled program if the change is to
// its start alone. Otherwise the line that names a new handler would prove the handler.
func unexecutedAfterStart(codeChange protocol.CodeChange, reports []protocol.FileCoverage) ([]int, bool) {
	var start []int
	for _, r := range reports {
		start = append(start, r.AtStart...)
	}
	runsLater := func(f protocol.Function) bool {
		// A literal's last line may go on with the code around it.
		last := max(f.Body, f.End-1)
		return !slices.ContainsFunc(start, func(line int) bool { return line >= f.Body && line <= last })
	}
	if len(start) > 0 && !slices.ContainsFunc(slices.Concat(codeChange.Functions, codeChange.Literals), runsLater) {
		reports = append(slices.Clone(reports), protocol.FileCoverage{Hit: start, Partial: true})
	}
	idle, inFunction := unexecutedLines(codeChange, reports)
	never := slices.DeleteFunc(slices.Clone(idle), func(line int) bool { return slices.Contains(start, line) })
	if len(never) > 0 {
		return never, inFunction
	}
	return idle, inFunction
}

// unexecutedLines reports whether a change is inside a function. If none of the changed lines in
// functions ran, it also returns them.
func unexecutedLines(codeChange protocol.CodeChange, reports []protocol.FileCoverage) (idle []int, inFunction bool) {
	functions := slices.Clone(codeChange.Functions)
	for _, line := range codeChange.Callbacks {
		// An arrow may also be part of a type, so count it only if coverage shows code on its line.
		if slices.ContainsFunc(reports, func(r protocol.FileCoverage) bool {
			return r.Partial || slices.Contains(slices.Concat(r.Hit, r.Missed), line)
		}) {
			functions = append(functions, protocol.Function{Start: line, Body: line, End: line})
		}
	}
	inBody := func(lines []int, f protocol.Function) []int {
		return slices.DeleteFunc(slices.Clone(lines), func(line int) bool { return line < f.Body || line > f.End })
	}
	lines := codeChange.Lines
	if told := slices.DeleteFunc(slices.Clone(functions), func(f protocol.Function) bool {
		return len(inBody(codeChange.Telling, f)) == 0
	}); len(told) > 0 {
		functions, lines = told, codeChange.Telling
	}
	for _, f := range functions {
		// ran holds the lines of the body that are known to be executable.
		ran, counted := map[int]bool{}, false
		for _, r := range reports {
			counted = counted || !r.Partial
			for _, line := range slices.Concat(r.Missed, r.Hit) {
				if line >= f.Body && line <= f.End {
					defined := line == f.Start && slices.Contains(r.Uncalled, line)
					ran[line] = ran[line] || !defined && slices.Contains(r.Hit, line)
				}
			}
		}
		changed, called := inBody(lines, f), slices.Contains(slices.Collect(maps.Values(ran)), true)
		if len(changed) == 0 {
			// Only the signature changed, or lines were removed: any line of the body will do.
			if called {
				return nil, true
			}
			changed = []int{f.Body}
		}
		for _, line := range changed {
			// A line with no code of its own, such as text in markup, runs with the statement that it is part of.
			for _, known := ran[line]; counted && !known && line > f.Body; _, known = ran[line] {
				line--
			}
			// One that comes before all statements, as a docstring does, runs with the function.
			if did, known := ran[line]; did || counted && !known && called {
				return nil, true
			}
		}
		idle = append(idle, changed...)
	}
	slices.Sort(idle)
	return slices.Compact(idle), len(functions) > 0
}

// credit records the files that some passing calls prove. These are the files that they reached,
// and, among those that covers accepts, the files with nothing to run or that cannot be observed.
func (a *assessment) credit(c *cycleState, x callCoverage, covers func(file string) bool) {
	for _, file := range a.code {
		switch how, _ := a.reachOf(x, file); {
		case how == reached && !a.Languages.IsTest(file):
			c.proven[file] = protocol.Observed
		case !covers(file) || c.proven[file] != "":
		case how == nothingToRun || how == provenByPattern:
			c.proven[file], c.byPattern[file] = protocol.Declared, how == provenByPattern && !a.predatesReach()
		default:
			c.unproven[file] = a.whyUnreached(x, c.Name, file)
		}
	}
}

func (a *assessment) whyUnreached(x callCoverage, cycle, file string) protocol.Reason {
	why := protocol.Reason{Code: protocol.ReasonCycleUnloaded, Cycle: cycle, Path: file}
	switch how, idle := a.reachOf(x, file); {
	case how == noObserver:
		why.Code = protocol.ReasonCycleUnseen
	case how == unobservable:
		why.Code = protocol.ReasonCycleUnexpected
	case len(idle) > 0:
		why.Code = protocol.ReasonCycleUnexecuted
		for _, span := range appendSpans(nil, file, idle) {
			why.Functions = append(why.Functions, protocol.Function{Start: span.Start, End: span.End})
		}
	}
	return why
}

// whyNoReach returns a reason to refuse a cycle's pass if its calls reached none of the files that
// made it due.
func (a *assessment) whyNoReach(c cycleState) protocol.Reason {
	// Lines count whichever platform's call ran them, but an expectation counts only for its own
	// platform.
	x := a.allCalls
	x.expected = a.coverageOf(c.calls).expected
	var whys []protocol.Reason
	for _, file := range c.files {
		switch how, _ := a.reachOf(x, file); how {
		case reached, provenByPattern, noObserver:
			return protocol.Reason{}
		case notExecuted, unobservable:
			whys = append(whys, a.whyUnreached(x, c.Name, file))
		case nothingToRun:
		}
	}
	if len(whys) == 0 {
		return protocol.Reason{}
	}
	return protocol.Reason{Code: protocol.ReasonCycleUnreached, Cycle: c.Name, Parts: whys}
}

// coveringCycle names another cycle that has made all the calls it needs and reached all of this
// one's files, or returns "".
func (a *assessment) coveringCycle(c cycleState) string {
	for _, other := range a.Cycles {
		calls := slices.DeleteFunc(slices.Clone(a.freshCalls), func(call protocol.Evidence) bool {
			return call.Cycle != other.Name
		})
		if other.Name != c.Name && len(calls) > 0 && len(UnmetNeeds(other, calls)) == 0 &&
			a.reachesAll(a.coverageOf(calls), c.files) {
			return other.Name
		}
	}
	return ""
}

func (a *assessment) reachesAll(x callCoverage, files []string) (some bool) {
	for _, file := range files {
		how, _ := a.reachOf(x, file)
		if how < nothingToRun {
			return false
		}
		some = some || how == reached
	}
	return some
}

// whyCycleMissed says why a cycle that passed, or a replay, left a file unproven.
func (a *assessment) whyCycleMissed(file string) (why protocol.Reason) {
	for _, c := range a.cycles {
		why = firstOf(why, c.unproven[file])
	}
	return why
}

// Reached lists the changed files that some calls loaded.
func (f Facts) Reached(calls []protocol.Evidence) []string {
	x := f.coverageOf(calls)
	return slices.DeleteFunc(f.Code(), func(file string) bool {
		return len(x.reports[file]) == 0 || f.Languages.IsTest(file)
	})
}

// exercisedChanges lists the changes for which judging the cycles needs a CodeChange.
func (a *assessment) exercisedChanges() []protocol.Change {
	replayed := slices.ContainsFunc(a.checks, func(s checkState) bool {
		return s.fresh != nil && len(s.fresh.Steps) > 0
	})
	if len(a.freshCalls) == 0 && !replayed {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(a.Changed), func(change protocol.Change) bool { return !a.HasLines(change) })
}
