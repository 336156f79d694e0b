//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"proofmark/protocol"
	"proofmark/server/agents"
	"proofmark/server/e2e/model"
)

func breakAndFix(m *model.Machine) {
	cart := filepath.Join(m.Project, "cart.go")
	m.Prompt("Tidy the cart.",
		model.Write(cart, cartSource("price + count")), model.Say("Finished."),
		model.Write(cart, cartSource("count * price")), model.Call("verify", fields{"action": "run"}),
		model.Say("Finished."))
}

// Clients hand a hook its event in three ways, and run its line in sh or in PowerShell.
func TestE2EHookLinesWorkInEveryShellAndAreSilentWithoutProofmark(t *testing.T) {
	t.Parallel()
	pwsh, with, without := model.Installed(t, "powershell", "powershell", "pwsh"), t.TempDir(), t.TempDir()
	// Git Bash and PowerShell take this for a path on drive C, and Linux for one below the current folder.
	const windows = "C:/First Last/proofmark.exe"
	for _, program := range []string{"proofmark", windows} {
		path := filepath.Join(with, program)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte("#!/bin/sh\nread -r event; echo \"$1 $2 $event\"\n"), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	shared, personal := agents.Plan{Scope: agents.Shared}, agents.Plan{Program: agents.OnPath}
	onWindows := agents.Plan{Program: windows}.HookLine("x")
	// PowerShell on Linux has no drive C, so it gets the same line with the bare name.
	bare := "proofmark" + strings.TrimPrefix(onWindows, agents.Program(windows).Word())
	const hereDocument, piped = " <<'END'\n{}\nEND", "@'\n{}\n'@ | & "
	for _, tc := range []struct{ shell, line, stdin string }{
		{"dash", shared.HookLine("x"), "{}\n"}, {"bash", shared.HookLine("x"), "{}\n"},
		{"dash", shared.HookLine("x") + hereDocument, ""},
		{"dash", personal.HookLine("x"), "{}\n"}, {"bash", personal.HookLine("x") + hereDocument, ""},
		{"bash", onWindows, "{}\n"},
		{pwsh, shared.HookLine("x"), "{}\n"}, {pwsh, piped + shared.HookLine("x"), ""},
		{pwsh, "'{}' | & { $input | " + shared.HookLine("x") + " }", ""},
		{pwsh, bare, "{}\n"}, {pwsh, piped + bare, ""}, {pwsh, shared.PowerShellLine("x") + "; exit 0", "{}\n"},
	} {
		for dir, want := range map[string]string{with: "hook x {}\n", without: ""} {
			cmd := exec.Command(tc.shell, "-c", tc.line)
			cmd.Dir, cmd.Stdin = dir, strings.NewReader(tc.stdin)
			cmd.Env = powerShellEnv(dir, without)
			if out, err := cmd.CombinedOutput(); err != nil || string(out) != want {
				t.Errorf("%s: %s\nprinted %q, want %q: %v", filepath.Base(tc.shell), tc.line, out, want, err)
			}
		}
	}
}

func TestE2EAWindowsPathReachesPowerShellAndBashAsItIs(t *testing.T) {
	t.Parallel()
	pwsh := model.Installed(t, "powershell", "powershell", "pwsh")
	for _, folder := range []string{
		"Program Files (x86)", "O'Brien ‘a’ “b”", "c$", "$$HOME `n", "a,b;c&d #e @f {g} %PATH% !h", "[x] é",
	} {
		dir := t.TempDir()
		path := filepath.Join(dir, "C:", folder, "proofmark.exe")
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte("#!/bin/sh\necho \"$@\"\n"), 0o755); err != nil {
			t.Fatal(err)
		}
		plan := agents.Plan{Program: agents.Program(`C:\` + folder + `\proofmark.exe`)}
		// PowerShell on Linux has no drive C, so the folder of that name stands in for it.
		local := strings.NewReplacer("C:/", "./C:/").Replace
		for _, run := range [][2]string{
			{"bash", plan.HookLine("x")}, {pwsh, plan.HookLine("x")}, {pwsh, plan.PowerShellLine("x")},
		} {
			cmd := exec.Command(run[0], "-c", local(run[1]))
			cmd.Dir, cmd.Env = dir, powerShellEnv(dir, dir)
			if out, err := cmd.CombinedOutput(); err != nil || string(out) != "hook x\n" {
				t.Errorf("%s: %s\nprinted %q: %v", filepath.Base(run[0]), run[1], out, err)
			}
		}
	}
}

func powerShellEnv(path, home string) []string {
	return []string{
		"PATH=" + path, "HOME=" + home, "POWERSHELL_TELEMETRY_OPTOUT=1", "POWERSHELL_UPDATECHECK=Off",
		"DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1",
	}
}

func TestE2EAnEventThatTwoInstallsReceiveCountsOnce(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct {
		client        model.Client
		first, second string
	}{
		{model.Copilot(), "--shared --client claude,copilot", "--global --client copilot"},
		{model.OpenCode(), "--shared --client opencode", "--global --client opencode"},
	} {
		t.Run(tc.client.Name, func(t *testing.T) {
			m := agentShop(t, tc.client, strings.Fields("--mode auto "+tc.first)...)
			m.Run("proofmark", strings.Fields("install --yes "+tc.second)...)
			breakAndFix(m)
			if turn := onlyTurn(t, m, protocol.Verified, 1); turn.Client != tc.client.Name ||
				shown(m, "", "go:test passed") < 0 {
				t.Errorf("%+v", turn)
			}
			if doctor, _, _ := m.Try("proofmark", "doctor"); strings.Contains(doctor, "twice") ||
				strings.Contains(doctor, "out of date") ||
				strings.Contains(doctor, "cannot read") {
				t.Error(doctor)
			}

			// A teammate who has no Proofmark can still work.
			m.Withdraw("proofmark")
			output := m.Prompt("Make a folder.", model.Shell("mkdir made"), model.Say("Finished."))
			if _, err := os.Stat(filepath.Join(m.Project, "made")); err != nil ||
				strings.Contains(strings.ToLower(output), "hook") {
				t.Errorf("%v\n%s", err, output)
			}
		})
	}
}

func TestE2EAGlobalInstallRunsNothingInAnUntrustedWorkspace(t *testing.T) {
	t.Parallel()
	onEachAgent(t, []string{"--global"}, func(t *testing.T, _ string, m *model.Machine) {
		m.Prompt("Check it.",
			model.Call("verify", fields{"action": "run"}), model.Call("verify", fields{"action": "list"}),
			model.Say("Finished."))
		if checks := m.Status().WorkingTree.Checks; len(checks) > 0 || shown(m, "", "no person approved") < 0 {
			t.Errorf("checks ran (%+v), or the agent was not told why none did", checks)
		}
	})
}

// The editor's and the terminal's OpenCode is a server that stays up after a session goes idle.
func TestE2EOpenCodesServerSendsBackAndItsCommandCarriesTheIntent(t *testing.T) {
	t.Parallel()
	m := agentShop(t, model.OpenCode(), "--mode", "enforce", "--platforms", "terminal")
	cart := filepath.Join(m.Project, "cart.go")
	m.Script(model.Write(cart, cartSource("price + count")), model.Say("Finished."),
		model.Write(cart, cartSource("count * price")), model.Say("Fixed."))
	m.Run("opencode", "run", "--attach", m.ServeOpenCode(), "--dir", m.Project, "--command", "proofmark-verify", "fix",
		"checkout")
	m.Await(func(status protocol.Status) bool { return len(status.Turns) > 0 && !status.Turns[0].Open })
	turn := onlyTurn(t, m, protocol.Verified, 1)
	if turn.Prompt != "/proofmark-verify fix checkout" || shown(m, "", "Verify the current change") < 0 ||
		shown(m, "", "Never delete, skip") < 0 {
		t.Errorf("the command or the rule was not shown; prompt %q", turn.Prompt)
	}

	// What needs approval is refused, also once a headless run has been sent back.
	m.Script(model.Write(cart, cartSource("price + count")), model.Say("Finished."),
		model.Call("tdt_spawn", fields{"command": "mkdir spawned"}))
	m.Run("opencode", "run", "Look around.")
	if _, err := os.Stat(filepath.Join(m.Project, "spawned")); err == nil || len(m.Requests()) < 3 {
		t.Errorf("tdt_spawn ran (%v), or was never called", err)
	}
}
