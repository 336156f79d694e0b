package setup

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"proofmark/drivers"
	"proofmark/features/engine"
	"proofmark/features/toolchains/builtin"
	"proofmark/server/agents"
	"proofmark/server/agents/claude"
	"proofmark/server/agents/codex"
	"proofmark/server/agents/cursor"
	"proofmark/server/render"
)

// machine is a home and a git project. Its PATH has git, sh and cat, and so no
// real agent. In a file's name, "~/" is the home.
type machine struct {
	*testing.T
	home, root, bin string
}

func newMachine(t *testing.T, committed map[string]string) machine {
	top, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	m := machine{t, filepath.Join(top, "home"), filepath.Join(top, "First Last", "é"), filepath.Join(top, "bin")}
	m.script("proofmark", "")
	for _, name := range []string{"git", "sh", "cat"} {
		path, err := exec.LookPath(name)
		m.must(errors.Join(err, os.Symlink(path, filepath.Join(m.bin, name))))
	}
	for name, value := range map[string]string{
		"HOME": m.home, "PROOFMARK_HOME": filepath.Join(top, "state"), "PATH": m.bin, "GIT_CONFIG_NOSYSTEM": "1",
		"XDG_CONFIG_HOME": filepath.Join(m.home, ".config"), "CLAUDE_CONFIG_DIR": "", "CODEX_HOME": "",
	} {
		t.Setenv(name, value)
	}
	m.write("~/.gitconfig", "[user]\nname = dev\nemail = dev@example.com\n[maintenance]\nauto = false\n")
	m.write("go.mod", "module shop\n")
	m.write("cart_test.go", "package shop\n")
	for name, content := range committed {
		m.write(name, content)
	}
	m.git("init", "--quiet")
	m.git("add", "--all")
	m.git("commit", "--quiet", "--message", "Start")
	return m
}

func (m machine) must(err error) {
	m.Helper()
	if err != nil {
		m.Fatal(err)
	}
}

func (m machine) path(name string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		return filepath.Join(m.home, rest)
	}
	return filepath.Join(m.root, name)
}

func (m machine) write(name, content string) {
	m.Helper()
	m.must(os.MkdirAll(filepath.Dir(m.path(name)), 0o755))
	m.must(os.WriteFile(m.path(name), []byte(content), 0o644))
}

// read gives "" for a file that is not there.
func (m machine) read(name string) string {
	data, _ := os.ReadFile(m.path(name))
	return string(data)
}

func (m machine) script(name, lines string) {
	m.must(os.MkdirAll(m.bin, 0o755))
	m.must(os.WriteFile(filepath.Join(m.bin, name), []byte("#!/bin/sh\n"+lines+"\n"), 0o755))
}

func (m machine) git(args ...string) string {
	m.Helper()
	out, err := exec.Command("git", append([]string{"-C", m.root}, args...)...).CombinedOutput()
	if err != nil {
		m.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return string(out)
}

func platform(name string, available error, tools ...drivers.Tool) drivers.Platform {
	return drivers.Platform{
		Name: name, Prefix: name[:1] + "dt_", Lesson: "How to use the " + name + ".",
		Patterns: []string{"**/*." + name}, OnByDefault: name == "browser",
		Tools: func() []drivers.Tool { return tools }, Available: func(map[string]string) error { return available },
	}
}

func (m machine) project() Project {
	m.Helper()
	platforms := []drivers.Platform{
		platform("browser", errors.New("no Chromium was found"), drivers.Tool{Name: "bdt_look"}),
		platform("terminal", nil, drivers.Tool{Name: "tdt_read"}, drivers.Tool{Name: "tdt_spawn", RunsCode: true}),
	}
	e, err := engine.Open(m.root,
		engine.Dependencies{Toolchains: builtin.All(), Wording: render.Reason, Platforms: platforms})
	m.must(err)
	return Project{
		Engine: e, Agents: []agents.Agent{claude.Agent(), codex.Agent(), cursor.Agent()}, Platforms: platforms,
	}
}

func (m machine) tryInstall(options Options) (Report, error) {
	if options.Clients == nil {
		options.Clients = []string{"claude", "codex", "cursor"}
	}
	if options.Program == "" {
		options.Program = agents.OnPath
	}
	return Install(m.Context(), m.project(), options)
}

func (m machine) install(options Options) Report {
	m.Helper()
	report, err := m.tryInstall(options)
	m.must(err)
	return report
}

func (m machine) uninstall(options Options) Report {
	m.Helper()
	report, err := Uninstall(m.Context(), m.project(), options)
	m.must(err)
	return report
}

// everything maps each file and folder of the home and the project to its
// content, but for git's own and Proofmark's settings.
func (m machine) everything() map[string]string {
	all := map[string]string{"exclude": m.read(".git/info/exclude")}
	for _, top := range []string{m.home, m.root} {
		m.must(filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() && (entry.Name() == ".git" || entry.Name() == ".proofmark") {
				return fs.SkipDir
			}
			data, _ := os.ReadFile(path)
			all[path] = string(data)
			return err
		}))
	}
	return all
}

func (m machine) unchanged(before map[string]string) {
	m.Helper()
	if diff := cmp.Diff(before, m.everything()); diff != "" {
		m.Errorf("the files changed:\n%s", diff)
	}
}

// has checks a text for parts; one that starts with "!" must be absent.
func (m machine) has(text string, parts ...string) {
	m.Helper()
	for _, part := range parts {
		if absent, ok := strings.CutPrefix(part, "!"); strings.Contains(text, absent) == ok {
			m.Errorf("want %q in:\n%s", part, text)
		}
	}
}
