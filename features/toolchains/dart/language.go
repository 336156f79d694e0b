package dart

import (
	"sync"

	"proofmark/features/judge"
	"proofmark/features/language"
	"proofmark/features/source"
)

func describeLanguage() language.Language {
	return language.Language{
		Files: judge.Language{Name: languageName, Sources: ".dart"},
		Syntax: []language.Syntax{{
			Endings: ".dart", Functions: language.Braced,
			Literals: source.Slashed(source.LongString(`"""`), source.LongString(`'''`),
				source.RawString(`r"`, `"`), source.RawString(`r'`, `'`)),
		}},
		Tests: testSyntax,
	}
}

var testSyntax = sync.OnceValue(func() *language.Tests {
	return &language.Tests{
		In: language.InTestFiles,
		Forms: []language.Form{language.NewForm(`(?:^|[^.\w$])(?:test|testWidgets|group)\(\s*(?P<name>‹STRING›)\s*,`,
			`\btest(?:Widgets)?\(`, language.CallEnd)},
		Skip:  language.Pattern(`,\s*skip:\s*(?:true|")|@Skip\(|\bmarkTestSkipped\(`),
		Focus: language.Pattern(`,\s*solo:\s*true`),
	}
})
