package snapshot

import (
	"io/fs"
	"path/filepath"
	"strings"

	"proofmark/features/workspace"
)

// maxRefFolders bounds the folders of git's refs that are watched.
const maxRefFolders = 32

// RefFolders lists the folders in which a commit, a switch, a push or a fetch shows.
func RefFolders(ws workspace.Workspace) []string {
	if ws.GitDir == "" {
		return nil
	}
	refs := filepath.Join(ws.CommonDir, "refs")
	folders := []string{
		ws.GitDir, ws.CommonDir, filepath.Join(ws.GitDir, "logs"), filepath.Join(ws.CommonDir, "reftable"), refs,
		filepath.Join(refs, "heads"),
	}
	remotes := 0
	_ = filepath.WalkDir(filepath.Join(refs, "remotes"), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || remotes == maxRefFolders {
			return fs.SkipAll
		}
		if entry.IsDir() {
			folders, remotes = append(folders, path), remotes+1
		}
		return nil
	})
	return folders
}

// MovesRefs tells the files that say where refs stand from the rest of git's,
// such as the index, which every other tool keeps rewriting.
func MovesRefs(ws workspace.Workspace, path string) bool {
	name := filepath.Base(path)
	return name == "HEAD" || name == "packed-refs" || name == "tables.list" ||
		within(path, filepath.Join(ws.CommonDir, "refs")) && !strings.HasSuffix(name, ".lock")
}

// InGitFolder reports whether an absolute path is one of git's own files.
func InGitFolder(ws workspace.Workspace, path string) bool {
	return ws.GitDir != "" && (within(path, ws.CommonDir) || within(path, ws.GitDir))
}

func within(path, folder string) bool {
	return strings.HasPrefix(path, folder+string(filepath.Separator))
}
