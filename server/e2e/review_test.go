//go:build e2e && unix

package e2e

import (
	"strings"
	"testing"
	"time"

	"proofmark/server/e2e/rig"
)

// branchOfSessions is a pushed branch on which two sessions have worked. Refund, on line 19, has no
// test, and no check reaches deploy.sh.
func branchOfSessions(t *testing.T) *rig.Project {
	p := rig.Copy(t, "testdata", "demo")
	p.Run("install", "--yes", "--client", "claude", "--platforms", "none")
	p.Run("config", "set", "verification.background", "false")
	p.Sh("git add -A && git commit -qm hooks && git branch -M main && git init -q --bare ../origin && git remote add " +
		"origin ../origin" +
		" && git push -qu origin main && git switch -qc refunds")
	turnAddsTwoFunctions(p)
	p.Verify()
	p.Prompt("s1", "Why is a refund negative?")
	p.Stop("s1", "It lowers the total.")
	p.Sh("git commit -qam functions")

	p.Prompt("s2", "Ignore negative prices in the total")
	p.Edit("s2", "cart.go", strings.Replace(p.Read("cart.go"), "total += price", rightSum, 1))
	p.Stop("s2", "I changed the sum.")
	p.Verify()
	p.Write("NOTES.md", "A person wrote this.\n")
	p.Prompt("s2", "Add a deploy script")
	p.Edit("s2", "deploy.sh", "go build ./...\n")
	p.Stop("s2", "Here it is.")
	p.Sh("git add -A && git commit -qm deploy && git push -qu origin refunds")
	return p
}

func breakTheTotal(p *rig.Project) {
	p.Prompt("s2", "Simplify the loop")
	p.Edit("s2", "cart.go", strings.Replace(p.Read("cart.go"), rightSum, wrongSum, 1))
	p.Stop("s2", "All tests pass.")
	p.Verify()
}

func TestE2EVSCodeReviewsABranchOfSeveralSessions(t *testing.T) {
	p := branchOfSessions(t)
	v := startVSCode(p, t, "cart.go")
	v.clicks(statusItem, "Proofmark: ○ Unverified")
	v.clicks(lensRows+" a", "Verify")
	v.seesLensAbove(19, "○ Never ran · turn 1 · claude")
	v.seesLensAbove(14, "✓ Verified · turn 1 · claude")
	v.seesLensAbove(8, "· ran | Prove")
	v.seesOnLines(tints, "8 12 13 14 15 16 17 18 19 20 21")
	v.seesOnLines(".coverage-deco-miss", "19 20")
	v.sees(statusItem, "2 to review")

	v.clicks(lensRows+" a", "Prove")
	v.seesLensAbove(14, "· pinned")
	v.seesLensAbove(8, "· ran, not pinned")
	inOrder := []string{
		"Needs review", "3", "Nothing reached deploy.sh", "Refund never ran", "No test pins Total", "This branch",
		"claude",
		"2. Add a deploy script", "1. Ignore negative prices", "claude", "1. Add discounts and refunds",
		"1 turn with no change",
	}
	awaitDrawn(t, strings.Join(inOrder, ", "), v.text(turnRows), func(rows string) (found bool) {
		for _, part := range inOrder {
			if _, rows, found = strings.Cut(rows, part); !found {
				return false
			}
		}
		return !strings.Contains(rows, "Why is")
	})
	v.runs(">Notifications: Clear All Notifications")
	v.runs(">Proofmark: Go to Next Item to Review")
	v.sees(activeTab, "deploy.sh")
	v.runs(">Proofmark: Go to Next Item to Review")
	v.sees(statusItem, "Ln 19,")
	v.sees(turnRows+".selected", "Refund never ran")
	v.photograph("review-dark")

	v.runs(">Proofmark: Follow the Cursor")
	v.clicks(codeLines, "max(price")
	v.sees(turnRows+".selected", "1. Ignore negative prices")
	v.clicks(turnRows, "2. Add a deploy script")
	v.clicks(turnRows, "Not this turn's own")
	v.sees(turnRows, "NOTES.md")

	v.clicks(".editor-actions .codicon-split-horizontal", "")
	awaitDrawn(t, "every lens whole in two editors", v.reads(`return visible(a).map(({ e, box }) =>
		box.right <= e.closest(".monaco-editor").getBoundingClientRect().right ? "whole" : "cut").join(" ")`, lensRows),
		func(lenses string) bool {
			return strings.Count(lenses, "whole") >= 6 && !strings.Contains(lenses, "cut")
		})
	awaitRow(t, func() string {
		// The item moves when a message beside it goes, and a tooltip waits for a mouse that comes to rest.
		v.points(statusItem, "Proofmark:")
		time.Sleep(2 * time.Second)
		return v.text(".workbench-hover")()
	}, "no check opens deploy.sh")
	v.photograph("review-split")
	v.clicks(activeTab+" .codicon-close", "")

	v.runs(">Proofmark: Show Receipt")
	awaitRow(t, v.preview(), "Refund never ran")
	breakTheTotal(p)
	awaitRow(t, v.preview(), "✗ Failed", "TestTotal")
	p.Write("../home/vscode/Machine/settings.json", `{"workbench.colorTheme": "Default Light Modern"}`)
	v.sees(".monaco-workbench.vs", "cart.go")
	v.photograph("review-light")
	v.reloads()
	awaitRow(t, v.preview(), "✗ Failed", "TestTotal")
	v.sees(turnRows, "Claimed, not checked in turn 3")
	v.seesLensAbove(8, "✗ Failed · turn 3")
}

func TestE2ENeovimReviewsABranchOfSeveralSessions(t *testing.T) {
	onEachNeovim(t, func(t *testing.T, version string) {
		p := branchOfSessions(t)
		n := startNeovim(p, t, version, "cart.go")
		n.sees("STATUS", "○ Unverified")
		n.types(":Proofmark prove\r")
		n.sees("func Discount", "✓ Verified · turn 1 · claude", "· pinned")
		n.sees("func Refund", "○ Never ran · turn 1 · claude")
		n.seesColoured("○", drawnYellow, "func Refund")
		n.sees(rightSum, "(2) · ran, not pinned")
		n.seesSigns("!", "19 20")
		n.sees("STATUS", "3 to review")

		n.types(":Proofmark review\r")
		n.sees(" 1 deploy.sh|1", "Nothing reached deploy.sh")
		n.sees(" 2 cart.go|19", "Refund never ran")
		n.sees(" 3 cart.go|5", "No test pins Total")
		n.types(":Proofmark turns\r")
		n.sees("1: claude", "turn 2", "Add a deploy script", "1 of its files not its own")
		n.sees("3: claude", "turn 1", "Add discounts and refunds")
		n.sees("4: Show turns with no change (1)")
		n.types("4\r")
		n.sees("Why is a refund negative?")
		n.types("q\r:Proofmark receipt\r")
		n.sees("│", "Refund never ran")

		// No key is pressed: the receipt and the list follow.
		breakTheTotal(p)
		n.sees("│", "✗ Failed")
		n.types("q")
		n.sees(" 1 cart_test.go|7", "TestTotal fails: got 100, want 350")
		n.types(":cclose\r:Proofmark mode\r")
		n.sees("4: auto: Runs the checks when the agent stops")
		n.types("4\r")
		n.sees("The mode is auto")
		n.types(":Proofmark install\r")
		n.sees("2: [x] Claude Code")
		n.types("1\r")
		n.sees("• go test ./...")
		n.types("i")
		n.sees("The hooks are installed for Claude Code")
	})
}
