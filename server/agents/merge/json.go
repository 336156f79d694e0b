package merge

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"proofmark/features/charset"
	"proofmark/features/jsonedit"

	"github.com/tailscale/hujson"
	"github.com/tidwall/gjson"
)

// Item stands in a path for any item of a list.
const Item = "[]"

// JSON is a set of values in a JSON object.
type JSON struct {
	Entries []Entry
	// Ours knows Proofmark's values, those of other versions and settings included.
	Ours func(path []string, value gjson.Result) bool
	// Comments marks a file whose reader allows comments and trailing commas.
	Comments bool
}

// Entry is one value. A path that ends in Item adds it to a list.
type Entry struct {
	Path  []string
	Value any
	// Frame marks a value that the file's format demands. It is set only where
	// it is missing, and is removed only with the whole file.
	Frame bool
}

// Apply implements Edit.
func (e JSON) Apply(file []byte) ([]byte, error) {
	doc, err := parseJSON(file, e.Comments)
	if err != nil {
		return nil, err
	}
	present := make([]bool, len(e.Entries))
	if err := removeAll(doc, e.unwanted(doc.Root(), nil, present)); err != nil {
		return nil, err
	}
	for i, entry := range e.Entries {
		if !present[i] {
			if err := add(doc, entry); err != nil {
				return nil, err
			}
		}
	}
	return charset.EncodeLike(file, doc.Text()), nil
}

// Remove implements Edit.
func (e JSON) Remove(file []byte) ([]byte, error) {
	doc, err := parseJSON(file, e.Comments)
	if err != nil {
		return nil, err
	}
	e.Entries = slices.DeleteFunc(slices.Clone(e.Entries), func(entry Entry) bool { return !entry.Frame })
	ours := e.unwanted(doc.Root(), nil, make([]bool, len(e.Entries)))
	if len(ours) == 0 {
		return file, nil
	}
	frame, err := e.Apply(nil)
	if err = errors.Join(err, removeAll(doc, ours)); err != nil || same(doc.Text(), frame) ||
		same(doc.Text(), []byte("{}")) {
		return nil, err
	}
	return charset.EncodeLike(file, doc.Text()), nil
}

// Found lists the values of Proofmark's that a file holds.
func (e JSON) Found(file []byte) ([]gjson.Result, error) {
	doc, err := parseJSON(file, e.Comments)
	if err != nil {
		return nil, err
	}
	var found []gjson.Result
	JSON{Ours: func(path []string, value gjson.Result) bool {
		ours := e.Ours(path, value)
		if ours {
			found = append(found, value)
		}
		return ours
	}}.unwanted(doc.Root(), nil, nil)
	return found, nil
}

// maxDepth is the deepest that a value of ours lies.
const maxDepth = 5

// position leads to a value by its index in each container on the way.
type position []int

// unwanted lists, in the file's order, the values that are ours and not among
// the entries, or the container that would be empty without them. It marks the
// entries that are already present.
func (e JSON) unwanted(node hujson.Value, path []string, present []bool) (found []position) {
	if len(path) >= maxDepth {
		return nil
	}
	for index, item := range jsonedit.Items(node) {
		at := append(slices.Clip(path), item.Name)
		if node.Value.Kind() == '[' {
			at[len(path)] = Item
		}
		raw := hujson.Value{Value: item.Value.Value}.Pack()
		if e.markPresent(at, raw, present) {
			continue
		}
		if e.Ours(at, gjson.ParseBytes(raw)) {
			found = append(found, position{index})
			continue
		}
		inside := e.unwanted(item.Value, at, present)
		emptied := len(inside) > 0 && len(inside) == len(jsonedit.Items(item.Value)) &&
			!slices.ContainsFunc(inside, func(p position) bool { return len(p) > 1 })
		if emptied && !slices.ContainsFunc(e.Entries, func(entry Entry) bool {
			return slices.Equal(entry.Path[:min(len(at), len(entry.Path))], at)
		}) {
			inside = []position{{}}
		}
		for _, p := range inside {
			found = append(found, append(position{index}, p...))
		}
	}
	return found
}

func (e JSON) markPresent(path []string, raw []byte, present []bool) bool {
	for i, entry := range e.Entries {
		if !present[i] && !entry.Frame && slices.Equal(entry.Path, path) && same(raw, jsonedit.Marshal(entry.Value)) {
			present[i] = true
			return true
		}
	}
	return false
}

// removeAll works from the end, where a removal moves none of the others.
func removeAll(doc *jsonedit.Document, positions []position) error {
	for _, p := range slices.Backward(positions) {
		container := doc.Root()
		for _, index := range p[:len(p)-1] {
			container = jsonedit.Items(container)[index].Value
		}
		if err := doc.Remove(container, p[len(p)-1]); err != nil {
			return err
		}
	}
	return nil
}

func same(a, b []byte) bool {
	var x, y any
	return json.Unmarshal(a, &x) == nil && json.Unmarshal(b, &y) == nil && reflect.DeepEqual(x, y)
}

// parseJSON is as strict as most clients are: they ignore a whole file that has
// a comment or a trailing comma, so hooks added to it would never run.
func parseJSON(file []byte, comments bool) (*jsonedit.Document, error) {
	t, err := decode(file)
	if err != nil {
		return nil, err
	}
	if strings.TrimSpace(t.body) == "" {
		t.body = "{}" + t.newline
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(t.body), new(json.RawMessage))); ok &&
		!comments {
		cause := syntax.Error()
		before := strings.TrimSpace(t.body[:max(0, syntax.Offset-1)])
		switch found := t.body[max(0, syntax.Offset-1)]; {
		case found == '/':
			cause = "JSON allows no comments"
		case (found == '}' || found == ']') && strings.HasSuffix(before, ","):
			return nil, &LineError{1 + strings.Count(before, "\n"), "JSON allows no trailing comma"}
		}
		return nil, &LineError{1 + strings.Count(t.body[:max(0, syntax.Offset-1)], "\n"), cause}
	}
	doc, err := jsonedit.New([]byte(t.body))
	if err != nil {
		return nil, err
	}
	if doc.Root().Value.Kind() != '{' {
		return nil, errors.New("it is not a JSON object")
	}
	doc.Machine = true
	return doc, nil
}

// add walks down an entry's path, and writes the rest of it where it ends.
func add(doc *jsonedit.Document, entry Entry) error {
	node := doc.Root()
	for depth, key := range entry.Path {
		kind, want := hujson.Kind('{'), "an object"
		if key == Item {
			kind, want = '[', "a list"
		}
		if node.Value.Kind() != kind {
			line := 1 + bytes.Count(doc.Text()[:node.StartOffset], []byte("\n"))
			return &LineError{line, fmt.Sprintf("%q is not %s", strings.Join(entry.Path[:depth], "."), want)}
		}
		var match hujson.Value
		for _, item := range jsonedit.Items(node) {
			if item.Name == key {
				match = item.Value // of two with one name, the last counts
			}
		}
		rest := jsonedit.Marshal(nest(entry.Path[depth+1:], entry.Value))
		switch {
		case match.Value == nil:
			return doc.Insert(node, key, rest)
		case match.Value.Kind() == 'n':
			return doc.Replace(match, rest)
		}
		node = match
	}
	return nil // a frame that is there already
}

func nest(path []string, value any) any {
	for _, key := range slices.Backward(path) {
		if key == Item {
			value = []any{value}
		} else {
			value = map[string]any{key: value}
		}
	}
	return value
}
