package scratch

import (
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"proofmark/features/snapshot"
	"proofmark/features/toolchains/builtin"
	"proofmark/features/workspace"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func sh(dir, script string) string {
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		panic(string(out) + err.Error())
	}
	return string(out)
}

func newTree(t testing.TB, script string) *Tree {
	t.Setenv("PROOFMARK_HOME", t.TempDir())
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	dir := t.TempDir()
	sh(dir, script)
	ws := must(workspace.Find(dir, builtin.All().Folders()))
	tree := &Tree{Workspace: ws, Repo: snapshot.Open(ws, builtin.All().Folders()), Toolchains: builtin.All()}
	tree.take(t)
	return tree
}

func (t *Tree) take(tb testing.TB) string {
	t.Taken = time.Now()
	t.Now = must(t.Repo.Take(tb.Context())).Fingerprint
	return t.Now
}

func contents(files fs.FS) map[string]string {
	all := map[string]string{}
	check(fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type() == fs.ModeSymlink {
			all[name] = "-> " + must(fs.ReadLink(files, name))
		} else if err == nil && !entry.IsDir() {
			all[name] = string(must(fs.ReadFile(files, name)))
		}
		return err
	}))
	return all
}

// Whatever a test or a killed process has done to the copy, it then holds the snapshot, and the workspace is as it was.
func TestACopyHoldsItsSnapshotWhateverWasDoneToIt(t *testing.T) {
	tree := newTree(t, "echo 0 >a")
	root, copied := tree.Workspace.Root, tree.Place().Root
	snapshots := []string{tree.Now}
	meddle := func(t *rapid.T, dir, linkTo string) {
		name := rapid.SampledFrom([]string{"a", "b", "a/b", "a/b/c", "d/e"}).Draw(t, "name")
		file := filepath.Join(dir, name)
		for parent := filepath.Dir(file); parent != dir; parent = filepath.Dir(parent) {
			if info, err := os.Lstat(parent); err == nil && !info.IsDir() {
				check(os.Remove(parent))
			}
		}
		check(os.MkdirAll(filepath.Dir(file), 0o755))
		action := rapid.SampledFrom([]string{"1", "2", "remove", "link"}).Draw(t, "action")
		if info, err := os.Lstat(file); err == nil && (len(action) > 1 || !info.Mode().IsRegular()) {
			check(os.RemoveAll(file))
		}
		if action == "link" && !strings.Contains(name, "b/") && name != "a" {
			check(os.Symlink(linkTo, file))
		} else if action != "remove" {
			check(os.WriteFile(file, []byte(action), 0o644))
		}
	}
	check(tree.SyncTo(t.Context(), tree.Now))
	rapid.Check(t, func(r *rapid.T) {
		meddle(r, root, "nowhere")
		snapshots = append(snapshots, tree.take(t))
		meddle(r, copied, root)
		before, target := contents(os.DirFS(root)), snapshots[rapid.IntRange(0, 1000).Draw(r, "target")%len(snapshots)]
		check(tree.SyncTo(t.Context(), target))
		if diff := cmp.Diff(contents(tree.Repo.FS(target)), contents(os.DirFS(copied))); diff != "" {
			r.Fatal(diff)
		}
		if !maps.Equal(before, contents(os.DirFS(root))) {
			r.Fatal("the workspace was written to")
		}
	})
}

func TestIgnoredFilesAreLinkedCopiedOrLeftOut(t *testing.T) {
	tree := newTree(t, `git init -q; printf '%s\n' node_modules .venv .env data dist target big >.gitignore
		mkdir -p lib node_modules/.pnpm/dep node_modules/@shop node_modules/.cache `+
		`node_modules/left .venv data dist target
		echo {} >package.json; echo 1 >lib/a.js; echo old >.env; echo 1 >data/rows; echo 1 >dist/a.js
		touch .venv/pyvenv.cfg target/CACHEDIR.TAG node_modules/.cache/x
		ln -s .pnpm/dep node_modules/dep; ln -s ../../lib node_modules/@shop/lib; touch big`)
	root, copied := tree.Workspace.Root, tree.Place().Root
	check(os.Truncate(filepath.Join(root, "big"), MaxIgnoredBytes+1))
	tree.Withhold = func(file string, _ fs.FileInfo, _ bool) bool { return file == "dist/a.js" }
	check(tree.SyncTo(t.Context(), tree.Now))
	sh(copied, "echo test >.env; echo 2 >data/rows; touch data/new; mkdir node_modules/.cache")
	sh(root, "test $(cat .env data/rows | tr -d '\\n') = old1; echo new >.env")
	check(tree.SyncTo(t.Context(), tree.Now))

	got := contents(os.DirFS(copied))
	delete(got, ".gitignore")
	if diff := cmp.Diff(map[string]string{
		".env": "new\n", "data/rows": "1\n", "lib/a.js": "1\n", "package.json": "{}\n",
		".venv":                  "-> " + root + "/.venv",
		"node_modules/.pnpm":     "-> " + root + "/node_modules/.pnpm",
		"node_modules/left":      "-> " + root + "/node_modules/left",
		"node_modules/dep":       "-> " + copied + "/node_modules/.pnpm/dep",
		"node_modules/@shop/lib": "-> " + copied + "/lib",
	}, got); diff != "" {
		t.Error(diff)
	}

	check(Prune(tree.Workspace))
	must(os.Stat(copied))
	long := time.Now().Add(-maxIdle - time.Hour)
	check(os.Chtimes(home(tree.Workspace), long, long))
	check(Prune(tree.Workspace))
	if _, err := os.Stat(copied); err == nil {
		t.Error("an idle copy was kept")
	}
	must(os.Stat(filepath.Join(root, ".venv", "pyvenv.cfg")))
}
