package engine

import (
	"context"
	"slices"

	"proofmark/features/guidance"
	"proofmark/protocol"
)

// Guidance returns the guidance for these paths of the workspace. With none,
// it is for what has changed: by git, or in the latest turn where
// verification.context.source is "actions" or there is no git.
func (e *Engine) Guidance(ctx context.Context, paths []string) (protocol.Guidance, error) {
	settings, err := e.Settings()
	if err != nil {
		return protocol.Guidance{}, err
	}
	if len(paths) == 0 {
		if err := e.ws.Prepare(); err != nil {
			return protocol.Guidance{}, err
		}
		turns, err := e.store.RecentTurns(1)
		if err != nil {
			return protocol.Guidance{}, err
		}
		return e.guidanceFor(ctx, settings, append(turns, protocol.Turn{})[0])
	}
	return guidance.For(e.ws.Root, paths, settings.Context), nil
}

// guidanceFor returns the guidance for what has changed, in a turn or with none.
func (e *Engine) guidanceFor(
	ctx context.Context, settings protocol.Settings, turn protocol.Turn,
) (protocol.Guidance, error) {
	paths, err := e.guidedPaths(ctx, settings, turn)
	if err != nil {
		return protocol.Guidance{}, err
	}
	return guidance.For(e.ws.Root, paths, settings.Context), nil
}

// GuidanceText words guidance for an agent in at most maxBytes, or whole for 0.
func GuidanceText(g protocol.Guidance, maxBytes int) string { return guidance.Text(g, maxBytes) }

// guidedPaths lists the changed paths that bring guidance.
func (e *Engine) guidedPaths(ctx context.Context, settings protocol.Settings, turn protocol.Turn) ([]string, error) {
	v := e.View(ctx, settings)
	if v.SnapshotErr != nil {
		return nil, v.SnapshotErr
	}
	var paths []string
	if turn.Number > 0 {
		paths = v.Receipt(turn, nil).Changed
	}
	if settings.Context.Source != "actions" && e.ws.GitDir != "" {
		recent, err := e.repo.RecentPaths(ctx, settings.Context.CommitDepth)
		if err != nil {
			return nil, err
		}
		if turn.End != nil {
			paths = nil
		}
		paths = slices.Concat(paths, v.workingTree().Changed, recent)
	}
	return slices.DeleteFunc(sorted(setOf(paths)), func(path string) bool {
		return !e.languages.StartsCycles(path, settings)
	}), nil
}
