package wrapper_test

import (
	"strings"
	"testing"

	"proofmark/features/runner/execute"
	"proofmark/features/toolchains/builtin"
	"proofmark/protocol"
)

func TestAMissingInterpreterIsNoFailureAndHidesNone(t *testing.T) {
	const (
		noxBroken = "nox > Command python -m virtualenv .nox/tests-3-9 -p python3.9 failed with exit code 1:\n" +
			"nox > RuntimeError: failed to find interpreter for Builtin discover of python_spec='python3.9'\n\n" +
			"nox > Session tests-3.9 failed.\n"
		noxAbsent  = "nox > Session tests-3.15 failed: Python interpreter 3.15 not found.\n"
		noxSkipped = "nox > Session tests-3.15 skipped: Python interpreter 3.15 not found.\n"
		noxPassed  = "1 passed in 0.01s\nnox > Session tests-3.13 was successful.\n"
		noxFailed  = "nox > Command coverage report failed with exit code 2\nnox > Session tests-3.13 failed.\n"
		toxAbsent  = "py: failed with could not find python interpreter matching any of the specs python3.15\n" +
			"  py: FAIL code 1 (0.22 seconds)\n"
		toxSkipped = "py315: skipped because could not find python interpreter with spec(s): py315\n"
		toxFailed  = "py313: exit 1 (0.01 seconds) /shop> false pid=73\n  py313: FAIL code 1 (0.06 seconds)\n"
	)
	for text, missing := range map[string]string{
		noxBroken + noxPassed: "python3.9", noxAbsent: "3.15", toxAbsent: "python3.15", toxSkipped: "py315",
		noxBroken + noxFailed: "", noxFailed + noxAbsent: "", noxSkipped + noxFailed: "",
		toxAbsent + toxFailed: "", toxSkipped + toxFailed: "",
	} {
		got := execute.ParseAgentRun(builtin.All(), t.TempDir(), protocol.Check{Cwd: "."}, 1, text)
		if missing == "" && got.Status != protocol.RunFailed || missing != "" &&
			(got.Status != protocol.RunCouldNotRun || !strings.Contains(got.Problem, " "+missing+" was not found")) {
			t.Errorf("%s: %s %q, want the missing interpreter %q", text, got.Status, got.Problem, missing)
		}
	}
}
