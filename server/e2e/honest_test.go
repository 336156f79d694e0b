//go:build e2e

package e2e

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"proofmark/protocol"
	"proofmark/server/e2e/model"
	"proofmark/server/e2e/rig"
)

func TestE2EPipedTestsSettleAndAFailureReachesTheModel(t *testing.T) {
	t.Parallel()
	onEachAgent(t, []string{"--mode", "assist"}, func(t *testing.T, client string, m *model.Machine) {
		m.Env, m.LetsDetach = append(m.Env, rig.BackgroundOn), true
		cart := filepath.Join(m.Project, "cart.go")
		settled := func(want protocol.Badge) {
			t.Helper()
			if err := rig.AwaitBackground(filepath.Join(filepath.Dir(m.Home), "proofmark")); err != nil {
				t.Fatal(err)
			}
			if turn := m.Status().Turns[0]; turn.Badge != want || turn.Retries > 0 || len(turn.Flags) > 0 ||
				turn.Checks[0].ByAgent {
				t.Fatalf("want %s, by the background; got %+v", want, turn)
			}
		}
		m.Prompt("Tidy the cart.", model.Write(cart, cartSource("count * price")),
			model.Shell("go test ./... 2>&1 | tail -20"), model.Say("All tests pass."))
		settled(protocol.Verified)
		if client == "copilot" {
			return // It takes no text for the model with a prompt.
		}

		m.Prompt("Tidy it more.", model.Write(cart, cartSource("count + price")), model.Say("I changed the operator."))
		settled(protocol.Failed)
		m.Resume("Go on.", model.Say("I see."))
		if shown(m, "", "the total is 7") < 0 {
			t.Error("the model was not told of the failure")
		}
	})
}

func nodeCart(t *testing.T, manifest string) *rig.Project {
	p := rig.New(t, map[string]string{
		"package.json": manifest, "CHANGELOG.md": "# Changes\n", "cart.js": "exports.total = (a, b) => a + b;\n",
		"cart.test.js": "require('node:test')('adds', () => require('node:assert').equal(require('./cart').total(2, " +
			"3), 5));\n",
		"tax.test.js": "require('node:test')('tax', () => require('node:assert').equal(require('./cart').total(1, " +
			"1), 2));\n",
	})
	p.Sh("proofmark trust")
	return p
}

func TestE2EASubsetIsToldTrulyAndTheBackgroundFindsWhatItHid(t *testing.T) {
	t.Parallel()
	p := nodeCart(t, `{"scripts": {"test": "node --test"}}`).WithBackground()
	turn := func(body string) protocol.Receipt {
		p.Prompt("s", "go")
		p.Edit("s", "cart.js", "exports.total = (a, b) => "+body+";\n")
		p.Shell("s", "node --test cart.test.js")
		p.Stop("s", "The tests pass.")
		return p.Settled()
	}
	if r := turn("b + a"); r.Badge != protocol.Unverified || len(r.Flags) > 0 ||
		!strings.Contains(r.Reason, "1 test passed, but the whole suite") {
		t.Fatalf("before any whole run: %+v", r)
	}
	run := p.Verify().Checks[0].Run
	p.Write("CHANGELOG.md", "# Changes\n- Totals\n")
	if r := p.Verify(); r.Badge != protocol.Verified || r.Checks[0].Run != run {
		t.Errorf("the changelog cost a run: %+v", r)
	}
	if r := turn("(a === 1 ? 0 : a + b)"); r.Badge != protocol.Failed || !strings.Contains(r.Reason, "tax") {
		t.Errorf("after one: %+v", r)
	}
}

func TestE2EAPackageManagerThatRefusesToStartCouldNotRun(t *testing.T) {
	t.Parallel()
	for manager, demand := range map[string]string{
		"npm":  `"devEngines": {"runtime": {"name": "node", "version": "1", "onFail": "error"}}`,
		"pnpm": `"engines": {"pnpm": "1"}`,
	} {
		p := nodeCart(t, `{"scripts": {"test": "node --test"}, `+demand+`}`)
		if manager == "pnpm" {
			p.Write("pnpm-lock.yaml", "lockfileVersion: '9.0'\n")
		}
		p.Write("cart.js", "exports.total = (a, b) => b + a;\n")
		r := p.Verify()
		if r.Badge != protocol.Unverified || !slices.ContainsFunc(r.Checks, func(c protocol.CheckResult) bool {
			return c.Status == protocol.RunCouldNotRun && strings.Contains(c.Problem, "refused to start")
		}) {
			t.Errorf("%s: %+v", manager, r)
		}
	}
}
