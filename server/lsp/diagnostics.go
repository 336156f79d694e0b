package lsp

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf16"

	lsp "go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"proofmark/features/live"
	"proofmark/protocol"
	"proofmark/server/render"
)

// diagnostics returns the workspace's failures by file, and its badges where the editor has no lenses.
func (p *followedWorkspace) diagnostics(state *live.State, views []*documentView) map[uri.URI][]lsp.Diagnostic {
	if state != p.sent.look {
		p.sent.look, p.sent.failures = state, failures(state)
	}
	all := map[uri.URI][]lsp.Diagnostic{}
	open := map[string]bool{}
	for _, now := range views {
		open[now.doc.buffer.Path] = true
		diagnostics := slices.Clone(p.sent.failures[now.doc.buffer.Path])
		if p.s.editor.Load().badgeDiagnostics {
			diagnostics = append(diagnostics, now.badgeDiagnostics()...)
		}
		if len(diagnostics) > 0 {
			all[now.doc.uri] = diagnostics
		}
	}
	for path, diagnostics := range p.sent.failures {
		if !open[path] {
			all[p.uriOf(path)] = diagnostics
		}
	}
	return all
}

// uriOf names a file as the editor would: through the window's folder, which may be a link.
func (p *followedWorkspace) uriOf(path string) uri.URI {
	p.s.mu.Lock()
	defer p.s.mu.Unlock()
	for _, folder := range p.s.folders {
		if top, inside := p.engine.Workspace().Rel(folder); inside {
			if rest, ok := strings.CutPrefix(path, top+"/"); ok || top == "." {
				return uri.File(filepath.Join(folder, filepath.FromSlash(rest)))
			}
		}
	}
	return uri.File(filepath.Join(p.engine.Workspace().Root, filepath.FromSlash(path)))
}

// failures places each failure of the fresh runs on its line.
func failures(state *live.State) map[string][]lsp.Diagnostic {
	if state == nil {
		return nil
	}
	byPath, files := map[string][]lsp.Diagnostic{}, map[string][]string{}
	for _, run := range state.Failing {
		for _, failure := range run.Failures {
			lines, read := files[failure.Path]
			if !read {
				if text, err := state.Read(failure.Path); err == nil {
					lines = strings.Split(string(text), "\n")
				}
				files[failure.Path] = lines
			}
			if lines == nil {
				continue // it is in no file of the workspace, and the hover has it
			}
			message := cmp.Or(failure.Message, "failed")
			if failure.Test != "" {
				message = failure.Test + ": " + message
			}
			byPath[failure.Path] = append(byPath[failure.Path], lsp.Diagnostic{
				Range: span(lines, failure.Line, failure.Column), Severity: lsp.DiagnosticSeverityError,
				Source: lsp.NewOptional("proofmark"), Code: lsp.String(render.Clean(run.Check)),
				Message: lsp.String(render.Cut(render.CleanLines(message), 1000)),
			})
		}
	}
	return byPath
}

// span runs from a column, or else from the line's first word, to its end.
// Tools count from 1 and in bytes; LSP counts from 0 and in UTF-16.
func span(lines []string, line, column int) lsp.Range {
	row := min(max(line, 1), len(lines)) - 1
	text := strings.TrimRight(lines[row], " \t\r")
	start := column - 1
	if start < 0 || start >= len(text) {
		start = len(text) - len(strings.TrimLeft(text, " \t"))
	}
	at := func(offset int) lsp.Position {
		return lsp.Position{Line: uint32(row), Character: uint32(len(utf16.Encode([]rune(text[:offset]))))}
	}
	return lsp.Range{Start: at(start), End: at(len(text))}
}

func (now *documentView) badgeDiagnostics() []lsp.Diagnostic {
	var diagnostics []lsp.Diagnostic
	for _, b := range now.badges {
		severity := lsp.DiagnosticSeverityHint
		switch {
		case !b.ofFile():
		case b.lines == protocol.Failed:
			severity = lsp.DiagnosticSeverityError
		case b.lines == protocol.Unverified:
			severity = lsp.DiagnosticSeverityInformation
		}
		at := lsp.Position{Line: uint32(b.line)}
		diagnostics = append(diagnostics, lsp.Diagnostic{
			Range: lsp.Range{Start: at, End: at}, Severity: severity,
			Source: lsp.NewOptional("proofmark"), Code: lsp.String("badge"), Message: lsp.String(b.title),
		})
	}
	return diagnostics
}
