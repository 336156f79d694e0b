package node

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"proofmark/features/toolchains/discover"
	"proofmark/protocol"
)

func node() discover.Ecosystem {
	return discover.Ecosystem{
		Name: "node", Manifests: []string{"package.json"}, Sources: "*.{js,jsx,mjs,cjs,ts,tsx}",
		Languages: []string{"javascript"}, Find: findNode, Traits: nodeTraits, RunsPart: runsPart,
		Launcher: launcher, Scripts: discover.ShellLine,
		Folders: protocol.Folders{
			Installed: []protocol.InstalledFolder{{
				Name:   "node_modules",
				Beside: []string{"package.json", "pnpm-workspace.yaml", "deno.json", "deno.jsonc"},
			}},
			Libraries: []string{"node_modules"}, Programs: []string{"node_modules/.bin"},
		},
	}
}

// nodePackage is a package.json, and its place in a workspace of packages.
type nodePackage struct {
	Name, PackageManager, Main, Types                                     string
	Workspaces, Exports, Bin                                              any
	Scripts                                                               map[string]string
	Dependencies, DevDependencies, PeerDependencies, OptionalDependencies map[string]string

	dir     string
	manager string
	scripts []packageScript
	// root is the workspace that lists the package, if one does.
	root     *nodePackage
	patterns []string
	members  []*nodePackage
}

func findNode(t *discover.Tree, dirs []string) []discover.Project {
	packages := map[string]*nodePackage{}
	var projects []discover.Project
	for _, dir := range dirs {
		p := &nodePackage{dir: dir}
		readable := t.Parse(dir, "package.json", func(data []byte) error { return discover.DecodeJSON(data, p) })
		p.join(t, packages)
		// A package.json that only sets a module type is no sub-project.
		entries := len(p.Scripts) + len(p.Dependencies) + len(p.DevDependencies) + len(p.patterns)
		if readable && p.root == nil && p.Name == "" && entries == 0 {
			continue
		}
		p.manager, p.scripts = p.chooseManager(t), usableScripts(t, p.Scripts)
		warnOfUnusedTest(t, dir, p.Scripts, p.scripts)
		packages[dir], projects = p, append(projects, discover.Project{Dir: dir})
	}
	for i := range projects {
		projects[i].Uses = packages[projects[i].Dir].uses()
	}
	uses := discover.UsesOf(projects)
	for i := range projects {
		p := packages[projects[i].Dir]
		for _, s := range p.scripts {
			check := p.check(t, s)
			check.After = p.buildsFirst(t, s, packages, discover.Closure(uses, p.dir))
			for _, member := range p.members {
				inScope := slices.Contains(check.Scope.Dirs, member.dir)
				if s.Kind != protocol.KindBuild && inScope && !p.ordersBuilds(t, s) {
					own, _ := member.script(s.Name)
					own.Kind = s.Kind
					memberUses := discover.Closure(uses, member.dir)
					check.After = append(check.After, member.buildsFirst(t, own, packages, memberUses)...)
				}
			}
			check.After = slices.Compact(slices.Sorted(slices.Values(check.After)))
			projects[i].Checks = append(projects[i].Checks, check)
		}
		usesBunTest := func(file string) bool { return strings.Contains(t.Text(".", file), "bun:test") }
		// Bun has a runner of its own, so its projects often have no test script.
		if p.manager == "bun" && p.Scripts["test"] == "" && len(p.members) == 0 &&
			!slices.ContainsFunc(p.scripts, func(s packageScript) bool { return s.Kind == protocol.KindTest }) &&
			slices.ContainsFunc(t.Glob(p.dir, "*{.,_}{test,spec}.{js,jsx,ts,tsx}", 5), usesBunTest) {
			bunTest := discover.NewCheck(p.dir, "bun:test", protocol.KindTest, []string{"javascript"}, "bun", "test")
			projects[i].Checks = append(projects[i].Checks, bunTest)
		}
	}
	return projects
}

// join reads the package's own list of members, and finds the workspace that lists it.
func (p *nodePackage) join(t *discover.Tree, packages map[string]*nodePackage) {
	if object, ok := p.Workspaces.(map[string]any); ok {
		p.Workspaces = object["packages"]
	}
	p.patterns = append(discover.Leaves(p.Workspaces), pnpmPatterns(t.Text(p.dir, "pnpm-workspace.yaml"))...)
	for _, above := range discover.Ancestors(p.dir)[1:] {
		if root := packages[above]; root != nil && discover.Listed(above, root.patterns, p.dir) {
			p.root, root.members = root, append(root.members, p)
			return
		}
	}
}

// pnpmPatterns reads the one list that matters in pnpm-workspace.yaml.
func pnpmPatterns(text string) []string {
	_, list, _ := strings.Cut("\n"+text, "\npackages:")
	var patterns []string
	for i, line := range strings.Split(list, "\n") {
		if i > 0 && line != "" && !strings.ContainsAny(line[:1], " \t-#") {
			break
		}
		line, _, _ = strings.Cut(line, "#")
		for item := range strings.SplitSeq(line, ",") {
			if item = strings.Trim(item, " \t-[]'\""); item != "" {
				patterns = append(patterns, item)
			}
		}
	}
	return patterns
}

func (p *nodePackage) chooseManager(t *discover.Tree) string {
	if name, _, _ := strings.Cut(p.PackageManager, "@"); slices.Contains([]string{"npm", "pnpm", "yarn", "bun"}, name) {
		return name
	}
	if p.root != nil {
		return p.root.manager
	}
	switch t.First(p.dir, "pnpm-lock.yaml", "pnpm-workspace.yaml", "bun.lock", "bun.lockb", "yarn.lock") {
	case "pnpm-lock.yaml", "pnpm-workspace.yaml":
		return "pnpm"
	case "bun.lock", "bun.lockb":
		return "bun"
	case "yarn.lock":
		return "yarn"
	}
	return "npm"
}

func (p *nodePackage) uses() []string {
	wanted := map[string]string{}
	groups := []map[string]string{p.PeerDependencies, p.OptionalDependencies, p.DevDependencies, p.Dependencies}
	for _, group := range groups {
		maps.Copy(wanted, group)
	}
	var dirs []string
	for _, version := range wanted {
		if scheme, target, _ := strings.Cut(version, ":"); scheme == "file" || scheme == "link" || scheme == "portal" {
			if dir, ok := discover.Resolve(p.dir, target); ok {
				dirs = append(dirs, dir)
			}
		}
	}
	siblings := p.members
	if p.root != nil {
		siblings = p.root.members
	}
	for _, sibling := range siblings {
		if _, ok := wanted[sibling.Name]; ok {
			dirs = append(dirs, sibling.dir)
		}
	}
	return dirs
}

func (p *nodePackage) script(name string) (packageScript, bool) {
	i := slices.IndexFunc(p.scripts, func(s packageScript) bool { return s.Name == name })
	if i < 0 {
		return packageScript{}, false
	}
	return p.scripts[i], true
}

func (p *nodePackage) check(t *discover.Tree, s packageScript) protocol.Check {
	words := []string{p.manager, "run", s.Name}
	// `bun test` is Bun's own runner, not the script.
	if s.Name == "test" && p.manager != "bun" {
		words = []string{p.manager, "test"}
	}
	check := discover.NewCheck(p.dir, p.manager+":"+s.Name, s.Kind, s.languages(), words...)
	check.Script = s.Text
	needsCI := s.Any(watchesOutsideCI)

	onlyFansOut := s.All(func(words []string) bool {
		return fansOut(words) || discover.DoesNothing(words) || t.Is(words, discover.Lints)
	})
	if onlyFansOut && s.Any(fansOut) {
		check.Scope.Dirs = p.sharedFiles(t)
	} else {
		check.Scope.Dirs = []string{p.dir}
	}
	for _, member := range p.members {
		own, has := member.script(s.Name)
		byOwnScript := has && own.Kind == s.Kind && s.reaches(member)
		// A runner at the root is what tests the members that have no script of their own.
		byRootRunner := !has && !s.Any(fansOut) && s.Kind != protocol.KindBuild && s.mayCollect(p.dir, member.dir)
		if byOwnScript || byRootRunner {
			check.Scope.Dirs = append(check.Scope.Dirs, member.dir)
			needsCI = needsCI || own.Any(watchesOutsideCI)
		}
	}
	if p.root != nil {
		check.Package = p.Name
		if whole, has := p.root.script(s.Name); has && whole.Kind == s.Kind && whole.reaches(p) {
			check.PartOf = discover.CheckID(p.root.dir, p.root.manager+":"+s.Name)
		}
		check.Scope.Dirs = append(check.Scope.Dirs, p.root.sharedFiles(t)...)
	}
	if needsCI {
		check.Env = map[string]string{"CI": "true"}
	}
	return check
}

// sharedFiles lists the files of a workspace's root that affect all its members.
func (p *nodePackage) sharedFiles(t *discover.Tree) []string {
	return t.Present(p.dir, "package.json", "package-lock.json", "pnpm-lock.yaml", "pnpm-workspace.yaml", "yarn.lock",
		"bun.lock", "bun.lockb", "turbo.json", "nx.json", "lerna.json", "tsconfig.base.json", ".npmrc")
}

// reaches reports whether a root's script runs the member's script of the same name.
func (s packageScript) reaches(member *nodePackage) bool {
	names := []string{member.Name, strings.TrimPrefix(member.dir, member.root.dir+"/")}
	return s.Any(func(words []string) bool {
		if !fansOut(words) || !slices.ContainsFunc(words, func(word string) bool { return flagValue(word) == s.Name }) {
			return false
		}
		return !picksPackages(words) || picksMember(words, names) &&
			!discover.ContainsAny(strings.Join(words, " "), "--ignore", "--exclude", "--since", "affected")
	})
}

// flagValue returns what follows the "=" of a flag, or else the word.
func flagValue(word string) string { return word[strings.LastIndex(word, "=")+1:] }

// picksMember reports whether a command's filters take the member with this name and folder.
// A filter may be a glob, and one that starts with "!" takes every member but those.
func picksMember(words, names []string) bool {
	var taken, filters, exclusions int
	for i, word := range words[1:] {
		isFilter := discover.HasAny(words[i:i+1], "--filter", "-F") || strings.HasPrefix(word, "--filter=")
		pattern, excludes := strings.CutPrefix(flagValue(word), "!")
		pattern = path.Clean(strings.Trim(pattern, "{}"))
		matches := slices.ContainsFunc(names, func(name string) bool {
			return name != "" && (name == pattern || isFilter && doublestar.MatchUnvalidated(pattern, name))
		})
		if isFilter {
			filters++
		}
		switch {
		// An exclusion may name a member without its scope, or by what it depends on or what changed.
		case excludes && (matches || pattern == path.Base(names[0]) || discover.ContainsAny(pattern, "...", "[")):
			return false
		case excludes:
			exclusions++
		case matches:
			taken++
		}
	}
	return taken > 0 || filters > 0 && filters == exclusions
}

// mayCollect reports whether a runner started in root looks into a member's
// folder: it is given no paths, or one that leads there.
func (s packageScript) mayCollect(root, member string) bool {
	top, _, _ := strings.Cut(strings.TrimPrefix(member, root+"/"), "/")
	isNotPath := func(word string) bool { return word == "run" || strings.HasPrefix(word, "-") }
	mayHoldMember := func(p string) bool { return path.Clean(p) == "." || discover.Within(top, path.Clean(p)) }
	return s.Any(func(words []string) bool {
		paths := slices.DeleteFunc(slices.Clone(words[1:]), isNotPath)
		if len(paths) == 0 {
			return discover.HasAny(words[:1], "jest", "vitest", "node") || nodeTraits(words)&discover.ChecksTypes != 0
		}
		return slices.ContainsFunc(paths, mayHoldMember)
	})
}

// runsPart recognises Jest or Vitest with a filter, where the check's script is the same runner with no filter.
func runsPart(t *discover.Tree, check protocol.Check, words []string) bool {
	const alone = "run --run --ci --verbose --silent --runInBand"
	script := t.Commands(check.Script)
	if len(script) != 1 || script[0][0] != words[0] || !discover.HasAny(words[:1], "jest", "vitest") {
		return false
	}
	own, bare := discover.Operands(script[0][1:], alone+" --coverage", "")
	filters, ok := discover.Operands(words[1:], alone, "-t --testNamePattern")
	return bare && len(own) == 0 && ok && !discover.HasAny(filters, "bench", "typecheck")
}
