package jvm

import (
	"regexp"
	"sync"

	"proofmark/features/judge"
	"proofmark/features/language"
	"proofmark/features/source"
)

func describeLanguage() language.Language {
	kotlin := source.Slashed(source.RawString(`"""`, `"""`), source.ShortString("`"))
	return language.Language{
		Files: judge.Language{
			Name: "jvm", Sources: ".java .kt .kts .scala .groovy", Data: ".gradle .gradle.kts",
			Manifests: "pom.xml gradle.properties", TestNames: "*Test *Tests *Spec *IT", TestFolders: "androidTest",
		},
		Syntax: []language.Syntax{
			{Endings: ".java .groovy", Literals: source.Slashed(source.LongString(`"""`)), Functions: language.Braced},
			{Endings: ".kt", Literals: kotlin, Functions: language.Keyworded},
			{Endings: ".scala", Literals: kotlin, Functions: language.Opaque},
			{Endings: ".kts", Literals: kotlin},
		},
		Tests:        testSyntax,
		Settings:     settingsSyntax,
		Suppressions: []string{"@SuppressWarnings", "@Suppress("},
	}
}

var testSyntax = sync.OnceValue(func() *language.Tests {
	const annotations = `(?:@[\w.]+(?:‹ARGS›)?\s*)+`
	return &language.Tests{
		In: language.InFilesWith("Test"),
		Forms: []language.Form{
			language.NewForm(`(?:(?:`+annotations+`)(?:\w+\s+)*?)?\b(?:class|object)\s+(?P<name>‹WORD›)`, "",
				language.BraceEnd),
			language.NewForm(
				`(?:`+annotations+`(?:\w+\s+)*|\bpublic\s+)(?:void|fun|def)\s+(?P<name>‹WORD›|‹STRING›)\s*\(`,
				`@(?:[\w.]+\.)?(?:Test|ParameterizedTest|RepeatedTest|TestFactory|TestTemplate)\b`+
					`|\bpublic\s+void\s+test`, language.BraceEnd),
		},
		Skip: language.Pattern(
			`@(?:[\w.]+\.)?(?:Disabled\w*|Enabled(?:If|On|For)\w*|Ignore)\b|@Test\([^)]*\benabled\s*=\s*false` +
				`|\bassume(?:True|False|That)\(|\bAssumptions\.abort\(|\bnew\s+SkipException\b`),
	}
})

var settingsSyntax = sync.OnceValue(func() *language.Settings {
	const gradle = "build.gradle build.gradle.kts"
	return &language.Settings{
		Files: gradle + " pom.xml",
		Lax: regexp.MustCompile(`\b(?:ignoreFailures|testFailureIgnore|skipTests)(?:` + language.Assigns +
			`|>)(?i:true)`),
		LeaveOutTests: []language.Exclusion{{Files: gradle, Keys: []string{"excludeTestsMatching", "excludeTags"}}},
	}
})
