package lsp

import (
	"context"
	"errors"
	"sync"
	"time"

	lsp "go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"proofmark/features/live"
	"proofmark/protocol"
)

// flushGap is the most time between an edit and a save that an editor reports
// together. Editors hold edits back, so the last may arrive after the file was written.
const flushGap = 200 * time.Millisecond

// document is an open file of some workspace.
type document struct {
	uri    uri.URI
	path   string
	place  *followedWorkspace
	buffer *live.Buffer

	mu   sync.Mutex
	text []byte
	// edits counts the changes of text. The last came at editedAt, and typed
	// says that it was not a reload from disk.
	edits    int
	editedAt time.Time
	typed    bool
	// shown are the badges that the editor was last given or told to fetch.
	shown []badge
	last  *documentView
}

// documentView is a document's text and badges in one State. It is never changed once made.
type documentView struct {
	live.FileState
	doc    *document
	look   *live.State
	text   []byte
	edits  int
	badges []badge
}

type documentParams struct {
	TextDocument struct {
		URI  string `json:"uri"`
		Text string `json:"text"`
	} `json:"textDocument"`
	Position       lsp.Position `json:"position"`
	Range          lsp.Range    `json:"range"`
	ContentChanges []struct {
		Range *lsp.Range `json:"range"`
		Text  string     `json:"text"`
	} `json:"contentChanges"`
	Context struct {
		Only []string `json:"only"`
	} `json:"context"`
}

func (p documentParams) target() target { return target{p.TextDocument.URI} }

// document returns an open document, or nil.
func (s *server) document(t target) *document {
	path := t.path()
	if path == "" {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.documents[uri.File(path)]
}

func (s *server) didOpen(params documentParams) error {
	path := params.target().path()
	if path == "" {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.workspaceOf(folderOf(path))
	if p == nil {
		return nil
	}
	if rel, inside := p.engine.Workspace().Rel(path); inside {
		d := &document{
			uri: uri.File(path), path: path, place: p, buffer: p.follower.Buffer(rel),
			text: []byte(params.TextDocument.Text),
		}
		s.documents[d.uri] = d
		p.invalidate(true)
	}
	return nil
}

func (s *server) didChange(params documentParams) error {
	d := s.document(params.target())
	if d == nil || len(params.ContentChanges) == 0 {
		return nil
	}
	change := params.ContentChanges[len(params.ContentChanges)-1]
	text := []byte(change.Text)
	typed := change.Range != nil || !d.buffer.OnDisk(text)
	d.mu.Lock()
	d.text, d.typed, d.editedAt = text, typed, time.Now()
	d.edits++
	d.mu.Unlock()
	if !typed {
		d.place.invalidate(true)
	}
	d.place.republish()
	signal(s.refresh)
	if change.Range != nil {
		// The text is now unknown, and so never the one that was verified.
		return errors.New("the editor sent part of a file, though the server asked for the whole")
	}
	return nil
}

// didSave records a person as the file's author, if they changed it. Saving what an agent wrote
// must not remove the file from that agent's turn.
func (s *server) didSave(params documentParams) error {
	d := s.document(params.target())
	if d == nil {
		return nil
	}
	d.mu.Lock()
	theirs := d.typed || time.Since(d.editedAt) < flushGap
	d.typed, d.editedAt = false, time.Time{}
	d.mu.Unlock()
	defer d.place.invalidate(true)
	if theirs && d.place.follower.InUse() {
		return d.place.engine.RecordEditorSave(d.path)
	}
	return nil
}

func (s *server) didClose(params documentParams) error {
	if d := s.document(params.target()); d != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.documents, d.uri)
		d.place.republish()
		s.syncWorkspaces()
	}
	return nil
}

// in returns the document's view in a State. The State is nil if it could not be computed.
func (d *document) in(state *live.State) *documentView {
	d.mu.Lock()
	last, now := d.last, &documentView{doc: d, look: state, text: d.text, edits: d.edits}
	d.mu.Unlock()
	if last != nil && last.look == state && last.edits == now.edits {
		return last
	}
	if state != nil {
		now.FileState = d.buffer.StateIn(state, now.text)
		now.badges = now.layOut()
	}
	d.mu.Lock()
	d.last = now
	d.mu.Unlock()
	return now
}

// viewOf returns the current view of an open document, or nil for any other target. It waits for
// the rest of the workspace to be checked again only before showing Verified.
func (s *server) viewOf(ctx context.Context, t target) (*documentView, error) {
	d := s.document(t)
	if d == nil {
		return nil, nil
	}
	last, err := d.place.since(ctx, d.buffer.ChangedAt())
	if err != nil {
		return nil, err
	}
	now := d.in(last.state)
	if time.Since(last.done) < maxStateAge {
		return now, nil
	}
	if now.Now.Badge != protocol.Verified {
		d.place.recheck()
		return now, nil
	}
	if last, err = d.place.since(ctx, time.Now()); err != nil {
		return nil, err
	}
	return d.in(last.state), nil
}
