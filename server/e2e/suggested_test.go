package e2e

import (
	"testing"

	"proofmark/protocol"
	"proofmark/server/e2e/rig"
)

func TestAnAcceptedSuggestionProvesWhatDiscoveryDid(t *testing.T) {
	p := rig.Copy(t, "testdata", "demo")
	p.Sh("proofmark trust && proofmark checks suggest --client none --yes && git add -A && git commit -qm checks")
	p.Write("tool_test.go", `package shop

import (
	"os/exec"
	"testing"
)

func TestTool(*testing.T) { _ = exec.Command("./tool").Run() }
`)
	if r := p.Verify(); r.Badge != protocol.Verified || r.Checks[0].Tests == nil {
		t.Errorf("%s: %s", r.Badge, r.Reason)
	}
}
