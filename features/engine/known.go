package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"proofmark/features/config"
	"proofmark/features/judge"
	"proofmark/protocol"
)

// AddKnown accepts failed tests of the checks' last runs, and returns them. check
// may be empty for any. With no tests named, it takes those that were already failing.
func (e *Engine) AddKnown(
	ctx context.Context, layer config.Layer, check string, tests []string,
) ([]protocol.KnownFailure, error) {
	failures, err := e.lastFailures(ctx, len(tests) == 0)
	if err != nil {
		return nil, err
	}
	failures = slices.DeleteFunc(failures, func(k protocol.KnownFailure) bool { return !named(k, check, tests) })
	if missing := unmatched(failures, tests); missing != "" {
		return nil,
			fmt.Errorf("no test named %q failed in a check's last run; `proofmark verify` lists those that fail",
				missing)
	} else if len(failures) == 0 {
		return nil,
			errors.New(
				"no test of the last run was already failing; run `proofmark verify`, or name the test to accept")
	}
	return failures, config.EditKnown(e.ws, layer, func(known []protocol.KnownFailure) []protocol.KnownFailure {
		// A test that now fails in another way replaces its old entry.
		known = slices.DeleteFunc(known, func(old protocol.KnownFailure) bool {
			return slices.ContainsFunc(failures, func(k protocol.KnownFailure) bool {
				k.Message = old.Message
				return k == old
			})
		})
		return append(known, failures...)
	})
}

// lastFailures lists the failed tests of each check's last run, or only those that fail without the
// working tree's changes too.
func (e *Engine) lastFailures(ctx context.Context, onlyOld bool) (failures []protocol.KnownFailure, err error) {
	add := func(check string, failure protocol.Failure) {
		if k := judge.Known(check, failure); k.Test != "" && !slices.Contains(failures, k) {
			failures = append(failures, k)
		}
	}
	if !onlyOld {
		err = e.store.LatestRuns(func(run protocol.Run, _ int) bool {
			for _, failure := range run.Failures {
				add(run.Check, failure)
			}
			return run.Status != protocol.RunPassed && run.Status != protocol.RunFailed
		})
		return failures, err
	}
	settings, err := e.Settings()
	if err = errors.Join(err, e.ws.Prepare()); err != nil {
		return nil, err
	}
	f, err := e.newFactReader(ctx).subject(settings, &Request{})
	if err != nil {
		return nil, err
	}
	tester := e.newTester(f, false, nil)
	if err := tester.Baselines(ctx, tester.UnknownAges()); err != nil {
		return nil, err
	}
	receipt, _ := e.Assess(f)
	for _, check := range receipt.Checks {
		for _, failure := range check.Failures {
			if failure.Age == protocol.FailureOld || failure.Age == protocol.FailureKnown {
				add(check.ID, failure)
			}
		}
	}
	return failures, nil
}

// RemoveKnown takes tests off the list in every layer, and returns them. With none named, it takes
// those that no longer fail.
func (e *Engine) RemoveKnown(check string, tests []string) ([]protocol.KnownFailure, error) {
	settings, err := e.Settings()
	if err != nil {
		return nil, err
	}
	removed := slices.DeleteFunc(settings.KnownFailures, func(k protocol.KnownFailure) bool {
		return !named(k, check, tests) || len(tests) == 0 && !e.NoLongerFails(k)
	})
	if missing := unmatched(removed, tests); missing != "" {
		return nil, fmt.Errorf("no known failure is named %q; `proofmark known list` shows them", missing)
	} else if len(removed) == 0 {
		return nil, errors.New("no known failure passed in its check's last run; name the test to remove")
	}
	for _, layer := range []config.Layer{config.Global, config.Project, config.Local} {
		err = errors.Join(err,
			config.EditKnown(e.ws, layer, func(known []protocol.KnownFailure) []protocol.KnownFailure {
				return slices.DeleteFunc(known, func(k protocol.KnownFailure) bool {
					return slices.Contains(removed, k)
				})
			}))
	}
	return removed, err
}

// NoLongerFails reports whether a known failure no longer showed in its check's last run, which otherwise passed.
func (e *Engine) NoLongerFails(k protocol.KnownFailure) bool {
	runs, _ := e.store.Runs(k.Check, 1)
	return len(runs) > 0 && (runs[0].Status == protocol.RunPassed || runs[0].Rest == protocol.RestPassed) &&
		!slices.ContainsFunc(runs[0].Failures, func(failure protocol.Failure) bool { return failure.Test == k.Test })
}

func named(k protocol.KnownFailure, check string, tests []string) bool {
	return (check == "" || k.Check == check || k.Check == config.CheckID(check)) &&
		(len(tests) == 0 || slices.Contains(tests, k.Test))
}

// unmatched returns the first of the tests that is not among the failures, or "".
func unmatched(failures []protocol.KnownFailure, tests []string) string {
	for _, test := range tests {
		if !slices.ContainsFunc(failures, func(k protocol.KnownFailure) bool { return k.Test == test }) {
			return test
		}
	}
	return ""
}
