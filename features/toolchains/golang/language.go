package golang

import (
	"strings"
	"sync"

	"proofmark/features/judge"
	"proofmark/features/language"
	"proofmark/features/source"
)

func describeLanguage() language.Language {
	return language.Language{
		Files: judge.Language{
			Name: "go", Sources: ".go", Manifests: "go.mod go.sum go.work go.work.sum", TestNames: "*_test",
		},
		Syntax: []language.Syntax{{
			Endings: ".go", Literals: source.Slashed(source.RawString("`", "`")),
			Functions: language.Parsed, Parse: parseFunctions,
			Introduces: func(line string) bool { return strings.HasPrefix(line, "import ") },
		}},
		Tests:        testSyntax,
		Suppressions: []string{"nolint", "lint:ignore"},
		Interpreters: "go",
	}
}

var testSyntax = sync.OnceValue(func() *language.Tests {
	return &language.Tests{
		In: func(file string, _ bool, _ string) bool { return strings.HasSuffix(file, "_test.go") },
		Forms: []language.Form{
			language.NewForm(`^func\s+(?:\([^()]*\)\s*)?(?P<name>‹WORD›)[(\[]\s*(?:\w+\s+\*testing\.M)?`,
				`[\s)](?:Test|Fuzz|Example)(?:[^\p{Ll}(][^(]*)?\(\s*$`, language.BraceEnd),
			language.NewForm(`\b(?:\w+\.Run|[FPX]?(?:It|Specify|Describe|Context`+
				`|When))\(\s*(?P<name>‹STRING›)\s*,\s*(?:\w+\s*,\s*)?func\b`,
				`\.Run\(|It\(|Specify\(`, language.CallEnd),
		},
		Skip: language.Pattern(`(?:\b(?:t|tb|tt|b|f)|\.T\(\))\.Skip(?:f|Now)?\(|(?:^|[^.\w])(?:Skip|[PX](?:It|Specify` +
			`|Describe|Context|When))\(`),
		Focus:    language.Pattern(`\bF(?:It|Specify|Describe|Context|When)\(`),
		FileSkip: language.Pattern(`^//go:build\s`),
	}
})
