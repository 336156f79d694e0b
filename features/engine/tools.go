package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	"proofmark/drivers"
	"proofmark/features/apps"
	"proofmark/features/cycles"
	"proofmark/features/judge"
	"proofmark/features/secrets"
	"proofmark/protocol"
)

// ToolHost is an engine through which an agent calls tools. Unlike an Engine, it keeps
// drivers and apps running between them, until it is closed.
type ToolHost struct {
	*Engine
	drivers   *cycles.DriverPool
	snapshots *cycles.Snapshotter
	recorder  *cycles.Recorder
	opened    time.Time

	mu sync.Mutex
	// saved is when each session last saved a scenario.
	saved map[string]time.Time
	// history holds the latest calls of any turn: a driver stays logged in from one to the next.
	history []protocol.Evidence
}

// OpenToolHost returns a ToolHost that has started nothing.
func (e *Engine) OpenToolHost() *ToolHost {
	own := *e
	own.apps, own.agentDrivers = apps.Open(e.ws, e.deps.Toolchains...), new(cycles.DriverPool)
	snapshots := &cycles.Snapshotter{Workspace: e.ws, Repo: e.repo}
	return &ToolHost{
		Engine: &own, drivers: own.agentDrivers, snapshots: snapshots, recorder: cycles.NewRecorder(snapshots, e.store),
		opened: time.Now(), saved: map[string]time.Time{},
	}
}

// Close ends all that the host started, and records the calls that it has answered.
func (t *ToolHost) Close() error {
	err := t.drivers.Close()
	t.apps.Close()
	t.recorder.Wait()
	return err
}

// Redact takes out of a text the secrets that the host has met.
func (t *ToolHost) Redact(text string) string { return t.drivers.Secrets.Redact(text) }

// GiveVerdict is the engine's, with the secrets that the host has met taken out first.
func (t *ToolHost) GiveVerdict(ctx context.Context, session string, v protocol.Verdict) (protocol.Receipt, error) {
	redactAll := t.drivers.Secrets.RedactAll
	v.Checks, v.Issues, v.Fixes, v.Reason =
		redactAll(v.Checks), redactAll(v.Issues), redactAll(v.Fixes), t.Redact(v.Reason)
	for cycle, reason := range v.NotApplicable {
		v.NotApplicable[cycle] = t.Redact(reason)
	}
	return t.Engine.GiveVerdict(ctx, session, secrets.Conceal(v, t.secrets()))
}

// CheckArguments validates a call's arguments against its tool's schema, and
// returns them as a JSON object.
func CheckArguments(tool drivers.Tool, args json.RawMessage) (json.RawMessage, error) {
	return cycles.Validate(tool, args)
}

// Offered reports whether a session gets tools at all, and for which platforms. The platforms that
// were enabled when its open turn began stay on offer, whatever the settings say now.
func (e *Engine) Offered(session string) (tools bool, platforms []drivers.Platform) {
	// With broken settings the defaults' tools are offered, and each call says what is wrong.
	live, _ := e.Settings()
	all := []protocol.Settings{live}
	if turn, _ := e.openTurn(session); turn.Number > 0 {
		all = append(all, turn.Settings)
	}
	all = slices.DeleteFunc(all, func(s protocol.Settings) bool {
		return s.Mode == protocol.ModeOff || s.Mode == protocol.ModeMonitor
	})
	return len(all) > 0, slices.DeleteFunc(slices.Clone(e.deps.Platforms), func(p drivers.Platform) bool {
		return !slices.ContainsFunc(all, func(s protocol.Settings) bool { return s.Platforms[p.Name].Enable })
	})
}

// ToolResult is what a call of a driver's tool returned.
type ToolResult struct {
	Text  string
	Image *drivers.Image
	// Errors are the phrases that a pass verdict must mention, one for each error that the call
	// saw.
	Errors []string
	// RecordErr is why an earlier call could not be recorded, if one could not.
	RecordErr error
}

// Call runs a platform's tool on arguments that CheckArguments has accepted.
// It returns before the call is on record, but whatever judges it waits for that.
func (t *ToolHost) Call(
	ctx context.Context, session string, platform drivers.Platform, tool drivers.Tool, args json.RawMessage,
) (ToolResult, error) {
	settings, err := t.Settings()
	if err != nil {
		return ToolResult{}, err
	}
	if !settings.Platforms[platform.Name].Enable || settings.Mode == protocol.ModeOff ||
		settings.Mode == protocol.ModeMonitor {
		if _, offered := t.Offered(session); !slices.ContainsFunc(offered, func(p drivers.Platform) bool {
			return p.Name == platform.Name
		}) {
			return ToolResult{}, fmt.Errorf("the %s tools are switched off in %s", platform.Name, t.ws.Root)
		}
	}
	lease, err := t.drivers.Acquire(ctx, platform)
	if err != nil {
		return ToolResult{}, err
	}
	defer lease.Release()
	came := time.Now()
	setup, err := cycles.NewSetup(t.ws, settings, t.apps)
	if err != nil {
		return ToolResult{}, err
	}
	setup.Ensure = func(ctx context.Context, app protocol.App) (apps.Running, error) {
		now, err := t.snapshots.Since(ctx, came)
		if err != nil {
			return apps.Running{}, err
		}
		return t.apps.Ensure(ctx, app, t.appCode(ctx, settings, app, now.Fingerprint))
	}
	if !t.HasOpenTurn(session) {
		session = ""
	}
	setup.ChangedSince = func(cycle string, moment time.Time) []string {
		// The error can be ignored: if the changes cannot be read, no verdict can be given either.
		h, _ := t.currentChange(ctx, session)
		return t.changedSince(h.facts)(cycle, moment)
	}

	setup.Changed = func() []string {
		h, _ := t.currentChange(ctx, session)
		return h.facts.Code()
	}
	// Record the call even if its client gives up on it: it has still acted, and may have seen
	// errors.
	lasting := context.WithoutCancel(ctx)
	before := t.snapshots.Before(lasting, came, !tool.ReadOnly)
	made := lease.Call(ctx, setup, tool, args)
	if !tool.ReadOnly {
		before() // The agent's next edit must not get into this snapshot.
	}
	t.remember(made.Evidence)
	lost := t.recorder.Record(lasting, made, before,
		func(ctx context.Context, after protocol.Snapshot, record protocol.Record) error {
			if session == "" {
				return t.appendSessionless(ctx, after, record)
			}
			return t.store.Session(session).Append(ctx, record)
		})
	return ToolResult{
		Text: made.Result.Text, Image: made.Result.Image, Errors: made.ErrorsToMention(), RecordErr: lost,
	}, made.Err
}

// changedSince returns a Setup's ChangedSince for a change.
func (e *Engine) changedSince(f judge.Facts) func(string, time.Time) []string {
	return func(cycle string, moment time.Time) []string {
		return slices.DeleteFunc(f.FilesNeedingRestart(cycle), func(file string) bool {
			return !e.ws.ChangedAt(file).After(moment)
		})
	}
}

// appCode returns what the app pool needs to know about the files. fingerprint is their current
// snapshot.
func (e *Engine) appCode(
	ctx context.Context, settings protocol.Settings, app protocol.App, fingerprint string,
) apps.Code {
	f := e.BareFacts(settings)
	f.Fingerprint = fingerprint
	since, began := e.runner().Checkpoint(), time.Now()
	return apps.Code{
		Now: fingerprint,
		Fresh: func(started string) bool {
			if f.FreshForCycle(started, e.repo.Changes(started, fingerprint)) {
				return true
			}
			changes, err := e.repo.Diff(started, fingerprint)
			return err == nil && e.apps.UnaffectedBy(ctx, settings.Apps, app, f.MatterToCycles(pathsOf(changes)))
		},
		// What an app writes as it starts, such as an empty database, does not make it out of date.
		Settled: func() string {
			start := protocol.Run{Before: fingerprint, StartedAt: began}
			if err := e.runner().CompareAfter(ctx, protocol.Check{}, &start, "", since); err != nil ||
				len(start.ChangedDuring) > 0 {
				return fingerprint
			}
			return start.After
		},
	}
}
