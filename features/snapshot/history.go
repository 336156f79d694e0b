package snapshot

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// resolve returns "" for a name that is no commit.
func (r *Repo) resolve(ctx context.Context, name string) (string, error) {
	if strings.HasPrefix(name, "-") || strings.HasPrefix(name, "^") {
		return "", nil
	}
	id, err := git{root: r.ws.Root}.line(ctx, "rev-parse", "--quiet", "--verify", name+"^{commit}")
	switch {
	case answeredNo(err):
		return "", nil
	case err == nil && !isID(id):
		return "", fmt.Errorf("git rev-parse printed %.100q for %s, which is no commit id; check which git is on PATH",
			id, name)
	}
	return id, err
}

// head returns "" before the first commit and without git.
func (r *Repo) head(ctx context.Context) (string, error) {
	if r.ws.GitDir == "" {
		return "", nil
	}
	return r.resolve(ctx, "HEAD")
}

// TreeOf returns the tree of a commit, such as a Snapshot's Head, and the empty
// tree for "".
func (r *Repo) TreeOf(commit string) (string, error) {
	if commit == "" {
		return EmptyTree, nil
	}
	id, err := parseID(commit)
	if err == nil {
		id, err = r.commitTree(id)
	}
	if err != nil {
		return "", err
	}
	return id.String(), nil
}

// HeadTree returns HEAD's tree: the empty tree before the first commit and without git.
func (r *Repo) HeadTree(ctx context.Context) (string, error) {
	head, err := r.head(ctx)
	if err != nil {
		return "", err
	}
	return r.TreeOf(head)
}

// MergeBase returns the tree of the commit at which HEAD left ref.
func (r *Repo) MergeBase(ctx context.Context, ref string) (tree string, err error) {
	if r.ws.GitDir == "" {
		return "", fmt.Errorf("cannot compare with %q: %s is not a git repository", ref, r.ws.Root)
	}
	other, err := r.resolve(ctx, ref)
	switch {
	case err != nil:
		return "", err
	case other == "" && r.shallow():
		return "", fmt.Errorf("%q is not in this shallow clone; run `%s`", ref, fetchAll)
	case other == "":
		return "", fmt.Errorf("%q is no branch, tag or commit here; check the name, or run `git fetch`", ref)
	}
	head, err := r.head(ctx)
	if err != nil {
		return "", err
	}
	base, err := r.commonAncestor(ctx, head, ref, other)
	if err != nil {
		return "", err
	}
	if base == "" {
		return "", fmt.Errorf("HEAD and %q have no commit in common; name a branch that this one started from", ref)
	}
	if err := r.fetchChanges(ctx, base, head); err != nil {
		return "", err
	}
	return r.TreeOf(base)
}

// fetchAll names the branches, since a shallow clone is set to fetch only one.
const fetchAll = "git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'"

func (r *Repo) shallow() bool {
	_, err := os.Stat(filepath.Join(r.ws.CommonDir, "shallow"))
	return err == nil
}

// commonAncestor returns the newest ancestor of head that one of the others
// has, or "" if their histories are unrelated. name stands for them in an error.
func (r *Repo) commonAncestor(ctx context.Context, head, name string, others ...string) (string, error) {
	if head == "" || slices.Contains(others, head) {
		return head, nil
	}
	base, err := git{root: r.ws.Root}.line(ctx, append([]string{"merge-base", head}, others...)...)
	switch {
	case !answeredNo(err):
		return base, err
	case r.shallow():
		return "", fmt.Errorf("this shallow clone does not reach back to where HEAD left %q; run `%s`", name, fetchAll)
	}
	return "", nil
}

// UnmergedBase returns the tree of HEAD's merge base with the default branch,
// or HEAD's if there is no such branch.
func (r *Repo) UnmergedBase(ctx context.Context) (string, error) {
	head, err := r.head(ctx)
	if err != nil {
		return "", err
	}
	if head == "" {
		return EmptyTree, nil
	}
	all, err := r.branches(ctx)
	if err != nil {
		return "", err
	}
	if name := all.defaultBranch(); name != "" {
		if head, err = r.commonAncestor(ctx, head, name, all.tips[name]); err != nil {
			return "", err
		}
	}
	return r.TreeOf(head)
}

// branches holds full ref names.
type branches struct {
	tips map[string]string
	// remotes are prefixes such as "refs/remotes/origin/", with origin first.
	remotes []string
}

func (r *Repo) branches(ctx context.Context) (branches, error) {
	out, err := git{root: r.ws.Root}.run(ctx, "for-each-ref", "--format=%(refname) %(objectname)", "refs/heads",
		"refs/remotes")
	b := branches{tips: map[string]string{}, remotes: []string{"refs/remotes/origin/"}}
	for line := range strings.Lines(string(out)) {
		fields := strings.Split(strings.TrimRight(line, "\r\n"), " ")
		if len(fields) != 2 {
			continue
		}
		b.tips[fields[0]] = fields[1]
		if rest, ok := strings.CutPrefix(fields[0], "refs/remotes/"); ok {
			remote, _, _ := strings.Cut(rest, "/")
			if prefix := "refs/remotes/" + remote + "/"; !slices.Contains(b.remotes, prefix) {
				b.remotes = append(b.remotes, prefix)
			}
		}
	}
	return b, err
}

// defaultBranch prefers a remote's to the local one.
func (b branches) defaultBranch() string {
	for _, prefix := range slices.Concat(b.remotes, []string{"refs/heads/"}) {
		for _, name := range []string{"HEAD", "main", "master", "trunk"} {
			if _, ok := b.tips[prefix+name]; ok {
				return prefix + name
			}
		}
	}
	return ""
}

// RecentPaths returns the paths that the last commits of this branch changed, sorted.
func (r *Repo) RecentPaths(ctx context.Context, commits int) ([]string, error) {
	if commits <= 0 {
		return nil, nil
	}
	head, err := r.head(ctx)
	if head == "" {
		return nil, err
	}
	out, err := git{root: r.ws.Root}.run(ctx, "log", "--max-count="+strconv.Itoa(commits), "--first-parent", "-m",
		"--root",
		"--name-only", "-z", "--format=", "--no-renames", "--no-show-signature", head, "--")
	paths := strings.FieldsFunc(string(out), func(c rune) bool { return c == 0 })
	slices.Sort(paths)
	return slices.Compact(paths), err
}
