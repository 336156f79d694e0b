package node

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"path/filepath"
	"strings"
)

// buildInfo is a .tsbuildinfo file. Before TypeScript 5.6 its lists are nested under Program.
type buildInfo struct {
	Program   *buildInfo
	FileNames []string
	// FileInfos gives each file's digest, alone or as the version of an object.
	FileInfos []any
	// Root holds names only if the project is not incremental.
	Root []any
}

// checkedBefore lists the files that an earlier run of tsc checked.
// `tsc -b` reads no source of a project that is up to date.
func checkedBefore(file string) []string {
	var info buildInfo
	if json.Unmarshal([]byte(readFile(file)), &info) != nil {
		return nil
	}
	if info.Program != nil {
		info = *info.Program
	}
	var files []string
	for _, root := range info.Root {
		if name, ok := root.(string); ok {
			files = append(files, filepath.Join(filepath.Dir(file), name))
		}
	}
	for i, name := range info.FileNames[:min(len(info.FileNames), len(info.FileInfos))] {
		version := info.FileInfos[i]
		if object, ok := version.(map[string]any); ok {
			version = object["version"]
		}
		// tsc compares file times, so it may have skipped a file that has changed.
		if source := filepath.Join(filepath.Dir(file), name); !strings.Contains(name, "node_modules/") {
			digest := sha256.Sum256([]byte(strings.TrimPrefix(readFile(source), "\ufeff")))
			if version == hex.EncodeToString(digest[:]) {
				files = append(files, source)
			}
		}
	}
	return files
}
