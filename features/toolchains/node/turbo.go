package node

import (
	"encoding/json"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"proofmark/features/toolchains"
	"proofmark/features/toolchains/discover"
	"proofmark/protocol"
)

type turboTask struct{ DependsOn, Inputs []string }

// turboMayReplay reports whether Turborepo may replay an old result of a check.
// It hashes the packages that a task's own package uses only if the task
// depends on a task of theirs, and only those files that its inputs name.
func turboMayReplay(check protocol.Check, files fs.FS) bool {
	text := check.Command + "\n" + check.Script
	if !toolchains.Mentions(check, "turbo") || strings.Contains(text, "--force") {
		return false
	}
	tasks := turboTasks(files, check.Cwd)
	named := false
	for name := range tasks {
		if toolchains.Mentions(check, name[strings.IndexByte(name, '#')+1:]) {
			if named = true; !seesDependencies(tasks, name, 0) {
				return true
			}
		}
	}
	return !named && len(tasks) > 0
}

func turboTasks(files fs.FS, dir string) map[string]turboTask {
	var config struct{ Tasks, Pipeline map[string]turboTask }
	for _, name := range []string{"turbo.json", "turbo.jsonc"} {
		// Turborepo itself fails on a broken one.
		plain, _ := hujson.Standardize([]byte(discover.Text(files, path.Join(nearest(files, dir, name), name)) + "\n"))
		_ = json.Unmarshal(plain, &config)
	}
	if config.Tasks == nil {
		return config.Pipeline
	}
	return config.Tasks
}

func seesDependencies(tasks map[string]turboTask, name string, depth int) bool {
	task := tasks[name]
	if depth > len(tasks) || len(task.Inputs) > 0 && !slices.Contains(task.Inputs, "$TURBO_DEFAULT$") {
		return false
	}
	return slices.ContainsFunc(task.DependsOn, func(other string) bool {
		return strings.HasPrefix(other, "^") || seesDependencies(tasks, other, depth+1)
	})
}

// nearest returns the closest folder, from dir upwards, that holds name, or "".
func nearest(files fs.FS, dir, name string) string {
	for _, above := range discover.Ancestors(dir) {
		if discover.Exists(files, path.Join(above, name)) {
			return above
		}
	}
	return ""
}
