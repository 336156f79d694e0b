package trials

import (
	"context"
	"fmt"
	"slices"

	"proofmark/features/judge"
	"proofmark/features/runner"
	"proofmark/features/toolchains/discover"
	"proofmark/protocol"
)

// UnknownAges lists the failed runs whose age a baseline could tell. It leaves out checks that no
// observer can see, since nothing would show that they ran on the copy.
func (l Tester) UnknownAges() []judge.UnknownAge {
	return slices.DeleteFunc(l.Facts.UnknownAges(l.Asked), func(u judge.UnknownAge) bool {
		_, builds := l.Toolchains.BuildOnly(u.Check)
		return u.Run.Basis != protocol.Observed && (u.Run.ByAgent || !builds)
	})
}

// Baselines runs the failing tests of some failed runs on the files from before the changes.
func (l Tester) Baselines(ctx context.Context, failed []judge.UnknownAge) error {
	for _, u := range failed {
		origin := l.Facts.Origin(u.Check.ID)
		err := l.withScratch(ctx, origin, func(b *session) error {
			baseline := b.baseline(u, origin)
			return b.keep(origin, func(found *protocol.Trials) { found.Baselines = append(found.Baselines, baseline) })
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (b *session) baseline(u judge.UnknownAge, origin string) protocol.Baseline {
	baseline := protocol.Baseline{Check: u.Check.ID, Asked: u.Failures, Whole: len(u.Failures) == 0}
	// What fails in a file that is new was not failing before.
	failures := slices.DeleteFunc(slices.Clone(u.Failures), func(failure protocol.Failure) bool {
		return discover.Exists(b.Repo.FS(b.Facts.Fingerprint), failure.Path) &&
			!discover.Exists(b.Repo.FS(origin), failure.Path)
	})
	if len(failures) == 0 && !baseline.Whole {
		return baseline
	}
	var tests []protocol.TestResult
	if !slices.ContainsFunc(failures, func(failure protocol.Failure) bool { return failure.Test == "" }) {
		tests = b.withTestFiles(runner.FailedTests(protocol.Outcome{Failures: failures}), u.Run)
	}
	before, err := b.try(checkRun{u.Check, u.Run}, "the failing tests, before the change", origin, tests)
	if err == nil && len(tests) > 0 && b.neverStarted(before, u) {
		err = fmt.Errorf("no test started on the old files%s", firstFailure(before.Observation))
	}
	if err != nil {
		baseline.NotTried = err.Error()
		return baseline
	}
	baseline.Outcome, baseline.Whole = before.Outcome, before.whole
	return baseline
}

// neverStarted reports a baseline that failed before any test of the real run began. The copy may be to blame for that.
func (b *session) neverStarted(before trialRun, u judge.UnknownAge) bool {
	return before.Status == protocol.RunFailed &&
		!slices.ContainsFunc(b.Store.Results(u.Run.ID), func(r protocol.TestResult) bool {
			return before.status[testOf(r)] != ""
		}) &&
		!slices.ContainsFunc(runner.FailedTests(before.Outcome), func(r protocol.TestResult) bool {
			return slices.Contains(runner.FailedTests(u.Run.Outcome), r)
		})
}

// withTestFiles gives each failed test the file that it is in. A failure names the place where it was raised.
func (b *session) withTestFiles(tests []protocol.TestResult, run protocol.Run) []protocol.TestResult {
	results := b.Store.Results(run.ID)
	var all []protocol.TestResult
	for _, failed := range tests {
		same := slices.DeleteFunc(slices.Clone(results), func(r protocol.TestResult) bool {
			return r.Name != failed.Name || r.Status != failed.Status
		})
		if len(same) == 0 {
			same = append(same, failed)
		}
		all = append(all, same...)
	}
	return all
}
