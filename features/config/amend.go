package config

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"proofmark/features/jsonedit"
	"proofmark/features/workspace"
	"proofmark/protocol"
)

// AmendCheck changes some fields of a check, named as in the settings, and keeps all the others. An
// env is merged by name. A configured check is changed in the file that declares it, or copied if
// layer is Local. One that is only discovered gets an entry in layer. It returns the layer that it
// wrote, and a warning as Set does.
func AmendCheck(
	ws workspace.Workspace, layer Layer, name string, changes map[string]any, discovered []protocol.Check,
) (written Layer, warning string, err error) {
	id := CheckID(name)
	check, from, err := currentCheck(ws, Local, id, discovered)
	switch declared := from.key != ""; {
	case err != nil:
		return layer, "", err
	case check.Name == "":
		return layer, "", fmt.Errorf("no check is called %s; `proofmark checks list` shows them all, "+
			"and a new one needs `-- COMMAND`", quoted(name))
	case declared && from.from.dialect != proofmark, declared && layer == Global && from.from.layer != Global:
		return layer, "", fmt.Errorf("%s is declared by %s:%d; change it there", id, from.from.name, from.node.line)
	case declared && layer != Local:
		layer = from.from.layer
	}
	if err := json.Unmarshal(jsonedit.Marshal(changes), &check); err != nil {
		return layer, "", err
	}
	if from.key == "" || from.from.layer != layer {
		warning, err = putCheck(ws, layer, check)
		return layer, warning, err
	}
	entries, err := validate(ws, layer, keyChecks, jsonedit.Marshal([]writtenCheck{check}))
	if err != nil {
		return layer, "", err
	}
	values := check.fields()
	err = edit(ws, layer, func(d *document) error {
		for _, field := range slices.Sorted(maps.Keys(changes)) {
			if err := setField(d, id, field, values[field]); err != nil {
				return err
			}
		}
		return nil
	})
	return layer, ineffective(ws, entries), err
}

// Replaces reports whether AddCheck would put a check in the place of another, and names the
// fields of that one that would be lost.
func Replaces(
	ws workspace.Workspace, layer Layer, check protocol.Check, discovered []protocol.Check,
) (replaces bool, dropped []string) {
	id := CheckID(check.ID)
	old, _, _ := currentCheck(ws, layer, id, discovered) // A file that does not load may be about to be mended.
	// What the name implies is not lost.
	kind, cwd := impliedBy(id)
	if old.Kind == kind {
		old.Kind = ""
	}
	if old.Cwd == cwd {
		old.Cwd = ""
	}
	replacement := asWritten(check)
	replacement.Required = replacement.Required || replacement.Conclusive
	kept := replacement.fields()
	for field := range old.fields() {
		if kept[field] == nil && field != "args" && field != "env" {
			dropped = append(dropped, field)
		}
	}
	for name := range old.Env {
		if _, ok := check.Env[name]; !ok {
			dropped = append(dropped, "env."+name)
		}
	}
	slices.Sort(dropped)
	return old.Name != "", dropped
}

// currentCheck returns a check as the files up to a layer spell it, with its entry. If none declares
// it, the entry is zero, and the check is the discovered one or has no name.
func currentCheck(
	ws workspace.Workspace, upTo Layer, id string, discovered []protocol.Check,
) (check writtenCheck, from entry, err error) {
	all := newStack(ws)
	all.trusted = true
	err = all.read()
	all.entries = slices.DeleteFunc(all.entries, func(e entry) bool {
		return rank(e.from) > rank(source{layer: upTo, dialect: proofmark})
	})
	for _, e := range all.effective() {
		if e.key == keyChecks && e.item == id {
			faulty := json.Unmarshal(jsonedit.Marshal(e.value), &check)
			return check, e, cmp.Or(err, faulty)
		}
	}
	for _, c := range discovered {
		if c.ID == id {
			// The rest would only repeat what discovery knows, and go stale.
			check = asWritten(protocol.Check{
				ID: id, Kind: c.Kind, Command: c.Command, Cwd: c.Cwd, Env: maps.Clone(c.Env), Paths: c.Paths,
				Coverage: c.Coverage,
			})
		}
	}
	return check, entry{}, err
}

// fields returns the fields that a file would hold.
func (c writtenCheck) fields() (fields map[string]json.RawMessage) {
	_ = json.Unmarshal(jsonedit.Marshal(c), &fields) // It was just encoded from a struct.
	return fields
}
