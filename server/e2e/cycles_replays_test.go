//go:build e2e && unix

package e2e

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"proofmark/protocol"
	"proofmark/server/e2e/rig"
)

// ledger is an app with a login and rows, in a turn that has changed its script. It returns the file of its usual data.
func ledger(t *testing.T, replayOnly bool) (p *rig.Project, c *rig.Client, data string) {
	dir := t.TempDir()
	instance := func(name string) string {
		port := unusedPort(t)
		return fmt.Sprintf(`"env": {"PORT": "%d", "DATA": "%s/%s"}, "ready": "http://127.0.0.1:%[1]d/"`, port,
			dir, name)
	}
	app := `"name": "web", "command": "node server.js", ` + instance("usual")
	if replayOnly {
		app += `, "replay": {` + instance("replay") + `}`
	}
	p = cycleProject(t, "ledger", `"apps": [{`+app+`}]`)
	p.Prompt("s1", "Count the rows.")
	c = p.MCP()
	c.Call("bdt_navigate", `{"url": "/"}`)
	c.Call("bdt_fill",
		`{"fields": [{"target": "#user", "text": "Ada"}, {"target": "#password", "text": "made-up-value"}], `+
			`"submit": true}`, `button "Add"`)
	agentEdits(p, "public/ledger.js", "Rows: ", "Entries: ")
	return p, c, dir + "/usual"
}

// addAndDelete exercises the change and gives the verdict. With the login, that is ten calls.
func addAndDelete(t *testing.T, c *rig.Client, name string) {
	c.Call("bdt_navigate", `{"url": "/"}`)
	c.Call("bdt_snapshot", `{}`)
	added := c.Call("bdt_fill", `{"target": "#name", "text": "`+name+`", "submit": true}`).Text
	ref := regexp.MustCompile(`\+ button "Delete" in row "` + name[:4] + `.*" \[(e\d+)\]`).FindStringSubmatch(added)
	if ref == nil {
		t.Fatalf("the reply has no new button:\n%s", added)
	}
	c.Call("bdt_expect", `{"target": "#count", "text": "Entries: "}`)
	c.Call("bdt_screenshot", `{}`)
	c.Call("bdt_console", `{}`)
	c.Call("bdt_click", `{"target": "`+ref[1]+`"}`)
	c.Call("verdict", passVerdict, "✓ Verified")
}

func holdsOnly(t *testing.T, file, rows string) {
	t.Helper()
	if data, _ := os.ReadFile(file); string(data) != rows {
		t.Fatalf("the developer's rows are %s, want %s", data, rows)
	}
}

func TestE2EAReplayLogsInAndLeavesARowAddedByHandAlone(t *testing.T) {
	p, c, data := ledger(t, false)
	addAndDelete(t, c, "Rent {{unique}}")
	c.Call("scenario", `{"action": "save", "name": "rent", "tearDown": 1}`, "Set-up:", "${param:password}",
		`in row \"Rent {{unique}}\"`, "was not tried")
	endsAs(p, protocol.Verified) // The gate has no password, and needs none.
	p.Sh("git add -A && git commit -qm rent")
	const byHand = `["By hand"]`
	if err := os.WriteFile(data, []byte(byHand), 0o600); err != nil {
		t.Fatal(err)
	}

	p.Prompt("s1", "Tidy up.")
	agentEdits(p, "public/ledger.js", "rows.length", "(rows.length)")
	addAndDelete(t, c, "Food")
	sentBack(p, "something is still owed", "params.password", "`scenario`")
	c.Call("scenario", `{"action": "run"}`, "✓ scenario:rent") // The tools still know what was typed.
	endsAs(p, protocol.Verified)
	holdsOnly(t, data, byHand)

	p.Env = append(p.Env, "PROOFMARK_PARAM_PASSWORD=made-up-value")
	p.Replace("public/ledger.js", "Entries: ", "<b>made-up-value</b> ")
	commandSays(p, 1, "screenshot-", "verify", "--format", "html=../report.html")
	holdsOnly(t, data, byHand) // The tear-down ran.
	page := p.Read("../report.html")
	if !strings.Contains(page, "<figcaption>6. expected #count") ||
		!strings.Contains(page, "&lt;b&gt;${param:password}") || strings.Contains(page, "made-up-value") {
		t.Errorf("the page is:\n%s", regexp.MustCompile(`base64,[^"]*`).ReplaceAllString(page, ""))
	}
	commandSays(p, 0, "data:image/jpeg", "show", "1", "--format", "html")
	c.Call("scenario", `{"action": "show", "name": "rent"}`, "Tear-down:")
	c.Call("scenario", `{"action": "delete", "name": "rent"}`, "Deleted")
}

func TestE2EASaveIsTriedInTheReplayOnlyEnvironment(t *testing.T) {
	p, c, data := ledger(t, true)
	const byHand = `["Rent","Tax"]`
	if err := os.WriteFile(data, []byte(byHand), 0o600); err != nil {
		t.Fatal(err)
	}
	addAndDelete(t, c, "Food")
	c.Call("scenario", `{"action": "save", "name": "food"}`, "a trial replay passed")
	// These calls lean on a row that only the developer has.
	c.Call("bdt_navigate", `{"url": "/"}`)
	c.Call("bdt_expect", `{"text": "Tax"}`)
	c.Refused("scenario", `{"action": "save", "name": "tax"}`, "nothing was saved", "Screenshot: ")
	endsAs(p, protocol.Verified)
	holdsOnly(t, data, byHand)
}

func TestE2EOnlyAPersonReplaysWhatPicksByPosition(t *testing.T) {
	p, c, _ := webShop(t, "browser")
	p.Write(".proofmark/scenarios/old.json",
		`{"version": 1, "paths": ["public"], "steps": [{"tool": "bdt_navigate", "args": {"url": "/"}},
		{"tool": "bdt_snapshot"}, {"tool": "bdt_click", "args": {"target": "button \"Add to cart\" #1"}},
		{"tool": "bdt_expect", "args": {"text": "3 EUR"}}, {"tool": "bdt_screenshot"}, {"tool": "bdt_console"}]}`)
	agentEdits(p, "public/cart.js", "Total: ", "Sum: ")
	sentBack(p, "could not run", "step 3 picks", "by position")
	c.Call("scenario", `{"action": "run"}`, "could not run")
	commandSays(p, 0, "by position", "verify")
}

func TestE2EASavedValueReachesAProbeAndItsReplay(t *testing.T) {
	setting, _ := appSetting(t, "node --inspect=127.0.0.1:0 server.js")
	p := cycleProject(t, "shop", `"backend.enable": true, "node.enable": true, `+setting)
	p.Prompt("s1", "Raise the price.")
	agentEdits(p, "server.js", "price = 3", "price = 5")
	c := p.MCP()
	c.Call("bedt_http", `{"url": "/total?count=2", "save": {"n": "total"}}`)
	c.Call("ndt_connect", `{"app": "web"}`)
	c.Call("ndt_probe", `{"file": "server.js", "code": "return price * count"}`)
	c.Call("ndt_hits", `{"request": {"url": "/total?count={{n}}"}, "expect": "count = 10", "waitMs": 30000}`)
	c.Call("scenario", `{"action": "save", "name": "total", "last": 3}`, "Set-up:", "count={{n}}",
		"a trial replay passed")
	c.Call("ndt_connect", `{"app": "web"}`)
	c.Call("ndt_hits", `{"request": {"url": "/", "headers": {"X-Key": "{{typo}}"}}, "waitMs": 0}`, "no call has saved")
}
