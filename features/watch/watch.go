// Package watch says which of the workspace's lines the programs of a cycle run, while they
// keep running.
//
// A program is started with an observer that logs to a folder of its own. Any
// number of processes may read that folder, each at its own pace: Python logs
// a line as it runs, and Node logs its counts when it is asked to. So does
// a program that a toolchain has built with an observer of its own.
package watch

import (
	"embed"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"proofmark/features/toolchains"
)

//go:embed observer/*.cjs observer/*.py
var observer embed.FS

// Files of a folder, beside the logs.
const (
	// askFile grows by a byte with each request for Node's counts, and roundFile then holds its size for Python.
	askFile, roundFile = "ask", "round"
	// startFile holds the size of each log at the moment when the program had started.
	startFile = "start"
)

// Install writes the observers to a new folder, and returns the variables that make the programs of a
// shell line load them. getenv gives the variables that the line would have had.
func Install(set toolchains.Set, dir, root, line string, getenv func(string) string) (map[string]string, error) {
	scripts, _ := fs.Sub(observer, "observer") // The name is valid.
	root, err := filepath.EvalSymlinks(root)
	write := func(name string, data []byte) error { return os.WriteFile(filepath.Join(dir, name), data, 0o600) }
	err = errors.Join(err, os.MkdirAll(dir, 0o700), os.CopyFS(dir, scripts),
		write("root", []byte(root)), write(askFile, nil), write(roundFile, make([]byte, 8)))
	preload := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(filepath.Join(dir, "preload.cjs"))
	search := dir
	if own := getenv("PYTHONPATH"); own != "" {
		search += string(os.PathListSeparator) + own
	}
	env := map[string]string{
		"NODE_OPTIONS": strings.TrimSpace(getenv("NODE_OPTIONS") + ` --require "` + preload + `"`),
		"PYTHONPATH":   search,
	}
	for _, toolchain := range set {
		if toolchain.Follow != nil {
			more, failed := toolchain.Follow(dir, line, getenv)
			maps.Copy(env, more)
			err = errors.Join(err, failed)
		}
	}
	return env, err
}
