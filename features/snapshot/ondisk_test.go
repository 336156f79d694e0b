package snapshot

import (
	"fmt"
	"io/fs"
	"slices"
	"testing"
)

// differsOnDisk takes a snapshot, and expects these paths to make evidence on an earlier one stale.
func (p *project) differsOnDisk(from string, want ...string) string {
	p.t.Helper()
	now := p.take().Fingerprint
	var got []string
	for change, err := range p.open().Changes(from, now) {
		check(err)
		got = append(got, change.Path)
	}
	if !slices.Equal(got, want) {
		p.t.Fatalf("on disk, %q differ; want %q", got, want)
	}
	return now
}

func TestBytesThatGitStoresAlikeStillDiffer(t *testing.T) {
	for name, setup := range map[string]string{
		"text=auto": "echo '* text=auto' >.gitattributes",
		"autocrlf":  "git config core.autocrlf input",
		"a filter":  `git config filter.x.clean "tr -d '\r'"; echo '*.sh filter=x' >.gitattributes`,
	} {
		for _, then := range []string{"true", "git add -A", "git commit -qam x"} {
			t.Run(name+", "+then, func(t *testing.T) {
				p := newRepo(t, "d/a.sh", "one\n", "b.sh", "b\n")
				p.trust()
				p.sh(setup)
				p.commit()
				p.write("d/a.sh", "two\n")
				unix := p.take().Fingerprint

				p.write("d/a.sh", "two\r\n")
				p.sh(then)
				windows := p.differsOnDisk(unix, "d/a.sh")
				p.changedSince(unix)
				p.agrees()
				if entries := must(fs.ReadDir(p.open().FS(windows), ".")); slices.ContainsFunc(entries,
					func(e fs.DirEntry) bool {
						return e.Name() == notesName
					}) {
					t.Error("the notes show as a folder")
				}

				p.commit()
				p.differsOnDisk(windows)
				p.commit("b.sh", "other\n")
				p.differsOnDisk(windows, "b.sh")
			})
		}
	}
}

func TestLineEndingsThatACheckoutGaveAndAnEditorTook(t *testing.T) {
	p := newRepo(t, "a.bat", "one\n").clone("-c core.autocrlf=true")
	checkedOut := p.take().Fingerprint
	p.write("a.bat", "one\n")
	p.differsOnDisk(checkedOut, "a.bat")
}

func TestWhatIsNotCheckedOutIsNotOnDisk(t *testing.T) {
	lib, origin := newRepo(t, "lib.go", "x\n"), newRepo(t, "in/a", "a\n", "out/deep/b", "b\n")
	origin.sh(fmt.Sprintf("git submodule -q add '%s' in/lib; git commit -qm x", lib.dir))
	p := origin.clone("")
	whole := p.take().Fingerprint
	p.sh("git sparse-checkout set in")
	sparse := p.differsOnDisk(whole, "out/deep/b")
	for path, want := range map[string]bool{
		"in/a": true, "out/deep/b": false, "in/lib": false, "in/lib/lib.go": false,
	} {
		if got := p.open().OnDisk(sparse, path); got != want {
			t.Errorf("%s is on disk: %v", path, got)
		}
	}
	if !p.open().OnDisk(whole, "out/deep/b") || p.open().OnDisk("no id", "in/a") {
		t.Error("the answer is not that of the snapshot that was asked about")
	}
	p.sh("git submodule -q update --init")
	if now := p.differsOnDisk(sparse, "in/lib"); !p.open().OnDisk(now, "in/lib/lib.go") {
		t.Error("a submodule that is checked out is not on disk")
	}
}

func TestIgnoreCaseHidesNoEditWhereTheDiskKeepsCase(t *testing.T) {
	p := newRepo(t, "Src/Util.sh", "one\n")
	if !(&workTree{Workspace: p.open().ws}).keepsCase() {
		t.Skip("this file system ignores case")
	}
	p.sh("git config core.ignoreCase true; mv Src/Util.sh Src/util.sh; mkdir src")
	before := p.take().Fingerprint
	p.write("Src/util.sh", "two\n", "src/Util.sh", "new\n")
	p.changedSince(before, "Src/util.sh", "src/Util.sh")
}
