package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"proofmark/protocol"
	"proofmark/server/e2e/rig"
)

// In cart/cart.go, Discount takes lines 13-15 and Refund 17-23.
const (
	goFunctions = `
// Discount is tested.
func Discount(total int) int {
	return total - total/10
}

func Refund(total int) int {
	// Small sums are kept.
	if total < 5 {
		return 0
	}
	return total
}
`
	goDiscountTest = `
func TestDiscount(t *testing.T) {
	if cart.Discount(100) != 90 {
		t.Fatal("wrong discount")
	}
}
`
)

func appended(p *rig.Project, path, text string) string {
	p.T.Helper()
	old, err := os.ReadFile(p.Path(path))
	if err != nil {
		p.T.Fatal(err)
	}
	return string(old) + text
}

// goTurn begins a turn that adds one tested and one untested function.
func goTurn(t testing.TB, settings ...string) *rig.Project {
	p := rig.Copy(t, "testdata", "lines", "go")
	p.Run("trust")
	for i := 0; i < len(settings); i += 2 {
		if result := p.Run("config", "set", settings[i], settings[i+1]); result.ExitCode != 0 {
			t.Fatal(result.Stderr)
		}
	}
	p.Prompt("s", "add discounts and refunds")
	p.Edit("s", "cart/cart.go", appended(p, "cart/cart.go", goFunctions))
	p.Edit("s", "shop/shop_test.go", appended(p, "shop/shop_test.go", goDiscountTest))
	return p
}

func spans(path string, bounds ...int) []protocol.Span {
	all := []protocol.Span{}
	for i := 0; i < len(bounds); i += 2 {
		all = append(all, protocol.Span{Path: path, Start: bounds[i], End: bounds[i+1]})
	}
	return all
}

func goLines() *protocol.Lines {
	return &protocol.Lines{
		Changed: 6, Executed: 2, Ran: spans("cart/cart.go", 13, 14),
		Unexecuted: spans("cart/cart.go", 17, 17, 19, 20, 22, 22),
	}
}

func wantLines(t testing.TB, receipt protocol.Receipt, badge protocol.Badge, want *protocol.Lines) {
	t.Helper()
	if diff := cmp.Diff(want, receipt.Lines); diff != "" || receipt.Badge != badge {
		t.Fatalf("%s (%s), want %s; lines (-want +got):\n%s\nchecks: %+v", receipt.Badge, receipt.Reason, badge, diff,
			receipt.Checks)
	}
}

func wantNotMeasured(t testing.TB, receipt protocol.Receipt, badge protocol.Badge, cause string) {
	t.Helper()
	if l := receipt.Lines; receipt.Badge != badge || l == nil || l.Changed != 0 || len(l.NotMeasured) != 1 ||
		!strings.Contains(l.NotMeasured[0].Reason, cause) {
		t.Fatalf("%s (%s) with lines %+v, want %s and one file not measured because %q", receipt.Badge, receipt.Reason,
			l, badge, cause)
	}
}

func wantText(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func TestLinesOfACommittedGoTurnAreMarkedAndUnrelatedPackagesStayCached(t *testing.T) {
	p := goTurn(t, "verification.mode", "auto")
	p.Sh("git add -A && git commit -qm discounts")
	wantText(t, p.Stop("s", "Done.").SystemMessage, "✓ Verified", "3 tests · 2 of 6 changed lines ran")
	wantLines(t, p.Status().Turns[0], protocol.Verified, goLines())
	wantText(t, p.Run("show").Stdout,
		"    12 +// Discount is tested.\n  ✓ 13 +func Discount", "  ○ 20 +\t\treturn 0\n    21 +\t}\n",
		"cart/cart.go:17, 19-20, 22 did not run")
	if left := p.Sh("git status --porcelain --ignored"); left != "" {
		t.Errorf("measuring left files behind:\n%s", left)
	}

	p.Replace("cart/cart.go", "total/10", "total*10/100")
	if lines := p.Status().WorkingTree.Lines; lines != nil {
		t.Errorf("a stale run gave lines: %+v", lines)
	}
	wantLines(t, p.Verify(), protocol.Verified, &protocol.Lines{
		Changed: 1, Executed: 1, Ran: spans("cart/cart.go", 14, 14), Unexecuted: spans(""),
	})
	wantText(t, p.Run("show", "go:test").Stdout, "example.com/shop/other\t(cached)")
}

func TestRequireSendsTheAgentBackForAFunctionThatNeverRan(t *testing.T) {
	p := goTurn(t, "verification.mode", "enforce", "verification.lineProof", "require")
	agentRuns(p, "go test -v ./...")
	answer := p.Stop("s", "Done.")
	if answer.Decision != "block" || strings.Contains(answer.Reason, "Discount") {
		t.Errorf("the stop gave %+v, want a block for Refund alone", answer)
	}
	wantText(t, answer.Reason, "no test or cycle ran Refund (lines 17-23) in cart/cart.go", "Add a test")
	wantLines(t, p.Status().Turns[0], protocol.Unverified, goLines())

	// One branch of it is enough.
	p.Edit("s", "shop/shop_test.go",
		appended(p, "shop/shop_test.go", "\nfunc TestRefund(t *testing.T) { cart.Refund(9) }\n"))
	wantText(t, p.Stop("s", "Done.").SystemMessage, "✓ Verified", "5 of 6 changed lines ran")
}

func agentRuns(p *rig.Project, line string) {
	call := map[string]any{"tool_name": "Bash", "tool_use_id": "shell", "tool_input": map[string]any{"command": line}}
	p.Hook("s", "PreToolUse", call)
	call["tool_response"] = map[string]any{"stdout": p.Sh(line), "stderr": "", "interrupted": false}
	p.Hook("s", "PostToolUse", call)
}

func TestARunInTheAgentsShellIsRepeatedObservedByVerify(t *testing.T) {
	p := goTurn(t)
	agentRuns(p, "go test -v ./...")
	wantNotMeasured(t, p.Status().WorkingTree, protocol.Verified, "go:test ran in the agent's own shell")
	wantLines(t, p.Verify(), protocol.Verified, goLines())
	p.MCP().Call("verify", `{"action": "status"}`, "2 of 6 changed lines ran", "cart/cart.go:17, 19-20, 22 did not run")
}

func TestMeasuringNeverChangesAResult(t *testing.T) {
	p := goTurn(t)
	p.Write("shop/env_test.go", `package shop

import (
	"os"
	"testing"
)

func TestEnv(t *testing.T) {
	if os.Getenv("GOCOVERDIR") != "" {
		t.Fatal("measured")
	}
}
`)
	receipt := p.Verify()
	wantNotMeasured(t, receipt, protocol.Verified, "passed only when it ran unmeasured")
	wantText(t, strings.Join(receipt.Notes, "\n"), "TestEnv while its lines were measured")
	if output := p.Run("show", "go:test").Stdout; strings.Contains(output, "FAIL") {
		t.Errorf("the saved output is not that of the plain run:\n%s", output)
	}

	// Each of these would pass if only the measured command counted.
	p.Replace("shop/env_test.go", `os.Getenv("GOCOVERDIR") != ""`, `os.Getpid() > 0 && testing.Cover`+`Mode() == ""`)
	wantLines(t, p.Verify(), protocol.Failed, nil)
	p.Sh("rm shop/env_test.go")
	p.Replace("other/other_test.go", "!= 4", "== 4")
	wantLines(t, p.Verify(), protocol.Failed, nil)
}

func TestAConfiguredReportIsUsedOnlyIfThisRunWroteItWhole(t *testing.T) {
	p := rig.New(t, map[string]string{
		".gitignore":  "out/\n",
		"lib/cart.rb": "",
		"test.sh":     "[ ! -f out/next ] || mv out/next out/lcov.info",
		".proofmark/config.json": `{"verification": {"checks": [{"name": "spec", "kind": "test", "command": ` +
			`"sh test.sh", "coverage": "out/lcov.info"}]}}`,
	})
	p.Run("trust")
	p.Write("lib/cart.rb", "def used\n  1\nend\n\ndef unused\n  2\nend\n")
	writes := func(report string) protocol.Receipt {
		p.Sh("mkdir -p out; printf '" + report + "' > out/next")
		return p.Verify("--rerun")
	}
	wantNotMeasured(t, p.Verify(), protocol.Verified, "custom:spec did not write out/lcov.info")
	wantLines(t, writes(`SF:lib/cart.rb\nDA:1,1\nDA:2,1\nDA:5,1\nDA:6,0\nend_of_record\n`), protocol.Verified,
		&protocol.Lines{
			Changed: 4, Executed: 3, Ran: spans("lib/cart.rb", 1, 2, 5, 5), Unexecuted: spans("lib/cart.rb", 6, 6),
		})
	wantNotMeasured(t, p.Verify("--rerun"), protocol.Verified, "left from an earlier run")
	wantNotMeasured(t, writes(`SF:lib/cart.rb\nDA:1,1\n`), protocol.Verified, "cut off")
	wantNotMeasured(t, writes(`SF:lib/cart.rb\nDA:90,1\nend_of_record\n`), protocol.Verified,
		"another version of the file")
	wantNotMeasured(t, writes(`SF:app/cart.rb\nDA:1,1\nend_of_record\n`), protocol.Verified, "does not list it")

	// Under require the file is unproven, but there is nothing to send an agent back for.
	p.Run("config", "set", "verification.lineProof", "require")
	p.Run("config", "set", "verification.mode", "enforce")
	p.Prompt("s", "change the cart")
	p.Edit("s", "lib/cart.rb", "def used\n  3\nend\n")
	answer := p.Stop("s", "Done.")
	if answer.Decision != "" {
		t.Errorf("the agent was sent back: %s", answer.Reason)
	}
	wantText(t, answer.SystemMessage, "Unverified", "lib/cart.rb was not measured")
}

func TestShowPrintsTheWorkingTreesDiffWithNoTurnAndNoCoverage(t *testing.T) {
	p := rig.New(t, map[string]string{"a.txt": "1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n11\n12\n", "gone.txt": "old\n"})
	p.Write("a.txt", "one\n2\n3\n4\n5\n6\n7\n8\n9\n10\n11\n\x1b[2Jtwelve")
	p.Write("picture.bin", "\x00\x01")
	p.Sh("rm gone.txt")
	wantText(t, p.Run("show").Stdout,
		`a.txt
       -1
     1 +one
     2  2
     3  3
     4  4
       ⋮
     9  9
    10  10
    11  11
       -12
    12 +�[2Jtwelve
`,
		"gone.txt\n      -old\n", "picture.bin (not shown: it is not text)")
}

func TestChangesBeyondTheLimitsAreNotMeasured(t *testing.T) {
	p := rig.New(t, map[string]string{
		".proofmark/config.json": `{"verification": {"checks": [{"name": "spec", "kind": "test", "command": "true"}]}}`,
	})
	p.Run("trust")
	p.Write("big.c", strings.Repeat("x++;\n", 1<<18))
	wantNotMeasured(t, p.Verify(), protocol.Verified, "over 1 MiB")
	for i := range 1000 {
		p.Write(fmt.Sprintf("many/%04d.c", i), "x++;\n")
	}
	files := p.Verify().Lines.NotMeasured
	wantText(t, files[999].Reason, "gives no coverage by itself")
	wantText(t, files[1000].Reason, "over 1000 source files changed")
}
