package lsp

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"proofmark/drivers"
	"proofmark/drivers/terminal"
	"proofmark/protocol"
)

const refund = "\n// Refund pays back.\nfunc Refund(n int) int {\n\tn *= 2\n\treturn -n\n}\n"

// review gives the review list as "kind path:line title" between bars.
func (c *client) review() string {
	text := "|"
	for _, item := range c.status("").Review {
		text += fmt.Sprintf("%s %s:%d %s|", item.Kind, item.Path, item.Line, item.Title)
	}
	return text
}

func (c *client) marks(file string) (marks protocol.Marks) {
	c.call("proofmark/marks", object{"uri": file}, &marks)
	return marks
}

func TestEveryPartSpeaksOfTheWholeBranch(t *testing.T) {
	p := newShop(t)
	p.sh("git switch -qc work")
	p.turn("Add refunds", "total.go", total+refund)
	p.sh("git commit -qam refunds")
	p.turnOf("s2", "Spell the sum out", "total.go", sound()+refund)
	c := p.editor()
	file := c.open(p, "total.go")
	c.verify()
	status := c.status(file)
	first, second := status.Sessions[1].Name, status.Sessions[0].Name
	if first == second || !strings.HasPrefix(first, "claude ") {
		t.Errorf("the sessions are called %q and %q", first, second)
	}
	c.draws(file, "1: ✓ Verified · 1 test · 1 of 4 changed lines ran", "1: Verify",
		"7: ✓ Verified · turn 1 · "+second+" · ran", "7: Prove", "13: ○ Never ran · turn 1 · "+first)
	has(t, c.status(file).Summary, "Proofmark: ✓ Verified · 1 test · 1 of 4 changed lines ran · 1 to review")
	has(t, fmt.Sprint(c.marks(file).Regions), "{6 6 verified s2 1}", "{10 15 unverified s1 1}")
	has(t, c.document("showTurn", protocol.CommandArgs{URI: file}), "1 of 4 changed lines ran",
		"1. Refund never ran `(total.go:13)`")
	c.call("workspace/executeCommand", commandOf("nextUnexecuted", protocol.CommandArgs{URI: file, Line: new(0)}), nil)
	c.hears("window/showDocument", `"start":{"line":12,`)

	c.call("workspace/executeCommand", commandOf("prove"), nil)
	has(t, c.lenses(file), "|7: ✓ Verified · turn 1 · "+second+" · ran, not pinned|13: ○ Never ran")
	has(t, c.review(), "|never_ran total.go:13 Refund never ran|unpinned total.go:4 No test pins Total|")
}

func TestTheReviewListHasTheWorstFirstAndOneCommandWalksIt(t *testing.T) {
	p := newShop(t)
	const second = "\nfunc TestNone(t *testing.T) {\n\tif Total(nil) != 0 {\n\t\tt.Fail()\n\t}\n}\n"
	p.turnOf("s1", "Add", "total.go", total+refund, "total_test.go", totalTest+second, "deploy.sh", "echo\n")
	p.turn("Tidy", "total_test.go", totalTest)
	c := p.editor()
	has(t, c.review(), "|unverified deploy.sh:1 2 files are unverified|")
	c.verify()
	has(t, c.review(), "|flag :0 Tests weakened in turn 2 of claude",
		"|unreached deploy.sh:1 Nothing reached deploy.sh|never_ran total.go:13 Refund never ran|")
	var kinds []string
	for range 4 {
		var item protocol.ReviewItem
		c.call("workspace/executeCommand", commandOf("nextReview"), &item)
		kinds = append(kinds, string(item.Kind))
	}
	has(t, strings.Join(kinds, " "), "flag unreached never_ran flag")
	c.hears("window/showDocument", "total.go", `"start":{"line":12,`)
	c.hears("window/showMessage", "1 of 3: Tests weakened", "TestNone")

	p.turn("Break", "total.go", broken())
	c.verify()
	if got := c.review(); !strings.HasPrefix(got, "|failure total_test.go:7 TestTotal fails|flag") {
		t.Errorf("the list is %s", got)
	}
	var actions json.RawMessage
	at := object{"line": 6, "character": 0}
	c.call("textDocument/codeAction", object{
		"textDocument": object{"uri": c.open(p, "total_test.go")}, "range": object{"start": at, "end": at},
	}, &actions)
	has(t, string(actions), "Accept TestTotal as a known failure", `"test":"TestTotal"`)
}

func TestVerifyMeasuresWhatTheAgentRanItself(t *testing.T) {
	p := newShop(t)
	p.hook("s1", "UserPromptSubmit", object{"prompt": "Go"})
	p.edit("s1", "total.go", sound()+refund)
	call := object{"tool_name": "Bash", "tool_use_id": "b", "tool_input": object{"command": "go test ./..."}}
	p.hook("s1", "PreToolUse", call)
	call["tool_response"] = object{"stdout": "ok  \tshop\t0.002s\n", "stderr": "", "interrupted": false}
	p.hook("s1", "PostToolUse", call)
	c := p.editor()
	file := c.open(p, "total.go")
	hover := c.hover(file, 1)
	has(t, hover, "run by the agent", "use Verify")
	lacks(t, hover, "proofmark verify")
	c.verify()
	if marks := c.marks(file); len(marks.Executed) != 1 || len(marks.Unexecuted) != 1 {
		t.Errorf("the marks are %+v", marks)
	}
}

func TestAReceiptThatIsOpenFollows(t *testing.T) {
	p, c, file := verified(t, fullEditor())
	c.call("workspace/executeCommand", commandOf("showTurn", protocol.CommandArgs{URI: file}), nil)
	var shown target
	p.must(json.Unmarshal([]byte(c.hears("window/showDocument", "changes.md")), &shown))
	p.turn("More", "app.sh", "exit 1\n")
	c.await(func() string {
		text, _ := os.ReadFile(shown.path())
		return string(text)
	}, "**○ Unverified**", "+exit 1")
}

func TestChangesThatATurnOnlyFoundAreNotItsOwn(t *testing.T) {
	p := newScripted(t, "true")
	p.turn("First", "app.sh", "echo two\n")
	p.write("lib/util.sh", "echo mine\n")
	p.turn("Second", "app.sh", "echo three\n")
	c := p.editor()
	own, others, _ := strings.Cut(c.document("showTurn", protocol.CommandArgs{Session: "s1", Turn: 2}),
		"## Changes that are not this turn's own")
	has(t, own, "+echo three")
	lacks(t, own, "+echo mine")
	has(t, others, "+echo mine")
	c.draws(c.open(p, "lib/util.sh"), nothingRan, "1: Verify")
}

func TestTurnsOnAnotherBranchTakeNoLinesOfThisOne(t *testing.T) {
	p := newScripted(t, "true")
	p.sh("git switch -qc work")
	p.turn("Here", "app.sh", "echo one\necho two\n")
	p.sh("git commit -qam here && git switch -qc other main")
	p.turnOf("s2", "There", "app.sh", "echo other\n")
	p.sh("git commit -qam there && git switch -q work")
	c := p.editor()
	c.draws(c.open(p, "app.sh"), nothingRan, "1: Verify", "2: ○ Unverified · turn 1")
}

func TestTheFileTheStatusAndTheViewAgree(t *testing.T) {
	agree := func(c *client, file, reason string) {
		t.Helper()
		status := c.status(file)
		lacks(t, c.lenses(file)+status.Summary+c.document("showTurn", protocol.CommandArgs{}), "✓ Verified")
		if b := status.Branch; b.Badge != protocol.Unverified || b.Files[0].Badge != protocol.Unverified ||
			len(status.Review) != 1 {
			t.Fatalf("the branch is %+v, and the list %+v", b, status.Review)
		}
		has(t, status.Review[0].Detail, reason)
	}
	p, c, file := verified(t, fullEditor())
	c.change(file, "echo unsaved\n")
	agree(c, file, "unsaved edit")

	p.platforms = []drivers.Platform{terminal.Platform()}
	p.write(".proofmark/config.local.json",
		`{"verification": {"mode": "enforce"}, "terminal": {"enable": true, "verifyPatterns": ["*.sh"]}}`)
	p.write(".git/info/exclude", "config.local.json\n")
	c = p.editor()
	agree(c, c.open(p, "app.sh"), "the terminal cycle is missing")
}

func TestFailingWorkThatCountsAsMergedIsStillFailed(t *testing.T) {
	p := newScripted(t, "sh app.sh")
	p.turn("Break", "app.sh", "exit 1\n")
	p.verify()
	p.sh("git commit -qam broken")
	c := p.editor()
	has(t, c.lenses(c.open(p, "app.sh")), "|1: ✗ Failed", "|1: ✗ Failed · turn 1|")

	p.write("app.sh", "exit 2\n")
	p.sh("git commit -qam 'by hand'")
	c.verify()
	if status := c.status(""); status.Branch.Badge != protocol.Failed || len(status.Branch.Changed) > 0 {
		t.Errorf("the branch is %+v", status.Branch)
	}
	has(t, c.review(), "|failure :0 custom:test fails|")
}

func TestWithNothingUnmergedNoFailureIsListedAsOlderThanTheBranch(t *testing.T) {
	check := protocol.CheckResult{Fresh: true}
	check.Status, check.Failures = protocol.RunFailed, []protocol.Failure{{Test: "adds", Age: protocol.FailureOld}}
	for want, changed := range map[protocol.ReviewKind][]string{
		protocol.ReviewFailure: nil, protocol.ReviewOldFailure: {"a.go"},
	} {
		items := failureItems(protocol.Receipt{Changed: changed, Checks: []protocol.CheckResult{check}})
		if len(items) != 1 || items[0].Kind != want {
			t.Errorf("with the changes %q: %+v", changed, items)
		}
	}
}

func TestEachHunkHasAHoverAndEachDistantOneALens(t *testing.T) {
	p := newScripted(t, "true")
	const middle = "b=1\nc=1\nd=1\ne=1\nf=1\ng=1\nh=1\n"
	p.write("app.sh", "\ufeffa=1\n"+middle+"y=1\n\nz=1\n")
	p.sh("git commit -qam long")
	p.turn("Both ends", "app.sh", "\ufeffa=2\n"+middle+"y=2\n\nz=2\n")
	c := p.editor()
	file := c.open(p, "app.sh")
	c.change(file, strings.TrimPrefix(p.read("app.sh"), "\ufeff")) // as editors show it
	c.draws(file, nothingRan, "1: Verify", "1: ○ Unverified · turn 1", "9: ○ Unverified · turn 1")
	for _, line := range []int{1, 9, 11} {
		has(t, c.hover(file, line), "> Both ends")
	}
}

func TestAFailedGoTestThatAlsoPrintsShowsItsFailure(t *testing.T) {
	p := newShop(t)
	prints := strings.Replace(totalTest, "\tif got", `	t.Log("stray")
	defer t.Logf("stray")
	print("stray\nstray")
	if got`, 1)
	p.turnOf("s1", "Break", "total.go", broken(), "total_test.go", prints)
	c := p.editor()
	c.verify()
	if item := c.status("").Review[0]; item.Detail != "got -3, want 3" || item.Line != 10 {
		t.Errorf("the failure is %+v", item)
	}
}

func TestOlderTurnsComeOnRequest(t *testing.T) {
	p := newScripted(t, "true")
	for range listedTurns + 2 {
		p.turnOf("s1", "A question")
	}
	c := p.editor()
	if status := c.status(""); len(status.Turns) != listedTurns || status.OlderTurns != 2 {
		t.Fatalf("%d turns are listed, and %d are older", len(status.Turns), status.OlderTurns)
	}
	c.call("workspace/executeCommand", commandOf("olderTurns"), nil)
	lacks(t, c.hears("proofmark/didChangeStatus", `"turn":1,`), "olderTurns")
}

func TestTheReviewListStopsAt200Items(t *testing.T) {
	p := newShop(t)
	for i := range 203 {
		p.write(fmt.Sprintf("run%d.sh", i), "echo\n")
	}
	p.verify()
	if status := p.editor().status(""); len(status.Review) != 200 || status.MoreToReview != 3 {
		t.Errorf("%d items, and %d more", len(status.Review), status.MoreToReview)
	}
}

func TestWritesToAnIgnoredLogCostNoGitCall(t *testing.T) {
	p := newScripted(t, "true")
	p.write(".gitignore", "*.log\n")
	git, err := exec.LookPath("git")
	p.must(err)
	p.write("../bin/git", fmt.Sprintf("#!/bin/sh\necho \"$*\" >> '%s'\nexec '%s' \"$@\"\n", p.path("../calls"), git))
	p.must(os.Chmod(p.path("../bin/git"), 0o755))
	t.Setenv("PATH", p.path("../bin")+string(filepath.ListSeparator)+os.Getenv("PATH"))
	c := p.editor()
	c.status("")
	write := func(name string) {
		p.write(name, time.Now().String())
		c.notify("workspace/didChangeWatchedFiles", object{"changes": []object{{"uri": p.uri(name), "type": 2}}})
	}
	// Once git has answered for each log, a whole round of writes goes by without it.
	c.await(func() string {
		p.write("../calls", "")
		for range 20 {
			write("app.log")
			write("lib/app.log")
			time.Sleep(20 * time.Millisecond)
		}
		return "<" + p.read("../calls") + ">"
	}, "<>")
	write(".gitignore")
	c.hears("proofmark/didChangeStatus", "lib/app.log")
	p.must(os.Remove(p.path("lib/app.log")))
	c.notify("workspace/didChangeWatchedFiles", object{"changes": []object{{"uri": p.uri("lib/app.log"), "type": 3}}})
	lacks(t, fmt.Sprint(c.status("").Branch.Changed), "lib/app.log")
}
