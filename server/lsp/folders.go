package lsp

import (
	"os"
	"path/filepath"
	"slices"

	"proofmark/features/engine"
	"proofmark/features/live"
)

type folderChange struct {
	Event struct {
		Added   []target `json:"added"`
		Removed []target `json:"removed"`
	} `json:"event"`
}

func (s *server) didChangeWorkspaceFolders(params folderChange) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, removed := range params.Event.Removed {
		s.folders = slices.DeleteFunc(s.folders, func(folder string) bool { return folder == removed.path() })
	}
	s.addFolders(params.Event.Added)
	s.syncWorkspaces()
	return nil
}

// addFolders needs s.mu.
func (s *server) addFolders(folders []target) {
	for _, folder := range folders {
		if path := folder.path(); path != "" && !slices.Contains(s.folders, path) {
			s.folders = append(s.folders, path)
		}
	}
}

// syncWorkspaces follows the workspaces of the window's folders and open files, and no others. It needs s.mu.
func (s *server) syncWorkspaces() {
	wanted := map[*followedWorkspace]bool{}
	for _, folder := range s.folders {
		wanted[s.workspaceOf(folder)] = true
	}
	for _, d := range s.documents {
		wanted[d.place] = true
	}
	s.workspaces = slices.DeleteFunc(s.workspaces, func(p *followedWorkspace) bool {
		if !wanted[p] && p.users == 0 {
			p.close()
			return true
		}
		return false
	})
}

// workspaceOf returns the workspace of a folder, or nil if it is in none. It needs s.mu.
func (s *server) workspaceOf(dir string) *followedWorkspace {
	e, err := engine.Open(dir, s.Dependencies)
	if err == nil && !live.Follow(e).InUse() {
		// With neither git nor records, only the window says where a project begins.
		i := slices.IndexFunc(s.folders, func(folder string) bool { return below(dir, folder) })
		if i < 0 {
			return nil
		}
		e, err = engine.Open(s.folders[i], s.Dependencies)
	}
	if err != nil {
		s.log.Printf("%s: %v", dir, err)
		return nil
	}
	if i := slices.IndexFunc(s.workspaces, func(p *followedWorkspace) bool {
		return p.engine.Workspace().Root == e.Workspace().Root
	}); i >= 0 {
		return s.workspaces[i]
	}
	p := s.follow(e)
	s.workspaces = append(s.workspaces, p)
	return p
}

func below(path, folder string) bool {
	rel, err := filepath.Rel(folder, path)
	return err == nil && (rel == "." || filepath.IsLocal(rel))
}

// acquire returns the workspace of a file or folder, or nil, and keeps following it until release.
func (s *server) acquire(path string) (p *followedWorkspace, release func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if p = s.workspaceOf(folderOf(path)); p == nil {
		return nil, func() {}
	}
	p.users++
	return p, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		p.users--
		s.syncWorkspaces()
	}
}

type fileChanges struct {
	Changes []target `json:"changes"`
}

func (s *server) didChangeWatchedFiles(params fileChanges) error {
	s.mu.Lock()
	places := slices.Clone(s.workspaces)
	s.mu.Unlock()
	for _, p := range places {
		for _, change := range params.Changes {
			if path := change.path(); path != "" && p.follower.Matters(path) {
				p.invalidate(false)
			}
		}
	}
	return nil
}

// folderOf returns a file's folder, with links resolved, or a folder itself.
func folderOf(path string) string {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return path
	}
	if info, err := os.Lstat(path); err == nil && info.Mode()&os.ModeSymlink != 0 {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			path = resolved
		}
	}
	return filepath.Dir(path)
}
