package engine

import (
	"cmp"
	"context"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"time"

	"proofmark/features/checks"
	"proofmark/features/journal"
	"proofmark/features/judge"
	"proofmark/features/runner"
	"proofmark/features/runner/execute"
	"proofmark/features/secrets"
	"proofmark/features/workspace"
	"proofmark/protocol"
)

// toolCall records the start or the end of a tool call. This is the hot path:
// unless the call opens a turn or is a check, it only appends a line.
func (h *hookHandler) toolCall() error {
	ended := h.Kind == protocol.EventToolEnd
	var errs []error
	for _, e := range h.touched() {
		call := protocol.Call{ID: h.Tool.ID, Name: h.Tool.Name, Kind: h.Tool.Kind, Background: h.Tool.Background}
		// A turn in another workspace starts from its HEAD.
		o := h.turnOptions(ended || e != h.here)
		if ended {
			errs = append(errs, h.callEnded(e, o, call))
		} else {
			errs = append(errs, e.pauseBackground(h.ctx, call.Kind), h.callStarted(e, o, call))
		}
	}
	return errors.Join(errs...)
}

// touched lists the workspaces that a call can change: the event's, those with
// an open turn, and the git work trees in which an edit writes.
func (h *hookHandler) touched() []*Engine {
	engines := h.hereAndOpen()
	for _, path := range h.Tool.Paths {
		e, err := Open(filepath.Dir(path), h.deps)
		if err != nil || e.ws.GitDir == "" ||
			slices.ContainsFunc(engines, func(o *Engine) bool { return o.ws.Root == e.ws.Root }) {
			continue
		}
		if rel, inside := e.ws.Rel(path); inside && !judge.IsAgentFile(rel, e.ws.AgentFolders()) {
			engines = append(engines, e)
		}
	}
	return engines
}

func (h *hookHandler) callStarted(e *Engine, o turnOptions, call protocol.Call) error {
	start := protocol.Record{Kind: protocol.RecordCallStart, Call: &call}
	if call.Kind != protocol.ToolShell {
		open, err := e.ensureTurn(h.ctx, h.index, o, start)
		if open && err == nil && call.Kind == protocol.ToolProofmark && e == h.here {
			err = h.index.NoteCall(call.ID, e.ws.Root)
		}
		for _, path := range h.Tool.Paths {
			if rel, inside := e.ws.Rel(path); inside && open && err == nil {
				err = e.store.RecordPendingWrite(h.Session, rel)
			}
		}
		return err
	}
	if open, err := e.ensureTurn(h.ctx, h.index, o); !open || err != nil {
		return err
	}
	note, err := e.recognise(h.ctx, h.Dir, h.Tool, &call)
	records := []protocol.Record{start}
	if note != "" {
		records = append(records, protocol.Record{Kind: protocol.RecordNote, Text: note})
	}
	return errors.Join(err, e.store.Session(h.Session).Append(h.ctx, records...))
}

// recognise fills in the checks that a shell call is about to run, or says why
// a line that is like a check will not count.
func (e *Engine) recognise(
	ctx context.Context, dir string, tool protocol.ToolCall, call *protocol.Call,
) (note string, err error) {
	// Ignore broken settings: they were reported when the turn began, and discovered checks still
	// count.
	settings, _ := e.Settings()
	shell := checks.Recognise(e.deps.Toolchains, checks.Remembered(e.ws, settings.Checks), e.ws.Root, dir, tool.Command)
	if len(shell.Attempts) == 0 {
		return secrets.Conceal(shell.Note, e.knownSecrets.All()), nil
	}
	since := e.runner().Checkpoint()
	before, err := e.repo.Take(ctx)
	if err != nil {
		return "", err
	}
	// The turn may have changed a manifest since the catalog was remembered.
	all, err := e.newFactReader(ctx).catalog(before.Fingerprint, settings.Checks)
	if err != nil {
		return "", err
	}
	shell = checks.Recognise(e.deps.Toolchains, all, e.ws.Root, dir, tool.Command)
	call.Checks, call.OnlyIfPassed, call.Before =
		secrets.Conceal(shell.Checks, settings.Secrets), shell.OnlyIfPassed, before.Fingerprint
	call.Attempts = secrets.Conceal(shell.Attempts, settings.Secrets)
	call.AuthorshipOffset, call.Reflog = since.AuthorshipOffset, since.Reflog
	return secrets.Conceal(shell.Note, e.knownSecrets.All()), nil
}

func (h *hookHandler) callEnded(e *Engine, o turnOptions, call protocol.Call) error {
	call.Failed, call.DurationMs = h.Tool.Failed, h.Tool.DurationMs
	session := e.store.Session(h.Session)
	var started *protocol.Record
	if call.Kind == protocol.ToolShell {
		var err error
		if started, err = session.Started(call.ID); err != nil {
			return err
		}
	}
	for _, path := range h.Tool.Paths {
		if rel, inside := e.ws.Rel(path); inside && !call.Failed {
			call.Paths = append(call.Paths, rel)
		}
	}
	open, err := e.ensureTurn(h.ctx, h.index, o, protocol.Record{Kind: protocol.RecordCallEnd, Call: &call})
	if !open {
		return err
	}
	// Carry on after an error here: a failed check below must still be recorded.
	for _, path := range call.Paths {
		err = errors.Join(err, e.store.RecordWrite(h.Session, path))
	}
	if started == nil {
		return err
	}
	if len(started.Call.Checks) == 0 {
		return errors.Join(err, e.recordAttempts(h.ctx, h.Session, *started, h.Tool))
	}
	exitCode, note := judge.ShellStatus(*started.Call, h.Tool)
	if note.Given() {
		err = errors.Join(err,
			session.Append(h.ctx, protocol.Record{Kind: protocol.RecordNote, Text: e.deps.Wording(note)}))
		return errors.Join(err, e.recordAttempts(h.ctx, h.Session, *started, h.Tool))
	}
	return errors.Join(err, e.recordShellRuns(h.ctx, h.Session, *started, h.Tool, exitCode))
}

// recordShellRuns records the agent's own shell call as a run of each check in it.
func (e *Engine) recordShellRuns(
	ctx context.Context, session string, started protocol.Record, tool protocol.ToolCall, exitCode int,
) error {
	var errs []error
	for _, check := range started.Call.Checks {
		r, err := e.runner().NewRun(ctx, check, session, started.Call.Before)
		if err != nil {
			return err
		}
		r.ByAgent, r.StartedAt = true, started.At
		r.Outcome = execute.ParseAgentRun(e.deps.Toolchains, e.ws.Root, check, exitCode, tool.Output)
		r.DurationMs = callDuration(started, tool)
		r.Plain = slices.ContainsFunc(started.Call.Attempts, func(a protocol.AttemptedCheck) bool {
			return a.Plain && a.Check.ID == check.ID
		})
		r.Outcome = e.deps.Wording.SharedOutput(check, started.Call.Checks, r.Outcome)
		// An empty agentOutput would mean that the run was our own.
		errs = append(errs, e.saveOutput(r.ID, tool.Output), e.runner().Record(ctx, check, &r, tool.Output+"\n",
			runner.Checkpoint{AuthorshipOffset: started.Call.AuthorshipOffset, Reflog: started.Call.Reflog}))
	}
	return errors.Join(errs...)
}

// recordAttempts records a shell call that does not count as a run, as an attempt at each check in
// it.
func (e *Engine) recordAttempts(
	ctx context.Context, session string, started protocol.Record, tool protocol.ToolCall,
) error {
	call := started.Call
	if call.Background || tool.Background || tool.Interrupted {
		return nil
	}
	var errs []error
	for _, tried := range call.Attempts {
		// Skip a check between two commands that write, as in `git stash; …; git stash pop`: no
		// snapshot saw its files.
		if tried.WritesBefore && tried.WritesAfter {
			continue
		}
		outcome, passed := execute.ParseAttempt(e.deps.Toolchains, e.ws.Root, tried, tool.Output)
		outcome, ran := e.languages.AttemptOutcome(tried, call.Attempts, outcome)
		if judge.MayNotHaveStarted(tried, tool.Failed, outcome) {
			ran, tried.Plain = ran && outcome.Status != protocol.RunPassed, false
		}
		if !ran {
			continue
		}
		r, err := e.runner().NewRun(ctx, tried.Check, session, call.Before)
		earlier, unread := e.store.Attempts(tried.Check.ID)
		if err = errors.Join(err, unread); err != nil {
			return err
		}
		tried.FixedTests, outcome.DurationMs = judge.FixedTests(earlier, passed), callDuration(started, tool)
		r.ByAgent, r.StartedAt, r.Plain, r.Attempt, r.Outcome = true, started.At, tried.Plain, &tried.Attempt, outcome
		if r.Status == protocol.RunFailed {
			errs = append(errs, e.saveOutput(r.ID, tool.Output))
		}
		if !tried.WritesBefore && !tried.WritesAfter {
			errs = append(errs, e.runner().Record(ctx, tried.Check, &r, tool.Output,
				runner.Checkpoint{AuthorshipOffset: call.AuthorshipOffset, Reflog: call.Reflog}))
			continue
		}
		if tried.WritesBefore {
			now, err := e.repo.Take(ctx)
			if err != nil {
				return err
			}
			r.Before = now.Fingerprint
		}
		r.After = r.Before
		errs = append(errs, e.runner().Save(r))
	}
	return errors.Join(errs...)
}

func callDuration(started protocol.Record, tool protocol.ToolCall) int64 {
	return cmp.Or(tool.DurationMs, max(0, time.Since(started.At).Milliseconds()))
}

func (e *Engine) saveOutput(id, text string) error {
	log, err := e.runner().CreateOutput(id)
	if err != nil {
		return err
	}
	_, err = io.WriteString(log, text)
	return errors.Join(err, log.Close())
}

// RecordEditorSave records that a person saved a file in an editor, so that no agent is blamed for it.
func (e *Engine) RecordEditorSave(abs string) error {
	rel, inside := e.ws.Rel(abs)
	if settings, _ := e.Settings(); !inside || settings.Mode == protocol.ModeOff {
		return nil
	}
	if err := e.ws.Prepare(); err != nil {
		return err
	}
	return e.store.RecordWrite("", rel)
}

// CallerOf returns the session and workspace whose hook announced a call of
// one of Proofmark's MCP tools.
func CallerOf(toolUseID string) (session, root string, ok bool) {
	stateDir, err := workspace.StateDir()
	if err != nil {
		return "", "", false
	}
	return journal.Caller(stateDir, toolUseID)
}
