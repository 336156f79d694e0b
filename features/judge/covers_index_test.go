package judge

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"proofmark/protocol"
)

func TestTheIndexMissesNoCheckThatCoversAFile(t *testing.T) {
	folder := rapid.SampledFrom([]string{"", ".", "a", "ab", "a/b", "a/b/c.go"})
	check := rapid.Custom(func(t *rapid.T) protocol.Check {
		return protocol.Check{
			Cwd: folder.Draw(t, "cwd"), Scope: protocol.Scope{Dirs: rapid.SliceOfN(folder, 0, 2).Draw(t, "dirs")},
			Paths: rapid.SliceOfN(rapid.Just("**/*.go"), 0, 1).Draw(t, "paths"),
		}
	})
	rapid.Check(t, func(t *rapid.T) {
		checks := rapid.SliceOf(check).Draw(t, "checks")
		file := rapid.SampledFrom([]string{"c.go", "a/c.go", "ab/c.go", "a/b/c.go"}).Draw(t, "file")
		near := NewCoverIndex(checks).Near(file)
		for i, check := range checks {
			if sampleLanguages().Covers(check, file) && !slices.Contains(near, i) {
				t.Fatalf("%+v covers %s", check, file)
			}
		}
	})
}
