package trials

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"proofmark/features/flags"
	"proofmark/features/source"
	"proofmark/protocol"
)

// split parts the changes that need proof and can break a check into those of its tests, and the rest.
func (l Tester) split(check protocol.Check) (tests, code []protocol.Change) {
	needsProof := map[string]bool{}
	for _, file := range l.Facts.Code() {
		needsProof[file] = true
	}
	for _, change := range l.Facts.Changed {
		switch {
		case change.Old == change.New || !needsProof[change.Path]:
		case !l.isOfTests(change):
			code = append(code, change)
		case l.Languages.Covers(check, change.Path) && !l.Languages.IsForeign(check, change.Path):
			tests = append(tests, change)
		}
	}
	return tests, code
}

// untested lists the passing checks whose tests have changed, and have not been tried.
func (l Tester) untested() []checkRun {
	if !slices.ContainsFunc(l.Facts.Changed, l.isOfTests) {
		return nil
	}
	found := l.Store.Trials(l.Facts.Fingerprint).Tests
	return slices.DeleteFunc(l.passingTests(), func(s checkRun) bool {
		tests, code := l.split(s.Check)
		return len(tests) == 0 || !l.hasSource(code) && !slices.ContainsFunc(tests, hadOld) ||
			slices.ContainsFunc(found, func(t protocol.TestsTrial) bool {
				return t.Check == s.ID && t.Base == l.Facts.Base && (t.NotTried == "" || !l.Asked)
			})
	})
}

func (l Tester) isOfTests(change protocol.Change) bool {
	return l.Languages.IsTest(change.Path) || strings.HasSuffix(change.Path, ".snap") ||
		strings.HasSuffix(change.Path, ".golden")
}

func hadOld(change protocol.Change) bool { return change.Old.Blob != "" }

func (l Tester) hasSource(changes []protocol.Change) bool {
	return slices.ContainsFunc(changes, func(change protocol.Change) bool { return l.Languages.IsSource(change.Path) })
}

// TestsDue reports whether Tests has anything to try.
func (l Tester) TestsDue() bool { return len(l.untested()) > 0 }

// Tests runs the changed tests on the old code, and their old versions on the new code.
func (l Tester) Tests(ctx context.Context) error {
	if !l.TestsDue() {
		return nil
	}
	return l.withScratch(ctx, l.Facts.Base, func(b *session) error {
		for _, s := range b.untested() {
			trial := protocol.TestsTrial{Check: s.ID, Base: b.Facts.Base}
			if err := b.tryTests(s, &trial); err != nil {
				trial.NotTried = err.Error()
			}
			if err := b.keep(b.Facts.Fingerprint, func(found *protocol.Trials) {
				found.Tests = slices.DeleteFunc(found.Tests, func(t protocol.TestsTrial) bool {
					return t.Check == s.ID && t.Base == trial.Base
				})
				found.Tests = append(found.Tests, trial)
			}); err != nil {
				return err
			}
		}
		return nil
	})
}

var errUnnamed = errors.New("its output does not name each test")

func (b *session) tryTests(s checkRun, trial *protocol.TestsTrial) error {
	tests, code := b.split(s.Check)
	control, err := b.newControl(s, tests)
	if err != nil {
		return err
	}
	results := control.real
	if len(results) == 0 {
		return errUnnamed
	}
	trial.Added = b.added(tests, results)
	if len(control.steady()) == 0 {
		return failsOnlyInCopy(control.Observation)
	}
	var unsteady, withoutErr, oldErr error
	if b.hasSource(code) {
		withoutErr = b.withoutChange(s, trial, code, filesOf(tests, results), control)
	}
	if slices.ContainsFunc(tests, hadOld) {
		oldErr = b.oldExpectations(s, trial, tests, control)
	}
	if slices.ContainsFunc(results, func(r protocol.TestResult) bool {
		return changes(tests, r.Path) && r.Status == protocol.TestPassed && control.status[testOf(r)] != r.Status
	}) {
		unsteady = failsOnlyInCopy(control.Observation)
	}
	return cmp.Or(withoutErr, oldErr, unsteady)
}

func changes(all []protocol.Change, file string) bool {
	return slices.ContainsFunc(all, func(change protocol.Change) bool { return change.Path == file })
}

// filesOf picks changed test files whole. It picks none, which means all, if one of them may bear
// on any test, as a helper or a snapshot does.
func filesOf(tests []protocol.Change, results []protocol.TestResult) (files []protocol.TestResult) {
	for _, change := range tests {
		if !slices.ContainsFunc(results, func(r protocol.TestResult) bool { return r.Path == change.Path }) {
			return nil
		}
		files = append(files, protocol.TestResult{Path: change.Path})
	}
	return files
}

// undone returns the turn's snapshot with some of its changes taken back.
func (b *session) undone(changes []protocol.Change) (string, error) {
	old := map[string]protocol.Entry{}
	for _, change := range changes {
		old[change.Path] = change.Old
	}
	return b.Repo.Overlay(b.Facts.Fingerprint, old)
}

func (b *session) withoutChange(
	s checkRun, trial *protocol.TestsTrial, code []protocol.Change, files []protocol.TestResult, control *control,
) error {
	tree, err := b.undone(code)
	if err != nil {
		return err
	}
	old, err := b.try(s, "the changed tests, on the old code", tree, files)
	if errors.Is(err, errUnbuilt) {
		trial.Unbuilt = topmost(trial.Added)
		return nil
	} else if err != nil {
		return err
	}
	if err := b.extend(s, control, old); err != nil {
		return err
	}
	steady := control.steady()
	// A test that is missing may also have been cut off by another's crash. Only a failure of no
	// known test is one to build or load.
	broken := slices.ContainsFunc(old.Failures, func(failure protocol.Failure) bool {
		return !slices.ContainsFunc(steady, func(r protocol.TestResult) bool { return r.Name == failure.Test })
	})
	for _, r := range steady {
		status, isAdded := old.status[testOf(r)], slices.Contains(trial.Added, r.Name)
		switch {
		case status == protocol.TestFailed:
			trial.Fail = append(trial.Fail, r.Name)
		case status == protocol.TestPassed && isAdded:
			trial.Pass = append(trial.Pass, r.Name)
		case status == "" && isAdded && broken:
			trial.Unbuilt = append(trial.Unbuilt, r.Name)
		}
	}
	// Of a test and its subtests, list only the outermost that was added.
	trial.Added = topmost(trial.Added)
	trial.Pass = slices.DeleteFunc(trial.Pass, func(name string) bool { return !slices.Contains(trial.Added, name) })
	trial.Fail, trial.Unbuilt, trial.Pass = topmost(trial.Fail), topmost(trial.Unbuilt), topmost(trial.Pass)
	return nil
}

func (b *session) oldExpectations(
	s checkRun, trial *protocol.TestsTrial, tests []protocol.Change, control *control,
) error {
	tree, err := b.undone(tests)
	if err != nil {
		return err
	}
	rewritten := slices.DeleteFunc(slices.Clone(tests), func(change protocol.Change) bool { return !hadOld(change) })
	old, err := b.try(s, "the old tests, on the new code", tree, filesOf(rewritten, control.real))
	if err != nil {
		return err
	}
	if err := b.extend(s, control, old); err != nil {
		return err
	}
	now, steady := statuses(control.real), statuses(control.steady())
	var gone []protocol.TestResult
	for _, r := range old.Results {
		if r.Status == protocol.TestFailed && steady[testOf(r)] != "" {
			trial.Expected = append(trial.Expected, r.Name)
		} else if r.Status == protocol.TestFailed && now[testOf(r)] != protocol.TestPassed &&
			now[testOf(r)] != protocol.TestFailed {
			gone = append(gone, r)
		}
	}
	// A test that was renamed, skipped or deleted exists only in the old code, so check there that
	// it passes in a copy.
	if len(gone) > 0 {
		var before trialRun
		before, err = b.try(s, "the old tests, on the old code", b.Facts.Base, gone)
		for _, r := range gone {
			if err == nil && before.status[testOf(r)] == protocol.TestPassed {
				trial.Expected = append(trial.Expected, r.Name)
			}
		}
	}
	trial.Expected = topmost(trial.Expected)
	return err
}

// added names the tests of a run that the changes declare for the first time.
func (b *session) added(tests []protocol.Change, results []protocol.TestResult) (names []string) {
	var edits []flags.TestEdit
	for _, change := range tests {
		edits = append(edits, flags.TestEdit{
			Path: change.Path, Old: []byte(b.text(change.Old)), New: []byte(b.text(change.New)),
		})
	}
	for _, declared := range flags.AddedTests(b.Languages, edits) {
		inFile := slices.DeleteFunc(slices.Clone(results), func(r protocol.TestResult) bool {
			return r.Path != declared.Path
		})
		matches := slices.DeleteFunc(slices.Clone(inFile), func(r protocol.TestResult) bool {
			return !matchesDeclaredName(r.Name, declared.Name)
		})
		if len(matches) == 0 && len(inFile) > 0 ||
			slices.ContainsFunc(matches, func(r protocol.TestResult) bool { return r.Name == declared.Name }) {
			// A test whose name is generated at run time is never seen to pass. That keeps any flag
			// from claiming that all new tests passed.
			names = append(names, declared.Name)
			continue
		}
		for _, r := range matches {
			if r.Status != protocol.TestSkipped {
				names = append(names, r.Name)
			}
		}
	}
	return names
}

// matchesDeclaredName reports whether a runner's name for a test ends with its declared name, parameters aside.
func matchesDeclaredName(name, declared string) bool {
	if !strings.Contains(declared, "[") {
		name, _, _ = strings.Cut(name, "[")
	}
	suite, found := strings.CutSuffix(strings.ReplaceAll(name, " ", "_"), strings.ReplaceAll(declared, " ", "_"))
	return found && (suite == "" || !source.IsWord(name[len(suite)-1]))
}

// topmost drops repeats, and the subtests of tests that are listed.
func topmost(names []string) (kept []string) {
	for _, name := range names {
		inside := slices.ContainsFunc(names, func(outer string) bool { return strings.HasPrefix(name, outer+"/") })
		if !inside && !slices.Contains(kept, name) {
			kept = append(kept, name)
		}
	}
	return kept
}

// text reads a version of a file. One that is not on record reads as empty, and its trial cannot be set up.
func (b *session) text(entry protocol.Entry) string {
	if entry.Blob == "" {
		return ""
	}
	data, _ := b.Repo.Blob(entry.Blob)
	return string(data)
}
