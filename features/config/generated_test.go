package config

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"proofmark/features/jsonedit"

	"github.com/google/jsonschema-go/jsonschema"
)

var update = flag.Bool("update", false, "rewrite the generated docs")

func TestGeneratedDocsAreCurrent(t *testing.T) {
	const pagePath = "../../docs/reference/settings.md"
	data, err := os.ReadFile(pagePath)
	must(t, err)
	page := string(data)
	for name, table := range map[string]string{
		"keys": keysTable(), "check": fieldsTable(checkShape()), "app": fieldsTable(appShape()),
	} {
		start, end := "<!-- generated: "+name+" -->\n", "<!-- end -->"
		before, rest, found := strings.Cut(page, start)
		_, after, closed := strings.Cut(rest, end)
		if !found || !closed {
			t.Fatalf("%s lacks the markers of its %s table", pagePath, name)
		}
		page = before + start + table + end + after
	}
	if *update {
		must(t, os.WriteFile(pagePath, []byte(page), 0o644))
	} else if string(data) != page {
		t.Errorf("%s is stale; run: go test ./features/config -run Generated -update", pagePath)
	}
}

func keysTable() string {
	table := "| Key | Takes | Default | Needs trust | Meaning |\n|---|---|---|---|---|\n"
	for _, s := range declared() {
		standard, trust := s.standardDoc, ""
		if standard == "" && s.standard != nil {
			standard = "`" + string(jsonedit.Marshal(s.standard)) + "`"
		}
		if s.guarded {
			trust = "yes"
		} else if s.key == keyMessage {
			trust = "see [Trust](#trust)"
		}
		table += fmt.Sprintf("| `%s` | %s | %s | %s | %s |\n", s.key, s.shape, standard, trust, s.doc)
	}
	return table
}

func fieldsTable(s shape) string {
	table := "| Field | Takes | Meaning |\n|---|---|---|\n"
	for _, f := range s.fields {
		if f.required {
			f.doc = "Required. " + f.doc
		}
		table += fmt.Sprintf("| `%s` | %s | %s |\n", f.name, f.shape, f.doc)
	}
	return table
}

func TestTheSchemaAgreesWithTheReader(t *testing.T) {
	var parsed jsonschema.Schema
	must(t, json.Unmarshal(Schema(clients()...), &parsed))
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
