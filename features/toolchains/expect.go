package toolchains

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"proofmark/features/toolchains/discover"
	"proofmark/protocol"
)

// Expected is the record that a command must leave. It is zero for one that need leave none, such as `go version`.
type Expected struct {
	// Runner names the program.
	Runner string
	// ByName requires that name among the record's Runners. Otherwise any runner of the toolchain will do.
	ByName bool
	// Fix says how to let the observer see the program. It may be empty.
	Fix string
}

// ExpectNothing is the Expect of a wrapper, whose record is that of the runners which it starts.
func ExpectNothing(*Execution, []string) Expected { return Expected{} }

// RequireRecords holds the rule that a known runner which should have left a record, and left none, proves
// nothing. records has one for each toolchain of the set. It sets Missing in those that lack a runner.
func (s Set) RequireRecords(x *Execution, ended protocol.Outcome, records []Record) {
	// A runner that finds no test may start nothing that could leave a record. Its pass proves nothing anyway.
	foundNoTest := x.Check.Kind == protocol.KindTest && ended.Tests != nil && *ended.Tests == protocol.TestCounts{}
	if ended.Status != protocol.RunPassed || foundNoTest {
		return
	}
	for _, words := range x.Commands() {
		if discover.HasAny(words, "--version", "--help") {
			continue
		}
		for i := range s {
			record := &records[i]
			if record.Missing != "" || record.Unobservable {
				continue
			}
			if expected := s[i].expect(x, words); !expected.metBy(record.Runners) {
				record.Missing = expected.Runner + " left no record: " + cmp.Or(expected.Fix,
					"start it by its name, with the inherited PATH and variables, or give the check `paths`")
			}
		}
	}
}

func (e Expected) metBy(runners []string) bool {
	return e.Runner == "" || slices.Contains(runners, e.Runner) || !e.ByName && len(runners) > 0
}

func (t Toolchain) expect(x *Execution, words []string) Expected {
	if t.Expect != nil {
		return t.Expect(x, words)
	}
	if runner, _ := (Set{t}).Runner(words[0]); runner.Observed && (!runner.Interpreter || x.IsTestScript(words)) {
		return Expected{Runner: words[0]}
	}
	return Expected{}
}

// IsTestScript reports whether an interpreter's command is all that a test check does, and is given a source
// file of the workspace. One of several commands may be a step that a recipe rightly leaves out.
func (x *Execution) IsTestScript(words []string) bool {
	own := discover.Commands(x.Launchers, cmp.Or(x.Check.Script, x.Check.Command))
	if x.Check.Kind != protocol.KindTest || len(own) != 1 || !slices.Equal(own[0], words) {
		return false
	}
	return slices.ContainsFunc(words[1:], func(word string) bool {
		return !strings.HasPrefix(word, "-") && x.Languages.IsSource(word) && x.InSnapshot(path.Join(x.Check.Cwd, word))
	})
}
