package judge

import (
	"slices"
	"testing"

	"proofmark/protocol"
)

func TestAFallbackThatCouldNotRunIsTriedAgainOnRequest(t *testing.T) {
	for reached, want := range map[string][]string{"b.go": {"go:build"}, "a.go": nil} {
		w := newWorld()
		w.settings().Mode = protocol.ModeEnforce
		w.edit("a.go")
		w.observe("go:test", loaded(reached))
		w.run("go:build", protocol.RunCouldNotRun)
		w.run("go:vet", protocol.RunCouldNotRun)
		f := w.gather()
		_, gaps := worded().Assess(f)
		if got := ToRun(gaps, nil).Checks; !slices.Equal(got, want) {
			t.Errorf("the tests load %s: verify runs %v, want %v", reached, got, want)
		}
		if step := Next(f.Turn, gaps); step.Action != Allow {
			t.Errorf("the tests load %s: the gate's step is %+v", reached, step)
		}
	}
}

func TestWhyAdded(t *testing.T) {
	running := []protocol.Check{{ID: "e2e", Required: true, After: []string{"build"}}, {ID: "build"}, {ID: "lint"}}
	for i, want := range []protocol.ReasonCode{
		protocol.ReasonAddedRequired, protocol.ReasonAddedBuild, protocol.ReasonAddedMayProve,
	} {
		if got := WhyAdded(running[i], running).Code; got != want {
			t.Errorf("%s: got %s, want %s", running[i].ID, got, want)
		}
	}
}
