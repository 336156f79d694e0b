package cycles

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"proofmark/drivers"
	"proofmark/features/apps"
	"proofmark/features/config"
	"proofmark/protocol"
)

// What a replay keeps of a step's reply, in bytes: in the log, and in the excerpt of a failure.
const (
	maxLogged  = 64 << 10
	maxExcerpt = 3 << 10
)

// Replayer makes a scenario's calls again, with drivers of its own.
type Replayer struct {
	Setup
	Platforms []drivers.Platform
	// Restart is Ensure for an app that must start again, whatever its code.
	Restart func(context.Context, protocol.App) (apps.Running, error)
	// Withdrawn reports whether Proofmark itself has ended an app.
	Withdrawn func(apps.Running) bool
	// Log gets every step's reply, without secrets.
	Log io.Writer
}

// prepared is a step that is ready to be made.
type prepared struct {
	protocol.Step
	platform drivers.Platform
	tool     drivers.Tool
	filled   json.RawMessage
}

// CouldNotRun is the outcome of a replay that did not begin.
func CouldNotRun(problem error) protocol.Outcome {
	return protocol.Outcome{Status: protocol.RunCouldNotRun, ExitCode: -1, Problem: problem.Error()}
}

// Replay makes the calls until one fails or sees an error that is not known.
// Each expectation counts as a test. The steps lack their fingerprints.
func (r Replayer) Replay(ctx context.Context, s protocol.Scenario) (protocol.Outcome, []protocol.Evidence) {
	outcome, made, held := r.attempt(ctx, s)
	if held {
		// An agent that has just made these calls is often still attached to the
		// app, and some debuggers take one client at a time.
		r.Ensure = r.Restart
		outcome, made, _ = r.attempt(ctx, s)
	}
	return outcome, made
}

// attempt is one replay. held reports that an app was up, and its driver could not get at it.
func (r Replayer) attempt(ctx context.Context, s protocol.Scenario) (outcome protocol.Outcome, made []protocol.Evidence, held bool) {
	var pool DriverPool
	steps, err := r.prepare(s, &pool.Secrets)
	if err != nil {
		return CouldNotRun(err), nil, false
	}
	began := time.Now()
	defer func() {
		if err := pool.Close(); err != nil {
			fmt.Fprintln(r.Log, "closing the drivers:", pool.Secrets.Redact(err.Error()))
		}
		outcome.DurationMs = time.Since(began).Milliseconds()
	}()
	limited, cancel := context.WithTimeout(ctx, replayLimitMs*time.Millisecond)
	defer cancel()
	// The app is not restarted between steps for what they make it write.
	started := map[string]apps.Running{}
	setup := r.Setup
	setup.Ensure = func(ctx context.Context, app protocol.App) (running apps.Running, err error) {
		running, up := started[app.Name]
		if !up {
			if running, err = r.Ensure(ctx, app); err == nil {
				started[app.Name] = running
			}
		}
		return running, err
	}

	tests, foreign := &protocol.TestCounts{}, ""
	for i, step := range steps {
		call := Made{Evidence: protocol.Evidence{Cycle: step.platform.Name, Tool: step.Tool}}
		if lease, err := pool.Acquire(limited, step.platform); err != nil {
			call.Err = err
		} else {
			call = lease.Call(limited, setup, step.tool, step.filled)
			lease.Release()
		}
		// A server that is not the project's may be a helper of one that is, such as a mailbox.
		shown := slices.ContainsFunc(made, func(e protocol.Evidence) bool { return len(e.Shows) > 0 })
		if d := call.doubt; d.old || d.why != "" && call.Err != nil && !shown {
			call.Err = drivers.Obstructed(errors.New(d.why + ". " + d.cure))
		}
		foreign = cmp.Or(foreign, call.doubt.why)
		title := fmt.Sprintf("step %d, %s %s", i+1, step.Tool, clip(string(step.Args), 120))
		fault := faultOf(call, s.KnownErrors, &pool.Secrets)
		fmt.Fprintf(r.Log, "%s\n%s\n\n", title, strings.TrimSpace(fault+"\n"+clip(pool.Secrets.Redact(call.Result.Text), maxLogged)))
		if call.Evidence.OK = fault == ""; call.Evidence.OK {
			if made = append(made, call.Evidence); call.Evidence.Expectation {
				tests.Passed++
			}
			continue
		}

		first, _, _ := strings.Cut(fault, "\n")
		call.Evidence.Summary = clip(first, maxSummary)
		made, tests.Failed = append(made, call.Evidence), 1
		outcome = protocol.Outcome{
			Status: protocol.RunFailed, ExitCode: 1, Tests: tests, Excerpt: title + "\n" + clip(fault, maxExcerpt),
			Failures: []protocol.Failure{{Test: title, Path: s.File, Line: step.Line, Message: clip(first, 300)}},
		}
		switch obstacle := r.obstacle(ctx, call, steps[:i+1], started); {
		case ctx.Err() != nil:
			outcome = protocol.Outcome{Status: protocol.RunCancelled, ExitCode: -1}
		case limited.Err() != nil:
			outcome.Status, outcome.ExitCode = protocol.RunTimedOut, -1
		case obstacle != nil:
			outcome = CouldNotRun(errors.New(pool.Secrets.Redact(obstacle.Error())))
		}
		return outcome, made, call.obstructed() && len(call.Apps) > 0
	}
	outcome = protocol.Outcome{Status: protocol.RunPassed, Tests: tests}
	if tests.Passed == 0 {
		outcome.Tests, outcome.Doubt = nil, cmp.Or(pool.Secrets.Redact(foreign), "no step of it expects anything; add one that does")
	}
	return outcome, made, false
}

// prepare finds everything that would keep a scenario from running, before any step acts.
func (r Replayer) prepare(s protocol.Scenario, secrets *Secrets) ([]prepared, error) {
	var steps []prepared
	for _, step := range s.Steps {
		platform, tool, ok := Find(r.Platforms, step.Tool)
		if !ok {
			return nil, fmt.Errorf("%s:%d: there is no tool %q", s.File, step.Line, step.Tool)
		}
		if !slices.ContainsFunc(steps, func(p prepared) bool { return p.platform.Name == platform.Name }) {
			if err := platform.Available(r.Settings.Platforms[platform.Name].Options); err != nil {
				return nil, err
			}
		}
		filled, missing := Fill(step.Args, func(name string) (string, bool) {
			value, set := config.Param(r.Settings.Params, name)
			secrets.AddParams(map[string]string{name: value})
			return value, set
		})
		if len(missing) > 0 {
			return nil, fmt.Errorf("the parameter %s has no value; %s", missing[0], howToSet(missing[0]))
		}
		filled, err := Validate(tool, filled)
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %s", s.File, step.Line, secrets.Redact(err.Error()))
		}
		steps = append(steps, prepared{step, platform, tool, filled})
	}
	return steps, nil
}

// howToSet says how a parameter gets its value.
func howToSet(name string) string {
	return fmt.Sprintf("run `proofmark config set --local params.%s VALUE`, or set %s", name, config.ParamVariable(name))
}

// faultOf says why a step failed, or returns "".
func faultOf(call Made, known []string, secrets *Secrets) string {
	if call.Err != nil {
		return secrets.Redact(call.Err.Error())
	}
	for _, seen := range call.Evidence.Errors {
		if !isKnown(known, seen) {
			return "an error that is not in knownErrors: " + seen.Text
		}
	}
	return ""
}

func (m Made) obstructed() bool {
	_, is := errors.AsType[drivers.Obstacle](m.Err)
	return is
}

// obstacle finds a cause for the last step's failure that is not the project's code.
func (r Replayer) obstacle(ctx context.Context, call Made, steps []prepared, started map[string]apps.Running) error {
	if call.obstructed() {
		return call.Err
	}
	for _, app := range started {
		if r.Withdrawn(app) {
			return fmt.Errorf("another Proofmark process ended the app %s during the replay; run it again", app.Name)
		}
	}
	link := func(step prepared) string {
		var args struct{ URL string }
		_ = json.Unmarshal(step.filled, &args) // A step with no url has no address.
		return args.URL
	}
	last, earlier := link(steps[len(steps)-1]), steps[:len(steps)-1]
	// A server that an earlier step started or reached has crashed, and that is a failure.
	reached := slices.ContainsFunc(earlier, func(p prepared) bool { return p.tool.RunsCode || apps.Address(link(p)) == apps.Address(last) })
	if !reached && len(apps.Mentioned(r.Settings.Apps, last)) == 0 && apps.Unserved(ctx, last) {
		return fmt.Errorf("nothing listens on %s; start the server, or add it to the setting apps", apps.Address(last))
	}
	return nil
}
