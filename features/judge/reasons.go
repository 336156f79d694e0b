package judge

import (
	"reflect"
	"slices"
	"time"

	"proofmark/protocol"
)

// quote wraps text from elsewhere, such as a tool or the agent. Empty text gives the zero Reason.
func quote(text string) protocol.Reason {
	if text == "" {
		return protocol.Reason{}
	}
	return protocol.Reason{Code: protocol.ReasonQuoted, Detail: text}
}

// because makes a reason out of others.
func because(code protocol.ReasonCode, parts ...protocol.Reason) protocol.Reason {
	return protocol.Reason{Code: code, Parts: parts}
}

// about makes a reason that concerns a check.
func about(check string, code protocol.ReasonCode, parts ...protocol.Reason) protocol.Reason {
	return protocol.Reason{Code: code, Check: check, Parts: parts}
}

// firstOf returns the first reason that is given.
func firstOf(reasons ...protocol.Reason) protocol.Reason {
	if i := slices.IndexFunc(reasons, protocol.Reason.Given); i >= 0 {
		return reasons[i]
	}
	return protocol.Reason{}
}

func same(a, b protocol.Reason) bool { return a.Code == b.Code && reflect.DeepEqual(a, b) }

// mentions reports whether a reason is one of some others, or a part of one.
func mentions(reasons []protocol.Reason, wanted protocol.Reason) bool {
	return slices.ContainsFunc(reasons, func(r protocol.Reason) bool {
		return same(r, wanted) || mentions(r.Parts, wanted)
	})
}

// failureOf says how a run failed.
func failureOf(run protocol.Run) protocol.Reason {
	if run.Status == protocol.RunTimedOut {
		return protocol.Reason{
			Code: protocol.ReasonTimedOut, Check: run.Check, Duration: time.Duration(run.DurationMs) * time.Millisecond,
		}
	}
	if run.Kind == protocol.KindScenario && len(run.Failures) > 0 {
		return protocol.Reason{Code: protocol.ReasonFailedAtStep, Check: run.Check, Detail: run.Failures[0].Test}
	}
	reason := protocol.Reason{
		Code: protocol.ReasonFailed, Check: run.Check, ExitCode: run.ExitCode, Names: failedTests(run),
	}
	if run.Attempt != nil {
		reason.Code = protocol.ReasonAttemptFailed
	}
	if run.Tests != nil {
		reason.Count = run.Tests.Failed
	}
	return reason
}

func failedTests(run protocol.Run) []string {
	var tests []string
	for _, failure := range run.Failures {
		if failure.Test != "" && !slices.Contains(tests, failure.Test) {
			tests = append(tests, failure.Test)
		}
	}
	return tests
}
