package python

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"time"

	"proofmark/features/toolchains"
	"proofmark/protocol"
)

// workspace writes files, given as names and contents in turn.
func workspace(t *testing.T, files ...string) string {
	t.Helper()
	root := t.TempDir()
	for i := 0; i < len(files); i += 2 {
		name := filepath.Join(root, files[i])
		err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(files[i+1]), 0o755))
		if err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func TestBytecodeAsOldAsItsSourceIsDropped(t *testing.T) {
	const doubtful, sound = "app/__pycache__/cart.cpython-311.pyc", "app/__pycache__/tax.cpython-311.pyc"
	root := workspace(t, "app/cart.py", "", doubtful, "", "app/tax.py", "", sound, "")
	edited := time.Unix(1_700_000_000, 0)
	writtenAfter := map[string]time.Duration{
		"app/cart.py": time.Second / 2, doubtful: 0, "app/tax.py": 0, sound: time.Second,
	}
	for name, after := range writtenAfter {
		if err := os.Chtimes(filepath.Join(root, name), time.Time{}, edited.Add(after)); err != nil {
			t.Fatal(err)
		}
	}
	prepare(nil, root, protocol.Check{Ecosystem: "python"}, nil)
	if got, _ := fs.Glob(os.DirFS(root), "app/__pycache__/*"); !slices.Equal(got, []string{sound}) {
		t.Errorf("the check would see %q", got)
	}
}

func TestBytecodeOfASourceWhoseTimeWasPutBackIsDropped(t *testing.T) {
	const cache = "__pycache__/cart.cpython-311.pyc"
	root := workspace(t, "cart.py", "a-b", cache, "magiflag\x00\x00\x00\x60\x03\x00\x00\x00")
	edited := time.Unix(0x60000000, 0)
	if err := errors.Join(os.Chtimes(filepath.Join(root, "cart.py"), edited, edited),
		os.Chtimes(filepath.Join(root, cache), edited, edited.Add(time.Hour))); err != nil {
		t.Fatal(err)
	}
	// Nothing in this check says that it runs Python.
	prepare(nil, root, protocol.Check{Command: "sh test.sh"}, nil)
	// Windows keeps no time of the last change.
	if _, err := os.Stat(filepath.Join(root, cache)); err == nil && runtime.GOOS != "windows" {
		t.Error("the check would run the old code")
	}
}

func TestTheAgentsPassOnOlderBytecodeIsDoubted(t *testing.T) {
	const cache = "__pycache__/cart.cpython-311.pyc"
	root := workspace(t, "cart.py", "a-b", cache, "magicflagstm\x03\x00\x00\x00")
	edited := time.Unix(1_700_000_000, 5e8)
	cases := map[time.Duration]bool{-time.Second / 4: true, time.Second / 4: false, -time.Second: false}
	for after, doubted := range cases {
		if err := errors.Join(os.Chtimes(filepath.Join(root, "cart.py"), edited, edited),
			os.Chtimes(filepath.Join(root, cache), edited, edited.Add(after))); err != nil {
			t.Fatal(err)
		}
		pass := toolchains.Pass{Root: root, Check: protocol.Check{Command: "pytest"}, AgentOutput: "1 passed in 0.01s"}
		if got := doubt(pass); (got != "") != doubted {
			t.Errorf("written %v after its source: %q", after, got)
		}
	}
}
