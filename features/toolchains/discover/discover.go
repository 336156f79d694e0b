// Package discover finds a workspace's checks by reading its build files. It
// runs nothing. A manifest that cannot be read costs only its own checks.
//
// All reading goes through a Tree, which records what was read, so that the
// result can be cached until one of those files changes.
package discover

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"proofmark/features/toolchains/shell"
	"proofmark/protocol"
)

// TimeoutMs is the time limit of a check that sets none.
const TimeoutMs = 600_000

// Result is what discovery found.
type Result struct {
	// Checks are ordered by folder, and have no Definition yet.
	Checks   []protocol.Check `json:"checks"`
	Warnings []string         `json:"warnings,omitempty"`
	Inputs   Inputs           `json:"inputs"`
}

// Ecosystem is one family of build tools. Name, Manifests and Find are required.
type Ecosystem struct {
	Name string
	// Manifests are the file names, or "*.ext" patterns, that mark a sub-project.
	Manifests []string
	// Folders tells its projects from what was installed or built. If its BuildFiles
	// are nil, they are the Manifests; an empty list means none.
	Folders protocol.Folders
	// Scripts says how the Script of one of its checks is run.
	Scripts ScriptStyle
	// Sources matches the names of its source files, as in "*.{c,cc}". Leave it empty only for
	// a task runner such as Make, whose checks also cover the sub-projects nested in their folder.
	Sources string
	// Find returns its sub-projects. dirs are the folders that hold one of the Manifests, parents first.
	Find func(t *Tree, dirs []string) []Project
	// Link, if set, relates its checks to those of the other ecosystems once all are found.
	Link func(t *Tree, checks []protocol.Check)
	// RunsPart, if set, reports whether a command runs some of the tests of one of its checks, and no others.
	RunsPart func(t *Tree, check protocol.Check, words []string) bool
	// Traits, if set, says what a command of one of its programs does. It is 0 for any other command.
	Traits func(words []string) Trait
	// Launcher, if set, recognises its commands that only start another program.
	Launcher shell.Launcher
	// Languages become those of a script or recipe whose commands all have the trait Exercises.
	// The ecosystem's own checks do not inherit them: see NewCheck.
	Languages []string
}

// ScriptStyle is how a tool runs the script behind a check.
type ScriptStyle int

// The styles. With none, a script is only a description of what runs.
const (
	// Recipe lines run one after another, under shell options that a manifest may set for all of them.
	Recipe ScriptStyle = iota + 1
	// ShellLine is handed to the shell as it stands, so typing that line is as good as running the check.
	ShellLine
)

// Project is a sub-project of one ecosystem. It may have no checks.
type Project struct {
	Dir string
	// Uses lists the folders of the sub-projects that its manifest names.
	Uses   []string
	Checks []protocol.Check
}

// Find discovers the checks in files, a snapshot. It asks disk, the real
// folder, only whether ignored things such as a virtual environment exist.
func Find(all []Ecosystem, files, disk fs.FS) (Result, error) {
	t, err := walk(files, disk, FoldersOf(all))
	if err != nil {
		return Result{}, err
	}
	t.ecosystems, t.Launchers = all, LaunchersOf(all)
	dirs := t.manifestDirs(all)
	found := make([][]Project, len(all))
	for i, eco := range all {
		found[i] = eco.Find(t, dirs[i])
	}
	var checks []protocol.Check
	for i, eco := range all {
		uses := UsesOf(found[i])
		for _, p := range found[i] {
			if len(p.Checks) == 0 {
				continue
			}
			nested, dependsOn := t.nested(p.Dir, i, all, found), Closure(uses, p.Dir)
			for _, check := range p.Checks {
				check.Ecosystem, check.DependsOn = eco.Name, dependsOn
				check.Scope.Except = except(check, nested)
				checks = append(checks, check)
			}
		}
	}
	for _, eco := range all {
		if eco.Link != nil {
			eco.Link(t, checks)
		}
	}
	leaveToOthers(checks)
	t.markUnreadable(checks)
	slices.SortStableFunc(checks, func(a, b protocol.Check) int { return strings.Compare(a.Cwd, b.Cwd) })
	return Result{Checks: checks, Warnings: t.warnings, Inputs: t.inputs}, nil
}

// FoldersOf joins the folders of these ecosystems.
func FoldersOf(all []Ecosystem) (folders protocol.Folders) {
	for _, eco := range all {
		if eco.Folders.BuildFiles == nil {
			eco.Folders.BuildFiles = eco.Manifests
		}
		folders.Add(eco.Folders)
	}
	return folders
}

// LaunchersOf lists the launchers of these ecosystems.
func LaunchersOf(all []Ecosystem) (launchers shell.Launchers) {
	for _, eco := range all {
		if eco.Launcher != nil {
			launchers = append(launchers, eco.Launcher)
		}
	}
	return launchers
}

func (eco Ecosystem) isManifest(name string) bool {
	return slices.Contains(eco.Manifests, name) || slices.Contains(eco.Manifests, "*"+path.Ext(name))
}

// nested lists the sub-projects below dir whose files are not its own. One of
// another ecosystem stays in when it holds source of this one, as a Go package
// that embeds a front end does.
func (t *Tree) nested(dir string, own int, all []Ecosystem, found [][]Project) []string {
	if all[own].Sources == "" {
		return nil
	}
	var dirs []string
	for i, eco := range all {
		for _, p := range found[i] {
			if eco.Sources == "" || p.Dir == dir || !Within(dir, p.Dir) {
				continue
			}
			if i == own || len(t.Glob(p.Dir, all[own].Sources, 1)) == 0 {
				dirs = append(dirs, p.Dir)
			}
		}
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

// except returns the fewest folders that take the nested sub-projects out of a
// check's scope, apart from those that the scope names.
func except(check protocol.Check, nested []string) []string {
	covered := map[string]bool{}
	if len(check.Scope.Dirs) == 0 {
		covered[check.Cwd] = true
	}
	for _, dir := range check.Scope.Dirs {
		covered[dir] = true
	}
	out := slices.Clone(check.Scope.Except)
	for _, dir := range nested {
		for _, above := range Ancestors(dir) {
			in, known := covered[above]
			if in && above != dir {
				out, covered[dir] = append(out, dir), false
			}
			if known {
				break
			}
		}
	}
	return out
}

// leaveToOthers tells each check the languages for which its folder has other checks.
// A change to a Go file then starts no JavaScript suite, while a change to a file in none of those
// languages starts every check.
func leaveToOthers(checks []protocol.Check) {
	languages := map[string][]string{}
	for _, check := range checks {
		languages[check.Cwd] = append(languages[check.Cwd], check.Scope.Languages...)
	}
	for i := range checks {
		scope := &checks[i].Scope
		for _, language := range languages[checks[i].Cwd] {
			// Any language's tests may render a page.
			if scope.Languages != nil && language != "web" && !slices.Contains(scope.Languages, language) &&
				!slices.Contains(scope.Others, language) {
				scope.Others = append(scope.Others, language)
			}
		}
	}
}

// markUnreadable keeps other checks from proving "by folder" the files that an unreadable
// manifest's own checks would have tested. For most checks that is only the manifest. A task
// runner's check covers every language, so it loses the whole sub-project.
func (t *Tree) markUnreadable(checks []protocol.Check) {
	for _, file := range slices.Compact(slices.Sorted(slices.Values(t.unreadable))) {
		owns := func(eco Ecosystem) bool { return eco.isManifest(path.Base(file)) }
		if !slices.ContainsFunc(t.ecosystems, owns) {
			continue
		}
		hasSources := slices.ContainsFunc(t.ecosystems, func(eco Ecosystem) bool {
			return owns(eco) && eco.Sources != ""
		})
		for i := range checks {
			lost := file
			if hasSources && t.IsTaskRunner(checks[i].Ecosystem) {
				lost = path.Dir(file)
			}
			if Within(checks[i].Cwd, file) {
				checks[i].Scope.Unreadable = append(slices.Clip(checks[i].Scope.Unreadable), lost)
			}
		}
	}
}

// IsTaskRunner reports whether the ecosystem of this name only starts other tools, as Make does.
func (t *Tree) IsTaskRunner(name string) bool {
	return slices.ContainsFunc(t.ecosystems, func(eco Ecosystem) bool { return eco.Name == name && eco.Sources == "" })
}

// RunsPart reports whether a command runs some of a check's tests, and no others.
func (t *Tree) RunsPart(check protocol.Check, words []string) bool {
	return check.Kind == protocol.KindTest && slices.ContainsFunc(t.ecosystems, func(eco Ecosystem) bool {
		return eco.Name == check.Ecosystem && eco.RunsPart != nil && eco.RunsPart(t, check, words)
	})
}

// UsesOf maps each project's folder to those that it uses.
func UsesOf(projects []Project) map[string][]string {
	uses := make(map[string][]string, len(projects))
	for _, p := range projects {
		uses[p.Dir] = p.Uses
	}
	return uses
}

// Closure lists, sorted, all that from leads to, directly or not.
func Closure(edges map[string][]string, from string) []string {
	seen := map[string]bool{from: true}
	queue := []string{from}
	for i := 0; i < len(queue); i++ {
		for _, next := range edges[queue[i]] {
			if !seen[next] {
				seen[next], queue = true, append(queue, next)
			}
		}
	}
	return slices.Sorted(slices.Values(queue[1:]))
}

// NewCheck makes the check called name, such as "go:test", in dir. languages names those
// whose source a pass can prove when it is not observed. nil stands for every language.
func NewCheck(dir, name string, kind protocol.Kind, languages []string, words ...string) protocol.Check {
	command := shell.Join(words...)
	label := command
	if dir != "." {
		label += " in " + dir
	}
	return protocol.Check{
		ID: CheckID(dir, name), Kind: kind, Label: label, Command: command, Cwd: dir,
		TimeoutMs: TimeoutMs, Scope: protocol.Scope{Languages: languages},
	}
}

// CheckID is the id of the check called name in dir.
func CheckID(dir, name string) string { return path.Join(dir, name) }

// Within reports whether file is dir or lies below it.
func Within(dir, file string) bool {
	return dir == "." || strings.HasPrefix(file, dir) && (len(file) == len(dir) || file[len(dir)] == '/')
}

// Ancestors lists dir and the folders above it, ending with ".".
func Ancestors(dir string) []string {
	dirs := []string{dir}
	for dir != "." && dir != "/" {
		dir = path.Dir(dir)
		dirs = append(dirs, dir)
	}
	return dirs
}

// Resolve turns a path written in a manifest in dir into a workspace path. It
// reports false for one that leaves the workspace.
func Resolve(dir, written string) (string, bool) {
	written = strings.ReplaceAll(written, `\`, "/")
	joined := path.Join(dir, written)
	return joined, written != "" && !path.IsAbs(written) && fs.ValidPath(joined)
}

// ContainsAny reports whether text holds one of the parts.
func ContainsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

// HasAny reports whether one of the words is wanted.
func HasAny(words []string, wanted ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(wanted, word) })
}
