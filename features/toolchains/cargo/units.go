package cargo

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"proofmark/features/toolchains"
	"proofmark/features/toolchains/depfile"
)

// unit is one of Cargo's messages about something that it built.
type unit struct {
	Reason     string
	Success    bool
	Package    string `json:"package_id"`
	Manifest   string `json:"manifest_path"`
	OutDir     string `json:"out_dir"`
	Executable string
	Filenames  []string
	Target     struct {
		Name string
		Kind []string
		Root string `json:"src_path"`
	}
	// inputs are the files that rustc read, and watched those that the package's build script says it reads.
	inputs, watched []string
}

// readUnits lists the units that Cargo built from the workspace's own packages. whole says that the build
// finished, and that the inputs of every unit were found.
func readUnits(x *toolchains.Execution, answer string) (units []unit, whole bool) {
	lost := false
	for line := range strings.Lines(answer) {
		var u unit
		if json.Unmarshal([]byte(line), &u) != nil {
			continue
		}
		switch u.Reason {
		case "build-finished":
			whole = u.Success
		case "build-script-executed":
			if i := slices.IndexFunc(units, func(script unit) bool { return script.Package == u.Package }); i >= 0 {
				units[i].watched = watched(filepath.Dir(units[i].Manifest), u.OutDir)
			}
		case "compiler-artifact":
			if _, inside := x.Rel(u.Manifest); inside {
				u.inputs = u.readInputs()
				units, lost = append(units, u), lost || len(u.inputs) == 0
			}
		}
	}
	return units, whole && !lost
}

// watched lists the files that a build script named with rerun-if-changed. dir is its package's folder.
func watched(dir, outDir string) (files []string) {
	for line := range strings.Lines(depfile.Text(filepath.Join(outDir, "..", "output"))) {
		key, file, _ := strings.Cut(strings.TrimSpace(line), "=")
		if key == "cargo:rerun-if-changed" || key == "cargo::rerun-if-changed" {
			files = append(files, toolchains.Call{Dir: dir}.Abs(file))
		}
	}
	return files
}

// readInputs lists the files that rustc read for the unit, from the dep-info (.d) file that it wrote with
// the artifact. The same folder holds those of older builds, which must not be used.
func (u unit) readInputs() []string {
	for _, artifact := range u.Filenames {
		inputs := depfile.Inputs(depfile.Text(u.depInfo(artifact)))
		if len(inputs) == 0 {
			continue
		}
		// The crate's root comes first, and so shows in which folder rustc ran.
		rustc := toolchains.Call{Dir: filepath.Dir(u.Manifest)}
		for rustc.Abs(inputs[0]) != filepath.Clean(u.Target.Root) {
			if rustc.Dir == filepath.Dir(rustc.Dir) {
				return nil
			}
			rustc.Dir = filepath.Dir(rustc.Dir)
		}
		for i, input := range inputs {
			inputs[i] = rustc.Abs(input)
		}
		return inputs
	}
	return nil
}

// depInfo returns the path of an artifact's dep-info file. Cargo names some artifacts
// by a link or a copy, without the hash that tells one build from another.
func (u unit) depInfo(artifact string) string {
	crate, dir := strings.ReplaceAll(u.Target.Name, "-", "_"), filepath.Dir(artifact)
	beside := func(file string) string {
		name := strings.TrimSuffix(filepath.Base(file), filepath.Ext(file))
		for _, name := range []string{name, strings.TrimPrefix(name, "lib")} {
			if strings.HasPrefix(name, crate+"-") || name == crate && filepath.Base(filepath.Dir(file)) == "deps" {
				return filepath.Join(filepath.Dir(file), name+".d")
			}
		}
		return ""
	}
	if info := beside(artifact); info != "" {
		return info
	}
	files := append(toolchains.FilesEndingIn(filepath.Join(dir, "deps"), ""), toolchains.FilesEndingIn(dir, "")...)
	for _, same := range []func(a, b string) bool{isLink, isCopy} {
		for _, file := range files {
			if info := beside(file); info != "" && same(file, artifact) {
				return info
			}
		}
	}
	return ""
}

func isLink(a, b string) bool {
	first, _ := os.Stat(a)
	second, _ := os.Stat(b)
	return os.SameFile(first, second) // It is false for a file that is missing.
}

func isCopy(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	if errA != nil || errB != nil || first.Size() != second.Size() {
		return false
	}
	one, errA := os.ReadFile(a)
	other, errB := os.ReadFile(b)
	return errA == nil && errB == nil && bytes.Equal(one, other)
}

// fileOf returns the source file of a test such as cart::tests::adds: that of the innermost module that has
// a file of its own, or else the crate's root.
func (u unit) fileOf(test string) string {
	file, dir := u.Target.Root, filepath.Dir(u.Target.Root)
	modules := strings.Split(test, "::")
	for _, module := range modules[:len(modules)-1] {
		dir = filepath.Join(dir, strings.TrimPrefix(module, "r#"))
		for _, candidate := range []string{dir + ".rs", filepath.Join(dir, "mod.rs")} {
			if slices.Contains(u.inputs, candidate) {
				file = candidate
			}
		}
	}
	return file
}
