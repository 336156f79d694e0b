package stress

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"proofmark/protocol"
)

func TestBadgesAgreeWithASimpleModel(t *testing.T) { compareWithModel(t, 2, 50) }

// files maps a path to its text. Once made, it is never changed.
type files map[string]string

// differing lists the paths that two sets of files disagree on.
func differing(a, b files) []string {
	all := maps.Clone(a)
	maps.Copy(all, b)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(path string) bool { return a[path] == b[path] })
}

// seenRun is a run, as the suite itself noted it.
type seenRun struct {
	check  string
	on     files
	passed bool
}

// oracle is the badge of some changes, by the manual's rules and none of
// Proofmark's code. Check a covers its folder and is made stale by any change;
// check b looks at its folder alone; nothing covers c.sh.
func oracle(changed []string, now files, runs []seenRun) protocol.Badge {
	code := slices.DeleteFunc(slices.Clone(changed), func(path string) bool { return path == "README.md" })
	if len(code) == 0 {
		return protocol.NotApplicable
	}
	passed := map[string]bool{}
	for _, run := range runs {
		stale := slices.ContainsFunc(differing(run.on, now), func(path string) bool {
			return run.check == "a" || path[0] == 'b'
		})
		if !stale {
			passed[run.check] = run.passed
		}
	}
	if slices.Contains(slices.Collect(maps.Values(passed)), false) {
		return protocol.Failed
	}
	if slices.ContainsFunc(code, func(path string) bool { return !passed[path[:1]] }) {
		return protocol.Unverified
	}
	return protocol.Verified
}

// modelTurn is what the model knows of a turn.
type modelTurn struct {
	since, prompt files
	// switched is what the last branch switch since the previous turn left, and end is nil while it is open.
	switched, end files
	edited        bool
	sentBack      int
}

// model acts on a real workspace, and keeps its own account of it.
type model struct {
	stage
	rand     *rand.Rand
	now      files
	past     []files
	branch   string
	heads    map[string]files
	switched bool
	runs     []seenRun
	turns    []*modelTurn
	story    []string
}

func compareWithModel(t *testing.T, seeds, steps int) {
	for seed := range seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			start := files{"a/x.sh": "v=0\n", "b/x.sh": "v=0\n", "c.sh": "v=0\n", "README.md": "v=0\n"}
			m := &model{
				stage: newStage(t, []string{"assist", "auto"}[seed%2], maps.Clone(start), check("a"), check("b", "b")),
				rand:  rand.New(rand.NewPCG(uint64(seed), 0)), now: start, past: []files{start},
				branch: "main", heads: map[string]files{"main": start, "side": start},
			}
			m.Sh("git branch side")
			seen := map[protocol.Badge]int{}
			// A story goes on, within reason, until every badge has come up.
			for step := 0; step < steps || len(seen) < 4 && step < 4*steps; step++ {
				m.act()
				m.noteRuns()
				for _, badge := range m.compare() {
					seen[badge]++
				}
			}
			t.Logf("badges compared: %v", seen)
			if len(seen) < 4 {
				t.Errorf("only these badges came up: %v", seen)
			}
		})
	}
}

// open returns the open turn, or nil.
func (m *model) open() *modelTurn {
	if n := len(m.turns); n > 0 && m.turns[n-1].end == nil {
		return m.turns[n-1]
	}
	return nil
}

func (m *model) tell(step string) { m.story = append(m.story, step) }

// run runs a shell line: the agent's if a turn is open, else a person's.
func (m *model) run(line string) {
	m.tell(line)
	if m.open() != nil {
		m.shell("s", line)
	} else {
		_ = m.Command("sh", "-c", line).Run() // a check may fail; compare notices anything else
	}
}

func pick[T any](m *model, from ...T) T { return from[m.rand.IntN(len(from))] }

func (m *model) act() {
	switch n := m.rand.IntN(20); {
	case n < 5:
		next := maps.Clone(m.now)
		path := pick(m, "a/x.sh", "a/x.sh", "a/new.sh", "b/x.sh", "b/x.sh", "b/new.sh", "c.sh", "README.md")
		if next[path] = pick(m, "v=0\n", "v=1\n", "v=2\n", "v=3\n", "broken=1\n"); strings.Contains(path, "new") &&
			m.now[path] != "" {
			delete(next, path)
		}
		m.become(next)
	case n < 7:
		m.become(pick(m, m.past[max(0, len(m.past)-4):]...))
	case n < 10:
		m.run(pick(m, "proofmark verify", "proofmark verify", "proofmark verify a", "proofmark verify b"))
	case n < 11:
		m.run(pick(m, "cd a && sh ~/suite", "cd b && sh ~/suite"))
		if m.open() == nil {
			m.drop("ran") // no hook sees a person's shell
		}
	case n < 12:
		m.tell("a run while something outside is down")
		m.put("down", "")
		m.run(pick(m, "proofmark verify a", "proofmark verify b"))
		m.drop("down")
	case n < 13:
		m.commit()
	case n < 14:
		m.commit()
		m.branch = map[string]string{"main": "side", "side": "main"}[m.branch]
		m.run("git checkout -q " + m.branch)
		m.now, m.switched = m.heads[m.branch], true
		if turn := m.open(); turn != nil {
			turn.switched, turn.edited = m.now, true
		}
	case n < 15:
		m.run(pick(m, "git add -A", "git reset -q", "touch a/x.sh b/x.sh", "git gc -q"))
	case m.open() == nil:
		m.prompt()
	default:
		m.stop()
	}
}

// become edits the workspace into the given files.
func (m *model) become(next files) {
	for _, path := range differing(m.now, next) {
		turn := m.open()
		if turn != nil {
			turn.edited = true
		}
		switch {
		case next[path] == "":
			m.run("rm " + path)
		case turn != nil && pick(m, true, false):
			m.tell("edit " + path + ": " + strings.TrimSpace(next[path]))
			m.Edit("s", path, next[path])
		default:
			m.run("echo " + strings.TrimSpace(next[path]) + " >" + path)
		}
	}
	m.now, m.past = next, append(m.past, next)
}

func (m *model) commit() {
	m.run("git add -A && git commit -q --allow-empty -m step")
	m.heads[m.branch] = m.now
}

func (m *model) prompt() {
	m.tell("prompt")
	m.Prompt("s", "go on")
	turn := &modelTurn{since: m.now, prompt: m.now}
	if n := len(m.turns); n > 0 {
		turn.since = m.turns[n-1].end
		if m.switched {
			turn.switched = m.now
		}
	}
	m.turns = append(m.turns, turn)
}

func (m *model) stop() {
	m.tell("stop")
	turn := m.open()
	if m.Stop("s", "Done.").Decision == "" {
		turn.end, m.switched = m.now, false
	} else if turn.sentBack++; turn.sentBack > 3 || len(differing(turn.prompt, m.now)) == 0 || !turn.edited {
		m.fail("the turn was sent back, for time %d", turn.sentBack)
	}
}

// noteRuns learns from the suite's own notes what ran in the last step.
func (m *model) noteRuns() {
	notes, _ := os.ReadFile(filepath.Join(m.Home, "ran"))
	for line := range strings.Lines(string(notes)) {
		m.runs = append(m.runs, seenRun{check: line[:1], on: m.now, passed: line[2:] == "ok\n"})
	}
	m.drop("ran")
}

// compare holds the working tree and the recent turns to the oracle.
func (m *model) compare() (badges []protocol.Badge) {
	status := m.Status()
	holds := func(what string, got protocol.Receipt, now files) {
		if want := oracle(got.Changed, now, m.runs); got.Badge != want {
			m.fail("%s is %s, want %s: %s (changed %q)", what, got.Badge, want, got.Reason, got.Changed)
		}
		badges = append(badges, got.Badge)
	}
	if want := differing(m.heads[m.branch], m.now); !slices.Equal(status.WorkingTree.Changed, want) {
		m.fail("the working tree changed %q, want %q", status.WorkingTree.Changed, want)
	}
	holds("the working tree", status.WorkingTree, m.now)
	if len(status.Turns) < min(len(m.turns), 3) {
		m.fail("%d of %d turns are shown", len(status.Turns), len(m.turns))
	}
	for i, got := range status.Turns {
		number := len(m.turns) - i
		turn, now := m.turns[number-1], m.now
		if turn.end != nil {
			now = turn.end
		}
		most := slices.Concat(differing(turn.prompt, now), differing(turn.since, now))
		least := most
		// What a switch brought may be left out; what was edited after it may not.
		if turn.switched != nil {
			most = slices.Concat(most, differing(turn.switched, now))
			least = slices.DeleteFunc(differing(turn.prompt, now), func(path string) bool {
				return turn.switched[path] == now[path]
			})
		}
		if got.Turn != number || !subset(least, got.Changed) || !subset(got.Changed, most) {
			m.fail("turn %d (shown as %d) changed %q, want at least %q and at most %q", number, got.Turn, got.Changed,
				least, most)
		}
		holds(fmt.Sprint("turn ", number), got, now)
	}
	return badges
}

func subset(some, all []string) bool {
	return !slices.ContainsFunc(some, func(path string) bool { return !slices.Contains(all, path) })
}

func (m *model) fail(format string, args ...any) {
	m.T.Helper()
	m.T.Fatalf(format+"\nafter:\n%s", append(args, strings.Join(m.story, "\n"))...)
}
