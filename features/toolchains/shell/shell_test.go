package shell

import (
	"slices"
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
