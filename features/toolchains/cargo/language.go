package cargo

import (
	"sync"

	"proofmark/features/judge"
	"proofmark/features/language"
	"proofmark/features/source"
)

func describeLanguage() language.Language {
	literals := source.Slashed(source.RawString(`r##"`, `"##`), source.RawString(`r#"`, `"#`),
		source.RawString(`r"`, `"`), source.LongString(`"`))
	literals.Lifetimes = true
	return language.Language{
		Files:        judge.Language{Name: "rust", Sources: ".rs", Manifests: "Cargo.toml Cargo.lock"},
		Syntax:       []language.Syntax{{Endings: ".rs", Literals: literals, Functions: language.Keyworded}},
		Tests:        testSyntax,
		Suppressions: []string{"#[allow(", "#![allow("},
	}
}

var testSyntax = sync.OnceValue(func() *language.Tests {
	return &language.Tests{
		In:     language.InFilesWith("test"),
		Inline: true,
		Forms: []language.Form{language.NewForm(
			`(?:#‹SQUARE›\s*)+(?:pub(?:\(\w+\))?\s+)?(?:async\s+)?(?:fn|mod)\s+(?P<name>‹WORD›)`,
			`#\[\s*(?:\w+::)*(?:test|rstest|test_case|wasm_bindgen_test|quickcheck)\b`, language.BraceEnd)},
		Skip: language.Pattern(
			`#\[\s*(?:ignore\b|cfg_attr\([^\]]*\bignore\b|cfg\(\s*(?:any\(\s*\)|FALSE|false|not\(\s*test\s*\)))`),
	}
})
