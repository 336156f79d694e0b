package render

import (
	"fmt"

	"proofmark/protocol"
)

// trialReason words the reasons about trials, and about whether a failure is new.
func trialReason(r protocol.Reason) string {
	switch r.Code {
	case protocol.ReasonOnlyOld:
		return fmt.Sprintf("no new failure; %d already failing", r.Count)
	case protocol.ReasonAlsoOld:
		return fmt.Sprintf("%d more already failing", r.Count)
	case protocol.ReasonNotTried:
		return "not tried: " + r.Detail
	case protocol.ReasonNoBaseline:
		return "whether " + r.Check + " failed before the change was not tried: " + r.Detail
	case protocol.ReasonTestsNotTried:
		return "the changed tests of " + r.Check + " were not tried: " + r.Detail
	case protocol.ReasonKnownAccepted:
		return r.Check + " counts as a pass, with " + Count(len(r.Names), "known failure") + ": " + list(r.Names)
	case protocol.ReasonKnownPasses:
		return list(r.Names) + " no longer " + agree(r.Names, "fails", "fail") + " in " + r.Check +
			"; run `proofmark known remove`"
	case protocol.ReasonKnownCut:
		return r.Check +
			" has only known failures, but may have stopped at one: let it go on after a failure, or skip that test"
	case protocol.ReasonKnownRestUnproven:
		return r.Check +
			" has only known failures, but its other tests were not seen to pass without them: skip the failing tests"
	case protocol.ReasonKnownUnsettled:
		return r.Check + " has only known failures; run `proofmark verify` to see what its other tests prove"
	case protocol.ReasonFailWithout:
		return someTests(r) + agree(r.Names, " fails", " fail") + " without the change: " + list(r.Names)
	case protocol.ReasonUnbuiltWithout:
		return someTests(r) + agree(r.Names, " does", " do") + " not build or load without the change: " + list(r.Names)
	case protocol.ReasonPassWithout:
		return Count(len(r.Names), "new test") + agree(r.Names, " passes", " pass") + " on the old code too: " +
			list(r.Names)
	case protocol.ReasonExpectationChanged:
		return "changes what " + list(r.Names) + agree(r.Names, " expects", " expect")
	case protocol.ReasonPinnedBy:
		return list(r.Names) + agree(r.Names, " fails ", " fail ") + takenOut(r)
	case protocol.ReasonUnpinned:
		return "no test fails " + takenOut(r) + "; assert on what it does" + after(" in ", list(r.Names))
	case protocol.ReasonTrivial:
		return "it only logs, gets or sets"
	case protocol.ReasonNeverCalled:
		return "no test calls it"
	}
	return ""
}

func agree(subjects []string, one, many string) string {
	if len(subjects) == 1 {
		return one
	}
	return many
}

func someTests(r protocol.Reason) string {
	if r.Count == len(r.Names) {
		return Count(r.Count, "new test")
	}
	return Count(len(r.Names), "test")
}

func takenOut(r protocol.Reason) string {
	if r.Count > 0 {
		return "with its body emptied"
	}
	return "with its change undone"
}
