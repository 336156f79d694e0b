package config

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
)

func TestTheSchemaAgreesWithTheReader(t *testing.T) {
	var parsed jsonschema.Schema
	must(t, json.Unmarshal(Schema(clients(), platforms()), &parsed))
	resolved, err := parsed.Resolve(&jsonschema.ResolveOptions{ValidateDefaults: true})
	must(t, err)
	page, err := os.ReadFile("../../docs/reference/settings.md")
	must(t, err)
	_, example, _ := strings.Cut(string(page), "```json\n")
	example, _, _ = strings.Cut(example, "```")
	for text, valid := range map[string]bool{
		example: true,
		`{"verification": {"model": {"claude": "m"}, "mode": "report"}}`: true,
		`{"verification": {"model": {"other": "m"}}}`:                    false,
		`{"verification": {"checks": [{"name": "a"}]}}`:                  false,
		`{"maxRetries": 11}`:             false,
		`{"browser": {"enabled": true}}`: false,
	} {
		var value any
		must(t, json.Unmarshal([]byte(text), &value))
		settings, err := Load(trusted(t, files{projectFile: text}))
		if schemaErr := resolved.Validate(value); (schemaErr == nil) != valid ||
			(err == nil && settings.Warnings == nil) != valid {
			t.Errorf("%s: schema says %v; reader says %v, %v", text, schemaErr, err, settings.Warnings)
		}
	}
}
