package toolchains

import (
	"path/filepath"
	"strings"

	"proofmark/features/toolchains/discover"
	"proofmark/protocol"
)

// InSnapshot reports whether a path leads to a file of the run's snapshot.
func (x *Execution) InSnapshot(file string) bool {
	rel, inside := x.Rel(file)
	return inside && discover.Exists(x.Files, rel)
}

// CopiesAmong finds the changed files that a run did not load, while it loaded a file of the same name from outside
// the snapshot. ending says how the path of any copy of a changed file ends, or "" if it can have none.
// fix says how to load the changed file in place of the other, or "" if the two only share their name.
func (x *Execution) CopiesAmong(
	loaded []string, ending func(changed string) string, fix func(changed, other string) string,
) (copies []protocol.Copy) {
	byName := map[string][]string{}
	for _, file := range loaded {
		byName[filepath.Base(file)] = append(byName[filepath.Base(file)], file)
	}
	for _, changed := range x.Changed {
		found, end := protocol.Copy{Path: changed}, ending(changed)
		for _, file := range byName[filepath.Base(changed)] {
			rel, inside := x.Rel(file)
			if inside && rel == changed {
				found.Fix = ""
				break
			}
			if found.Fix == "" && end != "" && strings.HasSuffix(filepath.ToSlash(file), "/"+end) &&
				!x.InSnapshot(file) {
				if found.Loaded, found.Fix = file, fix(changed, file); inside {
					found.Loaded = rel
				}
			}
		}
		if found.Fix != "" {
			copies = append(copies, found)
		}
	}
	return copies
}
