package sourcemap

import (
	"cmp"
	"crypto/sha256"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf16"

	"proofmark/protocol"
)

// Function is one function in V8's coverage, as the inspector and
// NODE_V8_COVERAGE write it. Its first range is the whole function.
type Function struct {
	Ranges          []Range `json:"ranges"`
	IsBlockCoverage bool    `json:"isBlockCoverage"`
}

// Range says how often a span ran. Offsets count UTF-16 units.
type Range struct {
	Start int `json:"startOffset"`
	End   int `json:"endOffset"`
	Count int `json:"count"`
}

// Coverage returns the lines of workspace files that one script ran and missed.
func (w *Workspace) Coverage(script Script, functions []Function) ([]protocol.FileCoverage, error) {
	lines, err := w.Lines(script)
	if err != nil {
		return nil, err
	}
	return lines.Coverage(functions), nil
}

// Lines ties each line of code in a script's workspace files to the place in
// the script where that line begins, so that coverage can be read many times.
//
// A line ran if its first token did. Blank lines, comments, lines of closing
// brackets and lines that produced no code are neither hit nor missed.
type Lines struct {
	marks []mark
	spans []span
	// sums holds the hash of each file's text as it was compiled, by absolute path.
	sums map[string][sha256.Size]byte
}

type mark struct {
	offset int
	path   string
	line   int
}

// Lines reads a script's map, or without one looks for the file that the
// script is a copy of. A script that holds no current workspace code has none.
func (w *Workspace) Lines(script Script) (Lines, error) {
	m, err := w.Load(script)
	if err != nil {
		return Lines{}, err
	}
	var marks []mark
	var spans []span
	sums := map[string][sha256.Size]byte{}
	starts := lineStarts(script.Text)
	if m != nil {
		marks, spans = m.marks(starts), m.spans(starts, width(script.Text))
		for _, source := range m.Sources {
			if source.Current {
				sums[filepath.Join(w.root, source.Path)] = sum(*source.text)
			}
		}
	} else if path, text, above := w.holder(script); path != "" {
		sums[filepath.Join(w.root, path)] = sum(text)
		ends := append(slices.Clone(starts[1:]), width(script.Text))
		for i, column := range codeColumns(script.Text) {
			spans = append(spans, span{mark{starts[i], path, above + i + 1}, ends[i]})
			if column >= 0 {
				marks = append(marks, mark{starts[i] + column, path, above + i + 1})
			}
		}
	}
	slices.SortFunc(marks, func(a, b mark) int { return cmp.Compare(a.offset, b.offset) })
	return Lines{marks, spans, sums}, nil
}

// holder returns the file that holds a script with no map, its text, and how many lines come before the script.
func (w *Workspace) holder(script Script) (path, text string, above int) {
	if script.Inline {
		return w.pageOf(script)
	}
	return w.File(script), script.Text, 0
}

func sum(text string) [sha256.Size]byte { return sha256.Sum256([]byte(normal(text))) }

// Current says whether all the files still have the text that was compiled.
func (l Lines) Current() bool {
	for file, want := range l.sums {
		if data, err := readFile(file); err != nil || sum(string(data)) != want {
			return false
		}
	}
	return true
}

// marks returns, for each original line, the segments of its first mapped token.
func (m *Map) marks(starts []int) []mark {
	columns := make([][]int, len(m.Sources))
	for i, source := range m.Sources {
		if source.Current {
			columns[i] = codeColumns(*source.text)
		}
	}
	type line struct{ source, number int32 }
	first := map[line][]segment{}
	for _, s := range m.segments {
		if s.source < 0 || int(s.line) >= len(columns[s.source]) || int(s.genLine) >= len(starts) {
			continue
		}
		if code := columns[s.source][s.line]; code < 0 || int(s.column) < code {
			continue
		}
		key := line{s.source, s.line}
		if kept := first[key]; kept == nil || s.column < kept[0].column {
			first[key] = []segment{s}
		} else if s.column == kept[0].column {
			first[key] = append(kept, s)
		}
	}
	var marks []mark
	for _, segments := range first {
		for _, s := range segments {
			marks = append(marks, mark{starts[s.genLine] + int(s.genColumn), m.Sources[s.source].Path, int(s.line) + 1})
		}
	}
	return marks
}

// Coverage reads one report on the script. V8 leaves out of a report the
// functions that have not run since the last one; their lines are left out too.
func (l Lines) Coverage(functions []Function) []protocol.FileCoverage {
	const unknown = -1
	var ranges []Range
	for _, f := range functions {
		for _, r := range f.Ranges {
			// Without blocks, a call says nothing of which of its lines ran.
			if !f.IsBlockCoverage && r.Count > 0 {
				r.Count = unknown
			}
			ranges = append(ranges, r)
		}
	}
	// Ranges nest, and the innermost decides. V8 lists a parent before a child
	// of the same extent, which a stable sort keeps.
	slices.SortStableFunc(ranges, func(a, b Range) int {
		return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(b.End, a.End))
	})
	ran := tally{}
	var open []Range
	for _, m := range l.marks {
		for len(ranges) > 0 && ranges[0].Start <= m.offset {
			open, ranges = append(open, ranges[0]), ranges[1:]
		}
		for len(open) > 0 && open[len(open)-1].End <= m.offset {
			open = open[:len(open)-1]
		}
		if len(open) > 0 && open[len(open)-1].Count != unknown {
			ran.add(m.path, m.line, open[len(open)-1].Count > 0)
		}
	}
	return ran.files()
}

// tally says, by path and line, whether the line ran.
type tally map[string]map[int]bool

func (t tally) add(path string, line int, ran bool) {
	if t[path] == nil {
		t[path] = map[int]bool{}
	}
	t[path][line] = t[path][line] || ran
}

func (t tally) files() []protocol.FileCoverage {
	var files []protocol.FileCoverage
	for _, path := range slices.Sorted(maps.Keys(t)) {
		file := protocol.FileCoverage{Path: path}
		for _, line := range slices.Sorted(maps.Keys(t[path])) {
			if t[path][line] {
				file.Hit = append(file.Hit, line)
			} else {
				file.Missed = append(file.Missed, line)
			}
		}
		files = append(files, file)
	}
	return files
}

func width(text string) (units int) {
	for _, r := range text {
		units += utf16.RuneLen(r)
	}
	return units
}

// lineStarts returns the offset of each line.
func lineStarts(text string) []int {
	var starts []int
	offset := 0
	for line := range strings.SplitSeq(text, "\n") {
		starts = append(starts, offset)
		offset += width(line) + 1
	}
	return starts
}

// codeColumns returns the column of each line's first token, or -1 for a line with no code.
func codeColumns(text string) []int {
	var columns []int
	inComment := false
	for line := range strings.SplitSeq(text, "\n") {
		var code string
		if code, inComment = skipToCode(line, inComment); code == "" {
			columns = append(columns, -1)
		} else {
			columns = append(columns, width(line[:len(line)-len(code)]))
		}
	}
	return columns
}

// skipToCode drops what belongs to the lines before: comments and closing
// brackets. It also drops the keywords that V8 leaves outside a function's
// range, or an exported function would count as run once its module loaded.
func skipToCode(line string, inComment bool) (code string, stillInComment bool) {
	for {
		if inComment {
			var closed bool
			if _, line, closed = strings.Cut(line, "*/"); !closed {
				return "", true
			}
		}
		line = strings.TrimLeftFunc(line, func(r rune) bool {
			return unicode.IsSpace(r) || strings.ContainsRune("})];,"+byteOrderMark, r)
		})
		if line, inComment = strings.CutPrefix(line, "/*"); !inComment {
			break
		}
	}
	if strings.HasPrefix(line, "//") || strings.HasPrefix(line, "#!") {
		return "", false
	}
	for _, keyword := range []string{"export ", "default ", "static "} {
		line = strings.TrimPrefix(line, keyword)
	}
	if strings.Contains(line, "=>") {
		if m := shortFunction().FindStringSubmatchIndex(line); m != nil {
			line = line[m[2]:]
		}
	}
	return line, false
}

// shortFunction finds the body of a named arrow function that shares its line,
// as in `const half = (n) => n / 2`. Defining it runs none of it.
var shortFunction = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(
		`^(?:const |let |var )?[\w$.]+\s*(?::[^=]+=|[=:])\s*(?:async\s*)?(?:<[^()]*>)?(?:\([^()]*\)(?:\s*:[^=]+)?` +
			`|[\w$]+)\s*=>[\s({\[]*([^\s({\[/)}\]])`)
})
