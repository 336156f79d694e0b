package config

import (
	"strings"
	"testing"

	"proofmark/protocol"
)

const slowCheck = `{"verification": {"checks": [
  {
    "name": "e2e", // slow
    "command": "run", "args": ["${env:HOME}"], "kind": "test", "required": true,
    "env": {"DB": "test"}, "paths": ["src/**"],
    "timeoutMs": 5
  }
]}}
`

func TestAmendingACheckKeepsTheRestOfIt(t *testing.T) {
	ws := trusted(t, files{projectFile: slowCheck})
	want := load(t, ws).Checks
	amend := func(layer, wantLayer Layer, changes map[string]any) {
		t.Helper()
		written, warning, err := AmendCheck(ws, layer, "custom:e2e", changes, nil)
		must(t, err)
		equal(t, []any{written, warning}, []any{wantLayer, ""})
		equal(t, load(t, ws).Checks, want)
	}
	want[0].TimeoutMs = 9
	amend(Project, Project, map[string]any{"timeoutMs": 9})
	longer := strings.Replace(slowCheck, ": 5", ": 9", 1)
	equal(t, contents(t, ws, projectFile), longer)

	// A local copy overrides the project's entry, so later changes go there too.
	want[0].Env["TZ"] = "UTC"
	amend(Local, Local, map[string]any{"env": map[string]string{"TZ": "UTC"}})
	want[0].Required = false
	amend(Project, Local, map[string]any{"required": false})
	equal(t, contents(t, ws, projectFile), longer)
	if local := contents(t, ws, localFile); !strings.Contains(local, "${env:HOME}") {
		t.Errorf("a placeholder was filled in: %s", local)
	}
}

func TestAmendingADiscoveredCheck(t *testing.T) {
	ws := trusted(t, files{})
	check := protocol.Check{
		ID: "api/python:pytest", Label: "api/python:pytest", Kind: protocol.KindTest, Command: "pytest", Cwd: "api",
		Env: map[string]string{"A": "1"},
	}
	_, _, err := AmendCheck(ws, Project, check.ID, map[string]any{"timeoutMs": 9}, []protocol.Check{check})
	must(t, err)
	check.TimeoutMs = 9
	equal(t, load(t, ws).Checks, []protocol.Check{check})
}

func TestAnAmendmentThatCannotApplyIsRefused(t *testing.T) {
	ws := trusted(t, files{
		projectFile: slowCheck, ironBeeFile: `{"verification": {"checks": [{"name": "theirs", "command": "x"}]}}`,
	})
	for _, c := range []struct {
		layer            Layer
		name, kind, want string
	}{
		{Project, "gone", "test", "needs `-- COMMAND`"},
		{Project, "theirs", "test", ironBeeFile + ":1; change it there"},
		{Global, "e2e", "test", projectFile + ":2; change it there"},
		{Project, "e2e", "tset", "tset"},
	} {
		_, _, err := AmendCheck(ws, c.layer, c.name, map[string]any{"kind": c.kind}, nil)
		mentions(t, err, c.want)
	}
	equal(t, contents(t, ws, projectFile), slowCheck)
}

func TestAReplacementNamesWhatItDrops(t *testing.T) {
	ws := trusted(t, files{projectFile: slowCheck})
	discovered := []protocol.Check{
		{ID: "web/npm:test", Kind: protocol.KindTest, Cwd: "web"},
		{ID: "python:pytest", Kind: protocol.KindTest, Cwd: "."},
	}
	for _, c := range []struct {
		layer    Layer
		id       string
		replaces bool
		dropped  string
	}{
		{Project, "e2e", true, "env.DB kind paths required"},
		{Local, "custom:e2e", true, "env.DB kind paths required"},
		{Global, "e2e", false, ""},
		{Project, "new", false, ""},
		{Project, "web/npm:test", true, ""},
		{Project, "python:pytest", true, "kind"},
	} {
		replaces, dropped := Replaces(ws, c.layer, protocol.Check{ID: c.id, Command: "x", TimeoutMs: 9}, discovered)
		equal(t, []any{c.id, replaces, strings.Join(dropped, " ")}, []any{c.id, c.replaces, c.dropped})
	}
}
