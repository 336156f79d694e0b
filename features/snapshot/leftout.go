package snapshot

import (
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"proofmark/features/workspace"
	"proofmark/protocol"
)

// leftOut reports a folder that is no part of the project unless git tracks
// it. A name alone never decides: a package may well be called "venv" or "cache".
func (t *workTree) leftOut(dir string) bool {
	if _, nested, _ := workspace.WorkTree(t.abs(dir)); nested || t.isTaggedCache(dir) {
		return true
	}
	isBeside := func(name string) bool { return t.has(path.Join(path.Dir(dir), name)) }
	return slices.ContainsFunc(t.repo.installed, func(folder protocol.InstalledFolder) bool {
		return (folder.Name == "" || folder.Name == path.Base(dir)) &&
			(folder.Marker == "" || t.has(dir+"/"+folder.Marker)) &&
			(folder.Beside == nil || slices.ContainsFunc(folder.Beside, isBeside))
	})
}

func (t *workTree) isTaggedCache(dir string) bool {
	const signature = "Signature: 8a477f597d28d172789f06886806bc55"
	return strings.HasPrefix(readText(t.abs(dir+"/CACHEDIR.TAG")), signature)
}

// ownState returns the folders of Proofmark's state that lie in this work
// tree. A snapshot that held its own objects would never be the same twice.
func (t *workTree) ownState() []string {
	all, _ := workspace.StateDir()
	var dirs []string
	for _, dir := range []string{all, t.repo.ws.State} {
		if rel, inside := t.Rel(dir); inside {
			dirs = append(dirs, rel)
		}
	}
	return dirs
}

// keptUntracked returns the untracked files that belong in the snapshot.
func (t *workTree) keptUntracked(st *status, head objectID) ([]dirtyFile, error) {
	if len(st.untracked) == 0 {
		return nil, nil
	}
	dropped := map[string]bool{"": false}
	for _, dir := range t.ownState() {
		dropped[dir] = true
	}
	var failure error
	var drop func(dir string) bool
	drop = func(dir string) bool {
		answer, seen := dropped[dir]
		if !seen {
			answer = drop(parentOf(dir))
			if !answer && t.leftOut(dir) {
				committed, err := t.repo.lookup(head, dir)
				if err != nil {
					failure = err
				}
				answer = !committed.isDir() && !st.stagesIn(dir)
			}
			dropped[dir] = answer
		}
		return answer
	}
	var kept []dirtyFile
	for _, file := range st.untracked {
		if !drop(parentOf(file)) {
			kept = append(kept, dirtyFile{path: file})
		}
	}
	return kept, failure
}

func (st *status) stagesIn(dir string) bool {
	dir += "/"
	for file, version := range st.known {
		if version.exists() && strings.HasPrefix(file, dir) {
			return true
		}
	}
	return slices.ContainsFunc(st.modified, func(file dirtyFile) bool { return strings.HasPrefix(file.path, dir) })
}

// readText returns the start of a settings file, or "" if there is none. It
// does not open a pipe, which would block.
func readText(file string) string {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	f, err := os.Open(file)
	if err != nil {
		return ""
	}
	defer f.Close()
	data, _ := io.ReadAll(io.LimitReader(f, MaxFileSize))
	return string(data)
}
