package flags

import "sync"

// phpTests reads PHPUnit's methods and Pest's calls. It does not see a test that only a comment marks.
var phpTests = sync.OnceValue(func() *testSyntax {
	const attributes = `(?:#‹SQUARE›\s*)*`
	return &testSyntax{
		forms: []testForm{
			testFormOf(`\bclass\s+(?P<name>‹WORD›)`, "", braceEnd),
			testFormOf(attributes+`(?:(?:public|protected|private|final|static)\s+)*function\s+(?P<name>‹WORD›)\s*\(`,
				`[\[,\\]\s*Test\s*[\],]|\bfunction\s+test`, braceEnd),
			testFormOf(`^[ \t]*(?:it|test|describe)\(\s*(?P<name>‹STRING›)`, `^\s*(?:it|test)\(`, statementEnd),
		},
		skip:  testPattern(`\bmarkTest(?:Skipped|Incomplete)\(|\)\s*->(?:skip\w*|todo)\(`),
		focus: testPattern(`\)\s*->only\(\)`),
	}
})

// statementEnd is for a test that is a call, with the calls that are chained to it.
func statementEnd(code string, closers map[int]int, name, matchEnd int) int {
	for i := callEnd(code, closers, name, matchEnd); i < len(code); i++ {
		switch code[i] {
		case '(':
			i = closers[i] - 1
		case ';', '}':
			return i
		}
	}
	return len(code)
}
