package render

import (
	"fmt"
	"strings"

	"proofmark/protocol"
)

// cycleReason words the reasons about a cycle, and the refusals of a verdict.
func cycleReason(r protocol.Reason) string {
	switch r.Code {
	case protocol.ReasonTheCycle:
		return "the " + r.Cycle + " cycle"
	case protocol.ReasonCycleStatus:
		return "the " + r.Cycle + " cycle " + cycleState(protocol.CycleStatus(r.Detail)) + ": " + parts(r)
	case protocol.ReasonDueFor:
		return parts(r) + " (for " + list(r.Names) + ")"
	case protocol.ReasonSettled:
		return list(r.Names) + " passed"
	case protocol.ReasonSaid:
		return firstFew(r.Names, "; ")
	case protocol.ReasonVerdictFail:
		return "the verdict is a fail: " + firstFew(r.Names, "; ")
	case protocol.ReasonNeedsVerdict:
		return "it needs a verdict on the current files"
	case protocol.ReasonNeedsCalls:
		return "it needs " + strings.Join(r.Names, ", ") + ", then a verdict"
	case protocol.ReasonNeedsErrorsNamed:
		return "it needs a verdict that names what the tools saw: " + firstFew(r.Names, "; ")
	case protocol.ReasonCycleLacks:
		return cycleLacks(r)
	case protocol.ReasonCallVoid:
		return r.Detail + " does not count: " + parts(r)
	case protocol.ReasonCallStale:
		return r.Detail + " saw code from before the last change of " + listOpen(r.Names)
	case protocol.ReasonMayBeWritten:
		return "if the program writes such a file itself, add it to .gitignore"
	case protocol.ReasonConclusive:
		return "conclusive check " + parts(r)
	case protocol.ReasonRefusedConclusive:
		return parts(r) + ". Find the cause with the tools and give a fail verdict, or fix it and run `verify` again"
	case protocol.ReasonRefusedCycle:
		return fmt.Sprintf("notApplicable names %q, which is not an enabled cycle", r.Cycle)
	case protocol.ReasonRefusedBareExemption:
		return "notApplicable." + r.Cycle + " needs a reason"
	case protocol.ReasonRefusedBareFail:
		return "a fail verdict needs issues: say what is wrong"
	case protocol.ReasonRefusedBareVerdict:
		return "a " + r.Detail + " verdict needs a reason"
	case protocol.ReasonRefusedStatus:
		return fmt.Sprintf("status %q is not one of pass, fail, not_applicable and blocked", r.Detail)
	case protocol.ReasonRefusedUnsupported:
		return "the pass is recorded as a fail: " + parts(r) + ". Make those calls, then give the verdict again"
	case protocol.ReasonRefusedUnnamed:
		return "the tools saw errors that the verdict does not name: " +
			strings.Join(r.Names[:min(len(r.Names), 10)], "; ") +
			". Fix them, or quote each in issues and say why it is harmless"
	case protocol.ReasonRefusedStrictExempt:
		return "verification.strict refuses not_applicable: exercise each due cycle, then give a pass or a fail"
	case protocol.ReasonRefusedAfterFail:
		return "not_applicable is refused after a fail on the same change: fix it and pass the cycle, " +
			"or report the fail"
	case protocol.ReasonRefusedStrictBlocked:
		return "verification.strict refuses a blocked verdict: make the checks and cycles pass, or report what fails"
	case protocol.ReasonRefusedBroken:
		return "blocked is refused: " + r.Check +
			" passed before this turn, so the change broke it. Fix it, or undo the change"
	}
	return ""
}

func cycleState(status protocol.CycleStatus) string {
	return map[protocol.CycleStatus]string{
		protocol.CyclePassed: "passed", protocol.CycleFailed: "failed", protocol.CycleBlocked: "is blocked",
		protocol.CycleNotApplicable: "does not apply", protocol.CycleMissing: "is missing",
	}[status]
}

func cycleLacks(r protocol.Reason) string {
	text := "the " + r.Cycle + " cycle lacks " + strings.Join(r.Names, ", ") + " on the current files"
	if why := parts(r); why != "" {
		text += " (" + why + ")"
	}
	return text
}
