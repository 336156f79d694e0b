// Package snapshot names a workspace's files at one moment by a git tree id,
// and compares such trees. It alone runs git or imports go-git.
//
// The fingerprint is what `git add -A && git write-tree` would print, except
// that untracked dependency folders and nested work trees are left out, a large
// dirty file stands in by its size and times, a dirty submodule is a tree of
// its own, and no git setting or index flag can hide an edit. Where the disk is
// not what git's tree says, the tree also holds notes of that: see ondisk.go.
//
// Nothing is written or locked in the user's .git. New objects and a private
// copy of the index live in the workspace's state folder, where every file
// appears by a rename: any number of processes may take snapshots at once,
// without locks, and be killed at any moment. A git failure is an error, never
// an empty change. A Repo is safe for concurrent use, and needs no closing.
package snapshot

import (
	"errors"
	"path/filepath"

	"github.com/go-git/go-git/v5/plumbing"

	"proofmark/features/workspace"
	"proofmark/protocol"
)

// EmptyTree is the id of the tree with no files.
const EmptyTree = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"

const (
	// MaxFileSize is the size in bytes above which a dirty file is not read.
	MaxFileSize = 8 << 20
	// MaxFiles is the most files that a snapshot reads: the dirty ones of a
	// work tree, or all of a folder without git.
	MaxFiles = 50_000
	// MaxBlobSize is the size in bytes above which a stored file is not loaded.
	MaxBlobSize = 64 << 20
)

// ErrMissing means that an object is gone: pruned here, collected by git, never
// fetched, or only hashed. What rests on it is stale.
var ErrMissing = errors.New("the snapshot is no longer stored")

// ErrTooLarge means that a stored file is over MaxBlobSize.
var ErrTooLarge = errors.New("the file is over 64 MiB, too large to load")

// Repo takes and reads the snapshots of one workspace.
type Repo struct {
	ws       workspace.Workspace
	objects  *store
	trees    treeCache
	maxFiles int
	// installed describes the folders that are left out.
	installed []protocol.InstalledFolder
}

// Open returns the workspace's Repo. It does no work. The fingerprint depends on known, so
// every process must give the same: that of all the toolchains.
func Open(ws workspace.Workspace, known protocol.Folders) *Repo {
	objects := &store{dir: filepath.Join(ws.State, "objects")}
	if ws.GitDir != "" {
		objects.user = &catFile{root: ws.Root, alternates: objects.alternates}
	}
	return &Repo{ws: ws, objects: objects, maxFiles: MaxFiles, installed: known.Installed}
}

// Blob returns the content of one version of a file.
func (r *Repo) Blob(id string) ([]byte, error) {
	hash, err := parseID(id)
	if err != nil {
		return nil, err
	}
	return r.objects.read(hash, plumbing.BlobObject)
}
