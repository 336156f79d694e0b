package render

import (
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
	"pgregory.net/rapid"

	"proofmark/protocol"
)

// markup lists the elements that a Markdown parser finds, text and code spans apart.
func markup(source string) string {
	var kinds []string
	root := goldmark.New(goldmark.WithExtensions(extension.GFM)).Parser().Parse(text.NewReader([]byte(source)))
	_ = ast.Walk(root, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if kind := node.Kind(); entering && kind != ast.KindText && kind != ast.KindCodeSpan {
			kinds = append(kinds, kind.String())
		}
		return ast.WalkContinue, nil
	})
	return strings.Join(kinds, " ")
}

func TestOtherPeoplesTextNeverBecomesMarkup(t *testing.T) {
	piece := rapid.SampledFrom([]string{
		"[run](command:workbench.action.quit)", "<a href=x>", "<command:x>", "![i](x)", "`", "``", "```", "~~~", "\n",
		"\r", " ", " ", "\t", "    ",
		"*", "**", "_", "#", ">", "-", "---", "===", "+", "1.", "2)", "|", "\\", "[x]: y", "[ ]", "&amp;",
		"http://a.example", "www.a.example",
		"a@b.example", "(", ")", ".", ":", "word", "\x1b[31m", "\u2028", "\xff",
	})
	document := func(m Markdown, s string) string {
		return m.Receipt(protocol.Receipt{
			Badge: protocol.Failed, Reason: s, Prompt: s, Session: s, Client: s, Turn: 1, Notes: []string{s},
			Files: []protocol.FileResult{{Path: s, Badge: protocol.Failed, Reason: s}},
			Flags: []protocol.Flag{{Kind: protocol.FlagFlaky, Detail: s}},
			Checks: []protocol.CheckResult{
				{ID: s, Command: s, Fresh: true, Outcome: protocol.Outcome{Status: protocol.RunFailed, Excerpt: s}},
			},
			Cycles: []protocol.CycleResult{
				{Name: s, Reason: s, Steps: []protocol.Evidence{{Tool: s, Summary: s, Screenshot: s}}},
			},
		})
	}
	rapid.Check(t, func(t *rapid.T) {
		m, pieces := Markdown{Full: rapid.Bool().Draw(t, "full"), Local: true}, rapid.SliceOfN(piece, 0, 8)
		s := strings.Join(pieces.Draw(t, "before"), "") + "x" + strings.Join(pieces.Draw(t, "after"), "")
		got := document(m, s)
		if markup(got) != markup(document(m, "plain")) || strings.Contains(got, "\x1b") ||
			strings.Contains(Notice(s), "](") {
			t.Fatalf("%q became %s:\n%s", s, markup(got), got)
		}
	})
}
