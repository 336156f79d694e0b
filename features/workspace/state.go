package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
)

// ConfigDir returns the folder of the user's settings: $PROOFMARK_HOME when set.
func ConfigDir() (string, error) {
	if home := os.Getenv("PROOFMARK_HOME"); home != "" {
		return filepath.Abs(home)
	}
	dir, err := os.UserConfigDir()
	if err != nil {
		return "", fmt.Errorf("no folder for settings: %w; set PROOFMARK_HOME", err)
	}
	return filepath.Join(dir, "proofmark"), nil
}

// StateDir returns the folder of all that Proofmark records:
// $PROOFMARK_HOME/state when that is set. Each workspace has a folder in its
// "workspaces", with a file "root" that holds the workspace's Root and no newline.
func StateDir() (string, error) {
	if home := os.Getenv("PROOFMARK_HOME"); home != "" {
		return filepath.Abs(filepath.Join(home, "state"))
	}
	if dir := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(dir) {
		return filepath.Join(dir, "proofmark"), nil
	}
	base, below := os.UserHomeDir, filepath.Join(".local", "state", "proofmark")
	switch runtime.GOOS {
	case "darwin":
		base, below = os.UserConfigDir, filepath.Join("proofmark", "state")
	case "windows":
		base, below = os.UserCacheDir, "proofmark"
	}
	dir, err := base()
	if err != nil {
		return "", fmt.Errorf("no folder for state: %w; set PROOFMARK_HOME", err)
	}
	return filepath.Join(dir, below), nil
}

// Prepare creates the State folder, private to the user.
func (w Workspace) Prepare() error {
	if w.State == "" {
		return errors.New("the workspace has no state folder")
	}
	marker := filepath.Join(w.State, "root")
	if _, err := os.Stat(marker); err == nil {
		return nil
	}
	if err := WriteFile(marker, []byte(w.Root), 0o600); err != nil {
		return fmt.Errorf("cannot create the state folder: %w; make it writable, or set PROOFMARK_HOME", err)
	}
	return nil
}

var errNotRegular = errors.New("it is not a regular file; remove it, or the link that leads to it")

// WriteFile replaces a file in one step, so that a reader or a crash finds the
// old content or the new. It writes through a symlink, and makes missing
// folders, private ones if perm is private. An existing file keeps its mode,
// unless perm is private and the mode is not. Only a regular file is ever replaced.
func WriteFile(path string, data []byte, perm fs.FileMode) error {
	path = followLinks(path)
	private, dirPerm := perm&0o077 == 0, fs.FileMode(0o755)
	if private {
		dirPerm = 0o700
	}
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return &fs.PathError{Op: "write", Path: path, Err: errNotRegular}
	} else if err == nil && !private {
		perm = info.Mode().Perm()
	}
	if err := os.MkdirAll(filepath.Dir(path), dirPerm); err != nil {
		return err
	}
	tmp, err := os.CreateTemp(filepath.Dir(path), ".tmp-*")
	if err == nil {
		_, err = tmp.Write(data)
		err = errors.Join(err, tmp.Chmod(perm), tmp.Sync(), tmp.Close())
		if err == nil {
			err = Rename(tmp.Name(), path)
		}
		if err != nil {
			os.Remove(tmp.Name())
		}
	}
	if err != nil {
		// The temporary file's name would mean nothing to the user.
		if cause, ok := errors.AsType[*fs.PathError](err); ok {
			err = cause.Err
		} else if cause, ok := errors.AsType[*os.LinkError](err); ok {
			err = cause.Err
		}
		return &fs.PathError{Op: "write", Path: path, Err: err}
	}
	return nil
}

// followLinks returns the file that writing to path would reach, even through
// a link whose target does not exist yet.
func followLinks(path string) string {
	const maxLinks = 40
	for range maxLinks {
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(target) {
			target = filepath.Join(resolve(filepath.Dir(path)), target)
		}
		path = target
	}
	return path
}
