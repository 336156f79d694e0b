package outline

import (
	"path"
	"regexp"
	"strings"
	"sync"

	"proofmark/features/language"
	"proofmark/features/source"
)

// IsPage reports whether a file is HTML. Its outline is that of its inline scripts.
func IsPage(file string) bool {
	ext := strings.ToLower(path.Ext(file))
	return ext == ".html" || ext == ".htm"
}

// scriptElement also matches comments, so that a script inside one is passed over.
var scriptElement = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?is)<!--.*?-->|<script\b([^>]*)>(.*?)</script`)
})

// programIn returns a file's program, and the syntax of its language. Every byte keeps its place.
func programIn(languages language.Set, file string, text []byte) (syntax language.Syntax, program string) {
	program = withoutMark(string(text))
	if !IsPage(file) {
		return languages.SyntaxOf(file), program
	}
	scripts := []byte(program)
	source.Blank(scripts)
	for _, m := range scriptElement().FindAllStringSubmatchIndex(program, -1) {
		if m[2] < 0 {
			continue
		}
		_, kind, typed := strings.Cut(strings.ToLower(program[m[2]:m[3]]), "type=")
		if !typed || strings.Contains(kind, "javascript") || strings.Contains(kind, "module") {
			copy(scripts[m[4]:], program[m[4]:m[5]])
		}
	}
	return languages.SyntaxOf(file + ".js"), string(scripts)
}

// withoutMark turns a byte order mark into as many spaces as it has bytes.
func withoutMark(text string) string { return strings.Replace(text, "\uFEFF", "   ", 1) }
