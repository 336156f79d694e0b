package render

import (
	"slices"
	"strings"

	"proofmark/protocol"
)

// reachReason words the reasons about what a run reached.
func reachReason(r protocol.Reason) string {
	switch r.Code {
	case protocol.ReasonUnreached:
		return "no test loads " + list(r.Names)
	case protocol.ReasonRaised:
		return list(r.Names) + " failed to load, and the error was caught"
	case protocol.ReasonUnopened:
		return "no check opens " + list(r.Names)
	case protocol.ReasonNotOnDisk:
		return r.Path + " is not checked out: add it to the sparse checkout, or run `git submodule update --init`"
	case protocol.ReasonUntested:
		// Python's runners run a test that is expected to fail, and it proves no more than a skipped one.
		if slices.ContainsFunc(r.Names, func(file string) bool { return strings.HasSuffix(file, ".py") }) {
			return "no test in " + list(r.Names) + " ran, apart from any that are expected to fail"
		}
		return "no test in " + list(r.Names) + " ran"
	case protocol.ReasonMayReach:
		return "run `proofmark verify` to try " + r.Check
	case protocol.ReasonOtherCopy:
		return r.Check + " loaded " + list(r.Names) + " in place of " + r.Path + ": " + r.Detail
	case protocol.ReasonUnobserved:
		return r.Check + " passed, but nothing observed which files it reached; run `proofmark verify`"
	case protocol.ReasonReachLost:
		return "the record of what " + r.Check + " reached is missing or damaged; run `proofmark verify`"
	case protocol.ReasonReachMissing:
		return r.Check + " passed, but " + r.Detail
	case protocol.ReasonUnreachedCount:
		return "no check reaches " + Count(len(r.Names), "file") + ": " + list(r.Names)
	case protocol.ReasonRanInstead:
		return parts(r) + "; " + r.Check + " ran in its place"
	case protocol.ReasonOnlyNoted:
		return parts(r) + "; it bears on no badge until it has passed here, or verification.autoChecks names it"
	}
	return ""
}

// byFolder ends the reason for a Verified in which some files were not observed.
func byFolder(r protocol.Reason) string {
	if r.Count == 0 {
		return ""
	}
	return " (by folder)"
}
