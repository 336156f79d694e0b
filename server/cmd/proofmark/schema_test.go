package main

import (
	"bytes"
	"os"
	"testing"

	"proofmark/features/config"
)

func TestThePublishedSchemaIsCurrent(t *testing.T) {
	got, err := os.ReadFile("../../../docs/config.schema.json")
	if err != nil || !bytes.Equal(got, config.Schema(dependencies().Clients...)) {
		t.Errorf("it is stale (%v); run: go run ./server/cmd/proofmark config schema >docs/config.schema.json", err)
	}
}
