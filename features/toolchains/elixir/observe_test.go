package elixir

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"proofmark/features/toolchains"
	"proofmark/protocol"
)

// sampleLog is a whole log, as observer.exs separates its fields and entries.
func sampleLog() string {
	return strings.NewReplacer("|", "\x00", "\n", "\x1e").Replace(`project|.
loaded|test/a_test.exs
loaded|test/b_test.exs
opened|priv/rates.txt
test|test/a_test.exs|test adds (ATest)|passed
test|test/b_test.exs|test later (BTest)|skipped
loaded|lib/a.ex
stale|lib/changed.ex|_build/test/lib/cart/.mix/compile.elixir
stale|lib/unchanged.ex|_build/test/lib/cart/.mix/compile.elixir
end
`)
}

func recordOf(log string) (r toolchains.Record) {
	addLog(&r, &toolchains.Execution{Changed: []string{"lib/changed.ex"}}, log)
	return r
}

func TestLog(t *testing.T) {
	want := toolchains.Record{
		Reach: protocol.Reach{
			Runners: []string{"mix"}, Languages: []string{"elixir"},
			Loaded: []string{"test/a_test.exs", "test/b_test.exs", "lib/a.ex"}, Opened: []string{"priv/rates.txt"},
			Tested: []string{"test/a_test.exs"}, Idle: []string{"test/a_test.exs", "test/b_test.exs"},
		},
		Copies: []protocol.Copy{{Path: "lib/changed.ex", Loaded: "_build/test/lib/cart", Fix: "run `mix clean`"}},
		Results: []protocol.TestResult{
			{Path: "test/a_test.exs", Name: "test adds (ATest)", Status: protocol.TestPassed},
			{Path: "test/b_test.exs", Name: "test later (BTest)", Status: protocol.TestSkipped},
		},
	}
	if diff := cmp.Diff(want, recordOf(sampleLog())); diff != "" {
		t.Error(diff)
	}
	if got := recordOf(strings.Replace(sampleLog(), ".", "../other", 1)); len(got.Runners)+len(got.Loaded) > 0 {
		t.Errorf("a project outside the workspace gave %+v", got)
	}
}

func TestALogThatIsCutAnywhereProvesNothing(t *testing.T) {
	log := sampleLog()
	for n := range len(log) {
		if got := recordOf(log[:n]); got.Missing == "" && len(got.Runners) > 0 {
			t.Fatalf("whole after %d bytes: %+v", n, got)
		}
	}
}

func FuzzLog(f *testing.F) {
	f.Add(sampleLog())
	f.Fuzz(func(t *testing.T, log string) {
		if got := recordOf(log); len(got.Loaded) > 0 && got.Missing == "" && !strings.HasSuffix(log, "end\x1e") {
			t.Errorf("a log with no end gave %+v", got)
		}
	})
}
