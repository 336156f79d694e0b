package php

import (
	"sync"

	"proofmark/features/judge"
	"proofmark/features/language"
	"proofmark/features/source"
)

func describeLanguage() language.Language {
	// Without its space, a # may start an attribute.
	literals := source.Slashed(source.LineComment("# "), source.LongString(`"`), source.LongString(`'`))
	return language.Language{
		Files: judge.Language{
			Name: languageName, Sources: ".php .phtml", Data: ".blade.php", Manifests: "composer.json composer.lock",
			TestNames: "*Test *_test", Uncompiled: true,
		},
		Syntax: []language.Syntax{
			{Endings: ".php", Literals: literals, Functions: language.Keyworded},
			{Endings: ".phtml", Literals: literals},
		},
		Tests:        testSyntax,
		Suppressions: []string{"@phpstan-ignore", "phpcs:ignore"},
		Interpreters: "php",
	}
}

// testSyntax reads PHPUnit's methods and Pest's calls. It does not see a test that only a comment marks.
var testSyntax = sync.OnceValue(func() *language.Tests {
	const attributes = `(?:#‹SQUARE›\s*)*`
	return &language.Tests{
		In: language.InTestFiles,
		Forms: []language.Form{
			language.NewForm(`\bclass\s+(?P<name>‹WORD›)`, "", language.BraceEnd),
			language.NewForm(
				attributes+`(?:(?:public|protected|private|final|static)\s+)*function\s+(?P<name>‹WORD›)\s*\(`,
				`[\[,\\]\s*Test\s*[\],]|\bfunction\s+test`, language.BraceEnd),
			language.NewForm(`^[ \t]*(?:it|test|describe)\(\s*(?P<name>‹STRING›)`, `^\s*(?:it|test)\(`,
				language.ChainEnd),
		},
		Skip:  language.Pattern(`\bmarkTest(?:Skipped|Incomplete)\(|\)\s*->(?:skip\w*|todo)\(`),
		Focus: language.Pattern(`\)\s*->only\(\)`),
	}
})
