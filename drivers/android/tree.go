package android

import (
	"encoding/xml"
	"errors"
	"fmt"
	"image"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"proofmark/drivers"
	"proofmark/drivers/toolset"
)

// node is an element of the XML that `uiautomator dump` writes.
type node struct {
	Text       string  `xml:"text,attr"`
	Desc       string  `xml:"content-desc,attr"`
	Hint       string  `xml:"hint,attr"`
	ResourceID string  `xml:"resource-id,attr"`
	Class      string  `xml:"class,attr"`
	Package    string  `xml:"package,attr"`
	Bounds     string  `xml:"bounds,attr"`
	Enabled    bool    `xml:"enabled,attr"`
	Clickable  bool    `xml:"clickable,attr"`
	Checkable  bool    `xml:"checkable,attr"`
	Checked    bool    `xml:"checked,attr"`
	Focused    bool    `xml:"focused,attr"`
	Scrollable bool    `xml:"scrollable,attr"`
	Selected   bool    `xml:"selected,attr"`
	Password   bool    `xml:"password,attr"`
	Children   []*node `xml:"node"`

	area   image.Rectangle
	parent *node
	depth  int // among the nodes that are shown
}

func (n *node) id() string    { return n.ResourceID[strings.LastIndexByte(n.ResourceID, '/')+1:] }
func (n *node) class() string { return n.Class[strings.LastIndexByte(n.Class, '.')+1:] }

func (n *node) editable() bool {
	return strings.HasSuffix(n.Class, "EditText") || strings.HasSuffix(n.Class, "AutoCompleteTextView")
}

func (n *node) centre() image.Point { return n.area.Min.Add(n.area.Max).Div(2) }

// screen is the window in front.
type screen struct {
	app   string
	area  image.Rectangle
	nodes []*node // those that say or do something, in document order
}

func parseScreen(output string) (*screen, error) {
	// uiautomator exits 0 when it fails, so only a whole document is a success.
	start := strings.Index(output, "<hierarchy")
	var root node
	if start < 0 || xml.Unmarshal([]byte(output[start:]), &root) != nil || len(root.Children) == 0 {
		return nil,
			fmt.Errorf("uiautomator gave no tree (%s); wake the screen, turn animations off, or use adt_screenshot",
				toolset.Clip(output, 200))
	}
	s := &screen{app: root.Children[0].Package}
	s.collect(&root, 0)
	s.area = root.Children[0].area
	return s, nil
}

func (s *screen) collect(n *node, depth int) {
	_, _ = fmt.Sscanf(n.Bounds, "[%d,%d][%d,%d]", &n.area.Min.X, &n.area.Min.Y, &n.area.Max.X, &n.area.Max.Y)
	if n.Password {
		n.Text = "" // Android may leave its last letter in clear.
	}
	if !n.area.Empty() && (n.Text != "" || n.Desc != "" || n.Clickable || n.Checkable || n.Scrollable || n.editable()) {
		n.depth = depth
		depth++
		s.nodes = append(s.nodes, n)
	}
	for _, child := range n.Children {
		child.parent = n
		s.collect(child, depth)
	}
}

// String describes a node in one line.
func (n *node) String() string {
	words := []string{n.class()}
	if n.Text != "" {
		words = append(words, strconv.Quote(toolset.Clip(n.Text, 200)))
	}
	for _, field := range [][2]string{{"desc", n.Desc}, {"hint", n.Hint}} {
		if field[1] != "" && field[1] != n.Text {
			words = append(words, field[0]+"="+strconv.Quote(toolset.Clip(field[1], 200)))
		}
	}
	if n.id() != "" {
		words = append(words, "id="+n.id())
	}
	for _, state := range []struct {
		word string
		is   bool
	}{
		{"clickable", n.Clickable && !n.editable() && !strings.HasSuffix(n.Class, "Button")},
		{"checked", n.Checked}, {"unchecked", n.Checkable && !n.Checked}, {"selected", n.Selected},
		{"scrollable", n.Scrollable}, {"password", n.Password}, {"focused", n.Focused}, {"disabled", !n.Enabled},
	} {
		if state.is {
			words = append(words, state.word)
		}
	}
	return strings.Join(words, " ")
}

// nth ends a locator that picks one of several matches, counting from 1.
const nth = " >> "

// beside goes before a text of the row that a locator's element is in.
const beside = " beside "

// positional reports whether a target picks by position.
func positional(target string) bool {
	at := strings.LastIndex(target, nth)
	if at < 0 {
		return coordinates().MatchString(target)
	}
	_, err := strconv.Atoi(target[at+len(nth):])
	return err == nil
}

// neighbours returns the texts of a node's row: of the nearest ancestor with any, short of a list.
func (n *node) neighbours() (texts []string) {
	var gather func(*node)
	gather = func(other *node) {
		if other != n && strings.ContainsFunc(other.Text, unicode.IsLetter) && !other.editable() &&
			!strings.HasSuffix(other.Class, "Button") {
			texts = append(texts, other.Text)
		}
		for _, child := range other.Children {
			gather(child)
		}
	}
	for row := n.parent; row != nil && !row.Scrollable && texts == nil; row = row.parent {
		gather(row)
	}
	return texts
}

// locator names a node in a way that holds in another session.
func (s *screen) locator(n *node) string {
	var choices []string
	for _, choice := range [][2]string{{"id=", n.id()}, {"desc=", n.Desc}, {"text=", n.Text}, {"class=", n.class()}} {
		if choice[1] != "" && (choice[0] != "text=" || !n.editable()) || choice[0] == "class=" {
			choices = append(choices, choice[0]+choice[1])
		}
	}
	for _, choice := range choices {
		if len(s.matching(choice)) == 1 && !strings.Contains(choice, nth) {
			return choice
		}
	}
	for _, text := range n.neighbours() {
		if choice := choices[0] + beside + strconv.Quote(text); slices.Equal(s.all(choice), []*node{n}) {
			return choice
		}
	}
	return fmt.Sprint(choices[0], nth, slices.Index(s.matching(choices[0]), n)+1)
}

// matching takes id=, desc=, text= or class= with a whole value, or visible
// text, for which whole matches come before partial ones.
func (s *screen) matching(query string) []*node {
	where := func(is func(*node) bool) []*node {
		return slices.DeleteFunc(slices.Clone(s.nodes), func(n *node) bool { return !is(n) })
	}
	if kind, value, ok := strings.Cut(query, "="); ok {
		switch kind {
		case "id":
			return where(func(n *node) bool { return n.id() == value })
		case "desc":
			return where(func(n *node) bool { return n.Desc == value })
		case "text":
			return where(func(n *node) bool { return n.Text == value })
		case "class":
			return where(func(n *node) bool { return n.class() == value })
		}
	}
	if whole := where(func(n *node) bool {
		return n.Text == query || n.Desc == query || n.Hint == query
	}); len(whole) > 0 {
		return whole
	}
	return where(func(n *node) bool {
		return strings.Contains(strings.ToLower(n.Text+"\n"+n.Desc+"\n"+n.Hint), strings.ToLower(query))
	})
}

// errAmbiguous is an error that waiting does not fix.
var errAmbiguous = errors.New(`give a ref, or add a text of its row, as in id=delete` + beside + `"Rent"`)

// all returns the nodes that a locator or text means.
func (s *screen) all(target string) []*node {
	if at := strings.LastIndex(target, nth); at >= 0 {
		if number, err := strconv.Atoi(target[at+len(nth):]); err == nil {
			if found := s.matching(target[:at]); number >= 1 && number <= len(found) {
				return found[number-1 : number]
			}
			return nil
		}
	}
	if query, quoted, scoped := strings.Cut(target, beside+`"`); scoped {
		if text, err := strconv.Unquote(`"` + quoted); err == nil {
			return slices.DeleteFunc(s.matching(query), func(n *node) bool {
				return !slices.Contains(n.neighbours(), text)
			})
		}
	}
	return s.matching(target)
}

// find returns the one node that a locator or text means.
func (s *screen) find(target string) (*node, error) {
	switch found := s.all(target); len(found) {
	case 0:
		return nil, fmt.Errorf("%q is not on the screen", target)
	case 1:
		return found[0], nil
	default:
		return nil, drivers.Obstructed(fmt.Errorf("%q matches %d elements; %w", target, len(found), errAmbiguous))
	}
}

// texts lists what the screen says, for an error.
func (s *screen) texts() string {
	var texts []string
	for _, n := range s.nodes {
		if text := strings.TrimSpace(n.Text + " " + n.Desc); text != "" {
			texts = append(texts, strconv.Quote(text))
		}
	}
	return toolset.Clip(fmt.Sprintf("%s shows %s", s.app, strings.Join(texts, ", ")), 800)
}
