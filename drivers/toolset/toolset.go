// Package toolset declares a driver's tools. A tool is a method that takes a
// struct of arguments; its schema comes from that struct, so the two cannot
// drift apart. The package also holds the rules for the arguments that several
// drivers share: time limits, workspace files and secrets.
package toolset

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"proofmark/drivers"
)

// Tool is one tool of the driver D.
type Tool[D any] struct {
	spec drivers.Tool
	args reflect.Type
	run  func(D, context.Context, json.RawMessage) (drivers.Result, error)
}

// New joins a tool's description to its method. A field of A is required
// unless it is tagged omitempty, and its jsonschema tag describes it.
func New[D, A any](spec drivers.Tool, run func(D, context.Context, A) (drivers.Result, error)) Tool[D] {
	return Tool[D]{spec, reflect.TypeFor[A](),
		func(d D, ctx context.Context, raw json.RawMessage) (drivers.Result, error) {
			var args A
			if len(raw) > 0 {
				decoder := json.NewDecoder(bytes.NewReader(raw))
				decoder.DisallowUnknownFields()
				decoder.UseNumber()
				if err := decoder.Decode(&args); err != nil {
					return drivers.Result{}, fmt.Errorf("the arguments do not fit %s: %w", spec.Name, err)
				}
			}
			return run(d, ctx, args)
		}}
}

// Set is all the tools of the driver D.
type Set[D any] []Tool[D]

// Specs describes the tools, with their schemas.
func (s Set[D]) Specs() []drivers.Tool {
	anyValue := &jsonschema.Schema{Types: []string{"object", "array", "string", "number", "boolean", "null"}}
	options := &jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[json.RawMessage](): anyValue,
	}}
	specs := make([]drivers.Tool, len(s))
	for i, tool := range s {
		specs[i] = tool.spec
		schema, err := jsonschema.ForType(tool.args, options)
		if err == nil {
			simplify(schema)
			specs[i].Schema, err = json.Marshal(schema)
		}
		if err != nil {
			panic(fmt.Sprintf("the arguments of %s have no schema: %v", tool.spec.Name, err))
		}
	}
	return specs
}

// simplify leaves one type or none in each schema, which every client accepts.
func simplify(schema *jsonschema.Schema) {
	if schema == nil {
		return
	}
	if len(schema.Types) == 2 && schema.Types[0] == "null" {
		schema.Type = schema.Types[1]
	}
	schema.Types = nil
	if schema.Type == "object" && schema.Properties == nil {
		schema.Properties = map[string]*jsonschema.Schema{}
	}
	for _, property := range schema.Properties {
		simplify(property)
	}
	simplify(schema.Items)
	simplify(schema.AdditionalProperties)
}

// Call runs the named tool on d.
func (s Set[D]) Call(ctx context.Context, d D, name string, args json.RawMessage) (drivers.Result, error) {
	var names []string
	for _, tool := range s {
		if tool.spec.Name != name {
			names = append(names, tool.spec.Name)
			continue
		}
		result, err := tool.run(d, ctx, args)
		result.Text = Clip(result.Text, drivers.MaxText)
		result.Harmless = result.Harmless || tool.spec.ReadOnly
		if err != nil {
			result.Shows, result.Expectation = nil, false
		}
		return result, err
	}
	return drivers.Result{}, fmt.Errorf("there is no tool %q; use one of %s", name, strings.Join(names, ", "))
}

// Clip returns text as valid UTF-8 of at most limit bytes, marking a cut.
func Clip(text string, limit int) string {
	const mark = "…"
	text = strings.ToValidUTF8(text, "\uFFFD")
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-len(mark)], "") + mark
}

// Count returns "1 row" or "2 rows".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
