package snapshot

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
)

func TestImported(t *testing.T) {
	// Branch "old" changes a, adds n and deletes b. The remote's main is ahead by r.
	origin := newRepo(t, "a", "a\n", "b", "b\n")
	origin.sh(`git checkout -qb old; echo old >a; echo n >n; git rm -q b; git add -A; git commit -qm old
		git checkout -q main`)
	const (
		work      = "echo work >w; git add w; git commit -qm work; "
		earlier   = "git checkout -qb side; echo mine >a; rm b; echo work >w"
		commit    = "git add -A; git commit -qm work; "
		elsewhere = `git worktree add -q -b side .git/side; (cd .git/side; ` + work +
			`%s); git worktree remove .git/side; `
		onRemote = `(cd "$(git remote get-url origin)"; git reset -q --hard; echo r >r; git add r; git commit -qm r); `
	)
	for _, tc := range []struct{ name, before, during, want string }{
		{"a switch", "", "git checkout -q old", "a b n"},
		{"a switch after gc", "", "git switch -q old; git repack -qd", "a b n"},
		{"a detached checkout", "", "git checkout -q origin/old", "a b n"},
		{"a fast-forward", "", "git merge -q origin/old", "a b n"},
		{"a pull", "", onRemote + "git pull -q", "r"},
		{"a pull with rebase", "", onRemote + "git pull -q --rebase", "r"},
		{"a commit from just before", "git checkout -qb side; " + work + "git checkout -q main",
			"git checkout -q side", "w"},
		{"an edit after the switch", "", "git checkout -q old; echo mine >a", "b n"},
		{"a commit after the switch", "", "git checkout -q old; echo mine >a; git commit -qam x", "b n"},
		{"work stashed for the switch", "echo mine >a", "git stash -q; git checkout -q old", "b n"},
		{"earlier work, committed and left", earlier, commit + "git checkout -q main", "a b w"},
		{"earlier work, committed to a new branch and left", "echo work >w",
			"git checkout -qb side; " + commit + "git checkout -q main", "w"},
		{"earlier work, pushed and left", earlier, commit + "git push -q origin side; git checkout -q main", "a b w"},
		{"earlier work, edited, committed and left", earlier, "echo more >>w; " + commit + "git checkout -q main",
			"a b"},
		{"earlier work, partly committed and partly restored", earlier,
			"git checkout -q a b; " + commit + "git checkout -q old", "n w"},
		{"earlier work, committed and reset", earlier, commit + "git reset -q --hard HEAD~; git checkout -q old", "n"},
		{"earlier work, committed and reverted", earlier, commit + "git revert --no-edit HEAD; git checkout -q old",
			"n"},
		{"earlier work, added to and brought back", earlier,
			commit + "echo more >>w; " + commit + "git checkout -q main; git merge -q side", ""},
		{"a merge", work, "git merge -q --no-edit origin/old", ""},
		{"a rebase", work, "git rebase -q origin/old", ""},
		{"a reset", "", "git reset -q --hard origin/old", ""},
		{"a restore", "", "git checkout -q origin/old -- a", ""},
		{"a commit that sounds like one", "", "echo x >a; git commit -qam 'Fast-forward'", ""},
		{"own work, fast-forwarded", "",
			"git checkout -qb side; " + work + "git checkout -q main; git merge -q side", ""},
		{"own work, switched back to", "",
			"git checkout -qb side; " + work + "git checkout -q main; git checkout -q side", ""},
		{
			"own work, pushed and pulled", "", "git checkout -qb side; " + work +
				"git push -q origin side:main; git checkout -q main; " + onRemote + "git pull -q", "r",
		},
		{"work from another work tree", "", fmt.Sprintf(elsewhere, "true") + "git merge -q side", ""},
		{
			"backdated work from another work tree", "", "export GIT_COMMITTER_DATE='2001-01-01 00:00Z'; " +
				fmt.Sprintf(elsewhere, "true") + "git merge -q side", "",
		},
		{"work from another work tree, packed", "",
			fmt.Sprintf(elsewhere, "true") + "git repack -qd; git merge -q side", ""},
		{"work pushed from another work tree", "",
			fmt.Sprintf(elsewhere, "git push -q origin side") + "git merge -q origin/side", ""},
		{"an expired log", "", "git checkout -q old; git reflog expire --expire=now --all", ""},
	} {
		t.Run(tc.name, func(t *testing.T) {
			p := origin.clone("-c receive.denyCurrentBranch=ignore")
			p.sh("git branch -q old origin/old")
			p = p.clone("")
			p.sh(tc.before)
			from := p.take()
			p.sh(tc.during)
			to := p.take()
			imported := must(p.open().Imported(t.Context(), from, to))
			if got := strings.Join(slices.Sorted(maps.Keys(imported)), " "); got != tc.want {
				t.Errorf("imported %q, want %q\n%s", got, tc.want, p.sh("git reflog"))
			}
			if left := p.changed(must(p.open().Overlay(from.Fingerprint, imported)),
				to.Fingerprint); slices.ContainsFunc(left, func(path string) bool {
				_, ok := imported[path]
				return ok
			}) {
				t.Errorf("the imported versions leave %q changed", left)
			}
		})
	}
}

func TestTheUnmergedBaseFollowsMergesAndNotPushes(t *testing.T) {
	origin := newRepo(t, "base", "")
	expect := func(p *project, when, unmerged string) {
		t.Helper()
		now := p.take().Fingerprint
		since := func(tree string, err error) string { return strings.Join(p.changed(must(tree, err), now), " ") }
		if got := since(p.open().UnmergedBase(t.Context())); got != unmerged {
			t.Errorf("%s: unmerged %q, want %q", when, got, unmerged)
		}
	}
	expect(newFolder(t, "a", ""), "without git", "a")
	unborn := newRepo(t)
	unborn.write("a", "")
	expect(unborn, "before the first commit", "a")
	expect(origin, "on the default branch with no remote", "")

	p := origin.clone("")
	p.commit("a", "")
	expect(p, "ahead of the remote", "a")
	p.sh("git checkout -qb side; git push -q origin side")
	p.commit("b", "")
	expect(p, "pushed without an upstream", "a b")
	p.sh("git push -qu origin side:other")
	expect(p, "pushed", "a b")
	origin.sh("git merge -q side")
	p.sh("git fetch -q")
	expect(p, "partly merged", "b")

	origin.sh("git checkout -qb local")
	origin.commit("c", "")
	expect(origin, "on a branch with no remote", "c")
}

func TestMergeBase(t *testing.T) {
	origin := newRepo(t, "base", "")
	want := origin.take().Fingerprint
	origin.sh("git checkout -q --orphan unrelated; git commit -qm x; git checkout -qb side main")
	origin.commit("side", "")
	origin.sh("git checkout -q main")
	origin.commit("main", "")
	if got := must(origin.open().MergeBase(t.Context(), "side")); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	for ref, part := range map[string]string{
		"unrelated": "no commit in common", "typo": "no branch", "--all": "no branch", "^side": "no branch",
		"": "no branch",
	} {
		_, err := origin.open().MergeBase(t.Context(), ref)
		wantError(t, err, part)
	}
	_, err := newFolder(t).open().MergeBase(t.Context(), "main")
	wantError(t, err, "not a git repository")

	for _, option := range []string{"--single-branch", "--no-single-branch"} {
		shallow := origin.clone("--no-local --depth=1 " + option)
		_, err = shallow.open().MergeBase(t.Context(), "origin/side")
		wantError(t, err, "shallow", fetchAll)
		shallow.sh(fetchAll)
		if got := must(shallow.open().MergeBase(t.Context(), "origin/side")); got != want {
			t.Errorf("after the suggested fetch: %s, want %s", got, want)
		}
	}
}

func TestRecentPaths(t *testing.T) {
	p := newRepo(t)
	if got := must(p.open().RecentPaths(t.Context(), 5)); len(got) != 0 {
		t.Errorf("before the first commit: %q", got)
	}
	p.commit("first", "")
	p.commit("b é", "1")
	p.commit("b é", "2", "a", "")
	for commits, want := range [][]string{
		nil, {"a", "b é"}, {"a", "b é"}, {"a", "b é", "first"}, {"a", "b é", "first"},
	} {
		if got := must(p.open().RecentPaths(t.Context(), commits)); !slices.Equal(got, want) {
			t.Errorf("%d commits: %q, want %q", commits, got, want)
		}
	}
}
