package config

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"proofmark/drivers"
	"proofmark/protocol"
)

// Schema returns the JSON Schema of Proofmark's settings files.
func Schema(clients []protocol.Client, platforms []drivers.Platform) []byte {
	root := objectSchema()
	root["$schema"] = "http://json-schema.org/draft-07/schema#"
	root["title"] = "Proofmark settings"
	// VS Code reads these two.
	root["allowComments"], root["allowTrailingCommas"] = true, true
	properties(root)["$schema"] = schema{"type": "string"}
	for _, s := range declared(clients, platforms) {
		parent, path := root, strings.Split(s.key, ".")
		for _, group := range path[:len(path)-1] {
			if properties(parent)[group] == nil {
				properties(parent)[group] = objectSchema()
			}
			parent = properties(parent)[group]
		}
		own := s.shape.schema()
		own["description"] = s.doc
		if s.standard != nil && s.standardDoc == "" {
			own["default"] = s.standard
		}
		properties(parent)[path[len(path)-1]] = own
	}
	data, _ := json.MarshalIndent(root, "", "  ") // plain data always encodes
	return append(data, '\n')
}

type schema map[string]any

func objectSchema() schema {
	return schema{"type": "object", "additionalProperties": false, "properties": map[string]schema{}}
}

func properties(object schema) map[string]schema { return object["properties"].(map[string]schema) }

func (s shape) schema() schema {
	switch s.form {
	case formBoolean:
		return schema{"type": "boolean"}
	case formInteger:
		return schema{"type": "integer", "minimum": s.min, "maximum": s.max}
	case formList:
		return schema{"type": "array", "items": s.item.schema()}
	case formTable:
		table := schema{"type": "object", "additionalProperties": s.item.schema()}
		if s.choices != nil {
			table["propertyNames"] = schema{"enum": s.choices}
		}
		if s.orItem {
			return schema{"anyOf": []schema{s.item.schema(), table}}
		}
		return table
	case formRecord:
		object, required := objectSchema(), []string{}
		for _, f := range s.fields {
			own := f.shape.schema()
			own["description"] = f.doc
			properties(object)[f.name] = own
			if f.required {
				required = append(required, f.name)
			}
		}
		object["required"] = required
		return object
	}
	switch {
	case s.choices != nil:
		return schema{"enum": slices.Concat(s.choices, slices.Sorted(maps.Keys(s.aliases)))}
	case s.valid != nil:
		return schema{"type": "string"}
	}
	return schema{"type": []string{"string", "number", "boolean"}}
}
