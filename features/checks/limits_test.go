package checks

import (
	"fmt"
	"slices"
	"testing"
)

func withGoFiles(files tree, dir string, count int) tree {
	for i := range count {
		files[fmt.Sprintf("%sf%d.go", dir, i)] = "package a"
	}
	return files
}

func TestGosCacheIsNotTrustedInAHugeModule(t *testing.T) {
	for count, uncached := range map[int]bool{5000: false, 5001: true} {
		files := withGoFiles(tree{"go.mod": "module m", "a_test.go": "package a"}, "", count-1)
		if got := prepared("", byID(t, files.checks(t), "go:test"), files.fs()).Argv; slices.Contains(got,
			"-count=1") != uncached {
			t.Errorf("%d files: %v", count, got)
		}
	}
}

func TestImportsAreNotReadInALargeGoWork(t *testing.T) {
	for count, want := range map[int][]string{500: {"lib"}, 501: nil} {
		files := withGoFiles(tree{
			"go.work": "use (\n./app\n./lib\n)", "lib/go.mod": "module ex/lib", "app/go.mod": "module ex/app",
			"app/a.go": `package a; import "ex/lib"`,
		}, "lib/", count-1)
		if got := byID(t, files.checks(t), "app/go:test").DependsOn; !slices.Equal(got, want) {
			t.Errorf("%d files: app uses %v", count, got)
		}
	}
}
