package jvm

import (
	"io/fs"
	"path"
	"slices"

	"proofmark/features/toolchains/discover"
)

func reports(dir fs.FS) []string {
	manifests := slices.Concat(maven().Manifests, gradle().Manifests)
	if !slices.ContainsFunc(manifests, func(name string) bool { return discover.Exists(dir, name) }) {
		return nil
	}
	var globs []string
	for _, module := range modules(dir, ".", maxModuleDepth) {
		for _, folder := range []string{"target/surefire-reports", "target/failsafe-reports", "build/test-results/*"} {
			globs = append(globs, path.Join(module, folder, "TEST-*.xml"))
		}
	}
	return globs
}

// maxModuleDepth is how deep Maven's and Gradle's modules are looked for.
const maxModuleDepth = 4

// modules lists the folders that may be a Maven or Gradle module.
func modules(files fs.FS, folder string, depth int) []string {
	found := []string{folder}
	entries, _ := fs.ReadDir(files, folder)
	for _, entry := range entries {
		name := entry.Name()
		neverModule := slices.Contains([]string{"src", "build", "target", "node_modules"}, name)
		if depth > 0 && entry.IsDir() && name[0] != '.' && !neverModule {
			found = append(found, modules(files, path.Join(folder, name), depth-1)...)
		}
	}
	return found
}
