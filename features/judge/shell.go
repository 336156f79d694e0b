package judge

import (
	"slices"

	"proofmark/protocol"
)

// ShellStatus returns the exit status of the checks in one of the agent's
// shell calls, or a note on why the call does not count as a run.
func ShellStatus(started protocol.Call, ended protocol.ToolCall) (exitCode int, note protocol.Reason) {
	uncounted := func(code protocol.ReasonCode) (int, protocol.Reason) {
		return 0, protocol.Reason{Code: code, Detail: started.Checks[0].Command}
	}
	switch {
	case started.Background || ended.Background:
		return uncounted(protocol.ReasonShellBackground)
	case ended.Interrupted:
		return uncounted(protocol.ReasonShellInterrupted)
	case ended.ExitCode == nil:
		return uncounted(protocol.ReasonShellNoStatus)
	}
	exitCode, known := ended.ExitCode()
	switch {
	case !known:
		return uncounted(protocol.ReasonShellNoStatus)
	case exitCode != 0 && started.OnlyIfPassed:
		return uncounted(protocol.ReasonShellSharedStatus)
	}
	return exitCode, protocol.Reason{}
}

// SharedOutput corrects the outcome of a check that ran in one shell line with others. The tests
// counted in their shared output may not be this check's.
func SharedOutput(
	check protocol.Check, line []protocol.Check, outcome protocol.Outcome,
) (_ protocol.Outcome, doubt protocol.Reason) {
	otherTests := slices.ContainsFunc(line, func(c protocol.Check) bool {
		return c.ID != check.ID && c.Kind == protocol.KindTest
	})
	switch {
	case !otherTests:
	case check.Kind == protocol.KindTest:
		doubt = protocol.Reason{Code: protocol.ReasonSharedOutput}
	default:
		outcome.Status, outcome.Tests, outcome.Failures = protocol.RunPassed, nil, nil
	}
	return outcome, doubt
}
