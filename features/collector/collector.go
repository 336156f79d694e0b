// Package collector sends a workspace's journals to an OpenTelemetry collector
// as OTLP traces, one trace for each turn.
//
// The journals are the queue. A cursor for each moves only once the collector
// has acknowledged what lies before it, so an outage or a crash loses nothing,
// and a span that is sent twice has the same id both times. The caller makes
// sure that one export at a time runs on a workspace.
package collector

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"

	"proofmark/features/journal"
	"proofmark/features/workspace"
	"proofmark/protocol"
)

const (
	batchSpans = 512
	// abandonedAfter is how long a turn may be silent before it is sent as it stands.
	abandonedAfter = 24 * time.Hour
)

// Source is a workspace whose journals can be sent.
type Source struct {
	// State is its state folder.
	State string
	// Project is its name, and Version is Proofmark's.
	Project, Version string
}

// progress is what a workspace remembers of its exports.
type progress struct {
	V int `json:"v"`
	// To is the key of the last destination, and Problem why the last export failed.
	To      string            `json:"to"`
	Problem string            `json:"problem,omitempty"`
	Cursors map[string]cursor `json:"cursors"`
}

func (s Source) progressFile() string { return filepath.Join(s.State, "export.json") }

// progress starts again from nothing if its file is damaged: resending does no harm.
func (s Source) progress() (p progress, exported bool) {
	data, err := os.ReadFile(s.progressFile())
	if err != nil || json.Unmarshal(data, &p) != nil || p.Cursors == nil {
		p = progress{Cursors: map[string]cursor{}}
	}
	return p, !errors.Is(err, os.ErrNotExist)
}

// Problem says why the last export failed, or is empty.
func (s Source) Problem() string {
	p, _ := s.progress()
	return p.Problem
}

// SendsTo reports whether the last export went to this destination.
func (s Source) SendsTo(to Destination) bool {
	p, _ := s.progress()
	return to.On() && p.To == to.key()
}

// HasUnsent reports whether export has been on here and some record is not acknowledged.
func (s Source) HasUnsent() bool {
	p, exported := s.progress()
	store := journal.Open(s.State)
	sessions, err := store.SessionFeeds()
	checks, other := store.CheckFeeds()
	behind := func(feed journal.Feed) bool { return p.Cursors[feed.Name].Offset != feed.Size }
	return exported && (err != nil || other != nil || slices.ContainsFunc(slices.Concat(sessions, checks), behind))
}

// Export sends all that has not been acknowledged. Its counts hold even after an error.
func (s Source) Export(ctx context.Context, to Destination) (protocol.Exported, error) {
	x := &export{
		Source: s, ctx: ctx, store: journal.Open(s.State), moved: map[string]cursor{}, turns: map[string][]turnID{},
	}
	x.stored, _ = s.progress()
	x.stored.V, x.stored.To, x.stored.Problem = protocol.FormatVersion, to.key(), ""
	x.result.To = to.String()
	var err error
	if x.client, err = newClient(to, s); err == nil {
		defer x.client.http.CloseIdleConnections()
		err = x.all()
	}
	if err != nil {
		err = fmt.Errorf("cannot export to %s: %w", to, err)
		x.stored.Problem = err.Error()
	}
	return x.result, cmp.Or(err, x.save())
}

// export is the work of one Export.
type export struct {
	Source
	ctx    context.Context
	store  *journal.Store
	client *client
	stored progress
	result protocol.Exported
	// pending are the spans not yet sent, and moved the cursors that follow them.
	pending []*tracepb.Span
	moved   map[string]cursor
	// turns holds some sessions' latest turns, newest first.
	turns map[string][]turnID
}

func (x *export) all() error {
	sessions, err := x.store.SessionFeeds()
	checks, other := x.store.CheckFeeds()
	if err := errors.Join(err, other); err != nil {
		return err
	}
	for i, feed := range slices.Concat(sessions, checks) {
		at := x.stored.Cursors[feed.Name]
		if at.Offset == feed.Size {
			continue
		}
		if at.Offset > feed.Size || at.Offset < 0 {
			at = cursor{} // the journal was replaced
		}
		read := x.session
		if feed.Sessionless {
			read = x.sessionless
		} else if i >= len(sessions) {
			read = x.runs
		}
		if err := read(feed, at); err != nil {
			return err
		}
		if idle(feed) {
			// Nobody will finish a torn last line now.
			if moved, ok := x.moved[feed.Name]; ok {
				at = moved
			}
			at.Offset = feed.Size
			x.moved[feed.Name] = at
		}
	}
	return x.flush()
}

func idle(feed journal.Feed) bool { return time.Since(feed.UpdatedAt) > abandonedAfter }

func (x *export) session(feed journal.Feed, at cursor) error {
	reader := &sessionReader{cursor: at, done: func(spans []span, at cursor) error { return x.add(feed, at, spans...) }}
	if err := journal.ReadFrom(feed, at.Offset, reader.read); err != nil || reader.key == "" || !idle(feed) {
		return err
	}
	return reader.closeTurn(nil)
}

// sessionless sends what came with no turn, each record as a trace of its own.
func (x *export) sessionless(feed journal.Feed, at cursor) error {
	return journal.ReadFrom(feed, at.Offset, func(r *protocol.Record, end int64) error {
		if r != nil {
			if s, ok := momentSpan(*r); ok {
				s.trace, s.key = fmt.Sprint("loose ", r.At.UnixNano(), " ", end), "moment"
				return x.add(feed, cursor{Offset: end}, s)
			}
		}
		return x.add(feed, cursor{Offset: end})
	})
}

func (x *export) runs(feed journal.Feed, at cursor) error {
	return journal.ReadFrom(feed, at.Offset, func(run *protocol.Run, end int64) error {
		if run == nil {
			return x.add(feed, cursor{Offset: end})
		}
		s := runSpan(*run)
		turn, err := x.turnOf(*run)
		if err != nil {
			return err
		}
		if turn.Number > 0 {
			s = turn.adopt(s)
		}
		return x.add(feed, cursor{Offset: end}, s)
	})
}

// turnOf finds the turn that asked for a run. It reads no further back than it must.
func (x *export) turnOf(run protocol.Run) (turnID, error) {
	if run.Session == "" {
		return turnID{}, nil
	}
	turns := x.turns[run.Session]
	if len(turns) == 0 || turns[len(turns)-1].Seq > run.Seq {
		turns = nil
		err := x.store.Session(run.Session).Turns(func(turn protocol.Turn) bool {
			turns = append(turns, turnID{turn.Session, turn.Client, turn.Number, turn.Seq})
			return turn.Seq > run.Seq
		})
		if x.turns[run.Session] = turns; err != nil {
			return turnID{}, err
		}
	}
	i, _ := slices.BinarySearchFunc(turns, run.Seq, func(turn turnID, seq int64) int {
		return cmp.Compare(seq, turn.Seq)
	})
	if i == len(turns) {
		return turnID{}, nil
	}
	return turns[i], nil
}

// add queues spans, after which the feed's cursor may stand at the given place.
func (x *export) add(feed journal.Feed, at cursor, spans ...span) error {
	for _, s := range spans {
		x.pending = append(x.pending, s.encode())
	}
	if x.moved[feed.Name] = at; len(x.pending) < batchSpans {
		return nil
	}
	if err := x.flush(); err != nil {
		return err
	}
	return x.save()
}

func (x *export) flush() error {
	for batch := range slices.Chunk(x.pending, batchSpans) {
		rejected, err := x.client.send(x.ctx, batch)
		if err != nil {
			return err
		}
		x.result.Spans, x.result.Rejected = x.result.Spans+len(batch), x.result.Rejected+int(rejected)
	}
	x.pending = nil
	maps.Copy(x.stored.Cursors, x.moved)
	return nil
}

func (x *export) save() error {
	data, err := json.Marshal(x.stored)
	if err != nil {
		return err
	}
	return workspace.WriteFile(x.progressFile(), data, 0o600)
}
