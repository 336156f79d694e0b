//go:build unix

package e2e

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"proofmark/drivers/process"
	"proofmark/protocol"
	"proofmark/server/e2e/rig"
)

const (
	passVerdict = `{"status": "pass", "checks": ["it works"]}`
	runVerify   = `{"action": "run"}`
	// patient is the wait of a call that should succeed, however loaded the machine is.
	patient = `"timeoutMs": 60000`
)

// cycleProject copies a sample app, commits these settings in enforce mode, and trusts it.
func cycleProject(t *testing.T, app, settings string) *rig.Project {
	p := rig.Copy(t, "testdata", "apps", app)
	p.Write(".proofmark/config.json", `{"verification.mode": "enforce", `+settings+`}`)
	p.Sh("git add -A && git commit -qm settings && proofmark trust")
	return p
}

func greeter(t *testing.T) *rig.Project {
	return cycleProject(t, "greet", `"terminal": {"enable": true}, "browser": {"enable": false}`)
}

// agentEdits changes a file as the agent of session s1.
func agentEdits(p *rig.Project, path, old, with string) {
	p.T.Helper()
	call := map[string]any{
		"tool_name": "Edit", "tool_use_id": "edit-" + with, "tool_input": map[string]any{"file_path": p.Path(path)},
	}
	p.Hook("s1", "PreToolUse", call)
	p.Replace(path, old, with)
	p.Hook("s1", "PostToolUse", call)
}

func greet(c *rig.Client, greeting string) {
	c.Call("tdt_spawn", `{"command": "sh bin/greet.sh"}`)
	c.Call("tdt_send", `{"text": "Ada\n"}`)
	c.Call("tdt_wait", `{"text": "`+greeting+`, Ada.", "exitCode": 0, `+patient+`}`)
}

// endsAs stops session s1, which the gate must let through with this badge.
func endsAs(p *rig.Project, badge protocol.Badge) protocol.Receipt {
	p.T.Helper()
	answer := p.Stop("s1", "Done.")
	turn := p.Status().Turns[0]
	if answer.Decision != "" || turn.Open || turn.Badge != badge {
		p.T.Fatalf("want %s; the stop said %+v, and the turn is %s: %s", badge, answer, turn.Badge, turn.Reason)
	}
	return turn
}

// sentBack stops session s1, which the gate must refuse with these words.
func sentBack(p *rig.Project, holds ...string) {
	p.T.Helper()
	answer := p.Stop("s1", "Done.")
	p.T.Log(answer.Reason)
	for _, text := range holds {
		if answer.Decision != "block" || !strings.Contains(answer.Reason, text) {
			p.T.Fatalf("want a send-back with %q; got %+v", text, answer)
		}
	}
}

func commandSays(p *rig.Project, exitCode int, text string, args ...string) {
	p.T.Helper()
	result := p.Run(args...)
	p.T.Logf("proofmark %s\n%s%s", strings.Join(args, " "), result.Stdout, result.Stderr)
	if result.ExitCode != exitCode || !strings.Contains(result.Stdout+result.Stderr, text) {
		p.T.Fatalf("want exit code %d and %q; got %d", exitCode, text, result.ExitCode)
	}
}

// nowhereStored fails if a secret is in Proofmark's state or in a scenario.
func nowhereStored(p *rig.Project, secret string) {
	p.T.Helper()
	read := 0
	for _, dir := range []string{filepath.Join(p.Home, "proofmark"), p.Path(".proofmark/scenarios")} {
		_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
			data, _ := os.ReadFile(path) // A folder holds nothing.
			if read += len(data); bytes.Contains(data, []byte(secret)) {
				p.T.Errorf("%s holds the secret", path)
			}
			return nil
		})
	}
	if read == 0 {
		p.T.Fatal("nothing is stored at all")
	}
}

func awaitThat(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("timed out until " + what)
		}
	}
}

// pidIn waits for a program to write its process id to a file.
func pidIn(t *testing.T, path string) (pid int) {
	t.Helper()
	awaitThat(t, "the program has started", func() bool {
		text, _ := os.ReadFile(path)
		pid, _ = strconv.Atoi(strings.TrimSpace(string(text)))
		return pid > 0
	})
	return pid
}

func TestOnlyCallsOnTheCurrentCodePassACycle(t *testing.T) {
	t.Parallel()
	p := greeter(t)
	c := p.MCP()
	p.Prompt("s1", "Greet less formally.")
	agentEdits(p, "bin/greet.sh", "Hello", "Hi")
	sentBack(p, "terminal cycle", "tdt_spawn")
	c.Refused("verdict", passVerdict, "recorded as a fail", "tdt_spawn")

	c.Call("tdt_spawn", `{"command": "sh bin/greet.sh"}`)
	agentEdits(p, "bin/greet.sh", "Name:", "Who:")
	c.Call("tdt_screen", `{}`)
	c.Refused("verdict", passVerdict, "tdt_wait or tdt_screen", "before the last change of bin/greet.sh")

	greet(c, "Hi")
	c.Call("verdict", passVerdict, "✓ Verified")
	if turn := endsAs(p, protocol.Verified); len(turn.Cycles) != 1 || len(turn.Cycles[0].Steps) != 3 {
		t.Errorf("cycles: %+v", turn.Cycles)
	}
}

func TestAnEditDuringOrAroundACallGivesNoEvidence(t *testing.T) {
	t.Parallel()
	p := greeter(t)
	c := p.MCP()
	p.Replace("bin/greet.sh", "Hello", "Hi")
	greet(c, "Hi")
	for i := range 3 {
		c.Call("tdt_spawn", fmt.Sprintf(`{"command": "echo '# %d' >> bin/greet.sh; echo edited"}`, i))
		c.Call("tdt_wait", `{"exitCode": 0, `+patient+`}`)
		c.Refused("verdict", passVerdict, "tdt_spawn")
	}
	// The program is started on files that are put back as soon as it has answered.
	p.Replace("bin/greet.sh", "Hi", "Yo")
	c.Call("tdt_spawn", `{"command": "echo started"}`)
	p.Replace("bin/greet.sh", "Yo", "Hi")
	c.Call("tdt_wait", `{"exitCode": 0, `+patient+`}`)
	c.Refused("verdict", passVerdict, "tdt_spawn")
	// An edit that is over before the call comes does not spoil it.
	p.Replace("bin/greet.sh", "Hi", "Hey")
	greet(c, "Hey")
	c.Call("verdict", passVerdict, "✓ Verified")
}

func TestAnErrorSeenAfterThePassIsSeenByTheStop(t *testing.T) {
	t.Parallel()
	p := greeter(t)
	c := p.MCP()
	p.Prompt("s1", "Greet less formally.")
	agentEdits(p, "bin/greet.sh", "Hello", "Hi")
	greet(c, "Hi")
	c.Call("verdict", passVerdict)
	c.Call("tdt_spawn", `{"command": "exit 7"}`)
	reply := c.Call("tdt_wait", `{"exit": true, `+patient+`}`, "quote each in your verdict")
	sentBack(p, "terminal cycle")
	c.Refused("verdict", passVerdict, "does not name")
	_, quote, _ := strings.Cut(reply.Text, "verdict:\n- ")
	quote, _, _ = strings.Cut(quote, "\n")
	c.Call("verdict", fmt.Sprintf(`{"status": "pass", "issues": [%q]}`, quote+", on purpose"))
	endsAs(p, protocol.Verified)
}

func TestWithNoHooksTheWorkingTreeGetsTheBadge(t *testing.T) {
	t.Parallel()
	p := greeter(t)
	p.Write("bin/.proofmark/VERIFICATION.md", "Try an empty name too.\n")
	p.Replace("bin/greet.sh", "Hello", "Hi")
	c := p.MCP()
	c.Call("verify", runVerify, "○ Unverified", "Try an empty name too.")
	if reply := c.Call("tdt_spawn", `{"command": "true"}`); strings.Contains(reply.Text, "guidance") {
		t.Error("one cycle was guided twice")
	}
	greet(c, "Hi")
	c.Call("verdict", passVerdict, "✓ Verified")
	if status := p.Status(); status.WorkingTree.Badge != protocol.Verified || len(status.Turns) > 0 {
		t.Fatalf("%+v", status)
	}
	c.Call("tdt_screen", `{}`, "Try an empty name too.")

	// A later fail outranks the pass, whoever gives it.
	p.Prompt("s1", "Is it right?")
	c.Call("verdict", passVerdict)
	p.Stop("s1", "Yes.")
	c.Call("verdict", `{"status": "fail", "issues": ["it is rude"]}`)
	if tree := p.Status().WorkingTree; tree.Badge != protocol.Failed {
		t.Fatalf("%+v", tree)
	}
}

func TestGuidanceComesOnceACycleAndAgainForAVerifier(t *testing.T) {
	t.Parallel()
	p := greeter(t)
	p.Write("bin/.proofmark/VERIFICATION.md", "Try an empty name too.\n")
	c := p.MCP()
	p.Prompt("s1", "Greet less formally.")
	agentEdits(p, "bin/greet.sh", "Hello", "Hi")
	guided := func(c *rig.Client, want bool) {
		t.Helper()
		if got := strings.Contains(c.Call("verify", runVerify).Text, "Try an empty name too."); got != want {
			t.Fatalf("guided: %v", got)
		}
	}
	guided(c, true)
	guided(c, false)
	guided(p.MCP(), false)
	p.Hook("s1", "SubagentStart", map[string]any{"agent_id": "a1", "agent_type": "proofmark-verifier"})
	guided(c, true)
	c.Call("verdict", `{"status": "fail", "issues": ["it is rude"]}`)
	guided(c, true)
	guided(c, false)
}

func TestACallBelongsToTheSessionAndWorkTreeThatMadeIt(t *testing.T) {
	t.Parallel()
	p := greeter(t)
	c := p.MCP()
	linked := *p
	linked.Dir = filepath.Join(p.Home, "linked")
	p.Sh("git worktree add -q " + linked.Dir)
	linked.Prompt("s1", "Greet less formally.")
	agentEdits(&linked, "bin/greet.sh", "Hello", "Hi")
	linked.Hook("s1", "PreToolUse", map[string]any{
		"tool_name": "mcp__proofmark__tdt_spawn", "tool_use_id": "toolu_1", "tool_input": map[string]any{},
	})
	linked.Prompt("s2", "Explain the greeting.")
	p.Prompt("s3", "Explain the greeting.")

	c.Meta = map[string]any{"claudecode/toolUseId": "toolu_1"}
	greet(c, "Hi")
	c.Meta = map[string]any{"sessionId": "s1"}
	c.Call("verdict", passVerdict, "✓ Verified")
	for _, turn := range linked.Status().Turns {
		if mine := turn.Session == "s1"; mine != (turn.Badge == protocol.Verified) {
			t.Errorf("%s is %s", turn.Session, turn.Badge)
		}
	}
}

func TestToolsFollowTheSettings(t *testing.T) {
	t.Parallel()
	p := greeter(t)
	c := p.MCP()
	if tools := c.Tools(); !slices.Contains(tools, "tdt_spawn") || !slices.Contains(tools, "scenario") ||
		slices.Contains(tools, "bdt_navigate") {
		t.Errorf("tools: %v", tools)
	}
	if n := len(c.InitializeResult().Instructions); n == 0 || n > 250 {
		t.Errorf("the instructions have %d characters", n)
	}
	p.Sh("proofmark terminal disable")
	c.Refused("tdt_spawn", `{"command": "true"}`, "switched off")
	for _, mode := range []string{"monitor", "off"} {
		p.Sh("proofmark verification mode " + mode)
		if tools := p.MCP().Tools(); len(tools) > 0 {
			t.Errorf("tools in mode %s: %v", mode, tools)
		}
	}
	p.Write(".proofmark/config.json", "{\n oops")
	p.MCP().Refused("verify", runVerify, ".proofmark/config.json:2")
}

func TestWrongArgumentsAreNamedAndChangeNothing(t *testing.T) {
	t.Parallel()
	p := greeter(t)
	p.Replace("bin/greet.sh", "Hello", "Hi")
	c := p.MCP()
	for _, call := range [][3]string{
		{"verify", `{}`, "action"},
		{"verify", `{"action": "run", "checks": "test"}`, "checks: "},
		{"verify", `{"action": "run", "checks": ["tset"]}`, `"tset"`},
		{"verdict", `{"status": "PASS"}`, "pass fail not_applicable blocked"},
		{"verdict", `{"status": "fail"}`, "needs issues"},
		{"verdict", `{"status": "fail", "issues": ["x"], "fingerprint": "0"}`, "fingerprint"},
		{"verdict", `{"status": "fail", "issues": ["` + strings.Repeat("x", 40<<10) + `"]}`, "limit of 32 KiB"},
		{"verdict", `["fail"]`, "JSON object"},
		{"tdt_spawn", `{"command": 7}`, "command: "},
		{"tdt_spawn", `{"command": "` + strings.Repeat("x", 1<<20) + `"}`, "limit of 1024 KiB"},
		{"scenario", `{"action": "save", "name": "../x"}`, "cannot name a scenario"},
		{"scenario", `{"action": "save", "name": "x"}`, "no successful call"},
		{"scenario", `{"action": "run", "name": "x"}`, "no scenario is named"},
	} {
		c.Refused(call[0], call[1], call[2])
	}
	c.Call("verify", `{"action": "status", "checks": null}`, "○ Unverified")
	if steps := p.Status().WorkingTree.Cycles[0].Steps; len(steps) > 0 {
		t.Errorf("recorded: %+v", steps)
	}
}

func TestALongReplyIsCutAndSavedWithoutSecrets(t *testing.T) {
	t.Parallel()
	p := greeter(t)
	p.Write(".proofmark/VERIFICATION.md", "Read every line.\n")
	p.Replace("bin/greet.sh", "Hello", "Hi")
	c := p.MCP()
	greet(c, "Hi")
	c.Call("tdt_spawn",
		`{"command": "i=0; while [ $i -lt 2000 ]; do i=$((i+1)); echo \"line $i $API_TOKEN\"; done", "env": `+
			`{"API_TOKEN": "made-up-value"}}`)
	c.Call("tdt_wait", `{"exitCode": 0, `+patient+`}`)
	c.Call("verdict", `{"status": "pass", "checks": ["it takes made-up-value"]}`)
	reply := c.Call("tdt_screen", `{"history": true}`, "line 1 ", "[Cut: ", "Read every line.")
	_, path, _ := strings.Cut(reply.Text, "All of it is in ")
	path, _, _ = strings.Cut(path, "]")
	if whole, err := os.ReadFile(path); err != nil || !bytes.Contains(whole, []byte("line 2000 ${param:api_token}")) {
		t.Errorf("%s does not hold the end (%v)", path, err)
	}
	_ = c.Close()
	nowhereStored(p, "made-up-value")
}

func TestALongRunReportsProgressAndEndsWhenCancelled(t *testing.T) {
	t.Parallel()
	p := cycleProject(t, "greet",
		`"verification.checks": [{"name": "slow", "kind": "test", "command": "echo $$ > ../pid; sleep 600"}]`)
	c := p.MCP()
	ctx, cancel := context.WithCancel(t.Context())
	var calling sync.WaitGroup
	calling.Go(func() {
		_, _ = c.CallTool(ctx, &sdk.CallToolParams{
			Meta: sdk.Meta{"progressToken": 1}, Name: "verify", Arguments: map[string]any{"action": "run"},
		})
	})
	pid := pidIn(t, p.Path("../pid"))
	for _, want := range []string{"custom:slow: started", "custom:slow: running for"} {
		if got := <-c.Progress; !strings.HasPrefix(got, want) {
			t.Errorf("progress %q, want %q", got, want)
		}
	}
	cancel()
	calling.Wait()
	awaitThat(t, "the check has ended", func() bool { return !process.Alive(pid) })
	c.Call("verify", `{"action": "list"}`, "custom:slow")
}

func TestNothingOutlivesTheServer(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(*rig.Client) error{
		"end of input": func(c *rig.Client) error { return c.Close() },
		"terminated":   func(c *rig.Client) error { return c.Server.Process.Signal(syscall.SIGTERM) },
		"killed":       func(c *rig.Client) error { return c.Server.Process.Kill() },
	} {
		t.Run(name, func(t *testing.T) {
			p := cycleProject(t, "greet",
				`"terminal.enable": true, "backend.enable": true, "apps": [{"name": "idle", "command": `+
					`"echo $$ > ../app; echo up; sleep 600"}]`)
			c := p.MCP()
			c.Call("tdt_spawn", `{"command": "trap '' HUP; echo $$ > ../program; sleep 600"}`)
			c.Call("bedt_log", `{}`)
			pids := []int{pidIn(t, p.Path("../app")), pidIn(t, p.Path("../program"))}
			if err := end(c); err != nil {
				t.Error(err)
			}
			awaitThat(t, "all have ended", func() bool { return !slices.ContainsFunc(pids, process.Alive) })
			_ = c.Wait() // returns when the server has closed its output
		})
	}
}

func TestAnAppNeedsTrustAndIsNotAgedByWhatItWritesAsItStarts(t *testing.T) {
	t.Parallel()
	p := cycleProject(t, "greet", `"backend": {"enable": true, "verifyPatterns": ["bin"]},
		"apps": [{"name": "idle", "command": "echo $$ > app.pid; echo up; sleep 600"}]`)
	p.Sh("proofmark trust --revoke")
	p.Replace("bin/greet.sh", "Hello", "Hi")
	c := p.MCP()
	c.Refused("bedt_log", `{}`, "proofmark trust")
	if _, err := os.Stat(p.Path("app.pid")); err == nil {
		t.Fatal("the app was started")
	}
	p.Sh("proofmark trust")
	c.Call("bedt_log", `{"expect": {"contains": "up"}, `+patient+`}`)
	c.Call("verdict", passVerdict, "backend cycle passed")
}

func TestAConclusiveCheckDecidesTheCycle(t *testing.T) {
	t.Parallel()
	p := cycleProject(t, "greet", `"terminal.enable": true,
		"verification.checks": [{"name": "e2e", "conclusive": true, "command": "sh e2e.sh"}]`)
	p.Write("e2e.sh", "echo Ada | sh bin/greet.sh | grep ', Ada'\n")
	c := p.MCP()
	p.Prompt("s1", "Greet less formally.")
	agentEdits(p, "bin/greet.sh", "Hello, $name", "Hi, $nam")
	c.Call("verify", runVerify, "✗ Failed", "with the platform's tools")
	c.Call("tdt_spawn", `{"command": "echo Ada | sh bin/greet.sh"}`)
	c.Call("tdt_wait", `{"exitCode": 0, `+patient+`}`)
	c.Refused("verdict", passVerdict, "conclusive check custom:e2e failed")
	c.Refused("verdict", `{"status": "not_applicable", "reason": "only words"}`, "conclusive check")
	c.Call("verdict", `{"status": "fail", "issues": ["the name is lost"]}`)
	sentBack(p, "conclusive check custom:e2e failed", "the name is lost")
	agentEdits(p, "bin/greet.sh", "$nam.", "$name.")
	if turn := endsAs(p, protocol.Verified); turn.Cycles[0].Status != protocol.CyclePassed {
		t.Errorf("%+v", turn.Cycles)
	}
}
