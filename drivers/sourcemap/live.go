package sourcemap

import (
	"cmp"
	"maps"
	"slices"
	"sort"
	"strings"

	"proofmark/protocol"
)

// span is a stretch of one line of a script that comes from one line of a file.
type span struct {
	mark
	end int
}

// spans lists the stretches of current files, in order.
func (m *Map) spans(starts []int, length int) []span {
	var spans []span
	for i, s := range m.segments {
		if s.source < 0 || !m.Sources[s.source].Current || int(s.genLine) >= len(starts) {
			continue
		}
		next := span{mark{starts[s.genLine] + int(s.genColumn), m.Sources[s.source].Path, int(s.line) + 1}, length}
		if i+1 < len(m.segments) && m.segments[i+1].genLine == s.genLine {
			next.end = starts[s.genLine] + int(m.segments[i+1].genColumn)
		} else if int(s.genLine)+1 < len(starts) {
			next.end = starts[s.genLine+1]
		}
		if last := len(spans) - 1; last >= 0 && spans[last].end == next.offset && spans[last].sameLine(next) {
			spans[last].end = next.end
		} else {
			spans = append(spans, next)
		}
	}
	return spans
}

func (s span) sameLine(other span) bool { return s.path == other.path && s.line == other.line }

func (l Lines) spanAt(offset int) (span, bool) {
	i := sort.Search(len(l.spans), func(i int) bool { return l.spans[i].offset > offset }) - 1
	if i < 0 || offset >= l.spans[i].end {
		return span{}, false
	}
	return l.spans[i], true
}

// Live is like Coverage, but also looks at the functions that fit on one line, such as a
// route's handler: that line runs whether they do or not.
func (l Lines) Live(functions []Function) []protocol.FileCoverage {
	called := map[mark]bool{}
	for _, f := range functions {
		if len(f.Ranges) == 0 || f.Ranges[0].Start == 0 {
			continue
		}
		first, starts := l.spanAt(f.Ranges[0].Start)
		if last, ends := l.spanAt(f.Ranges[0].End - 1); starts && ends && first.sameLine(last) {
			line := mark{path: first.path, line: first.line}
			called[line] = called[line] || f.Ranges[0].Count > 0
		}
	}
	files := l.Coverage(functions)
	for i, file := range files {
		for _, line := range file.Hit {
			if ran, holds := called[mark{path: file.Path, line: line}]; holds && !ran {
				files[i].Uncalled = append(files[i].Uncalled, line)
			}
		}
	}
	for line, ran := range called {
		if ran {
			files = append(files, protocol.FileCoverage{Path: line.path, Hit: []int{line.line}})
		}
	}
	return Merge(files)
}

// Served returns the workspace files that a page or a style sheet is, or was made from.
func (w *Workspace) Served(resource Script) (files []string) {
	if _, rest, mapped := strings.Cut(resource.Text, "/*# sourceMappingURL="); mapped {
		ref, _, _ := strings.Cut(rest, "*/")
		resource.MapURL = strings.TrimSpace(ref)
		if m, _ := w.Load(resource); m != nil { // A map that cannot be read names no file.
			for _, source := range m.Sources {
				if source.Current {
					files = append(files, source.Path)
				}
			}
		}
	}
	for _, name := range pageNames(resource.URL) {
		files = append(files, w.File(Script{URL: "http://page" + name, Text: resource.Text}))
	}
	return slices.DeleteFunc(files, func(file string) bool { return file == "" })
}

// Merge joins reports: a line that ran in any of them is hit. Files and lines come out sorted.
func Merge(files []protocol.FileCoverage) []protocol.FileCoverage {
	const missed, uncalled, hit = 0, 1, 2
	type sum struct {
		protocol.FileCoverage
		lines map[int]int
	}
	sums := map[string]*sum{}
	for _, file := range files {
		s := sums[file.Path]
		if s == nil {
			s = &sum{protocol.FileCoverage{Path: file.Path, Opened: true, Partial: true}, map[int]int{}}
			sums[file.Path] = s
		}
		s.Opened, s.Partial = s.Opened && file.Opened, s.Partial && file.Partial
		s.AtStart = append(s.AtStart, file.AtStart...)
		for _, line := range file.Missed {
			s.lines[line] = max(s.lines[line], missed)
		}
		for _, line := range file.Hit {
			if slices.Contains(file.Uncalled, line) {
				s.lines[line] = max(s.lines[line], uncalled)
			} else {
				s.lines[line] = hit
			}
		}
	}
	var merged []protocol.FileCoverage
	for _, s := range sums {
		for _, line := range slices.Sorted(maps.Keys(s.lines)) {
			switch s.lines[line] {
			case missed:
				s.Missed = append(s.Missed, line)
			case uncalled:
				s.Hit, s.Uncalled = append(s.Hit, line), append(s.Uncalled, line)
			default:
				s.Hit = append(s.Hit, line)
			}
		}
		s.AtStart = slices.Compact(slices.Sorted(slices.Values(s.AtStart)))
		merged = append(merged, s.FileCoverage)
	}
	slices.SortFunc(merged, func(a, b protocol.FileCoverage) int { return cmp.Compare(a.Path, b.Path) })
	return merged
}
