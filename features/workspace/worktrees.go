package workspace

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// MainTree is the root of the repository's main work tree, or this root if there is none.
func (w Workspace) MainTree() string {
	if main := filepath.Dir(w.CommonDir); w.GitDir != "" && w.owns(main) {
		return main
	}
	return w.Root
}

// owns reports whether a folder is a work tree of this repository.
func (w Workspace) owns(dir string) bool {
	tree, ok, err := WorkTree(dir)
	return err == nil && ok && tree.CommonDir == w.CommonDir
}

// WorkTrees lists the repository's work trees, this one first.
func (w Workspace) WorkTrees() []string {
	trees := slices.Compact([]string{w.Root, w.MainTree()})
	if w.GitDir == "" {
		return trees
	}
	list := filepath.Join(w.CommonDir, "worktrees")
	entries, _ := os.ReadDir(list) // most repositories have none
	for _, entry := range entries {
		link, err := os.ReadFile(filepath.Join(list, entry.Name(), "gitdir"))
		if err != nil {
			continue
		}
		dir := filepath.Dir(strings.TrimSpace(string(link)))
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(list, entry.Name(), dir)
		}
		if dir, err := filepath.EvalSymlinks(dir); err == nil && w.owns(dir) && !slices.Contains(trees, dir) {
			trees = append(trees, dir)
		}
	}
	return trees
}
