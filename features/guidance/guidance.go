// Package guidance finds what a project tells whoever verifies a change: the
// VERIFICATION.md files above the changed paths, and a standing message.
//
// Guidance is advice, so nothing here fails: a file that cannot be used is
// skipped with a note. The files are a repository's content, so none is read
// through a link that leaves the workspace. The caller decides what counts as
// changed, and when the agent is told.
package guidance

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"proofmark/protocol"
)

const (
	maxChanged = 100
	maxNotes   = 10
)

// For gathers the guidance for changed paths, which are slash paths from root.
// A path may be a folder. The documents' text stays within settings.MaxBytes.
func For(root string, changed []string, settings protocol.ContextSettings) protocol.Guidance {
	g := protocol.Guidance{Changed: []string{}, Documents: []protocol.GuidanceDocument{}}
	if !settings.Enable {
		return g
	}
	note := func(name string, err error) {
		if len(g.Notes) < maxNotes {
			g.Notes = append(g.Notes, printable(name)+" was skipped: "+err.Error())
		}
	}

	var err error
	if name, ok := strings.CutPrefix(settings.Message, "file:"); ok {
		name = strings.TrimSpace(name)
		if g.Message, err = readMessage(root, name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			note(name, err)
		}
	} else if g.Message, err = plainText([]byte(settings.Message)); err != nil {
		note("verification.context.message", err)
	}

	changed = relevant(changed)
	g.Changed = changed[:min(len(changed), maxChanged)]
	g.More = len(changed) - len(g.Changed)

	// The most specific documents come first here, since they are the last to go.
	size, full := 0, false
	for _, name := range slices.Backward(candidates(changed)) {
		text, err := readInside(root, name)
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			note(name, err)
		case text == "" || slices.ContainsFunc(g.Documents, func(d protocol.GuidanceDocument) bool {
			return d.Text == text && area(d.Path) == area(name)
		}):
		case len(text) > settings.MaxBytes:
			// It could never fit, so it takes no other document with it.
			g.Dropped = append(g.Dropped, name)
		case full || size+len(text) > settings.MaxBytes:
			full = true
			g.Dropped = append(g.Dropped, name)
		default:
			size += len(text)
			g.Documents = append(g.Documents, protocol.GuidanceDocument{Path: name, Text: text})
		}
	}
	slices.Reverse(g.Documents)
	slices.Reverse(g.Dropped)
	return g
}

// folders lists where guidance lies in each area, in the order that it is read.
func folders() []string { return []string{".ironbee", ".proofmark"} }

// relevant sorts the changed paths, without repeats, paths that leave the
// workspace, or what lies in the guidance folders themselves.
func relevant(changed []string) []string {
	kept := []string{}
	for _, name := range changed {
		name = path.Clean(name)
		parts := strings.Split(name, "/")
		if parts[0] != "" && parts[0] != ".." &&
			!slices.ContainsFunc(folders(), func(f string) bool { return slices.Contains(parts, f) }) {
			kept = append(kept, name)
		}
	}
	slices.Sort(kept)
	return slices.Compact(kept)
}

// candidates lists every place where a document could apply, general first.
func candidates(changed []string) []string {
	depths := map[string]int{}
	var areas []string
	for _, name := range changed {
		// The path itself is tried too, since it may be a folder.
		for ; ; name = path.Dir(name) {
			if _, seen := depths[name]; seen {
				break
			}
			if depths[name] = strings.Count(name, "/"); name == "." {
				depths[name] = -1
			}
			areas = append(areas, name)
		}
	}
	slices.SortFunc(areas, func(a, b string) int { return cmp.Or(depths[a]-depths[b], strings.Compare(a, b)) })
	var names []string
	for _, dir := range areas {
		for _, folder := range folders() {
			names = append(names, path.Join(dir, folder, "VERIFICATION.md"))
		}
	}
	return names
}

// area returns the folder that a document speaks for.
func area(document string) string { return path.Dir(path.Dir(document)) }
