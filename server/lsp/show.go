package lsp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	lsp "go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"proofmark/protocol"
	"proofmark/server/render"
)

// receipt returns that of the turn which the arguments name, or else the branch's.
func (in invocation) receipt(ctx context.Context) (protocol.Receipt, error) {
	if in.args.Session != "" || in.args.Turn > 0 {
		return in.engine.Turn(ctx, in.args.Session, in.args.Turn)
	}
	state, err := in.current(ctx)
	if err != nil {
		return protocol.Receipt{}, err
	}
	return in.branch(state, in.documentViews(state)), nil
}

func (in invocation) showOutput(ctx context.Context) (any, error) {
	id, err := in.whichRun(ctx)
	if err != nil {
		return nil, err
	}
	run, found, err := in.engine.Run(id)
	if err != nil {
		return nil, err
	} else if !found {
		return nil, fmt.Errorf("no run of %s is on record; verify first", id)
	}
	var text strings.Builder
	text.WriteString(render.Terminal{Full: true}.Run(run) + "\n")
	if err := in.engine.WriteOutput(&text, run.ID); err != nil {
		return nil, err
	}
	return in.show(ctx, "output-"+run.ID+".log",
		protocol.Document{Title: render.Clean(run.Check), Language: "log", Text: text.String()})
}

// whichRun returns the id of the run or check that the arguments mean. A failure comes before any pass.
func (in invocation) whichRun(ctx context.Context) (string, error) {
	if in.args.Run != "" {
		return in.args.Run, nil
	}
	r, err := in.receipt(ctx)
	if err != nil {
		return "", err
	}
	runs := map[string]string{}
	var all, failed []string
	for _, check := range r.Checks {
		runs[check.ID], all = check.Run, append(all, check.ID)
		if render.CheckBadge(check) == protocol.Failed {
			failed = append(failed, check.ID)
		}
	}
	if len(all) == 0 && r.Turn == 0 {
		state, err := in.current(ctx)
		if err != nil {
			return "", err
		}
		for _, check := range state.Checks {
			if _, ran, _ := in.engine.Run(check.ID); ran {
				all = append(all, check.ID)
			}
		}
	}
	check := in.args.Check
	switch {
	case check != "":
	case len(all) == 0:
		return "", errors.New("no check has run for these changes; verify first")
	case len(failed) == 1:
		check = failed[0]
	default:
		passed := slices.DeleteFunc(all, func(id string) bool { return slices.Contains(failed, id) })
		check, err = in.s.choose(ctx, "Show which check's output?", append(failed, passed...))
	}
	return cmp.Or(runs[check], check), err
}

func (in invocation) showGuidance(ctx context.Context) (any, error) {
	var paths []string
	if in.file != "" {
		paths = []string{in.file}
	}
	guidance, err := in.engine.Guidance(ctx, paths)
	if err != nil {
		return nil, err
	}
	title, heading := "Guidance", "# Guidance for the current changes"
	if in.file != "" {
		title, heading =
			"Guidance for "+render.Clean(path.Base(in.file)), "# Guidance for "+render.MarkdownCode(in.file)
	}
	text := render.Paragraphs(heading, render.Markdown{}.Guidance(guidance))
	return in.show(ctx, "guidance.md", protocol.Document{Title: title, Language: "markdown", Text: text + "\n"})
}

// show opens a document in the editor, or returns it if that was asked for.
func (in invocation) show(ctx context.Context, name string, document protocol.Document) (any, error) {
	if in.args.Return {
		return document, nil
	}
	file, err := in.follower.SaveDocument(name, document.Text)
	if err != nil {
		return nil, err
	}
	if !in.s.open(ctx, lsp.ShowDocumentParams{URI: uri.File(file), TakeFocus: new(true)}) {
		in.s.tell(lsp.MessageTypeInfo, document.Title+" is in "+file)
	}
	return nil, nil
}

// open reports whether the editor has shown a file.
func (s *server) open(ctx context.Context, params lsp.ShowDocumentParams) bool {
	var result lsp.ShowDocumentResult
	return s.editor.Load().showsDocuments && s.call(ctx, "window/showDocument", params, &result) == nil &&
		result.Success
}

func (s *server) diff(ctx context.Context, args protocol.CommandArgs) (standardJSON, error) {
	if (target{args.URI}).path() == "" {
		return standardJSON{}, fmt.Errorf("%q is no file, so it has no diff", args.URI)
	}
	versions, err := s.invoke(ctx, invocation{args: args}, func(in invocation, ctx context.Context) (any, error) {
		if in.file == "" {
			return nil, fmt.Errorf("%s is no file of a project, so it has no diff", args.URI)
		}
		r, err := in.receipt(ctx)
		if err != nil {
			return nil, err
		}
		return in.follower.Versions(r, in.file)
	})
	return standardJSON{versions}, err
}
