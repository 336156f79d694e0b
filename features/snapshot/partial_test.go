package snapshot

import (
	"io/fs"
	"regexp"
	"testing"
)

func TestAPartialCloneFetchesABranchsChangesOrSaysHow(t *testing.T) {
	origin := newRepo(t, "d/a", "old\n")
	origin.sh("git config uploadpack.allowFilter true; git checkout -qb work")
	origin.commit("d/a", "new\n")
	for _, filter := range []string{"blob:none", "tree:0"} {
		readsOld := func(p *project) {
			t.Helper()
			base := must(p.open().MergeBase(t.Context(), "origin/main"))
			if old, err := fs.ReadFile(p.open().FS(base), "d/a"); string(old) != "old\n" {
				t.Errorf("%s: read %q, %v", filter, old, err)
			}
		}

		untrusted := origin.clone("--no-local --filter=" + filter)
		_, err := untrusted.open().MergeBase(t.Context(), "origin/main")
		wantError(t, err, "partial clone", "git diff --stat")
		untrusted.sh(regexp.MustCompile("`(.*?)`").FindStringSubmatch(err.Error())[1])
		readsOld(untrusted)

		trusted := origin.clone("--no-local --filter=" + filter)
		trusted.trust()
		trusted.take()
		const list = "find .git -type f | sort | xargs cksum"
		before := trusted.sh(list)
		readsOld(trusted)
		if trusted.sh(list) != before {
			t.Errorf("%s: the repository was written", filter)
		}

		offline := origin.clone("--no-local --filter=" + filter)
		offline.trust()
		offline.sh(`git remote set-url origin "$PWD/gone"`)
		_, err = offline.open().MergeBase(t.Context(), "origin/main")
		wantError(t, err, "partial clone", "git diff --stat")
	}
}
