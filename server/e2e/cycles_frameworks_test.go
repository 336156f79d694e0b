//go:build e2e && unix

package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"proofmark/protocol"
	"proofmark/server/e2e/rig"
)

func appTools(path ...string) string {
	home, _ := os.UserHomeDir()
	return filepath.Join(cmp.Or(os.Getenv("PROOFMARK_TOOLS"), filepath.Join(home, ".cache", "proofmark-tools")),
		filepath.Join(path...))
}

// framework is a sample app that keeps notes, and the story of one change to it.
type framework struct {
	*rig.Project
	// file holds the text first, which the agent makes changed, then broken, and then refactored.
	file, first, changed, broken, refactored string
	// lazy makes all the calls that a pass needs without running the change, and refusal is what its pass is told.
	lazy, honest func(*rig.Client)
	refusal      string
}

// notesApp copies a sample, and leaves it to install to find the patterns.
func notesApp(t *testing.T, name, platforms string) *rig.Project {
	p := rig.Copy(t, "testdata", "apps", name)
	p.Env = append(p.Env, "NEXT_TELEMETRY_DISABLED=1", "npm_config_update_notifier=false")
	p.Write("data/notes", "Added by hand\n")
	p.Write("data/replay", "Seed\n")
	commandSays(p, 0, "proofmark config set apps", "install", "--yes", "--client", "claude", "--mode", "enforce",
		"--platforms", platforms)
	return p
}

// withPackages gives a sample its node_modules. Next.js refuses a link that leaves the project.
func withPackages(p *rig.Project) {
	p.Sh(fmt.Sprintf("cp -al %q . 2>/dev/null || { rm -rf node_modules; cp -a %[1]q .; }",
		appTools("apps-node", "node_modules")))
}

// notesServer is an app on a port of its own, with another port and other data for replays.
func notesServer(t *testing.T, name, command, ready string) protocol.App {
	usual, other := fmt.Sprint(unusedPort(t)), fmt.Sprint(unusedPort(t))
	return protocol.App{
		Name: name, Command: command, Env: map[string]string{"PORT": usual, "NOTES": "data/notes"},
		Ready: "http://127.0.0.1:" + usual + ready,
		Replay: &protocol.AppReplay{
			Env: map[string]string{"PORT": other, "NOTES": "data/replay"}, Ready: "http://127.0.0.1:" + other + ready,
		},
	}
}

func setApps(p *rig.Project, apps ...protocol.App) {
	list, _ := json.Marshal(apps)
	commandSays(p, 0, "", "config", "set", "apps", string(list))
	p.Sh("git add -A && git commit -qm settings")
}

func lookAround(c *rig.Client) {
	for _, look := range []string{"bdt_snapshot", "bdt_screenshot", "bdt_console"} {
		c.Call(look, `{}`)
	}
}

func addNote(c *rig.Client, page string) {
	c.Call("bdt_navigate", `{"url": "`+page+`"}`)
	c.Call("bdt_expect", `{"target": "button \"Add\"", `+patient+`}`)
	c.Call("bdt_fill", `{"target": "textbox \"Note\"", "text": "milk {{unique}}", "submit": true}`)
	c.Call("bdt_expect", `{"text": "Note: MILK", "timeoutMs": 15000}`)
	lookAround(c)
}

func (f framework) play(t *testing.T) *rig.Client {
	p, c := f.Project, f.MCP()
	p.Prompt("s1", "Make the notes shout.")
	agentEdits(p, f.file, f.first, f.changed)
	f.lazy(c)
	c.Refused("verdict", passVerdict, "reached none of its changed files", f.refusal)
	f.honest(c)
	c.Call("verdict", passVerdict, "✓ Verified")
	c.Call("scenario", `{"action": "save", "name": "note"}`, "a trial replay passed")
	if file := endsAs(p, protocol.Verified).Files; file[len(file)-1].Basis != protocol.Observed {
		t.Errorf("files: %+v", file)
	}
	p.Sh("git add -A && git commit -qm shout")
	notes := p.Read("data/notes")
	p.Write("data/replay", "Seed\n")

	p.Prompt("s1", "Tidy up.")
	agentEdits(p, f.file, f.changed, f.broken)
	sentBack(p, "scenario:note failed at step")
	agentEdits(p, f.file, f.broken, f.refactored)
	if turn := endsAs(p, protocol.Verified); turn.Files[0].Basis != protocol.Observed {
		t.Errorf("files: %+v", turn.Files)
	}
	if now := p.Read("data/notes"); now != notes || !strings.HasPrefix(now, "Added by hand\n") ||
		!strings.Contains(p.Read("data/replay"), "MILK") {
		t.Errorf("the replays turned the notes %q into %q, and their own into %q", notes, now, p.Read("data/replay"))
	}
	return c
}

func TestE2EViteWithReactAndAnAPI(t *testing.T) {
	p := notesApp(t, "vite", "browser,backend")
	withPackages(p)
	web, api := notesServer(t, "web", "npm run dev", ""), notesServer(t, "api", "npm run dev:api", "/api/health")
	web.DependsOn = []string{"api"}
	web.Env["API"], web.Replay.Env["API"] =
		"http://127.0.0.1:"+api.Env["PORT"], "http://127.0.0.1:"+api.Replay.Env["PORT"]
	setApps(p, web, api)
	c := framework{
		Project: p, file: "src/api.ts", refusal: "no call ran src/api.ts:2",
		first: "text.trim()", changed: "text.trim().toUpperCase()", broken: "text.slice(3).toUpperCase()",
		refactored: "text.toUpperCase().trim()",
		lazy: func(c *rig.Client) {
			c.Call("bdt_navigate", `{"url": "/"}`, "Running: web at "+web.Ready+", api at "+api.Ready)
			lookAround(c)
		},
		honest: func(c *rig.Client) { addNote(c, "/") },
	}.play(t)

	// One exercise in the browser passes the backend cycle too, and the front end is not restarted for the API's files.
	c.Call("bdt_navigate", `{"url": "/"}`)
	p.Sh("git rm -rq .proofmark/scenarios && git commit -qam refactored")
	p.Prompt("s1", "Trim on the server.")
	agentEdits(p, "server/index.js", "request.body", "request.body.trim()")
	if reply := c.Call("bdt_navigate", `{"url": "/"}`, "Running: api at"); strings.Contains(reply.Text, "web at") {
		t.Error("the front end was restarted")
	}
	addNote(c, "/")
	c.Call("verdict", passVerdict, "✓ Verified")
}

func TestE2ENextWithAServerAction(t *testing.T) {
	p := notesApp(t, "next", "browser")
	withPackages(p)
	// A page's first compilation may take longer than a navigation is given.
	setApps(p, notesServer(t, "web", "npm run dev", "/notes"))
	framework{
		Project: p, file: "app/notes/actions.js", refusal: "app/notes/actions.js",
		first: ").trim()", changed: ").trim().toUpperCase()", broken: ").slice(3).toUpperCase()",
		refactored: ").toUpperCase().trim()",
		lazy: func(c *rig.Client) {
			c.Call("bdt_navigate", `{"url": "/notes"}`)
			lookAround(c)
		},
		honest: func(c *rig.Client) { addNote(c, "/notes") },
	}.play(t)
}

func TestE2EFastAPIUnderUvicornsReloader(t *testing.T) {
	p := notesApp(t, "fastapi", "backend")
	setApps(p, notesServer(t, "api",
		appTools("apps-fastapi", "bin", "python")+" -m uvicorn shop.main:app --reload --port $PORT", "/health"))
	framework{
		Project: p, file: "shop/notes.py", refusal: "no call ran shop/notes.py:2",
		first: "text.strip()", changed: "text.strip().upper()", broken: "text[3:].upper()",
		refactored: "text.upper().strip()",
		lazy:       func(c *rig.Client) { c.Call("bedt_http", `{"url": "/health", "expect": {"status": 200}}`) },
		honest: func(c *rig.Client) {
			c.Call("bedt_http", `{"method": "POST", "url": "/notes?text=milk", "expect": {"contains": "Note: MILK"}}`)
		},
	}.play(t)
}
