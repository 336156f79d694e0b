package protocol

import "cmp"

// Snapshot names the workspace's files at one moment.
type Snapshot struct {
	// Fingerprint is the git tree id of the files.
	Fingerprint string `json:"fingerprint"`
	// GitTree is what `git write-tree` would print, where Fingerprint differs from
	// it by also noting what is on disk: converted line endings, a sparse checkout.
	GitTree string `json:"gitTree,omitempty"`
	// Head is the commit that was checked out: empty before the first commit
	// and without git.
	Head string `json:"head,omitempty"`
	// Reflog marks how far HEAD's log had come, so that a later snapshot can
	// tell which branch switches and fast-forwards happened since.
	Reflog string `json:"reflog,omitempty"`
}

// Entry is one version of a file. The zero Entry means that there is no file.
type Entry struct {
	Blob string `json:"blob,omitempty"`
	// Mode is git's file mode, such as 0o100644.
	Mode uint32 `json:"mode,omitempty"`
}

// Change is one path's difference between two snapshots.
type Change struct {
	Path string `json:"path"`
	Old  Entry  `json:"old,omitzero"`
	New  Entry  `json:"new,omitzero"`
}

// Hunk is a run of differing lines between two versions of a file. Lines count
// from 1. A side with no lines starts at the line that follows the gap.
type Hunk struct {
	OldStart int `json:"oldStart"`
	OldLines int `json:"oldLines"`
	NewStart int `json:"newStart"`
	NewLines int `json:"newLines"`
}

// Tree is the id that git would give to the snapshot's files.
func (s Snapshot) Tree() string { return cmp.Or(s.GitTree, s.Fingerprint) }
