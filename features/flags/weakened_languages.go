package flags

import (
	"bytes"
	"regexp"
	"strings"
	"sync"

	"proofmark/features/judge"
)

// testSyntaxOf returns nil for a file in which no runner would look for tests.
func testSyntaxOf(path string, source []byte) *testSyntax {
	has := func(word string) bool { return bytes.Contains(source, []byte(word)) }
	switch language := judge.Language(path); {
	case language == "go" && strings.HasSuffix(path, "_test.go"):
		return goTests()
	case language == "javascript" &&
		(judge.IsTest(path) || strings.Contains(path, ".cy.") || has("import.meta.vitest")):
		return javascriptTests()
	case language == "python" && judge.IsTest(path):
		return pythonTests()
	case language == "rust" && has("test"):
		return rustTests()
	case language == "jvm" && has("Test"):
		return jvmTests()
	case language == "dotnet" && (has("Test") || has("Fact") || has("Theory")):
		return dotnetTests()
	case language == "c" && has("TEST"):
		return googleTests()
	case language == "elixir" && judge.IsTest(path) && strings.HasSuffix(path, ".exs"):
		return elixirTests()
	case language == "dart" && judge.IsTest(path):
		return dartTests()
	case strings.HasSuffix(path, ".rb") && judge.IsTest(path):
		return rubyTests()
	case language == "php" && judge.IsTest(path):
		return phpTests()
	}
	return nil
}

// testPattern compiles a pattern, after spelling out its ‹ABBREVIATIONS›.
func testPattern(pattern string) *regexp.Regexp {
	return regexp.MustCompile("(?m)" + strings.NewReplacer(
		"‹STRING›", `"\x01*`,
		"‹WORD›", `[\pL\pN_]+`,
		"‹ARGS›", `\((?:[^()]|\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\))*\)`,
		"‹SQUARE›", `\[(?:[^\[\]]|\[[^\[\]]*\])*\]`,
	).Replace(pattern))
}

func testFormOf(pattern, isTest string, end blockEnd) testForm {
	form := testForm{pattern: testPattern(pattern), end: end}
	if isTest != "" {
		form.isTest = testPattern(isTest)
	}
	return form
}

var goTests = sync.OnceValue(func() *testSyntax {
	return &testSyntax{
		forms: []testForm{
			testFormOf(`^func\s+(?:\([^()]*\)\s*)?(?P<name>‹WORD›)[(\[]\s*(?:\w+\s+\*testing\.M)?`,
				`[\s)](?:Test|Fuzz|Example)(?:[^\p{Ll}(][^(]*)?\(\s*$`, braceEnd),
			testFormOf(`\b(?:\w+\.Run|[FPX]?(?:It|Specify|Describe|Context`+
				`|When))\(\s*(?P<name>‹STRING›)\s*,\s*(?:\w+\s*,\s*)?func\b`,
				`\.Run\(|It\(|Specify\(`, callEnd),
		},
		skip: testPattern(`(?:\b(?:t|tb|tt|b|f)|\.T\(\))\.Skip(?:f|Now)?\(|(?:^|[^.\w])(?:Skip|[PX](?:It|Specify` +
			`|Describe|Context|When))\(`),
		focus:    testPattern(`\bF(?:It|Specify|Describe|Context|When)\(`),
		fileSkip: testPattern(`^//go:build\s`),
	}
})

var javascriptTests = sync.OnceValue(func() *testSyntax {
	const callee = `(?:[xf]?(?:it|test|describe)|x?specify|x?context|suite)`
	return &testSyntax{
		forms: []testForm{testFormOf(
			`(?:^|[^.\w$]|\b(?:Deno|t)\.)`+callee+
				`(?:\.\w+(?:‹ARGS›|‹STRING›)?)*?\s*\(\s*(?:\{\s*name:\s*)?(?P<name>‹STRING›)\s*,`,
			`\b[xf]?(?:it|test|specify)(?:\.(?:skip|only|todo|fixme|fails?|failing|concurrent|serial|each|for|skipIf`+
				`|runIf|ignore)\b(?:‹ARGS›|‹STRING›)?)*\s*\(\s*(?:\{\s*name:\s*)?‹STRING›\s*,$`, callEnd)},
		skip: testPattern(`\b(?:x(?:it|test|describe|specify|context)\b|(?:` + callee +
			`|this|t|ctx)(?:\.\w+)*\.(?:skip|skipIf|runIf|todo|fixme|fails?|failing|ignore)\b)` +
			`|‹STRING›\s*,\s*\{\s*(?:\w+:\s*\w+,\s*)*(?:skip|todo|ignore):\s*(?:true|")|(?:^|[^.\w])pending\(`),
		focus: testPattern(`(?:^|[^.\w$])f(?:it|describe)(?:\.each|\(\s*")|\b` + callee +
			`(?:\.\w+)*\.only\b|‹STRING›\s*,\s*\{\s*only:\s*true`),
	}
})

var pythonTests = sync.OnceValue(func() *testSyntax {
	return &testSyntax{
		forms: []testForm{testFormOf(`^[ \t]*(?:@[\w.]+(?:‹ARGS›)?\s*)*(?:async\s+)?(?:def|class)\s+(?P<name>‹WORD›)`,
			`\bdef\s+test[\pL\pN_]*$`, indentEnd)},
		skip: testPattern(`\bmark\.(?:skip|skipif|xfail)\b|\bpytest\.(?:skip|xfail|importorskip)\(` +
			`|@(?:unittest\.)?(?:skip|skipIf|skipUnless|expectedFailure)\b` +
			`|\.skipTest\(|\braise\s+(?:unittest\.)?SkipTest\b|\b__test__\s*=\s*False`),
		focus: testPattern(`\bmark\.(?:only|focus)\b`),
	}
})

var rustTests = sync.OnceValue(func() *testSyntax {
	return &testSyntax{
		forms: []testForm{testFormOf(
			`(?:#‹SQUARE›\s*)+(?:pub(?:\(\w+\))?\s+)?(?:async\s+)?(?:fn|mod)\s+(?P<name>‹WORD›)`,
			`#\[\s*(?:\w+::)*(?:test|rstest|test_case|wasm_bindgen_test|quickcheck)\b`, braceEnd)},
		skip: testPattern(
			`#\[\s*(?:ignore\b|cfg_attr\([^\]]*\bignore\b|cfg\(\s*(?:any\(\s*\)|FALSE|false|not\(\s*test\s*\)))`),
	}
})

var jvmTests = sync.OnceValue(func() *testSyntax {
	const annotations = `(?:@[\w.]+(?:‹ARGS›)?\s*)+`
	return &testSyntax{
		forms: []testForm{
			testFormOf(`(?:(?:`+annotations+`)(?:\w+\s+)*?)?\b(?:class|object)\s+(?P<name>‹WORD›)`, "", braceEnd),
			testFormOf(`(?:`+annotations+`(?:\w+\s+)*|\bpublic\s+)(?:void|fun|def)\s+(?P<name>‹WORD›|‹STRING›)\s*\(`,
				`@(?:[\w.]+\.)?(?:Test|ParameterizedTest|RepeatedTest|TestFactory|TestTemplate)\b`+
					`|\bpublic\s+void\s+test`, braceEnd),
		},
		skip: testPattern(
			`@(?:[\w.]+\.)?(?:Disabled\w*|Enabled(?:If|On|For)\w*|Ignore)\b|@Test\([^)]*\benabled\s*=\s*false` +
				`|\bassume(?:True|False|That)\(|\bAssumptions\.abort\(|\bnew\s+SkipException\b`),
	}
})

var dotnetTests = sync.OnceValue(func() *testSyntax {
	const attributes = `(?:‹SQUARE›\s*)+`
	return &testSyntax{
		forms: []testForm{
			testFormOf(`(?:`+attributes+`(?:\w+\s+)*?)?\bclass\s+(?P<name>‹WORD›)`, "", braceEnd),
			testFormOf(attributes+`(?:[\w<>?]+\s+)+(?P<name>‹WORD›)\s*\(`,
				`[\[,]\s*(?:\w*Fact|\w*Theory|Test|TestCase|TestCaseSource|TestMethod|DataTestMethod)\b`, braceEnd),
		},
		skip: testPattern(`[(,]\s*(?:Skip|Ignore)\s*=\s*[^=\s]|[\[,]\s*(?:Ignore|Explicit)\s*[\](,]` +
			`|\bAssert\.(?:Ignore|Inconclusive|Skip\w*)\(|\bSkip\.If\w*\(`),
	}
})

var googleTests = sync.OnceValue(func() *testSyntax {
	return &testSyntax{
		forms: []testForm{testFormOf(`\b(?:TYPED_)?TEST(?:_[FP]|_CASE)?\s*\(\s*(?P<name>\w+\s*,\s*\w+|‹STRING›)`,
			`TEST`,
			func(code string, closers map[int]int, name, matchEnd int) int {
				return braceEnd(code, closers, callEnd(code, closers, name, matchEnd), matchEnd)
			})},
		skip: testPattern(`\bDISABLED_|\b(?:GTEST_)?SKIP\s*\(`),
	}
})

var rubyTests = sync.OnceValue(func() *testSyntax {
	return &testSyntax{
		forms: []testForm{
			testFormOf(`^[ \t]*(?:def|class)\s+(?P<name>[\w:.?!]+)`, `\bdef\s+test_`, indentEnd),
			testFormOf(`^[ \t]*(?:RSpec\.)?[xf]?(?:it|specify|example|scenario|test|describe|context|feature)[ `+
				`(]+(?P<name>‹STRING›|[A-Z][\w:]*|do\b|\{.*)`,
				`^\s*[xf]?(?:it|specify|example|scenario|test)\b`, indentEnd),
		},
		skip: testPattern(`^[ \t]*(?:x(?:it|specify|example|scenario|describe|context|feature)\b|(?:skip|pending` +
			`|omit)(?:[ \t]*\r?$|\(| +(?:"|if\b|unless\b)))|,\s*(?::(?:skip|pending)\b|(?:skip` +
			`|pending):\s*(?:true|"))`),
		focus: testPattern(
			`^[ \t]*f(?:it|specify|example|scenario|describe|context|feature) +["A-Z]|,\s*(?::focus\b|focus:\s*true)`),
	}
})

var elixirTests = sync.OnceValue(func() *testSyntax {
	return &testSyntax{
		forms: []testForm{
			testFormOf(`^[ \t]*defmodule\s+(?P<name>[\w.]+)`, "", indentEnd),
			testFormOf(`^[ \t]*(?:@tag\b.*\s*)*(?:test|property|describe)[ (]+(?P<name>‹STRING›)`,
				`^\s*(?:test|property)\b`, indentEnd),
		},
		skip: testPattern(`@(?:module|describe)?tag[ (].*(?::skip\b|\bskip:\s*(?:true|"))`),
	}
})

var dartTests = sync.OnceValue(func() *testSyntax {
	return &testSyntax{
		forms: []testForm{testFormOf(`(?:^|[^.\w$])(?:test|testWidgets|group)\(\s*(?P<name>‹STRING›)\s*,`,
			`\btest(?:Widgets)?\(`, callEnd)},
		skip:  testPattern(`,\s*skip:\s*(?:true|")|@Skip\(|\bmarkTestSkipped\(`),
		focus: testPattern(`,\s*solo:\s*true`),
	}
})
