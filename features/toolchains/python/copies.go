package python

import (
	"bytes"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"proofmark/features/toolchains"
	"proofmark/features/toolchains/discover"
	"proofmark/features/toolchains/shell"
	"proofmark/protocol"
)

// importPath returns a file's path from its outermost package on, as shop/cart.py for src/shop/cart.py. The
// path of an installed copy ends in the same way.
func importPath(files fs.FS, file string) string {
	name := path.Base(file)
	for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
		if discover.Exists(files, dir+"/__init__.py") {
			name = path.Base(dir) + strings.TrimPrefix(file, dir)
		} else if name != path.Base(file) {
			break
		}
	}
	return name
}

// names maps the paths that Python reported to files of the snapshot. It also recognises a file outside the
// snapshot, as in site-packages, that is a copy of a changed one.
type names struct {
	x     *toolchains.Execution
	known map[string]string
	// changed lists the changed files by their import paths.
	changed map[string][]string
}

func newNames(x *toolchains.Execution) *names {
	return &names{x: x, known: map[string]string{}}
}

// own returns the snapshot's name for a file, or "" if it is not in the snapshot.
func (n *names) own(file string) string {
	name, known := n.known[file]
	if !known {
		if rel, inside := n.x.Rel(file); inside && discover.Exists(n.x.Files, rel) {
			name = rel
		}
		n.known[file] = name
	}
	return name
}

// original returns the changed file that has the same import path as a file outside the snapshot, or "".
// same says that their contents are equal.
func (n *names) original(file string) (original string, same bool) {
	if n.changed == nil {
		n.changed = map[string][]string{}
		for _, name := range n.x.Changed {
			key := importPath(n.x.Files, name)
			n.changed[key] = append(n.changed[key], name)
		}
	}
	if n.own(file) != "" || !filepath.IsAbs(file) {
		return "", false
	}
	top := filepath.VolumeName(file) + string(filepath.Separator)
	key := importPath(os.DirFS(top), filepath.ToSlash(strings.TrimPrefix(filepath.Clean(file), top)))
	for _, name := range n.changed[key] {
		// Files outside a package often share a name by chance. Match only a module that could have been
		// installed: one in the check's folder or in src.
		dir := path.Dir(name)
		if !strings.Contains(key, "/") && (path.Ext(key) != ".py" || dir != n.x.Check.Cwd && path.Base(dir) != "src") {
			continue
		}
		ours, err := fs.ReadFile(n.x.Files, name)
		if theirs, readErr := os.ReadFile(file); err == nil && readErr == nil {
			if original = name; bytes.Equal(ours, theirs) {
				return name, true
			}
		}
	}
	return original, false
}

// source returns the snapshot's name for a file, or for the changed file of which it is an exact copy.
func (n *names) source(file string) string {
	if original, same := n.original(file); same {
		return original
	}
	return n.own(file)
}

// findCopies looks for copies of changed files among those that the run used, as after `pip install .`. An
// exact copy counts as the changed file. One that differs is added to record.Copies.
func (n *names) findCopies(record *toolchains.Record) {
	for _, files := range []*[]string{&record.Loaded, &record.Opened} {
		reached := map[string]bool{}
		for _, file := range *files {
			reached[n.source(file)] = true
		}
		for _, file := range *files {
			original, same := n.original(file)
			if same {
				*files = append(*files, original)
			} else if original != "" && !reached[original] && (files == &record.Loaded || path.Ext(original) != ".py") {
				reached[original] = true
				if rel, inside := n.x.Rel(file); inside {
					file = rel
				}
				stale := protocol.Copy{Path: original, Loaded: file, Fix: n.reinstall(original)}
				record.Copies = append(record.Copies, stale)
			}
		}
	}
}

// reinstall tells the user which command makes the check import a file from the workspace, instead of a
// copy.
func (n *names) reinstall(file string) string {
	check, project := n.x.Check, "."
	for _, dir := range discover.Ancestors(path.Dir(file)) {
		if discover.Exists(n.x.Files, path.Join(dir, "pyproject.toml")) ||
			discover.Exists(n.x.Files, path.Join(dir, "setup.py")) {
			project = fromFolder(check.Cwd, dir)
			break
		}
	}
	line := "python -m pip install -e " + shell.Join(project)
	switch program, _, _ := strings.Cut(check.Command, " "); {
	case program == "uv":
		line = "uv sync --reinstall"
	case program == "poetry" || program == "pdm":
		line = program + " install"
	case program == "pipenv":
		line = "pipenv run " + line
	case strings.HasPrefix(path.Base(program), "python"):
		line = program + strings.TrimPrefix(line, "python")
	}
	return "run `" + line + "`" + toolchains.In(check.Cwd)
}

// fromFolder returns the path of file relative to dir.
func fromFolder(dir, file string) string {
	rel, _ := filepath.Rel(dir, file) // Both are relative to the workspace, so it cannot fail.
	return filepath.ToSlash(rel)
}
