package checks

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"proofmark/features/runner/execute"
	"proofmark/features/toolchains/builtin"
	"proofmark/protocol"
)

func TestACachedPassOfATestThatStartsTheChangedProgram(t *testing.T) {
	p := newProject(t, tree{
		"tool.sh": "exit 0\n",
		"e2e/a_test.go": `package e2e

import (
	"os/exec"
	"testing"
)

func TestTool(t *testing.T) {
	if err := exec.Command("sh", "../tool.sh").Run(); err != nil {
		t.Fatal(err)
	}
}
`})
	// Go caches no result that rests on a file younger than two seconds.
	if err := os.Chtimes(filepath.Join(p.ws.Root, "e2e"), time.Time{}, time.Now().Add(-time.Hour)); err != nil {
		t.Fatal(err)
	}
	// A name of its own keeps earlier runs of this test out of the cache's reach.
	p.write(tree{"go.mod": "module m" + strconv.FormatInt(time.Now().UnixNano(), 10)})
	first := p.run("go", "test", "./...")
	p.write(tree{"tool.sh": "exit 1\n"})
	second := p.run("go", "test", "./...")
	if !strings.Contains(second, "(cached)") {
		t.Fatalf("go no longer caches such a pass:\n%s", second)
	}
	fingerprint := p.take()
	check, files := p.catalog(fingerprint)[0], p.repo.FS(fingerprint)
	doubt := func(output string) string {
		return doubtOf(p.ws.Root, check, files, execute.ParseAgentRun(builtin.All(), p.ws.Root, check, 0, output),
			output)
	}
	if got := doubt(first); got != "" {
		t.Errorf("a real run is doubted: %s", got)
	}
	if got := doubt(second); !strings.Contains(got, "-count=1") {
		t.Errorf("doubt of the cached pass is %q", got)
	}
	ready := prepared(p.ws.Root, check, files)
	if outcome := execute.Execute(t.Context(), builtin.All(), p.ws.Root, ready,
		io.Discard); outcome.Status != protocol.RunFailed || !slices.Contains(ready.Argv, "-count=1") {
		t.Errorf("%v gave %+v", ready.Argv, outcome)
	}
}

func TestGosCacheIsSwitchedOffOnlyWhereItIsBlind(t *testing.T) {
	const starts = "package a\nimport \"os/exec\"\nvar _ = exec.Command(binary)"
	for name, c := range map[string]struct {
		files tree
		blind bool
	}{
		"plain":            {tree{"a_test.go": "package a"}, false},
		"only git":         {tree{"a_test.go": "package a\nimport \"os/exec\"\nvar _ = exec.Command(\"git\")"}, false},
		"untested command": {tree{"a_test.go": "package a", "cmd/a.go": starts}, false},
		"left-out test":    {tree{"a_test.go": "//go:build e2e\n\n" + starts}, false},
		"helper":           {tree{"a_test.go": "package a\nimport \"m/helper\"", "helper/a.go": starts}, true},
		"library": {tree{"a_test.go": "package a\nimport \"github.com/rogpeppe/go-internal/testscript\""},
			true},
		"read in TestMain": {tree{"a_test.go": "package a\nfunc TestMain(m *testing.M) { os.ReadFile(name) }"}, true},
	} {
		c.files["go.mod"], c.files["Makefile"] = "module m", "test:\n\t@go test ./...\n"
		checks := c.files.checks(t)
		own, viaMake := prepared("", checks[0], c.files.fs()), prepared("", byID(t, checks, "make:test"), c.files.fs())
		if slices.Contains(own.Argv, "-count=1") != c.blind ||
			strings.Contains(viaMake.Env["GOFLAGS"], "-count=1") != c.blind || own.Definition != checks[0].Definition {
			t.Errorf("%s: got %v and %v", name, own.Argv, viaMake.Env)
		}
	}
}

func TestPlainOkProvesOnlyATestThatCannotHaveSkipped(t *testing.T) {
	const helper = "func need(t *testing.T) { t.Skip() }\n"
	for source, sound := range map[string]bool{
		"func TestA(t *testing.T) { check(t) }":                                                     true,
		helper + "func TestA(t *testing.T) { t.Run(n, func(t *testing.T) { t.Log() }) }":            true,
		"func TestA(t *testing.T) { t.Skip() }":                                                     false,
		helper + "func TestA(t *testing.T) { need(t) }":                                             false,
		"import \"example.com/db\"\nfunc TestA(t *testing.T) { db.Open(t) }":                        false,
		"func BenchmarkA(b *testing.B) {}":                                                          false,
		"//go:build e2e\nfunc TestA(t *testing.T) {}":                                               false,
		"func TestMain(m *testing.M) {\nif off { return }\nm.Run()\n}\nfunc TestA(t *testing.T) {}": false,
	} {
		text := "package a\n" + source
		if constraint, rest, found := strings.Cut(source, "e2e\n"); found {
			text = constraint + "e2e\n\npackage a\n" + rest
		}
		files := tree{"go.mod": "module m", "a_test.go": text}
		if got := doubtOf("", files.checks(t)[0], files.fs(), protocol.Outcome{Status: protocol.RunPassed},
			"ok  \tm\t(cached)\n"); (got == "") != sound {
			t.Errorf("%s: doubt is %q", source, got)
		}
	}
}

func TestAPassWithoutTheCountsThatItsRunnerPrintsIsDoubted(t *testing.T) {
	files := tree{
		"pom.xml": "<project/>", "go.mod": "module m", "a_test.go": "package a\nfunc TestA(t *testing.T) { t.Skip() }",
		"Makefile": "test:\n\tgo test ./...\n",
	}
	for _, id := range []string{"maven:test", "go:test", "make:test"} {
		check, outcome := byID(t, files.checks(t), id), protocol.Outcome{Status: protocol.RunPassed}
		if doubtOf("", check, files.fs(), outcome, "") == "" {
			t.Errorf("%s is trusted without counts", id)
		}
		outcome.Tests = &protocol.TestCounts{Passed: 1}
		if doubt := doubtOf("", check, files.fs(), outcome, ""); doubt != "" {
			t.Errorf("%s with counts: %s", id, doubt)
		}
	}
}

func TestCountedPassesThatProveNothing(t *testing.T) {
	script := func(line string) string { return `{"scripts": {"test": "` + line + `"}}` }
	for name, c := range map[string]struct {
		files tree
		want  string
	}{
		"changed tests only": {tree{"package.json": script("jest --onlyChanged")}, "--onlyChanged"},
		"since a branch":     {tree{"package.json": script("vitest run --changed=main")}, "--changed"},
		"an emptied file": {tree{"package.json": script("node --test"),
			"a.test.js": "const test = require('node:test');\n// test('a', f);\n"}, "no test file has one"},
		"bare assertions": {tree{"package.json": script("node --test"), "a.test.js": "require('assert').ok(1);\n"},
			""},
	} {
		root := t.TempDir()
		if err := os.CopyFS(root, c.files.fs()); err != nil {
			t.Fatal(err)
		}
		outcome := protocol.Outcome{Status: protocol.RunPassed, Tests: &protocol.TestCounts{Passed: 1}}
		if got := doubtOf(root, c.files.checks(t)[0], c.files.fs(), outcome, ""); !strings.Contains(got, c.want) ||
			c.want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAnUncountedPassOfAScriptThatIgnoresFailureIsDoubted(t *testing.T) {
	for recipe, doubted := range map[string]bool{
		"./suite || true":                           true,
		"./suite || echo failed":                    true,
		"./suite; echo done":                        true,
		"cc -o suite a.c\n\t-./suite\n\t@echo done": true,
		"for t in a b; do ./$$t; done":              true,
		"for t in a b; do ./$$t || exit; done":      false,
		"./t | tee log":                             true,
		"./t &":                                     true,
		"./t || { echo failed; }":                   true,
		"if ./t; then echo ok; else echo bad; fi":   true,
		"(./t || true)":                             true,
		"./t || true && echo done":                  true,
		"set -e; ./t || true":                       true,
		"cd a || exit 1; ./t; echo $$?":             true,
		"./t | grep FAIL || true":                   true,
		"cc -o t t.c; ./t":                          true,
		"-./test_a\n\t./test_b":                     true,
		"find . -name '*.t' -exec sh {} \\;":        true,
		"docker compose run app || true":            true,
		"bash -c './t; exit 0'":                     true,
		"set -o pipefail; ./t | tee log":            false,
		"./t | tee log\nSHELL = bash -o pipefail":   false,
		"./suite | diff - want":                     false,
		"set -e; for t in a b; do ./$$t; done":      false,
		"./t || f=1; rm x; exit $$f":                false,
		"if ./t; then echo ok; else exit 1; fi":     false,
		"./server & sleep 1; ./t":                   false,
		"./t\n\t-$(RM) out\n\t-docker compose down": false,
		"./suite || exit 2":                         false,
		"./suite && echo done":                      false,
		"./suite; s=$$?; rm x; exit $$s":            false,
		"./seed || true\n\t./suite\n\t-rm out":      false,
	} {
		files := tree{"Makefile": "test:\n\t" + recipe + "\n"}
		check, outcome := files.checks(t)[0], protocol.Outcome{Status: protocol.RunPassed}
		if got := doubtOf("", check, files.fs(), outcome, ""); (got != "") != doubted {
			t.Errorf("%s: got %q", recipe, got)
		}
		outcome.Tests = &protocol.TestCounts{Passed: 1}
		if got := doubtOf("", check, files.fs(), outcome, ""); got != "" {
			t.Errorf("%s, with counts: got %q", recipe, got)
		}
	}
}

func TestEveryProvingCheckMustLetItsStatusThrough(t *testing.T) {
	for scripts, doubted := range map[string]bool{
		`"test": "./t || true", "pretest": "./seed"`:     true,
		`"test": "npm run unit || true", "unit": "./t"`:  true,
		`"test": "npm run unit", "unit": "./t || true"`:  true,
		`"build": "vite build || echo failed"`:           true,
		`"typecheck": "tsc; echo done"`:                  true,
		`"test": "./t", "posttest": "rm -r out || true"`: false,
		`"build": "rm -rf dist; vite build && cp a b"`:   false,
	} {
		files := tree{"package.json": `{"scripts": {` + scripts + `}}`}
		if got := doubtOf(t.TempDir(), files.checks(t)[0], files.fs(), protocol.Outcome{Status: protocol.RunPassed},
			""); (got != "") != doubted {
			t.Errorf("%s: got %q", scripts, got)
		}
	}
	for command, doubted := range map[string]bool{"./compile || true": true, "./compile\necho done": true,
		"./compile": false, "go build ./... | tee log": false} {
		check := protocol.Check{ID: "custom:b", Kind: protocol.KindBuild, Cwd: ".", Command: command}
		if got := doubtOf("", check, tree{}.fs(), protocol.Outcome{Status: protocol.RunPassed},
			""); (got != "") != doubted {
			t.Errorf("%q: got %q", command, got)
		}
	}
}

func TestAPassInWhichNoTestRanToTheEndIsDoubted(t *testing.T) {
	for name, c := range map[string]struct {
		files        tree
		output, want string
	}{
		"a folder named test": {tree{"Makefile": "test:\n\t./suite", "test/a": ""}, "make: 'test' is up to date.",
			".PHONY: test"},
		"a folder named build": {tree{"Makefile": "build:\n\tcc a.c", "build/a": ""},
			"make: „build“ ist bereits aktuell.", ".PHONY: build"},
		"a silent make": {tree{"Makefile": "test: a.c\n\t./suite", "test/a": ""}, "", ".PHONY: test"},
		"a folder further on": {tree{"Makefile": ".PHONY: test\ntest: unit\nunit:\n\t./suite", "unit/a": ""},
			"make: Nothing to be done for 'test'.", "no test ran"},
		"a phony target": {tree{"Makefile": "include a.mk\ntest:\n\t@./suite",
			"a.mk": "ALL = lint test\n.PHONY: $(ALL)", "test/a": ""}, "", ""},
		"a recipe that ran": {tree{"Makefile": "test: all\n\t./suite", "test/a": ""},
			"make[1]: Nothing to be done for 'test'.\n./suite", ""},
		"a current build": {tree{"Makefile": "build: app\napp: a.c\n\tcc -o app a.c", "app": ""},
			"make: Nothing to be done for 'build'.", ""},
		"jest exits early": {tree{"package.json": `{"scripts": {"test": "tsc && jest"}}`}, "",
			"jest printed no test counts"},
		"another reporter": {tree{"package.json": `{"scripts": {"test": "mocha"}}`,
			".mocharc.yml": "reporter: xunit"}, "<testsuite/>", ""},
	} {
		root := t.TempDir()
		if err := os.CopyFS(root, c.files.fs()); err != nil {
			t.Fatal(err)
		}
		outcome := protocol.Outcome{Status: protocol.RunPassed, Excerpt: c.output}
		if got := doubtOf(root, c.files.checks(t)[0], c.files.fs(), outcome, ""); !strings.Contains(got, c.want) ||
			c.want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
