//go:build bench && unix

package golang_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"proofmark/server/e2e/rig"
)

// BenchmarkObservedGo compares the CPU time of `verify`, with reach and lines,
// with that of `go test`, on three packages whose tests take over 3 s.
func BenchmarkObservedGo(b *testing.B) {
	const slow = `package shop

import (
	"crypto/sha512"
	"testing"

	"shop/cart"
)

func TestSlow(t *testing.T) {
	var sum [64]byte
	for range 12_000_000 {
		sum = sha512.Sum512(sum[:])
	}
}

func TestTotal%d(t *testing.T) {
	if cart.Total(2, 3) != 5 {
		t.Fatal("wrong total")
	}
}
`
	edits := int(time.Now().UnixMilli())
	// A new name each time. If Go holds this test's result from another project, it links the test in every run.
	other := fmt.Sprintf("package other\n\nimport \"testing\"\n\nfunc TestOther%d(*testing.T) {}\n", edits)
	p := rig.New(b, map[string]string{
		"go.mod": "module shop\n\ngo 1.22\n", "cart/cart.go": "package cart\n",
		"other/other_test.go": other,
	})
	p.Sh("proofmark trust")
	cpu := func(operator string, words ...string) float64 {
		edits++
		p.Write("cart/cart.go",
			fmt.Sprintf("package cart\n\nfunc Total(a, b int) int { return a %s b + %d*0 }\n", operator, edits))
		p.Write("shop/shop_test.go", fmt.Sprintf(slow, edits))
		cmd := p.Command(words[0], words[1:]...)
		if out, err := cmd.CombinedOutput(); (err == nil) != (operator == "+") {
			b.Fatalf("%v: %v\n%s", words, err, out)
		}
		return (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()
	}
	cpu("+", "proofmark", "verify")
	p.Sh("go test ./other")
	for name, operator := range map[string]string{"passing": "+", "failing": "-"} {
		var ratios []float64
		for range 3 {
			ratios = append(ratios, cpu(operator, "proofmark", "verify")/cpu(operator, "go", "test", "./..."))
		}
		slices.Sort(ratios)
		b.ReportMetric(ratios[1], name+"-observed/plain")
	}
}
