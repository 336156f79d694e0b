package render

import "proofmark/protocol"

// attemptReason words the reasons about attempts, the background and the flags that go with them.
func attemptReason(r protocol.Reason) string {
	switch r.Code {
	case protocol.ReasonAttemptFailed:
		return r.Check + " failed in the agent's shell" + after(": ", failedTests(r))
	case protocol.ReasonAttemptHidden:
		return shown(r, r.Check+" ran") + ", but the client or the shell line hides how it ended; " + r.Check +
			" needs a run of its own"
	case protocol.ReasonAttemptMixed:
		return shown(r, r.Check+" ran") + ", but the shell line did more than that; " + r.Check +
			" needs a run of its own"
	case protocol.ReasonAttemptPartial:
		return shown(r, "a part of "+r.Check+" ran") + ", but the whole suite has not run; " + r.Check +
			" needs a whole run"
	case protocol.ReasonNeverRunWhole:
		return "one Verify (`proofmark verify`) makes " + list(r.Names) + " automatic from then on"
	case protocol.ReasonAddedAdvisory:
		return "advisory: it runs, and never blocks"
	case protocol.ReasonAssertionsRemoved:
		return r.Path + ": removed assertions from " + list(r.Names)
	case protocol.ReasonLoosened:
		return r.Path + " was loosened: " + list(r.Names)
	case protocol.ReasonSuppressed:
		return r.Check + " complained of " + r.Path + ", and passed once it gained " + list(r.Names)
	case protocol.ReasonSettingsGone:
		return r.Path + " is gone, so the mode has dropped from " + list(r.Names) + " to " + r.Detail +
			"; restore it and commit it, or run `proofmark verification mode` with the mode that you want"
	}
	return ""
}

// shown says how many tests an attempt showed as passed, if it showed any.
func shown(r protocol.Reason, otherwise string) string {
	if r.Count == 0 {
		return otherwise
	}
	return Count(r.Count, "test") + " passed"
}
