package protocol

import "slices"

// Mode says what happens at the agent's stop.
type Mode string

// The modes, from the least to the most demanding.
const (
	ModeOff     Mode = "off"
	ModeMonitor Mode = "monitor"
	ModeAssist  Mode = "assist"
	ModeAuto    Mode = "auto"
	ModeEnforce Mode = "enforce"
)

// Detail says how much of a receipt is shown.
type Detail string

// The values of ui.receipt.
const (
	DetailQuiet    Detail = "quiet"
	DetailCompact  Detail = "compact"
	DetailDetailed Detail = "detailed"
)

// LineProof says what line coverage is used for.
type LineProof string

// The values of verification.lineProof.
const (
	LineProofOff     LineProof = "off"
	LineProofShow    LineProof = "show"
	LineProofRequire LineProof = "require"
)

// Settings are all layers merged, with defaults filled in, placeholders
// expanded, and what an untrusted project may not say left out.
type Settings struct {
	Mode   Mode `json:"mode"`
	Strict bool `json:"strict,omitempty"`
	// Fix is false when a fail verdict may end the turn as a report.
	Fix        bool     `json:"fix"`
	MaxRetries int      `json:"maxRetries"`
	AutoChecks []string `json:"autoChecks,omitempty"`
	// AutoByDefault says that no file sets AutoChecks.
	AutoByDefault bool `json:"autoByDefault,omitempty"`
	// Background lets the missing checks run by themselves after a stop.
	Background bool `json:"background,omitempty"`
	// Checks are the configured ones, with full ids and no Definition yet.
	Checks                []Check   `json:"checks,omitempty"`
	Parallel              int       `json:"parallel"`
	Ignore                []string  `json:"ignore,omitempty"`
	IgnoredVerifyPatterns []string  `json:"ignoredVerifyPatterns,omitempty"`
	LineProof             LineProof `json:"lineProof"`
	Receipt               Detail    `json:"receipt"`

	// Trials is empty in a turn of release 0.1.0.
	Trials        TrialLevel     `json:"trials,omitempty"`
	KnownFailures []KnownFailure `json:"knownFailures,omitempty"`

	Context ContextSettings `json:"context"`
	// Models maps a client's name, or "" for every client, to its verifier's model.
	Models    map[string]string           `json:"models,omitempty"`
	Platforms map[string]PlatformSettings `json:"platforms,omitempty"`
	Apps      []App                       `json:"apps,omitempty"`
	// Params fill a scenario's parameters. They may be secrets, so they are never stored.
	Params map[string]string `json:"-"`
	// Secrets maps a placeholder to the password or token that was put in its
	// place. What is stored holds the placeholder again.
	Secrets map[string]string `json:"-"`
	// AgentFolders are the names of the agents' own folders. No file sets them.
	AgentFolders []string `json:"-"`
	// Collector is the OTLP endpoint, or empty.
	Collector string `json:"-"`

	Trusted bool `json:"trusted"`
	// Withheld lists the keys that were left out for lack of trust.
	Withheld []string `json:"withheld,omitempty"`
	// Warnings are faults that cost only one key, such as a misspelling.
	Warnings []string `json:"warnings,omitempty"`
}

// ContextSettings steer which guidance reaches the agent.
type ContextSettings struct {
	Enable bool `json:"enable"`
	// Source is "git" or "actions".
	Source      string `json:"source"`
	CommitDepth int    `json:"commitDepth"`
	MaxBytes    int    `json:"maxBytes"`
	// Message is text, or "file:" and a path.
	Message string `json:"message,omitempty"`
}

// PlatformSettings are one platform's keys.
type PlatformSettings struct {
	Enable bool `json:"enable"`
	// VerifyPatterns is nil for the platform's own; an empty list turns the cycle off.
	VerifyPatterns           []string `json:"verifyPatterns"`
	AdditionalVerifyPatterns []string `json:"additionalVerifyPatterns,omitempty"`
	// Options are the driver's own keys, such as "executable", as text.
	Options map[string]string `json:"options,omitempty"`
}

// App says how to start one of the project's servers.
type App struct {
	Name string `json:"name"`
	// Command is a shell line, or a program when Args is not nil.
	Command string            `json:"command"`
	Args    []string          `json:"args,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	Cwd     string            `json:"cwd,omitempty"`
	// Ready is a URL that answers once the app is up.
	Ready string `json:"ready,omitempty"`
	// DependsOn names the apps to start first.
	DependsOn []string `json:"dependsOn,omitempty"`
	// Replay, if set, gives replays an instance of their own.
	Replay *AppReplay `json:"replay,omitempty"`
}

// AppReplay is what differs in an app's replay-only environment.
type AppReplay struct {
	// Command is a shell line.
	Command string            `json:"command,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	Ready   string            `json:"ready,omitempty"`
}

// Patterns returns the globs that make the cycle due, given the platform's own.
func (p PlatformSettings) Patterns(standard []string) []string {
	if p.VerifyPatterns != nil {
		standard = p.VerifyPatterns
	}
	if len(standard) == 0 {
		return standard
	}
	return slices.Concat(standard, p.AdditionalVerifyPatterns)
}

// Client is what the settings and the judge must know of a coding agent.
type Client struct {
	Name string
	// Folder holds its own files in a project, which need no proof. It may be empty.
	Folder string
	// SharesModel says that it takes a verification.model that names no client.
	SharesModel bool
}
