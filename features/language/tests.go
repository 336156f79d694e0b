package language

import (
	"regexp"
	"strings"
)

// Tests is how one language writes tests. It serves to flag weakened tests, and to tell a test file, which
// is proven only if one of its tests ran, from a helper, which need only be loaded. In and Skip are required.
// Its patterns, but for FileSkip, match masked code: see [Pattern].
type Tests struct {
	// In reports whether a runner would look for tests in a file of the language. isTest says that
	// the file has a test's name or folder.
	In func(file string, isTest bool, text string) bool
	// Inline says that tests usually stand in the files that they test.
	Inline bool
	// Forms are the ways to declare a test. For weakening, a test file with none of them counts as one
	// test if it asserts at the start of a line.
	Forms []Form
	// Assertions lists, as words between spaces, those that start an assertion. The words that most
	// languages use, such as "expect" and all that begin with "assert", are known without it.
	Assertions string
	// Skip and Focus match the marks that switch a test off, or all others. A mark belongs to the
	// declaration that holds its last byte. Focus may be nil.
	Skip, Focus *regexp.Regexp
	// FileSkip matches the source of a file that is switched off whole. It may be nil.
	FileSkip *regexp.Regexp
	// TypeAssertion matches the source, comments included, of an assertion that only a type checker
	// evaluates. It may be nil.
	TypeAssertion *regexp.Regexp
}

// Form is one way to declare a test, a group of tests or a helper.
type Form struct {
	// Pattern has a group called "name".
	Pattern *regexp.Regexp
	// IsTest tells a test from a group or a helper, by what Pattern matched. It is nil if the form is never a test.
	IsTest *regexp.Regexp
	End    End
}

// End says where a declaration ends.
type End int

// The ends of a declaration.
const (
	// BraceEnd is for a body that is in braces, or is one expression.
	BraceEnd End = iota
	// CallEnd is for a call whose first argument is the name.
	CallEnd
	// ChainEnd is for such a call, with the calls that are chained to it.
	ChainEnd
	// MacroEnd is for such a call, with the body in braces that follows it.
	MacroEnd
	// IndentEnd is for a body that is the deeper lines after the name.
	IndentEnd
)

// Pattern compiles a pattern for masked code, which has no comments, and in which a string is a quote and
// filler. ‹STRING› stands for such a string, ‹WORD› for a name, and ‹ARGS› and ‹SQUARE› for a pair of round
// or square brackets with all that is in them. ^ and $ match at each line.
func Pattern(pattern string) *regexp.Regexp {
	return regexp.MustCompile("(?m)" + strings.NewReplacer(
		"‹STRING›", `"\x01*`,
		"‹WORD›", `[\pL\pN_]+`,
		"‹ARGS›", `\((?:[^()]|\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\))*\)`,
		"‹SQUARE›", `\[(?:[^\[\]]|\[[^\[\]]*\])*\]`,
	).Replace(pattern))
}

// NewForm compiles a form's patterns with Pattern. isTest is "" for a form that is never a test.
func NewForm(pattern, isTest string, end End) Form {
	form := Form{Pattern: Pattern(pattern), End: end}
	if isTest != "" {
		form.IsTest = Pattern(isTest)
	}
	return form
}

// InTestFiles is the In of a language whose runners look in the files that have a test's name or folder.
func InTestFiles(_ string, isTest bool, _ string) bool { return isTest }

// InFilesWith returns the In of a language whose tests may be in any file, and cannot do without one of the words.
func InFilesWith(words ...string) func(file string, isTest bool, text string) bool {
	return func(_ string, _ bool, text string) bool {
		for _, word := range words {
			if strings.Contains(text, word) {
				return true
			}
		}
		return false
	}
}
