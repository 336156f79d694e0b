package python

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"proofmark/protocol"
)

// process is what one Python process logged, with the processes that it forked.
type process struct {
	// inside marks a process that a test started. crawler marks a packager or a linter, which reads files
	// without testing them.
	inside, crawler bool
	// startedUnseen says that it started a program that is not observed, so the list of opened files may be
	// incomplete.
	startedUnseen bool
	// began and ended list the runners, such as pytest, that started and finished in it. They differ if it
	// exited early.
	began, ended []string
	// loaded files ran as code, checked ones were type-checked, unfinished ones were still being imported
	// when the import stopped, and opened ones were read as data.
	loaded, checked, unfinished, opened []string
	// raised and finished say how the imports of files ended. A file may be in both.
	raised, finished []string
	// testless holds the modules that a runner collected and found no test in, and used those that were then imported.
	testless, used []string
	// tested lists the files that define a test which ran by inheritance in a class of another file.
	tested  []string
	results []protocol.TestResult
	// python is the path of its interpreter, if it measured lines. Otherwise unmeasured says why it did not.
	python, unmeasured string
	// watched files were measured, and partial ones only for some of the time.
	watched, partial []string
	// lines lists those that ran, by file, and called the first lines of the functions that did.
	lines, called map[string][]int
	// damaged says that the log is cut off, or is not the observer's.
	damaged bool
}

// parseLog reads entries of three fields, each ended by a zero byte: a kind, a subject and a detail.
func parseLog(text string) process {
	p := process{lines: map[string][]int{}, called: map[string][]int{}}
	lists := map[string]*[]string{
		"begin": &p.began, "end": &p.ended, "load": &p.loaded, "checked": &p.checked, "unfinished": &p.unfinished,
		"open": &p.opened, "tested": &p.tested, "watched": &p.watched, "partial": &p.partial,
		"raised": &p.raised, "finished": &p.finished, "testless": &p.testless, "used": &p.used,
	}
	fields := strings.Split(text, "\x00")
	for ; len(fields) > 3; fields = fields[3:] {
		switch kind, subject, detail := fields[0], fields[1], fields[2]; kind {
		case "inside":
			p.inside = true
		case "crawler":
			p.crawler = true
		case "unseen":
			p.startedUnseen = true
		case "measures":
			p.python = subject
		case "unmeasured":
			p.unmeasured = subject
		case "passed", "failed", "skipped":
			result := protocol.TestResult{Path: subject, Name: detail, Status: protocol.TestStatus(kind)}
			p.results = append(p.results, result)
		case "line":
			line, err := strconv.Atoi(detail)
			p.lines[subject], p.damaged = append(p.lines[subject], line), p.damaged || err != nil
		case "called":
			line, err := strconv.Atoi(detail)
			p.called[subject], p.damaged = append(p.called[subject], line), p.damaged || err != nil
		default:
			if lists[kind] == nil {
				return process{damaged: true}
			}
			*lists[kind] = append(*lists[kind], subject)
		}
	}
	p.damaged = p.damaged || len(fields) != 1 || fields[0] != ""
	p.results = lastResults(p.results)
	return p
}

// brokenOff names a runner that started and did not finish, or returns "".
func (p process) brokenOff() string {
	if len(p.began) > len(p.ended) {
		return cmp.Or(p.began[len(p.began)-1], "python")
	}
	return ""
}

// lastResults keeps one result for each test. One that passed can still fail in its teardown, or in a subtest.
func lastResults(results []protocol.TestResult) []protocol.TestResult {
	places := map[string]int{}
	kept := slices.Grow([]protocol.TestResult(nil), len(results))
	for _, result := range results {
		if i, known := places[result.Name]; !known {
			places[result.Name], kept = len(kept), append(kept, result)
		} else if kept[i].Status != protocol.TestFailed && result.Status != protocol.TestSkipped {
			kept[i] = result
		}
	}
	return kept
}
