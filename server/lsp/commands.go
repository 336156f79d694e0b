package lsp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"go.lsp.dev/jsonrpc2"
	lsp "go.lsp.dev/protocol"

	"proofmark/features/engine"
	"proofmark/features/live"
	"proofmark/protocol"
	"proofmark/server/render"
)

// invocation is one call of a command.
type invocation struct {
	*followedWorkspace
	args protocol.CommandArgs
	// file is the workspace's name for the file that the command is about, if it is about one.
	file  string
	token lsp.ProgressToken
}

type command func(invocation, context.Context) (any, error)

func (s *server) commands() map[string]command {
	return map[string]command{
		"proofmark.verify":         invocation.verify,
		"proofmark.prove":          invocation.prove,
		"proofmark.addKnown":       invocation.addKnown,
		"proofmark.runCheck":       invocation.runCheck,
		"proofmark.runCycle":       invocation.runCycle,
		"proofmark.showTurn":       invocation.showTurn,
		"proofmark.showOutput":     invocation.showOutput,
		"proofmark.showGuidance":   invocation.showGuidance,
		"proofmark.setMode":        invocation.setMode,
		"proofmark.installHooks":   invocation.installHooks,
		"proofmark.trust":          invocation.trust,
		"proofmark.nextUnexecuted": invocation.nextUnexecuted,
		"proofmark.nextReview":     invocation.nextReview,
		"proofmark.olderTurns":     invocation.olderTurns,
		"proofmark.configure":      invocation.configure,
		"proofmark.editChecks":     invocation.editChecks,
		"proofmark.cancel":         invocation.cancel,
	}
}

func (s *server) executeCommand(ctx context.Context, params lsp.ExecuteCommandParams) (standardJSON, error) {
	run, known := s.commands()[params.Command]
	if !known {
		return standardJSON{}, jsonrpc2.Errorf(jsonrpc2.InvalidParams, "Proofmark has no command %q", params.Command)
	}
	in := invocation{token: params.WorkDoneToken}
	if len(params.Arguments) > 0 && string(params.Arguments[0]) != "[]" {
		if err := json.Unmarshal(params.Arguments[0], &in.args); err != nil {
			return standardJSON{}, jsonrpc2.Errorf(jsonrpc2.InvalidParams,
				"%s takes one object, such as {\"uri\": …}: %v", params.Command, err)
		}
	}
	result, err := s.invoke(ctx, in, run)
	if errors.Is(err, errDismissed) {
		return standardJSON{}, nil
	}
	return standardJSON{result}, err
}

// invoke finds the workspace that a command means, and runs it there.
func (s *server) invoke(ctx context.Context, in invocation, run command) (any, error) {
	if path := (target{in.args.URI}).path(); path != "" {
		var release func()
		in.followedWorkspace, release = s.acquire(path)
		defer release()
		if in.followedWorkspace != nil {
			if folderOf(path) != path {
				in.file, _ = in.engine.Workspace().Rel(path)
			}
			return run(in, ctx)
		}
	}
	// The editor may be showing a receipt, or a buffer that is no file.
	roots := s.roots()
	if len(roots) == 0 {
		return nil, errNoWorkspace()
	}
	root, err := s.choose(ctx, "Which project?", roots)
	if err != nil {
		return nil, err
	}
	p, release := s.acquire(root)
	defer release()
	if in.followedWorkspace = p; p == nil {
		return nil, errNoWorkspace()
	}
	return run(in, ctx)
}

func (in invocation) verify(ctx context.Context) (any, error) {
	return in.run(ctx, "Verify", in.engine.Verify)
}

func (in invocation) cancel(context.Context) (any, error) {
	if !in.s.cancelAll() {
		in.s.tell(lsp.MessageTypeInfo, "Nothing that this editor started is running.")
	}
	return nil, nil
}

func (in invocation) runCheck(ctx context.Context) (any, error) {
	if in.args.Check == "" {
		choices, _, err := in.engine.Checks(ctx)
		if err != nil {
			return nil, err
		}
		if len(choices) == 0 {
			return nil, errors.New("no check was found here; add one with `proofmark checks add`")
		}
		var needed, others []protocol.Option
		for _, choice := range choices {
			if option := checkOption(choice.Check); choice.Chosen {
				needed = append(needed, option)
			} else {
				others = append(others, option)
			}
		}
		if in.args.Check, err = in.s.pickOne(ctx, "Run which check?", append(needed, others...)); err != nil {
			return nil, err
		}
	}
	return in.run(ctx, "Run", in.engine.Verify, in.args.Check)
}

// judgement is an engine method that returns a receipt, such as Verify or Prove.
type judgement func(context.Context, engine.Request) (protocol.Receipt, error)

// run runs the named checks, or else those that all the changes on show need.
func (in invocation) run(ctx context.Context, title string, judge judgement, checks ...string) (any, error) {
	ctx, report, end := in.s.progress(ctx, in.token, title)
	outcome := ""
	defer func() { end(outcome) }()
	last, err := in.since(ctx, time.Now())
	if err = errors.Join(err, last.err); err != nil {
		return nil, err
	}
	// Repeat a pass that was not measured, such as the agent's own: a reviewer presses Verify to
	// get the line marks.
	request := engine.Request{
		Range: last.state.Range(), Checks: checks, Lines: last.state.Settings.LineProof != protocol.LineProofOff,
		Progress: reporting(report),
	}
	receipt, err := judge(ctx, request)
	in.invalidate(true)
	if err != nil {
		return nil, err
	}
	outcome = render.Line(receipt, protocol.DetailQuiet)
	if ctx.Err() == nil {
		in.announce(receipt, last.state, checks)
	}
	return receipt, nil
}

// announce says what came of a run, unless the lenses already do.
func (in invocation) announce(receipt protocol.Receipt, before *live.State, named []string) {
	views := in.documentViews(before)
	if i := slices.IndexFunc(views, func(now *documentView) bool {
		return now.Unsaved && now.Now.Badge != protocol.NotApplicable
	}); i >= 0 {
		in.s.tell(lsp.MessageTypeWarning,
			views[i].doc.buffer.Path+" has unsaved edits, which no check saw. Save it and verify again.")
		return
	}
	if i := slices.IndexFunc(receipt.Checks,
		func(c protocol.CheckResult) bool { return slices.Contains(named, c.ID) }); i >= 0 && len(named) == 1 {
		in.s.tell(lsp.MessageTypeInfo, describeCheck(receipt.Checks[i]))
		return
	}
	decided := receipt.Badge == protocol.Verified || receipt.Badge == protocol.Failed
	if !decided || !slices.ContainsFunc(views, func(now *documentView) bool { return now.Changed }) {
		in.s.tell(lsp.MessageTypeInfo, render.Line(receipt, protocol.DetailQuiet)+" · "+receipt.Reason)
	}
}

func reporting(report func(string)) func(protocol.Progress) {
	return func(p protocol.Progress) {
		if p.Run == nil {
			report(cmp.Or(p.Trial, p.Check.ID))
		} else {
			report(p.Check.ID + ": " + render.Outcome(p.Run.Outcome))
		}
	}
}

func describeCheck(check protocol.CheckResult) string {
	text, why := render.Symbol(render.CheckBadge(check))+" "+check.ID+": "+render.CheckLine(check),
		cmp.Or(check.Problem, check.Doubt)
	if len(check.Failures) > 0 {
		why = render.Failure(check.Failures[0])
	}
	if why != "" {
		text += " · " + why
	}
	return text
}
