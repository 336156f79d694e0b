package setup

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"proofmark/features/workspace"
	"proofmark/server/agents"
)

// Change is one file's change.
type Change struct {
	// Path is absolute.
	Path string `json:"path"`
	// Action is "create", "update" or "delete".
	Action  string         `json:"action"`
	Purpose agents.Purpose `json:"purpose"`

	before, after []byte
}

// Diff shows the change in the unified format, under the given name.
func (c Change) Diff(name string) string {
	_, hunks, _ := strings.Cut(string(diff.Diff(name, c.before, name, c.after)), "\n")
	return hunks
}

// draft is a set of files as they will be, and writes nothing until commit.
type draft struct {
	record *installRecord
	files  []*Change
	notes  []string
}

func newDraft() *draft { return &draft{record: readRecord()} }

// identical also tells an empty file from none.
func identical(a, b []byte) bool { return (a == nil) == (b == nil) && bytes.Equal(a, b) }

func (d *draft) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(d.notes, note) {
		d.notes = append(d.notes, note)
	}
}

func (d *draft) open(file agents.File) (*Change, error) {
	for _, known := range d.files {
		if known.Path == file.Path {
			return known, nil
		}
	}
	data, err := agents.ReadSettings(file.Path)
	if err != nil {
		return nil, err
	}
	d.files = append(d.files, &Change{Path: file.Path, Purpose: file.Purpose, before: data, after: data})
	return d.files[len(d.files)-1], nil
}

func unparsable(path string, err error) error {
	return fmt.Errorf("%w; correct the file and run this again (nothing was changed)", fileError(path, err))
}

// put gives a file Proofmark's part, and reports whether it holds nothing else.
func (d *draft) put(file agents.File) (allOurs bool, err error) {
	change, err := d.open(file)
	if err != nil {
		return false, err
	}
	merged, err := file.Edit.Apply(change.after)
	if err != nil {
		return false, unparsable(file.Path, err)
	}
	original, err := file.Edit.Remove(change.after)
	if err != nil {
		return false, unparsable(file.Path, err)
	}
	if !identical(original, change.after) {
		original = d.record.restore(file.Path, original)
	}
	stripped, err := file.Edit.Remove(merged)
	if err != nil {
		return false, unparsable(file.Path, err)
	}
	d.record.remember(file.Path, stripped, original)
	change.after = merged
	return original == nil, nil
}

// take removes Proofmark's part from a file.
func (d *draft) take(file agents.File) error {
	change, err := d.open(file)
	if err != nil {
		return err
	}
	stripped, err := file.Edit.Remove(change.after)
	switch {
	case err != nil && bytes.Contains(change.after, []byte(agents.Server)):
		return unparsable(file.Path, err)
	case err == nil && !identical(stripped, change.after):
		change.after = d.record.restore(file.Path, stripped)
	}
	return nil
}

func (d *draft) changes() []Change {
	changes := []Change{}
	for _, file := range d.files {
		switch {
		case identical(file.before, file.after):
			continue
		case file.before == nil:
			file.Action = "create"
		case file.after == nil:
			file.Action = "delete"
		default:
			file.Action = "update"
		}
		changes = append(changes, *file)
	}
	return changes
}

// commit writes every change, or none. The caller holds the install record's lock.
func (d *draft) commit() error {
	changes := d.changes()
	for i, change := range changes {
		if err := d.replace(change.Path, change.before, change.after); err != nil {
			return errors.Join(fmt.Errorf("cannot write %s: %w", change.Path, err), d.undo(changes[:i]))
		}
	}
	if err := d.record.write(); err != nil {
		return errors.Join(fmt.Errorf("cannot record the install: %w", err), d.undo(changes))
	}
	return nil
}

func (d *draft) undo(written []Change) (err error) {
	for _, change := range slices.Backward(written) {
		err = errors.Join(err, d.replace(change.Path, change.after, change.before))
	}
	return err
}

func (d *draft) replace(path string, before, after []byte) error {
	// A running client rewrites some of these files.
	if now, err := agents.ReadSettings(path); err != nil || !identical(now, before) {
		return errors.Join(err, errors.New("another program has just changed it; run this again"))
	}
	if after == nil {
		return d.remove(path)
	}
	for dir := filepath.Dir(path); !exists(dir) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if !slices.Contains(d.record.Folders, dir) {
			d.record.Folders = append(d.record.Folders, dir)
		}
	}
	perm := fs.FileMode(0o644) // a file that exists keeps its own
	if home, _ := os.UserHomeDir(); before == nil && filepath.Dir(path) == home {
		perm = 0o600 // the client will keep its account there
	}
	return workspace.WriteFile(path, after, perm)
}

// remove deletes a file, and the folders that were made for it and are now empty.
func (d *draft) remove(path string) error {
	target, err := filepath.EvalSymlinks(path)
	if err == nil {
		err = os.Remove(target)
	}
	if err != nil {
		return err
	}
	for dir := filepath.Dir(path); slices.Contains(d.record.Folders, dir) &&
		os.Remove(dir) == nil; dir = filepath.Dir(dir) {
		d.record.Folders = slices.DeleteFunc(d.record.Folders, func(made string) bool { return made == dir })
	}
	return nil
}
