package judge

import (
	"maps"
	"slices"

	"proofmark/protocol"
)

// MaxMeasured bounds the changed files whose lines one receipt counts.
const MaxMeasured = 1000

// LineFacts is what line proof depends on. LinesWanted says what to put in it.
type LineFacts struct {
	// Asked is set by `verify --lines`, which measures whatever the settings say.
	Asked bool
	// CodeChanges describes each change's code, by path. It is empty for a file that is not source.
	CodeChanges map[string]protocol.CodeChange
	// Coverage holds what each run executed, by its id.
	Coverage map[string]protocol.RunCoverage
	// Unmeasurable marks each pair of check and file for which no run can tell which lines ran.
	Unmeasurable map[[2]string]bool
}

// MeasuresLines reports whether runs should measure line coverage, and whether they should even if
// that makes them slow.
func (f Facts) MeasuresLines() (measures, thorough bool) {
	thorough = f.Lines.Asked || f.requiresLines()
	return thorough || f.Turn.Settings.LineProof == protocol.LineProofShow, thorough
}

func (f Facts) requiresLines() bool { return f.Turn.Settings.LineProof == protocol.LineProofRequire }

// HasLines reports whether a change is one whose lines are counted.
func (f Facts) HasLines(change protocol.Change) bool {
	return change.New.Blob != "" && change.New.Blob != change.Old.Blob && f.Languages.Of(change.Path) != "" &&
		!f.Languages.IsTest(change.Path) &&
		f.isCode(change)
}

// LinesWanted lists the changes and runs that Assess needs in LineFacts. Reading them is costly, so
// it lists none until something has passed.
func (f Facts) LinesWanted() (changes []protocol.Change, runs []string) {
	if f.Turn.Settings.Mode == protocol.ModeOff || !slices.ContainsFunc(f.Changed, f.isCode) {
		return nil, nil
	}
	a := assess(f)
	for _, s := range a.checks {
		if s.passed() {
			runs = append(runs, s.bestRun.ID)
		}
	}
	if changes = a.countedChanges(); len(changes) == 0 {
		changes = a.exercisedChanges()
	}
	return changes, runs
}

// countedChanges lists the changes whose lines the receipt counts.
func (a *assessment) countedChanges() []protocol.Change {
	if measures, _ := a.MeasuresLines(); !measures ||
		!slices.ContainsFunc(a.checks, checkState.reliablePass) && !slices.ContainsFunc(a.cycles, cycleState.passed) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(a.Changed), func(change protocol.Change) bool { return !a.HasLines(change) })
}

// fileLines is what passing evidence executed of one changed file.
type fileLines struct {
	protocol.CodeChange
	// ran says, for each line known to be executable, whether it ran.
	ran map[int]bool
	// called marks the lines that ran other than just to define a function.
	called map[int]bool
	// notMeasured says why lines that are not in ran may also have run.
	notMeasured protocol.Reason
	// unread marks a file whose code could not be read.
	unread bool
	// remeasure lists the passing checks that could say more if they ran again.
	remeasure []string
}

// assessLines merges the coverage of the fresh passes and of the cycles that passed.
func (a *assessment) assessLines() {
	counted := a.countedChanges()
	if len(counted) == 0 {
		return
	}
	var calls []protocol.Evidence
	for _, c := range a.cycles {
		if c.passed() {
			calls = append(calls, c.calls...)
		}
	}
	for _, s := range a.checks {
		if s.reliablePass() {
			calls = append(calls, s.fresh.Steps...)
		}
	}
	seen := map[string][]protocol.FileCoverage{}
	for _, call := range calls {
		for _, file := range call.Ran {
			if call.OK {
				file.Hit = slices.Concat(file.Hit, file.AtStart)
				seen[file.Path] = append(seen[file.Path], file)
			}
		}
	}
	a.lines = map[string]fileLines{}
	for _, change := range counted {
		if codeChange, read := a.Lines.CodeChanges[change.Path]; !read {
			a.lines[change.Path] = fileLines{
				unread: true, notMeasured: protocol.Reason{Code: protocol.ReasonUnmeasured},
			}
		} else if len(codeChange.Lines)+len(codeChange.Functions) > 0 || codeChange.Unread != "" {
			a.lines[change.Path] = a.assessFileLines(change.Path, codeChange, seen[change.Path])
		}
	}
}

func (a *assessment) assessFileLines(
	file string, codeChange protocol.CodeChange, reports []protocol.FileCoverage,
) fileLines {
	l := fileLines{
		CodeChange: codeChange, ran: map[int]bool{}, called: map[int]bool{}, notMeasured: quote(codeChange.Unread),
		unread: codeChange.Unread != "",
	}
	if l.unread {
		return l
	}
	// doubt explains a check that may have run the file unmeasured, and lack one that cannot
	// measure it.
	var doubt, lack protocol.Reason
	for _, s := range a.checks {
		if !s.reliablePass() || s.Kind != protocol.KindTest && !s.Conclusive && s.Coverage == "" {
			continue
		}
		declares := a.Languages.Declares(s.Check, file)
		files := a.Lines.Coverage[s.bestRun.ID].Files
		switch i := slices.IndexFunc(files, func(c protocol.FileCoverage) bool { return c.Path == file }); {
		case i >= 0 && declares:
			reports, doubt = append(reports, files[i]), firstOf(doubt, quote(files[i].NotMeasured))
		case i >= 0:
			reports = append(reports, protocol.FileCoverage{
				Hit: files[i].Hit, Uncalled: files[i].Uncalled, Partial: true,
			})
		case !declares:
		case a.Lines.Unmeasurable[[2]string{s.ID, file}]:
			lack = firstOf(lack, about(s.ID, protocol.ReasonUnmeasurable))
		default:
			how := protocol.ReasonRunUnmeasured
			if s.bestRun.ByAgent {
				how = protocol.ReasonRunByAgent
			}
			l.remeasure, doubt = append(l.remeasure, s.ID), firstOf(doubt, about(s.ID, how))
		}
	}
	whole := func(c protocol.FileCoverage) bool { return !c.Partial && c.NotMeasured == "" }
	// The executable lines of a file that was never loaded are a guess. Prefer a real measurement.
	counted := slices.ContainsFunc(reports, func(c protocol.FileCoverage) bool { return whole(c) && !c.Unloaded })
	for _, report := range reports {
		for _, line := range report.Hit {
			l.ran[line], l.called[line] = true, l.called[line] || !slices.Contains(report.Uncalled, line)
		}
		for _, line := range report.Missed {
			if _, known := l.ran[line]; !known && whole(report) && (!report.Unloaded || !counted) {
				l.ran[line] = false
			}
		}
	}
	if !slices.ContainsFunc(reports, whole) {
		l.notMeasured = firstOf(doubt, lack, protocol.Reason{Code: protocol.ReasonUnmeasured})
	} else if missed := l.changed(false); len(missed)+len(l.uncalledFunctions()) > 0 {
		l.notMeasured = doubt
	}
	return l
}

// changed lists the changed lines that ran, or those that did not.
func (l fileLines) changed(ran bool) []int {
	return slices.DeleteFunc(slices.Clone(l.Lines), func(line int) bool {
		did, executable := l.ran[line]
		return !executable || did != ran
	})
}

// uncalledFunctions lists the changed functions in which no line is known to have run.
func (l fileLines) uncalledFunctions() []protocol.Function {
	functions := l.Functions
	if l.FunctionsUnknown && len(l.Lines) > 0 {
		functions = []protocol.Function{{Start: l.Lines[0], Body: l.Lines[0], End: l.Lines[len(l.Lines)-1]}}
	}
	return slices.DeleteFunc(slices.Clone(functions), func(f protocol.Function) bool {
		executable := l.notMeasured.Given()
		for line := f.Body; line <= f.End; line++ {
			_, known := l.ran[line]
			executable = executable || known
		}
		return !executable || l.entered(f)
	})
}

// unexecuted says why a file is unproven under `lineProof: require`, if it is.
func (a *assessment) unexecuted(file string) protocol.Reason {
	l, idle := a.lines[file], a.lines[file].uncalledFunctions()
	switch {
	case !a.requiresLines() || len(idle) == 0 && !l.unread:
		return protocol.Reason{}
	case l.notMeasured.Given():
		return protocol.Reason{Code: protocol.ReasonLinesRequired, Path: file, Parts: []protocol.Reason{l.notMeasured}}
	}
	return protocol.Reason{Code: protocol.ReasonUnexecuted, Path: file, Functions: idle}
}

// lineGaps asks for the runs that would measure a file, and then for the functions that never ran.
func (a *assessment) lineGaps(gaps []protocol.Gap, proofs []proof) []protocol.Gap {
	for _, p := range proofs {
		if a.requiresLines() && p.unreached &&
			(p.Why.Code == protocol.ReasonUnreached || p.Why.Code == protocol.ReasonRaised) {
			gaps = append(gaps, protocol.Gap{Kind: protocol.GapLines, Why: p.Why, Own: p.Own})
		}
		l := a.lines[p.Path]
		if a.Lines.Asked || a.unexecuted(p.Path).Given() {
			for _, id := range l.remeasure {
				if i := slices.IndexFunc(gaps, func(gap protocol.Gap) bool { return gap.Check == id }); i >= 0 {
					gaps[i].Own = gaps[i].Own || p.Own
				} else {
					gaps = append(gaps, protocol.Gap{
						Kind: protocol.GapNotRun, Check: id, Why: l.notMeasured, Own: p.Own,
					})
				}
			}
		}
		// Ask for a test only here: one would not help a file that cannot be measured.
		if p.Why.Code == protocol.ReasonUnexecuted {
			gaps = append(gaps, protocol.Gap{Kind: protocol.GapLines, Why: p.Why, Own: p.Own})
		}
	}
	return gaps
}

// lineResults returns nil when no line of source changed, or nothing has passed.
func (a *assessment) lineResults() *protocol.Lines {
	result := &protocol.Lines{Unexecuted: []protocol.Span{}}
	for _, file := range slices.Sorted(maps.Keys(a.lines)) {
		l := a.lines[file]
		ran, missed := l.changed(true), l.changed(false)
		result.Ran = appendSpans(result.Ran, file, ran)
		if l.notMeasured.Given() {
			result.NotMeasured = append(result.NotMeasured, protocol.Unmeasured{Path: file, Why: l.notMeasured})
			continue
		}
		result.Changed, result.Executed = result.Changed+len(ran)+len(missed), result.Executed+len(ran)
		result.Unexecuted = appendSpans(result.Unexecuted, file, missed)
	}
	if result.Changed == 0 && len(result.NotMeasured) == 0 {
		return nil
	}
	return result
}

// linesOf returns one file's share of a receipt's lines, or nil.
func linesOf(all *protocol.Lines, file string) *protocol.Lines {
	if all == nil {
		return nil
	}
	pick := func(spans []protocol.Span) (own []protocol.Span, lines int) {
		own = []protocol.Span{}
		for _, span := range spans {
			if span.Path == file {
				own, lines = append(own, span), lines+span.End-span.Start+1
			}
		}
		return own, lines
	}
	ran, executed := pick(all.Ran)
	unexecuted, missed := pick(all.Unexecuted)
	if i := slices.IndexFunc(all.NotMeasured, func(u protocol.Unmeasured) bool { return u.Path == file }); i >= 0 {
		return &protocol.Lines{Ran: ran, Unexecuted: unexecuted, NotMeasured: all.NotMeasured[i : i+1]}
	}
	if executed+missed == 0 {
		return nil
	}
	return &protocol.Lines{Changed: executed + missed, Executed: executed, Ran: ran, Unexecuted: unexecuted}
}

func appendSpans(spans []protocol.Span, file string, lines []int) []protocol.Span {
	for i, line := range lines {
		if i == 0 || lines[i-1] != line-1 {
			spans = append(spans, protocol.Span{Path: file, Start: line})
		}
		spans[len(spans)-1].End = line
	}
	return spans
}

// lineNotes returns the notes stored with the coverage of the passing runs.
func (a *assessment) lineNotes() []protocol.Reason {
	var notes []protocol.Reason
	for _, s := range a.checks {
		if s.passed() {
			if note := a.Lines.Coverage[s.bestRun.ID].Note; note != "" {
				notes = append(notes, quote(note))
			}
		}
	}
	return notes
}

// PassedOnlyPlain describes a check that failed while it was measured, and then passed unmeasured.
func PassedOnlyPlain(check string, measured protocol.Outcome) protocol.Reason {
	return because(protocol.ReasonPassedOnlyPlain, failureOf(protocol.Run{Check: check, Outcome: measured}))
}
