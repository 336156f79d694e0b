package checks

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"proofmark/features/judge"
	"proofmark/features/toolchains/builtin"
	"proofmark/protocol"
)

var languages = builtin.All().Languages().Languages

func monorepo() tree {
	return tree{
		"Makefile":         "test:\n\t./all.sh\n",
		"api/go.mod":       "module api\nrequire lib v0.0.0\nreplace lib => ../lib\n",
		"api/a_test.go":    "",
		"api/Makefile":     "test:\n\tgo test ./...\n",
		"lib/go.mod":       "module lib",
		"lib/a_test.go":    "",
		"bare/go.mod":      "module bare",
		"c/CMakeLists.txt": "", "c/build/CMakeCache.txt": "", "c/build/CTestTestfile.cmake": "",
		"web/package.json": `{"workspaces": ["*"], "scripts": {"test": "npm test --workspaces --if-present"}}`,
		"web/ui/package.json": `{"name": "ui", "scripts": {"test": "jest", "build": "vite build", "lint": "eslint ."},
			"dependencies": {"icons": "*"}}`,
		"web/icons/package.json": `{"name": "icons"}`,
		"web/other/package.json": `{"name": "other", "scripts": {"test": "jest"}}`,
	}
}

func chosen(choices []protocol.Choice) string {
	var names []string
	for _, choice := range choices {
		if choice.Chosen {
			names = append(names, choice.ID)
		}
	}
	return strings.Join(names, " ")
}

func TestSelect(t *testing.T) {
	checks := monorepo().checks(t, protocol.Check{ID: "custom:e2e", Command: "./e2e.sh", Paths: []string{"api/**"}})
	for _, c := range []struct{ name, changed, auto, want string }{
		{"nothing changed", "", "test", ""},
		{"only the affected sub-project", "web/ui/a.ts", "test", "web/ui/npm:test"},
		{"dependants too", "lib/a.go", "test", "api/go:test lib/go:test"},
		{"one of two that do the same work", "api/a.go", "test", "api/go:test"},
		{"the twin that alone covers a file", "api/Makefile", "test", "api/make:test"},
		{"a build where there are no tests", "bare/a.go", "test", "bare/go:test bare/go:build"},
		{"the tests, for a file that is no program", "web/ui/a.css", "npm:test", "web/ui/npm:test"},
		{"a member without a script", "web/icons/a.ts", "npm:test", "make:test web/ui/npm:test"},
		{"the root in place of its members", "web/package.json", "test", "web/npm:test"},
		{"a build before ctest", "c/a.c", "test", "c/cmake:build c/cmake:test"},
		{
			"proof where the auto checks give none", "web/ui/a.ts", "lint",
			"web/ui/npm:test web/ui/npm:build web/ui/npm:lint",
		},
		{"ids in short", "api/a.go", "e2e go:test", "api/go:test custom:e2e"},
		{"the outer check for a file that is its own", "all.sh", "test", "make:test"},
	} {
		if got := chosen(Select(languages, checks, strings.Fields(c.changed), strings.Fields(c.auto))); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestEveryChoiceSaysWhy(t *testing.T) {
	why := map[string]string{}
	for _, choice := range Select(languages, monorepo().checks(t), []string{"lib/a.go"}, []string{"test"}) {
		why[choice.ID] = choice.Why
	}
	for id, want := range map[string]string{
		"lib/go:test":   "covers lib/a.go",
		"lib/go:vet":    "not in verification.autoChecks",
		"api/go:test":   "depends on lib, where lib/a.go changed",
		"api/make:test": "api/go:test does the same work",
		"make:test":     "lib/go:test is closer to lib/a.go",
		"web/npm:test":  "covers no changed file",
	} {
		if why[id] != want {
			t.Errorf("%s: %q, want %q", id, why[id], want)
		}
	}
}

func TestEveryFileThatCanBeProvenGetsAProvingCheck(t *testing.T) {
	checks := monorepo().checks(t)
	file := rapid.Custom(func(t *rapid.T) string {
		return rapid.SampledFrom([]string{"", "api/", "lib/", "bare/", "c/", "web/", "web/ui/", "web/icons/"}).Draw(t,
			"dir") +
			rapid.SampledFrom([]string{"a.go", "a.ts", "a.css", "a.c", "a.json", "Makefile", "package.json"}).Draw(t,
				"name")
	})
	rapid.Check(t, func(t *rapid.T) {
		changed := rapid.SliceOf(file).Draw(t, "changed")
		choices := Select(languages, checks, changed, rapid.SliceOf(rapid.SampledFrom([]string{"test", "build", "lint",
			"npm:test"})).Draw(t, "auto"))
		for _, file := range changed {
			if !slices.ContainsFunc(choices, func(c protocol.Choice) bool {
				return c.Chosen && judge.Proves(c.Check) && languages.Covers(c.Check, file)
			}) {
				t.Fatalf("nothing in %q proves %s", chosen(choices), file)
			}
		}
		for i, choice := range choices {
			for _, id := range choice.After {
				if choice.Chosen && !slices.ContainsFunc(choices[:i], func(c protocol.Choice) bool {
					return c.ID == id && c.Chosen
				}) {
					t.Fatalf("%s does not follow %s", choice.ID, id)
				}
			}
		}
	})
}

func TestOneSubProjectsTestsCoverNoOther(t *testing.T) {
	checks := monorepo().checks(t)
	for _, c := range [][2]string{{"web/ui/npm:test", "api/a.go"}, {"web/npm:test", "web/icons/a.ts"},
		{"api/go:test", "api/a.ts"}, {"api/make:test", "api/a.ts"}} {
		if languages.Declares(byID(t, checks, c[0]), c[1]) {
			t.Errorf("%s declares %s", c[0], c[1])
		}
	}
}

func TestNamed(t *testing.T) {
	checks := monorepo().checks(t)
	for names, want := range map[string]string{
		"c/cmake:test":              "c/cmake:build c/cmake:test",
		"npm:test":                  "web/npm:test",
		"lint":                      "api/go:vet bare/go:vet lib/go:vet web/ui/npm:lint",
		"api/make:test api/go:test": "api/go:test api/make:test",
		"api/go:tset":               `no check is called "api/go:tset" (did you mean api/go:test, api/go:vet?)`,
		"nonesuch":                  "no check has the id or kind \"nonesuch\": `proofmark checks list` shows them all",
	} {
		named, err := Named(checks, strings.Fields(names))
		got := strings.Join(ids(named), " ")
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", names, got, want)
		}
	}
}

func TestARecipeCoversOnlyTheLanguagesOfItsPrograms(t *testing.T) {
	for recipe, want := range map[string]string{
		"mkdir -p bin && go test ./...":       "a.go",
		"go test ./cart/... && pytest":        "a.go b.py",
		"cd web && npm test":                  "web/c.ts",
		"go run ./tools/all && go test ./...": "a.go b.py web/c.ts d.sh",
		"./scripts/test.sh":                   "a.go b.py web/c.ts d.sh",
	} {
		for id, files := range map[string]tree{
			"make:test": {"go.mod": "module m", "Makefile": "test:\n\t" + recipe},
			"just:test": {"go.mod": "module m", "justfile": "test *args:\n  " + recipe + " {{args}}"},
		} {
			check := byID(t, files.checks(t), id)
			covered := slices.DeleteFunc([]string{"a.go", "b.py", "web/c.ts", "d.sh"}, func(file string) bool {
				return !languages.Declares(check, file)
			})
			if got := strings.Join(covered, " "); got != want {
				t.Errorf("%s, %s: covers %s, want %s", id, recipe, got, want)
			}
		}
	}
}

func TestAModuleOfAGoWorkDependsOnWhatItImportsWithoutRequiring(t *testing.T) {
	checks := tree{
		"go.work": "use (\n./app\n./lib\n./other\n)", "lib/go.mod": "module ex/lib", "other/go.mod": "module ex/lib2",
		"app/go.mod": "module ex/app", "app/a.go": `package a; import "ex/lib/cart"`,
	}.checks(t)
	if app, lib := byID(t, checks, "app/go:test"), byID(t, checks, "lib/go:test"); !slices.Equal(app.DependsOn,
		[]string{"lib"}) || lib.DependsOn != nil {
		t.Errorf("app uses %v, and lib %v", app.DependsOn, lib.DependsOn)
	}
}

func TestAScriptThatRunsOnlyAnotherLanguageIsNoCheck(t *testing.T) {
	for script, want := range map[string]bool{
		"go test ./...": false, "eslint . && pytest": false, "npm run inner": false,
		"cargo build && node --test": true, "go test ./... && vitest run": true, "./run-tests": true,
	} {
		files := tree{"package.json": `{"scripts": {"inner": "cargo test", "test": "` + script + `"}}`}
		if found := slices.ContainsFunc(files.checks(t), func(c protocol.Check) bool {
			return c.ID == "npm:test"
		}); found != want {
			t.Errorf("%s: found is %v", script, found)
		}
	}
}

func TestOneSuiteIsChosenOnce(t *testing.T) {
	for recipe, want := range map[string]string{
		"$(info testing)\n\tgo get -v ./...\n\tgo vet ./...\n\tgo test -v ./...": "go:test",
		"go test ./... && ./integration.sh":                                      "make:test",
		"go test -tags=e2e ./...":                                                "make:test",
		"./integration.sh":                                                       "go:test make:test",
	} {
		checks := tree{"go.mod": "module m", "a_test.go": "", "Makefile": "test:\n\t" + recipe}.checks(t)
		if got := chosen(Select(languages, checks, []string{"a.go"}, []string{"test"})); got != want {
			t.Errorf("%s: got %s, want %s", recipe, got, want)
		}
	}
}

func TestARecipeThatStartsAnotherChecksRunner(t *testing.T) {
	for recipe, want := range map[string][2]string{
		"python -m pytest tests/":             {"python:pytest", "python:pytest"},
		"pytest tests/unit":                   {"python:pytest", "python:pytest"},
		"uv run --extra dev pytest -q":        {"python:pytest make:test", "python:pytest"},
		"uv run pytest && ./smoke.sh":         {"make:test", "python:pytest"},
		"pip install pytest && sh run_all.sh": {"python:pytest make:test", ""},
	} {
		checks := tree{
			"pyproject.toml": "[tool.pytest.ini_options]\ntestpaths = ['tests']", "tests/unit/test_a.py": "",
			"Makefile": "test:\n\t" + recipe,
		}.checks(t)
		if got := [2]string{chosen(Select(languages, checks, []string{"a.py"}, []string{"test"})),
			checks[len(checks)-1].Wraps}; got != want {
			t.Errorf("%s: got %q, want %q", recipe, got, want)
		}
	}
}
