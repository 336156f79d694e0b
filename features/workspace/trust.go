package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Trusted reports whether a person has trusted this workspace, or another work
// tree of its repository. In doubt it is false.
func (w Workspace) Trusted() bool {
	file, err := w.trustFile()
	if err != nil {
		return false
	}
	data, err := os.ReadFile(file)
	return err == nil && string(data) == w.Project()
}

// SetTrusted gives or revokes trust, for all work trees of the repository.
func (w Workspace) SetTrusted(trusted bool) error {
	file, err := w.trustFile()
	if err != nil {
		return err
	}
	if trusted {
		if err := w.RefuseWholeHome(); err != nil {
			return err
		}
		err = WriteFile(file, []byte(w.Project()), 0o600)
	} else if err = os.Remove(file); errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	if err != nil {
		return fmt.Errorf("record the trust of %s: %w", w.Root, err)
	}
	return nil
}

// RefuseWholeHome returns an error if what a person does for one folder would apply to the whole
// home folder, because a repository there claims it.
func (w Workspace) RefuseWholeHome() error {
	if w.belowHome == "" {
		return nil
	}
	return fmt.Errorf("%s is part of the repository in your home folder, so this would apply to all of %s; "+
		"run `git init` here to make it a project, or run this again in the home folder", w.belowHome, w.Root)
}

// trustFile lies outside the project, so that a clone cannot bring its own.
func (w Workspace) trustFile() (string, error) {
	dir, err := StateDir()
	return filepath.Join(dir, "trusted", id(w.Project())), err
}

// Project is the path that trust is given to: the main work tree's. A linked
// work tree counts only if the repository lists it, since any unpacked archive
// can hold a .git file that points at a trusted one.
func (w Workspace) Project() string {
	if w.GitDir == w.CommonDir || filepath.Dir(filepath.Dir(w.GitDir)) != w.CommonDir {
		return w.Root
	}
	listed, err := readLink(filepath.Join(w.GitDir, "gitdir"), "")
	if err != nil || filepath.Dir(listed) != w.Root {
		return w.Root
	}
	if filepath.Base(w.CommonDir) == ".git" {
		return filepath.Dir(w.CommonDir)
	}
	return w.CommonDir
}
