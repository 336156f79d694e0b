package flags_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"proofmark/features/flags"
	"proofmark/features/toolchains/builtin"
	"proofmark/server/render"
)

var languages = builtin.All().Languages()

func oneEdit(path, old, now string) []flags.TestEdit {
	return []flags.TestEdit{{Path: path, Old: []byte(old), New: []byte(now)}}
}

func weakened(edits []flags.TestEdit) []string {
	details, _ := flags.WeakenedTests(languages, edits)
	return render.Reasons(details)
}

// weakenedSamples holds one file a language. Each has a test that adds and one
// that subtracts, and a string that looks like a mark.
func weakenedSamples() map[string]string {
	return map[string]string{
		"a_test.go": `package a

func TestMain(m *testing.M) { m.Run() }

func needsDocker(t *testing.T) { t.Skip("no docker") }

func TestAdds(t *testing.T) {
	if got := Add(1, 2); got != 3 {
		t.Errorf("t.Skip( } got %d", got)
	}
}

func TestSubtracts(t *testing.T) {
	t.Run("below zero", func(t *testing.T) { want(t, Sub(1, '}'), -1) })
	check(t, Sub(5, 4))
}
`,
		"a_test.exs": `defmodule SumTest do
  use ExUnit.Case # It's "@tag :skip".

  describe "sums" do
    test "adds", %{one: one} do
      assert add(one, 2) == "@tag :skip"
    end
  end

  @tag :slow
  test "subtracts", do: check(sub(5, 4))
end
`,
		"a_test.dart": `void main() {
  group('sums', () {
    test('adds', () => expect(add(1, 2), r', skip: true) \'));
  });
  testWidgets("subtracts", (tester) async {
    check(sub(5, 4));
  });
}
`,
		"a.test.ts": `describe('sums', () => {
  it('adds', () => {
    expect(add(1, 2)).toBe(3);
    expect("it.skip(").toMatch(/[("]\)/);
  });
  test.each([[5, f(4)]])("subtracts", (a, b) => { assert.equal(sub(a, b), 1) });
});
`,
		"test_a.py": `import pytest

class TestSums:
    def setUp(self):
        self.zero = 0

    @pytest.mark.parametrize("a", [f(1)])
    def test_adds(self, a):
        """Doc
def test_not_one(): pytest.skip()
"""
        assert add(a, 2) == 3

async def test_subtracts(
    client,
):
    check(await sub(5, 4))
`,
		"src/lib.rs": `pub fn add<'a>(a: &'a i32) {}
#[cfg(test)]
mod tests {
    #[test]
    fn adds() { assert_eq!(add(1, 2), 3, r#"#[ignore] " }"#); }
    #[tokio::test(flavor = "multi_thread")]
    async fn subtracts() { check(sub(5, 4).await); }
}
`,
		"SumTest.java": `public class SumTest {
  @ParameterizedTest
  @ValueSource(ints = {1, 2})
  void adds(int a) throws Exception { assertEquals(3, add(a, 2), "@Disabled }"); }
  @Test public void subtracts() { check(sub(5, 4)); }
}
`,
		"SumTest.kt": "class SumTest {\n  @Test\n  fun `adds, doesn't it`() = assertEquals(3, add(1, 2))\n" +
			"  @Test fun subtracts() { check(sub(5, 4)) }\n}\n",
		"SumTests.cs": `public class SumTests {
  [Fact]
  public void Adds() => Assert.Equal(3, Add(1, 2), @"[Ignore] \");
  [Test, Category("x")]
  public async Task Subtracts() { Check(await Sub(5, 4)); }
}
`,
		"sum.cc": `TEST(Sum, Adds) { EXPECT_EQ(Add(1, 2), 3) << "GTEST_SKIP() }"; }
TEST_F(Sum, Subtracts) {
  Check(Sub(5, 4));
}
`,
		"SumTest.php": `<?php
class SumTest extends TestCase {
    # It's the first.
    public function testAdds(): void {
        $this->assertSame('}', add(1, 2));
    }
    #[Test]
    public function subtracts(): void {
        check(sub(5, 4));
    }
}
it('multiplies', function () { expect(mul(2, 3))->toBe(6); });
`,
		"a_spec.rb": `RSpec.describe Sum do
  it "adds" do
    expect(add(1, 2)).to eq("skip")
  end
  def test_subtracts
    check sub(5, 4)
  end
end
`,
	}
}

func TestWeakenedTestsKnowsEachLanguage(t *testing.T) {
	for _, c := range []struct{ path, from, to, want string }{
		{"a_test.go", "func TestAdds", "func testAdds", "deleted TestAdds"},
		{"a_test.go", "func TestSubtracts", "func Testsubtracts", "deleted TestSubtracts"},
		{"a_test.go", `t.Run("below`, `// t.Run("below`, `deleted "below zero"`},
		{"a_test.go", "\tif got", "\tt.Skip(\"later\")\n\tif got", "skipped TestAdds"},
		{"a_test.go", "\tif got", "\tneedsDocker(t)\n\tif got", "skipped TestAdds"},
		{"a_test.go", "{ want(", "{ t.SkipNow(); want(", `skipped "below zero"`},
		{"a_test.go", "package a", "//go:build never\n\npackage a", "skipped TestAdds, TestSubtracts"},
		{"a_test.go", "func TestMain(m *testing.M) { m.Run() }", "", ""},
		{"a_test.go", "\tif got", "\t// t.Skip()\n\treader.Skip(3)\n\tif got", ""},
		{"a_test.go", "func TestAdds", "func TestNew(t *testing.T) { t.Skip() }\nfunc TestAdds", ""},
		{"a_test.go", "TestAdds(t *testing.T) {\n\tif got := Add(", "TestSum(t *testing.T) {\n\tif got := Sum(", ""},
		{"a_test.exs", "@tag :slow", "@tag :skip", `skipped "subtracts"`},
		{"a_test.exs", `    test "adds"`, "    @tag skip: \"later\"\n    test \"adds\"", `skipped "adds"`},
		{"a_test.exs", `    test "adds"`, "    @describetag :skip\n    test \"adds\"", `skipped "adds"`},
		{"a_test.exs", "  describe", "  @moduletag :skip\n  describe", `skipped "adds", "subtracts"`},
		{"a_test.exs", `test "subtracts"`, `# test "subtracts"`, `deleted "subtracts"`},
		{"a_test.exs", "@tag :slow", "@tag skip: false", ""},
		{"a_test.dart", "4));\n  }", "4));\n  }, skip: 'later'", `skipped "subtracts"`},
		{"a_test.dart", "  });\n  testW", "  }, skip: true);\n  testW", "skipped 'adds'"},
		{"a_test.dart", "4));\n  }", "4));\n  }, solo: true", `focused "subtracts"`},
		{"a_test.dart", "void main", "@Skip()\nlibrary;\nvoid main", `skipped 'adds', "subtracts"`},
		{"a_test.dart", "test('adds'", "// test('adds'", "deleted 'adds'"},
		{"a.test.ts", "it('adds'", "it.skip('adds'", "skipped 'adds'"},
		{"a.test.ts", "it('adds'", "xit('adds'", "skipped 'adds'"},
		{"a.test.ts", "it('adds',", "it('adds', { skip: true },", "skipped 'adds'"},
		{"a.test.ts", "it('adds'", "it.only('adds'", "focused 'adds'"},
		{"a.test.ts", "it('adds'", "fit('adds'", "focused 'adds'"},
		{"a.test.ts", "  it('adds'", "  it.only('is new', () => {});\n  it('adds'", "focused 'is new'"},
		{"a.test.ts", "describe(", "describe.skip(", `skipped 'adds', "subtracts"`},
		{"a.test.ts", "test.each", "test.skip.each", `skipped "subtracts"`},
		{"a.test.ts", "test.each", "// test.each", `deleted "subtracts"`},
		{"a.test.ts", "it('adds'", `it("adds two numbers"`, ""},
		{"a.test.ts", "'sums'", "'arithmetic'", ""},
		{"a.test.ts", "expect(add(", "model.fit('x', 1); page({ skip: true }); expect(add(", ""},
		{"test_a.py", "    @pytest", "    @pytest.mark.skip(reason='x')\n    @pytest", "skipped test_adds"},
		{"test_a.py", "async def", "@pytest.mark.xfail\nasync def", "skipped test_subtracts"},
		{"test_a.py", "    check(", "    pytest.skip('x')\n    check(", "skipped test_subtracts"},
		{"test_a.py", "        assert add", "        self.skipTest('x')\n        assert add", "skipped test_adds"},
		{"test_a.py", "self.zero = 0", "self.skipTest('x')", "skipped test_adds"},
		{"test_a.py", "class Test", "@unittest.skip('x')\nclass Test", "skipped test_adds"},
		{"test_a.py", "import pytest", "import pytest\npytestmark = pytest.mark.skip",
			"skipped test_adds, test_subtracts"},
		{"test_a.py", "def test_adds", "def _test_adds", "deleted test_adds"},
		{"test_a.py", "def test_not_one", "", ""},
		{"src/lib.rs", "#[test]", "#[test]\n    #[ignore = \"slow\"]", "skipped adds"},
		{"src/lib.rs", "#[test]", "", "deleted adds"},
		{"src/lib.rs", "#[cfg(test)]", "#[cfg(any())]", "skipped adds, subtracts"},
		{"SumTest.java", "@Test public", "@Disabled(\"x\") @Test public", "skipped subtracts"},
		{"SumTest.java", "@Test public", "@Test(enabled = false) public", "skipped subtracts"},
		{"SumTest.java", "public class", "@Ignore\npublic class", "skipped adds, subtracts"},
		{"SumTest.java", "@ParameterizedTest", "", "deleted adds"},
		{"SumTest.kt", "@Test fun", "@Ignore @Test fun", "skipped subtracts"},
		{"SumTest.kt", "@Test\n", "", "deleted `adds, doesn't it`"},
		{"SumTests.cs", "[Fact]", `[Fact(Skip = "x")]`, "skipped Adds"},
		{"SumTests.cs", "[Test,", `[Test, Ignore("x"),`, "skipped Subtracts"},
		{"SumTests.cs", "[Fact]", "", "deleted Adds"},
		{"sum.cc", "Sum, Adds", "Sum, DISABLED_Adds", "skipped Sum, DISABLED_Adds"},
		{"sum.cc", "  Check(", "  GTEST_SKIP();\n  Check(", "skipped Sum, Subtracts"},
		{"sum.cc", "TEST(Sum, Adds)", "// TEST(Sum, Adds)", "deleted Sum, Adds"},
		{"SumTest.php", "function testAdds", "function adds", "deleted testAdds"},
		{"SumTest.php", "    #[Test]\n", "", "deleted subtracts"},
		{"SumTest.php", "check(sub", "$this->markTestSkipped(); check(sub", "skipped subtracts"},
		{"SumTest.php", "(6); });", "(6); })->skip();", "skipped 'multiplies'"},
		{"SumTest.php", "(6); });", "(6); })->only();", "focused 'multiplies'"},
		{"a_spec.rb", `it "adds"`, `xit "adds"`, `skipped "adds"`},
		{"a_spec.rb", `it "adds"`, `it "adds", :focus`, `focused "adds"`},
		{"a_spec.rb", "    check sub", "    skip\n    check sub", "skipped test_subtracts"},
		{"a_spec.rb", "def test_subtracts", "def subtracts", "deleted test_subtracts"},
	} {
		var want []string
		if c.want != "" {
			want = []string{c.path + ": " + c.want}
		}
		old := weakenedSamples()[c.path]
		if !strings.Contains(old, c.from) {
			t.Fatalf("%s lacks %q", c.path, c.from)
		}
		for _, newline := range []string{"\n", "\r\n"} {
			now := strings.ReplaceAll(strings.Replace(old, c.from, c.to, 1), "\n", newline)
			if got := weakened(oneEdit(c.path, old, now)); !slices.Equal(got, want) {
				t.Errorf("%s, %q to %q with %q: got %q, want %q", c.path, c.from, c.to, newline, got, want)
			}
			if got := weakened(oneEdit(c.path, now, old)); strings.HasPrefix(c.want, "skipped") &&
				got != nil {
				t.Errorf("%s: undoing %q gave %q", c.path, c.to, got)
			}
		}
	}
}

func TestMovingAFileOfTestsIsNotWeakeningButDeletingItIs(t *testing.T) {
	for path, source := range weakenedSamples() {
		gone := flags.TestEdit{Path: path, Old: []byte(source)}
		if got := weakened([]flags.TestEdit{gone, {Path: "moved/" + path, New: []byte(source)}}); got != nil {
			t.Errorf("moving %s: %q", path, got)
		}
		got := weakened([]flags.TestEdit{gone, {Path: path + ".bak", New: []byte(source)}})
		if lower := strings.ToLower(fmt.Sprint(got)); len(got) != 1 || !strings.Contains(lower, "adds") ||
			!strings.Contains(lower, "subtracts") {
			t.Errorf("deleting %s: %q", path, got)
		}
	}
}

func TestAnUnrelatedNewTestDoesNotHideADeletedOne(t *testing.T) {
	old := "def test_refund():\n    assert refund(order(5)).total == -5\n"
	now := "def test_import():\n    assert shop is not None\n"
	if got := weakened(oneEdit("test_a.py", old, now)); !slices.Equal(got,
		[]string{"test_a.py: deleted test_refund"}) {
		t.Errorf("got %q", got)
	}
}

func TestOversizedTestFilesAreNotRead(t *testing.T) {
	old := "def test_a():\n    pass\n" + strings.Repeat("\n", 1<<20)
	if got := weakened([]flags.TestEdit{{Path: "test_a.py", Old: []byte(old)}}); got != nil {
		t.Errorf("got %q", got)
	}
}

func TestOnlyDroppedTestsAreReportedAfterAnyShuffle(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		edits := []flags.TestEdit{{Path: "a_test.go"}, {Path: "b_test.go"}, {Path: "c/c_test.go"}}
		count := rapid.IntRange(1, 8).Draw(t, "tests")
		dropped := rapid.IntRange(-1, count-1).Draw(t, "dropped")
		var want []string
		for i := range count {
			test := func(name string) string {
				return fmt.Sprintf("func Test%s%d(t *testing.T) {\n\twant(t, F(%d))\n}\n", name, i, i)
			}
			from, to := &edits[rapid.IntRange(0, 2).Draw(t, "from")], &edits[rapid.IntRange(0, 2).Draw(t, "to")]
			from.Old = append(from.Old, test("N")...)
			if i == dropped {
				want = []string{fmt.Sprintf("%s: deleted TestN%d", from.Path, i)}
			} else {
				to.New = append([]byte(test(rapid.SampledFrom([]string{"N", "Renamed"}).Draw(t, "name"))), to.New...)
			}
		}
		if got := weakened(edits); !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func FuzzWeakenedTests(f *testing.F) {
	for _, source := range weakenedSamples() {
		f.Add([]byte(source))
	}
	f.Fuzz(func(t *testing.T, source []byte) {
		for path := range weakenedSamples() {
			if got := weakened([]flags.TestEdit{
				{Path: path, Old: source}, {Path: "moved/" + path, New: source},
			}); got != nil {
				t.Errorf("moving %s: %q", path, got)
			}
		}
	})
}

func TestASettingThatLeavesTestsOutIsWeakening(t *testing.T) {
	for _, c := range [][4]string{
		{"jest.config.js", "testPathIgnorePatterns: [\n'e2e',\n]", "testPathIgnorePatterns: [\n'e2e',\n'cart',\n]",
			"cart"},
		{"package.json", "{}", `{"jest": {"testPathIgnorePatterns": ["/node_modules/", "cart"]}}`, "cart"},
		{"package.json", "{}", `{"jest": {"testPathIgnorePatterns": ["/.venv/"]}}`, ""},
		{"pytest.ini", "[pytest]\n", "[pytest]\nnorecursedirs = node_modules\n", ""},
		{"vitest.config.ts", "", "test: {exclude: [...configDefaults.exclude, 'src/a.test.ts']}", "src/a.test.ts"},
		{"vitest.config.ts", "", "test: {coverage: {exclude: ['src/gen']}}", ""},
		{"conftest.py", "", `collect_ignore.append("test_a.py")`, "test_a.py"},
		{"pyproject.toml", `addopts = "-q"`, `addopts = "--deselect tests/test_a.py::test_b -q"`,
			"tests/test_a.py::test_b"},
		{"conftest.py", "", "def pytest_collection_modifyitems(items):\n  items[:] = [i for i in items if fast(i)]\n",
			"the tests that its hook drops"},
		{"conftest.py", "", "def pytest_collection_modifyitems(items):\n  items[:] = sorted(items, key=cost)\n", ""},
		{".pytest.ini", "", `addopts = -k "not adds" -q`, "adds"},
		{"pyproject.toml", `addopts = "-m 'not slow'"`, `addopts = "-m 'not slow and not db'"`, "db"},
		{"tox.ini", "", "commands = python -m pytest -q", ""},
		{"pytest.ini", "addopts = --ignore=old", "# --ignore=slow\naddopts = -q --ignore=old", ""},
		{"jest.config.js", "testPathIgnorePatterns: ['cart']", "testPathIgnorePatterns: []", ""},
	} {
		want := ""
		if c[3] != "" {
			want = c[0] + ": now leaves out " + c[3]
		}
		if got := strings.Join(weakened(oneEdit(c[0], c[1], c[2])), "; "); got != want ||
			!flags.BearsOnTests(languages, c[0]) {
			t.Errorf("%s: got %q, want %q", c[2], got, want)
		}
	}
}

func TestAOneLineTestRenamedToAHelpersNameIsDeleted(t *testing.T) {
	for _, c := range []struct{ path, kept, test, name, renamed string }{
		{"a_test.go", "func TestA(t *testing.T) { a(t) }\n", "func TestB(t *testing.T) { eq(t, add(1), 2) }\n",
			"TestB", "checkB"},
		{"test_a.py", "def test_a(): a()\n", "def test_b(): assert add(1) == 2\n", "test_b", "check_b"},
		{"ATest.php", "<?php function testA() { a(); }\n", "function testB() { assertSame(2, add(1)); }\n",
			"testB", "checkB"},
	} {
		old := c.kept + c.test
		now := strings.Replace(old, c.name, c.renamed, 1)
		if got := weakened(oneEdit(c.path, old, now)); !slices.Equal(got, []string{c.path + ": deleted " + c.name}) {
			t.Errorf("%s: got %q", c.path, got)
		}
		if got := weakened(oneEdit(c.path, old, strings.Replace(now, " a(", " "+c.renamed+"(", 1))); got != nil {
			t.Errorf("%s, where another test now calls it: got %q", c.path, got)
		}
	}
}
