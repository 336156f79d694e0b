package dotnet

import (
	"path"
	"slices"
	"strings"

	"proofmark/features/toolchains/discover"
	"proofmark/protocol"
)

func dotnet() discover.Ecosystem {
	return discover.Ecosystem{
		Name: "dotnet", Sources: "*.{cs,fs,vb}", Find: findDotnet, Traits: traits,
		Manifests: []string{"*.sln", "*.slnx", "*.csproj", "*.fsproj", "*.vbproj"},
		Folders:   protocol.Folders{BuildFiles: []string{"*.sln", "*.slnx", "*.csproj", "*.fsproj"}},
	}
}

func traits(words []string) discover.Trait {
	formats := len(words) > 1 && words[0] == "dotnet" && words[1] == "format"
	return discover.Rewrites.If(formats && !discover.HasAny(words, "--verify-no-changes", "--check"))
}

func findDotnet(t *discover.Tree, dirs []string) []discover.Project {
	projects := make([]discover.Project, len(dirs))
	targets, isTest, isProject := map[string][]string{}, map[string]bool{}, map[string]bool{}
	for i, dir := range dirs {
		projects[i].Dir = dir
		names := dotnetFiles(t, dir)
		for _, name := range names {
			solution := strings.Contains(path.Ext(name), "sln")
			checkXML := func(data []byte) error { return discover.DecodeXML(data, new(struct{})) }
			if !solution && !t.Parse(dir, name, checkXML) {
				continue
			}
			text := t.Text(dir, name)
			isProject[dir] = isProject[dir] || !solution
			isTest[dir] = isTest[dir] || !solution && discover.ContainsAny(text,
				"Microsoft.NET.Test.Sdk", "<IsTestProject>true", "MSTest", `"xunit`, `"NUnit`, `"TUnit`)
			if targets[dir] != nil {
				continue
			}
			// dotnet needs to be told which file only where there are several.
			if targets[dir] = []string{}; len(names) > 1 {
				targets[dir] = []string{name}
			}
			projects[i].Uses = dotnetReferences(dir, text)
		}
	}
	uses := discover.UsesOf(projects)
	for i, dir := range dirs {
		if targets[dir] == nil {
			continue
		}
		own := []string{dir}
		if !isProject[dir] {
			shared := append(dotnetFiles(t, dir),
				"Directory.Build.props", "Directory.Build.targets", "Directory.Packages.props", "global.json")
			own = t.Present(dir, shared...)
		}
		built := append(discover.Closure(uses, dir), dir)
		// Tests live in projects of their own, and cover the projects that they refer to.
		var tested []string
		for _, member := range built {
			if isTest[member] && (member == dir || !isProject[dir] || len(targets[dir]) > 0) {
				tested = slices.Concat(tested, []string{member}, discover.Closure(uses, member))
			}
		}
		add := func(verb string, kind protocol.Kind, scope []string) {
			words := append([]string{"dotnet", verb}, targets[dir]...)
			check := discover.NewCheck(dir, "dotnet:"+verb, kind, []string{"dotnet"}, words...)
			check.Scope.Dirs = slices.Compact(slices.Sorted(slices.Values(slices.Concat(own, scope))))
			projects[i].Checks = append(projects[i].Checks, check)
		}
		if len(tested) > 0 {
			add("test", protocol.KindTest, tested)
		}
		add("build", protocol.KindBuild, built[:len(built)-1])
	}
	return projects
}

// dotnetFiles lists a folder's solutions, then its project files.
func dotnetFiles(t *discover.Tree, dir string) []string {
	var names []string
	for _, pattern := range dotnet().Manifests {
		for _, entry := range t.Entries(dir) {
			if "*"+path.Ext(entry.Name()) == pattern && !entry.IsDir() {
				names = append(names, entry.Name())
			}
		}
	}
	return names
}

// dotnetReferences lists the folders of the projects that a solution or a project names.
func dotnetReferences(dir, text string) []string {
	var dirs []string
	for part := range strings.SplitSeq(withoutBlocks(text, "<!--", "-->"), `"`) {
		if ext := path.Ext(part); ext == ".csproj" || ext == ".fsproj" || ext == ".vbproj" {
			if file, ok := discover.Resolve(dir, part); ok {
				dirs = append(dirs, path.Dir(file))
			}
		}
	}
	return dirs
}

func withoutBlocks(text, open, end string) string {
	var kept strings.Builder
	for text != "" {
		before, rest, _ := strings.Cut(text, open)
		kept.WriteString(before)
		_, text, _ = strings.Cut(rest, end)
	}
	return kept.String()
}
