package ruby

import (
	"slices"
	"testing"
)

// A process may be killed as it writes, and what it wrote in part must not name another file.
func FuzzLogThatIsCutOff(f *testing.F) {
	f.Add("loaded\x00/a.rb\x1eloaded\x00/a.rb.in\x1etest\x00/a.rb\x00adds\x00passed\x1e", 25)
	f.Fuzz(func(t *testing.T, log string, length int) {
		whole, part := readLog(log), readLog(log[:max(0, min(length, len(log)))])
		for kind, files := range part.entries {
			if !slices.Equal(files, whole.entries[kind][:len(files)]) {
				t.Errorf("%s: %q does not start %q", kind, files, whole.entries[kind])
			}
		}
		if !slices.Equal(part.results, whole.results[:len(part.results)]) {
			t.Errorf("%v does not start %v", part.results, whole.results)
		}
	})
}
