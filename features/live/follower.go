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
	// baseAge is how long the branch's base is cached if no ref is seen to move.
	baseAge = 30 * time.Second
)

// Follower computes a workspace's State repeatedly, for an editor, and reuses what has not changed.
// Calls of Refresh must not overlap.
type Follower struct {
	engine *engine.Engine
	ws     workspace.Workspace
	repo   *snapshot.Repo
	store  *journal.Store

	last     *State
	sessions map[journal.Session]*sessionTurns
	base     base
	ignored  ignored
	// refsMoved is set by Watch.
	refsMoved atomic.Bool
}

// base is the tree from which a branch's work is counted, as it was read for one HEAD.
type base struct {
	head, tree string
	at         time.Time
}

// Follow returns a Follower of the workspace. It does no work.
func Follow(e *engine.Engine) *Follower {
	repo, store := e.Storage()
	return &Follower{engine: e, ws: e.Workspace(), repo: repo, store: store}
}

// InUse reports whether the workspace is a git work tree or has anything on record. Any other
// folder may be someone's whole home folder, too large to snapshot unasked.
func (f *Follower) InUse() bool {
	return f.ws.GitDir != "" || slices.ContainsFunc(f.store.Folders(), func(folder string) bool {
		entries, _ := os.ReadDir(folder)
		return len(entries) > 0
	})
}

// State is a workspace at one moment. It is safe for concurrent use.
type State struct {
	// At is a moment before any file was read.
	At       time.Time
	Settings protocol.Settings
	// Status lacks its turns: see Turns.
	Status protocol.Status
	// Branch judges all the work that is not merged into the default branch. Everything that an
	// editor shows is about it.
	Branch protocol.Receipt
	Checks []protocol.Check
	Cycles []protocol.Cycle
	// Failing lists the fresh runs that failed.
	Failing []protocol.Run

	repo *snapshot.Repo
	// changes are the branch's, by path.
	changes map[string]protocol.Change
	// facts are the working tree's.
	facts judge.Facts
	// turns are newest first, and edits lists what they did to each of the branch's files, oldest first.
	turns  []*followedTurn
	places map[string]int
	edits  map[string][]blame.Edit
	// unmerged marks the turns that made one of those edits, and the later turns of their sessions.
	// several says that there is more than one such session.
	unmerged map[string]bool
	several  bool
	names    map[string]protocol.SessionName

	languages *judge.Languages

	// mu guards the judging of turns, which waits until someone asks.
	mu       sync.Mutex
	view     engine.View
	receipts map[string]judgement
}

// Refresh computes a new State. Its turns are judged on demand, so ctx must last as long as the
// State.
func (f *Follower) Refresh(ctx context.Context) (*State, error) {
	l := &State{At: time.Now(), repo: f.repo, receipts: map[string]judgement{}}
	if _, err := os.Stat(f.ws.Root); err != nil {
		return nil, fmt.Errorf("the workspace is gone: %w", err)
	}
	var err error
	if l.Settings, err = f.engine.Settings(); err != nil {
		return nil, err
	}
	bare := f.engine.BareFacts(l.Settings)
	l.languages = bare.Languages
	l.Status = protocol.Status{
		Root: f.ws.Root, Mode: l.Settings.Mode, Trusted: l.Settings.Trusted, Turns: []protocol.Receipt{},
	}
	if l.Settings.Mode == protocol.ModeOff || !f.InUse() {
		l.Branch, _ = f.engine.Assess(bare)
		l.Status.WorkingTree = l.Branch
		return l, nil
	}
	if err := f.ws.Prepare(); err != nil {
		return nil, err
	}
	// Read this before the runs. A run is recorded before it stops showing as running, so none is
	// missed by both.
	l.Status.Running = f.store.Running()
	if l.view = f.engine.View(ctx, l.Settings); l.view.SnapshotErr != nil {
		return nil, l.view.SnapshotErr
	}
	if l.turns, err = f.history(); err != nil {
		return nil, err
	}
	if err := f.judgeTrees(ctx, l); err != nil {
		return nil, err
	}
	l.keepJudgements(f.last)
	l.traceEdits()
	l.nameSessions()
	l.Status.Warnings = slices.Concat(l.Settings.Warnings, l.view.Warnings())
	f.last = l
	return l, nil
}

// judgeTrees judges the files against HEAD, and against what is merged.
func (f *Follower) judgeTrees(ctx context.Context, l *State) (err error) {
	v := l.view
	if f.refsMoved.Swap(false) || f.base.head != v.Now.Head || time.Since(f.base.at) > baseAge {
		f.base = base{}
		tree, err := f.repo.UnmergedBase(ctx)
		if err != nil {
			return err
		}
		f.base = base{v.Now.Head, tree, time.Now()}
	}
	if l.facts, err = v.Facts(engine.Range{}); err != nil {
		return err
	}
	l.Checks, l.Cycles, l.Failing = l.facts.Checks, l.facts.Cycles, l.facts.Failing()
	l.Status.GitTree, l.Status.Fingerprint = v.Now.Tree(), v.Now.Fingerprint
	l.Status.WorkingTree, _ = f.engine.Assess(l.facts)

	facts, branch := l.facts, l.Status.WorkingTree
	for _, subject := range l.subjects(f.base.tree) {
		if subject.All || subject.Base != facts.Base {
			if facts, err = v.Facts(subject); err != nil {
				return err
			}
			branch, _ = f.engine.Assess(facts)
		}
		if branch.Badge != protocol.NotApplicable || len(l.Failing) == 0 {
			break
		}
	}
	l.changes = map[string]protocol.Change{}
	for _, change := range facts.Changed {
		if change.Old != change.New {
			l.changes[change.Path] = change
		}
	}
	l.Branch = f.engine.Wording().ForReview(facts, branch)
	return nil
}

// subjects lists the ranges that the branch's receipt may be about, in order of preference. The
// later ones show failing work that counts as merged, such as a commit on the default branch with
// no remote.
func (l *State) subjects(unmerged string) []engine.Range {
	subjects := []engine.Range{{Base: unmerged}}
	i := slices.IndexFunc(l.turns, func(turn *followedTurn) bool { return len(turn.own) > 0 })
	if i >= 0 && l.turns[i].End.Snapshot.Fingerprint == l.Status.Fingerprint {
		subjects = append(subjects, engine.Range{Base: l.turns[i].Snapshot.Fingerprint})
	}
	return append(subjects, engine.Range{Base: unmerged, All: true})
}

// Range returns the changes that Branch is about.
func (l *State) Range() engine.Range {
	if l.Branch.Base == l.facts.Base {
		return engine.Range{}
	}
	return engine.Range{Base: l.Branch.Base}
}

// keepJudgements reuses the last State's receipts for the closed turns that cannot have changed.
func (l *State) keepJudgements(last *State) {
	if last == nil || !reflect.DeepEqual(last.Settings, l.Settings) || !reflect.DeepEqual(last.Cycles, l.Cycles) {
		return
	}
	// Attempts and background work are rare enough that every turn can be judged again.
	if last.facts.Settling || l.facts.Settling ||
		!maps.EqualFunc(last.facts.Attempts, l.facts.Attempts, func(a, b []protocol.Run) bool {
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
		if ok && turn.End != nil && j.laterEvidence == l.laterEvidenceCount(i) &&
			!slices.ContainsFunc(bearsOn, func(bears func(protocol.Turn) bool) bool { return bears(turn.Turn) }) {
			l.receipts[turn.key] = j
		}
	}
}
