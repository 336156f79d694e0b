package node

import (
	"os"
	"testing"
	"testing/fstest"

	"proofmark/features/toolchains"
	"proofmark/protocol"
)

type tree map[string]string

func (files tree) fs() fstest.MapFS {
	all := fstest.MapFS{}
	for name, text := range files {
		all[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return all
}

func passOf(root, script string, files tree, agentOutput string) toolchains.Pass {
	return toolchains.Pass{
		Root: root, Files: files.fs(), AgentOutput: agentOutput,
		Check: protocol.Check{
			Kind: protocol.KindTest, Ecosystem: "node", Cwd: ".", Command: "npm test", Script: script,
		},
		Outcome: protocol.Outcome{Status: protocol.RunPassed, Tests: &protocol.TestCounts{Passed: 1}},
	}
}

func TestOldNodeModules(t *testing.T) {
	manifest := func(version string) string {
		return `{"scripts": {"test": "jest"}, "dependencies": {"pad": "` + version + `"}}`
	}
	for name, c := range map[string]struct {
		files tree
		want  string
	}{
		"current": {tree{"package-lock.json": `{"packages": {"node_modules/pad": {"version": "1.2.0"}, ` +
			`"node_modules/absent": {"version": "1.0.0"}}}`}, ""},
		"manifest bump": {tree{"package.json": manifest("^2.0.0")},
			"node_modules has pad 1.2.0, but package.json asks for ^2.0.0: run `npm install`"},
		"indirect bump": {tree{"package-lock.json": `{"packages": {"node_modules/deep": {"version": "3.1.0"}}}`},
			"node_modules has deep 3.0.0, but package-lock.json has 3.1.0: run `npm install`"},
		"pnpm current": {tree{"pnpm-lock.yaml": "packages:\n  pad@1.2.0:\n"}, ""},
		"pnpm bump": {tree{"pnpm-lock.yaml": "packages:\n  pad@1.3.0:\n"},
			"node_modules has pad 1.2.0, but pnpm-lock.yaml has another version: run `pnpm install`"},
		"yarn current": {tree{"yarn.lock": "pad@^1.0.0:\n  version \"1.2.0\"\n"}, ""},
		"yarn bump": {tree{"yarn.lock": "\"pad@npm:^1.0.0\":\n  version: 1.3.0\n"},
			"node_modules has pad 1.2.0, but yarn.lock has another version: run `yarn install`"},
	} {
		root := t.TempDir()
		installed := tree{
			"node_modules/pad/package.json":  `{"version": "1.2.0"}`,
			"node_modules/deep/package.json": `{"version": "3.0.0"}`,
		}
		if err := os.CopyFS(root, installed.fs()); err != nil {
			t.Fatal(err)
		}
		if c.files["package.json"] == "" {
			c.files["package.json"] = manifest("^1.0.0")
		}
		if got := doubt(passOf(root, "jest", c.files, "")); got != c.want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestTurborepoReplaysOnlyTasksThatSeeTheirDependencies(t *testing.T) {
	for tasks, blind := range map[string]bool{
		`"test": {}`:                        true,
		`"test": {"dependsOn": ["^build"]}`: false,
		`"test": {"dependsOn": ["build"]}, "build": {"dependsOn": ["^build"]}, // all`: false,
		`"test": {"dependsOn": ["test"]}`:                                              true,
		`"test": {"dependsOn": ["^build"], "inputs": ["test/**"]}`:                     true,
		`"test": {"dependsOn": ["^build"]}, "web#test": {}`:                            true,
	} {
		files := tree{
			"package.json": `{"scripts": {"test": "turbo run test"}}`,
			"turbo.json":   `{"tasks": {` + tasks + "\n}}",
		}
		pass := func(output string) toolchains.Pass { return passOf(t.TempDir(), "turbo run test", files, output) }
		forced := prepare(nil, "", pass("").Check, files.fs()).Env["TURBO_FORCE"] != ""
		replayed := doubt(pass("web:test: cache hit, replaying logs 1a"))
		ran := doubt(pass("web:test: cache miss, executing 1a"))
		if forced != blind || (replayed != "") != blind || ran != "" {
			t.Errorf("%s: forced %v, doubts %q and %q", tasks, forced, replayed, ran)
		}
	}
}

func TestTheAgentsDryRunOfMochaProvesNothing(t *testing.T) {
	for _, c := range []struct {
		script string
		files  tree
		dry    bool
	}{
		{"mocha --dry-run", tree{}, true},
		{"mocha", tree{".mocharc.yml": "dry-run: true\n"}, true},
		{"mocha", tree{"package.json": `{"mocha": {"dryRun": true}}`}, true},
		{"mocha", tree{".mocharc.json": `{"dry-run": false}`}, false},
		{"mocha", tree{"package.json": `{"scripts": {"pack": "npm pack --dry-run"}}`}, false},
	} {
		pass := passOf(t.TempDir(), c.script, c.files, "  1 passing (2ms)\n")
		pass.ByAgent = true
		if got := doubt(pass); (got == dryRun) != c.dry {
			t.Errorf("%s with %v: got %q", c.script, c.files, got)
		}
	}
}
