// Package blame says which turn wrote each line of a file, and where a turn
// only deleted lines.
//
// A line keeps its turn while others edit around it, and loses it when someone
// else changes it or it is merged. CRLF and LF are the same. The package
// does no I/O: versions are named by ids and fetched by the caller's function.
package blame

import (
	"bytes"
	"fmt"
	"slices"
	"sync"

	"github.com/sourcegraph/conc/iter"

	"proofmark/features/snapshot"
	"proofmark/protocol"
)

// Edit is what one turn did to the file.
type Edit struct {
	// Turn is any name by which the caller knows the turn.
	Turn string
	// Old and New are the ids of the two versions; "" is no file.
	Old, New string
}

// Region is a stretch of the current text that one turn changed. Lines count from 1.
type Region struct {
	Turn string
	// Start and End are the first and last line of Written and Deleted.
	Start, End int
	// Written lists the lines that the turn wrote.
	Written []int
	// Deleted lists the lines above which the turn only deleted. A deletion at
	// the end of the file is given to the last line.
	Deleted []int
}

// File blames one file, and remembers enough that the next call costs only what
// has changed: more edits, another last edit, other text. It is safe for
// concurrent use, and holds about four copies of the file.
type File struct {
	load func(id string) ([]byte, error)

	mu sync.Mutex
	// edits lead to latest. All but the last lead to earlier, which is kept
	// because the last turn may be open, and its edit still growing.
	edits           []Edit
	earlier, latest version
	merged          version
	// answer is for text, while answered is set.
	text     []byte
	answer   []Region
	answered bool
}

// New returns a File that fetches versions with load, such as a Repo's Blob. It is called from several goroutines.
func New(load func(id string) ([]byte, error)) *File {
	return &File{load: load, latest: version{owners: unowned(0)}}
}

// Regions returns the regions of text, which may be an unsaved buffer, from
// top to bottom. Edits come oldest first. Merged is the id of the version
// that is merged, or "" if that has no such file. The result is
// shared between calls and must not be changed.
func (f *File) Regions(edits []Edit, merged string, text []byte) ([]Region, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.answered && merged == f.merged.id && slices.Equal(edits, f.edits) && bytes.Equal(text, f.text) {
		return f.answer, nil
	}
	f.answered = false
	if err := f.catchUp(edits); err != nil {
		return nil, err
	}
	if merged != f.merged.id {
		content, err := f.content(merged)
		if err != nil {
			return nil, err
		}
		f.merged = version{id: merged, content: content}
	}
	now := f.latest.follow(snapshot.Hunks(f.latest.content, text), nobody)
	f.answer = now.unmerged(snapshot.Hunks(f.merged.content, text)).regions(edits)
	f.text, f.answered = append(f.text[:0], text...), true
	return f.answer, nil
}

// version is the file at one point in its history.
type version struct {
	id      string
	content []byte
	owners
}

func (f *File) catchUp(edits []Edit) error {
	shared := 0
	for shared < min(len(edits), len(f.edits)) && edits[shared] == f.edits[shared] {
		shared++
	}
	switch {
	case shared == len(f.edits):
	case shared == len(f.edits)-1 && f.earlier.gaps != nil:
		f.edits, f.earlier, f.latest = f.edits[:shared], version{}, f.earlier
	default:
		f.edits, f.earlier, f.latest = nil, version{}, version{owners: unowned(0)}
	}
	for batch := range slices.Chunk(edits[len(f.edits):], batchSize) {
		if err := f.advance(batch); err != nil {
			return err
		}
	}
	return nil
}

// batchSize is how many edits are loaded at once. Loading and comparing are nearly all the work, and use every core.
const batchSize = 16

// step is a version that follows another, and how the two differ.
type step struct {
	version
	before *version
	hunks  []protocol.Hunk
	err    error
}

func (f *File) advance(edits []Edit) error {
	steps, last := make([]step, 2*len(edits)), new(f.latest)
	for i := range steps {
		steps[i].id, steps[i].before = [...]string{edits[i/2].Old, edits[i/2].New}[i%2], last
		if steps[i].id != last.id {
			last = &steps[i].version
		}
	}
	iter.ForEach(steps, func(s *step) {
		if s.id != s.before.id {
			s.content, s.err = f.content(s.id)
		}
	})
	iter.ForEach(steps, func(s *step) {
		if s.id != s.before.id {
			s.hunks = snapshot.Hunks(s.before.content, s.content)
		}
	})
	for i, edit := range edits {
		now := f.latest
		// What differs from the last turn's result was someone else's edit.
		for j, by := range [...]owner{nobody, owner(len(f.edits) + 1)} {
			if s := steps[2*i+j]; s.err != nil {
				return s.err
			} else if s.id != now.id {
				now = version{s.id, s.content, now.follow(s.hunks, by)}
			}
		}
		f.edits, f.earlier, f.latest = append(f.edits, edit), f.latest, now
	}
	return nil
}

func (f *File) content(id string) ([]byte, error) {
	if id == "" {
		return nil, nil
	}
	content, err := f.load(id)
	if err != nil {
		return nil, fmt.Errorf("find which turn wrote each line: %w", err)
	}
	return content, nil
}
