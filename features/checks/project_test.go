package checks

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"testing/fstest"

	"proofmark/features/snapshot"
	"proofmark/features/toolchains"
	"proofmark/features/toolchains/builtin"
	"proofmark/features/toolchains/discover"
	"proofmark/features/workspace"
	"proofmark/protocol"
)

// tree maps paths to contents.
type tree map[string]string

func (files tree) fs() fstest.MapFS {
	mapped := fstest.MapFS{}
	for name, text := range files {
		mapped[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return mapped
}

func (files tree) checks(t testing.TB, configured ...protocol.Check) []protocol.Check {
	t.Helper()
	found, err := discover.Find(builtin.All().Ecosystems(), files.fs(), files.fs())
	if err != nil {
		t.Fatal(err)
	}
	checks := merge(found.Checks, configured)
	for i := range checks {
		builtin.All().Describe(&checks[i])
	}
	return checks
}

func byID(t testing.TB, checks []protocol.Check, id string) protocol.Check {
	t.Helper()
	i := indexOf(checks, id)
	if i < 0 {
		t.Fatalf("no %s among %v", id, ids(checks))
	}
	return checks[i]
}

func ids(checks []protocol.Check) []string {
	var names []string
	for _, check := range checks {
		names = append(names, check.ID)
	}
	return names
}

// project is a real git repository.
type project struct {
	t    testing.TB
	ws   workspace.Workspace
	repo *snapshot.Repo
}

func newProject(t testing.TB, files tree) *project {
	t.Setenv("PROOFMARK_HOME", t.TempDir())
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	p := &project{t: t, ws: workspace.Workspace{Root: t.TempDir()}}
	p.run("git", "init", "--quiet")
	ws, err := workspace.Find(p.ws.Root, builtin.All().Folders())
	if err != nil {
		t.Fatal(err)
	}
	p.ws, p.repo = ws, snapshot.Open(ws, builtin.All().Folders())
	p.write(files)
	return p
}

func (p *project) run(words ...string) string {
	p.t.Helper()
	cmd := exec.Command(words[0], words[1:]...)
	cmd.Dir = p.ws.Root
	output, err := cmd.CombinedOutput()
	if err != nil {
		p.t.Fatalf("%v: %v\n%s", words, err, output)
	}
	return string(output)
}

func (p *project) write(files tree) {
	for name, text := range files {
		file := filepath.Join(p.ws.Root, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
			p.t.Fatal(err)
		}
		if err := os.WriteFile(file, []byte(text), 0o755); err != nil {
			p.t.Fatal(err)
		}
	}
}

func (p *project) take() string {
	taken, err := p.repo.Take(p.t.Context())
	if err != nil {
		p.t.Fatal(err)
	}
	return taken.Fingerprint
}

func (p *project) catalog(fingerprint string) []protocol.Check {
	checks, _, err := Catalog(builtin.All(), p.ws, p.repo, fingerprint, nil)
	if err != nil {
		p.t.Fatal(err)
	}
	return checks
}

func prepared(root string, check protocol.Check, files fs.FS) protocol.Check {
	return Prepare(builtin.All(), root, check, files)
}

func doubtOf(root string, check protocol.Check, files fs.FS, outcome protocol.Outcome, agentOutput string) string {
	return Doubt(builtin.All(), toolchains.Pass{Root: root, Check: check, Files: files, Outcome: outcome,
		AgentOutput: agentOutput})
}
