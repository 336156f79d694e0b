package protocol

// EditorStatus is the result of the LSP request proofmark/status and the
// parameters of the notification proofmark/didChangeStatus: one workspace's
// Status, and what only an editor shows.
type EditorStatus struct {
	Status
	// Branch judges all the work that is not merged into the default branch.
	Branch Receipt `json:"branch"`
	// Title is the status bar's text, such as "✓ Verified · 41 tests".
	Title string `json:"title"`
	// Hooks is "ok", "missing", "never_fired" or "faulty", and HooksAdvice says what to do about it.
	Hooks       string `json:"hooks"`
	HooksAdvice string `json:"hooksAdvice,omitempty"`
	// Error says why there is no status, as with a broken settings file.
	Error string `json:"error,omitempty"`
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
}

// CommandArgs is the one, optional argument of each LSP command.
type CommandArgs struct {
	// URI is a file or folder of the workspace that is meant.
	URI string `json:"uri,omitempty"`
	// Session and Turn name a turn; without them the working tree is meant.
	Session string `json:"session,omitempty"`
	Turn    int    `json:"turn,omitempty"`
	Check   string `json:"check,omitempty"`
	Run     string `json:"run,omitempty"`
	Cycle   string `json:"cycle,omitempty"`
	Mode    Mode   `json:"mode,omitempty"`
	// Test names a failed test of Check, for proofmark.addKnown.
	Test string `json:"test,omitempty"`
	// Line is the cursor's, from 0, for proofmark.nextUnexecuted. Without it, the
	// command goes on from where it last led.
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
}

// FileVersions is the result of the LSP request proofmark/diff: one file
// before and after a turn.
type FileVersions struct {
	Old string `json:"old"`
	New string `json:"new"`
}
