package render

import "strings"

// forPeople takes out of a reason the names of tools, such as "(bdt_navigate)", which only an agent can call.
func forPeople(reason string) string {
	var text strings.Builder
	for {
		before, rest, opened := strings.Cut(reason, " (")
		inside, after, closed := strings.Cut(rest, ")")
		if !opened || !closed {
			return text.String() + reason
		}
		text.WriteString(before)
		if prefix, _, named := strings.Cut(inside, "dt_"); !named || len(prefix) > 2 {
			text.WriteString(" (" + inside + ")")
		}
		reason = after
	}
}
