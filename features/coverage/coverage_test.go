package coverage_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"proofmark/features/coverage"
	"proofmark/features/toolchains"
	"proofmark/features/toolchains/builtin"
	"proofmark/protocol"
)

func project(t *testing.T, files ...string) string {
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range files {
		write(t, filepath.Join(root, file), "module example.com/m\n")
	}
	return root
}

func write(t *testing.T, file, text string) {
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestAReportsNamesFindTheRightFileOrNone(t *testing.T) {
	files := []string{
		"app/src/util.c", "app/util.c", "lib/src/util.c", "app/main/org/A.java", "app/x/org/B.java", "app/y/org/B.java",
		"app/go.mod", "app/m.go",
	}
	root, elsewhere := project(t, files...), project(t, "src/util.c")
	lcov := func(name string) string { return "SF:" + name + "\nDA:1,1\nend_of_record\n" }
	for report, want := range map[string]string{
		lcov("src/util.c"):                           "app/src/util.c",
		lcov(`src\util.c`):                           "app/src/util.c",
		lcov("../lib/src/util.c"):                    "lib/src/util.c",
		lcov("lib/src/util.c"):                       "lib/src/util.c",
		lcov(filepath.Join(root, "app/util.c")):      "app/util.c",
		lcov("/in/a/container/src/util.c"):           "app/src/util.c",
		lcov("/container/node_modules/x/util.c"):     "",
		lcov(filepath.Join(elsewhere, "src/util.c")): "",
		lcov("org/A.java"):                           "app/main/org/A.java",
		lcov("org/B.java"):                           "",
		"mode: set\nexample.com/m/m.go:1.1,1.5 1 1":  "app/m.go",
		"mode: set\nexample.com/n/m.go:1.1,1.5 1 1":  "",
		`<coverage><sources><source>` + filepath.Join(root, "app/src") +
			`</source></sources><class filename="util.c"><line number="1" ` +
			`hits="1"/></class></coverage>`: "app/src/util.c",
	} {
		_ = os.Remove(filepath.Join(root, "app/report"))
		x := toolchains.Execution{
			Subject: coverage.Subject{Root: root, Files: os.DirFS(root), Check: protocol.Check{Cwd: "app"}},
		}
		builtin.All().Inform(&x)
		read := x.AwaitReport("report", files)
		write(t, filepath.Join(root, "app/report"), report)
		var hit []string
		for _, file := range read() {
			if len(file.Hit) > 0 {
				hit = append(hit, file.Path)
			} else if file.NotMeasured == "" {
				t.Errorf("%s has no lines and no cause", file.Path)
			}
		}
		if got := strings.Join(hit, " "); got != want {
			t.Errorf("%s\ncredited %q, want %q", report, got, want)
		}
	}
}
