package node

import (
	"encoding/json"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"proofmark/drivers/sourcemap"
	"proofmark/features/judge"
	"proofmark/features/toolchains"
	"proofmark/features/toolchains/discover"
	"proofmark/protocol"
)

// traceCopies looks at the scripts that ran but are not in the snapshot. It finds those that
// were loaded in place of a changed file: build output, and other copies of the file's package.
func (r *recorder) traceCopies(started time.Time) {
	r.ran = slices.Compact(slices.Sorted(slices.Values(r.ran)))
	itself := map[string]bool{}
	var notInSnapshot []string
	for _, file := range r.ran {
		if name := r.name(file); name != "" && discover.Exists(r.x.Files, name) {
			itself[name] = true
		} else {
			notInSnapshot = append(notInSnapshot, file)
		}
	}
	changed := slices.DeleteFunc(slices.Clone(r.x.Changed), func(file string) bool {
		return itself[file] || !isScript(file) || !discover.Exists(r.x.Files, file)
	})
	if len(changed) == 0 {
		return
	}
	maps := sourcemap.NewWorkspace(r.x.Root)
	for _, script := range notInSnapshot {
		home, _ := r.x.Rel(packageOf(script))
		name := r.name(script)
		if name != "" && (home == "." || discover.Exists(r.x.Files, path.Join(home, "package.json"))) {
			r.traceProduct(script, changed, maps, started)
		} else {
			r.traceOtherCopy(script, changed)
		}
	}
	// A run that loaded the changed file itself may have loaded an old copy too, as a dependency of some tool.
	originalLoaded := func(other protocol.Copy) bool { return slices.Contains(r.Loaded, other.Path) }
	r.Copies = slices.DeleteFunc(r.Copies, originalLoaded)
}

// traceProduct counts the changed sources of a built script as loaded, if it was built from their current text.
func (r *recorder) traceProduct(script string, changed []string, maps *sourcemap.Workspace, started time.Time) {
	product := r.name(script)
	mapped, _ := maps.Load(sourcemap.Script{URL: script, Text: readFile(script)}) // A broken map is as good as none.
	for _, file := range changed {
		current := false
		if mapped != nil {
			i := slices.IndexFunc(mapped.Sources, func(source sourcemap.Source) bool { return source.Path == file })
			if i < 0 {
				continue
			}
			current = mapped.Sources[i].Current
		} else if !r.isBuiltFrom(product, file) {
			continue
		}
		made := modified(script)
		switch {
		case current || made.After(started) || r.buildPassed(file):
			r.creditSource(script, file)
		case mapped != nil || made.Before(modified(r.x.Abs(file))):
			fix := "build it again, or delete " + product
			r.Copies = append(r.Copies, protocol.Copy{Path: file, Loaded: product, Fix: fix})
		}
	}
}

// isBuiltFrom reports whether a built file with no source map lies where a compiler would put it:
// beside its source, or at the same path under another top folder of their package.
func (r *recorder) isBuiltFrom(product, source string) bool {
	home := nearest(r.x.Files, path.Dir(source), "package.json")
	if stem(product) != stem(source) || nearest(r.x.Files, path.Dir(product), "package.json") != home {
		return false
	}
	layoutFolders := []string{"", ".", "src", "source", "lib", "dist", "distribution", "build", "out", "cjs", "esm"}
	below := func(file string) []string {
		dir := strings.TrimPrefix(path.Dir(file)+"/", home+"/")
		return slices.DeleteFunc(strings.Split(dir, "/"), func(folder string) bool {
			return slices.Contains(layoutFolders, folder)
		})
	}
	return slices.Equal(below(product), below(source))
}

// buildPassed reports whether the check runs only after a build of the file's package has passed on the same files.
func (r *recorder) buildPassed(file string) bool {
	home := nearest(r.x.Files, path.Dir(file), "package.json")
	isHomeCheck := func(id string) bool { return id == discover.CheckID(home, path.Base(id)) }
	if slices.ContainsFunc(r.x.Check.After, isHomeCheck) {
		return true
	}
	// A compiler in the run itself does not rewrite output that is up to date.
	return !toolchains.Mentions(r.x.Check, "--noEmit") &&
		toolchains.Mentions(r.x.Check, "-b", "--build", "build", "--incremental") &&
		slices.ContainsFunc(r.compiled, func(source string) bool { return r.name(source) == file })
}

// traceOtherCopy finds the changed file of which a script is a copy.
// The copy may be in an install of its package or in another work tree.
func (r *recorder) traceOtherCopy(script string, changed []string) {
	theirs := packageOf(script)
	name := packageName(readFile(filepath.Join(theirs, "package.json")))
	inner := filepath.ToSlash(strings.TrimPrefix(script, theirs))
	for _, file := range changed {
		if stem(file) != stem(inner) {
			continue
		}
		home := nearest(r.x.Files, path.Dir(file), "package.json")
		tree, suffixed := strings.CutSuffix(filepath.ToSlash(script), "/"+file)
		otherTree := suffixed && !modified(filepath.Join(tree, ".git")).IsZero()
		installed := name != "" && name == packageName(discover.Text(r.x.Files, path.Join(home, "package.json"))) &&
			r.isBuiltFrom(path.Join(home, inner), file)
		switch {
		case !otherTree && !installed:
		case readFile(script) == discover.Text(r.x.Files, file):
			r.creditSource(script, file)
		default:
			where := filepath.ToSlash(script)
			if rel, inside := r.x.Rel(script); inside {
				where = rel
			}
			manager := findLock(r.x.Files, home).manager
			fix := "run `" + manager + " install`, so that node_modules links to this work tree"
			if otherTree && !judge.InFolder(where, "node_modules") && name == "" {
				fix = "point the tests at this work tree"
			}
			r.Copies = append(r.Copies, protocol.Copy{Path: file, Loaded: where, Fix: fix})
		}
	}
}

// creditSource credits a file with all that the run saw of the script that was loaded in its place.
func (r *recorder) creditSource(script, file string) {
	r.Loaded = append(r.Loaded, file)
	for _, list := range []*[]string{&r.Tested, &r.Idle} {
		if slices.Contains(*list, script) {
			*list = append(*list, file)
		}
	}
	for i, result := range r.Results {
		if result.Path == script && r.x.Languages.IsTest(file) {
			r.Results[i].Path = file
		}
	}
}

// packageOf returns the folder of the nearest named package, or of a work tree, that holds a script.
// If there is none, it returns the script's own folder.
func packageOf(script string) string {
	for dir := filepath.Dir(script); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		named := packageName(readFile(filepath.Join(dir, "package.json"))) != ""
		if named || !modified(filepath.Join(dir, ".git")).IsZero() {
			return dir
		}
	}
	return filepath.Dir(script)
}

func packageName(manifest string) string {
	var fields struct{ Name string }
	_ = json.Unmarshal([]byte(manifest), &fields) // A broken one names nothing.
	return fields.Name
}

// modified returns a file's time, or zero if it is not there.
func modified(file string) time.Time {
	if info, err := os.Stat(file); err == nil {
		return info.ModTime()
	}
	return time.Time{}
}
