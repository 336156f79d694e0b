//go:build bench && linux

package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"proofmark/protocol"
	"proofmark/server/e2e/rig"
)

// slowShop has a suite of over five seconds: ten more test files, each of which works for half a second.
func slowShop(b *testing.B, s shop, tests string) *rig.Project {
	p := s.open(b, tests)
	for i := range 10 {
		switch s.name {
		case "go":
			// New names each time, or Go's test cache would answer for the old tests on the new code.
			p.Write(fmt.Sprintf("slow%d_test.go", i), fmt.Sprintf(`package shop

import (
	"testing"
	"time"
)

func TestSlow%dAt%d(*testing.T) { time.Sleep(time.Second / 2) }
`, i, time.Now().UnixNano()))
		case "node":
			p.Write(fmt.Sprintf("slow%d.test.js", i),
				"require('node:test')('slow', () => new Promise((done) => setTimeout(done, 500)));\n")
		default:
			p.Write(fmt.Sprintf("tests/test_slow%d.py", i), "import time\n\n\ndef test_slow():\n    time.sleep(0.5)\n")
		}
	}
	p.Sh("git add -A && git commit -qm slow")
	return p
}

// BenchmarkTrials compares a baseline, and the trials of `prove` on seven functions, with the run
// of the suite before them.
func BenchmarkTrials(b *testing.B) {
	against := func(p *rig.Project, args ...string) (ratio float64, r protocol.Receipt) {
		suite := p.Verify("--lines").Checks[0].DurationMs
		start := time.Now()
		p.JSON(&r, args...)
		return float64(time.Since(start).Milliseconds()) / float64(suite), r
	}
	for _, s := range shops() {
		b.Run(s.name, func(b *testing.B) {
			figures := rounds{}
			for b.Loop() {
				p := slowShop(b, s, s.test("banner", "total(0, 0)", "7"))
				p.Replace(s.code, "a + b", "b + a")
				// A `verify` that names its checks makes no baseline, and `known add` does nothing else.
				suite, start := p.Verify("test").Checks[0].DurationMs, time.Now()
				p.Sh("proofmark known add")
				figures.add("baseline/suite", float64(time.Since(start).Milliseconds())/float64(suite))

				p = slowShop(b, s, "")
				for i := range 7 {
					// A new name each time, or Go would answer from its test cache.
					name := fmt.Sprintf("fee%dat%d", i, time.Now().Unix())
					p.Write(s.code, p.Read(s.code)+s.function(name, "a * b"))
					p.Write(s.tests, p.Read(s.tests)+s.test(name, name+"(2, 3)", strings.Repeat("6", i%2)))
				}
				ratio, r := against(p, "prove")
				if len(r.Functions) != 7 || r.Functions[0].Depth != protocol.DepthRan ||
					r.Functions[5].Depth != protocol.DepthPinned {
					b.Fatalf("%+v", r.Functions)
				}
				figures.add("prove/suite", ratio)
			}
			figures.report(b)
		})
	}
}
