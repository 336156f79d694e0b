package runner

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"proofmark/protocol"
)

func TestALineRanIfEitherRunOfTheOtherTestsRanIt(t *testing.T) {
	got := joinLines([]protocol.FileCoverage{
		{Path: "a.js", Hit: []int{1, 4}, Missed: []int{2, 3}}, {Path: "b.js", Missed: []int{1, 2}, Unloaded: true},
		{Path: "a.js", Hit: []int{1, 2}, Missed: []int{3, 4}}, {Path: "b.js", Hit: []int{1}},
	})
	want := []protocol.FileCoverage{
		{Path: "a.js", Hit: []int{1, 2, 4}, Missed: []int{3}},
		{Path: "b.js", Hit: []int{1}},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
