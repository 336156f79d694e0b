package journal

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"proofmark/protocol"
)

const (
	// startLimit is how long a started process may take to get its lock before it counts as dead.
	startLimit = 10 * time.Second
	// BackgroundPoll is how often the background process and those who wait for it check each
	// other's files.
	BackgroundPoll = 10 * time.Millisecond
)

// Background coordinates the hooks and the one background process of a workspace. Its folder holds
// a file for each queued turn; "wanted", while the process may run; and "starting", from the
// process's start until it holds its lock. Only the lock shows that it is alive, so a crash leaves
// nothing to clean up.
type Background struct {
	store *Store
	dir   string
}

// Background returns the workspace's Background. It does no I/O.
func (s *Store) Background() Background { return Background{s, filepath.Join(s.dir, "background")} }

func (b Background) path(name string) string { return filepath.Join(b.dir, name) }

func (b Background) turnPath(turn protocol.QueuedTurn) string {
	return b.path(fmt.Sprintf("%s-%d.turn", fileName(turn.Session), turn.Turn))
}

// Add puts a turn in the queue.
func (b Background) Add(turn protocol.QueuedTurn) error {
	text, _ := json.Marshal(turn)
	return writeFile(b.turnPath(turn), string(text))
}

// Done takes a turn out of the queue.
func (b Background) Done(turn protocol.QueuedTurn) error {
	if err := os.Remove(b.turnPath(turn)); !errors.Is(err, fs.ErrNotExist) {
		return cannotWrite(err)
	}
	return nil
}

// Queue lists the turns that wait to be settled.
func (b Background) Queue() (turns []protocol.QueuedTurn) {
	entries, _ := os.ReadDir(b.dir)
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), ".turn") {
			continue
		}
		var turn protocol.QueuedTurn
		if text, _ := os.ReadFile(b.path(entry.Name())); json.Unmarshal(text, &turn) == nil &&
			b.turnPath(turn) == b.path(entry.Name()) {
			turns = append(turns, turn)
		}
	}
	return turns
}

// Start lets the queue be worked on, and calls start unless a process is there to do it.
func (b Background) Start(ctx context.Context, start func() error) error {
	unlock, err := b.store.Lock(ctx, "background start")
	if err != nil {
		return err
	}
	defer unlock()
	if err := writeFile(b.path("wanted"), ""); err != nil || b.Alive() {
		return err
	}
	if err = writeFile(b.path("starting"), "."); err == nil {
		err = start()
	}
	if err != nil {
		_ = os.Remove(b.path("starting"))
	}
	return err
}

// Wanted reports whether the process may run.
func (b Background) Wanted() bool {
	_, err := os.Stat(b.path("wanted"))
	return err == nil
}

// Alive reports whether a process is at work, or about to be.
func (b Background) Alive() bool { return b.starting() || b.held() }

func (b Background) starting() bool {
	info, err := os.Stat(b.path("starting"))
	return err == nil && time.Since(info.ModTime()).Abs() < startLimit
}

// held tests the lock with a shared one, so that two callers do not mistake each other for the
// process.
func (b Background) held() bool {
	lock, err := b.store.lockFile("background")
	if err != nil {
		return false
	}
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}

// Hold makes the caller the background process, until release is called or it ends.
func (b Background) Hold(ctx context.Context) (release func(), err error) {
	ctx, cancel := context.WithTimeout(ctx, startLimit)
	defer cancel()
	release, err = b.store.Lock(ctx, "background")
	_ = os.Remove(b.path("starting"))
	return release, err
}

// Settling lists the turns that a living process is to settle.
func (b Background) Settling() []protocol.QueuedTurn {
	if b.Wanted() && b.Alive() {
		return b.Queue()
	}
	return nil
}

// Pause returns once the process has ended what it runs. The queue waits for the next Start.
func (b Background) Pause(ctx context.Context) error {
	if _, err := os.Stat(b.dir); err != nil {
		return nil //nolint:nilerr // Nothing has ever run in the background here.
	}
	// The process looks for "wanted" only once it holds the lock, so one that is still starting runs nothing.
	for {
		if _ = os.Remove(b.path("wanted")); !b.held() {
			return nil
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("the checks in the background did not stop: %w", ctx.Err())
		case <-time.After(BackgroundPoll):
		}
	}
}

func (b Background) failuresPath(session string) string { return b.path(fileName(session) + ".news") }

// SaveFailures notes that these checks have failed since a session's stop.
func (b Background) SaveFailures(session string, checks []string) error {
	return writeFile(b.failuresPath(session), strings.Join(checks, "\n"))
}

// TakeFailures returns what SaveFailures noted, and removes it.
func (b Background) TakeFailures(session string) (checks []string) {
	text, err := os.ReadFile(b.failuresPath(session))
	if err != nil || os.Remove(b.failuresPath(session)) != nil {
		return nil
	}
	return strings.Split(string(text), "\n")
}
