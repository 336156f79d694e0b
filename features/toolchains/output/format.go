package output

// Dialect is how the tools of one toolchain report. Every part of it is tried on the output of all
// tools, so a pattern must match only its own tool's lines. Each field is optional.
type Dialect struct {
	// Formats read counts and failures. Without counts, a run in which no test ran looks like any other pass.
	Formats []Format
	// Absences are the ways in which its tools say that something is not installed.
	Absences []Absence
	// TaskStart matches the line with which a wrapper starts a task. Its group is the task's
	// name, which the wrapper may then put in square brackets before each of the task's lines.
	TaskStart *LinePattern
	// Prefixes match what a tool puts before each line of a task, where that is distinct enough to
	// be known on sight. Their groups name the task.
	Prefixes []*LinePattern
	// PrefixStarts match the line with which a task starts whose other lines begin with "PREFIX: ".
	// The first group is that prefix, and the second the task's package or folder.
	PrefixStarts []*LinePattern
	// Frame, if set, reads a line of a stack trace that does not give its place as "path:line".
	Frame func(line string) (Place, bool)
	// LibraryFrame, if set, reports whether a line, without its indentation, is a stack frame in a
	// runtime or a test framework. Such a line is left out of a failure.
	LibraryFrame func(line string) bool
}

// Format is one tool's way of reporting.
type Format struct {
	Rank Rank
	// New returns a reader for one stream.
	New func() Reader
}

// Rank orders the formats, which are offered each line until one takes it.
type Rank int

// The ranks. A tool that relays a failed test's output comes early, since that may look like anything.
const (
	// RelaysRunners is for a tool whose tests are themselves test runners.
	RelaysRunners Rank = iota - 2
	RelaysTests
	Ordinary
	lastResort
)

// Reader follows one stream. Any of its functions may be nil.
type Reader struct {
	Line LineReader
	// Event is offered each line first. If the line is a machine-readable record, it returns the text inside.
	Event func(s *Stream, line string) (text string, ok bool)
	// Finish is called at the end of the output.
	Finish func(s *Stream)
	// Report says how a JUnit report at a path relates to this tool's console output.
	// It is empty for another tool's report.
	Report func(path string) ReportRule
}

// LineReader reads one tool's lines. It returns true for a line that is its own, which no later reader then sees.
type LineReader func(s *Stream, line string) bool

// ReportRule names the format of the tool that wrote a JUnit report.
type ReportRule struct {
	Format string
	// Replaces says that the report is used in place of that tool's console output.
	// Otherwise it is used only where the console output counted no tests.
	Replaces bool
}

// Lines is the Format of a tool for which a function of each line is enough.
func Lines(rank Rank, newReader func() LineReader) Format {
	return Format{Rank: rank, New: func() Reader { return Reader{Line: newReader()} }}
}
