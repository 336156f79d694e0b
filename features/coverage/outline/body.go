package outline

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"proofmark/features/language"
	"proofmark/protocol"
)

// Body is where a function lies in its file's text, in bytes.
type Body struct {
	// Start and End bound its whole lines.
	Start, End int
	// Open is just after the brace, colon or arrow that opens its body.
	Open int
	// Expression marks an arrow function with no braces.
	Expression bool
}

// BodyOf finds a function of a file's outline in its text.
func BodyOf(s language.Syntax, text string, f protocol.Function) (Body, bool) {
	code := s.Literals.Strip(withoutMark(text))
	lines := strings.SplitAfter(code, "\n")
	if f.Start < 1 || f.End < f.Start || f.End > len(lines) {
		return Body{}, false
	}
	b := Body{Start: len(strings.Join(lines[:f.Start-1], "")), End: len(strings.Join(lines[:f.End], ""))}
	lastLine := b.End - len(lines[f.End-1])
	from := b.Start + max(0, strings.Index(lines[f.Start-1], f.Name))
	for i, depth := from, 0; i < b.End; i++ {
		before := strings.TrimRight(code[from:i], " \t\r\n")
		switch c := code[i]; {
		case s.Define != nil && c == ':' && depth == 0:
			b.Open = i + 1
			return b, true
		case s.Functions == language.Arrowed && c == '>' && strings.HasSuffix(before, "=") && depth == 0 &&
			!strings.HasPrefix(strings.TrimSpace(code[i+1:b.End]), "{"):
			b.Open, b.Expression = i+1, true
			return b, true
		case s.Define == nil && c == '{' && before != "" && !strings.ContainsAny(before[len(before)-1:], "(,=:<|&") &&
			closer(code, i) >= lastLine:
			b.Open = i + 1
			return b, true
		default:
			depth += nesting(code[i : i+1])
		}
	}
	return Body{}, false
}

// closer returns the place of the bracket that closes the one at open, or -1.
func closer(code string, open int) int {
	for i, depth := open, 0; i < len(code); i++ {
		if depth += nesting(code[i : i+1]); depth == 0 {
			return i
		}
	}
	return -1
}

// Undo returns a file's new text with one function's lines as they were. It reports false if the
// old text has no such function.
func Undo(s language.Syntax, before, after string, f protocol.Function) (string, bool) {
	now, ok := BodyOf(s, after, f)
	old, had := counterpart(s, before, after, f)
	then, found := BodyOf(s, before, old)
	if !ok || !had || !found {
		return "", false
	}
	// A method that has moved into a class, or out of one, is a new function.
	if s.Define != nil && indent(before[then.Start:]) != indent(after[now.Start:]) {
		return "", false
	}
	return after[:now.Start] + strings.TrimSuffix(before[then.Start:then.End], "\n") + "\n" + after[now.End:], true
}

func indent(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " \t"))] }

// counterpart finds what a function was. Of several with its name, those whose text is still in the file are others.
func counterpart(s language.Syntax, before, after string, f protocol.Function) (protocol.Function, bool) {
	textOf := func(text string, g protocol.Function) string {
		return strings.Join(strings.SplitAfter(text, "\n")[g.Start-1:g.End], "")
	}
	changed := func(text, other string) []protocol.Function {
		return slices.DeleteFunc(outlineOf(s, withoutMark(text)).Functions, func(g protocol.Function) bool {
			return g.Name != f.Name || strings.Contains(other, textOf(text, g))
		})
	}
	olds, news := changed(before, after), changed(after, before)
	heading := func(text string, g protocol.Function) string {
		line, _, _ := strings.Cut(textOf(text, g), "\n")
		return line
	}
	if len(olds) != len(news) {
		olds = slices.DeleteFunc(olds, func(g protocol.Function) bool {
			return heading(before, g) != heading(after, f)
		})
		news = slices.DeleteFunc(news, func(g protocol.Function) bool { return heading(after, g) != heading(after, f) })
	}
	if i := slices.Index(news, f); i >= 0 && i < len(olds) {
		return olds[i], true
	}
	return protocol.Function{}, false
}

// plain matches a statement that logs, returns a field, or stores a value in a field.
var plain = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:(?:\w+\.)?(?:console|_?log|_?logger|logging|slog|LOG|LOGGER)\.\w+\(\)|print\(\)` +
		`|return +[A-Za-z_]\w*\.[\w#]+|[A-Za-z_]\w*\.[\w#]+ *= *[A-Za-z_]\w*|pass|"+)$`)
})

// IsTrivial reports whether a function only logs, gets or sets, so that a test of it would say little.
func IsTrivial(s language.Syntax, text string, f protocol.Function) bool {
	b, ok := BodyOf(s, text, f)
	if !ok {
		return false
	}
	var flat strings.Builder
	depth := 0
	for _, c := range []byte(s.Literals.Strip(text)[b.Open:b.End]) {
		step := nesting(string(c))
		if depth+step < 0 {
			break
		}
		if depth == 0 || depth+step == 0 {
			flat.WriteByte(c)
		}
		depth += step
	}
	for statement := range strings.FieldsFuncSeq(flat.String(), func(r rune) bool { return r == '\n' || r == ';' }) {
		if statement = strings.TrimSpace(statement); statement != "" && !plain().MatchString(statement) {
			return false
		}
	}
	return true
}
