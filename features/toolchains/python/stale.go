package python

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"

	"proofmark/features/toolchains/discover"
	"proofmark/protocol"
)

// pythonDoubt explains a package whose installed version differs from its == pin in requirements.txt, or
// returns "". It looks only at a check that starts a virtual environment's Python by its path; uv updates
// its environment by itself.
func pythonDoubt(root string, check protocol.Check, files fs.FS) string {
	python, env, disk := environment(root, check)
	if disk == nil {
		return ""
	}
	unix, _ := fs.Glob(disk, "lib/*/site-packages/*.dist-info")
	windows, _ := fs.Glob(disk, "Lib/site-packages/*.dist-info")
	normal := strings.NewReplacer("-", "_", ".", "_")
	installed := map[string]string{}
	for _, folder := range append(unix, windows...) {
		name, version, _ := strings.Cut(strings.TrimSuffix(path.Base(folder), ".dist-info"), "-")
		installed[normal.Replace(strings.ToLower(name))], _, _ = strings.Cut(version, "+")
	}
	for line := range strings.Lines(discover.Text(files, path.Join(check.Cwd, "requirements.txt"))) {
		line, _, _ = strings.Cut(line, "#")
		name, rest, _ := strings.Cut(line, "==")
		name, _, _ = strings.Cut(strings.TrimSpace(name), "[")
		name = normal.Replace(strings.ToLower(name))
		// A pin with a marker may be meant for another machine.
		pin := strings.Fields(rest)
		if len(pin) == 0 || strings.ContainsAny(rest, ";*+") || installed[name] == "" {
			continue
		}
		if withoutZeros(installed[name]) != withoutZeros(pin[0]) {
			return fmt.Sprintf(
				"%s has %s %s, but requirements.txt asks for %s: run `%s -m pip install -r requirements.txt`",
				env, name, installed[name], pin[0], python)
		}
	}
	return ""
}

// environment finds the virtual environment whose interpreter starts a check. disk is nil if there is none.
func environment(root string, check protocol.Check) (python, env string, disk fs.FS) {
	python, _, _ = strings.Cut(check.Command, " ")
	if strings.Contains(python, "/") {
		env = path.Join(check.Cwd, python, "../..")
		disk, _ = fs.Sub(os.DirFS(root), env)
	}
	return python, env, disk
}

// withoutZeros makes 1.2 and 1.2.0 the same, as they are to pip.
func withoutZeros(version string) string {
	for strings.HasSuffix(version, ".0") {
		version = strings.TrimSuffix(version, ".0")
	}
	return version
}
