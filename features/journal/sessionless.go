package journal

import (
	"context"
	"crypto/rand"
	"path/filepath"
	"strings"
	"time"
)

// Sessionless returns the journal of the calls and verdicts that came outside any turn, as from a
// client without hooks. They count for the working tree. This journal is not listed among the
// sessions.
func (s *Store) Sessionless() Session {
	return Session{s, filepath.Join(s.dir, "sessions", "working-tree.log")}
}

// BeginRecord makes AwaitRecords wait, until done is called or this process ends.
func (s *Store) BeginRecord(ctx context.Context) (done func(), err error) {
	lock, err := s.lockFile("recording")
	if err != nil {
		return nil, err
	}
	if _, err := lock.TryRLockContext(ctx, time.Millisecond); err != nil {
		return nil, cannotWrite(err)
	}
	return func() { _ = lock.Close() }, nil
}

// AwaitRecords waits for the records that any process has begun.
func (s *Store) AwaitRecords(ctx context.Context) error {
	unlock, err := s.Lock(ctx, "recording")
	if err == nil {
		unlock()
	}
	return err
}

// SaveReply keeps a reply that was too long to give whole, and returns its path.
func (s *Store) SaveReply(text string) (string, error) {
	path := s.OutputPath("reply-" + strings.ToLower(rand.Text()[:9]))
	return path, writeFile(path, text)
}
