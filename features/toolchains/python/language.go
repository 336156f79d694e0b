package python

import (
	"regexp"
	"sync"

	"proofmark/features/judge"
	"proofmark/features/language"
	"proofmark/features/source"
)

func describeLanguage() language.Language {
	return language.Language{
		Files: judge.Language{
			Name: "python", Sources: ".py .pyi .pyx",
			Manifests: "pyproject.toml setup.cfg pytest.ini tox.ini uv.lock poetry.lock Pipfile Pipfile.lock " +
				"requirements*.txt",
			TestNames:    "conftest " + judge.UsualTestNames,
			Written:      "htmlcov",
			SeenInCycles: true, Uncompiled: true,
		},
		Syntax: []language.Syntax{{
			Endings:   ".py",
			Literals:  source.Quoted(source.LineComment("#"), source.LongString(`"""`), source.LongString(`'''`)),
			Functions: language.Indented, Define: []string{"def ", "async def "}, Lambda: " lambda",
			IndentMatters: true, Docstrings: true,
			Introduces: func(line string) bool { return introduction().MatchString(line) },
		}},
		Tests:    testSyntax,
		Settings: settingsSyntax,
		Suppressions: []string{
			"type: ignore", "type:ignore", "mypy: ignore-errors", "mypy: disable-error-code", "pyright: ignore",
			"noqa", "pylint: disable",
		},
		Interpreters: "python uv poetry",
	}
}

var introduction = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:@|import\s|from\s|class\s|global\s|nonlocal\s|else\s*:$)`)
})

var testSyntax = sync.OnceValue(func() *language.Tests {
	return &language.Tests{
		In: language.InTestFiles,
		Forms: []language.Form{language.NewForm(
			`^[ \t]*(?:@[\w.]+(?:‹ARGS›)?\s*)*(?:async\s+)?(?:def|class)\s+(?P<name>‹WORD›)`,
			`\bdef\s+test[\pL\pN_]*$`, language.IndentEnd)},
		Skip: language.Pattern(`\bmark\.(?:skip|skipif|xfail)\b|\bpytest\.(?:skip|xfail|importorskip)\(` +
			`|@(?:unittest\.)?(?:skip|skipIf|skipUnless|expectedFailure)\b` +
			`|\.skipTest\(|\braise\s+(?:unittest\.)?SkipTest\b|\b__test__\s*=\s*False`),
		Focus:         language.Pattern(`\bmark\.(?:only|focus)\b`),
		TypeAssertion: regexp.MustCompile(`\b(?:assert|reveal)_type\(`),
	}
})

var settingsSyntax = sync.OnceValue(func() *language.Settings {
	const (
		is     = language.Assigns
		strict = `(?:strict\w*|(?:disallow|warn|check)_\w+)`
		pytest = "pytest.ini .pytest.ini pyproject.toml setup.cfg tox.ini"
	)
	return &language.Settings{
		Files: pytest + " mypy.ini .mypy.ini .coveragerc pyrightconfig.*",
		Lax: regexp.MustCompile(`\b` + strict + is + `(?i:false)|\b(?:ignore_errors|ignore_missing_imports)` + is +
			`(?i:true)|\btypeCheckingMode` + is + `off|\bdisable_error_code\b.*|\breport\w+` + is + `(?:none|false)`),
		Strict: regexp.MustCompile(`\b` + strict + is + `(?i:true)`),
		Floor:  regexp.MustCompile(`\b(fail[_-]under)` + is + `(\d+)`),
		LeaveOutTests: []language.Exclusion{
			{Files: pytest, Keys: []string{"--ignore", "--ignore-glob", "--deselect", "norecursedirs", "-k", "-m"}},
			{
				Files: "conftest.py", Keys: []string{"collect_ignore", "collect_ignore_glob"},
				// A hook that only sorts the tests does not match.
				Hook: regexp.MustCompile(`def pytest_ignore_collect\(|\.pytest_deselected\(|` +
					`def pytest_collection_modifyitems\((?s:.*?)(?:items\[:\] *= *\[[^\]]*\sif\s|items\.remove\()`),
			},
		},
		Generated: []string{".venv", "venv", ".tox"},
	}
})
