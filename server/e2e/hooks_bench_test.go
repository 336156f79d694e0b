//go:build bench && linux

package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"proofmark/server/e2e/rig"
)

// timed runs a command to its end, and returns how long it took and the peak
// memory of the largest process in it.
func timed(b *testing.B, cmd *exec.Cmd) (took time.Duration, megabytes float64) {
	b.Helper()
	start := time.Now()
	out, err := cmd.CombinedOutput()
	took = time.Since(start)
	if err != nil || bytes.Contains(out, []byte("warning")) {
		b.Fatalf("%v: %v\n%s", cmd.Args, err, out)
	}
	return took, float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024
}

func hookCommand(p *rig.Project, session, event string, fields map[string]any) *exec.Cmd {
	payload := map[string]any{"session_id": session, "cwd": p.Dir, "hook_event_name": event}
	maps.Copy(payload, fields)
	input, _ := json.Marshal(payload)
	cmd := p.Command("proofmark", "hook", "claude")
	cmd.Stdin = bytes.NewReader(input)
	return cmd
}

// rounds collects one figure of each kind per round, so that the things
// compared share the machine's mood, and reports the medians.
type rounds map[string][]float64

func (r rounds) add(unit string, value float64) { r[unit] = append(r[unit], value) }

func (r rounds) report(b *testing.B) {
	b.ReportMetric(0, "ns/op")
	for unit, values := range r {
		slices.Sort(values)
		b.ReportMetric(values[len(values)/2], unit)
	}
}

func BenchmarkToolCallHook(b *testing.B) {
	p := rig.Copy(b, "testdata", "demo")
	shell := map[string]any{
		"tool_name": "Bash", "tool_use_id": "1", "tool_input": map[string]any{"command": "grep -rn Total . | head"},
	}
	edit := map[string]any{
		"tool_name": "Edit", "tool_use_id": "2", "tool_input": map[string]any{"file_path": p.Path("cart.go")},
	}
	p.Prompt("new", "go")
	p.Prompt("old", "go")
	p.Hook("old", "PostToolUse", edit)
	journals, _ := filepath.Glob(filepath.Join(p.Home, "proofmark/state/workspaces/*/sessions/old-*"))
	text, err := os.ReadFile(journals[0])
	if err != nil {
		b.Fatal(err)
	}
	last := text[bytes.LastIndexByte(text[:len(text)-1], '\n')+1:]
	if err := os.WriteFile(journals[0], append(text, bytes.Repeat(last, 100_000)...), 0o600); err != nil {
		b.Fatal(err)
	}

	r := rounds{}
	for range 100 {
		node, _ := timed(b, p.Command("node", "-e", "0"))
		took := map[string]time.Duration{}
		for _, session := range []string{"new", "old"} {
			for name, call := range map[string]map[string]any{"shell": shell, "edit": edit} {
				before, _ := timed(b, hookCommand(p, session, "PreToolUse", call))
				after, _ := timed(b, hookCommand(p, session, "PostToolUse", call))
				took[session] += before + after
				if session == "new" {
					r.add(name+"/node", max(before, after).Seconds()/node.Seconds())
				}
			}
		}
		r.add("after-100k-events/new", took["old"].Seconds()/took["new"].Seconds())
		r.add("hook-ms", took["new"].Seconds()*1000/4)
	}
	r.report(b)
}

func BenchmarkTurnHooksOn100kFiles(b *testing.B) {
	files := map[string]string{"go.mod": "module big\n"}
	name := func(i int) string { return fmt.Sprintf("p%d/q%d/f%d.go", i/1000, i/20%50, i%20) }
	for i := range 100_000 {
		files[name(i)] = fmt.Sprintf("package q\n\nconst N%d = %d\n", i, i)
	}
	p := rig.New(b, files)
	p.Sh("git gc -q && sleep 2 && git status")
	dirty := func(round, count int) {
		for i := range count {
			p.Write(name(i*4999), fmt.Sprintf("package q\n\nconst Round = %d\n", round))
		}
	}
	dirty(0, 20)
	p.Prompt("warm", "go")

	r := rounds{}
	for round := range 15 {
		git, _ := timed(b, p.Command("git", "status"))
		prompt, promptMB := timed(b, hookCommand(p, "s", "UserPromptSubmit", map[string]any{"prompt": "go"}))
		dirty(round+1, 20)
		stop, stopMB := timed(b, hookCommand(p, "s", "Stop", map[string]any{"last_assistant_message": "Done."}))
		r.add("prompt/git-status", prompt.Seconds()/git.Seconds())
		r.add("stop/git-status", stop.Seconds()/git.Seconds())
		r.add("git-status-ms", git.Seconds()*1000)
		r.add("peak-MB", max(promptMB, stopMB))
	}
	r.report(b)
}

func BenchmarkVerifyOverhead(b *testing.B) {
	p := rig.Copy(b, "testdata", "demo")
	p.Write(".proofmark/config.json",
		`{"verification": {"lineProof": "off", "checks": [{"name": "go:test", "command": "sleep 0.05"}]}}`)
	p.Sh("git add -A && git commit -qm check && proofmark trust")
	r := rounds{}
	for round := range 30 {
		p.Write("extra.go", "package shop\n"+strings.Repeat("\n", round))
		plain, _ := timed(b, p.Command("sh", "-c", "sleep 0.05"))
		verify, _ := timed(b, p.Command("proofmark", "verify"))
		node, _ := timed(b, p.Command("node", "-e", "0"))
		r.add("added-ms", (verify-plain).Seconds()*1000)
		r.add("added/node", (verify-plain).Seconds()/node.Seconds())
	}
	r.report(b)
}
