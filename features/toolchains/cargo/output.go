package cargo

import (
	"strings"

	"proofmark/features/toolchains"
	"proofmark/features/toolchains/output"
	"proofmark/protocol"
)

const (
	formatRust = "rust"
	// exitNoNextestTests is nextest's exit code when it finds no tests.
	exitNoNextestTests = 4
)

var (
	cargoFailed   = output.Pattern(" FAILED", `^test (.+?)(?: - should panic)? \.\.\. FAILED$`)
	cargoProgram  = output.Pattern(" Running ", "^ +Running .*[/\\\\]([\\w-]+-[0-9a-f]{16}(?:\\.exe)?)(?:[)` ]|$)")
	cargoStart    = output.Pattern("running ", `^running \d+ tests?$`)
	cargoResult   = output.Pattern(" ... ", `^test (.+?)(?: - should panic)? \.\.\. (ok|FAILED|ignored)(?:$|, )`)
	cargoDetails  = output.Pattern("---- ", `^---- (.+) stdout ----$`)
	cargoTotals   = output.Pattern("test result: ", `^test result: \w+\. (\d+ passed; \d+ failed; \d+ ignored)`)
	nextestStart  = output.Pattern("Starting ", `^ +Starting \d+ tests? across `)
	nextestResult = output.Pattern("s] ",
		`^ +(?:TRY \d+ )?([A-Z][A-Z+ -]*?)(?: \d+/\d+)? \[[ >]*[\d.]+s\] +(?:\(.*?\) +)?\S+ +(\S+)$`)
	nextestTotals  = output.Pattern("Summary [", `^ +Summary \[.*\] +[\d/]+ tests? run: (.*)`)
	nextestAside   = output.Pattern("(", `\(.*?\)`)
	rustPanic      = output.Pattern("panicked at ", `^ *thread '.*panicked at (?:'(.*)', )?\S+$`)
	rustBacktrace  = output.Pattern("", `^ *(?:stack backtrace:$|note: .*RUST_BACKTRACE|\d+: \S|at \S+:\d+:\d+$)`)
	rustHarnessSay = output.Pattern("",
		`^ *(?:running \d+ tests?$|test .* \.\.\. |test result: |failures:$|std(?:out|err) ─|─|--- STD)`)
)

// rust returns a reader for the output of `cargo test` and of nextest. For each failed test, nextest repeats
// the report that `cargo test` would print.
func rust() output.LineReader {
	var nextest, wantMessage bool
	var program string
	return func(s *output.Stream, line string) bool {
		if !nextest {
			noteResult(s, line, &program)
		}
		nextest = nextest || nextestStart.Match(line) != nil
		if m := nextestTotals.Match(line); m != nil {
			s.Count(formatRust, output.Tally(nextestAside.Compiled().ReplaceAllString(m[1], "")), line)
			nextest = false
			return true
		}
		if readNextestResult(s, line) || !nextest && readCargo(s, line) {
			return true
		}
		f := s.Open
		if f == nil || f.Format != formatRust {
			return false
		}
		switch m := rustPanic.Match(line); {
		case m != nil:
			f.Say(m[1])
			f.Add(line)
			wantMessage = true
		case wantMessage:
			f.Say(line)
			f.Add(line)
			wantMessage = false
		case rustBacktrace.Match(line) == nil && rustHarnessSay.Match(line) == nil && strings.TrimSpace(line) != f.Test:
			f.Add(line)
		}
		return true
	}
}

// suitePrefix comes before the name of the test program in a result's Suite. Results with no Name track the
// program itself: one marked skipped is added when it starts, and one marked passed when it prints its
// totals.
const suitePrefix = "cargo "

// noteResult follows which test program is running, and how each of its tests ends.
func noteResult(s *output.Stream, line string, program *string) {
	if m := cargoProgram.Match(line); m != nil {
		*program = m[1]
	} else if strings.HasPrefix(line, "   Doc-tests ") {
		*program = "doc tests"
	} else if m := cargoResult.Match(line); m != nil {
		status := map[string]protocol.TestStatus{
			"ok": protocol.TestPassed, "FAILED": protocol.TestFailed, "ignored": protocol.TestSkipped,
		}
		s.AddResult(suitePrefix+*program, m[1], status[m[2]])
	} else if cargoStart.Match(line) != nil {
		s.AddResult(suitePrefix+*program, "", protocol.TestSkipped)
	} else if cargoTotals.Match(line) != nil {
		s.AddResult(suitePrefix+*program, "", protocol.TestPassed)
	}
}

func readCargo(s *output.Stream, line string) bool {
	if m := cargoFailed.Match(line); m != nil {
		s.Fail(formatRust, m[1], line)
		s.Open = nil
	} else if m := cargoDetails.Match(line); m != nil {
		s.Reopen(formatRust, m[1], line)
	} else if m := cargoTotals.Match(line); m != nil {
		s.Count(formatRust, output.Tally(m[1]), line)
	} else if line == "failures:" {
		s.Open = nil
	} else {
		s.Found.Failed = s.Found.Failed || strings.HasPrefix(line, "error: could not compile `") ||
			strings.HasPrefix(line, "error: test failed, to rerun")
		return false
	}
	return true
}

func readNextestResult(s *output.Stream, line string) bool {
	if line == "error: no tests to run" {
		s.NoTests(formatRust, exitNoNextestTests)
	}
	m := nextestResult.Match(line)
	if m == nil {
		return false
	}
	s.Open = nil
	switch status := m[1]; {
	case status == "PASS" && strings.Contains(line, " TRY "), status == "FLAKY":
		s.Drop(func(f *output.Failure) bool { return f.Format == formatRust && f.Test == m[2] })
	case strings.Contains(status, "FAIL"), strings.HasPrefix(status, "SIG"), status == "TIMEOUT", status == "ABORT":
		// The list under the summary repeats a failure, with nothing more to say.
		if f := s.Reopen(formatRust, m[2], strings.TrimSpace(line)); len(f.Lines) > 0 {
			s.Open = nil
		}
	}
	return true
}

func dialect() output.Dialect {
	return output.Dialect{Formats: []output.Format{
		output.Lines(output.RelaysTests, rust),
	}, Absences: absences[:], LibraryFrame: isLibraryFrame}
}

func isLibraryFrame(line string) bool {
	return strings.HasPrefix(line, "at ") && strings.Contains(line, " /rustc/")
}

var absences = [...]output.Absence{
	{
		Kind: output.MissingSetup, Name: "cargo",
		Pattern: output.Pattern("download",
			`^error: failed to download|^  (?:failed to download from|download of config.json failed)`),
	},
	{
		Kind: output.MissingSetup, Name: "cargo command",
		Pattern: output.Pattern("error: ", "^error: (?:no such (?:sub)?command: `|'cargo-\\w+' is not installed)"),
	},
}

// doubt finds, in the agent's own run, a test program that began and printed no result.
func doubt(p toolchains.Pass) string {
	begun := 0
	for line := range strings.Lines(p.AgentOutput) {
		if cargoStart.Match(strings.TrimSpace(line)) != nil {
			begun++
		}
	}
	if begun > strings.Count(p.AgentOutput, "test result: ") {
		return "a test program printed no result, so it may have ended early: " +
			"look for an exit call in the code under test"
	}
	return toolchains.AgentMustCount("cargo")(p)
}
