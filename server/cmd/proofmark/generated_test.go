package main

import (
	"bytes"
	"flag"
	"os"
	"strings"
	"testing"

	"proofmark/features/config"
)

func TestThePublishedSchemaIsCurrent(t *testing.T) {
	got, err := os.ReadFile("../../../docs/config.schema.json")
	if err != nil || !bytes.Equal(got, config.Schema(dependencies().Clients, allPlatforms())) {
		t.Errorf("it is stale (%v); run: go run ./server/cmd/proofmark config schema >docs/config.schema.json", err)
	}
}

var update = flag.Bool("update", false, "rewrite the generated docs")

func TestGeneratedDocsAreCurrent(t *testing.T) {
	const pagePath = "../../../docs/reference/settings.md"
	data, err := os.ReadFile(pagePath)
	if err != nil {
		t.Fatal(err)
	}
	page := string(data)
	for name, table := range config.Tables(allPlatforms()) {
		start, end := "<!-- generated: "+name+" -->\n", "<!-- end -->"
		before, rest, found := strings.Cut(page, start)
		_, after, closed := strings.Cut(rest, end)
		if !found || !closed {
			t.Fatalf("%s lacks the markers of its %s table", pagePath, name)
		}
		page = before + start + table + end + after
	}
	if *update {
		if err := os.WriteFile(pagePath, []byte(page), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if string(data) != page {
		t.Errorf("%s is stale; run: go test ./server/cmd/proofmark -run Generated -update", pagePath)
	}
}
