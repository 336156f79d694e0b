package cycles

import (
	"fmt"

	"proofmark/protocol"
)

// phase is the part of a replay that a step belongs to.
type phase int

const (
	phaseLogin phase = iota
	phaseSetUp
	phaseSteps
	phaseTearDown
)

// planned is a step with its place in a replay.
type planned struct {
	protocol.Step
	phase phase
	// file holds the step, and place names it: "step 2", "set-up step 1".
	file, place string
}

// plan lists all that a replay does, in order. A login's own tear-down comes last.
func plan(s protocol.Scenario) (all []planned) {
	add := func(from protocol.Scenario, steps []protocol.Step, phase phase, label string) {
		for i, step := range steps {
			all = append(all, planned{step, phase, from.File, fmt.Sprintf("%sstep %d", label, i+1)})
		}
	}
	var login protocol.Scenario
	if s.LoginScenario != nil {
		login = *s.LoginScenario
	}
	add(login, login.SetUp, phaseLogin, "login set-up ")
	add(login, login.Steps, phaseLogin, "login ")
	add(s, s.SetUp, phaseSetUp, "set-up ")
	add(s, s.Steps, phaseSteps, "")
	add(s, s.TearDown, phaseTearDown, "tear-down ")
	add(login, login.TearDown, phaseTearDown, "login tear-down ")
	return all
}
