package config

import (
	"fmt"

	"proofmark/drivers"
	"proofmark/features/jsonedit"
)

// Tables returns the Markdown tables of the manual's settings page, by the names of their markers there.
func Tables(platforms []drivers.Platform) map[string]string {
	return map[string]string{
		"keys": keysTable(platforms), "check": fieldsTable(checkShape()), "app": fieldsTable(appShape()),
	}
}

func keysTable(platforms []drivers.Platform) string {
	table := "| Key | Takes | Default | Needs trust | Meaning |\n|---|---|---|---|---|\n"
	for _, s := range declared(nil, platforms) {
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
