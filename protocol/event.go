package protocol

import "time"

// EventKind is a kind of hook event, the same for every client.
type EventKind string

// The events that Proofmark acts on.
const (
	EventSessionStart  EventKind = "session_start"
	EventSessionEnd    EventKind = "session_end"
	EventPrompt        EventKind = "prompt"
	EventToolStart     EventKind = "tool_start"
	EventToolEnd       EventKind = "tool_end"
	EventSubagentStart EventKind = "subagent_start"
	EventSubagentStop  EventKind = "subagent_stop"
	// EventMessage carries the agent's last message, for a client whose stop event lacks it.
	EventMessage   EventKind = "message"
	EventStop      EventKind = "stop"
	EventInterrupt EventKind = "interrupt"
)

// Event is what a client told its hook.
type Event struct {
	Kind    EventKind
	Client  string
	Session string
	// Dir is the event's folder, as an absolute path.
	Dir string
	// OtherDirs are the further folders of a window that has several open.
	OtherDirs []string
	// Key is the same for two deliveries of one event, and differs between
	// events. It is empty for clients that deliver each event once.
	Key string
	// Subagent is the id of the sub-agent that the event is about or comes from.
	Subagent string
	// Parent is set where Session is a sub-agent's own: it names who started it.
	Parent string
	// MayBeSubagent marks a client whose sub-agents look like sessions of their own.
	MayBeSubagent bool

	// Prompt is the prompt's text.
	Prompt string
	// Continues marks a prompt that no person typed.
	Continues bool

	Tool ToolCall

	// Message is the agent's last message.
	Message string
	// Background lists the work that is still running at a stop. It is nil
	// where the client does not say; sub-agents' own events then decide.
	Background []Task
	// MaxSendBacks is how often the client lets a stop be refused, or 0 for no limit.
	MaxSendBacks int
	// Usage sums what the session has cost since the given time. It is nil
	// where the client does not say.
	Usage func(since time.Time) Usage
}

// ToolKind says what a tool call can do to the workspace.
type ToolKind string

// The kinds of tool.
const (
	// ToolEdit writes the files that the call names.
	ToolEdit  ToolKind = "edit"
	ToolShell ToolKind = "shell"
	// ToolRead cannot change a file.
	ToolRead ToolKind = "read"
	// ToolProofmark is one of Proofmark's own MCP tools.
	ToolProofmark ToolKind = "proofmark"
	// ToolDelegate starts a sub-agent whose own events do not name their parent.
	ToolDelegate ToolKind = "delegate"
	ToolOther    ToolKind = "other"
)

// ToolCall is the start or the end of one of the agent's tool calls.
type ToolCall struct {
	ID   string
	Name string
	Kind ToolKind
	// Paths are the absolute paths that an edit writes or removes.
	Paths []string
	// Command is a shell call's line. It starts in the event's Dir.
	Command string
	// Shell is set by a client whose shell may keep its folder between calls.
	Shell ShellFolder
	// Background marks a call that goes on after its end is reported.
	Background bool

	// Failed marks a call that ended in an error, and Interrupted one that
	// the user stopped.
	Failed      bool
	Interrupted bool
	// ExitCode gives a shell call's status, and false when it is not known.
	// It may read the client's transcript, so it is asked only for checks.
	ExitCode func() (int, bool)
	Output   string
	// OutputCut marks output of which the client left a part out.
	OutputCut  bool
	DurationMs int64
}

// ShellFolder says how a call relates to the current folder of a shell that is kept between calls.
type ShellFolder struct {
	// Assumed marks a call that runs in the event's Dir only if the shell has not left it.
	Assumed bool
	// Leaves marks a call that may move the shell out of its starting folder, and Returns one that
	// moves it back.
	Leaves, Returns bool
}

// Task is work that runs in the background.
type Task struct {
	// Command is set for a shell task; a sub-agent or MCP call has none.
	Command string
}

// Reply is the engine's answer to an event. The hook turns it into text.
type Reply struct {
	// Brief asks that the agent be told, at a session's start, how to finish.
	Brief bool
	// SendBack is set when the gate refuses a stop.
	SendBack *SendBack
	// Receipts are those of a turn that has just ended, one a workspace.
	Receipts []Receipt
	Detail   Detail
	// BackgroundFailures lists, at a prompt, the checks that failed in the background and still
	// fail.
	BackgroundFailures []BackgroundFailure
	// Notices are for the user.
	Notices []string
	// Upkeep lists the workspaces that have something to export or to prune.
	Upkeep []string
}

// BackgroundFailure is a failed check, with the reason in words and the absolute path of its saved
// output.
type BackgroundFailure struct {
	CheckResult
	Reason, Output string
}

// SendBack is why the gate refuses a stop.
type SendBack struct {
	Receipt Receipt
	Gaps    []Gap
	// Attempt counts from 1 to Of.
	Attempt, Of int
	// Strict says that blocked and not_applicable verdicts will be refused.
	Strict bool
	// Root is the workspace's absolute path, and Outputs maps a run's id to
	// the absolute path of its saved output.
	Root    string
	Outputs map[string]string
}

// GapKind says what kind of thing a turn lacks for Verified.
type GapKind string

// The kinds of gap.
const (
	// GapNotRun is a wanted check with no fresh run.
	GapNotRun      GapKind = "not_run"
	GapFailed      GapKind = "failed"
	GapTimedOut    GapKind = "timed_out"
	GapCouldNotRun GapKind = "could_not_run"
	// GapNoProof is a fresh pass that proves nothing.
	GapNoProof GapKind = "no_proof"
	// GapCycle is a due cycle with no accepted verdict.
	GapCycle GapKind = "cycle"
	// GapCycleFailed is a fresh fail verdict.
	GapCycleFailed GapKind = "cycle_failed"
	// GapLines is changed code that no passing evidence executed.
	GapLines GapKind = "lines"
	// GapWeakened is tests that the turn took away.
	GapWeakened GapKind = "tests_weakened"
)

// Gap is one thing that is missing for Verified, and that someone could supply.
type Gap struct {
	Kind GapKind `json:"kind"`
	// Check or Cycle says what the gap is about.
	Check string `json:"check,omitempty"`
	Cycle string `json:"cycle,omitempty"`
	// Detail says what is missing, in words for the agent.
	Detail string `json:"detail,omitempty"`
	Why    Reason `json:"-"`
	// EnforceOnly marks a gap that only the enforce mode acts on.
	EnforceOnly bool `json:"required,omitempty"`
	// PassedBefore marks a timed-out check that has passed on some snapshot.
	PassedBefore bool `json:"passedBefore,omitempty"`
	// Own marks a gap that concerns a change made by the turn's own agent.
	Own bool `json:"own,omitempty"`
	// Excused marks a gap that an accepted blocked verdict explains.
	Excused bool `json:"excused,omitempty"`
	// RerunMayHelp marks a doubtful pass that another run may confirm, as after an install.
	RerunMayHelp bool `json:"curable,omitempty"`
	// Advisory marks a gap whose check the gate runs, but never sends the agent back for.
	Advisory bool `json:"advisory,omitempty"`
	// RunsInBackground marks a gap whose check the background may run.
	RunsInBackground bool `json:"-"`
	// AlreadyFailing marks a failed check with no new failure. Uninformative marks one of those
	// that names no failure or passes no test.
	AlreadyFailing bool `json:"old,omitempty"`
	Uninformative  bool `json:"blind,omitempty"`
	// Replay marks a gap whose check is a scenario.
	Replay bool `json:"replay,omitempty"`
}
