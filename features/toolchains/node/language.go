package node

import (
	"regexp"
	"strings"
	"sync"

	"proofmark/features/judge"
	"proofmark/features/language"
	"proofmark/features/source"
)

func describeLanguage() language.Language {
	literals := source.Slashed()
	literals.Script = true
	return language.Language{
		Files: judge.Language{
			Name: "javascript", Sources: ".js .jsx .mjs .cjs .ts .tsx .mts .cts .vue .svelte .astro",
			Manifests: "package.json package-lock.json npm-shrinkwrap.json pnpm-lock.yaml pnpm-workspace.yaml " +
				"yarn.lock bun.lock bun.lockb deno.json deno.jsonc deno.lock tsconfig.json",
			Written:      "lcov-report playwright-report",
			SeenInCycles: true,
		},
		Syntax: []language.Syntax{{
			Endings: ".js .jsx .mjs .cjs .ts .tsx .mts .cts .vue .svelte", Literals: literals,
			Functions:  language.Arrowed,
			Introduces: func(line string) bool { return introduction().MatchString(line) },
		}},
		Tests:    testSyntax,
		Settings: settingsSyntax,
		Suppressions: []string{
			"@ts-nocheck", "@ts-ignore", "@ts-expect-error", "eslint-disable", "biome-ignore", "deno-lint-ignore",
			"$FlowFixMe",
		},
		Interpreters: "node tsx ts-node bun deno npx pnpm yarn cross-env",
	}
}

// ownLanguage answers questions about this toolchain's files, where no run is at hand to ask.
var ownLanguage = sync.OnceValue(func() language.Set { return language.NewSet(describeLanguage()) })

var introduction = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:=>\s*[({]*|\bfunction\b[^{]*\{)$|^(?:import|class)\s` +
		`|^(?:const|let|var)\s[^=]*=\s*(?:require|await import)\(" *\);?$`)
})

var testSyntax = sync.OnceValue(func() *language.Tests {
	const callee = `(?:[xf]?(?:it|test|describe)|x?specify|x?context|suite)`
	return &language.Tests{
		In: func(file string, isTest bool, text string) bool {
			return isTest || strings.Contains(file, ".cy.") || strings.Contains(text, "import.meta.vitest")
		},
		Forms: []language.Form{language.NewForm(
			`(?:^|[^.\w$]|\b(?:Deno|t)\.)`+callee+
				`(?:\.\w+(?:‹ARGS›|‹STRING›)?)*?\s*\(\s*(?:\{\s*name:\s*)?(?P<name>‹STRING›)\s*,`,
			`\b[xf]?(?:it|test|specify)(?:\.(?:skip|only|todo|fixme|fails?|failing|concurrent|serial|each|for|skipIf`+
				`|runIf|ignore)\b(?:‹ARGS›|‹STRING›)?)*\s*\(\s*(?:\{\s*name:\s*)?‹STRING›\s*,$`, language.CallEnd)},
		Skip: language.Pattern(`\b(?:x(?:it|test|describe|specify|context)\b|(?:` + callee +
			`|this|t|ctx)(?:\.\w+)*\.(?:skip|skipIf|runIf|todo|fixme|fails?|failing|ignore)\b)` +
			`|‹STRING›\s*,\s*\{\s*(?:\w+:\s*\w+,\s*)*(?:skip|todo|ignore):\s*(?:true|")|(?:^|[^.\w])pending\(`),
		Focus: language.Pattern(`(?:^|[^.\w$])f(?:it|describe)(?:\.each|\(\s*")|\b` + callee +
			`(?:\.\w+)*\.only\b|‹STRING›\s*,\s*\{\s*only:\s*true`),
		TypeAssertion: regexp.MustCompile(
			`@ts-expect-error|\b(?:expect(?:Type|TypeOf|Assignable)|assertType)[<(]|\b(?:Expect|Assert)<`),
	}
})

var settingsSyntax = sync.OnceValue(func() *language.Settings {
	const (
		is     = language.Assigns
		strict = `(?:strict\w*|noImplicit\w+|noUnused\w+|noUnchecked\w+|noEmitOnError|checkJs)`
		lax    = `(?:noCheck|passWithNoTests|dangerouslyIgnoreUnhandledErrors|ignoreBuildErrors|ignoreDuringBuilds)`
	)
	return &language.Settings{
		Files: "*.config.* tsconfig.* jsconfig.* .eslintrc .eslintrc.* .mocharc.* .nycrc .nycrc.* deno.json biome.json",
		Lax: regexp.MustCompile(`\b` + strict + is + `(?i:false)|\b` + lax + is + `(?i:true)` +
			`|[\w@/-]+["']?\s*:\s*["']off["']`),
		Strict: regexp.MustCompile(`\b` + strict + is + `(?i:true)`),
		Floor:  regexp.MustCompile(`\b(branches|functions|lines|statements)` + is + `(\d+)`),
		LeaveOutTests: []language.Exclusion{
			{Files: "jest.config.* package.json", Keys: []string{"testPathIgnorePatterns"}},
			{Files: "vitest.config.*", Keys: []string{"exclude"}},
			{Files: "playwright.config.*", Keys: []string{"testIgnore", "grepInvert"}},
		},
		LeaveOutSource: []language.Exclusion{{Files: "tsconfig*", Keys: []string{"exclude"}}},
		Generated:      []string{"node_modules", ".next"},
	}
})
