package python

import (
	"strings"

	"proofmark/features/toolchains/output"
	"proofmark/protocol"
)

// exitNoPythonTests is the exit code of pytest and unittest when they find no tests.
const exitNoPythonTests = 5

var (
	pytestSection = output.Pattern("= ", `^=+ (.+?) =+$`)
	pytestTotals  = output.Pattern(" in ",
		`^(?:=+ )?(no tests ran|\d+ (?:passed|failed|skipped|deselected|xfailed|xpassed|warnings?|errors?)`+
			`(?:, \d+ [a-z ]+)*) in [\d.]+ ?s(?:econds)?(?: \(.*\))?(?: =+)?$`)
	pytestTitle = output.Pattern("_ ", `^_+ (?:ERROR (?:at \w+ of|collecting) )?(.*[^_ ].*?) _+$`)
	pytestShort = output.Pattern(".", `^(?:FAILED|ERROR) ((\S+?\.\w+)(?:::(.+?))?)(?: - (.*))?$`)
	pytestDots  = output.Pattern("%]", `^(?:\S+\.py )?([.sxXFE]+) +\[ *(\d+)%\]$`)
	pytestNoRun = output.Pattern(" collected", `^(?:=+ )?(?:no|[\d/]+) tests? collected.* in [\d.]+s`)
	pytestPlace = output.Pattern(".py:", `^\S+\.py:\d+:`)
)

// pytest returns a reader for pytest's output.
func pytest() output.LineReader {
	const name = "pytest"
	section, captured := "", false
	// With -qq, or a plugin that replaces the summary, the progress lines (`..F. [100%]`) are the only count
	// of the tests. They are counted when they reach 100%, and that count is taken back if a summary
	// follows.
	var dots, counted protocol.TestCounts
	return func(s *output.Stream, line string) bool {
		if m := pytestDots.Match(line); m != nil && section != "FAILURES" && section != "ERRORS" {
			passed, failed := strings.Count(m[1], "."), strings.Count(m[1], "F")+strings.Count(m[1], "E")
			skipped := len(m[1]) - passed - failed
			dots = output.Sum(dots, protocol.TestCounts{Passed: passed, Failed: failed, Skipped: skipped})
			if m[2] == "100" {
				s.Count(name, dots, "")
				dots, counted = protocol.TestCounts{}, dots
			}
			return true
		}
		if pytestNoRun.Match(line) != nil {
			s.Count(name, protocol.TestCounts{}, strings.Trim(line, "= "))
			return true
		}
		if m := pytestTotals.Match(line); m != nil {
			counts := output.Tally(m[1])
			undo := protocol.TestCounts{Passed: -counted.Passed, Failed: -counted.Failed, Skipped: -counted.Skipped}
			s.Count(name, undo, "")
			dots, counted = protocol.TestCounts{}, protocol.TestCounts{}
			s.Count(name, counts, strings.Trim(line, "= "))
			if section = ""; counts == (protocol.TestCounts{}) {
				s.NoTests(name, exitNoPythonTests)
			}
			return true
		}
		if m := pytestSection.Match(line); m != nil {
			if section, s.Open = m[1], nil; section == "test session starts" {
				dots, counted = protocol.TestCounts{}, protocol.TestCounts{}
			}
			// pytest fills the line with "=", so a heading like "== text ==" is another tool's.
			return !strings.HasPrefix(line, "== ")
		}
		if m := pytestShort.Match(line); m != nil && (m[3] != "" || section == "short test summary info") {
			title := strings.ReplaceAll(m[3], "::", ".")
			if title == "" {
				title = m[2]
			}
			f := s.Reopen(name, title, "")
			f.Test, f.Heading = output.Clip(m[1], output.MaxText), output.Clip("FAILED "+m[1], output.MaxText)
			f.Declared.Path = output.Clip(m[2], output.MaxText)
			if f.Say(m[4]); len(f.Lines) == 0 {
				f.Heading = output.Clip(line, output.MaxText)
			}
			s.NoteMissing(line)
			s.Open = nil
			return true
		}
		if section != "FAILURES" && section != "ERRORS" {
			return false
		}
		switch m := pytestTitle.Match(line); {
		case m != nil:
			s.Fail(name, m[1], "FAILED "+m[1])
			captured = false
		case s.Open == nil || s.Open.Format != name:
			return false
		case strings.HasPrefix(line, "---"):
			captured = strings.Contains(line, " Captured ")
		case strings.HasPrefix(line, "E "):
			s.Open.Say(line[1:])
			s.Open.Add(line)
		case captured || strings.HasPrefix(line, ">") || pytestPlace.Match(line) != nil:
			s.Open.Add(line) // The rest is the test's source and its arguments.
		}
		return true
	}
}

var (
	unittestFailure = output.Pattern(": ", `^(?:FAIL|ERROR): (\S+) \((\S+?)\)( .*)?$`)
	unittestRan     = output.Pattern("Ran ", `^Ran (\d+) tests? in [\d.]+s$`)
	unittestResult  = output.Pattern("", `^(OK|FAILED|NO TESTS RAN)(?: \((.*)\))?$`)
)

// unittest returns a reader for the output of unittest and of Django's test runner.
func unittest() output.LineReader {
	const name = "unittest"
	ran, afterRule := -1, false
	return func(s *output.Stream, line string) bool {
		heads := afterRule
		if afterRule = strings.HasPrefix(line, "=========="); afterRule {
			s.Open = nil
			return true
		}
		if heads {
			if m := unittestFailure.Match(line); m != nil {
				// Before Python 3.11, the brackets hold only the class.
				s.Fail(name, strings.TrimSuffix(m[2], "."+m[1])+"."+m[1]+m[3], line)
				return true
			}
		}
		if m := unittestRan.Match(line); m != nil {
			ran, s.Open = output.Number(m[1]), nil
			return true
		}
		if ran >= 0 {
			if m := unittestResult.Match(line); m != nil {
				if s.Count(name, unittestCounts(ran, m[2]), line); ran == 0 && m[1] != "FAILED" {
					s.NoTests(name, exitNoPythonTests)
				}
				ran = -1
				return true
			}
		}
		if s.Open == nil || s.Open.Format != name {
			return false
		}
		if len(s.Open.Places) > 0 && line != "" && line[0] != ' ' {
			s.Open.Say(line) // The exception, under its traceback.
		}
		return strings.HasPrefix(line, "----------")
	}
}

// unittestCounts reads "failures=1, skipped=2".
func unittestCounts(ran int, list string) (counts protocol.TestCounts) {
	for item := range strings.SplitSeq(list, ", ") {
		switch what, n, _ := strings.Cut(item, "="); what {
		case "failures", "errors", "unexpected successes":
			counts.Failed += output.Number(n)
		case "skipped", "expected failures":
			counts.Skipped += output.Number(n)
		}
	}
	counts.Passed = max(0, ran-counts.Failed-counts.Skipped) // Subtests can fail more often than tests ran.
	return counts
}

func dialect() output.Dialect {
	return output.Dialect{Formats: []output.Format{
		output.Lines(output.RelaysTests, pytest), output.Lines(output.Ordinary, unittest),
	}, Absences: absences[:], Frame: output.PathAndLine(tracebackFrame)}
}

var tracebackFrame = output.Pattern(`File "`, `File "([^"]+)", line (\d+)`)

var absences = [...]output.Absence{
	{
		Kind:    output.MissingModule,
		Pattern: output.Pattern("No module named '", `ModuleNotFoundError: No module named '([\w.]+)'`),
	},
	{
		Kind:    output.MissingTool,
		Pattern: output.Pattern("No module named ", `^.*[Pp]ython[\w.]*: No module named ([\w.]+)$`),
	},
	{Kind: output.MissingTool, Pattern: output.Pattern("Failed to spawn", "^error: Failed to spawn: `(\\w+)`$")},
	{Kind: output.MissingTool, Pattern: output.Pattern("Command not found: ", `^Command not found: (\w+)$`)},
}
