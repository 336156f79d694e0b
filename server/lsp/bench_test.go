//go:build bench

package lsp

import (
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"proofmark/server/e2e/rig"
)

func median(n int, once func() time.Duration) float64 {
	times := make([]time.Duration, n)
	for i := range times {
		times[i] = once()
	}
	slices.Sort(times)
	return float64(times[n/2].Microseconds()) / 1000
}

func timed(work func()) time.Duration {
	began := time.Now()
	work()
	return time.Since(began)
}

// BenchmarkLenses uses a file of 10,000 lines, in which each of 200 turns has a lens.
func BenchmarkLenses(b *testing.B) {
	p := newScripted(b, "true")
	var lines []string
	for i := range 10_000 {
		lines = append(lines, fmt.Sprintf("echo line %d\n", i))
	}
	p.write("app.sh", strings.Join(lines, ""))
	p.sh("git commit -qam long")
	for turn := range 200 {
		lines[50*turn+1] = fmt.Sprintf("echo turn %d\n", turn)
		p.turn("Change a line", "app.sh", strings.Join(lines, ""))
	}
	// Each editor starts a server that remembers nothing.
	var c *client
	file := p.uri("app.sh")
	first := median(7, func() time.Duration {
		if c != nil {
			p.must(c.in.Close())
			<-c.done
		}
		return timed(func() {
			c = p.editor()
			if n := strings.Count(c.lenses(c.open(p, "app.sh")), "· turn"); n != 200 {
				b.Fatalf("%d turns have a lens", n)
			}
		})
	})
	fetch := func() { c.call("textDocument/codeLens", about(file), nil) }
	warm := median(51, func() time.Duration { return timed(fetch) })
	text := p.read("app.sh")
	typing := median(21, func() time.Duration {
		text += "x"
		return timed(func() { c.change(file, text); fetch() })
	})
	recorded := median(7, func() time.Duration {
		text += "x"
		p.write("app.sh", text)
		c.change(file, text)
		c.await(func() string { return c.lenses(file) }, "|1: ○ Unverified")
		p.verify()
		return timed(func() {
			c.await(func() string {
				if refreshes := len(c.got("workspace/codeLens/refresh")); c.fetched[file] != refreshes {
					c.fetched[file] = refreshes
					return c.lenses(file)
				}
				return ""
			}, "|1: ✓ Verified")
		})
	})
	status := median(7, func() time.Duration {
		return timed(func() {
			_, err := p.engine().Status(b.Context(), 20)
			p.must(err)
		})
	})
	b.ReportMetric(first, "first-ms")
	b.ReportMetric(first/status, "first/status")
	b.ReportMetric(typing/status, "edit+lens/status")
	b.ReportMetric(warm, "lens-ms")
	b.ReportMetric(typing, "edit+lens-ms")
	b.ReportMetric(recorded, "run-to-lens-ms")
	b.ReportMetric(warm/status, "lens/status")
	b.ReportMetric(recorded/status, "run-to-lens/status")
}

// BenchmarkIdle leaves the built binary alone on 100,000 files, with a Verified on show, and then
// writes to an ignored log.
// It reads Linux's /proc.
func BenchmarkIdle(b *testing.B) {
	binary := rig.Binary(b)
	p := newScripted(b, "true")
	for i := range 100_000 {
		p.write(fmt.Sprintf("src/%d/%d.sh", i/100, i), "echo\n")
	}
	p.write(".gitignore", "*.log\n")
	p.sh("git add -A && git -c gc.auto=0 commit -qm many")
	p.turn("Go", "app.sh", "echo two\n")
	p.verify()
	cmd := exec.Command(binary, "lsp")
	in, err := cmd.StdinPipe()
	p.must(err)
	out, err := cmd.StdoutPipe()
	p.must(errors.Join(err, cmd.Start()))
	c := newClient(b, out, in)
	defer func() { p.must(errors.Join(in.Close(), cmd.Wait())) }()
	c.call("initialize", object{"capabilities": fullEditor(), "rootUri": p.uri(".")}, nil)
	c.notify("initialized", object{})
	c.draws(c.open(p, "app.sh"), "1: ✓ Verified · by folder", "1: Verify", "1: ✓ Verified · turn 1 · by folder")

	proc := func(script string) (n float64) {
		text, err := exec.Command("sh", "-c", fmt.Sprintf("cd /proc/%d && %s", cmd.Process.Pid, script)).Output()
		p.must(err)
		_, err = fmt.Sscan(string(text), &n)
		p.must(err)
		return n
	}
	const ticks, idle = `awk '{print $14+$15+$16+$17}' stat`, 10 * time.Second
	time.Sleep(maxStateAge)
	before := proc(ticks)
	time.Sleep(idle)
	b.ReportMetric((proc(ticks)-before)/idle.Seconds(), "idle-cpu-%")
	before = proc(ticks)
	for began := time.Now(); time.Since(began) < idle; time.Sleep(20 * time.Millisecond) {
		p.write("app.log", time.Now().String())
		c.notify("workspace/didChangeWatchedFiles", object{"changes": []object{{"uri": p.uri("app.log"), "type": 2}}})
	}
	b.ReportMetric((proc(ticks)-before)/idle.Seconds(), "ignored-log-cpu-%")
	b.ReportMetric(proc(`awk '/VmRSS/ {print $2/1024}' status`), "rss-MB")
	b.ReportMetric(proc(`cat fdinfo/* | grep -c '^inotify'`), "watches")
}
