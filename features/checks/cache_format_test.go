package checks

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"proofmark/protocol"
)

func TestAMemoryKeepsWhatEachCheckDependsOn(t *testing.T) {
	folders := rapid.SliceOfDistinct(rapid.StringMatching("[a-t]"), rapid.ID)
	rapid.Check(t, func(t *rapid.T) {
		var m cacheEntry
		for _, dirs := range rapid.SliceOf(folders).Draw(t, "checks") {
			m.Checks = append(m.Checks, protocol.Check{DependsOn: dirs})
		}
		line, err := m.encode()
		if err != nil {
			t.Fatal(err)
		}
		anyOrder := cmpopts.SortSlices(func(a, b string) bool { return a < b })
		if diff := cmp.Diff(m.Checks, decodeEntry(line).Checks, cmpopts.EquateEmpty(), anyOrder); diff != "" {
			t.Fatal(diff)
		}
	})
}
