//go:build bench

package report_test

import (
	"io"
	"runtime"
	"strings"
	"testing"
)

// repeater yields a record over and over, and notes the most memory that the process has held meanwhile.
type repeater struct {
	record   string
	at, size int
	peak     uint64
}

func (r *repeater) Read(p []byte) (int, error) {
	if r.at >= r.size && r.at%len(r.record) == 0 {
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		r.peak = stats.Sys // It never shrinks.
		return 0, io.EOF
	}
	n := copy(p, r.record[r.at%len(r.record):])
	r.at += n
	return n, nil
}

// BenchmarkHugeReport reads 500 MB in each format, all of it about a wanted file.
func BenchmarkHugeReport(b *testing.B) {
	const size, limit = 500e6, 100e6
	for _, c := range []struct{ name, head, record, tail string }{
		{"lcov", "", "SF:a.go\n" + strings.Repeat("DA:1,12\n", 500) + "end_of_record\n", ""},
		{"go", "mode: set\n", strings.Repeat("example.com/m/a.go:1.1,1.9 1 1\n", 500), ""},
		{
			"cobertura", "<coverage>", `<class filename="a.go"><lines>` +
				strings.Repeat(`<line number="1" hits="12" branch="false"/>`, 500) + "</lines></class>", "</coverage>",
		},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				body := &repeater{record: c.record, size: size}
				got, err := read(io.MultiReader(strings.NewReader(c.head), body, strings.NewReader(c.tail)), "a.go",
					[]byte("x++\n"))
				if err != nil || got != "[1] []" || body.peak > limit {
					b.Fatalf("%s, %v, in %d bytes", got, err, body.peak)
				}
				b.SetBytes(size)
				b.ReportMetric(float64(body.peak)/1e6, "MB-held")
				b.ReportMetric(float64(body.peak)/size, "held/size")
			}
		})
	}
}
