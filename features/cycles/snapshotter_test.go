package cycles

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"proofmark/features/snapshot"
	"proofmark/features/toolchains/builtin"
	"proofmark/features/workspace"
)

func TestASnapshotTakenLateShowsTheFilesAsTheCallFoundThem(t *testing.T) {
	t.Setenv("PROOFMARK_HOME", t.TempDir())
	ws, err := workspace.Find(t.TempDir(), builtin.All().Folders())
	if err != nil || ws.Prepare() != nil {
		t.Fatal(err)
	}
	write := func(name, text string) {
		if err := os.WriteFile(filepath.Join(ws.Root, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	s := &Snapshotter{Workspace: ws, Repo: snapshot.Open(ws, builtin.All().Folders())}
	write("during.txt", "old")
	s.Before(t.Context(), time.Now(), true)
	write("before.txt", "new")
	found, err := s.Repo.Take(t.Context())
	if err != nil {
		t.Fatal(err)
	}

	before := s.Before(t.Context(), time.Now(), false)
	time.Sleep(2 * headStart) // File times lag the clock.
	write("during.txt", "edited")
	write("added.txt", "new")
	if got := before(); got != found.Fingerprint {
		changes, err := s.Repo.Diff(found.Fingerprint, got)
		t.Errorf("the snapshot differs by %v (%v)", changes, err)
	}
}
