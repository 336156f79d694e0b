package python

import (
	"encoding/binary"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	files "proofmark/features/workspace"
	"proofmark/protocol"
)

// dropDoubtfulBytecode keeps Python from testing old code. Python trusts its
// cache when the source has the same size and was changed in the same second,
// so it misses a quick edit such as "+" to "-". It also misses a later edit
// by a tool that puts the file's old time back.
func dropDoubtfulBytecode(dir string, check protocol.Check) {
	eachBytecode(dir, check, func(name string, cache, source fs.FileInfo) {
		if sameSecond(cache, source) || cache.ModTime().Before(files.ChangeTime(source)) && isTrusted(name, source) {
			_ = os.Remove(name)
		}
	})
}

func sameSecond(cache, source fs.FileInfo) bool {
	return cache.ModTime().Unix() == source.ModTime().Unix()
}

// isTrusted reports whether Python would use a .pyc file: its header holds the source's current time and
// size.
func isTrusted(name string, source fs.FileInfo) bool {
	data, _ := os.ReadFile(name)
	return len(data) >= 16 && int64(binary.LittleEndian.Uint32(data[8:])) == source.ModTime().Unix() &&
		int64(binary.LittleEndian.Uint32(data[12:])) == source.Size()
}

// bytecodeDoubt looks for a .pyc file that Python uses although its source was written later. It is for the
// agent's own runs, before which Proofmark could not delete such files.
func bytecodeDoubt(dir string, check protocol.Check) (doubt string) {
	eachBytecode(dir, check, func(name string, cache, source fs.FileInfo) {
		if !sameSecond(cache, source) {
			return
		}
		// The header ends with the size of the source.
		data, _ := os.ReadFile(name)
		sameSize := len(data) >= 16 && int64(binary.LittleEndian.Uint32(data[12:])) == source.Size()
		if cache.ModTime().Before(source.ModTime()) && sameSize {
			doubt = "Python's cache holds an older " + source.Name() + ": run `proofmark verify`"
		}
	})
	return doubt
}

// eachBytecode calls visit for each .pyc file below dir whose source exists, if the check may run Python.
func eachBytecode(dir string, check protocol.Check, visit func(name string, cache, source fs.FileInfo)) {
	text := check.Ecosystem + " " + check.Command + " " + check.Script
	// A configured check belongs to no ecosystem, and may start Python from a script.
	if check.Ecosystem != "" && !strings.Contains(text, "python") && !strings.Contains(text, "pytest") {
		return
	}
	_ = filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == dir {
			return nil // Python cannot read there either.
		}
		base := entry.Name()
		if entry.IsDir() && (base[0] == '.' || base == "site-packages" || base == "node_modules") {
			return fs.SkipDir
		}
		if !strings.HasSuffix(base, ".pyc") || filepath.Base(filepath.Dir(name)) != "__pycache__" {
			return nil
		}
		module, _, _ := strings.Cut(base, ".")
		source, sourceErr := os.Stat(filepath.Join(name, "..", "..", module+".py"))
		if cache, err := entry.Info(); err == nil && sourceErr == nil {
			visit(name, cache, source)
		}
		return nil
	})
}
