package process

import (
	"errors"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"unicode"
)

// Program returns the command that hands these arguments to a program as they are.
// On Windows a batch file, such as npm.cmd, gets them through cmd.exe, which reads
// them as a line: quoted in the usual way, a test named "a|b" would start b.
func Program(path string, args ...string) (*exec.Cmd, error) {
	if ext := strings.ToLower(filepath.Ext(path)); runtime.GOOS != "windows" || ext != ".cmd" && ext != ".bat" {
		return exec.Command(path, args...), nil
	}
	line, err := batchLine(append([]string{path}, args...))
	return Shell(line), err
}

// batchLine spells words so that they pass cmd.exe, the %* of a batch file, and the C runtime of the program behind it.
func batchLine(words []string) (string, error) {
	quoted := make([]string, len(words))
	for i, word := range words {
		if strings.ContainsAny(word, "\r\n") {
			return "", errors.New("cmd.exe cannot pass a line break to a batch file")
		}
		quoted[i] = batchWord(word)
	}
	return strings.Join(quoted, " "), nil
}

func batchWord(word string) string {
	special := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(`-_.:\/@+`, r)
	}
	if word != "" && !strings.ContainsFunc(word, special) {
		return word
	}
	var text strings.Builder
	backslashes := 0
	// The C runtime halves the backslashes before a quote.
	quote := func(spelling string) { text.WriteString(strings.Repeat(`\`, backslashes) + spelling) }
	quote(`"`)
	for _, r := range word {
		switch r {
		case '"':
			quote(`""`) // cmd.exe would take \" for the closing quote.
		case '%':
			quote(`"^%"`) // Quotes do not stop %NAME%, but no variable has such a name.
		default:
			text.WriteRune(r)
		}
		if backslashes++; r != '\\' {
			backslashes = 0
		}
	}
	quote(`"`)
	return text.String()
}
