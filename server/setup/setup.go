// Package setup installs Proofmark into the coding agents, removes it again, and says what is wrong
// with an install.
//
// Each operation first works out the new content of every file, so a file that cannot be parsed
// stops it before anything is written; if a write fails, the files before it are put back. The
// clients' own files say what is installed. A record in the state folder holds only what they
// cannot: the bytes to restore, the folders made, and who uses a user-level file.
package setup

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"proofmark/drivers"
	"proofmark/features/engine"
	"proofmark/protocol"
	"proofmark/server/agents"
	"proofmark/server/agents/merge"
)

// Project is a workspace, with the clients and platforms that the binary knows.
type Project struct {
	Engine    *engine.Engine
	Agents    []agents.Agent
	Platforms []drivers.Platform
}

// plan is the plan for this work tree, but for its settings.
func (p Project) plan(scope agents.Scope, program agents.Program) (agents.Plan, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return agents.Plan{}, fmt.Errorf("cannot find the clients' settings: %w", err)
	}
	// Several files list the tools, and building their schemas takes time.
	platforms := slices.Clone(p.Platforms)
	for i := range platforms {
		platforms[i].Tools = sync.OnceValue(platforms[i].Tools)
	}
	site := p.Site()
	return agents.Plan{
		Scope: scope, Root: site.Root, Main: site.Main, Home: home, Program: program, Platforms: platforms,
	}, nil
}

// AtHome reports whether the workspace is the user's home folder, where a
// project's files are the user-level ones.
func (p Project) AtHome() bool {
	home, err := os.UserHomeDir()
	return err == nil && sameFile(home, p.Site().Root)
}

func sameFile(a, b string) bool {
	first, err := os.Stat(a)
	if err != nil {
		return false
	}
	second, err := os.Stat(b)
	return err == nil && os.SameFile(first, second)
}

// ThisProgram is how a client should start the running binary: by its bare
// name if every client's PATH leads to it, else by the path that it was started by. Links are
// not followed, since a package manager's lead to one version's folder.
func ThisProgram() (agents.Program, error) {
	self, err := os.Executable()
	if err != nil {
		return "", fmt.Errorf("cannot tell where this program is: %w", err)
	}
	if found, err := exec.LookPath(string(agents.OnPath)); err == nil && sameFile(found, self) {
		if !onMacDesktop() {
			return agents.OnPath, nil
		}
		self = found
	} else if started, err := exec.LookPath(os.Args[0]); err == nil && sameFile(started, self) {
		self = started
	}
	self, err = filepath.Abs(self)
	return agents.Program(self), err
}

// onMacDesktop reports a process that descends from a macOS application, such as a
// terminal. There a client may be started from the Dock, without the terminal's PATH.
func onMacDesktop() bool { return os.Getenv("__CFBundleIdentifier") != "" }

// leadsTo reports whether PATH finds this program under Proofmark's name.
func leadsTo(program agents.Program) bool {
	found, err := exec.LookPath(string(agents.OnPath))
	return program == agents.OnPath || onMacDesktop() && err == nil && found == string(program)
}

// programOf finds a client's command line, and returns "" if there is none.
func programOf(agent agents.Agent) string {
	for _, name := range agent.Programs {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	return ""
}

// Detected names the clients that are on this machine or have been used here.
func (p Project) Detected() []string {
	home, _ := os.UserHomeDir() // without one, the other signs remain
	var names []string
	for _, agent := range p.Agents {
		if programOf(agent) != "" || exists(filepath.Join(p.Site().Root, agent.Folder)) ||
			home != "" && exists(filepath.Join(home, agent.Folder)) {
			names = append(names, agent.Name)
		}
	}
	return names
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// named returns the clients in the order of the project's list.
func (p Project) named(names []string) ([]agents.Agent, error) {
	for _, name := range names {
		if _, err := agents.Named(p.Agents, name); err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(slices.Clone(p.Agents), func(agent agents.Agent) bool {
		return !slices.Contains(names, agent.Name)
	}), nil
}

// hooks is what a client's files say of its hooks.
type hooks struct {
	// files hold Proofmark's hooks; it is empty if there are none.
	files   []string
	program agents.Program
	shared  bool
	// written is when the newest of the files was.
	written time.Time
}

// projectHooks looks in the files that the client reads in this work tree.
func projectHooks(agent agents.Agent, plan agents.Plan) (hooks, error) {
	plan.Scope = agents.Shared // it has every hook file that a personal install has
	files := agent.Files(plan)
	if plan.Main != plan.Root {
		plan.Root = plan.Main
		files = append(files, slices.DeleteFunc(agent.Files(plan), func(file agents.File) bool {
			return !file.Inherited
		})...)
	}
	return hooksIn(files)
}

func userHooks(agent agents.Agent, plan agents.Plan) (hooks, error) {
	plan.Scope = agents.Global
	return hooksIn(agent.Files(plan))
}

// hooksIn also returns the faults of files that could not be read.
func hooksIn(files []agents.File) (found hooks, err error) {
	for _, file := range files {
		if file.Purpose != agents.ForHooks {
			continue
		}
		data, readErr := agents.ReadSettings(file.Path)
		values, parseErr := file.Edit.(agents.HookFile).Found(data)
		err = errors.Join(err, readErr, fileError(file.Path, parseErr))
		for _, value := range values {
			if program, shared := agents.ReadHook(value); program != "" {
				found.files = append(found.files, file.Path)
				found.program, found.shared = program, found.shared || shared
				if info, err := os.Stat(file.Path); err == nil && info.ModTime().After(found.written) {
					found.written = info.ModTime()
				}
				break
			}
		}
	}
	return found, err
}

// fileError puts a file's name before the fault in it.
func fileError(path string, err error) error {
	if at, ok := errors.AsType[*merge.LineError](err); ok {
		return fmt.Errorf("%s:%d: %s", path, at.Line, at.Cause)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// Report says what an install, a refresh or an uninstall did, or would do.
type Report struct {
	Clients []string      `json:"clients"`
	Mode    protocol.Mode `json:"mode,omitempty"`
	// Settings lists the settings written, each as "key = value".
	Settings []string `json:"settings,omitempty"`
	// SettingsFile is where they go.
	SettingsFile string   `json:"settingsFile,omitempty"`
	Changes      []Change `json:"changes"`
	// Commands are the shell lines that Proofmark may run once it is trusted.
	Commands []Command `json:"commands,omitempty"`
	// Trusts marks an install that trusts a workspace that was not.
	Trusts bool     `json:"trusts,omitempty"`
	Notes  []string `json:"notes,omitempty"`
	// Steps are what the user must still do in each client.
	Steps []Step `json:"steps,omitempty"`
}

// Command is one thing that Proofmark may run.
type Command struct {
	Name string `json:"name"`
	Line string `json:"line"`
	Dir  string `json:"dir"`
}

// Step is something for the user to do in a client.
type Step struct {
	Client string `json:"client"`
	Do     string `json:"do"`
}

// Shorten gives a path from the workspace's root, or else from the home folder.
func (p Project) Shorten(path string) string {
	if rel, err := filepath.Rel(p.Site().Root, path); err == nil && filepath.IsLocal(rel) && !p.AtHome() {
		return rel
	}
	home, _ := os.UserHomeDir() // without one, the path stays whole
	if rel, err := filepath.Rel(home, path); err == nil && filepath.IsLocal(rel) {
		return filepath.Join("~", rel)
	}
	return path
}
