package snapshot

import (
	"bufio"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/sourcegraph/conc"

	"proofmark/features/toolchains/builtin"
)

func TestSnapshotsAndCommitsDoNotDisturbEachOther(t *testing.T) {
	p := newRepo(t, "a", "a\n")
	for i := range 100 {
		p.write(fmt.Sprint("file", i), fmt.Sprint(i))
	}
	// Committing the files one by one never changes what is on disk.
	want := p.agrees()
	commits := exec.Command("sh", "-ec", `for f in file*; do git add "$f"; git commit -qm "$f"; done`)
	commits.Dir, commits.Stderr = p.dir, os.Stderr
	done := make(chan error, 1)
	go func() { done <- commits.Run() }()
	for len(done) == 0 {
		if got, err := p.open().Take(t.Context()); err != nil || got.Fingerprint != want {
			t.Errorf("during the commits: %s, %v; want %s", got.Fingerprint, err, want)
		}
	}
	if err := <-done; err != nil {
		t.Errorf("committing: %v", err)
	}
}

func TestProcessesShareTheStateAndSurviveEachOthersDeath(t *testing.T) {
	p := newRepo(t, "a", "a\n", "d/b", "b\n")
	p.write("a", "edit\n", "d/new", "crlf\r\n")
	want := p.oracle()
	var takers conc.WaitGroup
	for taker := range 4 {
		takers.Go(func() {
			for life := range 4 {
				cmd := exec.Command(must(os.Executable()))
				cmd.Env = append(os.Environ(), takerVariable+"="+p.dir)
				lines := bufio.NewScanner(must(cmd.StdoutPipe()))
				check(cmd.Start())
				for range 3 {
					if !lines.Scan() || lines.Text() != want+" <nil>" {
						t.Errorf("a process said %q, want %s", lines.Text(), want)
					}
				}
				time.Sleep(time.Duration(taker*4+life) * time.Millisecond / 2) // to die at a different step each time
				check(cmd.Process.Kill())
				_ = cmd.Wait()
			}
		})
	}
	takers.Wait()
	p.agrees()
}

// age makes all that is stored look a day old.
func (p *project) age() {
	old := time.Now().Add(-24 * time.Hour)
	check(fs.WalkDir(os.DirFS(p.open().objects.dir), ".", func(path string, _ fs.DirEntry, err error) error {
		return errors.Join(err, os.Chtimes(p.open().objects.dir+"/"+path, old, old))
	}))
}

// whole reads every file of a tree, with no help from the tree cache.
func (p *project) whole(tree string) error {
	files := Open(p.open().ws, builtin.All().Folders()).FS(tree)
	return fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			_, err = fs.ReadFile(files, path)
		}
		return err
	})
}

func TestPruneKeepsWhatIsKeptReusedOrNew(t *testing.T) {
	p := newRepo(t, "committed", "c\n")
	trees := map[string]string{}
	for _, name := range []string{"kept", "dropped", "reused", "built on"} {
		p.write("d/e/file", name)
		trees[name] = p.take().Fingerprint
	}
	leftover := p.open().objects.tempDir() + "/left"
	check(os.Mkdir(leftover, 0o700))
	p.age()
	p.write("d/e/file", "reused")
	p.take()
	trees["built on"] = must(p.open().Overlay(trees["built on"], removal("committed")))

	check(p.open().Prune([]string{trees["kept"], "no id", EmptyTree}, time.Now().Add(-time.Hour)))
	for name, tree := range trees {
		if err := p.whole(tree); name == "dropped" != errors.Is(err, ErrMissing) || name != "dropped" && err != nil {
			t.Errorf("the tree that was %s: %v", name, err)
		}
	}
	if _, err := p.open().Diff(trees["kept"], trees["dropped"]); !errors.Is(err, ErrMissing) {
		t.Errorf("Diff with a pruned tree: %v", err)
	}
	if _, err := os.Stat(leftover); err == nil {
		t.Error("a dead process's folder is still there")
	}
}

func TestASnapshotBesidePruneIsWhole(t *testing.T) {
	p := newFolder(t)
	for i := range 20 {
		p.write(fmt.Sprint("d", i%4, "/", i), fmt.Sprint(i))
	}
	tree := p.take().Fingerprint
	for range 30 {
		p.age()
		var both conc.WaitGroup
		both.Go(func() { check(p.open().Prune(nil, time.Now().Add(-time.Hour))) })
		both.Go(func() { must(p.open().Take(t.Context())) })
		both.Wait()
		if err := p.whole(tree); err != nil {
			t.Fatal(err)
		}
	}
}
