package probe

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Paths translates between the target's file names and the workspace's.
type Paths struct {
	// Root is the workspace's folder, with links resolved.
	Root string
	// mounts are a container's, innermost first. workDir is set for any
	// container: an image is taken to hold its copy of the workspace there.
	mounts  []mount
	workDir string
}

type mount struct{ Source, Destination string }

// NewPaths returns the paths of a target on this machine.
func NewPaths(root string) Paths { return Paths{Root: resolved(root)} }

func (p Paths) inContainer(mounts []mount, workDir string) Paths {
	p.workDir = cmp.Or(workDir, "/")
	for _, m := range mounts {
		p.mounts = append(p.mounts, mount{resolved(hostPath(m.Source)), m.Destination})
	}
	slices.SortFunc(p.mounts, func(a, b mount) int { return len(b.Destination) - len(a.Destination) })
	return p
}

// hostPath undoes Docker Desktop's name for a folder of the host, which is its place in a virtual machine.
func hostPath(source string) string {
	for _, prefix := range []string{"/host_mnt/", "/run/desktop/mnt/host/"} {
		if rest, ok := strings.CutPrefix(source, prefix); ok {
			if drive, below, _ := strings.Cut(rest, "/"); len(drive) == 1 {
				return filepath.FromSlash(drive + ":/" + below)
			}
			return "/" + rest
		}
	}
	return source
}

// Own returns the workspace-relative name of one of the target's files, or ""
// for a dependency or a file elsewhere. A copy is a file in a container's image.
func (p Paths) Own(file string) (rel string, isCopy bool) {
	if p.workDir == "" {
		return p.own(file), false
	}
	for _, m := range p.mounts {
		if rest, ok := within(m.Destination, file); ok {
			return p.own(filepath.Join(m.Source, rest)), false
		}
	}
	if rest, ok := within(p.workDir, file); ok {
		if _, err := os.Stat(filepath.Join(p.Root, rest)); err == nil {
			return p.own(filepath.Join(p.Root, rest)), true
		}
	}
	return "", false
}

func (p Paths) own(file string) string {
	if !filepath.IsAbs(file) {
		return ""
	}
	rel, ok := within(p.Root, resolved(file))
	if !ok || IsDependency(rel) {
		return ""
	}
	return rel
}

// InTarget returns the target's name for a workspace file.
func (p Paths) InTarget(rel string) string {
	file := p.OnDisk(rel)
	if p.workDir == "" {
		return file
	}
	for _, m := range p.mounts {
		if rest, ok := within(m.Source, file); ok {
			return path.Join(m.Destination, rest)
		}
	}
	return path.Join(p.workDir, rel)
}

// OnDisk returns the absolute path of a workspace file.
func (p Paths) OnDisk(rel string) string { return filepath.Join(p.Root, filepath.FromSlash(rel)) }

// Folders returns the target's folders that may hold workspace files.
func (p Paths) Folders() []string {
	folders := []string{cmp.Or(p.workDir, p.Root)}
	for _, m := range p.mounts {
		folders = append(folders, m.Destination)
	}
	return folders
}

// IsDependency reports whether a path leads through a folder of installed packages.
func IsDependency(file string) bool {
	return slices.ContainsFunc(strings.Split(filepath.ToSlash(file), "/"), func(part string) bool {
		return slices.Contains([]string{"node_modules", ".yarn", "site-packages", "dist-packages", ".venv"}, part)
	})
}

func within(folder, file string) (rel string, ok bool) {
	rel, err := filepath.Rel(folder, file)
	return filepath.ToSlash(rel), err == nil && filepath.IsLocal(rel)
}

func resolved(file string) string {
	if target, err := filepath.EvalSymlinks(file); err == nil {
		return target
	}
	return file
}
