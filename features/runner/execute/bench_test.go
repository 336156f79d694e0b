//go:build bench && unix

package execute

import (
	"os/exec"
	"testing"
	"time"

	"proofmark/features/toolchains/builtin"
	"proofmark/protocol"
)

// BenchmarkOverhead sets a check that does nothing against the bare command.
func BenchmarkOverhead(b *testing.B) {
	const rounds = 50
	root := b.TempDir()
	var bare, executed time.Duration
	for b.Loop() {
		bare, executed = 0, 0
		for range rounds {
			start := time.Now()
			if err := exec.Command("/bin/sh", "-c", "true").Run(); err != nil {
				b.Fatal(err)
			}
			middle := time.Now()
			if outcome := Execute(b.Context(), builtin.All(), root, shell("true"),
				nil); outcome.Status != protocol.RunPassed {
				b.Fatalf("outcome = %+v", outcome)
			}
			bare, executed = bare+middle.Sub(start), executed+time.Since(middle)
		}
	}
	b.ReportMetric(float64(executed)/float64(bare), "x-bare-shell")
	b.ReportMetric((executed-bare).Seconds()*1000/rounds, "added-ms")
}
