package protocol

import (
	"slices"
	"strings"
)

// Folders is how a toolchain's folders are told from one another: which is a project, and which
// hold only what was installed or built.
type Folders struct {
	// BuildFiles are the file names, or "*.ext" patterns, that mark the top folder of a project. In a
	// folder that its repository ignores, such a project is a workspace of its own.
	BuildFiles []string
	// Installed describes the folders into which dependencies are installed. Snapshots leave
	// them out unless git tracks them, so a new entry changes fingerprints.
	Installed []InstalledFolder
	// BuildMarkers name files that a build writes at the top of its own folder, which is then no project.
	BuildMarkers []string
	// Libraries name the folders, such as "a" or "a/b", below which all code is other people's.
	// No failure and no line of a coverage report is placed there.
	Libraries []string
	// Generated holds the usual names of the folders that its tools fill. Like Libraries, they
	// are not searched for sub-projects, nor for a file that a failure names.
	Generated []string
	// Programs name the folders of installed programs. One that is started from there is known by its bare name.
	Programs []string
}

// InstalledFolder describes a folder of dependencies. Each field that is set must fit. A name alone
// is not enough, since a project's own package may have any name.
type InstalledFolder struct {
	Name string
	// Marker is the path of a file inside it.
	Marker string
	// Beside lists files of which one must lie next to it.
	Beside []string
}

// Add takes in another toolchain's folders.
func (f *Folders) Add(more Folders) {
	f.BuildFiles = append(f.BuildFiles, more.BuildFiles...)
	f.Installed = append(f.Installed, more.Installed...)
	f.BuildMarkers = append(f.BuildMarkers, more.BuildMarkers...)
	f.Libraries = append(f.Libraries, more.Libraries...)
	f.Generated = append(f.Generated, more.Generated...)
	f.Programs = append(f.Programs, more.Programs...)
}

// InLibrary reports whether a slash path leads through one of the Libraries.
func (f Folders) InLibrary(path string) bool {
	return slices.ContainsFunc(f.Libraries, func(folder string) bool {
		return strings.Contains("/"+path+"/", "/"+folder+"/")
	})
}

// NotSearched reports whether a folder's name is among the Libraries or the Generated.
func (f Folders) NotSearched(name string) bool {
	return slices.Contains(f.Libraries, name) || slices.Contains(f.Generated, name)
}
