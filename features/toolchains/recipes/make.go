package recipes

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"proofmark/features/toolchains/discover"
	"proofmark/features/toolchains/wrapper"
)

func makefiles() discover.Ecosystem {
	return discover.Ecosystem{
		Name: "make", Manifests: []string{"GNUmakefile", "makefile", "Makefile"}, Find: findMake,
		Link: wrapper.Link("make"), Scripts: discover.Recipe,
	}
}

func findMake(t *discover.Tree, dirs []string) []discover.Project {
	projects := make([]discover.Project, len(dirs))
	for i, dir := range dirs {
		file := wrapper.NewFile("make")
		readMakefile(file, t, dir, t.First(dir, makefiles().Manifests...), nil)
		projects[i] = discover.Project{Dir: dir, Checks: file.Checks(t, dir)}
	}
	return projects
}

// MakeTarget reports whether the Makefile in dir declares a target phony, and
// whether the target has prerequisites.
func MakeTarget(files fs.FS, dir, target string) (phony, needs bool) {
	t, file := discover.Lookup(files), wrapper.NewFile("make")
	readMakefile(file, t, dir, t.First(dir, makefiles().Manifests...), nil)
	phonies := file.Expand(strings.Join(file.Task(".PHONY").Needs, " "))
	// A computed list may hold any name.
	phony = slices.Contains(strings.Fields(phonies), target) || strings.Contains(phonies, "$")
	return phony, len(file.Task(target).Needs) > 0
}

// readMakefile reads rules and variables, and takes both sides of a conditional.
func readMakefile(file wrapper.File, t *discover.Tree, dir, name string, including []string) {
	var current []*wrapper.Task
	for line := range strings.SplitSeq(strings.ReplaceAll(t.Text(dir, name), "\\\n", " "), "\n") {
		if strings.HasPrefix(line, "\t") {
			for _, rule := range current {
				rule.Add(line)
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
				if _, inside := discover.Resolve(dir, other); inside && !strings.Contains(other, "$") &&
					len(including) < 4 && !slices.Contains(including, other) {
					readMakefile(file, t, dir, path.Clean(other), append(including, name))
				}
			}
		case equals >= 0 && (colon < 0 || equals < colon || strings.Trim(line[colon:equals], ":") == ""):
			current = nil
			if names := strings.Fields(strings.TrimRight(line[:equals], ":?+! ")); len(names) > 0 {
				variable := names[len(names)-1]
				file.Variables[variable] = strings.TrimSpace(file.Variables[variable] + " " +
					strings.TrimSpace(line[equals+1:]))
			}
		case colon >= 0:
			current = nil
			needs, inline, _ := strings.Cut(strings.TrimLeft(line[colon:], ":"), ";")
			for _, target := range strings.Fields(line[:colon]) {
				rule := file.Task(target)
				rule.Needs = append(rule.Needs, strings.Fields(needs)...)
				rule.Add(inline)
				current = append(current, rule)
			}
		}
	}
}
