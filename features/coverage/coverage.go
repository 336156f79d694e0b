// Package coverage reads which lines of the changed files a run executed, from
// the report that its check names or that a toolchain had it write. It never
// fails: what it cannot tell is "not measured", with the cause.
package coverage

import (
	"io/fs"
	"path/filepath"

	"proofmark/features/coverage/outline"
	"proofmark/features/language"
	"proofmark/protocol"
)

// Subject is a run whose lines are wanted.
type Subject struct {
	Root  string
	Check protocol.Check
	// Files is the snapshot on which it runs.
	Files fs.FS

	// The rest come from the toolchains. Each of ReportedNames returns
	// what a report calls a file, if that is not a path, or "".
	Languages     language.Set
	Folders       protocol.Folders
	ReportedNames []func(files fs.FS, file string) string
}

// NameReport is the advice for a check that cannot be measured from outside.
const NameReport = "name the report that it writes in the check's `coverage` setting"

// NotMeasured gives every path the same cause.
func NotMeasured(paths []string, why string) []protocol.FileCoverage {
	files := make([]protocol.FileCoverage, len(paths))
	for i, file := range paths {
		files[i] = protocol.FileCoverage{Path: file, NotMeasured: why}
	}
	return files
}

// Abs returns the absolute path of one of the workspace's files.
func (m Subject) Abs(file string) string { return filepath.Join(m.Root, filepath.FromSlash(file)) }

// Outline returns the outline of one of the snapshot's files.
func (m Subject) Outline(file string) outline.Outline {
	text, _ := fs.ReadFile(m.Files, file) // The engine has read it to find the changed lines.
	return outline.Of(m.Languages, file, text)
}
