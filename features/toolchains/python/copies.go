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

// importPath is a file's path from the folder that holds its outermost package. Every installed copy's path ends so.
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

// names tells the workspace's own files from copies of its changed files.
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

// original returns the changed file that is imported under the same name as one from outside the snapshot.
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
		// Outside a package, a name says little: only a module that could have been installed is taken for a copy.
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

// findCopies lets an exact copy stand for a changed file, as after `pip install .`, and reports those that differ.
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

// reinstall is the step that makes a check import a file from the workspace.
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

// fromFolder is the path of one of the workspace's files from one of its folders.
func fromFolder(dir, file string) string {
	rel, _ := filepath.Rel(dir, file) // Both start at the workspace.
	return filepath.ToSlash(rel)
}
