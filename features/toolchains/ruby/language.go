package ruby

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
			Name: languageName, Sources: ".rb .rake .ru", Data: ".erb",
			Manifests: "Gemfile Gemfile.lock Rakefile *.gemspec", Uncompiled: true,
		},
		Syntax: []language.Syntax{{
			Endings: ".rb", Literals: source.Quoted(source.LineComment("#"), source.MarginComment("=begin", "=end")),
			Functions: language.Indented, Define: []string{"def "},
		}},
		Tests:        testSyntax,
		Suppressions: []string{"rubocop:disable"},
		Interpreters: "ruby bundle",
	}
}

var testSyntax = sync.OnceValue(func() *language.Tests {
	return &language.Tests{
		In: func(file string, isTest bool, _ string) bool { return isTest && strings.HasSuffix(file, ".rb") },
		Forms: []language.Form{
			language.NewForm(`^[ \t]*(?:def|class)\s+(?P<name>[\w:.?!]+)`, `\bdef\s+test_`, language.IndentEnd),
			language.NewForm(`^[ \t]*(?:RSpec\.)?[xf]?(?:it|specify|example|scenario|test|describe|context|feature)[ `+
				`(]+(?P<name>‹STRING›|[A-Z][\w:]*|do\b|\{.*)`,
				`^\s*[xf]?(?:it|specify|example|scenario|test)\b`, language.IndentEnd),
		},
		Skip: language.Pattern(`^[ \t]*(?:x(?:it|specify|example|scenario|describe|context|feature)\b|(?:skip|pending` +
			`|omit)(?:[ \t]*\r?$|\(| +(?:"|if\b|unless\b)))|,\s*(?::(?:skip|pending)\b|(?:skip` +
			`|pending):\s*(?:true|"))`),
		Focus: language.Pattern(
			`^[ \t]*f(?:it|specify|example|scenario|describe|context|feature) +["A-Z]|,\s*(?::focus\b|focus:\s*true)`),
	}
})
