package nx

import (
	"strings"
	"testing"
	"testing/fstest"

	"proofmark/features/toolchains"
	"proofmark/features/toolchains/discover"
)

func TestOnlyTheVitestExecutorIsGivenAReporterAndDoubtedWhenSilent(t *testing.T) {
	executors := map[string]bool{"@nx/vite:test": true, "@nx/vitest:test": true, "@nx/jest:jest": false}
	for executor, want := range executors {
		files := fstest.MapFS{
			"nx.json":           {Data: []byte("{}")},
			"cart/project.json": {Data: []byte(`{"targets": {"test": {"executor": "` + executor + `"}}}`)},
		}
		found, err := discover.Find(Toolchain().Ecosystems, files, files)
		if err != nil || len(found.Checks) != 1 {
			t.Fatalf("%s: %+v, %v", executor, found.Checks, err)
		}
		check := found.Checks[0]
		if got := prepare(nil, "", check, files).Command; strings.HasSuffix(got, " --reporter=default") != want {
			t.Errorf("%s runs as %q", executor, got)
		}
		if got := doubt(toolchains.Pass{Check: check, ByAgent: true}); (got != "") != want {
			t.Errorf("%s: the doubt of a pass with no count is %q", executor, got)
		}
	}
}
