package render

import (
	"fmt"
	"slices"
	"strings"

	"proofmark/protocol"
)

// MaxSendBack bounds a message to the agent, in bytes.
const MaxSendBack = 4 << 10

// Brief is what an agent is told at the start of a session.
func Brief() string {
	return "Proofmark gives each turn a badge from the checks that really ran on the final files.\n" +
		"After your last code change, call the `verify` tool of the proofmark MCP server (action: run), " +
		"and fix what fails.\n" +
		"A test command in your shell counts too, if it runs whole and is not piped, filtered or put in the background."
}

// BackgroundFailures tells the agent, with its next prompt, of the checks that failed in the background.
func BackgroundFailures(found []protocol.BackgroundFailure) string {
	const (
		head = "Proofmark: after your last turn ended, its checks were run on the final files, and failed.\n"
		tail = "\nTell the user, and fix it if your change is the cause. Then go on with what the user asks."
	)
	found = found[:min(len(found), 5)]
	share := (MaxSendBack - len(head) - len(tail)) / len(found)
	var body strings.Builder
	for _, failure := range found {
		text := "\n" + Cut(Clean(failure.Reason), 600) + "\n"
		body.WriteString(Cut(text+FailureReport(failure.CheckResult, failure.Output, share-len(text)), share))
	}
	return head + body.String() + tail
}

// SendBack tells the agent why it may not stop yet: what failed, the lines
// that matter, and the next step. It starts with "Proofmark:", by which a
// client's follow-up is known not to be a person's prompt.
func SendBack(back protocol.SendBack) string {
	head := fmt.Sprintf("Proofmark: this turn is %s (attempt %d of %d).\n",
		strings.TrimPrefix(Badge(back.Receipt.Badge), Symbol(back.Receipt.Badge)+" "), back.Attempt, back.Of)
	if back.Receipt.Badge == protocol.Verified {
		// A replay that could not run does not change the badge, but the gate still asks for it.
		head = fmt.Sprintf("Proofmark: the changes are proven, but something is still owed (attempt %d of %d).\n",
			back.Attempt, back.Of)
	}
	if back.Receipt.Badge == protocol.Verified && len(back.Gaps) == 1 && back.Gaps[0].Kind == protocol.GapWeakened {
		head = fmt.Sprintf("Proofmark: the checks pass, but this turn weakened their tests (attempt %d of %d).\n",
			back.Attempt, back.Of)
	}
	tail := "\n" + nextSteps(back)

	const most = 5
	gaps := back.Gaps[:min(len(back.Gaps), most)]
	if len(back.Gaps) > most {
		tail = fmt.Sprintf("\n%d more are listed by the `verify` tool.\n", len(back.Gaps)-most) + tail
	}
	room := MaxSendBack - len(head) - len(tail)
	var body strings.Builder
	for i, gap := range gaps {
		share := (room - body.Len()) / (len(gaps) - i)
		body.WriteString(Cut(describeGap(back, gap, share), share))
	}
	return head + body.String() + tail
}

func describeGap(back protocol.SendBack, gap protocol.Gap, room int) string {
	text := "\n" + Cut(Clean(gap.Detail), 600) + "\n"
	i := slices.IndexFunc(back.Receipt.Checks, func(c protocol.CheckResult) bool { return c.ID == gap.Check })
	if i < 0 || gap.Kind != protocol.GapFailed && gap.Kind != protocol.GapTimedOut {
		return text
	}
	check := back.Receipt.Checks[i]
	return text + FailureReport(check, back.Outputs[check.Run], room-len(text))
}

// FailureReport gives an agent a failed check's command, the lines of its
// output that matter, and where the rest is, in about room bytes.
func FailureReport(check protocol.CheckResult, outputPath string, room int) string {
	head := "Command: " + Cut(Clean(check.Command), 300)
	if check.Cwd != "." && check.Cwd != "" {
		head += " (in " + Clean(check.Cwd) + ")"
	}
	head += "\n"
	// The output would lead the agent to failures that are not its own.
	var fresh []string
	for _, failure := range check.Failures {
		if failure.Age != protocol.FailureOld && failure.Age != protocol.FailureKnown {
			fresh = append(fresh, Failure(failure))
		}
	}
	if old := len(check.Failures) - len(fresh); old > 0 && len(fresh) > 0 {
		check.Excerpt = strings.Join(fresh, "\n")
		head += "Leave the " + Count(old, "other failure") + " alone: already failing before your change.\n"
	} else if old > 0 {
		head += "It was already failing in this way before your change.\n"
	}
	tail := ""
	if outputPath != "" {
		tail = "Full output: " + Clean(outputPath) + "\n"
	}
	excerpt := strings.Trim(CleanLines(check.Excerpt), "\n")
	if room -= len(head) + len(tail) + 1; excerpt == "" || room < 40 {
		return head + tail
	}
	return head + Cut("  "+strings.ReplaceAll(excerpt, "\n", "\n  "), room) + "\n" + tail
}

func nextSteps(back protocol.SendBack) string {
	has := func(kinds ...protocol.GapKind) bool {
		return slices.ContainsFunc(back.Gaps, func(gap protocol.Gap) bool { return slices.Contains(kinds, gap.Kind) })
	}
	var steps []string
	if has(protocol.GapFailed, protocol.GapTimedOut) {
		steps = append(steps, "Fix the cause; do not weaken, skip or delete tests. The checks run again when you stop.")
	}
	if has(protocol.GapCouldNotRun, protocol.GapNoProof) {
		steps = append(steps, "Make the check run its tests, if you can; it is tried again when you stop.")
	}
	if has(protocol.GapWeakened) {
		steps = append(steps, "Restore those tests, or tell the user why they had to go; you are asked this once.")
	}
	if has(protocol.GapLines) {
		steps = append(steps, "Add a test that runs those lines, or remove them if nothing needs them.")
	}
	if has(protocol.GapCycleFailed) {
		steps = append(steps, "Fix the issues in the verdict, then verify again.")
	}
	if has(protocol.GapCycle) {
		steps = append(steps,
			"Exercise the change with the proofmark MCP tools (delegate to the proofmark-verifier sub-agent if you "+
				"have one), then call `verdict`.")
	}
	if slices.ContainsFunc(back.Receipt.Cycles,
		func(c protocol.CycleResult) bool { return c.Status == protocol.CycleFailed }) && has(protocol.GapFailed) {
		steps = append(steps, "The proofmark MCP tools can show you why the cycle fails.")
	}
	switch {
	case back.Attempt >= back.Of:
		steps = append(steps, "This is the last attempt: tell the user plainly whatever stays unresolved.")
	case !back.Strict:
		steps = append(steps, "If it cannot be done here, call `verdict` with status blocked and the reason.")
	}
	return "Next: " + strings.Join(steps, " ") + "\nThen end with the full answer that the user asked for."
}
