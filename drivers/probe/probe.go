// Package probe is all that the Node and Python cycles share: the tools and
// their arguments, finding the process, the store of what it did, the rule on
// old code, and the replies. A Runtime adds one debugger's protocol.
//
// A call shows something only while every workspace file that the process has
// loaded is still what it loaded, and there is at least one. Whatever is read
// is handed out once, so no hit or log line is evidence twice.
package probe

import (
	"context"
	"net"
	"time"

	"proofmark/drivers"
	"proofmark/protocol"
)

// What a call can show.
const (
	ShowsConnection = "connection"
	ShowsHit        = "probe hit"
	ShowsLogs       = "logs"
	ShowsTraffic    = "traffic"
)

const (
	defaultHits = 20
	mostHits    = 200
	mostProbes  = 32
	mostWatches = 16
	// MostMisses is how often a line's condition may be false before its probe disarms.
	MostMisses = 10_000
	// MostPauses is the same for exceptions, each of which stops the process for a moment.
	MostPauses = 200

	defaultWait  = 5 * time.Second
	longestWait  = 60 * time.Second
	connectLimit = 90 * time.Second
	// AnswerLimit is how long a debugger or the app may take to answer.
	AnswerLimit = 30 * time.Second
)

// Runtime describes one language's debugger.
type Runtime struct {
	// Name and Prefix are the platform's; Title is the name in messages.
	Name, Prefix, Title string
	Summary             string
	Patterns            []string
	// Start tells how to start a program so that its debugger listens.
	Start       string
	DefaultPort int
	// Threads says that the runtime's Target is a ThreadDumper.
	Threads bool
	// Runs reports whether a process is a program of this runtime.
	Runs func(Process) bool
	// Relay is the arguments with which the runtime's program joins its standard
	// input and output to the loopback port that follows them.
	Relay []string
	// Listen returns the port of a process's debugger, and whether it had to open it.
	Listen func(ctx context.Context, m Machine, p Process) (port int, opened bool, err error)
	// Attach connects to the debugger and lets the process run.
	Attach func(ctx context.Context, link Link) (Target, error)
}

// Link is the way to one debugger, and the place for what it reports.
type Link struct {
	Dial func(context.Context) (net.Conn, error)
	Port int
	// PID is the process that must be at the other end, or 0 for any.
	PID int
	// Opened says that the port was opened for this connection.
	Opened bool
	Paths  Paths
	Store  *Store
}

// Target is a process with a debugger attached. It reports to its Link's Store,
// and takes out a probe when the Store says that it is spent.
type Target interface {
	PID() int
	// Arm sets a probe. It is unbound while the process has not loaded its file.
	Arm(ctx context.Context, p Probe) (bound bool, err error)
	Disarm(ctx context.Context, id int) error
	// Sync returns once all that the process has done and loaded is in the Store.
	Sync(ctx context.Context) error
	// Close removes every probe and hook, and leaves the process running.
	Close()
}

// ThreadDumper is a Target that can list its threads without stopping them.
type ThreadDumper interface {
	Threads(ctx context.Context) ([]Thread, error)
}

// Probe is what to record, and where.
type Probe struct {
	ID int `json:"id"`
	// Exception marks a probe on thrown exceptions, which has no Line and may have no File.
	Exception bool `json:"exception"`
	// File is workspace-relative.
	File      string   `json:"file"`
	Line      int      `json:"line"`
	Condition string   `json:"condition"`
	Watch     []string `json:"watch"`
	// Log is a logpoint's message. A logpoint records its watches alone.
	Log     string `json:"log"`
	MaxHits int    `json:"maxHits"`
}

// Platform returns the cycle for a runtime.
func Platform(r Runtime) drivers.Platform {
	p := r.Prefix
	return drivers.Platform{
		Name: r.Name, Prefix: p, Summary: r.Summary, Patterns: r.Patterns,
		Needs: []protocol.Need{
			{AnyOf: []string{ShowsConnection},
				How: "a connection to a process that runs the current code (" + p + "connect)"},
			{
				AnyOf: []string{ShowsHit, ShowsLogs, ShowsTraffic},
				How: "a probe that hit (" + p + "probe, then " + p + "hits), or logs (" + p + "logs) or traffic (" +
					p + "http) that were there to read",
			},
		},
		Lesson: "1. `" + p +
			"connect` to the process, by `app` if the project has apps. Restart it after every edit: " +
			"old code shows nothing.\n" +
			"2. `" + p + "probe` a changed line, and `watch` the values that matter.\n" +
			"3. `" + p +
			"hits` with a `request` that reaches the line, and `expect` the right value, " +
			"so that a saved scenario can replay.\n" +
			"4. Read `" + p + "logs` and `" + p + "http`, and name every error in the verdict.\n",
		Glances: []string{p + "threads"}, Exclusive: true,
		Tools: func() []drivers.Tool { return tools(r).Specs() },
		// The debugger is in the target's environment, which may be a container.
		Available: func(map[string]string) error { return nil },
		Open: func(host drivers.Host) drivers.Driver {
			return &driver{runtime: r, host: host, masker: newMasker()}
		},
	}
}
