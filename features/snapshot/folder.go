package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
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

func (w *walker) walk(ctx context.Context, dir string, rules []ignoreRule) error {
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
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == ".gitignore" && e.Type().IsRegular() }) {
		rules = slices.Concat(rules, parseIgnore(dir, readText(w.abs(path.Join(dir, ".gitignore")))))
	}
	for _, entry := range entries {
		child := path.Join(dir, entry.Name())
		switch {
		case entry.Name() == ".git" || ignored(rules, child, entry.IsDir()):
		case !entry.IsDir():
			w.found = append(w.found, dirtyFile{path: child})
		case !slices.Contains(w.skipped, child) && !w.leftOut(child):
			if err := w.walk(ctx, child, rules); err != nil {
				return err
			}
		}
		if max(len(w.found), w.dirs) > w.repo.maxFiles {
			return fmt.Errorf("%s has no git repository and more than %d files or folders; work in the project's own folder, commit it to git, or list generated folders in .gitignore",
				w.Root, w.repo.maxFiles)
		}
	}
	return nil
}

// ignoreRule is one line of a .gitignore. go-git's matcher is not used because
// it lets "dir/**" match dir itself and "!dir" bring back all below it, and so
// leaves out files that git would track.
type ignoreRule struct {
	prefix   string // the folder of the .gitignore, with a slash unless it is the top
	glob     string
	anchored bool // matches from prefix, and not a name at any depth
	dirsOnly bool
	negated  bool
}

func parseIgnore(dir, text string) []ignoreRule {
	if dir != "" {
		dir += "/"
	}
	var rules []ignoreRule
	for line := range strings.Lines(strings.TrimPrefix(text, "\uFEFF")) {
		line = strings.TrimRight(line, "\r\n")
		for strings.HasSuffix(line, " ") && !strings.HasSuffix(line, `\ `) {
			line = line[:len(line)-1]
		}
		if line == "" || line[0] == '#' {
			continue
		}
		rule := ignoreRule{prefix: dir}
		line, rule.negated = strings.CutPrefix(line, "!")
		line, rule.dirsOnly = strings.CutSuffix(line, "/")
		rule.anchored = strings.Contains(line, "/")
		if strings.HasSuffix(line, "/**") {
			line += "/*" // to git, what is inside; to doublestar, the folder too
		}
		// Braces mean nothing to git.
		rule.glob = strings.NewReplacer(`\\`, `\\`, `\{`, `\{`, `\}`, `\}`, "{", `\{`, "}", `\}`).Replace(strings.TrimPrefix(line, "/"))
		if doublestar.ValidatePattern(rule.glob) {
			rules = append(rules, rule)
		}
	}
	return rules
}

// ignored lets the last rule that matches decide.
func ignored(rules []ignoreRule, file string, isDir bool) bool {
	for _, rule := range slices.Backward(rules) {
		name := path.Base(file)
		if rule.anchored {
			name = strings.TrimPrefix(file, rule.prefix)
		}
		if (isDir || !rule.dirsOnly) && doublestar.MatchUnvalidated(rule.glob, name) {
			return !rule.negated
		}
	}
	return false
}
