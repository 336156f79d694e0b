package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"proofmark/server/agents"
	"proofmark/server/render"
)

// question ends a call with something for the client to ask its user. The
// client then repeats the call with the answer.
type question struct {
	id  string
	ask *sdk.ElicitParams
}

func (q question) Error() string { return q.ask.Message }

// maxAsked is how many commands a person is asked to read and approve at once.
const maxAsked = 20

// approve lets verify run in an untrusted workspace only once a person has seen
// the commands and agreed. That the client let the call through proves nothing:
// a global install approves the tool for every repository, even one just cloned.
func (c call) approve(ctx context.Context, named []string) error {
	if c.Workspace().Trusted() {
		return nil
	}
	commands, err := c.mayRun(ctx, named)
	if err != nil || len(commands) == 0 {
		return err
	}
	root := c.Workspace().Root
	// An answer holds only for the commands that it was given for.
	id := agents.Digest(append([]string{root}, commands...)...)
	if answer, ok := c.request.Params.InputResponses[id].(*sdk.ElicitResult); ok {
		if answer.Action == "accept" && answer.Content["run"] == true {
			return nil
		}
	} else if canAsk(c.request.ClientCapabilities()) && len(commands) <= maxAsked {
		return question{id, &sdk.ElicitParams{
			Message: fmt.Sprintf(
				"Proofmark does not trust %s. It may run these commands there, outside the agent's sandbox:\n%s"+
					"`proofmark trust` allows them for good.", render.Clean(root), lines("  ", commands)),
			RequestedSchema: json.RawMessage(
				`{"type":"object","properties":{"run":{"type":"boolean","title":"Run them this once"}},` +
					`"required":["run"]}`),
		}}
	}
	return errors.New("Nothing was run: this workspace is not trusted, and no person approved its commands. " +
		"Ask the user to run `proofmark trust` here, or run the checks in your own shell:\n" +
		strings.TrimSuffix(lines("  ", commands[:min(len(commands), maxAsked)]), "\n"))
}

// mayRun words the commands for a person.
func (c call) mayRun(ctx context.Context, named []string) ([]string, error) {
	all, err := c.Runnable(ctx, named)
	var commands []string
	for _, check := range all {
		if line := check.Command; check.Cwd == "." || check.Cwd == "" {
			commands = append(commands, line)
		} else {
			commands = append(commands, line+"  (in "+check.Cwd+")")
		}
	}
	return commands, err
}

func canAsk(client *sdk.ClientCapabilities) bool {
	return client != nil && client.Elicitation != nil &&
		(client.Elicitation.Form != nil || client.Elicitation.URL == nil)
}
