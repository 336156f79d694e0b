// Package source is the one masker of source code: it finds the comments and
// strings of a file, so that patterns and brackets can be read from the rest.
// It knows no grammar, so a file that does not compile can be read too.
package source

import (
	"iter"
	"slices"
	"strings"
)

// literal is a comment, a string, or the part of a template between two ${expressions}.
type literal struct {
	start, end int
	comment    bool
	// resumes marks a part that follows an expression, and pauses one that an expression follows.
	resumes, pauses bool
}

func (s Syntax) scan(text string) iter.Seq[literal] {
	return func(yield func(literal) bool) {
		var opens [256]bool
		for _, d := range s.literals {
			opens[d.open[0]] = true
		}
		// depths holds, for each ${ that is open, the braces opened inside it.
		var depths []int
		// code is the text up to the last byte that was neither space nor comment.
		code := ""
		for i := 0; i < len(text); {
			found, c, last := literal{start: i, end: i}, text[i], len(depths)-1
			if opens[c] {
				found = s.delimited(text, i)
			}
			switch {
			case found.end > i:
			case i == 0 && strings.HasPrefix(text, "#!"):
				found.end, found.comment = until(text, "\n"), true
			case !s.Script:
			case c == '/' && startsValue(code):
				found.end = i + regexpLength(text[i:])
			case c == '`' || c == '}' && last >= 0 && depths[last] == 0:
				if found.resumes = c == '}'; found.resumes {
					depths = depths[:last]
				}
				if found.end = i + 2 + untilUnescaped(text[i+1:], "`", "${"); found.end <= len(text) &&
					text[found.end-1] == '$' {
					found.end, found.pauses, depths = found.end+1, true, append(depths, 0)
				}
			case c == '{' && last >= 0:
				depths[last]++
			case c == '}' && last >= 0:
				depths[last]--
			}
			if found.end = min(found.end, len(text)); found.end > i && !yield(found) {
				return
			}
			if i = max(found.end, i+1); !found.comment && c > ' ' {
				code = text[:i]
			}
		}
	}
}

// delimited returns the literal that opens at i, which is empty if none does.
func (s Syntax) delimited(text string, i int) literal {
	for _, d := range s.literals {
		rest, opens := strings.CutPrefix(text[i:], d.open)
		if !opens ||
			i > 0 && (d.lineStart && text[i-1] != '\n' || d.open[0] == 'r' && IsWord(text[i-1]) && text[i-1] != 'b') {
			continue
		}
		var length int
		switch {
		case d.oneLine:
			length = untilUnescaped(rest, d.close, "\n")
			if !strings.HasPrefix(rest[length:], d.close) ||
				s.Lifetimes && rest[0] != '\\' && len([]rune(rest[:length])) != 1 {
				continue
			}
		case d.escapes:
			length = untilUnescaped(rest, d.close)
		default:
			length = until(rest, d.close)
		}
		if d.close != "\n" {
			length += len(d.close)
		}
		return literal{start: i, end: i + len(d.open) + length, comment: d.comment}
	}
	return literal{start: i, end: i}
}

// regexpLength is zero for a slash that has no partner on its line, which is a division.
func regexpLength(text string) int {
	inClass := false
	for i := 1; i < len(text) && text[i] != '\n'; i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '[' || c == ']':
			inClass = c == '['
		case c == '/' && !inClass:
			return i + 1
		}
	}
	return 0
}

// startsValue reports whether a slash after this code opens a regular expression.
func startsValue(code string) bool {
	return code == "" || strings.ContainsAny(code[len(code)-1:], "(,=:[!&|?{;") ||
		strings.HasSuffix(code, "=>") || strings.HasSuffix(code, "return")
}

func until(text, end string) int {
	if i := strings.Index(text, end); i >= 0 {
		return i
	}
	return len(text)
}

func untilUnescaped(text string, ends ...string) int {
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' {
			i++
		} else if slices.ContainsFunc(ends, func(end string) bool { return strings.HasPrefix(text[i:], end) }) {
			return i
		}
	}
	return len(text)
}

// IsWord reports whether a byte can be part of a name.
func IsWord(c byte) bool {
	return c == '_' || c == '$' || c >= 0x80 || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}
