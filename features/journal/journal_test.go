package journal

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"proofmark/protocol"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func tear(t testing.TB, path, text string) {
	t.Helper()
	f, err := os.OpenFile(path, os.O_APPEND|os.O_WRONLY, 0)
	must(t, err)
	_, err = f.WriteString(text)
	must(t, err)
	must(t, f.Close())
}

func start(session string, seq int64) protocol.Record {
	return protocol.Record{Kind: protocol.RecordTurnStart, Start: &protocol.TurnStart{Session: session, Seq: seq}}
}

func note(text string) protocol.Record { return protocol.Record{Kind: protocol.RecordNote, Text: text} }

func TestReadingBackGivesEveryRecordWhateverItsSize(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(rt *rapid.T) {
		path := filepath.Join(dir, NewRunID())
		var want, got []string
		for i, size := range rapid.SliceOfN(rapid.IntRange(0, 9000), 0, 12).Draw(rt, "sizes") {
			want = append(want, fmt.Sprint(i, "\n", strings.Repeat("é", size)))
			must(t, appendLine(path, note(want[i])))
			if rapid.Bool().Draw(rt, "torn") {
				tear(t, path, `{"kind":"no`)
			}
		}
		must(t, readBack(path, 0, func(r *protocol.Record) bool {
			if r != nil {
				got = append(got, r.Text)
			}
			return true
		}))
		if slices.Reverse(got); !slices.Equal(got, want) {
			rt.Fatalf("read %d records of %d", len(got), len(want))
		}
	})
}

func FuzzSession(f *testing.F) {
	f.Add([]byte(`{"kind":"turn_start","turn":1,"start":{}}` + "\n" + `{"kind":"call_end","turn":1}` + "\n\x00{"))
	f.Fuzz(func(t *testing.T, data []byte) {
		session := Open(t.TempDir()).Session("s")
		must(t, writeFile(session.path, string(data)))
		must(t, session.Append(t.Context(), start("s", 7), note("kept")))
		if turn, err := session.Latest(); err != nil || turn.Seq != 7 || turn.Damaged ||
			!slices.Equal(turn.Notes, []string{"kept"}) {
			t.Fatalf("after damage a new turn reads as %+v, %v", turn, err)
		}
		must(t, session.Turns(func(protocol.Turn) bool { return true }))
	})
}

func TestWritersAtOnceLoseNothing(t *testing.T) {
	dir := t.TempDir()
	var writers sync.WaitGroup
	var ticks sync.Map
	for range 8 {
		writers.Go(func() {
			store := Open(dir)
			for range 25 {
				seq, err := store.NextSeq(t.Context())
				if _, taken := ticks.LoadOrStore(seq, true); err != nil || taken {
					t.Errorf("tick %d: taken %v, %v", seq, taken, err)
				}
				if err := store.Session("s").Append(t.Context(), start("s", seq)); err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
	next := 200
	must(t, Open(dir).Session("s").Turns(func(turn protocol.Turn) bool {
		if turn.Number != next {
			t.Fatalf("turn %d where %d should be", turn.Number, next)
		}
		next--
		return true
	}))
	if next != 0 {
		t.Errorf("%d turns are lost", next)
	}
}

func TestTicksRiseWhenTheClockIsSetBack(t *testing.T) {
	dir := t.TempDir()
	future := time.Now().Add(time.Hour).UnixMicro()
	must(t, writeFile(filepath.Join(dir, "seq"), fmt.Sprint(future)))
	if got, err := Open(dir).NextSeq(t.Context()); err != nil || got != future+1 {
		t.Errorf("got %d, %v", got, err)
	}
}

func TestDamageIsReported(t *testing.T) {
	store := Open(t.TempDir())
	session := store.Session("../../s")
	must(t, session.Append(t.Context(), start("s", 1)))
	tear(t, session.path, `{"v":9,"kind":"from_the_future","turn":1,"open":true,"extra":1}`+"\n")
	if turn, _ := session.Latest(); turn.Damaged {
		t.Error("an unknown kind counts as damage")
	}
	tear(t, session.path, `{"kind":"verd`)
	if turn, _ := session.Latest(); !turn.Damaged {
		t.Error("a torn line goes unreported")
	}

	pass := protocol.Run{Check: "go:test", Outcome: protocol.Outcome{Status: protocol.RunPassed}}
	must(t, store.AddRun(pass))
	tear(t, store.checkPath("go:test"), `{"check":"go:test","status":"fai`)
	must(t, store.AddRun(pass))
	if runs, _ := store.Runs("go:test", 9); len(runs) != 2 || runs[0].Doubt != "" || runs[1].Doubt == "" {
		t.Errorf("only the pass before the damage should be in doubt: %+v", runs)
	}
}

func TestAnOversizedRecordIsRefused(t *testing.T) {
	session := Open(t.TempDir()).Session("s")
	if err := session.Append(t.Context(), note(strings.Repeat("x", maxLine))); err == nil ||
		!strings.Contains(err.Error(), "limit of 64 MiB") {
		t.Errorf("got %v", err)
	}
}

func TestRecentTurnsInterleavesSessions(t *testing.T) {
	store := Open(t.TempDir())
	for seq, session := range strings.Split("a b a c b a", " ") {
		must(t, store.Session(session).Append(t.Context(), start(session, int64(seq))))
	}
	turns, err := store.RecentTurns(4)
	must(t, err)
	var got string
	for _, turn := range turns {
		got += fmt.Sprint(turn.Session, turn.Number, " ")
	}
	if got != "a3 b2 c1 a2 " {
		t.Errorf("got %s", got)
	}
}

func TestOneProcessAtATimeOccupiesACheck(t *testing.T) {
	store := Open(t.TempDir())
	release, err := store.LockCheck(t.Context(), "web/npm:test")
	must(t, err)
	if got := store.Running(); !slices.Equal(got, []string{"web/npm:test"}) {
		t.Errorf("running: %v", got)
	}
	gone, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := store.LockCheck(gone, "web/npm:test"); err == nil {
		t.Error("occupied twice")
	}
	release()
	must(t, writeFile(filepath.Join(store.dir, "running", "left-by-a-crash"), "go:test"))
	if got := store.Running(); got != nil {
		t.Errorf("still running: %v", got)
	}
}

func TestARunThatCannotBeWrittenPutsEarlierPassesInDoubt(t *testing.T) {
	store := Open(t.TempDir())
	must(t, store.AddRun(protocol.Run{Check: "go:test", Outcome: protocol.Outcome{Status: protocol.RunPassed}}))
	unwritable := protocol.Run{Check: "go:test", StartedAt: time.Date(10_000, 1, 1, 0, 0, 0, 0, time.UTC)}
	if store.AddRun(unwritable) == nil {
		t.Fatal("JSON has no such year")
	}
	if runs, _ := store.Runs("go:test", 9); len(runs) != 1 || runs[0].Doubt == "" {
		t.Errorf("got %+v", runs)
	}
}

func TestTheNewestTurnIsFoundWhenTheClockIsSetBack(t *testing.T) {
	store := Open(t.TempDir())
	future := time.Now().Add(time.Hour)
	for seq := range 9 {
		id := fmt.Sprint("old", seq)
		first := start(id, int64(seq))
		first.At = future
		must(t, store.Session(id).Append(t.Context(), first))
		must(t, os.Chtimes(store.Session(id).path, future, future))
	}
	must(t, store.Session("new").Append(t.Context(), start("new", 9)))
	turns, err := store.RecentTurns(1)
	must(t, err)
	active, err := store.Active()
	must(t, err)
	if turns[0].Session != "new" || active.Session != "new" {
		t.Errorf("the newest turn is %s's, and %s is active", turns[0].Session, active.Session)
	}
}
