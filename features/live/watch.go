package live

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/fsnotify/fsnotify"

	"proofmark/features/config"
	"proofmark/features/snapshot"
	"proofmark/features/workspace"
)

// Watch calls changed whenever the State may be out of date, until ctx ends: once the watches are
// set up, and then for each record, commit, push and change of settings or trust. Urgent is false
// for an agent's tool calls and for file changes, which come in large numbers. Of the project's own
// folders only the top one is watched. Refresh writes nothing that is watched.
func (f *Follower) Watch(ctx context.Context, changed func(urgent bool)) error {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return err
	}
	defer watcher.Close()
	ws := f.ws
	records := append(f.store.Folders(), filepath.Join(ws.State, "hooks"))
	settings := config.Files(ws)
	if dir, err := workspace.StateDir(); err == nil {
		records = append(records, filepath.Join(dir, "trusted"))
	}
	renew := func() error {
		if err := ws.Prepare(); err != nil {
			return err
		}
		for _, folder := range records {
			if err := errors.Join(os.MkdirAll(folder, 0o700), watcher.Add(folder)); err != nil {
				return err
			}
		}
		others := append(snapshot.RefFolders(ws), ws.Root)
		for _, file := range settings {
			others = append(others, filepath.Dir(file))
		}
		for _, folder := range others {
			_ = watcher.Add(folder) // one that is made later is added then
		}
		return nil
	}
	if err := renew(); err != nil {
		return err
	}
	changed(true)

	for {
		select {
		case <-ctx.Done():
			return nil
		case <-watcher.Errors:
			// Events were lost, and any of them may have mattered.
			f.refsMoved.Store(true)
			changed(true)
		case event := <-watcher.Events:
			folder := filepath.Dir(event.Name)
			if slices.Contains(records, event.Name) {
				// The state folder is being removed. Creating it again now would interfere with
				// that.
				changed(true)
				return errors.New("the state folder was removed")
			}
			if info, err := os.Lstat(event.Name); event.Has(fsnotify.Create) && err == nil && info.IsDir() {
				if err := renew(); err != nil {
					return err
				}
			}
			switch {
			case event.Op == fsnotify.Chmod:
			case snapshot.InGitFolder(ws, event.Name):
				if snapshot.MovesRefs(ws, event.Name) {
					f.ignored.forget()
					f.refsMoved.Store(true)
					changed(true)
				}
			case slices.Contains(records, folder):
				changed(filepath.Base(folder) != "sessions")
			case slices.Contains(settings, event.Name):
				changed(true)
			case folder == ws.Root || event.Name == ws.Root:
				if f.Matters(event.Name) {
					f.LearnIgnored(ctx)
				}
				if f.Matters(event.Name) {
					changed(false)
				}
			}
		}
	}
}
