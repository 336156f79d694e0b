//go:build e2e

package e2e

import (
	"testing"

	"proofmark/protocol"
)

func TestE2EProseMattersOnceATestStartsAnotherProgram(t *testing.T) {
	greps := map[string]string{
		"node": "test('readme', () => { require('node:child_process').execSync('grep total README.md'); });\n",
		"python": "\n\ndef test_readme():\n    import subprocess\n" +
			"    subprocess.check_call(['grep', 'total', 'README.md'])\n",
	}
	for _, s := range shops()[1:] {
		t.Run(s.name, func(t *testing.T) {
			p := s.open(t, "")
			for _, want := range []protocol.Badge{protocol.Verified, protocol.Unverified} {
				p.Write("README.md", "total\n")
				p.Write(s.tests, p.Read(s.tests)+map[protocol.Badge]string{
					protocol.Verified: "\n", protocol.Unverified: greps[s.name],
				}[want])
				if r := p.Verify(); r.Badge != protocol.Verified {
					t.Fatal(r.Reason)
				}
				p.Write("README.md", "sum\n")
				if r := p.Status().WorkingTree; r.Badge != want {
					t.Errorf("want %s after an edit to the README: %s", want, r.Reason)
				}
			}
		})
	}
}
