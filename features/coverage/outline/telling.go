package outline

import (
	"slices"
	"strings"

	"proofmark/features/language"
	"proofmark/protocol"
)

// version is one side of a change.
type version struct {
	Outline
	syntax language.Syntax
	// plain holds the lines without their comments, and code without their strings too.
	plain, code []string
}

func versionOf(s language.Syntax, program string) version {
	plain, _ := s.Literals.Mask(program)
	return version{
		Outline: outlineOf(s, program), syntax: s,
		plain: strings.Split(plain, "\n"), code: strings.Split(s.Literals.Strip(program), "\n"),
	}
}

// telling lists the lines whose running shows that a hunk's change ran. Imports, definitions and
// lines that changed only in spacing or comments show nothing. Removed code is represented by the
// statement beside it.
func telling(old, now version, hunk protocol.Hunk) (lines []int) {
	s := now.syntax
	meaning := func(line string) string {
		if s.IndentMatters {
			return strings.TrimRight(line, " \t\r")
		}
		return strings.TrimSpace(line)
	}
	removed, added := old.codeIn(hunk.OldStart, hunk.OldLines), now.codeIn(hunk.NewStart, hunk.NewLines)
	before := map[string]int{}
	for _, line := range removed {
		before[meaning(old.plain[line-1])]++
	}
	for _, line := range added {
		text := strings.TrimSpace(now.code[line-1])
		heads := slices.IndexFunc(now.Functions, func(f protocol.Function) bool {
			return f.Start <= line && line < f.Body
		})
		docstring := s.Docstrings && text == `"` && slices.ContainsFunc(now.Functions, func(f protocol.Function) bool {
			return f.Body == line
		})
		switch same := meaning(now.plain[line-1]); {
		case before[same] > 0:
			before[same]--
		case heads >= 0:
			if body := now.codeIn(now.Functions[heads].Body, maxDistance); body != nil {
				lines = append(lines, min(body[0], now.Functions[heads].End))
			}
		case docstring, s.Introduces != nil && s.Introduces(text):
		default:
			lines = append(lines, line)
		}
	}
	if len(added) == 0 && len(removed) > 0 {
		return now.beside(hunk.NewStart, indent(old.code[removed[0]-1]))
	}
	return lines
}

// maxDistance bounds the search for the next line of code, in lines.
const maxDistance = 100

// beside returns the statement after the place of removed code, or else the one before, if it is
// in the same block.
func (v version) beside(line int, indented string) []int {
	for _, step := range []int{1, -1} {
		at := line + min(step, 0)
		for at >= 1 && at <= len(v.code) && strings.TrimSpace(v.code[at-1]) == "" {
			at += step
		}
		if v.Column(at) > 0 && indent(v.code[at-1]) == indented {
			return []int{at}
		}
	}
	return nil
}
