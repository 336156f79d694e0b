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
	"proofmark/features/secrets"
	"proofmark/protocol"
)

// What a replay keeps of a step's reply, in bytes: in the log, and in the excerpt of a failure.
const (
	maxLogged  = 64 << 10
	maxExcerpt = 3 << 10
)

// tearDownLimit bounds the tear-down of a replay that ran out of time.
const tearDownLimit = time.Minute

// Replayer makes a scenario's calls again, with drivers of its own.
type Replayer struct {
	Setup
	Platforms []drivers.Platform
	// Restart is Ensure for an app that must start again, whatever its code.
	Restart func(context.Context, protocol.App) (apps.Running, error)
	// Withdrawn reports whether Proofmark itself has ended an app.
	Withdrawn func(apps.Running) bool
	// Usual are the apps as the settings have them, where Setup has their replay-only instances.
	Usual []protocol.App
	// Typed, if set, holds the secrets that the agent has used. They fill parameters that have no value.
	Typed *secrets.Params
	// Log gets every step's reply, without secrets.
	Log io.Writer
}

// prepared is a step that is ready to be made.
type prepared struct {
	planned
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

// attempt replays the scenario once. held reports that an app was up, but its driver could not
// attach to it.
func (r Replayer) attempt(
	ctx context.Context, s protocol.Scenario,
) (outcome protocol.Outcome, made []protocol.Evidence, held bool) {
	run := &replay{Replayer: r, started: map[string]apps.Running{}, known: s.KnownErrors}
	if s.LoginScenario != nil {
		run.known = slices.Concat(s.KnownErrors, s.LoginScenario.KnownErrors)
	}
	steps, err := r.prepare(s, &run.pool.Secrets)
	if err != nil {
		return CouldNotRun(err), nil, false
	}
	began := time.Now()
	run.replaying = true
	// Do not restart the app between steps because of files that the steps made it write.
	run.Ensure = func(ctx context.Context, app protocol.App) (running apps.Running, err error) {
		running, up := run.started[app.Name]
		if !up {
			if running, err = r.Ensure(ctx, app); err == nil {
				run.started[app.Name] = running
			}
		}
		return running, err
	}
	last := len(steps)
	if i := slices.IndexFunc(steps, func(step prepared) bool { return step.phase == phaseTearDown }); i >= 0 {
		last = i
	}
	outcome, held = run.steps(ctx, replayLimitMs*time.Millisecond, steps[:last])
	// Skip the tear-down if nothing was created, since it could only damage existing data.
	if passed := outcome.Status == protocol.RunPassed; passed || run.wrote && ctx.Err() == nil {
		if after, _ := run.steps(ctx, tearDownLimit, steps[last:]); passed {
			outcome = after
		}
	}
	if outcome.Status == protocol.RunPassed && run.passed == 0 {
		outcome.Tests, outcome.Doubt =
			nil, cmp.Or(run.pool.Secrets.Redact(run.foreign), "no step of it expects anything; add one that does")
	}
	if err := run.pool.Close(); err != nil {
		fmt.Fprintln(r.Log, "closing the drivers:", run.pool.Secrets.Redact(err.Error()))
	}
	outcome.DurationMs = time.Since(began).Milliseconds()
	return outcome, run.made, held
}

// replay is one attempt in progress.
type replay struct {
	Replayer
	pool    DriverPool
	known   []string
	started map[string]apps.Running

	done []prepared
	made []protocol.Evidence
	// passed counts the expectations met in the scenario's own steps, and wrote says that one of
	// its calls may have changed data.
	passed int
	wrote  bool
	// foreign says why a server's answers were no evidence.
	foreign string
}

func (r *replay) call(
	ctx context.Context, platform drivers.Platform, tool drivers.Tool, args json.RawMessage,
) CallResult {
	lease, err := r.pool.Acquire(ctx, platform)
	if err != nil {
		return CallResult{Err: err, Evidence: protocol.Evidence{Cycle: platform.Name, Tool: tool.Name}}
	}
	defer lease.Release()
	return lease.Call(ctx, r.Setup, tool, args)
}

// steps makes calls until one fails.
func (r *replay) steps(
	ctx context.Context, limit time.Duration, steps []prepared,
) (outcome protocol.Outcome, held bool) {
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	params := &r.pool.Secrets
	for _, step := range steps {
		call := r.call(limited, step.platform, step.tool, step.filled)
		// A server that is not the project's may still be one that the project uses, such as a
		// mailbox.
		shown := slices.ContainsFunc(r.made, func(e protocol.Evidence) bool { return len(e.Shows) > 0 })
		if d := call.doubt; d.old || d.why != "" && call.Err != nil && !shown {
			call.Err = drivers.Obstructed(errors.New(d.why + ". " + d.cure))
		}
		r.foreign, r.done = cmp.Or(r.foreign, call.doubt.why), append(r.done, step)
		answered := call.Evidence.OK || call.Evidence.Expectation
		r.wrote = r.wrote || answered && !call.Evidence.ChangedNoData && step.phase != phaseLogin
		title := fmt.Sprintf("%s, %s %s", step.place, step.Tool, clip(string(step.Args), 120))
		fault := faultOf(call, r.known, params)
		fmt.Fprintf(r.Log, "%s\n%s\n\n", title,
			strings.TrimSpace(fault+"\n"+clip(params.Redact(call.Result.Text), maxLogged)))
		if call.Evidence.OK = fault == ""; call.Evidence.OK {
			if r.made = append(r.made, call.Evidence); call.Evidence.Expectation && step.phase == phaseSteps {
				r.passed++
			}
			continue
		}

		first, _, _ := strings.Cut(fault, "\n")
		call.Evidence.Summary = clip(first, maxSummary)
		outcome = protocol.Outcome{
			Status: protocol.RunFailed, ExitCode: 1, Tests: &protocol.TestCounts{Passed: r.passed, Failed: 1},
			Excerpt:  title + "\n" + clip(fault, maxExcerpt),
			Failures: []protocol.Failure{{Test: title, Path: step.file, Line: step.Line, Message: clip(first, 300)}},
		}
		switch obstacle := r.obstacle(ctx, call, r.done, r.started); {
		case ctx.Err() != nil:
			outcome = protocol.Outcome{Status: protocol.RunCancelled, ExitCode: -1}
		case limited.Err() != nil:
			outcome.Status, outcome.ExitCode = protocol.RunTimedOut, -1
		case obstacle != nil:
			outcome = CouldNotRun(errors.New(step.place + ": " + params.Redact(obstacle.Error())))
		}
		if picture := r.picture(limited, step.platform); picture != "" {
			if call.Evidence.Screenshot = picture; outcome.Excerpt != "" {
				outcome.Excerpt += "\nScreenshot: " + picture
			}
			fmt.Fprintf(r.Log, "Screenshot: %s\n\n", picture)
		}
		r.made = append(r.made, call.Evidence)
		return outcome, call.obstructed() && len(call.Apps) > 0
	}
	return protocol.Outcome{Status: protocol.RunPassed, Tests: &protocol.TestCounts{Passed: r.passed}}, false
}

// picture returns the path of a screenshot of where a platform is now, or "".
func (r *replay) picture(ctx context.Context, platform drivers.Platform) string {
	if _, tool, has := Find(r.Platforms, platform.Picture); has && ctx.Err() == nil {
		return r.call(ctx, platform, tool, json.RawMessage("{}")).Evidence.Screenshot
	}
	return ""
}

// prepare finds everything that would keep a scenario from running, before any step acts.
func (r Replayer) prepare(s protocol.Scenario, params *secrets.Params) ([]prepared, error) {
	var steps []prepared
	for _, step := range plan(s) {
		platform, tool, ok := Find(r.Platforms, step.Tool)
		if !ok {
			return nil, fmt.Errorf("%s:%d: there is no tool %q", step.file, step.Line, step.Tool)
		}
		if !slices.ContainsFunc(steps, func(p prepared) bool { return p.platform.Name == platform.Name }) {
			if err := platform.Available(r.Settings.Platforms[platform.Name].Options); err != nil {
				return nil, err
			}
		}
		filled, missing := fill(step.Args, func(name string) (string, bool) {
			value, set := config.Param(r.Settings.Params, name)
			if !set && r.Typed != nil {
				value, set = r.Typed.Value(name)
			}
			params.AddParams(map[string]string{name: value})
			return value, set
		})
		if len(missing) > 0 {
			return nil, fmt.Errorf("the parameter %s has no value; %s. "+
				"An agent that has typed it in this session can replay with the `scenario` tool",
				missing[0], howToSet(missing[0]))
		}
		filled, err := Validate(tool,
			mapStrings(filled, func(text string) string { return apps.Redirect(r.Usual, text) }))
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %s", step.file, step.Line, params.Redact(err.Error()))
		}
		steps = append(steps, prepared{step, platform, tool, filled})
	}
	return steps, nil
}

// howToSet says how a parameter gets its value.
func howToSet(name string) string {
	return fmt.Sprintf("run `proofmark config set --local params.%s VALUE`, or set %s", name,
		config.ParamVariable(name))
}

// faultOf says why a step failed, or returns "".
func faultOf(call CallResult, known []string, params *secrets.Params) string {
	if call.Err != nil {
		return params.Redact(call.Err.Error())
	}
	for _, seen := range call.Evidence.Errors {
		if !isKnown(known, seen) {
			return "an error that is not in knownErrors: " + seen.Text
		}
	}
	return ""
}

func (m CallResult) obstructed() bool {
	_, is := errors.AsType[drivers.Obstacle](m.Err)
	return is
}

// obstacle finds a cause for the last step's failure that is not the project's code.
func (r Replayer) obstacle(
	ctx context.Context, call CallResult, steps []prepared, started map[string]apps.Running,
) error {
	if call.obstructed() {
		return call.Err
	}
	for _, app := range started {
		if r.Withdrawn(app) {
			return fmt.Errorf("another Proofmark process ended the app %s during the replay; run it again", app.Name)
		}
	}
	link := func(step prepared) string { return targetOf(step.filled).URL }
	last, earlier := link(steps[len(steps)-1]), steps[:len(steps)-1]
	// A server that an earlier step started or reached has crashed, and that is a failure.
	reached := slices.ContainsFunc(earlier, func(p prepared) bool {
		return p.tool.RunsCode || apps.Address(link(p)) == apps.Address(last)
	})
	if !reached && len(apps.Mentioned(r.Settings.Apps, last)) == 0 && apps.Unserved(ctx, last) {
		return fmt.Errorf("nothing listens on %s; start the server, or add it to the setting apps", apps.Address(last))
	}
	return nil
}
