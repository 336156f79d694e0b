//go:build e2e && linux

package wine

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"proofmark/protocol"
	"proofmark/server/e2e/rig"
)

// program is where the machine has Proofmark.
const program = `D:\Program Files\proofmark.exe`

// oldDelete is all that sets the tested build apart from a released one. Wine 8 lacks the call by which
// os.RemoveAll deletes, and refuses it in a way that Go does not expect, so Go is told to use the older call.
const oldDelete = `package main

import _ "unsafe"

//go:linkname oldDelete internal/syscall/windows.TestDeleteatFallback
var oldDelete bool

func init() { oldDelete = true }
`

// machine is a Windows with the system on C:, the tools on T:, and the test's files on D:.
type machine struct {
	drive string
	env   []string
}

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// boot starts a machine of the test's own, which ends with it.
func boot(t *testing.T) machine {
	tools, prefix := os.Getenv("PROOFMARK_TOOLS"), t.TempDir()
	m := machine{drive: t.TempDir()}
	for _, name := range []string{"system.reg", "user.reg", "userdef.reg", ".update-timestamp"} {
		data, err := os.ReadFile(filepath.Join(tools, "wine", name))
		if err != nil {
			t.Fatalf("%v: run `make tools`", err)
		}
		must(t, os.WriteFile(filepath.Join(prefix, name), data, 0o600))
	}
	drives := filepath.Join(prefix, "dosdevices")
	must(t, os.Mkdir(drives, 0o700), os.MkdirAll(filepath.Join(prefix, "drive_c", "users", "root", "Temp"), 0o700),
		os.Symlink(filepath.Join(tools, "wine", "drive_c", "windows"), filepath.Join(prefix, "drive_c", "windows")),
		os.Symlink("../drive_c", drives+"/c:"), os.Symlink(m.drive, drives+"/d:"), os.Symlink(tools, drives+"/t:"),
		os.Symlink("/", drives+"/z:"))

	patch, overlay := filepath.Join(prefix, "patch.go"), filepath.Join(prefix, "overlay.json")
	added := fmt.Sprintf(`{"Replace": {%q: %q}}`, rig.Repo(t, "server", "cmd", "proofmark", "patch.go"), patch)
	must(t, os.WriteFile(patch, []byte(oldDelete), 0o600), os.WriteFile(overlay, []byte(added), 0o600))
	build := exec.Command("go", "build", "-overlay", overlay, "-ldflags", "-s -w -checklinkname=0",
		"-o", m.drive+"/Program Files/proofmark.exe", "./server/cmd/proofmark")
	build.Dir, build.Env = rig.Repo(t), append(os.Environ(), "GOOS=windows", "GOARCH=amd64", "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}

	m.env = []string{
		"PATH=/usr/bin:/bin", "HOME=" + prefix, "LANG=C.UTF-8", "WINEPREFIX=" + prefix, "WINEDEBUG=-all",
		"WINEDLLOVERRIDES=mscoree,mshtml,winemenubuilder.exe=", `WINEPATH=T:\windows`,
		"PROOFMARK_PANIC_ON_BUG=1", "PROOFMARK_BACKGROUND=off", "npm_config_update_notifier=false",
		"npm_config_offline=true",
	}
	run := func(name string, args ...string) error {
		cmd := exec.Command(name, args...)
		cmd.Env, cmd.Dir = m.env, m.drive
		return cmd.Run()
	}
	must(t, run("wineserver", "--persistent"))
	t.Cleanup(func() { must(t, run("wineserver", "--kill"), run("wineserver", "--wait")) })
	// The first program starts Wine's services, which would hold a test's pipes open.
	must(t, run("wine", "cmd", "/c", "exit"))
	return m
}

// project is a folder without git, with a space and an accent in its path and in that of its state.
type project struct {
	*rig.Project
	// root is the folder as Windows spells it.
	root string
}

func (m machine) project(t *testing.T, files map[string]string) project {
	t.Parallel()
	top := "José " + filepath.Base(t.Name())
	p := project{root: `D:\` + top + `\My Shop`, Project: &rig.Project{
		T: t, Dir: filepath.Join(m.drive, top, "My Shop"), Home: filepath.Join(m.drive, top, "home"),
		Launch: []string{"wine", program},
		Env:    append(slices.Clone(m.env), `PROOFMARK_HOME=D:\`+top+`\home\proofmark`),
	}}
	p.Write(".proofmark/config.json", "{}")
	for path, text := range files {
		p.Write(path, text)
	}
	return p
}

// ok runs proofmark, which must succeed.
func (p project) ok(args ...string) string {
	p.T.Helper()
	result := p.Run(args...)
	if result.ExitCode != 0 {
		p.T.Fatalf("proofmark %v: %+v", args, result)
	}
	return result.Stdout
}

// hook sends one of Claude Code's events.
func (p project) hook(event string, fields map[string]any) rig.Answer {
	p.T.Helper()
	if fields["cwd"] == nil {
		fields["cwd"] = p.root
	}
	return p.Hook("s", event, fields)
}

func (p project) prompt() { p.hook("UserPromptSubmit", map[string]any{"prompt": "Change it"}) }

func (p project) stop() rig.Answer {
	return p.hook("Stop", map[string]any{"last_assistant_message": "Done.", "background_tasks": []any{}})
}

// edit writes a file as the agent's edit tool would.
func (p project) edit(path, text string) {
	file := p.root + `\` + strings.ReplaceAll(path, "/", `\`)
	call := map[string]any{
		"tool_name": "Write", "tool_use_id": path + text, "tool_input": map[string]any{"file_path": file},
	}
	p.hook("PreToolUse", call)
	p.Write(path, text)
	p.hook("PostToolUse", call)
}

func (p project) expect(receipt protocol.Receipt, badge protocol.Badge, words string) {
	p.T.Helper()
	if receipt.Badge != badge || !strings.Contains(receipt.Reason, words) {
		p.T.Fatalf("want %s with %q, got %s: %s\n%+v", badge, words, receipt.Badge, receipt.Reason, receipt.Checks)
	}
}
