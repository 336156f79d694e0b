// Package outline reads from a file's text alone which lines hold code and
// where its functions are. Unless a language brings a parser, it is scanned for
// comments, strings, brackets and indentation, so that any text has an outline.
package outline

import (
	"path"
	"slices"
	"strings"

	"proofmark/features/language"
	"proofmark/protocol"
)

// Outline is the shape of one source file.
type Outline struct {
	// Functions are the outermost ones, and the named ones inside them.
	Functions []protocol.Function
	// literals are the function literals inside Functions, in a language that is parsed.
	literals []protocol.Function
	// columns holds each line's first byte of code, from 0, or -1.
	columns []int
	// callbacks marks the lines that hold the body of a function with no braces.
	callbacks map[int]bool
}

// IsProgram reports whether a file is source whose lines a coverage tool can count.
func IsProgram(languages language.Set, file string) bool {
	return languages.SyntaxOf(file).Functions != language.Unlined && !strings.Contains(path.Base(file), ".d.")
}

// Of outlines a file.
func Of(languages language.Set, file string, text []byte) Outline {
	return outlineOf(programIn(languages, file, text))
}

func outlineOf(s language.Syntax, program string) Outline {
	code, arrows := s.Literals.Strip(program), s.Functions == language.Arrowed
	if arrows {
		code = withoutTypes(code)
	}
	lines := strings.Split(code, "\n")
	o := Outline{columns: make([]int, len(lines)), callbacks: map[int]bool{}}
	for i, line := range lines {
		if text := strings.TrimSpace(line); arrows && strings.HasSuffix(text, "=>") {
			o.callbacks[i+2] = true
		} else if arrows && strings.Contains(text, "=>") || s.Lambda != "" && strings.Contains(text, s.Lambda) {
			o.callbacks[i+1] = true
		}
		rest := strings.TrimLeft(line, " \t\r{}[]();,")
		if o.columns[i] = len(line) - len(rest); rest == "" || s.Define != nil && strings.TrimSpace(rest) == "end" {
			o.columns[i] = -1
		}
	}
	switch s.Functions {
	case language.Opaque:
	case language.Parsed:
		o.Functions, o.literals = s.Parse([]byte(program))
	case language.Indented:
		o.Functions = indentedFunctions(lines, s.Define)
	default:
		o.Functions = bracedFunctions(s.Functions, code)
	}
	return o
}

// Len is the number of lines, counting an empty one after the last newline.
func (o Outline) Len() int { return len(o.columns) }

// Column is where a line's code begins, in bytes from 1, or 0 if it has none.
// Comments, brackets and the inside of a long string are not code.
func (o Outline) Column(line int) int {
	if line < 1 || line > len(o.columns) {
		return 0
	}
	return o.columns[line-1] + 1
}

// Code lists the lines that hold code.
func (o Outline) Code() []int { return o.codeIn(1, len(o.columns)) }

func (o Outline) codeIn(start, count int) []int {
	var lines []int
	for line := start; line < start+count; line++ {
		if o.Column(line) > 0 {
			lines = append(lines, line)
		}
	}
	return lines
}

// Rewrite says which code the hunks between two versions of a file changed.
// Nobody wrote the lines of a file that says it was generated, so it has none.
func Rewrite(
	languages language.Set, file string, before, after []byte, hunks []protocol.Hunk,
) protocol.CodeChange {
	if isGenerated(after) {
		return protocol.CodeChange{}
	}
	old, now := versionOf(programIn(languages, file, before)), versionOf(programIn(languages, file, after))
	rewrite := protocol.CodeChange{
		FunctionsUnknown: now.syntax.Functions == language.Opaque,
		NoCode:           !IsPage(file) && len(old.Code())+len(now.Code()) == 0,
	}
	var cuts []int
	for _, hunk := range hunks {
		rewrite.Lines = append(rewrite.Lines, now.codeIn(hunk.NewStart, hunk.NewLines)...)
		rewrite.Telling = append(rewrite.Telling, telling(old, now, hunk)...)
		if len(old.codeIn(hunk.OldStart, hunk.OldLines)) > 0 {
			cuts = append(cuts, hunk.NewStart)
		}
	}
	for _, f := range now.Functions {
		if anyBetween(rewrite.Lines, f.Start, f.End) || anyBetween(cuts, f.Start+1, f.End) {
			rewrite.Functions = append(rewrite.Functions, f)
		}
	}
	for _, f := range now.literals {
		if anyBetween(rewrite.Lines, f.Start, f.End) || anyBetween(cuts, f.Start+1, f.End) {
			rewrite.Literals = append(rewrite.Literals, f)
		}
	}
	for _, line := range rewrite.Lines {
		holds := func(f protocol.Function) bool { return f.Start <= line && line <= f.End }
		if now.callbacks[line] && !slices.ContainsFunc(rewrite.Functions, holds) {
			rewrite.Callbacks = append(rewrite.Callbacks, line)
		}
	}
	return rewrite
}

// isGenerated looks for the usual marks in the comments that open a file.
func isGenerated(text []byte) bool {
	for line := range strings.Lines(strings.ToLower(string(text[:min(len(text), 2048)]))) {
		if line = strings.TrimSpace(line); line != "" && !strings.ContainsAny(line[:1], "/#*-") {
			return false
		}
		if strings.Contains(line, "@generated") ||
			strings.Contains(line, "generated") && strings.Contains(line, "do not edit") {
			return true
		}
	}
	return false
}

func anyBetween(sorted []int, first, last int) bool {
	i, _ := slices.BinarySearch(sorted, first)
	return i < len(sorted) && sorted[i] <= last
}
