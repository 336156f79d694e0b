package agents

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/tidwall/gjson"

	"proofmark/drivers"
	"proofmark/protocol"
	"proofmark/server/agents/merge"
)

// Scope says whom an install is for.
type Scope string

// The scopes.
const (
	// Personal is one person's in one project, and stays out of git.
	Personal Scope = "personal"
	// Shared is committed, for all who work on the project.
	Shared Scope = "shared"
	// Global is one person's in every project.
	Global Scope = "global"
)

// Plan is what an install is to do, in no client's words.
type Plan struct {
	Scope Scope
	// Root is a work tree, and Main its repository's main one.
	Root, Main string
	Home       string
	Program    Program
	Settings   protocol.Settings
	// Platforms lists them all, enabled or not.
	Platforms []drivers.Platform
}

// Purpose says what a file is installed for.
type Purpose string

// The purposes.
const (
	ForHooks       Purpose = "hooks"
	ForTools       Purpose = "MCP server"
	ForPermissions Purpose = "permissions"
	ForCommand     Purpose = "verify command"
	ForVerifier    Purpose = "verifier"
	ForRule        Purpose = "rule"
)

// File is Proofmark's part of one of a client's files.
type File struct {
	// Path is absolute.
	Path    string
	Purpose Purpose
	// Edit is also a HookFile for hooks.
	Edit merge.Edit
	// Unwanted marks a part that the mode has no use for, and that is removed.
	Unwanted bool
	// Private marks a file that stays out of git even in a shared install.
	Private bool
	// Popular marks a file that people write by hand and commit. A personal
	// install never creates one, since it would have to hide it from git.
	Popular bool
	// Inherited marks hooks that a linked work tree takes from the main one.
	Inherited bool
	// Doubles marks hooks that would run a second time beside the user's own.
	Doubles bool
}

// HookFile finds Proofmark's hooks in a file, each in a form that ReadHook reads.
type HookFile interface {
	Found(file []byte) ([]gjson.Result, error)
}

// Approval is something that a person must allow in the client itself.
type Approval struct {
	// Missing is what is wrong until then, and Step what to do.
	Missing, Step string
	// Unknown marks one whose state cannot be read. It is taken as given once
	// a hook has fired since the hooks were written.
	Unknown bool
	// Broken marks one that is a fault in the client's settings, and not a step that follows every install.
	Broken bool
}

// UserFolder is a client's folder in the home, unless the variable moves it.
func (p Plan) UserFolder(variable, name string) string {
	return cmp.Or(os.Getenv(variable), filepath.Join(p.Home, name))
}

// HasTools reports whether the mode installs the MCP server, the verify
// command and the verifier.
func (p Plan) HasTools() bool {
	return p.Settings.Mode != protocol.ModeOff && p.Settings.Mode != protocol.ModeMonitor
}

// HasRule reports whether the mode installs the always-on rule.
func (p Plan) HasRule() bool { return p.Settings.Mode == protocol.ModeEnforce }

// Model is the verifier's model on a client, or "" for the session's own.
func (p Plan) Model(client string) string {
	return cmp.Or(p.Settings.Models[client], p.Settings.Models[""])
}

// Enabled lists the platforms that are switched on.
func (p Plan) Enabled() []drivers.Platform {
	return slices.DeleteFunc(slices.Clone(p.Platforms), func(platform drivers.Platform) bool {
		return !p.Settings.Platforms[platform.Name].Enable
	})
}

// Offered lists the platforms whose tools the server may offer: for a global
// install, whichever a project enables.
func (p Plan) Offered() []drivers.Platform {
	if p.Scope == Global {
		return p.Platforms
	}
	return p.Enabled()
}

// Tools names the MCP tools that the server offers with these platforms, and
// those of them that need no person's approval.
func Tools(platforms []drivers.Platform) (all, approved []string) {
	// The server itself refuses an agent's replay of commands that no person has allowed.
	all = []string{"verify", "verdict", "scenario"}
	approved = slices.Clone(all)
	for _, platform := range platforms {
		for _, tool := range platform.Tools() {
			all = append(all, tool.Name)
			if !tool.RunsCode {
				approved = append(approved, tool.Name)
			}
		}
	}
	return all, approved
}

// Approved names the tools that this install pre-approves.
func (p Plan) Approved() []string {
	if !p.HasTools() {
		return nil
	}
	_, approved := Tools(p.Offered())
	return approved
}

// Approvable names the tools that some install pre-approves. An approval of any
// other is the user's own.
func (p Plan) Approvable() []string {
	_, approved := Tools(p.Platforms)
	return approved
}

// ServerEntry is the MCP server, with any further arguments, in the
// "mcpServers" object under a path.
func (p Plan) ServerEntry(under []string, args ...string) merge.JSON {
	at := append(slices.Clip(under), "mcpServers", Server)
	entry := struct {
		Type    string   `json:"type"`
		Command string   `json:"command"`
		Args    []string `json:"args"`
	}{"stdio", p.ServerProgram(), append([]string{"mcp"}, args...)}
	return merge.JSON{
		Entries: []merge.Entry{{Path: at, Value: entry}},
		Ours:    func(path []string, _ gjson.Result) bool { return slices.Equal(path, at) },
	}
}

// MaxSettingsBytes bounds a client's settings file. Claude Code keeps its
// history in one, so they do grow.
const MaxSettingsBytes = 64 << 20

// ReadSettings reads one of a client's files, and returns nil if there is none.
func ReadSettings(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", path)
	case info.Size() > MaxSettingsBytes:
		return nil, fmt.Errorf("%s is larger than %d MiB", path, MaxSettingsBytes>>20)
	}
	return os.ReadFile(path)
}
