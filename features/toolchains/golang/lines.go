package golang

import (
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"proofmark/features/coverage"
	"proofmark/features/toolchains"
	"proofmark/features/toolchains/discover"
	"proofmark/protocol"
)

// maxArguments bounds a list of packages, in bytes: Windows takes 32 KB in all.
const maxArguments = 24 << 10

func measures(check protocol.Check, file string) bool {
	words := goTestWords(check)
	return path.Ext(file) == ".go" && words != nil &&
		!slices.ContainsFunc(words, func(word string) bool { return strings.Contains(word, "-cover") || word == "-C" })
}

// measure adds coverage of the changed packages to the run, and returns a function that reads the
// profile afterwards. With -coverpkg, Go drops the cached pass of every package on the command line
// when a covered one changes. So the packages that cannot reach a changed one are tested by a
// second, plain command.
func measure(x *toolchains.Execution, packages []listedPackage) func() []protocol.FileCoverage {
	module, _ := importName(x.Files, path.Join(x.Check.Cwd, "_.go"))
	var changed, paths []string
	for _, file := range x.Measure {
		if dir, name := importName(x.Files, file); dir == module && name != "" && measures(x.Check, file) {
			changed, paths = append(changed, path.Dir(name)), append(paths, file)
		}
	}
	// Cover only packages that the tests build anyway. -coverpkg would compile any other, and its
	// errors would fail a run that otherwise passes.
	changed = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(changed))), func(id string) bool {
		return !slices.ContainsFunc(packages, func(p listedPackage) bool { return p.ImportPath == id })
	})
	if why := whyNotMeasure(x, packages, changed); why != "" {
		return func() []protocol.FileCoverage { return coverage.NotMeasured(paths, why) }
	}
	profile, covered := filepath.Join(x.Scratch, "profile"), strings.Join(changed, ",")
	if len(covered) > maxArguments/4 {
		covered = "./..."
	}
	plain := x.Parts[0]
	near, far := splitPackages(packages, changed)
	if len(far) == 0 {
		near = nil
	}
	x.Parts[0].Argv = withPackages(plain.Argv, near, "-coverpkg="+covered, "-coverprofile="+profile)
	if near != nil {
		plain.Argv = withPackages(plain.Argv, far)
		x.Parts = append(x.Parts, plain)
	}
	return func() []protocol.FileCoverage {
		files := x.ReadReport(profile, "Go's coverage profile", paths, "")
		for i, file := range files {
			// A profile lacks the files that have no statement, and those that were not built.
			noLines := len(file.Hit)+len(file.Missed) == 0
			if file.NotMeasured == "" && noLines && len(x.Outline(file.Path).Functions) > 0 {
				files[i].NotMeasured = x.Check.ID + " does not build it"
			}
		}
		return files
	}
}

func whyNotMeasure(x *toolchains.Execution, packages []listedPackage, changed []string) string {
	if len(changed) == 0 {
		return x.Check.ID + " does not build it"
	}
	if strings.Contains(x.Getenv("GOFLAGS"), "-cover") {
		return "GOFLAGS sets coverage flags of its own; " + coverage.NameReport
	}
	for _, p := range packages {
		for _, file := range p.paths(p.TestGoFiles, p.XTestGoFiles) {
			if !p.named() {
				break
			}
			if rel, _ := x.Rel(file); strings.Contains(discover.Text(x.Files, rel), "testing."+"CoverMode()") {
				return rel + " calls testing.CoverMode, so measuring could change what it tests"
			}
		}
	}
	return ""
}

// splitPackages divides the packages on the command line into those whose tests can reach a changed
// one and the rest. It returns neither if `go list` reported an error or a list is too long.
func splitPackages(all []listedPackage, changed []string) (near, far []string) {
	if slices.ContainsFunc(all, func(p listedPackage) bool { return p.Error != nil }) {
		return nil, nil
	}
	importers := map[string][]string{}
	for _, p := range all {
		for _, name := range p.Imports {
			importers[name] = append(importers[name], p.ImportPath)
		}
	}
	reaches := map[string]bool{}
	for queue := slices.Clone(changed); len(queue) > 0; queue = queue[1:] {
		if !reaches[queue[0]] {
			reaches[queue[0]], queue = true, append(queue, importers[queue[0]]...)
		}
	}
	for _, p := range all {
		if !p.named() {
			continue
		}
		imports := slices.Concat([]string{p.ImportPath}, p.TestImports, p.XTestImports)
		if slices.ContainsFunc(imports, func(id string) bool { return reaches[id] }) {
			near = append(near, p.ImportPath)
		} else {
			far = append(far, p.ImportPath)
		}
	}
	if max(len(strings.Join(near, " ")), len(strings.Join(far, " "))) > maxArguments {
		return nil, nil
	}
	return near, far
}

// importName returns the folder of a Go file's module, and the file's name in a profile.
func importName(files fs.FS, file string) (module, name string) {
	for dir := file; path.Ext(file) == ".go" && dir != "."; {
		dir = path.Dir(dir)
		if text, err := fs.ReadFile(files, path.Join(dir, "go.mod")); err == nil {
			return dir, path.Join(modfile.ModulePath(text), strings.TrimPrefix(file, dir+"/"))
		}
	}
	return "", ""
}

func reportedName(files fs.FS, file string) string {
	_, name := importName(files, file)
	return name
}
