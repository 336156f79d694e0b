package node

import (
	"slices"

	"proofmark/features/toolchains/discover"
	"proofmark/protocol"
)

func deno() discover.Ecosystem {
	return discover.Ecosystem{
		Name: "deno", Manifests: []string{"deno.json", "deno.jsonc"}, Sources: "*.{js,jsx,mjs,ts,tsx}", Find: findDeno,
	}
}

type denoConfig struct {
	Name      string
	Tasks     map[string]any
	Workspace any
}

func findDeno(t *discover.Tree, dirs []string) []discover.Project {
	configs := map[string]denoConfig{}
	projects := make([]discover.Project, len(dirs))
	for i, dir := range dirs {
		var config denoConfig
		projects[i].Dir = dir
		decode := func(data []byte) error { return discover.DecodeJSONC(data, &config) }
		if t.Parse(dir, t.First(dir, "deno.json", "deno.jsonc"), decode) {
			configs[dir] = config
		}
	}
	for i, dir := range dirs {
		config, readable := configs[dir]
		if !readable {
			continue
		}
		members := slices.DeleteFunc(slices.Clone(dirs), func(member string) bool {
			return member == dir || !discover.Within(dir, member) ||
				!discover.Listed(dir, discover.Leaves(config.Workspace), member)
		})
		projects[i].Checks = denoChecks(t, dir, config, members)
		// Members import each other by name without saying so in a manifest,
		// so any of them may use any that has a name.
		for j := range projects {
			if slices.Contains(members, projects[j].Dir) {
				unnamed := func(member string) bool { return configs[member].Name == "" }
				projects[j].Uses = slices.DeleteFunc(slices.Clone(members), unnamed)
			}
		}
	}
	return projects
}

func denoChecks(t *discover.Tree, dir string, config denoConfig, members []string) []protocol.Check {
	bodies := map[string]string{}
	for name, task := range config.Tasks {
		if object, ok := task.(map[string]any); ok {
			task = object["command"]
		}
		bodies[name], _ = task.(string)
	}
	var checks []protocol.Check
	for _, s := range usableScripts(t, bodies) {
		check := discover.NewCheck(dir, "deno:"+s.Name, s.Kind, s.languages(), "deno", "task", s.Name)
		check.Script = s.Text
		checks = append(checks, check)
	}
	// A test task knows the permissions that the tests need, so it takes the place of the plain command.
	if !slices.ContainsFunc(checks, func(c protocol.Check) bool {
		return c.Kind == protocol.KindTest || c.ID == discover.CheckID(dir, "deno:test")
	}) {
		check := discover.NewCheck(dir, "deno:test", protocol.KindTest, []string{"javascript"}, "deno", "test")
		// Without the flag, having no tests is a failure.
		check.Argv = []string{"deno", "test", "--permit-no-files"}
		check.Scope.Dirs = append([]string{dir}, members...)
		checks = append(checks, check)
	}
	return checks
}
