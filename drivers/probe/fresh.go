package probe

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Loaded is a workspace file that the process has loaded, or that a script it
// has loaded was built from.
type Loaded struct {
	// File is workspace-relative.
	File string
	// Digest is the SHA-256 of what was loaded, if that is known.
	Digest string
	// At is no later than the moment of loading. It is zero where the file's
	// times say nothing, as for a copy in an image; then only Digest counts.
	At time.Time
}

// loadedVersions holds the digest of each file from when it was first found current,
// so that any later change shows whatever its times, and undoing it is no change.
type loadedVersions map[Loaded]string

// outdated returns the files that are no longer what the process loaded.
func (l loadedVersions) outdated(root string, loaded []Loaded) []string {
	return names(keep(loaded, func(f Loaded) bool {
		return !isFrameworkOutput(f.File) && !l.current(filepath.Join(root, f.File), f)
	}))
}

// isFrameworkOutput reports whether a file lies in a folder that a dev server rewrites as it runs.
// The sources behind it are checked instead.
func isFrameworkOutput(file string) bool {
	return slices.ContainsFunc(strings.Split(filepath.ToSlash(file), "/"), func(folder string) bool {
		return slices.Contains([]string{
			".next", ".nuxt", ".svelte-kit", ".astro", ".vite", ".angular", ".react-router", ".nitro",
		}, folder)
	})
}

func (l loadedVersions) current(path string, f Loaded) bool {
	digest := Digest(path)
	if known, ok := l[f]; ok || digest == "" {
		return ok && known == digest
	}
	// The time is read after the text, so an edit between the two counts as a change.
	if changed, err := changeTime(path); digest != f.Digest && (err != nil || !changed.Before(f.At)) {
		return false
	}
	l[f] = digest
	return true
}

// Digest returns the SHA-256 of a regular file, or "" if it cannot be read.
func Digest(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	sum := sha256.New()
	if _, err := io.Copy(sum, file); err != nil {
		return ""
	}
	return hex.EncodeToString(sum.Sum(nil))
}

func names(loaded []Loaded) []string {
	var files []string
	for _, f := range loaded {
		files = append(files, f.File)
	}
	slices.Sort(files)
	return slices.Compact(files)
}
