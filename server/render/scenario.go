package render

import (
	"fmt"
	"strings"

	"proofmark/protocol"
)

// Scenarios renders the saved scenarios, each on two lines.
func (t Terminal) Scenarios(all []protocol.Scenario) string {
	if len(all) == 0 {
		return "No scenario is saved. An agent saves one with the `scenario` tool, after it has exercised a change.\n"
	}
	width := 0
	for _, s := range all {
		width = max(width, len(s.Name))
	}
	var b strings.Builder
	for _, s := range all {
		about := []string{strings.Join(s.Cycles, ", "), Count(len(s.Steps), "step")}
		if s.Description != "" {
			about = append(about, Cut(Clean(s.Description), 100))
		}
		fmt.Fprintf(&b, "%s  %s\n", t.Bold(Pad(s.Name, width)), strings.Join(about, " · "))
		fmt.Fprintf(&b, "%s  %s\n", Pad("", width), t.Dim("for "+names(s.Paths, 4)))
	}
	return b.String()
}

// Scenario renders one scenario with its steps.
func (t Terminal) Scenario(s protocol.Scenario) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s %s\n", t.Bold(s.Name), t.Dim("· "+s.File))
	if s.Description != "" {
		b.WriteString(Clean(s.Description) + "\n")
	}
	for _, row := range []struct {
		title string
		items []string
	}{{"Vouches for", s.Paths}, {"Parameters", s.Params}, {"Known errors", s.KnownErrors}} {
		if len(row.items) > 0 {
			fmt.Fprintf(&b, "%s: %s\n", row.title, names(row.items, t.most(10)))
		}
	}
	if s.Login != "" {
		fmt.Fprintf(&b, "Login: %s\n", Clean(s.Login))
	}
	for _, section := range []struct {
		title string
		steps []protocol.Step
	}{{"Set-up", s.SetUp}, {"Steps", s.Steps}, {"Tear-down", s.TearDown}} {
		if len(section.steps) > 0 && len(s.SetUp)+len(s.TearDown) > 0 {
			b.WriteString(section.title + ":\n")
		}
		for i, step := range section.steps {
			args := strings.TrimPrefix(" "+Cut(Clean(string(step.Args)), t.most(120)), " {}")
			fmt.Fprintf(&b, "%3d. %s%s\n", i+1, Clean(step.Tool), t.Dim(args))
		}
	}
	return b.String()
}

// Replayed is a run that has just been made, as a receipt would hold it.
func Replayed(run protocol.Run) protocol.CheckResult {
	return protocol.CheckResult{
		ID: run.Check, Kind: run.Kind, Command: run.Command, Cwd: run.Cwd, Run: run.ID, Fresh: true,
		Outcome: run.Outcome,
	}
}

// Replays renders runs of scenarios, with the steps of those that did not pass.
func (t Terminal) Replays(runs []protocol.Run) string {
	var b strings.Builder
	for _, run := range runs {
		result := Replayed(run)
		fmt.Fprintf(&b, "%s %s  %s\n", t.mark(CheckBadge(result)), t.Bold(Clean(run.Check)), CheckLine(result))
		if CheckBadge(result) == protocol.Verified {
			continue
		}
		b.WriteString(t.steps(run.Steps[max(0, len(run.Steps)-t.most(6)):]))
		if why := run.Problem + run.Doubt; why != "" {
			b.WriteString("      " + Clean(why) + "\n")
		}
		if CheckBadge(result) == protocol.Failed {
			fmt.Fprintf(&b, "%s      %s\n", t.failure(run.Outcome), t.Dim("full output: proofmark show "+run.ID))
		}
	}
	return b.String()
}
