//go:build e2e && unix

package e2e

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"proofmark/drivers/process"
	"proofmark/protocol"
	"proofmark/server/e2e/rig"
)

func TestE2EEcosystemsFailAndVerifyWithNoSettings(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		project, source string
		// setup is what the project's own developer would have done.
		setup   string
		check   string
		failure string
	}{
		{"go", "cart.go", "", "go:test", "TestAddsTax cart_test.go:7"},
		{"node", "cart.js", "", "npm:test", "adds tax cart.test.js:6"},
		{"python", "cart.py", "/usr/bin/python3 -m venv --without-pip --system-site-packages .venv",
			"python:pytest", "tests/test_cart.py::test_adds_tax tests/test_cart.py:5"},
		{"cargo", "src/lib.rs", "cargo generate-lockfile --offline && git add -A && git commit -qm lock", "cargo:test",
			"adds_tax tests/cart.rs:3"},
		{"maven", "src/main/java/shop/Cart.java", "", "maven:test",
			"shop.CartTest.addsTax src/test/java/shop/CartTest.java:9"},
		{"cmake", "cart.c", "cmake -B build", "cmake:test", "adds_tax cart_test.c:6"},
		{"bun", "cart.ts", "", "bun:test", "adds tax cart.test.ts:5"},
		{"deno", "cart.ts", "", "deno:test", "adds tax cart_test.ts:4"},
		{"just", "cart.js", "", "just:test", "adds tax cart.test.js:6"},
		{"make", "cart.c", "", "make:test", "adds tax cart_test.c:8"},
	} {
		t.Run(c.project, func(t *testing.T) {
			p := rig.Copy(t, "testdata", "projects", c.project)
			// A cargo that came from rustup finds its toolchain there.
			p.Env = append(p.Env, "RUSTUP_HOME="+
				cmp.Or(os.Getenv("RUSTUP_HOME"), filepath.Join(os.Getenv("HOME"), ".rustup")))
			p.Sh(c.setup)
			verify := func(badge protocol.Badge, exitCode int, counts protocol.TestCounts) protocol.CheckResult {
				t.Helper()
				var receipt protocol.Receipt
				result := p.JSON(&receipt, "verify")
				i := slices.IndexFunc(receipt.Checks, func(check protocol.CheckResult) bool {
					return check.ID == c.check
				})
				if receipt.Badge != badge || result.ExitCode != exitCode || i < 0 || receipt.Checks[i].Tests == nil ||
					*receipt.Checks[i].Tests != counts {
					t.Fatalf("want %s, with %+v from %s; got exit %d and %s", badge, counts, c.check, result.ExitCode,
						result.Stdout)
				}
				return receipt.Checks[i]
			}

			// The edits keep the file's size, which a tool's own cache may rely on.
			p.Replace(c.source, "price + tax", "price - tax")
			failures := verify(protocol.Failed, 1, protocol.TestCounts{Failed: 1}).Failures
			if len(failures) != 1 ||
				fmt.Sprintf("%s %s:%d", failures[0].Test, failures[0].Path, failures[0].Line) != c.failure {
				t.Errorf("failures = %+v, want %s", failures, c.failure)
			}
			p.Replace(c.source, "price - tax", "tax + price")
			verify(protocol.Verified, 0, protocol.TestCounts{Passed: 1})
			p.Replace(c.source, "tax + price", "tax * price")
			verify(protocol.Failed, 1, protocol.TestCounts{Failed: 1})
		})
	}
}

func TestE2ETurborepoCannotReplayAPassOverAChangedDependency(t *testing.T) {
	t.Parallel()
	p := rig.Copy(t, "testdata", "projects", "pnpm")
	p.Env = append(p.Env, "TURBO_TELEMETRY_DISABLED=1", "TURBO_NO_UPDATE_NOTIFIER=1")
	p.Sh("pnpm install --offline && git add -A && git commit -qm lock && pnpm test")
	if receipt := p.Verify(); receipt.Badge != protocol.Verified {
		t.Fatalf("at first it is %s: %s", receipt.Badge, receipt.Reason)
	}
	p.Prompt("s", "Change the tax.")
	p.Replace("packages/cart/cart.js", "price + tax", "price - tax")
	call := map[string]any{
		"tool_name": "Bash", "tool_use_id": "1", "tool_input": map[string]any{"command": "pnpm test"},
	}
	p.Hook("s", "PreToolUse", call)
	call["tool_response"] = map[string]any{"stdout": p.Sh("pnpm test")}
	p.Hook("s", "PostToolUse", call)
	if tree := p.Status().WorkingTree; tree.Badge != protocol.Unverified ||
		!strings.Contains(tree.Reason, "Turborepo replayed") {
		t.Errorf("the agent's cache hit is %s: %s", tree.Badge, tree.Reason)
	}
	if receipt := p.Verify("pnpm:test"); receipt.Badge != protocol.Failed || len(receipt.Flags) > 0 {
		t.Errorf("a run of our own is %s, with %v: %s", receipt.Badge, receipt.Flags, receipt.Reason)
	}
}

func TestE2EUninstalledDependencyIsUnverified(t *testing.T) {
	t.Parallel()
	p := rig.Copy(t, "testdata", "projects", "node")
	p.Replace("cart.js", "exports", "require('left-pad');\nexports")
	if receipt := p.Verify(); receipt.Badge != protocol.Failed {
		t.Errorf("an undeclared import is %s: %s", receipt.Badge, receipt.Reason)
	}
	p.Replace("package.json", `"private"`, `"dependencies": {"left-pad": "1"}, "private"`)
	if receipt := p.Verify(); receipt.Badge != protocol.Unverified || !strings.Contains(receipt.Reason, "npm install") {
		t.Errorf("a declared import is %s: %s", receipt.Badge, receipt.Reason)
	}
}

func TestE2ECheckEndsWithProofmark(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			p := rig.New(t, map[string]string{
				"Makefile": "test:\n\ttrap '' TERM INT; sleep 600 & echo $$! >$$HOME/pid; wait\n",
			})
			p.Write("cart.c", "int total;\n")
			verify := p.Command("proofmark", "verify")
			if err := verify.Start(); err != nil {
				t.Fatal(err)
			}
			pid := 0
			started := holdsSoon(func() bool {
				text, _ := os.ReadFile(filepath.Join(p.Home, "pid"))
				pid, _ = strconv.Atoi(strings.TrimSpace(string(text)))
				return pid != 0
			})
			if err := verify.Process.Signal(signal); err != nil || verify.Wait() == nil || !started {
				t.Fatalf("check started: %v; signal: %v; verify: %v", started, err, verify.ProcessState)
			}
			if !holdsSoon(func() bool { return !process.Alive(pid) }) {
				_ = syscall.Kill(pid, syscall.SIGKILL)
				t.Error("the check's grandchild is still running")
			}
			if tree := p.Status().WorkingTree; tree.Badge != protocol.Unverified {
				t.Errorf("after a run cut short, the badge is %s: %s", tree.Badge, tree.Reason)
			}
		})
	}
}

func holdsSoon(condition func() bool) bool {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if condition() {
			return true
		}
	}
	return false
}
