package live

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"proofmark/features/blame"
	"proofmark/features/journal"
	"proofmark/features/snapshot"
	"proofmark/protocol"
)

const (
	// followedTurns is how many of the latest turns have lines attributed to them.
	followedTurns = 500
	// timeGrain is the coarsest step of a file system's times. A journal that
	// was read so soon after its last change may have changed again unseen.
	timeGrain = 2 * time.Second
)

// followedTurn is a turn as it was read. It is never changed once made.
type followedTurn struct {
	protocol.Turn
	// key differs for a turn that was resumed and has ended again.
	key string
	// own are a closed turn's own changes since its prompt.
	own []protocol.Change
}

// sessionTurns are one session's turns, newest first.
type sessionTurns struct {
	turns         []*followedTurn
	updated, read time.Time
}

// judgement is a turn's receipt, with the amount of later turns' evidence that it took into
// account.
type judgement struct {
	receipt       protocol.Receipt
	laterEvidence int
}

// history returns the latest turns, newest first. It reads only the ends of
// the journals that have grown.
func (f *Follower) history() ([]*followedTurn, error) {
	sessions, err := f.store.Sessions()
	if err != nil {
		return nil, err
	}
	var turns []*followedTurn
	read := map[journal.Session]*sessionTurns{}
	for _, session := range sessions {
		updated := session.UpdatedAt()
		if len(turns) == followedTurns && updated.Before(turns[followedTurns-1].StartedAt) {
			break
		}
		known := f.sessions[session]
		if known == nil || !known.updated.Equal(updated) || known.read.Sub(updated) < timeGrain {
			if known, err = f.readSession(session, updated, known); err != nil {
				return nil, err
			}
		}
		read[session], turns = known, append(turns, known.turns...)
		slices.SortFunc(turns, func(a, b *followedTurn) int { return cmp.Compare(b.Seq, a.Seq) })
		turns = turns[:min(len(turns), followedTurns)]
	}
	f.sessions = read
	return turns, nil
}

func (f *Follower) readSession(session journal.Session, updated time.Time, known *sessionTurns) (*sessionTurns, error) {
	s := &sessionTurns{updated: updated, read: time.Now()}
	err := session.Turns(func(turn protocol.Turn) bool {
		s.turns = append(s.turns, f.follow(turn))
		// Only a session's latest turn can gain records.
		if known != nil && len(known.turns) > 0 && known.turns[0].Seq == turn.Seq {
			s.turns = append(s.turns, known.turns[1:]...)
			return false
		}
		return len(s.turns) < followedTurns
	})
	s.turns = s.turns[:min(len(s.turns), followedTurns)]
	return s, err
}

func (f *Follower) follow(turn protocol.Turn) *followedTurn {
	followed := &followedTurn{Turn: turn, key: fmt.Sprint(turn.Seq)}
	if end := turn.End; end != nil {
		followed.key += fmt.Sprint("-", end.Seq)
		followed.own = ownChanges(f.repo, turn, end.Snapshot.Fingerprint, end.Own)
	}
	return followed
}

// ownChanges lists what a turn itself did between its prompt and a tree. A
// turn whose trees were pruned has no lines any more.
func ownChanges(repo *snapshot.Repo, turn protocol.Turn, until string, own []string) []protocol.Change {
	if len(own) == 0 {
		return nil
	}
	changes, _ := repo.Diff(turn.Snapshot.Fingerprint, until)
	isOwn := make(map[string]bool, len(own))
	for _, path := range own {
		isOwn[path] = true
	}
	return slices.DeleteFunc(changes, func(change protocol.Change) bool { return !isOwn[change.Path] })
}

// ended orders turns by their ends, the open ones last.
func (t *followedTurn) ended() int64 {
	if t.End == nil {
		return math.MaxInt64
	}
	return t.End.Seq
}

// traceEdits lists, for each of the branch's files, what the turns did to it.
func (l *State) traceEdits() {
	l.places, l.edits = map[string]int{}, map[string][]blame.Edit{}
	for i, turn := range l.turns {
		l.places[turn.key] = i
	}
	byEnd := slices.SortedFunc(slices.Values(l.turns), func(a, b *followedTurn) int {
		return cmp.Or(cmp.Compare(a.ended(), b.ended()), cmp.Compare(b.Seq, a.Seq))
	})
	for _, turn := range byEnd {
		changes := turn.own
		if turn.End == nil {
			var own []string
			for _, file := range l.receipt(l.places[turn.key]).Files {
				if file.Own {
					own = append(own, file.Path)
				}
			}
			changes = ownChanges(l.repo, turn.Turn, l.Status.Fingerprint, own)
		}
		for _, change := range changes {
			edit, earlier := blame.Edit{
				Turn: turn.key, Old: change.Old.Blob, New: change.New.Blob,
			}, l.edits[change.Path]
			// Where two turns overlap, the one that ended first keeps its lines.
			if n := len(earlier); n > 0 && l.turns[l.places[earlier[n-1].Turn]].ended() > turn.Seq {
				edit.Old = earlier[n-1].New
			}
			if _, changed := l.changes[change.Path]; changed {
				l.edits[change.Path] = append(earlier, edit)
			}
		}
	}
	l.unmerged = map[string]bool{}
	sessions := map[string]bool{}
	for path, edits := range l.edits {
		l.edits[path] = contributingEdits(edits, l.changes[path])
		for _, edit := range l.edits[path] {
			l.unmerged[edit.Turn], sessions[l.turns[l.places[edit.Turn]].Session] = true, true
		}
	}
	l.several = len(sessions) > 1
	// A later turn may only have undone the branch's work, such as a test, and so have no edit left in it.
	begun := map[string]bool{}
	for _, turn := range slices.Backward(l.turns) {
		if begun[turn.Session] = begun[turn.Session] || l.unmerged[turn.key]; begun[turn.Session] {
			l.unmerged[turn.key] = true
		}
	}
}

// contributingEdits drops the edits that are known not to be part of a change: those that are
// merged, and those since made on another branch.
func contributingEdits(edits []blame.Edit, change protocol.Change) []blame.Edit {
	arrived := false
	for i, edit := range slices.Backward(edits) {
		if !arrived && edit.New == change.New.Blob {
			edits, arrived = edits[:i+1], true
		}
		if arrived && edit.Old == change.Old.Blob {
			return edits[i:]
		}
	}
	for i, edit := range slices.Backward(edits) {
		if edit.New == change.Old.Blob {
			return edits[i+1:]
		}
	}
	return edits
}

// laterEvidenceCount counts the verdicts and calls of later turns that may count for the i-th turn.
func (l *State) laterEvidenceCount(i int) int {
	turn, n := l.turns[i], 0
	for _, later := range l.turns[:i] {
		if later.Session == turn.Session {
			n += len(later.Verdicts)
			if turn.End != nil && len(turn.End.Receipt.Cycles) > 0 {
				n += len(later.Evidence)
			}
		}
	}
	return n
}

// receipt judges the i-th turn, and caches the result.
func (l *State) receipt(i int) protocol.Receipt {
	l.mu.Lock()
	defer l.mu.Unlock()
	turn := l.turns[i]
	j, ok := l.receipts[turn.key]
	if !ok {
		var lenders []protocol.Turn
		for _, later := range l.turns[:i] {
			if later.Session == turn.Session && len(later.Evidence)+len(later.Verdicts) > 0 {
				lenders = append(lenders, later.Turn)
			}
		}
		j = judgement{l.view.Receipt(turn.Turn, lenders), l.laterEvidenceCount(i)}
		l.receipts[turn.key] = j
	}
	return j.receipt
}
