package toolchains

import (
	"errors"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"proofmark/drivers/process"
	"proofmark/protocol"
)

// Command prepares a check's command, or an app's, to run in dir.
func Command(dir string, check protocol.Check) (*exec.Cmd, error) {
	env := slices.DeleteFunc(os.Environ(), pinsRepository)
	env = append(env, "PWD="+dir)
	for _, name := range slices.Sorted(maps.Keys(check.Env)) {
		env = append(env, name+"="+check.Env[name])
	}
	cmd := process.Shell(check.Command)
	if len(check.Argv) > 0 {
		program, err := lookPath(check.Argv[0], dir, env)
		if err != nil {
			return nil, err
		}
		cmd = exec.Command(program, check.Argv[1:]...)
	} else if strings.TrimSpace(check.Command) == "" {
		return nil, errors.New("it has no command")
	}
	cmd.Dir, cmd.Env = dir, env
	return cmd, nil
}

// pinsRepository reports a variable that git sets for its hooks. Inherited, it
// would turn a test's own git commands on the user's repository.
func pinsRepository(variable string) bool {
	switch name, _, _ := strings.Cut(variable, "="); name {
	case "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX", "GIT_NAMESPACE",
		"GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH",
		"GIT_IMPLICIT_WORK_TREE", "GIT_GRAFT_FILE", "GIT_SHALLOW_FILE":
		return true
	}
	return false
}

// lookPath finds a program as a shell in dir with env would. exec.LookPath
// alone knows only Proofmark's own folder and PATH.
func lookPath(program, dir string, env []string) (string, error) {
	from := func(path string) string {
		if filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(dir, path)
	}
	if filepath.Base(program) != program {
		return exec.LookPath(from(program))
	}
	var folders []string
	for _, variable := range env {
		if name, value, _ := strings.Cut(variable, "="); name == "PATH" || runtime.GOOS == "windows" && strings.EqualFold(name, "PATH") {
			folders = filepath.SplitList(value)
		}
	}
	for _, folder := range folders {
		if found, err := exec.LookPath(from(filepath.Join(folder, program))); err == nil {
			return found, nil
		}
	}
	return "", exec.ErrNotFound
}
