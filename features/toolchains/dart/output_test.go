package dart

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"proofmark/features/toolchains"
	"proofmark/features/toolchains/output"
	"proofmark/protocol"
)

func parse(root, text string) output.Report {
	p := toolchains.Set{Toolchain()}.Parser(root, ".")
	_, _ = p.Write([]byte(text))
	return p.Report()
}

func project(t testing.TB, files map[string]string) string {
	root := t.TempDir()
	for name, text := range files {
		file := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

// writtenOutput gives samples in the forms of package:test's reporters and of Flutter. They were
// not captured. Each has its counts as passed/failed/skipped, and then its failures.
func writtenOutput() []struct{ name, text, want string } {
	const adds = "\ncart adds|test/cart_test.dart:6|Expected: <3>, Actual: <2>"
	return []struct{ name, text, want string }{
		{"expanded", `00:00 +0: loading test/cart_test.dart
00:00 +0: cart adds
00:00 +0 -1: cart adds [E]
  Expected: <3>
    Actual: <2>

  package:matcher          expect
  test/cart_test.dart 6:5  main.<fn>.<fn>

00:00 +1 -1: later
  Skip: not yet
00:00 +1 ~1 -1: Some tests failed.

Failing tests:
  test/cart_test.dart: cart adds
`, "1/1/1" + adds},
		{"failures only, with a platform and two errors of one test", `+0 -1: [VM, Kernel] test/cart_test.dart: pays [E]
  Bad state: no card
+0 -1: [VM, Kernel] test/cart_test.dart: pays [E]
  Bad state: no till
+2 -1: Some tests failed.
`, "2/1/0\npays|test/cart_test.dart:0|Bad state: no card"},
		{"GitHub Actions", `::group::❌ test/cart_test.dart: cart adds (failed)
Expected: <3>
  Actual: <2>
test/cart_test.dart 6:5  main.<fn>
::endgroup::

::error::4 tests passed, 1 failed, 2 skipped.
`, "4/1/2" + adds},
		{"compact", "\r00:01 +1: a   \r00:01 +2: b   \r00:01 +2: All tests passed!   \n", "2/0/0"},
		{"all skipped", "00:00 +0 ~2: All tests skipped.\n", "0/0/2"},
		{"Flutter with skips", "00:09 +7 ~1: 1 skipped test.\n00:09 +7 ~1: All other tests passed!\n", "7/0/1"},
		{"cut short", "00:00 +3: cart adds\n", "no counts"},
		{"no tests", "No tests ran.\nNo tests were found.\n", "0/0/0"},
		{"a file that does not load", `00:00 +0 -1: loading test/cart_test.dart [E]
  Failed to load "test/cart_test.dart": Missing definition of main.
00:00 +0 -1: Some tests failed.
`, "0/1/0\n|test/cart_test.dart:0|Failed to load \"test/cart_test.dart\": Missing definition of main."},
		{"flutter analyze", "  error • Undefined name 'x' • test/cart_test.dart:2:9 • undefined_identifier\n",
			"no counts\n|test/cart_test.dart:2|Undefined name 'x' - undefined_identifier"},
	}
}

func TestWrittenOutput(t *testing.T) {
	root := project(t, map[string]string{"test/cart_test.dart": ""})
	for _, c := range writtenOutput() {
		report, got := parse(root, c.text), "no counts"
		if n := report.Tests; n != nil {
			got = fmt.Sprintf("%d/%d/%d", n.Passed, n.Failed, n.Skipped)
		}
		for _, f := range report.Failures {
			got += fmt.Sprintf("\n%s|%s:%d|%s", f.Test, f.Path, f.Line, f.Message)
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s (-want +got)\n%s", c.name, diff)
		}
	}
}

func TestOnlyADeclaredPackageAwaitsInstalling(t *testing.T) {
	root := project(t, map[string]string{
		"pubspec.yaml": "name: cart\ndependencies: {http: any, money: any}",
		packageConfig:  `{"packages": [{"name": "money"}]}`,
	})
	for line, want := range map[string]string{
		"a.dart:1:8: Error: Not found: 'package:http/http.dart'":  "dependencies are not installed: run `dart pub get`",
		"a.dart:1:8: Error: Not found: 'package:money/typo.dart'": "",
		"a.dart:1:8: Error: Not found: 'package:typo/typo.dart'":  "",
		"Could not find package `test` or file `test:test`": "package:test is not a dependency: " +
			"run `dart pub add dev:test`",
	} {
		missing := parse(root, line).Missing
		if len(missing) != 1 {
			t.Fatalf("%s: %v is missing", line, missing)
		}
		if got := problem(toolchains.Place{Root: root, Cwd: "."}, protocol.Check{}, missing[0]); got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

func FuzzOutput(f *testing.F) {
	root := project(f, nil)
	for _, c := range writtenOutput() {
		f.Add(c.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if report := parse(root, text); report.Tests != nil && report.Tests.Failed > 0 && !report.Failed {
			t.Errorf("%+v is no failure", report.Tests)
		}
	})
}
