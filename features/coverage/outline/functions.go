package outline

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"proofmark/features/language"
	"proofmark/protocol"
)

// maxHeading bounds the text before a brace that is searched for a function's name.
const maxHeading = 2000

func indentedFunctions(lines []string, define []string) []protocol.Function {
	type opened struct{ index, indent int }
	var functions []protocol.Function
	var open []opened
	depth, heading := 0, false
	for i, line := range lines {
		text := strings.TrimSpace(line)
		if text == "" {
			continue
		}
		if indent := len(line) - len(strings.TrimLeft(line, " \t")); depth == 0 {
			for len(open) > 0 && open[len(open)-1].indent >= indent {
				open = open[:len(open)-1]
			}
			if heading && len(open) > 0 && open[len(open)-1].index == len(functions)-1 {
				functions[len(functions)-1].Body = i + 1
			}
			word := slices.IndexFunc(define, func(word string) bool { return strings.HasPrefix(text, word) })
			if heading = word >= 0; heading {
				name := strings.TrimSpace(text[len(define[word]):])
				name = name[:strings.IndexAny(name+" ", "([, ")]
				open = append(open, opened{len(functions), indent})
				functions = append(functions, protocol.Function{Name: name, Start: i + 1, Body: i + 1})
			}
		}
		depth = max(0, depth+nesting(text))
		for _, o := range open {
			functions[o.index].End = i + 1
		}
	}
	return functions
}

// headings match the code before a brace, with what stood in brackets left out.
var headings = sync.OnceValue(func() (
	p struct{ keyword, method, scriptMethod, computed, arrow, assigned *regexp.Regexp },
) {
	p.keyword = regexp.MustCompile(`\b(?:function\b\s*\*?|fn\s|func\s|fun\s)\s*(?:<[^()]*?>\s*)?([\w$.]*)[^;]*$`)
	p.method = regexp.MustCompile(
		`(?:^|\s|\*|&|::)([\w$#~]+)\s*(?:<[^()]*>)?\(\)\s*(?::[^=;]*|(?:throws|const|override|noexcept|async` +
			`|where)\b[^=;]*)?$`)
	// With no semicolons, any statement may follow a call.
	p.scriptMethod = regexp.MustCompile(`(?:^|\s|\*)([\w$#]+)\s*(?:<[^()]*>)?\(\)\s*(?::[^=;]*)?$`)
	p.computed = regexp.MustCompile(`(?:\[\]|" *)\s*\(\)\s*(?::[^=;]*)?$`)
	p.arrow = regexp.MustCompile(`=>$`)
	p.assigned = regexp.MustCompile(
		`([\w$]+)\s*(?::[^=\n]+)?[=:]\s*(?:async\s*)?(?:function\b|(?:<[^()]*>)?\(\)\s*(?::[^=\n]+)?=>` +
			`|[\w$]+\s*=>)[^\n]*$`)
	return p
})

// heading says whether the code before a brace opens a function, with its name
// and how many bytes back it begins.
func heading(style language.Style, text string) (name string, at int, ok bool) {
	if !strings.Contains(text, "()") && !strings.HasSuffix(text, "=>") {
		return "", 0, false
	}
	p := headings()
	patterns := []*regexp.Regexp{p.keyword, p.method}
	switch style {
	case language.Keyworded:
		patterns = patterns[:1]
	case language.Arrowed:
		patterns = []*regexp.Regexp{p.assigned, p.keyword, p.arrow, p.scriptMethod, p.computed}
	}
	for _, pattern := range patterns {
		m := pattern.FindStringSubmatchIndex(text)
		if m == nil || pattern == p.assigned && !strings.HasSuffix(text, "=>") &&
			!strings.Contains(text[m[0]:], "function") {
			continue
		}
		if at = m[0]; len(m) > 2 {
			name, at = text[m[2]:m[3]], m[2]
		}
		control := slices.Contains(strings.Fields(
			"if for foreach while switch catch with await using lock synchronized try fixed return"), name)
		line := " " + text[strings.LastIndexByte(text[:at], '\n')+1:at]
		class := strings.Contains(line, " class ") || strings.Contains(line, " record ")
		return name, min(at, len(text)-1), pattern != p.method && pattern != p.scriptMethod || !control && !class
	}
	return "", 0, false
}

// level is one pair of brackets that is being read.
type level struct {
	// text is the statement so far, and lines the line of each of its bytes.
	text  []byte
	lines []int
	// function is set while the brackets are a function's body.
	function *protocol.Function
	inside   bool
	// returned marks the braces of an object type that a function returns.
	returned bool
}

func (l *level) add(c byte, line int) {
	if len(l.text) >= 2*maxHeading {
		l.text, l.lines = l.text[maxHeading:], l.lines[maxHeading:]
	}
	l.text, l.lines = append(l.text, c), append(l.lines, line)
}

func (l *level) reset() { l.text, l.lines = l.text[:0], l.lines[:0] }

func bracedFunctions(style language.Style, code string) []protocol.Function {
	var functions []protocol.Function
	stack := []*level{{}}
	line := 1
	for i := range len(code) {
		top := stack[len(stack)-1]
		switch c := code[i]; c {
		case '{', '(', '[':
			next := &level{inside: top.inside}
			if c == '{' {
				text := strings.TrimRight(string(top.text), " \t\r\n")
				next.returned = style == language.Arrowed && strings.Contains(text, "():") &&
					strings.ContainsAny(text[len(text)-1:], ":<|&")
				if name, at, ok := heading(style, text); ok && !next.returned && (name != "" || !top.inside) {
					next.function, next.inside =
						&protocol.Function{Name: name, Start: top.lines[at], Body: line + 1}, true
				}
			}
			top.add(c, line)
			stack = append(stack, next)
		case '}', ')', ']':
			if f := top.function; f != nil {
				f.End, f.Body = line, min(f.Body, line)
				functions = append(functions, *f)
			}
			if len(stack) > 1 {
				stack = stack[:len(stack)-1]
			}
			if stack[len(stack)-1].add(c, line); c == '}' && !top.returned {
				stack[len(stack)-1].reset()
			}
		case ';':
			top.reset()
		default:
			top.add(c, line)
			if c == '\n' {
				line++
			} else if style == language.Arrowed && c == '>' && i > 0 && code[i-1] == '=' && !top.inside {
				functions = append(functions, shortArrow(top, code[i+1:], line)...)
			}
		}
	}
	slices.SortStableFunc(functions, func(a, b protocol.Function) int { return cmp.Compare(a.Start, b.Start) })
	return functions
}

// shortArrow returns the named arrow function whose body, with no braces, begins rest.
func shortArrow(top *level, rest string, line int) []protocol.Function {
	body := strings.TrimLeft(rest, " \t\r\n")
	m := headings().assigned.FindSubmatchIndex(top.text)
	if m == nil || body == "" || body[0] == '{' {
		return nil
	}
	f := protocol.Function{Name: string(top.text[m[2]:m[3]]), Start: top.lines[m[2]]}
	f.End = line + strings.Count(rest[:len(rest)-len(body)], "\n")
	depth := 0
	for text := range strings.Lines(body[:min(len(body), 20*maxHeading)]) {
		if depth += nesting(text); depth <= 0 || !strings.HasSuffix(text, "\n") {
			break
		}
		f.End++
	}
	f.Body = min(line+1, f.End)
	return []protocol.Function{f}
}
