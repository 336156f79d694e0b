package setup

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"proofmark/features/engine"
	"proofmark/server/agents"
	"proofmark/server/agents/merge"
)

// placement decides where one client's files go.
type placement struct {
	*draft
	site  Site
	agent agents.Agent
	plan  agents.Plan
	// hidden maps each path that is to stay out of git to whether the file
	// holds only Proofmark's part in every work tree.
	hidden map[string]bool
	// borrowed lists the purposes that a user-level file serves for this project.
	borrowed []agents.Purpose
}

func (p *placement) files(scope agents.Scope, root string) []agents.File {
	plan := p.plan
	plan.Scope, plan.Root = scope, root
	return p.agent.Files(plan)
}

// install brings the client's files in line with the plan.
func (p *placement) install(ctx context.Context) error {
	if p.plan.Scope == agents.Global {
		return p.userFiles(everyProject, func(agents.File) bool { return true })
	}
	p.hidden = map[string]bool{}
	for _, tree := range p.site.ws.WorkTrees() {
		if err := p.installIn(ctx, tree); err != nil {
			return err
		}
	}
	if err := p.userFiles(p.site.Main, func(file agents.File) bool {
		return slices.Contains(p.borrowed, file.Purpose)
	}); err != nil {
		return err
	}
	return p.hide()
}

// installIn writes a work tree's files. Another work tree than the user's own
// gets only those that stay out of git.
func (p *placement) installIn(ctx context.Context, tree string) error {
	here := tree == p.site.Root
	files := p.files(p.plan.Scope, tree)
	if p.plan.Scope == agents.Shared {
		for _, old := range p.files(agents.Personal, tree) {
			replaced := slices.ContainsFunc(files, func(file agents.File) bool { return file.Path == old.Path })
			if !replaced || !here && !old.Private {
				old.Unwanted = true
				files = append(files, old)
			}
		}
	}
	tracked, err := trackedIn(ctx, p.site.engine, tree, files)
	if err != nil {
		return err
	}
	user, _ := userHooks(p.agent, p.plan) // a broken user-level file runs no hook

	for _, file := range files {
		rel, inside := below(tree, file.Path)
		private := file.Private || p.plan.Scope == agents.Personal
		switch {
		case !here && (!inside || tracked[rel] || !private && !file.Unwanted):
			continue
		case private && tracked[rel]:
			p.avoid(file, rel)
			continue
		case private && file.Doubles && len(user.files) > 0:
			p.borrowed = append(p.borrowed, file.Purpose)
			file.Unwanted = true
		case private && file.Popular && !exists(file.Path):
			continue
		}
		if file.Unwanted {
			if err := p.take(file); err != nil {
				return err
			}
			continue
		}
		allOurs, err := p.put(file)
		if err != nil {
			return err
		}
		if others, seen := p.hidden[rel]; private && inside {
			p.hidden[rel] = allOurs && (others || !seen)
		}
	}
	return nil
}

// avoid leaves a committed file alone. Hooks and tools then come from the
// user's own file; the agent can do without the rest.
func (p *placement) avoid(file agents.File, rel string) {
	if _, merged := file.Edit.(merge.Whole); merged || file.Popular || file.Unwanted || p.plan.Scope == agents.Shared {
		return
	}
	p.borrowed = append(p.borrowed, file.Purpose)
	p.note("%s is committed, so it was left alone and %s's user-level file holds the %s, for all your projects. "+
		"`proofmark install --shared` edits the committed file instead.", rel, p.agent.Title, file.Purpose)
}

// userFiles writes the user-level files that a user needs, and gives up the
// others. A file's part goes only when nobody relies on it any more.
func (p *placement) userFiles(user string, needs func(agents.File) bool) error {
	for _, file := range p.files(agents.Global, p.site.Root) {
		if !file.Unwanted && needs(file) {
			p.record.use(file.Path, user)
			if _, err := p.put(file); err != nil {
				return err
			}
			continue
		}
		if user != everyProject && !slices.Contains(p.record.Users[file.Path], user) {
			continue
		}
		if others := p.record.release(file.Path, user); len(others) > 0 {
			if user == everyProject {
				p.note("%s keeps its %s, which %s still uses.", file.Path, file.Purpose, strings.Join(others, ", "))
			}
		} else if err := p.take(file); err != nil {
			return err
		}
	}
	return nil
}

// uninstall removes the client's files of the plan's scope; in a project, the
// personal and the shared alike.
func (p *placement) uninstall(ctx context.Context) error {
	never := func(agents.File) bool { return false }
	if p.plan.Scope == agents.Global {
		return p.userFiles(everyProject, never)
	}
	for _, tree := range p.site.ws.WorkTrees() {
		files := append(p.files(agents.Personal, tree), p.files(agents.Shared, tree)...)
		// In the user's own work tree it only words a note, so a failure stops nothing.
		tracked, err := trackedIn(ctx, p.site.engine, tree, files)
		if err != nil && tree != p.site.Root {
			return err
		}
		for _, file := range files {
			rel, _ := below(tree, file.Path)
			if tracked[rel] && tree != p.site.Root {
				continue
			}
			changed := len(p.changes())
			if err := p.take(file); err != nil {
				return err
			}
			if tracked[rel] && len(p.changes()) > changed {
				p.note("Some of these files are committed, so committing this removes Proofmark for everyone. " +
					"To opt out alone, " +
					"put them back with `git restore` and run `proofmark verification mode off --local`.")
			}
		}
	}
	if err := p.userFiles(p.site.Main, never); err != nil {
		return err
	}
	return p.hide()
}

// hide lists, in the repository's own ignore file, the files that Proofmark
// made. A file of the user's shows in `git status` as it did before.
func (p *placement) hide() error {
	if p.site.Exclude == "" {
		return nil
	}
	file := agents.File{Path: p.site.Exclude, Purpose: "keeps these files out of git"}
	listed, err := p.open(file)
	if err != nil {
		return err
	}
	block := merge.Block{Begin: "# proofmark " + p.agent.Name + ": begin", End: "# proofmark " + p.agent.Name + ": end"}
	for _, rel := range slices.Sorted(maps.Keys(p.hidden)) {
		pattern := "/" + strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`).Replace(rel)
		if p.hidden[rel] || slices.ContainsFunc(bytes.Fields(listed.before), func(line []byte) bool {
			return string(line) == pattern
		}) {
			block.Lines += pattern + "\n"
		}
	}
	if file.Edit = block; block.Lines == "" {
		return p.take(file)
	}
	_, err = p.put(file)
	return err
}

// below gives the slash path, from a work tree, of the file that a path leads to.
func below(tree, path string) (rel string, inside bool) {
	for dir, rest := path, ""; dir != filepath.Dir(dir); dir, rest =
		filepath.Dir(dir), filepath.Join(filepath.Base(dir), rest) {
		if resolved, err := filepath.EvalSymlinks(dir); err == nil {
			path = filepath.Join(resolved, rest)
			break
		}
	}
	rel, err := filepath.Rel(tree, path)
	if err != nil || !filepath.IsLocal(rel) {
		return "", false
	}
	return filepath.ToSlash(rel), true
}

// trackedIn tells which of the files git tracks. It refuses a file that a
// committed link leads out of the work tree: the repository chose that place,
// not the user.
func trackedIn(ctx context.Context, e *engine.Engine, tree string, files []agents.File) (map[string]bool, error) {
	var paths, links []string
	for _, file := range files {
		if rel, inside := below(tree, file.Path); inside {
			paths = append(paths, rel)
		}
		for at := file.Path; strings.HasPrefix(at, tree+string(filepath.Separator)); at = filepath.Dir(at) {
			if info, err := os.Lstat(at); err == nil && info.Mode()&fs.ModeSymlink != 0 {
				_, broken := os.Stat(at)
				if _, inside := below(tree, at); !inside || broken != nil {
					links = append(links, filepath.ToSlash(at[len(tree)+1:]))
				}
			}
		}
	}
	tracked, err := e.Tracked(ctx, tree, slices.Concat(paths, links))
	for _, link := range links {
		if tracked[link] {
			return nil,
				fmt.Errorf("%s is a committed link that leads out of the workspace or nowhere, "+
					"and Proofmark will not write through it; "+
					"replace it, or use `proofmark install --global`", filepath.Join(tree, link))
		}
	}
	return tracked, err
}
