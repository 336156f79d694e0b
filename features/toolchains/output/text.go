package output

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"proofmark/protocol"
)

// MaxText is how much is kept of a name, a message or a line of an excerpt, in bytes.
const MaxText = 400

// terminalCode matches a control sequence, a string such as a hyperlink or a
// title, or a short escape. None reaches past its line.
var terminalCode = Pattern("\x1b", `\x1b(?:\[[0-?]*[ -/]*[@-~]?|[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)?|[ -/]*[0-~])`)

// Plain returns text without terminal codes, byte-order marks, invalid UTF-8,
// or control characters other than newline and tab.
func Plain(text string) string {
	plain := true
	for i := 0; i < len(text) && plain; i++ {
		plain = text[i] >= ' ' && text[i] < 0x7f || text[i] == '\t' || text[i] == '\n'
	}
	if plain {
		return text
	}
	text = strings.ToValidUTF8(text, "")
	if strings.Contains(text, terminalCode.hint) {
		text = terminalCode.Compiled().ReplaceAllString(text, "")
	}
	return strings.Map(func(r rune) rune {
		if r == '\uFEFF' || unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
}

// LinePattern is a regular expression that is compiled on first use, and tried
// only on lines that hold its hint.
type LinePattern struct {
	hint     string
	Compiled func() *regexp.Regexp
}

// Pattern returns a LinePattern. A line that lacks hint is never tried.
func Pattern(hint, expr string) *LinePattern {
	return &LinePattern{hint, sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })}
}

// Match returns the match and its groups, or nil.
func (p *LinePattern) Match(line string) []string {
	if !strings.Contains(line, p.hint) {
		return nil
	}
	return p.Compiled().FindStringSubmatch(line)
}

// Clip returns a copy of at most limit bytes, so that a long line is not kept alive.
func Clip(text string, limit int) string {
	const ellipsis = "…"
	if len(text) <= limit {
		return strings.Clone(text)
	}
	end := limit - len(ellipsis)
	for end > 0 && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end] + ellipsis
}

// Number is 0 for no digits, and small enough that sums cannot overflow.
func Number(digits string) int {
	n, _ := strconv.ParseInt(digits, 10, 32)
	return int(n)
}

var countedWord = Pattern("", `(\d+) (expected fail|did not run|[a-z]+)`)

// Tally reads a list such as "1 failed, 2 passed".
func Tally(list string) (counts protocol.TestCounts) {
	for _, m := range countedWord.Compiled().FindAllStringSubmatch(list, -1) {
		switch m[2] {
		case "passed", "passing", "pass", "flaky", "xpassed":
			counts.Passed += Number(m[1])
		case "failed", "failing", "fail", "error", "errors", "timed", "exec", "interrupted":
			counts.Failed += Number(m[1])
		case "skipped", "skip", "pending", "todo", "ignored", "xfailed", "expected fail", "did not run":
			counts.Skipped += Number(m[1])
		}
	}
	return counts
}

// Recent keeps the last lines that it was given, blank ones apart.
type Recent struct {
	Ring []string
	next int
}

// RecentLines is how many lines a Recent keeps.
const RecentLines = 40

// Add keeps a line, in place of the oldest if there is no room.
func (r *Recent) Add(line string) {
	if strings.TrimSpace(line) == "" {
		return
	}
	line = Clip(line, MaxText)
	if len(r.Ring) < RecentLines {
		r.Ring = append(r.Ring, line)
		return
	}
	r.Ring[r.next] = line
	r.next = (r.next + 1) % RecentLines
}

// Lines returns what is kept, oldest first.
func (r *Recent) Lines() []string {
	return append(append([]string(nil), r.Ring[r.next:]...), r.Ring[:r.next]...)
}
