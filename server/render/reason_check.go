package render

import (
	"fmt"
	"time"

	"proofmark/protocol"
)

// checkReason words the reasons about a check and its runs.
func checkReason(r protocol.Reason) string {
	switch r.Code {
	case protocol.ReasonFailed:
		return fmt.Sprintf("%s failed (exit %d)", r.Check, r.ExitCode) + after(": ", failedTests(r)) +
			after("; ", parts(r))
	case protocol.ReasonFailedAtStep:
		return r.Check + " failed at " + r.Detail
	case protocol.ReasonTimedOut:
		return fmt.Sprintf("%s timed out after %s", r.Check, r.Duration.Round(time.Second))
	case protocol.ReasonCouldNotRun:
		return r.Check + " could not run: " + r.Detail
	case protocol.ReasonNotRun:
		return r.Check + " has not run; run `proofmark verify`"
	case protocol.ReasonStale:
		return r.Check + " is stale: " + parts(r) + "; run `proofmark verify`"
	case protocol.ReasonStaleFailure:
		return r.Check + " failed, and is now stale: " + parts(r) + "; it needs a fresh pass"
	case protocol.ReasonChangedSince:
		return listOpen(r.Names) + " changed since"
	case protocol.ReasonChangedDuring:
		return list(r.Names) + " changed while it ran"
	case protocol.ReasonRedefined:
		return "its command or script has changed since it ran"
	case protocol.ReasonTreeUnknown:
		return "the files that it saw are not known"
	case protocol.ReasonTreeGone:
		return "the files that it saw are no longer on record"
	case protocol.ReasonDoubted:
		return r.Check + " passed, but " + r.Detail
	case protocol.ReasonAllSkipped:
		return "no test ran in " + r.Check + ": " + Count(r.Count, "test") + " skipped"
	case protocol.ReasonNoTests:
		return "no tests ran in " + r.Check
	case protocol.ReasonAlteredUncounted:
		return r.Check + " itself was changed, and its output counts no passed test"
	case protocol.ReasonOldBuild:
		return r.Check + " ran on the output of an older " + r.Detail + "; run `proofmark verify`"
	case protocol.ReasonSharedOutput:
		return "its output cannot be told from that of the other tests on the same line; run `proofmark verify`"
	case protocol.ReasonShellBackground:
		return notCounted(r) + "it ran in the background"
	case protocol.ReasonShellInterrupted:
		return notCounted(r) + "it was interrupted"
	case protocol.ReasonShellNoStatus:
		return notCounted(r) + "the client did not report its exit status"
	case protocol.ReasonShellSharedStatus:
		return notCounted(r) + "the line failed, and its exit status may be another command's"
	case protocol.ReasonAddedScenario:
		return "vouches for a changed file"
	case protocol.ReasonAddedRequired:
		return "required"
	case protocol.ReasonAddedBuild:
		return "another check needs its output"
	case protocol.ReasonAddedMayProve:
		return "may prove a changed file that no other check does"
	case protocol.ReasonNeverFinishes:
		return r.Check + " has never finished within its limit, so the gate will not start it again. " +
			"Raise its timeoutMs: `proofmark checks add " + r.Check + " --timeout 30m`."
	case protocol.ReasonOutOfRetries:
		return "The agent was sent back " + Count(r.Count, "time") +
			", which is maxRetries; the turn ends with work unresolved."
	}
	return ""
}

func failedTests(r protocol.Reason) string {
	if len(r.Names) == 0 && r.Count > 0 {
		return Count(r.Count, "failed test")
	}
	return list(r.Names)
}

func notCounted(r protocol.Reason) string { return "the agent's `" + r.Detail + "` did not count: " }
