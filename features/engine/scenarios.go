package engine

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"proofmark/drivers"
	"proofmark/features/cycles"
	"proofmark/features/judge"
	"proofmark/protocol"
)

// Scenarios returns the workspace's saved scenarios.
func (e *Engine) Scenarios() cycles.ScenarioStore {
	return cycles.ScenarioStore{Workspace: e.ws, Repo: e.repo, Platforms: e.deps.Platforms}
}

// scenarioChecks returns the scenarios that can be replayed, as checks. They are read from the
// disk, since git may ignore them. The snapshot's version is preferred if there is one, so that a
// closed turn keeps its badge when a scenario is rewritten.
func (g *factReader) scenarioChecks(turn protocol.Turn, fingerprint string) []protocol.Check {
	settings := turn.Settings
	if !settings.Trusted {
		return nil
	}
	if _, err := os.Lstat(g.ws.Abs(cycles.Folder)); err != nil {
		return nil
	}
	now, warnings := g.Scenarios().All()
	g.warn(warnings...)
	then, _ := cycles.LoadAll(g.repo.FS(fingerprint), g.deps.Platforms)
	var checks []protocol.Check
	seen, edited := map[string]bool{}, g.editedSincePass(turn, fingerprint)
	for _, s := range slices.Concat(then, now) {
		if seen[s.Name] || cycles.DisabledPlatform(s, settings) != "" {
			continue
		}
		if seen[s.Name] = true; g.Scenarios().Deferred(s, turn) && !edited(s) {
			continue
		}
		if err := refusePositional(s, g.deps.Platforms); err != nil {
			g.warn(err.Error())
		}
		checks = append(checks, cycles.AsCheck(s))
	}
	return checks
}

// editedSincePass returns a function that reports whether source in a scenario's paths has changed
// since the turn's newest pass verdict, which then no longer stands in for a replay. However often
// it is called, the two trees are compared at most once.
func (g *factReader) editedSincePass(turn protocol.Turn, fingerprint string) func(protocol.Scenario) bool {
	for _, verdict := range slices.Backward(turn.Verdicts) {
		if verdict.Status != protocol.VerdictPass {
			continue
		}
		diff := sync.OnceValues(func() ([]protocol.Change, error) {
			return g.repo.Diff(verdict.Fingerprint, fingerprint)
		})
		return func(s protocol.Scenario) bool {
			check := cycles.AsCheck(s)
			changes, err := diff()
			return err != nil || slices.ContainsFunc(changes, func(change protocol.Change) bool {
				return g.languages.IsSource(change.Path) && g.languages.Covers(check, change.Path)
			})
		}
	}
	return func(protocol.Scenario) bool { return true }
}

// refusePositional returns an error for a scenario that picks elements by position, which only a
// person may replay.
func refusePositional(s protocol.Scenario, platforms []drivers.Platform) error {
	where := cycles.PicksByPosition(s, platforms)
	if where == "" {
		return nil
	}
	return fmt.Errorf(
		"%s: %s, which may hit data that it did not create, so only a person's or CI's command replays it; "+
			"have its calls made and saved again", s.File, where)
}

// markAlteredScenarios finds the scenarios that the changes rewrote or deleted.
func (g *factReader) markAlteredScenarios(f *judge.Facts) {
	for _, change := range f.Changed {
		name, ok := cycles.NameOf(change.Path)
		if !ok || change.Old.Blob == "" {
			continue
		}
		old, err := cycles.Load(g.repo.FS(f.Base), name, g.deps.Platforms)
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

// SaveRequest says what to save as a scenario.
type SaveRequest struct {
	Name, Description  string
	Paths, KnownErrors []string
	// Last, if set, saves that many of the latest successful calls.
	Last int
	// Login, SetUp and TearDown are as in cycles.Draft.
	Login           string
	SetUp, TearDown int
}

// SaveScenario saves the session's calls on the current files, since it last
// saved any. The notes say what a replay will still need.
func (t *ToolHost) SaveScenario(
	ctx context.Context, session string, request SaveRequest,
) (s protocol.Scenario, notes []string, err error) {
	if err := cycles.CheckName(request.Name); err != nil {
		return s, nil, err
	}
	h, err := t.currentChange(ctx, session)
	if err != nil {
		return s, nil, err
	}
	f := h.facts
	calls, err := t.justMade(session, f, request.Last)
	if err != nil {
		return s, nil, err
	}
	s, calls, err = cycles.Compose(cycles.Draft{
		Login: request.Login, SetUp: request.SetUp, TearDown: request.TearDown, Earlier: t.madeBefore(calls),
		Name: request.Name, Description: t.Redact(request.Description), Paths: request.Paths,
		KnownErrors: t.drivers.Secrets.RedactAll(request.KnownErrors), Calls: calls, VerdictText: f.PassVerdictText(),
		Due:     f.DueFiles,
		Reached: f.Reached(calls),
	}, t.deps.Platforms)
	if err != nil {
		return s, nil, err
	}
	if s, err = t.Scenarios().WithLogin(s); err != nil {
		return s, nil, err
	}
	settings, err := t.Settings()
	if err != nil {
		return s, nil, err
	}
	tried, err := t.try(ctx, settings, f, s, calls)
	if err != nil {
		return s, nil, err
	}
	// Defer only a new or changed scenario, so that saving a failing one again does not skip its
	// replay.
	runs, err := t.store.Runs(cycles.CheckID(s.Name), 1)
	if err == nil && f.Turn.Session != "" && (len(runs) == 0 || runs[0].Definition != cycles.AsCheck(s).Definition) {
		err = t.Scenarios().Defer(s, f.Turn)
	}
	if err != nil {
		return s, nil, err
	}
	// Saving also approves the scenario's commands, since the agent's client has already allowed
	// each call.
	if err := t.Scenarios().Save(s); err != nil {
		return s, nil, err
	}
	t.mu.Lock()
	t.saved[session] = time.Now()
	t.mu.Unlock()
	return s, append([]string{tried}, cycles.MissingForPass(s, calls, f.Cycles, settings)...), nil
}

// try replays a scenario that is not saved yet, if that is safe, and says how that went. No run is recorded.
func (t *ToolHost) try(
	ctx context.Context, settings protocol.Settings, f judge.Facts, s protocol.Scenario, calls []protocol.Evidence,
) (note string, err error) {
	loginRunsCode := s.LoginScenario != nil && cycles.Commands(*s.LoginScenario, t.deps.Platforms) != ""
	if !settings.Trusted || loginRunsCode || !cycles.SafeToTry(s, calls, settings) {
		return "it was not tried, since its steps may change data", nil
	} else if err := refusePositional(s, t.deps.Platforms); err != nil {
		return "", err
	}
	run := protocol.Run{Before: f.Fingerprint}
	switch t.replaySteps(ctx, settings, f, s, &run, io.Discard); run.Status {
	case protocol.RunPassed:
		return "a trial replay passed", nil
	case protocol.RunCouldNotRun:
		return "a trial replay could not run: " + run.Problem, nil
	case protocol.RunCancelled:
		return "", ctx.Err()
	}
	return "", fmt.Errorf("nothing was saved, since a trial replay failed; "+
		"it starts with new drivers, so the calls must set up all that they need\n%s", run.Excerpt)
}

// maxHistory bounds the calls among which a save looks for a login.
const maxHistory = 1000

func (t *ToolHost) remember(call protocol.Evidence) {
	t.mu.Lock()
	defer t.mu.Unlock()
	call.Ran, call.Errors = nil, nil
	t.history = append(t.history[max(0, len(t.history)+1-maxHistory):], call)
}

// madeBefore returns the host's calls before the first of these.
func (t *ToolHost) madeBefore(calls []protocol.Evidence) []protocol.Evidence {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(t.history), func(call protocol.Evidence) bool {
		return len(calls) == 0 || !call.At.Round(0).Before(calls[0].At)
	})
}

// justMade returns the calls that a save is about.
func (t *ToolHost) justMade(session string, f judge.Facts, last int) ([]protocol.Evidence, error) {
	turn, err := t.openTurn(session)
	since := time.Time{}
	if err == nil && turn.Number == 0 {
		// The sessionless journal also holds other conversations' calls.
		turn, err = t.store.Sessionless().Latest()
		since = t.opened
	} else if err == nil {
		turn.Evidence, err = t.latestExercise(session)
	}
	t.mu.Lock()
	saved := t.saved[session]
	t.mu.Unlock()
	f.Turn.Evidence = turn.Evidence
	t.compare(&f)
	calls := slices.DeleteFunc(f.FreshCalls(turn.Evidence), func(call protocol.Evidence) bool {
		return call.At.Before(since)
	})
	return cycles.Latest(calls, saved, last), err
}

// latestExercise returns the calls of the session's open turn. If they expect nothing, as when the
// prompt only asks to save what was just done, those of earlier turns come first, back to one that does.
func (t *ToolHost) latestExercise(session string) (calls []protocol.Evidence, err error) {
	turns := 0
	err = t.store.Session(session).Turns(func(turn protocol.Turn) bool {
		calls, turns = slices.Concat(turn.Evidence, calls), turns+1
		return turns <= maxLaterTurns && !slices.ContainsFunc(turn.Evidence, func(call protocol.Evidence) bool {
			return call.OK && call.Expectation
		})
	})
	return calls, err
}
