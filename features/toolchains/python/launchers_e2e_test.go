//go:build e2e

package python_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"proofmark/features/toolchains"
	"proofmark/features/toolchains/python"
	"proofmark/protocol"
	"proofmark/server/e2e/rig"
)

// Each launcher passes the observer on, and takes the line that runs one test.
func TestE2ELaunchers(t *testing.T) {
	for launcher, lock := range map[string]string{"uv": "uv lock", "poetry": "poetry lock", "pdm": "pdm lock"} {
		t.Run(launcher, func(t *testing.T) {
			t.Parallel()
			p := rig.New(t, map[string]string{
				".gitignore": ".venv\n__pycache__\n.pytest_cache\n.pdm-python\n",
				"pyproject.toml": "[project]\nname = 'shop'\nversion = '1'\nrequires-python = '>=3.13'\n" +
					"[tool.pytest.ini_options]\n",
				"cart.py": "TOTAL = 3\n",
				"test_cart.py": "import cart\n\n\ndef test_a():\n    assert cart.TOTAL\n\n\n" +
					"def test_b():\n    pass\n",
			})
			bin := filepath.Join(os.Getenv("PROOFMARK_TOOLS"), "python-runners", "bin")
			p.Env = append(p.Env, "PATH="+filepath.Dir(rig.Binary(t))+":"+bin+":"+os.Getenv("PATH"),
				"UV_OFFLINE=1", "PDM_CHECK_UPDATE=false")
			p.Sh("python -m venv --without-pip .venv && " + lock +
				" && git add -A && git commit -qm lock && proofmark trust")
			p.Write("cart.py", "TOTAL = 4\n")
			got := p.Verify()
			if got.Badge != protocol.Verified || got.ByFolder || got.Lines == nil || got.Lines.Executed != 1 {
				t.Errorf("got %s: %s, with lines %+v", got.Badge, got.Reason, got.Lines)
			}
			whole := protocol.Check{Cwd: ".", Command: launcher + " run pytest"}
			one, _ := toolchains.Set{python.Toolchain()}.Only(whole,
				[]protocol.TestResult{{Name: "test_cart.py::test_b"}})
			if out := p.Sh(one.Command); !strings.Contains(out, "1 passed") {
				t.Errorf("%s printed:\n%s", one.Command, out)
			}
		})
	}
}
