package render

import (
	"fmt"

	"proofmark/protocol"
)

// badgeReason words the reasons for a badge, a file and a flag.
func badgeReason(r protocol.Reason) string {
	switch r.Code {
	case protocol.ReasonOff:
		return "verification is off"
	case protocol.ReasonUnknown:
		return "cannot tell what changed: " + r.Detail
	case protocol.ReasonUnsaved:
		return "unsaved edit; save the file, then verify"
	case protocol.ReasonNoCode:
		return "no code changed"
	case protocol.ReasonEarlierUnproven:
		return "earlier changes are still unproven: " + list(r.Names)
	case protocol.ReasonDamaged:
		return "a record of this turn is damaged; `proofmark verify` judges the working tree instead"
	case protocol.ReasonRequired:
		return "required: " + parts(r)
	case protocol.ReasonPartlyProven:
		return fmt.Sprintf("%d of %d proven", r.Count, r.Of)
	case protocol.ReasonUntrusted:
		return "the workspace is untrusted, so nothing runs by itself and its own checks are withheld (run " +
			"`proofmark trust`)"
	case protocol.ReasonBlocked:
		return "blocked: " + r.Detail
	case protocol.ReasonProven:
		return list(Reasons(r.Parts)) + " passed on the current files" + byFolder(r)
	case protocol.ReasonProvenByBuild:
		return list(Reasons(r.Parts)) + " passed on the current files (build only)" + byFolder(r)
	case protocol.ReasonNeedsNoProof:
		return "needs no proof"
	case protocol.ReasonFilesUncovered:
		return "no check covers " + list(r.Names)
	case protocol.ReasonUncovered:
		return "no check covers this file; add one with `proofmark checks add`"
	case protocol.ReasonBuildProvesNoTest:
		return "a build proves no test file, such as " + r.Path + "; run the tests"
	case protocol.ReasonOnlyNonProvingChecks:
		return "only lint, format or custom checks ran (" + list(r.Names) + "); run tests or a build"
	case protocol.ReasonNothingRan:
		return "nothing ran since the change; run `proofmark verify`"
	case protocol.ReasonClaimed:
		return "the agent said “" + r.Detail + "”"
	case protocol.ReasonTestsDeleted:
		return r.Path + ": deleted " + list(r.Names)
	case protocol.ReasonTestsSkipped:
		return r.Path + ": skipped " + list(r.Names)
	case protocol.ReasonTestsFocused:
		return r.Path + ": focused " + list(r.Names)
	case protocol.ReasonTestsExcluded:
		return r.Path + ": now leaves out " + list(r.Names)
	case protocol.ReasonFewerTests:
		return fmt.Sprintf("the tests that %s runs dropped from %d to %d", r.Check, r.Of, r.Count)
	case protocol.ReasonOnlyTestsChanged:
		return "only tests changed between the failure of " + r.Check + " and its pass (" + listOpen(r.Names) + ")"
	case protocol.ReasonCheckAltered:
		return "the definition of " + r.Check + " changed"
	case protocol.ReasonSettingsAltered:
		return "Proofmark's settings changed"
	case protocol.ReasonFlaky:
		return r.Check + " both passed and failed on these files" + after(": ", list(r.Names))
	}
	return ""
}
