//go:build e2e && unix

package e2e

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"proofmark/drivers/process"
	"proofmark/protocol"
	"proofmark/server/e2e/adbsim"
	"proofmark/server/e2e/rig"
)

// quoting returns a pass that names the errors which a reply lists.
func quoting(reply rig.Reply) string {
	_, quote, _ := strings.Cut(reply.Text, "verdict:\n- ")
	quote, _, _ = strings.Cut(quote, "\n")
	verdict, _ := json.Marshal(map[string]any{"status": "pass", "issues": []string{quote + ": my mistake"}})
	return string(verdict)
}

func TestE2EAnUnmetExpectationMustBeMetOrNamed(t *testing.T) {
	p, c, _ := webShop(t, "backend")
	agentEdits(p, "public/cart.js", "count += 1", "count += 2")
	buy(t, c, "/", "Total: ")
	c.Refused("bdt_expect", `{"text": "Total: 12 EUR", "timeoutMs": 100}`, "quote each")
	c.Refused("verdict", passVerdict, "does not name", "Total: 12 EUR")
	c.Call("bdt_click", `{"target": "#add"}`)
	c.Call("bdt_expect", `{"text": "Total: 12 EUR"}`)
	c.Call("verdict", passVerdict, "✓ Verified")
	// A call that was merely malformed has expected nothing.
	c.Refused("bdt_expect", `{"count": 2}`, "need a target")
	endsAs(p, protocol.Verified)

	// A scenario leaves the failed call out, and its replay must not hide it.
	p.Prompt("s1", "Raise the price.")
	agentEdits(p, "server.js", "price = 3", "price = 5")
	c.Call("bedt_http", `{"url": "/", "expect": {"status": 200}}`)
	unmet := c.Refused("bedt_http", `{"url": "/total?count=2", "expect": {"json": {"total": 8}}}`, "quote each")
	c.Call("scenario", `{"action": "save", "name": "front"}`)
	sentBack(p, "backend cycle", "expected total to be 8")
	c.Call("bedt_http", `{"url": "/total?count=1"}`) // The call that failed has reached nothing.
	c.Call("verdict", quoting(unmet), "✓ Verified")
	endsAs(p, protocol.Verified)
}

// serveByHand starts the shop in a folder as an agent's shell would, and returns how to end it.
func serveByHand(t *testing.T, p *rig.Project, port int) (end func()) {
	cmd := p.Command("node", "server.js")
	cmd.Env = append(cmd.Env, fmt.Sprint("PORT=", port))
	tree, err := process.Start(cmd)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(tree.End)
	awaitThat(t, "the server listens", func() bool {
		conn, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", port))
		return err == nil && conn.Close() == nil
	})
	return tree.End
}

func TestE2EAServerStartedByHandCountsOnlyOnThisWorkspacesPresentCode(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux says which process listens")
	}
	p := cycleProject(t, "shop", `"backend.enable": true`)
	c, port := p.MCP(), unusedPort(t)
	origin := fmt.Sprint("http://127.0.0.1:", port)
	total := `{"url": "` + origin + `/total?count=0", "expect": {"status": 200}}`
	end := serveByHand(t, p, port)
	time.Sleep(200 * time.Millisecond) // A process's start is known only roughly.
	p.Prompt("s1", "Raise the price.")
	agentEdits(p, "server.js", "price = 3", "price = 5")
	c.Call("bedt_http", total, "no evidence", "before the last change of server.js")
	c.Refused("verdict", passVerdict, "one answered call", "before the last change of server.js")

	end()
	end = serveByHand(t, p, port)
	c.Call("bedt_http", total)
	c.Call("verdict", passVerdict, "backend cycle passed", "nothing could see whether server.js ran")
	c.Call("scenario", `{"action": "save", "name": "total"}`)
	endsAs(p, protocol.Unverified)
	time.Sleep(200 * time.Millisecond)
	p.Replace("server.js", "price = 5", "price = oops")
	commandSays(p, 3, "before the last change of server.js", "verify")
	end()

	// Another checkout of the same project, even one inside this one, is not this code.
	nested := *p
	nested.Dir = p.Path(".claude/worktrees/other")
	p.Sh("git checkout server.js && git worktree add -q " + nested.Dir)
	for i, other := range []*rig.Project{rig.Copy(t, "testdata", "apps", "shop"), &nested} {
		p.Prompt("s1", "Tidy the cart.")
		agentEdits(p, "public/cart.js", "let count", fmt.Sprintf("/* %d */ let count", i))
		end = serveByHand(t, other, port)
		buy(t, c, origin, "Total: 3 EUR")
		c.Refused("verdict", passVerdict, "bdt_navigate", "outside this workspace")
		end()
	}
}

func TestE2EAnAppBehindTheOneThatIsCalledIsRestartedToo(t *testing.T) {
	front, back := unusedPort(t), unusedPort(t)
	p := cycleProject(t, "shop", fmt.Sprintf(`"backend.enable": true, "apps": [
		{"name": "gateway", "command": "node gateway.js", "ready": "http://127.0.0.1:%d"},
		{"name": "shop", "command": "node server.js", "env": {"PORT": "%d"}, "ready": "http://127.0.0.1:%[2]d"}]`,
		front, back))
	p.Write("gateway.js", fmt.Sprintf(`require("http").createServer((q, r) =>
		fetch("http://127.0.0.1:%d" + q.url).then(a => a.text(), String).then(text => r.end(text)))`+
		`.listen(%d, "127.0.0.1")`, back, front))
	c := p.MCP()
	c.Call("bedt_http", `{"app": "shop", "url": "/"}`)
	c.Call("bedt_http", `{"url": "/total?count=1"}`, `"total":3`)
	p.Replace("server.js", "price = 3", "price = 5")
	c.Call("bedt_http", `{"url": "/total?count=1"}`, `"total":5`)
}

func TestE2ELinesThatRanBeforeAnEditElsewhereAreNotCredited(t *testing.T) {
	p, c, _ := webShop(t, "browser")
	clickRan := func() bool {
		c.Call("bdt_navigate", `{"url": "/"}`)
		for _, look := range []string{"bdt_snapshot", "bdt_screenshot", "bdt_console"} {
			c.Call(look, `{}`)
		}
		line := 1 + slices.IndexFunc(strings.Split(p.Read("public/cart.js"), "\n"), func(text string) bool {
			return strings.Contains(text, "count += 1")
		})
		for _, step := range p.Status().WorkingTree.Cycles[0].Steps {
			if slices.ContainsFunc(step.Ran, func(file protocol.FileCoverage) bool {
				return slices.Contains(file.Hit, line)
			}) {
				return true
			}
		}
		return false
	}
	p.Stop("s1", "Nothing to do.")
	p.Replace("public/cart.js", "Total: ", "Sum: ")
	c.Call("bdt_navigate", `{"url": "/"}`)
	c.Call("bdt_click", `{"target": "#add"}`)
	p.Write("public/index.html", p.Read("public/index.html")+"<style>#add { display: block }</style>\n")
	if clickRan() {
		t.Error("a click from before the edit is credited")
	}
	c.Call("bdt_click", `{"target": "#add"}`)
	if !clickRan() {
		t.Error("a click on the page before, on the same files, is not credited")
	}
}

func TestE2EAFileThatTheProgramWritesIsNamedWithItsCure(t *testing.T) {
	p := greeter(t)
	c := p.MCP()
	p.Prompt("s1", "Keep a list of visits.")
	agentEdits(p, "bin/greet.sh", `echo "Hello`, `echo "$name" >> visits.csv; echo "Hello`)
	greet(c, "Hello")
	c.Refused("verdict", passVerdict, "visits.csv", ".gitignore")
	p.Edit("s1", ".gitignore", "visits.csv\n")
	greet(c, "Hello")
	c.Call("verdict", passVerdict, "✓ Verified")
}

func TestE2ESecretsInTheirUsualPlacesAreNotStored(t *testing.T) {
	p, c, _ := webShop(t, `backend.enable": true, "terminal`)
	agentEdits(p, "server.js", "price = 3", "price = 5")
	c.Call("tdt_spawn",
		`{"command": "true curl -u ada:made-up-1 x; true mysql -uada -pmade-up-2; `+
			`PGPASSWORD=made-up-3 STRIPE_KEY=made-up-4 true curl -H 'Cookie: id=made-up-5' x"}`)
	c.Call("tdt_spawn", `{"command": "printf 'User: '; read u; stty -echo; printf 'Password: '; read p; echo in"}`)
	c.Call("tdt_send", `{"text": "ada\n"}`)
	c.Call("tdt_wait", `{"text": "Password:"}`)
	c.Call("tdt_send", `{"text": "made-up-6", "keys": ["Enter"]}`)
	c.Call("bedt_http",
		`{"url": "/?api_key=made-up-7", "headers": {"X-Api-Key": "made-up-8", "Cookie": "id=made-up-9"}, "body": `+
			`"pwd=made-up-10&a=b", "expect": {"status": 200}}`)
	c.Call("bdt_navigate", `{"url": "/#access_token=made-up-11"}`)
	c.Call("bdt_evaluate",
		`{"expression": "localStorage.setItem('token', 'made-up-12'); document.cookie = 'id=made-up-13'"}`)
	c.Refused("bdt_expect", `{"target": "#old-password", "value": "made-up-14", "timeoutMs": 1}`)
	c.Call("scenario", `{"action": "save", "name": "all"}`)
	_ = c.Close()
	for n := range 14 {
		if secret := fmt.Sprint("made-up-", n+1); strings.Contains(p.Read(".proofmark/scenarios/all.json"), secret) {
			t.Errorf("the scenario holds %s", secret)
		}
	}
	nowhereStored(p, "made-up-")
}

func TestE2EAnAndroidVerdictAndReplayOnAnyDevice(t *testing.T) {
	p := cycleProject(t, "greet", `"android.enable": true`)
	serial := os.Getenv("ANDROID_SERIAL")
	if serial == "" {
		server := adbsim.Start(t)
		serial, p.Env = server.Emulator().Serial, append(p.Env, server.Env...)
	}
	p.Env = append(p.Env, "ANDROID_SERIAL="+serial)
	c := p.MCP()
	p.Prompt("s1", "Add a search.")
	change := func(text string) {
		p.Edit("s1", "app/Main.kt", text)
		// Settings stands in for the project's app, so it must seem to have been built from this.
		if long := time.Unix(0, 0); os.Chtimes(p.Path("app/Main.kt"), long, long) != nil {
			t.Fatal("cannot date the source")
		}
		c.Call("adt_launch", `{"package": "`+adbsim.Settings+`"}`)
		c.Call("adt_expect", `{"text": "Search settings", `+patient+`}`)
		c.Call("adt_logcat", `{}`)
	}
	change("class Main\n")
	if out, err := exec.Command("adb", "-s", serial, "shell", "am", "crash",
		adbsim.Settings).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	awaitThat(t, "the crash is seen", func() bool {
		return strings.Contains(c.Call("adt_logcat", `{}`).Text, "quote each")
	})
	c.Refused("verdict", passVerdict, "does not name")

	change("class Main // mended\n")
	c.Call("verdict", passVerdict, "✓ Verified")
	c.Call("scenario", `{"action": "save", "name": "search"}`)
	endsAs(p, protocol.Verified)
	commandSays(p, 0, "scenario:search", "scenario", "run")
}
