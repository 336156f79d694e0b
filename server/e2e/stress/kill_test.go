//go:build stress && linux

package stress

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"proofmark/features/journal"
	"proofmark/protocol"
)

// killer starts processes and kills most of them with SIGKILL, at a random
// moment of the time that such a process takes.
type killer struct {
	stage
	session string
	rand    *rand.Rand
	// takes is how long each kind of process ran when it was last left alone.
	takes map[string]time.Duration
	kills map[string]int
}

// doom runs a process, and reports whether it lived. talk, if any, is its client.
func (k killer) doom(kind string, cmd *exec.Cmd, talk func()) (lived bool) {
	started := time.Now()
	if err := cmd.Start(); err != nil {
		k.T.Fatal(err)
	}
	takes := k.takes[kind]
	spared := takes == 0 || k.rand.IntN(3) == 0
	if !spared {
		defer time.AfterFunc(time.Duration(k.rand.Int64N(int64(takes))), func() { _ = cmd.Process.Kill() }).Stop()
	}
	if talk != nil {
		talk()
	}
	_ = cmd.Wait() // a failed check is an exit code too
	if spared {
		k.takes[kind] = time.Since(started)
	}
	if lived = cmd.ProcessState.Exited(); !lived {
		k.kills[kind]++
	}
	return lived
}

// hook sends an event, and reports whether it was acknowledged.
func (k killer) hook(event string, fields map[string]any) (answer string, acknowledged bool) {
	payload := map[string]any{"session_id": k.session, "cwd": k.Dir, "hook_event_name": event}
	maps.Copy(payload, fields)
	input, _ := json.Marshal(payload)
	var out strings.Builder
	cmd := k.Command("proofmark", "hook", "claude")
	cmd.Stdin, cmd.Stdout = bytes.NewReader(input), &out
	lived := k.doom(event+" hook", cmd, nil)
	if lived && (cmd.ProcessState.ExitCode() != 0 || strings.Contains(out.String(), "warning")) {
		k.T.Errorf("%s after a kill: %v %s", event, cmd.ProcessState, &out)
	}
	return out.String(), lived
}

// tool calls an MCP tool, and reports whether it answered that it had done its job.
func (k killer) tool(name string, args map[string]any) (accepted bool) {
	cmd := k.Command("proofmark", "mcp")
	in, _ := cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	k.doom("MCP "+name, cmd, func() {
		defer in.Close()
		_, accepted, _ = callTool(k.T.Context(), &mcp.IOTransport{Reader: out, Writer: in}, k.session, name, args)
	})
	return accepted
}

// turn acts out a turn, and returns what Proofmark acknowledged in it.
func (k killer) turn(id string) (acknowledged []string) {
	note := func(ok bool, what string) {
		if ok {
			acknowledged = append(acknowledged, what)
		}
	}
	file, broken := k.session+"/lib.sh", k.rand.IntN(2) == 0
	_, prompted := k.hook("UserPromptSubmit", map[string]any{"prompt": id})
	note(prompted, "prompt "+id)
	call := map[string]any{
		"tool_name": "Write", "tool_use_id": id, "tool_input": map[string]any{"file_path": k.Path(file)},
	}
	_, started := k.hook("PreToolUse", call)
	note(started, "call "+id)
	k.Write(file, map[bool]string{true: "broken=", false: "price="}[broken]+id)
	_, ended := k.hook("PostToolUse", call)
	note(ended, "edit "+id)

	var out bytes.Buffer
	var receipt protocol.Receipt
	verify := k.Command("proofmark", "verify", k.session, "--json")
	verify.Stdout = &out
	if k.doom("verify", verify, nil) {
		if err := json.Unmarshal(out.Bytes(), &receipt); err != nil {
			k.T.Fatalf("verify after a kill: %v: %s", verify.ProcessState, &out)
		}
		for _, check := range receipt.Checks {
			note(true, "run "+check.Run)
		}
	}
	k.tool("verify", map[string]any{"action": "run", "checks": []string{k.session}})
	note(k.tool("verdict", map[string]any{"status": "pass", "issues": []string{id}}) && (prompted || started || ended),
		"verdict "+id)
	answer, stopped := k.hook("Stop", map[string]any{"background_tasks": []any{}})
	note(stopped && strings.Contains(answer, `"decision":"block"`), "send-back")

	status := k.Status()
	for _, receipt := range append(status.Turns, status.WorkingTree) {
		for _, got := range receipt.Files {
			if broken && got.Path == file && got.Badge == protocol.Verified &&
				receipt.Fingerprint == status.Fingerprint {
				k.T.Errorf("the broken %s is verified: %+v", file, receipt)
			}
		}
	}
	return acknowledged
}

// onRecord counts what the journals hold of a session, in turn's words.
func (k killer) onRecord() map[string]int {
	held := map[string]int{}
	for _, turn := range k.turns(k.session) {
		held["prompt "+turn.Prompt]++
		held["send-back"] += turn.Retries
		for _, call := range turn.Calls {
			held["call "+call.ID]++
			held["edit "+call.ID] += len(call.Paths)
		}
		for _, verdict := range turn.Verdicts {
			held["verdict "+verdict.Issues[0]]++
		}
	}
	err := journal.Open(k.state()).AllRuns(func(run protocol.Run) bool {
		held["run "+run.ID] = 1 << 30 // any number of receipts may name a run
		return true
	})
	if err != nil {
		k.T.Fatal(err)
	}
	return held
}

func TestStressAThousandKills(t *testing.T) {
	const sessions, wanted = 3, 1000
	s := newStage(t, "auto", map[string]string{"s0/lib.sh": "", "s1/lib.sh": "", "s2/lib.sh": ""},
		check("s0", "s0"), check("s1", "s1"), check("s2", "s2"))
	// Each run leaves a child behind, for Proofmark to end even as it dies.
	s.put("before", "sleep 600 & sleep 0.03")
	const gitFiles = "find .git -type f -exec ls -l --full-time {} +"
	before := s.Sh(gitFiles)

	var total atomic.Int64
	s.together(sessions, func(s stage, i int) {
		k := killer{
			s, fmt.Sprint("s", i), rand.New(rand.NewPCG(uint64(i), 0)), map[string]time.Duration{}, map[string]int{},
		}
		var acknowledged []string
		for n, counted := 0, 0; total.Load() < wanted && !s.T.Failed(); n++ {
			acknowledged = append(acknowledged, k.turn(fmt.Sprint(n))...)
			kills := 0
			for _, count := range k.kills {
				kills += count
			}
			total.Add(int64(kills - counted))
			counted = kills
		}
		held := k.onRecord()
		for _, what := range acknowledged {
			if held[what]--; held[what] < 0 {
				s.T.Errorf("%s was acknowledged, and is not on record", what)
			}
		}
		s.T.Logf("%d acknowledged records; kills: %v", len(acknowledged), k.kills)
	})

	if after := s.Sh(gitFiles); after != before {
		t.Errorf(".git was:\n%s\nand is:\n%s", before, after)
	}
	for deadline := time.Now().Add(time.Minute); len(s.processes()) > 0; time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still running: %q", s.processes())
		}
	}
	s.Sh("for d in s?; do echo price=last >$d/lib.sh; done")
	s.want(s.Verify(), protocol.Verified, "passed")
	if running := s.Status().Running; len(running) > 0 {
		t.Errorf("shown as running: %q", running)
	}
}

// processes lists the command lines of the processes whose folder is in the stage.
func (s stage) processes() (lines []string) {
	links, _ := filepath.Glob("/proc/[0-9]*/cwd")
	for _, link := range links {
		if dir, _ := os.Readlink(link); strings.HasPrefix(dir, filepath.Dir(s.Dir)) {
			line, _ := os.ReadFile(filepath.Join(filepath.Dir(link), "cmdline"))
			lines = append(lines, string(line))
		}
	}
	slices.Sort(lines)
	return lines
}
