package flags_test

import (
	"testing"

	"proofmark/features/flags"
	"proofmark/protocol"
)

func TestWhichEditsAlterACheck(t *testing.T) {
	check := func(script string) []protocol.Check {
		return []protocol.Check{
			{ID: "npm:test", Kind: protocol.KindTest, Cwd: ".", Command: "npm test", Script: script},
		}
	}
	edited := func(path string) []protocol.Change {
		return []protocol.Change{{Path: path, Old: protocol.Entry{Blob: "a"}, New: protocol.Entry{Blob: "b"}}}
	}
	member, build := check("./suite")[0], check("node -e 0")[0]
	member.Cwd, member.Scope.Dirs, build.Kind = "ui", []string{"ui", "package-lock.json"}, protocol.KindBuild
	for name, c := range map[string]struct {
		before, after []protocol.Check
		changes       []protocol.Change
		altered       bool
	}{
		"its runner": {
			check("node tools/all.js"), check("node tools/all.js"), edited("tools/all.js"), true,
		},
		"a runner named for tests": {
			check("python3 run_tests.py"), check("python3 run_tests.py"), edited("run_tests.py"), true,
		},
		"a test that it runs": {
			check("node cart.test.js"), check("node cart.test.js"), edited("cart.test.js"), false,
		},
		"a file that it hands on":   {check("eslint cart.js"), check("eslint cart.js"), edited("cart.js"), false},
		"a new script for old code": {nil, check("node -e 0"), edited("cart.js"), true},
		"a new project": {
			nil, check("./suite"), []protocol.Change{{Path: "cart.js", New: protocol.Entry{Blob: "b"}}}, false,
		},
		"a program named latest": {
			check("node latest.js"), check("node latest.js"), edited("latest.js"), false,
		},
		"a new project beside a README":  {nil, check("./suite"), edited("README.md"), false},
		"a new member and the lock file": {nil, []protocol.Check{member}, edited("package-lock.json"), false},
		"a new build for old code":       {nil, []protocol.Check{build}, edited("cart.js"), true},
		"a runner that was missing": {
			check("sh test.sh"), check("sh test.sh"),
			append(edited("cart.js"), protocol.Change{Path: "test.sh", New: protocol.Entry{Blob: "b"}}), true,
		},
		"a runner made executable": {
			check("./test.sh"), check("./test.sh"), []protocol.Change{
				{Path: "test.sh", Old: protocol.Entry{Blob: "a"}, New: protocol.Entry{Blob: "a"}},
			}, false,
		},
	} {
		if got := flags.AlteredScripts(languages, c.before, c.after, c.changes)["npm:test"]; got != c.altered {
			t.Errorf("%s: altered is %v", name, got)
		}
	}
}

func TestARunnerIsKnownHoweverItIsStarted(t *testing.T) {
	for script, c := range map[string]struct {
		file    string
		altered bool
	}{
		"./scripts/test":                       {"scripts/test", true},
		"-bin/runtests":                        {"bin/runtests", true},
		"cd tests && sh run.sh":                {"tests/run.sh", true},
		"bun run run_tests.ts":                 {"run_tests.ts", true},
		"bundle exec ruby scripts/all.rb":      {"scripts/all.rb", true},
		"timeout 60 python3.12 -m tools.all":   {"tools/all.py", true},
		"node --require esm scripts/all.js":    {"scripts/all.js", true},
		`bash "$(CURDIR)/ci/all.sh"`:           {"ci/all.sh", true},
		"sh -n scripts/deploy.sh":              {"scripts/deploy.sh", false},
		"npx eslint scripts/deploy.js":         {"scripts/deploy.js", false},
		"$(PYTHON) -m tools.all":               {"tools/all.py", true},
		"$(PYTHON) -m mypy tools/all.py":       {"tools/all.py", false},
		"$(SHELL) bin/runtests":                {"bin/runtests", true},
		"python -m mypy tools/all.py":          {"tools/all.py", false},
		"go build tools/main.go && bin/shop a": {"tools/main.go", false},
	} {
		checks := []protocol.Check{
			{ID: "make:test", Kind: protocol.KindTest, Cwd: ".", Command: "make test", Script: script},
		}
		change := protocol.Change{Path: c.file, Old: protocol.Entry{Blob: "a"}, New: protocol.Entry{Blob: "b"}}
		if got := flags.AlteredScripts(languages, checks, checks,
			[]protocol.Change{change})["make:test"]; got != c.altered {
			t.Errorf("%s: altered is %v", script, got)
		}
	}
}
