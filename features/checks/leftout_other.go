package checks

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"proofmark/features/judge"
	"proofmark/features/toolchains/discover"
	"proofmark/protocol"
)

// rustLeavesOut follows a file up to the root of its crate.
func rustLeavesOut(check protocol.Check, file string, files fs.FS) string {
	crate := nearest(files, path.Dir(file), "Cargo.toml")
	rel := strings.TrimPrefix(file, crate+"/")
	manifest := discover.Text(files, path.Join(crate, "Cargo.toml"))
	top, _, _ := strings.Cut(rel, "/")
	switch {
	case crate == "" || !strings.HasSuffix(file, ".rs"):
		return ""
	case top == "benches" && !strings.Contains(check.Command, "--all-targets"), top == "examples" && check.Kind == protocol.KindBuild:
		return "`" + check.Command + "` does not build " + top
	}
	if why := targetIsOff(check, crate, manifest, rel, files); why != "" {
		return why
	}
	switch {
	case top == "tests":
		return strayRustTest(crate, file, files)
	case !among("src benches examples build.rs", top) && !strings.Contains(manifest, `.rs"`):
		return strayRustFile(crate, file, files)
	case top != "src" || discover.Within("src/bin", rel) || strings.Contains(manifest, `"src/`) && !containsAny(manifest, "src/lib.rs", "src/main.rs"):
		return ""
	}
	src := path.Join(crate, "src")
	for module := strings.TrimSuffix(strings.TrimSuffix(file, ".rs"), "/mod"); module != src; module = path.Dir(module) {
		parent, name := path.Dir(module), path.Base(module)
		owners := []string{parent + ".rs", parent + "/mod.rs"}
		if parent == src {
			if owners = []string{src + "/lib.rs", src + "/main.rs"}; name == "lib" || name == "main" {
				return ""
			}
		}
		text := discover.Text(files, owners[0]) + "\n" + discover.Text(files, owners[1])
		conditions := moduleConditions(text, name)
		if len(conditions) > 0 && !slices.ContainsFunc(conditions, func(condition string) bool { return !isOff(condition, check, crate, files) }) {
			return "#[cfg(" + conditions[0] + ")] keeps `mod " + name + "` out of this build"
		}
		if text == "\n" || len(conditions) > 0 || strings.Contains(manifest, name+".rs") {
			continue
		}
		// It may be brought in by #[path] or include!, from anywhere in the crate.
		if anyFile(files, src, func(other string) bool { return strings.Contains(discover.Text(files, other), path.Base(file)+`"`) }) || strings.Contains(text, "automod") {
			return ""
		}
		return "no `mod " + name + ";` brings it into the crate"
	}
	return ""
}

// strayRustFile finds source outside Cargo's folders that nothing names, by
// itself or by its folder.
func strayRustFile(crate, file string, files fs.FS) string {
	top, _, _ := strings.Cut(strings.TrimPrefix(file, crate+"/"), "/")
	if len(moduleConditions(discover.Text(files, path.Join(crate, "build.rs")), strings.TrimSuffix(top, ".rs"))) > 0 ||
		anyFile(files, crate, func(other string) bool {
			return other != file && (path.Ext(other) == ".rs" || path.Base(other) == "Cargo.toml") &&
				containsAny(discover.Text(files, other), path.Base(file)+`"`, `"`+top+"/", "/"+top+"/")
		}) {
		return ""
	}
	return "it is in none of Cargo's targets"
}

// strayRustTest finds tests in a folder below tests that no target brings in.
// Cargo looks there only for main.rs.
func strayRustTest(crate, file string, files fs.FS) string {
	tests, name := path.Join(crate, "tests"), path.Base(strings.TrimSuffix(strings.TrimSuffix(file, ".rs"), "/mod"))
	if path.Dir(file) == tests || name == "main" || !containsAny(discover.Text(files, file), "#[test]", "::test]") {
		return ""
	}
	if anyFile(files, crate, func(other string) bool {
		if other == file || path.Ext(other) != ".rs" && path.Base(other) != "Cargo.toml" {
			return false
		}
		text := discover.Text(files, other)
		return discover.Within(tests, other) && len(moduleConditions(text, name)) > 0 || containsAny(text, path.Base(file)+`"`, `*.rs"`, "automod")
	}) {
		return ""
	}
	return "no `mod " + name + ";` brings it into a test target"
}

// cmakeLeavesOut looks for a source file's name in the lists and in the other sources.
func cmakeLeavesOut(check protocol.Check, file string, files fs.FS) string {
	name := path.Base(file)
	if !among(".c .cc .cpp .cxx", path.Ext(name)) {
		return ""
	}
	stem := strings.TrimSuffix(name, path.Ext(name))
	if anyFile(files, check.Cwd, func(other string) bool {
		if path.Base(other) != "CMakeLists.txt" && path.Ext(other) != ".cmake" {
			return false
		}
		var text strings.Builder
		for line := range strings.Lines(discover.Text(files, other)) {
			line, _, _ = strings.Cut(line, "#")
			text.WriteString(line + " ")
		}
		words := strings.FieldsFunc(text.String(), func(r rune) bool { return strings.ContainsRune(" \t\n()\"/;}", r) })
		// A name may be put together from a variable and the extension.
		computed := strings.Contains(text.String(), "}"+path.Ext(name)) && strings.Contains(text.String(), stem[strings.LastIndex(stem, "_")+1:])
		return computed || slices.Contains(words, name) || containsAny(strings.ToUpper(text.String()), "GLOB", "AUX_SOURCE_DIRECTORY")
	}) || anyFile(files, check.Cwd, func(other string) bool {
		return judge.Language(other) == "c" && strings.Contains(discover.Text(files, other), name+`"`)
	}) {
		return ""
	}
	return "no CMakeLists.txt names it"
}

// pythonLeavesOut finds the test files that the runner does not collect.
func pythonLeavesOut(check protocol.Check, file string, files fs.FS) string {
	name, rel := path.Base(file), strings.TrimPrefix(file, check.Cwd+"/")
	if !strings.HasSuffix(name, ".py") {
		return ""
	}
	if !strings.HasSuffix(check.ID, "python:unittest") || !strings.HasPrefix(name, "test_") && !strings.HasSuffix(name, "_test.py") {
		return runnersLeaveOut(check, file, files)
	}
	words, start := strings.Fields(check.Command), "."
	if i := slices.Index(words, "-s"); i >= 0 && i+1 < len(words) {
		start = words[i+1]
	}
	text := discover.Text(files, file)
	collected := discover.Within(start, rel) && strings.Contains(text, "class ") && slices.Contains(words, "-p") != strings.HasPrefix(name, "test_")
	for dir := path.Dir(rel); collected && dir != start; dir = path.Dir(dir) {
		collected = discover.Exists(files, path.Join(check.Cwd, dir, "__init__.py"))
	}
	if !collected {
		return "unittest does not collect it"
	}
	return ""
}

// nearest returns the closest folder, from dir upwards, that holds name, or "".
func nearest(files fs.FS, dir, name string) string {
	for _, above := range discover.Ancestors(dir) {
		if discover.Exists(files, path.Join(above, name)) {
			return above
		}
	}
	return ""
}

func anyFile(files fs.FS, dir string, is func(file string) bool) bool {
	found := false
	_ = fs.WalkDir(files, dir, func(file string, entry fs.DirEntry, err error) error {
		if found = err == nil && !entry.IsDir() && is(file); found {
			return fs.SkipAll
		}
		return nil
	})
	return found
}
