package snapshot

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"

	"proofmark/protocol"
)

// node is a file, folder or submodule in a tree. The zero node is none.
type node struct {
	id   objectID
	mode filemode.FileMode
}

func folder(id objectID) node { return node{id, filemode.Dir} }

func (n node) isDir() bool       { return n.mode == filemode.Dir }
func (n node) isSubmodule() bool { return n.mode == filemode.Submodule }
func (n node) exists() bool      { return n != node{} }

func (n node) entry() protocol.Entry {
	if !n.exists() {
		return protocol.Entry{}
	}
	return protocol.Entry{Blob: n.id.String(), Mode: uint32(n.mode)}
}

// listing is one folder's children by name. Those from the cache are shared,
// and must not be changed.
type listing map[string]node

// treeCache keeps decoded trees, and starts afresh when it grows too large.
type treeCache struct {
	mu      sync.Mutex
	trees   map[objectID]listing
	entries int
}

func (c *treeCache) get(id objectID) (listing, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	tree, ok := c.trees[id]
	return tree, ok
}

func (c *treeCache) put(id objectID, tree listing) {
	const maxEntries = 100_000 // about 10 MB
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.trees == nil || c.entries > maxEntries {
		c.trees, c.entries = map[objectID]listing{}, 0
	}
	c.trees[id] = tree
	c.entries += len(tree) + 1
}

func (c *treeCache) forget() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.trees = nil
}

func (r *Repo) tree(id objectID) (listing, error) {
	if id == emptyTree {
		return nil, nil
	}
	if tree, ok := r.trees.get(id); ok {
		return tree, nil
	}
	data, err := r.objects.read(id, plumbing.TreeObject)
	if err != nil {
		return nil, err
	}
	tree, err := decodeTree(string(data), id.format())
	if err != nil {
		return nil, fmt.Errorf("read tree %s: %w", id, err)
	}
	r.trees.put(id, tree)
	return tree, nil
}

// decodeTree reads entries of the form "mode name\x00id". The names share the
// text's memory; go-git's decoder allocates for each, which was a fifth of the
// time that discovery takes.
func decodeTree(text string, format hashFormat) (listing, error) {
	const typicalEntry = 40
	tree := make(listing, len(text)/typicalEntry)
	for text != "" {
		var child node
		head, rest, _ := strings.Cut(text, "\x00")
		octal, name, _ := strings.Cut(head, " ")
		mode, err := strconv.ParseUint(octal, 8, 32)
		if err != nil || name == "" || len(rest) < int(format) {
			return nil, errDamaged
		}
		// Old versions of git wrote other permissions; git reads them as these.
		switch child.mode = filemode.FileMode(mode & 0o170000); {
		case child.mode == 0o100000 && mode&0o100 != 0:
			child.mode = filemode.Executable
		case child.mode == 0o100000:
			child.mode = filemode.Regular
		case child.mode != filemode.Dir && child.mode != filemode.Symlink:
			child.mode = filemode.Submodule
		}
		child.id, text = objectID(rest[:format]), rest[format:]
		tree[name] = child
	}
	return tree, nil
}

// writeTree takes a tree that is not empty, and hashes it as its children are hashed.
func (r *Repo) writeTree(tree listing) (objectID, error) {
	names := sortedNames(tree)
	format := tree[names[0]].id.format()
	var data []byte
	for _, name := range names {
		child := tree[name]
		if child.id.format() != format {
			return noID, fmt.Errorf("%s mixes SHA-1 and SHA-256 objects at %q, which git does not support either",
				r.ws.Root, name)
		}
		data = append(strconv.AppendUint(data, uint64(child.mode), 8), ' ')
		data = append(append(append(data, name...), 0), child.id...)
	}
	id, err := r.objects.write(format, plumbing.TreeObject, data)
	if err == nil {
		r.trees.put(id, tree)
	}
	return id, err
}

// sortedNames is git's order, in which a folder's name ends in a slash.
func sortedNames(tree listing) []string {
	names := make([]string, 0, len(tree))
	for name, child := range tree {
		if child.isDir() {
			name += "/"
		}
		names = append(names, name)
	}
	slices.Sort(names)
	for i, name := range names {
		names[i] = strings.TrimSuffix(name, "/")
	}
	return names
}

// open returns a submodule as the folder that its commit holds. One whose
// commit is not here, and any other node, is returned as it is.
func (r *Repo) open(n node) (node, error) {
	if !n.isSubmodule() {
		return n, nil
	}
	id, err := r.commitTree(n.id)
	if errors.Is(err, ErrMissing) {
		return n, nil
	}
	return folder(id), err
}

// children lists a folder or submodule. Any other node has none.
func (r *Repo) children(n node) (listing, error) {
	n, err := r.open(n)
	if err != nil || !n.isDir() {
		return nil, err
	}
	return r.tree(n.id)
}

// lookup returns the zero node if the tree has no such path.
func (r *Repo) lookup(tree objectID, path string) (node, error) {
	at := folder(tree)
	for name := range strings.SplitSeq(path, "/") {
		children, err := r.children(at)
		if err != nil {
			return node{}, err
		}
		at = children[name]
	}
	return at, nil
}

// Overlay returns the tree with these files put in. A zero Entry removes one.
func (r *Repo) Overlay(tree string, files map[string]protocol.Entry) (string, error) {
	base, err := parseID(tree)
	if err != nil {
		return "", err
	}
	if len(files) == 0 {
		return tree, nil
	}
	edits := make(map[string]node, len(files))
	for path, entry := range files {
		if !validPath(path) {
			return "", fmt.Errorf("%q is no path inside the workspace", path)
		}
		edits[path] = node{}
		if entry == (protocol.Entry{}) {
			continue
		}
		id, err := parseID(entry.Blob)
		if err != nil {
			return "", fmt.Errorf("%s: %w", path, err)
		}
		mode := filemode.FileMode(entry.Mode)
		if mode == filemode.Empty {
			mode = filemode.Regular
		}
		edits[path] = node{id, mode}
	}
	if err := r.ws.Prepare(); err != nil {
		return "", err
	}
	id, err := r.overlay(folder(base), edits)
	if err != nil {
		return "", err
	}
	return id.String(), nil
}

// validPath is fs.ValidPath without its demand for UTF-8.
func validPath(path string) bool {
	for name := range strings.SplitSeq(path, "/") {
		if name == "" || name == "." || name == ".." {
			return false
		}
	}
	return true
}

// overlay rehashes only the folders that the edits touch. Where a name is both
// given a file and given files below it, the folder wins.
func (r *Repo) overlay(base node, edits map[string]node) (objectID, error) {
	old, err := r.children(base)
	if err != nil {
		return noID, err
	}
	tree := make(listing, len(old))
	maps.Copy(tree, old)
	below := map[string]map[string]node{}
	for path, n := range edits {
		name, rest, nested := strings.Cut(path, "/")
		switch {
		case nested:
			if below[name] == nil {
				below[name] = map[string]node{}
			}
			below[name][rest] = n
		case n.exists():
			tree[name] = n
		case !old[name].isDir():
			delete(tree, name)
		}
	}
	for name, edits := range below {
		current, err := r.open(tree[name])
		if err != nil {
			return noID, err
		}
		id, err := r.overlay(current, edits)
		switch {
		case err != nil:
			return noID, err
		case folder(id) == current:
		case id != emptyTree:
			tree[name] = folder(id)
		case current.isDir():
			delete(tree, name)
		}
	}
	switch {
	case len(tree) == 0:
		return emptyTree, nil
	case base.isDir() && maps.Equal(tree, old):
		return base.id, nil
	}
	return r.writeTree(tree)
}
