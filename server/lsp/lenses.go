package lsp

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	lsp "go.lsp.dev/protocol"

	"proofmark/features/live"
	"proofmark/protocol"
	"proofmark/server/render"
)

// badge is one badge on a document: the file's own, or a turn's above its lines.
type badge struct {
	// line counts from 0.
	line    int
	title   string
	receipt protocol.Receipt
	// lines is how the lines stand now, which a turn's receipt may no longer say.
	lines protocol.Badge
}

func (b badge) ofTurn() bool { return b.receipt.Turn > 0 }

// layOut words the document's badges, the file's own first.
func (now *sight) layOut() []badge {
	if !now.Changed {
		return nil
	}
	badges := []badge{{title: now.fileTitle(), receipt: now.Now, lines: now.Now.Badge}}
	for _, region := range now.Regions {
		b := now.turnBadge(region)
		if b.lines != protocol.NotApplicable || now.look.Settings.Receipt == protocol.DetailDetailed {
			badges = append(badges, b)
		}
	}
	return badges
}

func (now *sight) fileTitle() string {
	if len(now.Running) > 0 && !now.Unsaved {
		return runningTitle(now.Running)
	}
	r := now.Now
	if r.Badge == protocol.Verified || render.Evidence(r) != "" {
		return render.Line(r, protocol.DetailQuiet)
	}
	// The rest of a reason says what to do, and the next lens does it.
	why, _, _ := strings.Cut(r.Reason, "; ")
	word := render.Badge(r.Badge)
	return word + " · " + render.Cut(render.Clean(why), 72) + strings.TrimPrefix(render.Line(r, protocol.DetailQuiet), word)
}

func runningTitle(checks []string) string {
	if len(checks) > 2 {
		return "⟳ Running " + render.Count(len(checks), "check")
	}
	return "⟳ Running " + render.Clean(strings.Join(checks, ", "))
}

// turnBadge gives a turn's badge, and says where its lines have fared otherwise since.
func (now *sight) turnBadge(region live.Region) badge {
	r, file := region.Receipt, now.Now.Badge
	since, lines := "", r.Badge
	switch {
	case file == protocol.NotApplicable:
		r.Badge, r.Reason, lines = file, now.Now.Reason, file
	case now.Unsaved && r.Badge == protocol.Verified:
		r, since, lines = live.Unsaved(r, render.Reason), "unsaved edit", protocol.Unverified
	case file == protocol.Verified && r.Badge != file:
		since, lines = "verified since", file
	case file == protocol.Failed && r.Badge != file:
		since, lines = "failing now", file
	case file == protocol.Unverified && r.Badge == protocol.Verified:
		since, lines = "stale now", file
	}
	title := render.Line(r, now.look.Settings.Receipt)
	if r.Open && len(now.Running) > 0 && !now.Unsaved {
		title = fmt.Sprintf("%s · turn %d", runningTitle(now.Running), r.Turn)
	} else if since != "" {
		title += " · " + since
	}
	return badge{line: region.Start - 1, title: title, receipt: r, lines: lines}
}

// command is one of the server's commands, on this document.
func (now *sight) command(title, name string, args protocol.CommandArgs) lsp.Command {
	args.URI = string(now.doc.uri)
	encoded, _ := json.Marshal(args) // strings and numbers always encode
	return lsp.Command{Title: title, Command: name, Arguments: []lsp.LSPAny{encoded}}
}

func (now *sight) showCommand(title string, b badge) lsp.Command {
	return now.command(title, "proofmark.showTurn", protocol.CommandArgs{Session: b.receipt.Session, Turn: b.receipt.Turn})
}

func (s *server) codeLens(ctx context.Context, params documentParams) ([]lsp.CodeLens, error) {
	now, err := s.sight(ctx, params.target())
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
		tooltip := render.Cut(render.Clean(b.receipt.Reason), 200)
		if b.receipt.Prompt != "" {
			tooltip = "“" + render.Cut(render.Clean(b.receipt.Prompt), 120) + "”: " + tooltip
		}
		command.Tooltip = &tooltip
		add(b.line, command)
		if b.ofTurn() {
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

func (s *server) marks(ctx context.Context, t target) (ours, error) {
	marks := protocol.Marks{Regions: []protocol.Mark{}, Executed: []protocol.Mark{}, Unexecuted: []protocol.Mark{}}
	now, err := s.sight(ctx, t)
	if now == nil {
		return ours{marks}, err
	}
	for _, region := range now.Regions {
		lines := slices.Compact(slices.Sorted(slices.Values(slices.Concat(region.Written, region.Deleted))))
		marks.Regions = append(marks.Regions, runsOf(lines, now.turnBadge(region).lines)...)
	}
	markLines(&marks, now.Now.Lines)
	return ours{marks}, nil
}

// runsOf joins sorted lines, which count from 1, into marks.
func runsOf(lines []int, b protocol.Badge) []protocol.Mark {
	marks := []protocol.Mark{}
	for _, line := range lines {
		if last := len(marks) - 1; last >= 0 && marks[last].End == line-2 {
			marks[last].End++
		} else {
			marks = append(marks, protocol.Mark{Start: line - 1, End: line - 1, Badge: b})
		}
	}
	return marks
}
