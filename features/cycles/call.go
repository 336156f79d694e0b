package cycles

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"proofmark/drivers"
	"proofmark/features/apps"
	"proofmark/features/judge"
	"proofmark/features/watch"
	"proofmark/protocol"
)

// What one piece of evidence may hold: bytes of arguments and of summary, and errors.
const (
	maxKeptArgs = 64 << 10
	maxSummary  = 200
	maxErrors   = 100
	// A verdict may mention an error by its first quotable bytes.
	quotable = 120
)

// CallResult is a finished call of a driver's tool.
type CallResult struct {
	// Result and Err are for the caller, and may hold secrets.
	Result drivers.Result
	Err    error
	// Evidence is for the record. It lacks only its fingerprints.
	Evidence protocol.Evidence
	// Apps are those that the call asked for.
	Apps []apps.Running

	appDate string
	doubt   serverProblem
}

// activeCall is a call in progress.
type activeCall struct {
	Setup
	made    *CallResult
	renewed bool
	readers *appReaders
	// targetsApp says that the call asked for an app. newApps names those that no earlier call has
	// used.
	targetsApp bool
	newApps    []string
	// programReader follows what runs in the program that the call started.
	programReader *watch.Reader
}

// Call runs a tool on arguments that Validate has accepted.
func (l *Lease) Call(ctx context.Context, setup Setup, tool drivers.Tool, args json.RawMessage) CallResult {
	made := CallResult{Evidence: protocol.Evidence{At: time.Now(), Cycle: l.platform.Name, Tool: tool.Name}}
	l.secrets.AddSettings(setup.Settings)
	l.current = &activeCall{Setup: setup, made: &made, readers: l.readers}
	written := args
	args, restore := l.values.expand(args)
	// A URL in a read-only call is an expectation, not a place to go.
	var fields map[string]any
	if !tool.ReadOnly {
		_ = json.Unmarshal(args, &fields) // Validate has read them.
	}

	if made.Err = l.current.ensureMentioned(ctx, fields); made.Err == nil {
		l.drive(ctx, setup, &made, args)
	}

	// A driver keeps talking to the same app until a call names another target.
	aimed := slices.ContainsFunc([]string{"url", "pid", "port", "name", "command"}, func(key string) bool {
		return fields[key] != nil
	})
	if len(made.Apps) > 0 {
		l.appSnapshot = made.Apps[0].Fingerprint
	} else if aimed {
		l.appSnapshot = ""
	}
	made.appDate = l.appSnapshot
	l.checkServer(ctx, setup, &made)
	l.reach(ctx, setup, &made)
	l.secrets.Add(made.Result.Secrets)
	l.values.keep(made.Result.SavedValues)
	if made.Result.Replay != nil {
		written = restore(made.Result.Replay)
	}
	l.describe(&made, written)
	if left := unsaved(args); left != "" {
		note := left + " was sent as it is written: no call has saved a value under that name"
		if made.Result.Text += "\nNote: " + note + "."; made.Err != nil {
			made.Err = fmt.Errorf("%w\nNote: %s", made.Err, note)
		}
	}
	return made
}

// drive calls the driver. If it panics, only this call and what the driver had started are lost.
func (l *Lease) drive(ctx context.Context, setup Setup, made *CallResult, args json.RawMessage) {
	defer func() {
		if fault := recover(); fault != nil {
			made.Err = fmt.Errorf(
				"internal fault in %s, so the %s driver was closed and the next call starts afresh\n%v",
				made.Evidence.Tool, l.platform.Name, fault)
			_ = l.close() // The fault is what matters.
		}
	}()
	l.open(setup)
	made.Result, made.Err = l.driver.Call(ctx, made.Evidence.Tool, args)
}

// describe fills in the evidence, with every secret taken out.
func (l *Lease) describe(made *CallResult, args json.RawMessage) {
	result, evidence := made.Result, &made.Evidence
	said := result.Text
	if evidence.OK = made.Err == nil; evidence.OK {
		evidence.Shows, evidence.Expectation, evidence.Ran = result.Shows, result.Expectation, result.Ran
	} else {
		said = made.Err.Error()
		_, evidence.Expectation = errors.AsType[drivers.Miss](made.Err)
	}
	first, _, _ := strings.Cut(l.secrets.Redact(clip(said, maxKeptArgs)), "\n")
	evidence.Summary = clip(first, maxSummary)
	evidence.Frame, evidence.Stubbed, evidence.ChangedNoData, evidence.OutsideApp =
		result.Frame, result.Stubbed, result.Harmless, result.Aside
	if result.Image != nil {
		evidence.Screenshot = result.Image.Path
	}
	// A call may have failed before its driver could tell which arguments are secret.
	if (evidence.OK || evidence.Expectation) && len(args) <= maxKeptArgs {
		evidence.Args = mapStrings(args, l.secrets.Parameterise)
	}
	for _, seen := range result.Errors[:min(len(result.Errors), maxErrors)] {
		hidden := protocol.ObservedError{Text: l.secrets.Redact(seen.Text)}
		for _, key := range seen.Keys {
			hidden.Keys = append(hidden.Keys, l.secrets.Redact(key))
		}
		if quote := Quote(hidden); quote != hidden.Text {
			hidden.Keys = append(hidden.Keys, quote)
		}
		evidence.Errors = append(evidence.Errors, hidden)
	}
}

// ErrorsToMention returns the phrases that a pass verdict must mention, one for each error that the
// call saw.
func (m CallResult) ErrorsToMention() (quotes []string) {
	if miss, missed := judge.UnmetExpectation(m.Evidence); missed {
		quotes = append(quotes, miss.Keys[0])
	}
	for _, seen := range m.Evidence.Errors {
		quotes = union(quotes, Quote(seen))
	}
	return quotes
}

// Quote returns a phrase by which a verdict can mention an error.
func Quote(seen protocol.ObservedError) string {
	line, _, _ := strings.Cut(strings.TrimSpace(seen.Text), "\n")
	return strings.TrimSpace(strings.ToValidUTF8(line[:min(len(line), quotable)], ""))
}

// ensureMentioned makes sure that the apps whose addresses a call names run the current code.
func (c *activeCall) ensureMentioned(ctx context.Context, fields map[string]any) error {
	link, _ := fields["url"].(string)
	command, _ := fields["command"].(string)
	mentioned := apps.Mentioned(c.Settings.Apps, link+" "+command)
	// An app may listen on more ports than the one that the settings know.
	if link != "" && !strings.HasPrefix(link, "/") {
		if err := c.renewApps(ctx, mentioned...); err != nil {
			return err
		}
		if len(mentioned) == 0 {
			c.resetAppCoverage(ctx)
		}
	}
	for _, app := range mentioned {
		if _, err := c.app(ctx, app.Name); err != nil {
			return err
		}
	}
	return nil
}

func (c *activeCall) app(ctx context.Context, name string) (drivers.App, error) {
	app, err := apps.Named(c.Settings, name)
	if err != nil {
		return drivers.App{}, err
	}
	needed, err := apps.WithDependencies(c.Settings, app)
	if err == nil {
		err = c.renewApps(ctx, needed...)
	}
	var running apps.Running
	for i := 0; err == nil && i < len(needed); i++ {
		running, err = c.Ensure(ctx, needed[i])
	}
	if err != nil {
		return drivers.App{}, err
	}
	c.resetAppCoverage(ctx)
	c.made.Apps = append(c.made.Apps, running)
	return drivers.App{Name: running.Name, URL: running.URL, PID: running.PID, Log: running.Log}, nil
}

// StartSnapshots remembers the snapshot on which each program that a driver has used was started.
type StartSnapshots map[[2]string]string

// Of returns the snapshot whose code a call saw: that on which its program or
// app started, or else the one before the call. Calls must come in their order.
func (d StartSnapshots) Of(made CallResult, before string) string {
	if made.appDate != "" {
		before = made.appDate
	}
	if made.Result.Subject == "" {
		return before
	}
	subject := [2]string{made.Evidence.Cycle, made.Result.Subject}
	if _, known := d[subject]; !known {
		d[subject] = before
	}
	return d[subject]
}

// Lines returns the lines in a call's evidence, except those that ran in a program started on
// another snapshot.
func (d StartSnapshots) Lines(made CallResult, date string) []protocol.FileCoverage {
	if len(made.Result.RanIn) == 0 || len(made.Evidence.Ran) == 0 {
		return made.Evidence.Ran
	}
	var ran []protocol.FileCoverage
	for _, subject := range slices.Sorted(maps.Keys(made.Result.RanIn)) {
		if started, known := d[[2]string{made.Evidence.Cycle, subject}]; !known || started == date {
			ran = append(ran, made.Result.RanIn[subject]...)
		}
	}
	return ran
}
