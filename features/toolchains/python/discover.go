package python

import (
	"path"
	"runtime"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"proofmark/features/toolchains/discover"
	"proofmark/protocol"
)

func python() discover.Ecosystem {
	return discover.Ecosystem{
		Name: "python", Sources: "*.py",
		Find: findPython, Traits: pythonTraits, RunsPart: runsPart, Languages: []string{"python"},
		Launcher: launcher,
		Manifests: []string{
			"pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml",
			"tox.ini", "requirements.txt", "Pipfile",
		},
		Folders: protocol.Folders{
			BuildFiles: []string{
				"pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "tox.ini", "pytest.ini",
			},
			Installed: []protocol.InstalledFolder{{Marker: "pyvenv.cfg"}},
			Libraries: []string{"site-packages"}, Generated: []string{"venv", "__pycache__"},
		},
	}
}

const pythonTests = "{test_*,*_test,tests}.py"

type pythonProject struct {
	dir string
	// tool is the [tool] table of pyproject.toml. settings is the joined text of the files that list
	// dependencies or configure tools.
	tool     map[string]any
	name     string
	settings string
}

func findPython(t *discover.Tree, dirs []string) []discover.Project {
	// A tests folder with its own requirements.txt is part of the project around it.
	dirs = slices.DeleteFunc(slices.Clone(dirs), func(dir string) bool {
		return discover.HasAny([]string{path.Base(dir)}, "test", "tests", "docs", "requirements") &&
			t.First(dir, "pyproject.toml", "setup.py", "pytest.ini") == ""
	})
	// Tests at the top make a project even without a manifest.
	if !slices.Contains(dirs, ".") && slices.ContainsFunc(t.Glob(".", pythonTests, -1), func(file string) bool {
		atTop := path.Dir(file) == "." || discover.Within("tests", file) || discover.Within("test", file)
		return atTop && !slices.ContainsFunc(dirs, func(dir string) bool { return discover.Within(dir, file) })
	}) {
		dirs = slices.Insert(dirs, 0, ".")
	}
	projects, read, dirOf := make([]discover.Project, len(dirs)), map[string]*pythonProject{}, map[string]string{}
	for i, dir := range dirs {
		projects[i].Dir = dir
		if p := readPython(t, dir); p != nil {
			read[dir], dirOf[p.name], projects[i].Checks = p, dir, p.checks(t, dirs)
		}
	}
	for i, dir := range dirs {
		if p := read[dir]; p != nil {
			projects[i].Uses = p.uses(dirs, dirOf)
		}
	}
	return projects
}

func readPython(t *discover.Tree, dir string) *pythonProject {
	var file struct {
		Project struct{ Name string }
		Tool    map[string]any
	}
	decode := func(data []byte) error { return toml.Unmarshal(data, &file) }
	if t.Has(dir, "pyproject.toml") && !t.Parse(dir, "pyproject.toml", decode) {
		return nil
	}
	p := &pythonProject{dir: dir, tool: file.Tool, name: packageName(file.Project.Name)}
	for _, name := range []string{"pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "Pipfile", "requirements.txt",
		"requirements-dev.txt", "requirements-test.txt", "dev-requirements.txt", "test-requirements.txt"} {
		p.settings += t.Text(dir, name) + "\n"
	}
	return p
}

// packageName normalises a package's name, so that Shop_Cart and shop-cart compare equal.
func packageName(name string) string {
	return strings.NewReplacer("_", "-", ".", "-").Replace(strings.ToLower(name))
}

// uses finds the sub-projects that the settings name, by path or as a requirement.
func (p *pythonProject) uses(dirs []string, dirOf map[string]string) []string {
	var used []string
	separates := func(r rune) bool { return strings.ContainsRune(" \t\n\"',=<>~![]{};:@", r) }
	for _, word := range strings.FieldsFunc(p.settings, separates) {
		if dir, ok := discover.Resolve(p.dir, word); ok && strings.Contains(word, "/") && slices.Contains(dirs, dir) {
			used = append(used, dir)
		} else if dir, ok := dirOf[packageName(word)]; ok {
			used = append(used, dir)
		}
	}
	return used
}

func (p *pythonProject) checks(t *discover.Tree, dirs []string) []protocol.Check {
	launch, module, shared := p.launcher(t)
	var checks []protocol.Check
	add := func(tool string, kind protocol.Kind, args ...string) {
		start := launch
		if tool == "unittest" {
			start = module
		}
		words := slices.Concat(start, []string{tool}, args)
		check := discover.NewCheck(p.dir, "python:"+tool, kind, []string{"python"}, words...)
		if len(shared) > 0 {
			check.Scope.Dirs = append([]string{p.dir}, shared...)
		}
		checks = append(checks, check)
	}
	configured := func(tool string, files ...string) bool {
		return p.tool[tool] != nil || strings.Contains(p.settings, "\n["+tool+"]") ||
			strings.HasPrefix(p.settings, "["+tool+"]") || t.First(p.dir, files...) != ""
	}
	tests := slices.DeleteFunc(t.Glob(p.dir, pythonTests, -1), func(file string) bool {
		return slices.ContainsFunc(dirs, func(dir string) bool {
			return dir != p.dir && discover.Within(p.dir, dir) && discover.Within(dir, file)
		})
	})
	pytest := configured("pytest", "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml",
		"conftest.py", "tests/conftest.py") || strings.Contains(p.settings, "[tool:pytest]")
	switch {
	case pytest || len(tests) > 0 && strings.Contains(p.settings, "pytest"):
		add("pytest", protocol.KindTest)
		checks[0].NoTests = len(tests) == 0 && !strings.Contains(p.settings+t.Text(p.dir, "pytest.ini"), "python_files")
	case len(tests) > 0 && t.Has(p.dir, "manage.py"):
		words := slices.Concat(module[:len(module)-1], []string{"manage.py", "test"})
		check := discover.NewCheck(p.dir, "python:django", protocol.KindTest, []string{"python"}, words...)
		checks = append(checks, check)
	case len(tests) > 0 && allUnittest(t, tests):
		add("unittest", protocol.KindTest, p.unittestArgs(t, tests[0])...)
	case len(tests) > 0:
		add("pytest", protocol.KindTest)
	}
	if len(checks) > 0 && strings.HasSuffix(checks[0].ID, ":pytest") {
		checks[0].Equivalents = p.wholeSuite(t, tests)
	}
	if configured("mypy", "mypy.ini", ".mypy.ini") {
		if table, _ := p.tool["mypy"].(map[string]any); table["files"] != nil || table["packages"] != nil {
			add("mypy", protocol.KindTypecheck)
		} else {
			add("mypy", protocol.KindTypecheck, ".")
		}
	}
	if configured("pyright", "pyrightconfig.json") {
		add("pyright", protocol.KindTypecheck)
	}
	if configured("ruff", "ruff.toml", ".ruff.toml") {
		add("ruff", protocol.KindLint, "check", ".")
	}
	if configured("flake8", ".flake8") {
		add("flake8", protocol.KindLint)
	}
	return checks
}

// wholeSuite lists the pytest lines that name a folder and still run every test.
func (p *pythonProject) wholeSuite(t *discover.Tree, tests []string) []string {
	for _, folder := range []string{"tests", "test"} {
		outside := func(file string) bool { return !discover.Within(path.Join(p.dir, folder), file) }
		if len(tests) > 0 && !slices.ContainsFunc(tests, outside) &&
			!discover.ContainsAny(p.settings+t.Text(p.dir, "pytest.ini"), "doctest", "python_files") {
			return []string{"pytest " + folder, "pytest " + folder + "/"}
		}
	}
	return nil
}

// runsPart reports whether a pytest command runs only tests that the check's bare `pytest` runs too. It
// reports false if the settings may exclude some of them from the bare command.
func runsPart(t *discover.Tree, check protocol.Check, words []string) bool {
	if words[0] != "pytest" || !strings.HasSuffix(check.ID, ":pytest") {
		return false
	}
	var settings string
	names := []string{
		"pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml",
		"pyproject.toml", "tox.ini", "setup.cfg", "conftest.py",
	}
	for _, name := range names {
		settings += t.Text(check.Cwd, name)
	}
	collected := []string{"."}
	if _, rest, found := strings.Cut(settings, "testpaths"); found {
		line, _, _ := strings.Cut(rest, "\n")
		collected = strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(` =[],"'`, r) })
	}
	paths, ok := discover.Operands(words[1:], pytestPlain, pytestValued+" -k")
	if !ok || discover.ContainsAny(settings, "norecursedirs", "--ignore", "collect_ignore") {
		return false
	}
	return !slices.ContainsFunc(paths, func(given string) bool {
		given = path.Clean(given)
		// pytest runs a file given on the command line even if it would not collect it by its name.
		named := path.Ext(given) != "" && !strings.HasPrefix(path.Base(given), "test_")
		return named || strings.HasPrefix(given, ".") || !t.Has(check.Cwd, given) ||
			!slices.ContainsFunc(collected, func(dir string) bool { return discover.Within(path.Clean(dir), given) })
	})
}

// allUnittest reports whether the first tests need nothing but the standard library's runner.
func allUnittest(t *discover.Tree, tests []string) bool {
	return !slices.ContainsFunc(tests[:min(len(tests), 20)], func(file string) bool {
		text := t.Text(".", file)
		return !strings.Contains(text, "TestCase") || discover.ContainsAny(text, "pytest", "\ndef test_")
	})
}

// unittestArgs returns the arguments that unittest needs to find a test file. By default it enters no folder
// that lacks an __init__.py, and matches only test*.py.
func (p *pythonProject) unittestArgs(t *discover.Tree, test string) []string {
	var args []string
	folder, _, nested := strings.Cut(strings.TrimPrefix(test, p.dir+"/"), "/")
	if nested && !t.Has(p.dir, folder+"/__init__.py") {
		args = []string{"-s", folder}
	}
	if strings.HasSuffix(test, "_test.py") {
		args = append(args, "-p", "*_test.py")
	}
	if args == nil {
		return nil
	}
	return append([]string{"discover"}, args...)
}

// launcher returns the words that start a tool and those that start a module of
// the standard library, from the nearest lock file or environment. shared lists
// the lock file if it lies above the project.
func (p *pythonProject) launcher(t *discover.Tree) (tool, module, shared []string) {
	system, inside := "python3", "bin/python"
	if runtime.GOOS == "windows" {
		system, inside = "python", "Scripts/python.exe"
	}
	managers := [][2]string{
		{"uv.lock", "uv"}, {"poetry.lock", "poetry"}, {"pdm.lock", "pdm"}, {"Pipfile.lock", "pipenv"},
	}
	for up, above := range discover.Ancestors(p.dir) {
		for _, manager := range managers {
			usesPoetry := up == 0 && manager[1] == "poetry" && p.tool["poetry"] != nil
			if t.Has(above, manager[0]) || usesPoetry && !t.OnDisk(above, ".venv") {
				if up > 0 {
					shared = t.Present(above, manager[0], "pyproject.toml")
				}
				return []string{manager[1], "run"}, []string{manager[1], "run", "python", "-m"}, shared
			}
		}
		for _, env := range []string{".venv", "venv"} {
			if t.OnDisk(above, env+"/pyvenv.cfg") {
				module = []string{strings.Repeat("../", up) + env + "/" + inside, "-m"}
				return module, module, nil
			}
		}
	}
	return []string{system, "-m"}, []string{system, "-m"}, nil
}

func pythonTraits(words []string) discover.Trait {
	program := words[:1]
	formats := discover.HasAny(program, "black", "isort") || words[0] == "ruff" && discover.HasAny(words, "format")
	rewrites := formats && !discover.HasAny(words, "--check", "--check-only", "-c", "--diff", "--version") ||
		discover.HasAny(program, "autopep8", "autoflake", "yapf") && discover.HasAny(words, "-i", "--in-place")
	return discover.Lints.If(discover.HasAny(program, "ruff", "flake8", "pylint", "black")) |
		discover.Rewrites.If(rewrites) |
		discover.ChecksTypes.If(discover.HasAny(program, "mypy", "pyright")) |
		discover.Exercises.If(
			discover.HasAny(program, "pytest", "unittest", "mypy", "pyright", "ruff", "flake8", "black"))
}
