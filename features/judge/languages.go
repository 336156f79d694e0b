package judge

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// Language tells one language's files by their names. Each list holds words between spaces.
type Language struct {
	// Name is the one that a check's scope and a run's reach use. Several entries may share it.
	Name string
	// Sources lists, in lower case, the endings of its source files, which a run must compile or load to
	// prove. Data lists those of its other files, such as templates, which need only be opened.
	Sources, Data string
	// Manifests lists patterns for the names of its manifests and lock files, so that a change to one
	// selects this language's checks and not those of another in the same folder.
	Manifests string
	// TestNames lists patterns for the names of its tests, without their endings. It replaces the
	// default, UsualTestNames.
	TestNames string
	// TestFolders lists patterns for the names of its folders of tests, besides the usual ones, such
	// as test and spec. They apply to the files of all languages.
	TestFolders string
	// Written lists the names of the folders that runs fill with code which nobody wrote, such as a report's scripts.
	Written string
	// SeenInCycles says that a platform's driver reports which lines of its sources ran. A cycle then
	// proves a file only by such a report, and never because it matches the platform's patterns.
	SeenInCycles bool
	// Uncompiled says that its sources are run as they are, so that a build only packs or copies them.
	Uncompiled bool
}

// UsualTestNames are the TestNames of most languages.
const UsualTestNames = "test tests *_test *_tests *_spec *-test test_* test-*"

// Languages answers every question that depends on a file's language. It is used through a pointer, so
// that forgetting to set one panics: an empty one would take source for data, and prove it once it was opened.
type Languages struct {
	byEnding, byManifest map[string]fileKind
	// manifestPatterns are the keys of byManifest that hold a wildcard.
	manifestPatterns []string
	// testFolders and written join those of every language.
	testFolders, written []string
}

// fileKind is what a file's name says about it. It is zero for a file in no language.
type fileKind struct {
	language                                   string
	source, manifest, seenInCycles, uncompiled bool
	testNames                                  string
}

// NewLanguages indexes languages. Where two claim one ending or name, the first has it.
func NewLanguages(all ...Language) *Languages {
	l := &Languages{byEnding: map[string]fileKind{}, byManifest: map[string]fileKind{}}
	for _, language := range slices.Backward(all) {
		data := fileKind{language: language.Name, testNames: cmp.Or(language.TestNames, UsualTestNames)}
		source, manifest := data, data
		source.source, source.seenInCycles, manifest.manifest = true, language.SeenInCycles, true
		source.uncompiled = language.Uncompiled
		for ending := range strings.FieldsSeq(language.Data) {
			l.byEnding[ending] = data
		}
		for ending := range strings.FieldsSeq(language.Sources) {
			l.byEnding[ending] = source
		}
		for name := range strings.FieldsSeq(language.Manifests) {
			if l.byManifest[name] = manifest; strings.Contains(name, "*") {
				l.manifestPatterns = append(l.manifestPatterns, name)
			}
		}
		l.testFolders = append(l.testFolders, strings.Fields(language.TestFolders)...)
		l.written = append(l.written, strings.Fields(language.Written)...)
	}
	return l
}

func (l *Languages) kindOf(file string) fileKind {
	name := path.Base(file)
	if kind, found := l.byManifest[name]; found {
		return kind
	}
	for _, pattern := range l.manifestPatterns {
		if MatchesName(pattern, name) {
			return l.byManifest[pattern]
		}
	}
	// The longest ending decides, so that a template named "a.tpl.x" need not be an ".x" program.
	name = strings.ToLower(name)
	for i := range len(name) {
		if name[i] != '.' {
			continue
		}
		if kind, found := l.byEnding[name[i:]]; found {
			return kind
		}
	}
	return fileKind{}
}

// Of names the language that a file is written in, or is a manifest for. It returns "" for all other files.
func (l *Languages) Of(file string) string { return l.kindOf(file).language }

// IsSource reports whether a file is source code, which a run must compile or load
// to prove. Any other file, such as a template or a shell script, need only be opened.
func (l *Languages) IsSource(file string) bool { return l.kindOf(file).source && !isFixture(file) }

// IsTest reports whether a file is a test, or lies in a folder of tests.
func (l *Languages) IsTest(file string) bool {
	for folder := range strings.SplitSeq(path.Dir(file), "/") {
		usual := []string{"test", "tests", "__tests__", "__mocks__", "__snapshots__", "spec", "testdata", "e2e"}
		if slices.Contains(usual, folder) ||
			slices.ContainsFunc(l.testFolders, func(pattern string) bool { return MatchesName(pattern, folder) }) {
			return true
		}
	}
	name := path.Base(file)
	return strings.Contains(name, ".test.") || strings.Contains(name, ".spec.") ||
		MatchesName(l.kindOf(file).testNames, strings.TrimSuffix(name, path.Ext(name)))
}

// isSeenInCycles reports whether a file is source in a language whose lines a cycle can see.
func (l *Languages) isSeenInCycles(file string) bool {
	return l.kindOf(file).seenInCycles && !isFixture(file)
}

// MatchesName reports whether the name of a file or folder matches one of the patterns, which are
// words between spaces.
func MatchesName(patterns, name string) bool {
	for pattern := range strings.FieldsSeq(patterns) {
		if matched, _ := path.Match(pattern, name); matched { // The patterns are ours, and well formed.
			return true
		}
	}
	return false
}
