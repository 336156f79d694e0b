package config

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"proofmark/features/workspace"
)

// edit changes Proofmark's file in a layer, under a lock and atomically. A file
// that does not parse, or that the change leaves as it was, is not written.
func edit(ws workspace.Workspace, layer Layer, change func(*document) error) error {
	target, err := ownSource(ws, layer)
	if err != nil {
		return err
	}
	trusted := ws.Trusted()
	if layer != Global && !trusted && leaves(ws.Root, target.path) {
		return fmt.Errorf("%s: %w", target.name, errOutside)
	}
	lock, err := lockSettings()
	if err != nil {
		return err
	}
	defer lock.Close()

	data, err := target.read(ws, trusted)
	if err != nil {
		return err
	}
	text, err := decode(target.name, data)
	if err != nil {
		return err
	}
	d, err := newDocument(target.name, text)
	if err != nil {
		return fmt.Errorf("%w (the file was left as it is)", err)
	}
	before := d.Text()
	if err := change(d); err != nil || bytes.Equal(d.Text(), before) {
		return err
	}
	data = encodeLike(data, d.Text())
	if _, err := decode(target.name, data); err != nil {
		return err
	}
	if len(data) > maxFileBytes {
		return fmt.Errorf("%s: the change would take it past the limit of 1 MiB; keep long text in a file of its own",
			target.name)
	}
	if layer == Local {
		if err := IgnoreLocal(ws); err != nil {
			return err
		}
	}
	// The two personal layers may hold secrets in params.
	perm := fs.FileMode(0o600)
	if info, err := os.Stat(target.path); err == nil {
		perm = info.Mode().Perm()
	} else if layer == Project {
		perm = 0o644
	}
	return workspace.WriteFile(target.path, data, perm)
}

// lockSettings takes the one lock for all of a user's edits. It lies in the
// state folder, so that no project gains a file.
func lockSettings() (*flock.Flock, error) {
	dir, err := workspace.StateDir()
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot lock the settings: %w", err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	lock := flock.New(filepath.Join(dir, "settings.lock"))
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return nil, fmt.Errorf("cannot lock %s: %w", lock.Path(), err)
	}
	return lock, nil
}

// IgnoreLocal keeps .proofmark/config.local.json out of git. The .gitignore that
// it creates ignores itself too, so `git status` shows nothing new.
func IgnoreLocal(ws workspace.Workspace) error {
	const local = "config.local.json"
	path := filepath.Join(ws.Root, ".proofmark", ".gitignore")
	// Git does not read a .gitignore that is a link.
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() || !ws.Trusted() && leaves(ws.Root, path) {
		return fmt.Errorf("%s is not a plain file in the workspace; move it away", path)
	}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return workspace.WriteFile(path, []byte("/.gitignore\n/"+local+"\n"), 0o644)
	}
	if err != nil {
		return err
	}
	if slices.ContainsFunc(strings.Split(string(data), "\n"), func(line string) bool {
		line = strings.TrimPrefix(strings.TrimSpace(line), "/")
		return line == local || line == "*.local.json"
	}) {
		return nil
	}
	if len(data) > 0 && !bytes.HasSuffix(data, []byte("\n")) {
		data = append(data, '\n')
	}
	return workspace.WriteFile(path, append(data, "/"+local+"\n"...), 0o644)
}
