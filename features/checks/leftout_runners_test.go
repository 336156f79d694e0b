package checks

import (
	"maps"
	"os"
	"strings"
	"testing"

	"proofmark/features/toolchains/builtin"
	"proofmark/protocol"
)

func TestAFileThatTheCommandNeverReachesIsLeftOut(t *testing.T) {
	script := func(line, rest string) string {
		return `{"scripts": {"lint": "eslint .", "test": "` + line + `"}` + rest + `}`
	}
	sources := map[string]string{"py": "def test_a(): pass", "js": "it('a', f)", "ts": "it('a', f)", "rs": "#[test] fn a() {}", "go": "package a"}
	for name, c := range map[string]struct {
		files             tree
		id, kept, dropped string
	}{
		"pytest's options": {tree{
			"pyproject.toml":    "[tool.pytest.ini_options]\naddopts = [\n  '--cov', 'src',\n  '--ignore=tests/db', '--deselect', 'tests/test_a.py::b',\n]\nnorecursedirs = ['old*']",
			"tests/conftest.py": "collect_ignore = ['test_gpu.py']\nif WINDOWS:\n    collect_ignore.append('test_a.py')",
		}, "python:pytest", "tests/test_a.py tests/dbx/test_b.py", "tests/db/test_b.py tests/older/test_c.py tests/test_gpu.py"},
		"pytest's names": {tree{"setup.cfg": "[tool:pytest]\npython_files =\n  check_*.py", "tests/check_b.py": "from .test_base import A"},
			"python:pytest", "tests/check_a.py tests/test_base.py", "tests/test_a.py"},
		"a colon in an INI file": {tree{"pytest.ini": "[pytest]\r\ntestpaths: tests\r\n"}, "python:pytest", "tests/test_a.py", "old/test_a.py"},
		"a recipe's paths": {tree{"Makefile": "test:\n\truff check .\n\t@python -m pytest -v tests/unit --cov src\n\tpytest tests/test_a.py::b"},
			"make:test", "tests/unit/test_a.py tests/test_a.py", "tests/db/test_b.py"},
		"a flag's value":    {tree{"Makefile": "test:\n\tpytest --cov src"}, "make:test", "tests/test_a.py", ""},
		"an unknown step":   {tree{"Makefile": "test:\n\tpytest tests/unit\n\t./rest.sh"}, "make:test", "tests/db/test_b.py", ""},
		"another folder":    {tree{"Makefile": "test:\n\tcd tests && pytest db"}, "make:test", "tests/db/test_b.py", ""},
		"a configured line": {tree{}, "custom:unit", "tests/unit/test_a.py", "tests/db/test_b.py"},

		"mocha's default":  {tree{"package.json": script("nyc mocha -R dot", "")}, "npm:test", "test/a.js test.js", "test/db/b.js src/c.test.js test/d.ts"},
		"mocha recursive":  {tree{"package.json": script("mocha --recursive", "")}, "npm:test", "test/db/b.js", "src/c.test.js"},
		"mocha's settings": {tree{"package.json": script("mocha", ""), ".mocharc.yml": "spec: src"}, "npm:test", "src/c.test.js", ""},
		"node's default":   {tree{"package.json": script("node --test", "")}, "npm:test", "test/db/a.js src/a.test.js src/b_test.js", "src/a.spec.js tests/b.js"},
		"a chain":          {tree{"package.json": script("npm run lint && mocha test/unit && jest web", "")}, "npm:test", "test/unit/a.js web/a.test.js", "test/db/b.test.js"},
		"jest's lists": {tree{"package.json": script("jest", `, "jest": {"testPathIgnorePatterns": ["<rootDir>/db/", "\\.slow\\."], "testMatch": ["**/?(*.)+(test).[jt]s?(x)"]}`)},
			"npm:test", "src/a.test.ts src/db/a.test.js test.js", "db/a.test.js src/a.slow.test.js src/a.spec.js"},
		"vitest's lists": {tree{"package.json": script("vitest run", ""), "vite.config.ts": `export default defineConfig({
			optimizeDeps: {include: ['vue']}, // it's slow
			test: {include: ['./src/**/*.test.{js,ts}'], exclude: [...defaults.exclude, '**/e2e/**', ci ? 'src/a*' : 'x'], coverage: {exclude: ['**/*.test.ts']}},
		})`}, "npm:test", "src/a.test.ts", "tests/b.test.ts src/e2e/c.test.ts"},
		"a member with no tests": {tree{
			"package.json": script("npm test --workspaces", `, "workspaces": ["p/*"]`), "p/a/package.json": script("jest", ""), "p/b/package.json": script("jest --passWithNoTests", ""),
		}, "npm:test", "p/a/a.js p/a/a.test.js", "p/b/b.js"},
		"a computed list": {tree{"package.json": script("vitest run", ""), "vitest.config.js": "export default {test: {include: ['src/**', ...more]}}"}, "npm:test", "tests/b.test.js", ""},
		"other settings":  {tree{"package.json": script("jest -c all.js", `, "jest": {"roots": ["src"]}`)}, "npm:test", "tests/b.test.js", ""},

		"go's packages": {tree{"go.mod": "module m", "Makefile": "test:\n\tgo vet ./...\n\tgo test -coverpkg ./... ./pkg/...", "pkg/a/a_test.go": "package a\nimport \"m/internal/b\""},
			"make:test", "pkg/p.go pkg/a/a.go internal/b/b.go", "cmd/x/main.go internal/b/b_test.go pkgs/a.go"},
		"go builds a program": {tree{"go.mod": "module m", "Makefile": "build:\n\tgo build -o ./bin/x ./cmd/x", "cmd/x/main.go": "package main\nimport \"m/a\""},
			"make:build", "cmd/x/main.go a/a.go", "b/b.go"},
		"go tests start a program": {tree{"go.mod": "module m", "Makefile": "test:\n\tgo test ./e2e", "e2e/a_test.go": "package a\nimport \"os/exec\"\nvar c = exec.Command(\"go\")"},
			"make:test", "cmd/x/main.go", "cmd/x/main_test.go"},
		"go's computed packages": {tree{"go.mod": "module m", "Makefile": "test:\n\tgo test $(shell go list ./...)"}, "make:test", "cmd/x/main.go", ""},

		"cargo's targets": {tree{
			"Cargo.toml":  "[package]\nname='a'\n[features]\ndefault=['std']\nstd=[]\ncli=[]\n[[bin]]\nname='a'\nrequired-features=['cli']\n[[test]]\nname='std'\nrequired-features=['std']",
			"tests/db.rs": "#![cfg(feature = \"cli\")]\n", "tests/api/main.rs": "mod cart;", "tests/ui/fails.rs": "fn main() {}",
		}, "cargo:test", "src/lib.rs tests/std.rs tests/api/main.rs tests/api/cart.rs tests/ui/fails.rs", "src/main.rs tests/db.rs tests/api/order.rs"},
	} {
		files := maps.Clone(c.files)
		for file := range strings.FieldsSeq(c.kept + " " + c.dropped) {
			if files[file] == "" {
				files[file] = sources[file[len(file)-2:]]
			}
		}
		check := byID(t, files.checks(t, protocol.Check{ID: "custom:unit", Kind: protocol.KindTest, Command: "uv run pytest tests/unit", Cwd: "."}), c.id)
		for dropped, list := range map[bool]string{false: c.kept, true: c.dropped} {
			for file := range strings.FieldsSeq(list) {
				if why := LeftOut(files.fs())(check, file); (why != "") != dropped {
					t.Errorf("%s, %s: got %q", name, file, why)
				}
			}
		}
	}
}

func TestAPassInWhichNoTestRanToTheEndIsDoubted(t *testing.T) {
	for name, c := range map[string]struct {
		files        tree
		output, want string
	}{
		"a folder named test":  {tree{"Makefile": "test:\n\t./suite", "test/a": ""}, "make: 'test' is up to date.", ".PHONY: test"},
		"a folder named build": {tree{"Makefile": "build:\n\tcc a.c", "build/a": ""}, "make: „build“ ist bereits aktuell.", ".PHONY: build"},
		"a silent make":        {tree{"Makefile": "test: a.c\n\t./suite", "test/a": ""}, "", ".PHONY: test"},
		"a folder further on":  {tree{"Makefile": ".PHONY: test\ntest: unit\nunit:\n\t./suite", "unit/a": ""}, "make: Nothing to be done for 'test'.", "no test ran"},
		"a phony target":       {tree{"Makefile": "include a.mk\ntest:\n\t@./suite", "a.mk": "ALL = lint test\n.PHONY: $(ALL)", "test/a": ""}, "", ""},
		"a recipe that ran":    {tree{"Makefile": "test: all\n\t./suite", "test/a": ""}, "make[1]: Nothing to be done for 'test'.\n./suite", ""},
		"a current build":      {tree{"Makefile": "build: app\napp: a.c\n\tcc -o app a.c", "app": ""}, "make: Nothing to be done for 'build'.", ""},
		"jest exits early":     {tree{"package.json": `{"scripts": {"test": "tsc && jest"}}`}, "", "jest printed no test counts"},
		"pytest exits early":   {tree{"pytest.ini": ""}, "tests/test_a.py .", "pytest printed no test counts"},
		"another reporter":     {tree{"package.json": `{"scripts": {"test": "mocha"}}`, ".mocharc.yml": "reporter: xunit"}, "<testsuite/>", ""},
	} {
		root := t.TempDir()
		if err := os.CopyFS(root, c.files.fs()); err != nil {
			t.Fatal(err)
		}
		outcome := protocol.Outcome{Status: protocol.RunPassed, Excerpt: c.output}
		if got := Doubt(root, c.files.checks(t)[0], c.files.fs(), outcome, ""); !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestALoneCrateIsAWorkspaceOfOne(t *testing.T) {
	root := t.TempDir()
	call := Recognise(builtin.All(), tree{"Cargo.toml": "[package]\nname='a'"}.checks(t), root, root, "cargo test --workspace")
	if got := ids(call.Checks); len(got) != 1 || got[0] != "cargo:test" {
		t.Errorf("counted as %v: %s", got, call.Note)
	}
}
