package snapshot

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"proofmark/protocol"
)

// quickly runs a property with a fixed seed and few cases, since each starts
// git many times. The -rapid flags override both.
func quickly(t *testing.T, cases int, property func(*rapid.T)) {
	for name, value := range map[string]any{"rapid.checks": cases, "rapid.seed": 1, "rapid.nofailfile": true} {
		if f := flag.Lookup(name); f.Value.String() == f.DefValue {
			check(f.Value.Set(fmt.Sprint(value)))
			defer func() { check(f.Value.Set(f.DefValue)) }()
		}
	}
	rapid.Check(t, property)
}

// drawPath draws from few names, so that files and folders often collide. "a.b"
// and "a0" sort on either side of "a/".
func drawPath(t *rapid.T) string {
	names := rapid.SampledFrom([]string{"a", "a.b", "a0", "b.log", "c d"})
	return strings.Join(rapid.SliceOfN(names, 1, 3).Draw(t, "path"), "/")
}

func drawIgnore(t *rapid.T) string {
	rules := rapid.SampledFrom([]string{
		"*.log", "!b.log", "a", "a/", "/a", "!a", "!a/", "a/*", "a/**", "**/a0", "a/**/a.b", "!a/a0", "*", "!*/",
		"c d ", "a?", "a[.0]*", "a[!0]b", "{a,a0}", "# a", "a**", "**", "/*/a", `\a`,
	})
	return strings.Join(rapid.SliceOfN(rules, 0, 4).Draw(t, "rules"), "\n")
}

// makeRoom clears whatever is in the way of a file at path.
func (p *project) makeRoom(path string) {
	for dir := parentOf(path); dir != ""; dir = parentOf(dir) {
		if info, err := os.Lstat(p.path(dir)); err == nil && !info.IsDir() {
			check(os.Remove(p.path(dir)))
		}
	}
	check(os.MkdirAll(filepath.Dir(p.path(path)), 0o755))
	if info, err := os.Lstat(p.path(path)); err == nil && !info.Mode().IsRegular() {
		check(os.RemoveAll(p.path(path)))
	}
}

// editAtRandom may do nothing, as when it renames a file that is not there.
func (p *project) editAtRandom(t *rapid.T) {
	path := drawPath(t)
	switch rapid.SampledFrom([]string{
		"write", "write", "write", "remove", "rename", "chmod", "link", "ignore",
	}).Draw(t, "edit") {
	case "write":
		p.makeRoom(path)
		p.write(path, rapid.SampledFrom([]string{"", "1\n", "2\n", "1\r\n", "\x00\r\n"}).Draw(t, "content"))
	case "remove":
		os.RemoveAll(p.path(path))
	case "rename":
		_ = os.Rename(p.path(path), p.path(drawPath(t)))
	case "chmod":
		if info, err := os.Lstat(p.path(path)); err == nil && info.Mode().IsRegular() {
			check(os.Chmod(p.path(path), info.Mode()^0o111))
		}
	case "link":
		p.makeRoom(path)
		os.Remove(p.path(path))
		check(os.Symlink("nowhere", p.path(path)))
	case "ignore":
		file := filepath.Join(parentOf(path), ".gitignore")
		p.makeRoom(file)
		p.write(file, drawIgnore(t))
	}
}

func TestFingerprintIsWhatGitWouldWrite(t *testing.T) {
	quickly(t, 25, func(t *rapid.T) {
		p := newFolder(t)
		p.sh("git init -q --object-format=" + rapid.SampledFrom([]string{"sha1", "sha256"}).Draw(t, "format"))
		p.sh("git config " + rapid.SampledFrom([]string{
			"core.fileMode true", "core.fileMode false", "core.autocrlf input", "index.version 4",
		}).Draw(t, "setting"))
		last := EmptyTree
		for range 8 {
			for range rapid.IntRange(1, 6).Draw(t, "edits") {
				p.editAtRandom(t)
			}
			if command := rapid.SampledFrom([]string{
				"", "", "git add -A", "git add -A; git commit -qm x", "git add -A; git commit -qm x",
				"git commit -qam x",
				"git add -f a", "git add -N .", "git rm -rqf --cached a", "git reset -q", "git reset -q --soft HEAD~",
				"git stash -q",
			}).Draw(t, "command"); command != "" {
				p.sh(command + " || true")
			}
			now := p.agrees()

			// Laying the difference over the last snapshot gives this one.
			files := map[string]protocol.Entry{}
			for _, change := range must(p.open().Diff(last, now)) {
				files[change.Path] = change.New
				if change.New.Blob != "" {
					must(p.open().Blob(change.New.Blob))
				}
			}
			if got := must(p.open().Overlay(last, files)); got != now || !slices.IsSorted(p.changed(last, now)) {
				t.Fatalf("the changes %q lead to %s, not %s, or are out of order", p.changed(last, now), got, now)
			}
			last = now
		}
	})
}

func TestFingerprintWithoutGitIsWhatGitWouldWrite(t *testing.T) {
	quickly(t, 60, func(t *rapid.T) {
		p := newFolder(t, ".gitignore", drawIgnore(t))
		for range 25 {
			p.editAtRandom(t)
		}
		got := p.take().Fingerprint
		if want := p.sh("git init -q; git add -A; git write-tree"); got != want {
			t.Fatalf("snapshot has %q, git has\n%s", p.changed(EmptyTree, got), p.sh("git ls-files"))
		}
		check(fs.WalkDir(p.open().FS(got), ".", func(_ string, _ fs.DirEntry, err error) error { return err }))
	})
}

func TestHunksTurnTheOldVersionIntoTheNew(t *testing.T) {
	lines := rapid.SliceOf(rapid.SampledFrom([]string{"a", "b", "c", "d", "e", "", "\xff"}))
	quickly(t, 2000, func(t *rapid.T) {
		before, after := lines.Draw(t, "before"), lines.Draw(t, "after")
		join := func(lines []string, end string) (text []byte) {
			for _, line := range lines {
				text = append(text, line+end...)
			}
			return text
		}
		var rebuilt []string
		next := 0
		for i, h := range Hunks(join(before, "\n"), join(after, "\r\n")) {
			if h.OldLines+h.NewLines == 0 || i > 0 && h.OldStart-1 <= next {
				t.Fatalf("hunk %+v is empty, or touches the one before", h)
			}
			rebuilt = append(rebuilt, before[next:h.OldStart-1]...)
			if len(rebuilt) != h.NewStart-1 {
				t.Fatalf("hunk %+v starts at line %d", h, len(rebuilt)+1)
			}
			rebuilt, next = append(rebuilt, after[h.NewStart-1:][:h.NewLines]...), h.OldStart-1+h.OldLines
		}
		if rebuilt = append(rebuilt, before[next:]...); !slices.Equal(rebuilt, after) {
			t.Fatalf("rebuilt %q", rebuilt)
		}
	})
}
