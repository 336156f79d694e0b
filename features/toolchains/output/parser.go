// Package output reads what test runners, compilers and linters print.
//
// A Parser is never told which tool is running, since a script may call
// several: each line is offered to the formats of every toolchain until one
// takes it, and their summaries are summed. It holds a bounded amount of memory
// whatever it is given, and looks at the workspace only to place failures.
//
// A toolchain supplies a [Dialect]. Its [LineReader] calls [Stream.Fail] at the
// start of each failure and [Stream.Count] at each summary.
package output

import (
	"bytes"
	"io"
	"slices"
	"strings"

	"proofmark/protocol"
)

// Limits on what a Parser keeps.
const (
	// MaxLine is how much of a line is parsed, in bytes.
	MaxLine = 64 << 10
	// MaxFailures is how many failures are listed. All of them are counted.
	MaxFailures = 100
	// MaxResults is how many tests' results are listed.
	MaxResults = 200_000
	// MaxExcerpt is the most that an excerpt holds, in bytes.
	MaxExcerpt = 4 << 10
)

// Report is what an output showed.
type Report struct {
	// Tests is nil when nothing gave counts, and all zeros when the output
	// says that there were no tests.
	Tests    *protocol.TestCounts
	Failures []protocol.Failure
	// Excerpt is the failures' own lines, or else the end of the output.
	Excerpt string
	// Failed is set when a test or a whole suite failed, named or not.
	Failed bool
	// Complained is set when a compiler or linter found an error in a file of the workspace.
	Complained bool
	// NoTestsExit is the exit code by which a runner says that it found no
	// tests, if one found none.
	NoTestsExit int
	// InnerExit is the exit code that a wrapper such as make reported of its command.
	InnerExit int
	// Missing lists what the output says is absent. It is empty when a test
	// failed for some other reason.
	Missing []Missing
	// Results lists the tests that the output names, up to MaxResults.
	Results []Result
}

// Result is how one test ended. Suite is its package, class or file, as the tool spells it.
type Result struct {
	Suite, Name string
	Status      protocol.TestStatus
}

// AddResult notes how a test ended.
func (p *Parser) AddResult(suite, name string, status protocol.TestStatus) {
	if len(p.Found.Results) < MaxResults {
		p.Found.Results = append(p.Found.Results, Result{Clip(suite, MaxText), Clip(name, MaxText), status})
	}
}

// Parser is an io.Writer for a command's output. It is not safe for concurrent use.
type Parser struct {
	root, cwd string

	line    []byte // the unfinished line
	long    bool   // it has outgrown MaxLine
	afterCR bool
	echo    io.Writer

	prefixes prefixes
	streams  map[string]*Stream
	order    []*Stream
	formats  []Format
	dialects []Dialect
	folders  protocol.Folders
	// HeldTests and HeldLogs count what readers hold of unfinished tests, so that all streams share one limit.
	HeldTests, HeldLogs int

	Counts    map[string]protocol.TestCounts // by format
	Uncounted bool                           // tests ran that no summary counts
	Failures  []*Failure
	Summaries Recent // the lines that gave counts
	Tail      Recent // the last lines of the output
	Found     Report // what readers add directly; Report fills in the rest

	upToDateReports []string
}

// NewParser returns a parser for a command run in cwd, a slash path from root.
func NewParser(dialects []Dialect, folders protocol.Folders, root, cwd string) *Parser {
	formats := []Format{Lines(lastResort, complaints)}
	for _, dialect := range dialects {
		formats = append(formats, dialect.Formats...)
	}
	slices.SortStableFunc(formats, func(a, b Format) int { return int(a.Rank - b.Rank) })
	return &Parser{
		formats: formats, dialects: dialects, folders: folders,
		root: root, cwd: cwd, echo: io.Discard,
		prefixes: prefixes{}, streams: map[string]*Stream{}, Counts: map[string]protocol.TestCounts{},
	}
}

// Echo copies the output to w, line by line. It is unchanged, except that
// records for machines become the text that they carry. Errors from w are ignored.
func (p *Parser) Echo(w io.Writer) { p.echo = w }

// Write never fails.
func (p *Parser) Write(data []byte) (int, error) {
	for rest := data; len(rest) > 0; {
		end := bytes.IndexAny(rest, "\r\n")
		if end < 0 {
			p.extend(rest)
			break
		}
		p.extend(rest[:end])
		p.endLine(rest[end : end+1])
		rest = rest[end+1:]
	}
	return len(data), nil
}

func (p *Parser) extend(part []byte) {
	if !p.long && len(p.line)+len(part) > MaxLine {
		p.long = true
		_, _ = p.echo.Write(p.line)
	}
	if p.long {
		_, _ = p.echo.Write(part)
	}
	p.line = append(p.line, part[:min(len(part), MaxLine-len(p.line))]...)
}

// endLine takes a lone CR, as in a progress bar, for the end of a line too.
func (p *Parser) endLine(ending []byte) {
	cr := string(ending) == "\r"
	if len(p.line) == 0 && (cr || p.afterCR) {
		_, _ = p.echo.Write(ending)
		p.afterCR = p.afterCR && cr
		return
	}
	line := Plain(string(p.line))
	if text, ok := p.event(line); ok {
		_, _ = io.WriteString(p.echo, text)
	} else {
		if p.long {
			p.line = p.line[:0]
		}
		_, _ = p.echo.Write(append(p.line, ending...))
		label, text := p.prefixes.cut(line, p.dialects)
		p.Tail.Add(line)
		p.stream(label).Read(text)
	}
	p.line, p.long, p.afterCR = p.line[:0], false, cr
}

func (p *Parser) event(line string) (text string, ok bool) {
	if !strings.HasPrefix(line, "{") {
		return "", false
	}
	s := p.stream("")
	for _, r := range s.readers {
		if r.Event != nil {
			if text, ok = r.Event(s, line); ok {
				break
			}
		}
	}
	return text, ok
}

// flush takes the output to have ended.
func (p *Parser) flush() {
	if len(p.line) > 0 {
		p.endLine(nil)
	}
	for _, s := range p.order {
		s.finish()
	}
}

// Report ends the parse and says what was found.
func (p *Parser) Report() Report {
	p.flush()
	report := p.Found
	failures := p.settle()
	named := 0
	for _, f := range failures {
		report.Failures = append(report.Failures, f.Failure)
		if f.Test != "" {
			named++
		}
		report.Complained = report.Complained || f.Format == FormatComplaint && !f.warning && f.Path != ""
	}
	if slices.ContainsFunc(failures, func(f *Failure) bool { return f.Test != "" && !f.missing }) {
		report.Missing = nil
	}
	if report.Tests = p.total(); report.Tests != nil {
		report.Tests.Failed = max(report.Tests.Failed, named)
		report.Failed = report.Failed || report.Tests.Failed > 0
	}
	report.Failed = report.Failed || named > 0
	report.Excerpt = excerpt(failures, p.Summaries.Lines(), p.Tail.Lines())
	return report
}

func (p *Parser) total() *protocol.TestCounts {
	var total protocol.TestCounts
	for _, counts := range p.Counts {
		total = Sum(total, counts)
	}
	if len(p.Counts) == 0 || p.Uncounted && total == (protocol.TestCounts{}) {
		return nil
	}
	return &total
}

// Sum adds two counts.
func Sum(a, b protocol.TestCounts) protocol.TestCounts {
	return protocol.TestCounts{Passed: a.Passed + b.Passed, Failed: a.Failed + b.Failed, Skipped: a.Skipped + b.Skipped}
}
