// Package trials runs a check's tests on slightly different code, in a scratch
// copy of the workspace: the code from before a change, its old tests, or the
// code without one function. What it finds is stored by snapshot for the judge,
// and never enters a check's history. A trial that gives no answer says why.
package trials

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"proofmark/features/checks"
	"proofmark/features/coverage"
	"proofmark/features/judge"
	"proofmark/features/runner"
	"proofmark/features/runner/execute"
	"proofmark/features/secrets"
	"proofmark/features/toolchains"
	"proofmark/features/trials/scratch"
	"proofmark/protocol"
)

const (
	// Lock is the name under which a process holds the scratch tree, and shows as running.
	Lock = "trials"
	// A run may take slack times as long as its check did, and leastTime at any rate. The first has caches to fill.
	slack     = 5
	leastTime = 20 * time.Second
	coldSlack = 3
)

// Tester runs the trials for one turn's facts.
type Tester struct {
	runner.Runner
	Facts judge.Facts
	// Asked says that someone asked for trials, and so accepts that they share the workspace's
	// databases and dependencies.
	Asked bool
	// Progress may be nil.
	Progress func(protocol.Progress)
}

// session is a Tester that holds the lock on the scratch tree.
type session struct {
	Tester
	ctx  context.Context
	tree scratch.Tree
	warm map[string]bool
}

// withScratch locks the scratch tree for some work. from is the snapshot without the changes that
// are to be tried.
func (l Tester) withScratch(ctx context.Context, from string, work func(*session) error) error {
	release, err := l.Store.LockCheck(ctx, Lock)
	if err != nil {
		return unlessCancelled(ctx, err)
	}
	defer release()
	tree := scratch.Tree{Workspace: l.Workspace, Repo: l.Repo, Toolchains: l.Toolchains, Taken: time.Now()}
	now, err := l.Repo.Take(ctx)
	if err != nil {
		return unlessCancelled(ctx, err)
	}
	changes, _ := l.Repo.Diff(from, now.Fingerprint) // If it is gone, the trial says so.
	tree.Now, tree.Withhold = now.Fingerprint, l.builtSince(changes)
	return unlessCancelled(ctx, work(&session{Tester: l, ctx: ctx, tree: tree, warm: map[string]bool{}}))
}

func unlessCancelled(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return nil
	}
	return err
}

// builtSince picks out the ignored programs that may have been built from changed source. They
// would bring the change back.
func (l Tester) builtSince(changes []protocol.Change) func(string, fs.FileInfo, bool) bool {
	first, stems := time.Now(), map[string]bool{}
	stem := func(file string) string { name, _, _ := strings.Cut(path.Base(file), "."); return name }
	for _, change := range changes {
		at := l.Workspace.ChangedAt(change.Path)
		if l.Languages.IsSource(change.Path) && !l.Languages.IsTest(change.Path) {
			if stems[stem(change.Path)] = true; at.Before(first) {
				first = at
			}
		}
	}
	return func(file string, info fs.FileInfo, inIgnoredFolder bool) bool {
		built := info.Mode()&0o100 != 0 || l.Languages.IsSource(file) && (inIgnoredFolder || stems[stem(file)])
		return built && !info.ModTime().Before(first)
	}
}

// checkRun is a check with its real run, against which its trials are compared.
type checkRun struct {
	protocol.Check
	run protocol.Run
}

// test is the identity of a test across runs.
type test struct{ path, name string }

func testOf(result protocol.TestResult) test { return test{result.Path, result.Name} }

// trialRun is one run in the copy.
type trialRun struct {
	runner.Observation
	status map[test]protocol.TestStatus
	// whole says that it was not narrowed to some tests.
	whole bool
}

// statuses says how each test ended. Of two with one name, a failure counts.
func statuses(results []protocol.TestResult) map[test]protocol.TestStatus {
	status := map[test]protocol.TestStatus{}
	for _, result := range results {
		if status[testOf(result)] != protocol.TestFailed {
			status[testOf(result)] = result.Status
		}
	}
	return status
}

// errUnbuilt is a build that the tests need, and that fails in the copy.
var errUnbuilt = errors.New("the copy does not build")

// try runs some of a check's tests on a snapshot, or all with none given. An error is why it was not tried.
func (b *session) try(s checkRun, what, tree string, tests []protocol.TestResult) (trialRun, error) {
	differ, err := b.Repo.Diff(b.tree.Now, tree)
	if err != nil {
		return trialRun{}, err
	}
	if err := b.refusal(s, differ, tests); err != nil {
		return trialRun{}, err
	}
	if b.Progress != nil {
		b.Progress(protocol.Progress{Check: s.Check, Trial: s.ID + ": " + what})
	}
	// A real run of the check would want the same ports and databases.
	unlock, err := b.Store.Lock(b.ctx, "check "+s.ID)
	if err != nil {
		return trialRun{}, err
	}
	defer unlock()
	if err := b.tree.SyncTo(b.ctx, tree); err != nil {
		return trialRun{}, fmt.Errorf("the copy could not be made: %w", err)
	}
	place, files := b.tree.Place(), b.Repo.FS(tree)
	for _, build := range b.Facts.Checks {
		if slices.Contains(s.After, build.ID) {
			if installer := b.Toolchains.Installer(build); installer != "" {
				return trialRun{}, fmt.Errorf("%s runs `%s`, and a trial never installs", build.ID, installer)
			}
			if outcome := execute.Execute(b.ctx, b.Toolchains, place.Root, b.ready(build, files),
				nil); outcome.Status != protocol.RunPassed {
				return trialRun{}, fmt.Errorf("%w (%s)", errUnbuilt, build.ID)
			}
		}
	}
	check, narrowed := b.ready(s.Check, files), false
	if len(tests) > 0 {
		check, narrowed = b.Toolchains.Only(check, runner.TestsOrTheirFiles(tests))
	}
	if installer := b.Toolchains.Installer(check); installer != "" {
		return trialRun{}, fmt.Errorf("it runs `%s`, and a trial never installs", installer)
	}
	// The copy's code may import what the workspace's does not.
	if err := b.sharedServer(s); err != nil && !b.Toolchains.Offline(b.ctx, place.Root, check) {
		return trialRun{}, err
	}
	check.TimeoutMs, check.Coverage = int(b.limit(s).Milliseconds()), ""
	x := toolchains.Execution{
		Subject: coverage.Subject{Root: place.Root, Check: check, Files: files},
		Scratch: filepath.Join(filepath.Dir(place.Cache), "observe"),
	}
	for _, change := range differ {
		x.Changed = append(x.Changed, change.Path)
	}
	o := runner.Observe(b.ctx, b.Toolchains, x, io.Discard)
	if build, ok := b.Toolchains.BuildOnly(check); ok && o.Status == protocol.RunFailed &&
		o.Basis != protocol.Observed {
		x.Check = build
		built := runner.Observe(b.ctx, b.Toolchains, x, io.Discard)
		o.Record, o.Basis = built.Record, built.Basis
		// Only the failures are known of such a run's tests.
		for _, r := range b.Store.Results(s.run.ID) {
			if slices.ContainsFunc(o.Failures, func(failure protocol.Failure) bool { return failure.Test == r.Name }) {
				o.Results = append(o.Results, protocol.TestResult{
					Path: r.Path, Name: r.Name, Status: protocol.TestFailed,
				})
			}
		}
	}
	o.Outcome = b.asInWorkspace(o.Outcome)
	return trialRun{Observation: o, status: statuses(o.Results), whole: !narrowed}, fault(o)
}

// refusal says why a trial must not start unasked.
func (b *session) refusal(s checkRun, differ []protocol.Change, tests []protocol.TestResult) error {
	if b.Asked {
		return nil
	}
	for _, change := range differ {
		if b.Toolchains.Shared(change.Path) {
			return fmt.Errorf("%s differs, and a copy shares your database and dependencies; "+
				"`proofmark prove` tries it all the same", change.Path)
		}
	}
	err := b.sharedServer(s)
	if err != nil && len(s.After) == 0 {
		check, narrowed := b.Toolchains.Only(s.Check, runner.TestsOrTheirFiles(tests))
		if narrowed && b.Toolchains.Offline(b.ctx, b.Workspace.Root, check) {
			return nil
		}
	}
	return err
}

// sharedServer names the server that a check uses, unless someone has accepted that a copy shares it.
func (b *session) sharedServer(s checkRun) error {
	for _, run := range b.Facts.Runs[s.ID] {
		if !b.Asked && run.Connected != "" && run.Definition == s.Definition {
			return fmt.Errorf("it connects to %s, which a copy would share; `proofmark prove` tries it all the same",
				run.Connected)
		}
	}
	return nil
}

func (b *session) ready(check protocol.Check, files fs.FS) protocol.Check {
	place := b.tree.Place()
	return checks.Prepare(b.Toolchains, place.Root, b.Toolchains.Redirect(place, check), files)
}

func (b *session) limit(s checkRun) time.Duration {
	limit := max(leastTime, slack*time.Duration(s.run.DurationMs)*time.Millisecond)
	if !b.warm[s.ID] {
		limit, b.warm[s.ID] = coldSlack*limit, true
	}
	return min(limit, cmp.Or(time.Duration(s.TimeoutMs)*time.Millisecond, execute.DefaultTimeout))
}

// asInWorkspace words an outcome as the real run's is stored: with the workspace's paths, and no secrets.
func (b *session) asInWorkspace(o protocol.Outcome) protocol.Outcome {
	place := b.tree.Place()
	back := strings.NewReplacer(place.Root, place.Original).Replace
	o.Excerpt, o.Problem = back(o.Excerpt), back(o.Problem)
	for i, failure := range o.Failures {
		o.Failures[i].Test, o.Failures[i].Message = back(failure.Test), back(failure.Message)
	}
	settings, _ := b.Settings() // broken settings have put no secret anywhere
	return secrets.Conceal(o, settings.Secrets)
}

// fault says why a run in the copy gives no answer.
func fault(o runner.Observation) error {
	switch {
	case o.Status == protocol.RunCancelled:
		return context.Canceled
	case o.Status == protocol.RunTimedOut:
		return fmt.Errorf("it had not ended after %s",
			(time.Duration(o.DurationMs) * time.Millisecond).Round(time.Second))
	case o.Status == protocol.RunCouldNotRun:
		return fmt.Errorf("it could not run in the copy: %s", o.Problem)
	case len(o.Copies) > 0:
		return fmt.Errorf("it loaded %s, and not the copy of %s", o.Copies[0].Loaded, o.Copies[0].Path)
	case o.Missing != "":
		return errors.New(o.Missing)
	case o.Basis != protocol.Observed:
		return errors.New("nothing could observe that it ran in the copy")
	}
	return nil
}

// failsOnlyInCopy describes a run that fails in the copy where it passes in the workspace.
func failsOnlyInCopy(o runner.Observation) error {
	return fmt.Errorf("it fails in a copy even with nothing changed%s", firstFailure(o))
}

func firstFailure(o runner.Observation) string {
	if len(o.Failures) == 0 {
		return ""
	}
	first, _, _ := strings.Cut(strings.TrimPrefix(o.Failures[0].Test+": "+o.Failures[0].Message, ": "), "\n")
	return " (" + first + ")"
}

// keep changes what is stored for a snapshot. What a cancelled trial found is no answer.
func (b *session) keep(tree string, change func(*protocol.Trials)) error {
	if err := b.ctx.Err(); err != nil {
		return err
	}
	found := b.Store.Trials(tree)
	change(&found)
	return b.Store.SaveTrials(tree, found)
}

// passingTests lists the test checks whose pass can be tried further.
func (l Tester) passingTests() (all []checkRun) {
	passed, runs := l.Facts.Passes()
	for i, check := range passed {
		if (runs[i].Basis == protocol.Observed || runs[i].ByAgent && check.Observable) &&
			(l.Asked || l.Facts.SafeInBackground(check)) {
			all = append(all, checkRun{check, runs[i]})
		}
	}
	return all
}

// Prune removes a workspace's scratch tree if it is idle or too large, and nobody holds it.
func Prune(r runner.Runner) error {
	unlock, free := r.Store.TryLock("check " + Lock)
	if !free {
		return nil
	}
	defer unlock()
	return scratch.Prune(r.Workspace)
}
