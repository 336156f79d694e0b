package cycles

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"proofmark/drivers"
	"proofmark/features/judge"
	"proofmark/features/secrets"
	"proofmark/protocol"
)

const sample = `{
  "version": 1,
  "paths": ["web/**"],
  "steps": [
    {"tool": "a_do", "args": {"url": "/", "text": "${param:password}"}},
    {"tool": "a_run"}
  ]
}
`

func platforms() []drivers.Platform {
	p, _ := platform("a", nil)
	return []drivers.Platform{p}
}

func TestLayoutAndEncodingDoNotChangeAScenario(t *testing.T) {
	want, err := Parse("x", []byte(sample), platforms())
	if err != nil || want.Steps[1].Line != 6 || !reflect.DeepEqual(want.Params, []string{"password"}) {
		t.Fatalf("%+v, %v", want, err)
	}
	for _, text := range []string{
		"\ufeff" + strings.ReplaceAll(sample, "\n", "\r\n"),
		strings.Replace(sample, `"a_run"}`, `"a_run", "args": {/* none */}}, // last`, 1),
		strings.Replace(sample, `"url": "/", "text": "${param:password}"`,
			`"text": "${param:password}", "url": "\/",`, 1),
		string(Format(want)),
	} {
		if got, err := Parse("x", []byte(text), platforms()); err != nil ||
			!reflect.DeepEqual(AsCheck(got), AsCheck(want)) {
			t.Errorf("%s\ngave %+v, %v", text, got, err)
		}
	}
	other, _ := Parse("x", []byte(strings.Replace(sample, `"/"`, `"/cart"`, 1)), platforms())
	if AsCheck(other).Definition == AsCheck(want).Definition ||
		Commands(other, platforms()) != Commands(want, platforms()) {
		t.Error("a step that runs no code must change the definition, and not the commands")
	}
}

func TestAFaultInAScenarioNamesItsLine(t *testing.T) {
	for _, tc := range [][3]string{
		{`"version": 1`, `"version": 3`, ":2: this Proofmark reads versions 1 to 2"},
		{`"version": 1,`, ``, `:1: "version" is missing`},
		{`"paths"`, `"path"`, `:3: unknown key "path"`},
		{`["web/**"]`, `"web"`, `:3: "paths" takes a list`},
		{`["web/**"]`, `[]`, ":3: paths is empty"},
		{`web/**`, `../web`, ":3: \"../web\" in paths"},
		{`web/**`, `web\\app.js`, "written with /"},
		{`"paths"`, `"knownErrors": [""], "paths"`, ":3: a known error needs"},
		{`"paths"`, `"version": 1, "paths"`, `:3: "version" is given twice`},
		{`{"tool": "a_run"}`, `"a_run"`, ":6: a step is an object"},
		{`"a_run"`, `"b_run"`, `:6: no platform has a tool "b_run"`},
		{`"a_run"`, `"a_run", "args": []`, `:6: "args" takes an object`},
		{`"a_run"`, `a_run`, ":6:"},
		{`{"tool": "a_run"}`, strings.Repeat(`{"tool": "a_run"},`, maxSteps),
			":4: a scenario has 1 to 200 steps, not 201"},
		{`web/**`, strings.Repeat("x", maxFile), ": over the limit of 1024 KiB"},
	} {
		_, err := Parse("x", []byte(strings.Replace(sample, tc[0], tc[1], 1)), platforms())
		if err == nil || !strings.HasPrefix(err.Error(), FileOf("x")) || !strings.Contains(err.Error(), tc[2]) {
			t.Errorf("want %q, got %v", tc[2], err)
		}
	}
}

func TestOnlySoManyScenariosAreRead(t *testing.T) {
	files := fstest.MapFS{Folder + "/notes.txt": {}, Folder + "/a b.json": {Data: []byte(sample)}}
	for i := range maxScenarios {
		files[FileOf(fmt.Sprintf("s%03d", i))] = &fstest.MapFile{Data: []byte(sample)}
	}
	all, warnings := LoadAll(files, platforms())
	if len(all) != maxScenarios-1 || len(warnings) != 2 || !strings.Contains(warnings[0], `"a b"`) ||
		!strings.Contains(warnings[1], "from s499 on") {
		t.Errorf("%d scenarios, %q", len(all), warnings)
	}
}

func TestNamesAreSafeOnEverySystem(t *testing.T) {
	for name, ok := range map[string]bool{
		"add-to_cart2": true, "Login": true, "comic": true, "": false, "..": false, "a/b": false, "-x": false,
		"NUL":  false,
		"com1": false, "a b": false, "\u212a": false, strings.Repeat("a", maxName+1): false,
	} {
		if err := CheckName(name); (err == nil) != ok {
			t.Errorf("%q: %v", name, err)
		}
	}
}

func TestAScenarioVouchesForTheChangedFilesAndKnowsOnlyNamedErrors(t *testing.T) {
	const file = "app/[id]/{x}.tsx"
	draft := Draft{Name: "x", Due: func(string) []string { return []string{file} }, Calls: []protocol.Evidence{
		{Tool: "a_run", Cycle: "a"},
		{Tool: "a_do", Cycle: "a", OK: true, Expectation: true, Args: []byte("{}"),
			Errors: []protocol.ObservedError{{Text: "GET /stock 500", Keys: []string{"/stock"}}}},
	}}
	if _, _, err := Compose(draft, platforms()); err == nil || !strings.Contains(err.Error(), "GET /stock 500") {
		t.Errorf("an unnamed error: %v", err)
	}
	draft.VerdictText = "/stock is not built yet"
	s, _, err := Compose(draft, platforms())
	if err != nil || len(s.Steps) != 1 || !judge.Matches(s.Paths, file) || judge.Matches(s.Paths, "app/i/x.tsx") {
		t.Fatalf("%+v, %v", s, err)
	}
	if !isKnown(s.KnownErrors, draft.Calls[1].Errors[0]) ||
		isKnown(s.KnownErrors, protocol.ObservedError{Text: "GET /cart 500"}) {
		t.Errorf("known: %q", s.KnownErrors)
	}
}

func TestASaveTakesTheCallsSinceTheLastOne(t *testing.T) {
	at := func(second int64) time.Time { return time.Unix(second, 0) }
	calls := []protocol.Evidence{{At: at(1), OK: true}, {At: at(3), OK: true}, {At: at(4)}, {At: at(5), OK: true}}
	for _, tc := range [][3]int{{0, 0, 4}, {2, 0, 3}, {6, 0, 4}, {6, 2, 3}, {0, 9, 4}} {
		if got := Latest(calls, at(int64(tc[0])), tc[1]); len(got) != tc[2] {
			t.Errorf("saved at %d, last %d: %d calls", tc[0], tc[1], len(got))
		}
	}
}

func TestParametersAreFilledInAnyStringOfACall(t *testing.T) {
	const secret = `a"b\c <d>`
	args := compact(map[string]any{"text": "as " + secret, "list": []any{secret, "${param:other}", 1.5, nil}})
	var known secrets.Params
	known.Add(map[string]string{"pw": secret})
	stored := mapStrings(args, known.Parameterise)
	filled, missing := fill(stored, known.Value)
	if strings.Contains(string(stored), "<d>") || string(filled) != string(args) || missing != nil {
		t.Errorf("%s\nis stored as %s\nand comes back as %s, lacking %q", args, stored, filled, missing)
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(sample))
	f.Fuzz(func(t *testing.T, data []byte) {
		s, err := Parse("x", data, platforms())
		if err != nil {
			return
		}
		again, err := Parse("x", Format(s), platforms())
		if err != nil || AsCheck(again).Definition != AsCheck(s).Definition || !json.Valid(Format(s)) {
			t.Fatalf("%s does not read back: %v", Format(s), err)
		}
	})
}
