package output_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"proofmark/features/toolchains/builtin"
	"proofmark/features/toolchains/output"

	"github.com/google/go-cmp/cmp"
)

const sampleDir = "testdata"

// workspace makes the files that the samples name, with namesakes to mislead a search.
func workspace(t testing.TB) string {
	root := t.TempDir()
	for _, name := range strings.Fields(`
		cart/total_test.go other/total_test.go total_test.go boom/boom_test.go broken/b.go
		cart.test.js cart.spec.js cart.js test/cart.js cart.ts pad.test.js node_modules/tape/lib/test.js
		packages/web/cart.test.js packages/api/cart.test.js
		tests/test_cart.py test_cart.py test_pad.py cart.py src/lib.rs bad.c cart_test.c Bad.java Cart.cs
		spec/cart_spec.rb spec/broken.rb test/cart_test.rb test/unit.rb lib/cart.rb lint.rb tests/CartTest.php Cart.php
		Tests/CartTests.cs test/cart_test.exs test/b_test.exs lib/cart.ex lib/b.ex
		lib/bad.dart lib/made.g.dart
		src/test/java/shop/CartTest.java src/main/java/shop/Assert.java`) {
		file := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file, nil, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func sample(t testing.TB, root, name string) string {
	data, err := os.ReadFile(filepath.Join(sampleDir, name))
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(data), "/workspace", filepath.ToSlash(root))
}

func sampleNames(t testing.TB) []string {
	names, err := filepath.Glob(sampleDir + "/*.txt")
	if err != nil || len(names) == 0 {
		t.Fatalf("no samples: %v", err)
	}
	for i := range names {
		names[i] = filepath.Base(names[i])
	}
	return names
}

func parse(root, text string) output.Report {
	p := builtin.All().Parser(root, ".")
	_, _ = p.Write([]byte(text))
	return p.Report()
}

// brief gives the counts as passed/failed/skipped, then a line for each failure.
func brief(report output.Report) string {
	text := "no counts"
	if c := report.Tests; c != nil {
		text = fmt.Sprintf("%d/%d/%d", c.Passed, c.Failed, c.Skipped)
	}
	for _, f := range report.Failures {
		text += fmt.Sprintf("\n%s|%s:%d|%s", f.Test, f.Path, f.Line, f.Message)
	}
	return text
}

const (
	goFailures = `
|broken/b.go:3|undefined: missing
TestBoom|boom/boom_test.go:7|panic: runtime error: index out of range [1] with length 0 [recovered, repanicked]
TestTotal|cart/total_test.go:9|Total(1, 2) = -1, want 3
TestTable/two_items|cart/total_test.go:15|wrong sum: want 4`
	jestMessage = "expect(received).toBe(expected) // Object.is equality (Expected: 3; Received: 2)"
	bunMessage  = "expect(received).toBe(expected) (Expected: 3; Received: 2)"
	nodeMessage = "Expected values to be strictly equal: 2 !== 3"
	javaFailure = "\nshop.CartTest.adds|src/test/java/shop/CartTest.java:8|"
	inMonorepo  = "3/1/2\ncart › adds prices|packages/web/cart.test.js:6|" + jestMessage
	rustFailure = "1/1/1\ntests::adds|src/lib.rs:7|assertion `left == right` failed (left: 2; right: 3)"
	rubySyntax  = "syntax error, unexpected integer literal, expecting ')'"
	phpFailures = `|tests/CartTest.php:14|Error: Call to undefined function Shop\total()
Shop\CartTest::testAdds with data set "two prices"|tests/CartTest.php:11|Failed asserting that 2 is identical to 3.`
	tscFailure  = "no counts\n|cart.ts:1|TS2322: Type 'string' is not assignable to type 'number'."
	dartFailure = "\n|lib/bad.dart:2|A value of type 'String' can't be assigned to a variable of type 'int'."
	ruffFailure = "no counts\n|cart.py:1|F401 [*] `os` imported but unused"

	doctestFailure = "\ndoctest Cart.total/2 (1) (OtherTest)|lib/cart.ex:6|Doctest failed, left: 2, right: 3"
)

func TestCapturedOutput(t *testing.T) {
	root := workspace(t)
	want := map[string]string{
		"go-plain":         "no counts" + goFailures,
		"go-verbose":       "2/3/4" + goFailures,
		"go-json":          "2/3/4" + goFailures,
		"go-ok":            "no counts",
		"go-no-files":      "0/0/0",
		"go-no-match":      "0/0/0",
		"go-skips-json":    "0/0/3",
		"go-skips-verbose": "0/0/3",
		"go-vet":           "no counts\n|broken/b.go:3|undefined: missing",
		"node-tap":         "1/1/1\nadds prices|cart.test.js:6|" + nodeMessage,
		"node-spec":        "1/1/1\nadds prices|cart.test.js:6|AssertionError [ERR_ASSERTION]: " + nodeMessage,
		"node-missing":     "0/1/0\npad.test.js|pad.test.js:1|Error: Cannot find module 'left-pad'",
		"node-skips-tap":   "0/0/1",
		"node-skips-spec":  "0/0/1",
		"tape":             "1/1/1\nadds prices|cart.js:5|adds prices",
		"jest":             "1/1/1\ncart › adds prices|cart.test.js:6|" + jestMessage,
		"jest-missing":     "0/0/0\n|pad.test.js:1|Cannot find module 'left-pad' from 'pad.test.js'",
		"vitest": "1/1/1\ncart > adds prices|cart.test.js:6|" +
			"AssertionError: expected 2 to be 3 // Object.is equality",
		"vitest-missing": "0/0/0\n|pad.test.js:1|Error: Cannot find package 'left-pad' imported from 'pad.test.js'",
		"mocha":          "1/1/1\ncart adds prices|test/cart.js:6|AssertionError [ERR_ASSERTION]: " + nodeMessage,
		"playwright":     "1/1/1\ncart › adds prices|cart.spec.js:6|Error: " + jestMessage,
		"bun":            "1/1/1\ncart > adds prices|cart.test.js:6|" + bunMessage,
		"deno":           "1/1/1\nadds prices|cart.test.js:3|Error: 2 is not 3",
		"turbo":          inMonorepo,
		"pnpm":           inMonorepo,
		"nx":             inMonorepo,
		"pytest":         "1/1/1\ntests/test_cart.py::TestCart::test_adds|tests/test_cart.py:11|assert -1 == 3",
		"pytest-quiet":   "1/1/1\ntests/test_cart.py::TestCart::test_adds|tests/test_cart.py:0|assert -1 == 3",
		"pytest-missing": "0/1/0\ntest_pad.py|test_pad.py:1|ModuleNotFoundError: No module named 'left_pad'",
		"unittest":       "1/1/1\ntest_cart.CartTest.test_adds|test_cart.py:9|AssertionError: 2 != 3",
		"unittest-missing": "0/1/0\nunittest.loader._FailedTest.test_pad|test_pad.py:1|" +
			"ModuleNotFoundError: No module named 'left_pad'",
		"cargo":         rustFailure,
		"nextest":       rustFailure,
		"maven":         "1/1/1" + javaFailure + "java.lang.AssertionError: expected:<3> but was:<2>",
		"maven-compile": "no counts\n|src/test/java/shop/CartTest.java:8|cannot find symbol",
		"maven-offline": "no counts",
		"gradle": "1/1/1\nCartTest > adds|src/test/java/shop/CartTest.java:8|" +
			"java.lang.AssertionError at CartTest.java:8",
		"ctest":        "1/1/1\nadds|cart_test.c:3|cart_test: cart_test.c:3: main: Assertion `1 + 1 == 3' failed.",
		"dotnet-build": "no counts\n|Cart.cs:2|CS0103: The name 'missing' does not exist in the current context",
		"rspec": `1/2/1
Cart adds "prices"|spec/cart_spec.rb:6|expected: 3 got: 2
Cart its size is expected to eq 2|spec/cart_spec.rb:11|expected: 2 got: 1`,
		"rspec-helper-error": "0/0/0\n|lib/cart.rb:2|LoadError: cannot load such file -- nokogiri",
		"rspec-load-error":   "0/0/0\n|lib/cart.rb:2|SyntaxError: lib/cart.rb:2: " + rubySyntax + " 1 +",
		"minitest": `1/2/1
Cart#total#test_0001_costs $5 (or "a/b")|test/cart_test.rb:13|NoMethodError: undefined method ` +
			"`total' for #<Object>\n" +
			"CartTest#test_adds|test/cart_test.rb:8|Expected: 3 Actual: 2",
		"test-unit": `1/2/1
test: has a total(CartTest)|test/unit.rb:11|RuntimeError: no total
test_adds(CartTest)|test/unit.rb:8|<3> expected but was <2>`,
		"ruby-syntax": "no counts\n|lib/cart.rb:2|" + rubySyntax + " (SyntaxError)",
		"rubocop":     "no counts\n|lint.rb:1|Lint/UselessAssignment: Useless assignment to variable - x.",
		"phpunit":     "1/2/1\nShop\\CartTest::testHasATotal" + phpFailures,
		"phpunit-testdox": `1/2/1
Cart (Shop\Cart) > Adds with data set "two prices"|tests/CartTest.php:11|Failed asserting that 2 is identical to 3.
Cart (Shop\Cart) > Has a total|tests/CartTest.php:14|Error: Call to undefined function Shop\total()`,
		"phpunit-12": "1/2/1\nShop\\CartTest::testHasATotal with data set #0" + phpFailures,
		"pest": `1/2/1
Tests\CartTest > it adds prices|tests/CartTest.php:11|Failed asserting that 2 is identical to 3.
Tests\CartTest > it has a total|tests/CartTest.php:14|Call to undefined function total()`,
		"phpstan": `no counts
|Cart.php:3|Function total() should return int but returns string.
|Cart.php:9|Undefined variable: $price`,
		"php-syntax":  "no counts\n|Cart.php:3|Parse error: syntax error, unexpected token \"{\", expecting variable",
		"phpcs":       "no counts\n|Cart.php:3|PHP syntax error: syntax error, unexpected token \"{\",",
		"dotnet-test": "1/1/1\nShop.CartTests.Adds|Tests/CartTests.cs:6|The totals differ",
		"exunit": "2/4/2" + doctestFailure + `
test raises (twice) (OtherTest)|lib/cart.ex:9|** (ArithmeticError) bad argument in arithmetic expression: 1 + :a
test logs (OtherTest)|test/cart_test.exs:17|Assertion with == failed, left: 2, right: 3
SetupTest|test/cart_test.exs:28|** (RuntimeError) no database`,
		"exunit-only": "1/1/6" + doctestFailure,
		"mix-compile": "no counts\n|lib/b.ex:2|undefined function missing/0 " +
			"(expected B to define such a function or for it to be imported, but none are available)",
		"mix-syntax":       "no counts\n|lib/b.ex:3|unexpected reserved word: end",
		"mix-raise":        "no counts\n|lib/b.ex:2|** (RuntimeError) no",
		"mix-test-compile": "no counts\n|test/b_test.exs:3|undefined variable \"x\"",
		"mix-no-hex":       "no counts",
		"mix-format": "no counts\n|test/cart_test.exs:0|not formatted: run `mix format`" +
			"\n|lib/cart.ex:0|not formatted: run `mix format`",
		"dart-analyze": "no counts\n|lib/bad.dart:1|Target of URI doesn't exist: 'package:gone/gone.dart'. " +
			"Try creating the file referenced by the URI, or try using a URI for a file that does exist. " +
			"- uri_does_not_exist" + dartFailure + " Try changing the type of the variable, " +
			"or casting the right-hand type to 'int'. - invalid_assignment\n|lib/bad.dart:3|The value of the " +
			"local variable 'x' isn't used. Try removing the variable or using it. - unused_local_variable",
		"dart-compile": "no counts\n|lib/bad.dart:1|Not found: 'package:gone/gone.dart'" + dartFailure,
		"dart-format": "no counts\n|lib/bad.dart:0|not formatted: run `dart format`" +
			"\n|lib/made.g.dart:0|not formatted: run `dart format`",
		"tsc":        tscFailure,
		"tsc-pretty": tscFailure,
		"eslint":     "no counts\n|cart.js:2|'missing' is not defined no-undef",
		"prettier":   "no counts\n|cart.js:0|not formatted: run prettier --write",
		"rustc":      "no counts\n|src/lib.rs:3|error[E0308]: mismatched types",
		"gcc":        "no counts\n|bad.c:2|‘missing’ undeclared (first use in this function)",
		"javac":      "no counts\n|Bad.java:2|cannot find symbol",
		"mypy": "no counts\n|cart.py:3|Incompatible types in assignment " +
			"(expression has type \"str\", variable has type \"int\")  [assignment]",
		"ruff":         ruffFailure,
		"ruff-concise": ruffFailure,
	}
	for _, file := range sampleNames(t) {
		name := strings.TrimSuffix(file, ".txt")
		if strings.HasSuffix(name, "-empty") {
			want[name] = "0/0/0"
		}
		t.Run(name, func(t *testing.T) {
			report := parse(root, sample(t, root, file))
			if diff := cmp.Diff(want[name], brief(report)); diff != "" {
				t.Errorf("(-want +got)\n%s", diff)
			}
			t.Logf("excerpt:\n%s", report.Excerpt)
			for _, noise := range []string{
				"passing noise", "--- PASS", "✓", "node:internal/test_runner", "org.junit.", "\x1b", `"Action"`,
			} {
				if len(report.Failures) > 0 && strings.Contains(report.Excerpt, noise) {
					t.Errorf("the excerpt holds %q", noise)
				}
			}
		})
	}
}

func TestAnExcerptLeavesOutTheObserversFrames(t *testing.T) {
	root := workspace(t)
	got := parse(root, sample(t, root, "rspec-helper-error.txt")).Excerpt
	if strings.Contains(got, "observer") || !strings.Contains(got, "spec_helper.rb:1") {
		t.Error(got)
	}
}

func TestSummariesOfDifferentRunnersAreSummed(t *testing.T) {
	root := workspace(t)
	names := strings.Fields("go-json go-verbose node-tap node-spec tape jest vitest mocha playwright bun deno turbo " +
		"pytest unittest cargo nextest maven gradle ctest rspec minitest test-unit phpunit pest")
	names = append(names, "exunit", "dotnet-test")
	for _, first := range names {
		for _, second := range names {
			a, b := sample(t, root, first+".txt"), sample(t, root, second+".txt")
			got, want := *parse(root, a+b).Tests, output.Sum(*parse(root, a).Tests, *parse(root, b).Tests)
			if got != want {
				t.Errorf("%s then %s: counts = %+v, want %+v", first, second, got, want)
			}
		}
	}
}

func TestJUnitReports(t *testing.T) {
	root := workspace(t)
	const surefire, gradle = "app/target/surefire-reports/TEST-a.xml", "app/build/test-results/test/TEST-a.xml"
	const why = "expected:<3> but was:<2>"
	for _, c := range []struct{ name, console, path, report, want string }{
		{"quiet Maven", "", surefire, "surefire.xml", "1/1/1" + javaFailure + why},
		{"Maven is not counted twice", "maven.txt", surefire, "surefire.xml",
			"1/1/1" + javaFailure + "java.lang.AssertionError: " + why},
		{"Gradle's report replaces its console", "gradle.txt", gradle, "gradle.xml",
			"1/1/1" + javaFailure + "java.lang.AssertionError: " + why},
		{"Gradle adds to another runner", "go-skips-json.txt", gradle, "gradle.xml",
			"1/1/4" + javaFailure + "java.lang.AssertionError: " + why},
		{"a report alone", "", "junit.xml", "pytest.xml",
			"1/1/1\ntests.test_cart.TestCart.test_adds|tests/test_cart.py:11|assert -1 == 3"},
		{"any console count is preferred", "go-skips-json.txt", "junit.xml", "pytest.xml", "0/0/3"},
		{"not a report", "", "junit.xml", "jest.txt", "no counts"},
	} {
		t.Run(c.name, func(t *testing.T) {
			p := builtin.All().Parser(root, ".")
			if c.console != "" {
				_, _ = p.Write([]byte(sample(t, root, c.console)))
			}
			p.AddJUnit(c.path, strings.NewReader(sample(t, root, c.report)))
			if diff := cmp.Diff(c.want, brief(p.Report())); diff != "" {
				t.Errorf("(-want +got)\n%s", diff)
			}
		})
	}
}

func TestJUnitReportIsReadUpToItsLimit(t *testing.T) {
	p := builtin.All().Parser(t.TempDir(), ".")
	oversized := "<testsuite><testcase/>" + strings.Repeat(" ", output.MaxJUnit) + "<testcase/></testsuite>"
	p.AddJUnit("junit.xml", strings.NewReader(oversized))
	if got := brief(p.Report()); got != "1/0/0" {
		t.Errorf("counts = %s, want only the test before the limit", got)
	}
}
