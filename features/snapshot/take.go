package snapshot

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"proofmark/features/workspace"
	"proofmark/protocol"
)

// Take snapshots the workspace. Two snapshots of the same files have the same
// Fingerprint, but not the same Reflog, which also marks the time.
func (r *Repo) Take(ctx context.Context) (protocol.Snapshot, error) {
	top, err := r.begin()
	if err != nil {
		return protocol.Snapshot{}, err
	}
	defer top.end()
	top.cache = loadStatCache(r.objects)
	tree, st, err := top.take(ctx)
	noted := tree
	if err == nil {
		noted, err = top.withNotes(tree)
	}
	// Save the cache even after a timeout, so that the next snapshot need not read the same files.
	top.cache.save(r.objects, err == nil)
	if err != nil {
		return protocol.Snapshot{}, err
	}
	snapshot := protocol.Snapshot{Fingerprint: noted.String()}
	if noted != tree {
		snapshot.GitTree = tree.String()
	}
	if !st.head.IsZero() {
		snapshot.Head = st.head.String()
	}
	if r.ws.GitDir != "" {
		st.reflog.at = top.start.UnixNano()
		snapshot.Reflog = st.reflog.String()
	}
	return snapshot, nil
}

// snapshotJob is what the work trees of one snapshot share.
type snapshotJob struct {
	repo    *Repo
	scratch string
	files   int // made in scratch so far
	// start is when the job began, by the file system's clock.
	start time.Time
	cache *statCache
	// notes are the disk notes, by path from the workspace's root.
	notes map[string]node
	// largeText counts bytes against largeTextBudget.
	largeText atomic.Int64
}

// workTree is the workspace, or one of its submodules, during a job.
type workTree struct {
	*snapshotJob
	workspace.Workspace
	// prefix is the path from the workspace's root, with a slash unless empty.
	prefix   string
	format   hashFormat
	settings settings
}

func (r *Repo) begin() (*workTree, error) {
	if _, err := os.Stat(r.ws.Root); err != nil {
		return nil, fmt.Errorf("the workspace is gone: %w", err)
	}
	if err := r.ws.Prepare(); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(r.objects.tempDir(), 0o700); err != nil {
		return nil, stateError(err)
	}
	scratch, err := os.MkdirTemp(r.objects.tempDir(), "")
	if err != nil {
		return nil, stateError(err)
	}
	info, err := os.Stat(scratch)
	if err != nil {
		return nil, stateError(err)
	}
	j := &snapshotJob{repo: r, scratch: scratch, start: info.ModTime(), notes: map[string]node{}}
	return &workTree{snapshotJob: j, Workspace: r.ws, format: formatSHA1}, nil
}

func (j *snapshotJob) end() { os.RemoveAll(j.scratch) }

func (j *snapshotJob) scratchFile(name string) string {
	j.files++
	return filepath.Join(j.scratch, name+strconv.Itoa(j.files))
}

func (t *workTree) abs(path string) string { return filepath.Join(t.Root, filepath.FromSlash(path)) }

func (t *workTree) has(path string) bool {
	_, err := os.Lstat(t.abs(path))
	return !absent(err)
}

func (t *workTree) take(ctx context.Context) (objectID, *status, error) {
	if t.GitDir == "" {
		tree, err := t.takeFolder(ctx)
		return tree, &status{}, err
	}
	if err := t.readSettings(ctx); err != nil {
		return noID, nil, err
	}
	st, err := t.status(ctx)
	if err != nil {
		return noID, nil, err
	}
	tree, err := t.overlayStatus(ctx, st)
	return tree, st, err
}

func (t *workTree) overlayStatus(ctx context.Context, st *status) (objectID, error) {
	base, err := t.repo.commitTree(st.head)
	if err != nil {
		return noID, fmt.Errorf("read HEAD of %s: %w", t.Root, err)
	}
	untracked, err := t.keptUntracked(st, base)
	if err != nil {
		return noID, err
	}
	dirty, edits := append(st.modified, untracked...), st.known
	if len(dirty) > t.repo.maxFiles {
		return noID,
			fmt.Errorf("%s has %d changed or untracked files, and a snapshot reads at most %d; commit them, "+
				"or list generated folders in .gitignore",
				t.Root, len(dirty), t.repo.maxFiles)
	}
	if err := t.hashFiles(ctx, dirty, edits); err != nil {
		return noID, err
	}
	for _, path := range st.submodules {
		if err := t.addSubmodule(ctx, path, edits); err != nil {
			return noID, err
		}
	}
	tree := base
	if len(edits) > 0 {
		if tree, err = t.repo.overlay(folder(base), edits); err != nil {
			return noID, err
		}
	}
	note := absentNote(t.format)
	for _, path := range st.absent {
		t.notes[t.prefix+string(path)] = note
	}
	return tree, t.noteConverted(ctx, tree, st, dirty)
}

// submodule returns nil if there is no folder at path. A submodule that was
// never checked out is a folder without git.
func (t *workTree) submodule(path string) (*workTree, error) {
	dir := t.abs(path)
	if target, err := filepath.EvalSymlinks(dir); err != nil || target != dir {
		return nil, nil
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, nil
	}
	ws, _, err := workspace.WorkTree(dir)
	ws.Root = dir
	return &workTree{snapshotJob: t.snapshotJob, Workspace: ws, prefix: t.prefix + path + "/", format: t.format}, err
}

// addSubmodule enters a clean submodule as its commit, as git does, and a dirty
// one as its own snapshot.
func (t *workTree) addSubmodule(ctx context.Context, path string, edits map[string]node) error {
	sub, err := t.submodule(path)
	if sub == nil || err != nil {
		return err
	}
	if sub.GitDir != "" {
		if err := t.repo.objects.link(filepath.Join(sub.CommonDir, "objects")); err != nil {
			return err
		}
	}
	tree, st, err := sub.take(ctx)
	if err != nil {
		return err
	}
	committed, err := t.repo.commitTree(st.head)
	switch {
	case err != nil:
		return err
	case tree != committed:
		edits[path] = folder(tree)
	case !st.head.IsZero():
		edits[path] = node{st.head, filemode.Submodule}
	case sub.GitDir == "":
		t.notes[t.prefix+path] = absentNote(t.format)
	}
	return nil
}

// parentOf returns "" for a path at the top.
func parentOf(path string) string {
	return path[:max(strings.LastIndexByte(path, '/'), 0)]
}
