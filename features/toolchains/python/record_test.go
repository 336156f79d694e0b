package python

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"proofmark/features/coverage"
	"proofmark/features/toolchains"
	"proofmark/features/toolchains/shell"
	"proofmark/protocol"
)

// logOf writes entries, whose fields are set apart by spaces, as the observer does.
func logOf(entries ...string) string {
	var text strings.Builder
	for _, entry := range entries {
		text.WriteString(strings.Join(append(strings.SplitN(entry, " ", 3), "", "")[:3], "\x00") + "\x00")
	}
	return text.String()
}

func recordOf(t *testing.T, command string, logs ...string) toolchains.Record {
	t.Helper()
	dir := t.TempDir()
	for i, text := range logs {
		if err := os.WriteFile(filepath.Join(dir, string(rune('a'+i))+".log"), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	check := protocol.Check{Cwd: ".", Command: command}
	files := tree("a.py", "", "b.py", "", "sitecustomize.py", "")
	x := &toolchains.Execution{
		Subject: coverage.Subject{
			Root: dir, Check: check, Files: files, Languages: toolchains.Set{Toolchain()}.Languages(),
		},
		Launchers: shell.Launchers{launcher},
	}
	records := []toolchains.Record{read(t.Context(), x, dir, nil, true)}
	toolchains.Set{Toolchain()}.RequireRecords(x, protocol.Outcome{Status: protocol.RunPassed}, records)
	return records[0]
}

func TestWhichProcessesCount(t *testing.T) {
	suite := logOf("begin pytest", "load a.py", "end pytest")
	for name, c := range map[string]struct {
		command                  string
		logs                     []string
		runners, loaded, missing string
	}{
		"a one-liner":    {"./t", []string{logOf("load sitecustomize.py", "open a.py")}, "", "", ""},
		"a packager":     {"./t", []string{logOf("crawler", "load b.py"), suite}, "pytest", "a.py", ""},
		"a test's child": {"./t", []string{logOf("inside", "load b.py"), suite}, "pytest", "b.py a.py", ""},
		"a script cut short": {
			"./t", []string{logOf("load a.py", "load b.py", "unfinished b.py")}, "python", "a.py", "",
		},
		"mypy's version":   {"mypy --version", []string{logOf("begin mypy", "end mypy")}, "", "", ""},
		"no record":        {"python3 -I -m pytest", nil, "", "", "pytest left no record"},
		"no record of two": {"pytest && uv run mypy", []string{suite}, "pytest", "a.py", "mypy left no record"},
		"a foreign record": {"./t", []string{logOf("other a.py")}, "", "", "damaged"},
	} {
		got := recordOf(t, c.command, c.logs...)
		if strings.Join(got.Runners, " ") != c.runners || strings.Join(got.Loaded, " ") != c.loaded ||
			!strings.Contains(got.Missing, c.missing) || (got.Missing == "") != (c.missing == "") {
			t.Errorf("%s: got %+v", name, got.Reach)
		}
	}
}

func TestALogThatIsCutAnywhereProvesNothing(t *testing.T) {
	whole := logOf("begin pytest", "load a.py", "line a.py 12", "passed b.py b.py::test_b", "end pytest")
	for n := range len(whole) + 1 {
		if got := recordOf(t, "pytest", whole[:n]); (got.Missing == "") != (n == len(whole)) {
			t.Errorf("cut at %d of %d: Missing = %q", n, len(whole), got.Missing)
		}
	}
}

func TestATestFailsIfAnyOfItsReportsDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		var entries []string
		for range 1 + random.IntN(5) {
			entries = append(entries, []string{"passed", "failed", "skipped"}[random.IntN(3)]+" a.py t")
		}
		got := parseLog(logOf(entries...)).results
		if len(got) != 1 || (got[0].Status == protocol.TestFailed) != slices.Contains(entries, "failed a.py t") {
			t.Fatalf("%q gave %v", entries, got)
		}
	}
}

func TestImportPath(t *testing.T) {
	files := tree("src/shop/__init__.py", "", "src/shop/tax/__init__.py", "")
	for file, want := range map[string]string{
		"src/shop/tax/vat.py": "shop/tax/vat.py", "src/shop/pages/a.html": "shop/pages/a.html",
		"src/cart.py": "cart.py", "a.py": "a.py",
	} {
		if got := importPath(files, file); got != want {
			t.Errorf("%s: got %s, want %s", file, got, want)
		}
	}
}

func FuzzParseLog(f *testing.F) {
	f.Add(logOf("begin pytest", "line a.py 1", "passed a.py t", "end pytest"))
	f.Fuzz(func(t *testing.T, text string) {
		if !parseLog(text).damaged && !parseLog(text+"x").damaged {
			t.Errorf("%q is whole with half an entry after it", text)
		}
	})
}
