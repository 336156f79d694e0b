//go:build e2e && unix

package e2e

import (
	"bytes"
	"cmp"
	"fmt"
	"image"
	_ "image/jpeg"
	_ "image/png"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"proofmark/drivers/process"
	"proofmark/protocol"
	"proofmark/server/e2e/adbsim"
	"proofmark/server/e2e/model"
	"proofmark/server/e2e/rig"
)

func unusedPort(t *testing.T) int {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}

// appSetting serves a command on a port of its own.
func appSetting(t *testing.T, command string) (setting, origin string) {
	port := unusedPort(t)
	origin = fmt.Sprint("http://127.0.0.1:", port)
	return fmt.Sprintf(`"apps": [{"name": "web", "command": %q, "env": {"PORT": "%d"}, "ready": %q}]`, command, port,
		origin), origin
}

// webShop is the sample shop with a turn open, and one more platform than the browser.
func webShop(t *testing.T, platform string) (p *rig.Project, c *rig.Client, origin string) {
	setting, origin := appSetting(t, "node server.js")
	p = cycleProject(t, "shop", `"`+platform+`.enable": true, `+setting)
	p.Prompt("s1", "Improve the shop.")
	return p, p.MCP(), origin
}

// buy makes a whole browser cycle, by the refs of its snapshot.
func buy(t *testing.T, c *rig.Client, url, total string) {
	t.Helper()
	c.Call("bdt_navigate", `{"url": "`+url+`"}`)
	ref := regexp.MustCompile(`"Add to cart".*?\b(e\d+)|\b(e\d+).*"Add to cart"`).
		FindStringSubmatch(c.Call("bdt_snapshot", `{}`).Text)
	if ref == nil {
		t.Fatal("the button has no ref")
	}
	c.Call("bdt_click", `{"target": "`+ref[1]+ref[2]+`"}`)
	c.Call("bdt_expect", `{"text": "`+total+`"}`)
	c.Call("bdt_screenshot", `{}`)
	c.Call("bdt_console", `{}`)
}

func TestE2EABrowserPassNeedsCleanCallsOnTheCurrentCode(t *testing.T) {
	p, c, origin := webShop(t, "browser")
	agentEdits(p, "public/cart.js", "Total: ", "Sum: ")
	c.Refused("verdict", passVerdict, "bdt_navigate", "bdt_console")
	buy(t, c, "/", "Sum: 3 EUR")

	agentEdits(p, "public/cart.js", "let count = 0;",
		`let count = 0; console.error("no coupon service"); fetch("/stock");`)
	c.Refused("verdict", passVerdict, "before the last change of public/cart.js")
	for _, look := range []string{"bdt_snapshot", "bdt_screenshot", "bdt_console"} {
		c.Call(look, `{}`)
	}
	c.Refused("verdict", passVerdict, "bdt_snapshot") // the page still ran the old script

	// A whole URL restarts the app too: only the new script has these errors.
	buy(t, c, strings.Replace(origin, "127.0.0.1", "localhost", 1), "Sum: 3 EUR")
	c.Refused("verdict", passVerdict, "no coupon service", "500")
	c.Refused("verdict", `{"status": "pass", "issues": ["no coupon service: none is set up here"]}`, "500")
	c.Refused("scenario", `{"action": "save", "name": "buy"}`, "would fail a replay")
	sentBack(p, "browser cycle")

	agentEdits(p, "public/cart.js", ` fetch("/stock");`, "")
	buy(t, c, "/", "Sum: 3 EUR")
	c.Call("verdict", `{"status": "pass", "issues": ["no coupon service: none is set up here"]}`, "✓ Verified")
	c.Call("scenario", `{"action": "save", "name": "buy"}`, "Known errors: ", "no coupon service")
	turn := endsAs(p, protocol.Verified)
	if !slices.ContainsFunc(turn.Cycles[0].Steps, func(step protocol.Evidence) bool { return len(step.Ran) > 0 }) {
		t.Error("no step says which lines ran")
	}
}

func TestE2EABrowserScenarioCatchesPlantedBugs(t *testing.T) {
	p, c, _ := webShop(t, "browser")
	commandSays(p, 0, "smoke:browser", "scenario", "run", "--smoke", "browser")
	agentEdits(p, "public/cart.js", "Total: ", "Sum: ")
	buy(t, c, "/", "Sum: 3 EUR")
	c.Call("bdt_fill", `{"target": "#password", "text": "made-up-value"}`)
	c.Call("scenario", `{"action": "save", "name": "buy"}`, `button \"Add to cart\"`, "${param:password}")
	p.Env = append(p.Env, "PROOFMARK_PARAM_PASSWORD=made-up-value")
	endsAs(p, protocol.Verified)
	p.Sh("git add -A && git commit -qm scenario")

	// The server still holds the app, on the old code.
	p.Prompt("s1", "Tidy the cart.")
	agentEdits(p, "public/cart.js", "count += 1", "count += 2")
	sentBack(p, "scenario:buy failed at step 4, bdt_expect")
	agentEdits(p, "public/cart.js", "count += 2;", `count++; console.error("planted");`)
	commandSays(p, 1, "not in knownErrors", "verify")
	agentEdits(p, "public/cart.js", ` console.error("planted");`, "")
	endsAs(p, protocol.Verified)
	nowhereStored(p, "made-up-value")

	p.Sh("proofmark config set --local browser.executable /no/such/browser")
	commandSays(p, 3, "/no/such/browser", "scenario", "run")
}

func TestE2ERealClaudeCodeEndsVerifiedByABrowserCycle(t *testing.T) {
	setting, _ := appSetting(t, "node server.js")
	files := map[string]string{".proofmark/config.json": "{" + setting + "}"}
	for _, name := range []string{"server.js", "public/index.html", "public/cart.js"} {
		text, err := os.ReadFile(rig.Repo(t, "testdata", "apps", "shop", name))
		if err != nil {
			t.Fatal(err)
		}
		files[name] = string(text)
	}
	m := model.NewMachine(t, model.Claude(), rig.Binary(t), files)
	m.Offer("chromium")
	m.Run("proofmark", "install", "--yes", "--mode", "enforce")
	passes := model.Call("verdict", map[string]any{"status": "pass", "checks": []string{"the cart shows its sum"}})
	m.Prompt("Say Sum in the cart.",
		model.Write(filepath.Join(m.Project, "public", "cart.js"),
			strings.Replace(files["public/cart.js"], "Total: ", "Sum: ", 1)),
		passes,
		model.Say("Done."),
		model.Delegate("proofmark-verifier",
			model.Call("bdt_navigate", map[string]any{"url": "/"}),
			model.Call("bdt_snapshot", nil),
			model.Call("bdt_click", map[string]any{"target": "#add"}),
			model.Call("bdt_expect", map[string]any{"text": "Sum: 3 EUR"}),
			model.Call("bdt_screenshot", nil),
			model.Call("bdt_console", nil),
			passes,
			model.Say("The cycle passed.")),
		model.Say("The cart says Sum."))
	if turn := onlyTurn(t, m, protocol.Verified, 1); len(turn.Cycles[0].Steps) != 6 {
		t.Errorf("steps: %+v", turn.Cycles[0].Steps)
	}
	if shown(m, "", "Verdict refused") < 0 || shown(m, "proofmark-verifier", "Verification guidance") < 0 {
		t.Error("the model was not shown the refusal, or the verifier its guidance")
	}
}

// descendants lists the processes below one.
func descendants(p *rig.Project, root int) (pids []int, commands string) {
	table := strings.Split(p.Sh("ps -A -ww -o pid= -o ppid= -o args="), "\n")
	for parents := []int{root}; len(parents) > 0; parents = parents[1:] {
		for _, row := range table {
			if fields := strings.Fields(row); len(fields) > 2 && fields[1] == strconv.Itoa(parents[0]) {
				pid, _ := strconv.Atoi(fields[0])
				parents, pids, commands = append(parents, pid), append(pids, pid), commands+row+"\n"
			}
		}
	}
	return pids, commands
}

func TestE2ETwoServersHaveBrowsersOfTheirOwnThatEndWithThem(t *testing.T) {
	p, first, _ := webShop(t, "browser")
	second := p.MCP()
	var pids []int
	var profiles []string
	for _, c := range []*rig.Client{first, second} {
		c.Call("bdt_navigate", `{"url": "/"}`)
		below, commands := descendants(p, c.Server.Process.Pid)
		pids, profiles =
			append(pids, below...), append(profiles, regexp.MustCompile(`--user-data-dir=\S+`).FindString(commands))
	}
	if profiles[0] == "" || profiles[1] == "" || profiles[0] == profiles[1] {
		t.Errorf("profiles: %q", profiles)
	}
	first.Call("bdt_click", `{"target": "#add"}`)
	first.Call("bdt_expect", `{"text": "Total: 3 EUR"}`)
	second.Call("bdt_expect", `{"text": "The cart is empty."}`)
	if err := cmp.Or(first.Close(), second.Server.Process.Kill()); err != nil {
		t.Error(err)
	}
	awaitThat(t, "the browsers and the app have ended", func() bool {
		return !slices.ContainsFunc(pids, process.Alive)
	})
}

func TestE2EHugePagesGiveSmallReplies(t *testing.T) {
	_, c, _ := webShop(t, "browser")
	c.Call("bdt_navigate", `{"url": "/rows"}`)
	_, path, _ := strings.Cut(c.Call("bdt_snapshot", `{}`, "[Cut: ").Text, "All of it is in ")
	if whole, err := os.ReadFile(strings.TrimSuffix(path, "]")); err != nil ||
		bytes.Count(whole, []byte("A row of the long list")) != 10000 {
		t.Errorf("%s does not hold every row (%v)", path, err)
	}
	for tool, args := range map[string]string{
		"bdt_click": `{"target": "button"}`, "bdt_expect": `{"text": "A row", "timeoutMs": 30000}`,
	} {
		if reply := c.Call(tool, args); len(reply.Text) > 1000 {
			t.Errorf("%s answered with %d bytes", tool, len(reply.Text))
		}
	}

	c.Call("bdt_navigate", `{"url": "/tall"}`)
	reply := c.Call("bdt_screenshot", `{"fullPage": true}`, ".png")
	if len(reply.Images) != 1 || len(reply.Text) > 1000 {
		t.Fatalf("%d images and %d bytes of text", len(reply.Images), len(reply.Text))
	}
	if size, _, err := image.DecodeConfig(bytes.NewReader(reply.Images[0])); err != nil || size.Height > 2000 {
		t.Errorf("the image is %d pixels tall (%v)", size.Height, err)
	}
}

func TestE2EABackendCycleAndItsScenario(t *testing.T) {
	p, c, origin := webShop(t, "backend")
	agentEdits(p, "server.js", "price = 3", "price = 4")
	c.Refused("bedt_http", fmt.Sprintf(`{"url": "http://127.0.0.1:%d/"}`, unusedPort(t)), "refused")
	c.Refused("verdict", passVerdict, "one answered call")
	c.Call("bedt_http", `{"url": "/stock"}`, "quote each in your verdict")
	c.Refused("verdict", passVerdict, "500")

	agentEdits(p, "server.js", "price = 4", "price = 5")
	c.Call("bedt_http", `{"url": "`+origin+`/total?count=2", "expect": {"json": {"total": 10}}}`)
	c.Call("verdict", passVerdict, "✓ Verified")
	c.Call("scenario", `{"action": "save", "name": "total"}`, "Vouches for: server.js")

	// Another door uses the app that is running, and so does a call after a change of prose.
	served := func() string {
		return regexp.MustCompile(`(?m)^\d+$`).FindString(c.Call("bedt_http", `{"url": "/pid"}`).Text)
	}
	before := served()
	endsAs(p, protocol.Verified)
	p.Write("README.md", "# Shop\n")
	if after := served(); before == "" || after != before {
		t.Errorf("the app was process %q, and is now %q", before, after)
	}
	p.Replace("server.js", "price * count", "price + count")
	commandSays(p, 1, "failed at step 1", "verify")

	p.Replace("server.js", "const fs", "throw new Error('planted'); const fs")
	c.Refused("bedt_http", `{"url": "/"}`, "exited with code 1", "planted")
	commandSays(p, 1, "before it was ready", "scenario", "run")
	p.Sh("proofmark config unset apps")
	commandSays(p, 3, "nothing listens on", "scenario", "run")
}

func TestE2EProbeCyclesAndTheirScenarios(t *testing.T) {
	home, _ := os.UserHomeDir()
	python := filepath.Join(cmp.Or(os.Getenv("PROOFMARK_TOOLS"), filepath.Join(home, ".cache", "proofmark-tools")),
		"probes-python", "bin", "python")
	for _, tc := range []struct {
		platform, prefix, app, command, file, url string
		// The request runs the line hit, and never the line idle.
		hit, idle int
	}{
		{"node", "ndt_", "shop", "node --inspect=127.0.0.1:0 server.js", "server.js", "/total?count=4", 11, 15},
		{"python", "pdt_", "quotes",
			fmt.Sprintf("%s -B -m debugpy --listen 127.0.0.1:%d app.py", python, unusedPort(t)), "app.py", "/", 7, 11},
	} {
		t.Run(tc.platform, func(t *testing.T) {
			setting, _ := appSetting(t, tc.command)
			p := cycleProject(t, tc.app, `"`+tc.platform+`.enable": true, `+setting)
			c := p.MCP()
			p.Prompt("s1", "Raise the price.")
			agentEdits(p, tc.file, "price = 3", "price = 5")
			c.Call(tc.prefix+"connect", `{"app": "web"}`)
			c.Call(tc.prefix+"probe", fmt.Sprintf(`{"file": %q, "line": %d}`, tc.file, tc.idle))
			c.Try(tc.prefix+"hits", `{"request": {"url": "`+tc.url+`"}, "waitMs": 300}`)
			c.Refused("verdict", passVerdict, "the "+tc.platform+" cycle lacks")

			c.Call(tc.prefix+"connect", `{"app": "web"}`)
			c.Call(tc.prefix+"probe",
				fmt.Sprintf(`{"file": %q, "line": %d, "watch": ["price * count"]}`, tc.file, tc.hit))
			c.Call(tc.prefix+"hits", `{"request": {"url": "`+tc.url+`"}, "expect": "count = 20", "waitMs": 30000}`)
			c.Call("verdict", passVerdict, "✓ Verified")
			c.Call("scenario", `{"action": "save", "name": "price", "last": 3}`, `"code":`, "a trial replay passed")
			endsAs(p, protocol.Verified)
			p.Prompt("s1", "Tidy up.")
			agentEdits(p, tc.file, "price * count", "count * price")
			c.Call(tc.prefix+"connect", `{"app": "web"}`)
			// The agent's debugger is still attached as the gate replays.
			if turn := endsAs(p, protocol.Verified); len(turn.Checks) != 1 ||
				turn.Checks[0].Status != protocol.RunPassed {
				t.Errorf("checks: %+v", turn.Checks)
			}
			// The probe's line moves, too.
			p.Write(tc.file, "\n\n"+p.Read(tc.file))
			p.Replace(tc.file, "price = 5", "price = 6")
			p.Replace(".proofmark/scenarios/price.json", "30000", "2000")
			commandSays(p, 1, "failed at step 3", "verify")
		})
	}
}

func TestE2EAnAndroidCycleAndItsScenarioOnASimulatedDevice(t *testing.T) {
	p := cycleProject(t, "greet", `"android.enable": true`)
	server := adbsim.Start(t)
	device := server.Emulator()
	p.Env = append(p.Env, server.Env...)
	c := p.MCP()
	p.Prompt("s1", "Add a dark mode.")
	p.Write(".git/info/exclude", "build/\n")
	use := func(button string) {
		p.Write("build/app.apk", string(adbsim.APK(adbsim.Settings)))
		c.Call("adt_install", `{"apk": "build/app.apk"}`)
		c.Call("adt_launch", `{"package": "`+adbsim.Settings+`"}`)
		c.Call("adt_snapshot", `{}`)
		c.Call("adt_tap", `{"target": "`+button+`"}`)
		c.Call("adt_logcat", `{}`)
	}
	p.Edit("s1", "app/Main.kt", "class Main\n")
	use("Crash")
	c.Refused("verdict", passVerdict, "does not name")

	p.Edit("s1", "app/Main.kt", "class Main // mended\n")
	use("Dark mode")
	c.Call("adt_expect", `{"target": "Dark mode", "checked": true}`)
	c.Call("verdict", passVerdict, "✓ Verified")
	c.Call("scenario", `{"action": "save", "name": "dark"}`)
	c.Call("scenario", `{"action": "run"}`, "✓ scenario:dark")
	commandSays(p, 0, "data:image/jpeg", "show", "--format", "html")
	if turn := endsAs(p, protocol.Verified); len(turn.Checks) != 1 || turn.Checks[0].Status != protocol.RunPassed {
		t.Errorf("checks: %+v", turn.Checks)
	}
	p.Replace(".proofmark/scenarios/dark.json", `{"target":"Dark mode"}`, `{"target":"Crash"}`)
	commandSays(p, 1, "not in knownErrors", "scenario", "run")

	// Neither an old build nor a missing device is the change's fault, and neither proves it.
	if later := time.Now().Add(time.Hour); os.Chtimes(p.Path("app/Main.kt"), later, later) != nil {
		t.Fatal("cannot date the source")
	}
	commandSays(p, 3, "is older than app/Main.kt; build it again", "scenario", "run")
	p.Sh("touch app/Main.kt && touch build/app.apk")
	server.Unplug(device)
	commandSays(p, 3, "could not run", "scenario", "run")
}
