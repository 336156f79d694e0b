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

// Environments is a wrapper that runs another ecosystem's tests in an environment which it makes,
// often by downloading it.
type Environments struct {
	// Ecosystem is the wrapper's, and Folder is where it keeps its environments.
	Ecosystem, Folder string
	// OwnFiles are as for the function Link.
	OwnFiles []string
	// Tested is the ecosystem whose tests it runs, and Language is their language.
	Tested, Language string
	// Interpreter starts a command of that ecosystem when the project has no environment of its own.
	Interpreter string
}

// Link is the wrapper's discover.Ecosystem.Link. Its check is preferred to the one that starts the
// tests directly only if its folder of environments exists and the project has no other.
func (e Environments) Link(t *discover.Tree, checks []protocol.Check) {
	eachTask(checks, e.Ecosystem, func(task *protocol.Check, others []*protocol.Check) {
		task.Scope.Languages = []string{e.Language}
		i := slices.IndexFunc(others, func(c *protocol.Check) bool {
			return c.Ecosystem == e.Tested && c.Kind == task.Kind
		})
		if i < 0 {
			return
		}
		direct := others[i]
		task.Scope, task.DependsOn, task.Wraps = direct.Scope, direct.DependsOn, direct.ID
		onlySystem := strings.HasPrefix(direct.Command, e.Interpreter)
		if onlySystem && direct.SameAs == "" && t.OnDisk(task.Cwd, e.Folder) {
			// PartOf keeps it from being tried afterwards, with an interpreter that lacks the project's packages.
			direct.SameAs, direct.PartOf = task.ID, task.ID
			return
		}
		task.SameAs = direct.ID
		leaveFiles(direct, t.Present(task.Cwd, e.OwnFiles...))
	})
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

// MissingInterpreter explains a wrapper's failure in which only environments with no interpreter failed.
type MissingInterpreter struct {
	// Line matches a line that reports one, and its groups are the interpreter's name.
	Line *output.LinePattern
	// Failed matches the line that says that an environment failed, for that reason or another.
	Failed *output.LinePattern
	// Fix says how to choose other environments.
	Fix string
}

// Absence is how the wrapper says that an interpreter is missing.
func (m MissingInterpreter) Absence() output.Absence {
	return output.Absence{Kind: output.MissingSetup, Pattern: m.Line}
}

// Format withdraws that absence if anything else failed, which it would hide.
func (m MissingInterpreter) Format() output.Format {
	return output.Format{Rank: output.RelaysRunners, New: func() output.Reader {
		var names []string
		unexplained := 0
		read := func(_ *output.Stream, line string) bool {
			if found := m.Line.Match(line); found != nil && len(names) < output.MaxFailures {
				names = append(names, output.Clip(strings.Join(found[1:], ""), output.MaxText))
				if !strings.Contains(line, "skipped") {
					unexplained--
				}
			}
			if m.Failed.Match(line) != nil {
				unexplained++
			}
			return false
		}
		return output.Reader{Line: read, Finish: func(s *output.Stream) {
			if unexplained > 0 || len(s.Failures) > 0 {
				s.Found.Missing = slices.DeleteFunc(s.Found.Missing, func(missing output.Missing) bool {
					return slices.Contains(names, missing.Name) && missing.Kind == output.MissingSetup
				})
			}
		}}
	}}
}

// Problem is the toolchain's Problem.
func (m MissingInterpreter) Problem(_ toolchains.Place, _ protocol.Check, missing output.Missing) string {
	if missing.Kind != output.MissingSetup {
		return ""
	}
	return "the interpreter " + missing.Name + " was not found: install it, or " + m.Fix
}

// SkippedEnvironment explains a wrapper's pass in which no test ran. It exits 0 after it
// passes over an environment, as when that one's interpreter is missing.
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
