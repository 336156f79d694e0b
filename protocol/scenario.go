package protocol

import "encoding/json"

// Scenario is the saved calls of a cycle.
type Scenario struct {
	Name        string `json:"name"`
	File        string `json:"file"`
	Description string `json:"description,omitempty"`
	// Paths are globs of the files that it covers.
	Paths []string `json:"paths"`
	// KnownErrors are parts of the texts of errors that do not fail a replay.
	KnownErrors []string `json:"knownErrors,omitempty"`
	// Login names a scenario whose steps come first, and LoginScenario is that one, once it is loaded.
	Login         string    `json:"login,omitempty"`
	LoginScenario *Scenario `json:"-"`
	// SetUp makes the data that Steps need, and TearDown removes it, even after a failure.
	SetUp    []Step `json:"setUp,omitempty"`
	Steps    []Step `json:"steps"`
	TearDown []Step `json:"tearDown,omitempty"`
	// Cycles and Params are the platforms and the parameters that its steps use.
	Cycles []string `json:"cycles"`
	Params []string `json:"params,omitempty"`
}

// Step is one call to make.
type Step struct {
	Tool string          `json:"tool"`
	Args json.RawMessage `json:"args,omitempty"`
	// Line is the step's line in its scenario's file, counting from 1.
	Line int `json:"line,omitempty"`
}
