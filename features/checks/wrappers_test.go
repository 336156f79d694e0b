package checks

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"proofmark/features/toolchains"
	"proofmark/features/toolchains/builtin"
	"proofmark/features/toolchains/discover"
	"proofmark/protocol"
)

func TestOnlyATaskThatCouldBeSkippedIsForcedAndDoubted(t *testing.T) {
	const (
		mise = "[tasks.test]\nrun = './test.sh'\n"
		task = "tasks:\n  test:\n    cmd: ./test.sh\n"
	)
	for _, c := range []struct{ file, text, want string }{
		{"mise.toml", mise, "mise run test"},
		{"mise.toml", mise + "sources = ['a']", "mise run --force test"},
		{"mise.toml", mise + "depends = 'unit'\n[tasks.unit]\nrun = 'x'\nsources = ['a']", "mise run --force test"},
		{"mise.toml", mise + "depends = 'install'\n[tasks.install]\nrun = 'x'\nsources = ['a']", "mise run test"},
		{"Taskfile.yml", task, "task test"},
		{"Taskfile.yml", task + "    status: [test -f done]", "task --force test"},
		{"Taskfile.yml", task + "    deps: ['included:unit']", "task --force test"},
		{"Taskfile.yml", task + "    deps: ['more:plain']\nincludes: {more: more.yml}", "task test"},
		{"Taskfile.yml", task + "    deps: ['more:cached']\nincludes: {more: more.yml}", "task --force test"},
	} {
		files := tree{c.file: c.text, "more.yml": "tasks:\n  plain: ./a.sh\n  cached: {cmd: ./a.sh, sources: [a]}"}
		check := files.checks(t)[0]
		if got := prepared("", check, files.fs()).Command; got != c.want {
			t.Errorf("%q runs as %q, want %q", c.text, got, c.want)
		}
		// The agent's own call is not forced, and a quiet wrapper does not say what it skipped.
		doubt := Doubt(builtin.All(), toolchains.Pass{Check: check, Files: files.fs(), ByAgent: true})
		if (doubt != "") != strings.Contains(c.want, "--force") {
			t.Errorf("%q: the doubt is %q", c.text, doubt)
		}
	}
}

func TestTheAgentsCallOfAWrapperIsItsCheck(t *testing.T) {
	checks := tree{
		"mise.toml": "[tasks.test]\nrun = './a.sh'", "Taskfile.yml": "tasks:\n  test: ./b.sh",
		"tox.ini": "[testenv]\ncommands = python runtests.py", "nx.json": "{}",
		"libs/cart/project.json": `{"name": "cart", "targets": {"test": {"command": "./c.sh"}}}`,
	}.checks(t)
	root := t.TempDir()
	for line, want := range map[string]string{
		"mise test": "mise:test", "mise r -q test": "mise:test", "mise run test -- -k one": "",
		"task -s test": "task:test", "task --dry test": "", "task test ONLY=one": "",
		"tox run -e py": "tox:test", "tox -e py --notest": "", "tox -e lint": "",
		"npx nx test cart": "libs/cart/nx:test", "npx nx test other": "", "npx nx test cart --graph": "",
	} {
		if got := strings.Join(ids(Recognise(builtin.All(), checks, root, root, line).Checks), " "); got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

func TestAPassThatAWrapperSkippedIsDoubted(t *testing.T) {
	for _, c := range []struct{ command, output, want string }{
		{"./all.sh", "[unit] sources up-to-date, skipping", "mise skipped `unit`"},
		{"./all.sh", `task: Task "unit" is up to date`, "task skipped `unit`"},
		{"./all.sh", `task: Task "install" is up to date`, ""},
		{"npx nx test cart", "> nx run cart:test  [local cache]", "Nx replayed it"},
		{"npx nx affected -t test", " NX   No tasks were run", "Nx found no task"},
		{"tox", "  py39: SKIP (0.01 seconds)", "tox skipped"},
		{"nox", "nox > Session tests skipped.", "nox skipped"},
		{"nox", "nox > Session tests was successful.", ""},
	} {
		check := protocol.Check{Kind: protocol.KindTest, Command: c.command, Cwd: "."}
		got := doubtOf("", check, tree{}.fs(), protocol.Outcome{Excerpt: c.output}, c.output)
		if !strings.HasPrefix(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", c.output, got, c.want)
		}
	}
}

func TestARecipeThatRunsASubsetGivesWayToTheWholeSuite(t *testing.T) {
	projects := map[string]tree{
		"a.go": {"go.mod": "module m", "cart/a_test.go": "", "tools/go.mod": "module tools"},
		"a.py": {"pytest.ini": "[pytest]\ntestpaths = tests", "tests/unit/test_a.py": "", "slow/test_b.py": ""},
		"a.js": {"package.json": `{"scripts": {"test": "jest"}}`},
		"a.rs": {"Cargo.toml": "[package]\nname = 'a'", "src/lib.rs": "#[test]"},
	}
	for _, c := range []struct{ changed, recipe, want string }{
		{"a.go", "go test -short ./cart/...", "go:test"},
		{"a.go", "go test -tags e2e ./cart/...", "go:test make:test"},
		{"a.go", "go test ./tools", "go:test make:test"},
		{"a.go", "go test ./cart && ./smoke.sh", "go:test make:test"},
		{"a.py", "pytest tests/unit", "python:pytest"},
		{"a.py", "pytest slow", "python:pytest make:test"},
		{"a.js", "jest unit", "npm:test"},
		{"a.js", "jest --config e2e.js", "npm:test make:test"},
		{"a.rs", "cargo test --lib cart", "cargo:test"},
	} {
		files := maps.Clone(projects[c.changed])
		files["Makefile"] = "test:\n\t" + c.recipe
		if got := chosen(Select(languages, files.checks(t), []string{c.changed}, []string{"test"})); got != c.want {
			t.Errorf("%s: got %q, want %q", c.recipe, got, c.want)
		}
	}
}

func TestHoweverWrappersCallEachOtherTheWholeSuiteRuns(t *testing.T) {
	line := rapid.SampledFrom([]string{
		"go test ./...", "go test ./cart", "go test ./... && ./smoke.sh", "./smoke.sh", "go test -tags e2e ./...",
		"make test", "just test", "mise run test", "task test",
	})
	rapid.Check(t, func(rt *rapid.T) {
		lines := rapid.SliceOfN(line, 4, 4).Draw(rt, "lines")
		checks := tree{
			"go.mod": "module m", "cart/a_test.go": "",
			"Makefile": "test:\n\t" + lines[0], "justfile": "test:\n  " + lines[1],
			"mise.toml": "tasks.test = '" + lines[2] + "'", "Taskfile.yml": "tasks:\n  test: " + lines[3],
		}.checks(t)
		bodies := map[string]string{
			"make test": lines[0], "just test": lines[1], "mise run test": lines[2], "task test": lines[3],
		}
		choices := Select(languages, checks, []string{"a.go"}, []string{"test"})
		if !slices.ContainsFunc(choices, func(c protocol.Choice) bool {
			command := c.Command
			for range len(bodies) {
				command = cmp.Or(bodies[command], command)
			}
			return c.Chosen && c.Kind == protocol.KindTest && strings.Contains(command, "./...")
		}) {
			rt.Fatalf("none of %q runs every package", chosen(choices))
		}
	})
}

func TestAMonorepoRunsEachSuiteOnce(t *testing.T) {
	const both = "packages/a/npm:test packages/b/npm:test"
	members := []string{"packages/a/x.js", "packages/b/x.js"}
	for _, c := range []struct{ script, everything string }{
		{"npm test --workspaces", "npm:test"},
		{"turbo run test", "npm:test"},
		{"pnpm -r --filter './packages/*' test", "npm:test"},
		{"pnpm -r --filter '!b' test", "npm:test packages/b/npm:test"},
		// Only the runner's settings know whether it collects the members' tests, so those still run.
		{"jest", "npm:test " + both},
	} {
		files := tree{
			"package.json":            `{"workspaces": ["packages/*"], "scripts": {"test": "` + c.script + `"}}`,
			"packages/a/package.json": `{"name": "a", "scripts": {"test": "jest"}}`,
			"packages/b/package.json": `{"name": "b", "scripts": {"test": "jest"}}`,
		}
		auto := []string{"test"}
		if got := chosen(Select(languages, files.checks(t), members, auto)); got != both {
			t.Errorf("%s, for the members' files: got %q", c.script, got)
		}
		if got := chosen(Select(languages, files.checks(t), append(members, "package.json"),
			auto)); got != c.everything {
			t.Errorf("%s, for every file: got %q, want %q", c.script, got, c.everything)
		}
		required := files.checks(t, protocol.Check{ID: "npm:test", Command: "npm test", Required: true})
		got := chosen(Select(languages, required, members, auto, "npm:test"))
		if !strings.HasPrefix(got, "npm:test") {
			got = "npm:test " + got
		}
		if got != c.everything {
			t.Errorf("%s, when the root's is required: got %q, want %q", c.script, got, c.everything)
		}
	}
}

func TestAnUnreadableManifestCostsOnlyItsOwnChecks(t *testing.T) {
	tooLarge := strings.Repeat(" ", 4<<20+1)
	broken := map[string]string{
		"go.mod": "module (", "package.json": "{", "deno.json": "{", "pyproject.toml": "= 1", "Cargo.toml": "[package",
		"pom.xml": "<project>", "a.csproj": "<Project>", "mise.toml": "[tasks", "Taskfile.yml": "tasks: [",
		"project.json": "{", "tox.toml": "= 1",
		// These have no syntax that discovery could refuse.
		"Makefile": tooLarge, "justfile": tooLarge, "tox.ini": tooLarge, "noxfile.py": tooLarge,
		"settings.gradle": tooLarge,
	}
	for name, text := range broken {
		file := "sub/" + name
		files := tree{"Makefile": "test:\n\t./all.sh", "other/go.mod": "module m", "sub/nx.json": "{}", file: text}
		found, err := discover.Find(builtin.All().Ecosystems(), files.fs(), files.fs())
		if err != nil || len(found.Warnings) != 1 {
			t.Errorf("%s: warnings %q, error %v", name, found.Warnings, err)
			continue
		}
		cause, named := strings.CutPrefix(found.Warnings[0], file+" cannot be read (")
		if cause, cured := strings.CutSuffix(cause, "): fix it to get its checks"); !named || !cured || cause == "" {
			t.Errorf("%s: %s", name, found.Warnings[0])
		}
		byID(t, found.Checks, "other/go:test")
		outer := byID(t, found.Checks, "make:test")
		if languages.Declares(outer, file) || !languages.Declares(outer, "all.sh") {
			t.Errorf("%s: make:test must prove its own files by folder, and not that one: %+v", name, outer.Scope)
		}
	}
}
