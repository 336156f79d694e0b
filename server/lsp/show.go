package lsp

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/diff"
	lsp "go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"proofmark/protocol"
	"proofmark/server/render"
)

// A receipt's document shows the diffs of at most maxDiffs files, in at most maxDiffBytes.
const (
	maxDiffs     = 100
	maxDiffBytes = 1 << 20
)

// receipt returns that of the turn which the arguments name, or else of the changes in hand.
func (in invocation) receipt(ctx context.Context) (protocol.Receipt, error) {
	if in.args.Session != "" || in.args.Turn > 0 {
		return in.engine.Turn(ctx, in.args.Session, in.args.Turn)
	}
	look, err := in.current(ctx)
	if err != nil {
		return protocol.Receipt{}, err
	}
	return look.Subject(in.file), nil
}

func (in invocation) showTurn(ctx context.Context) (any, error) {
	r, err := in.receipt(ctx)
	if err != nil {
		return nil, err
	}
	title, name := "Current changes", "changes.md"
	if r.Turn > 0 {
		title, name = fmt.Sprintf("Turn %d", r.Turn), fmt.Sprintf("turn-%d-%.3x.md", r.Turn, sha256.Sum256([]byte(r.Session)))
	}
	text := render.Paragraphs("# "+title, render.Markdown{Full: true, Local: true}.Receipt(r), in.diffs(r))
	return in.show(ctx, name, protocol.Document{Title: title, Language: "markdown", Text: text + "\n"})
}

func (in invocation) diffs(r protocol.Receipt) string {
	var b strings.Builder
	left := 0
	for i, path := range r.Changed {
		versions, err := protocol.FileVersions{}, errors.ErrUnsupported
		if i < maxDiffs {
			versions, err = in.follower.Versions(r, path)
		}
		text := diff.Diff("a/"+path, []byte(versions.Old), "b/"+path, []byte(versions.New))
		if err != nil || b.Len()+len(text) > maxDiffBytes {
			left++
			continue
		}
		_, withoutHeading, _ := strings.Cut(string(text), "\n")
		b.WriteString(withoutHeading)
	}
	var blocks []string
	if b.Len() > 0 {
		blocks = append(blocks, "## Changes", render.MarkdownBlock("diff", b.String()))
	}
	if left > 0 {
		blocks = append(blocks, "Not shown, as binary, too large or no longer stored: "+render.Count(left, "file")+".")
	}
	return render.Paragraphs(blocks...)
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
	return in.show(ctx, "output-"+run.ID+".log", protocol.Document{Title: render.Clean(run.Check), Language: "log", Text: text.String()})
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
		look, err := in.current(ctx)
		if err != nil {
			return "", err
		}
		for _, check := range look.Checks {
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
	text := render.Paragraphs("# Guidance", render.Markdown{}.Guidance(guidance))
	return in.show(ctx, "guidance.md", protocol.Document{Title: "Guidance", Language: "markdown", Text: text + "\n"})
}

// show opens a document in the editor, or returns it if that was asked for.
func (in invocation) show(ctx context.Context, name string, document protocol.Document) (any, error) {
	if in.args.Return {
		return document, nil
	}
	path, err := in.follower.SaveDocument(name, document.Text)
	if err != nil {
		return nil, err
	}
	var result lsp.ShowDocumentResult
	if !in.s.editor.Load().showsDocuments ||
		in.s.call(ctx, "window/showDocument", lsp.ShowDocumentParams{URI: uri.File(path), TakeFocus: new(true)}, &result) != nil || !result.Success {
		in.s.tell(lsp.MessageTypeInfo, document.Title+" is in "+path)
	}
	return nil, nil
}

func (s *server) diff(ctx context.Context, args protocol.CommandArgs) (ours, error) {
	if (target{args.URI}).path() == "" {
		return ours{}, fmt.Errorf("%q is no file, so it has no diff", args.URI)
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
	return ours{versions}, err
}
