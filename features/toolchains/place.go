package toolchains

import (
	"fmt"
	"os"
	"path"
	"path/filepath"

	"proofmark/features/toolchains/output"
	"proofmark/features/toolchains/shell"
)

// maxManifest is the size of the largest manifest that is read.
const maxManifest = 4 << 20

// Place is a check's folder on disk, ignored files included. It serves to tell a dependency that is
// declared but not installed, which an install cures, from an import of something undeclared.
type Place struct {
	Root, Cwd string
	// Launchers are those of every toolchain. They are filled in before a toolchain's Problem is asked.
	Launchers shell.Launchers
}

// Folders lists the check's folder and those above it in the workspace.
func (p Place) Folders() []string {
	folders := []string{path.Clean(p.Cwd)}
	for dir := folders[0]; dir != path.Dir(dir); dir = path.Dir(dir) {
		folders = append(folders, path.Dir(dir))
	}
	return folders
}

// Read returns a manifest's text, or "" if there is none.
func (p Place) Read(dir, name string) string {
	file := filepath.Join(p.Root, dir, name)
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() > maxManifest {
		return ""
	}
	data, _ := os.ReadFile(file)
	return output.Plain(string(data))
}

// FirstStep tells the user to run the command that is paired with the nearest of the files, such as
// `npm ci` for package-lock.json. If there is none of them, it returns otherwise.
func (p Place) FirstStep(otherwise string, commandByFile ...[2]string) string {
	for _, dir := range p.Folders() {
		for _, pair := range commandByFile {
			if p.Has(dir, pair[0]) {
				return fmt.Sprintf("run `%s`%s", pair[1], In(dir))
			}
		}
	}
	return otherwise
}

// In names a folder at the end of a step, unless it is the workspace itself.
func In(dir string) string {
	if dir == "" || dir == "." {
		return ""
	}
	return " in " + dir
}

// Has reports whether a path from the workspace's root exists.
func (p Place) Has(elements ...string) bool {
	_, err := os.Stat(filepath.Join(p.Root, filepath.Join(elements...)))
	return err == nil
}

// Fetch is the problem of a check whose dependencies could not be downloaded.
func (p Place) Fetch(command string) string {
	return "dependencies could not be downloaded: with the network up, run `" + command + "`" + In(p.Cwd)
}
