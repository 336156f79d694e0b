package config

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/tailscale/hujson"

	"proofmark/features/jsonedit"
	"proofmark/features/workspace"
	"proofmark/protocol"
)

// DeclaredCheck is a configured check as its file spells it: placeholders are not filled in, so it
// shows no secret. Only ID, Command, Cwd, Required and Conclusive are set.
type DeclaredCheck struct {
	protocol.Check
	Layer Layer
	// ForeignFile names the IronBee or Z Engine file that declares it, which Proofmark never writes.
	ForeignFile string
}

// DeclaredChecks lists the configured checks that apply once the workspace is trusted.
func DeclaredChecks(ws workspace.Workspace) ([]DeclaredCheck, error) {
	all := newStack(ws)
	all.trusted = true
	if err := all.read(); err != nil {
		return nil, err
	}
	var checks []DeclaredCheck
	for _, e := range all.effective() {
		fields, isCheck := e.value.(map[string]any)
		if e.key != keyChecks || !isCheck {
			continue
		}
		check := DeclaredCheck{Layer: e.from.layer}
		check.ID, check.Cwd, check.Conclusive = e.item, ".", fields["conclusive"] == true
		check.Required = check.Conclusive || fields["required"] == true
		check.Command, _ = fields["command"].(string)
		if args := texts(fields["args"]); args != nil {
			check.Command = shellLine(append([]string{check.Command}, args...))
		}
		if cwd, _ := fields["cwd"].(string); cwd != "" {
			check.Cwd = cwd
		}
		if e.from.dialect != proofmark {
			check.ForeignFile = e.from.name
		}
		checks = append(checks, check)
	}
	return checks, nil
}

// MarkCheck says whether a check in Proofmark's file in a layer is required, and whether it is
// conclusive. Its other fields and its comments stay as they are.
func MarkCheck(ws workspace.Workspace, layer Layer, id string, required, conclusive bool) error {
	return edit(ws, layer, func(d *document) error {
		marks := writtenCheck{Required: required, Conclusive: conclusive}.fields()
		if err := setField(d, id, "required", marks["required"]); err != nil {
			return err
		}
		return setField(d, id, "conclusive", marks["conclusive"])
	})
}

// setField gives a check's field a value, or takes it out of the file if that is nil.
func setField(d *document, id, field string, value json.RawMessage) error {
	isField := func(item jsonedit.Item) bool { return item.Name == field }
	for {
		check, err := checkIn(d, id)
		if err != nil {
			return err
		}
		items := jsonedit.Items(check)
		i := slices.IndexFunc(items, isField)
		switch {
		case i < 0 && value != nil:
			return d.Insert(check, field, value)
		case i < 0:
			return nil
		case value != nil && !slices.ContainsFunc(items[i+1:], isField):
			return d.Replace(items[i].Value, value)
		}
		// A field may be spelt twice, so look again after removing it.
		if err := d.Remove(check, i); err != nil {
			return err
		}
	}
}

func checkIn(d *document, id string) (hujson.Value, error) {
	list, index, err := findCheck(d, id)
	if err != nil {
		return hujson.Value{}, err
	}
	if index < 0 {
		return hujson.Value{}, fmt.Errorf("%s no longer declares %s; run the command again", d.name, id)
	}
	return jsonedit.Items(list)[index].Value, nil
}
