package browser

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

const (
	// roleItem scopes by a card or line that has no role of its own, as a <div> has none.
	roleItem = "item"
	// maxLabel bounds a text by which an element is named, in bytes. A longer one is prose, and will be reworded.
	maxLabel = 80
)

// part is a role with a name, or with any name.
type part struct {
	role, name string
	named      bool
}

func (p part) String() string {
	if !p.named {
		return p.role
	}
	return p.role + " " + strconv.Quote(p.name)
}

func (n *node) part() part { return part{n.role, n.name, true} }

// locator names an element as a line of a snapshot does, and by what stands around it: button "Delete" in row "Rent".
type locator struct {
	part
	// scopes go from the inside out.
	scopes []part
	// nth counts from 1 among the matches; 0 demands a single match.
	nth int
}

func (l locator) String() string {
	text := l.part.String()
	for _, scope := range l.scopes {
		text += " in " + scope.String()
	}
	if l.nth > 0 {
		text += " #" + strconv.Itoa(l.nth)
	}
	return text
}

// parseLocator reads a locator. Only a lone role, such as button, can also be a CSS selector.
func parseLocator(text string) (l locator, ok bool) {
	l.part, text, ok = cutPart(text)
	for ok && strings.HasPrefix(text, " in ") {
		var scope part
		scope, text, ok = cutPart(text[len(" in "):])
		l.scopes = append(l.scopes, scope)
	}
	if !ok || text == "" {
		return l, ok
	}
	number, numbered := strings.CutPrefix(text, " #")
	nth, err := strconv.Atoi(number)
	l.nth = nth
	return l, numbered && err == nil && nth > 0
}

func cutPart(text string) (p part, rest string, ok bool) {
	rest = strings.TrimLeft(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-")
	p.role = text[:len(text)-len(rest)]
	if p.named = strings.HasPrefix(rest, ` "`); p.named {
		quoted, err := strconv.QuotedPrefix(rest[1:])
		if err != nil {
			return p, rest, false
		}
		p.name, _ = strconv.Unquote(quoted) // QuotedPrefix has read it.
		rest = rest[1+len(quoted):]
	}
	return p, rest, p.role != ""
}

// positional reports whether a target picks by position.
func positional(target string) bool {
	if l, ok := parseLocator(strings.TrimSpace(target)); ok {
		return l.nth > 0
	}
	return slices.ContainsFunc([]string{":nth-", ":first-", ":last-"}, func(pseudo string) bool {
		return strings.Contains(target, pseudo)
	})
}

// find returns the nodes that a locator names, in the order of the frames.
func (l locator) find(root *node) []*node {
	found := root.where(func(n *node) bool {
		return n.role == l.role && (!l.named || n.name == l.name || slices.Contains(n.parts, l.name))
	})
	switch {
	case found != nil || !l.named:
	case l.role == roleText:
		found = spelling(root, l.name)
	case isItem(l.role):
		found = root.where(func(n *node) bool { return n.role == l.role && n.holds(l.name, nil) })
	}
	found = slices.DeleteFunc(found, func(n *node) bool { return !n.within(l.scopes) })
	slices.SortStableFunc(found, func(a, b *node) int { return cmp.Compare(a.frame, b.frame) })
	if l.nth > 0 {
		return found[min(l.nth-1, len(found)):min(l.nth, len(found))]
	}
	return found
}

// spelling returns the innermost elements whose texts together are the wanted one, as in <p>Total: <b>5</b></p>.
func spelling(root *node, wanted string) (found []*node) {
	squeeze := func(text string) string { return strings.ReplaceAll(text, " ", "") }
	wanted = squeeze(wanted)
	var text func(*node) string
	text = func(n *node) (whole string) {
		if n.role == roleText && !n.ignored {
			return squeeze(n.name)
		}
		before := len(found)
		for _, child := range n.children {
			if more := text(child); len(whole) <= len(wanted) {
				whole += more
			}
		}
		if whole == wanted && wanted != "" && len(found) == before && n.id != 0 {
			found = append(found, n)
		}
		return whole
	}
	text(root)
	return found
}

// isItem knows the roles that stand for one of a page's records.
func isItem(role string) bool { return role == "row" || role == "listitem" || role == "article" }

// within reports whether a node lies in all the scopes. Of each role, only the nearest ancestor counts.
func (n *node) within(scopes []part) bool {
	at := n.parent
	for _, scope := range scopes {
		if scope.role == roleItem {
			at = n.card(scope.name)
		} else {
			for at != nil && (at.ignored || at.role != scope.role) {
				at = at.parent
			}
		}
		if at == nil || scope.named && at.name != scope.name && !at.holds(scope.name, n) {
			return false
		}
	}
	return true
}

// texts returns what a node says, apart from its buttons and fields, the items nested in it, and one node below it.
func (n *node) texts(except *node) (texts []*node) {
	n.each(func(below *node) bool {
		if below == except || below != n &&
			(below.isControl() && below.role != "link" || isItem(n.role) && below.role == n.role) {
			return false
		}
		if (below.role == roleText || below.role == "image") && !below.ignored && below.name != "" {
			texts = append(texts, below)
		}
		return true
	})
	return texts
}

// holds reports whether one of a node's texts is the wanted one, whole: "Rent" is not in the row of "Rent deposit".
func (n *node) holds(wanted string, except *node) bool {
	return slices.ContainsFunc(n.texts(except), func(text *node) bool {
		// A cell or a heading is named by all the texts in it.
		for at := text; at != n; at = at.parent {
			if at.name == wanted {
				return true
			}
		}
		return false
	})
}

// card returns the nearest ancestor that holds a text, unless that is a list in which the text
// belongs to another entry. A card is any element that shows one record.
func (n *node) card(wanted string) *node {
	for branch := n; branch.parent != nil && !branch.parent.hasTwinOf(n, branch); branch = branch.parent {
		for _, other := range branch.parent.children {
			if other == branch || other.name != wanted && !other.holds(wanted, nil) {
				continue
			}
			if own := branch.opening(n); own != "" && own == other.opening(nil) {
				return nil
			}
			return branch.parent
		}
	}
	return nil
}

// hasTwinOf reports whether a node with the same role and name as n lies below, outside one branch.
func (n *node) hasTwinOf(twin, branch *node) (found bool) {
	n.each(func(below *node) bool {
		found = found || !below.ignored && below != twin && below.part() == twin.part()
		return !found && below != branch
	})
	return found
}

// opening lists the roles from a node's first text up to the node. They are the same for all
// entries of a list.
func (n *node) opening(except *node) (roles string) {
	if texts := n.texts(except); texts != nil {
		for at := texts[0]; at != n.parent; at = at.parent {
			roles += at.role + " "
		}
	}
	return roles
}

// lasting returns the locator by which a replay finds a node again, and no other. typed are the texts
// that were typed into the pages, which mark the data that the calls made. It has an nth only if no
// content tells the node apart.
func (n *node) lasting(root *node, typed []string) locator {
	l := locator{part: n.part()}
	alike := l.find(root)
	alone := func(scopes ...part) bool {
		return n.within(scopes) &&
			!slices.ContainsFunc(alike, func(other *node) bool { return other != n && other.within(scopes) })
	}
	labels := n.labels(typed)
	// Name the record too: a Delete button that is the only one today may be another record's
	// tomorrow.
	ofRecord := labels != nil && !strings.Contains(n.name, labels[0].name) &&
		(labels[0].role != roleItem || slices.Contains(typed, labels[0].name))
	if len(alike) == 1 && !ofRecord {
		return l
	}
	var regions []part
	for at := n.parent; at != nil; at = at.parent {
		if isRegion(at.role) && !at.ignored {
			regions = append(regions, part{at.role, at.name, at.name != ""})
		}
	}
	var choices [][]part
	if labels != nil {
		choices = append(choices, labels[:1])
		for _, more := range slices.Concat(regions, labels[1:]) {
			choices = append(choices, []part{labels[0], more})
		}
	}
	if labels == nil || labels[0].role == roleItem {
		for _, region := range regions {
			choices = append(choices, []part{region})
		}
	}
	if i := slices.IndexFunc(choices, func(scopes []part) bool { return alone(scopes...) }); i >= 0 {
		l.scopes = choices[i]
	} else if len(alike) > 1 {
		l.nth = slices.Index(alike, n) + 1
	}
	return l
}

func isRegion(role string) bool {
	return slices.Contains([]string{
		"dialog", "alertdialog", "form", "group", "region", "table", "grid", "list", "menu", "toolbar", "tabpanel",
		"navigation", "search", "banner", "contentinfo", "complementary", "main", "Iframe",
	}, role)
}

// labels returns the scopes that the texts of a node's row or card offer, the most telling first.
func (n *node) labels(typed []string) (labels []part) {
	role, item := roleItem, n.parent
	for item != nil && (item.ignored || !isItem(item.role)) {
		item = item.parent
	}
	var texts []*node
	if item != nil {
		role, texts = item.role, item.texts(n)
	}
	// A card is the largest element around the node that holds no other with its role and name,
	// within one region.
	for branch := n; item == nil && branch.parent != nil &&
		!branch.parent.hasTwinOf(n, branch); branch = branch.parent {
		if texts = branch.parent.texts(n); isRegion(branch.parent.role) {
			break
		}
	}
	for _, text := range texts {
		// A number alone is an id or a place in the list.
		if len(text.name) <= maxLabel && strings.ContainsFunc(text.name, unicode.IsLetter) {
			labels = append(labels, part{role, text.name, true})
		}
	}
	isTyped := func(label part) bool { return slices.Contains(typed, label.name) }
	if i := slices.IndexFunc(labels, isTyped); i > 0 {
		labels[0], labels[i] = labels[i], labels[0]
	}
	const mostTried = 8
	return labels[:min(len(labels), mostTried)]
}
