package elixir

import (
	"path"
	"slices"

	"proofmark/features/toolchains/discover"
	"proofmark/features/toolchains/output"
	"proofmark/protocol"
)

const languageName = "elixir"

// A mix.exs is a program, and discovery runs nothing, so only what it spells out is known.
var (
	appsPath       = output.Pattern("apps_path:", `(?m)^[^#\n]*\bapps_path:\s*"([^"]+)"`)
	pathDependency = output.Pattern("", `\bpath:\s*"([^"]+)"`)
	siblingApp     = output.Pattern("", `\{\s*:(\w+)\s*,[^{}]*\bin_umbrella:\s*true`)
)

func mix() discover.Ecosystem {
	return discover.Ecosystem{
		Name: "mix", Manifests: []string{"mix.exs"}, Sources: "*.{ex,exs}", Find: find,
		Traits: traits, Languages: []string{languageName},
	}
}

func find(t *discover.Tree, dirs []string) (projects []discover.Project) {
	for _, dir := range dirs {
		// Mix fetches other people's projects into deps, which is not always ignored.
		fetched := slices.ContainsFunc(dirs, func(other string) bool {
			return discover.Within(path.Join(other, "deps"), dir)
		})
		var text string
		if fetched || !t.Parse(dir, "mix.exs", func(data []byte) error { text = string(data); return nil }) {
			continue
		}
		scope := append([]string{dir}, umbrellaApps(dir, text, dirs)...)
		projects = append(projects, discover.Project{Dir: dir, Uses: uses(dir, text), Checks: checks(t, dir, scope)})
	}
	return projects
}

// umbrellaApps lists the projects that an umbrella project runs its tasks in.
func umbrellaApps(dir, text string, dirs []string) []string {
	m := appsPath.Match(text)
	if m == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(dirs), func(app string) bool {
		return app == dir || path.Dir(app) != path.Join(dir, m[1])
	})
}

func uses(dir, text string) (dirs []string) {
	for _, m := range pathDependency.Compiled().FindAllStringSubmatch(text, -1) {
		if used, ok := discover.Resolve(dir, m[1]); ok {
			dirs = append(dirs, used)
		}
	}
	for _, m := range siblingApp.Compiled().FindAllStringSubmatch(text, -1) {
		dirs = append(dirs, path.Join(path.Dir(dir), m[1]))
	}
	return dirs
}

func checks(t *discover.Tree, dir string, scope []string) []protocol.Check {
	check := func(kind protocol.Kind, args ...string) protocol.Check {
		c := discover.NewCheck(dir, "mix:"+args[0], kind, []string{languageName}, append([]string{"mix"}, args...)...)
		c.Scope.Dirs = scope
		return c
	}
	all := []protocol.Check{check(protocol.KindTest, "test"), check(protocol.KindBuild, "compile")}
	all[0].NoTests = len(t.Glob(dir, "*_test.exs", 1)) == 0
	if t.Has(dir, ".formatter.exs") {
		all = append(all, check(protocol.KindFormat, "format", "--check-formatted"))
	}
	return all
}

func traits(words []string) discover.Trait {
	if words[0] != "mix" || len(words) < 2 {
		return 0
	}
	task := words[1:2]
	return discover.Lints.If(discover.HasAny(task, "format", "credo")) |
		discover.ChecksTypes.If(discover.HasAny(task, "dialyzer")) |
		discover.Rewrites.If(task[0] == "format" && !discover.HasAny(words, "--check-formatted", "--dry-run")) |
		discover.Watches.If(discover.HasAny(task, "test.watch", "test.interactive", "phx.server")) |
		discover.Exercises.If(discover.HasAny(task, "test", "compile", "format", "credo", "dialyzer"))
}
