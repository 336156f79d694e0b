package node

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"proofmark/features/toolchains"
	"proofmark/features/toolchains/discover"
	"proofmark/protocol"
)

// nodeDoubt compares node_modules, which no snapshot holds, with what the
// manifests and the lock file ask for. A package that is not installed at all
// raises no doubt: the run cannot have used an old copy of it.
func nodeDoubt(root string, check protocol.Check, files fs.FS) string {
	disk := os.DirFS(root)
	lock := findLock(files, check.Cwd)
	stale := func(name, installed, wanted string) string {
		where := ""
		if lock.dir != "." {
			where = " in " + lock.dir
		}
		return fmt.Sprintf("node_modules has %s %s, but %s: run `%s install`%s",
			name, installed, wanted, lock.manager, where)
	}
	for _, dir := range slices.Concat([]string{check.Cwd}, check.Scope.Dirs, check.DependsOn) {
		var manifest struct{ Dependencies, DevDependencies map[string]string }
		_ = json.Unmarshal([]byte(discover.Text(files, path.Join(dir, "package.json"))), &manifest)
		for _, wanted := range []map[string]string{manifest.Dependencies, manifest.DevDependencies} {
			for _, name := range slices.Sorted(maps.Keys(wanted)) {
				place, version := findInstalled(disk, dir, name)
				if version == "" || strings.ContainsAny(wanted[name], ":/") {
					continue
				}
				if !lock.overrides(files, name) && !satisfies(version, wanted[name]) {
					return stale(name, version, path.Join(dir, "package.json")+" asks for "+wanted[name])
				}
				if !isLink(disk, place) && !lock.allows(name, version) {
					return stale(name, version, lock.name+" has another version")
				}
			}
		}
	}
	for _, place := range slices.Sorted(maps.Keys(lock.Packages)) {
		want := lock.Packages[place].Version
		if want == "" || !strings.Contains(place, "node_modules/") {
			continue
		}
		if version := versionAt(disk, path.Join(lock.dir, place)); version != "" && version != want {
			name := place[strings.LastIndex(place, "node_modules/")+len("node_modules/"):]
			return stale(name, version, lock.name+" has "+want)
		}
	}
	return ""
}

// nodeTestsAreEmpty reports whether node:test is the runner and no test file
// declares a test or asserts anything.
func nodeTestsAreEmpty(p toolchains.Pass) bool {
	check, files, commands := p.Check, p.Files, p.Commands()
	if last := commands[len(commands)-1]; last[0] != "node" || !slices.Contains(last, "--test") {
		return false
	}
	seen := false
	return !discover.AnyFile(files, check.Cwd, func(file string) bool {
		if ownLanguage().Of(file) != "javascript" || !ownLanguage().IsTest(file) {
			return false
		}
		seen = true
		for line := range strings.Lines(discover.Text(files, file)) {
			code := strings.TrimSpace(line)
			declaration := strings.HasPrefix(code, "import ") ||
				strings.Contains(code, "= require(") && strings.Count(code, "(") == 1
			if !declaration && !strings.HasPrefix(code, "//") && discover.ContainsAny(code, "(", "throw ") {
				return true
			}
		}
		return false
	}) && seen
}

type lockFile struct {
	dir, name, manager, text string
	// Packages is filled for npm alone, whose lock names every place in node_modules.
	Packages map[string]struct{ Version string }
}

func findLock(files fs.FS, dir string) lockFile {
	kinds := []struct{ file, manager string }{
		{"pnpm-lock.yaml", "pnpm"}, {"bun.lock", "bun"}, {"yarn.lock", "yarn"},
		{"npm-shrinkwrap.json", "npm"}, {"package-lock.json", "npm"},
	}
	for _, above := range discover.Ancestors(dir) {
		for _, kind := range kinds {
			lock := lockFile{dir: above, name: kind.file, manager: kind.manager}
			lock.text = discover.Text(files, path.Join(above, kind.file))
			manifest := discover.Text(files, path.Join(above, "package.json"))
			otherManager := strings.Contains(manifest, `"packageManager"`) &&
				!strings.Contains(manifest, `"`+lock.manager+"@")
			notWorkspace := above != dir && !strings.Contains(manifest, `"workspaces"`) && lock.manager != "pnpm"
			unlisted := above != dir && !strings.Contains(lock.text, strings.TrimPrefix(dir, above+"/"))
			if lock.text == "" || otherManager || notWorkspace || unlisted && lock.manager != "yarn" {
				continue
			}
			if lock.manager == "npm" {
				_ = json.Unmarshal([]byte(lock.text), &lock)
			}
			return lock
		}
	}
	return lockFile{dir: dir, manager: "npm"}
}

// allows reports whether the lock file allows a version of a package.
// Any version is allowed of a package that the lock file does not list.
func (lock lockFile) allows(name, version string) bool {
	switch lock.manager {
	case "pnpm", "bun":
		return !strings.Contains(lock.text, name+"@") || discover.ContainsAny(lock.text,
			name+"@"+version+":", name+"@"+version+"(", name+"@"+version+"'", name+"@"+version+`"`)
	case "yarn":
		known := false
		for entry := range strings.SplitSeq(lock.text, "\n\n") {
			if strings.HasPrefix(strings.TrimLeft(entry, "\n\""), name+"@") {
				known = true
				if discover.ContainsAny(entry+"\n", `version "`+version+`"`, "version: "+version+"\n", "@workspace:") {
					return true
				}
			}
		}
		return !known
	}
	return true
}

// overrides reports whether the workspace forces a version of a package, whatever its members ask for.
func (lock lockFile) overrides(files fs.FS, name string) bool {
	text := discover.Text(files, path.Join(lock.dir, "package.json")) +
		discover.Text(files, path.Join(lock.dir, "pnpm-workspace.yaml"))
	for _, key := range []string{`"overrides"`, `"resolutions"`, "\noverrides:"} {
		if _, rest, found := strings.Cut(text, key); found {
			if rest, _, _ = strings.Cut(rest, "}"); strings.Contains(rest, name) {
				return true
			}
		}
	}
	return false
}

// findInstalled finds a package as Node does, from dir upwards.
func findInstalled(disk fs.FS, dir, name string) (place, version string) {
	for _, above := range discover.Ancestors(dir) {
		place = path.Join(above, "node_modules", name)
		if version = versionAt(disk, place); version != "" {
			break
		}
	}
	return place, version
}

// isLink reports whether an installed package is one of the workspace's own.
func isLink(disk fs.FS, place string) bool {
	target, err := fs.ReadLink(disk, place)
	return err == nil && !strings.Contains(target, "node_modules")
}

func versionAt(disk fs.FS, place string) string {
	var manifest struct{ Version string }
	_ = json.Unmarshal([]byte(discover.Text(disk, path.Join(place, "package.json"))), &manifest)
	return manifest.Version
}

// satisfies reports whether a version may lie in an npm range. A range of a
// form that it does not know, such as a tag, holds every version.
func satisfies(version, allowed string) bool {
	installed, errVersion := semver.NewVersion(version)
	wanted, errRange := semver.NewConstraint(allowed)
	if errVersion != nil || errRange != nil {
		return true
	}
	wanted.IncludePrerelease = true
	return wanted.Check(installed)
}
