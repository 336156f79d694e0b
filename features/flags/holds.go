package flags

import (
	"path"
	"regexp"
	"strings"

	"proofmark/features/judge"
)

// HoldTests marks the test files that hold a test, as opposed to the tests' helpers.
func HoldTests(edits []TestEdit) map[string]bool {
	holds := map[string]bool{}
	for _, edit := range edits {
		if judge.IsTest(edit.Path) && judge.IsSource(edit.Path) &&
			(len(declaredTests(edit.Path, edit.New)) > 0 || holdsMisnamedTest(edit.Path, edit.New)) {
			holds[edit.Path] = true
		}
	}
	return holds
}

// holdsMisnamedTest reports whether a file that a runner loads for its name alone has a function
// that is shaped like a test: it takes nothing to check, and the file asserts. Where tests are found
// by their names, one with the wrong name never runs, and its file would pass for a helper.
func holdsMisnamedTest(file string, source []byte) bool {
	has := func(pattern string) bool { return regexp.MustCompile("(?m)" + pattern).Match(source) }
	switch name := path.Base(file); {
	case strings.HasSuffix(name, "_test.go"):
		return has(`^func \w+\(\w+ \*testing\.T\) \{`) && !has(`\.Helper\(\)`) &&
			has(`\.(?:Error|Fatal|Fail)\w*\(|\b(?:assert|require)\.`)
	case strings.HasSuffix(name, "_test.py"), strings.HasPrefix(name, "test") && strings.HasSuffix(name, ".py"):
		return has(`^\s*(?:async )?def [a-zA-Z]\w*\((?:self)?\)`) && !has(`\bfixture\b|\bdef setUp`) &&
			has(`^\s+(?:assert\b|self\.assert)`)
	}
	return false
}
