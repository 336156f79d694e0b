package workspace

import (
	"crypto/sha256"
	"encoding/hex"
	"iter"
	"os"
	"path/filepath"
	"time"
)

// ancestors yields dir and each folder above it.
func ancestors(dir string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for at := dir; yield(at) && filepath.Dir(at) != at; {
			at = filepath.Dir(at)
		}
	}
}

// resolve follows the symlinks in as much of an absolute path as exists, and gives a folder one spelling.
func resolve(path string) string {
	for dir := range ancestors(path) {
		if target, err := filepath.EvalSymlinks(dir); err == nil {
			return filepath.Join(storedSpelling(target), path[len(dir):])
		}
	}
	return path
}

// SameFile reports whether two paths lead to one file, however they are spelt or linked.
func SameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// id turns a path into a file name.
func id(path string) string {
	sum := sha256.Sum256([]byte(path))
	return hex.EncodeToString(sum[:12])
}

// Abs turns the workspace's name for a file into an absolute path.
func (w Workspace) Abs(path string) string {
	return filepath.Join(w.Root, filepath.FromSlash(path))
}

// ChangedAt is when a path last changed. For a deleted file, its folder tells.
func (w Workspace) ChangedAt(path string) time.Time {
	for abs := w.Abs(path); ; abs = filepath.Dir(abs) {
		if info, err := os.Lstat(abs); err == nil {
			return ChangeTime(info)
		}
		if abs == filepath.Dir(abs) {
			return time.Time{}
		}
	}
}
