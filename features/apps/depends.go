package apps

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"proofmark/drivers"
	"proofmark/features/judge"
	"proofmark/protocol"
)

// WithDependencies lists an app after all that it depends on, each after its own.
func WithDependencies(settings protocol.Settings, app protocol.App) ([]protocol.App, error) {
	var order []protocol.App
	var visit func(app protocol.App, above []string) error
	visit = func(app protocol.App, above []string) error {
		if slices.Contains(above, app.Name) {
			circle := strings.Join(append(above, app.Name), " needs ")
			return drivers.Obstructed(fmt.Errorf("dependsOn goes in a circle: %s; take one out in the setting apps",
				circle))
		}
		for _, name := range app.DependsOn {
			needed, err := Named(settings, name)
			if err != nil {
				return fmt.Errorf("dependsOn of the app %s: %w", app.Name, err)
			}
			if slices.ContainsFunc(order, func(a protocol.App) bool { return a.Name == needed.Name }) {
				continue
			}
			if err := visit(needed, append(above, app.Name)); err != nil {
				return err
			}
		}
		order = append(order, app)
		return nil
	}
	err := visit(app, nil)
	return order, err
}

// UnaffectedBy reports whether all the changed files belong to other apps, so that this one need
// not restart. A file belongs to another if this app has not loaded it, and it is in the other's
// folder and not in this one's. For a server that reloads files by itself, it is enough that the
// other has loaded it.
func (p *Pool) UnaffectedBy(ctx context.Context, all []protocol.App, app protocol.App, changed []string) bool {
	running, up := p.Up(app)
	if !up || len(all) < 2 || running.Watch == "" {
		return false
	}
	own, reloading := running.Reader(p.ws.Root), reloads(app.Ready)
	own.Skip(ctx)
	changed, languages := slices.Clone(changed), p.Toolchains.Languages()
	for _, other := range all {
		if other.Name == app.Name {
			continue
		}
		loaded := func(string) bool { return false }
		if theirs, up := p.Up(other); up && reloading && theirs.Watch != "" {
			reader := theirs.Reader(p.ws.Root)
			reader.Skip(ctx)
			loaded = reader.Has
		}
		changed = slices.DeleteFunc(changed, func(file string) bool {
			apart := path.Clean(other.Cwd) != "." && judge.Within(other.Cwd, file) && !judge.Within(app.Cwd, file)
			return !own.Has(file) && (apart || languages.IsSource(file) && loaded(file))
		})
	}
	return len(changed) == 0
}
