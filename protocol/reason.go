package protocol

import "time"

// Reason is a finding as data: the judge returns it, and package render turns it into text. Only
// the text is stored or published, so a receipt that was read back has no Reasons. The comment on
// each code says which fields it uses. The zero Reason means that there is none.
type Reason struct {
	Code               ReasonCode
	Check, Cycle, Path string
	// Names lists files, checks, tests or the like.
	Names     []string
	Count, Of int
	ExitCode  int
	Duration  time.Duration
	Functions []Function
	// Detail is text from elsewhere, such as a tool or the agent.
	Detail string
	Parts  []Reason
}

// Given reports whether there is a reason.
func (r Reason) Given() bool { return r.Code != "" }

// ReasonCode says what kind of finding a Reason is. A new one needs a constant
// here and a case in render's reason files.
type ReasonCode string

// Reasons that only carry others.
const (
	ReasonQuoted  ReasonCode = "quoted"  // Detail, as it is
	ReasonAll     ReasonCode = "all"     // every one of Parts
	ReasonSeveral ReasonCode = "several" // Parts, of which the first few are shown
)

// Reasons for a badge, a file and a flag.
const (
	ReasonOff             ReasonCode = "off"
	ReasonUnknown         ReasonCode = "unknown" // Detail is the error
	ReasonUnsaved         ReasonCode = "unsaved"
	ReasonNoCode          ReasonCode = "no_code"
	ReasonEarlierUnproven ReasonCode = "earlier_unproven" // Names are files
	ReasonDamaged         ReasonCode = "damaged"
	ReasonRequired        ReasonCode = "required"      // Parts say what a required check lacks
	ReasonPartlyProven    ReasonCode = "partly_proven" // Count files, Of so many
	ReasonUntrusted       ReasonCode = "untrusted"
	ReasonBlocked         ReasonCode = "blocked" // Detail is the agent's
	// Parts name the evidence; Count files are proven by folder
	ReasonProven               ReasonCode = "proven"
	ReasonProvenByBuild        ReasonCode = "proven_by_build" // The same, of builds
	ReasonNeedsNoProof         ReasonCode = "needs_no_proof"
	ReasonFilesUncovered       ReasonCode = "files_uncovered" // Names are files
	ReasonUncovered            ReasonCode = "uncovered"
	ReasonBuildProvesNoTest    ReasonCode = "build_proves_no_test" // Path
	ReasonOnlyNonProvingChecks ReasonCode = "only_idle_checks"     // Names are checks that prove nothing
	ReasonNothingRan           ReasonCode = "nothing_ran"
	ReasonClaimed              ReasonCode = "claimed"            // Detail is the agent's sentence
	ReasonTestsDeleted         ReasonCode = "tests_deleted"      // Names are tests in Path
	ReasonTestsSkipped         ReasonCode = "tests_skipped"      // Names are tests in Path
	ReasonTestsFocused         ReasonCode = "tests_focused"      // Names are tests in Path
	ReasonTestsExcluded        ReasonCode = "tests_excluded"     // Names are what the settings in Path leave out
	ReasonFewerTests           ReasonCode = "fewer_tests"        // Check runs Count tests, Of so many before
	ReasonOnlyTestsChanged     ReasonCode = "only_tests_changed" // Check; Names are some of the files
	ReasonCheckAltered         ReasonCode = "check_altered"      // Check
	ReasonSettingsAltered      ReasonCode = "settings_altered"
	ReasonFlaky                ReasonCode = "flaky" // Check; Names are tests
)

// Reasons about a check and its runs.
const (
	// Check, ExitCode; Names are the failed tests, or Count counts them
	ReasonFailed            ReasonCode = "failed"
	ReasonFailedAtStep      ReasonCode = "failed_at_step" // Check is a scenario, and Detail the step
	ReasonTimedOut          ReasonCode = "timed_out"      // Check, Duration
	ReasonCouldNotRun       ReasonCode = "could_not_run"  // Check, Detail
	ReasonNotRun            ReasonCode = "not_run"        // Check
	ReasonStale             ReasonCode = "stale"          // Check; Parts say why
	ReasonStaleFailure      ReasonCode = "stale_failure"  // Check; Parts say why
	ReasonChangedSince      ReasonCode = "changed_since"  // Names are some of the files
	ReasonChangedDuring     ReasonCode = "changed_during" // Names are files
	ReasonRedefined         ReasonCode = "redefined"
	ReasonTreeUnknown       ReasonCode = "tree_unknown"
	ReasonTreeGone          ReasonCode = "tree_gone"
	ReasonDoubted           ReasonCode = "doubted"           // Check; Detail is its run's doubt
	ReasonAllSkipped        ReasonCode = "all_skipped"       // Check skipped Count tests
	ReasonNoTests           ReasonCode = "no_tests"          // Check
	ReasonAlteredUncounted  ReasonCode = "altered_uncounted" // Check
	ReasonOldBuild          ReasonCode = "old_build"         // Check ran on the output of the build Detail
	ReasonSharedOutput      ReasonCode = "shared_output"
	ReasonShellBackground   ReasonCode = "shell_background"    // Detail is the command
	ReasonShellInterrupted  ReasonCode = "shell_interrupted"   // Detail is the command
	ReasonShellNoStatus     ReasonCode = "shell_no_status"     // Detail is the command
	ReasonShellSharedStatus ReasonCode = "shell_shared_status" // Detail is the command
	ReasonAddedScenario     ReasonCode = "added_scenario"
	ReasonAddedRequired     ReasonCode = "added_required"
	ReasonAddedBuild        ReasonCode = "added_build"
	ReasonAddedMayProve     ReasonCode = "added_may_prove"
	ReasonNeverFinishes     ReasonCode = "never_finishes" // Check
	ReasonOutOfRetries      ReasonCode = "out_of_retries" // Count send-backs
)

// Reasons about the lines that ran.
const (
	ReasonUnmeasured      ReasonCode = "unmeasured"
	ReasonRunUnmeasured   ReasonCode = "run_unmeasured"    // Check
	ReasonUnmeasurable    ReasonCode = "unmeasurable"      // Check
	ReasonRunByAgent      ReasonCode = "run_by_agent"      // Check
	ReasonLinesRequired   ReasonCode = "lines_required"    // Path; Parts say why it was not measured
	ReasonUnexecuted      ReasonCode = "unexecuted"        // Path, Functions
	ReasonPassedOnlyPlain ReasonCode = "passed_only_plain" // Parts are the failure while measured
)

// Reasons about a cycle, and the refusals of a verdict.
const (
	ReasonTheCycle         ReasonCode = "the_cycle"    // Cycle, as evidence
	ReasonCycleStatus      ReasonCode = "cycle_stands" // Cycle, with its CycleStatus in Detail; Parts say why
	ReasonDueFor           ReasonCode = "due_for"      // Parts, for the files in Names
	ReasonSettled          ReasonCode = "settled"      // Names are checks
	ReasonSaid             ReasonCode = "said"         // Names are the agent's statements
	ReasonVerdictFail      ReasonCode = "verdict_fail" // Names are its issues
	ReasonNeedsVerdict     ReasonCode = "needs_verdict"
	ReasonNeedsCalls       ReasonCode = "needs_calls"        // Names are the unmet needs
	ReasonNeedsErrorsNamed ReasonCode = "needs_errors_named" // Names are errors
	// Cycle; Names are the unmet needs, and Parts a call that no longer counts
	ReasonCycleLacks           ReasonCode = "cycle_lacks"
	ReasonCallVoid             ReasonCode = "call_void"  // Detail is the tool; Parts say why
	ReasonCallStale            ReasonCode = "call_stale" // Detail is the tool; Names are some of the files
	ReasonMayBeWritten         ReasonCode = "may_be_written"
	ReasonConclusive           ReasonCode = "conclusive"             // Parts say what a conclusive check lacks
	ReasonRefusedConclusive    ReasonCode = "refused_conclusive"     // Parts
	ReasonRefusedCycle         ReasonCode = "refused_cycle"          // Cycle is not enabled
	ReasonRefusedBareExemption ReasonCode = "refused_bare_exemption" // Cycle
	ReasonRefusedBareFail      ReasonCode = "refused_bare_fail"
	ReasonRefusedBareVerdict   ReasonCode = "refused_bare_verdict" // Detail is its status
	ReasonRefusedStatus        ReasonCode = "refused_status"       // Detail is the status
	ReasonRefusedUnsupported   ReasonCode = "refused_unsupported"  // Parts are what the cycles lack
	ReasonRefusedUnnamed       ReasonCode = "refused_unnamed"      // Names are errors
	ReasonRefusedStrictExempt  ReasonCode = "refused_strict_exempt"
	ReasonRefusedAfterFail     ReasonCode = "refused_after_fail"
	ReasonRefusedStrictBlocked ReasonCode = "refused_strict_blocked"
	ReasonRefusedBroken        ReasonCode = "refused_broken" // Check passed before the turn
)
