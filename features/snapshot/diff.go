package snapshot

import (
	"cmp"
	"errors"
	"iter"
	"slices"

	"proofmark/protocol"
)

// Diff returns the files that differ between two trees, sorted by path. It
// looks inside submodules; one whose commit was never fetched is a single
// change of mode 0o160000. The error is ErrMissing if a tree is gone.
func (r *Repo) Diff(from, to string) ([]protocol.Change, error) {
	var changes []protocol.Change
	for change, err := range r.changes(from, to, false) {
		if err != nil {
			return nil, err
		}
		changes = append(changes, change)
	}
	return changes, nil
}

// Changes is Diff for deciding whether evidence is fresh. It yields what Diff returns, and then the
// files that git stores alike but that differ on disk, with Old equal to New. It reads trees only
// as the caller iterates. An error is the last thing yielded.
func (r *Repo) Changes(from, to string) iter.Seq2[protocol.Change, error] {
	return r.changes(from, to, true)
}

func (r *Repo) changes(from, to string, onDisk bool) iter.Seq2[protocol.Change, error] {
	return func(yield func(protocol.Change, error) bool) {
		before, errFrom := parseID(from)
		after, errTo := parseID(to)
		err := cmp.Or(errFrom, errTo)
		if err == nil {
			err = r.diff("", folder(before), folder(after), yield)
		}
		if err == nil && onDisk {
			err = r.diffNotes(before, after, yield)
		}
		if err != nil && !errors.Is(err, errStopped) {
			yield(protocol.Change{}, err)
		}
	}
}

var errStopped = errors.New("the caller has seen enough")

// pair is a path's two versions: files, or folders when key ends in a slash.
type pair struct {
	key           string
	before, after node
}

func (r *Repo) diff(prefix string, before, after node, yield func(protocol.Change, error) bool) error {
	if before == after {
		return nil
	}
	pairs, err := r.differing(before, after)
	if err != nil {
		return err
	}
	for _, p := range pairs {
		if p.before.isDir() || p.after.isDir() {
			if err := r.diff(prefix+p.key, p.before, p.after, yield); err != nil {
				return err
			}
		} else if !yield(protocol.Change{Path: prefix + p.key, Old: p.before.entry(), New: p.after.entry()}, nil) {
			return errStopped
		}
	}
	return nil
}

// differing returns the children in which two folders differ, in path order.
func (r *Repo) differing(before, after node) ([]pair, error) {
	left, errLeft := r.children(before)
	right, errRight := r.children(after)
	if err := cmp.Or(errLeft, errRight); err != nil {
		return nil, err
	}
	var names []string
	for name, child := range left {
		if right[name] != child {
			names = append(names, name)
		}
	}
	for name := range right {
		if !left[name].exists() {
			names = append(names, name)
		}
	}
	var pairs []pair
	for _, name := range names {
		if name == notesName {
			continue
		}
		a, errA := r.open(left[name])
		b, errB := r.open(right[name])
		if err := cmp.Or(errA, errB); err != nil {
			return nil, err
		}
		files, dirs := pair{name, a, b}, pair{key: name + "/"}
		if a.isDir() {
			files.before, dirs.before = node{}, a
		}
		if b.isDir() {
			files.after, dirs.after = node{}, b
		}
		for _, p := range []pair{files, dirs} {
			if p.before != p.after {
				pairs = append(pairs, p)
			}
		}
	}
	slices.SortFunc(pairs, func(a, b pair) int { return cmp.Compare(a.key, b.key) })
	return pairs, nil
}
