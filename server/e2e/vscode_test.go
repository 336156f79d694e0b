//go:build e2e && unix

package e2e

import (
	"fmt"
	"net"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-rod/rod/lib/input"

	"proofmark/server/e2e/rig"
)

// One window serves every step, since VS Code is slow to start. Each step goes on from the last.
func TestE2EVSCode(t *testing.T) {
	p := rig.Copy(t, "testdata", "demo")
	p.Write(".proofmark/config.json", `{"browser": {"verifyPatterns": ["*.html"]}}`)
	p.Sh("git add -A && git commit -qm settings")
	v := startVSCode(p, t, "cart.go")
	for _, step := range []func(*rig.Project, *vscode){
		offersHooksThatSurviveAnUpgrade,
		showsAFailedTurn,
		opensTheTurnsDiffAndOutput,
		showsTheFixAsVerified,
		marksTheLinesThatDidNotRun,
		movesLensesWithTheirLines,
		showsACyclesStepsAndScreenshots,
		checksSettingsAgainstTheSchema,
		saysHowToGetAMissingProgram,
	} {
		step(p, v)
	}
}

func offersHooksThatSurviveAnUpgrade(p *rig.Project, v *vscode) {
	v.sees(statusItem, "Proofmark: no hooks")
	v.photograph("offer")
	// What Claude Code writes when a person accepts its question about the folder.
	p.Write("../home/.claude.json", `{"projects": {"`+p.Dir+`": {"hasTrustDialogAccepted": true}}}`)
	v.clicks(toasts+" .monaco-button", "Install Hooks")
	v.clicks(pickerRows, "Claude Code")
	v.clicks(pickerRows, "Codex")
	v.sees(".quick-input-count", "2 Selected")
	v.photograph("agents")
	v.clicks(".quick-input-widget .monaco-button", "OK")
	v.sees(".monaco-dialog-box", "Claude Code, Codex", "In the project:", ".claude/settings.local.json",
		"utside the project", "go test ./...")
	v.photograph("install")
	v.clicks(".monaco-dialog-box .monaco-button", "Install")
	v.sees(statusItem, "Proofmark: ready")
	wantText(v.t, p.Read(".claude/settings.local.json"),
		filepath.Join(p.Home, ".local/share/proofmark/bin/proofmark")+" hook claude")
	v.runs(">Notifications: Clear All Notifications")

	v.clicks(statusItem, "Proofmark: ready")
	v.asks(">Proofmark: Change Settings", "Change which setting?")
	v.clicks(pickerRows, "verification.background")
	v.clicks(pickerRows, "false")
	v.sees(toasts, "verification.background is false") // or a badge could settle before the test has seen it
	v.runs(">Notifications: Clear All Notifications")
	p.Sh("git add -A && git commit -qm hooks")
}

func showsAFailedTurn(p *rig.Project, v *vscode) {
	turnReplaces(p, "Ignore refunds in the total", "cart.go", "total += price", wrongSum)
	v.seesLensAbove(8, "○ Unverified · turn 1")

	v.runs(">Proofmark: Verify")
	v.seesLensAbove(8, "✗ Failed · turn 1")
	v.sees(statusItem, "✗ Failed")
	v.seesOnLines(tints, "8")

	v.clicks(statusItem, "✗ Failed")
	v.sees(turnRows, "TestTotal fails", "got 100, want 350")
	v.clicks(turnRows, "1. Ignore refunds in the total")
	v.sees(turnRows, "go:test", "1 failed, 1 passed")
	v.points(codeLines+" span span", "max")
	v.sees(hoverRows, "got 100, want 350")
	v.photograph("failed")
	v.clicks(hoverRows+" a", "cart_test.go:7")
	v.sees(activeTab, "cart_test.go")
	v.sees(statusItem, "Ln 7,")
}

func opensTheTurnsDiffAndOutput(_ *rig.Project, v *vscode) {
	v.clicks(turnRows, "cart.go")
	v.sees(activeTab, "cart.go (Turn 1)")
	v.sees(".monaco-diff-editor "+codeLines, "total += price")
	v.sees(".monaco-diff-editor "+codeLines, wrongSum)

	v.clicks(turnRows, "go:test")
	v.sees(codeLines, "--- FAIL: TestTotal")
	v.clicks(turnRows, "TestTotalgot")
	v.sees(activeTab, "cart_test.go")
	v.seesOnLines(".squiggly-error", "7")

	v.points(turnRows, "1. Ignore")
	v.clicks(turnRows+":hover .codicon-diff-multiple", "")
	v.sees(".multiDiffEditor "+codeLines, "total += price")
	v.photograph("changes")
	v.runs(">View: Close All Editors")
	v.runs("cart.go")
}

func showsTheFixAsVerified(p *rig.Project, v *vscode) {
	turnReplaces(p, "Fix the total", "cart.go", wrongSum, rightSum)
	v.seesLensAbove(8, "○ Unverified · turn 2")
	p.Verify() // a run from another door, which ends with no edit to the buffer
	v.seesLensAbove(8, "✓ Verified · turn 2 · ran")
	v.sees(statusItem, "✓ Verified")
	v.sees(turnRows, "2. Fix the total", "Verified")

	v.clicks(codeLines, "return total")
	v.page.Keyboard.MustType(input.Space)
	v.loses(lensRows+", "+statusItem, "✓")
	v.sees(turnRows, "This branch", "Unverified")
	v.runs(">File: Revert File")

	v.clicks(lensRows+" a", "✓ Verified · turn 2")
	v.sees(activeTab, "Turn 2")
	v.clicks(activeTab+" .codicon-close", "") // a preview that is loading would close the palette
	v.sees(activeTab, "cart.go")
}

func marksTheLinesThatDidNotRun(p *rig.Project, v *vscode) {
	turnAddsTwoFunctions(p)
	v.sees(lensRows, "○ Unverified · turn 3")
	v.runs(">Proofmark: Verify") // a click would be lost while the turn's last events renew the lenses
	v.sees(lensRows, "✓ Verified", "changed lines ran")
	v.seesOnLines(".coverage-deco-miss", "19 20")
	v.runs(">Proofmark: Go to Next Unexecuted Line")
	v.sees(statusItem, "Ln 19,")
	v.photograph("verified")
}

func movesLensesWithTheirLines(p *rig.Project, v *vscode) {
	p.Write("cart.go", strings.Repeat("// A line from outside.\n", 10)+p.Read("cart.go"))
	v.seesLensAbove(18, "turn 2")
	v.seesOnLines(".coverage-deco-miss, .coverage-deco-hit", "")
}

func showsACyclesStepsAndScreenshots(p *rig.Project, v *vscode) {
	const page = "<!doctype html><title>Shop</title><h1>Cart</h1>"
	const server = `require("http").createServer((request, reply) =>
		reply.writeHead(request.url === "/missing" ? 500 : 200).end(require("fs").readFileSync("index.html")))
		.listen(process.env.PORT || 0, "127.0.0.1", function () { console.log("on port " + this.address().port) })`
	p.Prompt("s1", "Add a page")
	p.Edit("s1", "index.html", page)
	port := startAndRead(v.t, `on port (\d+)\n`, p.Command(editorTool(v.t, codeServerNode), "-e", server))
	agent := p.MCP()
	agent.Call("bdt_navigate", `{"url": "http://127.0.0.1:`+port+`"}`)
	agent.Call("bdt_screenshot", `{}`)

	// The last call's status is still on its way, and must not fold the row again.
	v.clicks(turnRows, "4. Add a page")
	// the cycle, once both calls show
	v.clicks(turnRows, "missing · it needs a snapshot of it (bdt_snapshot), its console")
	v.sees(turnRows, "index.html is unverified", "it needs a snapshot of it (bdt_snapshot), its console")
	v.sees(turnRows, "bdt_navigateLoaded")
	v.clicks(turnRows, "bdt_screenshotScreenshot of") // the step, and not a reason that names the tool
	v.sees(statusItem, "Whole Image")                 // the image viewer has loaded it
	v.photograph("cycle")

	v.runs(">Proofmark: Show Receipt")
	awaitRow(v.t, v.preview(), "picture of step 2")
	v.runs(">View: Close All Editors")

	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		v.t.Fatal(err)
	}
	p.Write(".proofmark/config.local.json", fmt.Sprintf(
		`{"apps": [{"name": "shop", "command": %q, "args": ["-e", %q], "env": {"PORT": "%d"}, "ready": "http://%s"}]}`,
		editorTool(v.t, codeServerNode), server, free.Addr().(*net.TCPAddr).Port, free.Addr()))
	free.Close()
	v.asks(">Proofmark: Run Cycle", "No scenario is saved")
	v.clicks(pickerRows, "Smoke run")
	awaitRow(v.t, v.preview(), "✓", "bdt_console")
	awaitRow(v.t, v.preview(), "picture of step 2")
	v.runs(">View: Close All Editors")

	p.Write(".proofmark/scenarios/pay.json", `{"version": 1, "paths": ["index.html"], "steps": [
		{"tool": "bdt_navigate", "args": {"url": "/missing"}}, {"tool": "bdt_screenshot"}]}`)
	v.runs(">Proofmark: Run Cycle")
	awaitRow(v.t, v.preview(), "✗", "bdt_navigate")
	awaitRow(v.t, v.preview(), "picture of step 1")
	v.photograph("replay")
	v.runs(">View: Close All Editors")
}

func checksSettingsAgainstTheSchema(p *rig.Project, v *vscode) {
	p.Write(".proofmark/config.json", "{\n// Comments are fine.\n\"maxRetrys\": 2\n}\n")
	v.runs("config.json")
	v.seesOnLines(".squiggly-warning", "3")
	v.sees(turnRows, "maxRetrys")
	v.photograph("settings")
}

func saysHowToGetAMissingProgram(p *rig.Project, v *vscode) {
	p.Write("../home/vscode/Machine/settings.json", `{"proofmark.path": "/no/such/proofmark"}`)
	v.sees(statusItem, "Proofmark is not running")
	v.runs(">Notifications: Clear All Notifications")
	v.loses(toasts, "Proofmark")
	v.runs(">Proofmark: Verify")
	v.sees(toasts, "/no/such/proofmark", "Correct or clear it")
	v.photograph("missing")
}
