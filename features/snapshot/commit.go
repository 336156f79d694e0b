package snapshot

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
)

// commit is what snapshots need to know of one.
type commit struct {
	id, tree objectID
	parents  []objectID
	// seconds is the committer's date.
	seconds int64
}

func (r *Repo) commit(id objectID) (commit, error) {
	data, err := r.objects.read(id, plumbing.CommitObject)
	if err != nil {
		return commit{}, err
	}
	c := parseCommit(string(data))
	if c.id = id; c.tree.IsZero() {
		return commit{}, fmt.Errorf("read commit %s: %w", id, errDamaged)
	}
	return c, nil
}

func parseCommit(text string) (c commit) {
	headers, _, _ := strings.Cut(text, "\n\n")
	for line := range strings.SplitSeq(headers, "\n") {
		switch name, value, _ := strings.Cut(line, " "); name {
		case "tree":
			c.tree = idOf(value)
		case "parent":
			c.parents = append(c.parents, idOf(value))
		case "committer": // name <email> seconds zone
			if words := strings.Fields(value); len(words) >= 2 {
				c.seconds, _ = strconv.ParseInt(words[len(words)-2], 10, 64) // zero stands for no date
			}
		}
	}
	return c
}

// commitTree returns the empty tree for noID, which stands for no commit.
func (r *Repo) commitTree(id objectID) (objectID, error) {
	if id.IsZero() {
		return emptyTree, nil
	}
	c, err := r.commit(id)
	if err == nil && c.tree == id.format().hashObject(plumbing.TreeObject, nil) {
		return emptyTree, nil
	}
	return c.tree, err
}

// hadCommitAt reports whether the repository already had a commit at some time. It
// goes by file times where it can, since a commit's own date is whatever its
// maker says, and counts only whole seconds.
func (r *Repo) hadCommitAt(c commit, at time.Time) bool {
	objects := filepath.Join(r.ws.CommonDir, "objects")
	if info, err := os.Stat(loosePath(objects, c.id)); err == nil {
		return !info.ModTime().After(at)
	}
	// Packs are rewritten long after their objects came.
	packs, err := os.Stat(filepath.Join(objects, "pack"))
	return err == nil && !packs.ModTime().After(at) || c.seconds > 0 && c.seconds < at.Unix()
}
