package scratch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sourcegraph/conc/pool"

	"proofmark/features/toolchains"
	"proofmark/features/workspace"
)

// walk is the work of one SyncTo. It enters only what it has seen to be a folder, and writes only
// new files, so no link can lead it out of the copy.
type walk struct {
	Tree
	ctx    context.Context
	place  toolchains.Scratch
	target string
	files  fs.FS
	// since is when the copy was last right.
	since time.Time
	// stale holds the files that the target changes, with their folders, and unlike those that
	// differ from the workspace's.
	stale, unlike map[string]bool
	// withIgnored holds the folders in which the copy has ignored files.
	withIgnored map[string]bool
	written     atomic.Int64

	mu sync.Mutex
	// ignored lists the workspace's files and folders that no snapshot holds.
	ignored []string
}

// markStale reports false if the copy's last snapshot cannot be read.
func (w *walk) markStale(from string) bool {
	for change, err := range w.Repo.Changes(from, w.target) {
		if err != nil {
			return false
		}
		for file := change.Path; !w.stale[file]; file = path.Dir(file) {
			w.stale[file] = true
		}
	}
	return true
}

func (w *walk) abs(file string) string { return filepath.Join(w.place.Root, filepath.FromSlash(file)) }

// run goes down one level at a time, its folders in parallel.
func (w *walk) run() error {
	for level := []string{"."}; len(level) > 0; {
		workers := pool.NewWithResults[[]string]().WithMaxGoroutines(2 * runtime.NumCPU()).WithErrors().WithFirstError()
		for _, dir := range level {
			workers.Go(func() ([]string, error) { return w.folder(dir) })
		}
		below, err := workers.Wait()
		if err != nil {
			return err
		}
		level = nil
		for _, dirs := range below {
			level = append(level, dirs...)
		}
	}
	return w.copyIgnored()
}

// entry is what is known of a name in a folder of the copy.
type entry struct{ isDir, touched bool }

// list reads a folder of the copy, and says whether it or any of its files has been touched.
func (w *walk) list(dir string) (entries map[string]entry, touched bool, err error) {
	root, err := os.OpenRoot(w.abs(dir))
	if err != nil {
		return nil, false, err
	}
	defer root.Close()
	folder, err := root.Open(".")
	if err != nil {
		return nil, false, err
	}
	defer folder.Close()
	self, err := folder.Stat()
	if err != nil {
		return nil, false, err
	}
	infos, err := folder.Readdir(-1)
	entries, touched = make(map[string]entry, len(infos)), !workspace.ChangeTime(self).Before(w.since)
	for _, info := range infos {
		e := entry{isDir: info.IsDir(), touched: !workspace.ChangeTime(info).Before(w.since)}
		entries[info.Name()], touched = e, touched || e.touched
	}
	return entries, touched, err
}

// folder puts one folder's own entries right, and returns the folders in it.
func (w *walk) folder(dir string) (below []string, err error) {
	if err := w.ctx.Err(); err != nil {
		return nil, err
	}
	have, touched, err := w.list(dir)
	if err != nil {
		return nil, err
	}
	// Most folders hold the same names as before and as the workspace's, and no ignored ones.
	if !touched && !w.stale[dir] && !w.withIgnored[dir] && w.sameNames(dir, have) {
		for name, e := range have {
			if e.isDir {
				below = append(below, path.Join(dir, name))
			}
		}
		return below, nil
	}
	wanted, err := fs.ReadDir(w.files, dir)
	if err != nil {
		return nil, err
	}
	others, ignored := maps.Clone(have), w.ignoredIn(dir)
	for _, want := range wanted {
		file := path.Join(dir, want.Name())
		e, has := have[want.Name()]
		delete(others, want.Name())
		delete(ignored, want.Name())
		if !has || e.isDir != want.IsDir() || !e.isDir && (e.touched || w.stale[file]) {
			if err := w.put(file, want); err != nil {
				return nil, err
			}
		}
		if want.IsDir() {
			below = append(below, file)
		}
	}
	for name := range others {
		if !ignored[name] {
			err = errors.Join(err, os.RemoveAll(w.abs(path.Join(dir, name))))
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for name := range ignored {
		w.ignored = append(w.ignored, path.Join(dir, name))
	}
	return below, err
}

func namesIn(dir string) []string {
	folder, err := os.Open(dir)
	if err != nil {
		return nil
	}
	defer folder.Close()
	names, _ := folder.Readdirnames(-1) // What cannot be listed is not copied.
	return names
}

func (w *walk) sameNames(dir string, have map[string]entry) bool {
	names := namesIn(w.Workspace.Abs(dir))
	for _, name := range names {
		if _, has := have[name]; !has {
			return false
		}
	}
	return len(names) == len(have)
}

// ignoredIn returns the names in a folder of the workspace that its snapshot lacks.
func (w *walk) ignoredIn(dir string) map[string]bool {
	ignored := map[string]bool{}
	for _, name := range namesIn(w.Workspace.Abs(dir)) {
		ignored[name] = true
	}
	tracked, _ := fs.ReadDir(w.Repo.FS(w.Now), dir) // The folder may be only in the target.
	for _, entry := range tracked {
		delete(ignored, entry.Name())
	}
	return ignored
}

// put writes one entry of the snapshot anew.
func (w *walk) put(file string, want fs.DirEntry) error {
	if err := os.RemoveAll(w.abs(file)); err != nil {
		return err
	}
	if want.IsDir() {
		return os.Mkdir(w.abs(file), 0o755)
	}
	if want.Type() == fs.ModeSymlink {
		target, err := fs.ReadLink(w.files, file)
		if err != nil {
			return err
		}
		return os.Symlink(w.place.Move(target), w.abs(file))
	}
	info, _ := want.Info() // A snapshot's entry is its own description.
	content, err := w.open(file)
	if content == nil {
		return err
	}
	defer content.Close()
	return w.write(file, content, info.Mode().Perm())
}

// open prefers the disk, which has large files, and what git's filters made. It returns nil for a
// file that is not checked out.
func (w *walk) open(file string) (io.ReadCloser, error) {
	if !w.unlike[file] {
		info, err := os.Lstat(w.Workspace.Abs(file))
		if err == nil && info.Mode().IsRegular() && workspace.ChangeTime(info).Before(w.Taken) {
			if f, err := os.Open(w.Workspace.Abs(file)); err == nil {
				return f, nil
			}
		} else if err != nil && !w.Repo.OnDisk(w.Now, file) {
			return nil, nil
		}
	}
	content, err := w.files.Open(file)
	if err != nil {
		return nil, fmt.Errorf("that version of %s is not on record (%w)", file, err)
	}
	return content, nil
}

func (w *walk) write(file string, content io.Reader, mode fs.FileMode) error {
	f, err := os.OpenFile(w.abs(file), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	n, err := io.Copy(f, content)
	if w.written.Add(n) > MaxBytes {
		err = errTooLarge
	}
	return errors.Join(err, f.Close())
}

// marker spells what the copy remembers: its snapshot, and the folders that hold ignored files.
func (w *walk) marker() string {
	words := []string{w.target}
	for _, file := range w.ignored {
		words = append(words, path.Dir(file))
	}
	return strings.Join(words, "\x00")
}
