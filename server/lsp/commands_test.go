package lsp

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"proofmark/drivers"
	"proofmark/drivers/process"
	"proofmark/drivers/terminal"
	"proofmark/protocol"
)

func (c *client) document(command string, args protocol.CommandArgs) string {
	c.t.Helper()
	var document protocol.Document
	args.Return = true
	c.call("workspace/executeCommand", commandOf(command, args), &document)
	return document.Text
}

func TestReceiptsAndOutputOpenAsDocuments(t *testing.T) {
	p := newScripted(t, `printf '\033[31mboom\033[0m\n'; exit 3`)
	p.turn("Say two", "app.sh", "echo two\n")
	c := p.editor()
	c.call("workspace/executeCommand", commandOf("runCheck"), nil)
	c.hears("window/showMessage", "✗ custom:test: exit 3")
	has(t, c.document("showOutput", protocol.CommandArgs{}), "\nboom\n")
	c.call("workspace/executeCommand", commandOf("showTurn", protocol.CommandArgs{Session: "s1", Turn: 1}), nil)
	var shown target
	p.must(json.Unmarshal([]byte(c.hears("window/showDocument", "turn-1")), &shown))
	text, err := os.ReadFile(shown.path())
	p.must(err)
	has(t, string(text), "# Turn 1", "✗ Failed", "> Say two", "-echo one\n+echo two")
}

func TestSetUpAsksFirstAndShowsWhatMayRun(t *testing.T) {
	p := newShop(t)
	p.must(os.Mkdir(p.path(".claude"), 0o755))
	c := p.editor()
	for _, command := range []string{"trust", "installHooks"} {
		asked := len(c.got("window/showMessageRequest"))
		c.call("workspace/executeCommand", commandOf(command), nil)
		has(t, string(c.got("window/showMessageRequest")[asked]), "go test ./...")
	}
	if status := c.status(""); status.Trusted || status.Hooks != "missing" {
		t.Fatalf("closing the questions gave %+v", status)
	}
	c.answer("Trust", "Install", "enforce")
	c.call("workspace/executeCommand", commandOf("trust"), nil)
	c.hears("proofmark/didChangeStatus", `"trusted":true`)
	c.call("workspace/executeCommand", commandOf("installHooks"), nil)
	c.call("workspace/executeCommand", commandOf("setMode"), nil)
	c.hears("proofmark/didChangeStatus", `"mode":"enforce"`, `"hooks":"never_fired"`)
	p.hook("s1", "UserPromptSubmit", object{"prompt": "Go"})
	c.hears("proofmark/didChangeStatus", `"hooks":"ok"`)
}

func TestRunCycleReplaysItsScenarios(t *testing.T) {
	p := newScripted(t, "true")
	p.platforms = []drivers.Platform{terminal.Platform()}
	p.write(".proofmark/config.local.json", `{"terminal": {"enable": true, "verifyPatterns": ["*.sh"]}}`)
	p.write("app.sh", "echo two\n")
	c := p.editor()
	has(t, fmt.Sprint(c.try("workspace/executeCommand", commandOf("runCycle"), nil)), "no scenario")
	p.write(".proofmark/scenarios/says.json", `{"version": 1, "paths": ["app.sh"], "steps": [
		{"tool": "tdt_spawn", "args": {"command": "sh app.sh"}}, {"tool": "tdt_wait", "args": {"text": "two"}}]}`)
	c.call("workspace/executeCommand", commandOf("runCycle"), nil)
	c.hears("window/showMessage", "1 scenario passed")
	has(t, c.hover(c.open(p, "app.sh"), 1), "✓ Verified", "terminal cycle", "`tdt_wait`")
}

func TestACheckEndsWhenCancelledOrWhenTheEditorGoes(t *testing.T) {
	for name, end := range map[string]func(*client){
		"cancel": func(c *client) {
			c.notify("window/workDoneProgress/cancel", c.got("window/workDoneProgress/create")[0])
		},
		"the Cancel command": func(c *client) { c.call("workspace/executeCommand", commandOf("cancel"), nil) },
		"exit":               func(c *client) { c.notify("exit", nil); <-c.done },
		"end of input":       func(c *client) { c.in.Close(); <-c.done },
	} {
		t.Run(name, func(t *testing.T) {
			p := newScripted(t, "echo $$ > ../pid; exec sleep 600")
			p.turn("Go", "app.sh", "echo two\n")
			c := p.editor()
			file := c.open(p, "app.sh")
			answered := make(chan error)
			go func() { answered <- c.try("workspace/executeCommand", commandOf("verify"), nil) }()
			c.draws(file, "1: ⟳ Running custom:test", "1: Verify", "1: ○ Unverified · turn 1 · checking…")
			pid, _ := strconv.Atoi(strings.TrimSpace(c.await(func() string {
				text, _ := os.ReadFile(p.path("../pid"))
				return string(text)
			}, "\n")))
			end(c)
			if err := <-answered; strings.Contains(name, "ancel") && err != nil {
				t.Errorf("cancelling raised %v", err)
			}
			if run, _, _ := p.engine().Run("custom:test"); process.Alive(pid) || run.Status != protocol.RunCancelled {
				t.Errorf("alive: %v; on record as %q", process.Alive(pid), run.Status)
			}
		})
	}
}

func TestBadInputNeverEndsTheServer(t *testing.T) {
	p, c, file := verified(t, fullEditor())
	for method := range (&server{}).handlers() {
		if method == "shutdown" {
			continue
		}
		for _, params := range []any{
			nil, []int{1}, object{"textDocument": 7}, about("untitled:1"), about("git:" + p.path("app.sh")), about("%"),
			object{"uri": "file:///"},
		} {
			c.notify(method, params)
			if err := c.try(method, params,
				nil); err == context.DeadlineExceeded { //nolint:errorlint // the client's own, never wrapped
				t.Fatalf("%s %v got no answer", method, params)
			}
		}
	}
	c.notify("$/unknown", nil)
	c.notify("$/cancelRequest", nil)
	has(t, fmt.Sprint(c.try("unknown", nil, nil)), "no method")
	has(t, fmt.Sprint(c.try("workspace/executeCommand", object{"command": "proofmark.verify", "arguments": []int{1}},
		nil)), "takes one object")

	good := p.read(".proofmark/config.json")
	p.write(".proofmark/config.json", "{")
	c.hears("proofmark/didChangeStatus", `"error":"`, "config.json")
	c.draws(file)
	p.write(".proofmark/config.json", good)
	c.draws(file, "1: ✓ Verified · by folder", "1: Verify", "2: ✓ Verified · turn 1 · by folder")

	p.must(os.RemoveAll(p.dir))
	c.hears("proofmark/didChangeStatus", "the workspace is gone")
	c.draws(file)
}

func TestAFolderWithoutGitIsLeftAloneUntilAsked(t *testing.T) {
	p := newShop(t)
	p.must(os.RemoveAll(p.path(".git")))
	c := p.editor()
	file := c.open(p, "total.go")
	if status := c.status(file); status.Fingerprint != "" || status.Error != "" {
		t.Errorf("the folder was read unasked: %+v", status)
	}
	c.verify(protocol.CommandArgs{URI: file})
	has(t, c.lenses(file), "1: ✓ Verified · 1 test")
}

func TestAMessageThatIsNoJSONIsSkipped(t *testing.T) {
	p := newScripted(t, "true")
	c := p.editor()
	for _, body := range []string{"{", "7", `{"id": 1}`} {
		_, err := fmt.Fprintf(c.in, "Content-Length: %d\r\n\r\n%s", len(body), body)
		p.must(err)
	}
	if status := c.status(""); status.Root != p.dir {
		t.Errorf("the status is %+v", status)
	}
}

func TestAHugeFileKeepsItsBadgeAndHasNoDiff(t *testing.T) {
	p := newScripted(t, "true")
	p.turn("Generate", "app.sh", strings.Repeat("echo generated\n", 600_000))
	c := p.editor()
	file := c.open(p, "app.sh")
	c.draws(file, nothingRan, "1: Verify")
	has(t, fmt.Sprint(c.try("proofmark/diff", protocol.CommandArgs{URI: file}, nil)), "has no diff")
}
