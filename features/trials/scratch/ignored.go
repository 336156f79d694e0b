package scratch

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"proofmark/features/judge"
	"proofmark/features/toolchains"
	"proofmark/features/workspace"
)

// budget is what is left for the copies of ignored files.
type budget struct {
	bytes int64
	files int
}

// copyIgnored adds the workspace's files that are not in its snapshot. The shallowest come first,
// and a folder that does not fit the budget is left out whole.
func (w *walk) copyIgnored() (err error) {
	slices.SortFunc(w.ignored, func(a, b string) int {
		if depth := strings.Count(a, "/") - strings.Count(b, "/"); depth != 0 {
			return depth
		}
		return strings.Compare(a, b)
	})
	left := budget{MaxIgnoredBytes, MaxIgnoredFiles}
	for _, file := range w.ignored {
		err = errors.Join(err, w.ctx.Err(), w.copyIgnoredPath(file, &left))
		if err != nil {
			break
		}
	}
	return err
}

// copyIgnoredPath brings one ignored file or folder into the copy. left is nil inside a folder that
// has already been counted against the budget.
func (w *walk) copyIgnoredPath(file string, left *budget) error {
	original, copied := w.Workspace.Abs(file), w.abs(file)
	info, err := os.Lstat(original)
	if err != nil || w.isForeign(file, info) {
		return os.RemoveAll(copied)
	}
	kind := toolchains.Copied
	if !info.Mode().IsRegular() {
		kind = w.Toolchains.Classify(original)
	}
	switch {
	case kind == toolchains.Linked:
		return link(original, copied)
	case kind == toolchains.Mirrored:
		return w.mirror(original, copied)
	case kind == toolchains.Rebuilt:
		return os.RemoveAll(copied)
	case info.Mode().Type() == fs.ModeSymlink:
		return w.relink(original, copied)
	case left != nil && !left.spend(original):
		return os.RemoveAll(copied)
	case info.IsDir():
		return fill(original, copied, func(name string) error { return w.copyIgnoredPath(path.Join(file, name), nil) })
	case !info.Mode().IsRegular() || w.Withhold != nil && w.Withhold(file, info, left == nil):
		return os.RemoveAll(copied)
	}
	if had, err := os.Lstat(copied); err == nil && had.Mode().IsRegular() && had.Size() == info.Size() &&
		had.ModTime().Equal(info.ModTime()) &&
		workspace.ChangeTime(had).Before(w.since) && workspace.ChangeTime(info).Before(workspace.ChangeTime(had)) {
		return nil
	}
	content, err := os.Open(original)
	if err != nil {
		return os.RemoveAll(copied) // The tests could not read it either.
	}
	defer content.Close()
	return errors.Join(os.RemoveAll(copied), w.write(file, content, info.Mode().Perm()),
		os.Chtimes(copied, info.ModTime(), info.ModTime()))
}

// isForeign reports what is no part of the project: git's files, the agents', Proofmark's state, another work tree.
func (w *walk) isForeign(file string, info fs.FileInfo) bool {
	original := w.Workspace.Abs(file)
	return path.Base(file) == ".git" || judge.IsAgentFile(file+"/", w.Workspace.AgentFolders()) ||
		info.IsDir() && (toolchains.Has(original, ".git") ||
			strings.HasPrefix(w.place.Root, original+string(filepath.Separator)))
}

func (b *budget) spend(original string) bool {
	bytes, files := measure(original, b.files+1)
	if bytes > b.bytes || files > b.files {
		return false
	}
	b.bytes, b.files = b.bytes-bytes, b.files-files
	return true
}

// fill makes a real folder, removes what the original lacks, and has each of the original's entries made.
func fill(original, copied string, each func(name string) error) (err error) {
	if info, statErr := os.Lstat(copied); statErr != nil || !info.IsDir() {
		if err := errors.Join(os.RemoveAll(copied), os.Mkdir(copied, 0o755)); err != nil {
			return err
		}
	}
	names := namesIn(original)
	slices.Sort(names)
	for _, name := range namesIn(copied) {
		if _, wanted := slices.BinarySearch(names, name); !wanted {
			err = errors.Join(err, os.RemoveAll(filepath.Join(copied, name)))
		}
	}
	for _, name := range names {
		err = errors.Join(err, each(name))
	}
	return err
}

// mirror links each installed package by itself. A link to a package of the
// workspace then leads into the copy, and the caches that tools keep among the packages are the copy's own.
func (w *walk) mirror(original, copied string) error {
	return fill(original, copied, func(name string) error {
		from, to := filepath.Join(original, name), filepath.Join(copied, name)
		info, err := os.Lstat(from)
		switch {
		case err != nil:
			return os.RemoveAll(to)
		case info.Mode().Type() == fs.ModeSymlink:
			return w.relink(from, to)
		case name == ".bin" || name[0] == '@':
			return w.mirror(from, to)
		case name[0] == '.' && !slices.Contains([]string{
			".pnpm", ".store", ".bun", ".deno", ".prisma", ".modules.yaml", ".yarn-state.yml",
		}, name):
			return os.RemoveAll(to)
		}
		return link(from, to)
	})
}

// relink copies a link, so that it leads to the same place in the copy, or to the same place outside the workspace.
func (w *walk) relink(original, copied string) error {
	target, err := os.Readlink(original)
	if err != nil {
		return err
	}
	if !filepath.IsAbs(target) {
		dir, _ := filepath.EvalSymlinks(filepath.Dir(original)) // It has just been read.
		target = filepath.Join(dir, target)
	}
	return link(w.place.Move(filepath.Clean(target)), copied)
}

func link(target, name string) error {
	if had, _ := os.Readlink(name); had == target {
		return nil
	}
	return errors.Join(os.RemoveAll(name), os.Symlink(target, name))
}
