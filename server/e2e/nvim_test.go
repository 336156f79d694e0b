//go:build e2e && unix

package e2e

import (
	"os"
	"strings"
	"testing"

	"proofmark/server/e2e/rig"
)

func onEachNeovim(t *testing.T, test func(t *testing.T, version string)) {
	for _, version := range []string{"0.10", "0.11", "0.12"} {
		t.Run(version, func(t *testing.T) { test(t, version) })
	}
}

func TestE2ENeovimTakesATurnThroughEveryBadge(t *testing.T) {
	onEachNeovim(t, func(t *testing.T, version string) {
		p := rig.Copy(t, "testdata", "demo")
		n := startNeovim(p, t, version, "cart.go")
		n.sees("STATUS cart.go", "Proofmark: no hooks")

		// No key is pressed: the turn arrives, and the buffer reloads, by themselves.
		turnReplaces(p, "Ignore refunds in the total", "cart.go", "total += price", wrongSum)
		n.sees("▎", wrongSum, "○ Unverified · turn 1")
		n.sees("// Package shop", "○ Unverified", "| Verify")
		n.seesColoured("○", drawnYellow, wrongSum)

		n.types(":Proofmark ver\t\r")
		n.sees(wrongSum, "✗ Failed · turn 1")
		n.seesColoured("✗", drawnRed, wrongSum)
		n.sees("STATUS", "✗ Failed")

		n.types("9G:Proofmark hover\r")
		n.sees("│", "got 100, want 350")
		n.types("q")
		n.loses("│")
		if version != "0.10" {
			n.types("8G:lua vim.lsp.buf.hover()\r")
			n.sees("got 100, want 350")
			n.types("gg")
			n.loses("got 100, want 350")
		}
		n.types(":echo 'K is' empty(maparg('K', 'n')) ? 'fr'..'ee' : 'taken'\r")
		n.sees("K is free")

		n.types(":Proofmark failures\r")
		n.sees("cart_test.go|7", "got 100, want 350")
		n.types(":cclose\r:Proofmark output\r")
		n.sees("--- FAIL: TestTotal")
		n.types("q")
		n.loses("--- FAIL")

		// A run from another door ends with no edit to the buffer.
		turnReplaces(p, "Fix the total", "cart.go", wrongSum, rightSum)
		n.sees(rightSum, "○ Unverified · turn 2")
		p.Verify()
		n.sees(rightSum, "✓ Verified · turn 2 · ran")
		n.seesColoured("✓", drawnGreen, rightSum)
		n.sees("STATUS", "✓ Verified")

		n.types("ggA Unsaved.\x1b")
		n.sees("Unsaved.", "○ Unverified")
		n.loses("✓")
		n.types("u")
		n.sees(rightSum, "✓ Verified · turn 2")

		n.types(":Proofmark turns\r")
		n.sees("1: claude", "turn 2 · ✓ Verified", "Fix the total")
		n.sees("2: claude", "turn 1 · ✗ Failed", "Ignore refunds in the total")
		n.types("2\r")
		n.sees("╭", "Turn 1")
		n.sees("│", "+", wrongSum)
		n.types("q")
		n.loses("│")

		p.Write("cart.go", strings.Repeat("// A line from outside.\n", 10)+p.Read("cart.go"))
		n.types(":checktime\r")
		n.sees(" 18 ", rightSum, "turn 2")

		n.types(":Proofmark restart\r:Proofmark mode au\t\r")
		n.sees("The mode is auto")
		n.types(":Proofmark verfy\r")
		n.sees(`no command "verfy"`)
		n.types(":checkhealth proofmark\r")
		n.sees("OK", "The server is running")
		n.sees("in auto mode")
	})
}

func TestE2ENeovimMarksTheLinesThatDidNotRun(t *testing.T) {
	p := rig.Copy(t, "testdata", "demo")
	turnAddsTwoFunctions(p)
	p.Verify("--lines")
	onEachNeovim(t, func(t *testing.T, version string) {
		n := startNeovim(p, t, version, "cart.go")
		n.seesSigns("!", "19 20")
		n.seesSigns("•", "14 15")
		n.types(":set statusline+=\\ at\\ line\\ %l\r:Proofmark next\r")
		n.sees("STATUS cart.go", "at line 19")
	})
}

func TestE2ENeovimServesSeveralWorkspacesAndForgetsBadgesWithItsServer(t *testing.T) {
	p, other := rig.Copy(t, "testdata", "demo"), rig.New(t, map[string]string{"deploy": "echo old\n"})
	other.Env = p.Env
	turnReplaces(p, "Ignore refunds in the total", "cart.go", "total += price", rightSum)
	turnReplaces(other, "Greet", "deploy", "old", "new")
	p.Verify()
	onEachNeovim(t, func(t *testing.T, version string) {
		n := startNeovim(p, t, version, "-o", "cart.go", other.Path("deploy"))
		n.sees("STATUS cart.go Proofmark: ✓ Verified")
		n.sees("STATUS deploy Proofmark: ○ Unverified")
		n.sees("echo new", "○ Unverified · turn 1") // a file with no file type
		n.types(":lua print(#vim.lsp.get_clients(), 'server')\r")
		n.sees("1 server")

		n.types(":lua vim.lsp.get_clients()[1].rpc.terminate()\r")
		n.loses("erified")
		n.types(":Proofmark restart\r")
		n.sees(rightSum, "✓ Verified · turn 1")
	})
}

func TestE2ENeovimSaysHowToGetAMissingProgram(t *testing.T) {
	p := rig.Copy(t, "testdata", "demo")
	n := startNeovim(p, t, "0.12", "--cmd", "let $PATH = ''", "cart.go")
	n.sees("not on PATH", "make install")
}

func TestE2ENeovimVerifiesATurnOnThisRepository(t *testing.T) {
	const file, quick = "server/render/line.go", "go test -v ./protocol/... ./server/render/..."
	files := map[string]string{}
	for path := range strings.SplitSeq(rig.New(t, nil).Sh("git -c 'safe.directory=*' -C '"+rig.Repo(t)+"' ls-files -z"),
		"\x00") {
		if text, err := os.ReadFile(rig.Repo(t, path)); err == nil {
			files[path] = string(text)
		}
	}
	files[".proofmark/config.json"] = `{"verification": {"checks": [{"name": "go:test", "kind": "test", "command": "` +
		quick + `"}]}}`
	p := rig.New(t, files)
	p.Run("trust")
	n := startNeovim(p, t, "0.12", file)

	turnReplaces(p, "Say why", file, "\nimport (", "\n// An agent was here.\nimport (")
	n.sees("// An agent was here.", "○ Unverified · turn 1")
	n.types(":Proofmark verify\r")
	n.sees("// An agent was here.", "✓ Verified · turn 1")
	n.sees("STATUS", "✓ Verified", " tests")
}
