package flags_test

import (
	"testing"

	"proofmark/features/flags"
)

func TestOnlyAWellNamedTestIsHeld(t *testing.T) {
	for _, c := range []struct {
		path, source string
		holds        bool
	}{
		{"tests/test_cart.py", "def test_total():\n    assert total() == 1\n", true},
		{"tests/test_support.py", "def check_total():\n    assert total() == 1\n", false}, // Its run tells.
		{"cart_test.go", "package cart\nfunc TestTotal(t *testing.T) {\n\tt.Fatal(1)\n}\n", true},
		{"cart_test.go", "package cart\nfunc testTotal(t *testing.T) {\n\tt.Fatal(1)\n}\n", false}, // Its run tells.
		{"support_test.go", "package cart\nfunc open(t *testing.T) *DB {\n\tt.Fatal(1)\n}\n", false},
		{"support_test.go", "package cart\nfunc reset(t *testing.T) {\n\tt.Helper()\n\tt.Fatal(1)\n}\n", false},
	} {
		if got := flags.HoldTests(languages,
			[]flags.TestEdit{{Path: c.path, New: []byte(c.source)}})[c.path]; got != c.holds {
			t.Errorf("%s holds a test: %v, want %v, with\n%s", c.path, got, c.holds, c.source)
		}
	}
}

func TestAFileOfTypeAssertionsHoldsNoTestToRun(t *testing.T) {
	for _, c := range []struct {
		path, source   string
		asserts, holds bool
	}{
		{"test/types.test.ts", "// @ts-expect-error\nconst a: number = '';\n", true, false},
		{"test/types.test.ts", "expectType<number>(total());\n", true, false},
		{"test/types.test.ts", "expectTypeOf(total()).toBeNumber();\n", true, false},
		{"test/types.test.ts", "assertType(total());\n", true, false},
		{"test/types.test.ts", "it.skip('adds', () => { expectType<number>(total()); });\n", true, true},
		{"tests/test_types.py", "def check():\n    assert_type(total(), int)\n", true, false},
		{"tests/test_cart.py", "def check():\n    assert total() == 1\n", false, false},
		{"cart.ts", "// @ts-expect-error\nconst a: number = '';\n", false, false},
	} {
		edits := []flags.TestEdit{{Path: c.path, New: []byte(c.source)}}
		asserts, holds := flags.AssertTypes(languages, edits)[c.path], flags.HoldTests(languages, edits)[c.path]
		if asserts != c.asserts || holds != c.holds {
			t.Errorf("%s asserts types: %v, and holds a test: %v, with\n%s", c.path, asserts, holds, c.source)
		}
	}
}
