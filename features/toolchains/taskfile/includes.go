package taskfile

import (
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"proofmark/features/toolchains/discover"
)

// maxFiles is how many Taskfiles are read for one folder, and maxPrefixes how many names one of them may have.
const (
	maxFiles    = 100
	maxPrefixes = 16
)

// taskfile is one file of tasks, and how it was included.
type taskfile struct {
	Vars, Env, Tasks, Includes map[string]any
	Dotenv                     any

	// path starts at the workspace.
	path string
	// dir is the file's folder, and workDir is where its tasks run. Both start at the first Taskfile's folder.
	dir, workDir string
	// prefixes go before the names of its tasks: its namespace, as in "go:", and then its aliases.
	prefixes []string
	// includers are the files that led to it, the nearest last.
	includers []taskfile
	// variables are its own plain ones, and those that it inherits.
	variables map[string]string
	// internal says that only other tasks may call its tasks. excludes names those that are left out.
	internal bool
	excludes []string
}

// readAll returns a folder's Taskfile and then those that it includes, directly or not. It leaves out a
// file that is remote, outside the workspace or named by a computed path. A call of such a file's
// task stays a plain line.
func readAll(t *discover.Tree, dir string) (files []taskfile) {
	name := t.First(dir, manifests()...)
	if name == "" {
		return nil
	}
	queue := []taskfile{{
		path: path.Join(dir, name), dir: ".", workDir: ".", prefixes: []string{""}, variables: map[string]string{},
	}}
	for i := 0; i < min(len(queue), maxFiles); i++ {
		file := queue[i]
		if !t.Parse(".", file.path, func(data []byte) error { return decode(data, &file) }) {
			continue
		}
		maps.Copy(file.variables, variables(file.Vars))
		files = append(files, file)
		for _, namespace := range slices.Sorted(maps.Keys(file.Includes)) {
			if included, found := file.include(t, dir, namespace); found {
				queue = append(queue, included)
			}
		}
	}
	return files
}

// include finds the file that one entry of includes names, but does not read it. root is the first Taskfile's folder.
func (f taskfile) include(t *discover.Tree, root, namespace string) (included taskfile, found bool) {
	included.workDir = f.workDir
	entry, isTable := f.Includes[namespace].(map[string]any)
	if !isTable {
		entry = map[string]any{"taskfile": f.Includes[namespace]}
	} else {
		dir, _ := entry["dir"].(string)
		included.workDir = f.resolve(f.dir, dir)
	}
	written, _ := entry["taskfile"].(string)
	target := f.resolve(f.dir, written)
	if included.path, found = discover.Resolve(root, target); !found {
		return included, false
	}
	if !t.IsFile(".", included.path) {
		name := t.First(included.path, manifests()...)
		included.path, target, found = path.Join(included.path, name), path.Join(target, name), name != ""
	}
	included.dir, included.includers = path.Dir(target), append(slices.Clip(f.includers), f)
	if included.prefixes = f.prefixes; entry["flatten"] != true {
		included.prefixes = nil
		for _, name := range append([]string{namespace}, discover.Leaves(entry["aliases"])...) {
			for _, outer := range f.prefixes {
				included.prefixes = append(included.prefixes, outer+name+":")
			}
		}
		included.prefixes = included.prefixes[:min(len(included.prefixes), maxPrefixes)]
	}
	given, _ := entry["vars"].(map[string]any)
	included.variables = maps.Clone(f.variables)
	maps.Copy(included.variables, variables(given))
	included.internal, included.excludes = f.internal || entry["internal"] == true, discover.Leaves(entry["excludes"])
	isCycle := slices.ContainsFunc(included.includers, func(above taskfile) bool { return above.path == included.path })
	return included, found && !isCycle
}

// resolve turns a path that the file wrote, relative to from, into one that starts at the first Taskfile's folder.
func (f taskfile) resolve(from, written string) string {
	for variable, dir := range map[string]string{".ROOT_DIR": ".", ".USER_WORKING_DIR": ".", ".TASKFILE_DIR": f.dir} {
		for _, use := range []string{"{{" + variable + "}}", "{{ " + variable + " }}"} {
			if rest, found := strings.CutPrefix(written, use); found {
				return path.Join(dir, rest)
			}
		}
	}
	if path.IsAbs(written) {
		return written
	}
	return path.Join(from, written)
}

// fullName returns the name, as the first Taskfile knows it, of a task that this file calls. A name that
// starts with a colon is one of the file that includes this one.
func (f taskfile) fullName(called string) string {
	if name, found := strings.CutPrefix(called, ":"); found && len(f.includers) > 0 {
		return f.includers[len(f.includers)-1].prefixes[0] + name
	}
	return f.prefixes[0] + called
}

// decode puts the library's list of faults on one line.
func decode(data []byte, into any) error {
	if err := yaml.Unmarshal(data, into); err != nil {
		cause := strings.NewReplacer("yaml: ", "", "unmarshal errors:\n", "").Replace(err.Error())
		return errors.New(strings.TrimSpace(cause))
	}
	return nil
}
