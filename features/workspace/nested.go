package workspace

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"proofmark/protocol"
)

// nestedProject returns the project around start, if the repository above ignores it or is rooted
// at the home folder. The project is the nearest folder with settings, or else with a build file.
// Without this, a dotfiles repository would make the home folder one workspace, and trusting one
// project would trust them all.
func nestedProject(repo Workspace, start string, known protocol.Folders) (project string, found bool) {
	folders := foldersOutsideRepo(repo, start, known)
	hasBuildFile := func(dir string) bool { return holdsBuildFile(dir, known.BuildFiles) }
	for _, marked := range []func(string) bool{hasProjectConfig, hasBuildFile} {
		for _, dir := range slices.Backward(folders) {
			if marked(dir) {
				return dir, true
			}
		}
	}
	return "", false
}

// foldersOutsideRepo lists the folders on the way from the root down to start that
// the repository ignores, or all of them if the root is the home folder.
func foldersOutsideRepo(repo Workspace, start string, known protocol.Folders) []string {
	rel, inside := repo.below(start)
	if !inside || rel == "." {
		return nil
	}
	home, _ := os.UserHomeDir() // without one, no root is the home folder
	unclaimed := SameFile(repo.Root, home)
	own := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git", "ignore")
	rules := slices.Concat(readIgnore("", own), readIgnore("", filepath.Join(repo.CommonDir, "info", "exclude")))
	var folders []string
	dir := ""
	for name := range strings.SplitSeq(rel, "/") {
		if !unclaimed {
			rules = append(rules, readIgnore(dir, repo.Abs(path.Join(dir, ".gitignore")))...)
		}
		dir = path.Join(dir, name)
		if unclaimed = unclaimed || rules.Ignore(dir, true); !unclaimed {
			continue
		}
		if isInstalledOrBuilt(repo.Abs(dir), known) {
			break
		}
		folders = append(folders, repo.Abs(dir))
	}
	return folders
}

// readIgnore takes a file that cannot be read for an empty one, as git does.
func readIgnore(dir, file string) IgnoreRules {
	const maxSize = 8 << 20
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() > maxSize {
		return nil
	}
	data, _ := os.ReadFile(file)
	return ParseIgnore(dir, string(data))
}

// isInstalledOrBuilt reports a folder whose build files are nobody's project:
// they came with a dependency, or a build wrote them.
func isInstalledOrBuilt(dir string, known protocol.Folders) bool {
	names, markers := []string{".git", "vendor", "dist"}, append([]string{"CACHEDIR.TAG"}, known.BuildMarkers...)
	for _, installed := range known.Installed {
		// The name is enough here: a mistake only leaves the folder with the repository around it.
		if installed.Name != "" {
			names = append(names, installed.Name)
		} else {
			markers = append(markers, installed.Marker)
		}
	}
	return slices.Contains(names, filepath.Base(dir)) || slices.ContainsFunc(markers, func(marker string) bool {
		_, err := os.Lstat(filepath.Join(dir, marker))
		return err == nil
	})
}

// holdsBuildFile reports whether dir holds one of these build files, or Swift's, which has no toolchain.
func holdsBuildFile(dir string, buildFiles []string) bool {
	entries, _ := os.ReadDir(dir) // a folder that is not made yet has none
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		name := entry.Name()
		return name == "Package.swift" || slices.Contains(buildFiles, name) ||
			slices.Contains(buildFiles, "*"+path.Ext(name))
	})
}
