//go:build unix

package execute

import (
	"fmt"
	"testing"

	"proofmark/features/toolchains/builtin"
)

func TestReportsAreFoundInModulesUpToFourFoldersDeep(t *testing.T) {
	for module, want := range map[string]string{"a/b/c/d": "&{1 0 0 0}", "a/b/c/d/e": "<nil>"} {
		root := workspace(t, "settings.gradle", "", "report", "<testsuite><testcase/></testsuite>")
		got := Execute(t.Context(), builtin.All(), root,
			shell(fmt.Sprintf("mkdir -p %s && cp report %[1]s/TEST-a.$(echo xml)", module+"/build/test-results/test")),
			nil)
		if fmt.Sprint(got.Tests) != want {
			t.Errorf("%s: %+v", module, got)
		}
	}
}
