package jvm

import (
	"path"
	"strings"

	"proofmark/features/toolchains/output"
	"proofmark/protocol"
)

const (
	formatMaven  = "maven"
	formatGradle = "gradle"
)

var (
	// Surefire's line for one class goes on after these words; a module's total does not.
	mavenTotals = output.Pattern("Tests run: ",
		`^(?:\[\w+\] )?Tests run: (\d+), Failures: (\d+), Errors: (\d+), Skipped: (\d+)(, Flakes: \d+)?$`)
	mavenFailure = output.Pattern(" <<< ",
		`^(?:\[ERROR\] )?(.+?)(?:\(([\w.$]+\.[\w$]+)\))?(?: --)? +Time elapsed: .* <<< (?:FAILURE|ERROR)!$`)
	mavenLevel = output.Pattern("] ", `^\[(?:INFO|WARNING|ERROR)\] `)
)

func readMaven(s *output.Stream, line string) bool {
	if m := mavenTotals.Match(line); m != nil {
		counts := protocol.TestCounts{Failed: output.Number(m[2]) + output.Number(m[3]), Skipped: output.Number(m[4])}
		counts.Passed = max(0, output.Number(m[1])-counts.Failed-counts.Skipped)
		if s.Count(formatMaven, counts, line); m[5] != "" && s.Counts[formatMaven].Failed == 0 {
			s.Drop(func(f *output.Failure) bool { return f.Format == formatMaven }) // They passed when retried.
		}
		return true
	}
	if m := mavenFailure.Match(line); m != nil && !strings.HasPrefix(m[1], "Tests run: ") {
		s.Fail(formatMaven, strings.TrimPrefix(m[2]+"."+m[1], "."), line)
		return true
	}
	switch line {
	case "[INFO] No tests to run.", "[INFO] Tests are skipped.":
		s.Count(formatMaven, protocol.TestCounts{}, "")
	case "[INFO] BUILD FAILURE":
		s.Found.Failed = true
	}
	if s.Open != nil && (line == "[INFO]" || mavenLevel.Match(line) != nil) {
		s.Open = nil
	}
	return false
}

var (
	gradleFailure  = output.Pattern(" FAILED", `^([^\s>].* > .+) FAILED$`)
	gradleTotals   = output.Pattern(" completed, ", `^(\d+) tests? completed(, \d+ .*)$`)
	gradleTask     = output.Pattern("> Task ", `^> Task (\S*):(\w+)(?: (\S+))?$`)
	gradleTestTask = output.Pattern("> Task ", `^> Task (\S*):(test|\w+Test)(?: (\S+))?$`)
)

// suiteOfTasks is the Suite of the results that stand for Gradle's tasks.
// Each is named by its module's folder and the task's name.
const suiteOfTasks = "gradle tasks"

// readGradle finds little: Gradle prints counts only when tests fail; its JUnit reports give the rest.
func readGradle(s *output.Stream, line string) bool {
	if m := gradleFailure.Match(line); m != nil {
		s.Fail(formatGradle, m[1], line)
		return true
	}
	if m := gradleTotals.Match(line); m != nil {
		counts := output.Tally(m[2])
		counts.Passed = max(0, output.Number(m[1])-counts.Failed-counts.Skipped)
		s.Count(formatGradle, counts, line)
		return true
	}
	if m := gradleTask.Match(line); m != nil && m[3] != "SKIPPED" && m[3] != "NO-SOURCE" && m[3] != "FAILED" {
		s.AddResult(suiteOfTasks, path.Join(".", strings.ReplaceAll(m[1], ":", "/"), m[2]), protocol.TestPassed)
	}
	if m := gradleTestTask.Match(line); m != nil {
		if s.Open = nil; m[3] == "NO-SOURCE" || m[3] == "SKIPPED" {
			s.Count(formatGradle, protocol.TestCounts{}, "")
		} else {
			s.Uncounted = true
			s.NoteUpToDateReports(path.Join(".", strings.ReplaceAll(m[1], ":", "/"), "build/test-results", m[2]))
		}
		return true
	}
	s.Found.Failed = s.Found.Failed || strings.HasPrefix(line, "BUILD FAILED in ")
	return false
}

func dialect() output.Dialect {
	return output.Dialect{Formats: []output.Format{
		{New: func() output.Reader { return output.Reader{Line: readMaven, Report: surefireReport} }},
		{New: func() output.Reader { return output.Reader{Line: readGradle, Report: gradleReport} }},
	}, Absences: absences[:], Frame: readFrame, LibraryFrame: isLibraryFrame}
}

var stackFrame = output.Pattern("at ", `\bat (?:\S+/)?((?:\w+\.)*)[\w$]+\.[^.(]+\((\w+\.\w+):(\d+)\)`)

// readFrame makes a path of a frame's package and file name.
func readFrame(line string) (output.Place, bool) {
	if m := stackFrame.Match(line); m != nil {
		return output.NewPlace(strings.ReplaceAll(m[1], ".", "/")+m[2], m[3]), true
	}
	return output.Place{}, false
}

func isLibraryFrame(line string) bool {
	for _, start := range [...]string{"at org.junit.", "at java.base/", "at org.apache.maven.", "at org.gradle."} {
		if strings.HasPrefix(line, start) {
			return true
		}
	}
	return false
}

func surefireReport(path string) output.ReportRule {
	if strings.Contains(path, "/surefire-reports/") || strings.Contains(path, "/failsafe-reports/") {
		return output.ReportRule{Format: formatMaven}
	}
	return output.ReportRule{}
}

// gradleReport prefers the JUnit report: Gradle's console counts only the tasks that failed, and gives less detail.
func gradleReport(path string) output.ReportRule {
	if strings.Contains(path, "build/test-results/") {
		return output.ReportRule{Format: formatGradle, Replaces: true}
	}
	return output.ReportRule{}
}

var absences = [...]output.Absence{
	{Kind: output.MissingSetup, Name: "maven", Pattern: output.Pattern("[ERROR] ",
		`^\[ERROR\] .*(?:Could not transfer artifact|in offline mode and the artifact)`)},
	{Kind: output.MissingSetup, Name: "gradle", Pattern: output.Pattern("> ",
		`^ +> (?:Could not (?:GET|HEAD) '|No cached version .* offline mode)`)},
	{Kind: output.MissingSetup, Name: "java", Pattern: output.Pattern("JAVA_HOME",
		`^(?:ERROR: JAVA_HOME is (?:not set|set to an invalid)|`+
			`The JAVA_HOME environment variable is not defined correctly)`)},
}
