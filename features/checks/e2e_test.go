//go:build e2e

package checks

import (
	"io"
	"strings"
	"testing"

	"proofmark/features/runner/execute"
	"proofmark/features/toolchains/builtin"
	"proofmark/protocol"
)

// verify runs what a change to file needs, and returns the last outcome.
func (p *project) verify(file string) protocol.Outcome {
	fingerprint := p.take()
	files := p.repo.FS(fingerprint)
	var outcome protocol.Outcome
	for _, choice := range Select(languages, p.catalog(fingerprint), []string{file}, []string{"test"}) {
		if choice.Chosen {
			outcome = execute.Execute(p.t.Context(), builtin.All(), p.ws.Root, prepared(p.ws.Root, choice.Check, files),
				io.Discard)
			if outcome.Doubt = doubtOf(p.ws.Root, choice.Check, files, outcome,
				""); outcome.Status != protocol.RunPassed {
				break
			}
		}
	}
	return outcome
}

// In each project the last chosen check tests that a source says 42, but
// reaches that source only by way of a build or of another sub-project.
func TestE2ETheChosenChecksSeeTheChange(t *testing.T) {
	for name, c := range map[string]struct {
		source, setup string
		files         tree
	}{
		"ctest needs a rebuild": {"a.c", "cmake -B build", tree{
			"CMakeLists.txt": "cmake_minimum_required(VERSION 3.20)\nproject(a " +
				"C)\nenable_testing()\nadd_executable(a a.c)\nadd_test(NAME a COMMAND a)\n",
			"a.c": "int main(void) { return 42 - 6 * 7; }\n",
		}},
		"tests import a sibling's ignored dist": {"lib/src.js", "npm install --offline --no-audit", tree{
			"package.json": `{"workspaces": ["lib", "web"]}`,
			"lib/package.json": `{"name": "lib", "version": "1.0.0", "main": "dist/index.js",
				"scripts": {"build": "mkdir -p dist && cp src.js dist/index.js"}}`,
			"lib/src.js":       "module.exports = 42;\n",
			"web/package.json": `{"name": "web", "dependencies": {"lib": "*"}, "scripts": {"test": "node --test"}}`,
			"web/a.test.js": "require('node:test')('a', () => require('node:assert').equal(require('lib'), " +
				"6 * 7));\n",
		}},
		"a crate's dependant": {"base/src/lib.rs", "cargo generate-lockfile --offline", tree{
			"Cargo.toml":      "[workspace]\nmembers = [\"base\", \"top\"]\n",
			"base/Cargo.toml": "[package]\nname = \"base\"\nversion = \"0.1.0\"\n",
			"base/src/lib.rs": "pub const N: i32 = 42;\n",
			"top/Cargo.toml": "[package]\nname = \"top\"\nversion = \"0.1.0\"\nedition = " +
				"\"2021\"\n[dependencies]\nbase = { path = \"../base\" }\n",
			"top/src/lib.rs": "#[test]\nfn a() { assert_eq!(base::N, 6 * 7); }\n",
		}},
		"unittest without a manifest": {"a.py", "true", tree{
			"a.py": "N = 42\n",
			"tests/test_a.py": "import unittest, a\nclass A(unittest.TestCase):\n    def test_a(self): " +
				"self.assertEqual(a.N, 6 * 7)\n",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			c.files[".gitignore"] = "build\ndist\nnode_modules\ntarget\n__pycache__\n"
			p := newProject(t, c.files)
			p.run(strings.Fields(c.setup)...)
			if got := p.verify(c.source); got.Status != protocol.RunPassed || got.Tests == nil ||
				got.Tests.Passed != 1 || got.Doubt != "" {
				t.Fatalf("before the change: %+v", got)
			}
			p.write(tree{c.source: strings.Replace(c.files[c.source], "42", "100", 1)})
			if got := p.verify(c.source); got.Status != protocol.RunFailed {
				t.Fatalf("after the change: %+v", got)
			}
		})
	}
}
