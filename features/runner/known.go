package runner

import (
	"context"
	"io"
	"slices"

	"proofmark/features/judge"
	"proofmark/features/toolchains"
	"proofmark/protocol"
)

// mostPicked is how many tests are picked by name. More would not fit on a command line.
const mostPicked = 200

// FewEnough returns tests as they are, or their whole files if they are too many to name.
func FewEnough(tests []protocol.TestResult) []protocol.TestResult {
	if len(tests) <= mostPicked {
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

// rest looks at the other tests of a run in which only known failures failed. It
// returns the record that is theirs alone, since what only a failing test reached is not proven.
func (b Batch) rest(ctx context.Context, x toolchains.Execution, first Observation) (protocol.Rest, toolchains.Record) {
	if !b.Toolchains.WentOn(toolchains.Pass{Root: x.Root, Check: x.Check, Files: x.Files, Outcome: first.Outcome}) {
		return protocol.RestCut, first.Record
	}
	passed := slices.DeleteFunc(slices.Clone(first.Results), func(r protocol.TestResult) bool { return r.Status != protocol.TestPassed })
	var picks bool
	if x.Check, picks = b.Toolchains.Only(x.Check, FewEnough(passed)); !picks {
		return protocol.RestUnproven, first.Record
	}
	// A runner that picks whole files runs a known failure again, if its file has other tests.
	again := Observe(ctx, b.Toolchains, x, io.Discard)
	sound := again.Status == protocol.RunPassed && again.Tests != nil && again.Tests.Passed > 0
	if again.Basis != protocol.Observed || !sound && !judge.OnlyKnown(b.Facts.Turn.Settings.KnownFailures, x.Check.ID, again.Outcome) {
		return protocol.RestUnproven, first.Record
	}
	again.Settings = first.Settings
	return protocol.RestPassed, again.Record
}
