package protocol

import "time"

// RunStatus is how a run ended.
type RunStatus string

// The ways a run can end. The last two neither prove nor fail.
const (
	RunPassed      RunStatus = "passed"
	RunFailed      RunStatus = "failed"
	RunTimedOut    RunStatus = "timed_out"
	RunCouldNotRun RunStatus = "could_not_run"
	RunCancelled   RunStatus = "cancelled"
)

// TestCounts sums every test summary in a run's output.
type TestCounts struct {
	Passed  int `json:"passed"`
	Failed  int `json:"failed"`
	Skipped int `json:"skipped"`
	// Known counts, in place of Failed, the accepted failures of a run that counts as a pass.
	Known int `json:"known,omitempty"`
}

// Failure is a failed test, or a compiler's or linter's complaint.
type Failure struct {
	// Test is the failed test's name; a complaint has none.
	Test string `json:"test,omitempty"`
	// Path, Line and Column are zero when unknown. Lines and columns count from 1.
	Path    string `json:"path,omitempty"`
	Line    int    `json:"line,omitempty"`
	Column  int    `json:"column,omitempty"`
	Message string `json:"message,omitempty"`
	// Age is worked out for a receipt from earlier runs, and is empty when
	// none of them says.
	Age FailureAge `json:"age,omitempty"`
}

// FailureAge says whether a failure came with the turn.
type FailureAge string

// The ages of a failure.
const (
	FailureNew FailureAge = "new"
	FailureOld FailureAge = "already_failing"
	// FailureKnown is one that a person has accepted.
	FailureKnown FailureAge = "known"
)

// Outcome is what executing a check showed.
type Outcome struct {
	Status     RunStatus `json:"status"`
	ExitCode   int       `json:"exitCode"`
	DurationMs int64     `json:"durationMs"`
	// Tests is nil when the output held no counts. It is all zeros when the
	// output says that there were no tests.
	Tests    *TestCounts `json:"tests,omitempty"`
	Failures []Failure   `json:"failures,omitempty"`
	// Excerpt is the part of the output that matters, as plain text of at most 4 KiB.
	Excerpt string `json:"excerpt,omitempty"`
	// Problem says why the check could not run, and how to fix that.
	Problem string `json:"problem,omitempty"`
	// Doubt says why a pass proves nothing, and how to fix that.
	Doubt string `json:"doubt,omitempty"`
}

// Run is one execution of a check on one snapshot.
type Run struct {
	V  int    `json:"v"`
	ID string `json:"id"`
	// Seq orders the workspace's runs and turns, whatever the clock does.
	Seq        int64     `json:"seq"`
	StartedAt  time.Time `json:"startedAt"`
	Check      string    `json:"check"`
	Kind       Kind      `json:"kind"`
	Command    string    `json:"command"`
	Cwd        string    `json:"cwd"`
	Definition string    `json:"definition"`
	TimeoutMs  int       `json:"timeoutMs,omitempty"`
	// Session is the one that asked for the run, if any did.
	Session string `json:"session,omitempty"`
	// ByAgent marks a run in the agent's own shell.
	ByAgent bool `json:"byAgent,omitempty"`
	// Plain marks a run by the agent that the background may repeat: see AttemptedCheck.Plain.
	Plain bool `json:"plain,omitempty"`
	// Attempt is set on a run that proves nothing. Attempts have a journal of their own.
	Attempt *Attempt `json:"attempt,omitempty"`

	Outcome

	// Before and After are the fingerprints around the run.
	Before string `json:"before"`
	After  string `json:"after"`
	// ByProducts maps the untracked files that the run wrote, source code
	// apart, to their blobs.
	ByProducts map[string]string `json:"byProducts,omitempty"`
	// ChangedDuring lists every other path that changed during the run. They make it stale.
	ChangedDuring []string `json:"disturbed,omitempty"`
	// Basis is Observed if the run's Reach is on record, and Declared if no known runner
	// was seen in it. It is empty for a run that nothing watched, such as the agent's own.
	Basis Basis `json:"basis,omitempty"`
	// SeesOpens says that Prose lists every prose file that the run opened, so that an edit to another leaves it fresh.
	SeesOpens bool     `json:"seesOpens,omitempty"`
	Prose     []string `json:"prose,omitempty"`
	// Copies lists the changed files of which the run loaded another copy.
	Copies []Copy `json:"copies,omitempty"`
	// Connected names a server that the run used and had not started.
	Connected string `json:"connected,omitempty"`
	// Rest says how the other tests fared. It is set only if all failures were known ones.
	Rest Rest `json:"rest,omitempty"`
	// Steps are a replayed scenario's calls.
	Steps []Evidence `json:"steps,omitempty"`
}
