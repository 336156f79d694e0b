// Package runner executes checks: it shares a run between doors that want the
// same one, observes it, and records it with the snapshots around it. Package
// execute starts the process and reads its output.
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
	// Settings returns the settings as they are now.
	Settings func() (protocol.Settings, error)
	// Secrets returns all that the settings have named, also if they are broken by now.
	Secrets func() map[string]string
	Wording judge.Wording
}

// Record finishes a run and records it, even if the files after it are
// unknown. A pass is then stale; a failure stands against the files on which
// it began, or an earlier pass on them would.
func (r Runner) Record(
	ctx context.Context, check protocol.Check, run *protocol.Run, agentOutput string, since Checkpoint,
) error {
	err := r.CompareAfter(ctx, check, run, agentOutput, since)
	if err != nil && run.Status != protocol.RunPassed {
		run.After = run.Before
	}
	return errors.Join(err, r.Save(*run))
}

// Save records a run as it is, less the secrets that the settings put into its command.
func (r Runner) Save(run protocol.Run) error {
	known := r.Secrets()
	run.Command, run.Outcome = secrets.Conceal(run.Command, known), secrets.Conceal(run.Outcome, known)
	if run.Attempt != nil {
		run.Attempt = secrets.Conceal(run.Attempt, known)
		return r.Store.AddAttempt(run)
	}
	return r.Store.AddRun(run)
}

// NewRun returns the record of a run that starts now, on the snapshot before.
func (r Runner) NewRun(ctx context.Context, check protocol.Check, session, before string) (protocol.Run, error) {
	seq, err := r.Store.NextSeq(ctx)
	return protocol.Run{
		ID: journal.NewRunID(), Seq: seq, StartedAt: time.Now(), Session: session, Before: before,
		Check: check.ID, Kind: check.Kind, Command: check.Command, Cwd: check.Cwd, Definition: check.Definition,
		TimeoutMs: check.TimeoutMs,
	}, err
}

// Checkpoint say how far the journal of claims and HEAD's log had come at a run's start.
type Checkpoint struct {
	AuthorshipOffset int64
	Reflog           string
}

// Checkpoint is called before the snapshot on which a run starts, so that nothing falls between them.
func (r Runner) Checkpoint() Checkpoint {
	return Checkpoint{AuthorshipOffset: r.Store.AuthorshipOffset(), Reflog: r.Repo.ReflogMark()}
}

// CompareAfter takes the snapshot after a run, and works out what changed during it.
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
			AgentOutput: agentOutput,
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
		run.ByProducts, run.ChangedDuring = judge.SplitWrites(changes, isUntracked, attributed)
	}

	// Two snapshots cannot show an edit that was undone between them. A file's
	// time alone would blame every generator that writes the same text again.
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
