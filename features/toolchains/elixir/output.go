package elixir

import (
	"cmp"
	"strings"

	"proofmark/features/toolchains/output"
	"proofmark/protocol"
)

const formatExUnit = "exunit"

// What a run can lack.
const (
	missingHex     = "hex"
	missingDeps    = "mix deps"
	missingVersion = "elixir version"
)

var (
	// testName is a test as ExUnit prints it: its kind and title, then its module.
	testName     = output.Pattern(" (", `^([a-z]+ .+) \([A-Z][\w.]*\)$`)
	failedTest   = output.Pattern(") ", `^ *\d+\) ((?:test|doctest|property|feature) .+ \([A-Z][\w.]*\))$`)
	failedSetup  = output.Pattern("setup_all", `^ *\d+\) ([A-Z][\w.]*): (failure on setup_all callback)`)
	testPlace    = output.Pattern(".ex", `^ +(\S.*\.exs?):(\d+)$`)
	comparedSide = output.Pattern("t: ", `^ {5}(left|right): +(.+)`)
	finished     = output.Pattern("Finished in ", `^Finished in [\d.]+ seconds \(.*s async, .*s sync\)$`)
	totals       = output.Pattern("failure", `^(?:\d+ [a-z]+, )*\d+ failures?\b`)
	totalsItem   = output.Pattern("", `(\(?)(\d+) ([a-z]+)`)
	resultTotals = output.Pattern("Result: ", `^Result: (?:0 tests|(\d+)(?:/(\d+))? passed)(?: \(.*\))?(.*)`)

	diagnostic      = output.Pattern("error: ", `^ *error: (.+)`)
	diagnosticPlace = output.Pattern("└─ ", `^ *└─ (?:\(\w+ \S+\) )?(.+?\.\w+):(\d+)(?::(\d+))?`)
	compileError    = output.Pattern("== Compilation error", `^== Compilation error in file (.+) ==$`)
	sourcePath      = output.Pattern("ex", `^(?:/|[A-Za-z]:)[^|]+\.(?:exs?|heex)$`)
)

func dialect() output.Dialect {
	return output.Dialect{
		Formats: []output.Format{output.Lines(output.RelaysTests, exUnit), output.Lines(output.Ordinary, compiler)},
		Absences: []output.Absence{
			{Kind: output.MissingSetup, Name: missingHex, Pattern: noHex},
			{Kind: output.MissingSetup, Name: missingDeps, Pattern: noDeps},
			{Kind: output.MissingSetup, Name: missingVersion, Pattern: wrongVersion},
		},
	}
}

var (
	noHex  = output.Pattern("Mix requires", `^Mix requires the Hex package manager`)
	noDeps = output.Pattern("mix deps.get",
		`^  (?:the dependency is not (?:available|locked)|lock (?:mismatch|outdated)).*"mix deps\.get"`)
	wrongVersion = output.Pattern("** (Mix) ", `^\*\* \(Mix\) You're trying to run :\w+ on Elixir v`)
)

// exUnit reads the failures and the summary of ExUnit's own formatter.
func exUnit() output.LineReader {
	var app string
	var ending, wantPlace bool
	return func(s *output.Stream, line string) bool {
		if name, found := strings.CutPrefix(line, "==> "); found {
			app = output.Clip(name, output.MaxText)
		}
		if m := testPlace.Match(line); m != nil && wantPlace && s.Open != nil {
			s.Open.At(m[1], m[2], "")
			wantPlace = false
			return true
		}
		wantPlace = false
		if m := failedTest.Match(line); m != nil {
			s.Fail(formatExUnit, m[1], line).Near, wantPlace = app, true
			return true
		}
		if m := failedSetup.Match(line); m != nil {
			s.Fail(formatExUnit, m[1], line).Near = app
			return true
		}
		if finished.Match(line) != nil {
			ending, s.Open = true, nil
			return true
		}
		if counts, ok := summary(line); ok && ending {
			s.Count(formatExUnit, counts, line)
			ending = false
			return true
		}
		if line == "There are no tests to run" {
			s.Count(formatExUnit, protocol.TestCounts{}, "")
		}
		// A failure's text is indented, and the marks of the tests that follow it are not.
		if s.Open == nil || s.Open.Format != formatExUnit {
			return false
		}
		if line != "" && line[0] != ' ' {
			s.Open = nil
		}
		// An assertion's own message is the same whatever was compared.
		if m := comparedSide.Match(line); m != nil && s.Open != nil {
			message := cmp.Or(s.Open.Message, output.Message(s.Open.Lines))
			s.Open.Message = output.Clip(message+", "+m[1]+": "+m[2], output.MaxText)
		}
		s.Open.Add(line)
		return s.Open != nil
	}
}

// summary reads a run's last line. An invalid test is one whose setup_all failed.
func summary(line string) (counts protocol.TestCounts, ok bool) {
	// Elixir 1.20 says how many passed, where earlier versions say how many there were.
	if m := resultTotals.Match(line); m != nil {
		counts = output.Tally(strings.NewReplacer("invalid", "failed", "excluded", "skipped").Replace(m[3]))
		counts.Passed = output.Number(m[1])
		counts.Failed += max(0, output.Number(m[2])-counts.Passed)
		return counts, true
	}
	if totals.Match(line) == nil {
		return counts, false
	}
	total := 0
	for _, m := range totalsItem.Compiled().FindAllStringSubmatch(line, -1) {
		n := output.Number(m[2])
		switch m[3] {
		case "failure", "failures", "invalid":
			counts.Failed += n
		case "skipped", "excluded":
			// A number in brackets is not part of the total.
			if counts.Skipped += n; m[1] != "" {
				total += n
			}
		default:
			total += n
		}
	}
	counts.Passed = max(0, total-counts.Failed-counts.Skipped)
	return counts, true
}

// compiler reads errors, whose place comes under their message, and the formatter's list of files.
func compiler() output.LineReader {
	var message, file string
	var located, unformatted bool
	return func(s *output.Stream, line string) bool {
		if m := diagnostic.Match(line); m != nil {
			message = output.Clip(m[1], output.MaxText)
		} else if strings.HasPrefix(strings.TrimSpace(line), "warning: ") {
			message = ""
		} else if m := diagnosticPlace.Match(line); m != nil && message != "" {
			s.Fail(output.FormatComplaint, "", m[1]+":"+m[2]+": "+message).At(m[1], m[2], m[3]).Say(message)
			message, located = "", true
			return true
		} else if m := compileError.Match(line); m != nil {
			file, s.Found.Failed = output.Clip(m[1], output.MaxText), true
			return true
		} else if file != "" && strings.HasPrefix(line, "** (") {
			// Code that raises as it is compiled has no diagnostic, only a stack trace.
			if !located && !strings.HasSuffix(line, ":") {
				s.Fail(formatExUnit, "", line).At(file, "", "").Say(line)
			}
			file, located = "", false
			return true
		} else if line == "The following files are not formatted:" {
			unformatted = true
		} else if unformatted && sourcePath.Match(line) != nil {
			s.Fail(output.FormatComplaint, "", line).At(line, "", "").Say("not formatted: run `mix format`")
			return true
		}
		return false
	}
}
