package wrapper

import (
	"context"
	"slices"
	"strings"

	"proofmark/features/toolchains"
	"proofmark/features/toolchains/discover"
	"proofmark/features/toolchains/output"
	"proofmark/protocol"
)

// LinkPython is Link for tox and nox, which run a folder's Python tests in an environment that
// they make, often by downloading it. Such a check is preferred to the one that starts the tests
// directly only if the wrapper's folder of environments exists and the project has no other.
//
// ownFiles are as for Link.
func LinkPython(ecosystem, environments string, ownFiles ...string) func(*discover.Tree, []protocol.Check) {
	return func(t *discover.Tree, checks []protocol.Check) {
		eachTask(checks, ecosystem, func(task *protocol.Check, others []*protocol.Check) {
			task.Scope.Languages = []string{"python"}
			i := slices.IndexFunc(others, func(c *protocol.Check) bool {
				return c.Ecosystem == "python" && c.Kind == task.Kind
			})
			if i < 0 {
				return
			}
			direct := others[i]
			task.Scope, task.DependsOn, task.Wraps = direct.Scope, direct.DependsOn, direct.ID
			systemPython := strings.HasPrefix(direct.Command, "python")
			if systemPython && direct.SameAs == "" && t.OnDisk(task.Cwd, environments) {
				// PartOf keeps it from being tried afterwards, with a Python that lacks the project's packages.
				direct.SameAs, direct.PartOf = task.ID, task.ID
				return
			}
			task.SameAs = direct.ID
			leaveFiles(direct, t.Present(task.Cwd, ownFiles...))
		})
	}
}

// PickedBy returns the toolchains.Runner.Task of a program that is told what to run by one of
// these flags, as in `tox -e lint`. All lines that may run tests have the same task, "", so that
// `tox` and `tox -e py312` are attempts at `tox -e py`, and `tox -e lint` is not.
func PickedBy(flags ...string) func(args []string) (task string, rest []string) {
	return func(args []string) (string, []string) {
		for i, arg := range args {
			flag, value, joined := strings.Cut(arg, "=")
			end := i + 1
			switch {
			case arg == "--":
				return "", args
			case !slices.Contains(flags, flag):
				if value, joined = strings.CutPrefix(arg, flags[0]); !joined {
					continue
				}
			case !joined && end < len(args):
				value, end = args[end], end+1
			}
			rest := slices.Concat([]string{flags[0], value}, args[:i], args[end:])
			if strings.HasPrefix(value, "py") || discover.ContainsAny(value, "test", "unit", "3") {
				return "", rest
			}
			return value, rest
		}
		return "", args
	}
}

// SkippedEnvironment explains a pass of tox or nox in which no test ran. Both exit 0 after they
// pass over an environment, as when its Python is missing.
type SkippedEnvironment struct {
	Program string
	// Line matches the line of output that reports it.
	Line *output.LinePattern
	// Why says what happened and what to do.
	Why string
}

// Doubt is the toolchain's Doubt.
func (s SkippedEnvironment) Doubt(p toolchains.Pass) string {
	if p.Outcome.Tests != nil || !p.Runs(s.Program) {
		return ""
	}
	for line := range strings.Lines(output.Plain(p.Outcome.Excerpt)) {
		if s.Line.Match(strings.TrimSpace(line)) != nil {
			return s.Why
		}
	}
	return ""
}

// Observe gives the skip as the reason why the tests left no record.
func (s SkippedEnvironment) Observe(_ context.Context, x *toolchains.Execution) (toolchains.Reader, error) {
	return func(_ context.Context, ended toolchains.Ended) toolchains.Record {
		record := toolchains.Record{Passive: true}
		if ended.Status == protocol.RunPassed {
			record.Missing = s.Doubt(toolchains.Pass{Check: x.Check, Outcome: ended.Outcome, Launchers: x.Launchers})
		}
		return record
	}, nil
}
