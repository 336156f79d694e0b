package render

import (
	"fmt"
	"slices"
	"strings"

	"proofmark/protocol"
)

// diffContext is how many unchanged lines stand around a change.
const diffContext = 3

// LinesRan is "14 of 17 changed lines ran", or "" if no line was measured.
func LinesRan(lines *protocol.Lines) string {
	if lines == nil || lines.Changed == 0 {
		return ""
	}
	text := fmt.Sprintf("%d of %s ran", lines.Executed, Count(lines.Changed, "changed line"))
	if n := len(lines.NotMeasured); n > 0 {
		text += ", " + Count(n, "file") + " not measured"
	}
	return text
}

// LineDetails says, a file or a cause to a line, what did not run and what was not measured.
func LineDetails(lines *protocol.Lines) (unexecuted, notMeasured []string) {
	if lines == nil {
		return nil, nil
	}
	for spans := lines.Unexecuted; len(spans) > 0; {
		path := spans[0].Path
		var numbers []string
		for ; len(spans) > 0 && spans[0].Path == path; spans = spans[1:] {
			number := fmt.Sprint(spans[0].Start)
			if spans[0].End > spans[0].Start {
				number += fmt.Sprintf("-%d", spans[0].End)
			}
			numbers = append(numbers, number)
		}
		unexecuted = append(unexecuted, Clean(path)+":"+names(numbers, 8)+" did not run")
	}
	var causes []string
	paths := map[string][]string{}
	for _, file := range lines.NotMeasured {
		if paths[file.Reason] == nil {
			causes = append(causes, file.Reason)
		}
		paths[file.Reason] = append(paths[file.Reason], file.Path)
	}
	for _, cause := range causes {
		notMeasured = append(notMeasured, names(paths[cause], 3)+" not measured: "+Clean(cause))
	}
	return unexecuted, notMeasured
}

func (t Terminal) lines(r protocol.Receipt) string {
	unexecuted, notMeasured := LineDetails(r.Lines)
	if len(unexecuted)+len(notMeasured) == 0 {
		return ""
	}
	var b strings.Builder
	b.WriteString(t.Bold("Lines") + "\n")
	list := func(badge protocol.Badge, items []string) {
		shown := min(len(items), t.most(6))
		for _, item := range items[:shown] {
			fmt.Fprintf(&b, "  %s %s\n", t.mark(badge), item)
		}
		if shown < len(items) {
			fmt.Fprintf(&b, "    %s\n", t.Dim(fmt.Sprintf("and %d more", len(items)-shown)))
		}
	}
	list(protocol.Unverified, unexecuted)
	list(protocol.NotApplicable, notMeasured)
	return b.String()
}

func (m Markdown) lines(r protocol.Receipt) string {
	var b strings.Builder
	unexecuted, notMeasured := LineDetails(r.Lines)
	all := slices.Concat(unexecuted, notMeasured)
	for _, item := range all[:min(len(all), m.most(3))] {
		b.WriteString("- " + MarkdownText(item) + "\n")
	}
	if hidden := len(all) - m.most(3); hidden > 0 {
		fmt.Fprintf(&b, "- and %d more\n", hidden)
	}
	return m.section("Lines", b.String())
}

// Diff renders one file's change. A changed line that ran is marked ✓, and one that did not ○.
func (t Terminal) Diff(diff protocol.FileDiff, lines *protocol.Lines) string {
	var b strings.Builder
	b.WriteString(t.Bold(Clean(diff.Path)) + t.Dim(diffRemark(diff, lines)) + "\n")
	width := len(fmt.Sprint(len(slices.Collect(strings.Lines(diff.New)))))
	for _, row := range diffRows(diff, lines) {
		mark, text := " ", strings.TrimRight(CleanLines(row.sign+row.text), "\n")
		if row.mark != "" {
			mark = t.mark(row.mark)
		}
		if color := map[string]string{"+": "32", "-": "31", gapSign: "2"}[row.sign]; color != "" {
			text = t.paint(color, text)
		}
		fmt.Fprintf(&b, "  %s %s %s\n", mark, t.Dim(fmt.Sprintf("%*s", width, row.number)), text)
	}
	return b.String()
}

// diffRemark is what stands after a file's name.
func diffRemark(diff protocol.FileDiff, lines *protocol.Lines) (remark string) {
	if lines != nil && slices.ContainsFunc(lines.NotMeasured, func(file protocol.Unmeasured) bool {
		return file.Path == diff.Path
	}) {
		remark = " (not measured)"
	}
	switch {
	case diff.Omitted != "":
		remark += " (not shown: " + diff.Omitted + ")"
	case len(diff.Hunks) == 0:
		remark += " (no line differs)"
	}
	return remark
}

// gapSign stands for the lines between two changes.
const gapSign = "⋮"

// diffRow is one line of a diff. Its sign is +, -, a space or gapSign, and its mark says whether it ran.
type diffRow struct {
	mark               protocol.Badge
	number, sign, text string
}

func diffRows(diff protocol.FileDiff, lines *protocol.Lines) (rows []diffRow) {
	marks := map[int]protocol.Badge{}
	if lines != nil {
		for badge, spans := range map[protocol.Badge][]protocol.Span{
			protocol.Verified: lines.Ran, protocol.Unverified: lines.Unexecuted,
		} {
			for _, span := range spans {
				for line := span.Start; span.Path == diff.Path && line <= span.End; line++ {
					marks[line] = badge
				}
			}
		}
	}
	before, after := slices.Collect(strings.Lines(diff.Old)), slices.Collect(strings.Lines(diff.New))
	next := 1
	context := func(until int) {
		for ; next < until && next <= len(after); next++ {
			rows = append(rows, diffRow{"", fmt.Sprint(next), " ", after[next-1]})
		}
	}
	for i, hunk := range diff.Hunks {
		if i > 0 {
			context(min(next+diffContext, hunk.NewStart))
		}
		if start := hunk.NewStart - diffContext; start > next {
			if next = start; i > 0 {
				rows = append(rows, diffRow{sign: gapSign})
			}
		}
		context(hunk.NewStart)
		for _, text := range before[hunk.OldStart-1:][:hunk.OldLines] {
			rows = append(rows, diffRow{sign: "-", text: text})
		}
		for ; next < hunk.NewStart+hunk.NewLines; next++ {
			rows = append(rows, diffRow{marks[next], fmt.Sprint(next), "+", after[next-1]})
		}
	}
	if len(diff.Hunks) > 0 {
		context(next + diffContext)
	}
	return rows
}
