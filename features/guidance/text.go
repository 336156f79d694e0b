package guidance

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"proofmark/protocol"
)

// Text words the guidance for an agent, as Markdown of at most maxBytes; 0 means
// no limit. It returns "" when there is nothing to say.
//
// To fit, it shortens the list of paths to a quarter of the limit, then drops
// documents from the root down and names them, so that the agent can read them
// itself. The message is cut only if it is over the limit with all else gone.
func Text(g protocol.Guidance, maxBytes int) string {
	fits := func(g protocol.Guidance) bool { return maxBytes <= 0 || len(markdown(g, maxDropped)) <= maxBytes }
	if fits(g) {
		return markdown(g, maxDropped)
	}
	for len(g.Changed) > 0 && !fits(g) && len(changedSection(g)) > maxBytes/4 {
		g.Changed, g.More = g.Changed[:len(g.Changed)-1], g.More+1
	}
	g.Documents, g.Dropped = slices.Clone(g.Documents), slices.Clone(g.Dropped)
	// One that could never fit goes first, and takes no other with it.
	g.Documents = slices.DeleteFunc(g.Documents, func(d protocol.GuidanceDocument) bool {
		alone := g
		alone.Documents = []protocol.GuidanceDocument{d}
		tooLarge := !fits(alone)
		if tooLarge {
			g.Dropped = append(g.Dropped, d.Path)
		}
		return tooLarge
	})
	for len(g.Documents) > 0 && !fits(g) {
		g.Documents, g.Dropped = g.Documents[1:], append(g.Dropped, g.Documents[0].Path)
	}
	for len(g.Changed) > 0 && !fits(g) {
		g.Changed, g.More = g.Changed[:len(g.Changed)-1], g.More+1
	}
	if !fits(g) {
		g.Notes = nil
	}
	for names := maxDropped; names >= 0; names-- {
		if text := markdown(g, names); len(text) <= maxBytes {
			return text
		}
	}
	if g.Message != "" && len(g.Message) <= maxBytes {
		return g.Message
	}
	const rest = "\n[Cut to fit. Run `proofmark guidance` for all of it.]"
	if maxBytes < len(rest) {
		return ""
	}
	return strings.TrimSpace(strings.ToValidUTF8(g.Message[:min(len(g.Message), maxBytes-len(rest))], "") + rest)
}

// maxDropped is how many dropped documents are named.
const maxDropped = 20

func markdown(g protocol.Guidance, droppedNames int) string {
	sections := []string{g.Message, changedSection(g)}
	for _, d := range g.Documents {
		sections = append(sections, "## From "+code(d.Path)+"\n\n"+d.Text)
	}
	if len(g.Dropped) > 0 {
		// The most specific come last, and matter most.
		named := g.Dropped[max(len(g.Dropped)-droppedNames, 0):]
		sections = append(sections,
			"## Guidance that did not fit\n\nRead these files too:\n"+bullets(named, len(g.Dropped)-len(named)))
	}
	if len(g.Notes) > 0 {
		sections = append(sections, "Note: "+strings.Join(g.Notes, ".\nNote: ")+".")
	}
	sections = slices.DeleteFunc(sections, func(s string) bool { return s == "" })
	if len(sections) == 0 {
		return ""
	}
	return "# Verification guidance\n\n" + strings.Join(sections, "\n\n") + "\n"
}

func changedSection(g protocol.Guidance) string {
	if len(g.Changed)+g.More == 0 {
		return ""
	}
	return "## Changed files\n" + bullets(g.Changed, g.More)
}

func bullets(paths []string, more int) string {
	var list strings.Builder
	for _, name := range paths {
		list.WriteString("\n- " + code(name))
	}
	if more > 0 {
		fmt.Fprintf(&list, "\n- +%d more", more)
	}
	return list.String()
}

// code makes a path a code span that nothing in the path can end.
func code(name string) string {
	name = printable(name)
	if !strings.Contains(name, "`") {
		return "`" + name + "`"
	}
	fence := "``"
	for strings.Contains(name, fence) {
		fence += "`"
	}
	return fence + " " + name + " " + fence
}

func printable(name string) string {
	if strings.ContainsFunc(name, func(r rune) bool { return unicode.IsControl(r) || r == unicode.ReplacementChar }) {
		return strconv.Quote(name)
	}
	return name
}
