package judge

import (
	"testing"

	"proofmark/protocol"
)

func TestFactsThatWereNotGatheredProveNothing(t *testing.T) {
	w, ran := measured(protocol.LineProofRequire)
	w.settings().Ignore = []string{"README.md"}
	w.edit("a.go")
	ran[w.pass("go:test").ID] = protocol.FileCoverage{Path: "a.go", Hit: []int{2, 4}}
	w.edit("README.md")
	for name, c := range map[string]struct {
		forget func(*Facts)
		want   protocol.Badge
	}{
		"nothing":      {func(*Facts) {}, protocol.Verified},
		"a comparison": {func(f *Facts) { f.TreeDiffs = nil }, protocol.Unverified},
		"a rewrite":    {func(f *Facts) { f.Lines.CodeChanges = nil }, protocol.Unverified},
		"coverage":     {func(f *Facts) { f.Lines.Coverage = nil }, protocol.Unverified},
	} {
		f := w.gather()
		c.forget(&f)
		if got, _ := worded().Assess(f); got.Badge != c.want {
			t.Errorf("without %s: %s: %s", name, got.Badge, got.Reason)
		}
	}
}

func TestATurnWithNoCodeComparesNoRunBeforeAFreshOne(t *testing.T) {
	w := newWorld()
	for range 5 {
		w.edit("a.go")
		w.pass("go:test")
	}
	w.prompt()
	if drifts := w.gather().TreeDiffs; len(drifts) > 0 {
		t.Errorf("compared %v", drifts)
	}
}
