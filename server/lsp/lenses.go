package lsp

import (
	"context"
	"encoding/json"

	lsp "go.lsp.dev/protocol"

	"proofmark/protocol"
	"proofmark/server/render"
)

// command is one of the server's commands, on this document.
func (now *documentView) command(title, name string, args protocol.CommandArgs) lsp.Command {
	args.URI = string(now.doc.uri)
	encoded, _ := json.Marshal(args) // strings and numbers always encode
	return lsp.Command{Title: title, Command: name, Arguments: []lsp.LSPAny{encoded}}
}

func (now *documentView) showCommand(title string, b badge) lsp.Command {
	var args protocol.CommandArgs
	if b.ofTurn() {
		args.Session, args.Turn = b.by.Session, b.by.Turn
	}
	return now.command(title, "proofmark.showTurn", args)
}

func (s *server) codeLens(ctx context.Context, params documentParams) ([]lsp.CodeLens, error) {
	s.lensesFetched.Store(true)
	now, err := s.viewOf(ctx, params.target())
	if now == nil {
		return nil, err
	}
	now.doc.show(now.badges)
	var lenses []lsp.CodeLens
	add := func(line int, command lsp.Command) {
		at := lsp.Position{Line: uint32(line)}
		lenses = append(lenses, lsp.CodeLens{Range: lsp.Range{Start: at, End: at}, Command: command})
	}
	for _, b := range now.badges {
		command := now.showCommand(b.title, b)
		tooltip := render.Cut(render.Clean(now.Now.Reason), 200)
		if b.ofTurn() && b.by.Prompt != "" {
			tooltip = "“" + render.Cut(render.Clean(b.by.Prompt), 200) + "”"
		}
		command.Tooltip = &tooltip
		add(b.line, command)
		if b.prove {
			add(b.line, now.command("Prove", "proofmark.prove", protocol.CommandArgs{}))
		}
		if !b.ofFile() {
			continue
		}
		if b.lines != protocol.NotApplicable {
			add(0, now.command("Verify", "proofmark.verify", protocol.CommandArgs{}))
		}
		if len(now.Guidance) > 0 {
			add(0, now.command("Guidance", "proofmark.showGuidance", protocol.CommandArgs{}))
		}
	}
	return lenses, nil
}

func (s *server) marks(ctx context.Context, t target) (standardJSON, error) {
	marks := protocol.Marks{Regions: []protocol.Mark{}, Executed: []protocol.Mark{}, Unexecuted: []protocol.Mark{}}
	now, err := s.viewOf(ctx, t)
	if now == nil {
		return standardJSON{marks}, err
	}
	for _, b := range now.badges {
		if b.ofTurn() {
			marks.Regions = append(marks.Regions, b.runs()...)
		}
	}
	markLines(&marks, now.Now.Lines)
	return standardJSON{marks}, nil
}

// runs joins a turn's lines into marks.
func (b badge) runs() (marks []protocol.Mark) {
	for _, line := range b.marked {
		if last := len(marks) - 1; last >= 0 && marks[last].End == line-2 {
			marks[last].End++
		} else {
			marks = append(marks, protocol.Mark{
				Start: line - 1, End: line - 1, Badge: b.lines, Session: b.by.Session, Turn: b.by.Turn,
			})
		}
	}
	return marks
}
