package lsp

import (
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"proofmark/protocol"
)

const nothingRan = "1: ○ Unverified · nothing ran since the change"

func TestATurnGoesFromUnverifiedThroughFailedToVerified(t *testing.T) {
	p := newShop(t)
	c := start(p, fullEditor(), object{"commandLinks": true})
	file := c.open(p, "total.go")
	c.draws(file)

	p.turn("Subtract instead\nand more", "total.go", broken())
	c.change(file, broken())
	c.draws(file, nothingRan, "1: Verify", "7: ○ Unverified · turn 1")

	if receipt := c.verify(protocol.CommandArgs{URI: file}); receipt.Badge != protocol.Failed {
		t.Fatalf("verify gave %+v", receipt)
	}
	c.draws(file, "1: ✗ Failed · 1 failed test", "1: Verify", "7: ✗ Failed · turn 1")
	c.hears("$/progress", `"kind":"end"`, "✗ Failed")
	c.hears("proofmark/didChangeStatus", `"title":"✗ Failed · 1 failed test"`)
	c.marked(p.uri("total_test.go"), `"start":{"line":6,"character":2}`, "TestTotal: got -3, want 3",
		`"code":"go:test"`)
	hover := c.hover(file, 7)
	has(t, hover, "> Subtract instead\n", "`go test ./...`", "1 failed", "got -3, want 3",
		"(command:proofmark.showOutput?")
	if first, _, _ := strings.Cut(hover, "\n"); !strings.Contains(first, "total_test.go:7") ||
		!strings.Contains(first, "command:proofmark.verify") {
		t.Errorf("the hover begins with %q, and not with its links", first)
	}
	lacks(t, hover, "\x1b", "[31m", "and more")
	if other := c.hover(file, 6); other != "" {
		t.Errorf("a line with no lens has the hover %q", other)
	}

	p.turn("Add a discount", "total.go", sound()+"\nconst Discount = 5\n")
	c.change(file, p.read("total.go"))
	c.marked(p.uri("total_test.go"), `"diagnostics":[]`)
	p.verify() // as the command line would
	c.draws(file, "1: ✓ Verified · 1 test · 1 of 1 changed line ran", "1: Verify",
		"7: ✓ Verified · turn 2 · ran", "7: Prove", "11: ✓ Verified · turn 2")
}

// verified is a scripted project whose one turn wrote line 2 of the open app.sh, and passed.
func verified(t *testing.T, capabilities object) (*project, *client, string) {
	p := newScripted(t, "true")
	p.turn("Say two", "app.sh", "echo one\necho two\n")
	p.verify()
	c := start(p, capabilities, nil)
	file := c.open(p, "app.sh")
	c.draws(file, "1: ✓ Verified · by folder", "1: Verify", "2: ✓ Verified · turn 1 · by folder")
	return p, c, file
}

func TestAnUnsavedEditTakesVerifiedAwayAndLensesFollowTheirLines(t *testing.T) {
	p, c, file := verified(t, fullEditor())
	longer := strings.Repeat("echo\n", 10) + p.read("app.sh")
	c.change(file, longer)
	c.draws(file, "1: ○ Unverified · unsaved edit", "1: Verify", "12: ○ Unverified · turn 1 · unsaved edit")
	if status := c.status(file); status.Branch.Badge != protocol.Unverified {
		t.Errorf("the status bar says %q", status.Title)
	}
	c.change(file, "\ufeffecho one\r\necho two")
	c.draws(file, "1: ✓ Verified · by folder", "1: Verify", "2: ✓ Verified · turn 1 · by folder")

	p.write("app.sh", longer)
	c.change(file, longer) // a reload
	c.draws(file, "1: ○ Unverified · custom:test is stale: app.sh changed since", "1: Verify",
		"12: ○ Unverified · turn 1")
	has(t, c.hover(file, 12), "was ✓ Verified", "**○ Unverified**")
	var marks protocol.Marks
	c.call("proofmark/marks", object{"uri": file}, &marks)
	if want := (protocol.Mark{Start: 11, End: 11, Badge: protocol.Unverified, Session: "s1", Turn: 1}); len(
		marks.Regions) != 1 || marks.Regions[0] != want {
		t.Errorf("the marks are %+v", marks)
	}
}

func TestAChangeToAnotherFileTakesVerifiedAway(t *testing.T) {
	const stale = "1: ○ Unverified · custom:test is stale: lib/util.sh changed since"
	p, c, file := verified(t, fullEditor())
	p.write("lib/util.sh", "exit 1\n")
	c.notify("workspace/didChangeWatchedFiles", object{"changes": []object{{"uri": p.uri("lib/util.sh"), "type": 2}}})
	has(t, c.lenses(file), stale)

	p.sh("git checkout -q lib")
	c.await(func() string { return c.lenses(file) }, "1: ✓ Verified")
	p.write("lib/util.sh", "exit 2\n") // and no editor says so
	c.draws(file, stale, "1: Verify", "2: ○ Unverified · turn 1")
}

func TestLensesSayHowTheCodeStandsNowUntilItIsMerged(t *testing.T) {
	p := newScripted(t, "true")
	p.sh("git init -q --bare ../origin && git remote add origin ../origin && git push -qu origin main && git switch " +
		"-qc work")
	p.turn("First", "app.sh", "echo one\necho two\n")
	p.write("lib/util.sh", "echo mine\n")
	p.turn("Second", "app.sh", "echo one\necho two\necho three\n")
	p.sh("git commit -qam work")
	c := p.editor()
	file, mine := c.open(p, "app.sh"), c.open(p, "lib/util.sh")
	c.draws(file, nothingRan, "1: Verify", "2: ○ Unverified · turn 1", "3: ○ Unverified · turn 2")
	c.draws(mine, nothingRan, "1: Verify")
	if receipt := c.verify(); len(receipt.Changed) != 2 {
		t.Errorf("verify was about %v, not the branch's work", receipt.Changed)
	}
	c.draws(file, "1: ✓ Verified · by folder", "1: Verify", "2: ✓ Verified · turn 1 · by folder",
		"3: ✓ Verified · turn 2 · by folder")
	has(t, c.hover(file, 2), "> First", "was ○ Unverified", "**✓ Verified")
	var versions protocol.FileVersions
	c.call("proofmark/diff", protocol.CommandArgs{URI: file, Session: "s1", Turn: 1}, &versions)
	if versions != (protocol.FileVersions{Old: "echo one\n", New: "echo one\necho two\n"}) {
		t.Errorf("turn 1's diff is %+v", versions)
	}
	p.sh("git push -qu origin work")
	has(t, p.editor().status(file).Title, "✓ Verified")
	pushed := p.editor()
	has(t, pushed.lenses(pushed.open(p, "app.sh")), "turn 1", "turn 2")
	p.sh("git push -q origin work:main")
	c.draws(file)
}

func TestFlagsDetailGuidanceAndProseShow(t *testing.T) {
	p := newScripted(t, "true")
	p.write("lib/.proofmark/VERIFICATION.md", "Try it twice.\n")
	p.write(".proofmark/config.local.json", `{"ui": {"receipt": "compact"}}`)
	p.hook("s1", "UserPromptSubmit", object{"prompt": "Go"})
	p.edit("s1", "lib/util.sh", "echo new\n")
	p.edit("s1", "README.md", "words\n")
	p.hook("s1", "Stop", object{"last_assistant_message": "All tests pass."})
	c := p.editor()
	file := c.open(p, "lib/util.sh")
	has(t, c.lenses(file), "|1: Guidance|", "turn 1 · 2 files", "⚑ claimed, not checked")
	c.draws(c.open(p, "README.md"), "1: – N/A · needs no proof")
	has(t, c.document("showGuidance", protocol.CommandArgs{URI: file}), "# Guidance for `lib/util.sh`", "Try it twice.")
}

func TestALinkToAWorkTreeSharesItsState(t *testing.T) {
	p := newScripted(t, "true")
	p.sh("git worktree add -q ../tree")
	tree, link := &project{t: t, dir: p.path("../tree")}, &project{t: t, dir: p.path("../link")}
	p.must(os.Symlink(tree.dir, link.dir))
	c := start(p, fullEditor(), nil, link.dir, p.dir)
	tree.turn("Edit", "app.sh", "echo tree\n")
	(&project{t: t, dir: filepath.Join(tree.dir, "lib")}).verify()
	c.draws(c.open(link, "app.sh"), "1: ✓ Verified · by folder", "1: Verify", "1: ✓ Verified · turn 1 · by folder")
	c.draws(c.open(p, "app.sh"))
	c.answer(p.dir)
	has(t, c.document("showTurn", protocol.CommandArgs{}), "no code changed")
}

func TestAnEditorWithoutLensesGetsDiagnosticsAndActions(t *testing.T) {
	_, c, file := verified(t, object{})
	c.marked(file, `"message":"✓ Verified · by folder"`, `"message":"✓ Verified · turn 1 · by folder"`)
	var actions []struct{ Command struct{ Command string } }
	c.call("textDocument/codeAction", about(file), &actions)
	var offered string
	for _, action := range actions {
		offered += action.Command.Command
	}
	has(t, offered, "verify", "runCheck", "runCycle", "showTurn", "showOutput", "showGuidance", "setMode",
		"installHooks")
	c.change(file, "")
	c.marked(file, "unsaved edit")
	if len(c.got("workspace/codeLens/refresh")) > 0 {
		t.Error("a refresh went to an editor that does not know it")
	}
}

func TestOnlyAPersonsOwnEditIsTakenOffTheTurn(t *testing.T) {
	p := newScripted(t, "true")
	c := p.editor()
	mine, agents := c.open(p, "app.sh"), c.open(p, "lib/util.sh")
	p.hook("s1", "UserPromptSubmit", object{"prompt": "Go"})
	p.hook("s1", "PreToolUse",
		object{"tool_name": "Bash", "tool_use_id": "b", "tool_input": object{"command": "./generate"}})
	p.write("lib/util.sh", "echo agent\n")
	c.change(agents, "echo agent\n")
	c.change(mine, "echo typed\n")
	c.lenses(mine)
	time.Sleep(flushGap)
	p.write("app.sh", "echo typed\n")
	c.notify("textDocument/didSave", about(mine))
	c.notify("textDocument/didSave", about(agents))
	c.draws(mine, nothingRan, "1: Verify")
	c.draws(agents, nothingRan, "1: Verify", "1: ○ Unverified · turn 1")
}

func TestAnEditorThatDropsARefreshIsRemindedOnce(t *testing.T) {
	for fetches, want := range map[bool]int32{true: 1, false: 2} {
		synctest.Test(t, func(t *testing.T) {
			s := &server{ctx: t.Context(), refresh: make(chan struct{}, 1)}
			var asked atomic.Int32
			go s.refreshLenses(func() {
				asked.Add(1)
				s.lensesFetched.Store(fetches)
			})
			signal(s.refresh)
			time.Sleep(time.Hour)
			if asked.Load() != want {
				t.Errorf("an editor that fetches (%v) was asked %d times, want %d", fetches, asked.Load(), want)
			}
		})
	}
}
