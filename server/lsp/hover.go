package lsp

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	lsp "go.lsp.dev/protocol"

	"proofmark/protocol"
	"proofmark/server/render"
)

// hover answers on a lens's line and where a hunk begins, and nowhere else: editors stack it on the language's own.
func (s *server) hover(ctx context.Context, params documentParams) (*lsp.Hover, error) {
	now, err := s.viewOf(ctx, params.target())
	if now == nil {
		return nil, err
	}
	line := int(params.Position.Line)
	var here *badge
	// A turn that begins the file shares its line with the file's badge, and its hover has all of that one's.
	for i, b := range now.badges {
		if b.line == line || slices.ContainsFunc(b.runs(), func(hunk protocol.Mark) bool {
			return hunk.Start == line && line > b.line
		}) {
			here = &now.badges[i]
		}
	}
	if here == nil {
		return nil, nil
	}
	editor := s.editor.Load()
	if editor.plainHover {
		text := render.Paragraphs(render.Terminal{}.Receipt(now.currentReceipt(*here)),
			now.history(*here, render.Clean))
		return &lsp.Hover{
			Contents: &lsp.MarkupContent{Kind: lsp.MarkupKindPlainText, Value: render.ForEditor(text)},
		}, nil
	}
	links := ""
	if editor.commandLinks {
		links = now.links(*here)
	}
	text := render.Paragraphs(links, now.history(*here, render.MarkdownText),
		render.Markdown{Local: true}.Receipt(now.currentReceipt(*here)), now.guidance())
	return &lsp.Hover{Contents: &lsp.MarkupContent{Kind: lsp.MarkupKindMarkdown, Value: text}}, nil
}

// currentReceipt is the current result for the code under a badge, with the flags of the turn that
// wrote it.
func (now *documentView) currentReceipt(b badge) protocol.Receipt {
	r := now.Now
	if b.function != nil {
		r.Functions = []protocol.FunctionResult{*b.function}
	}
	if b.ofTurn() {
		turn := now.look.Judged(*b.by)
		r.Flags = slices.Clone(r.Flags)
		for _, flag := range turn.Flags {
			if !answered(flag, r.Badge) &&
				!slices.ContainsFunc(r.Flags, func(f protocol.Flag) bool { return f.Detail == flag.Detail }) {
				r.Flags = append(r.Flags, flag)
			}
		}
		if len(r.Trials) == 0 {
			r.Trials = turn.Trials
		}
	}
	return r
}

// history says which turn wrote the lines, and that turn's badge if it differs from theirs now.
func (now *documentView) history(b badge, safe func(string) string) string {
	if !b.ofTurn() {
		return ""
	}
	turn := now.look.Judged(*b.by)
	text := fmt.Sprintf("Turn %d of %s", b.by.Turn, safe(now.look.SessionName(b.by.Session)))
	if turn.Badge != now.Now.Badge {
		text += " was " + render.Badge(turn.Badge) + ": " + safe(render.Cut(turn.Reason, 160))
	}
	if b.by.Prompt != "" {
		text += "\n> " + safe(render.Cut(b.by.Prompt, 300))
	}
	return text
}

func (now *documentView) guidance() string {
	var paths []string
	for _, path := range now.Guidance[max(0, len(now.Guidance)-3):] {
		paths = append(paths, render.MarkdownCode(path))
	}
	if paths == nil {
		return ""
	}
	return "Guidance: " + strings.Join(paths, ", ")
}

// links are the next steps. They lead a hover, since its end may be out of sight.
func (now *documentView) links(b badge) string {
	var links []string
	link := func(command lsp.Command) {
		links = append(links,
			render.CommandLink(command.Title, command.Command, []byte("["+string(command.Arguments[0])+"]")))
	}
	if i := slices.IndexFunc(now.Now.Checks, func(c protocol.CheckResult) bool {
		return render.CheckBadge(c) == protocol.Failed
	}); i >= 0 {
		check := now.Now.Checks[i]
		if j := slices.IndexFunc(check.Failures, func(f protocol.Failure) bool { return f.Path != "" }); j >= 0 {
			f := check.Failures[j]
			title := fmt.Sprintf("Go to %s:%d", path.Base(f.Path), max(f.Line, 1))
			link(now.command(title, "proofmark.nextReview", protocol.CommandArgs{Check: check.ID, Test: f.Test}))
		}
		link(now.command("Full output", "proofmark.showOutput", protocol.CommandArgs{Run: check.Run}))
	}
	link(now.command("Verify", "proofmark.verify", protocol.CommandArgs{}))
	if b.prove {
		link(now.command("Prove", "proofmark.prove", protocol.CommandArgs{}))
	}
	link(now.showCommand("Receipt", b))
	return strings.Join(links, " · ")
}
