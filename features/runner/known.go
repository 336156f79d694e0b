package runner

import (
	"context"
	"io"
	"slices"

	"proofmark/features/judge"
	"proofmark/features/toolchains"
	"proofmark/protocol"
)

// maxNamedTests is how many tests can be selected by name. More would not fit on a command line.
const maxNamedTests = 200

// TestsOrTheirFiles returns tests as they are, or their whole files if they are too many to name.
func TestsOrTheirFiles(tests []protocol.TestResult) []protocol.TestResult {
	if len(tests) <= maxNamedTests {
		return tests
	}
	var files []protocol.TestResult
	for _, test := range tests {
		if file := (protocol.TestResult{Path: test.Path}); test.Path == "" {
			return nil
		} else if !slices.Contains(files, file) {
			files = append(files, file)
		}
	}
	return files
}

// runOtherTests handles a run whose only failures are known ones, by running just the tests that
// passed. It returns their record, since a file that only a failing test reached is not proven.
func (b Batch) runOtherTests(
	ctx context.Context, execution toolchains.Execution, first Observation,
) (protocol.Rest, toolchains.Record) {
	if !b.Toolchains.RanEverything(toolchains.Pass{
		Root: execution.Root, Check: execution.Check, Files: execution.Files, Outcome: first.Outcome,
	}) {
		return protocol.RestCut, first.Record
	}
	var rest Observation
	for _, tests := range otherTests(first.Results) {
		again, ok := b.runOnly(ctx, execution, tests)
		// Given a file, a runner may run all of its tests, the failing ones too. Try again with names only.
		if ok && again.Status != protocol.RunPassed {
			again, ok = b.runOnly(ctx, execution, namesAlone(tests, first.Results))
		}
		if !ok {
			return protocol.RestUnproven, first.Record
		}
		if again.Status == protocol.RunPassed {
			rest.add(again.Record)
		}
	}
	if len(rest.Runners) == 0 {
		return protocol.RestUnproven, first.Record
	}
	b.Toolchains.Inform(&execution)
	rest.normalise(b.Toolchains, &execution)
	rest.Settings, rest.Lines = first.Settings, joinLines(rest.Lines)
	return protocol.RestPassed, rest.Record
}

// runOnly runs some tests. ok says that the run was observed, and that it passed or had only known failures.
func (b Batch) runOnly(
	ctx context.Context, execution toolchains.Execution, tests []protocol.TestResult,
) (again Observation, ok bool) {
	if execution.Check, ok = b.Toolchains.Only(execution.Check, tests); !ok {
		return again, false
	}
	again = Observe(ctx, b.Toolchains, execution, io.Discard)
	passed := again.Status == protocol.RunPassed && again.Tests != nil && again.Tests.Passed > 0
	return again, again.Basis == protocol.Observed &&
		(passed || judge.OnlyKnown(b.Facts.Turn.Settings.KnownFailures, execution.Check.ID, again.Outcome))
}

// otherTests splits the tests that passed into one or two groups, each for one run. If they are too many to
// name, the first group is the files with no failure, and the second is as many of the other files' passing
// tests as can be named.
func otherTests(results []protocol.TestResult) (selections [][]protocol.TestResult) {
	failing := map[string]bool{"": true}
	for _, r := range results {
		failing[r.Path] = failing[r.Path] || r.Status == protocol.TestFailed
	}
	passed := slices.DeleteFunc(slices.Clone(results), func(r protocol.TestResult) bool {
		return r.Status != protocol.TestPassed
	})
	if len(passed) <= maxNamedTests {
		return [][]protocol.TestResult{passed}
	}
	var files, named []protocol.TestResult
	for _, r := range passed {
		if file := (protocol.TestResult{Path: r.Path}); failing[r.Path] {
			named = append(named, r)
		} else if !slices.Contains(files, file) {
			files = append(files, file)
		}
	}
	return slices.DeleteFunc([][]protocol.TestResult{files, named[:min(len(named), maxNamedTests)]},
		func(tests []protocol.TestResult) bool { return len(tests) == 0 })
}

// namesAlone returns the tests without their paths. It leaves out any that shares its name with a failed
// test.
func namesAlone(tests, results []protocol.TestResult) (named []protocol.TestResult) {
	for _, test := range tests {
		if test.Name != "" && !slices.ContainsFunc(results, func(r protocol.TestResult) bool {
			return r.Name == test.Name && r.Status == protocol.TestFailed
		}) {
			named = append(named, protocol.TestResult{Name: test.Name, Status: test.Status})
		}
	}
	return named
}

// joinLines merges the line coverage of several runs into one entry for each file.
func joinLines(reports []protocol.FileCoverage) (joined []protocol.FileCoverage) {
	for _, next := range reports {
		switch i := slices.IndexFunc(joined, func(c protocol.FileCoverage) bool { return c.Path == next.Path }); {
		case i < 0:
			joined = append(joined, next)
		case joined[i].Unloaded:
			joined[i] = next
		default:
			file := &joined[i]
			for _, line := range next.Uncalled {
				if !slices.Contains(file.Hit, line) {
					file.Uncalled = append(file.Uncalled, line)
				}
			}
			file.Hit = slices.Compact(slices.Sorted(slices.Values(slices.Concat(file.Hit, next.Hit))))
			file.Missed = slices.DeleteFunc(file.Missed, func(line int) bool { return slices.Contains(next.Hit, line) })
		}
	}
	return joined
}
