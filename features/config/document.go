package config

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"proofmark/features/jsonedit"

	"github.com/tailscale/hujson"
)

// document is a JSON settings file, edited by its keys.
type document struct {
	*jsonedit.Document
	name string
}

func newDocument(name string, text []byte) (*document, error) {
	d, err := jsonedit.New(text)
	if err != nil {
		return nil, syntaxError(name, text, err)
	}
	if d.Root().Value.Kind() != '{' {
		return nil, fmt.Errorf("%s: expected an object of settings; fix or remove the file", name)
	}
	return &document{d, name}, nil
}

// location is where a key stands in the document.
type location struct {
	key       string
	container hujson.Value
	index     int
}

func (s location) value() hujson.Value { return jsonedit.Items(s.container)[s.index].Value }

// trail returns the locations on the way to a key, outermost first, ending with the key's own if it
// is there. A name may hold dots, and the last spelling counts.
func trail(container hujson.Value, group, key string) []location {
	var best []location
	for i, it := range jsonedit.Items(container) {
		here := location{currentName(join(group, it.Name)), container, i}
		if container.Value.Kind() != '{' || it.Name == "" || here.key != key && !under(key, here.key) {
			continue
		}
		way := append([]location{here}, trail(it.Value, here.key, key)...)
		if best == nil || len(way[len(way)-1].key) >= len(best[len(best)-1].key) {
			best = way
		}
	}
	return best
}

// find returns a key's value, if the document has one.
func (d *document) find(key string) (location, bool) {
	way := trail(d.Root(), "", key)
	if len(way) == 0 || way[len(way)-1].key != key {
		return location{}, false
	}
	return way[len(way)-1], true
}

// set gives a key a value, and adds the objects that lead to it.
func (d *document) set(path []string, value json.RawMessage) error {
	container, depth := d.Root(), 0
	for _, s := range trail(d.Root(), "", strings.Join(path, ".")) {
		for depth < len(path) && len(strings.Join(path[:depth], ".")) < len(s.key) {
			depth++
		}
		container = s.value()
	}
	if depth == len(path) || container.Value.Kind() != '{' {
		return d.Replace(container, nested(path[depth:], value))
	}
	return d.Insert(container, path[depth], nested(path[depth+1:], value))
}

func nested(path []string, value json.RawMessage) json.RawMessage {
	for _, name := range slices.Backward(path) {
		value = jsonedit.Marshal(map[string]json.RawMessage{name: value})
	}
	return value
}

// unset removes a key wherever it stands, and the objects that this empties.
func (d *document) unset(key string) (found bool, err error) {
	for {
		way := trail(d.Root(), "", key)
		if len(way) == 0 || way[len(way)-1].key != key {
			return found, nil
		}
		for len(way) > 1 && d.Alone(way[len(way)-1].container, way[len(way)-1].index) {
			way = way[:len(way)-1]
		}
		if err := d.Remove(way[len(way)-1].container, way[len(way)-1].index); err != nil {
			return false, err
		}
		found = true
	}
}
