//go:build unix

package process

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// The tables are made up, and nothing is signalled.
func TestNoTableMakesAMemberOfWhatMustBeSpared(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const size = 12
		id, clock := rapid.IntRange(0, size), rapid.Uint64Range(1, 4)
		table := make([]entry, size+1)
		for pid := range table {
			table[pid] = entry{
				pid: pid, parent: id.Draw(t, "parent"), group: id.Draw(t, "group"), session: id.Draw(t, "session"),
				started: clock.Draw(t, "start"),
			}
		}
		self, daemon := rapid.IntRange(2, size).Draw(t, "self"), id.Draw(t, "daemon")
		g := group{root: table[id.Draw(t, "root")], known: map[int]uint64{}}
		var ancestors []int
		for pid := self; pid > 1 && !slices.Contains(ancestors, pid); pid = table[pid].parent {
			ancestors = append(ancestors, pid)
		}
		members := g.members(table, self, func(int, string) bool { return true },
			func(pid int) bool { return pid == daemon })
		for _, e := range table {
			inSession := g.root.pid > 1 && (e.session == g.root.pid || e.group == g.root.pid)
			spared := e.pid <= 1 || slices.Contains(ancestors, e.pid) || e.started < g.root.started ||
				e.pid == daemon && !inSession
			if member := slices.Contains(members, e); member && spared || !member && !spared && inSession {
				t.Fatalf("process %+v: member = %v", e, member)
			}
		}
	})
}

func TestWhichCommandLinesAreSharedDaemons(t *testing.T) {
	for line, want := range map[string]bool{
		"tmux: server|tmux|new|-d":                                           true,
		"adb|adb|-L|tcp:5037|fork-server|server|--reply-fd|4":                true,
		"java|java|org.gradle.launcher.daemon.bootstrap.GradleDaemon|9.3.1":  true,
		"adb|adb|server|nodaemon":                                            false,
		"java|java|-jar|app.jar":                                             false,
		"sh|sh|-c|tmux org.gradle.launcher.daemon.bootstrap.GradleDaemon -d": false,
		"": false,
	} {
		if got := namesSharedDaemon(strings.ReplaceAll(line, "|", "\x00")); got != want {
			t.Errorf("%q: %v", line, got)
		}
	}
}
