package wrapper

import (
	"slices"
	"strings"

	"proofmark/features/toolchains/discover"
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
			i := slices.IndexFunc(others, func(c *protocol.Check) bool { return c.Ecosystem == "python" && c.Kind == task.Kind })
			if i < 0 {
				return
			}
			direct := others[i]
			task.Scope, task.DependsOn, task.Wraps = direct.Scope, direct.DependsOn, direct.ID
			if systemPython := strings.HasPrefix(direct.Command, "python"); systemPython && direct.SameAs == "" && t.OnDisk(task.Cwd, environments) {
				direct.SameAs = task.ID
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
