package protocol

import (
	"encoding/json"
	"time"
)

// Cycle is an enabled platform: when it is due, and what its pass needs.
type Cycle struct {
	Name     string   `json:"name"`
	Patterns []string `json:"patterns"`
	// Needs must all be met.
	Needs []Need `json:"needs"`
	// Unavailable says why the cycle cannot run on this machine, if it cannot.
	Unavailable string `json:"unavailable,omitempty"`
}

// Need is met by a call that shows any one of AnyOf.
type Need struct {
	AnyOf []string `json:"anyOf"`
	// How tells the agent what to do, as in "a screenshot (bdt_screenshot)".
	How string `json:"how"`
}

// ObservedError is an error that a driver saw. A pass verdict must mention it.
type ObservedError struct {
	Text string `json:"text"`
	// Keys are short phrases. A verdict may mention the error by any of them, or by Text.
	Keys []string `json:"keys,omitempty"`
}

// Evidence is one call of a driver's tool. It holds no secret.
type Evidence struct {
	At    time.Time `json:"at"`
	Cycle string    `json:"cycle"`
	Tool  string    `json:"tool"`
	// Args are the call's arguments in the form that a scenario would save.
	Args    json.RawMessage `json:"args,omitempty"`
	Summary string          `json:"summary,omitempty"`
	// OK is false for a call that failed; such a call shows nothing.
	OK bool `json:"ok"`
	// Shows lists what the call demonstrated, in the words of Need.AnyOf.
	Shows []string `json:"shows,omitempty"`
	// Expectation marks a call that asserted something.
	Expectation bool            `json:"expectation,omitempty"`
	Errors      []ObservedError `json:"errors,omitempty"`
	// Screenshot is an absolute path.
	Screenshot string `json:"screenshot,omitempty"`
	// Frame is the absolute path of the step's picture in the cycle's recording, with secrets
	// painted over. The file is written after the call, and is missing if the next call came too
	// soon.
	Frame string `json:"frame,omitempty"`
	// Stubbed marks a call on a page whose requests a stub answered. It says nothing about the
	// server.
	Stubbed bool `json:"stubbed,omitempty"`
	// ChangedNoData marks a call that is known to have changed no data.
	ChangedNoData bool `json:"harmless,omitempty"`
	// App names the app that answered, if one of the project's did.
	App string `json:"app,omitempty"`
	// Ran lists the files and lines that the driver and the observers saw run since the last call.
	Ran []FileCoverage `json:"ran,omitempty"`
	// Watched marks a call on a program that had an observer. Unwatched lists the languages that
	// may have run without one.
	Watched   bool     `json:"watched,omitempty"`
	Unwatched []string `json:"unwatched,omitempty"`
	// OutsideApp marks a call that did not go to the project's own program, such as a query.
	OutsideApp bool `json:"aside,omitempty"`
	// Before and After are the fingerprints around the call.
	Before string `json:"before"`
	After  string `json:"after"`
}

// VerdictStatus is what the agent says of its cycles.
type VerdictStatus string

// The verdicts that an agent can give.
const (
	VerdictPass          VerdictStatus = "pass"
	VerdictFail          VerdictStatus = "fail"
	VerdictNotApplicable VerdictStatus = "not_applicable"
	VerdictBlocked       VerdictStatus = "blocked"
)

// Verdict is the agent's statement. Only evidence makes it count.
type Verdict struct {
	Status VerdictStatus `json:"status"`
	Checks []string      `json:"checks,omitempty"`
	Issues []string      `json:"issues,omitempty"`
	Fixes  []string      `json:"fixes,omitempty"`
	Reason string        `json:"reason,omitempty"`
	// NotApplicable exempts cycles by name, each with its reason.
	NotApplicable map[string]string `json:"notApplicable,omitempty"`

	// At and Fingerprint say when, and on which snapshot, the verdict was given.
	At          time.Time `json:"at,omitzero"`
	Fingerprint string    `json:"fingerprint,omitempty"`
	// Unsupported marks a pass that became a fail for lack of evidence.
	Unsupported bool `json:"unsupported,omitempty"`
}

// CycleStatus is where a cycle stands.
type CycleStatus string

// The states of a cycle.
const (
	CyclePassed        CycleStatus = "passed"
	CycleFailed        CycleStatus = "failed"
	CycleNotApplicable CycleStatus = "not_applicable"
	CycleBlocked       CycleStatus = "blocked"
	CycleMissing       CycleStatus = "missing"
)

// Reasons about what a cycle reached.
const (
	ReasonCycleUnreached   ReasonCode = "cycle_unreached"   // Cycle; Parts say why, for each of its files
	ReasonCycleUnexecuted  ReasonCode = "cycle_idle"        // Cycle, Path; Functions hold the spans of changed lines
	ReasonCycleUnloaded    ReasonCode = "cycle_unloaded"    // Cycle, Path
	ReasonCycleUnseen      ReasonCode = "cycle_unseen"      // Cycle, Path
	ReasonCycleUnexpected  ReasonCode = "cycle_unexpected"  // Cycle, Path
	ReasonReachedBy        ReasonCode = "reached_by"        // Cycle is the other one
	ReasonByPattern        ReasonCode = "by_pattern"        // Cycle, as evidence
	ReasonRefusedAll       ReasonCode = "refused_all"       // Parts are refusals
	ReasonRefusedUnreached ReasonCode = "refused_unreached" // Parts are those of each cycle
)
