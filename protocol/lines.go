package protocol

// FileCoverage says which lines of one file ran. Lines count from 1.
type FileCoverage struct {
	Path string `json:"path"`
	Hit  []int  `json:"hit,omitempty"`
	// Missed lists executable lines that did not run. A probe leaves it
	// empty, since it knows only its own line.
	Missed []int `json:"missed,omitempty"`
	// Partial says that lines outside Hit may have run too.
	Partial bool `json:"partial,omitempty"`
	// Uncalled lists the lines of Hit that may only have defined a function, without a call of it.
	Uncalled []int `json:"uncalled,omitempty"`
	// AtStart lists the lines that a compiled program ran as it started. They are not in Hit for that: such a
	// program does in functions what a script does outside them, such as naming its handlers.
	AtStart []int `json:"atStart,omitempty"`
	// Opened marks a file that a cycle saw read or served, and not run.
	Opened bool `json:"opened,omitempty"`
	// Unloaded marks a file that the run never loaded.
	Unloaded bool `json:"unloaded,omitempty"`
	// NotMeasured says why a run cannot tell which of the other lines ran.
	NotMeasured string `json:"notMeasured,omitempty"`
}

// RunCoverage is what one passing run executed of the files that had changed.
type RunCoverage struct {
	V     int            `json:"v"`
	Files []FileCoverage `json:"files"`
	// Note is for the receipt, as when a check failed only while it was measured.
	Note string `json:"note,omitempty"`
}

// CodeChange is what a change did to the code of one source file.
type CodeChange struct {
	// Lines are the changed lines that hold code.
	Lines []int
	// Telling are the lines whose running shows that the change ran: Lines without imports,
	// definitions and mere reformatting, and with the statements beside removed code.
	Telling []int
	// Functions are those whose code changed.
	Functions []Function
	// Callbacks are those of Lines that lie outside Functions, and hold a function with no name and no braces.
	Callbacks []int
	// Literals are the function literals inside Functions that hold a changed line, in a language that is parsed.
	Literals []Function
	// FunctionsUnknown says that the file's functions cannot be told apart.
	FunctionsUnknown bool
	// NoCode says that the file holds no code, before or after: types and comments at most.
	NoCode bool
	// Unread says why the file could not be read.
	Unread string
}

// Function is where a function stands in its file.
type Function struct {
	// Name is empty for a callback.
	Name string
	// Body is the first line that only a call can run.
	Start, Body, End int
}

// Lines says which of a turn's changed lines passing evidence executed. Tests,
// comments and blank lines are not counted, nor are files that were not measured.
type Lines struct {
	Changed    int    `json:"changed"`
	Executed   int    `json:"executed"`
	Unexecuted []Span `json:"unexecuted"`
	// Ran lists the executed lines, and those that a probe hit in a file that was not measured.
	Ran         []Span       `json:"ran,omitempty"`
	NotMeasured []Unmeasured `json:"notMeasured,omitempty"`
}

// Span is a run of lines. They count from 1, and End is included.
type Span struct {
	Path  string `json:"path"`
	Start int    `json:"start"`
	End   int    `json:"end"`
}

// Unmeasured is a changed source file with no coverage data.
type Unmeasured struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
	Why    Reason `json:"-"`
}

// FileDiff is one file's change, for display.
type FileDiff struct {
	Path     string
	Old, New string
	Hunks    []Hunk
	// Omitted says why the text is not shown.
	Omitted string
}
