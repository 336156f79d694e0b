package config

import (
	"slices"
	"strings"

	"proofmark/features/jsonedit"
	"proofmark/features/workspace"
	"proofmark/protocol"
)

const keyKnown = "verification.knownFailures"

func knownShape() shape {
	return record("known failure",
		field{name: "check", shape: text(oneLine), required: true, doc: "The id of the check."},
		field{name: "file", shape: text(oneLine), doc: "The file that the failure names."},
		field{name: "test", shape: text(notBlank), required: true, doc: "The test's name."},
		field{name: "message", shape: text(nil), doc: "How it fails. Paths and times in it may differ."},
	)
}

func knownFailure(fields map[string]any) protocol.KnownFailure {
	text := func(name string) string { s, _ := fields[name].(string); return s }
	return protocol.KnownFailure{Check: text("check"), File: text("file"), Test: text("test"), Message: text("message")}
}

// recordName is the name by which an element of a list merges with those of other layers.
func recordName(key string, fields map[string]any) string {
	if key == keyKnown {
		k := knownFailure(fields)
		return strings.Join([]string{k.Check, k.File, k.Test, k.Message}, " ")
	}
	return fields["name"].(string)
}

// EditKnown rewrites the known failures in Proofmark's file of a layer.
func EditKnown(
	ws workspace.Workspace, layer Layer, change func([]protocol.KnownFailure) []protocol.KnownFailure,
) error {
	all := newStack(ws)
	if err := all.read(); err != nil {
		return err
	}
	var known []protocol.KnownFailure
	for _, e := range all.entries {
		if e.key == keyKnown && e.from.layer == layer && e.from.dialect == proofmark {
			known = append(known, knownFailure(e.value.(map[string]any)))
		}
	}
	changed := change(slices.Clone(known))
	if slices.Equal(known, changed) {
		return nil
	}
	if len(changed) == 0 {
		return edit(ws, layer, func(d *document) error { _, err := d.unset(keyKnown); return err })
	}
	if _, err := validate(ws, layer, keyKnown, jsonedit.Marshal(changed)); err != nil {
		return err
	}
	return edit(ws, layer, func(d *document) error {
		return d.set(strings.Split(keyKnown, "."), jsonedit.Marshal(changed))
	})
}
