package engine

import (
	"context"
	"io"
	"io/fs"
	"slices"

	"proofmark/features/checks"
	"proofmark/features/layout"
	"proofmark/features/runner/execute"
	"proofmark/features/secrets"
	"proofmark/features/snapshot"
	"proofmark/features/workspace"
	"proofmark/protocol"
)

// Tracked tells which of a work tree's paths git tracks.
func (e *Engine) Tracked(ctx context.Context, tree string, paths []string) (map[string]bool, error) {
	folders := e.deps.Toolchains.Folders()
	ws, err := workspace.Find(tree, folders)
	if err != nil {
		return nil, err
	}
	untracked, err := snapshot.Open(ws, folders).Untracked(ctx, paths)
	if err != nil {
		return nil, err
	}
	tracked := map[string]bool{}
	for _, path := range paths {
		tracked[path] = !slices.Contains(untracked, path)
	}
	return tracked, nil
}

// Catalog lists the checks as they would be with these configured ones, for showing: secrets are hidden.
func (e *Engine) Catalog(ctx context.Context, configured []protocol.Check) ([]protocol.Check, []string, error) {
	now, err := e.repo.Take(ctx)
	if err != nil {
		return nil, nil, err
	}
	return checks.Catalog(e.deps.Toolchains, e.ws, e.repo, now.Fingerprint,
		secrets.ConcealCommands(configured, e.knownSecrets.All()))
}

// Try runs a check that is only proposed, and records nothing.
func (e *Engine) Try(ctx context.Context, check protocol.Check) protocol.Outcome {
	return execute.Execute(ctx, e.deps.Toolchains, e.ws.Root, check, io.Discard)
}

// Files returns the workspace's files as a snapshot taken now has them.
func (e *Engine) Files(ctx context.Context) (fs.FS, error) {
	now, err := e.repo.Take(ctx)
	if err != nil {
		return nil, err
	}
	return e.repo.FS(now.Fingerprint), nil
}

// Layout says where the project keeps the code of each platform, and how its servers start.
func (e *Engine) Layout(ctx context.Context) (layout.Layout, error) {
	files, err := e.Files(ctx)
	if err != nil {
		return layout.Layout{}, err
	}
	return layout.Read(ctx, e.languages.Languages, files)
}

// Conceal hides the settings' secrets in a text that is to be shown.
func Conceal(text string, settings protocol.Settings) string {
	return secrets.Conceal(text, settings.Secrets)
}
