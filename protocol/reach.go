package protocol

// Basis says how it is known that evidence bears on a file.
type Basis string

// The bases.
const (
	// Observed evidence was seen to compile, load or open the file.
	Observed Basis = "observed"
	// Declared evidence is taken to bear on the file because of where the file lies.
	Declared Basis = "declared"
)

// Reach is what one run was seen to compile, load or open. Its lists of files are sorted.
type Reach struct {
	V int `json:"v"`
	// Run is the id of the run, so that one run's record is never taken for another's.
	Run string `json:"run"`
	// Runners names the known programs that were seen at work.
	Runners []string `json:"runners,omitempty"`
	// Languages are those whose source the observers could see.
	Languages []string `json:"languages,omitempty"`
	// Loaded files were compiled, type-checked or loaded as code. Opened files were only read.
	Loaded []string `json:"loaded,omitempty"`
	Opened []string `json:"opened,omitempty"`
	// Raised lists the files whose loading ended in an error. It only explains why one is not in Loaded.
	Raised []string `json:"raised,omitempty"`
	// Tested lists the test files in which a test ran. Idle lists those that a runner loaded
	// without running any of their tests.
	Tested []string `json:"tested,omitempty"`
	Idle   []string `json:"idle,omitempty"`
	// Settings holds patterns for the names of the runners' manifests, lock files and settings.
	Settings []string `json:"settings,omitempty"`
	// SeesOpens says that every file which the run opened is listed.
	SeesOpens bool `json:"seesOpens,omitempty"`
	// Declares marks a run whose code ran where no observer can see it, such as in a browser. It
	// proves the files in its folder on the Declared basis.
	Declares bool `json:"declares,omitempty"`
	// Missing says which runner should have left a record and left none, and what to do.
	Missing string `json:"missing,omitempty"`
}

// Copy is a changed file of which a run loaded another copy.
type Copy struct {
	Path string `json:"path"`
	// Loaded is where the copy lies, and Fix the step that makes the check load the file itself.
	Loaded string `json:"loaded"`
	Fix    string `json:"fix"`
}

// TestStatus is how one test ended.
type TestStatus string

// The ways a test can end.
const (
	TestPassed  TestStatus = "passed"
	TestFailed  TestStatus = "failed"
	TestSkipped TestStatus = "skipped"
)

// TestResult is how one test of a run ended.
type TestResult struct {
	// Path is the test's file, if that is known. Name is spelt as in a Failure's Test.
	Path   string     `json:"path,omitempty"`
	Name   string     `json:"name"`
	Status TestStatus `json:"status"`
}

// Reasons about reach.
const (
	ReasonUnreached      ReasonCode = "unreached"       // Names are source files
	ReasonRaised         ReasonCode = "raised"          // Names are source files
	ReasonUnopened       ReasonCode = "unopened"        // Names are other files
	ReasonNotOnDisk      ReasonCode = "not_on_disk"     // Path is not checked out
	ReasonUntested       ReasonCode = "untested"        // Names are test files
	ReasonMayReach       ReasonCode = "may_reach"       // Check has not been tried
	ReasonOtherCopy      ReasonCode = "other_copy"      // Check loaded Names[0] in place of Path; Detail is the fix
	ReasonUnobserved     ReasonCode = "unobserved"      // Check
	ReasonReachLost      ReasonCode = "reach_lost"      // Check
	ReasonReachMissing   ReasonCode = "reach_missing"   // Check, Detail
	ReasonUnreachedCount ReasonCode = "unreached_count" // Names are files
	ReasonRanInstead     ReasonCode = "stood_in"        // Check ran in place of a recipe; Parts say why that cannot run
	// Parts say what is wrong with a type check that nobody asked for
	ReasonOnlyNoted ReasonCode = "only_noted"
)
