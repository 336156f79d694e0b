package engine

import (
	"context"
	"slices"

	"proofmark/features/judge"
	"proofmark/protocol"
)

// View judges any number of turns against one snapshot. It is not safe for concurrent use.
type View struct {
	*factReader
	settings protocol.Settings
	Now      protocol.Snapshot
	// SnapshotErr is why the snapshot could not be taken.
	SnapshotErr error
}

// View takes a snapshot. The ctx must last as long as the View is used.
func (e *Engine) View(ctx context.Context, settings protocol.Settings) View {
	e.awaitRecords(ctx)
	v := View{factReader: e.newFactReader(ctx), settings: settings}
	v.Now, v.SnapshotErr = e.repo.Take(ctx)
	return v
}

func (v View) workingTree() protocol.Receipt {
	if v.SnapshotErr != nil {
		return v.deps.Wording.Unknown(protocol.Turn{}, v.SnapshotErr)
	}
	f, err := v.Facts(Range{})
	if err != nil {
		return v.deps.Wording.Unknown(protocol.Turn{}, err)
	}
	receipt, _ := v.Assess(f)
	return receipt
}

// Receipt judges a turn. later are the turns that began after it, newest first.
func (v View) Receipt(turn protocol.Turn, later []protocol.Turn) protocol.Receipt {
	if turn.End == nil {
		if v.SnapshotErr != nil {
			return v.deps.Wording.Unknown(turn, v.SnapshotErr)
		}
		f, err := v.openFacts(turn, v.Now)
		if err != nil {
			return v.deps.Wording.Unknown(turn, err)
		}
		receipt, _ := v.Assess(f)
		return receipt
	}
	stored := v.store.StoredReceipt(turn)
	if stored.Badge == protocol.NotApplicable && len(stored.Cycles) == 0 {
		return stored
	}
	// Calls and verdicts belong to their session.
	later = slices.DeleteFunc(slices.Clone(later), func(t protocol.Turn) bool { return t.Session != turn.Session })
	slices.Reverse(later)
	f, err := v.closedFacts(judge.WithLaterEvidence(turn, later), v.settings)
	if err != nil || f.LostEvidence(stored) {
		return stored
	}
	receipt, _ := v.Assess(f)
	return receipt
}

// Facts gathers the facts of a range of changes that ends at the view's snapshot.
func (v View) Facts(r Range) (judge.Facts, error) { return v.rangeFacts(v.settings, r, v.Now) }

// Warnings lists the faults that were met in gathering facts so far.
func (v View) Warnings() []string { return v.warnings }
