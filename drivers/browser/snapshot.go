package browser

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/go-rod/rod/lib/proto"

	"proofmark/drivers/toolset"
)

// refTable holds the refs of one document. An element keeps its ref from one snapshot to the next.
type refTable struct {
	document int
	byRef    map[string]referred
	byNode   map[proto.DOMBackendNodeID]string
	// shown holds the lines of the whole page as the agent was last told them.
	shown []string
}

type referred struct {
	node proto.DOMBackendNodeID
	part part
}

func (s *step) refOf(n *node) string {
	refs := &s.tab.refs
	ref, ok := refs.byNode[n.id]
	if !ok {
		s.refs++
		ref = "e" + strconv.Itoa(s.refs)
		refs.byNode[n.id] = ref
	}
	refs.byRef[ref] = referred{n.id, n.part()}
	return ref
}

// outline returns the lines of a snapshot, from one node down. It is never nil.
func (s *step) outline(top *node) []string {
	lines := []string{}
	// said is the name of the nearest named ancestor, which its text need not repeat.
	var descend func(n *node, depth int, said string)
	descend = func(n *node, depth int, said string) {
		if !n.ignored {
			if line := s.line(n, said); line != "" {
				lines, depth, said = append(lines, strings.Repeat(" ", depth)+line), depth+1, n.name
			}
			// The children of these, and of a plain field, only repeat their value.
			if n.role == "Date" || n.role == "DateTime" || n.role == "InputTime" ||
				n.property("editable") == "plaintext" {
				return
			}
		}
		for _, child := range n.children {
			descend(child, depth, said)
		}
	}
	descend(top, 0, "")
	return lines
}

func (s *step) snapshot(ctx context.Context) error {
	var start proto.DOMBackendNodeID
	if s.args.Target != "" {
		err := s.withTarget(ctx, func(object proto.RuntimeRemoteObjectID) (err error) {
			start, err = s.nodeID(ctx, object)
			return err
		})
		if err != nil {
			return err
		}
	}
	page := s.tab.state()
	root, err := s.readTree(ctx)
	if err != nil {
		return err
	}
	var lines []string
	if start == 0 {
		lines = s.outline(root)
		s.tab.refs.shown = lines
	} else if top := root.byID(start); top != nil {
		lines = s.outline(top)
	}
	text := cmp.Or(strings.Join(lines, "\n"), "(nothing is shown)")
	s.say("Snapshot of %s %q\n%s", toolset.Clip(page.url, 200), toolset.Clip(root.name, 80), text)
	s.show(showsSnapshot, page)
	return nil
}

// line returns a node's line in a snapshot, or "" if it adds nothing.
func (s *step) line(n *node, said string) string {
	// An option of a <select> is chosen by its name.
	actionable := n.isControl() || n.property("focusable") == "true" && n.role != "option"
	switch n.role {
	case "RootWebArea", "LineBreak", "ListMarker", "MenuListPopup", "LabelText", "LayoutTable", "LayoutTableRow",
		"LayoutTableCell":
		return ""
	case roleText:
		if strings.Contains(said, n.name) {
			return ""
		}
	case "generic", "none", "paragraph", "rowgroup", "strong", "emphasis", "code", "Legend", "sectionheader",
		"sectionfooter":
		if n.name == "" && !actionable {
			return ""
		}
	}
	line := part{n.role, n.name, n.name != ""}.String()
	if actionable && n.id != 0 {
		line += " [" + s.refOf(n) + "]"
	}
	if n.value != "" {
		line += " = " + strconv.Quote(toolset.Clip(n.value, maxName))
	}
	states := []string{
		"checked", "pressed", "selected", "expanded", "disabled", "required", "invalid", "focused", "modal",
	}
	for _, p := range n.properties {
		switch {
		case p.name == "level" && n.role == "heading":
			line += " h" + p.value
		case p.name == "expanded" && p.value == "false":
			line += " collapsed"
		case p.value == "false" || !slices.Contains(states, p.name):
		case p.value == "mixed":
			line += " mixed"
		default:
			line += " " + p.name
		}
	}
	return line
}
