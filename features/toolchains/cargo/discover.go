package cargo

import (
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"proofmark/features/toolchains/discover"
	"proofmark/protocol"
)

func cargo() discover.Ecosystem {
	return discover.Ecosystem{
		Name: "cargo", Manifests: []string{"Cargo.toml"}, Sources: "*.rs",
		Find: findCargo, RunsPart: runsPart, Traits: cargoTraits, Languages: []string{"rust"},
		Folders: protocol.Folders{Libraries: []string{".cargo/registry", ".cargo/git"}, Generated: []string{"target"}},
	}
}

type cargoDependencies struct {
	Dependencies map[string]any
	Dev          map[string]any `toml:"dev-dependencies"`
	Build        map[string]any `toml:"build-dependencies"`
}

// crate is a Cargo.toml: a package, a workspace, or both.
type crate struct {
	cargoDependencies
	Package   map[string]any
	Target    map[string]cargoDependencies
	Workspace *struct {
		Members, Exclude []string
		DefaultMembers   []string `toml:"default-members"`
		Dependencies     map[string]any
	}
}

func findCargo(t *discover.Tree, dirs []string) []discover.Project {
	crates, rootOf := map[string]*crate{}, map[string]string{}
	projects := make([]discover.Project, len(dirs))
	for i, dir := range dirs {
		projects[i].Dir = dir
		c := new(crate)
		if !t.Parse(dir, "Cargo.toml", func(data []byte) error { return toml.Unmarshal(data, c) }) {
			continue
		}
		crates[dir] = c
		for _, above := range discover.Ancestors(dir) {
			if root := crates[above]; root != nil && root.Workspace != nil {
				rootOf[dir] = above
				break
			}
		}
		projects[i].Uses = c.uses(dir, rootOf[dir], crates[rootOf[dir]])
	}
	members := cargoMembers(dirs, crates, rootOf, discover.UsesOf(projects))
	for i, dir := range dirs {
		c, root := crates[dir], rootOf[dir]
		switch {
		case c == nil || c.Package == nil && c.Workspace == nil:
		case c.Workspace == nil:
			var shared []string
			if slices.Contains(members[root], dir) {
				shared = t.Present(root, "Cargo.toml", "Cargo.lock")
			}
			projects[i].Checks = cargoChecks(dir, append([]string{dir}, shared...))
			for j := range projects[i].Checks {
				if check := &projects[i].Checks[j]; shared != nil {
					check.Package, _ = c.Package["name"].(string)
				} else if root == "" {
					// For a crate outside any workspace, --workspace changes nothing.
					check.Equivalents = []string{check.Command + " --workspace", check.Command + " --all"}
				}
			}
		case c.Package == nil:
			scope := t.Present(dir, "Cargo.toml", "Cargo.lock", ".cargo", ".cargo/config.toml", ".cargo/config",
				"rust-toolchain.toml", "rust-toolchain")
			projects[i].Checks = cargoChecks(dir, append(scope, members[dir]...), "--workspace")
			// With no root package and no default-members, a bare `cargo test` tests every member.
			if test := &projects[i].Checks[0]; c.Workspace.DefaultMembers == nil {
				test.Equivalents = append(test.Equivalents, "cargo test")
			}
		default:
			projects[i].Checks = cargoChecks(dir, append([]string{dir}, members[dir]...), "--workspace")
		}
	}
	return projects
}

// uses lists the folders of the crates that this one depends on by path. root is its workspace, or nil.
func (c *crate) uses(dir, rootDir string, root *crate) []string {
	groups := []map[string]any{c.Dependencies, c.Dev, c.Build}
	for _, target := range c.Target {
		groups = append(groups, target.Dependencies, target.Dev, target.Build)
	}
	var dirs []string
	for _, group := range groups {
		for name, value := range group {
			from := dir
			table, _ := value.(map[string]any)
			if table["workspace"] == true && root != nil {
				table, _ = root.Workspace.Dependencies[name].(map[string]any)
				from = rootDir
			}
			written, _ := table["path"].(string)
			if used, ok := discover.Resolve(from, written); ok {
				dirs = append(dirs, used)
			}
		}
	}
	return dirs
}

// cargoMembers lists each workspace's members: those that it names, and the
// crates inside it that they use.
func cargoMembers(
	dirs []string, crates map[string]*crate, rootOf map[string]string, uses map[string][]string,
) map[string][]string {
	members := map[string][]string{}
	for _, dir := range dirs {
		root := rootOf[dir]
		if root == "" || dir != root && !discover.Listed(root, crates[root].Workspace.Members, dir) {
			continue
		}
		for _, member := range append(discover.Closure(uses, dir), dir) {
			excluded := slices.ContainsFunc(crates[root].Workspace.Exclude, func(folder string) bool {
				return discover.Within(path.Join(root, folder), member)
			})
			if member != root && rootOf[member] == root && !excluded && !slices.Contains(members[root], member) {
				members[root] = append(members[root], member)
			}
		}
	}
	return members
}

func cargoChecks(dir string, scope []string, flags ...string) []protocol.Check {
	check := func(kind protocol.Kind, words ...string) protocol.Check {
		c := discover.NewCheck(dir, "cargo:"+words[0], kind, []string{"rust"}, append([]string{"cargo"}, words...)...)
		c.Scope.Dirs = scope
		if slices.Contains(words, "--workspace") {
			c.Equivalents = []string{strings.Replace(c.Command, "--workspace", "--all", 1)}
		}
		return c
	}
	return []protocol.Check{
		check(protocol.KindTest, append([]string{"test"}, flags...)...),
		check(protocol.KindBuild, append([]string{"build"}, flags...)...),
		check(protocol.KindLint, slices.Concat([]string{"clippy"}, flags, []string{"--all-targets"})...),
		check(protocol.KindFormat, "fmt", "--check"),
	}
}

func cargoTraits(words []string) discover.Trait {
	program, args := words[:1], words[1:]
	if !discover.HasAny(program, "cargo") {
		return 0
	}
	subcommand := args[:min(len(args), 1)]
	if len(args) > 1 && strings.HasPrefix(args[0], "+") { // It names a toolchain first.
		subcommand = args[1:2]
	}
	return discover.Lints.If(discover.HasAny(args, "clippy", "fmt")) |
		discover.Rewrites.If(discover.HasAny(subcommand, "fmt", "fix") && !discover.HasAny(args, "--check")) |
		discover.ChecksTypes.If(discover.HasAny(args, "check")) |
		discover.Watches.If(discover.HasAny(args, "-w") || len(args) > 0 && args[0] == "watch") |
		discover.Exercises.If(discover.HasAny(args, "test", "nextest", "build", "check", "clippy", "fmt"))
}

// runsPart recognises a `cargo test` of the library, of the doc tests, or of tests by name.
func runsPart(_ *discover.Tree, _ protocol.Check, words []string) bool {
	_, ok := discover.Operands(words[1:], "--lib --bins --doc -q --quiet --locked", "")
	return ok && len(words) > 1 && words[0] == "cargo" && words[1] == "test"
}
