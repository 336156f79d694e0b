package journal

import (
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Unread is an event that a hook could not read.
type Unread struct {
	Client, Cause string
	At            time.Time
}

// NoteUnread keeps a client's newest unreadable event.
func NoteUnread(stateDir, client, cause string) error {
	return writeFile(filepath.Join(stateDir, "unread", fileName(client)), client+"\x00"+cause)
}

// Unreads returns what NoteUnread kept.
func Unreads(stateDir string) []Unread {
	var all []Unread
	for _, f := range filesIn(filepath.Join(stateDir, "unread")) {
		text, _ := os.ReadFile(f.path)
		if client, cause, ok := strings.Cut(string(text), "\x00"); ok {
			all = append(all, Unread{client, cause, f.modified})
		}
	}
	return all
}
