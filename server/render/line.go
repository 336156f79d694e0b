package render

import (
	"cmp"
	"fmt"
	"strings"

	"proofmark/protocol"
)

// Evidence says in a few words what stands behind a badge: "41 tests", "build only".
func Evidence(r protocol.Receipt) string {
	var passed, failed, failedScenarios int
	for _, check := range r.Checks {
		switch {
		case !check.Fresh || check.Tests == nil || check.Repeats != "":
		case check.Kind == protocol.KindScenario:
			// Its counts are expectations, and a pass shows as its cycle.
			failedScenarios += min(check.Tests.Failed, 1)
		default:
			passed, failed = passed+check.Tests.Passed, failed+check.Tests.Failed
		}
	}
	var parts []string
	switch {
	case r.Badge == protocol.Failed:
		if failed > 0 {
			parts = append(parts, Count(failed, "failed test"))
		}
		if failedScenarios > 0 {
			parts = append(parts, Count(failedScenarios, "failed scenario"))
		}
	case r.Badge != protocol.Verified:
		return ""
	case r.BuildOnly:
		parts = append(parts, "build only")
	case passed > 0:
		parts = append(parts, Count(passed, "test"))
	}
	if r.ByFolder {
		parts = append(parts, "by folder")
	}
	for _, cycle := range r.Cycles {
		if cycle.Status == protocol.CyclePassed && r.Badge == protocol.Verified {
			parts = append(parts, cycle.Name)
		}
	}
	if ran := cmp.Or(Pinned(r.Functions), LinesRan(r.Lines)); ran != "" && r.Badge == protocol.Verified {
		parts = append(parts, ran)
	}
	return strings.Join(parts, " · ")
}

// Line is a receipt on one line: "✓ Verified · turn 3 · 41 tests", with its flags.
func Line(r protocol.Receipt, detail protocol.Detail) string {
	parts := []string{Badge(r.Badge)}
	if r.Turn > 0 {
		parts = append(parts, fmt.Sprintf("turn %d", r.Turn))
	}
	if evidence := Evidence(r); evidence != "" {
		parts = append(parts, evidence)
	}
	if r.Settling {
		parts = append(parts, "checking…")
	}
	if detail == protocol.DetailCompact || detail == protocol.DetailDetailed {
		parts = append(parts, Count(len(r.Changed), "file"))
		if r.DurationMs > 0 {
			parts = append(parts, Duration(r.DurationMs))
		}
		if r.Usage.CostUSD > 0 {
			parts = append(parts, fmt.Sprintf("$%.2f", r.Usage.CostUSD))
		}
	}
	if detail == protocol.DetailDetailed && r.Usage.InputTokens+r.Usage.OutputTokens > 0 {
		parts = append(parts, fmt.Sprintf("%d tokens in, %d out", r.Usage.InputTokens, r.Usage.OutputTokens))
	}
	for _, flag := range r.Flags {
		if !flag.Kind.Quiet() {
			parts = append(parts, "⚑ "+Flag(flag.Kind))
		}
	}
	return strings.Join(parts, " · ")
}

// CheckLine is a check's result on one line, without a mark.
func CheckLine(c protocol.CheckResult) string {
	line := Outcome(c.Outcome)
	if c.Status != protocol.RunCouldNotRun {
		line += " · " + Duration(c.DurationMs)
	}
	if c.ByAgent {
		line += " · run by the agent"
	}
	if !c.Fresh {
		line += " · stale"
	}
	return line
}

// CheckBadge is the badge whose symbol stands before a check's result.
func CheckBadge(c protocol.CheckResult) protocol.Badge {
	noTests := c.Kind == protocol.KindTest && c.Tests != nil && c.Tests.Passed == 0
	switch {
	case c.Fresh && c.Status == protocol.RunPassed && c.Doubt == "" && !noTests:
		return protocol.Verified
	case c.Fresh && (c.Status == protocol.RunFailed || c.Status == protocol.RunTimedOut):
		return protocol.Failed
	}
	return protocol.Unverified
}

// CycleBadge is the badge whose symbol stands before a cycle.
func CycleBadge(c protocol.CycleResult) protocol.Badge {
	switch c.Status {
	case protocol.CyclePassed:
		return protocol.Verified
	case protocol.CycleFailed:
		return protocol.Failed
	case protocol.CycleNotApplicable:
		return protocol.NotApplicable
	default:
		return protocol.Unverified
	}
}

// Symbol is a badge's symbol alone.
func Symbol(badge protocol.Badge) string {
	symbol, _, _ := strings.Cut(Badge(badge), " ")
	return symbol
}

// ForAgentUI is what the agent's own interface shows the user after an event.
// It is empty when there is nothing to say.
func ForAgentUI(reply protocol.Reply) string {
	var lines []string
	for _, r := range reply.Receipts {
		if r.Badge == protocol.NotApplicable && len(r.Flags) == 0 && reply.Detail != protocol.DetailDetailed {
			continue
		}
		lines = append(lines, "Proofmark: "+Line(r, reply.Detail))
		if r.Settling && r.Badge == protocol.Unverified {
			// The background is already doing what the reason and the notes would ask for.
			r.Reason, r.Notes = "the checks are running in the background; `proofmark status` will show the result", nil
		}
		if r.Badge != protocol.Verified {
			lines = append(lines, "  "+Clean(forPeople(r.Reason)))
		}
		for _, note := range r.Notes {
			lines = append(lines, "  "+Clean(note))
		}
		for _, flag := range r.Flags {
			lines = append(lines, "  ⚑ "+Clean(flag.Detail))
		}
		if reply.Detail != protocol.DetailQuiet && reply.Detail != "" && len(r.Changed) > 0 {
			lines = append(lines, "  changed: "+names(r.Changed, 5))
		}
		if reply.Detail == protocol.DetailDetailed {
			for _, check := range r.Checks {
				lines = append(lines,
					fmt.Sprintf("  %s %s: %s", Symbol(CheckBadge(check)), Clean(check.ID), CheckLine(check)))
			}
			for _, cycle := range r.Cycles {
				lines = append(lines, fmt.Sprintf("  %s %s cycle: %s", Symbol(CycleBadge(cycle)), cycle.Name,
					Clean(forPeople(cycle.Reason))))
			}
		}
	}
	for _, notice := range reply.Notices {
		lines = append(lines, "Proofmark: "+Clean(notice))
	}
	return strings.Join(lines, "\n")
}
