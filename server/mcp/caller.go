package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"sync/atomic"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"proofmark/features/engine"
	"proofmark/protocol"
)

// call is one tool call, with whose it is and where.
type call struct {
	*workspaceTools
	// session is empty when nothing says whose the call is.
	session  string
	args     json.RawMessage
	progress *progress
	request  *sdk.CallToolRequest
}

// workspaceTools is a workspace in which the client's agents work.
type workspaceTools struct {
	*engine.ToolHost
	// guided says that the current cycle has had its guidance. It is used only outside a turn.
	guided atomic.Bool
}

// identify finds a call's session and workspace. The server may have been
// started in one work tree while the agent works in another.
func (s *server) identify(ctx context.Context, c *call) (err error) {
	text := func(key string) string {
		value, _ := c.request.Params.GetMeta()[key].(string)
		return value
	}
	id := ""
	for _, agent := range s.Agents {
		id = cmp.Or(id, text(agent.CallIDKey))
	}
	session, root, announced := engine.CallerOf(id)
	if !announced {
		if session, root = text("sessionId"), s.Engine.Workspace().Root; session != "" {
			root = s.Engine.RootOf(session)
		} else if s.outsideProject {
			if session, root, err = s.locate(ctx, c.request); err != nil {
				return err
			}
		} else {
			session = s.Engine.ActiveSession()
		}
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if s.workspaces[root] == nil {
		e, err := engine.Open(root, s.Dependencies)
		if err != nil {
			return err
		}
		s.workspaces[root] = &workspaceTools{ToolHost: e.OpenToolHost()}
	}
	c.workspaceTools, c.session = s.workspaces[root], session
	if s.outsideProject {
		s.offering.Store(c.Engine)
	}
	return nil
}

// save keeps a reply that is too long to give whole, without its secrets.
func (c call) save(text string) (path string, err error) {
	if c.workspaceTools == nil {
		return "", errors.New("the call has no workspace")
	}
	return c.SaveReply(c.Redact(text))
}

// guidance returns the project's guidance if this is the first call of a cycle.
func (c call) guidance(ctx context.Context) protocol.Guidance {
	if !c.HasOpenTurn(c.session) && c.guided.Swap(true) {
		return protocol.Guidance{}
	}
	found, err := c.Guide(ctx, c.session)
	if err != nil {
		// Guidance is advice: the call goes on, and the next one tries again.
		c.guided.Store(false)
		return protocol.Guidance{}
	}
	return found
}
