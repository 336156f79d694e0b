package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"proofmark/features/toolchains/output"
	"proofmark/protocol"
)

// Status returns the working tree's receipt and those of the latest turns. A
// turn that cannot be judged is Unverified, and says why.
func (e *Engine) Status(ctx context.Context, turns int) (protocol.Status, error) {
	settings, err := e.Settings()
	if err != nil {
		return protocol.Status{}, err
	}
	if err := e.ws.Prepare(); err != nil {
		return protocol.Status{}, err
	}
	status := protocol.Status{
		Root: e.ws.Root, Mode: settings.Mode, Trusted: settings.Trusted, Turns: []protocol.Receipt{},
		Running: e.store.Running(),
	}
	v := e.View(ctx, settings)
	status.GitTree, status.Fingerprint, status.WorkingTree = v.Now.Tree(), v.Now.Fingerprint, v.workingTree()
	if turns > 0 {
		recent, err := e.store.RecentTurns(turns)
		if err != nil {
			return status, err
		}
		for i, turn := range recent {
			status.Turns = append(status.Turns, v.Receipt(turn, recent[:i]))
		}
	}
	status.Warnings = slices.Concat(settings.Warnings, v.warnings)
	return status, nil
}

// Sessions lists up to limit sessions, the most recently active first.
func (e *Engine) Sessions(ctx context.Context, limit int) ([]protocol.Session, error) {
	settings, err := e.Settings()
	if err != nil {
		return nil, err
	}
	journals, err := e.store.Sessions()
	sessions := []protocol.Session{}
	if err != nil || len(journals) == 0 {
		return sessions, err
	}
	v := e.View(ctx, settings)
	for _, session := range journals {
		turn, err := session.Latest()
		if err != nil {
			return nil, err
		}
		if turn.Number > 0 && len(sessions) < limit {
			sessions = append(sessions, protocol.Session{
				ID: turn.Session, Client: turn.Client, Turns: turn.Number, UpdatedAt: session.UpdatedAt(),
				Last: v.Receipt(turn, nil),
			})
		}
		if len(sessions) == limit {
			break
		}
	}
	return sessions, nil
}

// maxLaterTurns is how many of a session's later turns may add their evidence to an earlier one.
const maxLaterTurns = 50

// Turn returns one turn's receipt. The session may be the start of an id, or
// empty for the most recently active one; number 0 is its latest turn.
func (e *Engine) Turn(ctx context.Context, session string, number int) (protocol.Receipt, error) {
	settings, err := e.Settings()
	if err != nil {
		return protocol.Receipt{}, err
	}
	journals, err := e.store.Sessions()
	if err != nil {
		return protocol.Receipt{}, err
	}
	if exact := e.store.Session(session); !exact.Empty() {
		journals = append(journals[:0], exact)
	}
	for _, candidate := range journals {
		var turns []protocol.Turn
		err := candidate.Turns(func(turn protocol.Turn) bool {
			if !strings.HasPrefix(turn.Session, session) {
				return false
			}
			// Keep the turns just after it, whose cycles may count for it too.
			turns = append(turns[max(0, len(turns)-maxLaterTurns):], turn)
			return number > 0 && turn.Number > number
		})
		if err != nil {
			return protocol.Receipt{}, err
		}
		if last := len(turns) - 1; last >= 0 && (number == 0 || turns[last].Number == number) {
			return e.View(ctx, settings).Receipt(turns[last], turns[:last]), nil
		}
	}
	return protocol.Receipt{}, ErrNoTurn
}

// ErrNoTurn is what Turn returns when no turn matches.
var ErrNoTurn = errors.New("no such turn is on record; `proofmark status` lists the recent ones")

// Run returns a run by its id, or a check's newest by the check's id.
func (e *Engine) Run(id string) (found protocol.Run, ok bool, err error) {
	for _, check := range []string{id, "custom:" + id} {
		if runs, err := e.store.Runs(check, 1); err != nil || len(runs) > 0 {
			return append(runs, protocol.Run{})[0], err == nil, err
		}
	}
	err = e.store.AllRuns(func(run protocol.Run) bool {
		if ok = run.ID == id; ok {
			found = run
		}
		return !ok
	})
	if !ok && err == nil {
		found, ok = e.store.Attempt(id)
	}
	return found, ok, err
}

// OutputPath is the absolute path of a run's saved output.
func (e *Engine) OutputPath(run string) string { return e.store.OutputPath(run) }

// WriteOutput copies a run's saved output as plain text, free of terminal codes.
func (e *Engine) WriteOutput(w io.Writer, run string) error {
	log, err := os.Open(e.store.OutputPath(run))
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("the output of run %s is no longer kept; run the check again", run)
	} else if err != nil {
		return err
	}
	defer log.Close()
	return output.CopyPlain(w, log)
}
