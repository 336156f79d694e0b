package nx

import (
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"proofmark/features/toolchains/discover"
	"proofmark/features/toolchains/shell"
	"proofmark/features/toolchains/wrapper"
	"proofmark/protocol"
)

// workspace is an nx.json.
type workspace struct {
	TargetDefaults map[string]target
	Plugins        []any

	dir      string
	projects []*project
}

// project is a project.json.
type project struct {
	Name                 string
	Targets              map[string]target
	ImplicitDependencies []string

	dir string
}

type target struct {
	Executor, Command string
	Options           map[string]any
}

func find(t *discover.Tree, dirs []string) []discover.Project {
	workspaces := map[string]*workspace{}
	for _, dir := range dirs {
		// Other tools have a project.json too.
		root, found := workspaceOf(dir, t.Has)
		if !found {
			continue
		}
		if _, known := workspaces[root]; !known {
			if workspaces[root] = (&workspace{dir: root}); !decode(t, root, "nx.json", workspaces[root]) {
				workspaces[root] = nil
			}
		}
		if p, w := (&project{dir: dir}), workspaces[root]; decode(t, dir, "project.json", p) && w != nil {
			p.Name = cmp.Or(p.Name, readPackage(t, dir).Name, path.Base(dir))
			w.projects = append(w.projects, p)
		}
	}
	var projects []discover.Project
	for _, root := range slices.Sorted(maps.Keys(workspaces)) {
		if w := workspaces[root]; w != nil {
			uses := w.uses(t)
			for _, p := range w.projects {
				projects = append(projects, discover.Project{Dir: p.dir, Uses: uses[p.dir], Checks: w.checks(t, p)})
			}
		}
	}
	return projects
}

func decode(t *discover.Tree, dir, name string, into any) bool {
	return t.Parse(dir, name, func(data []byte) error { return discover.DecodeJSONC(data, into) })
}

func (w *workspace) checks(t *discover.Tree, p *project) (checks []protocol.Check) {
	kinds := []protocol.Kind{protocol.KindTest, protocol.KindBuild, protocol.KindTypecheck, protocol.KindLint}
	for _, kind := range kinds {
		name := string(kind)
		text := w.script(t, p, name)
		s := discover.Script{Tree: t, Name: name, Kind: kind, Text: text, Commands: t.Commands(text)}
		if !s.Usable() || strings.HasPrefix(p.Name, "-") {
			continue
		}
		check := wrapper.NewCheck(p.dir, "nx", s, "npx", "--no-install", "nx", "run", p.Name+":"+name)
		// pnpm and Yarn start an installed program without "exec".
		check.Equivalents = []string{shell.Join("pnpm", "nx", "run", p.Name+":"+name),
			shell.Join("pnpm", "nx", name, p.Name)}
		check.Scope.Dirs = append([]string{p.dir}, t.Present(w.dir, "nx.json", "tsconfig.base.json")...)
		if kind == protocol.KindTest {
			// Nx's generators have every project's Jest settings load this file.
			check.Scope.Dirs = append(check.Scope.Dirs, t.Present(w.dir, "jest.preset.js", "jest.preset.cjs")...)
		}
		for _, other := range w.projects {
			if other != p && discover.Within(p.dir, other.dir) {
				check.Scope.Except = append(check.Scope.Except, other.dir)
			}
		}
		if kind == protocol.KindTest && strings.Contains(text, "vite") {
			check.Env = map[string]string{"CI": "true"} // Vitest would keep watching.
		}
		checks = append(checks, check)
	}
	return checks
}

// script returns what a project's target runs, or "" if it has no such target that ends by itself and
// changes no file. An executor is a function and no command, so its name and options stand for it.
func (w *workspace) script(t *discover.Tree, p *project, name string) string {
	own, declared := p.Targets[name]
	defaults, found := w.TargetDefaults[own.Executor]
	if !found {
		defaults = w.TargetDefaults[name]
	}
	if own.Executor+own.Command == "" && declared {
		own.Executor, own.Command = defaults.Executor, defaults.Command
	}
	options := map[string]any{}
	maps.Copy(options, defaults.Options)
	maps.Copy(options, own.Options)
	switch {
	case options["watch"] == true || options["watchAll"] == true || options["updateSnapshot"] == true ||
		own.Executor == "nx:noop":
		return ""
	case own.Executor+own.Command == "":
		return w.inferred(t, p, name)
	case own.Executor == "nx:run-script":
		script, _ := options["script"].(string)
		return strings.TrimSpace(shell.Join("npm", "run", script) + "\n" + readPackage(t, p.dir).Scripts[script])
	case own.Command == "" && !strings.HasSuffix(own.Executor, ":run-commands"):
		spelt, _ := json.Marshal(options) // They came from JSON.
		return shell.Join(own.Executor, string(spelt))
	}
	return w.commands(p, own.Command, options)
}

// commands returns the lines of a target that runs commands. Unless it says otherwise, they run at
// the top of the workspace.
func (w *workspace) commands(p *project, command string, options map[string]any) string {
	root := strings.TrimPrefix(strings.TrimPrefix(p.dir, w.dir+"/"), "./")
	if p.dir == w.dir {
		root = "."
	}
	fill := strings.NewReplacer("{projectRoot}", root, "{workspaceRoot}", ".", "{projectName}", p.Name).Replace
	cwd, _ := options["cwd"].(string)
	if cwd = path.Clean(fill(cwd)); cwd == root {
		cwd = ""
	} else if root != "." {
		cwd = path.Join(strings.Repeat("../", strings.Count(root, "/")+1), cwd)
	}
	var task wrapper.Task
	steps, _ := options["commands"].([]any)
	for _, step := range append([]any{command, options["command"]}, steps...) {
		if table, isTable := step.(map[string]any); isTable {
			step = table["command"]
		}
		task.AddScript(cwd, fill(strings.Join(discover.Leaves(step), " ")), false)
	}
	if env, _ := options["env"].(map[string]any); len(task.Lines) > 0 {
		task.AddVariables(slices.Collect(maps.Keys(env))...)
	}
	return strings.Join(task.Lines, "\n")
}

// inferred returns the command of a test target that one of Nx's plugins adds for a runner's settings file.
func (w *workspace) inferred(t *discover.Tree, p *project, name string) string {
	for _, entry := range w.Plugins {
		plugin, options := entry, map[string]any{}
		if table, isTable := entry.(map[string]any); isTable {
			plugin = table["plugin"]
			options, _ = table["options"].(map[string]any)
		}
		var runner, option string
		switch plugin {
		case "@nx/jest/plugin":
			runner, option = "jest", "targetName"
		case "@nx/vitest", "@nx/vite/plugin":
			runner, option = "vitest", "testTargetName"
		}
		targetName, _ := options[option].(string)
		if runner == "" || name != "test" || cmp.Or(targetName, "test") != name {
			continue
		}
		for _, ext := range []string{"ts", "js", "cts", "cjs", "mts", "mjs"} {
			if t.Has(p.dir, runner+".config."+ext) ||
				runner == "vitest" && strings.Contains(t.Text(p.dir, "vite.config."+ext), "test:") {
				return runner
			}
		}
	}
	return ""
}

// link relates the targets to the checks that are found without Nx.
func link(t *discover.Tree, checks []protocol.Check) {
	wrapper.Link("nx", "project.json")(t, checks)
	var scripts []*protocol.Check
	for i := range checks {
		if checks[i].Ecosystem == "node" {
			scripts = append(scripts, &checks[i])
		}
	}
	for i := range checks {
		target := &checks[i]
		if target.Ecosystem != "nx" {
			continue
		}
		name := target.ID[strings.LastIndexByte(target.ID, ':'):]
		root, _ := workspaceOf(target.Cwd, t.Has)
		for _, script := range scripts {
			switch {
			case script.Cwd == root && script.Kind == target.Kind && runsAll(t, script.Script, name[1:]):
				target.PartOf = script.ID
				script.Scope.Dirs = append(slices.Clip(script.Scope.Dirs), target.Cwd)
				script.Scope.Except = slices.DeleteFunc(slices.Clone(script.Scope.Except), func(dir string) bool {
					return dir == target.Cwd
				})
			// To Nx, a target replaces the package's script of the same name.
			case script.Cwd == target.Cwd && strings.HasSuffix(script.ID, name) && script.Kind == target.Kind &&
				target.SameAs == "" && script.SameAs == "":
				script.SameAs = target.ID
			}
		}
	}
}

// runsAll reports whether a script has Nx run a target in every project.
func runsAll(t *discover.Tree, script, target string) bool {
	return slices.ContainsFunc(t.Commands(script), func(words []string) bool {
		if len(words) < 3 || words[0] != "nx" || words[1] != "run-many" {
			return false
		}
		args := strings.FieldsFunc(strings.Join(words[2:], " "), func(r rune) bool {
			return strings.ContainsRune(" =,", r)
		})
		operands, ok := discover.Operands(args, "-t --target --targets --all --parallel --output-style "+
			"--skip-nx-cache --verbose --nxBail", "")
		return ok && slices.Contains(operands, target)
	})
}
