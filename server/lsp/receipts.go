package lsp

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"proofmark/protocol"
	"proofmark/server/render"
)

// A receipt's document shows the diffs of at most maxDiffs files, in at most maxDiffBytes, and
// pictures in at most maxPictureBytes.
const (
	maxDiffs        = 100
	maxDiffBytes    = 1 << 20
	maxPictureBytes = 4 << 20
)

const branchDocument = "changes.md"

// showTurn opens the receipt of a turn or of the branch, or the steps of a replay.
func (in invocation) showTurn(ctx context.Context) (any, error) {
	if in.args.Run != "" {
		run, found, err := in.engine.Run(in.args.Run)
		if err != nil || !found {
			return nil, cmp.Or(err, errors.New("that run is no longer on record"))
		}
		return in.show(ctx, "steps-"+run.ID+".md", in.stepsDocument(run))
	}
	r, err := in.receipt(ctx)
	if err != nil {
		return nil, err
	}
	if r.Turn > 0 {
		return in.show(ctx, fmt.Sprintf("turn-%d-%.3x.md", r.Turn, sha256.Sum256([]byte(r.Session))),
			in.receiptDocument(r, nil))
	}
	state, err := in.current(ctx)
	if err != nil {
		return nil, err
	}
	items, _ := review(state, r)
	if !in.args.Return {
		in.receiptSaved.Store(true)
	}
	return in.show(ctx, branchDocument, in.receiptDocument(r, items))
}

func (p *followedWorkspace) receiptDocument(r protocol.Receipt, items []protocol.ReviewItem) protocol.Document {
	title := "This branch"
	if r.Turn > 0 {
		title = fmt.Sprintf("Turn %d", r.Turn)
	}
	head, rest, _ := strings.Cut(p.markdown().Receipt(r), "\n\n")
	list := ""
	for _, item := range items {
		list += "1. " + render.MarkdownText(reviewLine(item)) + "\n"
	}
	var steps []protocol.Evidence
	for _, cycle := range r.Cycles {
		steps = append(steps, cycle.Steps...)
	}
	blocks := []string{"# " + title, head, section("Needs review", list), rest}
	for _, check := range r.Checks {
		// A replay that stopped before it came to a due cycle has its steps in none.
		if check.Kind == protocol.KindScenario && len(steps) == 0 {
			run, _, _ := p.engine.Run(check.Run)
			blocks = append(blocks, section("Steps of "+render.MarkdownText(check.ID),
				p.markdown().Steps(run.Steps, "")), p.pictures(run.Steps))
		}
	}
	return protocol.Document{
		Title: title, Language: "markdown",
		Text:    render.Paragraphs(append(blocks, p.pictures(steps), p.diffs(r))...) + "\n",
		Follows: &protocol.CommandArgs{URI: string(p.uriOf(".")), Session: r.Session, Turn: r.Turn},
	}
}

func (p *followedWorkspace) stepsDocument(run protocol.Run) protocol.Document {
	text := render.Paragraphs("# "+render.MarkdownText(run.Check),
		render.MarkdownText(render.ForEditor(describeCheck(render.Replayed(run)))),
		section("Steps", p.markdown().Steps(run.Steps, "")), p.pictures(run.Steps))
	return protocol.Document{
		Title: render.Clean(run.Check), Language: "markdown", Text: text + "\n",
		Follows: &protocol.CommandArgs{URI: string(p.uriOf(".")), Run: run.ID},
	}
}

// showSteps opens a replay's steps beside a command's own result.
func (in invocation) showSteps(ctx context.Context, run protocol.Run) {
	switch {
	case len(run.Steps) == 0:
	case in.args.Return:
		in.s.notify("proofmark/show", standardJSON{in.stepsDocument(run)})
	default:
		_, _ = in.show(ctx, "steps-"+run.ID+".md", in.stepsDocument(run)) // the outcome is told all the same
	}
}

func section(title, body string) string {
	if body == "" {
		return ""
	}
	return render.Paragraphs("## "+title, body)
}

// markdown links to screenshots only where they cannot be shown: VS Code's preview prints a file:
// link as it is written.
func (p *followedWorkspace) markdown() render.Markdown {
	return render.Markdown{Full: true, Local: !p.s.editor.Load().pictures}
}

// pictures embeds what the steps saw, the latest for as long as there is room.
func (p *followedWorkspace) pictures(steps []protocol.Evidence) string {
	if !p.s.editor.Load().pictures {
		return ""
	}
	var blocks []string
	room := int64(maxPictureBytes)
	for i, step := range slices.Backward(steps) {
		file := cmp.Or(step.Screenshot, step.Frame)
		info, err := os.Stat(file)
		if err != nil || !info.Mode().IsRegular() || info.Size() > room {
			continue
		}
		data, _ := os.ReadFile(file)
		if kind := http.DetectContentType(data); strings.HasPrefix(kind, "image/") {
			room -= info.Size()
			image := fmt.Sprintf("![step %d](data:%s;base64,%s)", i+1, kind, base64.StdEncoding.EncodeToString(data))
			blocks = slices.Insert(blocks, 0, fmt.Sprintf("Step %d, %s:", i+1, render.MarkdownCode(step.Tool)), image)
		}
	}
	return section("Pictures", render.Paragraphs(blocks...))
}

// diffs shows a turn's own changes apart from those that it only found.
func (p *followedWorkspace) diffs(r protocol.Receipt) string {
	var own, others strings.Builder
	left := 0
	for i, path := range r.Changed {
		versions, err := protocol.FileVersions{}, errors.ErrUnsupported
		if i < maxDiffs {
			versions, err = p.follower.Versions(r, path)
		}
		text := diff.Diff("a/"+path, []byte(versions.Old), "b/"+path, []byte(versions.New))
		if err != nil || own.Len()+others.Len()+len(text) > maxDiffBytes {
			left++
			continue
		}
		_, withoutHeading, _ := strings.Cut(string(text), "\n")
		if r.Turn > 0 && slices.ContainsFunc(r.Files, func(file protocol.FileResult) bool {
			return file.Path == path && !file.Own
		}) {
			others.WriteString(withoutHeading)
		} else {
			own.WriteString(withoutHeading)
		}
	}
	var blocks []string
	if own.Len() > 0 {
		blocks = append(blocks, "## Changes", render.MarkdownBlock("diff", own.String()))
	}
	if others.Len() > 0 {
		blocks = append(blocks, "## Changes that are not this turn's own",
			render.MarkdownBlock("diff", others.String()))
	}
	if left > 0 {
		blocks = append(blocks, "Not shown, as binary, too large or no longer stored: "+render.Count(left, "file")+".")
	}
	return render.Paragraphs(blocks...)
}
