package lsp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"proofmark/features/live"
	"proofmark/protocol"
	"proofmark/server/render"
	"proofmark/server/setup"
)

// standardJSON wraps one of Proofmark's own types, so that it is encoded as the command line
// encodes it.
type standardJSON struct{ value any }

func (o standardJSON) MarshalJSON() ([]byte, error) { return json.Marshal(o.value) }

func errNoWorkspace() error {
	return errors.New("no project is open here; open a file or a folder of one")
}

func (s *server) status(ctx context.Context, t target) (standardJSON, error) {
	path := t.path()
	if roots := s.roots(); path == "" && len(roots) > 0 {
		path = roots[0]
	}
	if path == "" {
		return standardJSON{blank("", errNoWorkspace())}, nil
	}
	p, release := s.acquire(path)
	defer release()
	if p == nil {
		return standardJSON{blank("", errNoWorkspace())}, nil
	}
	last, err := p.since(ctx, time.Now().Add(-maxStateAge))
	if err != nil {
		return standardJSON{}, err
	}
	return standardJSON{p.status(last, p.documentViews(last.state))}, nil
}

// roots lists the workspaces that are followed, the window's first.
func (s *server) roots() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var roots []string
	for _, p := range s.workspaces {
		roots = append(roots, p.engine.Workspace().Root)
	}
	return roots
}

// blank is the status of a workspace that cannot be looked at.
func blank(root string, err error) protocol.EditorStatus {
	unknown := protocol.Receipt{
		Badge: protocol.Unverified, Reason: render.Clean(render.ForEditor(err.Error())),
		Changed: []string{}, Checks: []protocol.CheckResult{}, Cycles: []protocol.CycleResult{},
		Flags: []protocol.Flag{},
	}
	return protocol.EditorStatus{
		Status: protocol.Status{Root: root, WorkingTree: unknown, Turns: []protocol.Receipt{}},
		Branch: unknown, Title: render.Badge(unknown.Badge) + " · error", Hooks: "ok", Error: unknown.Reason,
		Summary: "Proofmark: error", Review: []protocol.ReviewItem{}, Sessions: []protocol.SessionName{},
	}
}

func (p *followedWorkspace) status(o stateOrError, views []*documentView) protocol.EditorStatus {
	if o.err != nil {
		return blank(p.engine.Workspace().Root, o.err)
	}
	status := protocol.EditorStatus{Status: o.state.Status, Branch: p.branch(o.state, views)}
	status.WorkingTree = p.withUnsaved(status.WorkingTree, views)
	status.Turns, status.Sessions, status.OlderTurns = o.state.Turns(listedTurns + int(p.older.Load()))
	status.Review, status.MoreToReview = review(o.state, status.Branch)
	status.Hooks, status.HooksAdvice = hooks(o.hooks)
	switch {
	case status.Mode == protocol.ModeOff:
		status.Title, status.Hooks, status.HooksAdvice = render.Symbol(protocol.NotApplicable)+" Off", "ok", ""
	case len(status.Running) > 0:
		status.Title = runningTitle(status.Running)
	default:
		status.Title = render.Line(status.Branch, protocol.DetailQuiet)
	}
	status.Summary = summary(status, o.hooks)
	return status
}

// listedTurns is how many turns a status lists, and how many more each proofmark.olderTurns adds.
const listedTurns = 20

func (in invocation) olderTurns(context.Context) (any, error) {
	in.older.Add(listedTurns)
	in.republish()
	return nil, nil
}

// branch returns the receipt that the whole window shows.
func (p *followedWorkspace) branch(state *live.State, views []*documentView) protocol.Receipt {
	return p.withUnsaved(state.Branch, views)
}

func (p *followedWorkspace) withUnsaved(r protocol.Receipt, views []*documentView) protocol.Receipt {
	for _, now := range views {
		if now.Unsaved {
			r = p.engine.Wording().WithUnsaved(r, now.doc.buffer.Path)
		}
	}
	return r
}

// summary is a status bar's whole text.
func summary(status protocol.EditorStatus, clients []setup.ClientHealth) string {
	hindrance := map[string]string{"missing": "no hooks", "faulty": "check the hooks"}[status.Hooks]
	if status.Hooks == "never_fired" &&
		!slices.ContainsFunc(clients, func(c setup.ClientHealth) bool { return c.Installed && len(c.Faults) == 0 }) {
		hindrance = "one step left"
	}
	if status.Mode != protocol.ModeOff && len(status.Running) == 0 &&
		status.Branch.Badge == protocol.NotApplicable && len(status.Review) == 0 {
		return "Proofmark: " + cmp.Or(hindrance, "ready")
	}
	text := "Proofmark: " + status.Title
	if n := len(status.Review) + status.MoreToReview; n > 0 {
		text += fmt.Sprintf(" · %d to review", n)
	}
	if hindrance != "" {
		text += " · " + hindrance
	}
	return text
}

// hooks sums the clients up: one that works is enough.
func hooks(clients []setup.ClientHealth) (state, advice string) {
	state, advice = "missing", "No agent reports its turns here. Install Hooks sets that up."
	for _, client := range clients {
		client.Faults = slices.Concat(client.Faults, client.Waiting)
		switch {
		case time.Since(client.LastFired) < time.Hour:
			return "ok", "" // hooks that fire are at work, whatever the client's files say
		case !client.Installed:
		case !client.LastFired.IsZero() && len(client.Faults) == 0:
			return "ok", ""
		case len(client.Faults) == 0:
			state, advice = "never_fired", "Start a new "+client.Title+" session here and send a prompt."
		default:
			fault := client.Faults[0]
			advice = client.Title + ": " + fault.Problem + "; " + strings.TrimSuffix(fault.Fix, ".") + "."
			if state = "faulty"; client.LastFired.IsZero() {
				state = "never_fired"
			}
		}
	}
	return state, render.Clean(render.ForEditor(advice))
}
