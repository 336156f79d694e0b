package flags

import (
	"path"
	"strings"

	"proofmark/features/charset"
	"proofmark/features/judge"
	"proofmark/features/language"
)

// scriptAsTest takes a plain script of assertions as one test, with the file's name. It must assert outside any
// function, which a helper does not, or have a name that only tests have.
func scriptAsTest(languages language.Set, file string, content []byte) []*declaredTest {
	syntax := testSyntaxOf(languages, file, content)
	if !languages.IsTest(file) || syntax == nil || judge.InFolder(file, "fixtures", "testdata") {
		return nil
	}
	name := path.Base(file)
	text, code := languages.SyntaxOf(file).Literals.Mask(string(charset.Decode(content)))
	named := strings.Contains(name, ".test.") || strings.Contains(name, ".spec.") || strings.HasPrefix(name, "test.")
	count, outermost := 0, false
	for line := range strings.Lines(code) {
		// A line that imports or defines `assert` starts with another word.
		if tokens := codeTokens(line); len(tokens) > 0 && isAssertion(syntax, tokens[0]) {
			count, outermost = count+1, outermost || strings.HasPrefix(line, tokens[0])
		}
	}
	if !named && !outermost || strings.TrimSpace(code) == "" {
		return nil
	}
	return []*declaredTest{{
		path: file, name: name, syntax: syntax, body: strings.Join(codeTokens(text), " "),
		values: values(text, code), assertions: count,
	}}
}
