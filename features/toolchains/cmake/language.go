package cmake

import (
	"sync"

	"proofmark/features/judge"
	"proofmark/features/language"
	"proofmark/features/source"
)

func describeLanguage() language.Language {
	const endings = ".c .cc .cpp .cxx .h .hh .hpp .m .mm"
	return language.Language{
		Files: judge.Language{
			Name: "c", Sources: endings + " .hxx .cu", Data: ".cmake", Manifests: "CMakeLists.txt",
			Written: "CMakeFiles",
		},
		Syntax: []language.Syntax{{
			Endings: endings, Functions: language.Braced,
			Literals: source.Slashed(source.RawString(`R"(`, `)"`), source.MarginComment("#if 0", "#endif")),
		}},
		Tests:        testSyntax,
		Suppressions: []string{"NOLINT"},
	}
}

// testSyntax reads the macros of GoogleTest and Catch2.
var testSyntax = sync.OnceValue(func() *language.Tests {
	return &language.Tests{
		In: language.InFilesWith("TEST"),
		Forms: []language.Form{language.NewForm(
			`\b(?:TYPED_)?TEST(?:_[FP]|_CASE)?\s*\(\s*(?P<name>\w+\s*,\s*\w+|‹STRING›)`,
			`TEST`,
			language.MacroEnd)},
		Skip: language.Pattern(`\bDISABLED_|\b(?:GTEST_)?SKIP\s*\(`),
	}
})
