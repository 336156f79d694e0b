package stress

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"proofmark/features/journal"
	"proofmark/protocol"
	"proofmark/server/e2e/rig"
)

// suite is a quick test suite for the folder that it runs in. It fails while a
// script there says "broken" or the file ~/down exists, and notes each result
// in ~/ran. If there is a script ~/before or ~/after, it runs that around its
// look at the files.
const suite = `test -e ~/before && sh ~/before
if grep -qs broken *.sh || test -e ~/down; then result="not ok"; else result=ok; fi
test -e ~/after && sh ~/after
echo "${PWD##*/} $result" >>~/ran
echo "1..1"
echo "$result 1 - works"
test "$result" = ok
`

// stage is a trusted project whose checks are all the suite.
type stage struct{ *rig.Project }

// check configures the suite for a folder. Given paths, it looks at those alone.
func check(dir string, paths ...string) map[string]any {
	c := map[string]any{"name": dir, "kind": "test", "cwd": dir, "command": "sh ~/suite"}
	if len(paths) > 0 {
		c["paths"] = paths
	}
	return c
}

func newStage(t *testing.T, mode string, files map[string]string, checks ...map[string]any) stage {
	t.Helper()
	settings, _ := json.Marshal(map[string]any{"verification": map[string]any{"mode": mode, "checks": checks}})
	files[".proofmark/config.json"] = string(settings)
	s := stage{rig.New(t, files)}
	s.put("suite", suite)
	s.Sh("proofmark trust")
	return s
}

// put writes a file in the home folder, and drop removes one.
func (s stage) put(name, text string) {
	s.T.Helper()
	if err := os.WriteFile(filepath.Join(s.Home, name), []byte(text), 0o644); err != nil {
		s.T.Fatal(err)
	}
}

func (s stage) drop(name string) { _ = os.Remove(filepath.Join(s.Home, name)) }

// together runs n subtests at once, however few cores there are.
func (s stage) together(n int, do func(s stage, i int)) {
	var all sync.WaitGroup
	for i := range n {
		all.Go(func() {
			s.T.(*testing.T).Run("", func(t *testing.T) {
				own := *s.Project
				own.T = t
				do(stage{&own}, i)
			})
		})
	}
	all.Wait()
}

// shell runs a line as the agent's shell tool would, between its two events.
func (s stage) shell(session, line string) (warnings string) {
	s.T.Helper()
	call := map[string]any{
		"tool_name": "Bash", "tool_use_id": rand.Text(), "tool_input": map[string]any{"command": line},
	}
	warnings = s.Hook(session, "PreToolUse", call).SystemMessage
	out, err := s.Command("sh", "-c", line).CombinedOutput()
	if err != nil {
		call["error"] = "Exit code 1\n" + string(out)
		return warnings + s.Hook(session, "PostToolUseFailure", call).SystemMessage
	}
	call["tool_response"] = map[string]any{"stdout": string(out)}
	return warnings + s.Hook(session, "PostToolUse", call).SystemMessage
}

// state is the workspace's state folder.
func (s stage) state() string {
	s.T.Helper()
	found, _ := filepath.Glob(filepath.Join(s.Home, "proofmark", "state", "workspaces", "*"))
	if len(found) != 1 {
		s.T.Fatalf("state folders: %q", found)
	}
	return found[0]
}

// turns returns what a session has on record, newest first.
func (s stage) turns(session string) (turns []protocol.Turn) {
	s.T.Helper()
	err := journal.Open(s.state()).Session(session).Turns(func(turn protocol.Turn) bool {
		turns = append(turns, turn)
		return true
	})
	if err != nil {
		s.T.Fatal(err)
	}
	return turns
}

// callTool makes one call of an MCP tool for a session, on a server of its own.
func callTool(
	ctx context.Context, server mcp.Transport, session, tool string, args map[string]any,
) (text string, accepted bool, err error) {
	client, err := mcp.NewClient(&mcp.Implementation{Name: "stress"}, nil).Connect(ctx, server, nil)
	if err != nil {
		return "", false, err
	}
	defer client.Close()
	result, err := client.CallTool(ctx, &mcp.CallToolParams{
		Meta: mcp.Meta{"sessionId": session}, Name: tool, Arguments: args,
	})
	if err != nil {
		return "", false, err
	}
	return result.Content[0].(*mcp.TextContent).Text, !result.IsError, nil
}

// verdict gives a verdict that says one thing, and reports whether it was accepted.
func (s stage) verdict(session, status, says string) bool {
	s.T.Helper()
	server := &mcp.CommandTransport{Command: s.Command("proofmark", "mcp")}
	_, accepted, err := callTool(s.T.Context(), server, session, "verdict",
		map[string]any{"status": status, "issues": []string{says}})
	if err != nil {
		s.T.Fatal(err)
	}
	return accepted
}

func (s stage) want(receipt protocol.Receipt, badge protocol.Badge, reason string) {
	s.T.Helper()
	if receipt.Badge != badge || !strings.Contains(receipt.Reason, reason) {
		s.T.Fatalf("got %s: %s\nwant %s: %s", receipt.Badge, receipt.Reason, badge, reason)
	}
}
