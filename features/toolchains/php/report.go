package php

import (
	"cmp"
	"path/filepath"
	"strings"

	"proofmark/features/toolchains"
	"proofmark/features/toolchains/discover"
	"proofmark/protocol"
)

// suite is a part of the JUnit report that PHPUnit and Pest write when their last test has ended.
type suite struct {
	Suites []suite    `xml:"testsuite"`
	Cases  []testCase `xml:"testcase"`
}

type testCase struct {
	Name    string    `xml:"name,attr"`
	Class   string    `xml:"class,attr"`
	File    string    `xml:"file,attr"`
	Skipped *struct{} `xml:"skipped"`
	Warning *struct{} `xml:"warning"`
	Failure *struct{} `xml:"failure"`
	Error   *struct {
		Type string `xml:"type,attr"`
	} `xml:"error"`
}

// addReport adds the tests of a report. It returns false if that is not whole.
func addReport(r *toolchains.Record, p process, report string) bool {
	var root suite
	if discover.DecodeXML([]byte(report), &root) != nil {
		return false
	}
	for queue := []suite{root}; len(queue) > 0; queue = append(queue[1:], queue[0].Suites...) {
		for _, test := range queue[0].Cases {
			// Pest gives a path from its own folder, with the test's name after it.
			declared, _, byPest := strings.Cut(test.File, "::")
			result := protocol.TestResult{Name: test.Class + "::" + test.Name, Status: test.status()}
			if byPest {
				result.Name = test.Class + " > " + test.Name
			}
			if !filepath.IsAbs(declared) {
				declared = filepath.Join(p.testsIn, declared)
			}
			result.Path = cmp.Or(p.classes[test.Class], declared)
			if r.Results = append(r.Results, result); result.Status == protocol.TestSkipped {
				r.Idle = append(r.Idle, result.Path)
			} else {
				method, _, _ := strings.Cut(result.Name, " ")
				r.Tested = append(r.Tested, result.Path, cmp.Or(p.inherited[method], result.Path))
			}
		}
	}
	return true
}

// status allows for PHPUnit 9, whose report has an error for a test that only asserts nothing,
// and a warning for one that it could not run.
func (c testCase) status() protocol.TestStatus {
	switch {
	case c.Failure != nil, c.Error != nil && !strings.Contains(c.Error.Type, "Risky"):
		return protocol.TestFailed
	case c.Skipped != nil, c.Warning != nil:
		return protocol.TestSkipped
	}
	return protocol.TestPassed
}
