package flags

import "proofmark/features/language"

// HoldTests marks the test files that hold a test, as opposed to the tests' helpers.
func HoldTests(languages language.Set, edits []TestEdit) map[string]bool {
	holds := map[string]bool{}
	for _, edit := range edits {
		if languages.TestsOf(edit.Path) != nil && languages.IsTest(edit.Path) && languages.IsSource(edit.Path) &&
			len(declaredTests(languages, edit.Path, edit.New)) > 0 {
			holds[edit.Path] = true
		}
	}
	return holds
}

// AssertTypes marks the test files that hold an assertion for a type checker.
func AssertTypes(languages language.Set, edits []TestEdit) map[string]bool {
	asserts := map[string]bool{}
	for _, edit := range edits {
		if syntax := languages.TestsOf(edit.Path); syntax != nil && syntax.TypeAssertion != nil &&
			languages.IsTest(edit.Path) && syntax.TypeAssertion.Match(edit.New) {
			asserts[edit.Path] = true
		}
	}
	return asserts
}

// CountTests returns how many tests a file declares, and how many of those have a mark to skip them.
func CountTests(languages language.Set, file string, content []byte) (tests, skipped int) {
	if len(content) > maxTestFileBytes {
		return 0, 0
	}
	for _, test := range declaredTests(languages, file, content) {
		if tests++; test.skips > 0 {
			skipped++
		}
	}
	return tests, skipped
}
