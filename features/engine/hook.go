package engine

import (
	"context"
	"errors"
	"slices"

	"proofmark/features/flags"
	"proofmark/features/journal"
	"proofmark/features/secrets"
	"proofmark/features/workspace"
	"proofmark/protocol"
)

// hookHandler handles one hook event.
type hookHandler struct {
	protocol.Event
	ctx   context.Context
	deps  Dependencies
	index journal.SessionIndex
	// here is the workspace of the event's folder, and open lists those in
	// which the session has an open turn.
	here *Engine
	open []*Engine
}

// Hook records an agent's event and returns what to answer. The deadline of ctx limits the gate.
// After an error, the caller must not block the agent, but should still show the Reply.
func Hook(ctx context.Context, event protocol.Event, deps Dependencies) (protocol.Reply, error) {
	stateDir, err := workspace.StateDir()
	if err != nil {
		return protocol.Reply{}, err
	}
	sender := journal.IndexOf(stateDir, event.Session)
	if event.Key != "" {
		if first, err := sender.FirstDelivery(event.Key); !first {
			return protocol.Reply{}, err
		}
	}
	shellErr := followShell(&event, sender)
	sessions, err := owners(event, stateDir, deps)
	errs := []error{shellErr, err}
	var reply protocol.Reply
	for _, session := range sessions {
		event.Session = session
		h := &hookHandler{Event: event, ctx: ctx, deps: deps, index: journal.IndexOf(stateDir, session)}
		reply, err = h.handle()
		errs = append(errs, err)
	}
	return reply, errors.Join(errs...)
}

func (h *hookHandler) handle() (protocol.Reply, error) {
	event, err := h.Event, h.findWorkspaces()
	if err != nil {
		return protocol.Reply{}, err
	}

	switch event.Kind {
	case protocol.EventSessionStart:
		return h.sessionStart()
	case protocol.EventPrompt:
		return h.prompt()
	case protocol.EventToolStart, protocol.EventToolEnd:
		return protocol.Reply{}, h.toolCall()
	case protocol.EventStop:
		reply, err := h.stop()
		if reply.SendBack == nil {
			reply.Upkeep = h.upkeepDue()
		}
		return reply, err
	case protocol.EventSubagentStart:
		err = h.record(protocol.Record{Kind: protocol.RecordSubagentStart, Text: event.Subagent})
	case protocol.EventSubagentStop:
		err = h.record(protocol.Record{Kind: protocol.RecordSubagentStop, Text: event.Subagent})
	case protocol.EventMessage:
		err = h.message()
	case protocol.EventInterrupt:
		err = h.interruptAll()
	case protocol.EventSessionEnd:
		err = h.sessionEnd()
		return protocol.Reply{Upkeep: h.upkeepDue()}, err
	}
	return protocol.Reply{}, err
}

func (h *hookHandler) findWorkspaces() (err error) {
	if h.here, err = Open(h.Dir, h.deps); err != nil {
		return err
	}
	for _, root := range h.index.Roots() {
		e := h.here
		if root != e.ws.Root {
			if e, err = Open(root, h.deps); err != nil || e.ws.Root != root {
				h.index.RemoveRoot(root) // a work tree that has been removed
				continue
			}
		}
		h.open = append(h.open, e)
	}
	// An agent that has moved to a folder without git, such as /tmp, is still working on its
	// project.
	if h.here.ws.GitDir == "" && len(h.open) > 0 && !slices.Contains(h.open, h.here) {
		h.here = h.open[0]
	}
	return nil
}

// hereAndOpen lists the event's workspace, then the others with an open turn.
func (h *hookHandler) hereAndOpen() []*Engine {
	others := slices.DeleteFunc(slices.Clone(h.open), func(e *Engine) bool { return e == h.here })
	return append([]*Engine{h.here}, others...)
}

func (h *hookHandler) turnOptions(late bool) turnOptions {
	return turnOptions{client: h.Client, session: h.Session, late: late}
}

// record adds to each open turn, and opens none.
func (h *hookHandler) record(record protocol.Record) error {
	var errs []error
	for _, e := range h.open {
		errs = append(errs, e.store.Session(h.Session).Append(h.ctx, record))
	}
	return errors.Join(errs...)
}

// message records the agent's last message. It also does so for a turn that has just ended, since a
// client may send it after the stop.
func (h *hookHandler) message() error {
	var errs []error
	for _, e := range h.withOtherDirs(h.hereAndOpen()) {
		if session := e.store.Session(h.Session); !session.Empty() {
			errs = append(errs, session.Append(h.ctx, h.here.successClaimRecord(h.Message)))
		}
	}
	return errors.Join(errs...)
}

// withOtherDirs adds the workspaces of the window's other folders.
func (h *hookHandler) withOtherDirs(engines []*Engine) []*Engine {
	for _, dir := range h.OtherDirs {
		e, err := Open(dir, h.deps)
		if err == nil && !slices.ContainsFunc(engines, func(o *Engine) bool { return o.ws.Root == e.ws.Root }) {
			engines = append(engines, e)
		}
	}
	return engines
}

// successClaimRecord returns the record of the agent's message. Only a sentence that claims success
// is kept.
func (e *Engine) successClaimRecord(message string) protocol.Record {
	sentence, _ := flags.ClaimsSuccess(secrets.Conceal(message, e.secrets()))
	return protocol.Record{Kind: protocol.RecordMessage, Text: sentence}
}

func (h *hookHandler) sessionStart() (protocol.Reply, error) {
	e := h.here
	settings, err := e.Settings()
	if err != nil || settings.Mode == protocol.ModeOff {
		return protocol.Reply{}, err
	}
	if err := e.ws.Prepare(); err != nil {
		return protocol.Reply{}, err
	}
	err = errors.Join(e.store.HookFired(h.Client),
		e.store.Session(h.Session).Append(h.ctx, protocol.Record{Kind: protocol.RecordSessionStart}))
	reply := protocol.Reply{Brief: settings.Mode != protocol.ModeMonitor}
	if lost := e.noteSettings(settings); lost != "" {
		reply.Notices = []string{lost}
	}
	return reply, err
}

func (h *hookHandler) sessionEnd() error {
	if err := h.interruptAll(); err != nil {
		return err
	}
	session := h.here.store.Session(h.Session)
	if session.Empty() {
		return nil
	}
	return session.Append(h.ctx, protocol.Record{Kind: protocol.RecordSessionEnd})
}

func (h *hookHandler) interruptAll() error {
	var errs []error
	for _, e := range h.hereAndOpen() {
		errs = append(errs, e.interrupt(h.ctx, h.index, h.Session))
	}
	return errors.Join(errs...)
}

func (h *hookHandler) prompt() (protocol.Reply, error) {
	if h.Continues {
		_, err := h.here.ensureTurn(h.ctx, h.index, h.turnOptions(false))
		return protocol.Reply{}, err
	}
	// A turn that cannot be closed must not keep the next from opening.
	interrupted := h.interruptAll()
	o := h.turnOptions(false)
	o.prompt = h.Prompt
	warnings, err := h.here.beginTurn(h.ctx, h.index, o)
	for _, e := range h.withOtherDirs([]*Engine{h.here})[1:] {
		more, otherErr := e.beginTurn(h.ctx, h.index, o)
		warnings, err = append(warnings, more...), errors.Join(err, otherErr)
	}
	if err == nil {
		err = interrupted
	}
	return protocol.Reply{Notices: warnings, BackgroundFailures: h.here.backgroundFailures(h.ctx, h.Session)}, err
}
