package python

import (
	_ "embed"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"proofmark/features/coverage/outline"
	"proofmark/features/toolchains"
	"proofmark/features/toolchains/discover"
	"proofmark/protocol"
)

//go:embed connections/sitecustomize.py
var connections string

func trials() toolchains.Trials {
	return toolchains.Trials{
		Locks:    []string{"requirements*.txt", "pylock*.toml"},
		Unbound:  []string{"NameError"},
		Classify: classify, Installs: installsPackages, Redirect: redirect,
		Watch: watchConnections, TakeOut: takeOut, RanEverything: ranEverything,
	}
}

// classify says how a folder that git ignores gets into a trial's scratch copy: linked, copied or left to
// be rebuilt.
func classify(dir string) toolchains.Ignored {
	switch name := filepath.Base(dir); {
	case toolchains.Has(dir, "pyvenv.cfg") || toolchains.Has(dir, "conda-meta"):
		return toolchains.Linked
	case name == "__pycache__" || name == ".tox" || name == ".nox":
		return toolchains.Rebuilt
	}
	return toolchains.Copied
}

func installsPackages(words []string) bool {
	return discover.HasAny(words[:1], "tox", "nox", "hatch") ||
		discover.HasAny(words[:1], "pip", "pip3", "uv", "poetry", "pdm", "pipenv") &&
			discover.HasAny(words, "install", "sync", "add")
}

// redirect makes a trial import from the scratch copy. An editable install points at the user's workspace,
// so the matching folders of the copy are put on PYTHONPATH, which comes first.
func redirect(to toolchains.Scratch, check protocol.Check) protocol.Check {
	variables := map[string]string{
		"PYTHONDONTWRITEBYTECODE": "1", "UV_NO_SYNC": "1", "POETRY_VIRTUALENVS_CREATE": "false",
	}
	for name, value := range variables {
		check = toolchains.WithEnv(check, name, value)
	}
	search := filepath.SplitList(toolchains.Getenv(check, "PYTHONPATH"))
	for _, site := range sitesOf(to.Original, check) {
		for _, folder := range editables(site) {
			resolved, _ := filepath.EvalSymlinks(folder) // One that is gone leads nowhere.
			if moved := to.Move(resolved); moved != resolved && !slices.Contains(search, moved) {
				search = append(search, moved)
			}
		}
	}
	if len(search) == 0 {
		return check
	}
	return toolchains.WithEnv(check, "PYTHONPATH", strings.Join(search, string(filepath.ListSeparator)))
}

// sitesOf lists the site-packages folders that a check may use. Missing one is safe: the trial is then seen
// to load the user's files, and is discarded.
func sitesOf(root string, check protocol.Check) (sites []string) {
	prefixes := []string{toolchains.Getenv(check, "VIRTUAL_ENV"), toolchains.Getenv(check, "CONDA_PREFIX")}
	for _, dir := range discover.Ancestors(check.Cwd) {
		entries, _ := os.ReadDir(filepath.Join(root, dir)) // A folder that is gone has no environment.
		for _, entry := range entries {
			if prefix := filepath.Join(root, dir, entry.Name()); classify(prefix) == toolchains.Linked {
				prefixes = append(prefixes, prefix)
			}
		}
	}
	first, _, _ := strings.Cut(check.Command, " ")
	for _, program := range []string{first, "python3", "python"} {
		if found, err := exec.LookPath(program); err == nil {
			prefixes = append(prefixes, filepath.Dir(filepath.Dir(found)))
		}
	}
	home, _ := os.UserHomeDir() // Without a home there are no packages in it.
	for _, prefix := range append(prefixes, filepath.Join(home, ".local")) {
		if prefix != "" {
			versions, _ := os.ReadDir(filepath.Join(prefix, "lib")) // Windows has no versions there.
			sites = append(sites, filepath.Join(prefix, "Lib", "site-packages"))
			for _, version := range versions {
				if strings.HasPrefix(version.Name(), "python") {
					sites = append(sites, filepath.Join(prefix, "lib", version.Name(), "site-packages"))
				}
			}
		}
	}
	return sites
}

// editables lists the folders from which the editable installs in a site-packages import.
func editables(site string) (folders []string) {
	files := slices.Concat(toolchains.FilesEndingIn(site, ".pth"), toolchains.FilesEndingIn(site, "_finder.py"))
	for _, file := range files {
		text, _ := os.ReadFile(file) // Python could not read it either.
		for line := range strings.Lines(string(text)) {
			if line = strings.TrimSpace(line); filepath.IsAbs(line) {
				folders = append(folders, line)
			} else if strings.HasPrefix(line, "MAPPING") {
				// The finder of setuptools maps each package's name to its folder.
				for quoted := range strings.SplitSeq(line, "'") {
					if filepath.IsAbs(quoted) {
						folders = append(folders, filepath.Dir(quoted))
					}
				}
			}
		}
	}
	return folders
}

func watchConnections(x *toolchains.Execution, _ string) error {
	dir, err := x.WriteObserver("python-connections", "sitecustomize.py", connections, nil)
	folders := append([]string{dir}, filepath.SplitList(x.Getenv("PYTHONPATH"))...)
	x.Setenv("PYTHONPATH", strings.Join(folders, string(filepath.ListSeparator)))
	return err
}

// takeOut returns the file with one function's change undone, or with that function returning at once if it
// is new.
func takeOut(edit toolchains.Edit, f protocol.Function) (toolchains.Without, bool) {
	body, found := outline.BodyOf(edit.Syntax, edit.After, f)
	if path.Ext(edit.Path) != ".py" || !found {
		return toolchains.Without{}, false
	}
	if text, ok := outline.Undo(edit.Syntax, edit.Before, edit.After, f); ok {
		return toolchains.Without{Text: text}, true
	}
	// The old statements stay behind the return, so that a generator is still one.
	at := body.Open
	for line := range strings.Lines(edit.After[body.Open:body.End]) {
		if code := strings.TrimLeft(line, " \t"); strings.TrimSpace(code) != "" && code[0] != '#' {
			exit := line[:len(line)-len(code)] + "return\n"
			if at == body.Open {
				exit = " return;"
			}
			return toolchains.Without{Text: edit.After[:at] + exit + edit.After[at:], Emptied: true}, true
		}
		at += len(line)
	}
	return toolchains.Without{}, false
}

// ranEverything reports whether a failed run went on to its last test. It looks for an option that stops at
// a failure, on the command line and in pytest's settings.
func ranEverything(run toolchains.Pass) bool {
	text := run.Check.Command + " " + run.Check.Script + " " + toolchains.Getenv(run.Check, "PYTEST_ADDOPTS")
	settingsFiles := []string{"pytest.ini", ".pytest.ini", "pytest.toml", "pyproject.toml", "tox.ini", "setup.cfg"}
	for _, dir := range discover.Ancestors(run.Check.Cwd) {
		for _, name := range settingsFiles {
			_, options, _ := strings.Cut(discover.Text(run.Files, path.Join(dir, name)), "addopts")
			options, _, _ = strings.Cut(options, "\n[")
			text += " " + options
		}
	}
	stops := func(word string) bool {
		shortFlags := strings.HasPrefix(word, "-") && !strings.HasPrefix(word, "--") && !strings.HasPrefix(word, "-r")
		return discover.ContainsAny(word, "--maxfail", "--exitfirst", "--failfast", "--stepwise", "--sw") ||
			word == "-f" || shortFlags && strings.Contains(word, "x")
	}
	given := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \t\r\n\"',[]=", r) })
	return run.EndsWith(func(words []string) bool {
		return slices.Contains([]string{"pytest", "unittest", "django"}, runnerOf(words))
	}) &&
		!slices.ContainsFunc(given, stops) &&
		!discover.ContainsAny(run.Outcome.Excerpt, "stopping after", "Interrupted")
}
