package engine

import (
	"context"
	"os"
	"slices"
	"time"

	"proofmark/features/cycles"
	"proofmark/features/judge"
	"proofmark/protocol"
)

// Scenarios returns the workspace's saved scenarios.
func (e *Engine) Scenarios() cycles.ScenarioStore {
	return cycles.ScenarioStore{Workspace: e.ws, Repo: e.repo, Platforms: e.kit.Platforms}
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
	now, warnings := g.Scenarios().All()
	g.warn(warnings...)
	then, _ := cycles.LoadAll(g.repo.FS(fingerprint), g.kit.Platforms)
	var checks []protocol.Check
	for _, s := range slices.Concat(then, now) {
		check := cycles.AsCheck(s)
		if cycles.DisabledPlatform(s, settings) == "" && !slices.ContainsFunc(checks, func(c protocol.Check) bool { return c.ID == check.ID }) {
			checks = append(checks, check)
		}
	}
	return checks
}

// markAlteredScenarios finds the scenarios that the changes rewrote or deleted.
func (g *gathering) markAlteredScenarios(f *judge.Facts) {
	for _, change := range f.Changed {
		name, ok := cycles.NameOf(change.Path)
		if !ok || change.Old.Blob == "" {
			continue
		}
		old, err := cycles.Load(g.repo.FS(f.Base), name, g.kit.Platforms)
		if err != nil {
			continue // the change mends a broken file
		}
		was := cycles.AsCheck(old)
		same := slices.ContainsFunc(f.Checks, func(c protocol.Check) bool {
			return c.ID == was.ID && c.Definition == was.Definition && slices.Equal(c.Paths, was.Paths)
		})
		if !same && f.Turn.Settings.Trusted && cycles.DisabledPlatform(old, f.Turn.Settings) == "" {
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
func (t *ToolHost) SaveScenario(ctx context.Context, session string, saving Saving) (s protocol.Scenario, notes []string, err error) {
	if err := cycles.CheckName(saving.Name); err != nil {
		return s, nil, err
	}
	h, err := t.currentChange(ctx, session)
	if err != nil {
		return s, nil, err
	}
	f := h.facts
	calls, err := t.justMade(session, f, saving.Last)
	if err != nil {
		return s, nil, err
	}
	s, err = cycles.Compose(cycles.Draft{
		Name: saving.Name, Description: t.Redact(saving.Description), Paths: saving.Paths,
		KnownErrors: t.drivers.Secrets.RedactAll(saving.KnownErrors), Calls: calls, Said: f.SaidInPass(), Due: f.DueFiles,
	}, t.kit.Platforms)
	if err != nil {
		return s, nil, err
	}
	// The agent's client has let it make each of these calls.
	if err := t.Scenarios().Save(s); err != nil {
		return s, nil, err
	}
	t.mu.Lock()
	t.saved[session] = time.Now()
	t.mu.Unlock()
	return s, cycles.Shortfalls(s, calls, f.Cycles, f.Turn.Settings), nil
}

// justMade returns the calls that a save is about.
func (t *ToolHost) justMade(session string, f judge.Facts, last int) ([]protocol.Evidence, error) {
	turn, err := t.openTurn(session)
	since := time.Time{}
	if err == nil && turn.Number == 0 {
		// The working tree's journal also holds other conversations' calls.
		turn, err = t.store.Loose().Latest()
		since = t.opened
	}
	t.mu.Lock()
	saved := t.saved[session]
	t.mu.Unlock()
	f.Turn.Evidence = turn.Evidence
	t.compare(&f)
	calls := slices.DeleteFunc(f.FreshCalls(turn.Evidence), func(call protocol.Evidence) bool { return call.At.Before(since) })
	return cycles.Latest(calls, saved, last), err
}
