package checks

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"

	"proofmark/features/judge"
	"proofmark/features/toolchains/builtin"
	"proofmark/features/toolchains/discover"
	"proofmark/protocol"
)

// LeftOut returns a function that says why a check never builds or runs a file
// that its scope covers. That returns "" if the file is built, has been deleted,
// or nothing can be told. It remembers its answers, which cost reads of files.
func LeftOut(files fs.FS) func(check protocol.Check, file string) string {
	known, scans := map[[2]string]string{}, map[string]goModuleScan{}
	return func(check protocol.Check, file string) string {
		key := [2]string{check.ID, file}
		why, ok := known[key]
		if !ok {
			why = leftOut(check, file, files, scans)
			known[key] = why
		}
		return why
	}
}

func leftOut(check protocol.Check, file string, files fs.FS, scans map[string]goModuleScan) string {
	if len(check.Paths) > 0 || !discover.Exists(files, file) {
		return ""
	}
	language := judge.Language(file)
	inScope := slices.Contains(check.Scope.Languages, language)
	nested := inNestedProject(check, file, files)
	switch {
	case runsOnlyGo(check) && (language == "go" || language == "c" || language == "assembly"):
		return cmp.Or(goLeavesOut(check, file, files), goPatternsLeaveOut(check, file, files, scans))
	case nested != "":
		return "it belongs to the sub-project in " + nested
	case check.Scope.Languages == nil && (language == "python" || language == "javascript"):
		return runnersLeaveOut(check, file, files)
	case !inScope:
		return ""
	case language == "rust":
		return rustLeavesOut(check, file, files)
	case check.Ecosystem == "python" && check.Kind == protocol.KindTypecheck:
		return typeCheckerLeavesOut(check, file, files)
	case check.Ecosystem == "node" && check.Kind != protocol.KindTest:
		return tscLeavesOut(check, file, files)
	case language == "python":
		return pythonLeavesOut(check, file, files)
	case language == "javascript":
		return nodeLeavesOut(check, file, files)
	case check.Ecosystem == "cmake":
		return cmakeLeavesOut(check, file, files)
	}
	return ""
}

// inNestedProject returns the folder of a sub-project that lies between the
// check's scope and the file, and that the file belongs to. Discovery leaves
// such a folder in scope when it is too deep or holds source of both kinds.
func inNestedProject(check protocol.Check, file string, files fs.FS) string {
	// A recipe that changes its folder may well run the nested one.
	moves := among("make just", check.Ecosystem) && containsAny(check.Script, "cd ", " -C ", "--prefix", "--manifest-path", "--dir", "--cwd")
	if check.Ecosystem == "" || check.Scope.Languages == nil || moves {
		return ""
	}
	language, nested := judge.Language(file), ""
	for _, dir := range discover.Ancestors(path.Dir(file)) {
		if dir == check.Cwd || slices.Contains(check.Scope.Dirs, dir) {
			return nested
		}
		if discover.Skipped(path.Base(dir)) {
			// What looks like a project among fixtures is the tests' data.
			nested = ""
			continue
		}
		entries, _ := fs.ReadDir(files, dir)
		if nested == "" && slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
			name := entry.Name()
			if !discover.IsManifest(builtin.All().Ecosystems(), name) {
				return false
			}
			if own := slices.Contains(check.Scope.Languages, judge.Language(name)); !own {
				return language == ""
			}
			return (name == "go.mod" || name == "Cargo.toml" || name == "pom.xml") ||
				name == "package.json" && strings.Contains(discover.Text(files, path.Join(dir, name)), `"name"`)
		}) {
			nested = dir
		}
	}
	return ""
}
