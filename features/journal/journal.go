// Package journal stores what happened in a workspace: an append-only JSON Lines file for each
// session and each check, who wrote which file, and saved output.
//
// Any number of processes may append and read at once, and may die at any moment. A record is one
// write to a file opened for appending, and locks are the operating system's, so they end with
// their holder. Readers work from a file's end, so their cost does not grow with history. They skip
// a torn (half-written) line, report that they did, and ignore fields and kinds that they do not
// know.
package journal

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// Store is one workspace's journals.
type Store struct {
	dir string
}

// Open returns the store in a workspace's state folder. It touches nothing.
func Open(state string) *Store {
	return &Store{dir: state}
}

// Folders lists the folders whose files change when something is recorded.
func (s *Store) Folders() []string {
	var folders []string
	for _, name := range []string{"sessions", "checks", "running", "attempts", "background"} {
		folders = append(folders, filepath.Join(s.dir, name))
	}
	return folders
}

// NextSeq returns the next number of the sequence that orders the workspace's
// runs and turns. It is the time in microseconds, except that it never goes back.
func (s *Store) NextSeq(ctx context.Context) (int64, error) {
	unlock, err := s.Lock(ctx, "seq")
	if err != nil {
		return 0, err
	}
	defer unlock()
	path := filepath.Join(s.dir, "seq")
	f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return 0, cannotWrite(err)
	}
	defer f.Close()
	var text [20]byte
	n, _ := f.ReadAt(text[:], 0)
	last, _ := strconv.ParseInt(strings.TrimSpace(string(text[:n])), 10, 64)
	// Starting from the clock keeps the order even if this file is lost.
	next := max(last+1, time.Now().UnixMicro())
	if _, err := f.WriteAt(fmt.Appendf(nil, "%19d\n", next), 0); err != nil {
		return 0, cannotWrite(err)
	}
	return next, nil
}

// Lock waits for the named lock, which every process on the workspace shares.
func (s *Store) Lock(ctx context.Context, name string) (unlock func(), err error) {
	lock, err := s.lockFile(name)
	if err != nil {
		return nil, err
	}
	for delay := time.Millisecond; ; delay = min(2*delay, 25*time.Millisecond) {
		if ok, err := lock.TryLock(); err != nil {
			return nil, cannotWrite(err)
		} else if ok {
			return func() { _ = lock.Close() }, nil
		}
		select {
		case <-ctx.Done():
			return nil, fmt.Errorf("waiting for another Proofmark process (%s): %w", name, ctx.Err())
		case <-time.After(delay):
		}
	}
}

// TryLock takes the named lock if it is free.
func (s *Store) TryLock(name string) (unlock func(), ok bool) {
	lock, err := s.lockFile(name)
	if err != nil {
		return nil, false
	}
	if ok, _ := lock.TryLock(); !ok {
		return nil, false
	}
	return func() { _ = lock.Close() }, true
}

func (s *Store) lockFile(name string) (*flock.Flock, error) {
	dir := filepath.Join(s.dir, "locks")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, cannotWrite(err)
	}
	return flock.New(filepath.Join(dir, fileName(name))), nil
}

// fileName turns any id into a name that is safe on every file system, stays
// readable, and differs for ids that differ only in case or punctuation.
func fileName(id string) string {
	readable := strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' {
			return r
		}
		return '-'
	}, id)
	sum := sha256.Sum256([]byte(id))
	return readable[:min(len(readable), 48)] + "-" + hex.EncodeToString(sum[:6])
}

// writeFile creates a small file, and its folder if need be.
func writeFile(path, text string) error {
	err := os.WriteFile(path, []byte(text), 0o600)
	if errors.Is(err, fs.ErrNotExist) {
		if err = os.MkdirAll(filepath.Dir(path), 0o700); err == nil {
			err = os.WriteFile(path, []byte(text), 0o600)
		}
	}
	return cannotWrite(err)
}

func cannotWrite(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot write Proofmark's state: %w; free some space, "+
		"or point PROOFMARK_HOME at a folder that you can write", err)
}
