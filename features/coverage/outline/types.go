package outline

import (
	"strings"

	"proofmark/features/source"
)

// withoutTypes blanks TypeScript's declarations, which leave no code behind.
func withoutTypes(code string) string {
	lines := strings.SplitAfter(code, "\n")
	depth, inside := 0, false
	for i, line := range lines {
		text := strings.TrimSpace(line)
		if inside && depth <= 0 && text != "" && !strings.ContainsAny(text[:1], "|&?:{") {
			inside = false
		}
		if !inside && declaresType(text) {
			depth, inside = 0, true
		}
		if inside {
			depth += nesting(text)
			out := []byte(line)
			source.Blank(out)
			lines[i] = string(out)
		}
	}
	return strings.Join(lines, "")
}

func declaresType(line string) bool {
	if strings.HasPrefix(line, "import type ") || strings.HasPrefix(line, "export type ") {
		return true
	}
	words := strings.Fields(strings.TrimPrefix(line, "export "))
	return len(words) > 2 && source.IsWord(words[1][0]) &&
		(words[0] == "interface" || words[0] == "declare" || words[0] == "type" && strings.Contains(line, "="))
}

// nesting is how many more brackets a line opens than it closes.
func nesting(line string) (depth int) {
	for _, c := range []byte(line) {
		switch c {
		case '(', '[', '{':
			depth++
		case ')', ']', '}':
			depth--
		}
	}
	return depth
}
