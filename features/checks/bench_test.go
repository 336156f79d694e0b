//go:build bench

package checks

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"proofmark/features/snapshot"
	"proofmark/features/toolchains/builtin"
	"proofmark/protocol"
)

// BenchmarkDiscovery measures against `git status` on 100,000 files in 5,000
// folders, which make up 200 sub-projects of four ecosystems.
func BenchmarkDiscovery(b *testing.B) {
	p := newProject(b, nil)
	var stream strings.Builder
	stream.WriteString("commit refs/heads/main\ncommitter A <a@example.com> 0 +0000\ndata 0\n")
	add := func(name, text string) { fmt.Fprintf(&stream, "M 644 inline %s\ndata %d\n%s\n", name, len(text), text) }
	add("package.json", `{"workspaces": ["projects/*"], "scripts": {"test": "turbo run test"}}`)
	for i := range 200 {
		kind := [][3]string{
			{"go.mod", "module p%d\n", "_test.go"},
			{
				"package.json", `{"name": "p%d", "scripts": {"test": "vitest", "build": "tsc", "lint": "eslint ."}}`,
				".ts",
			},
			{"Cargo.toml", "[package]\nname = \"p%d\"\n", ".rs"},
			{"pyproject.toml", "[project]\nname = \"p%d\"\n[tool.pytest]\n", ".py"},
		}[i%4]
		add(fmt.Sprintf("projects/p%d/%s", i, kind[0]), fmt.Sprintf(kind[1], i))
		for j := range 500 {
			add(fmt.Sprintf("projects/p%d/d%d/f%d_%d%s", i, j/20, i, j, kind[2]), "")
		}
	}
	load := exec.Command("git", "-C", p.ws.Root, "fast-import", "--quiet")
	load.Stdin = strings.NewReader(stream.String())
	if output, err := load.CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, output)
	}
	p.run("git", "checkout", "--quiet", "--force", "main")
	fingerprint := p.take()
	p.write(tree{"projects/p1/d0/new.ts": "1"})
	edited := p.take()

	fastest := func(do func()) float64 {
		best := time.Hour
		for range 5 {
			p.repo = snapshot.Open(p.ws, builtin.All().Folders())
			start := time.Now()
			do()
			best = min(best, time.Since(start))
		}
		return best.Seconds()
	}
	for b.Loop() {
		var checks []protocol.Check
		status := fastest(func() { p.run("git", "status", "--porcelain") })
		cold := fastest(func() { _ = os.Remove(cacheFile(p.ws)); checks = p.catalog(fingerprint) })
		if len(checks) != 551 {
			b.Fatalf("found %d checks", len(checks))
		}
		b.ReportMetric(status*1000, "git-status-ms")
		b.ReportMetric(cold/status, "first/git-status")
		b.ReportMetric(fastest(func() { p.catalog(edited) })/status, "remembered/git-status")
		b.ReportMetric(fastest(func() {
			Recognise(builtin.All(), Remembered(p.ws, nil), p.ws.Root, p.ws.Root,
				"ls -la")
		})/status, "shell-call/git-status")
	}
}
