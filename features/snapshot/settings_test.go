package snapshot

import (
	"context"
	"errors"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"proofmark/drivers/process"
)

func TestAnUntrustedRepositoryRunsNoFilter(t *testing.T) {
	for name, setup := range map[string]string{
		"clean":         `git config filter.x.clean "$RUN"; git config filter.x.required true`,
		"process":       `git config filter.x.process "touch .git/ran"`,
		"included":      `git config -f .git/more filter.x.clean "$RUN"; git config include.path more`,
		"a split index": `git update-index --split-index; git config filter.x.clean "$RUN"`,
	} {
		t.Run(name, func(t *testing.T) {
			p := newRepo(t, "touched", "a\n", "edited", "b\n", ".gitattributes", "* filter=x\n")
			head := p.take().Fingerprint
			p.sh(`RUN='touch .git/ran; cat'; ` + setup + "; touch touched; echo c | tee edited >new")
			p.changedSince(head, "edited", "new")
			must(p.open().Untracked(t.Context(), []string{"new"}))
			if _, err := os.Stat(p.path(".git/ran")); err == nil {
				t.Fatal("the filter ran")
			}
			p.trust()
			_, _ = p.open().Take(t.Context()) // the one that speaks no protocol fails
			if _, err := os.Stat(p.path(".git/ran")); err != nil {
				t.Error("the filter did not run once trusted")
			}
		})
	}

	p := newRepo(t, "a", "a\n")
	p.sh("git config filter.a=b.clean cat")
	_, err := p.open().Take(t.Context())
	wantError(t, err, "filter.a=b", "rename it")
}

func TestASlowFilterEndsWithItsSnapshot(t *testing.T) {
	p := newRepo(t, "a", "a\n", ".gitattributes", "a filter=slow\n")
	p.trust()
	p.sh(`git config filter.slow.clean 'echo $$ >.git/next; mv .git/next .git/pid; exec sleep 300'; echo b >a`)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	go func() {
		for ctx.Err() == nil && readText(p.path(".git/pid")) == "" {
			time.Sleep(10 * time.Millisecond)
		}
		cancel()
	}()
	if _, err := p.open().Take(ctx); !errors.Is(err, context.Canceled) {
		t.Fatalf("error %v", err)
	}
	pid := must(strconv.Atoi(strings.TrimSpace(readText(p.path(".git/pid")))))
	for deadline := time.Now().Add(time.Minute); process.Alive(pid); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the filter is still running")
		}
	}
}

func TestASHA256Repository(t *testing.T) {
	p := newFolder(t, "d/a", "one\n", ".gitattributes", "* text=auto\n")
	p.sh("git init -q --object-format=sha256")
	p.agrees()
	p.commit()
	p.sh("git gc -q; git checkout -qb work")
	p.commit("d/a", "two\n")
	p.write("d/a", "three\r\n", "new", "x\n")
	p.agrees()
	base := must(p.open().MergeBase(t.Context(), "main"))
	changes := must(p.open().Diff(base, p.changedSince(base, "d/a", "new")))
	if old := must(p.open().Blob(changes[0].Old.Blob)); string(old) != "one\n" {
		t.Errorf("the old version is %q", old)
	}
}
