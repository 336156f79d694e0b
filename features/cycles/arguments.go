package cycles

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"proofmark/drivers"
)

// maxArguments bounds a call's arguments, in bytes.
const maxArguments = 1 << 20

// Validate checks a call's arguments against its tool's schema, and returns
// them as an object even if the client sent none.
func Validate(tool drivers.Tool, args json.RawMessage) (json.RawMessage, error) {
	if trimmed := bytes.TrimSpace(args); len(trimmed) == 0 || string(trimmed) == "null" {
		args = json.RawMessage("{}")
	}
	if len(args) > maxArguments {
		return nil, fmt.Errorf("the arguments of %s are %d KiB, over the limit of %d KiB; send less", tool.Name,
			len(args)>>10, maxArguments>>10)
	}
	var schema jsonschema.Schema
	if err := json.Unmarshal(tool.Schema, &schema); err != nil {
		return nil, fmt.Errorf("the schema of %s is broken: %w", tool.Name, err)
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		return nil, fmt.Errorf("the schema of %s is broken: %w", tool.Name, err)
	}
	var value map[string]any
	if json.Unmarshal(args, &value) != nil {
		return nil, fmt.Errorf("the arguments of %s must be a JSON object; %s", tool.Name, usage(schema))
	}
	// Some models fill every optional argument with null.
	given := len(value)
	maps.DeleteFunc(value, func(_ string, v any) bool { return v == nil })
	if err := resolved.Validate(value); err != nil {
		return nil, fmt.Errorf("wrong arguments for %s: %s; %s", tool.Name, plain(err), usage(schema))
	}
	if len(value) == given {
		return args, nil
	}
	var raw map[string]json.RawMessage
	if err := json.Unmarshal(args, &raw); err != nil {
		return nil, err
	}
	maps.DeleteFunc(raw, func(name string, _ json.RawMessage) bool { return value[name] == nil })
	return json.Marshal(raw)
}

// plain strips the validator's path through the schema down to the argument's name.
func plain(err error) string {
	text, where := strings.TrimPrefix(err.Error(), "validating root: "), ""
	for strings.HasPrefix(text, "validating ") {
		where, text, _ = strings.Cut(strings.TrimPrefix(text, "validating "), ": ")
	}
	for _, keyword := range []string{"type: ", "enum: ", "required: "} {
		text = strings.TrimPrefix(text, keyword)
	}
	if where != "" {
		text = strings.NewReplacer("/properties/", ".", "/items", "[]", "/additionalProperties",
			".*").Replace(where)[1:] + ": " + text
	}
	return clip(text, 300)
}

func usage(schema jsonschema.Schema) string {
	names := slices.Clone(schema.Required)
	for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
		if !slices.Contains(names, name) {
			names = append(names, name+"?")
		}
	}
	return "it takes {" + strings.Join(names, ", ") + "}"
}

// clip returns at most limit bytes of text, and marks a cut.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-len("…")], "") + "…"
}
