package recipes

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"proofmark/features/toolchains/discover"
)

func makefiles() discover.Ecosystem {
	return discover.Ecosystem{Name: "make", Manifests: []string{"GNUmakefile", "makefile", "Makefile"}, Find: findMake, Link: linkRepeats("make")}
}

func findMake(t *discover.Tree, dirs []string) []discover.Project {
	projects := make([]discover.Project, len(dirs))
	for i, dir := range dirs {
		book := recipes{rules: map[string]*recipe{}, variables: map[string]string{}}
		book.readMakefile(t, dir, t.First(dir, makefiles().Manifests...), nil)
		projects[i] = discover.Project{Dir: dir, Checks: book.checks(t, dir, "make")}
	}
	return projects
}

// MakeTarget reports whether the Makefile in dir declares a target phony, and
// whether the target has prerequisites.
func MakeTarget(files fs.FS, dir, target string) (phony, needs bool) {
	t, book := discover.Lookup(files), recipes{rules: map[string]*recipe{}, variables: map[string]string{}}
	book.readMakefile(t, dir, t.First(dir, makefiles().Manifests...), nil)
	phonies := book.expand(strings.Join(book.rule(".PHONY").needs, " "))
	// A computed list may hold any name.
	return slices.Contains(strings.Fields(phonies), target) || strings.Contains(phonies, "$"), len(book.rule(target).needs) > 0
}

// readMakefile reads rules and variables, and takes both sides of a conditional.
func (book recipes) readMakefile(t *discover.Tree, dir, name string, including []string) {
	var current []*recipe
	for line := range strings.SplitSeq(strings.ReplaceAll(t.Text(dir, name), "\\\n", " "), "\n") {
		if strings.HasPrefix(line, "\t") {
			for _, rule := range current {
				rule.add(line)
			}
			continue
		}
		line, _, _ = strings.Cut(line, "#")
		words := strings.Fields(line)
		colon, equals := strings.Index(line, ":"), strings.Index(line, "=")
		switch {
		case len(words) == 0 || discover.HasAny(words[:1], "ifeq", "ifneq", "ifdef", "ifndef", "else", "endif"):
		case discover.HasAny(words[:1], "include", "-include"):
			for _, other := range words[1:] {
				if _, inside := discover.Resolve(dir, other); inside && !strings.Contains(other, "$") && len(including) < 4 && !slices.Contains(including, other) {
					book.readMakefile(t, dir, path.Clean(other), append(including, name))
				}
			}
		case equals >= 0 && (colon < 0 || equals < colon || strings.Trim(line[colon:equals], ":") == ""):
			current = nil
			if names := strings.Fields(strings.TrimRight(line[:equals], ":?+! ")); len(names) > 0 {
				variable := names[len(names)-1]
				book.variables[variable] = strings.TrimSpace(book.variables[variable] + " " + strings.TrimSpace(line[equals+1:]))
			}
		case colon >= 0:
			current = nil
			needs, inline, _ := strings.Cut(strings.TrimLeft(line[colon:], ":"), ";")
			for _, target := range strings.Fields(line[:colon]) {
				rule := book.rule(target)
				rule.needs = append(rule.needs, strings.Fields(needs)...)
				rule.add(inline)
				current = append(current, rule)
			}
		}
	}
}
