package render

import (
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"proofmark/protocol"
)

// Terminal renders for a terminal, or for a pipe when Color is false.
type Terminal struct {
	Color bool
	// Full shows every file, failure and step instead of the first few.
	Full bool
	// Installed says that some client has the hooks, so that nobody is told to install them.
	Installed bool
}

func (t Terminal) paint(code, text string) string {
	if !t.Color || text == "" {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

// Dim renders secondary text.
func (t Terminal) Dim(text string) string { return t.paint("2", text) }

// Bold renders a heading.
func (t Terminal) Bold(text string) string { return t.paint("1", text) }

// Tint renders text in a badge's colour.
func (t Terminal) Tint(badge protocol.Badge, text string) string {
	switch badge {
	case protocol.Verified:
		return t.paint("32", text)
	case protocol.Failed:
		return t.paint("31", text)
	case protocol.NotApplicable:
		return t.Dim(text)
	default:
		return t.paint("33", text)
	}
}

func (t Terminal) mark(badge protocol.Badge) string { return t.Tint(badge, Symbol(badge)) }

func (t Terminal) most(n int) int {
	if t.Full {
		return 1 << 30
	}
	return n
}

// Pad fills text with spaces to a width in characters.
func Pad(text string, width int) string {
	return text + strings.Repeat(" ", max(0, width-utf8.RuneCountInString(text)))
}

// Receipt renders a whole receipt. Its last line states the badge.
func (t Terminal) Receipt(r protocol.Receipt) string {
	var sections []string
	for _, section := range []string{
		t.heading(r), t.files(r), t.checks(r) + t.cycles(r), t.lines(r), t.depth(r), t.remarks(r),
	} {
		if section != "" {
			sections = append(sections, section)
		}
	}
	return strings.Join(append(sections, t.Verdict(r)+"\n"), "\n")
}

// Verdict is a receipt's last line: the badge, its flags and its reason.
func (t Terminal) Verdict(r protocol.Receipt) string {
	r.Turn = 0
	return t.Bold(t.Tint(r.Badge, Line(r, protocol.DetailQuiet))) + " · " + Clean(forPeople(r.Reason))
}

func (t Terminal) heading(r protocol.Receipt) string {
	if r.Session == "" {
		return ""
	}
	facts := []string{r.Client, "session " + Clean(r.Session), r.StartedAt.Local().Format(time.DateTime)}
	switch {
	case r.Open:
		facts = append(facts, "still open")
	case r.Interrupted:
		facts = append(facts, "interrupted")
	default:
		facts = append(facts, Duration(r.DurationMs))
	}
	if r.Retries > 0 {
		facts = append(facts, "sent back "+Count(r.Retries, "time"))
	}
	return fmt.Sprintf("%s %s\n%s\n", t.Bold(fmt.Sprintf("Turn %d", r.Turn)), Clean(r.Prompt),
		t.Dim(strings.Join(facts, " · ")))
}

// files lists the unproven files first, and those that need no proof on one line.
func (t Terminal) files(r protocol.Receipt) string {
	var b strings.Builder
	shown, hidden := 0, 0
	var unchecked []string
	for _, badge := range []protocol.Badge{
		protocol.Failed, protocol.Unverified, protocol.Verified, protocol.NotApplicable,
	} {
		for _, file := range r.Files {
			switch {
			case file.Badge != badge:
			case badge == protocol.NotApplicable:
				unchecked = append(unchecked, file.Path)
			case shown >= t.most(8):
				hidden++
			default:
				shown++
				fmt.Fprintf(&b, "  %s %s", t.mark(badge), Clean(file.Path))
				if file.Deleted {
					b.WriteString(t.Dim(" (deleted)"))
				}
				if r.Session != "" && !file.Own {
					b.WriteString(t.Dim(" (not this turn's own)"))
				}
				b.WriteString("\n")
			}
		}
	}
	if hidden > 0 {
		fmt.Fprintf(&b, "    %s\n", t.Dim(fmt.Sprintf("and %d more", hidden)))
	}
	if len(unchecked) > 0 {
		fmt.Fprintf(&b, "  %s\n", t.Dim("– not checked: "+names(unchecked, t.most(4))))
	}
	if b.Len() == 0 {
		return ""
	}
	return t.Bold("Files") + "\n" + b.String()
}

func (t Terminal) checks(r protocol.Receipt) string {
	if len(r.Checks) == 0 {
		return ""
	}
	width := 0
	for _, check := range r.Checks {
		width = max(width, utf8.RuneCountInString(check.ID))
	}
	var b strings.Builder
	b.WriteString(t.Bold("Checks") + "\n")
	for _, check := range r.Checks {
		badge := CheckBadge(check)
		fmt.Fprintf(&b, "  %s %s  %s  %s\n", t.mark(badge), Pad(Clean(check.ID), width), CheckLine(check),
			t.Dim(Cut(Clean(check.Command), 60)))
		if badge == protocol.Failed {
			b.WriteString(t.failure(check.Outcome))
			fmt.Fprintf(&b, "      %s\n", t.Dim("full output: proofmark show "+check.Run))
		}
	}
	return b.String()
}

// failure shows the failures that were parsed, or else the output that matters.
func (t Terminal) failure(o protocol.Outcome) string {
	var lines []string
	for _, failure := range o.Failures {
		lines = append(lines, Failure(failure))
	}
	if most := t.most(6); len(lines) > most {
		lines = append(lines[:most], fmt.Sprintf("and %d more", len(lines)-most))
	}
	if excerpt := strings.Trim(CleanLines(o.Excerpt), "\n"); len(lines) == 0 && excerpt != "" {
		lines = strings.Split(excerpt, "\n")
		lines = lines[max(0, len(lines)-t.most(12)):]
	}
	if len(lines) == 0 {
		return ""
	}
	return "      " + strings.Join(lines, "\n      ") + "\n"
}

func (t Terminal) cycles(r protocol.Receipt) string {
	if len(r.Cycles) == 0 {
		return ""
	}
	var b strings.Builder
	b.WriteString(t.Bold("Cycles") + "\n")
	for _, cycle := range r.Cycles {
		fmt.Fprintf(&b, "  %s %s  %s\n", t.mark(CycleBadge(cycle)), cycle.Name, Clean(forPeople(cycle.Reason)))
		b.WriteString(t.steps(cycle.Steps[max(0, len(cycle.Steps)-t.most(6)):]))
	}
	return b.String()
}

func (t Terminal) steps(steps []protocol.Evidence) string {
	var b strings.Builder
	for _, step := range steps {
		badge := protocol.Failed
		if step.OK {
			badge = protocol.Verified
		}
		fmt.Fprintf(&b, "      %s %s %s\n", t.mark(badge), step.Tool,
			t.Dim(Cut(Clean(step.Summary), 100)+map[bool]string{true: " (stubbed)"}[step.Stubbed]))
		if step.Screenshot != "" && !strings.Contains(Cut(step.Summary, 100), step.Screenshot) {
			fmt.Fprintf(&b, "        %s\n", t.Dim(Clean(step.Screenshot)))
		}
	}
	return b.String()
}

func (t Terminal) remarks(r protocol.Receipt) string {
	var b strings.Builder
	for _, flag := range r.Flags {
		fmt.Fprintf(&b, "%s %s\n", t.Tint(protocol.Unverified, "⚑ "+Flag(flag.Kind)+":"), Clean(flag.Detail))
	}
	for _, note := range r.Notes {
		fmt.Fprintf(&b, "%s %s\n", t.Dim("note:"), Clean(note))
	}
	return b.String()
}

// Run renders a run's heading, to stand above its output.
func (t Terminal) Run(run protocol.Run) string {
	result := protocol.CheckResult{Kind: run.Kind, Fresh: true, ByAgent: run.ByAgent, Outcome: run.Outcome}
	text := fmt.Sprintf("%s %s  %s\n", t.mark(CheckBadge(result)), t.Bold(Clean(run.Check)), CheckLine(result))
	text += t.Dim(fmt.Sprintf("%s · in %s · %s · run %s", Clean(run.Command), Clean(run.Cwd),
		run.StartedAt.Local().Format(time.DateTime), run.ID)) + "\n"
	for _, remark := range []string{run.Problem, run.Doubt} {
		if remark != "" {
			text += Clean(remark) + "\n"
		}
	}
	return text + t.steps(run.Steps)
}
