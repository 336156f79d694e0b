package browser

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/go-rod/rod/lib/proto"

	"proofmark/drivers/toolset"
)

const (
	// maxCompared is the largest page, in elements, whose changes are reported. A larger tree takes
	// seconds to read.
	maxCompared = 3000
	// An action's reply lists at most this many added and removed lines.
	maxAdded, maxRemoved = 40, 10
)

// quickOutline returns the page's tree, or nil if that cannot be had quickly.
func (s *step) quickOutline(ctx context.Context) *node {
	ctx, cancel := context.WithTimeout(ctx, s.limits.probe)
	defer cancel()
	size, err := proto.RuntimeEvaluate{Expression: "document.getElementsByTagName('*').length"}.Call(s.tab.in(ctx))
	if err != nil || size.Result.Value.Int() > maxCompared {
		return nil
	}
	root, err := s.readTree(ctx)
	if err != nil {
		return nil
	}
	return root
}

// shown returns the lines of the present document as the agent last saw them, or nil.
func (s *step) shown() []string {
	if s.tab.refs.document != s.tab.state().document {
		return nil
	}
	return s.tab.refs.shown
}

// tellChanges says how the page differs from when the agent last saw it, so that the agent needs no
// new snapshot.
func (s *step) tellChanges(ctx context.Context) string {
	root := s.quickOutline(ctx)
	if root == nil {
		return ""
	}
	now, before := s.outline(root), s.shown()
	if s.tab.refs.shown = now; before == nil {
		return "\nThe page shows:" + listed("", now, maxAdded)
	}
	added, removed := lacking(now, before), lacking(before, now)
	if added == nil && removed == nil {
		return "\nNothing has changed on the page so far."
	}
	// A list that is drawn again has new refs on all its buttons, although their rows have not
	// changed.
	for i, line := range added[:min(len(added), maxAdded)] {
		at := refMark().FindStringSubmatchIndex(line)
		if at == nil {
			continue
		}
		if gone := slices.IndexFunc(removed, func(old string) bool {
			return withoutRef(old) == withoutRef(line)
		}); gone >= 0 {
			removed = slices.Delete(removed, gone, gone+1)
		}
		if n := root.byID(s.tab.refs.byRef[line[at[2]:at[3]]].node); n != nil {
			scopes := locator{scopes: n.lasting(root, s.typed).scopes}
			added[i] = line[:at[0]] + scopes.String() + line[at[0]:]
		}
	}
	return "\nChanges on the page:" + listed("+ ", added, maxAdded) + listed("- ", removed, maxRemoved)
}

var refMark = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(` \[(e\d+)\]`) })

func withoutRef(line string) string { return refMark().ReplaceAllString(line, "") }

// lacking returns the lines that others do not have.
func lacking(lines, others []string) (lacked []string) {
	// Ignore focus and indentation: every action moves the focus, and a new or removed wrapper
	// re-indents all that is in it.
	plain := func(line string) string {
		return strings.TrimSuffix(strings.Replace(strings.TrimSpace(line)+" ", " focused ", " ", 1), " ")
	}
	count := map[string]int{}
	for _, line := range others {
		count[plain(line)]++
	}
	for _, line := range lines {
		if count[plain(line)]--; count[plain(line)] < 0 {
			lacked = append(lacked, plain(line))
		}
	}
	return lacked
}

func listed(mark string, lines []string, most int) string {
	var text strings.Builder
	for _, line := range lines[:min(len(lines), most)] {
		text.WriteString("\n" + mark + toolset.Clip(line, 160))
	}
	if len(lines) > most {
		fmt.Fprintf(&text, "\n%s(%s; see bdt_snapshot)", mark, toolset.Count(len(lines)-most, "more line"))
	}
	return text.String()
}
