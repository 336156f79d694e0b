package node

import (
	"cmp"
	"strings"

	"proofmark/features/toolchains/output"
	"proofmark/protocol"
)

const formatTAP = "tap"

var (
	tapResult    = output.Pattern("ok", `^( *)(not )?ok(?: (\d+))?(?: (?:- )?(.*))?$`)
	tapPlan      = output.Pattern("1..", `^1\.\.(\d+)(?: +#.*)?$`)
	tapDirective = output.Pattern("#", `(?i)(?:^|[^\\])# *(?:skip|todo)`)
	tapField     = output.Pattern(":", `^ +(error|message|location|failureType): *(.*)`)
	nodeTotal    = output.Pattern("", `^(?:#|ℹ) (suites|pass|fail|cancelled|skipped|todo|duration_ms) +(\d+)[\d.]*$`)
	nodeBareFile = output.Pattern("s", `^(?:ok \d+ - |✔ )((?:/.*|[A-Z]:\\.*|\S+)\.[cm]?[jt]s)(?: \([\d.]+ms\))?$`)
	nodeTestAt   = output.Pattern("test at ", `^test at (.+):(\d+):(\d+)$`)
	nodeFailed   = output.Pattern("✖ ", `^✖ (.+?)(?: \([\d.]+ms\))?$`)
)

// tap reads the Test Anything Protocol, and the totals with which node:test
// ends both its TAP and its spec reports. Only tests with no subtests count.
type tap struct {
	// known is set by a version line or a plan; "ok" alone could be anything.
	known   bool
	planned bool
	counts  protocol.TestCounts
	// depth is the last result's indent; a result with less is its parent.
	depth       int
	childFailed bool
	// wantMessage is set when the next line is the open failure's message.
	wantMessage bool
	// comments are what node:test relayed of a file's own output.
	comments output.Recent
	// node is set within node:test's totals, which replace the counted lines.
	node bool
	// bareFiles counts the files with no tests in them, each of which node:test calls a pass.
	bareFiles int
}

func (t *tap) read(s *output.Stream, line string) bool {
	passed := strings.HasPrefix(line, "ok ") || strings.HasPrefix(line, "✔ ")
	if passed && t.depth == 0 && nodeBareFile.Match(line) != nil {
		t.bareFiles++
	}
	if m := nodeTotal.Match(line); m != nil {
		// The totals may have been cut short, as by `| tail`.
		s.Found.Failed = s.Found.Failed || m[1] == "fail" && output.Number(m[2]) > 0
		if m[1] == "suites" && line[0] != '#' {
			// A spec report has no TAP lines, so those were another run's.
			bareFiles := t.bareFiles
			t.end(s)
			t.bareFiles = bareFiles
		}
		if t.node || m[1] == "suites" {
			t.readTotal(s, m[1], output.Number(m[2]))
		}
		return true
	}
	if strings.HasPrefix(line, "TAP version ") {
		t.end(s)
		t.known = true
		return true
	}
	if tapPlan.Match(line) != nil {
		if t.planned {
			t.end(s)
		}
		t.known, t.planned, s.Open = true, true, nil
		return true
	}
	if m := tapResult.Match(line); m != nil && (m[3] != "" || t.known && !strings.HasPrefix(m[4], " ")) {
		t.readResult(s, line, len(m[1]), m[2] != "", m[3], m[4])
		return true
	}
	if t.known && strings.HasPrefix(line, "Bail out!") {
		s.Found.Failed = true
	}
	text := strings.TrimSpace(line)
	if strings.HasPrefix(text, "# Subtest") || strings.HasPrefix(line, "ℹ tests ") {
		s.Open = nil
		return true
	}
	if s.Open != nil && s.Open.Format == formatTAP {
		return t.readDetail(s, line, text)
	}
	if t.known && strings.HasPrefix(line, "# ") {
		t.comments.Add(line)
	}
	return false
}

func (t *tap) readResult(s *output.Stream, line string, depth int, failed bool, ordinal, name string) {
	parent, childFailed := depth < t.depth, depth < t.depth && t.childFailed
	comments := t.comments.Lines()
	t.depth, t.comments, t.wantMessage, s.Open = depth, output.Recent{}, false, nil
	excused := tapDirective.Match(name) != nil
	t.childFailed = depth > 0 && (t.childFailed || failed && !excused)
	switch {
	case failed && !excused && !childFailed:
		t.counts.Failed++
		f := s.Fail(formatTAP, cmp.Or(name, "test "+ordinal), strings.TrimSpace(line))
		for _, comment := range comments {
			if thrown.Match(comment) != nil { // The file failed as it loaded.
				f.Say(comment[len("# "):])
				f.Add(comment)
				s.NoteMissing(comment)
			}
		}
	case parent:
	case excused:
		t.counts.Skipped++
	default:
		t.counts.Passed++
	}
}

var thrown = output.Pattern("Error", `^# +\w*Error\b`)

// readDetail reads the YAML or the comments under a failure.
func (t *tap) readDetail(s *output.Stream, line, text string) bool {
	f := s.Open
	switch m := tapField.Match(line); {
	case text == "...":
		f.Say(f.Test) // tape's assertions have no other message.
		s.Open = nil
	case text == "---" || strings.HasPrefix(text, "duration_ms:") || m != nil && m[1] == "failureType":
	case m != nil && m[1] == "location":
		f.Declared, _ = s.PlaceIn(output.Clip(m[2], output.MaxText))
	case m != nil:
		if t.wantMessage = strings.HasPrefix(m[2], "|") || strings.HasPrefix(m[2], ">"); !t.wantMessage {
			f.Say(unquoted(m[2]))
			f.Add(line)
		}
	case t.wantMessage && text != "":
		f.Message = output.Clip(strings.TrimSpace(f.Message+" "+text), output.MaxText)
		t.wantMessage = strings.HasSuffix(text, ":")
		f.Add(line)
	default:
		return false
	}
	return true
}

// unquoted takes one pair of quotes off a YAML value, and leaves those of the text inside.
func unquoted(value string) string {
	if last := len(value) - 1; last > 0 && value[0] == value[last] && strings.ContainsAny(value[:1], "'\"`") {
		return value[1:last]
	}
	return value
}

func (t *tap) readTotal(s *output.Stream, name string, n int) {
	switch name {
	case "suites":
		*t = tap{known: true, node: true, bareFiles: t.bareFiles}
	case "pass":
		t.counts.Passed += n
	case "fail", "cancelled":
		t.counts.Failed += n
	case "skipped", "todo":
		t.counts.Skipped += n
	default:
		// Next to real tests, files with no test are fixtures. Alone, they may be plain scripts of assertions.
		if t.counts.Passed+t.counts.Failed+t.counts.Skipped > t.bareFiles {
			t.counts.Passed = max(0, t.counts.Passed-t.bareFiles)
		}
		t.end(s)
	}
}

func (t *tap) end(s *output.Stream) {
	if t.known {
		s.Count(formatTAP, t.counts, "")
	}
	*t = tap{}
}

// nodeSpec reads the list of failures that ends node:test's spec report.
func nodeSpec() output.LineReader {
	var declared []string
	return func(s *output.Stream, line string) bool {
		if m := nodeTestAt.Match(line); m != nil {
			declared, s.Open = m, nil
			return true
		}
		if m := nodeFailed.Match(line); m != nil && declared != nil {
			if tapDirective.Match(line) == nil {
				s.Fail("node", m[1], line).At(declared[1], declared[2], declared[3])
			}
			declared = nil
			return true
		}
		return false
	}
}
