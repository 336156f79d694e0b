package protocol

// Kind says what a check does, and so what its pass can prove.
type Kind string

// The kinds of check. A saved scenario is a check of KindScenario, so that its
// replays are runs like any other.
const (
	KindTest      Kind = "test"
	KindBuild     Kind = "build"
	KindTypecheck Kind = "typecheck"
	KindLint      Kind = "lint"
	KindFormat    Kind = "format"
	KindCustom    Kind = "custom"
	KindScenario  Kind = "scenario"
)

// Check is a command whose runs are evidence.
type Check struct {
	// ID is "go:test", "web/npm:test", "custom:e2e" or "scenario:login".
	ID    string `json:"id"`
	Kind  Kind   `json:"kind"`
	Label string `json:"label"`
	// Command is the check as a shell line. It is what runs unless Argv is set.
	Command string `json:"command"`
	// Cwd is the check's folder, "." for the workspace itself.
	Cwd       string            `json:"cwd"`
	Argv      []string          `json:"argv,omitempty"`
	Env       map[string]string `json:"env,omitempty"`
	TimeoutMs int               `json:"timeoutMs,omitempty"`

	Required   bool `json:"required,omitempty"`
	Conclusive bool `json:"conclusive,omitempty"`
	// Advisory marks a check that an IronBee file does not require. It runs, and never blocks.
	Advisory bool `json:"advisory,omitempty"`
	// Paths are globs from the workspace's root. When set, they alone say
	// what the check covers and what makes its runs stale.
	Paths []string `json:"paths,omitempty"`
	// Coverage names a coverage report that the check writes, from Cwd.
	Coverage string `json:"coverage,omitempty"`

	// Ecosystem is the one that discovered the check ("go", "node", "make").
	// It is empty for a configured check.
	Ecosystem string `json:"ecosystem,omitempty"`
	Scope     Scope  `json:"scope,omitzero"`
	// Package is the name by which a workspace's tool picks this member.
	Package string `json:"package,omitempty"`
	// Script is the project's own text behind Command, such as a package.json
	// script or a Makefile recipe, with what that calls.
	Script string `json:"script,omitempty"`
	// Equivalents are other shell lines that do all that Command does in this project.
	Equivalents []string `json:"equivalents,omitempty"`
	// DependsOn lists the folders of the sub-projects that this one uses.
	DependsOn []string `json:"dependsOn,omitempty"`
	// After lists the checks that must have passed on the same files before a
	// run of this one means anything, as a build whose output the tests import.
	After []string `json:"after,omitempty"`
	// SameAs names a check that does this one's work and is preferred.
	SameAs string `json:"sameAs,omitempty"`
	// PartOf names a check that runs all of this one's tests and more, as a workspace's root does a member's.
	PartOf string `json:"partOf,omitempty"`
	// Wraps names the check of the same folder whose runner this recipe starts.
	Wraps string `json:"wraps,omitempty"`
	// NoTests marks a test check that is known to have no test to run.
	NoTests bool `json:"noTests,omitempty"`
	// Observable says that its command names a program whose reach can be observed.
	Observable bool `json:"observable,omitempty"`
	// Exclusive says that it may build other sub-projects in place, so no two such checks run at once.
	Exclusive bool `json:"exclusive,omitempty"`
	// Settings holds patterns for the names of its programs' manifests, lock files and settings.
	Settings []string `json:"settings,omitempty"`
	// Cycles lists the platforms that a scenario exercises.
	Cycles []string `json:"cycles,omitempty"`

	// Definition is a digest of all that decides what a run does. A run of
	// another definition is stale.
	Definition string `json:"definition,omitempty"`
}

// Scope says which files a check covers if it has no Paths. The zero Scope is the check's whole
// folder, in any language.
type Scope struct {
	// Dirs are covered and Except are not; a file's deepest match decides.
	Dirs   []string `json:"dirs,omitempty"`
	Except []string `json:"except,omitempty"`
	// Languages limits which source files a run that is not observed can prove.
	Languages []string `json:"languages,omitempty"`
	// Others are the languages for which the folder has other checks, and which this one does not cover.
	Others []string `json:"others,omitempty"`
	// Unreadable lists manifests that could not be read, and their folders. Only an observed run proves those.
	Unreadable []string `json:"unreadable,omitempty"`
}

// Choice is a check with the reason that it was selected or passed over.
type Choice struct {
	Check
	Chosen bool   `json:"chosen"`
	Why    string `json:"why"`
}
