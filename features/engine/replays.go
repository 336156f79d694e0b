package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"proofmark/drivers"
	"proofmark/features/apps"
	"proofmark/features/cycles"
	"proofmark/features/judge"
	"proofmark/features/runner"
	"proofmark/protocol"
)

// ErrNoScenario is Replay's error when there is nothing to replay.
var ErrNoScenario = errors.New("no scenario is saved")

var errUntrusted = errors.New("a replay runs what the project's files say; run `proofmark trust` first")

// ReplayRequest says which scenarios to replay.
type ReplayRequest struct {
	// Names are scenarios. With none, it is all of Cycle's, or all.
	Names []string
	Cycle string
	// Session, if it has an open turn, is the one that asks.
	Session string
	// Progress may be nil. It is called from several goroutines.
	Progress func(protocol.Progress)
}

// Replay replays scenarios, fresh or not, and returns their runs in order.
func (e *Engine) Replay(
	ctx context.Context, request ReplayRequest,
) (runs []protocol.Run, warnings []string, err error) {
	saved, _ := e.Scenarios().All() // The facts bring the same warnings.
	for _, s := range saved {
		if len(request.Names) == 0 || slices.Contains(request.Names, s.Name) {
			e.Scenarios().Resume(s.Name)
		}
	}
	h, err := e.currentChange(context.WithoutCancel(ctx), request.Session)
	if err != nil {
		return nil, nil, err
	}
	f := h.facts
	if f.Turn.Settings.Mode == protocol.ModeOff {
		return nil, nil, errOff
	} else if !f.Turn.Settings.Trusted {
		return nil, nil, errUntrusted
	}
	var ids []string
	for _, name := range request.Names {
		s, err := e.Scenarios().Get(name)
		if err != nil {
			return nil, nil, err
		}
		if cycle := cycles.DisabledPlatform(s, f.Turn.Settings); cycle != "" {
			return nil, nil, fmt.Errorf("%s needs the %s platform; run `proofmark %s enable`", s.File, cycle, cycle)
		}
		ids = append(ids, cycles.CheckID(name))
	}
	todo := slices.DeleteFunc(slices.Clone(f.Checks), func(check protocol.Check) bool {
		return check.Kind != protocol.KindScenario || ids != nil && !slices.Contains(ids, check.ID) ||
			request.Cycle != "" && !slices.Contains(check.Cycles, request.Cycle)
	})
	if len(todo) == 0 {
		return nil, h.warnings, fmt.Errorf("%w for %s; ask your agent to save one with the `scenario` tool",
			ErrNoScenario, cmp.Or(request.Cycle, "an enabled platform"))
	}
	var mu sync.Mutex
	err = e.replayAll(ctx, f, todo, func(event protocol.Progress) {
		if event.Run != nil {
			mu.Lock()
			runs = append(runs, *event.Run)
			mu.Unlock()
		}
		if request.Progress != nil {
			request.Progress(event)
		}
	})
	slices.SortFunc(runs, func(a, b protocol.Run) int { return cmp.Compare(a.Check, b.Check) })
	return runs, h.warnings, err
}

// replayAll replays scenarios, each once those before it that share a platform are done.
func (e *Engine) replayAll(
	ctx context.Context, f judge.Facts, checks []protocol.Check, progress func(protocol.Progress),
) error {
	if len(checks) == 0 {
		return nil
	}
	// Only a ToolHost has e.apps set, and only an agent uses a ToolHost.
	r := replayer{facts: f, forAgent: e.apps != nil || f.Turn.Session != ""}
	var done func()
	r.Engine, done = e.withApps()
	defer done()
	batch := runner.Batch{Runner: e.runner(), Facts: f, Progress: progress, Replay: r.replay}
	return cycles.Schedule(ctx, checks, func(check protocol.Check) error {
		_, err := batch.Run(ctx, check)
		return err
	})
}

// withApps returns an engine that can start apps, and a function that ends them unless they belong
// to a ToolHost.
func (e *Engine) withApps() (*Engine, func()) {
	if e.apps != nil {
		return e, func() {}
	}
	own := *e
	own.apps = apps.Open(e.ws, e.deps.Toolchains...)
	return &own, own.apps.Close
}

// replayer replays scenarios for one turn's facts.
type replayer struct {
	*Engine
	facts judge.Facts
	// forAgent marks a replay that no person asked for.
	forAgent bool
}

// replay fills in a run of a scenario's check.
func (r replayer) replay(ctx context.Context, check protocol.Check, done *protocol.Run, log io.Writer) {
	// Use the current settings: an app or parameter that was set during the turn can only help the
	// replay.
	settings, broken := r.Settings()
	s, err := r.Scenarios().Get(cycles.NameIn(check))
	switch err = errors.Join(broken, err); {
	case err != nil:
	case cycles.AsCheck(s).Definition != check.Definition:
		err = fmt.Errorf("%s changed as it was about to be replayed; run it again", s.File)
	case !r.forAgent:
		err = r.Scenarios().Approve(s)
	case !r.Scenarios().Approved(ctx, s):
		err = fmt.Errorf("%s runs commands that nobody has approved; make its calls and save it again, "+
			"or have the user run `%s` once", s.File, check.Command)
	default:
		err = refusePositional(s, r.deps.Platforms)
	}
	if err != nil {
		done.Outcome = cycles.CouldNotRun(err)
		return
	}
	r.replaySteps(ctx, settings, r.facts, s, done, log)
}

func (e *Engine) replaySteps(
	ctx context.Context, settings protocol.Settings, f judge.Facts, s protocol.Scenario, done *protocol.Run,
	log io.Writer,
) {
	setup, err := cycles.NewSetup(e.ws, apps.ForReplay(settings), e.apps)
	if err != nil {
		done.Outcome = cycles.CouldNotRun(err)
		return
	}
	setup.Ensure = func(ctx context.Context, app protocol.App) (apps.Running, error) {
		return e.apps.Ensure(ctx, app, e.appCode(ctx, setup.Settings, app, done.Before))
	}
	setup.ChangedSince, setup.Changed = e.changedSince(f), f.Code
	restart := func(ctx context.Context, app protocol.App) (apps.Running, error) {
		code := e.appCode(ctx, setup.Settings, app, done.Before)
		code.Fresh = func(string) bool { return false }
		return e.apps.Ensure(ctx, app, code)
	}
	setup.Env = apps.ReplayEnv(settings.Apps)
	replayer := cycles.Replayer{
		Setup: setup, Platforms: e.deps.Platforms, Restart: restart, Withdrawn: e.apps.StoppedByProofmark,
		Usual: settings.Apps, Log: log,
	}
	if e.agentDrivers != nil {
		replayer.Typed = &e.agentDrivers.Secrets
		for _, platform := range e.deps.Platforms {
			if platform.Exclusive && slices.Contains(s.Cycles, platform.Name) {
				e.agentDrivers.CloseDriver(ctx, platform)
			}
		}
	}
	done.Outcome, done.Steps = replayer.Replay(ctx, s)
	for i := range done.Steps {
		// The run's own fingerprints say whether the files changed meanwhile.
		done.Steps[i].Before, done.Steps[i].After = done.Before, done.Before
	}
}

// CanSmoke reports whether Smoke has something to do for a cycle.
func (e *Engine) CanSmoke(cycle string) bool {
	settings, _ := e.Settings()
	_, err := e.smokeOf(settings, cycle)
	return err == nil
}

func (e *Engine) smokeOf(settings protocol.Settings, cycle string) (protocol.Scenario, error) {
	platforms := e.Platforms(settings)
	i := slices.IndexFunc(platforms, func(p drivers.Platform) bool { return p.Name == cycle && p.Smoke != nil })
	if i < 0 {
		return protocol.Scenario{}, fmt.Errorf("%q is not an enabled platform with a smoke run", cycle)
	}
	_, err := apps.Named(settings, "")
	return protocol.Scenario{Name: cycle, Steps: platforms[i].Smoke}, err
}

// Smoke opens the first app's front page on a platform, and fails on any error. It tests nothing
// about the change, so its run affects no badge.
func (e *Engine) Smoke(ctx context.Context, cycle string) (protocol.Run, error) {
	settings, err := e.Settings()
	if err != nil {
		return protocol.Run{}, err
	}
	s, err := e.smokeOf(settings, cycle)
	if err != nil {
		return protocol.Run{}, err
	}
	if err := e.ws.Prepare(); err != nil {
		return protocol.Run{}, err
	}
	now, err := e.repo.Take(ctx)
	if err != nil {
		return protocol.Run{}, err
	}
	check := protocol.Check{
		ID: "smoke:" + cycle, Kind: protocol.KindScenario, Command: "proofmark scenario run --smoke " + cycle, Cwd: ".",
	}
	run, err := e.runner().NewRun(ctx, check, "", now.Fingerprint)
	if err != nil {
		return run, err
	}
	log, err := e.runner().CreateOutput(run.ID)
	if err != nil {
		return run, err
	}
	e, done := e.withApps()
	defer done()
	e.replaySteps(ctx, settings, e.BareFacts(settings), s, &run, log)
	if run.After = now.Fingerprint; run.Status == protocol.RunPassed {
		run.Doubt = "a smoke run shows only that the app answers without an error"
	}
	return run, errors.Join(log.Close(), e.store.AddRun(run))
}
