// Package workspace finds the project that a folder belongs to, where its
// state is kept, and whether a person has trusted it.
//
// It reads a few small files and starts no process, since it runs on every
// hook. The answer depends on the folder alone: GIT_DIR, GIT_WORK_TREE and the
// like, which an agent may have inherited, are ignored.
package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"proofmark/drivers"
	"proofmark/protocol"
)

// Workspace is one project folder. Its paths are absolute, with symlinks resolved.
type Workspace struct {
	Root string
	// GitDir is this work tree's git folder, and CommonDir the one that all
	// work trees of its repository share. Both are empty without git.
	GitDir    string
	CommonDir string
	// State is this work tree's private state folder. Prepare creates it.
	State string
	// belowHome is the folder that was asked for, if only a repository in the home folder claims it.
	belowHome string
	// Clients are the agents that may work here, and Platforms those that may be enabled.
	// Both have settings. Find leaves them to its caller.
	Clients   []protocol.Client
	Platforms []drivers.Platform
}

// AgentFolders lists the names of the clients' own folders.
func (w Workspace) AgentFolders() (names []string) {
	for _, client := range w.Clients {
		if client.Folder != "" {
			names = append(names, client.Folder)
		}
	}
	return names
}

// Find returns the workspace of dir: its git work tree; without git, the nearest folder with a
// Proofmark or IronBee config; else dir itself. A dir that is gone, or not made yet, still belongs
// to the project above it. A project is a workspace of its own if the repository around it ignores
// it, or is rooted at the home folder. known, which is the toolchains', says what a project is.
func Find(dir string, known protocol.Folders) (Workspace, error) {
	abs, err := filepath.Abs(dir)
	if err != nil {
		return Workspace{}, fmt.Errorf("find the workspace of %s: %w", dir, err)
	}
	start := resolve(abs)
	w, err := locate(start, known)
	if err != nil {
		return Workspace{}, err
	}
	if home, _ := os.UserHomeDir(); start != w.Root && SameFile(w.Root, home) {
		w.belowHome = start
	}
	state, err := StateDir()
	if err != nil {
		return Workspace{}, err
	}
	w.State = filepath.Join(state, "workspaces", id(w.Root))
	return w, nil
}

func locate(start string, known protocol.Folders) (Workspace, error) {
	for dir := range ancestors(start) {
		w, ok, err := WorkTree(dir)
		if ok {
			if project, found := nestedProject(w, start, known); found {
				return Workspace{Root: project}, nil
			}
		}
		if ok || err != nil {
			return w, err
		}
	}
	for dir := range ancestors(start) {
		if hasProjectConfig(dir) {
			return Workspace{Root: dir}, nil
		}
	}
	info, err := os.Stat(start)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return Workspace{}, fmt.Errorf("there is no folder %s: %w", start, fs.ErrNotExist)
	case err != nil:
		return Workspace{}, fmt.Errorf("find the workspace: %w", err)
	case !info.IsDir():
		return Workspace{Root: filepath.Dir(start)}, nil
	}
	return Workspace{Root: start}, nil
}

// WorkTree reports whether dir is itself the top of a git work tree, and
// returns it without a State.
func WorkTree(dir string) (w Workspace, ok bool, err error) {
	dotGit := filepath.Join(dir, ".git")
	info, err := os.Stat(dotGit)
	if err != nil {
		return Workspace{}, false, nil
	}
	gitDir := dotGit
	if !info.IsDir() {
		gitDir, err = readLink(dotGit, "gitdir: ")
		if err != nil {
			return Workspace{}, false, fmt.Errorf("%w; run `git worktree repair`, or delete the file", err)
		}
	}
	if _, err := os.Lstat(filepath.Join(gitDir, "HEAD")); err != nil {
		if info.IsDir() {
			// Like git, pass over a .git folder that holds no repository.
			return Workspace{}, false, nil
		}
		return Workspace{}, false,
			fmt.Errorf("%s points to %s, which is no git repository; run `git worktree repair` in the main work "+
				"tree, or delete the file", dotGit, gitDir)
	}
	gitDir = resolve(gitDir)
	common, err := readLink(filepath.Join(gitDir, "commondir"), "")
	if err != nil {
		common = gitDir
	}
	return Workspace{Root: dir, GitDir: gitDir, CommonDir: common}, true, nil
}

// readLink reads one of git's one-line files that name a path.
func readLink(file, prefix string) (string, error) {
	const maxSize = 64 << 10
	info, err := os.Stat(file)
	if err != nil {
		return "", err
	}
	if !info.Mode().IsRegular() || info.Size() > maxSize {
		return "", fmt.Errorf("%s does not name a git folder", file)
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return "", err
	}
	target, ok := strings.CutPrefix(strings.TrimRight(string(data), "\r\n"), prefix)
	if !ok || target == "" {
		return "", fmt.Errorf("%s does not name a git folder", file)
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(file), target)
	}
	return resolve(target), nil
}

// hasProjectConfig passes over the home folder, whose config is the user's
// own and would make one workspace of everything below it.
func hasProjectConfig(dir string) bool {
	for _, folder := range []string{".proofmark", ".ironbee"} {
		for _, name := range []string{"config.json", "config.local.json"} {
			if _, err := os.Stat(filepath.Join(dir, folder, name)); err != nil {
				continue
			}
			home, _ := os.UserHomeDir()
			config, _ := ConfigDir()
			if !SameFile(dir, home) && !SameFile(filepath.Join(dir, folder), config) {
				return true
			}
		}
	}
	return false
}

// Rel returns abs as a slash path from the root, "." for the root itself. It
// follows symlinks, and works for files that are deleted or not made yet. A
// link in the workspace that leads out of it stands for itself.
func (w Workspace) Rel(abs string) (rel string, inside bool) {
	if !filepath.IsAbs(abs) {
		return "", false
	}
	abs = filepath.Clean(abs)
	if rel, ok := w.below(resolve(abs)); ok {
		return rel, true
	}
	return w.below(filepath.Join(resolve(filepath.Dir(abs)), filepath.Base(abs)))
}

func (w Workspace) below(path string) (string, bool) {
	if rel, err := filepath.Rel(w.Root, path); err == nil && filepath.IsLocal(rel) {
		return filepath.ToSlash(rel), true
	}
	// Where the file system ignores case, the root has many spellings.
	if n := len(w.Root); len(path) >= n && strings.EqualFold(path[:n], w.Root) && SameFile(path[:n], w.Root) {
		if rel, err := filepath.Rel(path[:n], path); err == nil && filepath.IsLocal(rel) {
			return filepath.ToSlash(rel), true
		}
	}
	return "", false
}
