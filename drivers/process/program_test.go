package process

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// throughCmd does to a line what cmd.exe is documented to do, and Wine's does only
// in part: outside quotes, a caret escapes and an operator ends the command.
func throughCmd(t *rapid.T, line string) string {
	var passed []rune
	quoted, escaped := false, false
	for _, r := range line {
		switch {
		case escaped:
			escaped = false
		case r == '"':
			quoted = !quoted
		case quoted:
		case r == '^':
			escaped = true
			continue
		case strings.ContainsRune("&|<>()", r):
			t.Fatalf("%c is an operator in %s", r, line)
		}
		passed = append(passed, r)
	}
	return string(passed)
}

// cArguments splits a line by the documented rules of Microsoft's C runtime.
func cArguments(line string) (words []string) {
	word, quoted, backslashes := "", false, 0
	for rest := []rune(line + " "); len(rest) > 0; rest = rest[1:] {
		switch r := rest[0]; {
		case r == '\\':
			backslashes++
			continue
		case r == '"':
			word += strings.Repeat(`\`, backslashes/2)
			if backslashes%2 == 1 {
				word += `"`
			} else if quoted && rest[1] == '"' {
				word, rest = word+`"`, rest[1:]
			} else {
				quoted = !quoted
			}
		case (r == ' ' || r == '\t') && !quoted:
			words, word = append(words, word+strings.Repeat(`\`, backslashes)), ""
		default:
			word += strings.Repeat(`\`, backslashes) + string(r)
		}
		backslashes = 0
	}
	return words
}

func TestWordsPassABatchFileUnchanged(t *testing.T) {
	variable := regexp.MustCompile(`%[^%"]+[%:]`)
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.SliceOfN(rapid.StringOf(rapid.RuneFrom([]rune("aé \t\"'\\/%^&|<>()=,;:$"))), 1, 4).Draw(t,
			"words")
		line, err := batchLine(words)
		if err != nil || variable.MatchString(line) {
			t.Fatalf("%s would be expanded, or %v", line, err)
		}
		// It is read once as the call, and again where the batch file says %*.
		if got := cArguments(throughCmd(t, throughCmd(t, line))); !slices.Equal(got, words) {
			t.Fatalf("%s arrives as %q", line, got)
		}
	})
	if _, err := batchLine([]string{"npm.cmd", "a\nb"}); err == nil {
		t.Error("a line break was passed, and cmd.exe would drop what follows it")
	}
}
