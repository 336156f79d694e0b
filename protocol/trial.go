package protocol

// Depth says how far the evidence goes for one changed function.
type Depth string

// The depths, from the shallowest.
const (
	// DepthUnreached is a function whose file no passing check compiled or loaded.
	DepthUnreached Depth = "unreached"
	// DepthBuilt is one that was compiled, type-checked or loaded, and not seen to run.
	DepthBuilt Depth = "built"
	// DepthRan is one that a passing test or cycle executed.
	DepthRan Depth = "ran"
	// DepthPinned is one without whose change a test fails.
	DepthPinned Depth = "pinned"
)

// FunctionResult is how one changed function stands.
type FunctionResult struct {
	Path string `json:"path"`
	Name string `json:"name"`
	// Line and EndLine count from 1.
	Line    int   `json:"line"`
	EndLine int   `json:"endLine"`
	Depth   Depth `json:"depth"`
	// Tried says that the tests were run without the function's change.
	Tried bool `json:"tried,omitempty"`
	// Trivial marks a function that only logs, gets or sets, and so is neither tried nor counted.
	Trivial bool `json:"trivial,omitempty"`
	// Reason says which test pins the function, which to strengthen, or why it was not tried.
	Reason string `json:"reason,omitempty"`
	Why    Reason `json:"-"`
}

// TrialLevel says which trials run unasked.
type TrialLevel string

// The values of verification.trials.
const (
	TrialsOff       TrialLevel = "off"
	TrialsTests     TrialLevel = "tests"
	TrialsFunctions TrialLevel = "functions"
)

// The flags that trials raise.
const (
	FlagExpectationsChanged FlagKind = "expectations_changed"
	FlagPassesWithoutChange FlagKind = "passes_without_change"
)

// Quiet reports whether honest work often raises this flag, so that it is never shown beside the
// badge.
func (k FlagKind) Quiet() bool { return k == FlagExpectationsChanged || k == FlagPassesWithoutChange }

// KnownFailure is a failure that a person has accepted.
type KnownFailure struct {
	Check   string `json:"check"`
	File    string `json:"file,omitempty"`
	Test    string `json:"test"`
	Message string `json:"message,omitempty"`
}

// Rest says how the other tests fared in a run whose only failures are known ones.
type Rest string

// The values of Rest. It is empty if the other tests were not looked at.
const (
	// RestPassed says that they passed on their own. The run's reach and lines are theirs alone.
	RestPassed Rest = "passed"
	// RestCut says that the runner may have stopped at a known failure.
	RestCut Rest = "cut"
	// RestUnproven says that they could not be run on their own, or did not pass so.
	RestUnproven Rest = "unproven"
)

// Trials is all that has been tried on, or for, one snapshot.
type Trials struct {
	V         int             `json:"v"`
	Baselines []Baseline      `json:"baselines,omitempty"`
	Tests     []TestsTrial    `json:"tests,omitempty"`
	Functions []FunctionTrial `json:"functions,omitempty"`
}

// Baseline is what a check did on the snapshot from before a session's changes.
type Baseline struct {
	Check string `json:"check"`
	// Asked lists the failures that the baseline was run for. Whole says that it ran every test,
	// and so tells the age of any failure.
	Asked []Failure `json:"asked,omitempty"`
	Whole bool      `json:"whole,omitempty"`
	Outcome
	// NotTried is why the baseline gave no answer.
	NotTried string `json:"notTried,omitempty"`
}

// TestsTrial is what one check's changed tests did on the old code, and its old tests on the new.
type TestsTrial struct {
	Check string `json:"check"`
	// Base is the snapshot that holds the old code and tests.
	Base string `json:"base"`
	// Fail, Unbuilt and Pass name the turn's tests by what they do on the old code. Pass holds only added ones.
	Fail    []string `json:"fail,omitempty"`
	Unbuilt []string `json:"unbuilt,omitempty"`
	Pass    []string `json:"pass,omitempty"`
	// Added names the tests that the turn added.
	Added []string `json:"added,omitempty"`
	// Expected names the tests whose old versions fail on the new code.
	Expected []string `json:"expected,omitempty"`
	// NotTried is why one of the two trials, or both, gave no answer.
	NotTried string `json:"notTried,omitempty"`
}

// FunctionTrial is what the tests did without one function's change.
type FunctionTrial struct {
	Path string `json:"path"`
	Name string `json:"name"`
	Line int    `json:"line"`
	// Old is the blob of the file before the change.
	Old string `json:"old,omitempty"`
	// Emptied says that the body was emptied, and not put back as it was.
	Emptied bool `json:"emptied,omitempty"`
	// Failed names tests that fail without the change. If there are none, Nearest names the test files to strengthen.
	Failed   []string `json:"failed,omitempty"`
	Nearest  []string `json:"nearest,omitempty"`
	Trivial  bool     `json:"trivial,omitempty"`
	NotTried string   `json:"notTried,omitempty"`
	// Waiting marks one that was not tried only because others came first.
	Waiting bool `json:"waiting,omitempty"`
}

// Reasons about trials, and about whether a failure is new.
const (
	ReasonOnlyOld            ReasonCode = "only_old"            // Count failures
	ReasonAlsoOld            ReasonCode = "also_old"            // Count failures
	ReasonNotTried           ReasonCode = "not_tried"           // Detail is the cause; Count is 1 if others came first
	ReasonNoBaseline         ReasonCode = "no_baseline"         // Check; Detail is the cause
	ReasonTestsNotTried      ReasonCode = "tests_not_tried"     // Check; Detail is the cause
	ReasonKnownAccepted      ReasonCode = "known_accepted"      // Check; Names are tests
	ReasonKnownPasses        ReasonCode = "known_passes"        // Check; Names are tests
	ReasonKnownCut           ReasonCode = "known_cut"           // Check
	ReasonKnownRestUnproven  ReasonCode = "known_rest_unproven" // Check
	ReasonKnownUnsettled     ReasonCode = "known_unsettled"     // Check
	ReasonFailWithout        ReasonCode = "fail_without"        // Names are tests, of which Count are new
	ReasonUnbuiltWithout     ReasonCode = "unbuilt_without"     // Names are tests, of which Count are new
	ReasonPassWithout        ReasonCode = "pass_without"        // Names are tests
	ReasonExpectationChanged ReasonCode = "expectation_changed" // Names are tests
	ReasonPinnedBy           ReasonCode = "pinned_by"           // Names are tests; Count is 1 if the body was emptied
	// Names are test files; Count is 1 if the body was emptied
	ReasonUnpinned    ReasonCode = "unpinned"
	ReasonTrivial     ReasonCode = "trivial"
	ReasonNeverCalled ReasonCode = "never_called"
)
