package journal

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"proofmark/protocol"
)

func (s *Store) authorshipPath() string { return filepath.Join(s.dir, "claims.jsonl") }

// RecordWrite records that a session's edit tool wrote a file, or, with no session,
// that a person saved it.
func (s *Store) RecordWrite(session, path string) error {
	return appendLine(s.authorshipPath(),
		protocol.Authorship{V: protocol.FormatVersion, At: time.Now(), Path: path, Session: session})
}

// RecordPendingWrite records that a session's edit tool is about to write a file. Another session
// may be judged after the write but before RecordWrite.
func (s *Store) RecordPendingWrite(session, path string) error {
	return appendLine(s.authorshipPath(),
		protocol.Authorship{V: protocol.FormatVersion, At: time.Now(), Path: path, Session: session, Pending: true})
}

// AuthorshipOffset returns the current end of the authorship journal, for AuthorshipSince.
func (s *Store) AuthorshipOffset() int64 {
	info, err := os.Stat(s.authorshipPath())
	if err != nil {
		return 0
	}
	return info.Size()
}

// AuthorshipSince returns the writes recorded since an offset, oldest first.
func (s *Store) AuthorshipSince(mark int64) ([]protocol.Authorship, error) {
	var writes []protocol.Authorship
	err := readBack(s.authorshipPath(), mark, func(write *protocol.Authorship) bool {
		if write != nil {
			writes = append(writes, *write)
		}
		return true
	})
	slices.Reverse(writes)
	return writes, err
}
