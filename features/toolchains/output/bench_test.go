//go:build bench

package output_test

import (
	"bytes"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"proofmark/features/toolchains/builtin"
)

// BenchmarkGigabyte parses 1 GB: every sample, tests that never end, tasks
// without number, a passing run's noise and lines of a megabyte.
func BenchmarkGigabyte(b *testing.B) {
	const size, limit = 1 << 30, 100 << 20
	root := workspace(b)
	var block bytes.Buffer
	for _, name := range sampleNames(b) {
		block.WriteString(sample(b, root, name))
	}
	const logLine = "2026-01-02 10:00:00 INFO served /cart/items?page=2 to 127.0.0.1 in 12ms\n"
	block.WriteString(strings.Repeat(logLine, 15_000))
	block.WriteString(strings.Repeat("x", 1<<20) + "\n")
	b.SetBytes(size)
	for b.Loop() {
		p := builtin.All().Parser(root, ".")
		for written, i := 0, 0; written < size; written += block.Len() {
			_, _ = p.Write(block.Bytes())
			for range 100 {
				i++
				fmt.Fprintf(p, `{"Action":"run","Package":"a","Test":"Test%d"}`+
					"\nweb%[1]d:test: === RUN   Test%[1]d\nweb%[1]d:test: log\n", i)
			}
		}
		if report := p.Report(); report.Tests == nil || report.Tests.Failed == 0 {
			b.Fatalf("counts = %v", report.Tests)
		}
	}
	// Sys never shrinks, so it is the most that the process has held.
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	b.ReportMetric(float64(memory.Sys)/(1<<20), "peak-MB")
	b.ReportMetric(float64(memory.Sys)/limit, "peak/100MB")
	if memory.Sys > limit {
		b.Errorf("parsing took %d MB", memory.Sys>>20)
	}
}
