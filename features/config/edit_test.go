package config

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"proofmark/features/jsonedit"
	"proofmark/features/workspace"
	"proofmark/protocol"
)

func contents(t testing.TB, ws workspace.Workspace, name string) string {
	t.Helper()
	data, err := os.ReadFile(absolute(ws.Root, name))
	must(t, err)
	return string(data)
}

func set(t testing.TB, ws workspace.Workspace, layer Layer, key, value string) string {
	t.Helper()
	warning, err := Set(ws, layer, key, value)
	must(t, err)
	return warning
}

func TestSetKeepsTheRestOfTheFile(t *testing.T) {
	for _, c := range []struct{ before, key, value, after string }{
		{"", "verification.mode", "strict", "{\n  \"verification\": {\n    \"mode\": \"enforce\"\n  }\n}\n"},
		{"// ours\n", "maxRetries", "1", "// ours\n{\n  \"maxRetries\": 1\n}\n"},
		{"{\n\t\"maxRetries\" :  2 // low\n}", "maxRetries", "5", "{\n\t\"maxRetries\" :  5 // low\n}"},
		{"{\n\t\"x\": 2 // low\n}\n", "ui.receipt", "compact",
			"{\n\t\"x\": 2, // low\n\t\"ui\": {\n\t\t\"receipt\": \"compact\"\n\t}\n}\n"},
		{"{\n    \"x\": 2,\n}\n", "ignoredVerifyPatterns", "*.{a,b}",
			"{\n    \"x\": 2,\n    \"ignoredVerifyPatterns\": [\"*.{a,b}\"],\n}\n"},
		{"{\"ui\": null}\n", "ui.receipt", "quiet", "{\"ui\": {\n  \"receipt\": \"quiet\"\n}}\n"},
		{"{\"node\": {\"x\": 1}}\n", "node.enable", "true", "{\"node\": {\"x\": 1, \"enable\": true}}\n"},
		{"{\"node.enable\": false}\n", "node.enable", "true", "{\"node.enable\": true}\n"},
		{"{\"params\": {\"a\": \"1\"}}\n", "params.b.c", "8080", "{\"params\": {\"a\": \"1\", \"b.c\": \"8080\"}}\n"},
		{"{\"verification\": {\"enable\": false, \"fix\": true}}\n", "verification.mode", "auto",
			"{\"verification\": {\"fix\": true, \"mode\": \"auto\"}}\n"},
		{"{\n  \"verification.model\": \"a\"\n}", "verification.model.codex", "b", `{
  "verification.model": {
    "claude": "a",
    "codex": "b"
  }
}`},
	} {
		for form, before := range savedForms(c.before) {
			if c.before == "" && form != "plain" {
				continue
			}
			ws := trusted(t, files{projectFile: before})
			set(t, ws, Project, c.key, c.value)
			if got, want := contents(t, ws, projectFile), savedForms(c.after)[form]; got != want {
				t.Errorf("%s in %q as %s:\n got %q\nwant %q", c.key, c.before, form, got, want)
			}
		}
	}
}

func TestSetRefusesBadValuesAndBrokenFiles(t *testing.T) {
	ws := trusted(t, files{projectFile: "{\n  \"maxRetries\": 3\n  oops"})
	for _, c := range []struct{ key, value, want string }{
		{"maxRetries", "2", projectFile + ":3: not valid JSON"},
		{"maxRetries", "many", `maxRetries: expected a whole number from 0 to 10, found the string "many"`},
		{"maxRetries", "null", "config unset"},
		{"maxRetrys", "1", `did you mean "maxRetries"`},
		{"verification", "{}", "is a group"},
		{"verification.model.claud", "m", `did you mean "claude"`},
		{"verification.autoChecks", "test,lint", `like '["a", "b"]'`},
		{"verification.ignore", "../x", "leaves the workspace"},
		{"verification.checks", `[{"name": "a", "command": "a", "cwd": ".."}]`, "leaves the workspace"},
		{"verification.checks", `[{"name": "a", "command": "a", "knd": "test"}]`, `did you mean "kind"`},
	} {
		_, err := Set(ws, Project, c.key, c.value)
		mentions(t, err, c.want)
	}
	equal(t, contents(t, ws, projectFile), "{\n  \"maxRetries\": 3\n  oops")
	_, err := Set(ws, Local, keyMessage, strings.Repeat("a", maxFileBytes))
	mentions(t, err, "limit of 1 MiB")
}

func TestSetAndUnsetRepairABadValue(t *testing.T) {
	ws := trusted(t, files{projectFile: `{"maxRetries": 99, "ui": {"receipt": 1}, "typo": 1}`})
	if warning := set(t, ws, Project, "maxRetries", "2"); !strings.Contains(warning, "ui.receipt: expected") {
		t.Errorf("got %q", warning)
	}
	for _, key := range []string{"ui.receipt", "typo"} {
		_, err := Unset(ws, Project, key)
		must(t, err)
	}
	equal(t, contents(t, ws, projectFile), `{"maxRetries": 2}`)
	_, err := Unset(ws, Project, "typo")
	mentions(t, err, "unknown key")
}

func TestAnEditSaysWhenItHasNoEffect(t *testing.T) {
	ws := untrusted(t, files{".ironbee/config.local.json": `{"maxRetries": 1, "verification": {"enable": false}}`})
	for _, c := range []struct {
		layer            Layer
		key, value, want string
	}{
		{Project, "maxRetries", "2", "maxRetries is overridden by .ironbee/config.local.json:1"},
		{Local, "maxRetries", "2", ""},
		{Global, keyMode, "auto",
			"verification.mode has no effect here: .ironbee/config.local.json:1 makes the mode monitor"},
		{Project, keyEnable, "true",
			"verification.enable has no effect here: .ironbee/config.local.json:1 makes the mode monitor"},
		{Local, keyAuto, "true",
			"verification.auto has no effect here: .ironbee/config.local.json:1 makes the mode monitor"},
		{Local, keyEnable, "true", ""},
		{Project, "android.adb", "adb", "android.adb has no effect until you run `proofmark trust`"},
	} {
		equal(t, set(t, ws, c.layer, c.key, c.value), c.want)
	}
	warning, err := Unset(ws, Local, "maxRetries")
	must(t, err)
	equal(t, warning, "maxRetries is still set by .ironbee/config.local.json:1")
}

func TestAddingAndRemovingChecks(t *testing.T) {
	before := `{
  "verification": {
    "checks": [
      // slow
      {"name": "e2e", "command": "old"}
    ]
  }
}
`
	ws := trusted(t, files{
		projectFile: before, ironBeeFile: `{"verification": {"checks": [{"name": "theirs", "command": "x"}]}}`,
	})
	check := protocol.Check{
		ID: "custom:lint", Kind: protocol.KindLint, Label: "lint", Command: "a && b > c", Cwd: ".", TimeoutMs: 5,
		Paths: []string{"src"},
	}
	for range 2 {
		_, err := AddCheck(ws, Project, check)
		must(t, err)
	}
	equal(t, load(t, ws).Checks[2:], []protocol.Check{check})
	if text := contents(t, ws, projectFile); !strings.Contains(text, `"old"},
      {
        "name": "lint",
        "command": "a && b > c",`) {
		t.Errorf("got %s", text)
	}
	_, err := RemoveCheck(ws, Project, "lint")
	must(t, err)
	equal(t, contents(t, ws, projectFile), before)

	_, err = RemoveCheck(ws, Project, "theirs")
	mentions(t, err, "remove it from .ironbee/config.json:1")
	_, err = RemoveCheck(ws, Project, "e2")
	mentions(t, err, `did you mean "e2e"`)

	_, err = AddCheck(ws, Local, protocol.Check{ID: "e2e", Argv: []string{"run"}})
	must(t, err)
	equal(t, load(t, ws).Checks[1].Argv, []string{"run"})
	warning, err := RemoveCheck(ws, Local, "custom:e2e")
	must(t, err)
	equal(t, []string{warning, contents(t, ws, localFile)},
		[]string{"custom:e2e is still declared by " + projectFile + ":5", "{}\n"})
}

func TestGetAndListSayWhereEachValueCameFrom(t *testing.T) {
	ws := untrusted(t, files{
		globalFile: `{"params": {"token": "secret"}, "verification": {"model": "a"}}`,
		ironBeeFile: "{\"verification\": {\n\"auto\": true, \"model\": {\"codex\": \"b\"}, \"checks\": [{\"name\": " +
			"\"a\", \"command\": \"b\"}]}}",
	})
	rows, err := List(ws)
	must(t, err)
	byKey := map[string]protocol.Setting{}
	for _, row := range rows {
		byKey[row.Key] = row
	}
	equal(t, byKey[keyMode],
		protocol.Setting{Key: keyMode, Value: "enforce", Layer: "project", File: ironBeeFile, Line: 2})
	equal(t, byKey["maxRetries"], protocol.Setting{Key: "maxRetries", Value: 3})
	equal(t, []any{byKey["verification.checks[custom:a]"].Withheld, byKey["params.token"].Value},
		[]any{true, "(hidden)"})
	for key, want := range map[string]any{
		"params.token": "secret", "params.other": nil, keyChecks: nil, "verification.model.claude": "a",
		keyModel: map[string]any{"claude": "a", "codex": "b"}, "ui": map[string]any{"receipt": "quiet"},
	} {
		got, err := Get(ws, key)
		must(t, err)
		equal(t, got.Value, want)
	}
	_, err = Get(ws, "ui.reciept")
	mentions(t, err, `did you mean "ui.receipt"`)
}

func TestLocalSettingsAddNothingToGitStatus(t *testing.T) {
	for ignore, want := range map[string]string{"": "", "mine": "?? .proofmark/.gitignore\n"} {
		ws := trusted(t, nil)
		if ignore != "" {
			must(t, workspace.WriteFile(filepath.Join(ws.Root, ".proofmark", ".gitignore"), []byte(ignore), 0o644))
		}
		set(t, ws, Local, "maxRetries", "1")
		git := exec.Command("sh", "-c", "git init -q && git status --porcelain -uall")
		git.Dir, git.Env = ws.Root, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
		out, err := git.Output()
		must(t, err)
		equal(t, string(out), want)
	}
}

func TestEditsAtOnceAreAllKept(t *testing.T) {
	ws := trusted(t, nil)
	var group sync.WaitGroup
	for i := range 12 {
		group.Go(func() {
			if _, err := Set(ws, Global, fmt.Sprintf("params.p%d", i), "v"); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	equal(t, len(load(t, ws).Params), 12)
}

func TestAnyEditsKeepCommentsAndOtherKeys(t *testing.T) {
	keys := []string{"node.enable", "verification.fix", "verification.strict", "verification.context.enable"}
	rapid.Check(t, func(t *rapid.T) {
		var text strings.Builder
		for _, token := range strings.Fields(
			`{ "verification" : { "fix" : true , "strict" : true ? } , "node.enable" : true ? }`) {
			if token == "?" {
				token = rapid.SampledFrom([]string{"", ","}).Draw(t, "comma")
			}
			text.WriteString(token)
			gaps := []string{"", " ", "\n", "\r\n\t"}
			if strings.Contains("{},", token) || token == "true" {
				gaps = append(gaps, " // c\n", "/* c */")
			}
			text.WriteString(rapid.SampledFrom(gaps).Draw(t, "gap"))
		}
		d, err := newDocument("file", []byte(text.String()))
		if err != nil {
			t.Fatal(err)
		}
		want := map[string]any{keys[0]: true, keys[1]: true, keys[2]: true}
		for range 6 {
			if key := rapid.SampledFrom(keys).Draw(t, "key"); rapid.Bool().Draw(t, "unset") {
				delete(want, key)
				_, err = d.unset(key)
			} else {
				want[key] = false
				err = d.set(strings.Split(key, "."), jsonedit.Marshal(false))
			}
			entries, warnings, _ := parse(source{dialect: proofmark}, declared(nil, platforms()), d.Text())
			got := map[string]any{}
			for _, e := range entries {
				got[e.key] = e.value
			}
			if err != nil || warnings != nil || fmt.Sprint(got) != fmt.Sprint(want) ||
				strings.Count(string(d.Text()), " c") != strings.Count(text.String(), " c") {
				t.Fatalf("%v %v: %q became %q, want %v", err, warnings, text.String(), d.Text(), want)
			}
		}
	})
}
