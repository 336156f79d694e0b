package setup

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"proofmark/features/workspace"
	"proofmark/server/agents"
)

// installRecord is what an uninstall needs and cannot read from the files. Without it, Proofmark's
// parts are still removed, and only an empty list, a folder or a last newline may differ from
// before.
type installRecord struct {
	Version int `json:"version"`
	// Repairs turn a file without Proofmark's part into the file as it was,
	// where the two differ. They are keyed by the path and the former's
	// content, so a file that the user has changed since matches none.
	Repairs map[string]repair `json:"repairs"`
	// Folders are those that an install made.
	Folders []string `json:"folders"`
	// Users maps a user-level file to the projects that rely on it, and to
	// everyProject after a global install.
	Users map[string][]string `json:"users"`
}

const everyProject = "*"

// repair replaces Cut bytes at At. It holds no more of a file than it must,
// since a client's settings can hold credentials.
type repair struct {
	At   int    `json:"at"`
	Cut  int    `json:"cut"`
	Text []byte `json:"text"`
}

func recordPath() (string, error) {
	dir, err := workspace.StateDir()
	return filepath.Join(dir, "installs.json"), err
}

func readRecord() *installRecord {
	var read installRecord
	if path, err := recordPath(); err == nil {
		data, _ := agents.ReadSettings(path) // see the type's comment
		if json.Unmarshal(data, &read) == nil && read.Repairs != nil && read.Users != nil {
			return &read
		}
	}
	return &installRecord{Version: 1, Repairs: map[string]repair{}, Users: map[string][]string{}}
}

func (l *installRecord) write() error {
	path, err := recordPath()
	if err != nil {
		return err
	}
	data, err := json.Marshal(l)
	if err != nil {
		return err
	}
	return workspace.WriteFile(path, data, 0o600)
}

// lockRecord keeps an editor and a terminal from installing at once.
func lockRecord(ctx context.Context) (*flock.Flock, error) {
	path, err := recordPath()
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o700)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use the state folder: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	lock := flock.New(path + ".lock")
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return nil, fmt.Errorf("cannot lock %s: %w", lock.Path(), err)
	}
	return lock, nil
}

func repairKey(path string, stripped []byte) string {
	return fmt.Sprintf("%x", sha256.Sum256(append([]byte(path+"\x00"), stripped...)))
}

// remember notes how to get from a stripped file back to the original.
func (l *installRecord) remember(path string, stripped, original []byte) {
	key := repairKey(path, stripped)
	if original == nil || identical(stripped, original) {
		delete(l.Repairs, key)
		return
	}
	head, tail, most := 0, 0, min(len(stripped), len(original))
	for head < most && stripped[head] == original[head] {
		head++
	}
	for tail < most-head && stripped[len(stripped)-1-tail] == original[len(original)-1-tail] {
		tail++
	}
	l.Repairs[key] = repair{At: head, Cut: len(stripped) - head - tail, Text: original[head : len(original)-tail]}
}

// restore returns the file as it was before the install, and forgets how.
func (l *installRecord) restore(path string, stripped []byte) []byte {
	key := repairKey(path, stripped)
	fix, ok := l.Repairs[key]
	if !ok || fix.At < 0 || fix.Cut < 0 || fix.At+fix.Cut > len(stripped) {
		return stripped
	}
	delete(l.Repairs, key)
	return append([]byte{}, slices.Concat(stripped[:fix.At], fix.Text, stripped[fix.At+fix.Cut:])...)
}

// use records that a project relies on a user-level file.
func (l *installRecord) use(path, user string) {
	if !slices.Contains(l.Users[path], user) {
		l.Users[path] = append(l.Users[path], user)
	}
}

// release undoes use, and returns the others that rely on the file. A project
// that has been deleted no longer does.
func (l *installRecord) release(path, user string) []string {
	others := slices.DeleteFunc(l.Users[path], func(other string) bool {
		return other == user || other != everyProject && !exists(other)
	})
	l.Users[path] = others
	if len(others) == 0 {
		delete(l.Users, path)
	}
	return others
}
