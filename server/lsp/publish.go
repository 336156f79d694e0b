package lsp

import (
	"maps"
	"reflect"
	"runtime/debug"
	"slices"

	lsp "go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"proofmark/features/live"
	"proofmark/protocol"
)

// published is what the editor was last told of a workspace. Only its publisher touches it.
type published struct {
	status      protocol.EditorStatus
	diagnostics map[uri.URI][]lsp.Diagnostic
	// failures are by path, and were worked out for the State above.
	failures map[string][]lsp.Diagnostic
	look     *live.State
}

// documentViews returns the views of the workspace's open documents in a State.
func (p *followedWorkspace) documentViews(state *live.State) []*documentView {
	p.s.mu.Lock()
	documents := slices.Collect(maps.Values(p.s.documents))
	p.s.mu.Unlock()
	var views []*documentView
	for _, d := range documents {
		if d.place == p {
			views = append(views, d.in(state))
		}
	}
	return views
}

// publish sends what has changed, and reports whether a Verified now shows.
func (p *followedWorkspace) publish(o stateOrError) (verified bool) {
	defer func() {
		if fault := recover(); fault != nil {
			p.s.log.Printf("%v\n%s", fault, debug.Stack())
		}
	}()
	views := p.documentViews(o.state)
	status := p.status(o, views)
	news := !reflect.DeepEqual(status, p.sent.status)
	refresh := news
	for _, now := range views {
		refresh = now.doc.show(now.badges) || refresh
		verified = verified || now.Now.Badge == protocol.Verified
	}
	if refresh {
		signal(p.s.refresh)
	}
	if news {
		p.sent.status = status
		p.s.notify("proofmark/didChangeStatus", standardJSON{status})
		if p.receiptSaved.Load() {
			// the next news tries again
			_, _ = p.follower.SaveDocument(branchDocument, p.receiptDocument(status.Branch, status.Review).Text)
		}
	}
	p.sendDiagnostics(p.diagnostics(o.state, views))
	return verified || status.Branch.Badge == protocol.Verified
}

// show records the badges that the editor has, and reports whether they changed.
func (d *document) show(badges []badge) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	same := slices.EqualFunc(d.shown, badges, func(a, b badge) bool {
		return a.line == b.line && a.title == b.title && a.prove == b.prove
	})
	d.shown = badges
	return !same
}

func (p *followedWorkspace) sendDiagnostics(all map[uri.URI][]lsp.Diagnostic) {
	send := func(file uri.URI) {
		p.s.notify("textDocument/publishDiagnostics", lsp.PublishDiagnosticsParams{URI: file, Diagnostics: all[file]})
	}
	for file := range p.sent.diagnostics {
		if all[file] == nil {
			send(file)
		}
	}
	for file, diagnostics := range all {
		if !reflect.DeepEqual(diagnostics, p.sent.diagnostics[file]) {
			send(file)
		}
	}
	p.sent.diagnostics = all
}

// withdraw clears what a workspace that is no longer followed left in the editor.
func (p *followedWorkspace) withdraw() {
	if p.s.ctx.Err() == nil {
		p.sendDiagnostics(nil)
	}
}
