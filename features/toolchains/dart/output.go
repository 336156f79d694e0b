package dart

import (
	"cmp"
	"strings"

	"proofmark/features/toolchains/output"
	"proofmark/protocol"
)

const (
	formatTest = "dart test"
	// exitNoTests is package:test's exit code when it finds no tests.
	exitNoTests = 79
)

// What a run can lack, besides a package.
const (
	missingDownload = "pub"
	missingRunner   = "package:test"
	missingVersion  = "dart version"
)

var (
	// progress is a line of the expanded, compact or failures-only reporter: passed, skipped, failed, and a message.
	progress = output.Pattern("+", `^(?:\d+:\d\d )?\+(\d+)(?: ~(\d+))?(?: -(\d+))?: (.+)`)
	ending   = output.Pattern(" tests ", `^(?:All (?:other )?tests (?:passed!|skipped\.)|Some tests failed\.)$`)
	// titled splits a test's description into its file, if that is printed, and its name.
	titled = output.Pattern("", `^(?:\[\w[\w ]*, \w+\] )?(?:(\S.*?\.dart): )?(.*?)(?: - did not complete)?$`)
	// The reporter for GitHub Actions is the default there.
	githubFailure = output.Pattern("::group::❌ ", `^::group::❌ (.+) \(failed(?: after test completion)?\)$`)
	githubTotals  = output.Pattern(" passed", `^(?:🎉 |::error::)(\d+) tests? passed((?:, \d+ \w+)*)\.$`)
	frame         = output.Pattern(".dart ", `^ *(\S+\.dart) (\d+):(\d+) `)

	// The analyzer's forms: that of `dart analyze`, and that of `flutter analyze`.
	analyzed = output.Pattern(" - ", `^ *(error|warning|info) - (.+?):(\d+):(\d+) - (.+)`)
	bulleted = output.Pattern(" • ", `^ *(error|warning|info) • (.+) • (.+?):(\d+):(\d+) • (\w+)$`)
	compiled = output.Pattern(": Error: ", `^ *(\S.*?\.dart):(\d+):(\d+): Error: (.+)`)
	changed  = output.Pattern("Changed ", `^Changed (.+\.dart)$`)

	noPackage = output.Pattern("package:", `(?:Target of URI doesn't exist:|Error: Not found:) 'package:(\w+)/`)
	noNetwork = output.Pattern("Got ", `^Got (?:socket|TLS) error trying to find package `)
	noRunner  = output.Pattern("Could not find package", "^Could not find package `test` or file `test:test`")
	wrongSDK  = output.Pattern("SDK version", `^The current (?:Dart|Flutter) SDK version is `)
)

func dialect() output.Dialect {
	return output.Dialect{
		Formats: []output.Format{output.Lines(output.RelaysTests, tests), output.Lines(output.Ordinary, complaints)},
		Absences: []output.Absence{
			{Kind: output.MissingModule, Pattern: noPackage},
			{Kind: output.MissingSetup, Name: missingDownload, Pattern: noNetwork},
			{Kind: output.MissingSetup, Name: missingRunner, Pattern: noRunner},
			{Kind: output.MissingSetup, Name: missingVersion, Pattern: wrongSDK},
		},
	}
}

// tests reads the reporters of package:test, which `flutter test` uses too.
func tests() output.LineReader {
	return func(s *output.Stream, line string) bool {
		if m := progress.Match(line); m != nil {
			if description, failed := strings.CutSuffix(m[4], " [E]"); failed {
				fail(s, description, line)
			} else if ending.Match(m[4]) != nil {
				counts := protocol.TestCounts{
					Passed: output.Number(m[1]), Skipped: output.Number(m[2]), Failed: output.Number(m[3]),
				}
				s.Count(formatTest, counts, line)
			} else {
				s.Open = nil
			}
			return true
		}
		if m := githubFailure.Match(line); m != nil {
			fail(s, m[1], line)
			return true
		}
		if m := githubTotals.Match(line); m != nil {
			s.Count(formatTest, output.Tally(m[1]+" passed"+m[2]), line)
			return true
		}
		if line == "No tests were found." || strings.HasPrefix(line, "No tests match ") {
			s.NoTests(formatTest, exitNoTests)
		}
		f := s.Open
		if f == nil || f.Format != formatTest {
			return false
		}
		switch m := frame.Match(line); {
		case line == "::endgroup::":
			s.Open = nil
		case m != nil && !strings.HasPrefix(m[1], "package:"):
			// The colon makes it a place like any other tool's.
			f.Add(strings.Replace(line, m[1]+" ", m[1]+":", 1))
		case strings.HasPrefix(strings.TrimSpace(line), "Actual: ") && len(f.Lines) == 1:
			f.Say(strings.TrimSpace(f.Lines[0]) + ", " + strings.TrimSpace(line))
			f.Add(line)
		default:
			f.Add(line)
		}
		return true
	}
}

// fail opens a test's failure, which may have several errors. A file that does not load names no test.
func fail(s *output.Stream, description, line string) {
	m := titled.Match(description)
	file, name := m[1], m[2]
	if loading, found := strings.CutPrefix(name, "loading "); found && strings.HasSuffix(loading, ".dart") {
		file, name, s.Found.Failed = loading, "", true
	}
	if f := s.Open; f == nil || f.Format != formatTest || f.Test != name || f.Declared.Path != file {
		s.Fail(formatTest, name, line).At(file, "", "")
	}
}

// complaints reads the analyzer, the compiler and the formatter.
func complaints() output.LineReader {
	return func(s *output.Stream, line string) bool {
		var file, row, column, message string
		if m := analyzed.Match(line); m != nil {
			// `dart analyze` passes with hints, so they would only hide what failed it.
			if m[1] == "info" && len(s.Failures) > 0 && !strings.Contains(s.Failures[0].Heading, "info - ") {
				return true
			}
			file, row, column, message = m[2], m[3], m[4], m[5]
		} else if m := bulleted.Match(line); m != nil {
			file, row, column, message = m[3], m[4], m[5], m[2]+" - "+m[6]
		} else if m := compiled.Match(line); m != nil {
			file, row, column, message = m[1], m[2], m[3], m[4]
		} else if m := changed.Match(line); m != nil {
			file = m[1]
		} else {
			return false
		}
		message = cmp.Or(message, "not formatted: run `dart format`")
		s.Fail(output.FormatComplaint, "", strings.TrimSpace(line)).At(file, row, column).Say(message)
		return true
	}
}
