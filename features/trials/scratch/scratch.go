// Package scratch keeps a copy of a workspace in its state folder, and brings
// that copy to any snapshot by writing only what differs.
//
// The workspace is only ever read. The copy remembers its snapshot and when it
// was brought there. Whatever a test, or a process that was killed, has written
// since then has a later change time, and is put right the next time. One process
// uses the copy at a time; its caller sees to that.
package scratch

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"proofmark/features/snapshot"
	"proofmark/features/toolchains"
	"proofmark/features/workspace"
)

// The limits of a copy.
const (
	// MaxBytes bounds what is written for one snapshot, and what pruning leaves, caches included.
	MaxBytes = 4 << 30
	// MaxIgnoredBytes and MaxIgnoredFiles bound the ignored files that are copied.
	MaxIgnoredBytes = 256 << 20
	MaxIgnoredFiles = 20_000
	// maxIdle is how long a copy that nothing uses is kept.
	maxIdle = 7 * 24 * time.Hour
)

// Tree is the copy of one workspace.
type Tree struct {
	Workspace  workspace.Workspace
	Repo       *snapshot.Repo
	Toolchains toolchains.Set
	// Now is a snapshot of the workspace that was begun at Taken. Files that have not changed since
	// are copied from disk.
	Now   string
	Taken time.Time
	// Withhold reports an ignored file that must stay out of the copy. It may be nil.
	Withhold func(file string, info fs.FileInfo, inIgnoredFolder bool) bool
}

func home(ws workspace.Workspace) string { return filepath.Join(ws.State, "scratch") }

// Place says where the copy lies. Its folder has the workspace's name, which tools and tests may use.
func (t Tree) Place() toolchains.Scratch {
	dir := home(t.Workspace)
	if state, err := filepath.EvalSymlinks(t.Workspace.State); err == nil {
		dir = filepath.Join(state, "scratch")
	}
	return toolchains.Scratch{
		Original: t.Workspace.Root, Root: filepath.Join(dir, "tree", filepath.Base(t.Workspace.Root)),
		Cache: filepath.Join(dir, "cache"),
	}
}

// SyncTo makes the copy hold a snapshot, with the workspace's dependencies and other ignored files.
func (t Tree) SyncTo(ctx context.Context, tree string) error {
	err := t.syncTo(ctx, tree)
	if errors.Is(err, fs.ErrPermission) {
		// A test has locked one of its folders.
		if err = removeAll(home(t.Workspace)); err == nil {
			err = t.syncTo(ctx, tree)
		}
	}
	if errors.Is(err, errTooLarge) {
		return errors.Join(err, removeAll(home(t.Workspace)))
	}
	return err
}

var errTooLarge = fmt.Errorf("the project is over the limit of %d GiB for a copy", MaxBytes>>30)

func (t Tree) syncTo(ctx context.Context, tree string) error {
	marker := filepath.Join(home(t.Workspace), "at")
	w := &walk{
		Tree: t, ctx: ctx, place: t.Place(), target: tree, files: t.Repo.FS(tree), stale: map[string]bool{},
		unlike: map[string]bool{},
	}
	if err := os.MkdirAll(w.place.Root, 0o700); err != nil {
		return err
	}
	unlike, err := t.Repo.Diff(t.Now, tree)
	if err != nil {
		return err
	}
	for _, change := range unlike {
		w.unlike[change.Path] = true
	}
	// With no marker, or none whose snapshot is still stored, all counts as touched.
	at, _ := os.ReadFile(marker)
	remembered := strings.Split(string(at), "\x00")
	w.withIgnored = map[string]bool{}
	for _, dir := range remembered[1:] {
		w.withIgnored[dir] = true
	}
	if info, err := os.Stat(marker); err == nil && w.markStale(remembered[0]) {
		w.since = workspace.ChangeTime(info)
	}
	if err := w.run(); err != nil {
		return err
	}
	return workspace.WriteFile(marker, []byte(w.marker()), 0o600)
}

// Prune removes a workspace's copy if it has been idle for a week, or has outgrown its limit.
func Prune(ws workspace.Workspace) error {
	info, err := os.Stat(home(ws))
	if err != nil {
		return nil //nolint:nilerr // There is no copy.
	}
	var bytes int64
	if time.Since(info.ModTime()) < maxIdle {
		if bytes, _ = measure(home(ws), -1); bytes <= MaxBytes {
			return nil
		}
	}
	return removeAll(home(ws))
}

// measure sums what can be seen under a path, and stops after so many files. It follows no link.
func measure(dir string, most int) (bytes int64, files int) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if info, err := entry.Info(); err == nil {
				bytes, files = bytes+info.Size(), files+1
			}
		}
		if files == most {
			return fs.SkipAll
		}
		return nil
	})
	return bytes, files
}

// removeAll also removes what lies in folders that were made read-only. It follows no link.
func removeAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) // If it fails, so does the removal.
		}
		return nil
	})
	return os.RemoveAll(dir)
}
