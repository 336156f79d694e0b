package snapshot

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"

	"proofmark/features/bug"
	"proofmark/protocol"
)

// A check runs on the disk, which may differ from git's tree: a sparse checkout leaves files out,
// and git normalises line endings. So a snapshot's tree may have one hidden folder of "disk notes".
// The note at a file's path is the id of its bytes on disk, or says that the file or folder is not
// there.

// notesName is a name that git allows in no tree.
const notesName = ".git"

// maxWatched bounds the clean files whose bytes a snapshot compares with git's version.
const maxWatched = 2000

func absentNote(format hashFormat) node {
	return node{format.hashObject(plumbing.BlobObject, []byte("not on disk")), filemode.Symlink}
}

func (n node) saysAbsent() bool { return n.mode == filemode.Symlink }

// noteConverted notes the files whose bytes are not what git's tree holds. It
// looks at dirty files, at those that were staged or checked out lately, and at
// those that the last snapshot noted; reading all would cost too much.
func (t *workTree) noteConverted(ctx context.Context, tree objectID, st *status, dirty []dirtyFile) error {
	listFile := filepath.Join(t.indexDir(), convertedList)
	last, err := os.ReadFile(listFile)
	if err != nil && !absent(err) {
		return stateError(err)
	}
	clean := strings.FieldsFunc(string(last), func(c rune) bool { return c == 0 })
	for _, path := range st.recent {
		clean = append(clean, string(path))
	}
	watched := map[string]node{}
	for _, path := range clean {
		if len(watched) < maxWatched && validPath(path) {
			watched[path] = node{}
		}
	}
	for _, file := range dirty {
		watched[file.path] = file.staged
	}
	var noted []string
	for _, path := range slices.Sorted(maps.Keys(watched)) {
		rules := t.rulesIn(parentOf(path))
		if !rules.converts && !rules.normalises {
			continue
		}
		onDisk, mayDiffer, err := t.bytesOnDisk(path, rules)
		staged := watched[path]
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		} else if onDisk.IsZero() || !mayDiffer && onDisk != staged.id {
			continue
		}
		stored, err := t.repo.lookup(tree, path)
		if err != nil {
			return err
		}
		// A file that git calls modified, and stores as before, has other bytes than when it was checked out.
		if stored.exists() && (stored.id != onDisk || stored == staged) {
			t.notes[t.prefix+path], noted = node{onDisk, filemode.Regular}, append(noted, path)
		}
	}
	if list := []byte(strings.Join(noted, "\x00")); !bytes.Equal(list, last) {
		return t.repo.objects.writeAtomically(listFile, list)
	}
	return nil
}

// convertedList is the file that names what the last snapshot noted as converted.
const convertedList = "converted"

// bytesOnDisk returns the id of a file as it is, and whether git might store it
// otherwise. The id is zero for a file that a snapshot does not read.
func (t *workTree) bytesOnDisk(path string, rules rules) (id objectID, mayDiffer bool, err error) {
	st, err := lstat(t.abs(path))
	if err != nil || !st.mode.IsRegular() {
		return noID, false, unlessUnreadable(err)
	}
	var key objectID
	if st.settled(t.start) {
		key = digest("on disk", t.prefix, path, st, t.format)
	}
	// In the cache, the mode Executable stands for a file with CRLF.
	known, ok := t.cache.known[key]
	if !ok {
		data, err := readContent(t.abs(path), st)
		if err != nil {
			return noID, false, unlessUnreadable(err)
		}
		if known = (node{t.format.hashObject(plumbing.BlobObject, data), filemode.Regular}); bytes.Contains(data,
			[]byte("\r\n")) {
			known.mode = filemode.Executable
		}
	}
	t.cache.remember(key, known)
	return known.id, rules.converts || known.mode == filemode.Executable, nil
}

// unlessUnreadable drops the errors of files that are gone, or that stand in by their size and times.
func unlessUnreadable(err error) error {
	if absent(err) || errors.Is(err, ErrTooLarge) || errors.Is(err, fs.ErrPermission) {
		return nil
	}
	return err
}

// withNotes returns git's tree with the disk notes added, if there are any.
func (j *snapshotJob) withNotes(tree objectID) (objectID, error) {
	if len(j.notes) == 0 {
		return tree, nil
	}
	notes, err := j.repo.overlay(node{}, j.notes)
	if err != nil {
		return noID, err
	}
	return j.repo.overlay(folder(tree), map[string]node{notesName: folder(notes)})
}

// OnDisk reports whether a file of a snapshot was on disk when that was taken.
// One outside a sparse checkout, or a submodule that is not checked out, was
// not, so no check can have read it. In doubt the answer is false.
func (r *Repo) OnDisk(fingerprint, path string) bool {
	tree, err := parseID(fingerprint)
	at := folder(tree)
	for name := range strings.SplitSeq(notesName+"/"+path, "/") {
		if err != nil || !at.isDir() {
			break
		}
		var children listing
		children, err = r.children(at)
		at = children[name]
	}
	bug.Log("read which files were on disk", err)
	return err == nil && !at.saysAbsent()
}

// diffNotes yields the files that two trees store alike, but whose notes differ.
func (r *Repo) diffNotes(before, after objectID, yield func(protocol.Change, error) bool) error {
	if before == after {
		return nil
	}
	left, errLeft := r.lookup(before, notesName)
	right, errRight := r.lookup(after, notesName)
	if err := cmp.Or(errLeft, errRight); err != nil {
		return err
	}
	var paths []string
	if err := r.diff("", left, right, func(note protocol.Change, _ error) bool {
		paths = append(paths, note.Path)
		return true
	}); err != nil {
		return err
	}
	same := func(change protocol.Change, _ error) bool {
		change.Old = change.New
		return yield(change, nil)
	}
	for _, path := range paths {
		was, errWas := r.lookup(before, path)
		is, err := r.lookup(after, path)
		switch err = cmp.Or(errWas, err); {
		case err != nil:
		case is.isDir():
			err = r.diff(path+"/", node{}, is, same)
		case is.exists() && is == was && !same(protocol.Change{Path: path, New: is.entry()}, nil):
			err = errStopped
		}
		if err != nil {
			return err
		}
	}
	return nil
}
