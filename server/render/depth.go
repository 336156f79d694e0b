package render

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"proofmark/protocol"
)

// Pinned says "2 of 3 changed functions pinned". It is empty until one of them has been tried.
func Pinned(functions []protocol.FunctionResult) string {
	pinned, all := 0, 0
	for _, f := range functions {
		if f.Depth == protocol.DepthPinned {
			pinned++
		}
		if !f.Trivial {
			all++
		}
	}
	if !anyTried(functions) {
		return ""
	}
	return fmt.Sprintf("%d of %s pinned", pinned, Count(all, "changed function"))
}

func anyTried(functions []protocol.FunctionResult) bool {
	return slices.ContainsFunc(functions, func(f protocol.FunctionResult) bool { return f.Tried })
}

// DepthBadge is the badge whose symbol stands before a function.
func DepthBadge(f protocol.FunctionResult) protocol.Badge {
	switch {
	case f.Depth == protocol.DepthPinned:
		return protocol.Verified
	case f.Depth == protocol.DepthRan && !f.Tried:
		return protocol.NotApplicable
	}
	return protocol.Unverified
}

// Function is one changed function on a line: its name, place, depth and reason.
func Function(f protocol.FunctionResult) string {
	return Clean(fmt.Sprintf("%s (%s:%d): %s", f.Name, f.Path, f.Line, f.Depth) + after(" · ", f.Reason))
}

// weakestFirst orders functions so that a short list shows those that need work.
func weakestFirst(functions []protocol.FunctionResult) []protocol.FunctionResult {
	order := []protocol.Badge{protocol.Unverified, protocol.NotApplicable, protocol.Verified}
	return slices.SortedStableFunc(slices.Values(functions), func(a, b protocol.FunctionResult) int {
		return slices.Index(order, DepthBadge(a)) - slices.Index(order, DepthBadge(b))
	})
}

// DepthDetails words what trials found: the changed functions, weakest first, and then the changed tests.
func DepthDetails(r protocol.Receipt, most int) []string {
	var lines []string
	for _, f := range weakestFirst(r.Functions)[:min(len(r.Functions), most)] {
		lines = append(lines, Symbol(DepthBadge(f))+" "+Function(f))
	}
	if hidden := len(r.Functions) - most; hidden > 0 {
		lines = append(lines, "and "+Count(hidden, "more function"))
	}
	for _, finding := range r.Trials {
		lines = append(lines, Clean(finding))
	}
	return lines
}

func (t Terminal) depth(r protocol.Receipt) string {
	var b strings.Builder
	shown, width := weakestFirst(r.Functions)[:min(len(r.Functions), t.most(8))], 0
	for _, f := range shown {
		width = max(width, utf8.RuneCountInString(f.Name))
	}
	for i, f := range shown {
		if i == 0 {
			b.WriteString(t.Bold("Functions") + "\n")
		}
		fmt.Fprintf(&b, "  %s %s  %s  %s%s\n", t.mark(DepthBadge(f)), Pad(Clean(f.Name), width),
			Pad(string(f.Depth), len(protocol.DepthPinned)),
			t.Dim(fmt.Sprintf("%s:%d", Clean(f.Path), f.Line)), after("  ", Clean(f.Reason)))
	}
	if hidden := len(r.Functions) - len(shown); hidden > 0 {
		fmt.Fprintf(&b, "    %s\n", t.Dim(fmt.Sprintf("and %d more", hidden)))
	}
	if len(r.Trials) > 0 {
		if b.Len() > 0 {
			b.WriteString("\n")
		}
		b.WriteString(t.Bold("Trials") + "\n")
	}
	for _, finding := range r.Trials {
		b.WriteString("  " + Clean(finding) + "\n")
	}
	return b.String()
}

func (m Markdown) depth(r protocol.Receipt) string {
	var b strings.Builder
	for _, line := range DepthDetails(r, m.most(4)) {
		b.WriteString("- " + MarkdownText(Cut(line, m.most(300))) + "\n")
	}
	return m.section("Depth", b.String())
}

func (p *page) depth() {
	details := DepthDetails(p.Receipt, len(p.Receipt.Functions))
	if len(details) == 0 {
		return
	}
	p.add("<h2>Depth</h2>\n<ul>\n")
	for _, detail := range details {
		p.add("<li>%s\n", detail)
	}
	p.add("</ul>\n")
}

// depthAnnotations marks the functions whose change can be undone without failing a test.
func depthAnnotations(r protocol.Receipt) (all []annotation) {
	for _, f := range r.Functions {
		if f.Tried && f.Depth != protocol.DepthPinned {
			all = append(all, annotation{
				level: "notice", title: "Not pinned: " + f.Name, message: f.Reason, file: f.Path, line: f.Line,
			})
		}
	}
	for _, finding := range r.Trials {
		all = append(all, annotation{level: "notice", title: "Proofmark", message: finding})
	}
	return all
}

// KnownFailure is an accepted failure on a line.
func KnownFailure(k protocol.KnownFailure) string {
	return Clean(k.Check) + ": " + Failure(protocol.Failure{Test: k.Test, Path: k.File, Message: k.Message})
}
