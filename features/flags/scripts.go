package flags

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"proofmark/features/charset"
	"proofmark/features/judge"
	"proofmark/features/source"
)

// scriptAsTest takes a plain script of assertions as one test, with the file's name. It must assert outside any
// function, which a helper does not, or have a name that only tests have.
func scriptAsTest(file string, content []byte) []*declaredTest {
	if !judge.IsTest(file) || testSyntaxOf(file, content) == nil || judge.InFolder(file, "fixtures", "testdata") {
		return nil
	}
	name := path.Base(file)
	text, code := source.Mask(file, string(charset.Decode(content)))
	named := strings.Contains(name, ".test.") || strings.Contains(name, ".spec.") || strings.HasPrefix(name, "test.")
	count, outermost := 0, false
	for line := range strings.Lines(code) {
		// A line that imports or defines `assert` starts with another word.
		if tokens := codeTokens(line); len(tokens) > 0 && isAssertion(tokens[0]) {
			count, outermost = count+1, outermost || strings.HasPrefix(line, tokens[0])
		}
	}
	if !named && !outermost || strings.TrimSpace(code) == "" {
		return nil
	}
	return []*declaredTest{{
		path: file, name: name, body: strings.Join(codeTokens(text), " "),
		values: values(text, code), assertions: count,
	}}
}

// maxSuites bounds the work on one file.
const maxSuites = 100

// uvuSuite matches the variable that holds one of uvu's suites, which is then called as `test` is.
var uvuSuite = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b(?:const|let|var)\s+(\w+)\s*=\s*(?:\w+\.)?suite\b`)
})

// RunsNoTest reports whether a file declares tests and, by its text, runs none: each has a mark to skip it, or
// they are uvu's and nothing starts them. It is for runners that do not say what they ran.
func RunsNoTest(file string, content []byte) bool {
	if len(content) > maxTestFileBytes {
		return false
	}
	text := string(charset.Decode(content))
	isUvu := strings.Contains(text, "'uvu'") || strings.Contains(text, `"uvu"`)
	for _, suite := range uvuSuite().FindAllStringSubmatch(text, maxSuites) {
		text = regexp.MustCompile(`\b`+suite[1]+`((?:\.skip|\.only)?\()`).ReplaceAllString(text, "test$1")
	}
	tests := declaredTests(file, []byte(text))
	_, code := source.Mask(file, text)
	return len(tests) > 0 && (isUvu && !strings.Contains(code, ".run") ||
		!slices.ContainsFunc(tests, func(test *declaredTest) bool { return test.skips == 0 }))
}
