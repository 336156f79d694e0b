package output

import (
	"slices"
	"strings"

	"proofmark/protocol"
)

// maxStreams bounds how many tasks' interleaved outputs are told apart.
const maxStreams = 256

// Stream is the output of one task. A monorepo tool interleaves several.
type Stream struct {
	*Parser
	// Label is the task's package or folder.
	Label   string
	readers []Reader
	// Open is the failure to which lines that no format claims belong.
	Open *Failure
}

func (p *Parser) stream(label string) *Stream {
	if s, ok := p.streams[label]; ok {
		return s
	}
	if len(p.streams) >= maxStreams && label != "" {
		return p.stream("")
	}
	s := &Stream{Parser: p, Label: label}
	for _, format := range p.formats {
		s.readers = append(s.readers, format.New())
	}
	p.streams[label], p.order = s, append(p.order, s)
	return s
}

func (s *Stream) Read(line string) {
	line = strings.TrimRight(line, " \t")
	if !slices.ContainsFunc(s.readers, func(r Reader) bool { return r.Line != nil && r.Line(s, line) }) {
		s.Open.Add(line)
	}
	s.NoteMissing(line)
}

func (s *Stream) finish() {
	for _, r := range s.readers {
		if r.Finish != nil {
			r.Finish(s)
		}
	}
	s.Open = nil
}

// Fail opens a failure, whose first line in an excerpt is heading. A
// compiler's or linter's complaint has no test.
func (s *Stream) Fail(format, test, heading string) *Failure {
	f := &Failure{Format: format, stream: s, Near: s.Label, Heading: Clip(heading, MaxText)}
	f.Test = Clip(test, MaxText)
	s.Open = f
	if len(s.Failures) >= MaxFailures && test != "" {
		// A flood of complaints must not hide a failed test.
		if i := slices.IndexFunc(s.Failures, func(f *Failure) bool { return f.Test == "" }); i >= 0 {
			s.Failures = slices.Delete(s.Failures, i, i+1)
		}
	}
	if len(s.Failures) < MaxFailures {
		s.Failures = append(s.Failures, f)
	}
	return f
}

// Reopen opens a failure that the tool has named before, or else a new one.
func (s *Stream) Reopen(format, test, heading string) *Failure {
	for _, f := range slices.Backward(s.Failures) {
		if f.stream == s && f.Format == format && f.Test == Clip(test, MaxText) {
			s.Open = f
			return f
		}
	}
	return s.Fail(format, test, heading)
}

// Drop forgets failures that turned out to be none, or are told again elsewhere.
func (s *Stream) Drop(match func(*Failure) bool) {
	s.Failures = slices.DeleteFunc(s.Failures, func(f *Failure) bool { return f.stream == s && match(f) })
}

// Count adds a summary, and ends the open failure.
func (s *Stream) Count(format string, counts protocol.TestCounts, line string) {
	s.Counts[format] = Sum(s.Counts[format], counts)
	s.Open = nil
	if line != "" {
		s.Summaries.Add(strings.TrimSpace(s.Label + " " + strings.TrimSpace(line)))
	}
}

// NoTests records that a runner found no tests, and so exits with exitCode.
func (s *Stream) NoTests(format string, exitCode int) {
	s.Count(format, protocol.TestCounts{}, "")
	s.Found.NoTestsExit = exitCode
}
