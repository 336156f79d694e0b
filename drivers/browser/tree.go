package browser

import (
	"context"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/go-rod/rod/lib/proto"
	"github.com/tidwall/gjson"

	"proofmark/drivers/toolset"
)

const (
	roleText = "text"
	// maxName bounds a name or value in a snapshot, in bytes.
	maxName = 1000
)

// node is an element or a text in the accessibility tree of a page and its frames.
type node struct {
	id                proto.DOMBackendNodeID
	role, name, value string
	ignored           bool
	properties        []property
	// parts are the names of the text nodes that were joined into this one, and raw is their text with its spaces.
	parts []string
	raw   string
	// frame numbers the frames, from 0 for the page itself.
	frame    int
	parent   *node
	children []*node
}

type property struct{ name, value string }

func (n *node) property(name string) string {
	for _, p := range n.properties {
		if p.name == name {
			return p.value
		}
	}
	return ""
}

func (n *node) isControl() bool {
	switch n.role {
	case "button", "link", "textbox", "searchbox", "combobox", "listbox", "checkbox", "radio", "switch", "slider",
		"spinbutton",
		"tab", "menuitem", "menuitemcheckbox", "menuitemradio", "treeitem":
		return true
	}
	return false
}

// each visits a node and those below it in order. visit says whether to go below a node.
func (n *node) each(visit func(*node) bool) {
	if visit(n) {
		for _, child := range n.children {
			child.each(visit)
		}
	}
}

// where returns the nodes from n down that are shown and pass a test.
func (n *node) where(test func(*node) bool) (found []*node) {
	n.each(func(below *node) bool {
		if !below.ignored && below.id != 0 && test(below) {
			found = append(found, below)
		}
		return true
	})
	return found
}

// byID returns the node of a DOM node, or nil.
func (n *node) byID(id proto.DOMBackendNodeID) (found *node) {
	n.each(func(below *node) bool {
		if below.id == id {
			found = below
		}
		return found == nil
	})
	return found
}

// parseTree reads the answer to Accessibility.getFullAXTree. Most of that is about how each
// name was computed, and gjson steps over it several times faster than encoding/json.
func parseTree(answer []byte, frame int) *node {
	root := &node{ignored: true}
	byID, childIDs := map[string]*node{}, map[*node]gjson.Result{}
	gjson.GetBytes(answer, "nodes").ForEach(func(_, fields gjson.Result) bool {
		n := &node{frame: frame}
		if len(byID) == 0 {
			root = n
		}
		fields.ForEach(func(key, value gjson.Result) bool {
			switch key.Str {
			case "nodeId":
				byID[value.Str] = n
			case "backendDOMNodeId":
				n.id = proto.DOMBackendNodeID(value.Int())
			case "ignored":
				n.ignored = value.Bool()
			case "role":
				n.role = value.Get("value").Str
			case "name":
				n.raw = value.Get("value").String()
			case "value":
				n.value = value.Get("value").String()
			case "childIds":
				childIDs[n] = value
			case "properties":
				value.ForEach(func(_, p gjson.Result) bool {
					n.properties = append(n.properties, property{p.Get("name").Str, p.Get("value.value").String()})
					return true
				})
			}
			return n.role != "InlineTextBox"
		})
		if n.name = toolset.Clip(oneLine(n.raw), maxName); n.role == "StaticText" {
			n.role, n.parts = roleText, []string{n.name}
		}
		return true
	})
	root.each(func(n *node) bool {
		childIDs[n].ForEach(func(_, id gjson.Result) bool {
			if child := byID[id.Str]; child != nil && child != root && child.parent == nil &&
				child.role != "InlineTextBox" {
				n.adopt(child)
			}
			return true
		})
		return true
	})
	return root
}

// adopt adds a child. Frameworks write `Total: {n} EUR` as three text nodes, which become one.
func (n *node) adopt(child *node) {
	child.parent = n
	if len(n.children) > 0 && child.role == roleText && !child.ignored {
		last := n.children[len(n.children)-1]
		if last.role == roleText && !last.ignored && len(last.raw) < maxName && flows(last.raw, child.raw) {
			last.raw, last.parts = last.raw+child.raw, append(last.parts, child.name)
			last.name = toolset.Clip(oneLine(last.raw), maxName)
			return
		}
	}
	n.children = append(n.children, child)
}

// flows reports whether two texts read as one. Two words with nothing between them are two spans
// that a style sets apart.
func flows(before, after string) bool {
	end, _ := utf8.DecodeLastRuneInString(before)
	start, _ := utf8.DecodeRuneInString(after)
	return unicode.IsSpace(end) || unicode.IsSpace(start) || !unicode.In(end, unicode.L, unicode.N) ||
		strings.ContainsRune(".,:;!?%)/", start)
}

// readTree returns the tree of the page, with those of its frames in their places.
func (s *step) readTree(ctx context.Context) (*node, error) {
	if page := s.tab.state(); s.tab.refs.byRef == nil || s.tab.refs.document != page.document {
		s.tab.refs = refTable{
			document: page.document, byRef: map[string]referred{}, byNode: map[proto.DOMBackendNodeID]string{},
		}
	}
	frames := 0
	var read func(proto.PageFrameID) (*node, error)
	read = func(frame proto.PageFrameID) (*node, error) {
		command := proto.AccessibilityGetFullAXTree{FrameID: frame}
		answer, err := s.tab.in(ctx).Call(ctx, "", command.ProtoReq(), command)
		if err != nil {
			return nil, err
		}
		root := parseTree(answer, frames)
		frames++
		for _, holder := range root.where(func(n *node) bool { return strings.HasPrefix(n.role, "Iframe") }) {
			var inner *node
			if owner, err := (proto.DOMDescribeNode{BackendNodeID: holder.id}).Call(s.tab.in(ctx)); err == nil &&
				owner.Node.FrameID != "" {
				inner, _ = read(owner.Node.FrameID)
			}
			if inner == nil {
				s.log.note("A frame could not be read, and is shown empty.")
			} else {
				holder.adopt(inner)
			}
		}
		return root, ctx.Err()
	}
	return read("")
}
