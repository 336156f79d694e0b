package cycles

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"proofmark/drivers"
	"proofmark/features/apps"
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
	// Earlier are the calls before those, among which the login may be.
	Earlier []protocol.Evidence
	// Login names a scenario that logs in. SetUp and TearDown count the first and the last of the successful calls.
	Login           string
	SetUp, TearDown int
	// VerdictText is the text of a pass verdict on the same files, if there is one.
	VerdictText string
	// Due returns the changed files that a cycle matches.
	Due func(cycle string) []string
	// Reached lists the changed files that the calls loaded.
	Reached []string
}

// Compose builds a scenario from calls, and returns those that it kept. An error in them is marked
// as known only if the agent has mentioned it, since a replay passes a cycle with no verdict.
func Compose(d Draft, platforms []drivers.Platform) (protocol.Scenario, []protocol.Evidence, error) {
	s := protocol.Scenario{
		Name: d.Name, Login: d.Login, Description: d.Description, Paths: d.Paths, KnownErrors: d.KnownErrors,
	}
	if err := CheckName(d.Name); err != nil {
		return s, nil, err
	}
	kept, err := d.arrange(&s, platforms)
	if err != nil {
		return s, nil, err
	}
	var unnamed, used []string
	for _, call := range d.Calls {
		for _, seen := range call.Errors {
			switch {
			case isKnown(s.KnownErrors, seen):
			case judge.MentionsError(d.VerdictText, seen):
				s.KnownErrors = append(s.KnownErrors, Quote(seen))
			case call.OK:
				unnamed = union(unnamed, Quote(seen))
			}
		}
		if call.OK {
			used = union(used, call.Cycle)
		}
	}
	if len(s.Paths) == 0 {
		for _, cycle := range used {
			for _, file := range slices.Concat(d.Due(cycle), d.Reached) {
				s.Paths = union(s.Paths, escape(file))
			}
		}
	}
	switch positional := PicksByPosition(s, platforms); {
	case len(unnamed) > 0:
		err = fmt.Errorf(
			"the calls saw errors that would fail a replay: %s. Fix them, or list the harmless ones in knownErrors",
			strings.Join(unnamed[:min(len(unnamed), 10)], "; "))
	case len(s.Paths) == 0:
		err = fmt.Errorf("no changed file belongs to the %s cycle; give paths, the files that the scenario vouches for",
			strings.Join(used, " or "))
	case positional != "":
		err = fmt.Errorf("%s, since no text tells it from the others, and a replay could hit other data. "+
			"Give your record a text with {{unique}} in it, or use an id; make the calls again, "+
			"and save them with `last`", positional)
	default:
		// Make sure that the saved form can be read back.
		s, err = Parse(d.Name, Format(s), platforms)
	}
	return s, kept, err
}

// arrange fills in a scenario's steps, and returns their calls.
func (d Draft) arrange(s *protocol.Scenario, platforms []drivers.Platform) (kept []protocol.Evidence, err error) {
	calls := slices.DeleteFunc(slices.Clone(d.Calls), func(call protocol.Evidence) bool { return !call.OK })
	if i := slices.IndexFunc(calls, func(call protocol.Evidence) bool { return call.Args == nil }); i >= 0 {
		return nil,
			fmt.Errorf("the arguments of a %s call were over %d KiB, too large to save; give `last` to leave it out",
				calls[i].Tool, maxKeptArgs>>10)
	}
	first, end := d.SetUp, len(calls)-d.TearDown
	switch {
	case len(calls) == 0:
		return nil, errors.New("there is no successful call on the current files to save; exercise the change first")
	case first >= end:
		return nil, fmt.Errorf("setUp and tearDown leave no step of the %d successful calls; give smaller numbers",
			len(calls))
	case !slices.ContainsFunc(calls[first:end], func(call protocol.Evidence) bool { return call.Expectation }):
		return nil, errors.New("no call expected anything, so a replay could not fail; make one that does, then save")
	}
	if d.Login == "" {
		before := prerequisites(d.Earlier, calls)
		calls, first, end = slices.Concat(before, calls), first+len(before), end+len(before)
	}
	for i, idle := range exploration(calls, platforms) {
		section := &s.Steps
		if i < first {
			section = &s.SetUp
		} else if i >= end {
			section = &s.TearDown
		}
		if !idle {
			*section, kept =
				append(*section, protocol.Step{Tool: calls[i].Tool, Args: calls[i].Args}), append(kept, calls[i])
		}
	}
	if len(kept) > maxSteps {
		return nil, fmt.Errorf("%d calls are over the limit of %d steps; give `last` to save fewer", len(kept),
			maxSteps)
	}
	return kept, nil
}

// SafeToTry reports whether replaying a scenario made of these calls leaves the developer's data alone:
// each call changed nothing, or went to an app that has a replay-only environment.
func SafeToTry(s protocol.Scenario, calls []protocol.Evidence, settings protocol.Settings) bool {
	isolated := apps.Isolated(settings.Apps)
	return (s.Login == "" || isolated) &&
		!slices.ContainsFunc(calls, func(call protocol.Evidence) bool {
			return !call.ChangedNoData && (!isolated || call.App == "")
		})
}

func isKnown(known []string, seen protocol.ObservedError) bool {
	return slices.ContainsFunc(known, func(part string) bool {
		return strings.Contains(strings.ToLower(seen.Text), strings.ToLower(part))
	})
}

// Latest picks the calls to save: the last so many that succeeded, or with no
// number, those since the last save. If there is none since, it is all of them.
func Latest(calls []protocol.Evidence, saved time.Time, last int) []protocol.Evidence {
	if last == 0 {
		return calls[max(0, slices.IndexFunc(calls, func(call protocol.Evidence) bool {
			return call.At.After(saved)
		})):]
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

// MissingForPass says what a scenario made of these calls needs before its replay can pass a cycle.
func MissingForPass(
	s protocol.Scenario, calls []protocol.Evidence, enabled []protocol.Cycle, settings protocol.Settings,
) []string {
	var notes []string
	if !settings.Trusted {
		notes = append(notes, "it is not replayed until a person runs `proofmark trust`")
	}
	for _, name := range s.Params {
		if _, set := config.Param(settings.Params, name); !set {
			notes = append(notes, "a replay needs the parameter "+name+": "+howToSet(name))
		}
	}
	wroteToApp := func(call protocol.Evidence) bool { return !call.ChangedNoData && call.App != "" }
	if !SafeToTry(s, calls, settings) && slices.ContainsFunc(calls, wroteToApp) {
		notes = append(notes,
			"its steps write to the app's usual data. Put {{unique}} in what they create and give tearDown, "+
				"or give every app a `replay` environment in the setting apps")
	}
	for _, cycle := range enabled {
		own := slices.DeleteFunc(slices.Clone(calls), func(call protocol.Evidence) bool {
			return call.Cycle != cycle.Name
		})
		if lacks := judge.UnmetNeeds(cycle, own); len(lacks) > 0 && slices.Contains(s.Cycles, cycle.Name) {
			notes = append(notes, "to pass the "+cycle.Name+" cycle by itself, it also needs "+
				strings.Join(lacks, ", "))
		}
	}
	return notes
}
