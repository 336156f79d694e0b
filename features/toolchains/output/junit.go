package output

import (
	"cmp"
	"encoding/xml"
	"io"
	"strings"

	"proofmark/protocol"
)

// MaxJUnit is how much of one JUnit report is read, in bytes.
const MaxJUnit = 32 << 20

const formatJUnit = "junit"

// AddJUnit reads a JUnit XML report that the command wrote at path, after the
// last of its output. A report is passed over if the console has counted its
// tests. Of a damaged one, the tests before the damage count.
func (p *Parser) AddJUnit(path string, report io.Reader) {
	p.flush()
	s := p.stream("")
	var rule ReportRule
	for _, r := range s.readers {
		if r.Report != nil && rule.Format == "" {
			rule = r.Report(path)
		}
	}
	if rule.Format == "" && p.consoleCounted() || !rule.Replaces && p.Counts[rule.Format] != (protocol.TestCounts{}) {
		return
	}
	counts, found := readJUnit(s, io.LimitReader(report, MaxJUnit))
	if !found {
		return
	}
	s.Count(formatJUnit, counts, "")
	if rule.Replaces {
		delete(p.Counts, rule.Format)
		s.Drop(func(f *Failure) bool { return f.Format == rule.Format })
	}
}

// maxUpToDateReports bounds the folders of reports that one output can call up to date.
const maxUpToDateReports = 1000

// NoteUpToDateReports notes a folder of reports, relative to the command's folder, that a tool found to be
// up to date. Those reports count however old they are.
func (p *Parser) NoteUpToDateReports(folder string) {
	if len(p.upToDateReports) < maxUpToDateReports {
		p.upToDateReports = append(p.upToDateReports, Clip(folder, MaxText))
	}
}

// UpToDateReports lists the folders given to NoteUpToDateReports. It is called after the last of the output.
func (p *Parser) UpToDateReports() []string {
	p.flush()
	return p.upToDateReports
}

func (p *Parser) consoleCounted() bool {
	for format, counts := range p.Counts {
		if format != formatJUnit && counts != (protocol.TestCounts{}) {
			return true
		}
	}
	return false
}

func readJUnit(s *Stream, report io.Reader) (counts protocol.TestCounts, found bool) {
	decoder := xml.NewDecoder(report)
	decoder.Strict = false
	// Names and counts survive being read as UTF-8 in any likely encoding.
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	var test xml.StartElement
	var result *int
	for {
		token, err := decoder.RawToken()
		if err != nil {
			return counts, found
		}
		switch token := token.(type) {
		case xml.StartElement:
			switch name := token.Name.Local; {
			case name == "testsuite" || name == "testsuites":
				found = true
			case name == "testcase":
				test, result = token.Copy(), &counts.Passed
				if status := attribute(test, "status"); status == "notrun" || status == "disabled" {
					result = &counts.Skipped
				}
			case name == "skipped" && result == &counts.Passed:
				result = &counts.Skipped
			case (name == "failure" || name == "error") && result != nil && result != &counts.Failed:
				result = &counts.Failed
				openJUnitFailure(s, test, token)
			}
		case xml.CharData:
			if s.Open != nil {
				for line := range strings.Lines(Plain(string(token[:min(len(token), MaxLine)]))) {
					s.Open.Add(strings.TrimRight(line, "\n"))
				}
			}
		case xml.EndElement:
			s.Open = nil
			if token.Name.Local == "testcase" && result != nil {
				*result++
				result = nil
			}
		}
	}
}

func openJUnitFailure(s *Stream, test, cause xml.StartElement) {
	name := cmp.Or(attribute(test, "name"), "unnamed test")
	if class := attribute(test, "classname"); class != "" && class != name {
		name = class + "." + name
	}
	f := s.Fail(formatJUnit, name, "FAILED "+name).At(attribute(test, "file"), attribute(test, "line"), "")
	f.Say(attribute(cause, "message"))
}

// attribute returns the first line of an attribute's value.
func attribute(element xml.StartElement, name string) string {
	for _, a := range element.Attr {
		if a.Name.Local == name {
			first, _, _ := strings.Cut(strings.TrimSpace(Plain(a.Value)), "\n")
			return first
		}
	}
	return ""
}
