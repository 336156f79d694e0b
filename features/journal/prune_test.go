package journal

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"testing"
	"time"

	"proofmark/protocol"
)

// plant makes a sparse file of a size and an age.
func plant(t *testing.T, path string, size int64, age time.Duration) {
	t.Helper()
	if err := errors.Join(writeFile(path, ""), os.Truncate(path, size),
		os.Chtimes(path, time.Time{}, time.Now().Add(-age))); err != nil {
		t.Fatal(err)
	}
}

func expectFiles(t *testing.T, dir string, want ...string) {
	t.Helper()
	var got []string
	for _, f := range filesIn(dir) {
		got = append(got, filepath.Base(f.path))
	}
	if !slices.Equal(got, want) {
		t.Errorf("left %v, want %v", got, want)
	}
}

func TestOutputGoesByAgeThenBySize(t *testing.T) {
	s := Open(t.TempDir())
	output := filepath.Join(s.dir, "output")
	for _, id := range []string{"older", "newest"} {
		if err := s.AddRun(protocol.Run{ID: id, Check: "go:test"}); err != nil {
			t.Fatal(err)
		}
		plant(t, filepath.Join(output, id+".log"), 1, outputAge+day)
		plant(t, filepath.Join(output, id+".lines"), 1, outputAge+day)
	}
	plant(t, filepath.Join(output, "recent.png"), 1, outputAge-day)
	if err := s.PruneOutput(); err != nil {
		t.Fatal(err)
	}
	expectFiles(t, output, "newest.lines", "newest.log", "older.lines", "recent.png")

	plant(t, filepath.Join(output, "in-use.log"), outputBytes+1, time.Minute)
	if err := s.PruneOutput(); err != nil {
		t.Fatal(err)
	}
	expectFiles(t, output, "in-use.log", "newest.lines", "newest.log", "older.lines")
}

func TestCrowdedObjectsGoSooner(t *testing.T) {
	s := Open(t.TempDir())
	for size, want := range map[int64]time.Duration{ObjectBytes: objectAge, ObjectBytes + 1: crowdedAge} {
		plant(t, filepath.Join(s.dir, "objects", "big"), size, 0)
		if _, olderThan, err := s.Needed(); err != nil || time.Since(olderThan).Round(day) != want {
			t.Error(size, olderThan, err)
		}
	}
}

func TestPruningIsDueOnlyAfterAWhile(t *testing.T) {
	s := Open(t.TempDir())
	for age, want := range map[time.Duration]bool{0: false, 2 * pruneEvery: true, -2 * pruneEvery: true} {
		if plant(t, filepath.Join(s.dir, "root"), 0, age); s.PruneDue() != want {
			t.Errorf("at the age of %v, due is not %v", age, want)
		}
	}
	if plant(t, filepath.Join(s.dir, "root"), 0, day); s.MarkPruned() != nil || s.PruneDue() {
		t.Error("still due")
	}
}

func TestOldMarksGo(t *testing.T) {
	dir := t.TempDir()
	for path, age := range map[string]time.Duration{
		"callers/new": 0, "callers/old": 2 * day,
		"presence/a/events/old": 2 * day, "presence/a/open/waiting": 2 * day,
		"presence/b/open/abandoned": objectAge + day,
	} {
		plant(t, filepath.Join(dir, path), 0, age)
	}
	PruneMarks(dir)
	expectFiles(t, dir, "new", "waiting")

	gone, long := filepath.Join(dir, "presence", "b"), time.Now().Add(-objectAge-day)
	if err := errors.Join(os.Chtimes(gone, long, long),
		os.Chtimes(filepath.Join(gone, "open"), long, long)); err != nil {
		t.Fatal(err)
	}
	PruneMarks(dir)
	if _, err := os.Stat(gone); err == nil {
		t.Error("an empty folder stays")
	}
}

func TestOnlyTheLatestAttemptsAreKept(t *testing.T) {
	s := Open(t.TempDir())
	for i := range RunWindow + 2 {
		run := protocol.Run{ID: strconv.Itoa(i), Check: "go:test", Attempt: &protocol.Attempt{}}
		if err := s.AddAttempt(run); err != nil {
			t.Fatal(err)
		}
	}
	before, _ := s.Attempts("go:test")
	if err := s.PruneAttempts(); err != nil {
		t.Fatal(err)
	}
	if after, err := s.Attempts("go:test"); err != nil || len(after) != RunWindow || !reflect.DeepEqual(before, after) {
		t.Errorf("a judgement would see %d other attempts: %v", len(after), err)
	}
	if _, found := s.Attempt("1"); found {
		t.Error("an attempt outside the window is still there")
	}
}
