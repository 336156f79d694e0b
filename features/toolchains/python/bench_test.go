//go:build bench && unix

package python_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"proofmark/server/e2e/rig"
)

// BenchmarkObservedPython compares the CPU time of `verify`, with reach and lines, with
// that of pytest, on 300 tests that keep the changed file busy for over 3 s in all.
func BenchmarkObservedPython(b *testing.B) {
	p := rig.New(b, map[string]string{
		".gitignore": "__pycache__\n.pytest_cache\n", "pytest.ini": "[pytest]\n", "cart.py": "",
	})
	bin := filepath.Join(os.Getenv("PROOFMARK_TOOLS"), "python-runners", "bin")
	p.Env = append(p.Env, "PATH="+filepath.Dir(rig.Binary(b))+":"+bin+":"+os.Getenv("PATH"))
	p.Sh("proofmark trust")
	edits := 0
	cpu := func(want int, line string) float64 {
		edits++
		p.Write("cart.py", fmt.Sprintf(
			"def total(n):\n    t = 0\n    for i in range(n):\n        t += i\n    return t  # %d\n", edits))
		p.Write("test_cart.py", fmt.Sprintf(
			"import pytest\nfrom cart import total\n\n\n@pytest.mark.parametrize('n', range(300))\n"+
				"def test_slow(n):\n    assert total(250_000)\n\n\ndef test_%d():\n    assert total(3) == %d\n",
			edits, want))
		cmd := p.Command("sh", "-c", line)
		if out, err := cmd.CombinedOutput(); (err == nil) != (want == 3) {
			b.Fatalf("%s: %v\n%s", line, err, out)
		}
		return (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()
	}
	for name, want := range map[string]int{"passing": 3, "failing": 4} {
		var ratios []float64
		for range 3 {
			plain := cpu(want, "python3 -m pytest")
			ratios = append(ratios, cpu(want, "proofmark verify")/plain)
			b.ReportMetric(plain, "plain-s")
		}
		slices.Sort(ratios)
		b.ReportMetric(ratios[1], name+"-observed/plain")
	}
}
