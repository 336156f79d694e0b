package runner

import (
	"reflect"
	"testing"

	"proofmark/features/toolchains/builtin"
	"proofmark/protocol"
)

func TestTwoCommandsPassOnlyIfBothDo(t *testing.T) {
	passed := protocol.Outcome{Status: protocol.RunPassed, DurationMs: 1, Tests: &protocol.TestCounts{Passed: 2}}
	failed := protocol.Outcome{
		Status: protocol.RunFailed, ExitCode: 1, DurationMs: 2, Tests: &protocol.TestCounts{Failed: 1},
		Failures: []protocol.Failure{{Test: "A"}}, Excerpt: "A",
	}
	want := failed
	want.DurationMs, want.Tests = 3, &protocol.TestCounts{Passed: 2, Failed: 1}
	for _, got := range []protocol.Outcome{joinOutcomes(passed, failed), joinOutcomes(failed, passed)} {
		if !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

func TestAScriptInABranchIsNotTakenToHaveRun(t *testing.T) {
	check := protocol.Check{
		Cwd: ".", Script: "sh a.sh && ./b.sh || ./report.sh\nif [ -n \"$CI\" ]; then ./upload.sh; fi",
	}
	if got := ownScripts(builtin.All().Languages(), check); !reflect.DeepEqual(got, []string{"a.sh", "b.sh"}) {
		t.Error(got)
	}
}
