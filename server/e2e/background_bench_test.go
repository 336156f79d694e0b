//go:build bench && linux

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"proofmark/server/e2e/rig"
)

// backgroundProject has these files, and a check that takes as long as ~/seconds says and has been run once.
func backgroundProject(b *testing.B, files map[string]string) *rig.Project {
	files["lib.sh"] = "price=0\n"
	files[".proofmark/config.json"] = `{"verification": {"checks": [{"name": "suite", "kind": "test", "command": ` +
		`"sh ~/suite"}]}}`
	p := rig.New(b, files).WithBackground()
	p.Sh(`echo 'touch ~/started; sleep $(cat ~/seconds); echo 1..1; echo ok 1' >~/suite && echo 0 >~/seconds`)
	p.Sh("echo price=1 >lib.sh && proofmark trust && proofmark verify")
	return p
}

func changeAndStop(b *testing.B, p *rig.Project, round int) time.Duration {
	p.Prompt("s", "go")
	p.Edit("s", "lib.sh", fmt.Sprintf("price=%d\n", round+2))
	p.Sh("rm -f ~/started")
	stop, _ := timed(b, hookCommand(p, "s", "Stop", map[string]any{"last_assistant_message": "Done."}))
	return stop
}

func BenchmarkStopThatStartsTheBackgroundOn100kFiles(b *testing.B) {
	files := map[string]string{}
	for i := range 100_000 {
		files[fmt.Sprintf("p%d/q%d/f%d.sh", i/1000, i/20%50, i%20)] = fmt.Sprintf("n=%d\n", i)
	}
	p := backgroundProject(b, files)
	p.Sh("git gc -q && sleep 2 && git status")
	r := rounds{}
	for round := range 15 {
		git, _ := timed(b, p.Command("git", "status"))
		r.add("stop/git-status", changeAndStop(b, p, round).Seconds()/git.Seconds())
		p.AwaitBackground()
	}
	r.report(b)
}

func BenchmarkSettling(b *testing.B) {
	p := backgroundProject(b, map[string]string{})
	p.Sh("echo 2 >~/seconds")
	r := rounds{}
	for round := range 5 {
		own, _ := timed(b, p.Command("sh", "-c", "sh ~/suite"))
		changeAndStop(b, p, round)
		start := time.Now()
		p.AwaitBackground()
		took := time.Since(start)
		if turn := p.Settled(); turn.Badge != "verified" {
			b.Fatalf("%+v", turn)
		}
		r.add("settled/allowed", took.Seconds()/(1.2*own.Seconds()+1))
		r.add("added-ms", (took-own).Seconds()*1000)
	}
	r.report(b)
}

func BenchmarkMakingWay(b *testing.B) {
	p := backgroundProject(b, map[string]string{})
	p.Sh("echo 60 >~/seconds")
	call := map[string]any{"tool_name": "Bash", "tool_use_id": "1", "tool_input": map[string]any{"command": "ls"}}
	r := rounds{}
	for round := range 10 {
		changeAndStop(b, p, round)
		for start := time.Now(); ; time.Sleep(10 * time.Millisecond) {
			if _, err := os.Stat(filepath.Join(p.Home, "started")); err == nil {
				break
			} else if time.Since(start) > time.Minute {
				b.Fatal("the background never ran the check")
			}
		}
		p.Prompt("s", "go on")
		busy, _ := timed(b, hookCommand(p, "s", "PreToolUse", call))
		idle, _ := timed(b, hookCommand(p, "s", "PreToolUse", call))
		r.add("added-ms", (busy-idle).Seconds()*1000)
	}
	r.report(b)
}
