package lsp

import (
	"fmt"
	"testing"

	"proofmark/features/config"
	"proofmark/server/render"
)

func TestSetUpNamesItsFilesAndEndsReady(t *testing.T) {
	p := newShop(t)
	p.write("../claude/.claude.json", fmt.Sprintf(`{"projects": {%q: {"hasTrustDialogAccepted": true}}}`, p.dir))
	t.Setenv("CLAUDE_CONFIG_DIR", p.path("../claude"))
	c := start(p, fullEditor(), object{"pickers": true})
	has(t, c.status("").Summary, "Proofmark: no hooks")
	c.answer("Claude Code", "Install")
	c.call("workspace/executeCommand", commandOf("installHooks"), nil)
	c.hears("proofmark/ask", "In the project:", "settings.local.json (create: hooks)", "utside the project",
		"go test ./...")
	c.hears("proofmark/didChangeStatus", `"summary":"Proofmark: ready"`)
}

func TestSettingsAndChecksAreChangedFromPickers(t *testing.T) {
	p := newScripted(t, "true")
	c := start(p, fullEditor(), object{"pickers": true})
	run := func(command string, answers ...string) string {
		c.answer(answers...)
		c.call("workspace/executeCommand", commandOf(command), nil)
		return p.read(".proofmark/config.json")
	}
	has(t, run("configure", "verification.lineProof", "require"), `"require"`)
	c.hears("proofmark/ask", "a changed function that never ran", `"note":"now"`)
	has(t, run("editChecks", "Add a check", "sh lint.sh", "lint", "style"), `"sh lint.sh"`, `"style"`)
	has(t, run("editChecks", "Choose the automatic checks", "custom:test+custom:style"), "autoChecks", `"custom:style"`)
	before := run("editChecks", "Remove custom:style")
	lacks(t, before, "lint.sh")
	if after := run("editChecks", "Add a check"); after != before {
		t.Errorf("a question that was closed left:\n%s", after)
	}
	c.answer("no such option")
	has(t, fmt.Sprint(c.try("workspace/executeCommand", commandOf("configure"), nil)), "none of its options")
}

func TestEveryValueOfASettingIsDescribed(t *testing.T) {
	for _, s := range config.Switches(nil) {
		for _, value := range s.Values {
			if value != "true" && value != "false" && render.SettingValue(s.Key, value) == "" {
				t.Errorf("nothing says what %s %s does", s.Key, value)
			}
		}
	}
}
