package snapshot

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"proofmark/features/workspace"
	"proofmark/protocol"
)

func removal(path string) map[string]protocol.Entry { return map[string]protocol.Entry{path: {}} }

func TestObjectsAreFoundWhereverGitMovesThem(t *testing.T) {
	p := newRepo(t)
	var trees, contents []string
	for i := range 5 {
		contents = append(contents, strings.Repeat("a line that makes deltas worth having\n", 50+i))
		p.commit("d/file", contents[i])
		trees = append(trees, p.take().Fingerprint)
	}
	readAll := func(p *project, when string) {
		p.open().trees.forget()
		for i, tree := range trees {
			if data, err := fs.ReadFile(p.open().FS(tree), "d/file"); err != nil || string(data) != contents[i] {
				t.Errorf("%s: version %d: %v", when, i, err)
			}
		}
	}
	for _, command := range []string{
		"git gc -q",
		"git -c repack.useDeltaBaseOffset=false repack -qadf",
		"git repack -qadf --write-midx",
		// Offsets beyond 100 go to the table for packs of over 2 GiB.
		"cd .git/objects/pack; rm -f *.idx multi-pack-index *.rev; git index-pack --index-version=2,100 *.pack",
	} {
		p.sh(command)
		readAll(p, command)
	}
	readAll(p.clone("--shared").clone("--shared"), "through two alternates")
}

func TestPartialAndShallowClonesWorkAndFetchNothing(t *testing.T) {
	origin := newRepo(t, "a", "old\n")
	oldBlob := origin.sh("git config uploadpack.allowFilter true; git rev-parse HEAD:a")
	origin.commit("a", "new\n")
	for _, option := range []string{"--filter=blob:none", "--filter=tree:0", "--depth=1"} {
		p := origin.clone("--no-local " + option)
		packs := p.sh("ls .git/objects/pack")
		p.write("a", "edit\n")
		p.agrees()
		if _, err := p.open().Blob(oldBlob); !errors.Is(err, ErrMissing) {
			t.Errorf("%s: a blob that was never fetched: %v", option, err)
		}
		_, _ = p.open().RecentPaths(t.Context(), 2)
		if p.sh("ls .git/objects/pack") != packs {
			t.Errorf("%s: something was fetched", option)
		}
	}
}

func TestAnOversizedBlobIsNotLoaded(t *testing.T) {
	p := newRepo(t, "large", "")
	check(os.Truncate(p.path("large"), MaxBlobSize+1))
	id := p.sh("git -c core.compression=1 add large; git rev-parse :large")
	if _, err := p.open().Blob(id); !errors.Is(err, ErrTooLarge) {
		t.Errorf("error %v", err)
	}
}

func TestFS(t *testing.T) {
	p := newRepo(t, "a.txt", "a", "a/b/c", "c")
	p.sh("chmod +x a.txt; ln -s ../../a.txt a/b/up; ln -s a/b short")
	files := p.open().FS(p.take().Fingerprint)
	if err := fstest.TestFS(must(fs.Sub(files, "a")), "b/c", "b/up"); err != nil {
		t.Error(err)
	}
	if data, err := fs.ReadFile(files, "short/up"); string(data) != "a" ||
		must(fs.Stat(files, "a.txt")).Mode()&0o100 == 0 {
		t.Errorf("through two links: %q, %v", data, err)
	}

	p.sh("ln -s ../outside out; ln -s loop loop; ln -s /a.txt absolute")
	files = p.open().FS(p.take().Fingerprint)
	for _, name := range []string{"out", "loop", "absolute", "none", "a.txt/x"} {
		if _, err := fs.Stat(files, name); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: %v", name, err)
		}
	}
	if _, err := fs.Stat(p.open().FS(strings.Repeat("1", 40)), "a.txt"); !errors.Is(err, ErrMissing) ||
		errors.Is(err, fs.ErrNotExist) {
		t.Errorf("in a tree that is gone: %v", err)
	}
}

func TestChangesReadsNoFurtherThanItsCaller(t *testing.T) {
	p := newFolder(t, "a", "", "z/b", "")
	tree := p.take().Fingerprint
	check(os.Remove(loosePath(p.open().objects.dir, must(p.open().lookup(idOf(tree), "z")).id)))
	p.repo = nil
	for change, err := range p.open().Changes(EmptyTree, tree) {
		if change.Path != "a" || err != nil {
			t.Errorf("first change: %+v, %v", change, err)
		}
		break
	}
	for _, to := range []string{tree, "", "no id"} {
		if changes, err := p.open().Diff(EmptyTree, to); changes != nil || !errors.Is(err, ErrMissing) {
			t.Errorf("Diff to %q: %v, %v", to, changes, err)
		}
	}
	_, err := p.open().Overlay(tree, removal("../a"))
	wantError(t, err, "no path inside the workspace")
}

func TestHunksAreAsSmallAsTheEdit(t *testing.T) {
	got := Hunks([]byte("a\nb\nc\nd\ne"), []byte("new\r\na\r\nB\r\nc\r\ne\r\n"))
	want := []protocol.Hunk{
		{OldStart: 1, NewStart: 1, NewLines: 1},
		{OldStart: 2, OldLines: 1, NewStart: 3, NewLines: 1},
		{OldStart: 4, OldLines: 1, NewStart: 5},
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
	var long []byte
	for i := range 70_000 {
		long = fmt.Appendln(long, i)
	}
	if got := Hunks(long, slices.Concat([]byte("first\n"), long, []byte("last\n"))); len(got) != 2 ||
		got[1].NewStart != 70_002 {
		t.Errorf("with more distinct lines than fit in 16 bits: %+v", got)
	}
}

func FuzzGitFormats(f *testing.F) {
	p := newRepo(f, "a", "", "d/b", "", "d/c", "")
	p.sh("git gc -q; git update-index --skip-worktree a; cp .git/index .git/v3; git update-index --index-version 4; " +
		"echo x | tee d/b >n")
	for _, file := range []string{p.path(".git/v3"), p.path(".git/index"), p.path(".git/logs/HEAD")} {
		f.Add(must(os.ReadFile(file)))
	}
	f.Add([]byte(p.sh("git status --porcelain=v2 -z --branch")))
	f.Add([]byte(p.sh("echo HEAD | git cat-file --batch")))
	f.Add([]byte("!/a/**\n{b}\\ \n[c"))
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _, _ = readAnswer(bufio.NewReader(bytes.NewReader(data)))
		parseCommit(string(data))
		_, _ = parseStatus(string(data))
		workspace.ParseIgnore("d", string(data)).Ignore("d/a/b", true)
		for _, m := range parseMoves(string(data)) {
			m.switches()
		}
		want, _, err := digestEntries(data, formatSHA1)
		if err != nil {
			return
		}
		index := must(scanIndex(bytes.Clone(data), formatSHA1, func(indexEntry) {}))
		if got, _, err := digestEntries(index.bare(), formatSHA1); !index.partial() && (err != nil || got != want) {
			t.Errorf("dropping the extensions changed the entries: %v", err)
		}
	})
}

func TestAGuardReportsAFailedReadThatItsReaderDropped(t *testing.T) {
	p := newRepo(t, "a", "a\n")
	tree := p.take().Fingerprint
	p.repo = nil
	failure := p.open().WatchReadErrors()
	if _, err := p.open().Blob(strings.Repeat("1", 40)); !errors.Is(err, ErrMissing) || failure() != nil {
		t.Errorf("a missing object: %v, %v", err, failure())
	}
	p.repo = nil
	failure = p.open().WatchReadErrors()
	replaceGit(t, "echo 'fatal: broken' >&2; exit 128")
	if _, err := fs.ReadFile(p.open().FS(tree), "a"); errors.Is(err, ErrMissing) || errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a failure passes for a missing file: %v", err)
	}
	wantError(t, failure(), "fatal: broken")
	if err := p.open().WatchReadErrors()(); err != nil {
		t.Errorf("a later guard: %v", err)
	}
}
