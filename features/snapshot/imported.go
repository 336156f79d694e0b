package snapshot

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"proofmark/protocol"
)

// Imported returns the paths that only a branch switch or a fast-forward changed between two
// snapshots, with their new versions. These are not the agent's work. Only commits that existed at
// the earlier snapshot, or came from a remote, count: work that was committed in between is still a
// change, however it comes back, unless the earlier snapshot already had it. In doubt, as when HEAD
// has no log, nothing is imported.
func (r *Repo) Imported(ctx context.Context, from, to protocol.Snapshot) (map[string]protocol.Entry, error) {
	start, okStart := parseMark(from.Reflog)
	end, okEnd := parseMark(to.Reflog)
	if !okStart || !okEnd || r.ws.GitDir == "" || from.Head == "" {
		return nil, nil
	}
	p := period{repo: r, start: time.Unix(0, start.at), committed: map[objectID]bool{}, touched: map[string]bool{}}
	imported, err := p.imported(ctx, movesBetween(r.ws.GitDir, start, end), from, to)
	if errors.Is(err, ErrMissing) || errors.Is(err, errTooManyCommits) {
		return nil, nil
	}
	return imported, err
}

var errTooManyCommits = errors.New("too many new commits")

// period is the time between two snapshots.
type period struct {
	repo  *Repo
	start time.Time
	// committed holds the commits that HEAD's log shows being made.
	committed map[objectID]bool
	// touched holds the paths that something other than an import changed.
	touched map[string]bool
	// commits are the moves that made a commit.
	commits []move
	// dirty holds the earlier snapshot's version of each path in which it differed from its HEAD.
	dirty map[string]protocol.Entry
}

func (p *period) imported(
	ctx context.Context, moves []move, from, to protocol.Snapshot,
) (map[string]protocol.Entry, error) {
	if found, err := p.follow(ctx, moves, from, to); !found || err != nil {
		return nil, err
	}
	before, errBefore := p.repo.TreeOf(from.Head)
	after, errAfter := p.repo.TreeOf(to.Head)
	if err := cmp.Or(errBefore, errAfter); err != nil {
		return nil, err
	}
	if err := p.touchDirtyAndCommitted(before, from.Fingerprint); err != nil {
		return nil, err
	}
	if err := cmp.Or(p.touchPushed(), p.touchTrees(after, to.Fingerprint)); err != nil {
		return nil, err
	}
	imported := map[string]protocol.Entry{}
	for change, err := range p.repo.changes(from.Fingerprint, after, false) {
		if err != nil {
			return nil, err
		}
		if !p.touched[change.Path] {
			imported[change.Path] = change.New
		}
	}
	return imported, nil
}

// touchDirtyAndCommitted covers the period's commits, and what was dirty at its start. Such a file was
// edited, restored or stashed, unless it was committed as it stood, which changes nothing on disk.
func (p *period) touchDirtyAndCommitted(head, fingerprint string) error {
	p.dirty = map[string]protocol.Entry{}
	for change, err := range p.repo.changes(head, fingerprint, false) {
		if err != nil {
			return err
		}
		p.dirty[change.Path] = change.New
	}
	uncommitted := maps.Clone(p.dirty)
	for _, m := range p.commits {
		asTheyStood, err := p.touchCommit(m.from, m.to)
		if err != nil {
			return err
		}
		for _, path := range asTheyStood {
			delete(uncommitted, path)
		}
	}
	for path := range uncommitted {
		p.touched[path] = true
	}
	return nil
}

// touchCommit notes the paths that a commit changed, except those that it gave the version that was
// dirty at the start. It returns those.
func (p *period) touchCommit(parent, id objectID) (asTheyStood []string, err error) {
	before, errBefore := p.repo.commitTree(parent)
	after, errAfter := p.repo.commitTree(id)
	if err := cmp.Or(errBefore, errAfter); err != nil {
		return nil, err
	}
	for change, err := range p.repo.changes(before.String(), after.String(), false) {
		if err != nil {
			return nil, err
		}
		if version, dirty := p.dirty[change.Path]; dirty && version == change.New {
			asTheyStood = append(asTheyStood, change.Path)
		} else {
			p.touched[change.Path] = true
		}
	}
	return asTheyStood, nil
}

// follow goes through HEAD's moves, and reports whether any was an import.
func (p *period) follow(ctx context.Context, moves []move, from, to protocol.Snapshot) (bool, error) {
	at, found := idOf(from.Head), false
	for _, m := range moves {
		imports := false
		// HEAD can move unlogged, as when another work tree resets its branch.
		err := p.touch(at, m.from)
		if err == nil && m.switches() && m.from != m.to {
			imports, err = p.foreign(ctx, m.to)
		}
		if m.commits() {
			p.commits = append(p.commits, m)
		} else if err == nil && !imports {
			err = p.touch(m.from, m.to)
		}
		if err != nil {
			return false, err
		}
		p.committed[m.to] = p.committed[m.to] || m.commits()
		at, found = m.to, found || imports
	}
	if !found {
		return false, nil
	}
	return true, p.touch(at, idOf(to.Head))
}

// foreign reports a commit that was here before the period, or that a remote has.
func (p *period) foreign(ctx context.Context, id objectID) (bool, error) {
	commit, err := p.repo.commit(id)
	if err != nil || p.committed[id] {
		return false, err
	}
	if p.existed(commit) {
		return true, nil
	}
	remote, err := git{root: p.repo.ws.Root}.line(ctx, "for-each-ref", "--count=1", "--contains="+id.String(),
		"refs/remotes")
	return remote != "", err
}

// existed reports a commit that was here before the period.
func (p *period) existed(c commit) bool { return !p.committed[c.id] && p.repo.hadCommitAt(c, p.start) }

// touchPushed covers the commits that a remote has only because they were
// pushed to it in this period, from this work tree or another.
func (p *period) touchPushed() error {
	var pending []objectID
	logs := filepath.Join(p.repo.ws.CommonDir, "logs", "refs", "remotes")
	err := filepath.WalkDir(logs, func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		if info, err := entry.Info(); err != nil || info.ModTime().Before(p.start) {
			return err
		}
		for _, m := range parseMoves(readText(file)) {
			if m.message == "update by push" && !m.to.IsZero() {
				pending = append(pending, m.to)
			}
		}
		return nil
	})
	if err != nil && !absent(err) {
		return err
	}
	const maxCommits = 2000
	for seen := map[objectID]bool{}; len(pending) > 0; pending = pending[1:] {
		if seen[pending[0]] {
			continue
		}
		if seen[pending[0]] = true; len(seen) > maxCommits {
			return errTooManyCommits
		}
		commit, err := p.repo.commit(pending[0])
		if err != nil {
			return err
		}
		if p.existed(commit) {
			continue
		}
		parent := noID
		if len(commit.parents) > 0 {
			parent = commit.parents[0]
		}
		if _, err := p.touchCommit(parent, commit.id); err != nil {
			return err
		}
		pending = append(pending, commit.parents...)
	}
	return nil
}

// touch notes the paths in which two commits differ.
func (p *period) touch(from, to objectID) error {
	if from == to {
		return nil
	}
	before, errBefore := p.repo.commitTree(from)
	after, errAfter := p.repo.commitTree(to)
	if err := cmp.Or(errBefore, errAfter); err != nil {
		return err
	}
	return p.touchTrees(before.String(), after.String())
}

func (p *period) touchTrees(from, to string) error {
	for change, err := range p.repo.changes(from, to, false) {
		if err != nil {
			return err
		}
		p.touched[change.Path] = true
	}
	return nil
}

// RewrittenSince returns the paths that git may have rewritten since a ReflogMark, even if they now
// match the given tree again. These are the paths that a checkout or rebase went through. After a
// reset or a stash, which may have undone any edit, it returns all paths.
func (r *Repo) RewrittenSince(since, fingerprint string) ([]string, error) {
	start, ok := parseMark(since)
	if !ok {
		return nil, nil
	}
	visited := map[string]bool{}
	for _, m := range movesBetween(r.ws.GitDir, start, markReflog(r.ws.GitDir)) {
		if m.commits() {
			continue
		}
		if strings.HasPrefix(m.message, "reset:") {
			visited[EmptyTree] = true
		}
		for _, commit := range []objectID{m.from, m.to} {
			tree, err := r.commitTree(commit)
			if err != nil {
				return nil, err
			}
			visited[tree.String()] = true
		}
	}
	p := period{repo: r, touched: map[string]bool{}}
	for tree := range visited {
		if err := p.touchTrees(tree, fingerprint); err != nil {
			return nil, err
		}
	}
	return slices.Sorted(maps.Keys(p.touched)), nil
}
