package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"proofmark/protocol"
	"proofmark/server/e2e/rig"
)

// example returns the block of docs/reference/pull-requests.md that names a file in a comment.
func example(t *testing.T, file string) string {
	t.Helper()
	page, err := os.ReadFile(rig.Repo(t, "docs", "reference", "pull-requests.md"))
	block := regexp.MustCompile("(?s)```\\w+\n((?:#![^\n]*\n)?# " + regexp.QuoteMeta(file) + "\n.*?)```").
		FindSubmatch(page)
	if block == nil {
		t.Fatalf("no example of %s (%v)", file, err)
	}
	return string(block[1])
}

// tapShop is a project whose one quick test fails while lib.sh says "broken".
func tapShop(t *testing.T, mode string) *rig.Project {
	return rig.New(t, map[string]string{
		"lib.sh": "price=1\n",
		"check.sh": `echo 1..1
cat lib.sh
if grep -q broken lib.sh; then echo 'not ok 1 - lib works'; exit 1; fi
echo 'ok 1 - lib works'
`,
		".proofmark/config.json": `{"verification": {"mode": "` + mode +
			`", "checks": [{"name": "suite", "kind": "test", "command": "sh check.sh"}]}}`,
	})
}

func mustHold(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func TestTheDocumentedJobsReportABrokenBranch(t *testing.T) {
	p := rig.Copy(t, "testdata", "demo")
	p.Sh("git update-ref refs/remotes/origin/main HEAD && git checkout -qb work")
	p.Write("new_test.go", `package shop

import "testing"

func TestNew(t *testing.T) { t.Error("50% <off>") }
`)
	p.Sh("git add -A && git commit -qm work")
	summary := filepath.Join(p.Home, "summary")
	p.Env = append(p.Env, "GITHUB_BASE_REF=main", "GITHUB_STEP_SUMMARY="+summary, "CI_MERGE_REQUEST_DIFF_BASE_SHA=main")
	job := func(file string) string {
		return p.Sh(regexp.MustCompile("proofmark verify .*").FindString(example(t, file)) + "; test $? = 1")
	}
	mustHold(t, job(".github/workflows/proofmark.yml"), "::error title=Proofmark%3A ✗ Failed",
		"::error title=go%3Atest TestNew,file=new_test.go,line=5::50%25 <off>\n")
	mustHold(t, p.Sh("cat "+summary), "**✗ Failed", "`new_test.go`")
	mustHold(t, job(".gitlab-ci.yml"), "✗ Failed")
	mustHold(t, p.Sh("cat proofmark.xml"), `<testcase classname="go:test" name="TestNew" file="new_test.go" line="5">`,
		"50% &lt;off&gt;")
}

func TestABadFormatIsRefusedBeforeAnythingRuns(t *testing.T) {
	p := tapShop(t, "assist")
	for _, args := range []string{
		"--format pdf", "--format junit=", "--format junit --format github", "--format junit --json",
		"--format junit=a --format github=./a",
	} {
		if got := p.Run(strings.Fields("verify --trust " + args)...); got.ExitCode != 2 ||
			!strings.Contains(got.Stderr, "--format") || got.Stdout != "" {
			t.Errorf("%s: %+v", args, got)
		}
	}
}

func TestABranchThatBringsItsOwnSettingsIsFlaggedAndNotExcused(t *testing.T) {
	for settings, badge := range map[string]protocol.Badge{
		`{"checks": [{"name": "go:test", "command": "true"}]}`: protocol.Unverified,
		`{"ignore": ["*.go"]}`:                                 protocol.Failed,
		`{"mode": "off"}`:                                      protocol.Failed,
	} {
		p := rig.Copy(t, "testdata", "demo")
		p.Write(".proofmark/config.json", `{"verification": `+settings+`}`)
		p.Sh("git checkout -qb work && echo broken >more.go && git add -A && git commit -qm work")
		if r := p.Verify("--trust", "--since", "main"); r.Badge != badge || len(r.Flags) != 1 ||
			r.Flags[0].Kind != protocol.FlagChecksChanged {
			t.Errorf("%s: %s, %s, %v", settings, r.Badge, r.Reason, r.Flags)
		}
	}
}

func TestAShallowCloneIsToldAFetchThatWorks(t *testing.T) {
	p := tapShop(t, "assist")
	p.Sh("git checkout -qb work && echo price=2 >lib.sh && git commit -qam work && git clone -q --depth 1 " +
		"file://$PWD ../clone")
	p.Dir = filepath.Join(p.Dir, "..", "clone")
	got := p.Run("verify", "--trust", "--since", "origin/main")
	_, fetch, _ := strings.Cut(got.Stderr, "`")
	if fetch, _, _ = strings.Cut(fetch, "`"); got.ExitCode != 2 || !strings.HasPrefix(fetch, "git fetch") {
		t.Fatalf("%+v", got)
	}
	p.Sh(fetch)
	if r := p.Verify("--since", "origin/main"); r.Badge != protocol.Verified || len(r.Changed) != 1 {
		t.Errorf("%+v", r)
	}
}

func TestThePrePushHookLetsOnlyProvenCommitsLeave(t *testing.T) {
	p := tapShop(t, "assist")
	p.Sh(
		"proofmark trust && git init -q --bare ../remote && git remote add origin ../remote && git push -q origin main")
	p.Write(".git/hooks/pre-push", example(t, ".git/hooks/pre-push"))
	p.Sh("chmod +x .git/hooks/pre-push && git checkout -qb work && echo broken >lib.sh && git commit -qam work")
	mustHold(t, p.Sh("! git push origin work"), "✗ Failed")
	mustHold(t, p.Sh("echo price=2 >lib.sh; ! git push origin work"), "Commit or stash")
	mustHold(t, p.Sh("git commit -qam fix && git push origin work"), "✓ Verified", "[new branch]")
	p.Sh("echo broken >lib.sh && git push origin :work")
}
