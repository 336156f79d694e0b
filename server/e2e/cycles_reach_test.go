//go:build e2e && unix

package e2e

import (
	"fmt"
	"runtime"
	"testing"
	"time"

	"proofmark/protocol"
)

func TestE2EAHealthCheckOrAQueryDoesNotProveAHandler(t *testing.T) {
	for _, tc := range []struct{ app, command, file, idle string }{
		{"shop", "node server.js", "server.js", "server.js:15"},
		{"quotes", "python3 -B app.py", "app.py", "app.py:11"},
		{"quotes", appTools("apps-fastapi", "bin", "python") + " -B app.py", "app.py", "app.py:11"},
	} {
		setting, _ := appSetting(t, tc.command)
		p := cycleProject(t, tc.app, `"backend": {"enable": true, "additionalVerifyPatterns": ["app.py"]}, `+setting)
		c := p.MCP()
		p.Prompt("s1", "Refund a little.")
		agentEdits(p, tc.file, "return 0", "return 1")
		c.Call("bedt_http", `{"url": "/", "expect": {"status": 200}}`)
		c.Call("bedt_log", `{}`)
		c.Refused("verdict", passVerdict, "no call ran "+tc.idle)
		sentBack(p, "no call ran "+tc.idle)
		c.Call("bedt_http", `{"url": "/refund"}`)
		c.Call("verdict", passVerdict, "✓ Verified")
		endsAs(p, protocol.Verified)
	}
}

func TestE2EAHandlerOnOneLineIsNotProvenByItsDefinition(t *testing.T) {
	p, c, _ := webShop(t, "backend")
	agentEdits(p, "server.js", "String(process.pid)", "`${process.pid}`")
	c.Call("bedt_http", `{"url": "/refund"}`)
	c.Refused("verdict", passVerdict, "no call ran server.js:24")
	c.Call("bedt_http", `{"url": "/pid"}`)
	c.Call("verdict", passVerdict, "✓ Verified")
}

func TestE2EAnotherPageDoesNotProveAScriptOrAPage(t *testing.T) {
	setting, _ := appSetting(t, "python3 -m http.server $PORT -b 127.0.0.1 -d public")
	p := cycleProject(t, "shop", setting)
	p.Write("public/about.html", `<!doctype html><title>About</title><link rel="icon" href="data:,">Hello`)
	p.Write("public/login.html",
		`<!doctype html><title>Log in</title><link rel="icon" href="data:,"><script src="login.js"></script>`)
	p.Write("public/login.js", "1;\n")
	p.Sh("git add -A && git commit -qm pages")
	c := p.MCP()
	p.Prompt("s1", "Change the login.")
	agentEdits(p, "public/login.js", "1", "2")
	agentEdits(p, "public/login.html", "Log in", "Sign in")
	c.Call("bdt_navigate", `{"url": "/about.html"}`)
	c.Refused("verdict", passVerdict, "bdt_screenshot", "no call loaded public/login.js",
		"no call loaded public/login.html")
	c.Call("bdt_navigate", `{"url": "/login.html"}`)
	lookAround(c)
	c.Call("verdict", passVerdict, "✓ Verified")
}

func TestE2EEchoDoesNotProveAProgram(t *testing.T) {
	p := greeter(t)
	p.Write("bin/cli.js", "if (process.argv[2]) require('../src/wizard.js').ask();\n")
	p.Write("src/wizard.js", "exports.ask = function () {\n  console.log('Name?');\n};\n")
	p.Sh("git add -A && git commit -qm wizard")
	c := p.MCP()
	run := func(command string) {
		c.Call("tdt_spawn", `{"command": "`+command+`"}`)
		c.Call("tdt_wait", `{"exitCode": 0, `+patient+`}`)
	}
	p.Prompt("s1", "Ask nicely.")
	agentEdits(p, "bin/cli.js", "argv[2]", "argv[2] === 'ask'")
	agentEdits(p, "bin/greet.sh", "Hello", "Hi")
	agentEdits(p, "src/wizard.js", "Name?", "Your name?")
	run("echo hi; cat bin/cli.js bin/greet.sh")
	c.Refused("verdict", passVerdict, "no call loaded bin/cli.js", "bin/greet.sh cannot be observed")
	run("node bin/cli.js")
	greet(c, "Hi")
	c.Call("verdict", passVerdict, "2 of 3 proven")
	// No pattern matches the wizard.
	run("node bin/cli.js ask")
	c.Call("verdict", passVerdict, "✓ Verified", "by pattern")
}

func TestE2EAScenarioOutsideThePatternsProvesWhatItReached(t *testing.T) {
	setting, _ := appSetting(t, "python3 -B app.py")
	p := cycleProject(t, "quotes", `"backend.enable": true, `+setting)
	c := p.MCP()
	c.Call("bedt_http", `{"url": "/", "expect": {"contains": "12"}}`)
	c.Call("scenario", `{"action": "save", "name": "quote", "paths": ["app.py"]}`)
	p.Sh("git add -A && git commit -qm scenario")
	p.Replace("app.py", "return 0", "return 1")
	commandSays(p, 3, "no call ran app.py:11", "verify")
	p.Replace("app.py", "price * count", "count * price")
	commandSays(p, 0, "Verified", "verify")
}

func TestE2ETheDevelopersOwnServerIsUsedAndLeftRunning(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux says which process listens")
	}
	port := unusedPort(t)
	p := cycleProject(t, "shop", fmt.Sprintf(`"backend.enable": true,
		"apps": [{"name": "web", "command": "exit 9", "ready": "http://127.0.0.1:%d", `+
		`"replay": {"command": "exit 8", "ready": "http://127.0.0.1:1"}}]`, port))
	commandSays(p, 0, "app web: exit 9\n  app web (replay): exit 8", "trust")
	p.Prompt("s1", "Raise the price.")
	agentEdits(p, "server.js", "price = 3", "price = 5")
	serveByHand(t, p, port)
	time.Sleep(200 * time.Millisecond) // A process's start is known only roughly.
	// A file that nothing imports does not make the server old.
	p.Edit("s1", "api/later.js", "exports.later = 1;\n")
	c := p.MCP()
	c.Call("bedt_http", `{"url": "/total?count=1", "expect": {"json": {"total": 5}}}`)
	c.Call("verdict", passVerdict, "○ Unverified", "nothing could see whether")
	endsAs(p, protocol.Unverified)
	_ = c.Close()
	p.MCP().Call("bedt_http", `{"url": "/total?count=2"}`, `"total":10`)
}
