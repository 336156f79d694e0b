//go:build stress && linux

package stress

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"proofmark/features/journal"
	"proofmark/protocol"
)

// repeat records one real turn again and again, as the history of some sessions.
func (s stage) repeat(sample string, turns map[string]int) {
	found, _ := filepath.Glob(filepath.Join(s.state(), "sessions", sample+"-*"))
	text, err := os.ReadFile(found[0])
	if err != nil {
		s.T.Fatal(err)
	}
	var records []protocol.Record
	for line := range strings.Lines(string(text)) {
		records = append(records, protocol.Record{})
		if err := json.Unmarshal([]byte(line), &records[len(records)-1]); err != nil {
			s.T.Fatal(err)
		}
	}
	store := journal.Open(s.state())
	runs, err := store.Runs("custom:a", 1)
	for session, n := range turns {
		records[0].Start.Session = session
		var all []protocol.Record
		for range n {
			all = append(all, records...)
			for _, e := range []error{store.AddRun(runs[0]), store.RecordWrite(session, "a/lib.sh")} {
				if e != nil {
					err = e
				}
			}
		}
		if e := store.Session(session).Append(s.T.Context(), all...); e != nil || err != nil {
			s.T.Fatal(e, err)
		}
	}
}

// bytesRead is how much this process and the children that it has waited for have read.
func bytesRead(t testing.TB) int {
	file, err := os.Open("/proc/self/io")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	line, _ := bufio.NewReader(file).ReadString('\n')
	n, err := strconv.Atoi(strings.TrimSpace(strings.TrimPrefix(line, "rchar:")))
	if err != nil {
		t.Fatal(err)
	}
	return n
}

// costs acts out a turn, and returns how many bytes each step read. Unlike its
// time, that does not depend on the machine's load.
func (s stage) costs(text string) map[string]int {
	costs := map[string]int{}
	step := func(name string, do func()) {
		before := bytesRead(s.T)
		do()
		costs[name] = bytesRead(s.T) - before
	}
	step("prompt", func() { s.Prompt("long", "go on") })
	step("edit", func() { s.Edit("long", "a/lib.sh", text) })
	step("shell", func() { s.shell("long", "ls") })
	step("verdict", func() { s.verdict("", "pass", "none") })
	step("stop", func() { s.Stop("long", "") })
	step("idle turn", func() { s.Prompt("long", "why?"); s.Stop("long", "") })
	step("status", func() { s.want(s.Status().Turns[1], protocol.Verified, "custom:a") })
	step("verify", func() { s.want(s.Verify("--rerun"), protocol.Verified, "custom:a") })
	return costs
}

func TestStressAHundredThousandTurns(t *testing.T) {
	s := newStage(t, "auto", map[string]string{"a/lib.sh": "price=0\n"}, check("a"))
	s.Prompt("real", "change the price")
	s.Edit("real", "a/lib.sh", "price=1\n")
	s.Stop("real", "")
	s.repeat("real", map[string]int{"long": 100})
	young := s.costs("price=2\n")

	history := map[string]int{"long": 50_000}
	for i := range 10_000 {
		history[fmt.Sprint("short", i)] = 5
	}
	s.repeat("real", history)
	old := s.costs("price=3\n")
	for step, was := range young {
		t.Logf("%-9s reads %4d KiB after 100 turns, %4d KiB after 100,000", step, was>>10, old[step]>>10)
		if old[step] > 2*was {
			t.Errorf("the cost of %s grows with history", step)
		}
	}
	t.Logf("state: %s", strings.Fields(s.Sh("du -sh " + s.state()))[0])

	// The oldest turn can still be shown, without holding all that came after it.
	show := s.Command("sh", "-c", "ulimit -d 300000 && proofmark show long:1")
	if out, err := show.CombinedOutput(); err != nil || !strings.Contains(string(out), "Verified") {
		t.Errorf("show: %v\n%.500s", err, out)
	}
}
