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
	"proofmark/features/toolchains/shell"
	"proofmark/protocol"
)

// Command prepares a check's command, or an app's, to run in dir.
func Command(dir string, check protocol.Check) (*exec.Cmd, error) {
	process.UseLoginPath()
	env := slices.DeleteFunc(os.Environ(), pinsRepository)
	env = append(env, "PWD="+dir)
	for _, name := range slices.Sorted(maps.Keys(check.Env)) {
		env = append(env, name+"="+check.Env[name])
	}
	cmd := process.Shell(check.Command)
	if words := argv(check, runtime.GOOS); len(words) > 0 {
		program, err := lookPath(words[0], dir, env)
		if err == nil {
			cmd, err = process.Program(program, words[1:]...)
		}
		if err != nil {
			return nil, err
		}
	} else if strings.TrimSpace(check.Command) == "" {
		return nil, errors.New("it has no command")
	}
	cmd.Dir, cmd.Env = dir, env
	return cmd, nil
}

// argv returns the words of a check that needs no shell. A discovered check's line is
// written for sh: cmd.exe would keep its single quotes, and cut its program's path at a slash.
func argv(check protocol.Check, system string) []string {
	if len(check.Argv) > 0 || check.Ecosystem == "" || system != "windows" {
		return check.Argv
	}
	if commands := shell.Commands(check.Command); len(commands) == 1 && shell.Join(commands[0]...) == check.Command {
		return commands[0]
	}
	return nil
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
		if name, value, _ := strings.Cut(variable, "="); name == "PATH" ||
			runtime.GOOS == "windows" && strings.EqualFold(name, "PATH") {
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
