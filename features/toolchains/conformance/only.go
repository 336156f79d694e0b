//go:build e2e

package conformance

import (
	"io"
	"os"
	"slices"
	"testing"

	"proofmark/features/coverage"
	"proofmark/features/runner"
	"proofmark/features/toolchains"
	"proofmark/features/toolchains/builtin"
	"proofmark/protocol"
)

// FailedTestsRunByThemselves tests a toolchain's Only with its real tools. A trial picks failed tests by
// the names in the output, and looks those up in the observer's results, so the three must agree. Each
// check must run four tests of the project in the given folder, of which two fail.
func FailedTestsRunByThemselves(t *testing.T, project string, checks ...protocol.Check) {
	root, set := t.TempDir(), builtin.All()
	if err := os.CopyFS(root, os.DirFS(project)); err != nil {
		t.Fatal(err)
	}
	run := func(check protocol.Check) runner.Observation {
		subject := coverage.Subject{Root: root, Check: check, Files: os.DirFS(root)}
		execution := toolchains.Execution{Subject: subject, Scratch: t.TempDir()}
		return runner.Observe(t.Context(), set, execution, io.Discard)
	}
	for _, check := range checks {
		check.Cwd, check.Kind = ".", protocol.KindTest
		whole := run(check)
		failed := runner.FailedTests(whole.Outcome)
		if len(failed) != 2 || len(whole.Results) != 4 {
			t.Fatalf("%s: want 2 failures among 4 results, got %+v", check.Command, whole)
		}
		narrowed, ok := set.Only(check, failed)
		part := run(narrowed)
		if !ok || part.Tests == nil || *part.Tests != (protocol.TestCounts{Failed: 2}) {
			t.Errorf("%s ran %+v, want only the 2 failed tests\n%s", narrowed.Command, part.Tests, part.Excerpt)
		}
		for _, test := range failed {
			if !slices.Contains(part.Results, test) {
				t.Errorf("%s: %+v is not among %+v", narrowed.Command, test, part.Results)
			}
		}
	}
}
