package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"

	"proofmark/features/workspace"
)

// takeFolder snapshots a folder without git. It starts no process.
func (t *workTree) takeFolder(ctx context.Context) (objectID, error) {
	w := walker{workTree: t, skipped: t.ownState()}
	if err := w.walk(ctx, "", nil); err != nil {
		return noID, err
	}
	edits := make(map[string]node, len(w.found))
	if err := t.hashFiles(ctx, w.found, edits); err != nil {
		return noID, err
	}
	return t.repo.overlay(node{}, edits)
}

type walker struct {
	*workTree
	skipped []string
	found   []dirtyFile
	dirs    int
}

func (w *walker) walk(ctx context.Context, dir string, rules workspace.IgnoreRules) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	entries, err := os.ReadDir(w.abs(dir))
	if dir != "" && (absent(err) || errors.Is(err, fs.ErrPermission)) {
		return nil // as git does
	} else if err != nil {
		return err
	}
	w.dirs++
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool {
		return e.Name() == ".gitignore" && e.Type().IsRegular()
	}) {
		rules = slices.Concat(rules, workspace.ParseIgnore(dir, readText(w.abs(path.Join(dir, ".gitignore")))))
	}
	for _, entry := range entries {
		child := path.Join(dir, entry.Name())
		switch {
		case entry.Name() == ".git" || rules.Ignore(child, entry.IsDir()):
		case !entry.IsDir():
			w.found = append(w.found, dirtyFile{path: child})
		case !slices.Contains(w.skipped, child) && !w.leftOut(child):
			if err := w.walk(ctx, child, rules); err != nil {
				return err
			}
		}
		if max(len(w.found), w.dirs) > w.repo.maxFiles {
			return fmt.Errorf("%s has no git repository and more than %d files or folders; "+
				"work in the project's own folder, commit it to git, or list generated folders in .gitignore",
				w.Root, w.repo.maxFiles)
		}
	}
	return nil
}
