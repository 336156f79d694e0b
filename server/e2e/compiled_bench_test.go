//go:build bench && linux

package e2e

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"proofmark/features/coverage"
	"proofmark/features/runner"
	"proofmark/features/runner/execute"
	"proofmark/features/toolchains"
	"proofmark/features/toolchains/builtin"
	"proofmark/protocol"
	"proofmark/server/e2e/rig"
)

// BenchmarkCompiledReach compares the CPU time of an observed run and a plain one. The
// suites are tiny, so "extra-ms" is the figure to set against a longer suite.
func BenchmarkCompiledReach(b *testing.B) {
	for _, c := range []struct{ name, setup, command string }{
		{"cargo", "cargo test", "cargo test"},
		{"cmake", "cmake -B build && cmake --build build", "ctest --test-dir build"},
		{"maven", "mvn -B test", "mvn -B test"},
	} {
		b.Run(c.name, func(b *testing.B) {
			p := rig.Copy(b, "testdata", "projects", c.name)
			p.Env = append(p.Env, "RUSTUP_HOME="+
				cmp.Or(os.Getenv("RUSTUP_HOME"), filepath.Join(os.Getenv("HOME"), ".rustup")))
			p.Sh(c.setup)
			check := protocol.Check{Kind: protocol.KindTest, Command: c.command, Cwd: "."}
			x := toolchains.Execution{
				Subject: coverage.Subject{
					Root: p.Dir, Check: check, Files: os.DirFS(p.Dir), Languages: builtin.All().Languages(),
				},
				Scratch: b.TempDir(),
			}
			spent := func() (total time.Duration) {
				for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
					var usage syscall.Rusage
					if err := syscall.Getrusage(who, &usage); err != nil {
						b.Fatal(err)
					}
					total += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
				}
				return total
			}
			r := rounds{}
			for range 3 {
				start := spent()
				execute.Execute(b.Context(), builtin.All(), p.Dir, check, io.Discard)
				plain := spent() - start
				if seen := runner.Observe(b.Context(), builtin.All(), x, io.Discard); len(seen.Tested) == 0 {
					b.Fatalf("no test was seen: %+v", seen)
				}
				observed := spent() - start - plain
				r.add("observed/plain", observed.Seconds()/plain.Seconds())
				r.add("extra-ms", (observed-plain).Seconds()*1000)
			}
			r.report(b)
		})
	}
}
