package discover

import (
	"io/fs"
	"path"
	"slices"

	"proofmark/protocol"
)

// Inputs lists all that a Result depends on, apart from where the manifests are.
type Inputs struct {
	// Read holds the files whose content mattered.
	Read map[string]bool `json:"read"`
	// Probed and Disk say which paths existed, in the snapshot and on disk.
	Probed map[string]bool `json:"probed"`
	Disk   map[string]bool `json:"disk"`
	// Globs maps a folder to the file names that were looked for below it.
	Globs map[string][]string `json:"globs"`
}

func newInputs() Inputs {
	return Inputs{
		Read: map[string]bool{}, Probed: map[string]bool{}, Disk: map[string]bool{}, Globs: map[string][]string{},
	}
}

// MatchDisk reports whether the ignored things that were looked for are as they were.
func (in Inputs) MatchDisk(disk fs.FS) bool {
	for file, found := range in.Disk {
		if Exists(disk, file) != found {
			return false
		}
	}
	return true
}

// InvalidatedBy reports whether a change, which led to files, could alter the Result.
func (in Inputs) InvalidatedBy(all []Ecosystem, change protocol.Change, files fs.FS) bool {
	if in.Read[change.Path] {
		return true
	}
	if change.Old.Blob != "" && change.New.Blob != "" {
		return false
	}
	name := path.Base(change.Path)
	for _, above := range Ancestors(change.Path) {
		if found, probed := in.Probed[above]; probed && Exists(files, above) != found {
			return true
		}
		if slices.ContainsFunc(in.Globs[above], func(glob string) bool { return nameMatcher(glob)(name) }) {
			return true
		}
	}
	return slices.ContainsFunc(all, func(eco Ecosystem) bool { return eco.isManifest(name) })
}
