package engine

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"proofmark/features/cycles"
	"proofmark/features/judge"
	"proofmark/features/workspace"
	"proofmark/protocol"
)

// Scenarios returns the saved scenarios, and a warning for each file that cannot be read.
func (e *Engine) Scenarios() (all []protocol.Scenario, warnings []string) {
	err := e.onDisk(func(files fs.FS) error {
		all, warnings = cycles.LoadAll(files, e.platforms)
		return nil
	})
	if err != nil {
		return nil, []string{err.Error()}
	}
	return all, warnings
}

// Scenario returns one saved scenario.
func (e *Engine) Scenario(name string) (s protocol.Scenario, err error) {
	err = e.onDisk(func(files fs.FS) error {
		s, err = cycles.Load(files, name, e.platforms)
		return err
	})
	return s, err
}

// onDisk gives read the workspace's files. No link leads out of them.
func (e *Engine) onDisk(read func(fs.FS) error) error {
	root, err := os.OpenRoot(e.ws.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	return read(root.FS())
}

// DeleteScenario removes a scenario's file, even one that cannot be read.
func (e *Engine) DeleteScenario(name string) error {
	if err := cycles.CheckName(name); err != nil {
		return err
	}
	root, err := os.OpenRoot(e.ws.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	if err = root.Remove(filepath.FromSlash(cycles.FileOf(name))); errors.Is(err, fs.ErrNotExist) {
		_, err = e.Scenario(name)
	}
	return err
}

// scenarioChecks returns the scenarios that can be replayed, as checks. They
// come from the disk, since git may ignore them; but a snapshot's own version
// goes first, so that a closed turn keeps its badge when one is rewritten.
func (g *gathering) scenarioChecks(settings protocol.Settings, fingerprint string) []protocol.Check {
	if !settings.Trusted {
		return nil
	}
	if _, err := os.Lstat(g.ws.Abs(cycles.Folder)); err != nil {
		return nil
	}
	now, warnings := g.Scenarios()
	g.warn(warnings...)
	then, _ := cycles.LoadAll(g.repo.FS(fingerprint), g.platforms)
	var checks []protocol.Check
	for _, s := range slices.Concat(then, now) {
		check := cycles.AsCheck(s)
		if disabled(s, settings) == "" && !slices.ContainsFunc(checks, func(c protocol.Check) bool { return c.ID == check.ID }) {
			checks = append(checks, check)
		}
	}
	return checks
}

// disabled names a platform that a scenario needs and the settings switch off, or returns "".
func disabled(s protocol.Scenario, settings protocol.Settings) string {
	for _, cycle := range s.Cycles {
		if !settings.Platforms[cycle].Enable {
			return cycle
		}
	}
	return ""
}

// markAlteredScenarios finds the scenarios that the changes rewrote or deleted.
func (g *gathering) markAlteredScenarios(f *judge.Facts) {
	for _, change := range f.Changed {
		name, ok := cycles.NameOf(change.Path)
		if !ok || change.Old.Blob == "" {
			continue
		}
		old, err := cycles.Load(g.repo.FS(f.Base), name, g.platforms)
		if err != nil {
			continue // the change mends a broken file
		}
		was := cycles.AsCheck(old)
		same := slices.ContainsFunc(f.Checks, func(c protocol.Check) bool {
			return c.ID == was.ID && c.Definition == was.Definition && slices.Equal(c.Paths, was.Paths)
		})
		if !same && f.Turn.Settings.Trusted && disabled(old, f.Turn.Settings) == "" {
			f.Altered[was.ID] = true
		}
	}
}

// Saving says what to save as a scenario.
type Saving struct {
	Name, Description  string
	Paths, KnownErrors []string
	// Last, if set, saves that many of the latest successful calls.
	Last int
}

// SaveScenario saves the session's calls on the current files, since it last
// saved any. The notes say what a replay will still need.
func (b *Bench) SaveScenario(ctx context.Context, session string, saving Saving) (s protocol.Scenario, notes []string, err error) {
	if err := cycles.CheckName(saving.Name); err != nil {
		return s, nil, err
	}
	h, err := b.currentChange(ctx, session)
	if err != nil {
		return s, nil, err
	}
	f := h.facts
	calls, err := b.justMade(session, f, saving.Last)
	if err != nil {
		return s, nil, err
	}
	s, err = cycles.Compose(cycles.Draft{
		Name: saving.Name, Description: b.Redact(saving.Description), Paths: saving.Paths, KnownErrors: b.redactAll(saving.KnownErrors),
		Calls: calls, Said: f.SaidInPass(), Due: f.DueFiles,
	}, b.platforms)
	if err != nil {
		return s, nil, err
	}
	if _, inside := b.ws.Rel(b.ws.Abs(s.File)); !inside {
		return s, nil, fmt.Errorf("%s is a link out of the workspace; make it a plain file in a plain folder", s.File)
	}
	// The agent's client has let it make each of these calls.
	if err := errors.Join(b.approve(s), workspace.WriteFile(b.ws.Abs(s.File), cycles.Format(s), 0o644)); err != nil {
		return s, nil, err
	}
	b.mu.Lock()
	b.saved[session] = time.Now()
	b.mu.Unlock()
	return s, cycles.Shortfalls(s, calls, f.Cycles, f.Turn.Settings), nil
}

// justMade returns the calls that a save is about.
func (b *Bench) justMade(session string, f judge.Facts, last int) ([]protocol.Evidence, error) {
	turn, err := b.openTurn(session)
	since := time.Time{}
	if err == nil && turn.Number == 0 {
		// The working tree's journal also holds other conversations' calls.
		turn, err = b.store.Loose().Latest()
		since = b.opened
	}
	b.mu.Lock()
	saved := b.saved[session]
	b.mu.Unlock()
	calls := slices.DeleteFunc(f.FreshCalls(turn.Evidence), func(call protocol.Evidence) bool { return call.At.Before(since) })
	return cycles.Latest(calls, saved, last), err
}
