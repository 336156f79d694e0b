package recipes

import (
	"slices"
	"strings"

	"proofmark/features/toolchains/discover"
)

func just() discover.Ecosystem {
	return discover.Ecosystem{Name: "just", Manifests: []string{"justfile", "Justfile", ".justfile"}, Find: findJust, Link: linkRepeats("just")}
}

func findJust(t *discover.Tree, dirs []string) []discover.Project {
	projects := make([]discover.Project, len(dirs))
	for i, dir := range dirs {
		book := readJustfile(t.Text(dir, t.First(dir, just().Manifests...)))
		projects[i] = discover.Project{Dir: dir, Checks: book.checks(t, dir, "just")}
	}
	return projects
}

func readJustfile(text string) recipes {
	book := recipes{rules: map[string]*recipe{}, variables: map[string]string{}}
	current := new(recipe)
	for line := range strings.SplitSeq(strings.ReplaceAll(text, "\\\n", " "), "\n") {
		if line == "" || line[0] == ' ' || line[0] == '\t' {
			current.add(line)
			continue
		}
		current = new(recipe)
		line, _, _ = strings.Cut(line, "#")
		head, rest, found := strings.Cut(line, ":")
		words := strings.Fields(strings.TrimPrefix(head, "@"))
		if !found || len(words) == 0 {
			continue
		}
		if value, assigns := strings.CutPrefix(rest, "="); assigns {
			if value = strings.Trim(value, ` "'`); words[0] == "alias" {
				book.rule(words[len(words)-1]).needs = []string{value}
			} else {
				book.variables[words[len(words)-1]] = value
			}
			continue
		}
		// A recipe that must be given an argument cannot be run as it is.
		if !slices.ContainsFunc(words[1:], func(parameter string) bool { return parameter[0] != '*' && !strings.Contains(parameter, "=") }) {
			for _, parameter := range words[1:] {
				name, value, _ := strings.Cut(strings.TrimLeft(parameter, "*+$"), "=")
				if _, taken := book.variables[name]; !taken {
					book.variables[name] = strings.Trim(value, `"'`)
				}
			}
			current = book.rule(words[0])
			current.needs = strings.Fields(strings.NewReplacer("(", " ", ")", " ", "&&", " ").Replace(rest))
		}
	}
	return book
}
