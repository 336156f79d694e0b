package flags_test

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"proofmark/features/flags"
	"proofmark/server/render"
)

func TestMergedTestsAreSparedAndRemovedAssertionsAreNot(t *testing.T) {
	const (
		js = "test('adds', () => assert.equal(total(2, 3), 5));\n" +
			"test('adds zero', () => assert.equal(total(0, 0), 0));\n"
		py = "def test_total():\n    r = total(2)\n    assert r.net == 5\n    assert r.tax == 1\n"
		g  = `func TestA(t *testing.T) {
	if Parse("a") != 1 {
		t.Errorf("a is not %d", 1)
	}
}
func TestB(t *testing.T) {
	if Parse("b") != 2 {
		t.Fatal("b is not two")
	}
}
`
	)
	table := func(rows string) string {
		return "func TestParse(t *testing.T) {\n\tfor in, want := range map[string]int{" + rows +
			"} {\n\t\tif got := Parse(in); got != want {\n" +
			"\t\t\tt.Errorf(\"%s: %d\", in, got)\n\t\t}\n\t}\n}\n"
	}
	for _, c := range [][4]string{
		{
			"a.test.js", js,
			"for (const [a, b, c] of [[2, 3, 5], [0, 0, 0]])\n" +
				"  test(`adds ${a}`, () => assert.equal(total(a, b), c));\n", "",
		},
		{"a.test.js", js, "test('adds', () => { assert.equal(total(2, 3), 5); assert.equal(total(0, 0), 0) });\n", ""},
		{
			"a.test.js", js,
			"test('adds', () => { total(2, 3) });\ntest('adds zero', () => assert.equal(total(0, 0), 0));\n",
			"removed assertions from 'adds'",
		},
		{"a_test.go", g, table(`"a": 1, "b": 2`), ""},
		{"a_test.go", g, table(`"a": 1`), "deleted TestB"},
		{"a_test.go", g, strings.Replace(g, "t.Fatal(", "// t.Fatal(", 1), "removed assertions from TestB"},
		{"test_a.py", py, strings.Replace(py, "    assert r.tax == 1\n", "", 1), "removed assertions from test_total"},
		{"test_a.py", py, "def test_total():\n    r = total(2)\n    assert (r.net, r.tax) == (5, 1)\n", ""},
		{"test_a.py", py, "def test_total():\n    r = total(2)\n    check(r, 5, 1)\n", ""},
		{"test_a.py", py, `def test_total():
    r = total(2)
    assert r.net == 5
def test_tax():
    assert total(2).tax == 1
`, ""},
	} {
		got := strings.TrimPrefix(strings.Join(weakened(oneEdit(c[0], c[1], c[2])), "; "),
			c[0]+": ")
		if got != c[3] {
			t.Errorf("%s: got %q, want %q", c[2], got, c[3])
		}
	}
}

func TestATableSparesJustTheTestsWhoseRowsItHolds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var old, rows, want []string
		for i := range rapid.IntRange(1, 3).Draw(t, "tests") {
			old = append(old, fmt.Sprintf("def test_%d():\n    assert total(%d) == %d\n", i, 10+i, 20+i))
			if rapid.Bool().Draw(t, "kept") {
				rows = append(rows, fmt.Sprintf("(%d, %d)", 10+i, 20+i))
			} else {
				want = append(want, fmt.Sprint("test_", i))
			}
		}
		now := "@pytest.mark.parametrize('a, b', [" + strings.Join(rows, ", ") +
			"])\ndef test_totals(a, b):\n    assert total(a) == b\n"
		got := strings.Join(weakened(oneEdit("test_a.py", strings.Join(old, ""), now)), "")
		if strings.TrimPrefix(got, "test_a.py: deleted ") != strings.Join(want, ", ") {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestOnlySettingsThatLetMoreThroughAreLoosened(t *testing.T) {
	for _, c := range [][4]string{
		{"tsconfig.json", `{"strict": true}`, `{"strict": false}`, "strict: false"},
		{"tsconfig.json", `{"strict": true}`, `{}`, "strict removed"},
		{"tsconfig.json", `{"strict": true}`, `{"extends": "./base.json"}`, ""},
		{"tsconfig.json", `{"noImplicitAny": true}`, `{"strict": true}`, ""},
		{"tsconfig.json", `{"strict": false}`, `{"target": "es2022", "strict": false}`, ""},
		{"tsconfig.json", `{}`, `{"exclude": ["dist", "src/cart.ts"]}`, "excludes src/cart.ts"},
		{"tsconfig.json", "", `{"strict": false}`, ""},
		{"pyproject.toml", "[tool.mypy]", "[tool.mypy]\nignore_errors = true", "ignore_errors = true"},
		{"pyproject.toml", "fail_under = 90", "fail_under = 50", "fail_under lowered to 50"},
		{"pyproject.toml", "fail_under = 50", "fail_under = 90", ""},
		{"jest.config.js", "{}", "{passWithNoTests: true}", "passWithNoTests: true"},
		{"eslint.config.js", "rules: {}", "rules: {'no-undef': 'off'}", "no-undef: off"},
		{"cart.json", `{"strict": true}`, `{"strict": false}`, ""},
	} {
		got := strings.Join(render.Reasons(flags.Loosened(languages, oneEdit(c[0], c[1], c[2]))), "; ")
		if strings.TrimPrefix(got, c[0]+" was loosened: ") != c[3] {
			t.Errorf("%s: got %q, want %q", c[2], got, c[3])
		}
	}
}

func FuzzLoosened(f *testing.F) {
	f.Add([]byte(`{"strict": true, "exclude": ["a"], "lines": 80}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		if got := flags.Loosened(languages, oneEdit("tsconfig.json", string(text), string(text))); got != nil {
			t.Errorf("no edit gave %v", got)
		}
		flags.Loosened(languages, append(oneEdit("tsconfig.json", string(text), "{}"),
			oneEdit("tsconfig.json", "{}", string(text))...))
	})
}
