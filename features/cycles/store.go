package cycles

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"proofmark/drivers"
	"proofmark/features/snapshot"
	"proofmark/features/workspace"
	"proofmark/protocol"
)

// maxScenarios bounds the files that are read.
const maxScenarios = 500

// ScenarioStore is a workspace's scenario files, with the approvals of their commands.
type ScenarioStore struct {
	Workspace workspace.Workspace
	Repo      *snapshot.Repo
	Platforms []drivers.Platform
}

// All returns the saved scenarios, and a warning for each file that cannot be read.
func (store ScenarioStore) All() (all []protocol.Scenario, warnings []string) {
	err := store.onDisk(func(files fs.FS) error {
		all, warnings = LoadAll(files, store.Platforms)
		return nil
	})
	if err != nil {
		return nil, []string{err.Error()}
	}
	return all, warnings
}

// Get returns one saved scenario.
func (store ScenarioStore) Get(name string) (s protocol.Scenario, err error) {
	err = store.onDisk(func(files fs.FS) error {
		s, err = Load(files, name, store.Platforms)
		return err
	})
	return s, err
}

// onDisk gives read the workspace's files. No link leads out of them.
func (store ScenarioStore) onDisk(read func(fs.FS) error) error {
	root, err := os.OpenRoot(store.Workspace.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	return read(root.FS())
}

// Delete removes a scenario's file, even one that cannot be read.
func (store ScenarioStore) Delete(name string) error {
	if err := CheckName(name); err != nil {
		return err
	}
	root, err := os.OpenRoot(store.Workspace.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	if err = root.Remove(filepath.FromSlash(FileOf(name))); errors.Is(err, fs.ErrNotExist) {
		_, err = store.Get(name)
	}
	return err
}

// Save writes a scenario's file, and approves its commands.
func (store ScenarioStore) Save(s protocol.Scenario) error {
	if _, inside := store.Workspace.Rel(store.Workspace.Abs(s.File)); !inside {
		return fmt.Errorf("%s is a link out of the workspace; make it a plain file in a plain folder", s.File)
	}
	// Approve only the scenario's own steps: the agent may never have made its login's.
	s.LoginScenario = nil
	return errors.Join(store.Approve(s), workspace.WriteFile(store.Workspace.Abs(s.File), Format(s), 0o644))
}

// approval is the path of the mark that lets an agent replay a scenario's
// commands, or "" if it has none.
func (store ScenarioStore) approval(s protocol.Scenario) string {
	commands := Commands(s, store.Platforms)
	if commands == "" {
		return ""
	}
	return filepath.Join(store.Workspace.State, "approved", commands)
}

// Approve lets an agent replay a scenario's commands from now on.
func (store ScenarioStore) Approve(s protocol.Scenario) error {
	if s.LoginScenario != nil {
		if err := store.Approve(*s.LoginScenario); err != nil {
			return err
		}
	}
	if mark := store.approval(s); mark != "" {
		return workspace.WriteFile(mark, nil, 0o600)
	}
	return nil
}

// Approved reports whether a scenario's commands were approved by someone other than the agent.
// Otherwise an agent could bypass its client's approval of a tool by writing a scenario file.
func (store ScenarioStore) Approved(ctx context.Context, s protocol.Scenario) bool {
	if s.LoginScenario != nil && !store.Approved(ctx, *s.LoginScenario) {
		return false
	}
	mark := store.approval(s)
	if _, err := os.Stat(mark); mark == "" || err == nil {
		return true
	}
	head, err := store.Repo.HeadTree(ctx)
	if err != nil {
		return false
	}
	committed, err := loadOne(store.Repo.FS(head), s.Name, store.Platforms)
	return err == nil && store.approval(committed) == mark
}

// LoadAll reads a workspace's scenarios, in the order of their names. A file
// that cannot be read costs only itself, and a warning.
func LoadAll(files fs.FS, platforms []drivers.Platform) (all []protocol.Scenario, warnings []string) {
	entries, err := fs.ReadDir(files, Folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, []string{fmt.Sprintf("no scenario is used: %v", err)}
	}
	for _, entry := range entries {
		name, ok := NameOf(Folder + "/" + entry.Name())
		if !ok || strings.HasPrefix(name, ".") {
			continue
		}
		if len(all)+len(warnings) == maxScenarios {
			return all, append(warnings,
				fmt.Sprintf("%s holds over %d scenarios; those from %s on are skipped", Folder, maxScenarios, name))
		}
		if s, err := Load(files, name, platforms); err != nil {
			warnings = append(warnings, err.Error()+" (this scenario is skipped)")
		} else {
			all = append(all, s)
		}
	}
	return all, warnings
}

// Load reads one scenario, with its login.
func Load(files fs.FS, name string, platforms []drivers.Platform) (protocol.Scenario, error) {
	s, err := loadOne(files, name, platforms)
	if err != nil {
		return s, err
	}
	return withLogin(files, s, platforms)
}

// WithLogin loads the login of a scenario that is not saved yet.
func (store ScenarioStore) WithLogin(s protocol.Scenario) (_ protocol.Scenario, err error) {
	err = store.onDisk(func(files fs.FS) error {
		s, err = withLogin(files, s, store.Platforms)
		return err
	})
	return s, err
}

func withLogin(files fs.FS, s protocol.Scenario, platforms []drivers.Platform) (protocol.Scenario, error) {
	if s.Login == "" {
		return s, nil
	}
	login, err := loadOne(files, s.Login, platforms)
	if err != nil {
		return s, fmt.Errorf("%s: its login: %w", s.File, err)
	} else if login.Login != "" || s.Login == s.Name {
		return s, fmt.Errorf("%s: its login, %s, needs a login itself; name one that does not", s.File, s.Login)
	}
	s.LoginScenario, s.Cycles, s.Params = &login, union(s.Cycles, login.Cycles...), union(s.Params, login.Params...)
	return s, nil
}

func loadOne(files fs.FS, name string, platforms []drivers.Platform) (protocol.Scenario, error) {
	if err := CheckName(name); err != nil {
		return protocol.Scenario{}, fmt.Errorf("%s: %w", Folder, err)
	}
	info, err := fs.Stat(files, FileOf(name))
	if errors.Is(err, fs.ErrNotExist) {
		return protocol.Scenario{},
			fmt.Errorf("no scenario is named %q; `proofmark scenario list` shows them all", name)
	} else if err != nil || !info.Mode().IsRegular() {
		return protocol.Scenario{}, fmt.Errorf("%s: not a plain file in the workspace", FileOf(name))
	}
	file, err := files.Open(FileOf(name))
	if err != nil {
		return protocol.Scenario{}, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxFile+1))
	if err != nil {
		return protocol.Scenario{}, fmt.Errorf("%s: %w", FileOf(name), err)
	}
	return Parse(name, data, platforms)
}

// DisabledPlatform names a platform that a scenario needs and the settings switch off, or returns "".
func DisabledPlatform(s protocol.Scenario, settings protocol.Settings) string {
	for _, cycle := range s.Cycles {
		if !settings.Platforms[cycle].Enable {
			return cycle
		}
	}
	return ""
}

// Defer skips a scenario's replay in the turn that saved it, whose verdict covers the same calls. A
// second run, on the data that the first left, may well fail.
func (store ScenarioStore) Defer(s protocol.Scenario, turn protocol.Turn) error {
	return workspace.WriteFile(store.deferral(s.Name), []byte(deferredBy(s, turn)), 0o600)
}

// Deferred reports whether this turn saved the scenario, and passed its cycles with a verdict.
func (store ScenarioStore) Deferred(s protocol.Scenario, turn protocol.Turn) bool {
	if !slices.ContainsFunc(turn.Verdicts, func(v protocol.Verdict) bool { return v.Status == protocol.VerdictPass }) {
		return false
	}
	mark, err := os.ReadFile(store.deferral(s.Name))
	return err == nil && string(mark) == deferredBy(s, turn)
}

// Resume undoes Defer, for a replay that someone asks for.
func (store ScenarioStore) Resume(name string) {
	_ = os.Remove(store.deferral(name)) // Most have none.
}

func (store ScenarioStore) deferral(name string) string {
	return filepath.Join(store.Workspace.State, "deferred", name)
}

func deferredBy(s protocol.Scenario, turn protocol.Turn) string {
	return fmt.Sprintln(turn.Session, turn.Number, definition(s))
}
