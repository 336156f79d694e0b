package trials

import (
	"slices"

	"proofmark/protocol"
)

// control is a run of the changed tests in the unchanged copy. A trial counts only the tests that pass there.
//
// Some runners take a test file's whole folder with it. The folder's other tests matter only if they fail in
// a trial, so the control leaves them out until one does.
type control struct {
	trialRun
	// real holds the results of the check's own run.
	real []protocol.TestResult
	// postponed holds the changed test files, for as long as only their own tests have run.
	postponed []protocol.TestResult
}

const controlTitle = "the changed tests, in a copy"

func (b *session) newControl(s checkRun, tests []protocol.Change) (*control, error) {
	c := &control{real: b.Store.Results(s.run.ID)}
	files := filesOf(tests, c.real)
	own := slices.DeleteFunc(slices.Clone(c.real), func(r protocol.TestResult) bool {
		return r.Status != protocol.TestPassed || !changes(tests, r.Path)
	})
	var err error
	if len(files) > 0 && len(own) > 0 && b.Toolchains.RunsWithFolder(files[0].Path) {
		if c.trialRun, err = b.try(s, controlTitle, b.Facts.Fingerprint, own); err != nil || c.whole {
			return c, err
		}
		// A test that fails here may only need the others to run before it.
		if !slices.ContainsFunc(own, func(r protocol.TestResult) bool { return c.status[testOf(r)] != r.Status }) {
			c.postponed = files
			return c, nil
		}
	}
	c.trialRun, err = b.try(s, controlTitle, b.Facts.Fingerprint, files)
	// The agent's own run leaves no results, so all the tests have just run in the copy.
	if s.run.ByAgent {
		c.real = c.Results
	}
	return c, err
}

// extend runs the tests that the control left out, if one of them failed in a trial.
func (b *session) extend(s checkRun, c *control, trial trialRun) error {
	needed := func(r protocol.TestResult) bool {
		named := func(failure protocol.Failure) bool { return failure.Test == r.Name }
		return c.status[testOf(r)] == "" &&
			(trial.status[testOf(r)] == protocol.TestFailed || slices.ContainsFunc(trial.Failures, named))
	}
	if c.postponed == nil || !slices.ContainsFunc(c.real, needed) {
		return nil
	}
	run, err := b.try(s, controlTitle, b.Facts.Fingerprint, c.postponed)
	if err == nil {
		c.trialRun, c.postponed = run, nil
	}
	return err
}

// steady lists the tests that passed both in the workspace and in the copy.
func (c *control) steady() []protocol.TestResult {
	return slices.DeleteFunc(slices.Clone(c.real), func(r protocol.TestResult) bool {
		return r.Status != protocol.TestPassed || c.status[testOf(r)] != protocol.TestPassed
	})
}
