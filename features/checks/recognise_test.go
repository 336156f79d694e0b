package checks

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"proofmark/features/toolchains/builtin"
	"proofmark/protocol"
)

func shellChecks(t testing.TB) []protocol.Check {
	return tree{
		"go.mod": "module m", "api/pytest.ini": "", "Makefile": "test:\n\t./all.sh\n",
		"rs/Cargo.toml":       "[package]\nname='a'",
		"api/tests/test_a.py": "", "all/Cargo.toml": "[workspace]",
		"some/Cargo.toml":  "[workspace]\ndefault-members = ['a']",
		"web/package.json": `{"scripts": {"test": "vitest", "build": "tsc -p ."}}`,
		"site/manage.py":   "", "site/requirements.txt": "", "site/shop/tests.py": "", "edge/deno.json": "{}",
		"mono/package.json":   `{"workspaces": ["a"]}`,
		"mono/a/package.json": `{"name": "@s/a", "scripts": {"test": "ava"}}`,
		"crates/Cargo.toml":   "[workspace]\nmembers = ['a']", "crates/a/Cargo.toml": "[package]\nname='cart'",
		"hook/package.json": `{"scripts": {"pretest": "tsc", "test": "jest"}}`,
	}.checks(t,
		protocol.Check{ID: "custom:e2e", Command: "./scripts/e2e.sh --all", Env: map[string]string{"DB": "test"}},
		protocol.Check{ID: "custom:both", Command: "seed && smoke"})
}

func TestLinesThatCount(t *testing.T) {
	checks := shellChecks(t)
	// A question mark stands for OnlyIfPassed.
	for line, want := range map[string]string{
		"go test ./...": "go:test",
		"go test -v -race -count=1 -timeout 5m ./... 2>&1": "go:test",
		"time CI=1 go test './...' && echo done":           "go:test",
		"go -C /ws test ./...":                             "go:test",
		"cd /ws/web && npm t":                              "web/npm:test",
		"(cd web; npm run test -- --run)":                  "web/npm:test",
		"npm --prefix web test":                            "web/npm:test",
		"cd web && npx vitest run":                         "web/npm:test",
		"cd web && ./node_modules/.bin/tsc -p .":           "web/npm:build",
		"cd api && pytest":                                 "api/python:pytest",
		"cd api && uv run python -m pytest -q --tb=short":  "api/python:pytest",
		"cd rs && cargo test -q -- --nocapture":            "rs/cargo:test",
		"cd api && pytest tests/ -v":                       "api/python:pytest",
		"cd all && cargo test":                             "all/cargo:test",
		"cd some && cargo test --all":                      "some/cargo:test",
		"cd site && .venv/bin/python manage.py test":       "site/python:django",
		"cd edge && deno test -A --allow-net=localhost":    "edge/deno:test",
		"cd crates && cargo test -p cart":                  "crates/a/cargo:test",
		"cd mono && npm test --workspace=@s/a":             "mono/a/npm:test?",
		"make -j4 test":                                    "make:test",
		"bash -lc 'go vet ./...'":                          "go:vet",
		"DB=test scripts/e2e.sh --all":                     "custom:e2e",
		"seed && smoke":                                    "custom:both",
		"set -o pipefail; go test ./... | tail":            "go:test?",
		"set -euo pipefail\ngo test ./... | tail\necho ok": "go:test?",
		"go build ./... && go test ./...":                  "go:build go:test?",
		"timeout 60 go test ./...":                         "go:test?",
		"cd api && . .venv/bin/activate && pytest":         "api/python:pytest?",
	} {
		call := Recognise(builtin.All(), checks, "/ws", "/ws", line)
		got := strings.Join(ids(call.Checks), " ")
		if call.OnlyIfPassed {
			got += "?"
		}
		if got != want || call.Note != "" {
			t.Errorf("%s: got %q (%s), want %q", line, got, call.Note, want)
		}
	}
}

func TestLinesThatAreLikeACheckAndDoNotCount(t *testing.T) {
	checks := shellChecks(t)
	for line, want := range map[string]string{
		"go test ./... 2>&1 | tail -5":                "exit status hidden by `| tail`",
		"cd api && pytest | tee x":                    "exit status hidden by `| tee`",
		"cd api && pytest || true":                    "exit status hidden by `|| true`",
		"cd api && pytest &":                          "it ran in the background",
		"go test ./...; echo $?":                      "exit status hidden by `; echo`",
		"set -e; go test ./... && echo ok; echo end":  "exit status hidden by `; echo`",
		"true || go test ./...":                       "exit status hidden",
		"! go test ./...":                             "reversed",
		"go test -run TestA ./...":                    "with `-run` it may run only part",
		"go test -count=0 ./...":                      "with `-count`",
		"go test ./cart":                              "with `./cart`",
		"go test":                                     "lacks some",
		"cd cart && go test ./...":                    "not run in the check's folder",
		"cd $D && go test ./...":                      "known only when it runs",
		"cd web && npm test -- cart":                  "with `cart`",
		"GOFLAGS=-run=X go test ./...":                "with GOFLAGS set",
		"export GOOS=js; go vet ./...":                "with GOOS set",
		"./scripts/e2e.sh --all":                      "without the check's DB",
		"git stash && go test ./... && git stash pop": "also runs `git`",
		"go test ./... && sed -i s/a/b/ a.go":         "also runs `sed`",
		"echo x > a.go && go test ./...":              "a file of the workspace",
		"go test ./... >/dev/null":                    "test counts hidden",
		"set -o pipefail; go test ./... | grep ok":    "test counts hidden by `| grep`",
		"if go test ./...; then echo ok; fi":          "cannot be followed",
		"go test ./... && make test":                  "cannot be told apart",
		"cd some && cargo test":                       "lacks some",
		"cd api && pytest tests/test_a.py":            "only part",
		"cd crates && cargo test -p cart -p other":    "with `-p`",
		"cd rs && cargo test -p cart":                 "with `-p`",
		"make -n test":                                "with `-n`",
	} {
		if call := Recognise(builtin.All(), checks, "/ws", "/ws", line); call.Checks != nil ||
			!strings.Contains(call.Note, want) {
			t.Errorf("%s: got %v %q, want %q", line, ids(call.Checks), call.Note, want)
		}
	}
}

func TestOrdinaryLinesGetNoNote(t *testing.T) {
	checks := shellChecks(t)
	for _, line := range []string{
		"", "ls -la", "go mod tidy", "echo go test ./...", `git commit -m "go test ./..."`, "npm install",
		"go test 'unclosed",
		"python3 tool.py", "pytest --version", "other/e2e.sh --all", "cd hook && npx jest", "go test ./... #" +
			strings.Repeat("x", 16<<10),
	} {
		if call := Recognise(builtin.All(), checks, "/ws", "/ws", line); call.Checks != nil || call.Note != "" {
			t.Errorf("%.40s: got %v %q", line, ids(call.Checks), call.Note)
		}
	}
}

// The shell is the oracle: a stand-in for go notes where it ran, and exits as told.
func TestACountedLinesStatusIsTheChecksOwn(t *testing.T) {
	p := newProject(t, tree{"go.mod": "module m", "sub/x": "",
		"bin/go": "#!/bin/sh\necho \"ran $1 in $PWD.\" >>\"$LOG\"\nexit $STATUS\n"})
	checks, log := p.catalog(p.take()), filepath.Join(t.TempDir(), "log")
	var line func(t *rapid.T, depth int) string
	line = func(t *rapid.T, depth int) string {
		if depth == 0 || rapid.IntRange(0, 3).Draw(t, "leaf") == 0 {
			return rapid.SampledFrom([]string{"go test ./...", "go test ./...", "echo a", "true", "ls nowhere",
				"cd sub", "cd ..", "cd nowhere",
				"set -e", "set -o pipefail", "go test ./... | tail"}).Draw(t, "command")
		}
		form := rapid.SampledFrom([]string{"A && B", "A && B", "A; B", "A; B", "A || B", "A | B", "( A ) && B",
			"( A ); B", "{ A; } && B", "A; ( B )", "A && { B; }"}).Draw(t, "form")
		return strings.NewReplacer("A", line(t, depth-1), "B", line(t, depth-1)).Replace(form)
	}
	rapid.Check(t, func(t *rapid.T) {
		for range 20 {
			text := line(t, 3)
			call := Recognise(builtin.All(), checks, p.ws.Root, p.ws.Root, text)
			if call.Checks == nil || text == "go test ./..." {
				continue
			}
			status := rapid.SampledFrom([]string{"0", "1"}).Draw(t, "status")
			_ = os.Remove(log)
			cmd := exec.Command("bash", "-c", text)
			cmd.Dir, cmd.Env = p.ws.Root, []string{"PATH=" + p.ws.Root + "/bin:" + os.Getenv("PATH"), "STATUS=" +
				status, "LOG=" + log}
			passed := cmd.Run() == nil
			logged, _ := os.ReadFile(log)
			ran := strings.Contains(string(logged), "ran test in "+p.ws.Root+".")
			if passed && (!ran || status != "0") || !passed && !call.OnlyIfPassed && (!ran || status == "0") {
				t.Fatalf("%s: passed is %v, but the check ran (%v) with status %s", text, passed, ran, status)
			}
		}
	})
}

func FuzzRecognise(f *testing.F) {
	checks := shellChecks(f)
	for _, line := range []string{"go test ./... | tail", "cd web && env A=1 npm t",
		"bash -c 'set -o pipefail; make test'", "declare -a x; go vet ./... <<E\nE",
		"for x in a; do go test; done >a"} {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		if call := Recognise(builtin.All(), checks, "/ws", "/ws", line); call.Checks != nil && call.Note != "" ||
			strings.ContainsAny(call.Note, "\n\x1b") {
			t.Fatalf("got %+v", call)
		}
	})
}

func TestALoneCrateIsAWorkspaceOfOne(t *testing.T) {
	root := t.TempDir()
	call := Recognise(builtin.All(), tree{"Cargo.toml": "[package]\nname='a'"}.checks(t), root, root,
		"cargo test --workspace")
	if got := ids(call.Checks); len(got) != 1 || got[0] != "cargo:test" {
		t.Errorf("counted as %v: %s", got, call.Note)
	}
}
