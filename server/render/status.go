package render

import (
	"fmt"
	"strings"
	"time"

	"proofmark/protocol"
)

// Status renders the workspace at a glance.
func (t Terminal) Status(s protocol.Status, now time.Time) string {
	trust := "trusted"
	if !s.Trusted {
		trust = "not trusted"
	}
	var b strings.Builder
	fmt.Fprintf(&b, "%s %s\n\n", t.Bold(Clean(s.Root)), t.Dim("· "+string(s.Mode)+" · "+trust))
	fmt.Fprintf(&b, "%s %s\n  %s\n", t.Bold("Working tree"),
		t.Dim("· "+Count(len(s.WorkingTree.Changed), "changed file")), t.Verdict(s.WorkingTree))
	if len(s.Running) > 0 {
		fmt.Fprintf(&b, "  running: %s\n", names(s.Running, 5))
	}
	fmt.Fprintf(&b, "\n%s\n", t.Bold("Turns"))
	if len(s.Turns) == 0 && t.Installed {
		b.WriteString("  None yet. Start a new agent session, and its turns will show here.\n")
	} else if len(s.Turns) == 0 {
		b.WriteString("  None yet. `proofmark install` connects your agent.\n")
	}
	for _, turn := range s.Turns {
		b.WriteString(t.turnRow(turn, turn.StartedAt, now))
	}
	return b.String()
}

// Sessions renders past sessions, each by its latest turn.
func (t Terminal) Sessions(sessions []protocol.Session, now time.Time) string {
	if len(sessions) == 0 {
		return "No session is on record here. `proofmark install` connects your agent.\n"
	}
	var b strings.Builder
	for _, session := range sessions {
		b.WriteString(t.turnRow(session.Last, session.UpdatedAt, now))
	}
	return b.String()
}

// TurnRef is how `proofmark show` names a turn: the start of its session's id, and its number.
func TurnRef(r protocol.Receipt) string {
	// Codex's ids begin with the time, so eight characters would often clash.
	id := []rune(Clean(r.Session))
	return fmt.Sprintf("%s:%d", string(id[:min(len(id), 13)]), r.Turn)
}

func (t Terminal) turnRow(r protocol.Receipt, at, now time.Time) string {
	when := ago(now.Sub(at))
	if r.Open {
		when = "open"
	} else if r.Settling {
		when = "checking…"
	}
	row := fmt.Sprintf("  %s %s  %s", t.Tint(r.Badge, Pad(Badge(r.Badge), 12)), TurnRef(r),
		t.Dim(Pad(r.Client, 6)+" "+Pad(when, 10)))
	row = strings.TrimRight(row+" "+Cut(Clean(r.Prompt), 60), " ") + "\n"
	if r.Badge == protocol.Failed || r.Badge == protocol.Unverified {
		row += "    " + t.Dim(Clean(forPeople(r.Reason))) + "\n"
	}
	for _, flag := range r.Flags {
		row += "    " + t.Tint(protocol.Unverified, "⚑ "+Flag(flag.Kind)+":") + " " + Clean(flag.Detail) + "\n"
	}
	return row
}

func ago(d time.Duration) string {
	switch {
	case d < time.Minute:
		return "just now"
	case d < time.Hour:
		return fmt.Sprintf("%d min ago", int(d.Minutes()))
	case d < 48*time.Hour:
		return fmt.Sprintf("%d h ago", int(d.Hours()))
	}
	return fmt.Sprintf("%d days ago", int(d.Hours()/24))
}

// Choices renders the checks, each with why it was chosen or skipped.
func (t Terminal) Choices(choices []protocol.Choice) string {
	if len(choices) == 0 {
		return "No check was found here. Add one: proofmark checks add test --kind test -- YOUR COMMAND\n"
	}
	width := 0
	for _, choice := range choices {
		width = max(width, len(choice.ID))
	}
	var b strings.Builder
	for _, choice := range choices {
		id, why := Pad(Clean(choice.ID), width), "skipped: "
		if choice.Chosen {
			id, why = t.Bold(id), "chosen: "
		}
		fmt.Fprintf(&b, "%s  %s  %s\n", id, Pad(string(choice.Kind), 9), Clean(choice.Command))
		fmt.Fprintf(&b, "%s  %s\n", Pad("", width), t.Dim(why+Clean(choice.Why)))
	}
	return b.String()
}
