package lsp

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"proofmark/protocol"
)

func TestProveShowsItsProgressAndTheDepthOfAFunction(t *testing.T) {
	p := newShop(t)
	p.turn("Add up twice", "total.go", strings.Replace(total, "sum += price", "sum += 2 * price", 1))
	p.write("total_test.go", strings.Replace(totalTest, "!= 3", "!= 6", 1))
	c := p.editor()
	file := c.open(p, "total.go")
	var receipt protocol.Receipt
	c.call("workspace/executeCommand", commandOf("prove"), &receipt)
	if len(receipt.Functions) != 1 || receipt.Functions[0].Depth != protocol.DepthPinned {
		t.Fatalf("%s: %+v", receipt.Reason, receipt.Functions)
	}
	c.await(func() string { return fmt.Sprintf("%s", c.got("$/progress")) }, "go:test: without Total")
	c.await(func() string { return c.lenses(file) }, "pinned")
}

func TestTheActionOnAFailureAcceptsItAsKnown(t *testing.T) {
	p := newShop(t)
	p.write("total.go", broken())
	p.write("empty_test.go", "package shop\n\nimport \"testing\"\n\nfunc TestEmpty(t *testing.T) { Total(nil) }\n")
	p.sh("git add -A && git commit -qm broken")
	p.write("total.go", broken()+"\n// The end.\n")
	p.verify()
	c := p.editor()
	var actions []struct {
		Title   string
		Command json.RawMessage
	}
	at := object{"line": 6, "character": 0}
	c.call("textDocument/codeAction", object{
		"textDocument": object{"uri": c.open(p, "total_test.go")}, "range": object{"start": at, "end": at},
	}, &actions)
	for _, action := range actions {
		if strings.Contains(action.Title, "as a known failure") {
			c.call("workspace/executeCommand", action.Command, nil)
		}
	}
	c.hears("window/showMessage", "Accepted 1 known failure")
	has(t, p.read(".proofmark/config.json"), "knownFailures", "TestTotal")
	if receipt := c.verify(); receipt.Badge != protocol.Verified || len(receipt.Flags) > 0 {
		t.Errorf("%s, with %+v", receipt.Reason, receipt.Flags)
	}
	has(t, fmt.Sprint(c.try("workspace/executeCommand",
		commandOf("addKnown", protocol.CommandArgs{Test: "TestEmpty"}), nil)), `no test named "TestEmpty" failed`)
}
