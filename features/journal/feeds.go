package journal

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"proofmark/protocol"
)

// Feed is one journal as it was when it was listed, for a reader that goes
// forwards and remembers how far it came.
type Feed struct {
	// Name is the same for the journal's whole life.
	Name      string
	Size      int64
	UpdatedAt time.Time
	// Sessionless marks the journal of the calls and verdicts that came outside any turn.
	Sessionless bool
	path        string
}

// SessionFeeds lists the journals whose lines are protocol.Records.
func (s *Store) SessionFeeds() ([]Feed, error) { return s.feeds("sessions") }

// CheckFeeds lists the journals whose lines are protocol.Runs.
func (s *Store) CheckFeeds() ([]Feed, error) { return s.feeds("checks") }

func (s *Store) feeds(folder string) ([]Feed, error) {
	entries, err := os.ReadDir(filepath.Join(s.dir, folder))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var feeds []Feed
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil {
			return nil, err
		}
		if path := filepath.Join(s.dir, folder, entry.Name()); info.Mode().IsRegular() {
			feeds = append(feeds, Feed{
				folder + "/" + entry.Name(), info.Size(), info.ModTime(), path == s.Sessionless().path, path,
			})
		}
	}
	return feeds, nil
}

// ReadFrom gives visit each record from an offset on, with the offset that
// follows it, until it returns an error. A line that cannot be read arrives as
// nil. A last line with no end may still be being written, and is left.
func ReadFrom[T protocol.Record | protocol.Run](feed Feed, offset int64, visit func(record *T, end int64) error) error {
	f, err := os.Open(feed.path)
	if err != nil {
		return err
	}
	defer f.Close()
	lines := bufio.NewReader(io.NewSectionReader(f, offset, feed.Size-offset))
	var line []byte
	for {
		part, err := lines.ReadSlice('\n')
		if offset += int64(len(part)); len(line) <= maxLine {
			line = append(line, part...)
		}
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
			continue
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
		var record *T
		if text := bytes.TrimSpace(line); len(text) > 0 {
			record = decode[T](text)
		}
		if err := visit(record, offset); err != nil {
			return err
		}
		line = line[:0]
	}
}

// LatestRuns gives visit each check's runs, newest first, until it returns
// false for that check. age counts a check's runs from 0.
func (s *Store) LatestRuns(visit func(run protocol.Run, age int) bool) error {
	feeds, err := s.CheckFeeds()
	for _, feed := range feeds {
		age := -1
		err = errors.Join(err, readBack(feed.path, 0, func(run *protocol.Run) bool {
			if run == nil {
				return true
			}
			age++
			return visit(*run, age)
		}))
	}
	return err
}
