package config

import (
	"strings"

	"proofmark/features/workspace"
	"proofmark/protocol"
)

// List returns every setting's effective value, as written and with the file
// that it came from. Each check, app, parameter and model has a row of its own.
// What lack of trust withholds is listed too, and marked. Parameters may be
// secrets, so only Get shows their values.
func List(ws workspace.Workspace) ([]protocol.Setting, error) {
	all := newStack(ws)
	if err := all.read(); err != nil {
		return nil, err
	}
	effective := all.effective()
	var rows []protocol.Setting
	for _, declaration := range all.settings {
		var own []protocol.Setting
		for _, e := range effective {
			if e.key == declaration.key {
				own = append(own, e.row())
			}
		}
		if declaration.key == keyMode {
			own = []protocol.Setting{modeRow(effective)}
		} else if own == nil {
			own = []protocol.Setting{{Key: declaration.key, Value: declaration.standard}}
		}
		for _, e := range all.withheld {
			if e.key == declaration.key {
				row := e.row()
				row.Withheld = true
				own = append(own, row)
			}
		}
		rows = append(rows, own...)
	}
	for i, row := range rows {
		if under(row.Key, keyParams) {
			rows[i].Value = "(hidden)"
		}
	}
	return rows, nil
}

// Get returns the effective value of a key, or an object for a group of keys.
// The value is nil when the key is unset and has no default. When several files
// contribute, the one named is the highest.
func Get(ws workspace.Workspace, key string) (protocol.Setting, error) {
	all := newStack(ws)
	if err := all.read(); err != nil {
		return protocol.Setting{}, err
	}
	return all.get(all.effective(), currentName(key))
}

func (s *stack) get(effective []entry, key string) (protocol.Setting, error) {
	declaration, item, ok := find(s.settings, key)
	switch {
	case key == keyMode:
		return modeRow(effective), nil
	case !ok && isGroup(s.settings, key):
		return s.getGroup(effective, key)
	case !ok:
		return protocol.Setting{}, unknownKey(s.settings, key)
	}
	result := protocol.Setting{Value: declaration.standard}
	var list []any
	table := map[string]any{}
	for _, e := range effective {
		if e.key != declaration.key || item != "" && e.item != "" && e.item != item {
			continue
		}
		switch result = e.row(); {
		case item != "":
		case e.item == "" && e.key == keyModel:
			for _, client := range verifierClients(s.ws) {
				table[client] = e.value
			}
		case e.item != "" && declaration.shape.form == formList:
			list = append(list, e.value)
			result.Value = list
		case e.item != "":
			table[e.item] = e.value
			result.Value = table
		}
	}
	result.Key = key
	return result, nil
}

func (s *stack) getGroup(effective []entry, group string) (protocol.Setting, error) {
	object := map[string]any{}
	for _, declaration := range s.settings {
		if !under(declaration.key, group) {
			continue
		}
		name, _, _ := strings.Cut(declaration.key[len(group)+1:], ".")
		inner, err := s.get(effective, join(group, name))
		if err != nil {
			return inner, err
		}
		if inner.Value != nil {
			object[name] = inner.Value
		}
	}
	return protocol.Setting{Key: group, Value: object}, nil
}

// verifierClients lists the clients that get the model when one is set for all.
func verifierClients(ws workspace.Workspace) (names []string) {
	for _, client := range ws.Clients {
		if client.SharesModel {
			names = append(names, client.Name)
		}
	}
	return names
}

func modeRow(effective []entry) protocol.Setting {
	mode, decided := modeOf(effective)
	row := decided.row()
	row.Key, row.Value = keyMode, string(mode)
	return row
}

func (e entry) row() protocol.Setting {
	key := join(e.key, e.item)
	if e.key == keyChecks || e.key == keyApps {
		key = e.key + "[" + e.item + "]"
	}
	return protocol.Setting{Key: key, Value: e.value, File: e.from.name, Line: e.node.line, Layer: string(e.from.layer)}
}
