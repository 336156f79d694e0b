package protocol

import "time"

// RecordKind says what a line of a session's journal records.
type RecordKind string

// The kinds of record. A reader skips a kind that it does not know.
const (
	RecordSessionStart  RecordKind = "session_start"
	RecordSessionEnd    RecordKind = "session_end"
	RecordTurnStart     RecordKind = "turn_start"
	RecordTurnEnd       RecordKind = "turn_end"
	RecordResume        RecordKind = "resume"
	RecordCallStart     RecordKind = "call_start"
	RecordCallEnd       RecordKind = "call_end"
	RecordSubagentStart RecordKind = "subagent_start"
	RecordSubagentStop  RecordKind = "subagent_stop"
	RecordMessage       RecordKind = "message"
	RecordNote          RecordKind = "note"
	RecordEvidence      RecordKind = "evidence"
	RecordVerdict       RecordKind = "verdict"
	RecordGuidance      RecordKind = "guidance"
	RecordSendBack      RecordKind = "send_back"
)

// Record is one line of a session's journal.
type Record struct {
	V    int        `json:"v"`
	Kind RecordKind `json:"kind"`
	At   time.Time  `json:"at"`
	// Turn is the session's latest turn, and Open says whether it was still
	// open after this record. The last record thus tells where a session stands.
	Turn int  `json:"turn,omitempty"`
	Open bool `json:"open,omitempty"`

	Start    *TurnStart `json:"start,omitempty"`
	End      *TurnEnd   `json:"end,omitempty"`
	Call     *Call      `json:"call,omitempty"`
	Evidence *Evidence  `json:"evidence,omitempty"`
	Verdict  *Verdict   `json:"verdict,omitempty"`
	// Gaps are what a send-back asked for.
	Gaps []Gap `json:"gaps,omitempty"`
	// Text is a message, a note, a sub-agent's id, or the fingerprint at a
	// send-back or a delivery of guidance.
	Text string `json:"text,omitempty"`
}

// Intent is the mode word of a /proofmark-verify prompt.
type Intent string

// The intents. Any other prompt has none.
const (
	IntentReport Intent = "report"
	IntentFix    Intent = "fix"
)

// TurnStart is a turn's first record. It holds all that the turn inherits, so
// that no hook reads further back.
type TurnStart struct {
	Session string `json:"session"`
	Client  string `json:"client"`
	Seq     int64  `json:"seq"`
	// Prompt is the first line of what the user asked.
	Prompt   string   `json:"prompt,omitempty"`
	Intent   Intent   `json:"intent,omitempty"`
	Settings Settings `json:"settings"`
	// Snapshot is the workspace at the prompt.
	Snapshot Snapshot `json:"snapshot"`
	// Since is the tree on which the session's last turn ended, with what
	// branch switches have brought since. It is empty for a first turn.
	Since string `json:"since,omitempty"`
	// CarriedIn are the changes that interrupted turns made. They become this turn's own once it
	// calls a tool.
	CarriedIn []Change `json:"handed,omitempty"`
	// Adopted are the earlier changes that a /proofmark-verify prompt is about.
	Adopted []Change `json:"adopted,omitempty"`
	// UsesTools says that the session has reported a tool call before.
	UsesTools bool `json:"usesTools,omitempty"`
	// Lost says that the turn had begun before, and that its records cannot be read.
	Lost bool `json:"lost,omitempty"`
	// AuthorshipOffset is the length of the workspace's authorship journal at the prompt.
	AuthorshipOffset int64 `json:"claims,omitempty"`
}

// TurnEnd is a turn's last record.
type TurnEnd struct {
	Seq      int64    `json:"seq"`
	Snapshot Snapshot `json:"snapshot"`
	// Base is the tree whose difference from Snapshot is the turn's changes.
	Base string   `json:"base"`
	Own  []string `json:"own,omitempty"`
	// Altered lists the configured checks that the turn added or changed, and
	// SettingsChanged says that it changed any setting that bears on the gate.
	Altered         []string `json:"altered,omitempty"`
	SettingsChanged bool     `json:"settingsChanged,omitempty"`
	// CarriedOut are the turn's own changes that pass to the session's next turn.
	CarriedOut  []Change `json:"hands,omitempty"`
	Interrupted bool     `json:"interrupted,omitempty"`
	// RecordsReach is false for a turn of release 0.1.0, whose runs recorded no reach.
	RecordsReach bool `json:"byReach,omitempty"`
	// Receipt is the judgement at the stop, shown once the trees are gone.
	Receipt Receipt `json:"receipt"`
}

// Call is one of the agent's tool calls.
type Call struct {
	ID   string   `json:"id,omitempty"`
	Name string   `json:"name,omitempty"`
	Kind ToolKind `json:"kind"`
	// Paths are the files that an edit wrote.
	Paths      []string `json:"paths,omitempty"`
	Background bool     `json:"background,omitempty"`
	Failed     bool     `json:"failed,omitempty"`
	DurationMs int64    `json:"durationMs,omitempty"`
	// Checks are those that a shell call runs, on the snapshot Before.
	Checks []Check `json:"checks,omitempty"`
	Before string  `json:"before,omitempty"`
	// Attempts are recorded instead if the call turns out not to count as a run of Checks.
	Attempts []AttemptedCheck `json:"attempts,omitempty"`
	// AuthorshipOffset and Reflog mark the ends of the authorship journal and of HEAD's log when
	// the call started.
	AuthorshipOffset int64  `json:"claims,omitempty"`
	Reflog           string `json:"reflog,omitempty"`
	// OnlyIfPassed marks a shell line that counts only if it succeeds, since a failure could be any
	// of its commands'.
	OnlyIfPassed bool `json:"onlyIfPassed,omitempty"`

	// From and Until come from the records' times. Until is zero for a call
	// whose end was never reported.
	From  time.Time `json:"-"`
	Until time.Time `json:"-"`
}

// Authorship says who wrote a file: a session's edit tool, or a person's editor.
type Authorship struct {
	V    int       `json:"v"`
	At   time.Time `json:"at"`
	Path string    `json:"path"`
	// Session is empty for a person's save.
	Session string `json:"session,omitempty"`
	// Pending marks an edit that is about to be made.
	Pending bool `json:"pending,omitempty"`
}

// Turn is a turn's records, combined. The working tree is a Turn with only Settings.
type Turn struct {
	TurnStart
	Number    int
	StartedAt time.Time
	// End is nil while the turn is open.
	End     *TurnEnd
	EndedAt time.Time

	Calls []Call
	// Subagents lists those that have started and not stopped.
	Subagents []string
	// Message is the agent's last one, or the sentence of it that claims success.
	Message  string
	Notes    []string
	Evidence []Evidence
	Verdicts []Verdict
	// GuidedOn is the fingerprint on which guidance was delivered to the
	// current cycle; a verdict ends that cycle, and a sub-agent starts its own.
	GuidedOn string

	// Retries counts the send-backs, SentBack lists what they asked for, and
	// SentBackOn is the fingerprint at the last one.
	Retries    int
	SentBack   []Gap
	SentBackOn string
	// Damaged marks a turn one of whose records cannot be read.
	Damaged bool

	// Stop is set while the gate judges the turn.
	Stop Stop
}

// Stop is what the gate knows about the current stop.
type Stop struct {
	// Busy says that a sub-agent, MCP call or check of the turn is still running.
	Busy bool
	// Tried lists the checks that have run for this stop.
	Tried []string
}

// Session is one agent conversation, in summary.
type Session struct {
	ID        string    `json:"session"`
	Client    string    `json:"client"`
	Turns     int       `json:"turns"`
	UpdatedAt time.Time `json:"updatedAt"`
	// Last is the receipt of its latest turn.
	Last Receipt `json:"last"`
}
