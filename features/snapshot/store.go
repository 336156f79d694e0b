package snapshot

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"proofmark/features/workspace"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/objfile"
)

// store writes loose objects to a folder of its own. It reads from that, and
// through git from the user's repository and its submodules.
type store struct {
	dir  string
	user *catFile // nil without git
	// lastFailure is the newest error of a read, for Guard.
	lastFailure atomic.Pointer[error]
}

func loosePath(dir string, id objectID) string {
	hex := id.String()
	return filepath.Join(dir, hex[:2], hex[2:])
}

func (s *store) read(id objectID, want plumbing.ObjectType) ([]byte, error) {
	own := loosePath(s.dir, id)
	kind, data, err := readLoose(own)
	if errors.Is(err, errDamaged) {
		// A power cut can leave a torn object. The next snapshot rewrites it.
		os.Remove(own)
		err = fs.ErrNotExist
	}
	if errors.Is(err, fs.ErrNotExist) && s.user != nil {
		kind, data, err = s.user.read(id)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s %s: %w", want, id, ErrMissing)
	case err != nil:
		if err = fmt.Errorf("read %s %s: %w", want, id, err); !errors.Is(err, ErrTooLarge) {
			s.lastFailure.Store(&err)
		}
		return nil, err
	case kind != want:
		return nil, fmt.Errorf("%s is a %s, not a %s", id, kind, want)
	}
	return data, nil
}

// alternates lists the objects folders that git would not look in by itself:
// those of submodules, and what was fetched for a partial clone.
func (s *store) alternates() []string {
	dirs := []string{s.fetchedDir()}
	// A link that cannot be read makes its objects missing, and what rests on them stale.
	links, _ := os.ReadDir(s.linkDir())
	for _, link := range links {
		if dir, err := os.ReadFile(filepath.Join(s.linkDir(), link.Name())); err == nil {
			dirs = append(dirs, string(dir))
		}
	}
	return slices.DeleteFunc(dirs, func(dir string) bool {
		info, err := os.Stat(dir)
		return err != nil || !info.IsDir()
	})
}

func (s *store) fetchedDir() string { return filepath.Join(s.dir, "fetched") }

func (s *store) linkDir() string { return filepath.Join(s.dir, "submodules") }

// link records a submodule's objects folder, for every process to read from.
func (s *store) link(dir string) error {
	file := filepath.Join(s.linkDir(), digest(dir).String())
	if info, err := os.Stat(file); err == nil && info.Size() > 0 {
		return nil
	}
	return s.writeAtomically(file, []byte(dir))
}

var errDamaged = errors.New("the object is damaged; run `git fsck`")

func readLoose(path string) (plumbing.ObjectType, []byte, error) {
	file, err := os.Open(path)
	if err != nil {
		if absent(err) {
			err = fs.ErrNotExist
		}
		return plumbing.InvalidObject, nil, err
	}
	defer file.Close()
	damaged := func() error { return fmt.Errorf("%s: %w", path, errDamaged) }
	reader, err := objfile.NewReader(file)
	if err != nil {
		return plumbing.InvalidObject, nil, damaged()
	}
	defer reader.Close()
	kind, size, err := reader.Header()
	if err != nil || size < 0 {
		return kind, nil, damaged()
	}
	if size > MaxBlobSize {
		return kind, nil, ErrTooLarge
	}
	data := make([]byte, size)
	if _, err := io.ReadFull(reader, data); err != nil {
		return kind, nil, damaged()
	}
	return kind, data, nil
}

// write stores an object. One that is there already gets a new time, which
// tells Prune that it is in use.
func (s *store) write(format hashFormat, kind plumbing.ObjectType, data []byte) (objectID, error) {
	id := format.hashObject(kind, data)
	path, now := loosePath(s.dir, id), time.Now()
	if info, err := os.Stat(path); err == nil && info.Size() > 0 && os.Chtimes(path, now, now) == nil {
		return id, nil
	}
	var packed bytes.Buffer
	w := objfile.NewWriter(&packed)
	if err := w.WriteHeader(kind, int64(len(data))); err != nil {
		return id, err
	}
	_, err := w.Write(data)
	if err = errors.Join(err, w.Close()); err != nil {
		return id, err
	}
	return id, s.writeAtomically(path, packed.Bytes())
}

// writeAtomically makes a file appear whole. It does not sync: all that is placed can be
// made again, and a sync for each object would cost more than the snapshot.
func (s *store) writeAtomically(path string, data []byte) error {
	tmp, err := os.CreateTemp(s.tempDir(), "")
	if errors.Is(err, fs.ErrNotExist) && os.MkdirAll(s.tempDir(), 0o700) == nil {
		tmp, err = os.CreateTemp(s.tempDir(), "")
	}
	if err != nil {
		return stateError(err)
	}
	_, err = tmp.Write(data)
	if err = errors.Join(err, tmp.Close()); err == nil {
		err = publish(tmp.Name(), path)
	}
	if err != nil {
		os.Remove(tmp.Name())
		return stateError(err)
	}
	return nil
}

func publish(from, to string) error {
	err := workspace.Rename(from, to)
	if errors.Is(err, fs.ErrNotExist) && os.MkdirAll(filepath.Dir(to), 0o700) == nil {
		err = workspace.Rename(from, to)
	}
	return err
}

// tempDir holds unfinished files. Prune removes what killed processes left there.
func (s *store) tempDir() string { return filepath.Join(s.dir, "tmp") }

func stateError(err error) error {
	return fmt.Errorf("cannot store a snapshot: %w; free some space or make the folder writable, or set PROOFMARK_HOME",
		err)
}

// isLooseTree reads no more than the object's header.
func isLooseTree(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	reader, err := objfile.NewReader(file)
	if err != nil {
		return false
	}
	defer reader.Close()
	kind, _, err := reader.Header()
	return err == nil && kind == plumbing.TreeObject
}
