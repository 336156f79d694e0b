package engine

import (
	"bytes"
	"context"
	"fmt"

	"proofmark/features/coverage/outline"
	"proofmark/features/judge"
	"proofmark/features/snapshot"
	"proofmark/protocol"
)

func (e *Engine) codeChange(change protocol.Change, earlier int) protocol.CodeChange {
	if earlier >= judge.MaxMeasured {
		return protocol.CodeChange{Unread: fmt.Sprintf("over %d source files changed", judge.MaxMeasured)}
	}
	diff := e.fileDiff(change)
	if diff.Omitted != "" {
		return protocol.CodeChange{Unread: diff.Omitted}
	}
	return outline.Rewrite(e.languages, change.Path, []byte(diff.Old), []byte(diff.New), diff.Hunks)
}

func (e *Engine) fileDiff(change protocol.Change) protocol.FileDiff {
	diff := protocol.FileDiff{Path: change.Path}
	before, readBefore := e.text(change.Old)
	after, readAfter := e.text(change.New)
	switch {
	case !readBefore || !readAfter:
		diff.Omitted = fmt.Sprintf("it is over %d MiB, or no longer on record", maxInspectedBytes>>20)
	case bytes.IndexByte(before, 0) >= 0 || bytes.IndexByte(after, 0) >= 0:
		diff.Omitted = "it is not text"
	default:
		diff.Old, diff.New, diff.Hunks = string(before), string(after), snapshot.Hunks(before, after)
	}
	return diff
}

// EachDiff gives visit the changes behind a receipt, one file at a time.
func (e *Engine) EachDiff(_ context.Context, receipt protocol.Receipt, visit func(protocol.FileDiff) error) error {
	if len(receipt.Changed) == 0 {
		return nil
	}
	listed := setOf(receipt.Changed)
	for change, err := range e.repo.Changes(receipt.Base, receipt.Fingerprint) {
		if err == nil && listed[change.Path] && change.Old != change.New {
			err = visit(e.fileDiff(change))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
