package engine

import (
	"context"

	"proofmark/features/checks"
	"proofmark/protocol"
)

// Runnable lists what Verify may run for these ids or kinds. With none it lists
// every check, since which are needed shows only as they run.
func (e *Engine) Runnable(ctx context.Context, names []string) ([]protocol.Check, error) {
	settings, err := e.Settings()
	if err != nil {
		return nil, err
	}
	all, _, err := e.Catalog(ctx, settings.Checks)
	if err != nil || len(names) == 0 {
		return all, err
	}
	return checks.Named(all, names)
}
