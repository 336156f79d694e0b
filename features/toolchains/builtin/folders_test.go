package builtin_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"proofmark/features/toolchains/builtin"
	"proofmark/features/workspace"
)

// Stored evidence belongs to a workspace, so what marks one must not change by accident.
func TestWhichFilesMakeAnIgnoredFolderAWorkspace(t *testing.T) {
	const projects = `go.mod go.work package.json deno.json deno.jsonc pyproject.toml setup.py setup.cfg
		requirements.txt tox.ini pytest.ini Cargo.toml pom.xml build.gradle build.gradle.kts settings.gradle
		settings.gradle.kts CMakeLists.txt Makefile makefile GNUmakefile justfile Justfile mise.toml Taskfile.yml
		Gemfile composer.json mix.exs Package.swift pubspec.yaml a.sln a.slnx a.csproj a.fsproj`
	const others = `project.json noxfile.py Rakefile .rspec phpunit.xml README
		node_modules/package.json vendor/go.mod dist/package.json
		setup.py+pyvenv.cfg Makefile+CMakeCache.txt Cargo.toml+CACHEDIR.TAG`
	t.Setenv("PROOFMARK_HOME", t.TempDir())
	for list, isProject := range map[string]bool{projects: true, others: false} {
		for files := range strings.FieldsSeq(list) {
			root := t.TempDir()
			write(t, filepath.Join(root, ".git", "HEAD"), "ref: refs/heads/main\n")
			write(t, filepath.Join(root, ".gitignore"), "ignored\n")
			for file := range strings.SplitSeq(files, "+") {
				write(t, filepath.Join(root, "ignored", file), "")
			}
			ws, err := workspace.Find(filepath.Join(root, "ignored", filepath.Dir(files)), builtin.All().Folders())
			if err != nil || (ws.GitDir == "") != isProject {
				t.Errorf("%s: the workspace is %s (%v)", files, ws.Root, err)
			}
		}
	}
}

func write(t *testing.T, file, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}
