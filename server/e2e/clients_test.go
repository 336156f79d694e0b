package e2e

import (
	"context"
	"os"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"proofmark/server/e2e/rig"
)

// callVerify calls the tool from a client with its own options, roots and protocol version.
//
//nolint:staticcheck // the protocol is giving up roots, and clients still have them
func callVerify(t *testing.T, p *rig.Project, options *sdk.ClientOptions, version string, roots ...*sdk.Root) string {
	client := sdk.NewClient(&sdk.Implementation{Name: "test", Version: "1"}, options)
	client.AddRoots(roots...)
	transport := &sdk.CommandTransport{Command: p.Command("proofmark", "mcp")}
	session, err := client.Connect(t.Context(), transport, &sdk.ClientSessionOptions{ProtocolVersion: version})
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	result, err := session.CallTool(t.Context(), &sdk.CallToolParams{
		Name: "verify", Arguments: fields{"action": "run"},
	})
	if err != nil {
		t.Fatal(err)
	}
	return result.Content[0].(*sdk.TextContent).Text
}

func TestInAnUntrustedWorkspaceVerifyRunsOnlyWhatAPersonApproves(t *testing.T) {
	for _, version := range []string{"2025-06-18", "2026-07-28"} {
		for name, answer := range map[string]*sdk.ElicitResult{
			"cannot ask": nil, "declined": {Action: "decline"},
			"unticked": {Action: "accept", Content: fields{"run": false}},
			"approved": {Action: "accept", Content: fields{"run": true}},
		} {
			p := rig.New(t, map[string]string{"a.c": "int a;\n", "Makefile": "test:\n\ttouch ../ran\n"})
			p.Write("a.c", "int b;\n")
			options, asked := &sdk.ClientOptions{}, ""
			if answer != nil {
				options.ElicitationHandler = func(
					_ context.Context, request *sdk.ElicitRequest,
				) (*sdk.ElicitResult, error) {
					asked = request.Params.Message
					return answer, nil
				}
			}
			reply := callVerify(t, p, options, version)
			_, missing := os.Stat(p.Path("../ran"))
			if ran := missing == nil; ran != (name == "approved") ||
				ran == strings.Contains(reply, "proofmark trust") ||
				answer != nil && !strings.Contains(asked, "make test") {
				t.Errorf("%s, %s: ran %v, asked %q, replied %q", version, name, ran, asked, reply)
			}
		}
	}
}

func TestAServerStartedAtHomeServesTheClientsRoot(t *testing.T) {
	p := priceShop(t, "assist")
	root := &sdk.Root{URI: "file://" + p.Dir} //nolint:staticcheck // clients have roots
	p.Dir = p.Home
	if reply := callVerify(t, p, nil, "2025-06-18", root); !strings.Contains(reply, "custom:suite") {
		t.Error(reply)
	}
}

func TestDoctorTellsOfHooksThatCannotBeRead(t *testing.T) {
	for client, cause := range map[string]string{
		"claude": `unknown event "TurnOver"`, "gemini": `unknown client "gemini"`,
	} {
		p := priceShop(t, "enforce")
		p.Hook("s", "PreCompact", nil)
		if doctor := p.Run("doctor").Stdout; strings.Contains(doctor, "cannot read") {
			t.Error(doctor)
		}
		got := p.RunWithInput(`{"hook_event_name": "TurnOver", "session_id": "s"}`, "hook", client)
		if got.ExitCode != 0 || strings.Contains(got.Stdout, "block") {
			t.Errorf("%+v", got)
		}
		mustHold(t, p.Run("doctor").Stdout, "hooks arrive that Proofmark cannot read", cause)
	}
}

func TestTheLastSendBackComesWithinTheClientsOwnLimit(t *testing.T) {
	p := priceShop(t, "auto")
	p.Run("config", "set", "maxRetries", "10")
	p.Prompt("s", "Change the price.")
	p.Edit("s", "lib.sh", badPrice)
	var last string
	for answer := p.Stop("s", ""); answer.Decision == "block"; answer = p.Stop("s", "") {
		last = answer.Reason
	}
	if turn := p.Status().Turns[0]; !strings.Contains(last, "8 of 8") || turn.Open || turn.Retries != 8 {
		t.Errorf("%d retries, the last: %s", turn.Retries, last)
	}
}

func TestCodexsSettingsMayBeTOML11(t *testing.T) {
	const theirs = `[mcp_servers.tickets]
command = "true"
env = {
  AREA = "cart", # for now
}

[features]
x = {
  y = 1
}
`
	p := rig.New(t, map[string]string{".codex/config.toml": theirs})
	got := p.Run("install", "--client", "codex", "--shared", "--yes")
	mustHold(t, p.Read(".codex/config.toml")+got.Stderr, theirs, "[mcp_servers.proofmark]")
	if p.Run("uninstall"); p.Read(".codex/config.toml") != theirs {
		t.Error(p.Read(".codex/config.toml"))
	}
}

func TestVSCodesServerListMayHaveComments(t *testing.T) {
	for _, theirs := range []string{
		`{
  // The team's servers
  "servers": {
    "tickets": {"command": "true"}, // for now
  },
}
`, "{\n  // None yet\n}\n",
	} {
		p := rig.New(t, map[string]string{".vscode/mcp.json": theirs})
		got := p.Run("install", "--client", "copilot", "--shared", "--yes")
		mustHold(t, p.Read(".vscode/mcp.json")+got.Stderr, "  // ", `"proofmark": {`)
		if p.Run("uninstall"); p.Read(".vscode/mcp.json") != theirs {
			t.Error(p.Read(".vscode/mcp.json"))
		}
	}
}

func TestEveryClientsInstallIsHiddenFromGitAndLeavesNothingBehind(t *testing.T) {
	p := rig.New(t, map[string]string{".github/CODEOWNERS": "* @dev\n"})
	const left = "git status --porcelain --untracked-files=all"
	p.Sh("proofmark install --yes --mode enforce --client claude,codex,cursor,copilot,opencode")
	if doctor, status := p.Run("doctor").Stdout, p.Sh(left); strings.Contains(doctor, "out of date") ||
		strings.TrimSpace(status) != "?? .proofmark/config.json" {
		t.Errorf("%s\n%s", doctor, status)
	}
	status := p.Sh("proofmark uninstall >/dev/null && " + left + " --ignored")
	if strings.Count(status, ".proofmark/") != strings.Count(status, " .") {
		t.Error(status)
	}
}

func TestTheHookLinesOfTheFirstReleaseStillGateAndAreRenewed(t *testing.T) {
	for _, line := range []string{
		"proofmark hook claude", "command -v proofmark >/dev/null 2>&1 || exit 0; proofmark hook claude",
	} {
		const file = ".claude/settings.local.json"
		p := priceShop(t, "auto")
		p.Write(file, `{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "`+line+`", "timeout": 1800}]}]}}`)
		p.Prompt("s", "Change the price.")
		p.Edit("s", "lib.sh", badPrice)
		mustHold(t, p.Sh(`echo '{"hook_event_name": "Stop", "session_id": "s", "cwd": "`+p.Dir+`"}' | { `+line+`; }`),
			`"decision":"block"`)

		p.Sh("proofmark install --yes --client claude")
		stops := gjson.Get(p.Read(file), "hooks.Stop.#.hooks.0.command").Array()
		if len(stops) != 1 || stops[0].Str == line ||
			strings.Contains(stops[0].Str, "command -v") != strings.Contains(line, "command -v") {
			t.Errorf("%s became %s", line, stops)
		}
	}
}
