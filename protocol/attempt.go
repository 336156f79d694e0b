package protocol

// Attempt marks a run in the agent's shell that proves nothing, because it was piped, ran only some
// tests, or was one step of a longer line.
type Attempt struct {
	// Whole says that the command was the whole check, in its folder.
	Whole bool `json:"whole,omitempty"`
	// Mixed says that the line showed how the check ended, but did more than run it.
	Mixed bool `json:"mixed,omitempty"`
	// Unsure says that only the command's name suggests tests. It counts only if its output shows
	// some.
	Unsure bool `json:"unsure,omitempty"`
	// CommandDigest is a digest of the command. Attempts with the same one ran the same tests.
	CommandDigest string `json:"picks,omitempty"`
	// FixedTests lists the tests that failed in an earlier attempt and passed in this one.
	FixedTests []string `json:"cured,omitempty"`
}

// AttemptedCheck is a check that a shell line runs, whole or in part.
type AttemptedCheck struct {
	Check Check `json:"check"`
	Attempt
	// Plain says that it runs whole, and that the line sources no file and sets no variable that could matter.
	Plain bool `json:"plain,omitempty"`
	// Guarded says that it starts only if an earlier command of the line succeeds.
	Guarded bool `json:"guarded,omitempty"`
	// WritesBefore and WritesAfter say that a command before it, or after it, may change files.
	WritesBefore bool `json:"writesBefore,omitempty"`
	WritesAfter  bool `json:"writesAfter,omitempty"`
}

// QueuedTurn names a turn that the background process still has to work on.
type QueuedTurn struct {
	Session string `json:"session"`
	Turn    int    `json:"turn"`
}

// Reasons about attempts, the background and the flags that go with them.
const (
	ReasonAttemptFailed     ReasonCode = "attempt_failed"  // Check; Names are the failed tests, or Count counts them
	ReasonAttemptHidden     ReasonCode = "attempt_hidden"  // Check ran whole, and showed Count passed tests
	ReasonAttemptPartial    ReasonCode = "attempt_partial" // The same, of a subset
	ReasonAttemptMixed      ReasonCode = "attempt_mixed"   // The same, of a whole run in a line that did more
	ReasonNeverRunWhole     ReasonCode = "never_run_whole" // Names are checks
	ReasonAddedAdvisory     ReasonCode = "added_advisory"
	ReasonAssertionsRemoved ReasonCode = "assertions_removed" // Names are tests in Path
	ReasonLoosened          ReasonCode = "loosened"           // Names are settings in Path
	// Check complained of Path, which gained the comments in Names
	ReasonSuppressed   ReasonCode = "suppressed"
	ReasonSettingsGone ReasonCode = "settings_gone" // Path set the mode Names[0]; it is now Detail
)
