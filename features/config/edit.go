package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"proofmark/features/jsonedit"
	"proofmark/features/workspace"
	"proofmark/protocol"
)

// Set writes one key to Proofmark's file in a layer. The value is read as JSON,
// or else as a string. The warning, if any, says why the value has no effect yet.
func Set(ws workspace.Workspace, layer Layer, key, value string) (warning string, err error) {
	key = currentName(key)
	settings := declared(nil, ws.Platforms)
	declaration, item, ok := find(settings, key)
	if !ok {
		if isGroup(settings, key) {
			return "", fmt.Errorf("%s is a group; set one of its keys, which `proofmark config list` shows", key)
		}
		return "", unknownKey(settings, key)
	}
	path, expected := strings.Split(declaration.key, "."), declaration.shape
	if item != "" {
		path, expected = append(path, item), *expected.item
	}
	raw, err := argument(key, value, expected)
	if err != nil {
		return "", err
	}
	entries, err := validate(ws, layer, key, raw)
	if err != nil {
		return "", err
	}
	if expected.form != formList && expected.form != formTable {
		raw = jsonedit.Marshal(entries[0].value) // in its usual spelling
	}
	err = edit(ws, layer, func(d *document) error {
		if err := makeRoom(ws, d, declaration.key, item); err != nil {
			return err
		}
		return d.set(path, raw)
	})
	if err != nil {
		return "", err
	}
	return ineffective(ws, entries), nil
}

// argument turns a command line's value into JSON.
func argument(key, value string, expected shape) (json.RawMessage, error) {
	parsed, err := parseJSON(key, []byte(value))
	structured := strings.HasPrefix(value, "[") || strings.HasPrefix(value, "{")
	switch {
	case err == nil && (expected.form != formText || parsed.Value.Kind() == '"'):
		parsed.Minimize()
		if expected.form == formList && parsed.Value.Kind() == '"' {
			return jsonedit.Marshal([]json.RawMessage{parsed.Pack()}), nil
		}
		return parsed.Pack(), nil
	case expected.form == formList &&
		(strings.HasPrefix(value, "[") || strings.Contains(value, ",") && !strings.Contains(value, "{")):
		return nil, fmt.Errorf(`%s: expected %s as JSON, like '["a", "b"]'`, key, expected)
	case expected.form == formList:
		return jsonedit.Marshal([]string{value}), nil
	case structured && expected.form == formTable:
		return nil, fmt.Errorf(`%s: expected %s as JSON, like '{"name": "value"}'`, key, expected)
	}
	return jsonedit.Marshal(value), nil
}

// validate judges a value as Load would. Here a mere warning is an error too.
func validate(ws workspace.Workspace, layer Layer, key string, raw json.RawMessage) ([]entry, error) {
	from, err := ownSource(ws, layer)
	if err != nil {
		return nil, err
	}
	value, err := jsonNodes(key, raw)
	if err != nil {
		return nil, err
	}
	if value.value == nil {
		return nil, fmt.Errorf("%s: null sets nothing; use `proofmark config unset`", printable(key))
	}
	all := newStack(ws)
	r := reader{from: from, settings: all.settings}
	if err := r.key(key, withoutLines(value)); err != nil {
		return nil, err
	}
	if len(r.warnings) > 0 {
		return nil, errors.New(r.warnings[0])
	}
	if _, item, _ := find(all.settings, key); item != "" && len(r.entries) == 0 {
		return nil, unknownKey(all.settings, key)
	}
	_, err = all.build(r.entries)
	return r.entries, err
}

func withoutLines(n node) node {
	switch v := n.value.(type) {
	case []node:
		for i := range v {
			v[i] = withoutLines(v[i])
		}
	case []member:
		for i := range v {
			v[i].node = withoutLines(v[i].node)
		}
	}
	return node{value: n.value}
}

// makeRoom adjusts the other keys in the same file that would override a new value, or be lost to
// it.
func makeRoom(ws workspace.Workspace, d *document, key, item string) error {
	if key == keyMode {
		_, err := d.unset(keyEnable)
		if err == nil {
			_, err = d.unset(keyAuto)
		}
		return err
	}
	if s, ok := d.find(keyModel); ok && key == keyModel && item != "" && s.value().Value.Kind() == '"' {
		models := map[string]string{}
		for _, client := range verifierClients(ws) {
			models[client] = s.value().Value.(hujson.Literal).String()
		}
		return d.Replace(s.value(), jsonedit.Marshal(models))
	}
	return nil
}

// Unset removes a key or a group from Proofmark's file in a layer. It also
// removes a key that is misspelt. The warning, if any, says that the key was
// not there, or which other file still sets it.
func Unset(ws workspace.Workspace, layer Layer, key string) (warning string, err error) {
	key = currentName(key)
	var found bool
	if err := edit(ws, layer, func(d *document) (err error) { found, err = d.unset(key); return err }); err != nil {
		return "", err
	}
	settings := declared(nil, ws.Platforms)
	if _, _, known := find(settings, key); !found && !known && !isGroup(settings, key) {
		return "", unknownKey(settings, key)
	}
	if now, err := Get(ws, key); err == nil && now.File != "" {
		return fmt.Sprintf("%s is still set by %s:%d", printable(key), now.File, now.Line), nil
	}
	if !found {
		return fmt.Sprintf("%s was not set in the %s layer", printable(key), layer), nil
	}
	return "", nil
}

// writtenCheck is a check as a settings file holds it.
type writtenCheck struct {
	Name       string            `json:"name"`
	Command    string            `json:"command"`
	Args       []string          `json:"args,omitzero"`
	Kind       protocol.Kind     `json:"kind,omitempty"`
	Label      string            `json:"label,omitempty"`
	Cwd        string            `json:"cwd,omitempty"`
	Env        map[string]string `json:"env,omitempty"`
	TimeoutMs  int               `json:"timeoutMs,omitempty"`
	Required   bool              `json:"required,omitempty"`
	Conclusive bool              `json:"conclusive,omitempty"`
	Paths      []string          `json:"paths,omitempty"`
	Coverage   string            `json:"coverage,omitempty"`
}

// AddCheck writes a check to a layer, in place of any there with the same id.
// The check's ID may be a bare name. The warning is as for Set.
func AddCheck(ws workspace.Workspace, layer Layer, check protocol.Check) (warning string, err error) {
	return putCheck(ws, layer, asWritten(check))
}

func asWritten(check protocol.Check) writtenCheck {
	written := writtenCheck{check.ID, check.Command, nil, check.Kind, check.Label, check.Cwd, check.Env,
		check.TimeoutMs, check.Required, check.Conclusive, check.Paths, check.Coverage}
	if name, ok := strings.CutPrefix(check.ID, "custom:"); ok && CheckID(name) == check.ID {
		written.Name = name
	}
	if len(check.Argv) > 0 {
		written.Command, written.Args = check.Argv[0], check.Argv[1:]
	}
	if written.Cwd == "." && !strings.Contains(written.Name, "/") {
		written.Cwd = ""
	}
	if written.Label == written.Name {
		written.Label = ""
	}
	return written
}

func putCheck(ws workspace.Workspace, layer Layer, written writtenCheck) (warning string, err error) {
	entries, err := validate(ws, layer, keyChecks, jsonedit.Marshal([]writtenCheck{written}))
	if err != nil {
		return "", err
	}
	err = edit(ws, layer, func(d *document) error {
		list, index, err := findCheck(d, entries[0].item)
		switch {
		case err != nil:
			return err
		case list.Value == nil:
			return d.set(strings.Split(keyChecks, "."), jsonedit.Marshal([]writtenCheck{written}))
		case index >= 0:
			return d.Replace(jsonedit.Items(list)[index].Value, jsonedit.Marshal(written))
		}
		return d.Insert(list, "", jsonedit.Marshal(written))
	})
	if err != nil {
		return "", err
	}
	return ineffective(ws, entries), nil
}

// RemoveCheck removes a check, by name or id, from Proofmark's file in a layer.
// The warning, if any, names another file that still declares it.
func RemoveCheck(ws workspace.Workspace, layer Layer, name string) (warning string, err error) {
	id, found := CheckID(name), false
	err = edit(ws, layer, func(d *document) error {
		list, index, err := findCheck(d, id)
		if found = index >= 0; !found {
			return err
		}
		if d.Alone(list, index) {
			_, err := d.unset(keyChecks)
			return err
		}
		return d.Remove(list, index)
	})
	if err != nil {
		return "", err
	}
	all := newStack(ws)
	_ = all.read() // a broken file elsewhere does not undo this edit
	var names []string
	for _, e := range slices.Backward(slices.Concat(all.entries, all.withheld)) {
		switch {
		case e.key != keyChecks:
		case e.item != id:
			names = append(names, e.value.(map[string]any)["name"].(string))
		case found:
			return fmt.Sprintf("%s is still declared by %s:%d", id, e.from.name, e.node.line), nil
		default:
			return "", fmt.Errorf("%s is not in Proofmark's %s settings; remove it from %s:%d", id, layer, e.from.name,
				e.node.line)
		}
	}
	if !found {
		return "", fmt.Errorf("no configured check is named %s%s; discovered checks cannot be removed, only replaced",
			quoted(name), suggestion(name, names))
	}
	return "", nil
}

// findCheck returns the document's list of checks, which is zero if it has
// none, and the index in it of the check with an id, or -1.
func findCheck(d *document, id string) (hujson.Value, int, error) {
	s, ok := d.find(keyChecks)
	if !ok || s.value().Value.Kind() == 'n' {
		return hujson.Value{}, -1, nil
	}
	list := s.value()
	if list.Value.Kind() != '[' {
		return list, -1, fmt.Errorf("%s: %s is not a list; fix or remove it", d.name, keyChecks)
	}
	return list, slices.IndexFunc(jsonedit.Items(list), func(check jsonedit.Item) bool {
		return slices.ContainsFunc(jsonedit.Items(check.Value), func(field jsonedit.Item) bool {
			name, _ := field.Value.Value.(hujson.Literal)
			return field.Name == "name" && CheckID(name.String()) == id
		})
	}), nil
}

// ineffective says why entries that were just written do not apply, or "".
func ineffective(ws workspace.Workspace, written []entry) string {
	all := newStack(ws)
	if err := all.read(); err != nil {
		return "saved, but the settings do not load: " + err.Error()
	}
	effective := all.effective()
	for _, w := range written {
		name := w.row().Key
		if all.needsTrust(w) {
			return name + " has no effect until you run `proofmark trust`"
		}
		above := func(e entry) bool { return rank(e.from) > rank(w.from) }
		mode, decided := modeOf(effective)
		if w.key == keyMode || w.key == keyEnable || w.key == keyAuto {
			meant, _ := modeOf(slices.DeleteFunc(slices.Clone(all.entries), above))
			idle := mode == protocol.ModeOff || mode == protocol.ModeMonitor
			if mode != meant && (w.key != keyEnable || idle == w.value) || w.key == keyAuto && idle {
				return fmt.Sprintf("%s has no effect here: %s:%d makes the mode %s", name, decided.from.name,
					decided.node.line, mode)
			}
			continue
		}
		for _, e := range effective {
			if e.key == w.key && (e.item == w.item || e.item == "" || w.item == "") && above(e) {
				return fmt.Sprintf("%s is overridden by %s:%d", name, e.from.name, e.node.line)
			}
		}
	}
	return ""
}

func rank(s source) int {
	return 3*slices.Index([]Layer{Global, Project, Local}, s.layer) + int(s.dialect)
}

// AddChecks writes checks to a layer, and returns each warning once.
func AddChecks(ws workspace.Workspace, layer Layer, add []protocol.Check) (warnings []string, err error) {
	for _, check := range add {
		warning, err := AddCheck(ws, layer, check)
		if err != nil {
			return nil, err
		}
		if warning != "" && !slices.Contains(warnings, warning) {
			warnings = append(warnings, warning)
		}
	}
	return warnings, nil
}
