package python

import (
	"testing"

	"proofmark/features/toolchains/shell"
	"proofmark/protocol"
)

func TestOnly(t *testing.T) {
	one := protocol.TestResult{Path: "api/shop/cart.py", Name: "tests/test_a.py::test_b[a $x]"}
	file := protocol.TestResult{Path: "api/tests/test_a.py"}
	method := protocol.TestResult{Name: "test_a.Cart.test_b (n=1)"}
	for _, c := range []struct {
		command string
		test    protocol.TestResult
		want    string
	}{
		{"python3 -m pytest", one, "python3 -m pytest 'tests/test_a.py::test_b[a $x]'"},
		{"pytest -q tests -n 2 --tb=short more", file, "pytest -q -n 2 --tb=short tests/test_a.py"},
		{"uv run pytest", file, "uv run --no-sync pytest tests/test_a.py"},
		{"pdm run pytest", file, "pdm run --skip=:all pytest tests/test_a.py"},
		{"python3 -m unittest discover -s tests", method,
			"python3 -m unittest discover -s tests -k '*test_a.Cart.test_b'"},
		{"python3 -m unittest", file, "python3 -m unittest -k 'tests.test_a.*' -k 'test_a.*'"},
		{"python3 manage.py test", protocol.TestResult{Name: "a.B.setUpClass"}, "python3 manage.py test -k 'a.B.*'"},
		{"python3 -m unittest", protocol.TestResult{Name: "unittest.loader._FailedTest.a"}, ""},
		{"pytest", protocol.TestResult{Name: "--basetemp=a.py"}, ""},
		{"pytest --unknown tests", one, ""},
		{"MODE=1 pytest", one, ""},
		{"pip install . && pytest", one, ""},
		{"go test ./...", one, ""},
	} {
		got, ok := only(shell.Launchers{launcher}, protocol.Check{Cwd: "api", Command: c.command},
			[]protocol.TestResult{c.test})
		if ok != (c.want != "") || ok && got.Command != c.want {
			t.Errorf("%s: got %q (%v), want %q", c.command, got.Command, ok, c.want)
		}
	}
}
