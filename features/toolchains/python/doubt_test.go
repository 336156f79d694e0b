package python

import (
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"proofmark/features/toolchains"
	"proofmark/features/toolchains/shell"
	"proofmark/protocol"
)

func tree(files ...string) fstest.MapFS {
	all := fstest.MapFS{}
	for i := 0; i < len(files); i += 2 {
		all[files[i]] = &fstest.MapFile{Data: []byte(files[i+1])}
	}
	return all
}

func pytestCheck() protocol.Check {
	return protocol.Check{
		ID: "python:pytest", Kind: protocol.KindTest, Ecosystem: "python", Cwd: ".",
		Command: ".venv/bin/python -m pytest",
	}
}

func TestAnOldVirtualEnvironment(t *testing.T) {
	root := t.TempDir()
	installed := tree(".venv/lib/python3.12/site-packages/typing_extensions-4.1.0.dist-info/METADATA", "")
	if err := os.CopyFS(root, installed); err != nil {
		t.Fatal(err)
	}
	for pins, want := range map[string]string{
		"Typing-Extensions[all]==4.1  # same\nabsent==1.0\n": "",
		"typing-extensions==3.0 ; python_version < '3.8'\n":  "",
		"typing-extensions==4.2.0 \\\n": ".venv has typing_extensions 4.1.0, but requirements.txt asks for 4.2.0: " +
			"run `.venv/bin/python -m pip install -r requirements.txt`",
	} {
		pass := toolchains.Pass{Root: root, Check: pytestCheck(), Files: tree("requirements.txt", pins)}
		pass.Outcome.Tests = &protocol.TestCounts{Passed: 1}
		if got := doubt(pass); got != want {
			t.Errorf("%q: got %q", pins, got)
		}
	}
}

func TestAPassOfPytestWithNoCountsIsDoubted(t *testing.T) {
	got := doubt(toolchains.Pass{
		Root: t.TempDir(), Check: pytestCheck(), Files: tree(), Launchers: shell.Launchers{launcher},
	})
	if !strings.Contains(got, "pytest printed no test counts") {
		t.Errorf("got %q", got)
	}
}
