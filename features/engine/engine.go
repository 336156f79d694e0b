// Package engine carries out Proofmark's use cases: it gathers facts, asks package judge what to
// do, does that, and repeats. It holds no rules, parsing or wording.
//
// The command line, the hook and both servers call it. It keeps nothing in memory that another
// process could not read from the state folder. An Engine is safe for concurrent use, and reads the
// settings again for each call. Start with [Hook] and [Engine.Verify].
package engine

import (
	"maps"
	"slices"
	"time"

	"proofmark/drivers"
	"proofmark/features/apps"
	"proofmark/features/config"
	"proofmark/features/cycles"
	"proofmark/features/journal"
	"proofmark/features/judge"
	"proofmark/features/language"
	"proofmark/features/secrets"
	"proofmark/features/snapshot"
	"proofmark/features/toolchains"
	"proofmark/features/workspace"
	"proofmark/protocol"
)

// Dependencies are the parts that main supplies to the engine.
type Dependencies struct {
	Clients    []protocol.Client
	Platforms  []drivers.Platform
	Toolchains toolchains.Set
	// Wording turns the judge's reasons into sentences.
	Wording judge.Wording
	// Detach starts a process that calls Settle on the workspace at root. Without it nothing runs in the background.
	Detach func(root string) error
}

// Engine serves one workspace.
type Engine struct {
	ws    workspace.Workspace
	repo  *snapshot.Repo
	store *journal.Store
	deps  Dependencies
	// languages are those of deps.Toolchains.
	languages language.Set
	// apps is set in a ToolHost, and while scenarios are replayed.
	apps *apps.Pool
	// knownSecrets holds every secret that the settings have named so far.
	knownSecrets *secrets.Known
	// agentDrivers holds the agent's own drivers, in a ToolHost.
	agentDrivers *cycles.DriverPool
}

// Open returns the engine of the workspace that dir belongs to. It writes nothing.
func Open(dir string, deps Dependencies) (*Engine, error) {
	ws, err := workspace.Find(dir, deps.Toolchains.Folders())
	if err != nil {
		return nil, err
	}
	return newEngine(ws, deps), nil
}

func newEngine(ws workspace.Workspace, deps Dependencies) *Engine {
	ws.Clients, ws.Platforms = deps.Clients, deps.Platforms
	return &Engine{
		ws: ws, repo: snapshot.Open(ws, deps.Toolchains.Folders()), store: journal.Open(ws.State), deps: deps,
		knownSecrets: new(secrets.Known),
		languages:    deps.Toolchains.Languages(),
	}
}

// Workspace is the workspace that the engine serves.
func (e *Engine) Workspace() workspace.Workspace { return e.ws }

// Storage returns the workspace's snapshots and records, for features/live to read.
func (e *Engine) Storage() (*snapshot.Repo, *journal.Store) { return e.repo, e.store }

// Wording returns Dependencies.Wording, for features/live.
func (e *Engine) Wording() judge.Wording { return e.deps.Wording }

// BareFacts returns the facts of a turn with these settings in which nothing happened.
func (e *Engine) BareFacts(settings protocol.Settings) judge.Facts {
	return judge.Facts{
		Turn: protocol.Turn{TurnStart: protocol.TurnStart{Settings: settings}}, Languages: e.languages.Languages,
	}
}

// Settings returns the settings as they are now.
func (e *Engine) Settings() (protocol.Settings, error) {
	settings, err := config.Load(e.ws)
	e.knownSecrets.Add(config.AllSecrets(settings))
	return settings, err
}

// secrets returns every secret that the settings hold now, or have held since this engine was
// opened.
func (e *Engine) secrets() map[string]string {
	_, _ = e.Settings() // Broken settings add nothing, and their reader reports them.
	return e.knownSecrets.All()
}

// LastHook is when a client's hook last started a session or a turn here, or zero.
func (e *Engine) LastHook(client string) time.Time { return e.store.LastHook(client) }

// Platforms returns the platforms that these settings enable.
func (e *Engine) Platforms(settings protocol.Settings) []drivers.Platform {
	return slices.DeleteFunc(slices.Clone(e.deps.Platforms), func(p drivers.Platform) bool {
		return !settings.Platforms[p.Name].Enable
	})
}

// cycles describes the enabled platforms to the judge.
func (e *Engine) cycles(settings protocol.Settings) []protocol.Cycle {
	var cycles []protocol.Cycle
	for _, platform := range e.Platforms(settings) {
		own := settings.Platforms[platform.Name]
		cycle := protocol.Cycle{Name: platform.Name, Patterns: own.Patterns(platform.Patterns), Needs: platform.Needs}
		if err := platform.Available(own.Options); err != nil {
			cycle.Unavailable = err.Error()
		}
		cycles = append(cycles, cycle)
	}
	return cycles
}

func setOf(items []string) map[string]bool {
	set := make(map[string]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return set
}

func sorted(set map[string]bool) []string { return slices.Sorted(maps.Keys(set)) }

func pathsOf(changes []protocol.Change) []string {
	paths := make([]string, len(changes))
	for i, change := range changes {
		paths[i] = change.Path
	}
	return paths
}
