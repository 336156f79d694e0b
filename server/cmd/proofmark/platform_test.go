package main

import (
	"context"
	"encoding/json"
	"io"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"proofmark/drivers"
	"proofmark/protocol"
	"proofmark/server/cli"
	"proofmark/server/e2e/rig"
)

// toaster is a platform that only this file knows.
func toaster() drivers.Platform {
	return drivers.Platform{
		Name: "toaster", Prefix: "tst_", Summary: "Toasters", Lesson: "Toast a slice.", Patterns: []string{"**/*.c"},
		Options: []drivers.Option{
			{Name: "bread", Default: "white", Doc: "What to toast."},
			{Name: "overheat", Default: false, NeedsTrust: true, Doc: "Pass the safe limit."},
		},
		Needs: []protocol.Need{{AnyOf: []string{"toast"}, How: "a slice toasted (tst_toast)"}},
		Tools: func() []drivers.Tool {
			return []drivers.Tool{{Name: "tst_toast", Description: "Toast.", Schema: []byte(`{"type":"object"}`)}}
		},
		Available: func(map[string]string) error { return nil },
		Open:      func(host drivers.Host) drivers.Driver { return toasterDriver{host} },
	}
}

type toasterDriver struct{ drivers.Host }

func (d toasterDriver) Call(context.Context, string, json.RawMessage) (drivers.Result, error) {
	text := "toasted " + d.Options["bread"] + ", overheat " + d.Options["overheat"]
	return drivers.Result{Text: text, Shows: []string{"toast"}, Expectation: true}, nil
}

func (toasterDriver) Close() error { return nil }

func TestANewPlatformNeedsOnlyItsPlaceInTheList(t *testing.T) {
	p := rig.New(t, map[string]string{"heat.c": "int heat = 1;\n"})
	env, run := inProcess(t, p)
	env.Platforms = append(env.Platforms, toaster())
	run("trust --revoke", "")
	run("config get toaster.enable", "false")
	run("toaster enable", "toaster")
	run("config get toaster.enable", "true")
	run("config set toaster.bred rye", `did you mean "toaster.bread"`)
	run("config set toaster.bread rye", "")
	run("config set toaster.overheat true", "trust")
	run("config list", "toaster.additionalVerifyPatterns")
	run("config schema", "What to toast.")
	p.Write("heat.c", "int heat = 2;\n")

	call := serveMCP(t, *env, p.Dir)
	call("verdict", `{"status": "pass", "checks": ["toasts"]}`, "a slice toasted (tst_toast)")
	call("tst_toast", `{}`, "toasted rye, overheat false")
	call("verdict", `{"status": "pass", "checks": ["toasts"]}`, "Verified")
	run("status", "toaster")
}

func TestALaterPromptCanSaveAnEarlierTurnsCalls(t *testing.T) {
	p := rig.New(t, map[string]string{"heat.c": "int heat = 1;\n"})
	env, run := inProcess(t, p)
	env.Platforms = append(env.Platforms, toaster())
	run("toaster enable", "toaster")
	call := serveMCP(t, *env, p.Dir)
	p.Prompt("s", "more heat")
	p.Edit("s", "heat.c", "int heat = 2;\n")
	call("tst_toast", `{}`, "toasted")
	p.Stop("s", "Done.")

	p.Prompt("s", "save that as a scenario")
	call("scenario", `{"action": "save", "name": "toast"}`, "Vouches for: heat.c")
	p.Edit("s", "heat.c", "int heat = 3;\n")
	call("scenario", `{"action": "save", "name": "stale"}`, "no successful call on the current files")
}

// inProcess returns what main supplies, for a test to add to, and a function that runs a command
// with it and checks the output.
func inProcess(t *testing.T, p *rig.Project) (env *cli.Env, run func(line, want string)) {
	for _, variable := range p.Env {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	env = &cli.Env{Agents: allAgents(), Dependencies: dependencies(), Stdin: strings.NewReader("")}
	return env, func(line, want string) {
		t.Helper()
		var out strings.Builder
		env.Stdout, env.Stderr = &out, &out
		cli.Run(t.Context(), *env, append([]string{"-C", p.Dir}, strings.Fields(line)...))
		if !strings.Contains(out.String(), want) {
			t.Fatalf("%s did not print %q:\n%s", line, want, &out)
		}
	}
}

// serveMCP starts the MCP server in this process, and returns a function that calls a tool and checks its reply.
func serveMCP(t *testing.T, env cli.Env, dir string) func(tool, args, want string) {
	fromClient, toServer := io.Pipe()
	fromServer, toClient := io.Pipe()
	env.Stdin, env.Stdout, env.Stderr = fromClient, toClient, t.Output()
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		defer toClient.Close()
		cli.Run(t.Context(), env, []string{"-C", dir, "mcp"})
	}()
	t.Cleanup(func() { toServer.Close(); <-ended })
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test", Version: "1"}, nil).
		Connect(t.Context(), &sdk.IOTransport{Reader: fromServer, Writer: toServer}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return func(tool, args, want string) {
		t.Helper()
		result, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: tool, Arguments: json.RawMessage(args)})
		if text, _ := json.Marshal(result); err != nil || !strings.Contains(string(text), want) {
			t.Fatalf("%s did not answer %q: %s (%v)", tool, want, text, err)
		}
	}
}
