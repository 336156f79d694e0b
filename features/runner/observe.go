package runner

import (
	"context"
	"io"
	"maps"
	"os"
	"slices"

	"proofmark/features/coverage"
	"proofmark/features/coverage/outline"
	"proofmark/features/journal"
	"proofmark/features/judge"
	"proofmark/features/runner/execute"
	"proofmark/protocol"
)

// recentTurns is how many turns may still ask about a run's files.
const recentTurns = 5

// execute runs a check on the snapshot before, and stores which changed lines a
// pass executed. Measuring never decides a result: where it may have caused a
// failure, the check runs again without it.
func (b Batch) execute(ctx context.Context, check protocol.Check, id, before string, log *os.File) protocol.Outcome {
	once := func(check protocol.Check) protocol.Outcome {
		return execute.Execute(ctx, b.Toolchains, b.Workspace.Root, check, log)
	}
	measures, thorough := b.Facts.MeasuresLines()
	if !measures {
		return once(check)
	}
	meter := coverage.Begin(ctx, coverage.Subject{
		Root: b.Workspace.Root, Check: check, Files: b.Repo.FS(before), Paths: b.toMeasure(ctx, before), Thorough: thorough,
	})
	defer meter.Close()
	outcome := meter.Run(once)
	var measured protocol.RunCoverage
	if outcome.Status == protocol.RunPassed {
		measured.Files = meter.Read()
	} else if meter.Altered() && judge.MayBeMeasuring(outcome, b.Facts.Runs[check.ID], coverage.Limit(check).Milliseconds()) && ctx.Err() == nil {
		outcome, measured = b.secondOpinion(ctx, check, meter, outcome, log)
	}
	if len(measured.Files) > 0 {
		_ = b.Store.SaveCoverage(id, measured) // Without it the run counts as not measured.
	}
	return outcome
}

// secondOpinion runs a check plain after it went wrong while measured, and
// returns the outcome that counts. log ends up with that run's output.
func (b Batch) secondOpinion(ctx context.Context, check protocol.Check, meter *coverage.Meter, first protocol.Outcome, log *os.File) (protocol.Outcome, protocol.RunCoverage) {
	var measured protocol.RunCoverage
	scratch, err := b.Store.CreateOutput(journal.NewRunID())
	if err != nil {
		return first, measured
	}
	defer os.Remove(scratch.Name())
	defer scratch.Close()
	plain := execute.Execute(ctx, b.Toolchains, b.Workspace.Root, check, scratch)
	if plain.Status == protocol.RunCancelled {
		return first, measured
	}
	if plain.Status == protocol.RunPassed {
		// A test that now passes measured too is flaky. Its failure is the check's
		// own, and a retry that nobody asked for must not hide it.
		quietly := func(check protocol.Check) protocol.Outcome {
			return execute.Execute(ctx, b.Toolchains, b.Workspace.Root, check, io.Discard)
		}
		if first.Status == protocol.RunFailed && meter.Run(quietly).Status != protocol.RunFailed {
			return first, measured
		}
		measured.Files = coverage.NotMeasured(meter.Paths, check.ID+" passed only when it ran unmeasured")
		measured.Note = b.Word(judge.PassedOnlyPlain(check.ID, first))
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
func (b Batch) toMeasure(ctx context.Context, fingerprint string) []string {
	// A base that cannot be read costs only the lines of its own receipt.
	var bases []string
	if head, err := b.Repo.HeadTree(ctx); err == nil {
		bases = append(bases, head)
	}
	turns, _ := b.Store.RecentTurns(recentTurns)
	for _, turn := range turns {
		if turn.End == nil {
			bases = append(bases, turn.Snapshot.Fingerprint)
		} else if turn.End.Snapshot.Fingerprint == fingerprint {
			bases = append(bases, turn.End.Base)
		}
	}
	changes := slices.Clone(b.Facts.Changed)
	for _, base := range bases {
		more, _ := b.Repo.Diff(base, fingerprint)
		changes = append(changes, more...)
	}
	paths := map[string]bool{}
	for _, change := range changes {
		if len(paths) < judge.MaxMeasured && outline.IsProgram(change.Path) && b.Facts.HasLines(change) {
			paths[change.Path] = true
		}
	}
	return slices.Sorted(maps.Keys(paths))
}
