package elixir

import (
	"strings"
	"sync"

	"proofmark/features/judge"
	"proofmark/features/language"
	"proofmark/features/source"
)

func describeLanguage() language.Language {
	literals := source.Quoted(source.LineComment("#"), source.LongString(`"""`))
	return language.Language{
		Files: judge.Language{Name: languageName, Sources: ".ex .exs"},
		Syntax: []language.Syntax{
			{Endings: ".ex", Literals: literals, Functions: language.Indented, Define: []string{"def ", "defp "}},
			{Endings: ".exs", Literals: literals},
		},
		Tests: testSyntax,
	}
}

var testSyntax = sync.OnceValue(func() *language.Tests {
	return &language.Tests{
		In: func(file string, isTest bool, _ string) bool { return isTest && strings.HasSuffix(file, ".exs") },
		Forms: []language.Form{
			language.NewForm(`^[ \t]*defmodule\s+(?P<name>[\w.]+)`, "", language.IndentEnd),
			language.NewForm(`^[ \t]*(?:@tag\b.*\s*)*(?:test|property|describe)[ (]+(?P<name>‹STRING›)`,
				`^\s*(?:test|property)\b`, language.IndentEnd),
		},
		Skip: language.Pattern(`@(?:module|describe)?tag[ (].*(?::skip\b|\bskip:\s*(?:true|"))`),
	}
})
