package setup

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"proofmark/drivers"
	"proofmark/features/config"
	"proofmark/features/engine"
	"proofmark/features/workspace"
	"proofmark/protocol"
)

// Site is the workspace as an installer sees it.
type Site struct {
	// Root is this work tree, and Main the repository's main one.
	Root, Main string
	// Exclude is the repository's own ignore file, and empty without git.
	Exclude string

	ws     workspace.Workspace
	engine *engine.Engine
}

// Site returns the workspace for an installer.
func (p Project) Site() Site {
	ws := p.Engine.Workspace()
	site := Site{Root: ws.Root, Main: ws.MainTree(), ws: ws, engine: p.Engine}
	if ws.GitDir != "" {
		site.Exclude = filepath.Join(ws.CommonDir, "info", "exclude")
	}
	return site
}

// Trusted reports whether a person has trusted the workspace.
func (s Site) Trusted() bool { return s.ws.Trusted() }

// layered returns the workspace, or one that has only the user's own layer.
func (s Site) layered(global bool) (workspace.Workspace, config.Layer) {
	if global {
		return workspace.Workspace{
			Root: filepath.Join(s.ws.State, "no-project"), Clients: s.ws.Clients, Platforms: s.ws.Platforms,
		}, config.Global
	}
	return s.ws, config.Project
}

// Settings returns the settings in force, or the user's own alone.
func (s Site) Settings(global bool) (protocol.Settings, error) {
	ws, _ := s.layered(global)
	return config.Load(ws)
}

// Preview is Settings as they will be once the workspace is trusted.
func (s Site) Preview(global bool) (protocol.Settings, error) {
	ws, _ := s.layered(global)
	return config.Preview(ws)
}

// SettingsFile is the file that Adopt writes.
func (s Site) SettingsFile(global bool) (string, error) { return config.Path(s.layered(global)) }

// Adopt trusts the workspace, unless the install is global, and writes an
// install's keys and checks.
func (s Site) Adopt(global bool, keys [][2]string, add []protocol.Check) (warnings []string, err error) {
	if !global {
		if err := s.ws.SetTrusted(true); err != nil {
			return nil, err
		}
	}
	ws, layer := s.layered(global)
	for _, key := range keys {
		warning, err := config.Set(ws, layer, key[0], key[1])
		if err != nil {
			return nil, err
		}
		warnings = append(warnings, warning)
	}
	added, err := config.AddChecks(s.ws, layer, add)
	return append(slices.DeleteFunc(warnings, func(warning string) bool { return warning == "" }), added...), err
}

// matchingPlatforms names the platforms whose patterns match a file of the workspace.
func (p Project) matchingPlatforms(
	ctx context.Context, platforms []drivers.Platform, settings protocol.Settings,
) ([]string, error) {
	l, err := p.Engine.Layout(ctx)
	names := []string{}
	for _, platform := range platforms {
		patterns := settings.Platforms[platform.Name].Patterns(platform.Patterns)
		if len(patterns) > 0 && len(l.Patterns[platform.Name]) > 0 ||
			slices.ContainsFunc(l.Paths, func(path string) bool {
				return slices.ContainsFunc(patterns, func(pattern string) bool {
					return doublestar.MatchUnvalidated(pattern, path)
				})
			}) {
			names = append(names, platform.Name)
		}
	}
	return names, err
}
