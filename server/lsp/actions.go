package lsp

import (
	"context"
	"fmt"
	"slices"

	lsp "go.lsp.dev/protocol"

	"proofmark/protocol"
	"proofmark/server/render"
)

// codeAction offers the commands where Proofmark has something on show, and on
// any file's first line. On every line, they would crowd the language's own.
func (s *server) codeAction(ctx context.Context, params documentParams) ([]lsp.CodeAction, error) {
	if len(params.Context.Only) > 0 {
		return nil, nil // the editor wants one kind, such as what to do at a save
	}
	now, err := s.viewOf(ctx, params.target())
	if now == nil || now.look == nil {
		return nil, err
	}
	first, last := int(params.Range.Start.Line), int(params.Range.End.Line)
	var actions []lsp.CodeAction
	offer := func(title, name string, args protocol.CommandArgs) {
		command := now.command("Proofmark: "+render.Clean(title), "proofmark."+name, args)
		if !slices.ContainsFunc(actions, func(a lsp.CodeAction) bool { return a.Title == command.Title }) {
			actions = append(actions, lsp.CodeAction{Title: command.Title, Command: command})
		}
	}
	for _, run := range now.look.Failing {
		for _, f := range run.Failures {
			if f.Path != now.doc.buffer.Path || f.Line <= first || f.Line > last+1 {
				continue
			}
			offer("Show the output of "+run.Check, "showOutput", protocol.CommandArgs{Run: run.ID})
			offer("Run "+run.Check+" again", "runCheck", protocol.CommandArgs{Check: run.Check})
			if f.Test != "" && run.Kind == protocol.KindTest && f.Age != protocol.FailureKnown {
				offer("Accept "+render.Cut(f.Test, 60)+" as a known failure", "addKnown",
					protocol.CommandArgs{Check: run.Check, Test: f.Test})
			}
		}
	}
	for _, b := range now.badges {
		if b.ofTurn() && first <= b.line && b.line <= last {
			offer("Verify", "verify", protocol.CommandArgs{})
			offer(fmt.Sprintf("Show turn %d", b.by.Turn), "showTurn",
				protocol.CommandArgs{Session: b.by.Session, Turn: b.by.Turn})
		}
		if b.prove && first <= b.line && b.line <= last {
			offer("Prove", "prove", protocol.CommandArgs{})
		}
	}
	if first > 0 || !now.Changed && !s.editor.Load().badgeDiagnostics {
		return actions, nil
	}
	var none protocol.CommandArgs
	offer("Verify", "verify", none)
	offer("Prove", "prove", none)
	offer("Go to what needs review", "nextReview", none)
	offer("Show the receipt", "showTurn", none)
	offer("Show a check's output", "showOutput", none)
	offer("Run a check", "runCheck", none)
	offer("Run a cycle", "runCycle", none)
	offer("Show guidance", "showGuidance", none)
	offer("Set the mode", "setMode", none)
	offer("Change a setting", "configure", none)
	offer("Edit the checks", "editChecks", none)
	offer("Install hooks", "installHooks", none)
	if !now.look.Settings.Trusted {
		offer("Trust this workspace", "trust", none)
	}
	return actions, nil
}
