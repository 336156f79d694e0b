package live

import (
	"context"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"proofmark/features/blame"
	"proofmark/features/engine"
	"proofmark/features/journal"
	"proofmark/features/judge"
	"proofmark/features/snapshot"
	"proofmark/features/workspace"
	"proofmark/protocol"
)

const (
	// statusTurns is how many turns a Look's status lists.
	statusTurns = 20
	// basesAge is how long the branch's bases are believed when no ref was seen to move.
	basesAge = 30 * time.Second
)

// Follower looks at one workspace again and again, for an editor. Unlike an
// Engine it remembers: a look costs what has changed since the last one.
// Calls of Look must not overlap.
type Follower struct {
	engine *engine.Engine
	ws     workspace.Workspace
	repo   *snapshot.Repo
	store  *journal.Store

	last     *Look
	sessions map[journal.Session]*sessionTurns
	bases    bases
	// refsMoved is set by Watch.
	refsMoved atomic.Bool
}

// bases are the trees from which a branch's work is counted.
type bases struct {
	head, published, unmerged string
	at                        time.Time
}

// Follow returns a Follower of the workspace. It does no work.
func Follow(e *engine.Engine) *Follower {
	repo, store := e.Storage()
	return &Follower{engine: e, ws: e.Workspace(), repo: repo, store: store}
}

// InUse reports whether the workspace is a git work tree or has anything on
// record. Any other folder may be someone's whole home, and is not worth a
// snapshot that nobody asked for.
func (f *Follower) InUse() bool {
	return f.ws.GitDir != "" || slices.ContainsFunc(f.store.Folders(), func(folder string) bool {
		entries, _ := os.ReadDir(folder)
		return len(entries) > 0
	})
}

// Look is a workspace at one moment. It is safe for concurrent use.
type Look struct {
	// At is a moment before any file was read.
	At       time.Time
	Settings protocol.Settings
	Status   protocol.Status
	// Branch judges all the work that is not merged into the default branch.
	Branch protocol.Receipt
	Checks []protocol.Check
	Cycles []protocol.Cycle
	// Failing lists the fresh runs that failed.
	Failing []protocol.Run

	repo *snapshot.Repo
	// unpublished judges the work that is neither merged nor pushed, since the tree published.
	unpublished protocol.Receipt
	published   string
	// facts are the working tree's.
	facts judge.Facts
	// turns are newest first, and edits lists what they did to each path, oldest first.
	turns  []*followedTurn
	places map[string]int
	edits  map[string][]blame.Edit

	// mu guards the judging of turns, which waits until someone asks.
	mu       sync.Mutex
	view     engine.View
	receipts map[string]judgement
}

// Look takes a new look. Its turns are judged when asked for, so ctx must last as long as the Look.
func (f *Follower) Look(ctx context.Context) (*Look, error) {
	l := &Look{At: time.Now(), repo: f.repo, receipts: map[string]judgement{}}
	if _, err := os.Stat(f.ws.Root); err != nil {
		return nil, fmt.Errorf("the workspace is gone: %w", err)
	}
	var err error
	if l.Settings, err = f.engine.Settings(); err != nil {
		return nil, err
	}
	l.Status = protocol.Status{Root: f.ws.Root, Mode: l.Settings.Mode, Trusted: l.Settings.Trusted, Turns: []protocol.Receipt{}}
	if l.Settings.Mode == protocol.ModeOff || !f.InUse() {
		l.Branch, _ = f.engine.Assess(judge.Facts{Turn: protocol.Turn{TurnStart: protocol.TurnStart{Settings: l.Settings}}})
		l.Status.WorkingTree = l.Branch
		return l, nil
	}
	if err := f.ws.Prepare(); err != nil {
		return nil, err
	}
	// A run is recorded before its mark goes, so in this order none is missed by both.
	l.Status.Running = f.store.Running()
	if l.view = f.engine.View(ctx, l.Settings); l.view.Blind != nil {
		return nil, l.view.Blind
	}
	if err := f.judgeTrees(ctx, l); err != nil {
		return nil, err
	}
	if l.turns, err = f.history(); err != nil {
		return nil, err
	}
	l.keepJudgements(f.last)
	l.traceEdits()
	for i := range min(len(l.turns), statusTurns) {
		l.Status.Turns = append(l.Status.Turns, l.receipt(i))
	}
	l.Status.Warnings = slices.Concat(l.Settings.Warnings, l.view.Warnings())
	f.last = l
	return l, nil
}

// judgeTrees judges the files against HEAD, what is published, and what is merged.
func (f *Follower) judgeTrees(ctx context.Context, l *Look) (err error) {
	v := l.view
	if f.refsMoved.Swap(false) || f.bases.head != v.Now.Head || time.Since(f.bases.at) > basesAge {
		if f.bases, err = f.readBases(ctx, v.Now); err != nil {
			return err
		}
	}
	if l.facts, err = v.Facts(engine.Range{}); err != nil {
		return err
	}
	l.Checks, l.Cycles, l.Failing = l.facts.Checks, l.facts.Cycles, l.facts.Failing()
	l.Status.GitTree, l.Status.Fingerprint = v.Now.Tree(), v.Now.Fingerprint
	l.Status.WorkingTree, _ = f.engine.Assess(l.facts)
	since := map[string]protocol.Receipt{l.facts.Base: l.Status.WorkingTree}
	for _, base := range []string{f.bases.published, f.bases.unmerged} {
		if _, done := since[base]; !done {
			facts, err := v.Facts(engine.Range{Base: base})
			if err != nil {
				return err
			}
			since[base], _ = f.engine.Assess(facts)
		}
	}
	l.published, l.unpublished, l.Branch = f.bases.published, since[f.bases.published], since[f.bases.unmerged]
	return nil
}

func (f *Follower) readBases(ctx context.Context, now protocol.Snapshot) (bases, error) {
	published, err := f.repo.PublishedTree(ctx)
	if err != nil {
		return bases{}, err
	}
	unmerged, err := f.repo.UnmergedBase(ctx)
	if err != nil {
		return bases{}, err
	}
	return bases{now.Head, published, unmerged, time.Now()}, nil
}

// Range covers every change that the look shows: the branch's, and those that undo part of it.
func (l *Look) Range() (engine.Range, error) {
	if l.Branch.Base == l.facts.Base && l.published == l.facts.Base {
		return engine.Range{}, nil
	}
	older := map[string]protocol.Entry{}
	for _, base := range []string{l.Branch.Base, l.published, l.facts.Base} {
		changes, err := l.repo.Diff(base, l.Status.Fingerprint)
		if err != nil {
			return engine.Range{}, err
		}
		for _, change := range changes {
			if _, known := older[change.Path]; !known {
				older[change.Path] = change.Old
			}
		}
	}
	base, err := l.repo.Overlay(l.Status.Fingerprint, older)
	return engine.Range{Base: base}, err
}

// keepJudgements takes over the receipts of the closed turns that nothing since can have changed.
func (l *Look) keepJudgements(last *Look) {
	if last == nil || !reflect.DeepEqual(last.Settings, l.Settings) || !reflect.DeepEqual(last.Cycles, l.Cycles) {
		return
	}
	// The background's start and end, like an attempt, are rare enough to judge every turn again.
	if last.facts.Settling || l.facts.Settling || !maps.EqualFunc(last.facts.Attempts, l.facts.Attempts, func(a, b []protocol.Run) bool {
		return len(a) == len(b) && (len(a) == 0 || a[0].ID == b[0].ID)
	}) {
		return
	}
	last.mu.Lock()
	kept := maps.Clone(last.receipts)
	last.mu.Unlock()
	var bearsOn []func(protocol.Turn) bool
	for _, check := range l.Checks {
		known, runs := last.facts.Runs[check.ID], l.facts.Runs[check.ID]
		for _, run := range runs {
			if len(known) > 0 && known[0].ID == run.ID {
				break
			}
			// The turn may have known the check by another definition than today's.
			check := check
			check.Definition = run.Definition
			bearsOn = append(bearsOn, func(turn protocol.Turn) bool {
				facts := l.facts
				facts.Turn = turn
				ended := turn.End.Snapshot.Fingerprint
				return facts.Stale(check, run, ended, l.repo.Changes(run.After, ended)).Fresh()
			})
		}
		if len(runs) < len(known) {
			return // records were removed
		}
	}
	for i, turn := range l.turns {
		j, ok := kept[turn.key]
		if ok && turn.End != nil && j.lent == l.lent(i) &&
			!slices.ContainsFunc(bearsOn, func(bears func(protocol.Turn) bool) bool { return bears(turn.Turn) }) {
			l.receipts[turn.key] = j
		}
	}
}
