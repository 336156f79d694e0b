package dotnet

import (
	"strings"

	"proofmark/features/toolchains/output"
	"proofmark/protocol"
)

var (
	dotnetFailure = output.Pattern("ailed ",
		`^  Failed (.+) \[(?:< )?\d[\d hms]*\]$|^failed ([\w.]+(?: ?\(.*\))?) \((?:\d+[ms] )*\d+ms\)$`)
	dotnetTotals  = output.Pattern("! ", `^\w+! +- Failed: +(\d+), Passed: +(\d+), Skipped: +(\d+), Total:`)
	dotnetOneLine = output.Pattern("Test summary: ",
		`^Test summary: total: \d+[,;] failed: (\d+)[,;] succeeded: (\d+)[,;] skipped: (\d+)`)
	dotnetItem = output.Pattern(": ", `^ +(?i:(total|passed|succeeded|failed|skipped)): (\d+)$`)
)

// newReader reads VSTest's summaries, short and detailed, and Microsoft.Testing.Platform's.
func newReader() output.LineReader {
	const name = "dotnet"
	inList := false
	return func(s *output.Stream, line string) bool {
		if strings.HasPrefix(line, "Total tests: ") || strings.HasPrefix(line, "Test run summary: ") {
			inList, s.Open = true, nil
			return true
		}
		if inList {
			if m := dotnetItem.Match(line); m != nil {
				status := strings.Replace(strings.ToLower(m[1]), "succeeded", "passed", 1)
				s.Count(name, output.Tally(m[2]+" "+status), line)
				return true
			}
			inList = line == "" || line[0] == ' '
		}
		for _, totals := range [...]*output.LinePattern{dotnetTotals, dotnetOneLine} {
			if m := totals.Match(line); m != nil {
				failed, passed, skipped := output.Number(m[1]), output.Number(m[2]), output.Number(m[3])
				s.Count(name, protocol.TestCounts{Failed: failed, Passed: passed, Skipped: skipped}, line)
				return true
			}
		}
		if m := dotnetFailure.Match(line); m != nil {
			s.Fail(name, m[1]+m[2], line)
			return true
		}
		if strings.HasPrefix(line, "No test is available in ") ||
			strings.HasPrefix(line, "No test matches the given testcase filter") {
			s.Count(name, protocol.TestCounts{}, "")
		}
		if line == "Test Run Aborted." || line == "Build FAILED." {
			s.Found.Failed = true
		}
		return line == "  Error Message:" || line == "  Stack Trace:"
	}
}

func dialect() output.Dialect {
	return output.Dialect{Formats: []output.Format{
		output.Lines(output.Ordinary, newReader),
	}, Absences: absences[:], Frame: output.PathAndLine(stackFrame), LibraryFrame: isLibraryFrame}
}

var stackFrame = output.Pattern(":line ", ` in (.+):line (\d+)`)

func isLibraryFrame(line string) bool { return strings.HasPrefix(line, "at System.") }

var absences = [...]output.Absence{
	{Kind: output.MissingSetup, Name: "dotnet", Pattern: output.Pattern("error N", `: error (?:NU1301|NETSDK1004):`)},
}
