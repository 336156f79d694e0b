// Package drivers is the contract between Proofmark and the platforms that it
// can exercise. Each platform is a folder below this one with a function that
// returns its Platform, and one line in the list of server/cmd/proofmark.
//
// Every import's init runs on every hook, so a driver does no work until its
// Open is called, and starts no program until its first call.
package drivers

import (
	"context"
	"encoding/json"

	"proofmark/protocol"
)

// Platform describes one kind of cycle.
type Platform struct {
	// Name is the cycle's name and the prefix of its settings: "browser".
	Name string
	// Prefix starts the name of each of its tools: "bdt_".
	Prefix string
	// Summary is one line for the picker of `proofmark install`.
	Summary string
	// OnByDefault enables it in a project whose settings do not say.
	OnByDefault bool
	// Options declares its own settings, beside enable and the patterns, which every platform has.
	Options []Option
	// Patterns are the globs of the files that make the cycle due by default.
	Patterns []string
	// Needs is the evidence for a pass, in the words of Result.Shows.
	Needs []protocol.Need
	// Lesson teaches the verifier the cycle, in a few lines of Markdown.
	Lesson string
	// Smoke, if set, opens the first app's front page and looks for errors.
	Smoke []protocol.Step
	// Glances are the tools that only show the agent what is there. A scenario keeps no more calls
	// of them than a pass needs.
	Glances []string
	// Picture, if set, is the tool that shows where a replay failed.
	Picture string
	// Positional, if set, reports whether a target picks by position, and so may hit data that a replay did not create.
	Positional func(target string) bool
	// Exclusive says that a program accepts one such driver at a time, so the agent's must be
	// closed before a replay.
	Exclusive bool
	// Tools lists the tools. It is a function so that hooks do not build them.
	Tools func() []Tool
	// Available returns an error that says what to install when the cycle
	// cannot run on this machine. It starts no program.
	Available func(options map[string]string) error
	// Open returns a driver that has not started anything yet.
	Open func(Host) Driver
}

// Option declares one of a platform's own settings. Its value reaches the driver in Host.Options, as text.
type Option struct {
	// Name is the key without the platform's name: "executable".
	Name string
	// Doc is one sentence for the manual and the schema.
	Doc string
	// Default is true or false for a switch. Any other option takes one line of text, and has a string or nil.
	Default any
	// DefaultDoc says what happens when it has no value.
	DefaultDoc string
	// NeedsTrust withholds a project's value until the workspace is trusted. It is for an
	// option that names a program, or lets the tools do more.
	NeedsTrust bool
}

// Tool describes one MCP tool.
type Tool struct {
	// Name includes the platform's prefix.
	Name        string
	Description string
	// Schema is the JSON Schema of the arguments, an object. Calls are
	// validated against it before they reach the driver.
	Schema json.RawMessage
	// ReadOnly marks a tool that only looks.
	ReadOnly bool
	// RunsCode marks a tool that can run a command or code of the agent's
	// choosing on the host. Such a tool is never pre-approved.
	RunsCode bool
}

// Host is what a driver may ask of Proofmark.
type Host struct {
	// Root is the workspace's absolute path.
	Root string
	// Dir is a private folder that outlasts the driver, for screenshots and
	// other files that a reply names.
	Dir string
	// Options are the platform's own settings, such as "executable".
	Options map[string]string
	// App returns one of the project's apps, running the current code. The
	// empty name means the only app, or the first.
	App func(ctx context.Context, name string) (App, error)
	// Lines asks the driver to report which lines ran.
	Lines bool
	// Replaying says that the calls are a scenario's, so nobody looks at their replies.
	Replaying bool
	// Env holds variables that a replay sets for the programs and databases that its steps name.
	Env map[string]string
	// Watch, if set, returns the variables that make a shell line's programs report what they run, given
	// those that it would have had. The call that starts the program must give it a Subject.
	Watch func(line string, getenv func(string) string) (map[string]string, error)
	// Secret, if set, asks the driver for a recording, and reports whether a
	// text holds a secret. It may be called at any time.
	Secret func(text string) bool
}

// App is a running app.
type App struct {
	Name string
	URL  string
	// PID is the root of its process tree, which may be a shell.
	PID int
	// Log is the absolute path of its output.
	Log string
}

// Driver exercises one platform. Its calls come one at a time.
type Driver interface {
	// Call runs a tool, and returns within a stated limit or when ctx ends.
	// An error means that the call failed, an unmet expectation included: it
	// says why and what to do, and the next call works. The Result's Errors,
	// Secrets, Replay, Subject, Server, Stubbed and Frame are read even then.
	Call(ctx context.Context, tool string, args json.RawMessage) (Result, error)
	// Close ends all that the driver started and undoes what it set.
	Close() error
}

// Result is what a call returned.
type Result struct {
	// Text is the reply; its first line is the step's summary in a receipt.
	// The caller cuts it to the reply limit and saves the whole in a file, so
	// what matters most comes first. At most MaxText bytes.
	Text string
	// Image is a picture for the model, already scaled down.
	Image *Image
	// Shows lists what the call really demonstrated, in the words of the
	// platform's Needs. A probe that never hit shows nothing.
	Shows []string
	// Subject identifies the program that the call started or observed, if that program keeps
	// running the code that it started with. Every call with the same Subject gets the Before
	// fingerprint of the first such call, so nothing read from an out-of-date program is fresh.
	Subject string
	// Server is the URL that answered, or that the page came from. The caller
	// finds out whether the workspace's present code runs there.
	Server string
	// Errors are the console errors, uncaught exceptions, 5xx answers and
	// crashes seen since the last call.
	Errors []protocol.ObservedError
	// Expectation marks a call that asserted something, and found it so.
	Expectation bool
	// Replay holds arguments that will do the same in another session, when
	// the call's own will not: a locator for a ref, say.
	Replay json.RawMessage
	// SavedValues holds all the values that are kept for later calls on any platform, which write them as {{name}}.
	SavedValues map[string]string
	// Harmless says that the call is known to have changed no data.
	Harmless bool
	// Stubbed says that a stub has answered a request of the page.
	Stubbed bool
	// Aside says that the call did not go to the project's own program.
	Aside bool
	// Unwatched lists the languages that the program may run where no observer follows.
	Unwatched []string
	// Frame is where the call's picture in the recording will be written.
	Frame string
	// Secrets maps a parameter's name, such as "password", to a value in the
	// arguments or reply that must not be stored.
	Secrets map[string]string
	// Ran lists the lines seen to run since the last call, if Host.Lines asks.
	Ran []protocol.FileCoverage
	// RanIn, if set, splits Ran by the Subject in which the lines ran: a page's
	// last lines are read as the next page loads, perhaps on other files.
	RanIn map[string][]protocol.FileCoverage
}

// Obstacle is an error that says nothing about the project's code: no device, an old build, a port
// in use. A replay that meets one counts as "could not run".
type Obstacle struct{ error }

// Obstructed marks an error as an Obstacle.
func Obstructed(err error) error { return Obstacle{err} }

func (o Obstacle) Unwrap() error { return o.error }

// Miss is the error of an expectation that was checked and not met. A pass verdict must mention it,
// unless the same call succeeds later.
type Miss struct{ error }

// Missed marks an error as a Miss.
func Missed(err error) error { return Miss{err} }

func (m Miss) Unwrap() error { return m.error }

// MaxText bounds Result.Text.
const MaxText = 8 << 20

// Image is a screenshot.
type Image struct {
	MIME string
	Data []byte
	// Path is the absolute path of the picture at full size.
	Path string
}
