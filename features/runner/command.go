package runner

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"maps"
	"path/filepath"
	"slices"

	"proofmark/features/checks"
	"proofmark/features/coverage"
	"proofmark/features/coverage/outline"
	"proofmark/features/judge"
	"proofmark/features/runner/execute"
	"proofmark/features/toolchains"
	"proofmark/protocol"
)

// recentTurns is how many of the latest turns a run looks at, to measure the lines of the files that they
// changed.
const recentTurns = 5

// runCommand runs a check's command and fills in run. It also stores the run's reach and line
// coverage.
func (b Batch) runCommand(ctx context.Context, check protocol.Check, run *protocol.Run, log *Output) {
	files := b.Repo.FS(run.Before)
	check = checks.Prepare(b.Toolchains, b.Workspace.Root, check, files)
	if !judge.Proves(check) && check.Coverage == "" {
		run.Outcome, run.Basis = execute.Execute(ctx, b.Toolchains, b.Workspace.Root, check, log), protocol.Declared
		return
	}
	// The caller holds the check's lock, so no other run uses this folder.
	name := sha256.Sum256([]byte(check.ID))
	execution := toolchains.Execution{
		Subject: coverage.Subject{Root: b.Workspace.Root, Check: check, Files: files},
		Scratch: filepath.Join(b.Workspace.State, "observe", hex.EncodeToString(name[:6])),
	}
	execution.Changed, execution.Measure = b.changedFiles(ctx, run.Before)
	_, execution.Thorough = b.Facts.MeasuresLines()
	observation := Observe(ctx, b.Toolchains, execution, log)
	lines := protocol.RunCoverage{Files: observation.Lines}
	if plain, ok := b.retryUnobserved(ctx, execution, observation, log); ok {
		if plain.Status == protocol.RunPassed {
			lines.Files = coverage.NotMeasured(execution.Measure, check.ID+" passed only when it ran unmeasured")
			lines.Note = b.Wording(judge.PassedOnlyPlain(check.ID, observation.Outcome))
		}
		observation.Outcome = plain
	}
	if len(observation.Results) > 0 {
		_ = b.Store.SaveResults(run.ID, observation.Results) // If this fails, only trials are lost.
	}
	if judge.OnlyKnown(b.Facts.Turn.Settings.KnownFailures, check.ID, observation.Outcome) {
		run.Rest, observation.Record = b.runOtherTests(ctx, execution, observation)
		lines.Files = observation.Lines
	}
	run.Connected = observation.Connected
	run.Outcome, run.Basis, run.Copies = observation.Outcome, observation.Basis, observation.Copies
	if observation.Basis == protocol.Observed {
		run.Prose, run.SeesOpens = b.Languages.ProseOpened(observation.Reach)
		_ = b.Store.SaveReach(run.ID, observation.Reach) // If this fails, the receipt says that it is lost.
	}
	if (run.Status == protocol.RunPassed || run.Rest == protocol.RestPassed) &&
		(len(lines.Files) > 0 || lines.Note != "") {
		_ = b.Store.SaveCoverage(run.ID, lines) // If this fails, the run counts as not measured.
	}
}

// retryUnobserved tests whether the observer caused a run to fail. If it did, it returns true and
// the outcome of a run without the observer, whose output replaces what was in log.
func (b Batch) retryUnobserved(
	ctx context.Context, execution toolchains.Execution, first Observation, log *Output,
) (protocol.Outcome, bool) {
	check := execution.Check
	if !first.Instrumented || ctx.Err() != nil {
		return protocol.Outcome{}, false
	}
	switch judge.RepeatToRuleOutObserver(first.Outcome, b.Facts.Runs[check.ID], int64(check.TimeoutMs)) {
	case judge.RepeatNothing:
		return protocol.Outcome{}, false
	case judge.RepeatFailedTests:
		var selectable bool
		if execution.Check, selectable = b.Toolchains.Only(check, FailedTests(first.Outcome)); !selectable {
			return protocol.Outcome{}, false
		}
	}
	if first.Status != protocol.RunTimedOut {
		// Blame the observer only if the tests pass without it and fail again with it. Otherwise
		// they are flaky or broken, and a retry that nobody asked for must not hide that.
		plain := execute.Execute(ctx, b.Toolchains, execution.Root, execution.Check, io.Discard)
		if plain.Status != protocol.RunPassed || plain.Tests != nil && plain.Tests.Passed == 0 ||
			Observe(ctx, b.Toolchains, execution, io.Discard).Status != first.Status {
			return protocol.Outcome{}, false
		}
	}
	log.restart()
	plain := execute.Execute(ctx, b.Toolchains, execution.Root, check, log)
	return plain, plain.Status != protocol.RunCancelled
}

// FailedTests lists the tests that an outcome names as failed.
func FailedTests(outcome protocol.Outcome) []protocol.TestResult {
	var tests []protocol.TestResult
	for _, failure := range outcome.Failures {
		if test := (protocol.TestResult{
			Path: failure.Path, Name: failure.Test, Status: protocol.TestFailed,
		}); test.Name != "" && !slices.Contains(tests, test) {
			tests = append(tests, test)
		}
	}
	return tests
}

// changedFiles lists the files that a receipt may later ask about: those in the facts, those
// changed since HEAD, and those changed in recent turns that are open or ended on this snapshot.
// measure lists the ones whose lines should be measured.
func (b Batch) changedFiles(ctx context.Context, fingerprint string) (changed, measure []string) {
	// If a base cannot be read, only the receipt that uses it loses its line counts.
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
	all, programs := map[string]bool{}, map[string]bool{}
	measures, _ := b.Facts.MeasuresLines()
	for _, change := range changes {
		all[change.Path] = true
		if measures && len(programs) < judge.MaxMeasured && outline.IsProgram(b.Languages, change.Path) &&
			b.Facts.HasLines(change) {
			programs[change.Path] = true
		}
	}
	return slices.Sorted(maps.Keys(all)), slices.Sorted(maps.Keys(programs))
}
