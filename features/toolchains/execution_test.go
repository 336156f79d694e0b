//go:build unix

package toolchains

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"proofmark/protocol"
)

// A version manager's "system" version is the first program of that name outside its own folder, which is the shim.
func TestAShimReachesTheProgramBehindAVersionManager(t *testing.T) {
	for _, lines := range []string{"echo shim", `echo shim; "$real" "$@"; exit`} {
		top := t.TempDir()
		x := Execution{Scratch: filepath.Join(top, "our scratch")}
		for dir, body := range map[string]string{"manager": `exec "` + x.Scratch + `/bin/tool" "$@"`,
			"system": `echo real "$@"`} {
			file := filepath.Join(top, dir, "tool")
			if err := errors.Join(os.Mkdir(filepath.Dir(file), 0o700),
				os.WriteFile(file, []byte("#!/bin/sh\n"+body), 0o700)); err != nil {
				t.Fatal(err)
			}
		}
		x.Parts = []protocol.Check{{Env: map[string]string{"PATH": top + "/manager:" + top + "/system"}}}
		if err := x.Shim("tool", lines); err != nil {
			t.Fatal(err)
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		cmd := exec.CommandContext(ctx, "/bin/sh", "-c", "tool a b")
		cmd.Env, cmd.WaitDelay = []string{"PATH=" + x.Getenv("PATH")}, time.Second
		out, err := cmd.CombinedOutput()
		if cancel(); string(out) != "shim\nreal a b\n" {
			t.Errorf("%s: %.100q, %v", lines, out, err)
		}
	}
}
