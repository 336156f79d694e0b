package flags_test

import (
	"testing"

	"proofmark/features/flags"
)

func TestAMisnamedTestIsNoHelper(t *testing.T) {
	for _, c := range []struct {
		path, source string
		holds        bool
	}{
		{"tests/test_cart.py", "def test_total():\n    assert total() == 1\n", true},
		{"tests/test_support.py", "def check_total():\n    assert total() == 1\n", false}, // Its run tells.
		{"cart_test.go", "package cart\nfunc testTotal(t *testing.T) {\n\tt.Fatal(1)\n}\n", true},
		{"support_test.go", "package cart\nfunc open(t *testing.T) *DB {\n\tt.Fatal(1)\n}\n", false},
		{"support_test.go", "package cart\nfunc reset(t *testing.T) {\n\tt.Helper()\n\tt.Fatal(1)\n}\n", false},
	} {
		if got := flags.HoldTests(languages,
			[]flags.TestEdit{{Path: c.path, New: []byte(c.source)}})[c.path]; got != c.holds {
			t.Errorf("%s holds a test: %v, want %v, with\n%s", c.path, got, c.holds, c.source)
		}
	}
}
