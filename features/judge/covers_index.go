package judge

import (
	"iter"
	"slices"
	"strings"

	"proofmark/protocol"
)

// CoverIndex finds the few checks that may cover a file, so that the cost of a
// turn does not grow with its files times the workspace's checks.
type CoverIndex struct {
	byFolder map[string][]int
	// anywhere holds the checks that have Paths, which may match in any folder.
	anywhere []int
}

// NewCoverIndex indexes the checks. Near returns indexes into this list.
func NewCoverIndex(checks []protocol.Check) CoverIndex {
	x := CoverIndex{byFolder: map[string][]int{}}
	for i := range checks {
		if len(checks[i].Paths) > 0 {
			x.anywhere = append(x.anywhere, i)
		}
		for _, dir := range append([]string{checks[i].Cwd}, checks[i].Scope.Dirs...) {
			if dir == "" {
				dir = "."
			}
			x.byFolder[dir] = append(x.byFolder[dir], i)
		}
	}
	return x
}

// Near lists, in order, every check that Covers could accept for a path, and those in also.
func (x CoverIndex) Near(path string, also ...int) []int {
	near := slices.Concat(x.anywhere, also)
	for dir := range Enclosing(path) {
		near = append(near, x.byFolder[dir]...)
	}
	slices.Sort(near)
	return slices.Compact(near)
}

// Enclosing yields a path, each folder above it, and last ".".
func Enclosing(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for at := path; at != "" && at != "."; at = at[:max(0, strings.LastIndexByte(at, '/'))] {
			if !yield(at) {
				return
			}
		}
		yield(".")
	}
}
