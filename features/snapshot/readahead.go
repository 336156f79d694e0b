package snapshot

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
)

// maxQuestions is how many ids go to git in one write. They fit the smallest pipe, 4 KiB,
// so the write never waits for a git that is itself waiting for us to read.
const maxQuestions = 60

// ReadAhead loads folders that are about to be read. Asking git for many at once is
// several times faster than waiting for each answer. It is only a hint: whatever
// goes wrong here is met again, and reported, by the read itself.
func (t treeFS) ReadAhead(dirs []string) {
	repo := t.repo
	if repo.objects.user == nil {
		return
	}
	var ids []objectID
	for _, dir := range dirs {
		n, err := t.resolve(dir, true)
		if _, cached := repo.trees.get(n.id); err != nil || !n.isDir() || cached {
			continue
		}
		// Git is not asked for our own trees: in a partial clone it would try to fetch them.
		if _, err := os.Stat(loosePath(repo.objects.dir, n.id)); absent(err) {
			ids = append(ids, n.id)
		}
	}
	for some := range slices.Chunk(ids, maxQuestions) {
		for id, data := range repo.objects.user.readTrees(some) {
			if tree, err := decodeTree(string(data), id.format()); err == nil {
				repo.trees.put(id, tree)
			}
		}
	}
}

// readTrees returns those of the trees that git gives without trouble.
func (c *catFile) readTrees(ids []objectID) map[objectID][]byte {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.running == nil && c.start() != nil {
		return nil
	}
	b := c.running
	defer b.idle.Reset(idleTimeout)
	var questions strings.Builder
	for _, id := range ids {
		questions.WriteString(id.String() + "\n")
	}
	if _, err := io.WriteString(b.input, questions.String()); err != nil {
		c.stop()
		return nil
	}
	trees := make(map[objectID][]byte, len(ids))
	for _, id := range ids {
		kind, data, err := readAnswer(b.output)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			c.stop() // The next reader must not get the answers that are left.
			break
		}
		if kind == plumbing.TreeObject {
			trees[id] = data
		}
	}
	return trees
}
