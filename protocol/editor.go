package protocol

import "time"

// EditorStatus is the result of the LSP request proofmark/status and the
// parameters of the notification proofmark/didChangeStatus: one workspace's
// Status, and what only an editor shows.
type EditorStatus struct {
	Status
	// Branch judges all the work that is not merged into the default branch.
	Branch Receipt `json:"branch"`
	// Title is the branch's badge, such as "✓ Verified · 41 tests". Summary is all
	// that a status bar says: it names Proofmark, and counts what needs review.
	Title   string `json:"title"`
	Summary string `json:"summary"`
	// Review lists what a person should look at in the branch, worst first. MoreToReview counts
	// what did not fit.
	Review       []ReviewItem `json:"review"`
	MoreToReview int          `json:"moreToReview,omitempty"`
	// Sessions are those of Turns, newest first. OlderTurns counts the turns that proofmark.olderTurns can still add.
	Sessions   []SessionName `json:"sessions"`
	OlderTurns int           `json:"olderTurns,omitempty"`
	// Hooks is "ok", "missing", "never_fired" or "faulty", and HooksAdvice says what to do about it.
	Hooks       string `json:"hooks"`
	HooksAdvice string `json:"hooksAdvice,omitempty"`
	// Error says why there is no status, as with a broken settings file.
	Error string `json:"error,omitempty"`
}

// SessionName is how a person tells one session from another.
type SessionName struct {
	Session string `json:"session"`
	Client  string `json:"client"`
	// Name is the client and the time of the first prompt, as in "claude 14:02".
	Name      string    `json:"name"`
	StartedAt time.Time `json:"startedAt"`
}

// ReviewKind says why something needs review.
type ReviewKind string

// The kinds, worst first.
const (
	ReviewFailure    ReviewKind = "failure"
	ReviewFlag       ReviewKind = "flag"
	ReviewUnreached  ReviewKind = "unreached"
	ReviewUnverified ReviewKind = "unverified"
	ReviewNeverRan   ReviewKind = "never_ran"
	ReviewUnpinned   ReviewKind = "unpinned"
	ReviewOldFailure ReviewKind = "old_failure"
)

// ReviewItem is one thing that a person should look at.
type ReviewItem struct {
	Kind   ReviewKind `json:"kind"`
	Title  string     `json:"title"`
	Detail string     `json:"detail,omitempty"`
	// Path is empty for what is in no file. Line counts from 1.
	Path string `json:"path,omitempty"`
	Line int    `json:"line,omitempty"`
	// Args name the item's check, run, test or turn, as the commands take them.
	Args CommandArgs `json:"args"`
}

// Marks is the result of the LSP request proofmark/marks: what to draw beside
// a document's lines.
type Marks struct {
	// Regions are the lines that turns wrote.
	Regions []Mark `json:"regions"`
	// Executed and Unexecuted are the changed lines that passing evidence ran, and did not.
	Executed   []Mark `json:"executed"`
	Unexecuted []Mark `json:"unexecuted"`
}

// Mark is a run of lines. They count from 0, as in LSP, and End is included.
type Mark struct {
	Start int   `json:"start"`
	End   int   `json:"end"`
	Badge Badge `json:"badge,omitempty"`
	// Session and Turn name the turn that wrote a region.
	Session string `json:"session,omitempty"`
	Turn    int    `json:"turn,omitempty"`
}

// CommandArgs is the one, optional argument of each LSP command.
type CommandArgs struct {
	// URI is a file or folder of the workspace that is meant.
	URI string `json:"uri,omitempty"`
	// Session and Turn name a turn; without them the branch's unmerged work is meant.
	Session string `json:"session,omitempty"`
	Turn    int    `json:"turn,omitempty"`
	Check   string `json:"check,omitempty"`
	Run     string `json:"run,omitempty"`
	Cycle   string `json:"cycle,omitempty"`
	Mode    Mode   `json:"mode,omitempty"`
	// Test names a failed test of Check, for proofmark.addKnown.
	Test string `json:"test,omitempty"`
	// Line is the cursor's, from 0, for proofmark.nextUnexecuted. Without it, the command continues
	// from where it last moved the cursor.
	Line *int `json:"line,omitempty"`
	// Return asks a command that shows a document to return it instead.
	Return bool `json:"return,omitempty"`
}

// Document is what a command that shows something returns.
type Document struct {
	Title string `json:"title"`
	// Language is "markdown", "diff" or "log".
	Language string `json:"language"`
	Text     string `json:"text"`
	// Follows is set on a receipt. Pass it to proofmark.showTurn to get the receipt's newest text.
	Follows *CommandArgs `json:"follows,omitempty"`
}

// Question is the parameters of the LSP request proofmark/ask, which goes to an
// editor that has pickers. It answers with an Answer, or null if the person declines.
type Question struct {
	// Kind is "one" or "many" of Options, "text", or "confirm", whose one option agrees.
	Kind    string   `json:"kind"`
	Title   string   `json:"title"`
	Detail  string   `json:"detail,omitempty"`
	Options []Option `json:"options,omitempty"`
}

// Option is one choice in a Question.
type Option struct {
	Label string `json:"label"`
	// Note stands beside the label, and Detail says what the choice means.
	Note   string `json:"note,omitempty"`
	Detail string `json:"detail,omitempty"`
	// Picked marks what is chosen to begin with.
	Picked bool `json:"picked,omitempty"`
}

// Answer holds the indexes of the chosen options, or the text that was typed.
type Answer struct {
	Picked []int  `json:"picked,omitempty"`
	Text   string `json:"text,omitempty"`
}

// FileVersions is the result of the LSP request proofmark/diff: one file
// before and after a turn.
type FileVersions struct {
	Old string `json:"old"`
	New string `json:"new"`
}
