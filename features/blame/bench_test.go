//go:build bench

package blame

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// BenchmarkLongHistory blames 10,000 lines with 200 unmerged turns behind
// them: from nothing, after a keystroke, and with nothing changed.
func BenchmarkLongHistory(b *testing.B) {
	random, count := rand.New(rand.NewPCG(1, 2)), 0
	code := func(lines int) (out []string) {
		for range lines {
			count++
			// As in real code, many lines are alike.
			out = append(out, []string{
				"\t}", "", "\treturn err", fmt.Sprintf("\ttotal%d := compute(items, %[1]d)", count),
			}[min(random.IntN(8), 3)])
		}
		return out
	}
	lines := code(10_000)
	versions := [][]byte{[]byte(strings.Join(lines, "\n"))}
	var edits []Edit
	for turn := range 200 {
		for range 2 {
			at := random.IntN(len(lines) - 4)
			lines = slices.Replace(lines, at, at+4, code(4)...)
		}
		versions = append(versions, []byte(strings.Join(lines, "\n")))
		edits = append(edits, Edit{strconv.Itoa(turn), strconv.Itoa(turn), strconv.Itoa(turn + 1)})
	}
	for b.Loop() {
		file := New(func(id string) ([]byte, error) {
			i, err := strconv.Atoi(id)
			return versions[i], err
		})
		ask := func(text []byte) float64 {
			start := time.Now()
			if regions, err := file.Regions(edits, "0", text); err != nil || len(regions) < 200 {
				b.Fatal(len(regions), err)
			}
			return time.Since(start).Seconds() * 1000
		}
		cold := ask(versions[200])
		var typed, same []float64
		for i := range 21 {
			text := fmt.Appendf(nil, "// %d\n%s\n// typed", i, versions[200])
			typed, same = append(typed, ask(text)), append(same, ask(text))
		}
		slices.Sort(typed)
		slices.Sort(same)
		b.ReportMetric(cold, "cold-ms")
		b.ReportMetric(typed[10], "typed-ms")
		b.ReportMetric(same[10], "unchanged-ms")
		b.ReportMetric(typed[10]/cold, "typed/cold")
	}
}
