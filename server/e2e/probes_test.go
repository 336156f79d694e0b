//go:build e2e

package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"proofmark/server/e2e/rig"
)

func TestE2EProbeCycleEndsVerifiedAndReplays(t *testing.T) {
	home, _ := os.UserHomeDir()
	tools := cmp.Or(os.Getenv("PROOFMARK_TOOLS"), filepath.Join(home, ".cache", "proofmark-tools"))
	for _, c := range []struct{ name, prefix, file, command, source string }{
		{"node", "ndt_", "server.js", "node --inspect-port=0 server.js",
			`require('http').createServer((_, response) => {
  const sum = 7 + 3;
  response.end(String(sum));
}).listen(%d, '127.0.0.1');
`},
		{"python", "pdt_", "server.py",
			filepath.Join(tools, "probes-python/bin/python") + " -m debugpy --listen 0 server.py", `def app(_, start):
    sum = 7 + 3
    start("200 OK", [])
    return [b"ok"]
from wsgiref.simple_server import make_server
make_server("127.0.0.1", %d, app).serve_forever()
`},
	} {
		t.Run(c.name, func(t *testing.T) {
			listener, err := net.Listen("tcp", "127.0.0.1:0")
			if err != nil {
				t.Fatal(err)
			}
			listener.Close()
			settings, _ := json.Marshal(map[string]any{
				c.name: map[string]bool{"enable": true}, "browser": map[string]bool{"enable": false},
				"apps": []map[string]string{
					{"name": "shop", "command": c.command, "ready": "http://" + listener.Addr().String()},
				},
			})
			p := rig.New(t, map[string]string{
				".proofmark/config.json": string(settings),
				c.file:                   fmt.Sprintf(c.source, listener.Addr().(*net.TCPAddr).Port),
			})
			p.Run("trust")
			p.Prompt("s", "multiply")
			text, _ := os.ReadFile(p.Path(c.file))
			p.Edit("s", c.file, strings.Replace(string(text), "7 + 3", "7 * 3", 1))

			client, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(),
				&mcp.CommandTransport{Command: p.Command("proofmark", "mcp")}, nil)
			if err != nil {
				t.Fatal(err)
			}
			defer client.Close()
			call := func(tool, args string, refused bool) {
				t.Helper()
				result, err := client.CallTool(t.Context(), &mcp.CallToolParams{
					Name: tool, Arguments: json.RawMessage(args),
				})
				if reply, _ := json.Marshal(result); err != nil || result.IsError != refused {
					t.Fatalf("%s %s: want refused = %v, got %s %v", tool, args, refused, reply, err)
				}
			}
			const pass = `{"status": "pass", "checks": ["the sum is 21"]}`
			call(c.prefix+"connect", `{"app": "shop"}`, false)
			call(c.prefix+"probe", `{"file": "`+c.file+`", "line": 3}`, false)
			call(c.prefix+"hits", `{"waitMs": 0}`, false)
			call("verdict", pass, true)
			call(c.prefix+"hits", `{"request": {"url": "/"}, "expect": "sum = 21", "waitMs": 20000}`, false)
			call("scenario", `{"action": "save", "name": "sum"}`, false)
			call("verdict", pass, false)
			p.Stop("s", "Done.")
			if turn := p.Status().Turns[0]; turn.Badge != "verified" {
				t.Fatalf("%s: %s", turn.Badge, turn.Reason)
			}
			client.Close()

			if replay := p.Run("scenario", "run", "sum"); replay.ExitCode != 0 {
				t.Fatalf("the replay failed: %+v", replay)
			}
			p.Replace(c.file, "7 * 3", "7 * 30")
			p.Replace(".proofmark/scenarios/sum.json", "20000", "0")
			if replay := p.Run("scenario", "run", "sum"); replay.ExitCode != 1 ||
				!strings.Contains(replay.Stdout, "sum = 21") {
				t.Fatalf("the replay missed a wrong sum: %+v", replay)
			}
		})
	}
}
