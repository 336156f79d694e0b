package workspace

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAFolderIsOneWorkspaceHoweverItIsSpelt(t *testing.T) {
	t.Setenv("PROOFMARK_HOME", t.TempDir())
	top := t.TempDir()
	stored := filepath.Join(top, "Code", "Caf\u00e9")
	if err := os.MkdirAll(stored, 0o700); err != nil {
		t.Fatal(err)
	}
	_ = os.Symlink(stored, filepath.Join(top, "link")) // Windows may not allow it.
	want, err := Find(stored, someFolders())
	if err != nil {
		t.Fatal(err)
	}
	for _, spelling := range []string{"link", "Code/../Code/Caf\u00e9", "code/CAF\u00c9", "Code/Cafe\u0301"} {
		// Which of these lead to the folder depends on the file system.
		if dir := filepath.Join(top, spelling); SameFile(dir, stored) {
			if got, err := Find(dir, someFolders()); err != nil || got.Root != want.Root || got.State != want.State {
				t.Errorf("%s is %+v (%v), not %+v", spelling, got, err, want)
			}
		}
	}
}
