//go:build e2e && unix

package e2e

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"proofmark/server/e2e/rig"
)

// The agent's work on testdata/demo, in both editors' tests.
const (
	rightSum = "total += max(price, 0)"
	wrongSum = "total = max(price, 0)"
	// Once appended, the bodies of Discount and Refund are lines 15 and 20.
	twoFunctions = `
// Discount takes a tenth off.
func Discount(total int) int {
	return total - total/10
}

// Refund is what a return pays back.
func Refund(total int) int {
	return -total
}
`
	discountTest = `
func TestDiscount(t *testing.T) {
	if got := Discount(100); got != 90 {
		t.Errorf("got %d, want 90", got)
	}
}
`
)

// editorTool is a path among the programs of .ci/tools/editors.sh.
func editorTool(t *testing.T, path string) string {
	t.Helper()
	home, _ := os.UserHomeDir()
	path = filepath.Join(cmp.Or(os.Getenv("PROOFMARK_TOOLS"), filepath.Join(home, ".cache", "proofmark-tools")), path)
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("%v; run .ci/tools/editors.sh", err)
	}
	return path
}

// pathOf makes a folder that holds these programs alone, so that a test decides what is installed.
func pathOf(t *testing.T, programs ...string) string {
	t.Helper()
	dir := t.TempDir()
	for _, program := range programs {
		path, err := exec.LookPath(program)
		if err == nil {
			err = os.Symlink(path, filepath.Join(dir, filepath.Base(program)))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// turnReplaces is a whole turn, in which the agent makes one edit.
func turnReplaces(p *rig.Project, prompt, path, old, with string) {
	p.T.Helper()
	p.Prompt("s1", prompt)
	agentEdits(p, path, old, with)
	p.Stop("s1", "I changed "+path+".")
}

// turnAddsTwoFunctions adds Discount with a test, and Refund with none.
func turnAddsTwoFunctions(p *rig.Project) {
	p.T.Helper()
	p.Prompt("s1", "Add discounts and refunds")
	p.Edit("s1", "cart.go", p.Read("cart.go")+twoFunctions)
	p.Edit("s1", "cart_test.go", p.Read("cart_test.go")+discountTest)
	p.Stop("s1", "I added both.")
}

// awaitDrawn waits for what an editor draws to be right, and else fails with all of it.
func awaitDrawn(t *testing.T, want string, drawn func() string, right func(string) bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(50 * time.Millisecond) {
		text := drawn()
		if right(text) {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("never saw %s in:\n%s", want, text)
		}
	}
}

// awaitRow waits for one row that holds all the parts.
func awaitRow(t *testing.T, drawn func() string, parts ...string) {
	t.Helper()
	awaitDrawn(t, fmt.Sprintf("a row with %q", parts), drawn, func(text string) bool {
		return slices.ContainsFunc(strings.Split(text, "\n"), func(row string) bool {
			return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(row, part) })
		})
	})
}

// awaitGone waits until the text is no longer drawn.
func awaitGone(t *testing.T, drawn func() string, gone string) {
	t.Helper()
	awaitDrawn(t, fmt.Sprintf("the end of %q", gone), drawn, func(text string) bool {
		return !strings.Contains(text, gone)
	})
}

func TestE2EMakeInstallServesEachEditorThatItFinds(t *testing.T) {
	if out, err := exec.Command("sh", rig.Repo(t, "scripts", "npm-deps.sh")).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	p := rig.New(t, nil)
	basics := pathOf(t, "make", "go", "git", "sh", "mktemp", "dirname", "basename", "mkdir", "rm", "cp", "cmp", "sed",
		editorTool(t, "nvim-0.12/bin/nvim"))
	// conda-forge's launcher takes whichever node is on the PATH.
	launcher := fmt.Sprintf("#!/bin/sh\nexec '%s' '%s' \"$@\"\n", editorTool(t, codeServerNode),
		editorTool(t, codeServerEntry))
	if err := os.WriteFile(filepath.Join(basics, "code-server"), []byte(launcher), 0o755); err != nil {
		t.Fatal(err)
	}
	install := "make -C '" + rig.Repo(t) + "' install"
	p.Env = append(p.Env, "PATH="+basics, "EXTENSIONS_GALLERY={}", "npm_config_update_notifier=false")

	wantText(t, p.Sh(install), "Installed the plugin for nvim", "code-server: building it needs npm",
		".local/bin is not on your PATH")
	wantText(t,
		p.Sh(
			`nvim --headless -c 'help proofmark' -c 'echo getline(1)' -c 'checkhealth proofmark' -c '%print' -c 'qa!'`),
		"*proofmark.txt*", filepath.Join(p.Home, ".local/bin/proofmark"))

	p.Env = append(p.Env, "PATH="+basics+":"+pathOf(t, "npm", "node")+":"+filepath.Join(p.Home, ".local/bin"))
	if out := p.Sh(install); strings.Contains(out, "not on your PATH") {
		t.Errorf("it is on the PATH now:\n%s", out)
	}
	wantText(t, p.Sh("code-server --list-extensions"), "proofmark.proofmark")
}
