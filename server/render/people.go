package render

import "strings"

// forPeople takes out of a reason the names of tools, such as "(bdt_navigate)", which only an agent can call.
func forPeople(reason string) string {
	var text strings.Builder
	for {
		before, rest, opened := strings.Cut(reason, " (")
		inside, after, closed := cutAtClose(rest)
		if !opened || !closed {
			return text.String() + reason
		}
		text.WriteString(before)
		if prefix, _, named := strings.Cut(inside, "dt_"); !named || len(prefix) > 2 {
			text.WriteString(" (" + forPeople(inside) + ")")
		}
		reason = after
	}
}

// cutAtClose cuts a text at the first closing bracket that has no opening one.
func cutAtClose(text string) (inside, after string, closed bool) {
	depth := 0
	for i, r := range text {
		switch r {
		case '(':
			depth++
		case ')':
			if depth--; depth < 0 {
				return text[:i], text[i+1:], true
			}
		}
	}
	return text, "", false
}
