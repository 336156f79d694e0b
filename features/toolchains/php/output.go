package php

import (
	"strings"

	"proofmark/features/toolchains/output"
	"proofmark/protocol"
)

const (
	formatPHPUnit = "phpunit"
	formatTestdox = "testdox"
	formatPest    = "pest"
	formatPHP     = "php"
)

// What a run can lack.
const (
	missingVendor   = "vendor"
	missingPlatform = "php version"
)

var (
	banner      = output.Pattern("PHPUnit ", `^PHPUnit (\d+)\.\S+ (?:\S+ )?by Sebastian`)
	listHeading = output.Pattern(":", `^There (?:was|were) \d+ (.+):$|^\d+ tests? triggered `)
	listed      = output.Pattern(") ", `^\d+\) (\S+::\w.*|\S+\.phpt|[\w\\]+)$`)
	// testName gives a test's method, then its data set as PHPUnit 9 or a later version spells it.
	testName = output.Pattern("::",
		`^([\pL\w\\]+::[\pL\w]+)(?: with data set (#\d+|".*?")(?: \(.*)?|(#\d+) with data .*|@(.*?) with data .*)?$`)
	allPassed = output.Pattern("OK (", `^OK \((\d+) tests?, \d+ assertions?\)$`)
	totals    = output.Pattern("Assertions: ", `^Tests: (\d+), Assertions: \d+(.*)\.$`)
	total     = output.Pattern("", `, ([A-Za-z ]+): (\d+)`)

	doxFailure = output.Pattern(" ✘ ", `^ ✘ (.+?)(?: +\[?[\d.]+ ms\]?)?$`)
	doxDetail  = output.Pattern("   ", `^   [│┐├╵┊┴] ?(.*)`)

	pestFailure = output.Pattern(" FAILED ", `^   FAILED  ([\w\\]+(?:…)?(?: >.*?)?)(?:  +\S+)?$`)
	pestSuite   = output.Pattern(" FAIL ", `^   FAIL  [\w\\]+$`)
	pestTotals  = output.Pattern("  Tests: ", `^  Tests: +((?:\d+ [a-z]+(?:, )?)+)(?: \(\d+ assertions?\))?$`)
	pestTotal   = output.Pattern("", `(\d+) ([a-z]+)`)

	stanFile  = output.Pattern("  Line ", `^  Line +(\S.*?\.php)\b`)
	stanError = output.Pattern("", `^  :?(\d+) +(\S.*)`)
	stanMore  = output.Pattern("      ", `^ {6,}([\w$(<'\\].*)`)
	stanRaw   = output.Pattern(".php:", `^((?:/|[A-Za-z]:\\).*?\.php):(\d+):([A-Z].+)`)
	sniffFile = output.Pattern("FILE: ", `^FILE: (?:\.\.\.[^/]*/)?(.+)`)
	sniff     = output.Pattern(" | ", `^ *(\d+) \| (?:ERROR|WARNING) +\| (?:\[.\] )?(.+)`)
	fatal     = output.Pattern(" error: ", `^(?:PHP )?((?:Parse|Fatal) error: +.+) in (.+?)(?: on line |:)(\d+)$`)

	noVendor = output.Pattern("vendor/", `^Could not open input file: \S*vendor/|`+
		`(?:Failed opening required '|Cannot open (?:file|bootstrap script) ")[^'"]*vendor/autoload\.php|`+
		`^sh: (?:line )?\d+: \S*vendor/bin/\S+: (?:not found|No such file)`)
	wrongPlatform = output.Pattern("Composer detected", `Composer detected issues in your platform`)
)

func dialect() output.Dialect {
	return output.Dialect{
		Formats: []output.Format{
			output.Lines(output.RelaysTests, testdox),
			output.Lines(output.RelaysTests, phpunit),
			output.Lines(output.RelaysTests, pest),
			output.Lines(output.Ordinary, complaints),
		},
		Absences: []output.Absence{
			{Kind: output.MissingSetup, Name: missingVendor, Pattern: noVendor},
			{Kind: output.MissingSetup, Name: missingPlatform, Pattern: wrongPlatform},
		},
	}
}

// phpunit reads PHPUnit's lists of failures and errors, and its summary.
func phpunit() output.LineReader {
	var inFailures, warningsReplaceTests bool
	return func(s *output.Stream, line string) bool {
		if m := banner.Match(line); m != nil {
			warningsReplaceTests = output.Number(m[1]) < 10
		}
		if m := allPassed.Match(line); m != nil {
			s.Count(formatPHPUnit, protocol.TestCounts{Passed: output.Number(m[1])}, line)
			return true
		}
		if m := totals.Match(line); m != nil {
			s.Count(formatPHPUnit, phpunitCounts(output.Number(m[1]), m[2], warningsReplaceTests), line)
			inFailures = false
			return true
		}
		if line == "No tests executed!" {
			s.Count(formatPHPUnit, protocol.TestCounts{}, line)
			return true
		}
		m := listHeading.Match(line)
		if m != nil || inFailures && (line == "--" || line == "FAILURES!" || line == "ERRORS!") {
			kind := strings.TrimSuffix(strings.Join(m[min(1, len(m)):], ""), "s")
			inFailures, s.Open = kind == "failure" || kind == "error" || kind == "PHPUnit error", nil
			return true
		}
		if m := listed.Match(line); m != nil && inFailures {
			s.Fail(formatPHPUnit, reportedName(m[1]), line)
			return true
		}
		return addTo(s, formatPHPUnit, line)
	}
}

// testdox reads the failures that PHPUnit prints under that flag, where tests have sentences for names.
func testdox() output.LineReader {
	var started, afterBlank bool
	var class string
	return func(s *output.Stream, line string) bool {
		isHeading := afterBlank && line != "" && line[0] != ' '
		if afterBlank = line == ""; isHeading {
			class = output.Clip(line, output.MaxText)
		}
		// Other runners mark their failures in the same way.
		started = banner.Match(line) != nil || started && totals.Match(line) == nil && allPassed.Match(line) == nil
		if m := doxFailure.Match(line); m != nil && started {
			s.Fail(formatTestdox, class+" > "+m[1], line)
			return true
		}
		if s.Open == nil || s.Open.Format != formatTestdox {
			return false
		}
		if m := doxDetail.Match(line); m != nil {
			return addTo(s, formatTestdox, m[1])
		}
		s.Open = nil
		return false
	}
}

// addTo gives a line to the open failure, if that is of this format. A frame in a dependency says little.
func addTo(s *output.Stream, format, line string) bool {
	if s.Open == nil || s.Open.Format != format {
		return false
	}
	if _, frame := s.PlaceIn(line); !frame || !strings.Contains(line, "vendor/") || len(s.Open.Lines) == 0 {
		s.Open.Add(line)
	}
	return true
}

// reportedName spells a listed test as its JUnit report does, without the values of its data set.
func reportedName(listed string) string {
	m := testName.Match(listed)
	switch {
	case m == nil:
		return listed
	case m[4] != "":
		return m[1] + ` with data set "` + m[4] + `"`
	case m[2]+m[3] != "":
		return m[1] + " with data set " + m[2] + m[3]
	}
	return m[1]
}

// phpunitCounts reads the rest of a summary. Before PHPUnit 10, a warning stands for a test that could not run.
func phpunitCounts(tests int, rest string, warningsReplaceTests bool) (counts protocol.TestCounts) {
	for _, m := range total.Compiled().FindAllStringSubmatch(rest, -1) {
		switch {
		case m[1] == "Errors", m[1] == "Failures":
			counts.Failed += output.Number(m[2])
		case m[1] == "Skipped", m[1] == "Incomplete", m[1] == "Warnings" && warningsReplaceTests:
			counts.Skipped += output.Number(m[2])
		}
	}
	counts.Passed = max(0, tests-counts.Failed-counts.Skipped)
	return counts
}

// pest reads the output of Pest, which `php artisan test` shares.
func pest() output.LineReader {
	return func(s *output.Stream, line string) bool {
		if m := pestFailure.Match(line); m != nil {
			s.Fail(formatPest, m[1], line)
			return true
		}
		if m := pestTotals.Match(line); m != nil {
			s.Count(formatPest, pestCounts(m[1]), line)
			return true
		}
		if line == "   INFO  No tests found." {
			s.Count(formatPest, protocol.TestCounts{}, line)
			return true
		}
		return pestSuite.Match(line) != nil || addTo(s, formatPest, line)
	}
}

func pestCounts(list string) (counts protocol.TestCounts) {
	for _, m := range pestTotal.Compiled().FindAllStringSubmatch(list, -1) {
		switch strings.TrimSuffix(m[2], "s") {
		case "failed":
			counts.Failed += output.Number(m[1])
		case "passed", "risky", "deprecated", "warning", "notice":
			counts.Passed += output.Number(m[1])
		default:
			counts.Skipped += output.Number(m[1])
		}
	}
	return counts
}

// complaints reads the tables of PHPStan and PHP_CodeSniffer, and PHP's own fatal errors.
func complaints() output.LineReader {
	var analysed, sniffed string
	return func(s *output.Stream, line string) bool {
		complain := func(file, number, message string) bool {
			s.Fail(output.FormatComplaint, "", file+":"+number+": "+message).At(file, number, "").Say(message)
			return true
		}
		if m := stanFile.Match(line); m != nil {
			analysed, s.Open = output.Clip(m[1], output.MaxText), nil
			return true
		}
		if m := sniffFile.Match(line); m != nil {
			sniffed = output.Clip(m[1], output.MaxText)
		}
		if line == "" {
			analysed = ""
		}
		if m := stanError.Match(line); m != nil && analysed != "" {
			return complain(analysed, m[1], m[2])
		}
		if m := stanMore.Match(line); m != nil && analysed != "" && s.Open != nil {
			// The table wraps a long message.
			s.Open.Message = output.Clip(s.Open.Message+" "+m[1], output.MaxText)
			s.Open.Add(line)
			return true
		}
		if m := stanRaw.Match(line); m != nil {
			return complain(m[1], m[2], m[3])
		}
		if m := sniff.Match(line); m != nil && sniffed != "" {
			return complain(sniffed, m[1], m[2])
		}
		if m := fatal.Match(line); m != nil {
			s.Fail(formatPHP, "", line).At(m[2], m[3], "").Say(strings.Join(strings.Fields(m[1]), " "))
			return true
		}
		return false
	}
}
