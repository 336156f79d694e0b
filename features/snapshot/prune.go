package snapshot

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// Prune removes the stored objects that were last written or reused before
// olderThan, unless a kept tree or a newer object leads to them. It also clears
// what killed processes left behind. It never touches the user's repository,
// and is safe beside snapshots that began after olderThan.
func (r *Repo) Prune(keep []string, olderThan time.Time) error {
	p := pruner{repo: r, olderThan: olderThan, unreferenced: map[objectID]bool{}, seen: map[objectID]bool{}}
	recent, err := p.list()
	if err != nil {
		return fmt.Errorf("prune snapshots: %w", err)
	}
	for _, tree := range keep {
		if id, err := parseID(tree); err == nil {
			recent = append(recent, id)
		}
	}
	p.keepCached()
	for _, id := range recent {
		if err := p.keepReachable(id); err != nil {
			return fmt.Errorf("prune snapshots: %w", err)
		}
	}
	var failures []error
	for id := range p.unreferenced {
		failures = append(failures, p.remove(id))
	}
	// What a partial clone fetched is fetched again when it is wanted.
	if info, err := os.Stat(filepath.Join(r.objects.fetchedDir(), "pack")); err == nil &&
		info.ModTime().Before(olderThan) {
		failures = append(failures, os.RemoveAll(r.objects.fetchedDir()))
	}
	r.trees.forget()
	p.clearLeftovers()
	return errors.Join(failures...)
}

type pruner struct {
	repo      *Repo
	olderThan time.Time
	// stored holds all of our own objects, and unreferenced the old ones that no kept object has
	// been found to refer to.
	stored             map[objectID]os.FileInfo
	unreferenced, seen map[objectID]bool
}

func (p *pruner) list() (recent []objectID, err error) {
	p.stored = map[objectID]os.FileInfo{}
	for first := range 256 {
		prefix := fmt.Sprintf("%02x", first)
		files, err := os.ReadDir(filepath.Join(p.repo.objects.dir, prefix))
		if err != nil && !absent(err) {
			return nil, err
		}
		for _, file := range files {
			info, err := file.Info()
			if err != nil {
				continue
			}
			id, err := parseID(prefix + file.Name())
			if err != nil {
				p.removeLeftover(filepath.Join(p.repo.objects.dir, prefix, file.Name()))
				continue
			}
			p.stored[id] = info
			if info.ModTime().Before(p.olderThan) {
				p.unreferenced[id] = true
			} else {
				recent = append(recent, id)
			}
		}
	}
	return recent, nil
}

// keepCached keeps the content of dirty files, which a snapshot uses without touching it.
func (p *pruner) keepCached() {
	for _, version := range loadStatCache(p.repo.objects).known {
		delete(p.unreferenced, version.id)
	}
}

// keepReachable keeps an object and all that it refers to. It walks only our own objects, since the
// user's trees refer only to the user's.
func (p *pruner) keepReachable(id objectID) error {
	if p.stored[id] == nil || p.seen[id] || len(p.unreferenced) == 0 {
		return nil
	}
	p.seen[id] = true
	delete(p.unreferenced, id)
	if !isLooseTree(loosePath(p.repo.objects.dir, id)) {
		return nil
	}
	tree, err := p.repo.tree(id)
	if err != nil && !errors.Is(err, ErrMissing) {
		return err
	}
	for _, child := range tree {
		if !child.isDir() {
			delete(p.unreferenced, child.id)
		} else if err := p.keepReachable(child.id); err != nil {
			return err
		}
	}
	return nil
}

// remove moves the object aside before it checks its time. If a snapshot has just reused the
// object, its time is new and it is moved back. A later snapshot finds it gone and writes it again.
func (p *pruner) remove(id objectID) error {
	path := loosePath(p.repo.objects.dir, id)
	if info, err := os.Stat(path); err != nil || !info.ModTime().Before(p.olderThan) {
		return nil
	}
	aside := filepath.Join(p.repo.objects.tempDir(), fmt.Sprint(id, "-", os.Getpid()))
	if err := publish(path, aside); absent(err) {
		return nil
	} else if err != nil {
		return err
	}
	if info, err := os.Stat(aside); err == nil && !info.ModTime().Before(p.olderThan) {
		return os.Rename(aside, path)
	}
	if err := os.Remove(aside); !absent(err) {
		return err
	}
	return nil
}

func (p *pruner) clearLeftovers() {
	dir := p.repo.objects.tempDir()
	files, _ := os.ReadDir(dir)
	for _, file := range files {
		p.removeLeftover(filepath.Join(dir, file.Name()))
	}
}

// removeLeftover removes a temporary file, unless a running process may still be writing it.
func (p *pruner) removeLeftover(path string) {
	if info, err := os.Lstat(path); err == nil && time.Since(info.ModTime()) > time.Hour {
		os.RemoveAll(path)
	}
}
