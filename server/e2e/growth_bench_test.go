//go:build bench && linux

package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"testing"

	"proofmark/server/e2e/rig"
)

// grown is a workspace at some size, and what a turn changes in it.
type grown struct {
	*rig.Project
	change func(round int)
}

// BenchmarkGrowth compares a turn's hooks and `status` at the usual size and at
// ten times that. It counts CPU time, git's included. Every ratio should stay under 12.
func BenchmarkGrowth(b *testing.B) {
	for _, kind := range []struct {
		name  string
		usual int
		make  func(*testing.B, int) grown
	}{{"files", 5000, withFiles}, {"sub-projects", 100, withSubProjects}, {"turns", 30, withTurns}} {
		b.Run(kind.name, func(b *testing.B) {
			sizes := []grown{kind.make(b, kind.usual), kind.make(b, 10*kind.usual)}
			r := rounds{}
			for round := range 5 {
				var cpu, memory [2]map[string]float64
				for i, p := range sizes {
					cpu[i], memory[i] = map[string]float64{}, map[string]float64{}
					measure := func(step string, cmd *exec.Cmd) {
						_, memory[i][step] = timed(b, cmd)
						cpu[i][step] = (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()
					}
					measure("prompt", hookCommand(p.Project, "s", "UserPromptSubmit", map[string]any{"prompt": "go"}))
					p.change(round)
					measure("stop", hookCommand(p.Project, "s", "Stop", nil))
					measure("status", p.Command("proofmark", "status"))
				}
				for step := range cpu[0] {
					r.add(step+"-cpu-x", cpu[1][step]/cpu[0][step])
					r.add(step+"-memory-x", memory[1][step]/memory[0][step])
				}
			}
			r.report(b)
		})
	}
}

// withFiles changes one file in a hundred.
func withFiles(b *testing.B, count int) grown {
	files := map[string]string{"go.mod": "module big\n"}
	name := func(i int) string { return fmt.Sprintf("p%d/q%d/f%d.go", i/1000, i/20%50, i%20) }
	for i := range count {
		files[name(i)] = fmt.Sprintf("package q\n\nconst N%d = 0\n", i)
	}
	p := rig.New(b, files)
	return grown{p, func(round int) {
		for i := 0; i < count; i += 100 {
			p.Write(name(i), fmt.Sprintf("package q\n\nconst N%d = %d\n", i, round+1))
		}
	}}
}

// withSubProjects changes every one. Each depends on up to six earlier ones.
func withSubProjects(b *testing.B, count int) grown {
	random := rand.New(rand.NewPCG(1, 0))
	files := map[string]string{"package.json": `{"workspaces": ["packages/*"]}`}
	for i := range count {
		needs := map[string]string{}
		for range min(i, 6) {
			needs[fmt.Sprint("p", random.IntN(i))] = "*"
		}
		manifest, _ := json.Marshal(map[string]any{
			"name": fmt.Sprint("p", i), "scripts": map[string]string{"test": "node --test"}, "dependencies": needs,
		})
		files[fmt.Sprintf("packages/p%d/package.json", i)] = string(manifest)
	}
	p := rig.New(b, files)
	return grown{p, func(round int) {
		for i := range count {
			p.Write(fmt.Sprintf("packages/p%d/index.js", i), fmt.Sprintf("exports.a = %d;\n", round))
		}
	}}
}

func withTurns(b *testing.B, count int) grown {
	p := rig.Copy(b, "testdata", "demo")
	change := func(round int) { p.Write("extra.go", fmt.Sprintf("package shop\n\nconst Round = %d\n", round)) }
	for turn := range count {
		p.Prompt("s", "go")
		change(-1 - turn)
		p.Stop("s", "")
	}
	return grown{p, change}
}
