package snapshot

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
)

// fetchChanges makes sure that a partial clone has both versions of all that
// differs between two commits. Without the old ones, a branch could change its
// own settings, scripts and tests unnoticed.
//
// What is lacking goes into the state folder. An untrusted repository fetches
// nothing, since its settings name the programs that a fetch runs.
func (r *Repo) fetchChanges(ctx context.Context, base, head string) error {
	config, err := readConfig(ctx, r.ws.Root)
	if err != nil || !config.partialClone() {
		return err
	}
	compare := []string{
		"diff-tree", "-r", "--shortstat", "--no-ext-diff", "--no-textconv", "--ignore-submodules", base, head,
	}
	g := git{root: r.ws.Root, env: []string{alternatesVariable(r.objects.alternates()...)}}
	if _, err := g.run(ctx, compare...); err == nil || ctx.Err() != nil {
		return err
	}
	lacking := fmt.Sprintf("this partial clone lacks the old versions of the changed files; "+
		"run `git diff --stat %.12s HEAD` to fetch them", base)
	if !r.ws.Trusted() {
		return fmt.Errorf("%s, or run `proofmark trust`", lacking)
	}
	if err := r.ws.Prepare(); err != nil {
		return err
	}
	if err := os.MkdirAll(r.objects.fetchedDir(), 0o700); err != nil {
		return stateError(err)
	}
	g = git{
		root: r.ws.Root, mayFetch: true,
		overrides: []string{"gc.auto=0", "maintenance.auto=false", "fetch.writeCommitGraph=false"},
		env: []string{
			"GIT_OBJECT_DIRECTORY=" + r.objects.fetchedDir(),
			alternatesVariable(filepath.Join(r.ws.CommonDir, "objects")),
		},
	}
	if _, err := g.run(ctx, compare...); err != nil {
		return fmt.Errorf("%s (%w)", lacking, err)
	}
	return nil
}
