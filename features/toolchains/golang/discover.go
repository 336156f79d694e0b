package golang

import (
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"golang.org/x/mod/modfile"

	"proofmark/features/toolchains/discover"
	"proofmark/protocol"
)

func golang() discover.Ecosystem {
	return discover.Ecosystem{
		Name: "go", Manifests: []string{"go.mod"}, Sources: "*.go", Languages: []string{"go", "assembly", "c"},
		Find: findGo, Traits: goTraits, RunsPart: runsPart,
		Folders: protocol.Folders{BuildFiles: []string{"go.mod", "go.work"}},
	}
}

func findGo(t *discover.Tree, dirs []string) []discover.Project {
	modules, dirOf := map[string]*modfile.File{}, map[string]string{}
	for _, dir := range dirs {
		t.Parse(dir, "go.mod", func(data []byte) error {
			// Only the strict parser reads replace directives, and only the lax one accepts
			// directives from a newer Go.
			module, err := modfile.Parse("go.mod", data, nil)
			if err != nil {
				module, err = modfile.ParseLax("go.mod", data, nil)
			}
			if err == nil && module.Module != nil {
				modules[dir], dirOf[module.Module.Mod.Path] = module, dir
			}
			return err
		})
	}
	small := sync.OnceValue(func() bool { return len(t.Glob(".", "*.go", maxGoFilesRead+1)) <= maxGoFilesRead })
	projects := make([]discover.Project, len(dirs))
	for i, dir := range dirs {
		projects[i].Dir = dir
		module := modules[dir]
		if module == nil {
			continue
		}
		work, used := goWorkspace(t, dir)
		projects[i].Checks = goChecks(dir, work)
		projects[i].Checks[0].NoTests = len(t.Glob(dir, "*_test.go", 1)) == 0
		for _, replace := range module.Replace {
			if target, ok := discover.Resolve(dir, replace.New.Path); ok && modfile.IsDirectoryPath(replace.New.Path) {
				projects[i].Uses = append(projects[i].Uses, target)
			}
		}
		for _, require := range module.Require {
			if target := dirOf[require.Mod.Path]; used[target] {
				projects[i].Uses = append(projects[i].Uses, target)
			}
		}
		if len(used) > 1 && small() {
			projects[i].Uses = append(projects[i].Uses, importedModules(t, dir, dirs, dirOf, used)...)
		}
	}
	return projects
}

// maxGoFilesRead is the most Go files that a workspace may have for their imports to be read.
const maxGoFilesRead = 500

// importedModules finds the modules of a go.work that the one in dir imports,
// which it may do without requiring them.
func importedModules(
	t *discover.Tree, dir string, dirs []string, dirOf map[string]string, used map[string]bool,
) []string {
	var imported []string
	for _, file := range t.Glob(dir, "*.go", -1) {
		if slices.ContainsFunc(dirs, func(other string) bool {
			return other != dir && discover.Within(dir, other) && discover.Within(other, file)
		}) {
			continue
		}
		text := t.Text(".", file)
		for module, target := range dirOf {
			if used[target] && discover.ContainsAny(text, `"`+module+`"`, `"`+module+"/") {
				imported = append(imported, target)
			}
		}
	}
	return imported
}

// goWorkspace returns the files of the go.work that uses the module in dir,
// and the folders of all its modules.
func goWorkspace(t *discover.Tree, dir string) (files []string, used map[string]bool) {
	for _, above := range discover.Ancestors(dir) {
		if !t.Has(above, "go.work") {
			continue
		}
		used = map[string]bool{}
		t.Parse(above, "go.work", func(data []byte) error {
			work, err := modfile.ParseWork("go.work", data, nil)
			if err != nil {
				return err
			}
			for _, use := range work.Use {
				used[path.Join(above, use.Path)] = true
			}
			return nil
		})
		if used[dir] {
			return []string{path.Join(above, "go.work"), path.Join(above, "go.work.sum")}, used
		}
		break
	}
	return nil, nil
}

func goChecks(dir string, work []string) []protocol.Check {
	check := func(verb string, kind protocol.Kind, flags string) protocol.Check {
		c := discover.NewCheck(dir, "go:"+verb, kind, []string{"go", "assembly", "c"}, "go", verb, "./...")
		c.Argv = strings.Fields("go " + verb + " " + flags + " ./...")
		if work != nil {
			c.Scope.Dirs = append([]string{dir}, work...)
		}
		return c
	}
	return []protocol.Check{
		// Without -v, a package whose tests all skip looks like one that passed.
		check("test", protocol.KindTest, "-v"),
		// A module of one program would otherwise leave its binary behind.
		check("build", protocol.KindBuild, "-o "+os.DevNull),
		check("vet", protocol.KindLint, ""),
	}
}

// rewrites reports whether a command formats or fixes source in place, also behind `go run` or `go tool`.
func rewrites(words []string) bool {
	if len(words) > 2 && words[0] == "go" && discover.HasAny(words[1:2], "run", "tool") {
		program, _, _ := strings.Cut(words[2], "@")
		words = append([]string{path.Base(program)}, words[3:]...)
	}
	switch args := words[1:]; words[0] {
	case "go", "golangci-lint":
		return len(args) > 0 && discover.HasAny(args[:1], "fmt", "fix") &&
			!discover.HasAny(args, "-n", "-d", "-diff", "--diff")
	case "gofmt", "goimports", "gofumpt", "golines":
		return discover.HasAny(args, "-w")
	}
	return false
}

func goTraits(words []string) discover.Trait {
	program, args := words[:1], words[1:]
	linter := discover.HasAny(program, "golangci-lint", "staticcheck", "gofmt")
	return discover.Lints.If(linter || discover.HasAny(program, "go") && discover.HasAny(args, "vet", "fmt")) |
		discover.Prepares.If(discover.HasAny(program, "go") && fetches(args)) |
		discover.Rewrites.If(rewrites(words)) |
		discover.Exercises.If(linter ||
			discover.HasAny(program, "go", "gotestsum") && !discover.HasAny(args, "run", "generate", "tool"))
}

// fetches reports whether the go command is only to download what the module already requires.
func fetches(args []string) bool {
	harmless := func(arg string) bool { return discover.HasAny([]string{arg}, "-v", "-t", "-d", "-x") }
	words := strings.Join(slices.DeleteFunc(slices.Clone(args), harmless), " ")
	return slices.Contains([]string{"mod download", "mod verify", "get ./...", "get .", "get"}, words)
}

// runsPart recognises a `go test` of some of the module's packages. A pattern skips
// hidden folders, testdata and other modules, so a package there is no part of ./... .
func runsPart(t *discover.Tree, check protocol.Check, words []string) bool {
	if len(words) < 2 || words[0] != "go" || words[1] != "test" {
		return false
	}
	packages, ok := discover.Operands(words[2:],
		"-v -short -failfast -cover", "-run -skip -count -timeout -p -parallel -coverprofile")
	return ok && !slices.ContainsFunc(packages, func(name string) bool {
		dir, inside := discover.Resolve(check.Cwd, strings.TrimSuffix(name, "/..."))
		return !inside || name != "." && !strings.HasPrefix(name, "./") ||
			discover.ContainsAny(name, "/_", "/testdata") ||
			strings.Contains(strings.TrimSuffix(name, "/..."), "/.") || dir != check.Cwd && t.Has(dir, "go.mod")
	})
}
