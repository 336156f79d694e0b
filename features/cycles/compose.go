package cycles

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"proofmark/drivers"
	"proofmark/features/config"
	"proofmark/features/judge"
	"proofmark/protocol"
)

// Draft is what a scenario is made from.
type Draft struct {
	Name, Description string
	// Paths and KnownErrors are as the agent gave them, and may be empty.
	Paths, KnownErrors []string
	// Calls are those to save, in order; the ones that failed are left out.
	Calls []protocol.Evidence
	// Said is the text of a pass verdict on the same files, if there is one.
	Said string
	// Due returns the changed files that a cycle matches.
	Due func(cycle string) []string
}

// Compose makes a scenario of calls. An error that they saw is marked as known
// only if the agent has named it: a replay passes a cycle with no verdict.
func Compose(d Draft, platforms []drivers.Platform) (protocol.Scenario, error) {
	s := protocol.Scenario{Name: d.Name, Description: d.Description, Paths: d.Paths, KnownErrors: d.KnownErrors}
	if err := CheckName(d.Name); err != nil {
		return s, err
	}
	var unnamed, used []string
	for _, call := range d.Calls {
		for _, seen := range call.Errors {
			switch {
			case isKnown(s.KnownErrors, seen):
			case judge.Names(d.Said, seen):
				s.KnownErrors = append(s.KnownErrors, Quote(seen))
			case call.OK:
				unnamed = union(unnamed, Quote(seen))
			}
		}
		if call.OK && call.Args == nil {
			return s, fmt.Errorf("the arguments of a %s call were over %d KiB, too large to save; give `last` to leave it out", call.Tool, maxKeptArgs>>10)
		} else if call.OK {
			s.Steps, used = append(s.Steps, protocol.Step{Tool: call.Tool, Args: call.Args}), union(used, call.Cycle)
		}
	}
	if len(s.Paths) == 0 {
		for _, cycle := range used {
			for _, file := range d.Due(cycle) {
				s.Paths = union(s.Paths, escape(file))
			}
		}
	}
	switch {
	case len(s.Steps) == 0:
		return s, errors.New("there is no successful call on the current files to save; exercise the change first")
	case len(s.Steps) > maxSteps:
		return s, fmt.Errorf("%d calls are over the limit of %d steps; give `last` to save fewer", len(s.Steps), maxSteps)
	case !slices.ContainsFunc(d.Calls, func(call protocol.Evidence) bool { return call.OK && call.Expectation }):
		return s, errors.New("no call expected anything, so a replay could not fail; make one that does, then save")
	case len(unnamed) > 0:
		return s, fmt.Errorf("the calls saw errors that would fail a replay: %s. Fix them, or list the harmless ones in knownErrors",
			strings.Join(unnamed[:min(len(unnamed), 10)], "; "))
	case len(s.Paths) == 0:
		return s, fmt.Errorf("no changed file belongs to the %s cycle; give paths, the files that the scenario vouches for", strings.Join(used, " or "))
	}
	// What is saved has to read back.
	return Parse(d.Name, Format(s), platforms)
}

func isKnown(known []string, seen protocol.Sighting) bool {
	return slices.ContainsFunc(known, func(part string) bool { return strings.Contains(strings.ToLower(seen.Text), strings.ToLower(part)) })
}

// Latest picks the calls to save: the last so many that succeeded, or with no
// number, those since the last save. If there is none since, it is all of them.
func Latest(calls []protocol.Evidence, saved time.Time, last int) []protocol.Evidence {
	if last == 0 {
		return calls[max(0, slices.IndexFunc(calls, func(call protocol.Evidence) bool { return call.At.After(saved) })):]
	}
	for i, call := range slices.Backward(calls) {
		if call.OK {
			if last--; last == 0 {
				return calls[i:]
			}
		}
	}
	return calls
}

// Shortfalls says what a scenario made of these calls needs before its replay can pass a cycle.
func Shortfalls(s protocol.Scenario, calls []protocol.Evidence, enabled []protocol.Cycle, settings protocol.Settings) []string {
	var notes []string
	if !settings.Trusted {
		notes = append(notes, "it is not replayed until a person runs `proofmark trust`")
	}
	for _, name := range s.Params {
		if _, set := config.Param(settings.Params, name); !set {
			notes = append(notes, "a replay needs the parameter "+name+": "+howToSet(name))
		}
	}
	for _, cycle := range enabled {
		own := slices.DeleteFunc(slices.Clone(calls), func(call protocol.Evidence) bool { return call.Cycle != cycle.Name })
		if lacks := judge.Lacks(cycle, own); len(lacks) > 0 && slices.Contains(s.Cycles, cycle.Name) {
			notes = append(notes, "to pass the "+cycle.Name+" cycle by itself, it also needs "+strings.Join(lacks, ", "))
		}
	}
	return notes
}
