package output_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"proofmark/features/toolchains/builtin"
	"proofmark/features/toolchains/output"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

func TestWrittenOutput(t *testing.T) {
	root := workspace(t)
	event := func(action, test, output string) string {
		return fmt.Sprintf(`{"Action":%q,"Package":"shop/cart","Test":%q,"Output":%q}`+"\n", action, test, output)
	}
	for _, c := range []struct {
		name, text, want string
		failed           bool
	}{
		{"a skipped TAP test is no pass", "1..1\nok 1 a # skip\n", "0/0/1", false},
		{"a TAP todo is no failure", "not ok 1 a # TODO later\nok 2 b\n1..2\n", "1/0/1", false},
		{"a TAP parent of skips is no pass",
			"TAP version 14\n    ok 1 a # SKIP\n    1..1\nok 1 all\n1..1\n", "0/0/1", false},
		{"two TAP runs", "1..1\nok 1 a\n1..2\nok 1 b\nok 2 c\n", "3/0/0", false},
		{"quotes in a TAP message", "not ok 1 a\n  ---\n  error: \"'x' == 'y'\"\n  ...\n1..1\n",
			"0/1/0\na|:0|'x' == 'y'", true},
		{"a diff in a TAP message",
			"not ok 1 a\n  ---\n  error: |-\n    Expected equal:\n    + actual - expected\n\n" +
				"      [\n    +   1\n    -   2\n      ]\n  ...\n1..1\n",
			"0/1/0\na|:0|Expected equal: + actual - expected (+ 1; - 2)", true},
		{"TAP bails out", "1..2\nok 1 a\nBail out! no database\n", "1/0/0", true},
		{"ok alone is not TAP", "ok\nok 200\n", "no counts", false},
		{"the last lines of node:test", "# fail 1\n# cancelled 0\n", "no counts", true},
		{"the last line of go test", "FAIL\tshop/cart [build failed]\n", "no counts", true},
		{"uncounted tests beside none", "ok  \tshop\t0.1s\nNo tests found, exiting with code 0\n", "no counts", false},
		{"uncounted failures beside counts",
			"--- FAIL: TestA (0.00s)\nFAIL\tshop\t0.1s\n1..1\nok 1 a\n", "1/1/0\nTestA|:0|", true},
		{"a passing Go test prints failures",
			"=== RUN   TestA\n    --- FAIL: TestInner (0.00s)\nTests: 1 failed, 1 total\n" +
				"--- PASS: TestA (0.00s)\nPASS\nok  \tshop\t0.1s\n",
			"1/0/0", false},
		{"a passing Go test prints failures as events",
			event("run", "TestA", "") + event("output", "TestA", "not ok 1 a\n") +
				event("pass", "TestA", "") + event("pass", "", ""), "1/0/0", false},
		{"a Go test times out",
			event("run", "TestA", "") + event("output", "TestA", "panic: test timed out after 1s\n") +
				event("fail", "", ""),
			"0/1/0\nTestA|:0|panic: test timed out after 1s", true},
		{"a Go parent fails by itself",
			"=== RUN   TestA\n=== RUN   TestA/b\n=== NAME  TestA\n    total_test.go:4: bad\n" +
				"--- FAIL: TestA (0.00s)\n    --- PASS: TestA/b (0.00s)\nFAIL\tshop\t0.1s\n",
			"1/1/0\nTestA|total_test.go:4|bad", true},
		{"concurrently's prefixes", "[0] 1..1\n[1] 2 passed in 0.1s\n[0] ok 1 a\n", "3/0/0", false},
		{"a file outside the workspace",
			"../../../../../../../../../../etc/host.conf:1:1: error: no\n", "no counts\n|:0|no", false},
		{"log lines are not failures",
			"ERROR config.yaml - retrying\nFAIL: open (file)\nfailed to connect (3ms)\n3 failed\n", "no counts", false},
		{"Playwright retries",
			"  1) cart.spec.js:5:3 › adds ───\n    Error: no\n" +
				"  1 flaky\n    cart.spec.js:5:3 › adds ───\n  2 passed (1s)\n", "3/0/0", false},
		{"Maven retries",
			"[ERROR] shop.A.b -- Time elapsed: 0.1 s <<< FAILURE!\n" +
				"[WARNING] Tests run: 2, Failures: 0, Errors: 0, Skipped: 0, Flakes: 1\n", "2/0/0", false},
		{"nextest retries",
			"  TRY 1 FAIL [   0.1s] cart a\n  TRY 2 PASS [   0.1s] cart a\n" +
				"     Summary [   0.2s] 1 test run: 1 passed (1 flaky), 0 skipped\n", "1/0/0", false},
		{"pytest deselects everything", "=== 3 deselected in 0.01s ===\n", "0/0/0", false},
		{"pytest -qq", "..s    [ 60%]\nx.    [100%]\n", "3/0/2", false},
		{"pytest -qq skips everything", "ss    [100%]\n", "0/0/2", false},
		{"pytest -qq is cut short", "...    [ 60%]\n.", "no counts", false},
		{"pytest -q twice",
			".s    [100%]\n1 passed, 1 skipped in 0.01s\n..    [100%]\n2 passed in 0.01s\n", "3/0/1", false},
		{"pytest with other totals", "tests/test_a.py .s  [100%]\nResults (0.1s):\n", "1/0/1", false},
		{"pytest only collects", "==== 3 tests collected in 0.01s ====\n", "0/0/0", false},
		{"a progress bar", "10%\r90%\r2 passed in 0.01s", "2/0/0", false},
		{"dotnet test",
			"  Failed Shop.CartTests.Adds [< 1 ms]\n  Error Message:\n   Values differ\n  Stack Trace:\n" +
				"     at Shop.CartTests.Adds() in " + root + "/Cart.cs:line 9\n\n" +
				"Failed!  - Failed:     1, Passed:     4, Skipped:     2, Total:     7, " +
				"Duration: 9 ms - A.dll (net8.0)\n" +
				"Passed!  - Failed:     0, Passed:     3, Skipped:     0, Total:     3, " +
				"Duration: 9 ms - B.dll (net8.0)\n",
			"7/1/2\nShop.CartTests.Adds|Cart.cs:9|Values differ", true},
		{"dotnet's testing platform",
			"failed Adds (1s 20ms)\n  Values differ\n" +
				"Test run summary: Failed!\n  total: 3\n  failed: 1\n  succeeded: 2\n  skipped: 0\n",
			"2/1/0\nAdds|:0|Values differ", true},
	} {
		t.Run(c.name, func(t *testing.T) {
			report := parse(root, c.text)
			if diff := cmp.Diff(c.want, brief(report)); diff != "" || report.Failed != c.failed {
				t.Errorf("failed = %v; (-want +got)\n%s", report.Failed, diff)
			}
		})
	}
}

func TestPathsStartAtTheWorkspace(t *testing.T) {
	root := workspace(t)
	for _, c := range []struct{ cwd, printed, want string }{
		{"packages/web", "./cart.test.js", "packages/web/cart.test.js"},
		{"packages/web", `..\api\cart.test.js`, "packages/api/cart.test.js"},
		{"packages/web", "src/lib.rs", "src/lib.rs"},
		{"packages", "cart.test.js", ""}, // It could be either package's.
		{".", "node_modules/tape/lib/test.js", ""},
	} {
		p := builtin.All().Parser(root, c.cwd)
		fmt.Fprintf(p, "%s:1:2: error: no\n", c.printed)
		if got := p.Report().Failures[0].Path; got != c.want {
			t.Errorf("%s in %s = %q, want %q", c.printed, c.cwd, got, c.want)
		}
	}
}

func TestDirtyOutputReadsLikeClean(t *testing.T) {
	root := workspace(t)
	names := sampleNames(t)
	junk := rapid.SampledFrom([]string{
		"\x1b[31m", "\x1b[0m", "\x1b[2K", "\x1b(B", "\x1b]8;;file:///a\x1b\\", "\x1b]0;title\x07",
		"\xff", "\xc0", "\x00", "\uFEFF",
	})
	rapid.Check(t, func(r *rapid.T) {
		clean := output.Plain(sample(t, root, rapid.SampledFrom(names).Draw(r, "sample")))
		characters := strings.Split(clean, "")
		for _, i := range rapid.SliceOfN(rapid.IntRange(0, len(characters)-1), 0, 40).Draw(r, "places") {
			characters[i] = junk.Draw(r, "junk") + characters[i]
		}
		ending := rapid.SampledFrom([]string{"\n", "\r\n", "\r\r\n"}).Draw(r, "ending")
		dirty := "\uFEFF" + strings.ReplaceAll(strings.Join(characters, ""), "\n", ending)
		p := builtin.All().Parser(root, ".")
		for size := rapid.IntRange(1, 200).Draw(r, "write size"); dirty != ""; dirty = dirty[min(size, len(dirty)):] {
			_, _ = p.Write([]byte(dirty[:min(size, len(dirty))]))
		}
		if diff := cmp.Diff(parse(root, clean), p.Report()); diff != "" {
			r.Fatalf("(-clean +dirty)\n%s", diff)
		}
	})
}

func TestEchoChangesOnlyGoEvents(t *testing.T) {
	text := "\x1b[31mred\r\n\r\n\xff" + strings.Repeat("x", 2*output.MaxLine) + "\n{\"Action\":\"mine\"}\n"
	var log bytes.Buffer
	p := builtin.All().Parser(t.TempDir(), ".")
	p.Echo(&log)
	fmt.Fprint(p, text, `{"Action":"run","Package":"a"}`+"\n"+
		`{"Action":"output","Package":"a","Output":"hello\n"}`+"\nlast")
	p.Report()
	if log.String() != text+"hello\nlast" {
		t.Errorf("log ends %q", log.Bytes()[log.Len()-80:])
	}
}

func TestFloodOfFailuresIsCountedWholeAndListedInPart(t *testing.T) {
	p := builtin.All().Parser(t.TempDir(), ".")
	for i := range 2 * output.MaxFailures {
		fmt.Fprintf(p, "a.go:%d:1: unused\n", i)
	}
	for i := range 3 * output.MaxFailures {
		fmt.Fprintf(p, "not ok %d - test %[1]d\n# %s\n", i, strings.Repeat("é", 1000))
	}
	fmt.Fprintln(p, "1..300")
	report := p.Report()
	if report.Tests.Failed != 3*output.MaxFailures || len(report.Failures) != output.MaxFailures ||
		report.Failures[0].Test != "test 0" {
		t.Errorf("%d failed, %d listed, the first %+v", report.Tests.Failed, len(report.Failures), report.Failures[0])
	}
	if len(report.Excerpt) > output.MaxExcerpt || !strings.Contains(report.Excerpt, "test 5\n# é") ||
		!strings.Contains(report.Excerpt, " more") {
		t.Errorf("excerpt of %d bytes:\n%s", len(report.Excerpt), report.Excerpt)
	}
}

func TestExcerptOfUnknownOutputIsItsEnd(t *testing.T) {
	report := parse(t.TempDir(), "first\n"+strings.Repeat("noise\n", 5000)+"the real reason\n")
	if strings.Contains(report.Excerpt, "first") || !strings.HasSuffix(report.Excerpt, "the real reason") {
		t.Errorf("excerpt = %q", report.Excerpt)
	}
}

func FuzzParser(f *testing.F) {
	root := workspace(f)
	for _, name := range append(sampleNames(f), "pytest.xml") {
		f.Add(sample(f, root, name))
	}
	f.Fuzz(func(t *testing.T, text string) {
		p := builtin.All().Parser(root, ".")
		_, _ = p.Write([]byte(text))
		p.AddJUnit("junit.xml", strings.NewReader(text))
		report := p.Report()
		all := report.Excerpt + brief(report)
		if len(report.Excerpt) > output.MaxExcerpt || !utf8.ValidString(all) || output.Plain(all) != all {
			t.Errorf("not plain text within the limit: %q", all)
		}
		if c := report.Tests; c != nil && min(c.Passed, c.Failed, c.Skipped) < 0 {
			t.Errorf("counts = %+v", c)
		}
	})
}

func TestFramesOfTheObserverAreLeftOut(t *testing.T) {
	excerpt := parse(t.TempDir(), "not ok 1 a\n  ---\n  error: 'no'\n  stack: |-\n    total (/shop/cart.js:3:8)\n"+
		"    Object.apply (/state/observe/1/node/journal.cjs:52:53)\n    node:internal/process/task_queues:140:7\n"+
		"  ...\n1..1\n").Excerpt
	if !strings.Contains(excerpt, "cart.js") || strings.Contains(excerpt, "journal") ||
		strings.Contains(excerpt, "node:") {
		t.Errorf("got\n%s", excerpt)
	}
}
