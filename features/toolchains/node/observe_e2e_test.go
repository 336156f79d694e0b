//go:build (e2e || bench) && unix

package node_test

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"proofmark/features/coverage"
	"proofmark/features/runner"
	"proofmark/features/runner/execute"
	"proofmark/features/toolchains"
	"proofmark/features/toolchains/node"
	"proofmark/protocol"
)

// testRunner is a script, and the lines with which its test files begin.
type testRunner struct{ name, script, imports string }

func testRunners() []testRunner {
	return []testRunner{
		{"node", "node --test test/*.test.js",
			"const { describe, it } = require('node:test');\nconst { sum } = require('../sum.js');\n"},
		{"mocha", "mocha", "const { sum } = require('../sum.js');\n"},
		{"jest", "jest --runInBand", "const { sum } = require('../sum.js');\n"},
		{"vitest", "vitest run --globals", "import { sum } from '../sum.js';\n"},
	}
}

// project writes a package whose test files have these bodies, and returns a run of its tests.
func (r testRunner) project(tb testing.TB, sum string, bodies ...string) toolchains.Execution {
	root, err := filepath.EvalSymlinks(tb.TempDir())
	must(tb, err)
	export := "exports.sum = sum;\n"
	if strings.HasPrefix(r.imports, "import") {
		export = "export { sum };\n"
	}
	manifest := fmt.Sprintf(`{"scripts": {"test": %q}}`, r.script)
	files := map[string]string{"package.json": manifest, "sum.js": sum + export}
	for i, body := range bodies {
		files[fmt.Sprintf("test/%d.test.js", i)] = r.imports + body
	}
	must(tb, os.Mkdir(filepath.Join(root, "test"), 0o700))
	must(tb, os.Mkdir(filepath.Join(root, "node_modules"), 0o700))
	for name, text := range files {
		must(tb, os.WriteFile(filepath.Join(root, name), []byte(text), 0o600))
	}
	programs := filepath.Join(os.Getenv("PROOFMARK_TOOLS"), "coverage-node/node_modules/.bin")
	must(tb, os.Symlink(programs, filepath.Join(root, "node_modules/.bin")))
	check := protocol.Check{
		ID: "npm:test", Kind: protocol.KindTest, Ecosystem: "node", Cwd: ".", Command: "npm test", Script: r.script,
		Env: map[string]string{"npm_config_update_notifier": "false"},
	}
	return toolchains.Execution{
		Subject: coverage.Subject{
			Root: root, Check: check, Files: os.DirFS(root), Languages: toolchains.Set{node.Toolchain()}.Languages(),
		},
		Changed: []string{"sum.js"}, Measure: []string{"sum.js"}, Thorough: true,
		Scratch: filepath.Join(tb.TempDir(), "a scratch"),
	}
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func TestE2EAFailureHasItsResultAndCanBeRepeatedAlone(t *testing.T) {
	set := toolchains.Set{node.Toolchain()}
	for _, r := range testRunners() {
		t.Run(r.name, func(t *testing.T) {
			x := r.project(t, "const sum = () => 1;\n",
				"describe('cart', () => { it('adds (a+b)', () => { throw new Error('wrong'); }); });",
				"it('passes', () => {}); it.skip('waits', () => {});")
			seen := runner.Observe(t.Context(), set, x, io.Discard)
			failed := runner.FailedTests(seen.Outcome)
			if len(failed) != 1 {
				t.Fatalf("failures: %+v", seen.Outcome)
			}
			want := []protocol.TestResult{
				{Path: "test/0.test.js", Name: failed[0].Name, Status: protocol.TestFailed},
				{Path: "test/1.test.js", Name: "passes", Status: protocol.TestPassed},
				{Path: "test/1.test.js", Name: "waits", Status: protocol.TestSkipped},
			}
			slices.SortFunc(seen.Results, func(a, b protocol.TestResult) int {
				return strings.Compare(a.Path+a.Name, b.Path+b.Name)
			})
			if !slices.Equal(seen.Results, want) {
				t.Errorf("results %+v, want %+v", seen.Results, want)
			}
			only, picks := set.Only(x.Check, failed)
			again := execute.Execute(t.Context(), set, x.Root, only, io.Discard)
			if !picks || again.Tests == nil || again.Tests.Failed != 1 || again.Tests.Passed != 0 {
				t.Errorf("%s gave %+v: %s", only.Command, again.Tests, again.Excerpt)
			}
		})
	}
}

func TestE2EARunnerThatPrintsNothingIsStillSeenToSkipEveryTest(t *testing.T) {
	for _, r := range testRunners() {
		t.Run(r.name, func(t *testing.T) {
			r.script += " >/dev/null 2>&1"
			x := r.project(t, "const sum = () => 1;\n", "it.skip('waits', () => {});")
			seen := runner.Observe(t.Context(), toolchains.Set{node.Toolchain()}, x, io.Discard)
			if seen.Tests == nil || *seen.Tests != (protocol.TestCounts{Skipped: 1}) {
				t.Errorf("counts %+v, from results %+v", seen.Tests, seen.Results)
			}
		})
	}
}

// BenchmarkObserving compares the CPU time of an observed run, with lines, with that of a plain
// one. "failing" adds the repeat of the one test that fails, which rules the observer out.
func BenchmarkObserving(b *testing.B) {
	const sum = `function sum(n) {
  let total = 0;
  for (let i = 0; i < n; i++) {
    const order = JSON.parse(JSON.stringify({ id: 'order-' + i, lines: [{ cents: i }, { cents: 5 }] }));
    total += order.lines.filter((line) => line.cents > 0).reduce((a, line) => a + line.cents, 0);
  }
  return total;
}
`
	set := toolchains.Set{node.Toolchain()}
	cpu := func(work func()) float64 {
		spent := func() (nanoseconds int64) {
			for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
				var usage syscall.Rusage
				must(b, syscall.Getrusage(who, &usage))
				nanoseconds += usage.Utime.Nano() + usage.Stime.Nano()
			}
			return nanoseconds
		}
		before := spent()
		work()
		return float64(spent()-before) / 1e9
	}
	// Jest's lines are measured only when they are asked for.
	unasked := testRunners()[2]
	unasked.name = "jest-no-lines"
	for _, r := range append(testRunners(), unasked) {
		b.Run(r.name, func(b *testing.B) {
			bodies := slices.Repeat([]string{"for (let i = 0; i < 20; i++) it('sums ' + i, () => void sum(10000));"}, 8)
			x := r.project(b, sum, append(bodies, "it('fails', () => { throw new Error('wrong'); });")...)
			x.Thorough = r != unasked
			run := func(check protocol.Check) float64 {
				return cpu(func() { execute.Execute(b.Context(), set, x.Root, check, io.Discard) })
			}
			run(x.Check)
			var plain, observed, repeat float64
			for b.Loop() {
				var seen runner.Observation
				plain += run(x.Check)
				observed += cpu(func() { seen = runner.Observe(b.Context(), set, x, io.Discard) })
				only, picks := set.Only(x.Check, runner.FailedTests(seen.Outcome))
				if !picks || x.Thorough && (len(seen.Lines) != 1 || len(seen.Lines[0].Hit) == 0) {
					b.Fatalf("lines %+v of %+v", seen.Lines, seen.Outcome)
				}
				repeat += run(only)
			}
			b.ReportMetric(plain/float64(b.N), "plain-cpu-s")
			b.ReportMetric(observed/plain, "observed/plain")
			b.ReportMetric((observed+repeat)/plain, "failing/plain")
		})
	}
}
