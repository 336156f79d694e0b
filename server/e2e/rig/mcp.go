package rig

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// Client is an MCP client of `proofmark mcp`.
type Client struct {
	*sdk.ClientSession
	// Server is the server's process.
	Server *exec.Cmd
	// Meta goes with every call, as an agent's program would send it.
	Meta map[string]any
	// Progress gets the messages of progress notifications, as long as it has room.
	Progress chan string

	t testing.TB
}

// Reply is what a tool answered.
type Reply struct {
	Text    string
	Images  [][]byte
	IsError bool
}

// MCP starts a server in the project, which ends with the test.
func (p *Project) MCP() *Client {
	p.T.Helper()
	c := &Client{Server: p.Command("proofmark", "mcp"), Progress: make(chan string, 100), t: p.T}
	c.Server.Stderr = os.Stderr
	client := sdk.NewClient(&sdk.Implementation{Name: "rig", Version: "1"}, &sdk.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, request *sdk.ProgressNotificationClientRequest) {
			select {
			case c.Progress <- request.Params.Message:
			default:
			}
		},
	})
	var err error
	// The server is given the time to end by itself, and is never signalled.
	if c.ClientSession, err = client.Connect(context.Background(),
		&sdk.CommandTransport{Command: c.Server, TerminateDuration: 5 * time.Minute}, nil); err != nil {
		p.T.Fatal(err)
	}
	p.T.Cleanup(func() { _ = c.Close() })
	return c
}

// Try calls a tool with arguments in JSON, and holds the reply to the rules that all replies keep.
func (c *Client) Try(tool, args string) (reply Reply) {
	c.t.Helper()
	meta := sdk.Meta{"progressToken": tool}
	for key, value := range c.Meta {
		meta[key] = value
	}
	result, err := c.CallTool(c.t.Context(), &sdk.CallToolParams{
		Meta: meta, Name: tool, Arguments: json.RawMessage(args),
	})
	if err != nil {
		c.t.Errorf("%s %s: %v", tool, args, err)
		return Reply{IsError: true}
	}
	for _, content := range result.Content {
		switch content := content.(type) {
		case *sdk.TextContent:
			reply.Text += content.Text
		case *sdk.ImageContent:
			reply.Images = append(reply.Images, content.Data)
		}
	}
	if len(reply.Text) > 8000 || result.StructuredContent != nil {
		c.t.Errorf("%s: %d bytes of text, and structured content %v", tool, len(reply.Text), result.StructuredContent)
	}
	c.t.Logf("%s %.200s\n%.1200s", tool, args, reply.Text)
	reply.IsError = result.IsError
	return reply
}

// Call is Try for a call that must succeed, with a reply that holds each of the texts.
func (c *Client) Call(tool, args string, holds ...string) Reply {
	c.t.Helper()
	return c.expect(tool, args, false, holds)
}

// Refused is Try for a call that must be a tool error that holds each of the texts.
func (c *Client) Refused(tool, args string, holds ...string) Reply {
	c.t.Helper()
	return c.expect(tool, args, true, holds)
}

func (c *Client) expect(tool, args string, isError bool, holds []string) Reply {
	c.t.Helper()
	reply := c.Try(tool, args)
	if reply.IsError != isError {
		c.t.Fatalf("%s: isError is %v", tool, reply.IsError)
	}
	for _, text := range holds {
		if !strings.Contains(reply.Text, text) {
			c.t.Fatalf("the reply of %s lacks %q", tool, text)
		}
	}
	return reply
}

// Tools lists the names of the server's tools.
func (c *Client) Tools() (names []string) {
	c.t.Helper()
	for tool, err := range c.ClientSession.Tools(c.t.Context(), nil) {
		if err != nil {
			c.t.Fatal(err)
		}
		names = append(names, tool.Name)
	}
	return names
}
