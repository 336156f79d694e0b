package live

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"proofmark/features/snapshot"
	"proofmark/features/workspace"
	"proofmark/protocol"
)

// Versions returns a file before and after the changes of a receipt. A
// version that did not exist is empty.
func (f *Follower) Versions(receipt protocol.Receipt, path string) (protocol.FileVersions, error) {
	var texts [2]string
	for i, tree := range []string{receipt.Base, receipt.Fingerprint} {
		if tree == "" {
			return protocol.FileVersions{}, fmt.Errorf("%s: no snapshot of it is on record", path)
		}
		text, err := fs.ReadFile(f.repo.FS(tree), path)
		switch {
		case err != nil && !errors.Is(err, fs.ErrNotExist):
			return protocol.FileVersions{}, err
		case len(text) > snapshot.MaxFileSize || bytes.IndexByte(text, 0) >= 0:
			return protocol.FileVersions{},
				fmt.Errorf("%s is binary or over %d MiB, so it has no diff", path, snapshot.MaxFileSize>>20)
		}
		texts[i] = string(text)
	}
	return protocol.FileVersions{Old: texts[0], New: texts[1]}, nil
}

// SaveDocument keeps a text for an editor to open, among the saved output, and returns its path.
func (f *Follower) SaveDocument(name, text string) (string, error) {
	if err := f.ws.Prepare(); err != nil {
		return "", err
	}
	path := filepath.Join(filepath.Dir(f.store.OutputPath(name)), filepath.Base(name))
	return path, workspace.WriteFile(path, []byte(text), 0o600)
}
