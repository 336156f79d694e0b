//go:build bench && unix

package scratch

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// BenchmarkBring compares taking the copy of 100,000 files between two snapshots that differ in 20 with `git status`.
func BenchmarkBring(b *testing.B) {
	const files = 100_000
	name := func(i int) string { return fmt.Sprintf("area%d/package%d/source_file_%d.go", i/1000, i/20, i) }
	var stream strings.Builder
	stream.WriteString("commit refs/heads/main\ncommitter Test <test@example.com> 0 +0000\ndata 0\n")
	for i := range files {
		fmt.Fprintf(&stream, "M 644 inline %s\ndata <<END\npackage p%d\nEND\n", name(i), i)
	}
	input := filepath.Join(b.TempDir(), "stream")
	check(os.WriteFile(input, []byte(stream.String()), 0o600))
	tree := newTree(b, "git init -q -b main; git fast-import --quiet <"+input+
		"; git reset -q --hard; sleep 2; git status -s")
	snapshots := []string{tree.Now}
	for i := range 20 {
		check(os.WriteFile(tree.Workspace.Abs(name(i*files/20)), []byte("package edited\n"), 0o644))
	}
	snapshots = append(snapshots, tree.take(b))
	check(tree.SyncTo(b.Context(), tree.Now))
	cost := func(who int, work func()) (wall, cpu float64) {
		var before, after syscall.Rusage
		check(syscall.Getrusage(who, &before))
		start := time.Now()
		work()
		check(syscall.Getrusage(who, &after))
		return float64(time.Since(start)),
			float64(after.Utime.Nano() + after.Stime.Nano() - before.Utime.Nano() - before.Stime.Nano())
	}
	var walls, cpus []float64
	for b.Loop() {
		for round := range 7 {
			gitWall, gitCPU := cost(syscall.RUSAGE_CHILDREN, func() { sh(tree.Workspace.Root, "git status -s") })
			wall, cpu := cost(syscall.RUSAGE_SELF, func() { check(tree.SyncTo(b.Context(), snapshots[round%2])) })
			walls, cpus = append(walls, wall/gitWall), append(cpus, cpu/gitCPU)
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(slices.Sorted(slices.Values(walls))[len(walls)/2], "bring/git-status")
	b.ReportMetric(slices.Sorted(slices.Values(cpus))[len(cpus)/2], "cpu/git-status")
}
