package protocol

import "time"

// Badge is the judgement of a turn.
type Badge string

// The four badges.
const (
	Verified      Badge = "verified"
	Unverified    Badge = "unverified"
	Failed        Badge = "failed"
	NotApplicable Badge = "not_applicable"
)

// Receipt is a turn's badge with all the evidence for it. The working tree and a range of commits
// are treated as turns without a session.
type Receipt struct {
	Session string `json:"session,omitempty"`
	Client  string `json:"client,omitempty"`
	Turn    int    `json:"turn,omitempty"`
	// Prompt is the first line of what the user asked.
	Prompt string `json:"prompt,omitempty"`

	Badge  Badge  `json:"badge"`
	Reason string `json:"reason"`
	// Why is the data from which Reason was written, here and in the types below. A receipt that
	// was read back has only the text.
	Why Reason `json:"-"`
	// Changed lists every changed path, and Files says how each one stands.
	Changed []string      `json:"changed"`
	Files   []FileResult  `json:"files,omitempty"`
	Checks  []CheckResult `json:"checks"`
	Cycles  []CycleResult `json:"cycles"`
	Flags   []Flag        `json:"flags"`
	// Lines is nil until something has passed, and when no line of a program changed.
	Lines *Lines `json:"lines,omitempty"`
	// Functions lists the changed functions outside tests, once something has passed.
	Functions []FunctionResult `json:"functions,omitempty"`
	// Trials says what the changed tests do without the change.
	Trials    []string `json:"trials,omitempty"`
	WhyTrials []Reason `json:"-"`
	// Notes explain what did not count, such as a shell run piped to tail.
	Notes    []string `json:"notes,omitempty"`
	WhyNotes []Reason `json:"-"`
	// BuildOnly marks a Verified that rests on builds alone.
	BuildOnly bool `json:"buildOnly,omitempty"`
	// ByFolder marks a Verified in which some file is proven only by where it lies.
	ByFolder bool `json:"byFolder,omitempty"`

	// Base and Fingerprint are the two trees that were compared.
	Base        string `json:"base,omitempty"`
	Fingerprint string `json:"fingerprint,omitempty"`

	// Settling says that the background process is still working on this turn.
	Settling bool `json:"settling,omitempty"`
	// Open marks a turn that has not ended.
	Open        bool      `json:"open,omitempty"`
	Interrupted bool      `json:"interrupted,omitempty"`
	StartedAt   time.Time `json:"startedAt,omitzero"`
	DurationMs  int64     `json:"durationMs,omitempty"`
	// Retries counts the times that the gate sent the agent back.
	Retries int   `json:"retries,omitempty"`
	Usage   Usage `json:"usage,omitzero"`
}

// Usage is what a turn cost, as far as its client reports it.
type Usage struct {
	InputTokens  int64   `json:"inputTokens,omitempty"`
	OutputTokens int64   `json:"outputTokens,omitempty"`
	CostUSD      float64 `json:"costUsd,omitempty"`
}

// FileResult is how one changed file stands.
type FileResult struct {
	Path string `json:"path"`
	// Badge is NotApplicable for a file that needs no proof.
	Badge  Badge  `json:"badge"`
	Reason string `json:"reason"`
	Why    Reason `json:"-"`
	// Checks lists the ids of the checks that cover the file.
	Checks []string `json:"checks,omitempty"`
	// Basis is set for a proven file.
	Basis Basis `json:"basis,omitempty"`
	// ByFolder marks a file that a check proves only because of where it lies.
	ByFolder bool `json:"byFolder,omitempty"`
	// Own marks a change that the turn made itself.
	Own     bool `json:"own,omitempty"`
	Deleted bool `json:"deleted,omitempty"`
}

// CheckResult is the run of a check that bears on a receipt.
type CheckResult struct {
	ID      string `json:"id"`
	Kind    Kind   `json:"kind"`
	Command string `json:"command"`
	Cwd     string `json:"cwd"`
	// Run is the id that `proofmark show` takes.
	Run   string `json:"run"`
	Fresh bool   `json:"fresh"`
	// StaleBy names some of the files that changed since the run.
	StaleBy []string `json:"staleBy,omitempty"`
	ByAgent bool     `json:"byAgent,omitempty"`
	// Attempt marks a failure that showed in a piped or partial run.
	Attempt bool `json:"attempt,omitempty"`
	// Repeats names another check of the receipt that ran all of this one's tests, so that they count once.
	Repeats string `json:"repeats,omitempty"`
	Outcome
}

// CycleResult is how one cycle stands.
type CycleResult struct {
	Name   string      `json:"name"`
	Status CycleStatus `json:"status"`
	Reason string      `json:"reason,omitempty"`
	Why    Reason      `json:"-"`
	// Steps are the latest fresh calls.
	Steps []Evidence `json:"steps,omitempty"`
}

// FlagKind names a warning that stands beside a badge.
type FlagKind string

// The flags. None of them raises a badge.
const (
	FlagClaimedNotChecked FlagKind = "claimed_not_checked"
	FlagTestsWeakened     FlagKind = "tests_weakened"
	FlagChecksChanged     FlagKind = "checks_changed"
	FlagFlaky             FlagKind = "flaky"
)

// Flag is a warning beside the badge.
type Flag struct {
	Kind   FlagKind `json:"kind"`
	Detail string   `json:"detail"`
	Why    Reason   `json:"-"`
}

// Status is the workspace at a glance.
type Status struct {
	// Root is the workspace's absolute path.
	Root    string `json:"root"`
	Mode    Mode   `json:"mode"`
	Trusted bool   `json:"trusted"`
	// GitTree is the id that `git add -A && git write-tree` would print. Fingerprint, which
	// receipts carry, usually equals it: see Snapshot.GitTree.
	GitTree     string  `json:"fingerprint"`
	Fingerprint string  `json:"snapshot"`
	WorkingTree Receipt `json:"workingTree"`
	// Turns are the recent ones, newest first.
	Turns []Receipt `json:"turns"`
	// Running lists the checks that any Proofmark process is running now.
	Running  []string `json:"running,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
}

// Progress reports a check's start or end while it is being verified.
type Progress struct {
	Check Check
	// Run is nil at the start.
	Run *Run
	// Reused marks a run that was already on record.
	Reused bool
	// Trial is set, with no Run, as a trial of the check starts. It says what is tried.
	Trial string
}
