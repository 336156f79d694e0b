package node

import (
	"regexp"
	"strings"
	"sync"

	"proofmark/features/flags"
)

// maxSuites bounds the work on one file.
const maxSuites = 100

// uvuSuite matches the variable that holds one of uvu's suites, which is then called as `test` is.
var uvuSuite = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b(?:const|let|var)\s+(\w+)\s*=\s*(?:\w+\.)?suite\b`)
})

// runsNoTest reports whether a file declares tests and, by its text, runs none: each has a mark to skip it, or
// they are uvu's and nothing starts them. It is for runners that do not say what they ran.
func runsNoTest(file, text string) bool {
	isUvu := strings.Contains(text, "'uvu'") || strings.Contains(text, `"uvu"`)
	for _, suite := range uvuSuite().FindAllStringSubmatch(text, maxSuites) {
		text = regexp.MustCompile(`\b`+suite[1]+`((?:\.skip|\.only)?\()`).ReplaceAllString(text, "test$1")
	}
	tests, skipped := flags.CountTests(ownLanguage(), file, []byte(text))
	_, code := ownLanguage().SyntaxOf(file).Literals.Mask(text)
	return tests > 0 && (isUvu && !strings.Contains(code, ".run") || skipped == tests)
}
