package snapshot

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-git/go-git/v5/plumbing"

	"proofmark/features/toolchains/builtin"
	"proofmark/features/workspace"
	"proofmark/protocol"
)

func TestMain(m *testing.M) {
	if dir := os.Getenv(takerVariable); dir != "" {
		takeForever(dir)
	}
	home, err := os.MkdirTemp("", "snapshot")
	if err != nil {
		panic(err)
	}
	config := `[user]
name = Test
email = test@example.com
[init]
defaultBranch = main
templateDir =
[protocol "file"]
allow = always
[gc]
auto = 0
[maintenance]
auto = false
[core]
fsync = none
`
	if err := os.WriteFile(filepath.Join(home, ".gitconfig"), []byte(config), 0o600); err != nil {
		panic(err)
	}
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "GIT_") {
			os.Unsetenv(name)
		}
	}
	for name, value := range map[string]string{
		"HOME": home, "USERPROFILE": home, "XDG_CONFIG_HOME": home, "PROOFMARK_HOME": home, "GIT_CONFIG_NOSYSTEM": "1",
	} {
		os.Setenv(name, value)
	}
	code := m.Run()
	os.RemoveAll(home)
	os.Exit(code)
}

// takerVariable turns the test binary into a process that takes snapshots of
// the folder that it names, printing each fingerprint, until it is killed.
const takerVariable = "PROOFMARK_TEST_TAKER"

func takeForever(dir string) {
	for {
		ws, err := workspace.Find(dir, builtin.All().Folders())
		if err != nil {
			panic(err)
		}
		snapshot, err := Open(ws, builtin.All().Folders()).Take(context.Background())
		if _, printErr := fmt.Println(snapshot.Fingerprint, err); printErr != nil {
			os.Exit(1)
		}
	}
}

// reporter is what testing.T, testing.B and rapid.T have in common.
type reporter interface {
	Helper()
	Fatalf(string, ...any)
	Cleanup(func())
	Context() context.Context
}

// project is a folder on disk, with a long-lived Repo.
type project struct {
	t    reporter
	dir  string
	repo *Repo
}

func tempDir(t reporter) string {
	dir := must(filepath.EvalSymlinks(must(os.MkdirTemp("", "project"))))
	t.Cleanup(func() { os.RemoveAll(dir) })
	return dir
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// newFolder takes pairs of path and content.
func newFolder(t reporter, files ...string) *project {
	p := &project{t: t, dir: tempDir(t)}
	p.write(files...)
	return p
}

// newRepo commits the files, if there are any.
func newRepo(t reporter, files ...string) *project {
	p := newFolder(t, files...)
	p.sh("git init -q")
	if len(files) > 0 {
		p.commit()
	}
	return p
}

// clone runs git clone with the given options.
func (p *project) clone(options string) *project {
	other := newFolder(p.t)
	other.sh(fmt.Sprintf("git clone -q %s '%s' .", options, p.dir))
	return other
}

func (p *project) linked(options string) *project {
	other := newFolder(p.t)
	p.sh(fmt.Sprintf("git worktree add -q %s '%s'", options, other.dir))
	return other
}

func (p *project) open() *Repo {
	if p.repo == nil {
		p.repo = Open(must(workspace.Find(p.dir, builtin.All().Folders())), builtin.All().Folders())
	}
	return p.repo
}

func (p *project) trust() { check(p.open().ws.SetTrusted(true)) }

func (p *project) path(name string) string { return filepath.Join(p.dir, name) }

func (p *project) write(files ...string) {
	for pair := range slices.Chunk(files, 2) {
		check(os.MkdirAll(filepath.Dir(p.path(pair[0])), 0o755))
		check(os.WriteFile(p.path(pair[0]), []byte(pair[1]), 0o644))
	}
}

// rewriteUnseen changes a file's content and puts its modification time back.
func (p *project) rewriteUnseen(name, content string) {
	at := must(os.Stat(p.path(name))).ModTime()
	p.write(name, content)
	check(os.Chtimes(p.path(name), at, at))
}

func (p *project) sh(script string) string {
	p.t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = p.dir
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		p.t.Fatalf("%s: %v\n%s%s", script, err, out, &stderr)
	}
	return strings.TrimSpace(string(out))
}

func (p *project) commit(files ...string) {
	p.t.Helper()
	p.write(files...)
	p.sh("git add -A; git commit -q --allow-empty -m change")
}

func (p *project) take() protocol.Snapshot {
	p.t.Helper()
	snapshot, err := p.open().Take(p.t.Context())
	if err != nil {
		p.t.Fatalf("Take: %v", err)
	}
	return snapshot
}

// oracle is `git add -A && git write-tree`, on a copy of the index and with
// objects of its own, so that it leaves nothing for Take to find.
func (p *project) oracle() string {
	p.t.Helper()
	ws, scratch := p.open().ws, tempDir(p.t)
	if data, written, err := readIndex(filepath.Join(ws.GitDir, "index"), formatSHA1); err == nil &&
		written.Unix() != 1 {
		check(writeIndex(filepath.Join(scratch, "index"), data, written))
	}
	return p.sh(fmt.Sprintf("export GIT_INDEX_FILE='%s/index' GIT_OBJECT_DIRECTORY='%[1]s' "+
		"GIT_ALTERNATE_OBJECT_DIRECTORIES='%s/objects'; git add -A; git write-tree",
		scratch, ws.CommonDir))
}

// agrees takes a snapshot and holds it to the oracle.
func (p *project) agrees() string {
	p.t.Helper()
	taken := p.take()
	got := cmp.Or(taken.GitTree, taken.Fingerprint)
	want := p.oracle()
	if want == formatSHA256.hashObject(plumbing.TreeObject, nil).String() {
		want = EmptyTree
	}
	if got != want {
		p.t.Fatalf("fingerprint %s, but git writes %s\nsnapshot: %q\n%s", got, want, p.changed(EmptyTree, got),
			p.sh("git status --short; git ls-files -s"))
	}
	return got
}

func (p *project) changed(from, to string) []string {
	p.t.Helper()
	changes, err := p.open().Diff(from, to)
	if err != nil {
		p.t.Fatalf("Diff: %v", err)
	}
	var paths []string
	for _, change := range changes {
		paths = append(paths, change.Path)
	}
	return paths
}

// changedSince takes a snapshot, and expects it to differ from an earlier one in these paths.
func (p *project) changedSince(from string, want ...string) string {
	p.t.Helper()
	now := p.take().Fingerprint
	if got := p.changed(from, now); !slices.Equal(got, want) {
		p.t.Fatalf("changed %q, want %q", got, want)
	}
	return now
}

// letSettle waits until the clock is far enough past every write so far for
// the caches to trust their stamps.
func letSettle() { time.Sleep(clockGrain + 100*time.Millisecond) }

func wantError(t reporter, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("error %v, want one with %q", err, part)
		}
	}
}
