package config

import (
	"strings"
	"testing"

	"proofmark/protocol"
)

func TestMarkingACheckKeepsTheRestOfIt(t *testing.T) {
	const before = `{"verification": {"checks": [
  {
    "name": "e2e", // slow
    "command": "run", "args": ["${env:TOKEN}"],
    "timeoutMs": 5
  }
]}}
`
	ws := trusted(t, files{
		projectFile: before, ironBeeFile: `{"verification": {"checks": [{"name": "theirs", "command": "x"}]}}`,
	})
	must(t, MarkCheck(ws, Project, "custom:e2e", true, true))
	declared, err := DeclaredChecks(ws)
	must(t, err)
	if len(declared) != 2 || !strings.Contains(declared[1].Command, "${env:TOKEN}") {
		t.Fatalf("got %+v", declared)
	}
	equal(t, declared, []DeclaredCheck{
		{protocol.Check{ID: "custom:theirs", Command: "x", Cwd: "."}, Project, ironBeeFile},
		{protocol.Check{
			ID: "custom:e2e", Command: declared[1].Command, Cwd: ".", Required: true, Conclusive: true,
		}, Project, ""},
	})
	must(t, MarkCheck(ws, Project, "custom:e2e", false, false))
	equal(t, contents(t, ws, projectFile), before)
	mentions(t, MarkCheck(ws, Project, "custom:gone", true, false), "no longer declares custom:gone")
}
