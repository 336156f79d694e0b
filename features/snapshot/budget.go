package snapshot

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"
)

// Which content a snapshot stores. All other files are only hashed: a change to
// one is seen like any other, but no diff can show it.
const (
	// maxAnyContent is the size up to which every file is stored.
	maxAnyContent = 16 << 10
	// maxOrdinaryText is the size up to which all text is stored.
	maxOrdinaryText = 256 << 10
	// largeTextBudget is how much larger text one snapshot stores.
	largeTextBudget = 32 << 20
)

// keeps decides whether a file's content is stored, and counts it against the budget.
func (j *snapshotJob) keeps(data []byte) bool {
	switch {
	case len(data) <= maxAnyContent:
		return true
	case !isText(data):
		return false
	}
	return len(data) <= maxOrdinaryText || j.largeText.Add(int64(len(data))) <= largeTextBudget
}

// isText is git's rule, a NUL near the start, except that marked UTF-16 is text.
func isText(data []byte) bool {
	const start = 8000
	return bytes.IndexByte(data[:min(len(data), start)], 0) < 0 ||
		bytes.HasPrefix(data, []byte("\xff\xfe")) || bytes.HasPrefix(data, []byte("\xfe\xff"))
}

// Trim removes the content of files until the stored objects fit in a budget of
// bytes: large files first, then the oldest. Trees stay, so what changed is
// still known. So does the content of the files that are dirty now.
func (r *Repo) Trim(budget int64) error {
	p := pruner{repo: r, olderThan: time.Now().Add(-clockGrain), unreferenced: map[objectID]bool{}}
	if _, err := p.list(); err != nil {
		return fmt.Errorf("trim snapshots: %w", err)
	}
	var total int64
	for _, info := range p.stored {
		total += info.Size()
	}
	p.keepCached()
	var ids []objectID
	for id := range p.unreferenced {
		ids = append(ids, id)
	}
	rank := func(info os.FileInfo) int64 { return -min(info.Size()/maxOrdinaryText, 1) }
	slices.SortFunc(ids, func(a, b objectID) int {
		return cmp.Or(cmp.Compare(rank(p.stored[a]), rank(p.stored[b])),
			p.stored[a].ModTime().Compare(p.stored[b].ModTime()))
	})
	var failures []error
	for _, id := range ids {
		if total > budget && !isLooseTree(loosePath(r.objects.dir, id)) {
			failures, total = append(failures, p.remove(id)), total-p.stored[id].Size()
		}
	}
	return errors.Join(failures...)
}
