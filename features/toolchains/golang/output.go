package golang

import (
	"slices"
	"strings"

	"proofmark/features/toolchains/output"
	"proofmark/protocol"
)

const (
	formatGo = "go"
	// maxGoTests bounds the unfinished tests that are followed,
	// and maxGoLogs those whose output is kept in case they fail.
	maxGoTests    = 16384
	maxGoLogs     = 512
	maxGoPackages = 1024
)

var (
	goStart = output.Pattern("=== ",
		`^=== (RUN|CONT|NAME|PAUSE|ATTR|ARTIFACTS)(?: +((?:Test|Example|Fuzz|Benchmark)\S*)|$)`)
	goResult = output.Pattern("--- ", `^( *)--- (PASS|FAIL|SKIP): ((?:Test|Example|Fuzz|Benchmark)\S*) \(-?[\d.]+s\)$`)
	goEnd    = output.Pattern("\t", `^(ok  |FAIL|\?   )\t(\S+)(?:[\t ](.*))?$`)
	// With -cover, a package with no tests gets this in place of "[no test files]".
	goUntested = output.Pattern("\tcoverage: ", `^\t\S+\t\tcoverage: 0\.0% `)
	// Text that a test printed without a newline may come before the indent.
	goLogLine = output.Pattern(".go:", `(?:^\s*|    )(\S+\.go):(\d+): ?(.*)`)
	goLogCall = output.Pattern("", `\.Logf?\(|\.Print(?:f|ln)?\(`)
)

// goPackage follows the tests of one package. Only tests with no subtests are
// counted, so that a parent whose subtests all skipped is not a pass.
type goPackage struct {
	tests map[string]*goTest
	// logs holds what unfinished tests printed; the package's own is under "".
	logs     map[string]*output.Recent
	current  string
	counts   protocol.TestCounts
	failures []*output.Failure
	ended    []output.Result
	// finished says that the test binary printed its final PASS or FAIL.
	finished bool
}

type goTest struct {
	parent      bool
	failedChild *output.Failure
}

func (g *goPackage) start(s *output.Stream, name string) {
	if g.tests == nil {
		g.tests = map[string]*goTest{}
	}
	if s.HeldTests < maxGoTests && g.tests[name] == nil && len(name) <= output.MaxText {
		g.tests[strings.Clone(name)] = &goTest{}
		s.HeldTests++
	}
}

func (g *goPackage) log(s *output.Stream, name, line string) {
	if g.logs == nil {
		g.logs = map[string]*output.Recent{}
	}
	if g.logs[name] == nil && s.HeldLogs < maxGoLogs && len(name) <= output.MaxText {
		g.logs[strings.Clone(name)] = &output.Recent{}
		s.HeldLogs++
	}
	log := g.logs[name]
	if log == nil {
		return
	}
	// Keep the start of a panic: its message comes first, above a dump of any number of goroutines.
	if strings.HasPrefix(line, "panic: ") {
		*log = output.Recent{}
	}
	if len(log.Ring) < output.RecentLines || !strings.HasPrefix(log.Ring[0], "panic: ") {
		log.Add(line)
	}
}

func (g *goPackage) takeLog(s *output.Stream, name string) []string {
	log := g.logs[name]
	if log == nil {
		return nil
	}
	delete(g.logs, name)
	s.HeldLogs--
	return log.Lines()
}

// end records a test's result, after those of its subtests.
func (g *goPackage) end(s *output.Stream, name, result string) {
	test, lines := g.tests[name], g.takeLog(s, name)
	if test == nil {
		test = &goTest{}
	} else {
		delete(g.tests, name)
		s.HeldTests--
	}
	failed := test.failedChild
	switch {
	case result == "fail" && failed == nil:
		g.counts.Failed++
		g.note(name, protocol.TestFailed)
		failed = g.fail(s, name, "--- FAIL: "+name, lines)
	case result == "fail" && len(failed.Lines) == 0:
		describeGo(failed, lines) // A subtest's panic is printed under its parent.
	case result == "fail" && len(failed.Remarks) > 0:
		addRemarks(failed, lines) // The parent may have failed an assertion of its own as well.
	case result == "pass" && !test.parent:
		g.counts.Passed++
		g.note(name, protocol.TestPassed)
	case result == "skip" && !test.parent:
		g.counts.Skipped++
		g.note(name, protocol.TestSkipped)
	}
	for i := range name {
		if name[i] != '/' {
			continue
		}
		if ancestor := g.tests[name[:i]]; ancestor != nil {
			ancestor.parent = true
			if failed != nil {
				ancestor.failedChild = failed
			}
		}
	}
}

// endedEarly is the name of the result that stands for a test binary which exited with 0 and named no test.
const endedEarly = ""

func (g *goPackage) note(test string, status protocol.TestStatus) {
	if len(g.ended) < output.MaxResults {
		g.ended = append(g.ended, output.Result{Name: output.Clip(test, output.MaxText), Status: status})
	}
}

func (g *goPackage) fail(s *output.Stream, test, heading string, lines []string) *output.Failure {
	f := s.Fail(formatGo, test, heading)
	s.Open = nil
	describeGo(f, lines)
	if s.Failures[len(s.Failures)-1] == f { // The stream kept it, so the limit on failures is not reached.
		g.failures = append(g.failures, f)
	}
	return f
}

func describeGo(f *output.Failure, lines []string) {
	for _, line := range lines {
		frame := strings.TrimPrefix(strings.TrimSpace(line), "created by ")
		inRuntime := strings.Contains(line, "testing/testing.go:") || strings.Contains(line, "runtime/panic.go:")
		if strings.HasPrefix(frame, "testing.") || strings.HasPrefix(frame, "panic(") ||
			line[0] == '\t' && inRuntime {
			continue
		}
		f.Add(line)
	}
	addRemarks(f, lines)
}

func addRemarks(f *output.Failure, lines []string) {
	for i, line := range lines {
		if m := goLogLine.Match(line); m != nil {
			rest := lines[i+1:]
			if m[3] != "" {
				rest = append([]string{m[3]}, rest...)
			}
			f.Remark(m[1], m[2], output.Message(rest), goLogCall)
		}
	}
}

// close records the package's own result. That overrides the results in its tests' output, since a
// test may print the output of other tests.
func (g *goPackage) close(s *output.Stream, name, heading string, failed, counted bool) {
	if !failed {
		s.Drop(func(f *output.Failure) bool { return slices.Contains(g.failures, f) })
		g.counts.Failed = 0
	} else if len(g.failures) == 0 && heading != "" {
		// A timeout or os.Exit leaves the test that was running without a result.
		if g.tests[g.current] == nil {
			g.current = ""
		}
		if lines := g.takeLog(s, g.current); g.current != "" || len(lines) > 0 {
			g.fail(s, g.current, heading, lines)
		}
	}
	for _, f := range g.failures {
		f.Near = output.Clip(name, output.MaxText)
	}
	if !failed && !g.finished && len(g.ended) == 0 {
		g.note(endedEarly, protocol.TestSkipped)
	}
	for _, result := range g.ended {
		if failed || result.Status != protocol.TestFailed {
			s.AddResult(name, result.Name, result.Status)
		}
	}
	if counted {
		s.Count(formatGo, g.counts, "")
	}
	if failed && heading != "" {
		s.Found.Failed = true
		s.Summaries.Add(heading)
	}
	s.HeldTests, s.HeldLogs = s.HeldTests-len(g.tests), s.HeldLogs-len(g.logs)
	*g = goPackage{}
}

// goText reads `go test` and `go test -v`.
type goText struct {
	goPackage
	verbose bool
	// results is a chain from a test down to one of its subtests. Plain output gives a parent's
	// result before its children's, and their logs before or after.
	results []goOutcome
}

type goOutcome struct{ name, result string }

func (g *goText) read(s *output.Stream, line string) bool {
	// Text that a test printed without a newline runs into Go's own line.
	if at := strings.LastIndex(line, "--- "); g.current != "" && at > 0 && strings.TrimSpace(line[:at]) != "" {
		if m := goResult.Match(line[at:]); m != nil && g.tests[m[3]] != nil {
			g.log(s, g.current, line[:at])
			line = line[at:]
		}
	}
	if goUntested.Match(line) != nil {
		s.Count(formatGo, protocol.TestCounts{}, "")
		return true
	}
	if m := goEnd.Match(line); m != nil {
		switch {
		case strings.Contains(m[3], "[no test"):
			g.finished = true
			s.Count(formatGo, protocol.TestCounts{}, "")
		case !g.verbose:
			s.Uncounted = true
		}
		s.Open = nil
		g.endResults(s, "")
		if m[1] == "FAIL" && strings.HasSuffix(line, " failed]") {
			s.Found.Failed = true // The compiler's errors give the details.
			s.Summaries.Add(line)
			return true
		}
		g.close(s, m[2], line, m[1] == "FAIL", g.verbose)
		g.verbose = false
		return true
	}
	if m := goStart.Match(line); m != nil {
		g.endResults(s, "")
		g.verbose, g.current = true, m[2]
		if m[1] == "RUN" {
			g.start(s, m[2])
		}
		return true
	}
	if m := goResult.Match(line); m != nil && (m[1] == "" || g.underResult(m[3])) {
		g.endResults(s, m[3])
		g.start(s, m[3])
		g.current = output.Clip(m[3], output.MaxText)
		g.results = append(g.results, goOutcome{g.current, strings.ToLower(m[2])})
		g.verbose = g.verbose || m[2] != "FAIL"
		return true
	}
	if line == "PASS" || line == "FAIL" {
		g.finished = true
		g.endResults(s, "")
		return g.verbose || len(g.failures) > 0
	}
	if strings.HasPrefix(line, "panic: ") && g.current == "" || g.current != "" || g.logs[""] != nil {
		g.log(s, g.current, line)
		return g.current != ""
	}
	return false
}

func (g *goText) underResult(name string) bool {
	return len(g.results) > 0 && strings.HasPrefix(name, g.results[0].name+"/")
}

// endResults ends the tests whose results were seen, except the ancestors of next.
func (g *goText) endResults(s *output.Stream, next string) {
	for len(g.results) > 0 {
		last := g.results[len(g.results)-1]
		if strings.HasPrefix(next, last.name+"/") {
			return
		}
		g.end(s, last.name, last.result)
		g.results, g.current = g.results[:len(g.results)-1], ""
	}
}

// finish ends a package whose last line never came.
func (g *goText) finish(s *output.Stream) {
	g.endResults(s, "")
	g.close(s, s.Label, "", true, g.verbose)
	g.verbose = false
}

func dialect() output.Dialect {
	return output.Dialect{Formats: []output.Format{
		{Rank: output.RelaysTests, New: func() output.Reader {
			text := new(goText)
			return output.Reader{Line: text.read, Finish: text.finish}
		}},
		{Rank: output.RelaysTests, New: func() output.Reader {
			events := new(goEvents)
			return output.Reader{Event: events.readLine, Finish: events.finish}
		}},
	}, Absences: absences[:]}
}

var absences = [...]output.Absence{
	{
		Kind: output.MissingSetup, Name: "go",
		Pattern: output.Pattern("@v",
			`^(?:go: |\S+\.go:\d+:\d+: )\S+@v\S+: .*(?:dial tcp|module lookup disabled|proxyconnect)`),
	},
	{
		Kind: output.MissingSetup, Name: "go",
		Pattern: output.Pattern("GOPROXY=off", `^\S+\.go:\d+:\d+: module lookup disabled by GOPROXY=off`),
	},
	{
		Kind: output.MissingSetup, Name: "go toolchain",
		Pattern: output.Pattern("go: ", `^go: (?:\S+ requires go >= |download go\S+.*: )`),
	},
}
