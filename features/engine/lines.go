package engine

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"slices"

	"proofmark/features/coverage"
	"proofmark/features/coverage/outline"
	"proofmark/features/journal"
	"proofmark/features/judge"
	"proofmark/features/runner/execute"
	"proofmark/features/snapshot"
	"proofmark/protocol"
)

// maxMeasured bounds the changed files whose lines one receipt counts.
const maxMeasured = 1000

func (e *Engine) rewrite(change protocol.Change, earlier int) protocol.Rewrite {
	if earlier >= maxMeasured {
		return protocol.Rewrite{Unread: fmt.Sprintf("over %d source files changed", maxMeasured)}
	}
	diff := e.fileDiff(change)
	if diff.Omitted != "" {
		return protocol.Rewrite{Unread: diff.Omitted}
	}
	return outline.Rewrite(change.Path, []byte(diff.Old), []byte(diff.New), diff.Hunks)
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
		if err == nil && listed[change.Path] {
			err = visit(e.fileDiff(change))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// execute runs a check on the snapshot before, and stores which changed lines a
// pass executed. Measuring never decides a result: where it may have caused a
// failure, the check runs again without it.
func (r runner) execute(ctx context.Context, check protocol.Check, id, before string, log *os.File) protocol.Outcome {
	once := func(check protocol.Check) protocol.Outcome {
		return execute.Execute(ctx, r.kit.Toolchains, r.ws.Root, check, log)
	}
	measures, thorough := r.facts.MeasuresLines()
	if !measures {
		return once(check)
	}
	meter := coverage.Begin(ctx, coverage.Subject{
		Root: r.ws.Root, Check: check, Files: r.repo.FS(before), Paths: r.toMeasure(ctx, before), Thorough: thorough,
	})
	defer meter.Close()
	outcome := meter.Run(once)
	var measured protocol.RunCoverage
	if outcome.Status == protocol.RunPassed {
		measured.Files = meter.Read()
	} else if meter.Altered() && judge.MayBeMeasuring(outcome, r.facts.Runs[check.ID], coverage.Limit(check).Milliseconds()) && ctx.Err() == nil {
		outcome, measured = r.secondOpinion(ctx, check, meter, outcome, log)
	}
	if len(measured.Files) > 0 {
		_ = r.store.SaveCoverage(id, measured) // Without it the run counts as not measured.
	}
	return outcome
}

// secondOpinion runs a check plain after it went wrong while measured, and
// returns the outcome that counts. log ends up with that run's output.
func (r runner) secondOpinion(ctx context.Context, check protocol.Check, meter *coverage.Meter, first protocol.Outcome, log *os.File) (protocol.Outcome, protocol.RunCoverage) {
	var measured protocol.RunCoverage
	scratch, err := r.store.CreateOutput(journal.NewRunID())
	if err != nil {
		return first, measured
	}
	defer os.Remove(scratch.Name())
	defer scratch.Close()
	plain := execute.Execute(ctx, r.kit.Toolchains, r.ws.Root, check, scratch)
	if plain.Status == protocol.RunCancelled {
		return first, measured
	}
	if plain.Status == protocol.RunPassed {
		// A test that now passes measured too is flaky. Its failure is the check's
		// own, and a retry that nobody asked for must not hide it.
		quietly := func(check protocol.Check) protocol.Outcome {
			return execute.Execute(ctx, r.kit.Toolchains, r.ws.Root, check, io.Discard)
		}
		if first.Status == protocol.RunFailed && meter.Run(quietly).Status != protocol.RunFailed {
			return first, measured
		}
		measured.Files = coverage.NotMeasured(meter.Paths, check.ID+" passed only when it ran unmeasured")
		measured.Note = r.kit.Word(judge.PassedOnlyPlain(check.ID, first))
	}
	if output, err := os.Open(scratch.Name()); err == nil {
		defer output.Close()
		_ = log.Truncate(0)
		_, _ = log.Seek(0, io.SeekStart)
		_, _ = io.Copy(log, output) // the outcome was read from the stream, not from this file
	}
	return plain, measured
}

// toMeasure lists the source files that a receipt may ask about: those changed
// in the subject, since HEAD, and in the turns that these files belong to.
func (r runner) toMeasure(ctx context.Context, fingerprint string) []string {
	// A base that cannot be read costs only the lines of its own receipt.
	var bases []string
	if head, err := r.repo.HeadTree(ctx); err == nil {
		bases = append(bases, head)
	}
	turns, _ := r.store.RecentTurns(borrowedTurns)
	for _, turn := range turns {
		if turn.End == nil {
			bases = append(bases, turn.Snapshot.Fingerprint)
		} else if turn.End.Snapshot.Fingerprint == fingerprint {
			bases = append(bases, turn.End.Base)
		}
	}
	changes := slices.Clone(r.facts.Changed)
	for _, base := range bases {
		more, _ := r.repo.Diff(base, fingerprint)
		changes = append(changes, more...)
	}
	paths := map[string]bool{}
	for _, change := range changes {
		if len(paths) < maxMeasured && outline.IsProgram(change.Path) && r.facts.HasLines(change) {
			paths[change.Path] = true
		}
	}
	return sorted(paths)
}
