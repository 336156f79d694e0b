package discover

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"proofmark/features/charset"
	"proofmark/features/toolchains/shell"
	"proofmark/protocol"

	"github.com/pelletier/go-toml/v2"
	"github.com/sourcegraph/conc/iter"
)

const (
	// maxDepth is how many folders deep sub-projects are looked for.
	maxDepth = 8
	// maxManifest is the largest build file that is read, in bytes.
	maxManifest = 4 << 20
)

// Tree is a snapshot's folders, and the record of what was asked about them.
type Tree struct {
	// Launchers are those of every ecosystem.
	Launchers shell.Launchers

	files, disk fs.FS
	ecosystems  []Ecosystem
	// dirs lists the folders that were searched, parents first.
	dirs     []string
	entries  map[string][]fs.DirEntry
	inputs   Inputs
	warnings []string
	// unreadable lists the files that could not be read or decoded.
	unreadable []string
}

func walk(files, disk fs.FS, known protocol.Folders) (*Tree, error) {
	t := &Tree{files: files, disk: disk, dirs: []string{"."}, entries: map[string][]fs.DirEntry{}, inputs: newInputs()}
	for depth, level := 0, t.dirs; len(level) > 0; depth++ {
		listings, err := readDirs(files, level)
		if err != nil {
			return nil, fmt.Errorf("look for checks: %w", err)
		}
		done := len(t.dirs)
		for i, dir := range level {
			t.entries[dir] = listings[i]
			for _, entry := range listings[i] {
				if depth < maxDepth && entry.IsDir() && !skipped(entry.Name()) && !known.NotSearched(entry.Name()) {
					t.dirs = append(t.dirs, path.Join(dir, entry.Name()))
				}
			}
		}
		level = t.dirs[done:]
	}
	return t, nil
}

// readDirs lists each folder. That is most of discovery's work, so it goes in batches and in
// parallel: git unpacks one batch while another is decoded.
func readDirs(files fs.FS, dirs []string) ([][]fs.DirEntry, error) {
	const batchSize = 50
	batches, err := iter.MapErr(slices.Collect(slices.Chunk(dirs, batchSize)),
		func(batch *[]string) (listings [][]fs.DirEntry, err error) {
			if snapshot, ok := files.(interface{ ReadAhead(dirs []string) }); ok {
				snapshot.ReadAhead(*batch)
			}
			for _, dir := range *batch {
				entries, err := fs.ReadDir(files, dir)
				if err != nil {
					return nil, err
				}
				listings = append(listings, entries)
			}
			return listings, nil
		})
	return slices.Concat(batches...), err
}

// skipped reports whether, in any ecosystem, a folder of this name holds fixtures,
// templates or other people's code, and so no sub-project.
func skipped(name string) bool {
	switch name {
	case "testdata", "fixtures", "__fixtures__", "test-fixtures", "vendor", "third_party", "third-party",
		"bower_components", "dist", "Pods":
		return true
	}
	return strings.HasPrefix(name, ".") || strings.Contains(name, "{{")
}

// manifestDirs lists, for each ecosystem, the folders that hold one of its manifests.
func (t *Tree) manifestDirs(all []Ecosystem) [][]string {
	// One file may be a manifest of several, as tox.ini is of Python and of tox.
	owners := map[string][]int{}
	for i, eco := range all {
		for _, name := range eco.Manifests {
			key := strings.TrimPrefix(name, "*")
			owners[key] = append(owners[key], i)
		}
	}
	dirs := make([][]string, len(all))
	for _, dir := range t.dirs {
		for _, entry := range t.entries[dir] {
			for _, key := range [...]string{entry.Name(), path.Ext(entry.Name())} {
				for _, i := range owners[key] {
					if !entry.IsDir() && (len(dirs[i]) == 0 || dirs[i][len(dirs[i])-1] != dir) {
						dirs[i] = append(dirs[i], dir)
					}
				}
			}
		}
	}
	return dirs
}

// Has reports whether the snapshot holds a file or folder.
func (t *Tree) Has(dir, name string) bool {
	file := path.Join(dir, name)
	found, known := t.inputs.Probed[file]
	if known {
		return found
	}
	if entries, listed := t.entries[path.Dir(file)]; listed {
		_, found = slices.BinarySearchFunc(entries, path.Base(file), func(entry fs.DirEntry, name string) int {
			return strings.Compare(entry.Name(), name)
		})
	} else {
		found = Exists(t.files, file)
	}
	t.inputs.Probed[file] = found
	return found
}

// IsFile reports whether the snapshot holds a file, and not a folder, of this name.
func (t *Tree) IsFile(dir, name string) bool {
	t.inputs.Read[path.Join(dir, name)] = true
	info, err := fs.Stat(t.files, path.Join(dir, name))
	return err == nil && !info.IsDir()
}

// First returns the first of names that dir holds, or "".
func (t *Tree) First(dir string, names ...string) string {
	for _, name := range names {
		if t.Has(dir, name) {
			return name
		}
	}
	return ""
}

// Present returns the paths of those of names that dir holds.
func (t *Tree) Present(dir string, names ...string) []string {
	var files []string
	for _, name := range names {
		if t.Has(dir, name) {
			files = append(files, path.Join(dir, name))
		}
	}
	return files
}

// OnDisk reports whether something exists in the real folder, ignored or not.
func (t *Tree) OnDisk(dir, name string) bool {
	file := path.Join(dir, name)
	found, known := t.inputs.Disk[file]
	if !known {
		found = Exists(t.disk, file)
		t.inputs.Disk[file] = found
	}
	return found
}

// Glob returns up to limit files at any depth of dir whose names match.
func (t *Tree) Glob(dir, pattern string, limit int) []string {
	if !slices.Contains(t.inputs.Globs[dir], pattern) {
		t.inputs.Globs[dir] = append(t.inputs.Globs[dir], pattern)
	}
	matches := nameMatcher(pattern)
	var files []string
	for queue := []string{dir}; len(queue) > 0; queue = queue[1:] {
		for _, entry := range t.entries[queue[0]] {
			if entry.IsDir() {
				queue = append(queue, path.Join(queue[0], entry.Name()))
			} else if matches(entry.Name()) {
				if files = append(files, path.Join(queue[0], entry.Name())); len(files) == limit {
					return files
				}
			}
		}
	}
	return files
}

// nameMatcher compiles a pattern of {alternatives}, each with at most one star.
// It is run on every file, where a general glob library took a sixth of the time.
func nameMatcher(pattern string) func(name string) bool {
	if before, rest, found := strings.Cut(pattern, "{"); found {
		choices, after, _ := strings.Cut(rest, "}")
		var matchers []func(string) bool
		for choice := range strings.SplitSeq(choices, ",") {
			matchers = append(matchers, nameMatcher(before+choice+after))
		}
		return func(name string) bool {
			return slices.ContainsFunc(matchers, func(matches func(string) bool) bool { return matches(name) })
		}
	}
	prefix, suffix, starred := strings.Cut(pattern, "*")
	return func(name string) bool {
		return name == pattern || starred && strings.HasSuffix(name, suffix) && strings.HasPrefix(name, prefix)
	}
}

// Text returns a file's text, or "" if there is no such file.
func (t *Tree) Text(dir, name string) string {
	if !t.Has(dir, name) {
		return ""
	}
	var text string
	t.Parse(dir, name, func(data []byte) error { text = string(data); return nil })
	return text
}

// Parse hands a manifest to decode. If either fails, it warns and reports false.
func (t *Tree) Parse(dir, name string, decode func(data []byte) error) bool {
	file := path.Join(dir, name)
	t.inputs.Read[file] = true
	data, err := readText(t.files, file, maxManifest)
	if err == nil {
		err = decode(data)
	}
	if err != nil {
		t.unreadable = append(t.unreadable, file)
		cause, _, _ := strings.Cut(err.Error(), "\n")
		t.Warn(fmt.Sprintf("%s cannot be read (%s): fix it to get its checks", file, lineOf(err, data)+cause))
	}
	return err == nil
}

// lineOf says where a fault lies, for the decoders whose messages do not.
func lineOf(err error, data []byte) string {
	if fault, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Sprintf("line %d: ", 1+bytes.Count(data[:min(int(fault.Offset), len(data))], []byte("\n")))
	}
	if fault, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := fault.Position()
		return fmt.Sprintf("line %d: ", line)
	}
	return ""
}

// Warn tells the user of something that cost a check, once.
func (t *Tree) Warn(warning string) {
	if !slices.Contains(t.warnings, warning) {
		t.warnings = append(t.warnings, warning)
	}
}

// Exists reports whether files holds a file or folder.
func Exists(files fs.FS, file string) bool {
	_, err := fs.Stat(files, file)
	return err == nil
}

// Text returns a file as valid UTF-8 with plain line ends and no byte-order
// mark. It returns "" for one that cannot be read or is over 64 MiB.
func Text(files fs.FS, file string) string {
	data, _ := readText(files, file, 64<<20)
	return string(data)
}

func readText(files fs.FS, file string, limit int) ([]byte, error) {
	data, err := fs.ReadFile(files, file)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, pathErr.Err
	} else if err != nil {
		return nil, err
	}
	if len(data) > limit {
		return nil, fmt.Errorf("it is over %d MiB", limit>>20)
	}
	data = bytes.ReplaceAll(charset.Decode(data), []byte("\r\n"), []byte("\n"))
	return bytes.ToValidUTF8(data, []byte("\uFFFD")), nil
}

// Lookup returns a Tree for reading single files, without the search for folders that Find makes.
func Lookup(files fs.FS) *Tree { return &Tree{files: files, inputs: newInputs()} }

// Entries lists one of the folders that were searched.
func (t *Tree) Entries(dir string) []fs.DirEntry { return t.entries[dir] }

// AnyFile reports whether some file at any depth of dir is so.
func AnyFile(files fs.FS, dir string, is func(file string) bool) bool {
	found := false
	_ = fs.WalkDir(files, dir, func(file string, entry fs.DirEntry, err error) error {
		if found = err == nil && !entry.IsDir() && is(file); found {
			return fs.SkipAll
		}
		return nil
	})
	return found
}
