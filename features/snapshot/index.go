package snapshot

import (
	"bytes"
	"context"
	"crypto/sha1"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"proofmark/features/bug"
)

// privateIndex is one process's handle on Proofmark's copy of a work tree's index. The copy keeps
// git's untracked cache from one snapshot to the next, and has no flags, such as assume-unchanged,
// that make git skip a file on disk.
//
// The shared copy is never changed in place. A process links it into a scratch folder, lets git
// replace the link, and renames the result back.
type privateIndex struct {
	indexFacts
	format hashFormat
	dir    string // holds the shared copy and its facts
	path   string // this process's link
	// linked is the file that path was before git ran.
	linked os.FileInfo
}

// indexFacts say what the shared copy was made from, and when it is outdated.
type indexFacts struct {
	// Stamp is that of the user's index, once it is old enough to be trusted.
	Stamp string
	// Entries is a digest of what the user's index tracks. A refresh by the
	// user's own git leaves it unchanged.
	Entries string
	// Present lists the skip-worktree files that are on disk. Absent lists the
	// others, or the highest missing folder of each. Paths here and below are
	// bytes since JSON would alter those that are not UTF-8.
	Present, Absent [][]byte
	Submodules      [][]byte
	// Built is when the copy was made, in seconds. Recent lists the files that
	// had changed since the copy before it.
	Built  int64
	Recent [][]byte
}

func (x *privateIndex) shared() string {
	return filepath.Join(x.dir, "index-"+digest(x.Entries, x.Present).String())
}

func (x *privateIndex) factsFile() string { return filepath.Join(x.dir, "facts.json") }

func (x *privateIndex) variable() string { return "GIT_INDEX_FILE=" + x.path }

func (t *workTree) openIndex(ctx context.Context) (*privateIndex, error) {
	x := &privateIndex{format: t.format, dir: t.indexDir(), path: t.scratchFile("index")}
	if data, err := os.ReadFile(x.factsFile()); err != nil || json.Unmarshal(data, &x.indexFacts) != nil {
		x.indexFacts = indexFacts{}
	}
	source := filepath.Join(t.GitDir, "index")
	settled := ""
	if st, err := lstat(source); err == nil && st.mode.IsRegular() && st.settled(t.start) {
		settled = digest(st).String()
	}
	usable := x.Built != 0 && t.allAre(x.Present, true) && t.allAre(x.Absent, false)
	if usable && settled != "" && settled == x.Stamp && x.link() == nil {
		return x, nil
	}

	data, written, err := readIndex(source, t.format)
	if err != nil {
		return nil, err
	}
	entries, partial, err := digestEntries(data, t.format)
	if err != nil {
		return nil, fmt.Errorf("%s: %w; see what `git status` says", source, err)
	}
	if usable && entries == x.Entries && x.link() == nil {
		if settled == x.Stamp {
			return x, nil
		}
	} else {
		lastBuilt := x.Built
		x.indexFacts = indexFacts{Entries: entries, Built: t.start.Unix()}
		if partial {
			if data, err = t.expandIndex(ctx, x, data, written); err != nil {
				return nil, err
			}
		}
		if err := t.buildIndex(x, data, written, lastBuilt); err != nil {
			return nil, err
		}
	}
	x.Stamp = settled
	facts, err := json.Marshal(x.indexFacts)
	if err != nil {
		return nil, err
	}
	// Losing a race for this file costs the next snapshot a little time.
	bug.Log("save the facts of the private index", t.repo.objects.writeAtomically(x.factsFile(), facts))
	return x, nil
}

func (t *workTree) indexDir() string {
	return filepath.Join(t.repo.ws.State, "index", digest(t.prefix, t.GitDir).String())
}

func (t *workTree) allAre(paths [][]byte, present bool) bool {
	return !slices.ContainsFunc(paths, func(path []byte) bool { return t.has(string(path)) != present })
}

// readIndex also returns the file's time, from which git tells which entries to distrust.
func readIndex(path string, format hashFormat) (data []byte, written time.Time, err error) {
	file, err := os.Open(path)
	if absent(err) {
		return emptyIndex(format), time.Unix(1, 0), nil
	} else if err != nil {
		return nil, written, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, written, err
	}
	data = make([]byte, info.Size())
	_, err = io.ReadFull(file, data)
	return data, info.ModTime(), err
}

func digestEntries(data []byte, format hashFormat) (sum string, partial bool, err error) {
	hash := sha1.New()
	var record []byte
	index, err := scanIndex(data, format, func(e indexEntry) {
		record = append(append(record, e.fields[entryMode:entryMode+4]...), e.fields[entryID:]...)
		record = append(append(record, e.path...), 0)
		if len(record) > 32<<10 {
			hash.Write(record)
			record = record[:0]
		}
	})
	hash.Write(append(record, index.extensions["link"]...))
	return objectID(hash.Sum(nil)).String(), index.partial(), err
}

// expandIndex has git turn a split or sparse index into one that lists every file.
func (t *workTree) expandIndex(ctx context.Context, x *privateIndex, data []byte, written time.Time) ([]byte, error) {
	if err := writeIndex(x.path, data, written); err != nil {
		return nil, err
	}
	// Expanding also writes the index's trees, which must not land in the repository.
	objects := t.scratchFile("objects")
	if err := t.repo.objects.writeAtomically(filepath.Join(objects, "info", "alternates"),
		[]byte(filepath.Join(t.CommonDir, "objects")+"\n")); err != nil {
		return nil, err
	}
	g := t.git(x.variable(), "GIT_OBJECT_DIRECTORY="+objects)
	if _, err := g.run(ctx, "update-index", "--no-split-index", "--force-write-index"); err != nil {
		return nil, err
	}
	return os.ReadFile(x.path)
}

// buildIndex makes a new shared copy from the user's index.
func (t *workTree) buildIndex(x *privateIndex, data []byte, written time.Time, lastBuilt int64) error {
	since := written.Add(-time.Second)
	var missing []byte // the last entry of Absent, with a slash
	index, err := scanIndex(data, t.format, func(e indexEntry) {
		e.flags[0] &^= flagAssumeUnchanged
		if lastBuilt != 0 && e.changed() >= lastBuilt-1 && len(x.Recent) < maxWatched {
			x.Recent = append(x.Recent, bytes.Clone(e.path))
		}
		e.distrust(since)
		if e.skipped() {
			if missing != nil && bytes.HasPrefix(e.path, missing) {
				return
			}
			if path := t.highestMissing(string(e.path)); path != "" {
				x.Absent, missing = append(x.Absent, []byte(path)), []byte(path+"/")
				return
			}
			e.flags[2] &^= flagSkipWorktree
			x.Present = append(x.Present, bytes.Clone(e.path))
		}
		if e.mode() == filemode.Submodule {
			x.Submodules = append(x.Submodules, bytes.Clone(e.path))
		}
	})
	if err == nil && index.partial() {
		err = errBadIndex
	}
	if err != nil {
		return fmt.Errorf("copy the index of %s: %w", t.Root, err)
	}
	x.Submodules = slices.CompactFunc(x.Submodules, bytes.Equal) // a conflict lists one thrice
	if err := writeIndex(x.path, index.bare(), since); err != nil {
		return err
	}
	outdated, _ := os.ReadDir(x.dir)
	for _, file := range outdated {
		if strings.HasPrefix(file.Name(), "index-") {
			os.Remove(filepath.Join(x.dir, file.Name()))
		}
	}
	return x.share()
}

// highestMissing returns the first step of path that is not on disk, if any.
func (t *workTree) highestMissing(path string) string {
	if t.has(path) {
		return ""
	}
	for {
		slash := strings.LastIndexByte(path, '/')
		if slash < 0 || t.has(path[:slash]) {
			return path
		}
		path = path[:slash]
	}
}

// writeIndex makes a new file, since the old one may be a link to the shared copy.
func writeIndex(path string, data []byte, at time.Time) error {
	os.Remove(path)
	err := os.WriteFile(path, data, 0o600)
	if err == nil {
		err = os.Chtimes(path, at, at)
	}
	if err != nil {
		return stateError(err)
	}
	return nil
}

func (x *privateIndex) link() (err error) {
	if err = linkIndex(x.shared(), x.path); err == nil {
		x.linked, err = os.Stat(x.path)
	}
	return err
}

// share makes this process's file the shared copy.
func (x *privateIndex) share() (err error) {
	if x.linked, err = os.Stat(x.path); err != nil {
		return stateError(err)
	}
	if err := linkIndex(x.path, x.path+".shared"); err != nil {
		return stateError(err)
	}
	// This fails on Windows while another process reads the old copy. The next
	// snapshot then does the work again.
	_ = publish(x.path+".shared", x.shared())
	return nil
}

// linkIndex copies where the file system has no hard links.
func linkIndex(from, to string) error {
	err := os.Link(from, to)
	if err == nil || absent(err) {
		return err
	}
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return writeIndex(to, data, info.ModTime())
}

// keep shares the index if git rewrote it. The new file is dated before git started, so that the
// next git rereads the files that were changing meanwhile.
func (x *privateIndex) keep(start time.Time) error {
	info, err := os.Stat(x.path)
	if err != nil || os.SameFile(info, x.linked) && info.ModTime().Equal(x.linked.ModTime()) {
		return err
	}
	data, err := os.ReadFile(x.path)
	if err != nil {
		return err
	}
	since, patched := start.Add(-time.Second), false
	index, err := scanIndex(data, x.format, func(e indexEntry) { patched = e.distrust(since) || patched })
	switch {
	case err != nil:
	case patched:
		err = writeIndex(x.path, index.whole(), since)
	default:
		err = os.Chtimes(x.path, since, since)
	}
	if err != nil {
		return err
	}
	return x.share()
}

// discard makes the next snapshot start again from the user's index.
func (x *privateIndex) discard() { os.Remove(x.shared()) }

// Untracked returns those of paths that git does not track, in the same order.
// Without git that is all of them.
func (r *Repo) Untracked(ctx context.Context, paths []string) ([]string, error) {
	if r.ws.GitDir == "" || len(paths) == 0 {
		return slices.Clone(paths), nil
	}
	top, err := r.begin()
	if err != nil {
		return nil, err
	}
	defer top.end()
	tracked := make(map[string]bool, len(paths))
	for _, path := range paths {
		tracked[path] = false
	}
	if err := top.markTracked(ctx, tracked); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return tracked[path] }), nil
}

func (t *workTree) markTracked(ctx context.Context, tracked map[string]bool) error {
	if err := t.readSettings(ctx); err != nil {
		return err
	}
	x, err := t.openIndex(ctx)
	if err != nil {
		return err
	}
	data, err := os.ReadFile(x.path)
	if err != nil {
		return err
	}
	path := []byte(t.prefix)
	if _, err := scanIndex(data, t.format, func(e indexEntry) {
		path = append(path[:len(t.prefix)], e.path...)
		if _, asked := tracked[string(path)]; asked {
			tracked[string(path)] = true
		}
	}); err != nil {
		x.discard()
		return fmt.Errorf("read the index of %s: %w", t.Root, err)
	}
	for _, path := range x.Submodules {
		sub, err := t.submodule(string(path))
		if err == nil && sub != nil && sub.GitDir != "" {
			err = sub.markTracked(ctx, tracked)
		}
		if err != nil && !errors.Is(err, os.ErrNotExist) {
			return err
		}
	}
	return nil
}
