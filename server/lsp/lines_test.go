package lsp

import (
	"fmt"
	"strings"
	"testing"

	"proofmark/protocol"
)

func TestLinesThatDidNotRunAreMarkedAndLedTo(t *testing.T) {
	p := newShop(t)
	p.hook("s1", "UserPromptSubmit", object{"prompt": "Add refunds and tax"})
	p.edit("s1", "total.go", sound()+"\nfunc Refund() int {\n\treturn 1\n}\n")
	p.edit("s1", "vat.go", "package shop\n\nfunc VAT() int { return 2 }\n")
	p.hook("s1", "Stop", nil)
	c := p.editor()
	file := c.open(p, "total.go")
	marks := func() string {
		var marks protocol.Marks
		c.call("proofmark/marks", object{"uri": file}, &marks)
		return strings.ReplaceAll(fmt.Sprint("ran ", marks.Executed, ", not ", marks.Unexecuted), "  0}", "}")
	}
	next := func(args protocol.CommandArgs) {
		c.call("workspace/executeCommand", commandOf("nextUnexecuted", args), nil)
	}
	next(protocol.CommandArgs{URI: file})
	c.hears("window/showMessage", "Verify first")

	c.verify()
	c.await(marks, "ran [{6 6 }], not [{11 12 }]")
	has(t, c.lenses(file), "1: ✓ Verified · 1 test · 1 of 3 changed lines ran|", "7: ✓ Verified · turn 1 · ran|",
		"12: ○ Never ran · turn 1|")
	has(t, c.hover(file, 1), "12-13 did not run")

	next(protocol.CommandArgs{URI: file, Line: new(0)})
	c.hears("window/showDocument", "total.go", `"start":{"line":11,`)
	next(protocol.CommandArgs{URI: file, Line: new(11)})
	c.hears("window/showDocument", "vat.go", `"start":{"line":2,`)
	next(protocol.CommandArgs{})
	c.hears("window/showDocument", "total.go", `"start":{"line":11,`)

	c.change(file, "// unsaved\n"+p.read("total.go"))
	c.await(marks, "ran [], not []")
	c.change(file, p.read("total.go"))
	p.sh("git checkout -qb work && git add -A && git commit -qm refunds")
	c.await(marks, "ran [{6 6 }], not [{11 12 }]")
}
