package checks

import (
	"testing"

	"proofmark/protocol"
)

func TestACheckKeepsItsEcosystemOnlyWithItsCommand(t *testing.T) {
	discovered := protocol.Check{
		ID: "go:test", Kind: protocol.KindTest, Command: "go test ./...", Cwd: ".", Ecosystem: "go",
	}
	for command, want := range map[string]string{"go test ./...": "go", "./test.sh": ""} {
		got := merge([]protocol.Check{discovered}, []protocol.Check{{ID: "go:test", Command: command,
			Required: true}})[0]
		if got.Ecosystem != want || !got.Required {
			t.Errorf("%s: %+v", command, got)
		}
	}
}
