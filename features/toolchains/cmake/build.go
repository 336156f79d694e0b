package cmake

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"proofmark/features/toolchains"
	"proofmark/features/toolchains/depfile"
)

// build is what a build folder says of the targets that it has now. All paths are absolute.
type build struct {
	dir string
	// home is the folder of sources for which it was configured.
	home string
	// scripts are the files that CMake read to configure it, and stamp is what it then wrote.
	scripts []string
	stamp   string
	// objects maps each object file to its source and then its headers, and programs each executable to its objects.
	objects, programs map[string][]string
}

// readBuild returns false for a folder that is no build, or whose generator keeps no dependency files.
func readBuild(ctx context.Context, dir string) (build, bool) {
	cache := depfile.Text(filepath.Join(dir, "CMakeCache.txt"))
	b := build{
		dir: dir, home: cached(cache, "CMAKE_HOME_DIRECTORY"),
		objects: map[string][]string{}, programs: map[string][]string{},
	}
	switch generator := cached(cache, "CMAKE_GENERATOR"); {
	case strings.HasSuffix(generator, "Makefiles"):
		b.readMakefiles()
	case generator == "Ninja":
		cmd := exec.CommandContext(ctx, cached(cache, "CMAKE_MAKE_PROGRAM"), "-t", "deps")
		cmd.Dir = dir
		deps, _ := cmd.Output() // Without it no object has a record, which is reported.
		b.readNinja(depfile.Text(filepath.Join(dir, "build.ninja")), string(deps))
	}
	return b, len(b.objects) > 0
}

func cached(cache, name string) string {
	_, rest, _ := strings.Cut(cache, "\n"+name+":")
	line, _, _ := strings.Cut(rest, "\n")
	_, value, _ := strings.Cut(line, "=")
	return strings.TrimSpace(value)
}

func (b *build) abs(files ...string) []string {
	all := make([]string, len(files))
	for i, file := range files {
		all[i] = toolchains.Call{Dir: b.dir}.Abs(file)
	}
	return all
}

// quoted lists the strings between double quotes.
func quoted(text string) (items []string) {
	parts := strings.Split(text, `"`)
	for i := 1; i < len(parts)-1; i += 2 {
		items = append(items, parts[i])
	}
	return items
}

// list returns the items of a variable in a script that CMake generated.
func list(script, name string) []string {
	_, rest, _ := strings.Cut(script, "set("+name)
	if end := strings.Index(rest, "  )"); end >= 0 {
		return quoted(rest[:end])
	}
	return nil
}

func (b *build) readMakefiles() {
	b.stamp = filepath.Join(b.dir, "CMakeFiles", "cmake.check_cache")
	top := depfile.Text(filepath.Join(b.dir, "CMakeFiles", "Makefile.cmake"))
	b.scripts = b.abs(list(top, "CMAKE_MAKEFILE_DEPENDS")...)
	for _, info := range b.abs(list(top, "CMAKE_DEPEND_INFO_FILES")...) {
		// The compiler and the linker run in the folder above the target's CMakeFiles.
		tool := toolchains.Call{Dir: filepath.Join(info, "..", "..", "..")}
		var objects []string
		// Each is a source, its object, the kind of dependency file, and that file.
		for item := range slices.Chunk(list(depfile.Text(info), "CMAKE_DEPENDS_DEPENDENCY_FILES"), 4) {
			if item = b.abs(item...); len(item) == 4 {
				objects, b.objects[item[1]] = append(objects, item[1]), nil
				for _, input := range depfile.Inputs(depfile.Text(item[3])) {
					b.objects[item[1]] = append(b.objects[item[1]], tool.Abs(input))
				}
			}
		}
		tool.Words = strings.Fields(depfile.Text(filepath.Join(info, "..", "link.txt")))
		program := tool.Value("-o")
		if program != "" && !slices.Contains(tool.Words, "-shared") && !slices.Contains(tool.Words, "-dynamiclib") {
			b.programs[tool.Abs(program)] = objects
		}
	}
}

// readNinja reads build.ninja, and what `ninja -t deps` printed, which includes the objects of earlier configurations.
func (b *build) readNinja(manifest, deps string) {
	b.stamp = filepath.Join(b.dir, "build.ninja")
	hide := strings.NewReplacer("$$", "$", "$ ", "\x00", "$:", "\x01")
	show := strings.NewReplacer("\x00", " ", "\x01", ":")
	paths := func(text string) []string {
		files := strings.Fields(text)
		for i, file := range files {
			files[i] = show.Replace(file)
		}
		return b.abs(files...)
	}
	for line := range strings.Lines(manifest) {
		line, isBuild := strings.CutPrefix(line, "build ")
		made, rest, _ := strings.Cut(hide.Replace(line), ": ")
		rule, rest, _ := strings.Cut(rest, " ")
		direct, implicit, _ := strings.Cut(rest, "|")
		switch {
		case !isBuild || strings.TrimSpace(made) == "":
		case rule == "RERUN_CMAKE":
			b.scripts = paths(implicit)
		case strings.Contains(rule, "_EXECUTABLE_LINKER_"):
			b.programs[paths(made)[0]] = paths(direct)
		case strings.Contains(rule, "_COMPILER_"):
			b.objects[paths(made)[0]] = nil
		}
	}
	var object string
	for line := range strings.Lines(deps) {
		if made, _, starts := strings.Cut(line, ": #deps "); starts {
			object = b.abs(made)[0]
		} else if inputs, current := b.objects[object]; current && strings.HasPrefix(line, "    ") {
			b.objects[object] = append(inputs, b.abs(strings.TrimSpace(line))...)
		}
	}
}

// clock remembers when files were last written. It is 0 for one that is missing.
type clock map[string]int64

func (c clock) written(file string) int64 {
	if _, known := c[file]; !known {
		if info, err := os.Stat(file); err == nil {
			c[file] = info.ModTime().UnixNano()
		}
	}
	return c[file]
}

// upToDate reports whether a product was made from its inputs as they are now.
func (c clock) upToDate(product string, inputs []string) bool {
	return len(inputs) > 0 && !slices.ContainsFunc(inputs, func(input string) bool {
		return c.written(input) == 0 || c.written(input) > c.written(product)
	})
}
