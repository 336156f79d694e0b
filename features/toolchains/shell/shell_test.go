package shell

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestJoinedWordsSplitBackIntoThemselves(t *testing.T) {
	word := rapid.StringOf(rapid.RuneFrom([]rune("a -'\"\\$`*;&|#~é\n")))
	rapid.Check(t, func(t *rapid.T) {
		words := append([]string{"program"}, rapid.SliceOf(word).Draw(t, "words")...)
		if got := Commands(Join(words...)); len(got) != 1 || !slices.Equal(got[0], words) {
			t.Fatalf("%q came back as %q", words, got)
		}
	})
}

func TestUnwrap(t *testing.T) {
	for line, want := range map[string]string{
		"npx --yes jest -i":                    "jest -i",
		"uv run --frozen python3.12 -m pytest": "pytest",
		`.venv\Scripts\python.exe -m mypy .`:   "mypy .",
		"python3 tool.py":                      "python3 tool.py",
		"npx --":                               "npx --",
	} {
		if got := strings.Join(Unwrap(strings.Fields(line)), " "); got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}
