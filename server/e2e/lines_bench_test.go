//go:build bench && linux

package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"proofmark/protocol"
	"proofmark/server/e2e/rig"
)

// BenchmarkLineProof compares `verify` with its lines measured and with
// lineProof off, after a one-line edit. "cold" starts Go with an empty cache.
func BenchmarkLineProof(b *testing.B) {
	tools := os.Getenv("PROOFMARK_TOOLS")
	runner := func(script, test string) func(*rig.Project) {
		return func(p *rig.Project) {
			p.Sh("mkdir node_modules && ln -s " + tools + "/coverage-node/node_modules/* " + tools +
				"/coverage-node/node_modules/.bin node_modules/")
			p.Write(".gitignore", "node_modules\n")
			p.Replace("package.json", "node --test", script)
			p.Replace("cart.test.js", "const test = require('node:test');", test)
		}
	}
	for _, c := range []struct {
		name, sample, file, text, edited string
		cold                             bool
		prepare                          func(*rig.Project)
	}{
		{name: "go", sample: "projects/go", file: "cart.go", text: "return ", edited: "return %d*0 + "},
		{name: "go-cold", sample: "projects/go", file: "cart.go", text: "return ", edited: "return %d*0 + ",
			cold: true},
		{name: "go-packages", sample: "lines/go", file: "cart/cart.go", text: "return ", edited: "return %d*0 + "},
		{name: "node", sample: "projects/node", file: "cart.js", text: "=> ", edited: "=> %d*0 + "},
		{name: "jest", sample: "projects/node", file: "cart.js", text: "=> ", edited: "=> %d*0 + ",
			prepare: runner("jest", "")},
		{name: "vitest", sample: "projects/node", file: "cart.js", text: "=> ", edited: "=> %d*0 + ",
			prepare: runner("vitest run --globals", "")},
		{name: "python", sample: "projects/python", file: "cart.py", text: "return ", edited: "return %d*0 + ",
			prepare: func(p *rig.Project) {
				i := slices.IndexFunc(p.Env, func(v string) bool { return strings.HasPrefix(v, "PATH=") })
				p.Env[i] = "PATH=" + tools + "/coverage-python/bin:" + p.Env[i][len("PATH="):]
				p.Env = append(p.Env, "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1")
			}},
	} {
		b.Run(c.name, func(b *testing.B) {
			p := rig.Copy(b, "testdata", c.sample)
			p.Env = append(p.Env, "npm_config_update_notifier=false")
			if c.prepare != nil {
				c.prepare(p)
			}
			p.Sh("git add -A && git commit -q --allow-empty -m runner && proofmark trust && proofmark config set " +
				"--global verification.lineProof off")
			edits := 0
			verify := func(args ...string) float64 {
				edits++
				p.Replace(c.file, c.text, fmt.Sprintf(c.edited, edits+os.Getpid()*100))
				if c.cold {
					p.Env = append(p.Env, "GOCACHE="+b.TempDir())
				}
				var receipt protocol.Receipt
				took := stopwatch(func() { receipt = p.Verify(args...) })
				if measured := receipt.Lines != nil && receipt.Lines.Executed > 0; receipt.Badge != protocol.Verified ||
					measured != (len(args) > 0) {
					b.Fatalf("%s, with lines %+v", receipt.Reason, receipt.Lines)
				}
				return took
			}
			count := 1
			if !c.cold {
				count = 7
				verify()
				verify("--lines")
			}
			r := rounds{}
			for range count {
				plain := verify()
				r.add("measured/plain", verify("--lines")/plain)
				r.add("plain-ms", plain*1000)
			}
			r.report(b)
		})
	}
}

func stopwatch(work func()) (seconds float64) {
	start := time.Now()
	work()
	return time.Since(start).Seconds()
}
