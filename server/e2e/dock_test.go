//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"proofmark/protocol"
	"proofmark/server/e2e/rig"
)

func TestAClientFromTheDockFindsProofmarkAndTheProjectsTools(t *testing.T) {
	t.Parallel()
	p := rig.New(t, map[string]string{
		".proofmark/config.json": `{"verification": {"checks": [{"name": "lint", "command": "shop-lint"}]}}`,
	})
	p.Env = append(p.Env, "__CFBundleIdentifier=com.apple.Terminal")
	p.Run("install", "--yes", "--client", "claude")
	if hooks := p.Read(".claude/settings.local.json"); !strings.Contains(hooks, rig.Binary(t)+" hook claude") {
		t.Errorf("the hooks depend on the PATH: %s", hooks)
	}

	for name, text := range map[string]string{
		"shop-lint": "#!/bin/sh\n", ".profile": "echo Welcome\nexport PATH=\"$HOME:$PATH\"\n",
	} {
		if err := os.WriteFile(filepath.Join(p.Home, name), []byte(text), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	p.Write("cart.js", "exports.total = 0;\n")
	// Only the Dock's own PATH is replaced.
	for _, path := range []string{"/usr/bin:/bin", "/usr/bin:/bin:/usr/sbin:/sbin"} {
		p.Env = append(p.Env, "SHELL=/bin/sh", "PATH="+path)
		checks := p.Verify("lint").Checks
		if len(checks) != 1 || (checks[0].Status == protocol.RunPassed) != strings.HasSuffix(path, "/sbin") {
			t.Errorf("with PATH=%s: %+v", path, checks)
		}
	}
}
