package execute

import (
	"io"
	"slices"

	"proofmark/features/toolchains"
	"proofmark/protocol"
)

// ParseAttempt returns the outcome of an attempt: a shell call of the agent's that ran a check, but piped,
// in part or in some other way that proves nothing. It failed if its output shows a failure, and otherwise
// counts as passed. passed names the tests that the output shows to pass.
func ParseAttempt(
	set toolchains.Set, root string, tried protocol.AttemptedCheck, text string,
) (outcome protocol.Outcome, passed []string) {
	parser := set.Parser(root, tried.Check.Cwd)
	_, _ = io.WriteString(parser, text) // It never fails.
	report := withReports(parser, root, nil, nil)
	outcome = protocol.Outcome{Status: protocol.RunPassed, Tests: report.Tests}
	for _, result := range report.Results {
		if result.Status == protocol.TestPassed {
			passed = append(passed, result.Name)
		}
	}
	// A runner also fails when it is given a path that does not exist, which says nothing about the code.
	located := slices.ContainsFunc(report.Failures, func(f protocol.Failure) bool { return f.Path != "" && f.Line > 0 })
	counted := report.Tests != nil && report.Tests.Failed > 0
	if problem := problem(set, root, tried.Check, exitNotFound, report); problem != "" {
		return couldNotRun(problem), nil
	}
	if report.Failed && (tried.Whole || counted || located) || report.Complained && tried.Whole {
		outcome.Status, outcome.Failures, outcome.Excerpt = protocol.RunFailed, report.Failures, report.Excerpt
	}
	return outcome, passed
}
