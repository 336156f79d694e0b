// Package runner runs checks and records their runs.
//
// Start with [Batch.Run]. It takes the check's lock, and reuses a run that another process has just
// made on the same files. Otherwise it takes a snapshot, runs the command through [Observe] to
// learn which files it reaches, takes another snapshot to see what changed meanwhile, and saves the
// run in the journal. Package execute starts the process and reads its output. Package judge
// defines the terms, and decides what a run proves.
package runner

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"proofmark/features/checks"
	"proofmark/features/journal"
	"proofmark/features/judge"
	"proofmark/features/language"
	"proofmark/features/secrets"
	"proofmark/features/snapshot"
	"proofmark/features/toolchains"
	"proofmark/features/workspace"
	"proofmark/protocol"
)

// RecordGrace is how long recording a run may take once its caller has given up.
const RecordGrace = 10 * time.Second

// Runner makes and records the runs of one workspace.
type Runner struct {
	Workspace  workspace.Workspace
	Repo       *snapshot.Repo
	Store      *journal.Store
	Toolchains toolchains.Set
	// Languages are those of the Toolchains.
	Languages language.Set
	// Settings returns the settings as they are now.
	Settings func() (protocol.Settings, error)
	// Secrets returns every secret that the settings have held, even if they can no longer be read.
	Secrets func() map[string]string
	Wording judge.Wording
}

// Record calls CompareAfter and then Save. It saves the run even if the comparison fails. A pass is
// then stale. A failure is recorded against the snapshot on which it began, so that an earlier pass
// on that snapshot does not count as the newest run.
func (r Runner) Record(
	ctx context.Context, check protocol.Check, run *protocol.Run, agentOutput string, since Checkpoint,
) error {
	err := r.CompareAfter(ctx, check, run, agentOutput, since)
	if err != nil && run.Status != protocol.RunPassed {
		run.After = run.Before
	}
	return errors.Join(err, r.Save(*run))
}

// Save adds a run to the journal, with secrets hidden in its command and output.
func (r Runner) Save(run protocol.Run) error {
	known := r.Secrets()
	run.Command, run.Outcome = secrets.Conceal(run.Command, known), secrets.Conceal(run.Outcome, known)
	if run.Attempt != nil {
		run.Attempt = secrets.Conceal(run.Attempt, known)
		return r.Store.AddAttempt(run)
	}
	return r.Store.AddRun(run)
}

// NewRun returns the record of a run that starts now. before is the fingerprint of the files.
func (r Runner) NewRun(ctx context.Context, check protocol.Check, session, before string) (protocol.Run, error) {
	seq, err := r.Store.NextSeq(ctx)
	return protocol.Run{
		ID: journal.NewRunID(), Seq: seq, StartedAt: time.Now(), Session: session, Before: before,
		Check: check.ID, Kind: check.Kind, Command: check.Command, Cwd: check.Cwd, Definition: check.Definition,
		TimeoutMs: check.TimeoutMs,
	}, err
}

// Checkpoint marks the start of a run in two logs: Proofmark's log of who wrote which file, and git's
// reflog. Entries after it show what was written during the run.
type Checkpoint struct {
	AuthorshipOffset int64
	Reflog           string
}

// Checkpoint must be called before the snapshot on which a run starts, so that no edit falls
// between the two.
func (r Runner) Checkpoint() Checkpoint {
	return Checkpoint{AuthorshipOffset: r.Store.AuthorshipOffset(), Reflog: r.Repo.ReflogMark()}
}

// CompareAfter takes the snapshot after a run, and fills in what changed during it and any doubt
// about a pass. agentOutput is the output of a run in the agent's shell, and empty for Proofmark's
// own.
func (r Runner) CompareAfter(
	ctx context.Context, check protocol.Check, run *protocol.Run, agentOutput string, since Checkpoint,
) error {
	failure := r.Repo.WatchReadErrors()
	after, err := r.Repo.Take(ctx)
	if err != nil {
		return err
	}
	if (run.Status == protocol.RunPassed || run.Rest == protocol.RestPassed) && run.Doubt == "" && run.Attempt == nil {
		run.Doubt = checks.Doubt(r.Toolchains, toolchains.Pass{
			Root: r.Workspace.Root, Check: check, Files: r.Repo.FS(after.Fingerprint), Outcome: run.Outcome,
			ByAgent: run.ByAgent, AgentOutput: agentOutput,
		})
	}
	during, err := r.Store.AuthorshipSince(since.AuthorshipOffset)
	if err != nil {
		return err
	}
	attributed := map[string]bool{}
	for _, write := range during {
		attributed[write.Path] = true
	}
	changes, err := r.Repo.Diff(run.Before, after.Fingerprint)
	if err != nil {
		return err
	}
	changed := map[string]bool{}
	for _, change := range changes {
		changed[change.Path] = true
	}
	if len(changes) > 0 {
		untracked, err := r.Repo.Untracked(ctx, slices.Collect(maps.Keys(changed)))
		if err != nil {
			return err
		}
		isUntracked := map[string]bool{}
		for _, path := range untracked {
			isUntracked[path] = true
		}
		run.ByProducts, run.ChangedDuring = r.Languages.SplitWrites(changes, isUntracked, attributed)
	}

	// Two snapshots cannot show an edit that was undone between them, so also look at the files
	// that git or an editor wrote. File times alone would blame every generator that rewrites the
	// same text.
	rewritten, err := r.Repo.RewrittenSince(since.Reflog, after.Fingerprint)
	if err = cmp.Or(err, failure()); err != nil {
		return err
	}
	for _, path := range slices.Compact(
		slices.Sorted(slices.Values(slices.AppendSeq(rewritten, maps.Keys(attributed))))) {
		if !changed[path] && r.Workspace.ChangedAt(path).After(run.StartedAt) {
			run.ChangedDuring = append(run.ChangedDuring, path)
		}
	}
	run.After = after.Fingerprint
	return nil
}
