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
	if !b.Toolchains.WentOn(toolchains.Pass{
		Root: execution.Root, Check: execution.Check, Files: execution.Files, Outcome: first.Outcome,
	}) {
		return protocol.RestCut, first.Record
	}
	passed := slices.DeleteFunc(slices.Clone(first.Results), func(r protocol.TestResult) bool {
		return r.Status != protocol.TestPassed
	})
	var selectable bool
	if execution.Check, selectable = b.Toolchains.Only(execution.Check, TestsOrTheirFiles(passed)); !selectable {
		return protocol.RestUnproven, first.Record
	}
	// A runner that can select only whole files will run a known failure again, if its file has
	// other tests.
	again := Observe(ctx, b.Toolchains, execution, io.Discard)
	reliable := again.Status == protocol.RunPassed && again.Tests != nil && again.Tests.Passed > 0
	if again.Basis != protocol.Observed ||
		!reliable && !judge.OnlyKnown(b.Facts.Turn.Settings.KnownFailures, execution.Check.ID, again.Outcome) {
		return protocol.RestUnproven, first.Record
	}
	again.Settings = first.Settings
	return protocol.RestPassed, again.Record
}
