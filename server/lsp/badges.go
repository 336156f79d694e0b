package lsp

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"proofmark/features/live"
	"proofmark/protocol"
	"proofmark/server/render"
)

// maxReason is how many bytes of a reason fit a lens in half a window.
const maxReason = 48

// badge is one badge on a document: the file's own, a turn's above its lines, or a changed function's.
type badge struct {
	// line counts from 0.
	line  int
	title string
	// lines is the current badge of the code below it.
	lines protocol.Badge
	// by wrote the lines in marked, which count from 1.
	by     *live.Author
	marked []int
	// function is the changed function that the badge is in. Its first badge has prove set, if a
	// trial could say more.
	function *protocol.FunctionResult
	prove    bool
}

func (b badge) ofTurn() bool { return b.by != nil }
func (b badge) ofFile() bool { return b.by == nil && b.function == nil }

// layOut returns the document's badges with their titles: the file's own, and then the others from
// top to bottom.
func (now *documentView) layOut() []badge {
	if !now.Changed {
		return nil
	}
	var badges []badge
	if now.Now.Badge != protocol.NotApplicable || now.look.Settings.Receipt == protocol.DetailDetailed {
		badges = now.turnBadges()
	}
	for i := range now.Now.Functions {
		f := &now.Now.Functions[i]
		first := slices.IndexFunc(badges, func(b badge) bool { return b.function == f })
		if first < 0 {
			first, badges = len(badges), append(badges, badge{line: f.Line - 1, function: f})
		}
		badges[first].prove = now.Now.Badge == protocol.Verified && !f.Tried && !f.Trivial && !render.NeverRan(*f)
	}
	for i := range badges {
		badges[i].title, badges[i].lines = now.title(badges[i])
	}
	slices.SortStableFunc(badges, func(a, b badge) int { return cmp.Compare(a.line, b.line) })
	return slices.Insert(badges, 0, badge{title: now.fileTitle(), lines: now.Now.Badge})
}

// turnBadges gives each of a turn's regions a badge for each function that it touches, since their
// results may differ.
func (now *documentView) turnBadges() []badge {
	var badges []badge
	var text [][]byte
	if len(now.Now.Functions) > 0 {
		text = bytes.Split(now.text, []byte("\n"))
	}
	for i := range now.Regions {
		region, first := &now.Regions[i], len(badges)
		for _, line := range slices.Compact(
			slices.Sorted(slices.Values(slices.Concat(region.Written, region.Deleted)))) {
			f := now.functionAt(text, line)
			if len(badges) == first || badges[len(badges)-1].function != f {
				badges = append(badges, badge{line: line - 1, by: &region.By, function: f})
			}
			b := &badges[len(badges)-1]
			if b.marked = append(b.marked, line); f != nil && line == f.Line {
				b.line = line - 1
			}
		}
	}
	return badges
}

// functionAt returns the innermost changed function that a line is in, or that it introduces as a
// gap, a comment or a decorator.
func (now *documentView) functionAt(text [][]byte, line int) (found *protocol.FunctionResult) {
	for ; line <= len(text); line++ {
		for i, f := range now.Now.Functions {
			if f.Line <= line && line <= f.EndLine && (found == nil || f.Line > found.Line) {
				found = &now.Now.Functions[i]
			}
		}
		if rest := bytes.TrimSpace(text[line-1]); found != nil ||
			len(rest) > 0 && !strings.ContainsRune("/#*@-", rune(rest[0])) {
			break
		}
	}
	return found
}

func (now *documentView) fileTitle() string {
	r := now.Now
	switch {
	case len(now.Running) > 0 && !now.Unsaved:
		return runningTitle(now.Running)
	case now.Unsaved && r.Badge == protocol.Failed:
		return render.Line(r, protocol.DetailQuiet) + " · unsaved edit"
	case r.Badge == protocol.Verified || render.Evidence(r) != "" || r.Settling && !now.Unsaved:
		return render.Line(r, protocol.DetailQuiet)
	}
	// The rest of a reason says what to do, and the next lens does it.
	why, _, _ := strings.Cut(r.Reason, "; ")
	if len(why) > maxReason {
		why, _, _ = strings.Cut(why, ": ")
	}
	word := render.Badge(r.Badge)
	return word + " · " + render.Cut(render.Clean(why), maxReason) +
		strings.TrimPrefix(render.Line(r, protocol.DetailQuiet), word)
}

func runningTitle(checks []string) string {
	if len(checks) > 2 {
		return "⟳ Running " + render.Count(len(checks), "check")
	}
	return "⟳ Running " + render.Clean(strings.Join(checks, ", "))
}

// title gives the current badge of the lines, then who wrote them. That turn's own result is left
// for the hover.
func (now *documentView) title(b badge) (string, protocol.Badge) {
	file, lines := now.Now, now.Now.Badge
	parts, idle := []string{render.Badge(lines)}, b.function != nil && render.NeverRan(*b.function)
	if idle && lines != protocol.Failed {
		parts[0], lines = render.Symbol(protocol.Unverified)+" Never ran", protocol.Unverified
	}
	if b.ofTurn() {
		parts = append(parts, turnName(b.by.Turn, b.by.SessionName))
	}
	switch {
	case now.Unsaved:
		parts = append(parts, "unsaved edit")
	case lines == protocol.Failed || idle:
	case b.function != nil:
		parts = append(parts, render.Depth(*b.function))
	case file.BuildOnly:
		parts = append(parts, "build only")
	}
	if n := unexecuted(file.Lines, b.marked); n > 0 && lines == protocol.Verified {
		parts = append(parts, render.Count(n, "line")+" did not run")
	}
	// render.Line writes the text after a badge, so give it a receipt with only the fields to show.
	rest := protocol.Receipt{Badge: lines, ByFolder: file.ByFolder}
	rest.Settling = (file.Settling || len(now.Running) > 0) && lines == protocol.Unverified && !idle && !now.Unsaved
	detail := protocol.DetailQuiet
	if by := b.by; by != nil {
		rest.Changed, rest.DurationMs, rest.Usage, detail =
			by.Changed, by.DurationMs, by.Usage, now.look.Settings.Receipt
		rest.Flags = slices.DeleteFunc(slices.Clone(by.Flags), func(flag protocol.Flag) bool {
			return answered(flag, file.Badge)
		})
	}
	return strings.Join(parts, " · ") + strings.TrimPrefix(render.Line(rest, detail), render.Badge(lines)), lines
}

func turnName(turn int, session string) string {
	if session == "" {
		return fmt.Sprintf("turn %d", turn)
	}
	return fmt.Sprintf("turn %d · %s", turn, render.Clean(session))
}

// answered reports whether a turn's flag no longer matters, given the code's current badge.
func answered(flag protocol.Flag, now protocol.Badge) bool {
	return flag.Kind == protocol.FlagClaimedNotChecked && now == protocol.Verified
}

func unexecuted(measured *protocol.Lines, lines []int) (n int) {
	if measured == nil {
		return 0
	}
	for _, line := range lines {
		if slices.ContainsFunc(measured.Unexecuted, func(span protocol.Span) bool {
			return span.Start <= line && line <= span.End
		}) {
			n++
		}
	}
	return n
}
