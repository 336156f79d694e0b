package journal

import (
	"fmt"
	"slices"
	"testing"

	"proofmark/protocol"
)

func TestOnlyAChecksLast64RunsAreReadAndKeepTheirSnapshots(t *testing.T) {
	s := Open(t.TempDir())
	for i := range 65 {
		if err := s.AddRun(protocol.Run{
			ID: NewRunID(), Seq: int64(i + 1), Check: "go:test", Before: fmt.Sprint("tree ", i),
		}); err != nil {
			t.Fatal(err)
		}
	}
	runs, err := s.Runs("go:test", RunWindow)
	if err != nil || len(runs) != 64 {
		t.Fatal(len(runs), err)
	}
	needed, _, err := s.Needed()
	for _, run := range runs {
		if err != nil || run.Before == "tree 0" || !slices.Contains(needed, run.Before) {
			t.Errorf("%s was read, and pruning keeps %v (%v)", run.Before, needed, err)
		}
	}
}
