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
	Word    judge.Wording
}

// Record finishes a run and records it, even if the files after it are
// unknown. A pass is then stale; a failure stands against the files on which
// it began, or an earlier pass on them would.
func (r Runner) Record(ctx context.Context, check protocol.Check, done *protocol.Run, agentOutput string, since Marks) error {
	err := r.Finish(ctx, check, done, agentOutput, since)
	if err != nil && done.Status != protocol.RunPassed {
		done.After = done.Before
	}
	return errors.Join(err, r.Add(*done))
}

// Add records a run as it is, less the secrets that the settings put into its command.
func (r Runner) Add(done protocol.Run) error {
	known := r.Secrets()
	done.Command, done.Outcome = secrets.Conceal(done.Command, known), secrets.Conceal(done.Outcome, known)
	if done.Attempt != nil {
		done.Attempt = secrets.Conceal(done.Attempt, known)
		return r.Store.AddAttempt(done)
	}
	return r.Store.AddRun(done)
}

// Begin returns the record of a run that starts now, on the snapshot before.
func (r Runner) Begin(ctx context.Context, check protocol.Check, session, before string) (protocol.Run, error) {
	seq, err := r.Store.Tick(ctx)
	return protocol.Run{
		ID: journal.NewRunID(), Seq: seq, StartedAt: time.Now(), Session: session, Before: before,
		Check: check.ID, Kind: check.Kind, Command: check.Command, Cwd: check.Cwd, Definition: check.Definition, TimeoutMs: check.TimeoutMs,
	}, err
}

// Marks say how far the journal of claims and HEAD's log had come at a run's start.
type Marks struct {
	Claims int64
	Reflog string
}

// Mark is called before the snapshot on which a run starts, so that nothing falls between them.
func (r Runner) Mark() Marks { return Marks{Claims: r.Store.ClaimsMark(), Reflog: r.Repo.Mark()} }

// Finish takes the snapshot after a run, and works out what changed during it.
func (r Runner) Finish(ctx context.Context, check protocol.Check, done *protocol.Run, agentOutput string, since Marks) error {
	failure := r.Repo.Guard()
	after, err := r.Repo.Take(ctx)
	if err != nil {
		return err
	}
	if (done.Status == protocol.RunPassed || done.Rest == protocol.RestPassed) && done.Doubt == "" && done.Attempt == nil {
		done.Doubt = checks.Doubt(r.Toolchains, toolchains.Pass{
			Root: r.Workspace.Root, Check: check, Files: r.Repo.FS(after.Fingerprint), Outcome: done.Outcome, AgentOutput: agentOutput,
		})
	}
	during, err := r.Store.Claims(since.Claims)
	if err != nil {
		return err
	}
	claimed := map[string]bool{}
	for _, claim := range during {
		claimed[claim.Path] = true
	}
	changes, err := r.Repo.Diff(done.Before, after.Fingerprint)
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
		done.ByProducts, done.Disturbed = judge.SplitWrites(changes, isUntracked, claimed)
	}

	// Two snapshots cannot show an edit that was undone between them. A file's
	// time alone would blame every generator that writes the same text again.
	shuffled, err := r.Repo.Shuffled(since.Reflog, after.Fingerprint)
	if err = cmp.Or(err, failure()); err != nil {
		return err
	}
	for _, path := range slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(shuffled, maps.Keys(claimed))))) {
		if !changed[path] && r.Workspace.ChangedAt(path).After(done.StartedAt) {
			done.Disturbed = append(done.Disturbed, path)
		}
	}
	done.After = after.Fingerprint
	return nil
}
