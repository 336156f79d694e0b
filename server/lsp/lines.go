package lsp

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	lsp "go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"proofmark/protocol"
	"proofmark/server/render"
)

// markLines adds the changed lines that ran and those that did not. An unsaved edit has neither.
func markLines(marks *protocol.Marks, lines *protocol.Lines) {
	if lines == nil {
		return
	}
	for _, span := range lines.Ran {
		marks.Executed = append(marks.Executed, protocol.Mark{Start: span.Start - 1, End: span.End - 1})
	}
	for _, span := range lines.Unexecuted {
		marks.Unexecuted = append(marks.Unexecuted, protocol.Mark{Start: span.Start - 1, End: span.End - 1})
	}
}

// nextUnexecuted moves the cursor to the next changed lines that did not run, in this file or a
// later one. It wraps around.
func (in invocation) nextUnexecuted(ctx context.Context) (any, error) {
	r, err := in.receipt(ctx)
	if err != nil {
		return nil, err
	}
	if r.Lines == nil || len(r.Lines.Unexecuted) == 0 {
		in.s.tell(lsp.MessageTypeInfo, whyNoneUnexecuted(r))
		return nil, nil
	}
	from := protocol.Span{Path: in.file}
	if led := in.lastUnexecuted.Load(); in.args.Line != nil {
		from.Start = *in.args.Line + 1
	} else if led != nil && (in.file == "" || in.file == led.Path) {
		from = *led
	}
	next := r.Lines.Unexecuted[max(0, slices.IndexFunc(r.Lines.Unexecuted, func(span protocol.Span) bool {
		return span.Path > from.Path || span.Path == from.Path && span.Start > from.Start
	}))]
	in.lastUnexecuted.Store(&next)

	if !in.moveCursor(ctx, next.Path, next.Start) {
		in.s.tell(lsp.MessageTypeInfo, fmt.Sprintf("%s:%d did not run.", render.Clean(next.Path), next.Start))
	}
	return nil, nil
}

// moveCursor puts the cursor on a line, counted from 1, and reports whether the editor could.
func (in invocation) moveCursor(ctx context.Context, path string, line int) bool {
	at := lsp.Position{Line: uint32(max(line, 1) - 1)}
	return in.s.open(ctx, lsp.ShowDocumentParams{
		URI: in.uriOf(path), TakeFocus: new(true), Selection: &lsp.Range{Start: at, End: at},
	})
}

// uriOf names a file as the editor does if it has it open, perhaps through a link.
func (in invocation) uriOf(path string) uri.URI {
	in.s.mu.Lock()
	defer in.s.mu.Unlock()
	for _, d := range in.s.documents {
		if d.place == in.followedWorkspace && d.buffer.Path == path {
			return d.uri
		}
	}
	return uri.File(filepath.Join(in.engine.Workspace().Root, filepath.FromSlash(path)))
}

func whyNoneUnexecuted(r protocol.Receipt) string {
	switch _, notMeasured := render.LineDetails(r.Lines); {
	case len(notMeasured) > 0:
		return "No line is known not to have run; " + notMeasured[0] + "."
	case r.Lines != nil:
		return render.LinesRan(r.Lines) + "."
	case r.Badge == protocol.Verified || r.Badge == protocol.NotApplicable:
		return "There are no measured changed lines."
	}
	return "No lines are measured until the tests pass on these files. Verify first."
}
