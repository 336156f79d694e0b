package checks

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"proofmark/protocol"
)

func TestDiscoveryIsRememberedUntilAManifestChanges(t *testing.T) {
	p := newProject(t, tree{"package.json": `{"scripts": {"test": "jest"}}`, "a.js": "1"})
	p.catalog(p.take())
	// A mark in the stored result shows whether it is the one that comes back.
	stored, _ := os.ReadFile(cacheFile(p.ws))
	if err := os.WriteFile(cacheFile(p.ws), []byte(strings.Replace(string(stored), `"label":"npm test"`,
		`"label":"kept"`, 1)), 0o600); err != nil {
		t.Fatal(err)
	}
	p.write(tree{"a.js": "2", "b.js": "new"})
	if got := p.catalog(p.take())[0].Label; got != "kept" {
		t.Errorf("a source edit led to a new discovery: %q", got)
	}
	p.write(tree{"yarn.lock": ""})
	if got := ids(p.catalog(p.take())); !slices.Equal(got, []string{"yarn:test"}) {
		t.Errorf("after a lock file appeared: %v", got)
	}
}

func TestAnOlderSnapshotDoesNotSpoilWhatIsRemembered(t *testing.T) {
	p := newProject(t, nil)
	var fingerprints []string
	use := func(runner string) {
		p.write(tree{"package.json": `{"scripts": {"test": "` + runner + `"}}`})
		fingerprints = append(fingerprints, p.take())
	}
	expect := func(i int, catalog, remembered string) {
		t.Helper()
		if got := p.catalog(fingerprints[i])[0].Script; got != catalog {
			t.Errorf("snapshot %d has %s, want %s", i, got, catalog)
		}
		if got := Remembered(p.ws, nil)[0].Script; got != remembered {
			t.Errorf("after snapshot %d, %s is remembered, want %s", i, got, remembered)
		}
	}
	use("jest")
	use("mocha")
	expect(1, "mocha", "mocha")
	expect(0, "jest", "mocha")
	expect(0, "jest", "mocha")
	use("ava")
	expect(2, "ava", "ava")
	expect(1, "mocha", "ava")
	use("jest")
	expect(3, "jest", "jest")
}

func TestAnEnvironmentThatAppearsOnDiskIsNoticed(t *testing.T) {
	p := newProject(t, tree{"pytest.ini": "", ".gitignore": ".venv\n"})
	fingerprint := p.take()
	p.catalog(fingerprint)
	p.write(tree{".venv/pyvenv.cfg": ""})
	if got := p.catalog(fingerprint)[0].Command; !strings.HasPrefix(got, ".venv/") ||
		Remembered(p.ws, nil)[0].Command != got {
		t.Errorf("command is %q", got)
	}
}

func TestADamagedMemoryIsReplaced(t *testing.T) {
	p := newProject(t, tree{"go.mod": "module m"})
	fingerprint := p.take()
	p.catalog(fingerprint)
	if err := os.Truncate(cacheFile(p.ws), 40); err != nil {
		t.Fatal(err)
	}
	if len(Remembered(p.ws, nil)) != 0 || len(p.catalog(fingerprint)) != 3 || len(Remembered(p.ws, nil)) != 3 {
		t.Error("the checks did not come back")
	}
}

func TestAConfiguredCheckTakesTheDiscoveredOnesPlace(t *testing.T) {
	files := tree{"api/go.mod": "module m"}
	checks := files.checks(t, protocol.Check{ID: "api/go:test", Command: "gotestsum"})
	got := checks[0]
	if len(checks) != 3 || got.Command != "gotestsum" || got.Argv != nil || got.Cwd != "api" ||
		got.Kind != protocol.KindTest || !slices.Contains(got.Scope.Languages, "go") {
		t.Errorf("got %+v", checks)
	}
}

func TestDefinitionFollowsWhatARunDoes(t *testing.T) {
	base := protocol.Check{Command: "x"}
	for _, other := range []protocol.Check{
		{Command: "y"}, {Command: "x", Argv: []string{"x"}}, {Command: "x", Env: map[string]string{"A": "1"}},
		{Command: "x", Cwd: "a"},
		{Command: "x", Kind: protocol.KindTest}, {Command: "x", Paths: []string{"a"}}, {Command: "x", Script: "s"},
	} {
		if definition(other) == definition(base) {
			t.Errorf("%+v has the same definition", other)
		}
	}
	if definition(protocol.Check{Command: "x", TimeoutMs: 1, Label: "l", Required: true,
		Paths: []string{}}) != definition(base) {
		t.Error("a timeout, label or requirement changed the definition")
	}
}

func TestAProjectsOwnScriptGetsNoArguments(t *testing.T) {
	files := tree{"package.json": `{"scripts": {"test": "turbo run test"}}`}
	if got := prepared("", files.checks(t)[0], files.fs()); got.Command != "npm test" || got.Argv != nil ||
		got.Env != nil {
		t.Errorf("got %+v", got)
	}
}

func TestADeletedSharedFileStillSelectsItsChecks(t *testing.T) {
	node := tree{
		"package.json": `{"workspaces": ["a"]}`, "a/package.json": `{"scripts": {"test": "jest"}}`,
		".npmrc": "", "yarn.lock": "", "other.json": "",
	}
	cargo := tree{
		"Cargo.toml": "[workspace]\nmembers = ['a']", "a/Cargo.toml": "[package]\nname = 'a'",
		"a/src/lib.rs": "#[test]", "rust-toolchain.toml": "", ".cargo/config.toml": "",
	}
	nx := tree{"nx.json": "{}", "tsconfig.base.json": "{}", "a/project.json": `{"targets": {"test": {"command": "a"}}}`}
	for _, c := range []struct {
		files         tree
		deleted, want string
	}{
		{node, ".npmrc", "a/yarn:test"}, {node, "yarn.lock", "a/npm:test"}, {node, "other.json", ""},
		{cargo, "rust-toolchain.toml", "cargo:test"}, {cargo, ".cargo/config.toml", "cargo:test"},
		{nx, "tsconfig.base.json", "a/nx:test"},
	} {
		left := maps.Clone(c.files)
		delete(left, c.deleted)
		checks := left.checks(t)
		CoverDeleted(checks, c.files.checks(t), []protocol.Change{{Path: c.deleted, Old: protocol.Entry{Blob: "old"}}})
		if got := chosen(Select(languages, checks, []string{c.deleted}, []string{"test"})); got != c.want {
			t.Errorf("%s: got %q, want %q", c.deleted, got, c.want)
		}
	}
}
