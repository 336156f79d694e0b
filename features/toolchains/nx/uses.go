package nx

import (
	"maps"
	"path"
	"slices"
	"strings"

	"proofmark/features/toolchains/discover"
)

// maxSearched is how many source files of a workspace are searched for imports. In a larger
// one, every project is taken to use every project that has an alias.
const maxSearched = 2000

type packageJSON struct {
	Name                          string
	Dependencies, DevDependencies map[string]any
	Scripts                       map[string]string
}

func readPackage(t *discover.Tree, dir string) (p packageJSON) {
	// The Node toolchain warns of a broken one.
	_ = discover.DecodeJSON([]byte(t.Text(dir, "package.json")), &p)
	return p
}

// uses maps each project's folder to those of the projects that it names or imports.
func (w *workspace) uses(t *discover.Tree) map[string][]string {
	uses, packages := map[string][]string{}, map[string]packageJSON{}
	for _, p := range w.projects {
		packages[p.dir] = readPackage(t, p.dir)
	}
	for _, p := range w.projects {
		own := packages[p.dir]
		for _, other := range w.projects {
			name := packages[other.dir].Name
			if own.Dependencies[name] != nil || own.DevDependencies[name] != nil ||
				slices.ContainsFunc(p.ImplicitDependencies, func(pattern string) bool {
					matches, _ := path.Match(pattern, other.Name) // A bad pattern names nothing.
					return matches || pattern == "*"
				}) {
				uses[p.dir] = append(uses[p.dir], other.dir)
			}
		}
	}
	w.addImports(t, uses)
	return uses
}

// addImports adds the projects that are imported by an alias of tsconfig.base.json, which no manifest records.
func (w *workspace) addImports(t *discover.Tree, uses map[string][]string) {
	var tsconfig struct {
		CompilerOptions struct{ Paths map[string][]string }
	}
	if !t.Has(w.dir, "tsconfig.base.json") || !decode(t, w.dir, "tsconfig.base.json", &tsconfig) {
		return
	}
	aliases := map[string]string{}
	for alias, targets := range tsconfig.CompilerOptions.Paths {
		for _, target := range targets {
			if owner := w.owner(path.Join(w.dir, target)); owner != "" {
				aliases[strings.TrimSuffix(alias, "*")] = owner
			}
		}
	}
	if len(aliases) == 0 {
		return
	}
	sources := t.Glob(w.dir, "*.{ts,tsx,mts,js,jsx,mjs,vue,svelte}", maxSearched+1)
	if len(sources) > maxSearched {
		for _, p := range w.projects {
			uses[p.dir] = slices.AppendSeq(uses[p.dir], maps.Values(aliases))
		}
		return
	}
	for _, file := range sources {
		owner, text := w.owner(file), t.Text(".", file)
		for alias, used := range aliases {
			if !slices.Contains(uses[owner], used) && discover.ContainsAny(text, `'`+alias, `"`+alias) {
				uses[owner] = append(uses[owner], used)
			}
		}
	}
}

// owner returns the folder of the deepest project that holds a file, or "".
func (w *workspace) owner(file string) (dir string) {
	for _, p := range w.projects { // Parents come first.
		if discover.Within(p.dir, file) {
			dir = p.dir
		}
	}
	return dir
}
