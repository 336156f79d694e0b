package dart

import (
	"maps"
	"path"
	"slices"

	"go.yaml.in/yaml/v3"

	"proofmark/features/toolchains/discover"
	"proofmark/protocol"
)

const (
	languageName = "dart"
	// packageConfig is where pub says which folder each package is in.
	packageConfig = ".dart_tool/package_config.json"
)

func pub() discover.Ecosystem {
	return discover.Ecosystem{
		Name: "dart", Manifests: []string{"pubspec.yaml"}, Sources: "*.dart", Find: find,
		Traits: traits, Languages: []string{languageName},
	}
}

type pubspec struct {
	Name string
	// Resolution is "workspace" in a member of one.
	Resolution   string
	Workspace    []string
	Dependencies map[string]any
	Dev          map[string]any `yaml:"dev_dependencies"`
	Overrides    map[string]any `yaml:"dependency_overrides"`
}

func readPubspec(data []byte) (spec pubspec, err error) {
	err = yaml.Unmarshal(data, &spec)
	return spec, err
}

func (spec pubspec) dependencies() map[string]any {
	all := map[string]any{}
	for _, group := range []map[string]any{spec.Dependencies, spec.Dev, spec.Overrides} {
		maps.Copy(all, group)
	}
	return all
}

func find(t *discover.Tree, dirs []string) []discover.Project {
	specs, members := map[string]pubspec{}, map[string]string{}
	for _, dir := range dirs {
		var spec pubspec
		if t.Parse(dir, "pubspec.yaml", func(data []byte) (err error) { spec, err = readPubspec(data); return err }) {
			if specs[dir] = spec; spec.Resolution == "workspace" {
				members[spec.Name] = dir
			}
		}
	}
	projects := make([]discover.Project, len(dirs))
	for i, dir := range dirs {
		projects[i].Dir = dir
		spec, read := specs[dir]
		if !read {
			continue
		}
		program := "dart"
		for name, source := range spec.dependencies() {
			table, _ := source.(map[string]any)
			written, _ := table["path"].(string)
			if used, ok := discover.Resolve(dir, written); ok {
				projects[i].Uses = append(projects[i].Uses, used)
			} else if member, ok := members[name]; ok && (spec.Resolution != "" || spec.Workspace != nil) {
				projects[i].Uses = append(projects[i].Uses, member)
			}
			if table["sdk"] == "flutter" {
				program = "flutter"
			}
		}
		slices.Sort(projects[i].Uses)
		projects[i].Checks = checks(t, dir, program)
	}
	return projects
}

func checks(t *discover.Tree, dir, program string) (all []protocol.Check) {
	add := func(kind protocol.Kind, words ...string) {
		all = append(all, discover.NewCheck(dir, words[0]+":"+words[1], kind, []string{languageName}, words...))
	}
	// With no tests the runner fails, if it is a dependency at all.
	if t.Has(dir, "test") && len(t.Glob(path.Join(dir, "test"), "*_test.dart", 1)) > 0 {
		add(protocol.KindTest, program, "test")
	}
	add(protocol.KindTypecheck, program, "analyze")
	add(protocol.KindFormat, "dart", "format", "--output=none", "--set-exit-if-changed", ".")
	return all
}

func traits(words []string) discover.Trait {
	if !discover.HasAny(words[:1], "dart", "flutter") {
		return 0
	}
	name, args := task(words[1:])
	return discover.Lints.If(name == "format") | discover.ChecksTypes.If(name == "analyze") |
		discover.Rewrites.If(name == "format" && !discover.HasAny(args, "none", "--output=none", "-onone")) |
		discover.Watches.If(name == "run" && (words[0] == "flutter" || slices.Contains(args, "watch"))) |
		discover.Exercises.If(slices.Contains([]string{"test", "analyze", "format"}, name))
}
