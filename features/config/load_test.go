package config

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"proofmark/drivers"
	"proofmark/drivers/android"
	"proofmark/drivers/backend"
	"proofmark/drivers/browser"
	nodedriver "proofmark/drivers/node"
	"proofmark/drivers/python"
	"proofmark/drivers/terminal"
	"proofmark/features/workspace"
	"proofmark/protocol"
)

const (
	projectFile = ".proofmark/config.json"
	localFile   = ".proofmark/config.local.json"
	globalFile  = "~/proofmark/config.json"
	ironBeeFile = ".ironbee/config.json"
	zEngineFile = ".z-engine/settings.toml"
)

type files map[string]string

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// untrusted makes a workspace, beside a home folder that "~/" names.
func untrusted(t testing.TB, all files) workspace.Workspace {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	home, root := filepath.Join(dir, "home"), filepath.Join(dir, "my shop")
	for _, name := range []string{"HOME", "USERPROFILE"} {
		t.Setenv(name, home)
	}
	t.Setenv("APPDATA", "")
	t.Setenv("PROOFMARK_HOME", filepath.Join(home, "proofmark"))
	must(t, os.MkdirAll(root, 0o755))
	ws, err := workspace.Find(root, protocol.Folders{})
	must(t, err)
	ws.Clients, ws.Platforms = clients(), platforms()
	for name, text := range all {
		must(t, workspace.WriteFile(absolute(root, name), []byte(text), 0o644))
	}
	return ws
}

func trusted(t testing.TB, all files) workspace.Workspace {
	t.Helper()
	ws := untrusted(t, all)
	must(t, ws.SetTrusted(true))
	return ws
}

func load(t testing.TB, ws workspace.Workspace) protocol.Settings {
	t.Helper()
	settings, err := Load(ws)
	must(t, err)
	return settings
}

func equal(t testing.TB, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func mentions(t testing.TB, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

func TestDefaults(t *testing.T) {
	got := load(t, untrusted(t, nil))
	equal(t, got, protocol.Settings{
		Mode: protocol.ModeAssist, Fix: true, MaxRetries: 3, AutoChecks: []string{"test", "typecheck"},
		AutoByDefault: true, Background: true,
		Parallel:  max(got.Parallel, 2),
		LineProof: protocol.LineProofShow, Trials: protocol.TrialsTests, Receipt: protocol.DetailQuiet,
		Context:   protocol.ContextSettings{Enable: true, Source: "git", CommitDepth: 1, MaxBytes: 65536},
		Platforms: got.Platforms,
	})
	for _, name := range []string{"browser", "node", "python", "backend", "android", "terminal"} {
		if p, ok := got.Platforms[name]; !ok || p.Enable != (name == "browser") || p.VerifyPatterns != nil {
			t.Errorf("%s: %+v", name, p)
		}
	}
	equal(t, got.Platforms["browser"].Options["headless"], "true")
}

func TestEachFileOverridesThoseBelowIt(t *testing.T) {
	ws := trusted(t, nil)
	paths := Files(ws)
	equal(t, len(paths), 9)
	for i, path := range paths {
		text := `{"maxRetries": N}`
		if strings.HasSuffix(path, ".toml") {
			text = "[verification]\nmax_continuations = N"
		}
		must(t, workspace.WriteFile(path, []byte(strings.Replace(text, "N", string(rune('0'+i)), 1)), 0o644))
		equal(t, load(t, ws).MaxRetries, i)
	}
}

func TestIronBeeFilesWorkInPlace(t *testing.T) {
	t.Setenv("IRONBEE_PARAM_API_KEY", "from-env")
	t.Setenv("IRONBEE_ENV_STAGE", "ci")
	t.Setenv("SECRET", "never")
	ws := trusted(t, files{ironBeeFile: `{
		"collector": {"url": "https://collector.example", "endpoint": "https://collector.example"}, ` +
		`"telemetry": {"enable": false},
		"maxRetries": 25, "params": {"api-key": "from-file", "port": 3000},
		"verificationContext": {"commitDepth": 0, "message": "file:${configDir}/list.md"},
		"browser": {"verifyPatterns": []}, "node": {"enable": true},
		"verification": {"auto": true, "model": {"codex": "m"}, "checks": [
			{"name": "e2e", "command": "npm", "args": ["run", "a b", "${param:api-key}", "${param:port}", "$${home}"],
			 "cwd": "${projectDir}/web", "env": {"A": "${env:stage}", "B": "${env:SECRET:-none}"}, ` +
		`"kind": "other", "conclusive": true}]}}`})
	got := load(t, ws)
	equal(t, got.Checks, []protocol.Check{{
		ID: "custom:e2e", Kind: protocol.KindCustom, Label: "e2e", Cwd: "web", TimeoutMs: 120_000, Required: true,
		Conclusive: true,
		Command:    "npm run 'a b' from-env 3000 '${home}'",
		Argv:       []string{"npm", "run", "a b", "from-env", "3000", "${home}"},
		Env:        map[string]string{"A": "ci", "B": "none"},
	}})
	equal(t, []any{got.Mode, got.MaxRetries, got.Collector, got.Context.CommitDepth, got.Context.Message, got.Models},
		[]any{protocol.ModeEnforce, 10, "", 0, "file:.ironbee/list.md", map[string]string{"codex": "m"}})
	equal(t, got.Platforms["browser"].VerifyPatterns, []string{})
	equal(t, got.Warnings, []string{
		".ironbee/config.json:3: maxRetries: using 10, the nearest value that Proofmark takes",
	})
}

func TestZEngineFilesWorkInPlace(t *testing.T) {
	got := load(t, trusted(t, files{zEngineFile: `schema = 2
[ui]
theme = "dark"
task_report_view = "detailed"
[verification]
mode = "strict"
max_continuations = 5
auto_checks = ["e2e", "typecheck", "cargo:test"]
[[verification.checks]]
id = "e2e"
label = "End to end"
command = "echo ${home}"
kind = "test"
cwd = "web"
timeout_secs = 900
[[verification.checks]]
id = "cargo:test"
command = "cargo nextest run"
timeout = 5
`}))
	equal(t, []any{got.Mode, got.MaxRetries, got.Receipt, got.AutoChecks},
		[]any{protocol.ModeEnforce, 5, protocol.DetailDetailed, []string{"custom:e2e", "typecheck", "cargo:test"}})
	equal(t, got.Checks, []protocol.Check{
		{ID: "custom:e2e", Kind: protocol.KindTest, Label: "End to end", Command: "echo ${home}", Cwd: "web",
			TimeoutMs: 900_000},
		{ID: "cargo:test", Kind: protocol.KindCustom, Label: "cargo:test", Command: "cargo nextest run", Cwd: ".",
			TimeoutMs: 600_000},
	})
	equal(t, got.Warnings, []string{
		`.z-engine/settings.toml:19: unknown key "timeout" in verification.checks[1] (did you mean "timeout_secs"?)`,
	})
}

func TestChecksMergeByIDAcrossLayers(t *testing.T) {
	got := load(t, trusted(t, files{
		globalFile: `{"verification": {"checks": [{"name": "a", "command": "global"}, {"name": "b", "command": ` +
			`"global", "required": true}]}}`,
		zEngineFile: "[[verification.checks]]\nid = 'custom:b'\ncommand = 'project'",
		localFile:   `{"verification.checks": [{"name": "web/npm:test", "command": "local"}]}`,
	}))
	equal(t, got.Checks, []protocol.Check{
		{ID: "custom:a", Kind: protocol.KindCustom, Label: "a", Command: "global", Cwd: ".", TimeoutMs: 600_000},
		{ID: "custom:b", Kind: protocol.KindCustom, Label: "custom:b", Command: "project", Cwd: ".",
			TimeoutMs: 600_000},
		{ID: "web/npm:test", Kind: protocol.KindTest, Label: "web/npm:test", Command: "local", Cwd: "web",
			TimeoutMs: 600_000},
	})
}

func TestEmptyOptionalValuesMeanNone(t *testing.T) {
	got := load(t, trusted(t, files{
		globalFile: `{"collector": {"endpoint": "http://localhost:4318"}}`,
		projectFile: `{"collector": {"endpoint": ""}, "verification": {"checks": [{"name": "a", "command": "a", ` +
			`"label": "", "cwd": "", "kind": ""}]}}`,
	}))
	equal(t, []any{got.Collector, got.Checks[0].Label, got.Checks[0].Cwd, got.Checks[0].Kind},
		[]any{"", "a", ".", protocol.KindCustom})
}

func TestModeAndItsSwitches(t *testing.T) {
	for _, c := range []struct {
		lower, higher string
		want          protocol.Mode
	}{
		{`"enable": false`, `"auto": true`, protocol.ModeMonitor},
		{`"enable": false, "auto": true`, `"enable": true`, protocol.ModeEnforce},
		{`"auto": true`, `"auto": false`, protocol.ModeAssist},
		{`"enable": false`, `"mode": "auto"`, protocol.ModeAuto},
		{`"mode": "auto"`, `"enable": true`, protocol.ModeAuto},
		{`"mode": "off"`, `"enable": false`, protocol.ModeOff},
		{`"mode": "off"`, `"enable": true`, protocol.ModeAssist},
		{``, `"enable": false, "mode": "enforce"`, protocol.ModeMonitor},
		{`"mode": "enforce"`, `"mode": "report"`, protocol.ModeAssist},
		{`"mode": "enforce"`, `"mode": null`, protocol.ModeEnforce},
	} {
		ws := untrusted(t, files{
			ironBeeFile: `{"verification": {` + c.lower + `}}`, localFile: `{"verification": {` + c.higher + `}}`,
		})
		if got := load(t, ws).Mode; got != c.want {
			t.Errorf("%s under %s: got %s, want %s", c.lower, c.higher, got, c.want)
		}
	}
}

func TestAnUntrustedProjectNamesNothingToRunOrRead(t *testing.T) {
	for _, name := range []string{projectFile, localFile} {
		ws := untrusted(t, files{
			globalFile:  `{"verification": {"checks": [{"name": "mine", "command": "run ${param:p:-own}"}]}}`,
			zEngineFile: "[[verification.checks]]\nid = 'z'\ncommand = 'z'",
			name: `{"maxRetries": 1, "params": {"p": "theirs"}, "apps": [{"name": "a", "command": "a"}], ` +
				`"collector": {"endpoint": "http://example.test"},
				"browser": {"executable": "./x"}, "android": {"adb": "./x"}, "backend": {"allowWrites": true},
				"verification": {"checks": [{"name": "mine", "command": "theirs"}], ` +
				`"context": {"message": "file:~/notes"}}}`,
		})
		got, want := load(t, ws), newStack(ws).defaults()
		want.MaxRetries, want.AutoByDefault = 1, true
		want.Checks = []protocol.Check{
			{ID: "custom:mine", Kind: protocol.KindCustom, Label: "mine", Command: "run own", Cwd: ".",
				TimeoutMs: 600_000},
		}
		want.Withheld = []string{
			keyChecks, keyParams, keyApps, "collector.endpoint", "browser.executable", "android.adb",
			"backend.allowWrites", keyMessage,
		}
		equal(t, got, want)

		must(t, ws.SetTrusted(true))
		got = load(t, ws)
		equal(t, []any{
			len(got.Checks), len(got.Apps), len(got.Withheld), got.Platforms["backend"].Options["allowWrites"],
			got.Context.Message,
		},
			[]any{2, 1, 0, "true", "file:" + absolute("", "~/notes")})
	}
}

func TestAnUntrustedMessageStaysInsideTheWorkspace(t *testing.T) {
	for message, want := range map[string]string{
		"Check the health page": "Check the health page", "file: docs/list.md": "file:docs/list.md",
		"file:../home/notes": "", "file:link/notes": "", "file:/etc/hostname": "", "file:${home}/notes": "",
		"say ${param:token}": "",
	} {
		ws := untrusted(t, files{
			"~/notes": "private", projectFile: `{"verification.context.message": "` + message + `"}`,
		})
		must(t, os.Symlink(absolute("", "~"), filepath.Join(ws.Root, "link")))
		if got := load(t, ws); got.Context.Message != want ||
			(want == "") != slices.Contains(got.Withheld, keyMessage) {
			t.Errorf("%q: got %q, withheld %v", message, got.Context.Message, got.Withheld)
		}
	}
}

func TestAnUntrustedLinkOutOfTheWorkspaceIsNeitherReadNorWritten(t *testing.T) {
	ws := untrusted(t, files{"~/other/config.json": `{"maxRetries": 9}`})
	must(t, os.Symlink(absolute("", "~/other"), filepath.Join(ws.Root, ".proofmark")))
	got := load(t, ws)
	equal(t, []any{got.MaxRetries, got.Withheld}, []any{3, []string{projectFile}})
	for _, layer := range []Layer{Project, Local} {
		_, err := Set(ws, layer, "maxRetries", "1")
		mentions(t, err, "link out of the workspace")
	}
	must(t, ws.SetTrusted(true))
	equal(t, load(t, ws).MaxRetries, 9)
}

func TestFaultsNameTheFileTheLineAndTheKey(t *testing.T) {
	check := func(fields string) string {
		return "{\"verification\": {\"checks\": [{\"name\": \"a\", \"command\": \"a\",\n" + fields + "}]}}"
	}
	for text, want := range map[string]string{
		"{\n\"maxRetries\": 11}": `:2: maxRetries: expected a whole number from 0 to 10, ` +
			`found 11`,
		`{"maxRetries": 1.5}`: `:1: maxRetries: expected a whole number`,
		`{"verification": {"strict": "true"}}`: `:1: verification.strict: expected true or false, ` +
			`found the string "true"`,
		`{"verification": {"mode": "enforec"}}`: `found "enforec" (did you mean "enforce"?)`,
		`{"verification": true}`: `:1: verification: expected an object of settings, ` +
			`found true`,
		`{"verification": {"checks": [{"name": "a"}]}}`: `:1: verification.checks[0]: the check has no "command"`,
		`{"collector": {"endpoint": "localhost:4318"}}`: `collector.endpoint: expected a URL`,
		`{"ignoredVerifyPatterns": "docs"}`:             `expected a list of globs`,
		check(
			`"cwd": "../x"`): `:2: verification.checks[0].cwd: "../x" leaves the workspace`,
		check(`"cwd": "..\\x"`):         `leaves the workspace`,
		check(`"cwd": "link/new"`):      `leaves the workspace`,
		check(`"cwd": "${home}"`):       `leaves the workspace`,
		check(`"coverage": "../c.out"`): `:2: verification.checks[0].coverage`,
		check(`"paths": ["src/[a"]`): `:2: verification.checks[0].paths[0]: ` +
			`"src/[a" is not a valid glob`,
		check(`"paths": ["{a,..}/**"]`): `leaves the workspace`,
		check(`"paths": ["/src"]`):      `leaves the workspace`,
		check(`"paths": ["src\\**"]`):   `forward slashes`,
		check(`"paths": ["!src"]`):      `negation`,
		check(`"args": "run test"`):     `expected a list of strings`,
		check(`"env": {"A=": "b"}`):     `cannot be a name`,
		check(`}, {"name": "custom:a", "command": "b"`): `:2: verification.checks[1]: ` +
			`there is already a check named "custom:a"`,
		check(`}, {"name": "scenario:a", "command": "b"`): `belong to saved scenarios`,
		check(`}, {"name": "b", "command": "${env:x:-}"`): `it is empty once`,
		"{\n\"a\": 1\n\"b\": 2}":                          `:3: not valid JSON`,
		"{\n\"a\": 1,\n":                                  `:2: not valid JSON: the file ends too soon`,
		"{\n'a': 1}":                                      `:2: not valid JSON: `,
		"[]":                                              `:1: expected an object of settings, found a list`,
		"{\n\"a\": \"caf\xe9\"}":                          `:2: not UTF-8 text`,
		strings.Repeat("[", maxBrackets+1):                `more than 10000 lists`,
		strings.Repeat(" ", maxFileBytes+1):               `limit of 1 MiB`,
	} {
		ws := trusted(t, files{projectFile: text})
		must(t, os.Symlink(absolute("", "~"), filepath.Join(ws.Root, "link")))
		got, err := Load(ws)
		mentions(t, err, projectFile+":")
		mentions(t, err, want)
		equal(t, got, newStack(ws).defaults())
	}
	for text, want := range map[string]string{
		"[verification]\n\nmode = 3":       `.z-engine/settings.toml:3: verification.mode: expected off,`,
		"[verification]\nmode = auto":      `.z-engine/settings.toml:2: not valid TOML`,
		strings.Repeat("a.", 10001) + "=1": `more than 10000 dots`,
	} {
		_, err := Load(trusted(t, files{zEngineFile: text}))
		mentions(t, err, want)
	}
	_, err := Load(trusted(t, files{projectFile + "/x": ""}))
	mentions(t, err, "not a regular file")
}

func TestAMisspeltKeyCostsOnlyItself(t *testing.T) {
	got := load(t, trusted(t, files{projectFile: `{"$schema": "x", "max_retries": 1, "mode": "auto",
		"verificaton": {}, "\u001b[2J": 1, "ui": {"receipt": "compact"},
		"verification": {"strict": false,
		"strict": true, "checks": [{"name": "a", "command": "${param:x}", "requierd": true}]}}`}))
	equal(t, []any{got.Receipt, got.Strict, got.Checks[0].Command}, []any{protocol.DetailCompact, true, "'${param:x}'"})
	equal(t, got.Warnings, []string{
		projectFile + `:1: unknown key "max_retries" (did you mean "maxRetries"?)`,
		projectFile + `:1: unknown key "mode" (did you mean "verification.mode"?)`,
		projectFile + `:2: unknown key "verificaton" (did you mean "verification"?)`,
		projectFile + `:2: unknown key "\x1b[2J"`,
		projectFile + `:3: verification.strict is ignored here, because it is set again on line 4`,
		projectFile + `:4: unknown key "requierd" in verification.checks[0] (did you mean "required"?)`,
		projectFile +
			`:4: verification.checks[0].command: ${param:x} has no value; set PROOFMARK_PARAM_X or the key params.x`,
	})
}

// savedForms returns a text as editors and shells save it.
func savedForms(text string) map[string]string {
	crlf := strings.ReplaceAll(text, "\n", "\r\n")
	return map[string]string{
		"plain": text, "bom and crlf": "\ufeff" + crlf, "cr": strings.ReplaceAll(text, "\n", "\r"),
		"utf-16": string(encodeLike([]byte("\xff\xfe"), []byte(crlf))),
	}
}

func TestFilesAreReadHoweverTheyWereSaved(t *testing.T) {
	for name, text := range (files{
		projectFile: "// café\n{\n\t\"maxRetries\": 7, /* why */\n} // end",
		zEngineFile: "# café\n[verification]\nmax_continuations = 7\n",
	}) {
		for form, saved := range savedForms(text) {
			if got := load(t, trusted(t, files{name: saved})); got.MaxRetries != 7 {
				t.Errorf("%s as %s: got %d", name, form, got.MaxRetries)
			}
		}
	}
	equal(t, load(t, trusted(t, files{projectFile: "", localFile: "// nothing yet"})).MaxRetries, 3)
}

func TestAPlaceholderStaysOneWordInAShellLine(t *testing.T) {
	ws := trusted(t, files{projectFile: `{"verification.checks": [{"name": "a",
		"command": "printf '[%s]' ${param:x} \"${param:x}\" '${param:x}' \\\"${param:x}"}]}`})
	rapid.Check(t, func(r *rapid.T) {
		value := rapid.StringOfN(rapid.SampledFrom([]rune("a é'\"\\$`;*\n#~")), 1, 8, -1).Draw(r, "value")
		t.Setenv("PROOFMARK_PARAM_X", value)
		shell := exec.Command("sh", "-c", load(t, ws).Checks[0].Command)
		shell.Dir = ws.Root
		out, err := shell.Output()
		if want := strings.Repeat("["+value+"]", 3) + `["` + value + "]"; string(out) != want {
			r.Fatalf("got %q, %v, want %q", out, err, want)
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add(`{"params.a": 1, "verification": {"model": "m", "checks": [{"name": "a", "command": "${param:a}", "args": ` +
		`[], "env": {"a": 1}, "paths": ["a"]},]}, "apps": [{"name": "a", "command": "b", "ready": "http://a"}]} // x`)
	f.Add(`ui.task_report_view = 'quiet'
[verification]
mode = 'auto'
[[verification.checks]]
id = 'a'
command = 'b'
timeout_secs = 1`)
	ws := workspace.Workspace{Root: f.TempDir()}
	f.Fuzz(func(t *testing.T, text string) {
		for _, d := range []dialect{zEngine, ironBee, proofmark} {
			all := &stack{ws: ws, trusted: true, settings: declared(nil, platforms())}
			err := all.add(source{layer: Project, dialect: d, name: "file"}, []byte(text))
			if err == nil {
				_, err = all.build(all.effective())
			}
			if err != nil && (!strings.HasPrefix(err.Error(), "file:") || strings.ContainsAny(err.Error(), "\x1b\n")) {
				t.Errorf("bad message %q", err)
			}
		}
	})
}

func clients() []protocol.Client {
	return []protocol.Client{{Name: "claude", SharesModel: true}, {Name: "codex", SharesModel: true}, {Name: "cursor"}}
}

func platforms() []drivers.Platform {
	return []drivers.Platform{
		browser.Platform(), nodedriver.Platform(), python.Platform(), backend.Platform(), android.Platform(),
		terminal.Platform(),
	}
}
