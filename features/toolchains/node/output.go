package node

import (
	"strings"

	"proofmark/features/toolchains/output"
	"proofmark/protocol"
)

var (
	jestFile    = output.Pattern("", `^ ?(?:PASS|FAIL) +(?:.* )?(\S+\.[cm]?[jt]sx?)(?: \(.*\))?$`)
	jestFailure = output.Pattern("● ", `^  ● (.+)`)
	jestSuites  = output.Pattern("Test Suites:", `^Test Suites: (.*) total$`)
	jestTests   = output.Pattern("Tests:", `^Tests: +(.*\d+ total)$`)
	noTestFiles = output.Pattern("No test", `^No test(?:s| files) found.*, exiting with code (\d+)$`)
)

func jest() output.LineReader {
	const name = "jest"
	file := ""
	return func(s *output.Stream, line string) bool {
		trimmed := strings.TrimPrefix(line, " ")
		if strings.HasPrefix(trimmed, "PASS ") || strings.HasPrefix(trimmed, "FAIL ") {
			if m := jestFile.Match(line); m != nil {
				file, s.Open = m[1], nil
				return true
			}
		}
		if m := jestFailure.Match(line); m != nil && file != "" {
			switch {
			case m[1] == "Console" || strings.HasPrefix(m[1], " "): // logs and open handles
				s.Open = nil
			case m[1] == "Test suite failed to run":
				s.Fail(name, "", file+": "+m[1]).Declared.Path = file
			default:
				s.Fail(name, m[1], line).Declared.Path = file
			}
			return true
		}
		if m := jestSuites.Match(line); m != nil {
			s.Found.Failed = s.Found.Failed || output.Tally(m[1]).Failed > 0
			s.Open = nil
			return true
		}
		if m := jestTests.Match(line); m != nil {
			s.Count(name, output.Tally(m[1]), line)
			file = ""
			return true
		}
		if m := noTestFiles.Match(line); m != nil {
			s.NoTests(name, output.Number(m[1]))
			return true
		}
		return false
	}
}

var (
	vitestFailure = output.Pattern(" FAIL ", `^ FAIL  (?:.*? )??(\S+\.\w+)(?: > (.+)| \[ .* \])$`)
	vitestFiles   = output.Pattern("  ", `^ (?:Test Files|    Errors)  (\d+ (?:failed|error))`)
	vitestTests   = output.Pattern("Tests  ", `^ +Tests  (no tests|\d+ .*\(\d+\))$`)
)

func vitest(s *output.Stream, line string) bool {
	const name = "vitest"
	if m := vitestFailure.Match(line); m != nil {
		s.Fail(name, m[2], line).Declared.Path = m[1]
		return true
	}
	if m := vitestTests.Match(line); m != nil {
		s.Count(name, output.Tally(m[1]), line)
		return true
	}
	if vitestFiles.Match(line) != nil {
		s.Found.Failed = true
	} else if !strings.HasPrefix(line, "⎯⎯") {
		return false
	}
	s.Open = nil
	if strings.Contains(line, " Unhandled Rejection ") || strings.Contains(line, " Uncaught Exception ") {
		s.Fail(name, "", strings.Trim(line, "⎯ "))
	}
	return true
}

var (
	playwrightFailure = output.Pattern(" › ", `^  (?:\d+\) |  )((?:\[.+\] › )?)(\S+):(\d+):(\d+) › (.+?)[ ─]*$`)
	playwrightTotal   = output.Pattern("  ", `^  \d+ (failed|flaky|skipped|interrupted|did not run|passed \(.+\))$`)
)

func playwright() output.LineReader {
	const name = "playwright"
	section := ""
	return func(s *output.Stream, line string) bool {
		if m := playwrightFailure.Match(line); m != nil {
			if !strings.HasPrefix(line, "    ") {
				s.Fail(name, m[1]+m[5], strings.TrimRight(line, " ─")).At(m[2], m[3], m[4])
			} else if section == "flaky" { // It passed when it was retried.
				s.Drop(func(f *output.Failure) bool {
					return f.Format == name && f.Test == output.Clip(m[1]+m[5], output.MaxText)
				})
			}
			return true
		}
		if !strings.HasPrefix(line, "  ") {
			if line == "Error: No tests found" {
				s.NoTests(name, 1)
			}
			return false
		}
		if m := playwrightTotal.Match(line); m != nil {
			section = m[1]
			s.Count(name, output.Tally(line), line)
			return true
		}
		return false
	}
}

var (
	mochaPassing = output.Pattern(" passing (", `^  \d+ passing \(\w+\)$`)
	mochaOthers  = output.Pattern("ing", `^  \d+ (pending|failing)$`)
	mochaFailure = output.Pattern(") ", `^  \d+\) (.+)`)
)

func mocha() output.LineReader {
	const name = "mocha"
	// Failures are listed under the totals, each with a title of several lines.
	var unlisted int
	var inTitle bool
	return func(s *output.Stream, line string) bool {
		if mochaPassing.Match(line) != nil || mochaOthers.Match(line) != nil {
			counts := output.Tally(line)
			s.Count(name, counts, line)
			unlisted, inTitle = counts.Failed, false
			return true
		}
		if strings.HasPrefix(line, "Error: No test files found") {
			s.NoTests(name, 1)
			return true
		}
		part := strings.TrimSpace(line)
		if m := mochaFailure.Match(line); m != nil && unlisted > 0 {
			unlisted--
			s.Fail(name, strings.TrimSuffix(m[1], ":"), line)
		} else if inTitle && s.Open != nil && part != "" {
			s.Open.Test = output.Clip(s.Open.Test+" "+strings.TrimSuffix(part, ":"), output.MaxText)
			s.Open.Heading = output.Clip(s.Open.Heading+" "+part, output.MaxText)
		} else {
			inTitle = false
			return false
		}
		inTitle = !strings.HasSuffix(part, ":")
		return true
	}
}

var (
	bunResult = output.Pattern(" ", `^(\(pass\)|\(fail\)|\(skip\)|\(todo\)|✓|✗|») (.+?)(?: \[[\d.]+m?s\])?$`)
	bunTotal  = output.Pattern(" ", `^ +\d+ (?:pass|fail|skip|todo|errors?)$`)
	bunEnd    = output.Pattern("Ran ", `^Ran \d+ tests? across \d+ files?\.`)
	bunSource = output.Pattern(" |", `^ *\d+ \|`)
	bunRecap  = output.Pattern(" failed:", `^\d+ tests? failed:$`)
)

// bun prints a failure's details above its name.
func bun() output.LineReader {
	const name = "bun"
	var started, recap bool
	var above output.Recent
	var counts protocol.TestCounts
	return func(s *output.Stream, line string) bool {
		switch {
		case strings.HasPrefix(line, "bun test v"):
			started, recap, counts = true, false, protocol.TestCounts{}
		case bunEnd.Match(line) != nil:
			s.Count(name, counts, line)
			started, counts = false, protocol.TestCounts{}
		case strings.HasPrefix(line, " ") && bunTotal.Match(line) != nil:
			counts = output.Sum(counts, output.Tally(line))
			return started
		case !started:
			return false
		case line == "No tests found!" || strings.HasPrefix(line, "error: 0 test files matching"):
			s.NoTests(name, 1)
		case bunRecap.Match(line) != nil:
			recap = true
		default:
			m := bunResult.Match(line)
			if m == nil {
				above.Add(line)
				return false
			}
			if !recap && (m[1] == "(fail)" || m[1] == "✗") {
				describeBun(s.Fail(name, m[2], line), above.Lines())
				s.Open = nil
			}
			above = output.Recent{}
		}
		return true
	}
}

func describeBun(f *output.Failure, lines []string) {
	for _, line := range lines {
		if bunSource.Match(line) != nil {
			continue
		}
		if strings.HasPrefix(line, "error: ") || strings.Contains(line, "Error: ") {
			f.Say(strings.TrimPrefix(line, "error: "))
		}
		if f.Message != "" {
			f.Add(line)
		}
	}
}

var (
	denoFailure   = output.Pattern(" => ", `^(.+) => (\S+):(\d+):(\d+)$`)
	denoTypeError = output.Pattern(" [ERROR]: ", `^(?:error: )?TS\d+ \[ERROR\]: `)
	denoPlace     = output.Pattern("at file:", `^    at (file://\S+?):(\d+):(\d+)$`)
	denoTotals    = output.Pattern(" passed", `^(?:ok|FAILED) \| (\d+ passed.*)`)
)

func denoOutput() output.LineReader {
	const name = "deno"
	inErrors, typeError := false, ""
	return func(s *output.Stream, line string) bool {
		if denoTypeError.Match(line) != nil {
			typeError = output.Clip(line, output.MaxText)
			return true
		}
		if m := denoPlace.Match(line); m != nil && typeError != "" {
			message := strings.Replace(typeError, " [ERROR]", "", 1)
			s.Fail(output.FormatComplaint, "", typeError).At(m[1], m[2], m[3]).Say(message)
			typeError = ""
			return true
		}
		if m := denoTotals.Match(line); m != nil {
			s.Count(name, output.Tally(m[1]), line)
			inErrors = false
			return true
		}
		switch line {
		case "error: No test modules found":
			s.NoTests(name, 1)
			return true
		case " ERRORS", " FAILURES":
			inErrors, s.Open = line == " ERRORS", nil
			return true
		}
		if !inErrors {
			return false
		}
		if m := denoFailure.Match(line); m != nil {
			s.Fail(name, m[1], line).At(m[2], m[3], m[4])
			return true
		}
		if message, ok := strings.CutPrefix(line, "error: "); ok && s.Open != nil {
			s.Open.Say(message)
		}
		return false
	}
}

func isLibraryFrame(line string) bool {
	// node:test lists frames without "at".
	for _, start := range [...]string{"at async Promise.", "async Promise.", "node:internal/"} {
		if strings.HasPrefix(line, start) {
			return true
		}
	}
	// These frames are the observer's own.
	if strings.Contains(strings.ReplaceAll(line, `\`, "/"), "/node/journal.cjs:") {
		return true
	}
	frame := strings.HasPrefix(line, "at ") || strings.HasPrefix(line, "❯ ")
	return strings.Contains(line, "(node:") && strings.HasSuffix(strings.TrimSuffix(line, " {"), ")") ||
		frame && (strings.Contains(line, "node_modules") || strings.Contains(line, " node:"))
}

func dialect() output.Dialect {
	return output.Dialect{LibraryFrame: isLibraryFrame, Formats: []output.Format{
		{New: func() output.Reader {
			t := new(tap)
			return output.Reader{Line: t.read, Finish: t.end}
		}},
		output.Lines(output.Ordinary, nodeSpec), output.Lines(output.Ordinary, jest),
		output.Lines(output.Ordinary, func() output.LineReader { return vitest }),
		output.Lines(output.Ordinary, playwright), output.Lines(output.Ordinary, mocha),
		output.Lines(output.Ordinary, denoOutput), output.Lines(output.Ordinary, bun),
	}, Absences: absences[:]}
}

var absences = [...]output.Absence{
	{Kind: output.MissingModule, Pattern: output.Pattern("Cannot find ",
		`Cannot find (?:module|package) ['"]([^'"]+)['"]`)},
	{Kind: output.MissingModule, Pattern: output.Pattern("Failed to ",
		`Failed to (?:resolve import "([^"]+)"|load url (\S+))`)},
	{Kind: output.MissingSetup, Name: "yarn", Pattern: output.Pattern("running an install",
		`^Usage Error: .*running an install (?:there )?might help`)},
	{Kind: output.MissingSetup, Name: refusal, Pattern: output.Pattern("ERR_PNPM_",
		`^\W*(ERR_PNPM_(?:UNSUPPORTED_ENGINE|BAD_PM_VERSION|OTHER_PM_EXPECTED|VERIFY_DEPS_BEFORE_RUN).*)`)},
	{Kind: output.MissingSetup, Name: refusal, Pattern: output.Pattern("This project",
		`^\W*(?:ERROR|[Ee]rror|Usage ?Error)?\W*`+
			`(This project(?: is configured to use|'s package.json defines "packageManager).*)`)},
	{Kind: output.MissingSetup, Name: refusal, Pattern: output.Pattern("Failed to switch",
		`^\W*ERROR\W+(Failed to switch pnpm to .*)`)},
	{Kind: output.MissingSetup, Name: refusal, Pattern: output.Pattern("The engine",
		`^error \S*: (The engine "\w+" is incompatible.*)`)},
	{Kind: output.MissingSetup, Name: refusal, Pattern: output.Pattern("EBADDEVENGINES",
		`^npm error EBADDEVENGINES (Invalid .*)`)},
	{Kind: output.MissingSetup, Name: refusal, Pattern: output.Pattern("Error",
		`^(?:Internal |Usage )?Error: (Error when performing the request to .*corepack.*|`+
			`Cannot find matching keyid|Network access disabled by the environment.*)`)},
	{Kind: output.MissingSetup, Name: "deno", Pattern: output.Pattern("--allow-",
		`^error: (?:NotCapable|PermissionDenied): Requires .* run again with the --allow-`)},
	{Kind: output.MissingSetup, Name: "playwright", Pattern: output.Pattern("Executable doesn't exist",
		`browserType\.launch\w*: Executable doesn't exist`)},
}
