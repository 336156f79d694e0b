package snapshot

import (
	"fmt"
	"hash/adler32"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// reflogMark is a place in HEAD's log.
type reflogMark struct {
	offset int64
	// tail is a checksum of the bytes before offset. It shows when git gc has
	// rewritten the log.
	tail uint32
	// at is the time of the snapshot, in nanoseconds.
	at int64
}

const markFormat = "%d:%x:%d"

func (m reflogMark) String() string { return fmt.Sprintf(markFormat, m.offset, m.tail, m.at) }

func parseMark(text string) (m reflogMark, ok bool) {
	_, err := fmt.Sscanf(text, markFormat, &m.offset, &m.tail, &m.at)
	return m, err == nil && m.offset >= 0
}

func headLog(gitDir string) string { return filepath.Join(gitDir, "logs", "HEAD") }

func markReflog(gitDir string) reflogMark {
	file, err := os.Open(headLog(gitDir))
	if err != nil {
		return reflogMark{}
	}
	defer file.Close()
	size, _ := file.Seek(0, io.SeekEnd)
	return reflogMark{offset: size, tail: tailSum(file, size)}
}

func tailSum(log io.ReaderAt, end int64) uint32 {
	tail := make([]byte, min(end, 256))
	if _, err := log.ReadAt(tail, end-int64(len(tail))); err != nil || end == 0 {
		return 0
	}
	return adler32.Checksum(tail)
}

// move is one line of a ref's log.
type move struct {
	from, to objectID
	message  string
}

// movesBetween returns nothing if the log no longer holds both marks.
func movesBetween(gitDir string, from, to reflogMark) []move {
	const maxBytes = 1 << 20
	if to.offset <= from.offset || to.offset-from.offset > maxBytes {
		return nil
	}
	file, err := os.Open(headLog(gitDir))
	if err != nil {
		return nil
	}
	defer file.Close()
	text := make([]byte, to.offset-from.offset)
	if _, err := file.ReadAt(text, from.offset); err != nil || tailSum(file, from.offset) != from.tail ||
		tailSum(file, to.offset) != to.tail {
		return nil
	}
	return parseMoves(string(text))
}

// parseMoves reads lines of "from to name <email> seconds zone\tmessage".
func parseMoves(text string) []move {
	var moves []move
	for line := range strings.Lines(text) {
		head, message, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		f := strings.Fields(head)
		if len(f) >= 4 && isID(f[0]) && isID(f[1]) {
			moves = append(moves, move{idOf(f[0]), idOf(f[1]), message})
		}
	}
	return moves
}

// switches reports a branch switch or a fast-forward. The part before the
// colon is git's own; a commit's subject comes after it.
func (m move) switches() bool {
	action, detail, _ := strings.Cut(m.message, ": ")
	command, _, _ := strings.Cut(action, " ")
	if command == "merge" || command == "pull" {
		return strings.HasPrefix(detail, "Fast-forward") && !strings.HasSuffix(action, ")")
	}
	return action == "checkout" && strings.HasPrefix(detail, "moving from ")
}

// commits reports a move by which git made the commit that it moved to.
func (m move) commits() bool {
	return strings.HasPrefix(m.message, "commit")
}

// ReflogMark returns how far HEAD's log has come, as a snapshot's Reflog would.
func (r *Repo) ReflogMark() string {
	if r.ws.GitDir == "" {
		return ""
	}
	return markReflog(r.ws.GitDir).String()
}
