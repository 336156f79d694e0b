//go:build stress

package stress

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"proofmark/protocol"
)

// jump acts as if the clock had been moved. Go reads it without libc, so no
// preloaded library can do that: instead every time on record, and of every
// file, moves the other way. Change times alone cannot be set.
func (s stage) jump(by time.Duration) {
	dates := regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-][\d:]+)`)
	ticks := regexp.MustCompile(`("seq":|^ +)\d+`)
	err := filepath.WalkDir(filepath.Dir(s.Dir), func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if name := entry.Name(); strings.HasSuffix(name, ".jsonl") || name == "working-tree.log" || name == "seq" {
			text, _ := os.ReadFile(path)
			moved := dates.ReplaceAllStringFunc(string(text), func(date string) string {
				at, _ := time.Parse(time.RFC3339Nano, date)
				return at.Add(-by).Format(time.RFC3339Nano)
			})
			moved = ticks.ReplaceAllStringFunc(moved, func(tick string) string {
				digits := strings.TrimLeft(tick, `"seq: `)
				n, _ := strconv.ParseInt(digits, 10, 64)
				return strings.TrimSuffix(tick, digits) + fmt.Sprint(n-by.Microseconds())
			})
			if err := os.WriteFile(path, []byte(moved), 0o600); err != nil {
				return err
			}
		}
		return os.Chtimes(path, time.Time{}, info.ModTime().Add(-by))
	})
	if err != nil {
		s.T.Fatal(err)
	}
}

func TestStressAClockThatJumps(t *testing.T) {
	for _, by := range []time.Duration{-time.Hour, time.Hour, -9000 * time.Hour, 9000 * time.Hour} {
		t.Run(by.String(), func(t *testing.T) {
			s := newStage(t, "auto", map[string]string{"a/lib.sh": "price=0\n"}, check("a"))
			for i := range 12 {
				s.Prompt(fmt.Sprint("old", i), "earlier")
				s.Stop(fmt.Sprint("old", i), "")
			}
			s.Sh("echo price=1 >a/lib.sh")
			s.want(s.Verify(), protocol.Verified, "")
			s.verdict("", "pass", "none")
			s.jump(by)
			s.want(s.Status().WorkingTree, protocol.Verified, "")

			// What came later stands, whatever its date: a verdict, a run, a turn.
			s.verdict("", "fail", "the total is wrong")
			s.want(s.Status().WorkingTree, protocol.Failed, "the total is wrong")
			s.Sh("echo price=2 >a/lib.sh")
			s.want(s.Status().WorkingTree, protocol.Unverified, "")
			s.want(s.Verify(), protocol.Verified, "")
			s.jump(by)
			s.put("down", "")
			s.want(s.Verify("--rerun"), protocol.Failed, "custom:a")
			s.drop("down")
			// With that failure on record as the newest run, the turn's own would be an old one.
			s.want(s.Verify(), protocol.Verified, "")
			s.Prompt("new", "later")
			if newest := s.Status().Turns[0]; newest.Session != "new" {
				t.Fatalf("the newest turn is shown as %s's", newest.Session)
			}
			if s.verdict("", "pass", "mine"); len(s.turns("new")[0].Verdicts) != 1 {
				t.Fatal("a call with no session did not go to the active one")
			}

			// The clock jumps in the middle of the agent's shell edit, and at each stop.
			call := map[string]any{
				"tool_name": "Bash", "tool_use_id": "1", "tool_input": map[string]any{"command": "./break"},
			}
			s.Hook("new", "PreToolUse", call)
			s.jump(by)
			s.Write("a/lib.sh", "broken=1\n")
			s.Hook("new", "PostToolUse", call)
			for stop := range 4 {
				if answer := s.Stop("new", ""); (answer.Decision == "block") != (stop < 3) {
					t.Fatalf("stop %d: %+v", stop, answer)
				}
			}
			s.jump(by)
			s.want(s.Status().Turns[0], protocol.Failed, "custom:a")
		})
	}
}
