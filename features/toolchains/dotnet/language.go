package dotnet

import (
	"sync"

	"proofmark/features/judge"
	"proofmark/features/language"
	"proofmark/features/source"
)

func describeLanguage() language.Language {
	sharp := source.Slashed(source.RawString(`"""`, `"""`), source.RawString(`@"`, `"`), source.RawString(`@$"`, `"`))
	return language.Language{
		Files: judge.Language{
			Name: "dotnet", Sources: ".cs .fs .fsx .vb .razor .cshtml", Data: ".csproj .fsproj .vbproj .sln .slnx",
			TestNames: "*Test *Tests *Spec *IT", TestFolders: "*.Tests",
		},
		Syntax: []language.Syntax{
			{Endings: ".cs", Literals: sharp, Functions: language.Braced},
			{Endings: ".fs", Literals: sharp, Functions: language.Opaque},
			{Endings: ".vb", Literals: source.Only(source.ShortString(`"`)), Functions: language.Opaque},
		},
		Tests:        testSyntax,
		Suppressions: []string{"#pragma warning disable"},
	}
}

var testSyntax = sync.OnceValue(func() *language.Tests {
	const attributes = `(?:‹SQUARE›\s*)+`
	return &language.Tests{
		In: language.InFilesWith("Test", "Fact", "Theory"),
		Forms: []language.Form{
			language.NewForm(`(?:`+attributes+`(?:\w+\s+)*?)?\bclass\s+(?P<name>‹WORD›)`, "", language.BraceEnd),
			language.NewForm(attributes+`(?:[\w<>?]+\s+)+(?P<name>‹WORD›)\s*\(`,
				`[\[,]\s*(?:\w*Fact|\w*Theory|Test|TestCase|TestCaseSource|TestMethod|DataTestMethod)\b`,
				language.BraceEnd),
		},
		Skip: language.Pattern(`[(,]\s*(?:Skip|Ignore)\s*=\s*[^=\s]|[\[,]\s*(?:Ignore|Explicit)\s*[\](,]` +
			`|\bAssert\.(?:Ignore|Inconclusive|Skip\w*)\(|\bSkip\.If\w*\(`),
	}
})
