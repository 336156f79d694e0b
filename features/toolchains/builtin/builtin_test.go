package builtin_test

import (
	"slices"
	"strings"
	"testing"

	"proofmark/features/toolchains/builtin"
)

// A toolchain whose source the judge takes for data would prove a file that was only opened.
func TestTheJudgeKnowsEveryToolchainsLanguage(t *testing.T) {
	for _, ecosystem := range builtin.All().Ecosystems() {
		_, endings, _ := strings.Cut(ecosystem.Sources, "*.")
		separates := func(r rune) bool { return strings.ContainsRune("{,}", r) }
		for _, ending := range strings.FieldsFunc(endings, separates) {
			language := builtin.All().Languages().Of("a." + ending)
			named := len(ecosystem.Languages) == 0 || slices.Contains(ecosystem.Languages, language)
			if language == "" || language == "other" || !named {
				t.Errorf("%s: judge.Language gives %q for .%s files: add them there", ecosystem.Name, language, ending)
			}
		}
	}
}
