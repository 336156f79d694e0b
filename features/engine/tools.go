package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"proofmark/drivers"
	"proofmark/features/apps"
	"proofmark/features/cycles"
	"proofmark/features/judge"
	"proofmark/protocol"
)

// recordLimit bounds the snapshots and the write that follow a call.
const recordLimit = time.Minute

// Bench is an engine at which an agent makes calls. Unlike an Engine, it keeps
// drivers and apps running between them, until it is closed.
type Bench struct {
	*Engine
	desk   cycles.Desk
	camera camera
	opened time.Time

	mu sync.Mutex
	// recorded is closed when the latest call is on record; each waits for the one before.
	recorded chan struct{}
	dates    cycles.Dates
	// lost is why a call could not be recorded, until a reply has said so.
	lost error
	// saved is when each session last saved a scenario.
	saved map[string]time.Time
}

// OpenBench returns a bench that has started nothing.
func (e *Engine) OpenBench() *Bench {
	own := *e
	own.apps = apps.Open(e.ws)
	b := &Bench{Engine: &own, opened: time.Now(), recorded: make(chan struct{}), dates: cycles.Dates{}, saved: map[string]time.Time{}}
	b.camera.Engine = b.Engine
	close(b.recorded)
	return b
}

// Close ends all that the bench started, and records the calls that it has answered.
func (b *Bench) Close() error {
	err := b.desk.Close()
	b.apps.Close()
	b.mu.Lock()
	recorded := b.recorded
	b.mu.Unlock()
	<-recorded
	return err
}

// Redact takes out of a text the secrets that the bench has met.
func (b *Bench) Redact(text string) string { return b.desk.Secrets.Redact(text) }

func (b *Bench) redactAll(texts []string) []string {
	var hidden []string
	for _, text := range texts {
		hidden = append(hidden, b.Redact(text))
	}
	return hidden
}

// GiveVerdict is the engine's, with the secrets that the bench has met taken out first.
func (b *Bench) GiveVerdict(ctx context.Context, session string, v protocol.Verdict) (protocol.Receipt, error) {
	v.Checks, v.Issues, v.Fixes, v.Reason = b.redactAll(v.Checks), b.redactAll(v.Issues), b.redactAll(v.Fixes), b.Redact(v.Reason)
	for cycle, reason := range v.NotApplicable {
		v.NotApplicable[cycle] = b.Redact(reason)
	}
	return b.Engine.GiveVerdict(ctx, session, v)
}

// CheckArguments validates a call's arguments against its tool's schema, and
// returns them as a JSON object.
func CheckArguments(tool drivers.Tool, args json.RawMessage) (json.RawMessage, error) {
	return cycles.Validate(tool, args)
}

// Offered reports whether a session gets tools at all, and of which platforms.
// What its open turn is judged by stays on offer whatever the settings now say.
func (e *Engine) Offered(session string) (tools bool, platforms []drivers.Platform) {
	// With broken settings the defaults' tools are offered, and each call says what is wrong.
	live, _ := e.Settings()
	all := []protocol.Settings{live}
	if turn, _ := e.openTurn(session); turn.Number > 0 {
		all = append(all, turn.Settings)
	}
	all = slices.DeleteFunc(all, func(s protocol.Settings) bool { return s.Mode == protocol.ModeOff || s.Mode == protocol.ModeMonitor })
	return len(all) > 0, slices.DeleteFunc(slices.Clone(e.platforms), func(p drivers.Platform) bool {
		return !slices.ContainsFunc(all, func(s protocol.Settings) bool { return s.Platforms[p.Name].Enable })
	})
}

// Called is what a call of a driver's tool returned.
type Called struct {
	Text  string
	Image *drivers.Image
	// Errors are the words by which a pass will have to name the errors that the call saw.
	Errors []string
	// Lost is why an earlier call could not be recorded, if one could not.
	Lost error
}

// Call runs a platform's tool on arguments that CheckArguments has accepted.
// It returns before the call is on record, but whatever judges it waits for that.
func (b *Bench) Call(ctx context.Context, session string, platform drivers.Platform, tool drivers.Tool, args json.RawMessage) (Called, error) {
	settings, err := b.Settings()
	if err != nil {
		return Called{}, err
	}
	if !settings.Platforms[platform.Name].Enable || settings.Mode == protocol.ModeOff || settings.Mode == protocol.ModeMonitor {
		if _, offered := b.Offered(session); !slices.ContainsFunc(offered, func(p drivers.Platform) bool { return p.Name == platform.Name }) {
			return Called{}, fmt.Errorf("the %s tools are switched off in %s", platform.Name, b.ws.Root)
		}
	}
	seat, err := b.desk.Take(ctx, platform)
	if err != nil {
		return Called{}, err
	}
	defer seat.Leave()
	came := time.Now()
	setup, err := b.setup(settings, func(ctx context.Context, app protocol.App) (apps.Running, error) {
		now, err := b.camera.since(ctx, came)
		if err != nil {
			return apps.Running{}, err
		}
		return b.apps.Ensure(ctx, app, b.code(ctx, settings, now.Fingerprint))
	})
	if err != nil {
		return Called{}, err
	}
	if !b.HasOpenTurn(session) {
		session = ""
	}
	setup.ChangedSince = func(cycle string, moment time.Time) []string {
		// Whatever keeps the changes from being read also keeps a verdict from being given.
		h, _ := b.currentChange(ctx, session)
		return b.changedSince(h.facts)(cycle, moment)
	}

	// A call that its client gives up on has still acted, and may have seen errors.
	lasting := context.WithoutCancel(ctx)
	before := b.camera.before(lasting, came, !tool.ReadOnly)
	made := seat.Call(ctx, setup, tool, args)
	if !tool.ReadOnly {
		before() // The agent's next edit must not get into this snapshot.
	}
	called := Called{Text: made.Result.Text, Image: made.Result.Image, Errors: made.ToName(), Lost: b.record(lasting, session, made, before)}
	return called, made.Err
}

// record announces a call's evidence and writes it in the background. It
// returns what went wrong with an earlier one.
func (b *Bench) record(ctx context.Context, session string, made cycles.Made, before func() string) (lost error) {
	ended := time.Now()
	announced, err := b.store.Recording(ctx)
	if err != nil {
		return err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	previous, done := b.recorded, make(chan struct{})
	lost, b.lost, b.recorded = b.lost, nil, done
	go func() {
		defer close(done)
		defer announced()
		<-previous
		ctx, cancel := context.WithTimeout(ctx, recordLimit)
		defer cancel()
		// Without a snapshot the call is recorded all the same, as one that is never fresh.
		after, blind := b.camera.since(ctx, ended)
		evidence := made.Evidence
		evidence.Before, evidence.After = b.dates.Of(made, before()), after.Fingerprint
		evidence.Ran = b.dates.Lines(made, evidence.Before)
		record := protocol.Record{Kind: protocol.RecordEvidence, Evidence: &evidence}
		var err error
		if session != "" {
			err = b.store.Session(session).Append(ctx, record)
		} else {
			err = b.appendLoose(ctx, after, record)
		}
		if err = errors.Join(blind, err); err != nil {
			b.mu.Lock()
			b.lost = err
			b.mu.Unlock()
		}
	}()
	return lost
}

func (e *Engine) setup(settings protocol.Settings, ensure func(context.Context, protocol.App) (apps.Running, error)) (cycles.Setup, error) {
	setup := cycles.Setup{Settings: settings, Root: e.ws.Root, Dir: filepath.Join(e.ws.State, "output"), Ensure: ensure, Up: e.apps.Up}
	if err := e.ws.Prepare(); err != nil {
		return setup, err
	}
	return setup, os.MkdirAll(setup.Dir, 0o700)
}

// changedSince returns a Setup's ChangedSince for a change.
func (e *Engine) changedSince(f judge.Facts) func(string, time.Time) []string {
	return func(cycle string, moment time.Time) []string {
		return slices.DeleteFunc(f.DueFiles(cycle), func(file string) bool { return !e.ws.ChangedAt(file).After(moment) })
	}
}

// code tells the apps about the files, which are now the given snapshot.
func (e *Engine) code(ctx context.Context, settings protocol.Settings, fingerprint string) apps.Code {
	f := judge.Facts{Turn: protocol.Turn{TurnStart: protocol.TurnStart{Settings: settings}}, Fingerprint: fingerprint, Differ: e.repo.Changes}
	since, began := e.mark(), time.Now()
	return apps.Code{
		Fresh: func(started string) bool { return f.FreshForCycle(started) },
		// What an app writes as it starts, such as an empty database, does not make it old.
		Settled: func() string {
			start := protocol.Run{Before: fingerprint, StartedAt: began}
			if err := e.finishRun(ctx, protocol.Check{}, &start, "", since); err != nil || len(start.Disturbed) > 0 {
				return fingerprint
			}
			return start.After
		},
	}
}
