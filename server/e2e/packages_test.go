//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"proofmark/server/e2e/rig"
)

func TestE2ETheDocumentedWorkflowAndHookPassTheirLinters(t *testing.T) {
	const workflow, hook = ".github/workflows/proofmark.yml", ".git/hooks/pre-push"
	p := rig.New(t, map[string]string{workflow: example(t, workflow), "pre-push": example(t, hook)})
	p.Sh("actionlint && shellcheck pre-push")
}

// newcomer is a user with a project, an empty home, and no proofmark yet. With
// no editor on the PATH, `make install` installs the binary alone.
func newcomer(t *testing.T) *rig.Project {
	p := rig.Copy(t, "testdata", "demo")
	tools := t.TempDir()
	for _, name := range strings.Fields("go git make sh bash cat cp mkdir mktemp rm dirname tar gzip unzip sha256sum") {
		path, err := exec.LookPath(name)
		if err != nil || os.Symlink(path, filepath.Join(tools, name)) != nil {
			t.Fatal(name, err)
		}
	}
	p.Env = append(p.Env, "PROOFMARK_HOME=", "PATH="+filepath.Join(p.Home, ".local", "bin")+":"+tools)
	return p
}

// mainJob takes the installed binary through one turn under the gate.
func mainJob(t *testing.T, p *rig.Project) {
	t.Helper()
	hook := func(event string) string {
		return p.Sh(`echo '{"session_id": "s", "cwd": "` + p.Dir + `", "hook_event_name": "` + event +
			`"}' | proofmark hook claude`)
	}
	mustHold(t, p.Sh("proofmark version"), "proofmark 9.8.7 ("+runtime.GOOS)
	p.Sh("proofmark install --yes --client claude --mode enforce")
	hook("UserPromptSubmit")
	p.Write("more.go", "package shop\n\nvar broken int = \"\"\n")
	mustHold(t, hook("Stop"), `"decision":"block"`)
	p.Write("more.go", "package shop\n")
	mustHold(t, hook("Stop"), "✓ Verified")
}

func TestE2EAReleaseInstallsAndDoesTheMainJob(t *testing.T) {
	dist := func() string {
		dir := t.TempDir()
		build := exec.Command("make", "-C", rig.Repo(t), "dist", "VERSION=9.8.7", "DIST="+dir,
			"PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH)
		if out, err := build.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return dir
	}
	p, name := newcomer(t), "proofmark-9.8.7-"+runtime.GOOS+"-"+runtime.GOARCH
	release := "cd " + dist() + " && "
	// The sums of a second build hold for the first.
	mustHold(t, p.Sh(release+"sha256sum --check "+dist()+"/SHA256SUMS"), name+".tar.gz: OK", name+".vsix: OK",
		"proofmark-nvim-9.8.7.tar.gz: OK")
	p.Sh(release + "tar -xzf " + name + ".tar.gz && mkdir -p ~/.local/bin && cp " + name + "/proofmark ~/.local/bin/")
	mustHold(t, p.Sh(release+"cd "+name+" && bash -n completions/proofmark.bash && cat LICENSE NOTICES"),
		"The Proofmark authors", "== Go go1.", "== github.com/spf13/cobra v")
	mustHold(t, p.Sh(release+"unzip -p "+name+".vsix extension/NOTICES.txt"), "== github.com/spf13/cobra v",
		"== vscode-languageclient ")
	mustHold(t, p.Sh(release+"unzip -qj "+name+".vsix extension/bin/proofmark && ./proofmark version"), "9.8.7")
	mustHold(t, p.Sh(release+"tar -tzf proofmark-nvim-9.8.7.tar.gz"), "/plugin/proofmark.lua", "/doc/proofmark.txt")
	mainJob(t, p)
}

func TestE2EACloneInstallsAndDoesTheMainJob(t *testing.T) {
	p := newcomer(t)
	p.Sh("git -c safe.directory='*' clone -q " + rig.Repo(t) +
		" ../clone && make -C ../clone install VERSION=9.8.7 && rm -rf ../clone")
	mainJob(t, p)
}
