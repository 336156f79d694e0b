package snapshot

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
)

// FS returns a read-only view of a tree, which is also a ReadDirFS, ReadFileFS,
// StatFS and ReadLinkFS. Symlinks are followed while they stay inside the tree.
// A tree that is gone gives ErrMissing, never fs.ErrNotExist. Files have no
// times, and Size loads the file.
func (r *Repo) FS(tree string) fs.FS { return treeFS{r, tree} }

type treeFS struct {
	repo *Repo
	tree string
}

var (
	errIsDir  = errors.New("is a directory")
	errNotDir = errors.New("not a directory")
)

func (t treeFS) find(op, name string, follow bool) (treeFile, error) {
	n, err := t.resolve(name, follow)
	if err != nil {
		return treeFile{}, &fs.PathError{Op: op, Path: name, Err: err}
	}
	return treeFile{t.repo, path.Dir(name), path.Base(name), n}, nil
}

func (t treeFS) resolve(name string, followLast bool) (node, error) {
	const maxLinks = 40
	if name != "." && !validPath(name) {
		return node{}, fs.ErrInvalid
	}
	root, err := parseID(t.tree)
	if err != nil {
		return node{}, err
	}
	trail, rest, links := []node{folder(root)}, strings.Split(name, "/"), 0
	for len(rest) > 0 {
		step := rest[0]
		rest = rest[1:]
		if step == "" || step == "." {
			continue
		}
		if step == ".." && len(trail) > 1 {
			trail = trail[:len(trail)-1]
			continue
		}
		children, err := t.repo.children(trail[len(trail)-1])
		if err != nil {
			return node{}, err
		}
		child, ok := children[step]
		if !ok || step == notesName {
			return node{}, fs.ErrNotExist
		}
		if child.mode != filemode.Symlink || len(rest) == 0 && !followLast {
			trail = append(trail, child)
			continue
		}
		target, err := t.repo.objects.read(child.id, plumbing.BlobObject)
		if err != nil {
			return node{}, err
		}
		if links++; links > maxLinks || path.IsAbs(string(target)) {
			return node{}, fs.ErrNotExist
		}
		rest = append(strings.Split(string(target), "/"), rest...)
	}
	return trail[len(trail)-1], nil
}

func (t treeFS) Open(name string) (fs.File, error) {
	file, err := t.find("open", name, true)
	if err != nil {
		return nil, err
	}
	if file.IsDir() {
		entries, err := t.ReadDir(name)
		if err != nil {
			return nil, err
		}
		return &openDir{file, entries}, nil
	}
	data, err := t.ReadFile(name)
	if err != nil {
		return nil, err
	}
	return openFile{file, bytes.NewReader(data)}, nil
}

func (t treeFS) ReadFile(name string) ([]byte, error) {
	file, err := t.find("read", name, true)
	if err != nil {
		return nil, err
	}
	data, err := file.content()
	if err != nil {
		return nil, &fs.PathError{Op: "read", Path: name, Err: err}
	}
	return data, nil
}

func (t treeFS) ReadDir(name string) ([]fs.DirEntry, error) {
	dir, err := t.find("readdir", name, true)
	if err != nil {
		return nil, err
	}
	children, err := t.repo.children(dir.node)
	if !dir.IsDir() {
		err = errNotDir
	}
	if err != nil {
		return nil, &fs.PathError{Op: "readdir", Path: name, Err: err}
	}
	files := make([]treeFile, 0, len(children))
	for childName, child := range children {
		if childName != notesName {
			files = append(files, treeFile{t.repo, name, childName, child})
		}
	}
	entries := make([]fs.DirEntry, len(files))
	slices.SortFunc(files, func(a, b treeFile) int { return strings.Compare(a.name, b.name) })
	for i := range files {
		entries[i] = &files[i]
	}
	return entries, nil
}

func (t treeFS) Stat(name string) (fs.FileInfo, error)  { return t.stat(name, true) }
func (t treeFS) Lstat(name string) (fs.FileInfo, error) { return t.stat(name, false) }

func (t treeFS) stat(name string, follow bool) (fs.FileInfo, error) {
	file, err := t.find("stat", name, follow)
	if err != nil {
		return nil, err
	}
	return file, nil
}

func (t treeFS) ReadLink(name string) (string, error) {
	file, err := t.find("readlink", name, false)
	if err != nil {
		return "", err
	}
	if file.node.mode != filemode.Symlink {
		return "", &fs.PathError{Op: "readlink", Path: name, Err: fs.ErrInvalid}
	}
	target, err := file.content()
	return string(target), err
}

// treeFile is a node as an fs.FileInfo and an fs.DirEntry.
type treeFile struct {
	repo      *Repo
	dir, name string
	node      node
}

func (f treeFile) Name() string       { return f.name }
func (f treeFile) IsDir() bool        { return f.node.isDir() || f.node.isSubmodule() }
func (f treeFile) ModTime() time.Time { return time.Time{} }
func (f treeFile) Sys() any           { return nil }

func (f treeFile) Type() fs.FileMode          { return f.Mode().Type() }
func (f treeFile) Info() (fs.FileInfo, error) { return f, nil }

func (f treeFile) Mode() fs.FileMode {
	mode, _ := f.node.mode.ToOSFileMode() // decoding a tree leaves only known modes
	return mode
}

func (f treeFile) Size() int64 {
	data, err := f.content()
	if errors.Is(err, ErrTooLarge) {
		return MaxBlobSize + 1
	}
	return int64(len(data))
}

func (f treeFile) content() ([]byte, error) {
	if f.IsDir() {
		return nil, errIsDir
	}
	data, err := f.repo.objects.read(f.node.id, plumbing.BlobObject)
	if errors.Is(err, ErrMissing) {
		// A file that was only hashed may still be on disk as it was.
		abs := f.repo.ws.Abs(path.Join(f.dir, f.name))
		if st, statErr := lstat(abs); statErr == nil && st.mode.IsRegular() {
			if data, readErr := readContent(abs, st); readErr == nil &&
				f.node.id.format().hashObject(plumbing.BlobObject, data) == f.node.id {
				return data, nil
			}
		}
	}
	return data, err
}

type openFile struct {
	info treeFile
	*bytes.Reader
}

func (f openFile) Stat() (fs.FileInfo, error) { return f.info, nil }
func (f openFile) Close() error               { return nil }

type openDir struct {
	info   treeFile
	unread []fs.DirEntry
}

func (d *openDir) Stat() (fs.FileInfo, error) { return d.info, nil }
func (d *openDir) Close() error               { return nil }
func (d *openDir) Read([]byte) (int, error)   { return 0, errIsDir }

func (d *openDir) ReadDir(count int) ([]fs.DirEntry, error) {
	if count > 0 && len(d.unread) == 0 {
		return nil, io.EOF
	}
	if count <= 0 || count > len(d.unread) {
		count = len(d.unread)
	}
	entries := d.unread[:count:count]
	d.unread = d.unread[count:]
	return entries, nil
}
