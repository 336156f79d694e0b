package snapshot

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/go-git/go-git/v5/plumbing"
)

// convert has git record the files as `git add` would, through an index of
// these files alone. `git hash-object` would not do: how line endings are
// treated depends on the version that is staged. With keep, git also stores
// their content, in our objects folder.
func (t *workTree) convert(ctx context.Context, files []*fileRead, keep bool) (map[string]node, error) {
	var staged, paths []byte
	for _, file := range files {
		paths = append(append(paths, file.path...), 0)
		if file.staged.id.IsZero() || file.staged.isSubmodule() {
			continue
		}
		staged = fmt.Appendf(staged, "%o %s\t%s\x00", uint32(file.staged.mode), file.staged.id, file.path)
		if !keep {
			continue
		}
		// When git stores objects, it gets no access to the user's, because it would update the
		// times of those that it finds there. So it needs a copy of the staged version.
		data, err := t.repo.objects.read(file.staged.id, plumbing.BlobObject)
		if err == nil {
			_, err = t.repo.objects.write(t.format, plumbing.BlobObject, data)
		}
		if err != nil && !errors.Is(err, ErrMissing) && !errors.Is(err, ErrTooLarge) {
			return nil, err
		}
	}
	indexPath := t.scratchFile("converted")
	if err := os.WriteFile(indexPath, emptyIndex(t.format), 0o600); err != nil {
		return nil, stateError(err)
	}
	g := t.git("GIT_INDEX_FILE=" + indexPath)
	// A file over the threshold would go into a pack, and the store reads none of its own.
	g.overrides = append([]string{
		"core.bigFileThreshold=1g", "core.untrackedCache=false", "lfs.storage=" + t.scratchFile("lfs"),
	}, g.overrides...)
	if g.stdin = staged; len(staged) > 0 {
		if _, err := g.run(ctx, "update-index", "-z", "--index-info"); err != nil {
			return nil, err
		}
	}
	args := []string{"update-index", "--add", "--remove", "--replace"}
	if keep {
		g.env = append(g.env, "GIT_OBJECT_DIRECTORY="+t.repo.objects.dir)
	} else {
		args = append(args, "--info-only")
	}
	g.stdin = paths
	if _, err := g.run(ctx, append(args, "-z", "--stdin")...); err != nil {
		return nil, err
	}
	data, err := os.ReadFile(indexPath)
	if err != nil {
		return nil, stateError(err)
	}
	versions := make(map[string]node, len(files))
	if _, err := scanIndex(data, t.format, func(e indexEntry) { versions[string(e.path)] = e.node() }); err != nil {
		return nil, fmt.Errorf("read what git stored for %s: %w", t.Root, err)
	}
	return versions, nil
}
