// Package agents is the contract between Proofmark and the coding agents that
// it works with. Each client is a folder below this one with a function that
// returns its Agent, and one line in the list of server/cmd/proofmark.
//
// A client's package only translates: payloads into events, words into
// replies, a plan into the files to install. It writes nothing and decides
// nothing.
package agents

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"proofmark/protocol"
)

// Agent describes one client.
type Agent struct {
	// Name is the client's name on the command line and in receipts.
	Name string
	// Title is its name in a sentence.
	Title string

	// Sent reports whether a payload is this client's, whichever hook command
	// received it. It is nil for a client that runs only its own hooks.
	Sent func(payload []byte) bool
	// Read turns a payload, which is valid JSON, into an event. It returns
	// ErrIgnored for an event that the client has and Proofmark has no use for,
	// and ErrVerifierEdit for a call that must be refused.
	Read func(payload []byte) (protocol.Event, error)
	// Answer returns what the hook prints as JSON, or nil for nothing. The
	// kind is empty when the payload could not be read.
	Answer func(kind protocol.EventKind, words Messages) any
	// CannotShowMessages marks a client that cannot show a hook's words to the user.
	CannotShowMessages bool
	// CountsOnce marks a client whose event counts once, however many installs receive it.
	CountsOnce bool
	// HasVerifier marks a client that gets the verifier sub-agent.
	HasVerifier bool
	// SharesModel marks a client whose verifier takes a model that was set for no client in particular.
	SharesModel bool

	// CallIDKey is the key under which its MCP calls carry the id that the hook
	// saw, in "_meta". It is empty if they do not.
	CallIDKey string

	// Programs are the names of its command line, the usual one first.
	Programs []string
	// Folder is the name of its settings folder, in a project and in the home.
	Folder string
	// Files lists all that an install of the plan's scope can write, in any mode.
	Files func(Plan) []File
	// Approvals lists what a person must allow in the client itself, given the
	// files that hold the hooks. It reads the client's own settings.
	Approvals func(plan Plan, hookFiles []string) []Approval

	// Headless returns the arguments and input of a run that answers one question and can only
	// read. Unless the workspace is trusted, the run loads none of the project's hooks or servers
	// that the client has not been told to trust. It may be nil. If HeadlessVerify is nil too, so
	// may HeadlessAnswer be.
	Headless func(question string, trusted bool) (args []string, input string)
	// HeadlessVerify returns the arguments and input of a headless run of the verify
	// command with these words, under the project's hooks and tools and with
	// no permission beyond those granted already. It may be nil.
	HeadlessVerify func(words string) (args []string, input string)
	// HeadlessAnswer finds the answer in a headless run's output.
	HeadlessAnswer func(output []byte) (string, error)
}

// Messages are what a hook has to say. A client drops those that it cannot show.
type Messages struct {
	// Brief is for the agent, at a session's start or with a prompt.
	Brief string
	// SendBack refuses a stop, and tells the agent why.
	SendBack string
	// Refusal denies a tool call, and tells the agent why.
	Refusal string
	// ForUser is shown to the user and not to the model.
	ForUser string
}

// ErrIgnored marks a well-formed event that changes nothing.
var ErrIgnored = errors.New("the event is not used")

// ErrVerifierEdit marks the start of an edit by the verifier, on a client that
// cannot keep that tool from it. Read returns the event too.
var ErrVerifierEdit = errors.New(
	"the verifier may not edit files: report what is wrong, and the agent that sent you will fix it")

// Server is the name of Proofmark's MCP server in every client.
const Server = "proofmark"

// Timeout is how long a client is told to wait for the hook of an event.
// Changing one makes every Codex user review that hook again.
func Timeout(kind protocol.EventKind) time.Duration {
	switch kind {
	case protocol.EventStop:
		return 30 * time.Minute
	case protocol.EventSessionEnd, protocol.EventInterrupt:
		return 3 * time.Second // the most that Codex allows
	default:
		return time.Minute
	}
}

// Names lists the clients' names.
func Names(all []Agent) []string {
	var names []string
	for _, agent := range all {
		names = append(names, agent.Name)
	}
	return names
}

// Clients describes the clients to the engine.
func Clients(all []Agent) (clients []protocol.Client) {
	for _, agent := range all {
		clients = append(clients,
			protocol.Client{Name: agent.Name, Folder: agent.Folder, SharesModel: agent.SharesModel})
	}
	return clients
}

// Named finds a client in a list.
func Named(all []Agent, name string) (Agent, error) {
	for _, agent := range all {
		if agent.Name == name {
			return agent, nil
		}
	}
	return Agent{}, fmt.Errorf("unknown client %q: choose from %s", name, strings.Join(Names(all), ", "))
}
