// Package depfile reads the dependency files that compilers write in Make's syntax.
package depfile

import (
	"os"
	"strings"
)

// MaxSize is the size of the largest file of a build's that is read, in bytes.
const MaxSize = 64 << 20

// Text returns a file that a build wrote, or "" if it is missing or too large.
func Text(file string) string {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() > MaxSize {
		return ""
	}
	data, _ := os.ReadFile(file) // What cannot be read lists nothing.
	return string(data)
}

// Inputs lists the prerequisites of the first rule, or nothing if that is cut off.
func Inputs(text string) []string {
	text = strings.NewReplacer("\\\r\n", " ", "\\\n", " ").Replace(text)
	rule, _, whole := strings.Cut(text, "\n")
	// A drive's colon has no space after it.
	_, rule, _ = strings.Cut(rule, ": ")
	if !whole {
		return nil
	}
	rule = strings.NewReplacer(`\ `, "\x00", `\#`, "#", "$$", "$").Replace(rule)
	inputs := strings.FieldsFunc(rule, func(r rune) bool { return r == ' ' || r == '\t' || r == '\r' })
	for i, input := range inputs {
		inputs[i] = strings.ReplaceAll(input, "\x00", " ")
	}
	return inputs
}
