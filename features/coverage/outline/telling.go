package outline

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"proofmark/features/source"
	"proofmark/protocol"
)

// defines matches lines that run without running the code that they bring in or introduce.
var defines = sync.OnceValue(func() (p struct{ python, script *regexp.Regexp }) {
	p.python = regexp.MustCompile(`^(?:@|import\s|from\s|class\s|global\s|nonlocal\s|else\s*:$)`)
	p.script = regexp.MustCompile(`(?:=>\s*[({]*|\bfunction\b[^{]*\{)$|^(?:import|class)\s` +
		`|^(?:const|let|var)\s[^=]*=\s*(?:require|await import)\(" *\);?$`)
	return p
})

// version is one side of a change.
type version struct {
	Outline
	// plain holds the lines without their comments, and code without their strings too.
	plain, code []string
}

func versionOf(file string, text []byte) version {
	v := version{Outline: Of(file, text)}
	file, program := programIn(file, text)
	plain, _ := source.Mask(file, program)
	v.plain, v.code = strings.Split(plain, "\n"), strings.Split(source.Strip(file, program), "\n")
	return v
}

// telling lists the lines whose running shows that a hunk's change ran. Imports, definitions and
// lines that changed only in spacing or comments show nothing. Removed code is represented by the
// statement beside it.
func telling(file string, old, now version, hunk protocol.Hunk) (lines []int) {
	python := path.Ext(file) == ".py"
	meaning := func(line string) string {
		if python {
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
		docstring := python && text == `"` && slices.ContainsFunc(now.Functions, func(f protocol.Function) bool {
			return f.Body == line
		})
		switch same := meaning(now.plain[line-1]); {
		case before[same] > 0:
			before[same]--
		case heads >= 0:
			if body := now.codeIn(now.Functions[heads].Body, maxDistance); body != nil {
				lines = append(lines, min(body[0], now.Functions[heads].End))
			}
		case docstring, python && defines().python.MatchString(text), !python && defines().script.MatchString(text):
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
