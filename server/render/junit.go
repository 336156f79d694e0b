package render

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"strings"

	"proofmark/protocol"
)

type junitSuite struct {
	XMLName  xml.Name
	Name     string       `xml:"name,attr"`
	Tests    int          `xml:"tests,attr"`
	Failures int          `xml:"failures,attr"`
	Errors   int          `xml:"errors,attr"`
	Skipped  int          `xml:"skipped,attr"`
	Suites   []junitSuite `xml:"testsuite"`
	Cases    []junitCase  `xml:"testcase"`
}

type junitCase struct {
	Class   string       `xml:"classname,attr"`
	Name    string       `xml:"name,attr"`
	File    string       `xml:"file,attr,omitempty"`
	Line    int          `xml:"line,attr,omitempty"`
	Seconds string       `xml:"time,attr,omitempty"`
	Failure *junitReason `xml:"failure"`
	Error   *junitReason `xml:"error"`
	Skipped *junitReason `xml:"skipped"`
	Output  string       `xml:"system-out,omitempty"`
}

type junitReason struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// JUnit renders a receipt as a test report. Its first case is the badge, so
// the report is never green for a receipt that is not.
func JUnit(r protocol.Receipt) string {
	remarks := DepthDetails(r, len(r.Functions))
	for _, flag := range r.Flags {
		remarks = append(remarks, "⚑ "+Flag(flag.Kind)+": "+flag.Detail)
	}
	badge := newCase("proofmark", "badge", r.Badge, Badge(r.Badge)+": "+r.Reason, "")
	badge.Output = CleanLines(strings.Join(append(append([]string{r.Reason}, remarks...), r.Notes...), "\n"))
	cases := []junitCase{badge}
	for _, check := range r.Checks {
		cases = append(cases, checkCases(check)...)
	}
	for _, cycle := range r.Cycles {
		cases = append(cases, sideCase("cycles", cycle.Name, CycleBadge(cycle), cycle.Reason, ""))
	}
	for _, file := range r.Files {
		if file.Badge == protocol.Unverified {
			c := sideCase("files", file.Path, file.Badge, file.Reason, "")
			c.File = c.Name
			cases = append(cases, c)
		}
	}

	suite := junitSuite{Name: "proofmark", Tests: len(cases), Cases: cases}
	for _, c := range cases {
		switch {
		case c.Failure != nil:
			suite.Failures++
		case c.Error != nil:
			suite.Errors++
		case c.Skipped != nil:
			suite.Skipped++
		}
	}
	all := suite
	all.XMLName.Local, all.Cases, all.Suites = "testsuites", nil, []junitSuite{suite}
	text, _ := xml.MarshalIndent(all, "", "  ") // It holds only strings and numbers.
	return xml.Header + string(text) + "\n"
}

func newCase(class, name string, badge protocol.Badge, message, text string) junitCase {
	c := junitCase{Class: Clean(class), Name: Clean(name)}
	// Some viewers show the message and others the text.
	reason := &junitReason{Clean(message), CleanLines(cmp.Or(text, message))}
	switch badge {
	case protocol.Verified:
	case protocol.Failed:
		c.Failure = reason
	case protocol.NotApplicable:
		c.Skipped = reason
	default:
		c.Error = reason
	}
	return c
}

// sideCase reports a run that proved nothing as skipped. The badge's own case says whether that
// matters.
func sideCase(class, name string, badge protocol.Badge, message, text string) junitCase {
	if badge == protocol.Unverified {
		badge = protocol.NotApplicable
	}
	return newCase(class, name, badge, message, text)
}

// checkCases are the check itself, then each test that it saw fail.
func checkCases(check protocol.CheckResult) []junitCase {
	badge := CheckBadge(check)
	whole := sideCase("checks", check.ID, badge, cmp.Or(check.Problem, check.Doubt, CheckLine(check)), check.Excerpt)
	whole.Seconds, whole.Output =
		fmt.Sprintf("%.3f", float64(check.DurationMs)/1000), Clean(check.Command+": "+CheckLine(check))
	cases := []junitCase{whole}
	seen := map[string]bool{"": true}
	for _, failure := range check.Failures {
		if badge == protocol.Failed && !seen[failure.Test] {
			seen[failure.Test] = true
			c := newCase(check.ID, failure.Test, badge, Failure(failure), failure.Message)
			c.File, c.Line = Clean(failure.Path), failure.Line
			cases = append(cases, c)
		}
	}
	return cases
}
