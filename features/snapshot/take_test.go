package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestStagingCommittingAndUndoingKeepTheFingerprint(t *testing.T) {
	p := newRepo(t, "a.go", "one\n")
	clean := p.agrees()
	p.write("a.go", "two\n", "new/b.go", "new\n")
	dirty := p.changedSince(clean, "a.go", "new/b.go")
	for _, command := range []string{
		"touch a.go", "git add -A", "git commit -qm x", "git gc -q", "git reset -q HEAD~",
	} {
		p.sh(command)
		if got := p.take().Fingerprint; got != dirty {
			t.Errorf("%s changed the fingerprint", command)
		}
	}
	p.sh("git checkout -q a.go; rm -r new")
	if got := p.take(); got.Fingerprint != clean || got.Head != p.sh("git rev-parse HEAD") {
		t.Errorf("after undoing: %+v, want %s", got, clean)
	}
}

func TestAgreesWithGit(t *testing.T) {
	const conflict = "git checkout -qb side; echo side >a; git rm -q d/b; echo side >n; git add -A; " +
		"git commit -qm x; git checkout -q main; " +
		"echo main >a; echo main >d/b; echo main >n; git add -A; git commit -qm y; ! git merge side"
	for name, script := range map[string]string{
		"no commit yet":          "git checkout -q --orphan fresh; echo x >new",
		"no index":               "rm .git/index; echo x >new",
		"everything deleted":     "rm -r a d",
		"removed, then ignored":  "git rm -q --cached a; echo a >.gitignore",
		"ignored, then added":    "echo n >.gitignore; echo x >n; git add -f n; echo y >n",
		"file modes off":         "git config core.fileMode false; chmod +x a; echo x >>a; echo x >n; chmod +x n",
		"symlinks off":           "ln -s a l; git add l; git config core.symlinks false; rm l; printf d >l",
		"file becomes folder":    "rm a; mkdir a; echo x >a/x",
		"folder becomes file":    "rm -r d; echo x >d",
		"folder becomes symlink": "mv d e; ln -s e d",
		"merge conflict":         conflict,
		"conflict half solved":   conflict + "; rm n; echo both >a",
		"odd names": `for n in 'a b' ' c ' '-n' '*' 'é' '"q"' 'x\y' ':(top)' "$(printf 'l\n1\t2')"; ` +
			`do mkdir "./d$n"; echo x >"./$n"; printf 'x\r\n' >"./d$n/$n"; done; git add d*; echo y >>'d*/*'`,
		"a name not in UTF-8": `echo x >"$(printf 'n\377')" || true`,
		"a pipe":              "mkfifo pipe",
		"CRLF kept by the index": `printf '1\r\n' >a; git commit -qam x; echo '* text=auto' >.gitattributes; ` +
			`printf '22\r\n' | tee a >n`,
		"a clean filter": "git config filter.up.clean 'tr a-z A-Z'; echo '*.up filter=up' >d/.gitattributes; " +
			"echo x | tee d/n.up >n.up",
		"a filter set elsewhere": `git config filter.up.clean 'tr a-z A-Z'; ` +
			`git config core.attributesFile "$PWD/.git/rules"; echo 'n filter=up' >.git/rules; echo x >n`,
		"ident":       `echo 'n ident' >.gitattributes; echo '$Id: old $' >n`,
		"an encoding": `echo 'n working-tree-encoding=UTF-16LE' >.gitattributes; printf 'x\0' >n`,
		"a split index": "git config core.splitIndex true; git update-index --split-index; echo x >n; " +
			"git add n; git rm -q a; echo y >d/b",
		"many files feature": "git config feature.manyFiles true; git update-index --index-version 4; " +
			"git status -s; echo x >d/n",
		"status told to hide": "git config status.showUntrackedFiles no; git config status.renames copies; " +
			"git mv a z; echo x >n",
		"a replaced commit": "echo x >a; git commit -qam x; git replace HEAD HEAD~",
		"a stale lock":      "touch .git/index.lock; echo x >a",
	} {
		t.Run(name, func(t *testing.T) {
			p := newRepo(t, "a", "a\n", "d/b", "b\n")
			p.trust()
			p.take()
			p.sh(script)
			p.agrees()
			p.agrees()
		})
	}
}

func TestLineEndingsOfACheckoutDoNotChangeTheFingerprint(t *testing.T) {
	unix := newRepo(t, "a.go", "one\n")
	windows := unix.clone("-c core.autocrlf=true")
	unix.write("a.go", "two\n", "b.go", "new\n")
	windows.write("a.go", "two\r\n", "b.go", "new\r\n")
	got := windows.agrees()
	if want := unix.agrees(); got != want {
		t.Errorf("fingerprint %s with CRLF, %s with LF", got, want)
	}
	if data := must(fs.ReadFile(windows.open().FS(got), "b.go")); string(data) != "new\n" {
		t.Errorf("stored %q", data)
	}
}

func TestNothingHidesAnEdit(t *testing.T) {
	t.Parallel()
	projects := map[string]*project{"no git": newFolder(t, "d/a.go", "one\n")}
	for name, script := range map[string]string{
		"clean":            "true",
		"already dirty":    "echo ONE >d/a.go",
		"untracked":        "git rm -q --cached d/a.go",
		"assume-unchanged": "git update-index --assume-unchanged d/a.go",
		"skip-worktree":    "git update-index --skip-worktree d/a.go",
		"ignoreStat":       "git config core.ignoreStat true; git update-index --really-refresh",
		"no trust in time": "git config core.trustctime false; git config core.checkStat minimal",
		"a blind monitor":  `git config core.fsmonitor 'printf "token\0" #'; git status -s; git status -s`,
	} {
		projects[name] = newRepo(t, "d/a.go", "one\n")
		// With an old time, git's own care for recent files does not apply.
		projects[name].sh("touch -t 202001010000 d/a.go; git status -s; " + script)
	}
	// First within the second in which the file was looked at, then once every cache trusts it.
	for round, content := range []string{"two\n", "six\n"} {
		for name, p := range projects {
			p.take()
			before := p.take().Fingerprint
			p.rewriteUnseen("d/a.go", content)
			if got := p.changed(before, p.take().Fingerprint); !slices.Equal(got, []string{"d/a.go"}) {
				t.Errorf("%s, round %d: changed %q", name, round, got)
			}
		}
		if round == 0 {
			letSettle()
		}
	}
}

func TestAnEditToTheLastOfManyUntrackedFilesIsSeen(t *testing.T) {
	t.Parallel()
	p := newRepo(t, "a.go", "one\n")
	p.write("z/last.go", "one\n")
	check(os.Mkdir(p.path("many"), 0o755))
	for i := range 20_001 {
		check(os.WriteFile(p.path(fmt.Sprint("many/", i)), nil, 0o644))
	}
	before := p.take().Fingerprint
	p.rewriteUnseen("z/last.go", "two\n")
	p.changedSince(before, "z/last.go")
}

func TestWarmCachesSeeEveryKindOfChange(t *testing.T) {
	t.Parallel()
	p := newRepo(t, "a/old", "x", "b/old", "x", "c/old", "x")
	p.write("b/loose", "x", "c/hidden", "x", "c/.gitignore", "hidden\n", "crlf", "x\r\n")
	p.sh("git init -q nested; echo x >nested/file")
	letSettle()
	p.take()
	before := p.take().Fingerprint
	p.sh("rm -rf nested/.git")
	before = p.changedSince(before, "nested/file")
	p.take()
	p.sh("echo x >a/new; rm b/loose; : >c/.gitignore; git config core.autocrlf input")
	p.changedSince(before, "a/new", "b/loose", "c/.gitignore", "c/hidden", "crlf")
	p.agrees()
}

func TestSparseCheckout(t *testing.T) {
	for _, option := range []string{"--no-sparse-index", "--sparse-index"} {
		p := newRepo(t, "in/a", "a\n", "out/deep/b", "b\n", "out/c", "c\n")
		whole := p.take().Fingerprint
		p.sh("git sparse-checkout set --cone " + option + " in")
		p.changedSince(whole)
		p.write("in/a", "edited\n", "out/deep/b", "edited outside the cone\n")
		p.changedSince(whole, "in/a", "out/deep/b")
		p.sh("rm -r out")
		p.changedSince(whole, "in/a")
		if got := must(p.open().Untracked(t.Context(), []string{"out/c", "new"})); !slices.Equal(got, []string{"new"}) {
			t.Errorf("untracked: %q", got)
		}
	}
}

func TestASparseIndexAddsNoObjectToTheRepository(t *testing.T) {
	p := newRepo(t, "in/a", "a\n", "out/b", "b\n")
	head := p.take().Fingerprint
	p.sh("git sparse-checkout set --cone --sparse-index in; echo staged >in/a; git add in/a")
	const list = "find .git/objects -type f"
	before := p.sh(list)
	p.changedSince(head, "in/a")
	if after := p.sh(list); after != before {
		t.Errorf("objects before:\n%s\nafter:\n%s", before, after)
	}
}

func TestDependencyFoldersAreKnownByTheirMarker(t *testing.T) {
	const tag = "Signature: 8a477f597d28d172789f06886806bc55\n"
	for _, p := range []*project{newRepo(t), newFolder(t)} {
		p.write("env/pyvenv.cfg", "", "env/lib/x.py", "", "target/CACHEDIR.TAG", tag, "target/x", "",
			"web/package.json", "{}", "web/node_modules/m/x.js", "", "inner/x", "",
			"vendor/composer/autoload_real.php", "", "vendor/m/x.php", "", "web/vendor/x.js", "",
			"venv/x.py", "", "cache/CACHEDIR.TAG", "no signature", "docs/node_modules/x.md", "")
		p.sh("git init -q inner")
		p.changedSince(EmptyTree, "cache/CACHEDIR.TAG", "docs/node_modules/x.md", "venv/x.py", "web/package.json",
			"web/vendor/x.js")
	}

	tracked := newRepo(t, "package.json", "{}", "node_modules/m/x.js", "", "app/main.py", "")
	before := tracked.take().Fingerprint
	tracked.write("node_modules/m/y.js", "", "app/pyvenv.cfg", "", "app/new.py", "")
	tracked.changedSince(before, "app/new.py", "app/pyvenv.cfg", "node_modules/m/y.js")
}

func TestStateInsideTheProjectIsLeftOut(t *testing.T) {
	for _, p := range []*project{newRepo(t), newFolder(t)} {
		t.Setenv("PROOFMARK_HOME", p.path("home"))
		p.write("a", "")
		p.take()
		p.changedSince(EmptyTree, "a")
	}
}

func TestALargeFileStandsInBySizeAndTimes(t *testing.T) {
	// Not empty: git itself reads a file whose staged size is zero.
	p := newRepo(t, "limit", "small", "large", "small")
	check(os.Truncate(p.path("limit"), MaxFileSize))
	p.agrees()
	check(os.Truncate(p.path("large"), 1<<30))
	first := p.take().Fingerprint
	if data := must(fs.ReadFile(p.open().FS(first), "large")); len(data) > 200 {
		t.Errorf("stored %d bytes", len(data))
	}
	p.changedSince(first)
	p.sh("printf x | dd of=large conv=notrunc")
	p.changedSince(first, "large")
}

func TestTooManyFilesAreRefused(t *testing.T) {
	for _, p := range []*project{newRepo(t), newFolder(t)} {
		p.open().maxFiles = 3
		p.write("a", "", "b", "", "z/c", "")
		p.changedSince(EmptyTree, "a", "b", "z/c")
		p.write("z/d", "")
		_, err := p.open().Take(t.Context())
		wantError(t, err, p.dir, " 3", ".gitignore")
	}
}

func TestSubmodules(t *testing.T) {
	deep, lib, p := newRepo(t, "deep.go", "one\n"), newRepo(t, "lib.go", "one\n"), newRepo(t, "main.go", "one\n")
	lib.sh(fmt.Sprintf("git submodule -q add '%s' deep; git commit -qm x", deep.dir))
	p.sh(fmt.Sprintf("git submodule -q add '%s' lib; git commit -qm x; git submodule -q update --init --recursive; "+
		"git config submodule.lib.ignore all", lib.dir))
	clean := p.agrees()

	p.write("lib/deep/deep.go", "two\n")
	first := p.changedSince(clean, "lib/deep/deep.go")
	p.rewriteUnseen("lib/deep/deep.go", "six\n")
	p.write("lib/new.go", "")
	second := p.changedSince(first, "lib/deep/deep.go", "lib/new.go")
	if got := must(p.open().Untracked(t.Context(),
		[]string{"lib/new.go", "lib/deep/deep.go", "main.go"})); !slices.Equal(got, []string{"lib/new.go"}) {
		t.Errorf("untracked: %q", got)
	}

	p.sh("git -C lib/deep commit -qam x; cd lib; git add -A; git commit -qm x")
	p.repo = nil
	committed := p.changedSince(second)
	p.changedSince(clean, "lib/deep/deep.go", "lib/new.go")
	if data := must(fs.ReadFile(p.open().FS(committed), "lib/deep/deep.go")); string(data) != "six\n" {
		t.Errorf("read %q through the submodules", data)
	}

	bare := p.clone("")
	before := bare.agrees()
	bare.write("lib/stray.go", "")
	bare.changedSince(before, "lib", "lib/stray.go")
}

func TestWorkTreesAreSeparateWhateverTheEnvironment(t *testing.T) {
	main := newRepo(t, "a.go", "one\n")
	linked := main.linked("-b side")
	linked.commit("b.go", "side\n")
	linked.write("a.go", "two\n")
	wantMain, wantLinked := main.agrees(), linked.agrees()
	for name, path := range map[string]string{
		"GIT_DIR": ".git", "GIT_WORK_TREE": ".", "GIT_INDEX_FILE": ".git/index", "GIT_OBJECT_DIRECTORY": "none",
	} {
		t.Setenv(name, main.path(path))
	}
	linked.repo = nil
	if got := linked.take().Fingerprint; got != wantLinked || got == wantMain {
		t.Errorf("fingerprint %s, want %s", got, wantLinked)
	}
	if got := linked.changed(must(linked.open().HeadTree(t.Context())), wantLinked); !slices.Equal(got,
		[]string{"a.go"}) {
		t.Errorf("changed since HEAD: %q", got)
	}
}

func TestTheRepositoryIsNeverWritten(t *testing.T) {
	p := newRepo(t, "a", "a\r\n", "d/b", "b\n", "hooks/post-index-change", "#!/bin/sh\ntouch .git/hook-ran\n")
	p.sh(
		`git gc -q; chmod +x hooks/*; git config core.hooksPath hooks; ` +
			`git config core.autocrlf true; git config core.splitIndex true
		touch d/b; printf 'edit\r\n' >a; printf 'b\r\n' >same-as-b`)
	stamps := func() map[string]stamp {
		all := map[string]stamp{}
		check(filepath.WalkDir(p.path(".git"), func(path string, _ fs.DirEntry, err error) error {
			all[path] = must(lstat(path))
			return err
		}))
		return all
	}
	before := stamps()
	p.take()
	p.take()
	must(p.open().Untracked(t.Context(), []string{"a"}))
	must(p.open().UnmergedBase(t.Context()))
	must(p.open().RecentPaths(t.Context(), 3))
	after := stamps()
	maps.DeleteFunc(after, func(path string, st stamp) bool { return before[path] == st })
	if len(after) > 0 {
		t.Errorf("written: %q", slices.Sorted(maps.Keys(after)))
	}
}

// replaceGit puts a script first on PATH. In it, $GIT is the real program.
func replaceGit(t *testing.T, script string) {
	dir := t.TempDir()
	check(os.WriteFile(filepath.Join(dir, "git"),
		fmt.Appendf(nil, "#!/bin/sh\nGIT='%s'\n%s\n", must(exec.LookPath("git")), script), 0o755))
	t.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH"))
}

func TestASnapshotAndItsDiffAskGitForSettingsStatusAndObjectsOnly(t *testing.T) {
	p := newRepo(t, "a", "a\n", "b", "b\n", ".gitattributes", "* text=auto\n")
	p.sh("git gc -q; echo edit >a; echo edit >b; git add b; mkdir new; echo x >new/c")
	calls := filepath.Join(t.TempDir(), "calls")
	replaceGit(t,
		fmt.Sprintf(`for a; do case $a in -*|*=*) ;; *) echo $a >>'%s'; break;; esac; done; exec "$GIT" "$@"`, calls))
	snapshot := p.take()
	p.changed(must(p.open().TreeOf(snapshot.Head)), snapshot.Fingerprint)
	// On a busy machine the reader of objects may leave and be started again.
	if got := slices.Compact(strings.Fields(string(must(os.ReadFile(calls))))); !slices.Equal(got,
		[]string{"config", "status", "cat-file"}) {
		t.Errorf("git ran as %q", got)
	}
}

func TestAGitFailureIsNeverAnEmptyChange(t *testing.T) {
	for script, want := range map[string]string{
		"echo 'fatal: broken' >&2; exit 128": "fatal: broken",
		"exit 1":                             "exit code 1",
		"exit 0":                             "no complete answer",
		"echo hello":                         "not its documented format",
		`echo 'd/a: Permission denied' >&2; exec "$GIT" "$@"`: "d/a: Permission denied",
	} {
		t.Run(want, func(t *testing.T) {
			p := newRepo(t, "a", "a\n")
			p.take()
			replaceGit(t, script)
			_, err := p.open().Take(t.Context())
			wantError(t, err, want)
		})
	}
}

func TestWhatCannotBeSnapshottedSaysWhy(t *testing.T) {
	for script, want := range map[string]string{
		"echo garbage >.git/index": "index is damaged",
		"rm -rf .git/objects/??":   "bad object HEAD",
		`rm -rf "$PWD"`:            "workspace is gone",
	} {
		p := newRepo(t, "a", "a\n")
		p.take()
		p.sh(script)
		_, err := p.open().Take(t.Context())
		wantError(t, err, want)
	}

	p := newRepo(t, "a", "a\n")
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := p.open().Take(cancelled); !errors.Is(err, context.Canceled) {
		t.Errorf("when cancelled: %v", err)
	}
	t.Setenv("PATH", t.TempDir())
	_, err := p.open().Take(t.Context())
	wantError(t, err, "git is not on PATH")

	t.Setenv("PROOFMARK_HOME", p.path("a"))
	p.repo = nil
	_, err = p.open().Take(t.Context())
	wantError(t, err, "state folder", "PROOFMARK_HOME")
}

func TestDamagedStateIsRebuilt(t *testing.T) {
	p := newRepo(t, "a", "a\n")
	p.write("d/new", "new\n")
	want := p.agrees()
	for _, content := range []string{"", strings.Repeat("garbage ", 20)} {
		check(filepath.WalkDir(p.open().ws.State, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() || content != "" && entry.Name() == "facts.json" {
				return err
			}
			return os.WriteFile(path, []byte(content), 0o600)
		}))
		p.repo = nil
		if got := p.take().Fingerprint; got != want {
			t.Errorf("fingerprint %s, want %s", got, want)
		}
	}
	// An object that is torn but not empty is noticed when it is read.
	p.repo = nil
	if _, err := p.open().Diff(EmptyTree, want); !errors.Is(err, ErrMissing) {
		t.Errorf("reading a torn tree: %v", err)
	}
	p.changedSince(EmptyTree, "a", "d/new")
}
