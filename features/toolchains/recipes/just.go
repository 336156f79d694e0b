package recipes

import (
	"slices"
	"strings"

	"proofmark/features/toolchains/discover"
	"proofmark/features/toolchains/wrapper"
	"proofmark/protocol"
)

func just() discover.Ecosystem {
	return discover.Ecosystem{
		Name: "just", Manifests: []string{"justfile", "Justfile", ".justfile"}, Find: findJust,
		Link: wrapper.Link("just"), Scripts: discover.Recipe,
		Folders: protocol.Folders{BuildFiles: []string{"justfile", "Justfile"}},
	}
}

func findJust(t *discover.Tree, dirs []string) []discover.Project {
	projects := make([]discover.Project, len(dirs))
	for i, dir := range dirs {
		file := readJustfile(t.Text(dir, t.First(dir, just().Manifests...)))
		projects[i] = discover.Project{Dir: dir, Checks: file.Checks(t, dir)}
	}
	return projects
}

func readJustfile(text string) wrapper.File {
	file := wrapper.NewFile("just")
	current := new(wrapper.Task)
	for line := range strings.SplitSeq(strings.ReplaceAll(text, "\\\n", " "), "\n") {
		if line == "" || line[0] == ' ' || line[0] == '\t' {
			current.Add(line)
			continue
		}
		current = new(wrapper.Task)
		line, _, _ = strings.Cut(line, "#")
		head, rest, found := strings.Cut(line, ":")
		words := strings.Fields(strings.TrimPrefix(head, "@"))
		if !found || len(words) == 0 {
			continue
		}
		if value, assigns := strings.CutPrefix(rest, "="); assigns {
			if value = strings.Trim(value, ` "'`); words[0] == "alias" {
				file.Task(words[len(words)-1]).Needs = []string{value}
			} else {
				file.Variables[words[len(words)-1]] = value
			}
			continue
		}
		// A recipe that must be given an argument cannot be run as it is.
		if slices.ContainsFunc(words[1:], func(parameter string) bool {
			return parameter[0] != '*' && !strings.Contains(parameter, "=")
		}) {
			file.NeedInput[words[0]] = current
		} else {
			for _, parameter := range words[1:] {
				name, value, _ := strings.Cut(strings.TrimLeft(parameter, "*+$"), "=")
				if _, taken := file.Variables[name]; !taken {
					file.Variables[name] = strings.Trim(value, `"'`)
				}
			}
			current = file.Task(words[0])
		}
		current.Needs = strings.Fields(strings.NewReplacer("(", " ", ")", " ", "&&", " ").Replace(rest))
	}
	return file
}
